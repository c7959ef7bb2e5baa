"""The abstract interpreter: it follows every path through one inlined call.

It always takes the earliest step at which a path waits, so all paths that reach a join point arrive before any goes on.
"""

import inspect
import os
from collections.abc import Sequence
from functools import partial
from os.path import basename

from puzzlekit.frontends import bytecode
from puzzlekit.jit.frontend import ignoring, nullables
from puzzlekit.jit.frontend.control_flow import control_flow_of
from puzzlekit.jit.frontend.instructions import RETURN, Instructions, Jumps
from puzzlekit.jit.frontend.outer_data import STORED
from puzzlekit.jit.lowering import errors, ssa
from puzzlekit.jit.lowering.builder import Builder, CannotCompile, CodePath, Handler, LoopExit, Raises
from puzzlekit.jit.lowering.iteration import LoopBody, compile_for_loop
from puzzlekit.jit.lowering.lookups import ask_for_examples, check_pending
from puzzlekit.jit.own_source import is_compilers_own
from puzzlekit.jit.prelude import dicts
from puzzlekit.jit.prelude.models import RAISING_AS_PYTHON
from puzzlekit.jit.values.abstract import NONE, NULL, CaughtError, Closure, OperandStack, Site, Tup, Value
from puzzlekit.jit.values.beliefs import Visit, operand_count
from puzzlekit.support.libraries import OWN_FOLDER

_STACK = ".stack"  # the name of the slot that holds the operand stack between basic blocks
_ADAPTERS = os.path.join(OWN_FOLDER, "model", "")  # our own code that stands between the engines and the user's
_MOST_STEPS = 3_000_000  # of bytecode, followed in one pass
_MOST_INSTRUCTIONS = 60_000  # of LLVM, in one function


class FunctionTooLarge(Exception):
    """The function would take too long to compile. The message is the line that the compiler had reached."""


def run(
    b: Builder, function: Closure, variables: dict[str, Value], site: Site, consume: LoopBody | None
) -> list[tuple[CodePath, Value]]:
    """Inline the function, and return the paths that return from it, each with its result.

    For a generator, `consume` compiles the body of the loop that receives each yielded item.
    """
    outer = b.site, b.place, b.handler
    frame = _InlinedFrame(b, function, site, consume)
    variables = variables | dict(zip(function.code.co_freevars, function.cells, strict=True))
    b.path.slots.update({(frame.id, name): value for name, value in variables.items()})
    frame.open_memos()
    first = len(b.exits)
    try:
        frame.region(0, len(frame.control_flow.steps), [frame.leave([], 0)])
    finally:
        b.site, b.place, b.handler = outer
    returned = ssa.merge(b, [path for _, path in frame.take_exits(first)])
    return [(path, frame.take_stack(path)[-1]) for path in returned]


def _drop_frames(path: CodePath, newest: int) -> None:
    for key in [key for key in path.slots if type(key) is tuple and key[0] > newest]:
        del path.slots[key]


