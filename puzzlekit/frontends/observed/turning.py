"""Observes moves that are always legal and lose no information, like the turns of a cube.

Each move is made in many states. The values that a position takes in those states are its *column*. A position gets its
item from another if its column after the move repeats in just the same pattern as the other's before.
"""

from collections.abc import Callable, Sequence
from itertools import islice
from random import Random
from typing import Any, NamedTuple

from puzzlekit.frontends.observed.items import Items, items_of, observable
from puzzlekit.model.task import Task
from puzzlekit.support.errors import Untraceable

_MOST_MOVES = 300
_LEAST_STATES = 80
_STRIDE = 5  # random moves from one state to the next, so that every column varies


class Transfer(NamedTuple):
    """A position's item after a move comes from the `source`, changed as `values` says, or unchanged if it is None."""

    source: int
    values: dict[Any, Any] | None


class Turning(NamedTuple):
    moves: list[dict[int, Transfer]]  # by the positions that change
    costs: list[Any]
    columns: list[Items]


def observe_turns(task: Task, tick: Callable[[], None]) -> Turning:
    """Raises Untraceable if the moves are not of that kind."""
    state, random = task.start, Random(0)
    steps = list(islice(task.steps(state), _MOST_MOVES + 1))
    labels, costs = [move for move, _, _ in steps], [cost for _, _, cost in steps]
    if not 0 < len(steps) <= _MOST_MOVES:
        raise Untraceable("it has no moves, or too many")
    before: list[Items] = []
    after: list[list[Items]] = [[] for _ in labels]
    for _ in range(max(_LEAST_STATES, len(labels))):
        tick()
        successors = list(islice(task.successors(state), len(labels) + 1))
        if [move for move, _ in successors] != labels:
            raise Untraceable("its moves are not always the same")
        before.append(items_of(observable(state)))
        for rows, (_, successor) in zip(after, successors, strict=True):
            rows.append(items_of(observable(successor)))
        for _ in range(_STRIDE):
            _, state = next(islice(task.successors(state), random.randrange(len(labels)), None), (None, state))
    columns = _columns(before, len(before[0]))
    patterns = list(map(_pattern, columns))
    moves = []
    for rows in after:
        tick()
        moves.append(_transfers(columns, patterns, _columns(rows, len(columns))))
    return Turning(moves, costs, columns)


def _columns(rows: list[Items], length: int) -> list[Items]:
    if set(map(len, rows)) != {length}:
        raise Untraceable("its states differ in size")
    return list(zip(*rows, strict=True))


def _pattern(column: Items) -> tuple[int, ...]:
    """The column with its values numbered in the order in which they first occur."""
    numbers = {value: number for number, value in enumerate(dict.fromkeys(column))}
    return tuple(map(numbers.__getitem__, column))


def _transfers(
    before: Sequence[Items], patterns: Sequence[tuple[int, ...]], after: Sequence[Items]
) -> dict[int, Transfer]:
    changed = [position for position, column in enumerate(after) if column != before[position]]
    unused: dict[tuple[int, ...], list[int]] = {}
    for position in changed:
        unused.setdefault(patterns[position], []).append(position)
    transfers = {}
    for target in changed:
        column = after[target]
        sources = unused.get(_pattern(column))
        if not sources:
            raise Untraceable("a move does more than rearrange and rename items")
        source = max(sources, key=lambda source: (before[source] == column, source == target))
        sources.remove(source)
        is_copy = before[source] == column
        transfers[target] = Transfer(source, None if is_copy else dict(zip(before[source], column, strict=True)))
    return transfers
