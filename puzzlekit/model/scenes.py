"""A scene is the picture of one state: a list of plain shapes, which the views render and animate.

This module has the shape, and the default scenes for a state's text and for the variables of a `FinitePuzzle`.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from heapq import nlargest
from math import ceil, isqrt
from typing import Any, Literal, NamedTuple

from puzzlekit.support.labels import columns, distinct_labels, extent, runs, wrapped
from puzzlekit.support.text import plain, shorten

FONT = 0.6  # the size of a label's letters on a shape of height 1
LETTER = 0.36  # their width
LEADING = 0.72  # the distance between their lines
MOST_SHAPES = 5000  # in a scene
_WIDEST_ROW = 20  # the width of a row of cells that is still legible on a phone
_MOST_CELLS_IN_A_ROW = 12
_CELL_GAP = 0.15
_INDEX_HEIGHT = 0.8  # of the number above a cell


class Shape(NamedTuple):
    """One thing in a picture. Units are your own, and y grows downward. Later shapes cover earlier ones.

    Attributes:
        id: in an animation, a shape moves to the shape with the same id in the next state. Equal things may share one.
        x: the x coordinate of its centre.
        y: the y coordinate of its centre.
        kind: "box" and "round" are filled; "outline" and "ring" are the same, hollow; "text" is the label alone, and
            "mono" the same in a font of fixed width.
        colour: a number, which picks from a palette safe for colour-blind eyes; "#rrggbb"; "red", "blue", "green",
            "yellow", "orange", "purple", "sky" or "grey"; or "frame" or "faint", which follow dark mode.
        label: it is broken into lines where that lets its letters be larger.
        angle: in degrees, clockwise. The label stays upright.
        over: if this is set and the shape's x changes, the shape rises to this y, moves sideways, and drops.
    """

    id: Hashable
    x: float
    y: float
    width: float = 1
    height: float = 1
    kind: Literal["box", "round", "outline", "ring", "text", "mono"] = "box"
    colour: int | str = 0
    label: object = ""
    angle: float = 0
    over: float | None = None


def height_for(lines: int) -> float:
    """Return the height of a shape whose label has this many lines."""
    return 1 + LEADING * (lines - 1)


def drawn_lines(text: str) -> list[str]:
    """Return the lines of a text as they are drawn: cut to a length, and without tabs or control characters."""
    return [plain(line.expandtabs()) for line in shorten(text, 2000).splitlines()]


def text_scene(text: str) -> Iterator[Shape]:
    """Draw a text. A single line is wrapped as prose. Several lines may be a grid, so each letter keeps its column."""
    lines = drawn_lines(text)
    if len(lines) == 1:
        for row, line in enumerate(wrapped(lines[0], 36)):
            yield Shape(("line", row), 0, row, max(columns(line), 24) * LETTER, kind="text", label=line)
        return
    for row, line in enumerate(part for whole in lines for part in wrapped(whole, 120)):
        column = 0
        for run in runs(line):  # no font makes its wide letters exactly two columns wide, so each is placed
            width = columns(run)
            x = (column + width / 2) * LETTER
            yield Shape(("line", row, column), x, row * LEADING, width * LETTER, LEADING, "mono", label=run)
            column += width


class Cells:
    """The default picture of a `FinitePuzzle`: a grid with a cell for each variable, under the variable's index.

    With `by_value`, a cell belongs to its value and not to its variable, so it moves when values change places.
    """

    def __init__(self, domains: Sequence[Mapping[Any, tuple[int, Any]]], *, by_value: bool) -> None:
        self._domains = domains
        self._by_value = by_value
        distinct_domains = {id(domain): domain for domain in domains}
        self._labels = {key: distinct_labels(domain) for key, domain in distinct_domains.items()}
        letters, lines = extent(label for labels in self._labels.values() for label in nlargest(200, labels, columns))
        count = len(domains)
        self._width = max(1, 0.5 + LETTER * letters, LETTER * len(str(count - 1)))
        self._height = height_for(lines)
        self._row_length = _row_length(count, self._width)

    def scene(self, state: Sequence[Any]) -> Iterator[Shape]:
        width, height = self._width, self._height
        shows_indices = 2 * len(state) <= MOST_SHAPES
        for place, (value, domain) in enumerate(zip(state, self._domains, strict=True)):
            row, column = divmod(place, self._row_length)
            x, y = column * (width + _CELL_GAP), row * (height + 1)
            if shows_indices:
                index_y = y - (height + _INDEX_HEIGHT) / 2
                yield Shape(("index", place), x, index_y, width, _INDEX_HEIGHT, "text", label=place)
            number = domain[value][0]
            shape_id = ("value", number) if self._by_value else ("place", place)
            yield Shape(shape_id, x, y, width, height, colour=number, label=self._labels[id(domain)][number])


def _row_length(count: int, cell_width: float) -> int:
    """Return the number of cells in a row. A square number of cells is probably a board, and is drawn as one."""
    side = isqrt(count)
    if side > 2 and side * side == count:
        return side
    most_in_a_row = max(min(_MOST_CELLS_IN_A_ROW, _WIDEST_ROW // (cell_width + _CELL_GAP)), 1)
    rows = ceil(count / most_in_a_row)
    return ceil(count / max(rows, 1))
