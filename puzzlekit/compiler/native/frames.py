"""Follows every path through one call of a function, in the order of its steps."""

import inspect
from collections.abc import Sequence
from os.path import basename, dirname

from puzzlekit.compiler.native import flow
from puzzlekit.compiler.native.beliefs import Visit, operand_count
from puzzlekit.compiler.native.builder import Builder, Exit, Path
from puzzlekit.compiler.native.instructions import Instructions, Jumps
from puzzlekit.compiler.native.iteration import Consume, each
from puzzlekit.compiler.native.listing import listing_of
from puzzlekit.compiler.native.values import NULL, Closure, Site, Stack, Tup, Value

_STACK = ".stack"
_MOST_STEPS, _MOST_INSTRUCTIONS = 3_000_000, 60_000


class TooLarge(Exception):
    """The function would take too long to compile. The message is the place that it had come to."""


def run(
    b: Builder, function: Closure, variables: dict[str, Value], site: Site, consume: Consume | None
) -> list[tuple[Path, Value]]:
    """The paths that return, each with its result. A generator gives what it yields to `consume`."""
    outer, frame = (b.site, b.place), _Frame(b, function, site, consume)
    variables = variables | dict(zip(function.code.co_freevars, function.cells, strict=True))
    b.path.slots.update({(frame.id, name): value for name, value in variables.items()})
    first = len(b.exits)
    try:
        frame.region(0, len(frame.listing.steps), [frame.leave([], 0)])
    finally:
        b.site, b.place = outer
    returned = flow.merge(b, [path for _, path in frame.take_exits(first)])
    return [(path, frame.take_stack(path)[-1]) for path in returned]


class _Frame(Instructions):
    def __init__(self, b: Builder, function: Closure, site: Site, consume: Consume | None) -> None:
        super().__init__(b, function, consume)
        self.listing, self._site, self._place = listing_of(function.code), site, b.place
        self._is_prelude = function.code.co_filename.startswith(dirname(__file__))
        is_generator = function.code.co_flags & inspect.CO_GENERATOR
        self.begins_at = [name for name, _ in self.listing.steps].index("yield_value") if is_generator else -1

    def leave(self, stack: Sequence[Value], target: int) -> tuple[int, Path]:
        """The present path, ready to go on at that step."""
        slots, live = self.b.path.slots, self.listing.live.get(target, ())
        for name in self.names:
            if name not in live:
                slots.pop((self.id, name), None)
        slots[self.id, _STACK] = Tup(tuple(stack), Stack)
        return target, self.b.path

    def take_stack(self, path: Path) -> list[Value]:
        stack = path.slots.pop((self.id, _STACK))
        assert isinstance(stack, Tup)
        return list(stack.items)

    def take_exits(self, first: int) -> Jumps:
        exits = self.b.exits[first:]
        self.b.exits[first:] = [one for one in exits if one.frame != self.id]
        return [(one.target, one.path) for one in exits if one.frame == self.id]

    def region(
        self, first: int, last: int, jumps: Jumps, head: int | None = None, newest: int | None = None
    ) -> list[Path]:
        """Follow paths while they stay among these steps. Returns those that go back to `head`; the rest are exits.

        An exit drops the variables of the generators that it abandons: the frames after the `newest`.
        """
        b, again = self.b, []
        waiting: dict[int, list[Path]] = {}
        is_entering = head == first
        while True:
            for target, path in jumps:
                if target == head and not is_entering:
                    again.append(path)
                elif first <= target <= last:
                    waiting.setdefault(target, []).append(path)
                else:
                    for key in [key for key in path.slots if type(key) is tuple and key[0] > newest] if newest else ():
                        del path.slots[key]
                    b.exits.append(Exit(self.id, target, path))
            if not waiting:
                return again
            position, jumps = min(waiting), []
            follow = self._loop if position in self.listing.loops and not is_entering else self._block
            for path in flow.merge(b, waiting.pop(position)):
                jumps += b.on(path, lambda: follow(position))  # noqa: B023
            is_entering = False

    def _arrive(self, position: int) -> None:
        b, code = self.b, self.function.code
        b.site, self.position = (*self._site, (id(code), position)), position
        if self._is_prelude:
            b.place = self._place
        else:
            b.place = f"line {self.listing.lines[position]} of {basename(code.co_filename)}, in {code.co_qualname}"

    def _block(self, position: int) -> Jumps:
        b, steps, stack = self.b, self.listing.steps, self.take_stack(self.b.path)
        b.tick()
        if b.steps > _MOST_STEPS or b.size > _MOST_INSTRUCTIONS:
            raise TooLarge(b.place)
        while True:
            self._arrive(position)
            name, argument = steps[position]
            b.steps += 1
            if not self._is_prelude and (count := operand_count(name, argument)):
                b.visits.append(Visit(id(self.function.code), position, list(map(b.resolved, stack[-count:]))))
            if (jumps := getattr(self, name)(stack, argument)) is not None:
                return jumps  # type: ignore[no-any-return]
            position += 1
            if position in self.listing.targets:
                return [self.leave(stack, position)]

    def _loop(self, head: int) -> Jumps:
        b, last, first_exit = self.b, self.listing.loops[head], len(self.b.exits)
        name, target = self.listing.steps[head]
        self._arrive(head)
        if not name.startswith("for_iter"):

            def body() -> tuple[list[Path], list[Path]]:
                self._arrive(head)
                b.burn_fuel()
                return self.region(head, last, [(head, b.path)], head), []

            flow.loop(b, body, {})
            return self.take_exits(first_exit)
        stack, newest = self.take_stack(b.path), next(b.serial)

        def consume(item: Value) -> list[Path]:
            where = b.site, b.place
            again = self.region(head + 1, last, [self.leave([*stack, item], head + 1)], head, newest)
            for path in again:
                self.take_stack(path)
            b.site, b.place = where
            return again

        source = stack[-2 if stack[-1] is NULL else -1]
        rest = stack[:-1] if name == "for_iter" else [*stack, NULL]
        finished = b.on(b.path, lambda: each(b, source, consume))
        return [self.leave(rest, target) for b.path in finished] + self.take_exits(first_exit)
