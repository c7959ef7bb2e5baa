"""Gives a board of text its coordinates. If the moves name cells, the coordinates are the ones that the moves use.

A *numbering* gives each cell a tuple of numbers. It fits if every cell that a move names is one that the move changes.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from math import gcd
from string import ascii_lowercase
from typing import NamedTuple, TypeAlias

from puzzlekit.views.player.text_cells import BORDER

Cell: TypeAlias = tuple[int, int]  # a line and a column of the text
Numbering: TypeAlias = dict[Cell, tuple[int, ...]]
Change: TypeAlias = tuple[str, set[Cell]]  # a move's label, and the cells that the move changes

_SQUARE = re.compile(r"\b([a-z])(\d{1,3})\b", re.IGNORECASE)  # as in chess
_FIRST_NUMBERS = (0, 1, -1)  # of the first row or column; -1 is for a wall that the moves do not count


class Coordinates(NamedTuple):
    """The texts beside the lines and above the columns. Where those cannot say it, each cell has a caption instead."""

    rows: dict[int, str]
    columns: dict[int, str]
    captions: dict[Cell, str]


def coordinates_for(contents: Iterable[tuple[Cell, str]], changes: Sequence[Change]) -> Coordinates:
    """`contents` has the cells of some states. There are no coordinates if they would contradict the moves."""
    changing = {cell for _, cells in changes for cell in cells}
    if not changing:
        return Coordinates({}, {}, {})
    inner = {cell for cell, text in contents if not BORDER.match(text)}
    cells = sorted(changing | inner)
    in_grid = _grid_positions(cells, set(cells))
    in_coarse_grid = _grid_positions(cells, changing)  # as in a maze whose walls lie between its cells
    in_row = _positions_in_rows(cells, in_coarse_grid)
    labels = [label for label, _ in changes]
    has_letters = all(map(_SQUARE.search, labels))
    numbers = [(_numbers_in(label, has_letters=has_letters), changed) for label, changed in changes]
    are_pairs = all(named and len(named) % 2 == 0 for named, _ in numbers)
    if are_pairs:
        named_pairs = [(set(zip(named[::2], named[1::2], strict=True)), changed) for named, changed in numbers]
        for numbering in (*_variants(in_grid), *_variants(in_coarse_grid), *_variants(in_row)):
            if _fits(numbering, named_pairs):
                return _laid_out(numbering, has_letters=has_letters)
    if all(named for named, _ in numbers):
        named_cells = [({(number,) for number in named}, changed) for named, changed in numbers]
        for first in 0, 1:
            in_reading_order: Numbering = {cell: (number,) for number, cell in enumerate(cells, first)}
            if _fits(in_reading_order, named_cells):
                return Coordinates({}, {}, {cell: str(number) for cell, (number,) in in_reading_order.items()})
    if are_pairs:
        return Coordinates({}, {}, {})
    return _laid_out({cell: (row + 1, column + 1) for cell, (row, column) in in_grid.items()}, has_letters=False)


def _numbers_in(label: str, *, has_letters: bool) -> list[int]:
    if not has_letters:
        return [int(number) for number in re.findall(r"-?\d{1,9}", re.sub(r"(?<=\d)-", " ", label))]
    squares = _SQUARE.findall(label.lower())
    return [number for letter, digits in squares for number in (ascii_lowercase.index(letter), int(digits))]


def _grid_positions(cells: Iterable[Cell], required: set[Cell]) -> Numbering:
    """Each cell's row and column from 0, in the coarsest grid that has all the `required` cells."""
    anchor = min(required)
    steps = [gcd(*(cell[axis] - anchor[axis] for cell in required)) or 1 for axis in (0, 1)]
    on_grid = [cell for cell in cells if all((cell[axis] - anchor[axis]) % steps[axis] == 0 for axis in (0, 1))]
    top = min(row for row, _ in on_grid)
    left = min(column for _, column in on_grid)
    return {(row, column): ((row - top) // steps[0], (column - left) // steps[1]) for row, column in on_grid}


def _positions_in_rows(cells: Sequence[Cell], in_grid: Numbering) -> Numbering:
    """As on a triangular board, whose rows each count their cells from their own first."""
    positions: Numbering = {}
    counts: dict[int, int] = {}
    for cell in cells:
        if cell in in_grid:
            row = in_grid[cell][0]
            positions[cell] = row, counts.get(row, 0)
            counts[row] = counts.get(row, 0) + 1
    return positions


def _variants(positions: Numbering) -> Iterator[Numbering]:
    """The usual ways to number these positions: from 0 or 1, from the top or the bottom, and row or column first."""
    last_row = max(row for row, _ in positions.values())
    both = False, True
    for is_upward, is_column_first, first_row, first_column in product(both, both, _FIRST_NUMBERS, _FIRST_NUMBERS):
        numbering: Numbering = {}
        for cell, (row, column) in positions.items():
            pair = first_row + (last_row - row if is_upward else row), first_column + column
            numbering[cell] = pair[::-1] if is_column_first else pair
        yield numbering


def _fits(numbering: Numbering, moves: Iterable[tuple[Iterable[tuple[int, ...]], set[Cell]]]) -> bool:
    return all(set(named) <= {numbering.get(cell) for cell in changed} for named, changed in moves)


def _laid_out(numbering: Numbering, *, has_letters: bool) -> Coordinates:
    """Rulers, if one number of each pair depends only on the line and the other on the column. Otherwise captions."""
    texts = {}
    for cell, (first, second) in numbering.items():
        if min(first, second) >= 0 and not (has_letters and first >= len(ascii_lowercase)):
            texts[cell] = ascii_lowercase[first] if has_letters else str(first), str(second)
    for of_row, of_column in (0, 1), (1, 0):
        rows = {row: pair[of_row] for (row, _), pair in texts.items()}
        columns = {column: pair[of_column] for (_, column), pair in texts.items()}
        if all(
            (rows[row], columns[column]) == (pair[of_row], pair[of_column]) for (row, column), pair in texts.items()
        ):
            return Coordinates(rows, columns, {})
    return Coordinates({}, {}, {cell: ("" if has_letters else ",").join(pair) for cell, pair in texts.items()})
