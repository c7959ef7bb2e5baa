"""Catches the mistakes in a puzzle's class that would make a search wrong or endless.

These are states that cannot be hashed, that are mutated or that are compared by address; an `__eq__` that disagrees
with `__hash__`; and methods that are not deterministic. To *vet* a puzzle is to look for them near its start.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import Enum
from itertools import combinations, islice
from math import inf
from time import thread_time
from typing import Any

from puzzlekit.model.adopted.keys import with_keys
from puzzlekit.model.keyed import Keyed
from puzzlekit.model.puzzle import Move, Puzzle, State
from puzzlekit.model.task import Step, Task
from puzzlekit.support.breadth_first import ROOT, path_to
from puzzlekit.support.errors import PuzzleError, UsageError, wrong_guess_suppressed
from puzzlekit.support.parts import nested_parts
from puzzlekit.support.text import brief

_STATES_VETTED = 40
_STARTS_VETTED = 10
_SUCCESSORS_VETTED = 1000  # in total, over the vetted states
_MOVES_VETTED = 100_000  # for one state, which may have infinitely many successors
PRECAUTION_SECONDS = 0.1  # the CPU time after which vetting stops early, if the puzzle's code is very slow
_SHAPES = "(move, next_state) pairs, or (move, next_state, cost) triples"
_IMMUTABLE_TYPES = (tuple, frozenset, str, int, bool, float, type(None))


def task_for(puzzle: Puzzle) -> Task:
    """Return the puzzle's task, cleared of what earlier searches cached. This runs none of the puzzle's code."""
    if not isinstance(puzzle, Puzzle):
        hint = "Call the class to make one." if isinstance(puzzle, type) else "Derive its class from puzzlekit.Puzzle."
        raise UsageError(f"{brief(puzzle)} is not a puzzle. {hint}")
    task = Task.of(with_keys(puzzle))
    task.forget()
    return task


def vet(task: Task) -> None:
    """Check a puzzle on the states nearest its start. The limit is in CPU time, so load does not affect the check."""
    puzzle, start = task.puzzle, task.start
    if task.is_interpreted and task.lists_moves:  # none of the user's code makes its states
        return
    # The task's cached goal and start must equal a second reading of them.
    if task.has_goal_state:
        _require_value_equality(puzzle, task.goal, task.as_state(puzzle.goal, "goal"), "goal")
    _require_value_equality(puzzle, start, task.as_state(puzzle.start, "start"), "start")
    states = _vetted_states(task)
    if task.has_goal_state and any(map(could_mutate, [task.goal, *states])):
        # The goal test is ==, which must not take another state for the goal.
        for first, second in combinations([task.goal, *states], 2):
            if hash(first) != hash(second) and first == second:
                raise loose_equality_error(puzzle, first, second)


def _vetted_states(task: Task) -> list[State]:
    """Return the first states of a breadth-first search in which each expansion is checked."""
    deadline = thread_time() + PRECAUTION_SECONDS
    states = list(task.starts[:_STARTS_VETTED])
    parents = dict.fromkeys(states, ROOT)
    uncompared = {state: state for state in states}  # maps an equal state to the object that was met first
    successor_count = 0
    for state in islice(states, 1 + _STATES_VETTED):
        for _, after in vetted_successors(task.puzzle, state, PRECAUTION_SECONDS):
            successor_count += 1
            if after not in parents:
                parents[after] = state
                uncompared[after] = after
                states.append(after)
            elif type(after) is Keyed and after in uncompared and thread_time() < deadline:
                passed = {*path_to(after, parents), *path_to(state, parents)}
                task.check_alike(uncompared.pop(after), after, passed)
        if successor_count > _SUCCESSORS_VETTED or thread_time() > deadline:
            break
    return states[:_STATES_VETTED]


def vetted_successors(puzzle: Puzzle, state: State, seconds: float = inf) -> list[tuple[Move, State]]:
    """Return a state's successors, which are computed twice to expose hidden state and mutation.

    If they take more than these seconds of CPU time, only the first few are checked and returned.
    """
    task = Task.of(puzzle)
    try:
        runs, was_cut_short = _two_runs(task, state, seconds)
    finally:  # It explains the errors of the runs. Coming first, it would use up a `seen` set unnoticed.
        task.check_adapters(state)
    if not runs[0] and state is task.start and task.first_item is not None:
        raise nondeterminism_error(puzzle, "successors", state)
    first_run, second_run = (_checked_steps(task, state, run) for run in runs)
    if not was_cut_short:  # partial runs are not compared, as the order of successors may vary
        task.check_expansion(state, first_run, second_run)
    if not was_cut_short and {step[1:] for step in first_run} != {step[1:] for step in second_run}:
        for (_, first, _), (_, second, _) in zip(first_run, second_run, strict=False):
            _require_value_equality(puzzle, first, second, "successors")
        raise nondeterminism_error(puzzle, "successors", state)
    return [(move, after) for move, after, _ in first_run]


def _two_runs(task: Task, state: State, seconds: float) -> tuple[list[list[Any]], bool]:
    """Return the items of two calls of `successors`, and whether the time limit cut them short."""
    original_hash, original_repr = hash(state), _repr_or_none(state)
    runs: list[list[Any]] = []
    puzzle = task.puzzle
    most = _MOVES_VETTED
    deadline = thread_time() + seconds
    for _ in range(2):
        items = puzzle.successors(state)
        if not isinstance(items, Iterable):
            raise PuzzleError(f"{task.name}.successors returned {brief(items)}. It must yield {_SHAPES}.")
        runs.append([])
        for item in islice(items, most):
            if not isinstance(item, tuple | list) or len(item) not in (2, 3):
                raise PuzzleError(f"{task.name}.successors gave {brief(item)}. It must yield {_SHAPES}.")
            task.hashable(item[1])
            runs[-1].append(tuple(item))
            if hash(state) != original_hash:
                raise mutation_error(puzzle)
            if len(runs) == 1 and thread_time() > deadline:
                most = len(runs[0])
                break
        if hash(state) != original_hash or _repr_or_none(state) != original_repr:
            raise mutation_error(puzzle)
    return runs, most < _MOVES_VETTED


def _checked_steps(task: Task, state: State, items: list[Any]) -> list[Step]:
    """Check that all items have a cost or that none has, as at the start. Those without get None as their cost."""
    for item in items:
        if (len(item) == 3) != task.yields_costs:
            raise _mixed_items_error(task, state, item)
    if items and task.yields_costs and _is_bare_state(task, state, items[0]):
        raise PuzzleError(f"{task.name}.successors gave only the state {brief(items[0])}. It must yield {_SHAPES}.")
    if task.yields_costs:
        return [(move, after, task.checked_cost(cost, move)) for move, after, cost in items]
    return [(move, after, None) for move, after in items]


def _is_bare_state(task: Task, state: State, triple: Any) -> bool:
    """Whether a triple is a state of three parts, which has been yielded without its move."""
    if not isinstance(state, tuple) or list(map(type, state)) != list(map(type, triple)):
        return False
    with wrong_guess_suppressed():
        list(islice(task.puzzle.successors(triple[1]), 1))
        return False
    return True


def _mixed_items_error(task: Task, state: State, item: Any) -> PuzzleError:
    found = f"{task.name}.successors gave {brief(item)} in {brief(state)}"
    if task.yields_costs:
        return PuzzleError(f"{found}, but its other moves have costs. Yield (move, next_state, cost) for every move.")
    if next(iter(task.puzzle.successors(task.start)), None) is None:
        return PuzzleError(f"{found}, but its start has no move to show that moves have costs. Give another start.")
    return PuzzleError(f"{found}, but its other moves have no cost. Give every move a cost, or none.")


def vetted_predecessors(puzzle: Puzzle, state: State) -> Iterator[State]:
    """Yield the states from the puzzle's `predecessors`, checked to be hashable.

    If `successors` yields costs, so may `predecessors`. They are ignored, as every cost is taken from `successors`.
    """
    task = Task.of(puzzle)
    lengths = (2, 3) if task.yields_costs else (2,)
    for item in puzzle.predecessors(state):
        if not isinstance(item, tuple | list) or len(item) not in lengths:
            raise PuzzleError(
                f"{task.name}.predecessors gave {brief(item)}. It must yield (move, previous_state) pairs."
            )
        yield task.hashable(item[1])


def _repr_or_none(state: State) -> str | None:
    try:
        return repr(state)
    except ValueError:  # an integer too long to print
        return None


def could_mutate(state: State) -> bool:
    """Whether a state holds anything other than Python's own immutable types. Only its key counts, if it has one."""
    hashed = state.key if type(state) is Keyed else state
    return any(type(part) not in _IMMUTABLE_TYPES for part in nested_parts(hashed, into_records=False))


