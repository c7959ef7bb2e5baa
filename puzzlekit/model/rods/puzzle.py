"""The class that users derive rod puzzles from."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import wraps
from typing import Any, ClassVar, NamedTuple

from puzzlekit.model.forms import Form
from puzzlekit.model.moves import spelling
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.rods.hooks import RodHooks
from puzzlekit.model.rods.notation import rod_forms
from puzzlekit.model.rods.stacks import Stack, Stacks
from puzzlekit.model.rods.task import Obstacle, RodsTask
from puzzlekit.model.scenes import Shape
from puzzlekit.support.errors import UsageError
from puzzlekit.support.text import brief, counted


class RodMove(NamedTuple):
    """The top item of one rod goes to another."""

    item: Any
    source: str
    target: str

    def __str__(self) -> str:
        return f"Move {self.item} from {self.source} to {self.target}"


class Rods(RodHooks):
    """A puzzle of items stacked on rods, in which a move takes the top item of one rod to another rod.

    Define `start`, and `goal` or `is_goal`. Each is a mapping from rod names to items, bottom first, or a list of
    such lists for rods named A, B, C... Items are any hashable objects, and equal ones are interchangeable.

    >>> import attrs, puzzlekit
    >>> @attrs.frozen
    ... class Words(Rods):
    ...     start = {"left": ["three", "two"], "middle": [], "right": []}
    ...     goal = {"right": ["three", "two"]}
    ...     def can_stack(self, upper, lower):
    ...         return len(upper) < len(lower)
    >>> print(*puzzlekit.solve(Words()).moves, sep="; ")
    Move two from left to middle; Move three from left to right; Move two from middle to right
    """

    loose_start: ClassVar[bool] = False
    """Set this to allow a start that no moves could build."""

    move_class: ClassVar[type[Any]] = RodMove
    """A named tuple of the item, its source and its target."""

    rod_word: ClassVar[str] = "rod"
    """What messages call a rod. A "tube" is drawn round its items, and a "stack" has no pole."""

    @property
    def capacities(self) -> int | Sequence[int | None] | Mapping[str, int | None] | None:
        """How many items fit: one number for all rods, a list, or a mapping by name. None is no limit."""
        return None

    def can_stack(self, upper: Any, lower: Any) -> bool:
        """Whether one item may lie directly on another."""
        return True

    def can_place(self, item: Any, stack: Stack) -> bool:
        """Whether the item may go on this stack, for rules that look below the top. Replaces `can_stack`."""
        return not stack or self.can_stack(item, stack[-1])

    def can_rest(self, item: Any, rod: str) -> bool:
        """Whether the item may lie on the bare base of this rod."""
        return True

    def can_move(self, item: Any, source: str, target: str) -> bool:
        """Whether the item may travel between these two rods."""
        return True

    def on_move(self, item: Any) -> Any:
        """What the item becomes as it moves. The stacking rule sees the result."""
        return item

    def __init_subclass__(cls, **kwargs: Any) -> None:
        """Wrap `start` and `goal` in properties, so that they can be written as dicts or lists but read as `Stacks`."""
        super().__init_subclass__(**kwargs)
        for role in "start", "goal":
            inherited = getattr(cls, role, None)  # perhaps from a class that knows nothing of rods
            member = vars(cls).get(role, inherited if isinstance(inherited, property) else None)
            if role in _annotated(cls):
                continue  # a field, perhaps with a default
            if isinstance(member, property) and member.fget and not hasattr(member.fget, "__wrapped__"):
                setattr(cls, role, member.getter(_giving_stacks(member.fget, role)))
            elif isinstance(member, Mapping | list | tuple):
                setattr(cls, role, property(_giving_stacks(lambda _, value=member: value, role)))  # type: ignore[misc]

    def successors(self, state: State) -> Iterator[tuple[Move, State]]:
        task = RodsTask.of(self)
        state, make = task.stacks(state, "state"), type(self).move_class
        for here, (source, origin) in enumerate(zip(state.names, state, strict=True)):
            if not origin:
                continue
            for there, target in enumerate(state.names):
                if here != there:
                    after = task.play(state, here, there)
                    if type(after) is not Obstacle:
                        yield make(origin[-1], source, target), after

    def why_illegal(self, state: State, move: Move) -> str | None:
        if not isinstance(move, tuple) or len(move) != 3:
            return None
        item, source, target = move
        rod, describe = self.rod_word, self.describe
        for name in source, target:
            if name not in state.names:
                return f"there is no {rod} {name}"
        obstacle = RodsTask.of(self).play(state, state.names.index(source), state.names.index(target))
        if obstacle is Obstacle.SAME_ROD:
            return f"it starts and ends on {rod} {source}"
        if obstacle is Obstacle.EMPTY:
            return f"{rod} {source} is empty"
        if state[source][-1] != item:
            return f"the top of {rod} {source} is {describe(state[source][-1])}, not {describe(item)}"
        if obstacle is Obstacle.ROUTE:
            return f"{describe(item)} may not move from {source} to {target}"
        if obstacle is Obstacle.FULL:
            return f"{rod} {target} is full: it holds {counted(len(state[target]), 'item')}"
        if obstacle is Obstacle.STACKING:
            below = describe(state[target][-1]) if state[target] else "the bare base"
            return f"{describe(self.on_move(item))} cannot go on {below} ({rod} {target})"
        return None

    def parse_move(self, text: str) -> Move:
        task = RodsTask.of(self)
        wanted = spelling(text)
        make = type(self).move_class
        names = task.names
        mentioned = names if task.overrides("format_move") else [name for name in names if spelling(name) in wanted]
        candidates = (make(item, source, target) for item in task.kinds for source in mentioned for target in mentioned)
        matches = [move for move in candidates if spelling(self.format_move(move)) == wanted]
        if not matches and not task.overrides("successors"):
            example = self.format_move(make(task.kinds[0], names[0], names[-1])) if task.kinds else "(none)"
            raise UsageError(f"{type(self).__name__} has no such move. Moves look like {brief(example)}.")
        return matches[0] if len(matches) == 1 else super().parse_move(text)

    @property
    def forms(self) -> Sequence[Form]:
        return rod_forms(RodsTask.of(self))

    def format_state(self, state: State) -> str:
        """Rods are separated by `/`, and their items, bottom first, by spaces. An empty rod is `-`."""
        return "/".join(" ".join(map(str, stack)) or "-" for stack in RodsTask.of(self).stacks(state, "state"))

    def parse_state(self, text: str) -> State:
        task = RodsTask.of(self)
        by_text = {str(item): item for item in task.kinds}
        if len(by_text) < len(task.kinds):
            raise UsageError(f"Some items of {type(self).__name__} print alike. Define parse_state(text).")
        longest_first = sorted(by_text, key=len, reverse=True)
        contents: list[list[Any]] = []
        for part in text.split("/"):
            contents.append([])
            rest = "" if part.strip() == "-" else part.strip()
            while rest:
                name = next((name for name in longest_first if name and f"{rest} ".startswith(f"{name} ")), None)
                if name is None:
                    raise UsageError(f"{brief(rest)} does not start with an item of {type(self).__name__}.")
                contents[-1].append(by_text[name])
                rest = rest[len(name) :].lstrip()
        return task.as_state(contents)

    def describe(self, item: Any) -> str:
        """An item's name in messages."""
        return str(item)

    def draw(self, state: State) -> Iterable[Shape]:
        """The rods and their items. In an animation, an item rises, moves sideways and drops."""
        return RodsTask.of(self).stand.scene(state)

    def draw_item(self, item: Any) -> Shape:
        """An item's shape, whose position is ignored. By default it is a disk, wider if more items may lie on it."""
        return RodsTask.of(self).item_shapes[item]


RodsTask.register_for(Rods)


def _annotated(cls: type) -> set[str]:
    from inspect import get_annotations

    return set(get_annotations(cls))


def _giving_stacks(getter: Callable[[Any], Any], role: str) -> Callable[[Any], Any]:
    """Wrap the getter of `start` or `goal` so that it returns `Stacks`.

    `get` becomes a member of the user's class, so its bytecode is hashed into saved searches. Do not edit it.
    """

    @wraps(getter)
    def get(puzzle: Rods) -> Stacks | None:
        return None if (value := getter(puzzle)) is None else RodsTask.of(puzzle).stacks(value, role)

    return get
