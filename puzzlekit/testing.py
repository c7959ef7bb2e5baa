"""The checks that the catalogue's puzzles pass, for your own. Needs hypothesis, which the `testing` extra installs."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any

from puzzlekit.notation.wording import Wording

try:
    from hypothesis import HealthCheck, given, settings
    from hypothesis import strategies as st
except ImportError as missing:
    raise ImportError("puzzlekit.testing needs hypothesis. Run: pip install hypothesis") from missing

import networkx as nx

import puzzlekit
from puzzlekit.checks.replay import Replay
from puzzlekit.compiler import rules_of
from puzzlekit.engines.graph import distances_in
from puzzlekit.engines.registry import engines
from puzzlekit.model.breadth_first import BreadthFirst
from puzzlekit.model.costs import same_cost
from puzzlekit.model.errors import EngineDeclined, LimitReached, Untraceable
from puzzlekit.model.puzzle import Move, Puzzle, State
from puzzlekit.model.rules import RuleSet, holds
from puzzlekit.model.soundness import same_state, task_for, vet, vetted_predecessors, vetted_successors
from puzzlekit.model.task import Task
from puzzlekit.notation.reader import Reader

__all__ = ["check_heuristic", "check_puzzle", "reachable_states", "walks"]

MOST_STATES = 20_000
_MOST_SOLVER_MOVES = 100_000


def walks(puzzle: Puzzle, max_moves: int = 50) -> st.SearchStrategy[tuple[list[Move], State]]:
    """A hypothesis strategy for legal moves from the start, with the state that they lead to."""

    def walk(choices: list[int]) -> tuple[list[Move], State]:
        moves, state = [], Task.of(puzzle).start
        for choice in choices:
            if options := list(islice(puzzle.successors(state), 1000)):
                move, state = options[choice % len(options)]
                moves.append(move)
        return moves, state

    lengths = st.integers(0, max_moves)
    return lengths.flatmap(lambda length: st.lists(st.integers(0, 999), min_size=length, max_size=length)).map(walk)


def reachable_states(puzzle: Puzzle, max_moves: int = 50) -> st.SearchStrategy[State]:
    """A hypothesis strategy for states within `max_moves` of the start."""
    return walks(puzzle, max_moves).map(lambda walk: walk[1])


def check_puzzle(puzzle: Puzzle, *, examples: int = 30) -> None:
    """Raise AssertionError, or PuzzleError, at the first fault found in a small instance.

    On random walks: the methods are pure, moves and states read back from their text, and traced rules agree with
    the code. Against a search of every state, of which there may be 20,000: all engines agree, solvers are legal and
    as long as they say, and `why_unsolvable`, `heuristic` and `predecessors` tell the truth.

    >>> from puzzlekit.puzzles import Hanoi
    >>> check_puzzle(Hanoi(2, routes="cyclic"))
    """
    vet(task := task_for(puzzle))
    try:
        rules = rules_of(task, lambda: None)
    except Untraceable:
        rules = None
    reader = Reader(puzzle, Wording(), lambda: None)

    @settings(
        max_examples=examples, derandomize=True, database=None, deadline=None, suppress_health_check=[*HealthCheck]
    )
    @given(walks(puzzle))
    def along(walk: tuple[list[Move], State]) -> None:
        _check_walk(puzzle, rules, reader, *walk)

    along()
    _check_against_search(puzzle)


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise AssertionError(fault)


def _check_walk(puzzle: Puzzle, rules: RuleSet | None, reader: Reader, moves: list[Move], state: State) -> None:
    successors, text = {after for _, after in vetted_successors(puzzle, state)}, puzzle.format_state(state)
    task = Task.of(puzzle)
    if isinstance(puzzle, puzzlekit.Rods) or task.overrides("format_state") or task.overrides("parse_state"):
        _require(_attempt(lambda: puzzle.parse_state(text)) == state, f"parse_state does not read back {text!r}.")
    lines = list(map(puzzle.format_move, moves))
    listings: list[Any] = [lines, "\n".join(lines)]
    if task.overrides("parse_move"):  # the reader knows printed moves without it
        listings.append([_attempt(partial(puzzle.parse_move, line)) for line in lines])
    for written in listings if moves else ():
        replay = Replay(task, reader.read(written)).run()
        _require(not replay.failure and replay.state == state, f"{lines} do not read back. {replay.failure or ''}")
    if rules:
        code = rules.encode(state)
        _require(set(map(rules.decode, rules.successors(code))) == successors, f"The traced moves differ in {text}.")
        solved = rules.goals is None or any(holds(goal, code) for goal in rules.goals) == bool(puzzle.is_goal(state))
        _require(solved, f"The traced goal test differs in {text}.")


def _attempt(read: Callable[[], Any]) -> Any:
    try:
        return read()
    except ValueError as error:
        return error


def check_heuristic(puzzle: Puzzle) -> None:
    """Raise AssertionError if `heuristic` overestimates in any reachable state, of which there may be 20,000.

    >>> from puzzlekit.puzzles import Hanoi
    >>> class Guided(Hanoi):
    ...     def heuristic(self, state):
    ...         return 2 * (self.n - len(state[-1]))
    >>> check_heuristic(Guided(1))
    Traceback (most recent call last):
    AssertionError: heuristic gives 2 in A, but the goal is only 1 away.
    """
    _check_estimates(puzzle, _searched(puzzle)[1])


def _check_estimates(puzzle: Puzzle, to_goal: dict[State, float]) -> None:
    for state, distance in to_goal.items():
        if (estimate := Task.of(puzzle).estimate(state)) > distance and not same_cost(estimate, distance):
            text = puzzle.format_state(state)
            raise AssertionError(f"heuristic gives {estimate} in {text}, but the goal is only {distance} away.")


def _check_predecessors(puzzle: Puzzle, graph: "nx.DiGraph[Any]") -> None:
    for state in graph:
        given, text = set(vetted_predecessors(puzzle, state)), puzzle.format_state(state)
        for before in graph.pred[state].keys() - given:
            raise AssertionError(f"predecessors leaves out the move from {puzzle.format_state(before)} to {text}.")
        for before in given:
            leads = any(same_state(after, state) for _, after in puzzle.successors(before))
            _require(leads, f"predecessors gives {puzzle.format_state(before)}, from which no move leads to {text}.")


def _searched(puzzle: Puzzle) -> "tuple[nx.DiGraph[Any], dict[State, float]]":
    """The state graph, and the distances to a goal."""
    vet(task := task_for(puzzle))
    states = list(islice(BreadthFirst([task.start], puzzle.successors), MOST_STATES + 1))
    _require(len(states) <= MOST_STATES, f"Over {MOST_STATES} states are reachable. Check a smaller instance.")
    graph = puzzlekit.graph(puzzle)
    return graph, distances_in(graph)


def _agree(one: float | None, other: float | None) -> bool:
    return one is other if one is None or other is None else same_cost(one, other)


def _check_against_search(puzzle: Puzzle) -> None:
    task, (graph, to_goal) = Task.of(puzzle), _searched(puzzle)
    _check_estimates(puzzle, to_goal)
    if task.overrides("predecessors"):
        _check_predecessors(puzzle, graph)
    minimum, argument = to_goal.get(task.start), puzzle.why_unsolvable()
    _require(not argument or minimum is None, f"why_unsolvable says {argument!r}, but the minimum is {minimum}.")
    for engine in engines():
        try:
            found = puzzlekit.distance(puzzle, engine=engine, max_seconds=2 if engine == "symbolic" else None)
        except (EngineDeclined, LimitReached):
            continue
        _require(found.limit or _agree(found.distance, minimum), f"The {engine} engine gives {found}, not {minimum}.")
    for name, solver in puzzle.solvers.items():
        replay = Replay(task, solver()).run(most=_MOST_SOLVER_MOVES)
        _require(replay.solved, f"The solver {name!r} fails. {replay.failure or 'It does not end at a goal.'}")
        if isinstance(solver, puzzlekit.Solver):
            _require(solver.length == replay.played, f"The solver {name!r} makes {replay.played} moves.")
            _require(not solver.proved or _agree(replay.cost, minimum), f"The solver {name!r} is not optimal.")
