"""Checks for your own puzzles: the same that the catalogue's puzzles pass.

This module needs hypothesis, which the `testing` extra installs.
"""

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any

try:
    from hypothesis import HealthCheck, given, settings
    from hypothesis import strategies as st
except ImportError as missing:
    raise ImportError("puzzlekit.testing needs hypothesis. Run: pip install hypothesis") from missing

import networkx as nx

import puzzlekit
from puzzlekit.api.session import Session
from puzzlekit.checks.replay import Replay
from puzzlekit.frontends import rules_of
from puzzlekit.frontends.pricing import exact_cost, moves_from
from puzzlekit.model.adopted.keys import KeyedTask, with_keys
from puzzlekit.model.adopted.puzzle import Adopted
from puzzlekit.model.costs import same_cost, units
from puzzlekit.model.other_ends.variants import never_solved
from puzzlekit.model.puzzle import Move, Puzzle, State
from puzzlekit.model.task import Task
from puzzlekit.model.validation import same_state, task_for, vet, vetted_predecessors, vetted_successors
from puzzlekit.notation.reader import Reader
from puzzlekit.notation.reading_options import ReadingOptions
from puzzlekit.rules.rule_set import RuleSet
from puzzlekit.search.graph import distances_in, state_graph
from puzzlekit.search.portfolio.registry import engines
from puzzlekit.support.breadth_first import BreadthFirst
from puzzlekit.support.errors import EngineDeclined, LimitReached, Untraceable

__all__ = ["check_heuristic", "check_puzzle", "reachable_states", "walks"]

MOST_STATES = 20_000
_MOST_SOLVER_MOVES = 100_000
_MOST_BRANCHES = 1000  # a walk chooses among this many of a state's moves, which may be endless


def walks(puzzle: Puzzle, max_moves: int = 50) -> st.SearchStrategy[tuple[list[Move], State]]:
    """A hypothesis strategy for legal moves from the start, with the state that they lead to."""
    task = Task.of(with_keys(puzzle))

    def walk(choices: list[int]) -> tuple[list[Move], State]:
        moves = []
        state = task.start
        for choice in choices:
            if options := list(islice(task.successors(state), _MOST_BRANCHES)):
                move, state = options[choice % len(options)]
                moves.append(task.own_move(move))
        return moves, task.own_state(state)

    def choices_for(length: int) -> st.SearchStrategy[list[int]]:
        return st.lists(st.integers(0, _MOST_BRANCHES - 1), min_size=length, max_size=length)

    # The length is drawn first, because hypothesis would otherwise favour short lists.
    return st.integers(0, max_moves).flatmap(choices_for).map(walk)


def reachable_states(puzzle: Puzzle, max_moves: int = 50) -> st.SearchStrategy[State]:
    """A hypothesis strategy for states within `max_moves` of the start."""
    return walks(puzzle, max_moves).map(lambda walk: walk[1])


def check_puzzle(puzzle: Puzzle, *, examples: int = 30) -> None:
    """Raise AssertionError, or PuzzleError, at the first fault found in a small instance.

    It first follows `examples` random walks. On them, the methods must be pure, moves and states must be read back
    from their text, and the traced rules must agree with the code. It then searches every reachable state, of which
    there may be at most 20,000. Every engine must find the same minimum, each solver must be legal and have the length
    that it states, and `why_unsolvable`, `heuristic` and `predecessors` must be right.

    >>> from puzzlekit.puzzles import Hanoi
    >>> check_puzzle(Hanoi(2, routes="cyclic"))
    """
    vet(task := task_for(puzzle))
    puzzle = task.puzzle if task.has_goal else never_solved(task.puzzle)
    try:
        rules = rules_of(Task.of(puzzle), lambda: None)
    except Untraceable:
        rules = None
    reader = Reader(puzzle, ReadingOptions(), lambda: None)

    @settings(
        max_examples=examples, derandomize=True, database=None, deadline=None, suppress_health_check=[*HealthCheck]
    )
    @given(walks(puzzle))
    def check_random_walks(walk: tuple[list[Move], State]) -> None:
        moves, state = walk
        _check_walk(puzzle, rules, reader, moves, task.as_state(state) if isinstance(task, KeyedTask) else state)

    check_random_walks()
    _check_against_search(puzzle)


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise AssertionError(fault)


