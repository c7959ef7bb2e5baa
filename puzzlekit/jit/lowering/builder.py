"""Writes the LLVM IR of one function, along the path through the Python code that is being followed.

Throughout the compiler, `b` is the `Builder`, and a function that takes it may emit instructions on `b.path`.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any, NamedTuple, NoReturn, TypeVar

import attrs

from puzzlekit.jit.runtime.context import Context, Trap
from puzzlekit.jit.runtime.tables import SLACK
from puzzlekit.jit.values.abstract import CellRef, Const, Lazy, ListRef, Origins, Site, Value
from puzzlekit.jit.values.beliefs import Visit

# Byte offsets in a worker's scratch memory. Entry points and the call log use the space between these two.
KEYS_OFFSET = 0  # the keys of a lookup that missed
ARENA = 4096  # lists and strings, which live until the call returns
SCRATCH_BYTES = 4 << 20
_FUEL = 1 << 20  # iterations of unbounded loops in one call. Python then takes over, because it can be interrupted.
_LARGEST_LOCAL = 1024  # bytes in one allocation on the stack
_PARAMETERS = "ptr noalias %state, ptr noalias %out, ptr noalias %scratch"
_MOST_BRANCH_BITS = 2048  # further branches share these bits

Result = TypeVar("Result")


class CannotCompile(Exception):
    """The current path cannot be compiled any further, and must end in a trap. The message is the trap's reason."""

    def __init__(self, reason: str, remedy: Callable[[], object] | None = None) -> None:
        super().__init__(reason)
        self.remedy = remedy


class Raises(CannotCompile):
    """Python raises exactly this error on the current path. It ends in a trap, unless the user's code has a handler."""

    def __init__(self, error: type[BaseException]) -> None:
        super().__init__(f"raises {error.__name__}")
        self.error = error


class PathEnded(Exception):
    """Every path from this point has ended in a trap."""


class RestartPass(Exception):
    """An assumption of the code written so far has proved wrong, so the pass must start again."""


@attrs.define(eq=False)
class BasicBlock:
    label: str
    lines: list[str] = attrs.Factory(list)


@attrs.define(eq=False)
class CodePath:
    """One way through the Python code, with what is known at its current end.

    Attributes:
        block: the basic block that receives the next instruction.
        slots: the abstract store. A key (frame id, name) is a variable. An integer key holds a list or a cell.
        cache: results that were computed earlier on the path, and can be reused.
        unchecked: lazy values that have not been looked up, and whose functions might raise.
    """

    block: BasicBlock
    slots: dict[Any, Value]
    cache: dict[Hashable, Any]
    unchecked: list[Lazy]

    def copy(self, block: BasicBlock) -> "CodePath":
        return CodePath(block, dict(self.slots), dict(self.cache), list(self.unchecked))


class LoopExit(NamedTuple):
    """A path that has left the loop which is being compiled, and goes on at step `target` of that frame."""

    frame: int
    target: int
    path: CodePath


class Handler(NamedTuple):
    """The innermost `try` around the current step. `enter` sends the current path there, with the class of an error."""

    enter: Callable[[Value], None]
    is_outside_generator: bool = False  # a StopIteration that leaves a generator becomes a RuntimeError


def is_catchable(error: type[BaseException]) -> bool:
    """Whether machine code may catch the error. The others may come from a model's guess, and not from Python."""
    is_users = error.__module__ != "builtins" and not error.__module__.startswith("puzzlekit.")
    is_a_test = issubclass(error, (LookupError, ValueError, ArithmeticError, StopIteration, AssertionError))
    return issubclass(error, Exception) and (is_a_test or is_users or error in (Exception, RuntimeError))


class ContainerEffect(NamedTuple):
    """An action, such as "append" or "read", on the lists or sets that were created at these sites."""

    action: Hashable
    sites: Origins


class Savepoint(NamedTuple):
    """A point that the builder can roll back to: the path, and the length of each of the builder's lists."""

    path: CodePath
    blocks: int
    exits: int
    effects: int
    traps: int
    visits: int
    size: int


