"""Writes one function in LLVM's language, along whichever path through the Python code is being followed."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any, NamedTuple, NoReturn, TypeVar

import attrs

from puzzlekit.compiler.native.beliefs import Visit
from puzzlekit.compiler.native.context import Context, Trap
from puzzlekit.compiler.native.tables import SLACK
from puzzlekit.compiler.native.values import Cell, Lazy, Origins, Ref, Site, Value

# A worker's scratch memory, by byte: the keys of a look-up that missed, then the arena for lists and strings.
KEYS, ARENA, SCRATCH_BYTES = 0, 4096, 4 << 20
_FUEL = 1 << 20  # turns of open-ended loops in one call. Python takes over after that, as it can be interrupted.
_LARGEST_LOCAL = 1024  # bytes
_PARAMETERS = "ptr noalias %state, ptr noalias %out, ptr noalias %scratch"
_MOST_BRANCH_BITS = 2048  # further branches share them

Result = TypeVar("Result")


class Refusal(Exception):
    """The path cannot go on in machine code. The message is a clause, such as "divides by zero"."""

    def __init__(self, reason: str, remedy: Callable[[], object] | None = None) -> None:
        super().__init__(reason)
        self.remedy = remedy


class Ended(Exception):
    """No path goes on from here."""


class Restart(Exception):
    """The hints have changed in a way that code already written depends on."""


@attrs.define(eq=False)
class Block:
    label: str
    lines: list[str] = attrs.Factory(list)


@attrs.define(eq=False)
class Path:
    block: Block
    slots: dict[Any, Value]  # variables, by frame and name; and what each `Ref` names
    known: dict[Hashable, Any]  # results that need not be computed again
    unchecked: list[Lazy]  # whose functions might raise, and have not been looked up yet

    def copy(self, block: Block) -> "Path":
        return Path(block, dict(self.slots), dict(self.known), list(self.unchecked))


class Exit(NamedTuple):
    """A path that has left the loop which is being compiled."""

    frame: int
    target: int
    path: Path


class Effect(NamedTuple):
    action: Hashable
    sites: Origins


class Mark(NamedTuple):
    path: Path
    blocks: int
    exits: int
    effects: int
    traps: int
    visits: int
    size: int


class Builder:
    """The function takes %state, %out and %scratch. It returns minus the number of a failure, or else its result."""

    def __init__(self, context: Context, tick: Callable[[], None]) -> None:
        self.context, self.hints, self.tick = context, context.hints, tick
        self.serial = count(1)
        self.blocks, self._entry = [Block("begin")], list[str]()
        self.path = Path(self.blocks[0], {}, {}, [])
        self.size = 0  # instructions
        self.exits: list[Exit] = []
        self.effects: list[Effect] = []
        self.traps: list[Trap] = []  # that are certain, once their path is taken
        self.visits: list[Visit] = []
        self.accumulators: dict[str, None] = {}  # the names of words that start at zero, and gather bits
        self._branch_bits: dict[Hashable, int] = {}
        self.declarations: dict[str, None] = {}
        self.site: Site = ()
        self.place = ""  # in the user's code
        self.loop_depth = 0
        self.set_loops: list[int] = []  # for each loop in a set's order, how many effects came before it
        self.whole: frozenset[Value] = frozenset()  # the leaves of the state
        self.steps = 0  # of bytecode, followed so far
        self.sources: dict[Value, tuple[Any, int]] = {}  # the vector and the place that an item was read from
        self.call: Callable[..., Value]  # a Python function, on values
        self.run: Callable[..., list[tuple[Path, Value]]]  # a closure's code, on its variables
        self._trap_labels: dict[tuple[str, str], int] = {}

    def do(self, line: str) -> None:
        self.path.block.lines.append(line)
        self.size += 1

    def register(self) -> str:
        return f"%r{next(self.serial)}"

    def emit(self, instruction: str) -> str:
        self.do(f"{(register := self.register())} = {instruction}")
        return register

    def intrinsic(self, name: str, result: str, *arguments: tuple[str, str]) -> str:
        self.declarations[f"declare {result} @llvm.{name}({', '.join(kind for kind, _ in arguments)})"] = None
        return self.emit(f"call {result} @llvm.{name}({', '.join(map(' '.join, arguments))})")

    def resize(self, register: str, old: str, new: str, widen: str = "zext") -> str:
        if old == new:
            return register
        return self.emit(f"{widen if int(new[1:]) > int(old[1:]) else 'trunc'} {old} {register} to {new}")

    def offset(self, address: str, by: object) -> str:
        return address if str(by) == "0" else self.emit(f"getelementptr i8, ptr {address}, i64 {by}")

    def new_block(self) -> Block:
        self.blocks.append(block := Block(f"b{next(self.serial)}"))
        return block

    def jump(self, block: Block) -> None:
        self.do(f"br label %{block.label}")
        self.path.block = block

    def branch(self, condition: str) -> tuple[Path, Path]:
        yes, no = self.new_block(), self.new_block()
        self.do(f"br i1 {condition}, label %{yes.label}, label %{no.label}")
        self.path.block = yes
        return self.path, self.path.copy(no)

    @contextmanager
    def uncounted(self) -> Iterator[None]:
        """For instructions that only serve the audit, and so must not decide which loops are unrolled."""
        size = self.size
        yield
        self.size = size

    def accumulate(self, name: str, bits: object) -> None:
        self.accumulators[name] = None
        gathered = self.emit(f"or i64 {self.emit(f'load i64, ptr %{name}')}, {bits}")
        self.do(f"store i64 {gathered}, ptr %{name}")

    def note_branch(self, way: bool) -> None:
        """Set the bit that says that this path went this way here. The turns of an unrolled loop share it."""
        bit = self._branch_bits.setdefault((self.site, way), len(self._branch_bits)) % _MOST_BRANCH_BITS
        with self.uncounted():
            self.accumulate(f"taken{bit // 64}", 1 << bit % 64)

    def unless(self, condition: str, label: str) -> None:
        """Leave for a block that is seldom reached."""
        onward = self.new_block()
        self.do(f"br i1 {condition}, label %{onward.label}, label %{label}, !prof !1")
        self.path.block = onward

    def _trap(self, reason: str, remedy: Callable[[], object] | None) -> int:
        if remedy or (reason, self.place) not in self._trap_labels:
            number = self._trap_labels[reason, self.place] = self.context.number(Trap(reason, self.place, remedy))
            self._entry.append(f"trap{number}:\nret i64 -{number}")
        return self._trap_labels[reason, self.place]

    def require(self, condition: str, reason: str, remedy: Callable[[], object] | None = None) -> None:
        if condition != "true":
            self.unless(condition, f"trap{self._trap(reason, remedy)}")

    def refuse(self, refusal: Refusal) -> None:
        """End the path."""
        self.do(f"br label %trap{(number := self._trap(str(refusal), refusal.remedy))}")
        self.traps.append(self.context.failures[number])

    def build_natively(self, origins: Origins, otherwise: str) -> NoReturn:
        """For a change to what was taken for a constant."""
        if origins <= self.hints.native:
            raise Refusal(otherwise)
        self.hints.native |= origins
        self.context.items.clear()
        raise Restart

    def allocate(self, size: object, at_most: int | None = None) -> str:
        """Memory until the function returns."""
        at_most = size if isinstance(size, int) else at_most
        if not self.loop_depth and at_most is not None and at_most <= _LARGEST_LOCAL:
            self._entry.insert(0, f"{(address := self.register())} = alloca [{at_most + SLACK} x i8], align 32")
            return address
        top = self.emit("load i64, ptr %top")
        end = self.emit(f"and i64 {self.emit(f'add i64 {top}, ' + self.emit(f'add i64 {size}, 7'))}, -8")
        self.require(self.emit(f"icmp ult i64 {end}, {SCRATCH_BYTES - SLACK}"), "needs too much memory")
        self.do(f"store i64 {end}, ptr %top")
        return self.offset("%scratch", top)

    def burn_fuel(self) -> None:
        self.do(f"store i64 {(left := self.emit('add i64 -1, ' + self.emit('load i64, ptr %fuel')))}, ptr %fuel")
        self.require(self.emit(f"icmp ne i64 {left}, 0"), "loops for too long")

    @contextmanager
    def counting(self, end: str, step: int = 1) -> Iterator[str]:
        """A loop from 0, whose body changes no variable."""
        before, head, index, known = self.path.block, self.new_block(), self.register(), dict(self.path.known)
        self.jump(head)
        self.path, after = self.branch(self.emit(f"icmp slt i64 {index}, {end}"))
        self.loop_depth += 1
        try:
            yield index
        except Refusal as refusal:
            self.refuse(refusal)
            head.lines.insert(0, f"{index} = phi i64 [0, %{before.label}]")
        else:
            following, last = self.emit(f"add i64 {index}, {step}"), self.path.block
            head.lines.insert(0, f"{index} = phi i64 [0, %{before.label}], [{following}, %{last.label}]")
            self.jump(head)
        finally:
            self.loop_depth -= 1
        self.path.block, self.path.known, self.path.unchecked = after.block, known, after.unchecked

    def new_ref(self, content: Value) -> Ref:
        self.path.slots[key := next(self.serial)] = content
        return Ref(key)

    def resolved(self, value: Value) -> Value:
        return self.path.slots[value.key] if isinstance(value, Ref) else value

    def new_cell(self, content: Value) -> Cell:
        return Cell(self.new_ref(content).key)

    def on(self, path: Path, work: Callable[[], list[Result]]) -> list[Result]:
        """What the work gives on this path; nothing if that ends."""
        self.path = path
        try:
            return work()
        except Refusal as refusal:
            self.refuse(refusal)
        except Ended:
            pass
        return []

    def note(self, action: Hashable, sites: Origins) -> None:
        self.effects.append(Effect(action, sites))

    def note_call_in_python(self) -> None:
        self.visits += [Visit(code, position, None) for code, position in self.site[-1:]]

    def shared_actions(self, since: Mark) -> dict[Site, set[Hashable]]:
        """What has been done to the output, and to the lists and sets that were made before the mark."""
        effects, actions = self.effects[since.effects :], dict[Site, set[Hashable]]()
        own = {site for action, sites in effects if action == "new" for site in sites}
        for action, sites in effects:
            for site in sites - own:
                actions.setdefault(site, set()).add(action)
        return actions

    def mark(self) -> Mark:
        """A point to go back to."""
        self.jump(block := self.new_block())
        return Mark(
            self.path.copy(block),
            blocks=len(self.blocks),
            exits=len(self.exits),
            effects=len(self.effects),
            traps=len(self.traps),
            visits=len(self.visits),
            size=self.size,
        )

    def go_back(self, mark: Mark) -> None:
        del self.blocks[mark.blocks :], self.exits[mark.exits :], self.effects[mark.effects :], self.traps[mark.traps :]
        del self.visits[mark.visits :]
        mark.path.block.lines.clear()
        self.path, self.size = mark.path.copy(mark.path.block), mark.size

    def text(self, name: str, linkage: str = "internal") -> str:
        for block in self.blocks:
            if not (block.lines and block.lines[-1].startswith(("br ", "ret "))):
                self.path.block = block
                self.refuse(Refusal("takes a branch that did not compile"))
        locals_: Sequence[str] = [line for line in self._entry if line[0] == "%"]
        return "\n".join(
            [
                f"define {linkage} i64 @{name}({_PARAMETERS}) alwaysinline {{",  # or LLVM optimises it twice
                *(f"%{variable} = alloca i64" for variable in ("top", "fuel", "made", *self.accumulators)),
                *locals_,
                *(f"store i64 0, ptr %{variable}" for variable in self.accumulators),
                f"store i64 {ARENA}, ptr %top\nstore i64 {_FUEL}, ptr %fuel\nstore i64 0, ptr %made\nbr label %begin",
                *(f"{block.label}:\n" + "\n".join(block.lines) for block in self.blocks),
                *self._entry[len(locals_) :],
                "}",
            ]
        )
