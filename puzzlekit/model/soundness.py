"""Catches the mistakes in a puzzle's class that would make a search wrong or endless."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from itertools import combinations, islice
from math import inf
from time import thread_time
from typing import Any

from puzzlekit.model.errors import PuzzleError, UsageError
from puzzlekit.model.puzzle import Move, Puzzle, State
from puzzlekit.model.task import Task
from puzzlekit.model.text import brief

_STATES_VETTED = 40
_SUCCESSORS_VETTED = 1000  # of those states together
GLANCE_SECONDS = 0.1  # of CPU time, after which a check that is only a precaution gives up on very slow code
_MOVES_VETTED = 100_000  # a state may have endless successors


def task_for(puzzle: Puzzle) -> Task:
    """The puzzle's task, with nothing left from an earlier verb. It runs none of the puzzle's code."""
    if not isinstance(puzzle, Puzzle):
        hint = "Call the class to make one." if isinstance(puzzle, type) else "Derive its class from puzzlekit.Puzzle."
        raise UsageError(f"{brief(puzzle)} is not a puzzle. {hint}")
    task = Task.of(puzzle)
    task.forget()
    return task


def vet(task: Task) -> None:
    """Check a puzzle on the states nearest its start. A busy machine checks the same ones."""
    puzzle, start = task.puzzle, task.start
    if not task.overrides("is_goal"):
        _require_value_equality(puzzle, task.goal, task.as_state(puzzle.goal, "goal"), "goal")
    _require_value_equality(puzzle, start, task.as_state(puzzle.start, "start"), "start")
    states = _vetted_states(task)
    if not task.overrides("is_goal") and any(map(could_mutate, [task.goal, *states])):
        # The goal test is ==, which must not take another state for the goal.
        for one, other in combinations([task.goal, *states], 2):
            if hash(one) != hash(other) and one == other:
                raise loose_equality_error(puzzle, one, other)


def _vetted_states(task: Task) -> list[State]:
    """The first states of a breadth-first search, in which each expansion is checked."""
    deadline = thread_time() + GLANCE_SECONDS
    states = [task.start]
    seen = {task.start}
    successor_count = 0
    for state in islice(states, 1 + _STATES_VETTED):
        for _, after in vetted_successors(task.puzzle, state, GLANCE_SECONDS):
            successor_count += 1
            if after not in seen:
                seen.add(after)
                states.append(after)
        if successor_count > _SUCCESSORS_VETTED or thread_time() > deadline:
            break
    return states[:_STATES_VETTED]


def vetted_successors(puzzle: Puzzle, state: State, seconds: float = inf) -> list[tuple[Move, State]]:
    """A state's successors, computed twice to expose hidden state and mutation.

    If they take more than these seconds of CPU time, it checks and returns only the first few.
    """
    name, before, shown = type(puzzle).__name__, hash(state), _shown(state)
    runs: list[list[tuple[Move, State]]] = []
    hashable = Task.of(puzzle).hashable
    most = _MOVES_VETTED
    deadline = thread_time() + seconds
    for _ in range(2):
        pairs = puzzle.successors(state)
        if pairs is None:
            raise PuzzleError(f"{name}.successors returned None. It must yield (move, next_state) pairs.")
        runs.append([])
        for pair in islice(pairs, most):
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise PuzzleError(f"{name}.successors gave {brief(pair)}. It must yield (move, next_state) pairs.")
            hashable(pair[1])
            runs[-1].append((pair[0], pair[1]))
            if hash(state) != before:
                raise mutation_error(puzzle)
            if len(runs) == 1 and thread_time() > deadline:
                most = len(runs[0])
                break
        if hash(state) != before or (_shown(state) != shown):
            raise mutation_error(puzzle)
    first, second = ({after for _, after in run} for run in runs)
    if first != second and most == _MOVES_VETTED:  # the first few may differ in a set's order alone
        for (_, one), (_, other) in zip(*runs, strict=False):
            _require_value_equality(puzzle, one, other, "successors")
        raise nondeterminism_error(puzzle, "successors", state)
    return runs[0]


def vetted_predecessors(puzzle: Puzzle, state: State) -> Iterator[State]:
    hashable = Task.of(puzzle).hashable
    for pair in puzzle.predecessors(state):
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            name = type(puzzle).__name__
            raise PuzzleError(f"{name}.predecessors gave {brief(pair)}. It must yield (move, previous_state) pairs.")
        yield hashable(pair[1])


def _shown(state: State) -> str | None:
    try:
        return repr(state)
    except ValueError:  # an integer too long to print
        return None


def could_mutate(state: State) -> bool:
    return any(type(part) not in (tuple, frozenset, str, int, bool, float, type(None)) for part in _parts(state))


def mutation_error(puzzle: Puzzle) -> PuzzleError:
    return PuzzleError(
        f"{type(puzzle).__name__} mutated a state. Build each next state anew and leave the old one as it is."
    )


def same_state(one: State, other: State) -> bool:
    """As sets and dicts decide it, and so the searches. A class's `__eq__` may be looser than its `__hash__`."""
    return one is other or (bool(one == other) and hash(one) == hash(other))


def loose_equality_error(puzzle: Puzzle, one: State, other: State) -> PuzzleError:
    parts = (part for part, twin in zip(_parts(one), _parts(other), strict=False) if hash(part) != hash(twin))
    culprit = next((part for part in parts if type(part) not in (tuple, frozenset)), one)
    name = type(culprit).__name__
    return PuzzleError(
        f"{name}.__eq__ calls two states of {type(puzzle).__name__} equal that {name}.__hash__ tells apart. "
        "Make both methods use the same fields."
    )


def nondeterminism_error(puzzle: Puzzle, member: str, state: State | None = None) -> PuzzleError:
    if member == "successors" and hasattr(puzzle, "apply"):
        member = "apply"
    where = "" if state is None else f" in state {brief(state)}"
    return PuzzleError(
        f"{type(puzzle).__name__}.{member} is not deterministic: it gave different answers{where}. "
        "Remove randomness and hidden state, such as counters or iterators that run out."
    )


def _require_value_equality(puzzle: Puzzle, one: State, other: State, member: str) -> None:
    """Given two results of the same call, say why they differ."""
    if one == other:
        if hash(one) != hash(other):
            raise loose_equality_error(puzzle, one, other)
        return
    for part, twin in zip(_parts(one), _parts(other), strict=False):
        by_address = id(type(part).__eq__) == id(object.__eq__) and not isinstance(part, Enum)
        if by_address and type(part) is type(twin) and part is not twin:
            raise PuzzleError(
                f"States of {type(puzzle).__name__} hold {type(part).__name__} objects, which have no __eq__ and "
                "so are compared by address. Use @attrs.frozen, or define __eq__ and __hash__."
            )
    if member != "successors":
        raise nondeterminism_error(puzzle, member)


def _parts(state: Any) -> Iterator[Any]:
    pending = [state]
    while pending:
        part = pending.pop()
        yield part
        if isinstance(part, tuple | frozenset):
            pending.extend(part)


@contextmanager
def explained(puzzle: Puzzle, state: State) -> Iterator[None]:
    """Around the expansion of a state: names the mistake behind an error, and notices mutation."""
    before = hash(state)
    try:
        yield
    except (TypeError, ValueError):
        vetted_successors(puzzle, state)
        raise
    if hash(state) != before:
        raise mutation_error(puzzle)
