"""The task of a rod puzzle: its checked rods, capacities and items, and the one place that decides if a move is legal.

Equal items are interchangeable, and a *kind* is one representative of each group of equal items.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from enum import Enum
from functools import cached_property
from itertools import chain
from typing import Any

from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.rods.drawing import Stand, default_item_shapes
from puzzlekit.model.rods.hooks import RodHooks
from puzzlekit.model.rods.stacks import Stack, Stacks, rod_names, stacks
from puzzlekit.model.scenes import Shape
from puzzlekit.model.task import Task
from puzzlekit.support.errors import PuzzleError
from puzzlekit.support.text import brief

MOST_KINDS = 4095
_MOST_CACHED_STACKS = 1 << 16

Obstacle = Enum("Obstacle", "SAME_ROD EMPTY FULL ROUTE STACKING")  # why a move is illegal


class RodsTask(Task):
    puzzle: RodHooks
    declares_states = True

    @cached_property
    def item_shapes(self) -> dict[Any, Shape]:
        return default_item_shapes(self.puzzle, self.kinds)

    @cached_property
    def stand(self) -> Stand:
        return Stand(self.puzzle, self.kinds, self.start, self.room)

    @cached_property
    def room(self) -> list[float]:
        """The capacity of each rod, which is infinite where the puzzle sets no limit."""
        names = self.names
        capacities = self.member("capacities")
        if isinstance(capacities, Mapping):
            limits = [capacities.get(name) for name in names] if capacities.keys() <= set(names) else []
        else:
            limits = list(capacities) if isinstance(capacities, Iterable) else [capacities] * len(names)
        if len(limits) != len(names) or not all(n is None or (isinstance(n, int) and n >= 0) for n in limits):
            raise PuzzleError(
                f"The capacities of {self.name} must give each of the rods {', '.join(names)} "
                f"a whole number or None, not {brief(capacities)}."
            )
        return [float("inf") if limit is None else limit for limit in limits]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return self.stacks(self.member("start"), "start").names

    @cached_property
    def kinds(self) -> list[Any]:
        """The kinds of the items at the start, and of all that `on_move` makes of them.

        `on_move` may make new kinds without end, so the list stops growing once it has more than `MOST_KINDS`.
        """
        kinds = list(dict.fromkeys(chain.from_iterable(self.start)))
        known = set(kinds)
        most = max(MOST_KINDS, len(kinds))
        for item in kinds:
            landed = self.puzzle.on_move(item)
            if landed not in known and len(kinds) <= most:
                known.add(landed)
                kinds.append(landed)
        return kinds

    @cached_property
    def is_free_form(self) -> bool:
        """Whether the rods that the items lie on may say too little: items turn, are equal, or have limits to obey."""
        count = sum(map(len, self.start))
        if self.puzzle.loose_start or any(map(self.overrides, ("can_place", "can_rest", "on_move"))):
            return True
        return len(self.kinds) != count or min(self.room, default=count) < count

    @cached_property
    def _items_at_start(self) -> Counter[Any]:
        return Counter(chain.from_iterable(self.start))

    def stacks(self, value: Any, role: str) -> Stacks:
        """Convert a mapping or a list of lists to `Stacks`. The start defines the rods; other values must fit them."""
        if isinstance(value, Stacks):
            return value
        try:
            if isinstance(value, Mapping):
                names = tuple(value) if role == "start" else self.names
                if all(isinstance(name, str) for name in names) and value.keys() <= set(names):
                    return stacks(names, (value.get(name, ()) for name in names))
            elif not isinstance(value, str):
                names = rod_names(len(value)) if role == "start" else self.names
                if len(value) == len(names):
                    return stacks(names, value)
        except TypeError:
            pass
        rods = "names (as text)" if role == "start" else f"{', '.join(self.names)}"
        raise PuzzleError(
            f"The {role} of {self.name} must give the rods {rods} each a list of items, not {brief(value)}."
        )

    def as_state(self, value: Any, role: str = "state") -> State:
        state: Stacks = self.hashable(self.stacks(value, role), role)
        if state.names != self.names:
            return self.as_state(dict(zip(state.names, state, strict=True)), role)
        if role != "start":
            self._check_items(state, role)
        if role != "goal":  # a goal that breaks the rules is merely unreachable
            self._check_stacks(state, role)
        return state

    def _check_items(self, state: Stacks, role: str) -> None:
        """Raise PuzzleError unless the state has the start's items, or items that `on_move` could have made of them."""
        items = Counter(chain.from_iterable(state))
        at_start = self._items_at_start
        if items.items() == at_start.items():
            return
        if items.total() != at_start.total() or not self.overrides("on_move"):
            odd = next(iter((items - at_start) + (at_start - items)))
            raise PuzzleError(f"The {role} of {self.name} has other items than its start: count {brief(odd)} in both.")
        if role == "state" and len(self.kinds) <= MOST_KINDS:
            unknown = items.keys() - self.kinds
            if unknown:
                raise PuzzleError(f"No move of {self.name} makes the item {brief(next(iter(unknown)))}.")

    def _check_stacks(self, state: Stacks, role: str) -> None:
        """Raise PuzzleError if a stack exceeds its rod's capacity or breaks the stacking rule."""
        for rod, stack, room in zip(state.names, state, self.room, strict=True):
            if len(stack) > room:
                raise PuzzleError(f"The {role} of {self.name} has {len(stack)} items on {rod}, which holds {room}.")
            height = None if self.puzzle.loose_start else self._first_misplaced(rod, stack)
            if height is not None:
                raise PuzzleError(
                    f"The {role} of {self.name} breaks the stacking rule: {self.puzzle.describe(stack[height])} "
                    f"may not lie where it does on {rod}. "
                    "List items bottom first, or allow it with loose_start = True."
                )

    @cached_property
    def _legal_stacks(self) -> set[tuple[str, Stack]]:
        """The stacks that passed the check. A table of distances is asked about many states that share stacks."""
        return set()

    def _first_misplaced(self, rod: str, stack: Stack) -> int | None:
        """Return the height of the lowest item that may not lie where it does, or None if the stack is legal."""
        if (rod, stack) in self._legal_stacks:
            return None
        if stack and not self.puzzle.can_rest(stack[0], rod):
            return 0
        looks_below_top = self.overrides("can_place")
        for height, item in enumerate(stack):
            bottom = 0 if looks_below_top else max(height - 1, 0)
            if not self.puzzle.can_place(item, Stack(stack[bottom:height])):
                return height
        if len(self._legal_stacks) < _MOST_CACHED_STACKS:
            self._legal_stacks.add((rod, stack))
        return None

    def play(self, state: Stacks, here: int, there: int) -> Stacks | Obstacle:
        """Move the top item of rod `here` to rod `there`. Return the next state, or the obstacle that forbids it."""
        puzzle = self.puzzle
        rods, names = list(state), state.names
        origin, stack = rods[here], rods[there]
        if here == there:
            return Obstacle.SAME_ROD
        if not origin:
            return Obstacle.EMPTY
        if len(stack) >= self.room[there]:
            return Obstacle.FULL
        if not puzzle.can_move(origin[-1], names[here], names[there]):
            return Obstacle.ROUTE
        landed = puzzle.on_move(origin[-1])
        if not puzzle.can_place(landed, stack) or not (stack or puzzle.can_rest(landed, names[there])):
            return Obstacle.STACKING
        rods[here], rods[there] = Stack(origin[:-1]), Stack((*stack, landed))
        return type(state)(rods)

    def step(self, state: State, requested: Move) -> tuple[Move, State] | None:
        if self.has_own_moves:
            return super().step(state, requested)
        if not isinstance(requested, tuple) or len(requested) != 3:
            return None
        item, source, target = requested
        if source not in state.names or target not in state.names:
            return None
        here = state.names.index(source)
        after = self.play(state, here, state.names.index(target))
        if isinstance(after, Obstacle):
            return None
        top = tuple.__getitem__(state, here)[-1]  # faster than `Stacks.__getitem__`, which also takes names
        if top != item:
            return None
        move_class = type(self.puzzle).move_class
        if type(requested) is move_class and item is top:
            return requested, after
        return move_class(top, source, target), after
