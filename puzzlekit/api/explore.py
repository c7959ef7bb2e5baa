"""The verbs `explore`, which counts the reachable states layer by layer, and `graph`, which lists them."""

import os
from typing import TYPE_CHECKING, Any, Unpack

import attrs

from puzzlekit.api.all_pairs import Pairs
from puzzlekit.api.invariants import Invariant, nearest_violation
from puzzlekit.api.options import PuzzleOptions, lists_options
from puzzlekit.api.results import Exploration
from puzzlekit.api.session import Session
from puzzlekit.model.adopted.keys import KeyedTask
from puzzlekit.model.adopted.starts import ORIGIN
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.search.method import Outcome, Question
from puzzlekit.search.portfolio import registry
from puzzlekit.support.errors import EngineDeclined, LimitReached, UsageError
from puzzlekit.support.text import brief, printable

if TYPE_CHECKING:
    import networkx as nx


@lists_options
def explore(
    puzzle: Puzzle,
    *,
    all_pairs: bool = False,
    invariant: Invariant | None = None,
    checkpoint: "str | os.PathLike[str] | None" = None,
    max_depth: int | None = None,
    disk: "str | os.PathLike[str] | None" = None,
    cluster: Any = None,
    **options: Unpack[PuzzleOptions],
) -> Exploration:
    """Count the states that the start leads to, layer by layer. Goals do not stop it, and costs play no part.

    Args:
        all_pairs: also solve every problem between two of those states, of which there may be up to a million.
        invariant: a function of a state, or the name of such a method, that must be true in all of them.
        checkpoint: a folder where the search is saved as it goes. The same call then resumes it.
        max_depth: stop after this layer, with the `limit` "depth".
        disk: a new or empty folder, for a search that is too large for memory. The same call resumes it.
        cluster: with `disk`, a Dask scheduler's address or a `distributed.Client`, whose workers share the folder.

    Returns:
        An `Exploration`, whose `status` is "complete", "violated" if the invariant fails, or "unknown" at a limit.

    Raises:
        UsageError: an option is wrong, or the checkpoint is damaged or another puzzle's.
        PuzzleError: the puzzle breaks the contract of its class.
        EngineDeclined: the named engine or algorithm cannot take the puzzle.

    >>> from puzzlekit.puzzles import Hanoi
    >>> explore(Hanoi(2)).layers
    [1, 2, 2, 4]
    """
    if max_depth is not None and not (isinstance(max_depth, int) and max_depth >= 0):
        raise UsageError(f"The greatest depth must be a whole number, 0 or more, not {brief(max_depth)}.")
    if disk is not None and checkpoint is not None:
        raise UsageError("The folder of a search on disk is its checkpoint. Leave --checkpoint out.")
    if disk is not None and (all_pairs or invariant is not None):
        raise UsageError("--all-pairs and --invariant work in memory. Leave them or --disk out.")
    session = Session(puzzle, **options).storing(disk, cluster)
    return explored(session, all_pairs=all_pairs, invariant=invariant, checkpoint=checkpoint, max_depth=max_depth)


def explored(
    session: Session,
    *,
    all_pairs: bool = False,
    invariant: Invariant | None = None,
    checkpoint: "str | os.PathLike[str] | None" = None,
    max_depth: int | None = None,
) -> Exploration:
    """`explore`, in a session that has been set up."""
    if session.algorithm not in ("auto", "bfs"):
        raise UsageError(f"explore counts layers by breadth-first search, and cannot use {session.algorithm}.")
    result = Exploration(status="complete")
    limit = None
    try:
        if invariant is not None:
            if violation := nearest_violation(session, invariant, max_depth):
                return Exploration(status="violated", invariant_holds=False, violation=violation, **session.work())
            result = attrs.evolve(result, invariant_holds=True if max_depth is None else None)
        if all_pairs:
            pairs = Pairs(session)
            result = attrs.evolve(result, **pairs.figures(), **pairs.lists())
        question = Question("layers", session.start, horizon=max_depth)
        if checkpoint is None:
            session.ask(question)
        else:
            _explore_with_saves(session, question, checkpoint)
    except LimitReached as stop:
        limit = stop.limit
    statistics = session.outcome.statistics
    work = session.work()
    work["seconds"] = session.outcome.seconds
    status = result.status if limit is None else "unknown"
    result = attrs.evolve(
        result, status=status, limit=limit, radius=statistics.radius, layers=statistics.layers, **work
    )
    if max_depth is not None and not limit:
        result = _up_to(result, max_depth)
    return attrs.evolve(result, invariant_holds=True) if invariant and result.status == "complete" else result


