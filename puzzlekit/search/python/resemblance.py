"""Estimates that need neither rules nor a heuristic: they measure how unlike the goal a state looks.

A state is cut into *rows*: its innermost sequences, such as a stack of blocks or a line of a board. Each row has a
*path*, the positions of the containers around it. Nobody knows beforehand which measure suits a puzzle, so a search
tries them all. They only rank states, and prove nothing.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import lru_cache, partial
from itertools import pairwise, zip_longest
from typing import Any, TypeAlias

from puzzlekit.frontends.observed.items import is_item, labelled_parts
from puzzlekit.model.puzzle import State

Row: TypeAlias = tuple[Hashable, ...]
Path: TypeAlias = tuple[Hashable, ...]
Estimate: TypeAlias = Callable[[State], float]
RowMeasure: TypeAlias = Callable[[Path, Row], float]

_REMEMBERED = 1 << 14  # rows, and parts of states. A move changes few of them.
_DEEPEST = 8  # containers within containers
_END = object()


def estimates_for(start: State, goal: State | None) -> dict[str, Estimate]:
    """Return the estimates by their names. Without a goal state, there is only one."""
    if goal is None:
        return {"mixed neighbours": _summed(_mixed)}
    goal_rows = defaultdict(list)
    for path, row in _rows(goal, ()):
        goal_rows[path].append(row)
    rows = dict(goal_rows)
    estimates = {"misplaced items": _summed(partial(_misplaced, rows))}
    start_rows = [row for _, row in _rows(start, ())]
    if len(set(map(len, start_rows))) > 1:
        for order, step in ("bottom", 1), ("top", -1):
            estimates[f"stacks in any place, {order} first"] = _summed(_stacked(rows, step, are_fixed=False))
            estimates[f"stacks, {order} first"] = _summed(_stacked(rows, step, are_fixed=True))
    estimates["wrong neighbours"] = _summed(_gaps(rows))
    if all(isinstance(item, int | float) for row in start_rows for item in row):
        estimates["differences"] = _summed(partial(_differences, rows))
    return estimates


def _as_row(value: Any) -> Row | None:
    """The value's items, if it is a sequence that holds no containers."""
    if getattr(value, "ndim", None) == 1:  # an array
        value = value.tolist()
    if isinstance(value, str | bytes) or (isinstance(value, tuple | list) and all(map(is_item, value))):
        return tuple(value)
    return None


def _rows(value: Any, path: Path) -> Iterator[tuple[Path, Row]]:
    if (row := _as_row(value)) is not None:
        yield path, row
    elif (parts := labelled_parts(value)) is None:
        if isinstance(value, Hashable):
            yield path, (value,)
    elif len(path) < _DEEPEST:
        for position, part in parts:
            yield from _rows(part, (*path, position))


def _summed(measure: RowMeasure) -> Estimate:
    """The estimate that adds up a measure over the rows of a state."""

    def of_part(position: Hashable, part: Any) -> float:
        return sum(measure(path, row) for path, row in _rows(part, (position,)))

    remembered = lru_cache(_REMEMBERED)(of_part)

    def estimate(state: State) -> float:
        parts = labelled_parts(state) if _as_row(state) is None else None
        if parts is None:
            return sum(measure(path, row) for path, row in _rows(state, ()))
        try:
            return sum([remembered(position, part) for position, part in parts])
        except TypeError:  # a part cannot be hashed
            return sum([of_part(position, part) for position, part in parts])

    return estimate


def _mixed(path: Path, row: Row) -> int:
    """The number of runs of equal items."""
    return bool(row) + sum(left != right for left, right in pairwise(row))


def _misplaced(goal_rows: Mapping[Path, list[Row]], path: Path, row: Row) -> int:
    """The number of wrong items. A single number may be a board of bits, so its wrong bits are counted."""
    counts = []
    for wanted in goal_rows.get(path, [()]):
        if len(row) == len(wanted) == 1 and isinstance(row[0], int) and isinstance(wanted[0], int):
            counts.append((row[0] ^ wanted[0]).bit_count())
        else:
            counts.append(sum(item != other for item, other in zip_longest(row, wanted, fillvalue=_END)))
    return min(counts)


def _differences(goal_rows: Mapping[Path, list[Row]], path: Path, row: Row) -> float:
    """The sum of the differences between numbers, as for coordinates."""

    def difference(item: Any, other: Any) -> float:
        are_numbers = isinstance(item, int | float) and isinstance(other, int | float)
        return float(abs(item - other) if are_numbers else item != other)

    return min(sum(map(difference, row, wanted)) for wanted in goal_rows.get(path, [()]))


def _stacked(goal_rows: Mapping[Path, list[Row]], step: int, *, are_fixed: bool) -> RowMeasure:
    """An item must move unless it and all below it are right. It is charged two moves if it lies on another item."""
    right = set()
    for path, rows in goal_rows.items():
        for row in rows:
            right |= {(path if are_fixed else (), row[::step][: height + 1]) for height in range(len(row))}

    def measure(path: Path, row: Row) -> int:
        stack, height = row[::step], 0
        while height < len(stack) and (path if are_fixed else (), stack[: height + 1]) in right:
            height += 1
        moves = 2 * (len(stack) - height)
        return moves - 1 if stack and not height else moves

    return measure


def _gaps(goal_rows: Mapping[Path, list[Row]]) -> RowMeasure:
    """The number of neighbours that are none in the goal, in either order. The end of a row counts as an item."""
    right = set()
    for rows in goal_rows.values():
        for row in rows:
            right |= {*pairwise((*row, _END)), *pairwise(row[::-1])}
    return lambda path, row: sum(pair not in right for pair in pairwise((*row, _END)))