def mutation_error(puzzle: Puzzle) -> PuzzleError:
    return PuzzleError(
        f"{Task.of(puzzle).name} mutated a state. Build each next state anew and leave the old one as it is."
    )


def same_state(first: State, second: State) -> bool:
    """Compare two states as a dict does, and hence as a search does. `__eq__` alone may be looser than `__hash__`."""
    return first is second or (hash(first) == hash(second) and bool(first == second))


def loose_equality_error(puzzle: Puzzle, first: State, second: State) -> PuzzleError:
    """Return the error for two equal states with different hashes. It names the class that is at fault."""
    differing = (left for left, right in _paired_parts(first, second) if hash(left) != hash(right))
    culprit = next((part for part in differing if type(part) not in (tuple, frozenset)), first)
    name = type(culprit).__name__
    return PuzzleError(
        f"{name}.__eq__ calls two states of {Task.of(puzzle).name} equal that {name}.__hash__ tells apart. "
        "Make both methods use the same fields."
    )


def nondeterminism_error(puzzle: Puzzle, member: str, state: State | None = None) -> PuzzleError:
    if member == "successors" and hasattr(puzzle, "apply"):  # a FinitePuzzle gets its successors from `apply`
        member = "apply"
    where = "" if state is None else f" in state {brief(state)}"
    return PuzzleError(
        f"{Task.of(puzzle).name}.{member} is not deterministic: it gave different answers{where}. "
        "Remove randomness and hidden state, such as a set of seen states or an iterator that runs out."
    )