class Builder:
    """Builds a function of %state, %out and %scratch, which returns its result or minus the number of a failure."""

    def __init__(self, context: Context, tick: Callable[[], None]) -> None:
        self.context = context
        self.feedback = context.feedback
        self.tick = tick
        self.serial = count(1)  # numbers registers, blocks, frames and slots
        self.blocks = [BasicBlock("begin")]
        self._allocas: list[str] = []
        self._trap_blocks: list[str] = []
        self.path = CodePath(self.blocks[0], {}, {}, [])
        self.size = 0  # instructions written so far
        self.exits: list[LoopExit] = []
        self.effects: list[ContainerEffect] = []
        self.traps: list[Trap] = []  # the unconditional traps, each of which ends a path
        self.visits: list[Visit] = []
        self.accumulators: dict[str, None] = {}  # the names of words that start at zero, and gather bits
        self._branch_bits: dict[Hashable, int] = {}
        self.declarations: dict[str, None] = {}
        self.site: Site = ()
        self.place = ""  # the current line of the user's code, in words
        self.frame = 0  # the id of the frame that is running
        self.handler: Handler | None = None
        self.loop_depth = 0
        self.loops_begun = 0
        self.unknown_calls = 0  # of functions that are chosen at run time, on values too large for a lookup
        self.set_loops: list[int] = []  # for each enclosing loop over a set, the number of effects before it
        self.write_checks: list[Any] = []  # the `WriteCheck` of each enclosing loop over a set that has one
        self.state_leaves: frozenset[Value] = frozenset()  # the leaves of the unpacked state
        self.steps = 0  # bytecode steps followed so far
        self.sources: dict[Value, tuple[Any, int]] = {}  # the vector and the index that an item was loaded from
        # The front end sets these two, so that lowering can inline Python code without importing the front end.
        self.call: Callable[..., Value]  # compiles a call of a Python function on values
        self.run: Callable[..., list[tuple[CodePath, Value]]]  # inlines a closure's code, given its variables
        self._trap_labels: dict[tuple[str, str], int] = {}

    def write(self, line: str) -> None:
        """Append an instruction to the current block."""
        self.path.block.lines.append(line)
        self.size += 1

    def register(self) -> str:
        return f"%r{next(self.serial)}"

    def emit(self, instruction: str) -> str:
        """Append an instruction that has a result, and return the result's register."""
        register = self.register()
        self.write(f"{register} = {instruction}")
        return register

    def intrinsic(self, name: str, result: str, *arguments: tuple[str, str]) -> str:
        """Call an LLVM intrinsic. `result` is a type, and each argument is a type and an operand."""
        self.declarations[f"declare {result} @llvm.{name}({', '.join(kind for kind, _ in arguments)})"] = None
        return self.emit(f"call {result} @llvm.{name}({', '.join(map(' '.join, arguments))})")

    def resize(self, register: str, old: str, new: str, widen: str = "zext") -> str:
        """Extend or truncate an integer from the type `old` to the type `new`."""
        if old == new:
            return register
        instruction = widen if int(new[1:]) > int(old[1:]) else "trunc"
        return self.emit(f"{instruction} {old} {register} to {new}")

    def offset(self, address: str, by: object) -> str:
        return address if str(by) == "0" else self.emit(f"getelementptr i8, ptr {address}, i64 {by}")

    def new_block(self) -> BasicBlock:
        block = BasicBlock(f"b{next(self.serial)}")
        self.blocks.append(block)
        return block

    def jump(self, block: BasicBlock) -> None:
        self.write(f"br label %{block.label}")
        self.path.block = block

    def branch(self, condition: str) -> tuple[CodePath, CodePath]:
        """Split the path. Return the path on which the condition holds, which stays current, and the other path."""
        yes, no = self.new_block(), self.new_block()
        self.write(f"br i1 {condition}, label %{yes.label}, label %{no.label}")
        self.path.block = yes
        return self.path, self.path.copy(no)

    @contextmanager
    def uncounted(self) -> Iterator[None]:
        """Leave instructions out of `size`.

        Those that serve only the audit must not decide which loops are unrolled.
        """
        size = self.size
        yield
        self.size = size

    def accumulate(self, name: str, bits: object) -> None:
        self.accumulators[name] = None
        gathered = self.emit(f"or i64 {self.emit(f'load i64, ptr %{name}')}, {bits}")
        self.write(f"store i64 {gathered}, ptr %{name}")

    def note_branch(self, way: bool) -> None:
        """Set the bit that tells the audit which way this branch went. Iterations of an unrolled loop share the bit."""
        bit = self._branch_bits.setdefault((self.site, way), len(self._branch_bits)) % _MOST_BRANCH_BITS
        with self.uncounted():
            self.accumulate(f"taken{bit // 64}", 1 << bit % 64)

    def continue_if(self, condition: str, label: str) -> None:
        """Go on if the condition holds. Otherwise jump to the label, which LLVM is told is seldom reached."""
        onward = self.new_block()
        self.write(f"br i1 {condition}, label %{onward.label}, label %{label}, !prof !1")
        self.path.block = onward

    def _trap(self, reason: str, remedy: Callable[[], object] | None) -> int:
        if remedy or (reason, self.place) not in self._trap_labels:
            number = self.context.number(Trap(reason, self.place, remedy))
            self._trap_labels[reason, self.place] = number
            self._trap_blocks.append(f"trap{number}:\nret i64 -{number}")
        return self._trap_labels[reason, self.place]

    def require(self, condition: str, reason: str, remedy: Callable[[], object] | None = None) -> None:
        """Emit a guard: a trap that is taken unless the condition holds."""
        if condition != "true":
            self.continue_if(condition, f"trap{self._trap(reason, remedy)}")

    def _handler_of(self, error: type[BaseException]) -> Handler | None:
        if not self.handler or not is_catchable(error):
            return None
        return None if self.handler.is_outside_generator and issubclass(error, StopIteration) else self.handler

    def raise_unless(self, condition: str, error: type[Exception]) -> None:
        """Like `require`, where Python raises exactly this error if the condition is false."""
        if self._handler_of(error):
            self.catch_unless(condition, Const(error))
        else:
            self.require(condition, f"raises {error.__name__}")

    def catch_unless(self, condition: str, error: Value) -> None:
        """Go on if the condition holds. Otherwise go to the current handler, with this class of error."""
        assert self.handler
        onward, self.path = self.branch(condition)
        self.note_branch(False)
        self.handler.enter(error)
        self.path = onward

    def refuse(self, refusal: CannotCompile) -> None:
        """End the current path in a trap, or send it to the handler of the error that it raises."""
        if isinstance(refusal, Raises) and (handler := self._handler_of(refusal.error)):
            handler.enter(Const(refusal.error))
            return
        number = self._trap(str(refusal), refusal.remedy)
        self.write(f"br label %trap{number}")
        self.traps.append(self.context.failures[number])

    def build_natively(self, origins: Origins, otherwise: str) -> NoReturn:
        """Restart the pass, so that machine code builds the objects created at `origins` and can change them.

        If that has been tried already, or there are no origins, end the path with the reason `otherwise`.
        """
        if origins <= self.feedback.native:
            raise CannotCompile(otherwise)
        self.feedback.native |= origins
        self.context.items.clear()
        raise RestartPass

    def allocate(self, size: object, at_most: int | None = None) -> str:
        """Return the address of `size` bytes, on the stack or in the arena, that last until the function returns.

        `size` is a number or a register. `at_most` is a bound on a register's value.
        """
        at_most = size if isinstance(size, int) else at_most
        if not self.loop_depth and at_most is not None and at_most <= _LARGEST_LOCAL:
            address = self.register()
            self._allocas.insert(0, f"{address} = alloca [{at_most + SLACK} x i8], align 32")
            return address
        top = self.emit("load i64, ptr %top")
        padded = self.emit(f"add i64 {size}, 7")
        unaligned_end = self.emit(f"add i64 {top}, {padded}")
        end = self.emit(f"and i64 {unaligned_end}, -8")
        self.require(self.emit(f"icmp ult i64 {end}, {SCRATCH_BYTES - SLACK}"), "needs too much memory")
        self.write(f"store i64 {end}, ptr %top")
        return self.offset("%scratch", top)

    def burn_fuel(self) -> None:
        """Count one iteration of a loop that might not end, and trap when the call has run too many."""
        fuel = self.emit("load i64, ptr %fuel")
        left = self.emit(f"add i64 -1, {fuel}")
        self.write(f"store i64 {left}, ptr %fuel")
        self.require(self.emit(f"icmp ne i64 {left}, 0"), "loops for too long")

    @contextmanager
    def counting(self, end: str, step: int = 1) -> Iterator[str]:
        """Emit a loop from 0 up to `end`, and give the register of its index. The body must not change any slot."""
        before = self.path.block
        head = self.new_block()
        index = self.register()
        cache = dict(self.path.cache)
        self.jump(head)
        self.path, after = self.branch(self.emit(f"icmp slt i64 {index}, {end}"))
        self.loop_depth += 1
        try:
            yield index
        except CannotCompile as refusal:
            self.refuse(refusal)
            head.lines.insert(0, f"{index} = phi i64 [0, %{before.label}]")
        else:
            following = self.emit(f"add i64 {index}, {step}")
            last = self.path.block
            head.lines.insert(0, f"{index} = phi i64 [0, %{before.label}], [{following}, %{last.label}]")
            self.jump(head)
        finally:
            self.loop_depth -= 1
        self.path.block = after.block
        self.path.cache = cache
        self.path.unchecked = after.unchecked

    def new_ref(self, content: Value) -> ListRef:
        key = next(self.serial)
        self.path.slots[key] = content
        return ListRef(key)

    def resolved(self, value: Value) -> Value:
        """Return the list that a `ListRef` names on the current path. Any other value is returned as it is."""
        return self.path.slots[value.key] if isinstance(value, ListRef) else value

    def new_cell(self, content: Value) -> CellRef:
        return CellRef(self.new_ref(content).key)

    def follow(self, path: CodePath, work: Callable[[], list[Result]]) -> list[Result]:
        """Make the path current and return the results of `work`, or an empty list if the path ends in a trap."""
        self.path = path
        try:
            return work()
        except CannotCompile as refusal:
            self.refuse(refusal)
        except PathEnded:
            pass
        return []

    def record_effect(self, action: Hashable, sites: Origins) -> None:
        self.effects.append(ContainerEffect(action, sites))

    def note_call_in_python(self) -> None:
        """Tell the audit that the current call is not inlined, so that the callee's steps have no beliefs."""
        self.visits += [Visit(code, position, None) for code, position in self.site[-1:]]

    def shared_actions(self, since: Savepoint) -> dict[Site, set[Hashable]]:
        """Return the actions since the savepoint, by site, on the output and on lists and sets that are older."""
        effects = self.effects[since.effects :]
        actions: dict[Site, set[Hashable]] = {}
        own = {site for action, sites in effects if action == "new" for site in sites}
        for action, sites in effects:
            for site in sites - own:
                actions.setdefault(site, set()).add(action)
        return actions

    def savepoint(self) -> Savepoint:
        """Return a savepoint, after which code can be written on trial."""
        self.jump(block := self.new_block())
        return Savepoint(
            self.path.copy(block),
            blocks=len(self.blocks),
            exits=len(self.exits),
            effects=len(self.effects),
            traps=len(self.traps),
            visits=len(self.visits),
            size=self.size,
        )

    def roll_back(self, savepoint: Savepoint) -> None:
        """Discard everything that was written after the savepoint."""
        del self.blocks[savepoint.blocks :]
        del self.exits[savepoint.exits :]
        del self.effects[savepoint.effects :]
        del self.traps[savepoint.traps :]
        del self.visits[savepoint.visits :]
        savepoint.path.block.lines.clear()
        self.path = savepoint.path.copy(savepoint.path.block)
        self.size = savepoint.size

    def text(self, name: str, linkage: str = "internal") -> str:
        """Return the finished function as LLVM IR. A block that has no terminator ends in a trap.

        Its variables are %top, the end of the arena; %fuel; and %made, the number of successors so far.
        """
        for block in self.blocks:
            if not (block.lines and block.lines[-1].startswith(("br ", "ret "))):
                self.path.block = block
                self.refuse(CannotCompile("takes a branch that did not compile"))
        return "\n".join(
            [
                # Without `alwaysinline`, LLVM would optimise the function both on its own and inside its wrapper.
                f"define {linkage} i64 @{name}({_PARAMETERS}) alwaysinline {{",
                *(f"%{variable} = alloca i64" for variable in ("top", "fuel", "made", *self.accumulators)),
                *self._allocas,
                *(f"store i64 0, ptr %{variable}" for variable in self.accumulators),
                f"store i64 {ARENA}, ptr %top\nstore i64 {_FUEL}, ptr %fuel\nstore i64 0, ptr %made\nbr label %begin",
                *(f"{block.label}:\n" + "\n".join(block.lines) for block in self.blocks),
                *self._trap_blocks,
                "}",
            ]
        )
