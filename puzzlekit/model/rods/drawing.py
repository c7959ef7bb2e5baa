"""The picture of a rod puzzle."""

from collections.abc import Iterator, Sequence
from typing import Any

from puzzlekit.model.rods.hooks import RodHooks
from puzzlekit.model.rods.stacks import Stacks
from puzzlekit.model.scenes import LETTER, Shape, height_for
from puzzlekit.support.labels import distinct_labels, extent

_MOST_KINDS_COMPARED = 300  # comparing all pairs of kinds takes quadratic time
_SMALLEST_WIDTH = 2
_TAPER = 6  # the most by which the largest disk is wider than the smallest, so that three pegs are legible on a phone
_GAP_BETWEEN_NAMES = 0.4  # between the names of neighbouring rods
_PADDING = 0.8  # added to a label's width to make an item's, and to an item's width to make the distance between rods


def sized_disk(
    size: int, largest: int, label: object = None, colour: int | str | None = None, name: Any = None
) -> Shape:
    """The shape of one disk of a tower whose sizes run from 1 to `largest`. `name` is the shape's id."""
    width = _SMALLEST_WIDTH + (size - 1) * min(1, _TAPER / max(largest - 1, 1))
    shade = size - 1 if colour is None else colour
    return Shape(size if name is None else name, 0, 0, width, 1, "round", shade, size if label is None else label)


def default_item_shapes(puzzle: RodHooks, kinds: Sequence[Any]) -> dict[Any, Shape]:
    """Return a labelled disk for each kind of item."""
    shape_ids = _shape_ids(puzzle, kinds)
    sizes = _disk_sizes(puzzle, kinds)
    largest = max(sizes.values(), default=0)
    labels = distinct_labels(kinds)
    letters, lines = extent(labels)
    narrowest = _PADDING + LETTER * letters
    shapes = {}
    for colour, (item, label) in enumerate(zip(kinds, labels, strict=True)):
        disk = sized_disk(sizes[item], largest, label, colour, shape_ids[item])
        if narrowest > _SMALLEST_WIDTH:  # the labels take room, so the tower tapers less
            disk = disk._replace(width=narrowest + (disk.width - _SMALLEST_WIDTH) / 2)
        shapes[item] = disk._replace(height=height_for(lines), kind="round" if lines == 1 else "box")
    return shapes


def _shape_ids(puzzle: RodHooks, kinds: Sequence[Any]) -> dict[Any, int]:
    """Give an item the same id as the items that `on_move` turns it into, so that it is animated as one shape."""
    ids: dict[Any, int] = {}
    for number, item in enumerate(kinds):
        chain: list[Any] = []
        while item not in ids and item not in chain and len(chain) < _MOST_KINDS_COMPARED:
            chain.append(item)
            item = puzzle.on_move(item)
        ids |= dict.fromkeys(chain, ids.get(item, number))
    return ids


def _disk_sizes(puzzle: RodHooks, kinds: Sequence[Any]) -> dict[Any, int]:
    """Rank the kinds, from 1, by the number of other kinds that may lie on them."""
    loads = dict.fromkeys(kinds, 0)
    if len(kinds) <= _MOST_KINDS_COMPARED:
        for lower in kinds:
            loads[lower] = sum(bool(puzzle.can_stack(upper, lower)) for upper in kinds if upper != lower)
    ranks = {load: rank for rank, load in enumerate(sorted(set(loads.values())), 1)}
    return {item: ranks[load] for item, load in loads.items()}


class Stand:
    """The layout of the picture: the base, the rods with their names, and the position of each item.

    The top of the base is at y = 0, and y grows downward.
    """

    def __init__(self, puzzle: RodHooks, kinds: Sequence[Any], start: Stacks, capacities: Sequence[float]) -> None:
        self._puzzle = puzzle
        self._placed: dict[tuple[Any, int, int], Shape] = {}  # by item, rod and level
        item_shapes = list(map(puzzle.draw_item, kinds))
        widest = max((shape.width for shape in item_shapes), default=_SMALLEST_WIDTH)
        self._level_height = max((shape.height for shape in item_shapes), default=1)
        names = distinct_labels(start.names)
        letters, lines = extent(names)
        self.rod_spacing = max(widest + _PADDING, _GAP_BETWEEN_NAMES + LETTER * letters)
        item_count = sum(map(len, start))
        heights = [min(capacity, item_count) * self._level_height + 0.35 for capacity in capacities]
        self._travel_y = -max(heights, default=0) - 0.75 * self._level_height

        name_width = self.rod_spacing - _GAP_BETWEEN_NAMES
        name_height = max(height_for(lines), min(widest, item_count) / 7)  # to stay legible under a large tower
        name_y = 0.65 + name_height / 2
        middle = self.rod_spacing * (len(names) - 1) / 2
        self._frame = [Shape(("rod", "base"), middle, 0.15, self.rod_spacing * len(names), 0.3, colour="frame")]
        for rod, (name, height) in enumerate(zip(names, heights, strict=True)):
            x = rod * self.rod_spacing
            if puzzle.rod_word == "tube":
                self._frame.append(Shape(("rod", rod), x, -height / 2, widest + 0.3, height, "outline", "frame"))
            elif puzzle.rod_word != "stack":
                self._frame.append(Shape(("rod", rod), x, 0.1 - height / 2, 0.24, height + 0.2, "round", "frame"))
            self._frame.append(Shape(("rod", rod, "name"), x, name_y, name_width, name_height, "text", label=name))

    def scene(self, state: Stacks) -> Iterator[Shape]:
        yield from self._frame
        for rod, stack in enumerate(state):
            for level, item in enumerate(stack):
                shape = self._placed.get((item, rod, level))
                if shape is None:
                    x, y = rod * self.rod_spacing, -(level + 0.5) * self._level_height
                    shape = self._puzzle.draw_item(item)._replace(x=x, y=y, over=self._travel_y)
                    self._placed[item, rod, level] = shape
                yield shape