def _check_walk(puzzle: Puzzle, rules: RuleSet | None, reader: Reader, moves: list[Move], state: State) -> None:
    successors = {after for _, after in vetted_successors(puzzle, state)}
    text = puzzle.format_state(state)
    task = Task.of(puzzle)
    has_notation = isinstance(puzzle, puzzlekit.Rods) or task.overrides("format_state") or task.overrides("parse_state")
    if has_notation and not isinstance(puzzle, Adopted):  # which cannot be given a parser
        _require(
            _value_or_error(lambda: puzzle.parse_state(text)) == state, f"parse_state does not read back {text!r}."
        )
    lines = list(map(puzzle.format_move, moves))
    listings: list[Any] = [lines, "\n".join(lines)]
    if task.overrides("parse_move"):  # the reader would recognise printed moves without calling it
        listings.append([_value_or_error(partial(puzzle.parse_move, line)) for line in lines])
    if moves:
        for written in listings:
            replay = Replay(task, reader.read(written)).run()
            _require(not replay.failure and replay.state == state, f"{lines} do not read back. {replay.failure or ''}")
    if rules:
        code = rules.encode(state)
        _require(set(map(rules.decode, rules.successors(code))) == successors, f"The traced moves differ in {text}.")
        priced = {(rules.encode(after), exact_cost(cost)) for _, after, cost in task.steps(state)}
        _require(moves_from(rules, code) == priced, f"The traced costs differ in {text}.")
        if rules.goals is not None:
            _require(rules.is_goal(code) == bool(puzzle.is_goal(state)), f"The traced goal test differs in {text}.")


def _value_or_error(read: Callable[[], Any]) -> Any:
    try:
        return read()
    except ValueError as error:
        return error


def check_heuristic(puzzle: Puzzle) -> None:
    """Raise AssertionError if `heuristic` overestimates in any reachable state. There may be at most 20,000.

    >>> from puzzlekit.puzzles import Hanoi
    >>> class Guided(Hanoi):
    ...     def heuristic(self, state):
    ...         return 2 * (self.n - len(state[-1]))
    >>> check_heuristic(Guided(1))
    Traceback (most recent call last):
    AssertionError: heuristic gives 2 in A, but the goal is only 1 away.
    """
    puzzle = task_for(puzzle).puzzle
    Task.of(puzzle).require_goal()
    _check_estimates(puzzle, _search_everything(puzzle)[1])


def _check_estimates(puzzle: Puzzle, to_goal: dict[State, float]) -> None:
    for state, distance in to_goal.items():
        estimate = Task.of(puzzle).estimate(state)
        if estimate > distance and not same_cost(estimate, distance):
            text = puzzle.format_state(state)
            raise AssertionError(f"heuristic gives {estimate} in {text}, but the goal is only {distance} away.")


def _check_predecessors(puzzle: Puzzle, graph: "nx.DiGraph[Any]") -> None:
    for state in graph:
        claimed = set(vetted_predecessors(puzzle, state))
        text = puzzle.format_state(state)
        if missing := graph.pred[state].keys() - claimed:
            before = next(iter(missing))
            raise AssertionError(f"predecessors leaves out the move from {puzzle.format_state(before)} to {text}.")
        for before in claimed:
            leads = any(same_state(after, state) for _, after in Task.of(puzzle).successors(before))
            _require(leads, f"predecessors gives {puzzle.format_state(before)}, from which no move leads to {text}.")


def _search_everything(puzzle: Puzzle) -> "tuple[nx.DiGraph[Any], dict[State, float]]":
    """The state graph, and the distance of each state that can reach a goal."""
    task = task_for(puzzle)
    vet(task)
    states = list(islice(BreadthFirst(task.starts, task.successors), MOST_STATES + 1))
    _require(len(states) <= MOST_STATES, f"Over {MOST_STATES} states are reachable. Check a smaller instance.")
    graph = state_graph(Session(puzzle).job, task.starts)
    return graph, distances_in(graph)


def _agree(first: float | None, second: float | None) -> bool:
    """Whether two minima are the same. None means that there is no solution."""
    if first is None or second is None:
        return first is second
    return same_cost(first, second)


def _check_against_search(puzzle: Puzzle) -> None:
    task = Task.of(puzzle)
    graph, to_goal = _search_everything(puzzle)
    _check_estimates(puzzle, to_goal)
    if task.overrides("predecessors"):
        _check_predecessors(puzzle, graph)
    minimum = min((to_goal[start] for start in task.starts if start in to_goal), key=units, default=None)
    argument = puzzle.why_unsolvable()
    _require(not argument or minimum is None, f"why_unsolvable says {argument!r}, but the minimum is {minimum}.")
    for engine in engines():
        try:
            # The symbolic engine can be slow even on a small puzzle. If it hits the limit, its answer is not compared.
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
