"""`explore` and `graph`."""

import os
from typing import TYPE_CHECKING, Any, Unpack

from puzzlekit.analysis import pairs
from puzzlekit.analysis.session import Options, Session
from puzzlekit.model.errors import EngineDeclined, LimitReached, UsageError
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.model.results import Exploration
from puzzlekit.model.text import printable

if TYPE_CHECKING:
    import networkx as nx


def explore(
    puzzle: Puzzle,
    *,
    all_pairs: bool = False,
    checkpoint: "str | os.PathLike[str] | None" = None,
    **options: Unpack[Options],
) -> Exploration:
    """Count all that is reachable from the start, layer by layer. Goals do not stop it, and costs play no part.

    Args:
        all_pairs: also solve every problem between two of those states, of which there may be up to 5,000.
        checkpoint: a folder where the search is saved as it goes. The same call then takes it on from there.

    >>> from puzzlekit.puzzles import Hanoi
    >>> explore(Hanoi(2)).layers
    [1, 2, 2, 4]
    """
    return explored(Session(puzzle, **options), all_pairs=all_pairs, checkpoint=checkpoint)


def explored(
    session: Session, *, all_pairs: bool = False, checkpoint: "str | os.PathLike[str] | None" = None
) -> Exploration:
    if session.job.algorithm not in ("auto", "bfs"):
        raise UsageError(f"explore counts layers by breadth-first search, and cannot use {session.job.algorithm}.")
    problems, limit = {}, None
    try:
        with session.limited():
            problems = pairs.all_pairs(session.job) if all_pairs else {}
            if checkpoint is None:
                session.engine.explore()
            else:
                _explore_with_saves(session, checkpoint)
    except LimitReached as stop:
        limit = stop.limit
    tally = session.engine.tally
    statistics = session.statistics()
    statistics["seconds"] = tally.seconds
    return Exploration(
        status="unknown" if limit else "complete",
        limit=limit,
        radius=tally.radius,
        layers=tally.layers,
        **statistics,
        **problems,
    )


def _explore_with_saves(session: Session, folder: "str | os.PathLike[str]") -> None:
    from puzzlekit.engines.checkpoint import Checkpoint, Unconfirmed
    from puzzlekit.engines.fingerprint import Fingerprint

    engine = session.engine
    if engine.title in ("graph", "symbolic"):
        raise EngineDeclined(f"The {engine.title} engine keeps no checkpoints. Use the compiled or python engine.")
    try:
        session.job.checkpoint = checkpoint = Checkpoint(folder, Fingerprint(session.job, "layers"))
    except Unconfirmed as doubt:
        engine.notes.append(f"The search runs from the start, and saves nothing. {doubt}")
        session.budget.say(engine.notes[-1])
        engine.explore()
        return
    if checkpoint.form:
        engine.notes.append(f"It went on from a checkpoint at depth {printable(checkpoint.tally.radius)}.")
        session.budget.say(engine.notes[-1])
    if checkpoint.form == "complete":
        engine.name, engine.tally = checkpoint.header["engine"], checkpoint.tally
        return
    if checkpoint.form and engine.title not in ("auto", saver := checkpoint.header["engine"]):
        raise UsageError(f"That checkpoint is the {saver} engine's. Leave the engine out, or name another folder.")
    engine.explore()
    checkpoint.save("complete", engine.name, engine.tally)


def graph(
    puzzle: Puzzle, *, max_seconds: float | None = None, max_memory: int | str | None = None
) -> "nx.DiGraph[Any]":
    """The states reachable from the start, as a networkx `DiGraph`.

    A node has `depth` and `goal`. An edge has `move`, all its `moves` where several join the same states, and `cost`
    where moves have costs. `graph.graph["start"]` is the start.

    Raises:
        LimitReached: the graph does not fit the limits.

    >>> from puzzlekit.puzzles import Hanoi
    >>> print(graph(Hanoi(3)))
    DiGraph with 27 nodes and 78 edges
    """
    from puzzlekit.engines.graph import GraphEngine

    session = Session(puzzle, max_seconds=max_seconds, max_memory=max_memory)
    with session.limited():
        return GraphEngine(session.job).build(session.task.start)
