"""The task of a rod puzzle."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from enum import Enum
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

from puzzlekit.model.errors import PuzzleError
from puzzlekit.model.rods.drawing import Stand, plain_items
from puzzlekit.model.rods.stacks import Stack, Stacks, rod_names, stacks
from puzzlekit.model.scenes import Shape
from puzzlekit.model.task import Task
from puzzlekit.model.text import brief

if TYPE_CHECKING:
    from puzzlekit.model.puzzle import Move, State
    from puzzlekit.model.rods.puzzle import Rods

MOST_KINDS = 4095
_MOST_REMEMBERED = 1 << 16  # stacks

Obstacle = Enum("Obstacle", "SAME_ROD EMPTY FULL ROUTE STACKING")


class RodsTask(Task):
    puzzle: Rods
    traces = True

    @cached_property
    def plain_items(self) -> dict[Any, Shape]:
        return plain_items(self)

    @cached_property
    def stand(self) -> Stand:
        return Stand(self)

    @cached_property
    def room(self) -> list[float]:
        names, given = self.names, self.member("capacities")
        if isinstance(given, Mapping):
            limits = [given.get(name) for name in names] if given.keys() <= set(names) else []
        else:
            limits = list(given) if isinstance(given, Iterable) else [given] * len(names)
        if len(limits) != len(names) or not all(n is None or (isinstance(n, int) and n >= 0) for n in limits):
            raise PuzzleError(
                f"The capacities of {self.name} must give each of the rods {', '.join(names)} "
                f"a whole number or None, not {brief(given)}."
            )
        return [float("inf") if limit is None else limit for limit in limits]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return self.stacks(self.member("start"), "start").names

    @cached_property
    def kinds(self) -> list[Any]:
        """Every item that can ever lie on a rod, once."""
        kinds = list(dict.fromkeys(chain.from_iterable(self.start)))
        known, most = set(kinds), max(MOST_KINDS, len(kinds))
        for item in kinds:
            if (landed := self.puzzle.on_move(item)) not in known and len(kinds) <= most:
                known.add(landed)
                kinds.append(landed)
        return kinds

    @cached_property
    def _items(self) -> Counter[Any]:
        return Counter(chain.from_iterable(self.start))

    def stacks(self, value: Any, role: str) -> Stacks:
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
        name = self.name
        state: Stacks = self.hashable(self.stacks(value, role), role)
        if state.names != self.names:
            return self.as_state(dict(zip(state.names, state, strict=True)), role)
        if role != "start":
            items, at_start = Counter(chain.from_iterable(state)), self._items
            differ = items.items() != at_start.items()
            if differ and (items.total() != at_start.total() or not self.overrides("on_move")):
                odd = next(iter((items - at_start) + (at_start - items)))
                raise PuzzleError(f"The {role} of {name} has other items than its start: count {brief(odd)} in both.")
            if differ and role == "state" and len(self.kinds) <= MOST_KINDS and (strays := items.keys() - self.kinds):
                raise PuzzleError(f"No move of {name} makes the item {brief(next(iter(strays)))}.")
        if role != "goal":  # a goal that breaks the rules is merely out of reach
            for rod, stack, room in zip(state.names, state, self.room, strict=True):
                if len(stack) > room:
                    raise PuzzleError(f"The {role} of {name} has {len(stack)} items on {rod}, which holds {room}.")
                if not self.puzzle.loose_start and (height := self._first_misplaced(rod, stack)) is not None:
                    raise PuzzleError(
                        f"The {role} of {name} breaks the stacking rule: {self.puzzle.describe(stack[height])} "
                        f"may not lie where it does on {rod}. "
                        "List items bottom first, or allow it with loose_start = True."
                    )
        return state

    @cached_property
    def _sound_stacks(self) -> set[tuple[str, Stack]]:
        """Remembered, as a table is asked about many states that share their stacks."""
        return set()

    def _first_misplaced(self, rod: str, stack: Stack) -> int | None:
        if (rod, stack) in self._sound_stacks:
            return None
        if stack and not self.puzzle.can_rest(stack[0], rod):
            return 0
        whole = self.overrides("can_place")
        for height, item in enumerate(stack):
            if not self.puzzle.can_place(item, Stack(stack[0 if whole else max(height - 1, 0) : height])):
                return height
        if len(self._sound_stacks) < _MOST_REMEMBERED:
            self._sound_stacks.add((rod, stack))
        return None

    def play(self, state: Stacks, here: int, there: int) -> Stacks | Obstacle:
        """The state after the top item of one rod goes to another, or what forbids that. These are all the rules."""
        puzzle, rods, names = self.puzzle, list(state), state.names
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

    def step(self, state: State, given: Move) -> tuple[Move, State] | None:
        if self.has_own_moves:
            return super().step(state, given)
        if (
            not isinstance(given, tuple)
            or len(given) != 3
            or given[1] not in state.names
            or given[2] not in state.names
        ):
            return None
        item, source, target = given
        after = self.play(state, here := state.names.index(source), state.names.index(target))
        if isinstance(after, Obstacle) or (top := tuple.__getitem__(state, here)[-1]) != item:
            return None
        make = type(self.puzzle).move_class
        return given if type(given) is make and item is top else make(top, source, target), after
