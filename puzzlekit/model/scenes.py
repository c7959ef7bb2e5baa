"""What a state looks like: plain shapes, which the views render and animate."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from heapq import nlargest
from math import ceil, isqrt
from typing import Any, Literal, NamedTuple

from puzzlekit.model.labels import columns, distinct_labels, extent, runs, wrapped
from puzzlekit.model.text import plain, shorten

FONT = 0.6  # the size of a label's letters on a shape of height 1
LETTER = 0.36  # their width
LEADING = 0.72  # the distance between their lines
MOST_SHAPES = 5000  # in a scene
_WIDEST_ROW = 20  # of cells, which a phone must hold
_INDEX = 0.8  # the height of a cell's index


class Shape(NamedTuple):
    """One thing in a picture. Units are your own, and y grows downward. Later shapes cover earlier ones.

    Attributes:
        id: a shape glides to where the next state has the one with the same id. Equal things may share an id.
        x: of its centre.
        y: likewise.
        kind: "box" and "round" are filled; "outline" and "ring" are the same, hollow; "text" is the label alone, and
            "mono" the same in a font of fixed width.
        colour: a number, which picks from a palette safe for colour-blind eyes; "#rrggbb"; "red", "blue", "green",
            "yellow", "orange", "purple", "sky" or "grey"; or "frame" or "faint", which follow dark mode.
        label: it is broken into lines where that lets its letters be larger.
        angle: in degrees, clockwise. The label stays upright.
        over: when its x changes, it rises to this y, travels, and lands.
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
    """Of a shape whose label has so many lines."""
    return 1 + LEADING * (lines - 1)


def text_scene(text: str) -> Iterator[Shape]:
    """One line is wrapped as prose. Several may be a grid, so each letter keeps its column."""
    lines = [plain(line.expandtabs()) for line in shorten(text, 2000).splitlines()]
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
    """A cell for each variable, under its index. Cells `by_value` glide as values change places."""

    def __init__(self, domains: Sequence[Mapping[Any, tuple[int, Any]]], *, by_value: bool) -> None:
        self._domains, self._by_value = domains, by_value
        self._labels = {key: distinct_labels(domain) for key, domain in {id(d): d for d in domains}.items()}
        letters, lines = extent(label for labels in self._labels.values() for label in nlargest(200, labels, columns))
        count, side = len(domains), isqrt(len(domains))
        self._width = max(1, 0.5 + LETTER * letters, LETTER * len(str(count - 1)))
        self._height = height_for(lines)
        rows = ceil(count / max(min(12, _WIDEST_ROW // (self._width + 0.15)), 1))
        self._in_a_row = side if side > 2 and side * side == count else ceil(count / max(rows, 1))

    def scene(self, state: Sequence[Any]) -> Iterator[Shape]:
        width, height = self._width, self._height
        for place, (value, domain) in enumerate(zip(state, self._domains, strict=True)):
            (row, column), colour = divmod(place, self._in_a_row), domain[value][0]
            x, y = column * (width + 0.15), row * (height + 1)
            name = ("value", colour) if self._by_value else ("place", place)
            if 2 * len(state) <= MOST_SHAPES:
                yield Shape(("index", place), x, y - (height + _INDEX) / 2, width, _INDEX, "text", label=place)
            yield Shape(name, x, y, width, height, colour=colour, label=self._labels[id(domain)][colour])