class _InlinedFrame(Instructions):
    def __init__(self, b: Builder, function: Closure, site: Site, consume: LoopBody | None) -> None:
        super().__init__(b, function, consume)
        self.control_flow = control_flow_of(function.code)
        self._site = site
        self._place = b.place
        self._is_prelude = is_compilers_own(function.code)
        is_generator = function.code.co_flags & inspect.CO_GENERATOR
        self.begins_at = [name for name, _ in self.control_flow.steps].index("yield_value") if is_generator else -1
        memos = b.context.side_effects.memos
        self._memo_names = [f"{STORED}{memo}" for memo, codes in memos.items() if function.code in codes]
        self._has_beliefs = not (self._is_prelude or self._memo_names)  # Python finds more in a memo than we do
        self._outer_handler = None if self._is_prelude and function.code not in RAISING_AS_PYTHON else b.handler
        if self._outer_handler and is_generator:
            self._outer_handler = self._outer_handler._replace(is_outside_generator=True)

    def open_memos(self) -> None:
        """Create a dict for what this frame stores in each memo."""
        for name in self._memo_names:
            stored = self.b.call(dicts.new_dict)
            self.b.path.slots[self.id, name] = stored

    def leave(self, stack: Sequence[Value], target: int) -> tuple[int, CodePath]:
        """Prepare the current path to go on at step `target`: save its stack, and drop its dead variables."""
        slots = self.b.path.slots
        live = self.control_flow.live.get(target, ())
        for name in self.names:
            if name not in live:
                slots.pop((self.id, name), None)
        for name in self._memo_names if target == RETURN else ():
            del slots[self.id, name]
        slots[self.id, _STACK] = Tup(tuple(stack), OperandStack)
        return target, self.b.path

    def take_stack(self, path: CodePath) -> list[Value]:
        stack = path.slots.pop((self.id, _STACK))
        assert isinstance(stack, Tup)
        return list(stack.items)

    def take_exits(self, first: int) -> Jumps:
        """Remove and return this frame's exits among those from index `first` on."""
        exits = self.b.exits[first:]
        self.b.exits[first:] = [leaving for leaving in exits if leaving.frame != self.id]
        return [(leaving.target, leaving.path) for leaving in exits if leaving.frame == self.id]

    def region(
        self, first: int, last: int, jumps: Jumps, head: int | None = None, newest: int | None = None
    ) -> list[CodePath]:
        """Follow the paths in `jumps` while they stay between the steps `first` and `last`.

        Return the paths that jump back to `head`. A path that leaves the region is added to the builder's exits. It
        loses the variables of the generators that it abandons, which are the frames with an id above `newest`.
        """
        b = self.b
        again = []
        waiting: dict[int, list[CodePath]] = {}
        is_entering = head == first
        while True:
            for target, path in jumps:
                if target == head and not is_entering:
                    again.append(path)
                elif first <= target <= last:
                    waiting.setdefault(target, []).append(path)
                else:
                    if newest:
                        _drop_frames(path, newest)
                    b.exits.append(LoopExit(self.id, target, path))
            if not waiting:
                return again
            position = min(waiting)
            jumps = []
            follow = self._loop if position in self.control_flow.loops and not is_entering else self._block
            for path in ssa.merge(b, waiting.pop(position)):
                first_exit = len(b.exits)
                jumps += b.follow(path, lambda: follow(position))  # noqa: B023
                jumps += self.take_exits(first_exit)  # the paths that leave a loop, or go to a handler
            is_entering = False

    def _enter_handler(self, handler: bytecode.Handler, stack: list[Value], newest: int, error: Value) -> None:
        """Send the current path to one of this frame's handlers. The frames with an id above `newest` end."""
        _drop_frames(self.b.path, newest)
        if handler.wants_position:
            stack = [*stack, NONE]
        self.b.exits.append(LoopExit(self.id, *self.leave([*stack, Tup((error,), CaughtError)], handler.target)))

    def _arrive(self, position: int, stack: Sequence[Value] = ()) -> None:
        """Record the current step. A trap inside the prelude is reported at the user's line that called it."""
        b, code = self.b, self.function.code
        b.site = (*self._site, (id(code), self.control_flow.positions[position]))
        if handler := self.control_flow.handlers.get(position):
            b.handler = Handler(partial(self._enter_handler, handler, list(stack[: handler.depth]), next(b.serial)))
        else:
            b.handler = self._outer_handler
        b.frame = self.id
        self.position = position
        if self._is_prelude or code.co_filename.startswith(_ADAPTERS):
            b.place = self._place
        else:
            b.place = f"line {self.control_flow.lines[position]} of {basename(code.co_filename)}, in {code.co_qualname}"

    def _block(self, position: int) -> Jumps:
        """Compile steps from this position up to the next jump or join point."""
        b, steps = self.b, self.control_flow.steps
        stack = self.take_stack(b.path)
        b.tick()
        if b.steps > _MOST_STEPS or b.size > _MOST_INSTRUCTIONS:
            raise FunctionTooLarge(b.place)
        while True:
            self._arrive(position, stack)
            name, argument = steps[position]
            b.steps += 1
            if nullable := nullables.first_used(stack, name, argument):
                return self._each_case(nullable, stack, position)
            if self._has_beliefs and (count := operand_count(name, argument)):
                b.visits.append(Visit(*b.site[-1], list(map(b.resolved, stack[-count:]))))
            if b.handler:
                check_pending(b)  # an error of an earlier step is not this handler's
            is_done = ignoring.absorbs(b, stack, name, argument)
            if not is_done and (jumps := self._step(name, stack, argument)) is not None:
                return jumps
            errors.catch_pending(b)
            position += 1
            if position in self.control_flow.targets:
                return [self.leave(stack, position)]

    def _each_case(self, nullable: Tup, stack: list[Value], position: int) -> Jumps:
        """Compile the rest of the block once with the value, and once with None or False in its place."""
        jumps: Jumps = []
        for path, value in nullables.cases(self.b, nullable):
            operands = tuple(value if item is nullable else item for item in stack)
            path.slots[self.id, _STACK] = Tup(operands, OperandStack)
            jumps += self.b.follow(path, partial(self._block, position))
        return jumps

    def _step(self, name: str, stack: list[Value], argument: object) -> Jumps | None:
        try:
            return getattr(self, name)(stack, argument)  # type: ignore[no-any-return]
        except CannotCompile as refusal:
            if not isinstance(refusal, Raises) and name != "raise_varargs":
                ask_for_examples(self.b)
            raise

    def _loop(self, head: int) -> Jumps:
        """Compile the `while` or `for` loop that begins at `head`, and return the paths on which its items ran out.

        The paths that leave it in another way are added to the builder's exits.
        """
        b = self.b
        last = self.control_flow.loops[head]
        name, target = self.control_flow.steps[head]
        self._arrive(head)
        if not name.startswith("for_iter"):

            def body() -> tuple[list[CodePath], list[CodePath]]:
                self._arrive(head)
                b.burn_fuel()
                return self.region(head, last, [(head, b.path)], head), []

            ssa.loop(b, body, {})
            return []
        stack = self.take_stack(b.path)
        self._arrive(head, stack)
        newest = next(b.serial)

        def consume(item: Value) -> list[CodePath]:
            where = b.site, b.place, b.handler
            again = self.region(head + 1, last, [self.leave([*stack, item], head + 1)], head, newest)
            for path in again:
                self.take_stack(path)
            b.site, b.place, b.handler = where
            return again

        source = stack[-2 if stack[-1] is NULL else -1]
        rest = stack[:-1] if name == "for_iter" else [*stack, NULL]
        finished = b.follow(b.path, lambda: compile_for_loop(b, source, consume))
        jumps = []
        for path in finished:
            b.path = path
            jumps.append(self.leave(rest, target))
        return jumps