def _require_value_equality(puzzle: Puzzle, first: State, second: State, member: str) -> None:
    """Given a state from each of two identical calls, raise the PuzzleError that explains why they differ, if they do.

    Unequal successors are not in themselves an error, as the two calls may have yielded them in different orders.
    """
    if first == second:
        if hash(first) != hash(second):
            raise loose_equality_error(puzzle, first, second)
        return
    for left, right in _paired_parts(first, second):
        by_address = id(type(left).__eq__) == id(object.__eq__) and not isinstance(left, Enum)
        if by_address and type(left) is type(right) and left is not right:
            raise PuzzleError(
                f"States of {Task.of(puzzle).name} hold {type(left).__name__} objects, which have no __eq__ and "
                f"so are compared by address. {Task.of(puzzle).advice_on_equality}"
            )
    if member != "successors":
        raise nondeterminism_error(puzzle, member)


def _paired_parts(first: State, second: State) -> Iterator[tuple[Any, Any]]:
    return zip(nested_parts(first, into_records=False), nested_parts(second, into_records=False), strict=False)


@contextmanager
def diagnosing_mistakes(puzzle: Puzzle, state: State) -> Iterator[None]:
    """Wrap the expansion of a state. If it fails or mutates the state, raise a PuzzleError that names the mistake."""
    before = hash(state)
    try:
        yield
    except (TypeError, ValueError):
        vetted_successors(puzzle, state)
        raise
    if hash(state) != before:
        raise mutation_error(puzzle)
