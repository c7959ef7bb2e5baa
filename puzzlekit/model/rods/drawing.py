"""The picture of a rod puzzle."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from puzzlekit.model.rods.stacks import Stacks
from puzzlekit.model.scenes import LETTER, Shape
from puzzlekit.model.text import shorten

if TYPE_CHECKING:
    from puzzlekit.model.rods.task import RodsTask

_MOST_COMPARED = 300  # kinds of item
_LONGEST_LABEL = 24


def sized_disk(
    size: int, largest: int, label: object = None, colour: int | str | None = None, name: Any = None
) -> Shape:
    """A tower's disk, for sizes from 1."""
    width = 2 + (size - 1) * min(1, 14 / max(largest, 1))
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
    labels = {item: shorten(str(item), _LONGEST_LABEL) for item in kinds}
    shapes = {
        item: sized_disk(sizes[loads[item]], len(sizes), labels[item], k, names[item]) for k, item in enumerate(kinds)
    }
    extra = max((0.8 + LETTER * len(labels[item]) - shape.width for item, shape in shapes.items()), default=0)
    return {item: shape._replace(width=shape.width + max(extra, 0)) for item, shape in shapes.items()}


class Stand:
    """The rods, and where each item goes on them."""

    def __init__(self, task: "RodsTask") -> None:
        puzzle = task.puzzle
        self._puzzle, self._placed = puzzle, dict[tuple[Any, int, int], Shape]()
        looks, style = list(map(puzzle.draw_item, task.kinds)), puzzle.rod_word
        widest = max((look.width for look in looks), default=2)
        self._level = max((look.height for look in looks), default=1)
        names = [shorten(name, _LONGEST_LABEL) for name in task.names]
        self._pitch = max(widest + 0.8, 0.4 + 0.8 * LETTER * max(map(len, names), default=0))
        count = sum(map(len, task.start))
        heights = [min(room, count) * self._level + 0.35 for room in task.room]
        self._over = -max(heights, default=0) - 0.75 * self._level
        tall = max(0.8, min(widest, count) / 7)  # of a name, which must stay legible as a large tower shrinks to fit
        middle = self._pitch * (len(names) - 1) / 2
        self._frame = [Shape(("rod", "base"), middle, 0.15, self._pitch * len(names), 0.3, colour="frame")]
        for rod, (name, height) in enumerate(zip(names, heights, strict=True)):
            x = rod * self._pitch
            if style == "tube":
                self._frame.append(Shape(("rod", rod), x, -height / 2, widest + 0.3, height, "outline", "frame"))
            elif style != "stack":
                self._frame.append(Shape(("rod", rod), x, 0.1 - height / 2, 0.24, height + 0.2, "round", "frame"))
            self._frame.append(Shape(("rod", rod, "name"), x, 0.65 + tall / 2, self._pitch, tall, "text", label=name))

    def scene(self, state: Stacks) -> Iterator[Shape]:
        yield from self._frame
        for rod, stack in enumerate(state):
            for level, item in enumerate(stack):
                if (shape := self._placed.get((item, rod, level))) is None:
                    look = self._puzzle.draw_item(item)
                    place = {"x": rod * self._pitch, "y": -(level + 0.5) * self._level, "over": self._over}
                    shape = self._placed[item, rod, level] = look._replace(**place)  # type: ignore[arg-type]
                yield shape
