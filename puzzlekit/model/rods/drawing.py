"""The picture of a rod puzzle."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from puzzlekit.model.labels import distinct_labels, extent
from puzzlekit.model.rods.stacks import Stacks
from puzzlekit.model.scenes import LETTER, Shape, height_for

if TYPE_CHECKING:
    from puzzlekit.model.rods.task import RodsTask

_MOST_COMPARED = 300  # kinds of item
_TAPER = 6  # by which the largest disk is wider than the smallest, at most: three pegs then stay legible on a phone
_BETWEEN_NAMES = 0.4  # of neighbouring rods


def sized_disk(
    size: int, largest: int, label: object = None, colour: int | str | None = None, name: Any = None
) -> Shape:
    """A tower's disk, for sizes from 1."""
    width = 2 + (size - 1) * min(1, _TAPER / max(largest - 1, 1))
    shade = size - 1 if colour is None else colour
    return Shape(size if name is None else name, 0, 0, width, 1, "round", shade, size if label is None else label)


def plain_items(task: "RodsTask") -> dict[Any, Shape]:
    """An item is as wide as the number of others that may lie on it, and keeps its id as `on_move` changes it."""
    puzzle, kinds, names = task.puzzle, task.kinds, dict[Any, int]()
    for number, item in enumerate(kinds):
        later: list[Any] = []
        while item not in names and item not in later and len(later) < _MOST_COMPARED:
            later.append(item)
            item = puzzle.on_move(item)
        names |= dict.fromkeys(later, names.get(item, number))
    loads = dict.fromkeys(kinds, 0)
    for lower in kinds if len(kinds) <= _MOST_COMPARED else ():
        loads[lower] = sum(bool(puzzle.can_stack(upper, lower)) for upper in kinds if upper != lower)
    sizes = {load: size for size, load in enumerate(sorted(set(loads.values())), 1)}
    labels = distinct_labels(kinds)
    letters, lines = extent(labels)
    narrowest, shapes = 0.8 + LETTER * letters, dict[Any, Shape]()
    for k, (item, label) in enumerate(zip(kinds, labels, strict=True)):
        disk = sized_disk(sizes[loads[item]], len(sizes), label, k, names[item])
        if narrowest > 2:  # the labels take room, so the tower tapers less
            disk = disk._replace(width=narrowest + (disk.width - 2) / 2)
        shapes[item] = disk._replace(height=height_for(lines), kind="round" if lines == 1 else "box")
    return shapes


class Stand:
    """The rods, and where each item goes on them."""

    def __init__(self, task: "RodsTask") -> None:
        puzzle = task.puzzle
        self._puzzle, self._placed = puzzle, dict[tuple[Any, int, int], Shape]()
        looks, style = list(map(puzzle.draw_item, task.kinds)), puzzle.rod_word
        widest = max((look.width for look in looks), default=2)
        self._level = max((look.height for look in looks), default=1)
        letters, lines = extent(names := distinct_labels(task.names))
        self._pitch = max(widest + 0.8, _BETWEEN_NAMES + LETTER * letters)
        count = sum(map(len, task.start))
        heights = [min(room, count) * self._level + 0.35 for room in task.room]
        self._over = -max(heights, default=0) - 0.75 * self._level
        tall = max(height_for(lines), min(widest, count) / 7)  # of a name, which must stay legible under a large tower
        middle = self._pitch * (len(names) - 1) / 2
        self._frame = [Shape(("rod", "base"), middle, 0.15, self._pitch * len(names), 0.3, colour="frame")]
        for rod, (name, height) in enumerate(zip(names, heights, strict=True)):
            x = rod * self._pitch
            if style == "tube":
                self._frame.append(Shape(("rod", rod), x, -height / 2, widest + 0.3, height, "outline", "frame"))
            elif style != "stack":
                self._frame.append(Shape(("rod", rod), x, 0.1 - height / 2, 0.24, height + 0.2, "round", "frame"))
            wide = self._pitch - _BETWEEN_NAMES
            self._frame.append(Shape(("rod", rod, "name"), x, 0.65 + tall / 2, wide, tall, "text", label=name))

    def scene(self, state: Stacks) -> Iterator[Shape]:
        yield from self._frame
        for rod, stack in enumerate(state):
            for level, item in enumerate(stack):
                if (shape := self._placed.get((item, rod, level))) is None:
                    look = self._puzzle.draw_item(item)
                    place = {"x": rod * self._pitch, "y": -(level + 0.5) * self._level, "over": self._over}
                    shape = self._placed[item, rod, level] = look._replace(**place)  # type: ignore[arg-type]
                yield shape