def _up_to(result: Exploration, depth: int) -> Exploration:
    """Cut the result off after this layer, as a decision diagram or a saved search may have gone further."""
    if result.layers and result.radius > depth:
        layers = result.layers[: depth + 1]
        result = attrs.evolve(result, radius=depth, layers=layers, states=sum(layers))
    return attrs.evolve(result, status="unknown", limit="depth") if result.radius == depth else result


def _explore_with_saves(session: Session, question: Question, folder: "str | os.PathLike[str]") -> None:
    from puzzlekit.search.resuming import claim_checkpoint
    from puzzlekit.storage.checkpoint import OWN_CODE, Checkpoint
    from puzzlekit.storage.refusals import Unconfirmed

    if session.engine != "auto" and not any(method.saves for method in registry.matching("layers", session.engine)):
        raise EngineDeclined(f"The {session.engine} engine keeps no checkpoints. Use the compiled or python engine.")
    checkpoint = Checkpoint(folder)
    job = session.job
    try:
        with session.limited():
            rules = claim_checkpoint(job, checkpoint)
    except Unconfirmed as doubt:
        job.note(f"The search runs from the start, and saves nothing. {doubt}")
        session.ask(question)
        return
    saved_engine = checkpoint.header.get("engine")
    if checkpoint.form:
        depth = checkpoint.statistics.radius
        if question.start is ORIGIN and checkpoint.form != "complete":
            depth = max(depth - 1, 0)
        job.note(f"It went on from a checkpoint at depth {printable(depth)}.")
    if checkpoint.form == "complete":
        algorithm = checkpoint.header["algorithm"]
        session.outcome = Outcome(
            status="answered", engine=saved_engine, algorithm=algorithm, statistics=checkpoint.statistics
        )
        return
    if saved_engine and session.engine not in ("auto", saved_engine):
        raise UsageError(
            f"That checkpoint is the {saved_engine} engine's. Leave the engine out, or name another folder."
        )
    # If the puzzle's code does not compile this time, Python must be free to take over.
    engine = None if checkpoint.form == OWN_CODE else saved_engine
    with job.using_rules(rules):
        outcome = session.ask(attrs.evolve(question, checkpoint=checkpoint), engine=engine)
    if question.horizon is None or outcome.statistics.radius < question.horizon:
        checkpoint.save("complete", (outcome.engine, outcome.algorithm), outcome.statistics)


def graph(
    puzzle: Puzzle,
    *,
    max_seconds: float | None = None,
    max_memory: int | str | None = None,
    start: Any = None,
    goal: Any = None,
) -> "nx.DiGraph[Any]":
    """The states reachable from the start, as a networkx `DiGraph`.

    A node has `depth` and `goal`. An edge has `move`, all its `moves` where several join the same states, and `cost`
    where moves have costs. `graph.graph["start"]` is the start. If the puzzle has a `key`, the nodes
    are the keys, and each also has its `state`.

    Args:
        max_seconds: no limit by default.
        max_memory: bytes, or a text such as "2G". Half of what is free by default.
        start: another start, as for `solve`. Likewise `goal`.

    Returns:
        The graph.

    Raises:
        LimitReached: the graph does not fit the limits.
        PuzzleError: the puzzle breaks the contract of its class.

    >>> from puzzlekit.puzzles import Hanoi
    >>> print(graph(Hanoi(3)))
    DiGraph with 27 nodes and 78 edges
    """
    from puzzlekit.search.graph import state_graph

    session = Session(puzzle, max_seconds=max_seconds, max_memory=max_memory, start=start, goal=goal)
    with session.limited():
        built = state_graph(session.job, session.task.starts)
        return _by_keys(session.task, built) if isinstance(session.task, KeyedTask) else built


def _by_keys(task: KeyedTask, keyed: "nx.DiGraph[Any]") -> "nx.DiGraph[Any]":
    """Return the graph with keys as its nodes, since the user's own states may not be hashable."""
    plain = type(keyed)(start=task.start.key)
    plain.add_nodes_from((state.key, {**data, "state": state.value}) for state, data in keyed.nodes(data=True))
    for state, after, edge in keyed.edges(data=True):
        moves = {"move": task.own_move(edge["move"]), "moves": list(map(task.own_move, edge["moves"]))}
        plain.add_edge(state.key, after.key, **edge | moves)
    return plain
