"""What the compiler knows of a Python value.

A value whose registers are blank is a *shape*: the form that others are converted to where paths join, or in memory.
Values carry examples, from which types are guessed. A guess is always checked, so a wrong one only costs speed.
"""

from collections.abc import Callable, Iterable, Sequence
from types import CodeType, GeneratorType
from typing import Any, Final, TypeAlias

import attrs

from puzzlekit.compiler.native.domains import Domain
from puzzlekit.compiler.native.records import has_parts, make

Site: TypeAlias = tuple[tuple[int, int], ...]  # the id of the code, and the position, of each call under way
Origins: TypeAlias = frozenset[Site]  # that made a list, set or dict which is taken for a constant until it is changed
Examples: TypeAlias = Sequence[Any]

TRIALS = 16  # examples of each value
FAILED: Final[Any] = object()  # an example that could not be computed
LOWEST, HIGHEST = -(1 << 63), (1 << 63) - 1
LONGEST = 1 << 20  # sequence
NOWHERE: Origins = frozenset()


class Value:
    __slots__ = ()


@attrs.define(eq=False)
class Const(Value):
    value: Any
    origins: Origins = NOWHERE


@attrs.define(eq=False)
class Int(Value):
    register: str
    low: int
    high: int
    examples: Examples

    @property
    def type(self) -> str:
        return int_type(self.low, self.high)


@attrs.define(eq=False)
class Bool(Value):
    register: str


@attrs.define(eq=False)
class Atom(Value):
    """A small value, as its code in a domain."""

    register: str
    domain: Domain
    examples: Examples
    origins: Origins = NOWHERE


@attrs.define(eq=False)
class Lazy(Value):
    """A Python function's result on small values. It becomes a look-up, by its `leaves`, when it is needed."""

    function: Callable[..., Any]
    operands: tuple[Value, ...]
    leaves: tuple[Value, ...]
    examples: Examples
    site: Site = ()
    origins: Origins = NOWHERE


@attrs.define(eq=False)
class Tup(Value):
    """A tuple or record of known length, or an instance of one of the prelude's classes."""

    items: tuple[Value, ...]
    kind: type = tuple


@attrs.define(eq=False)
class Vec(Value):
    """A sequence in memory, which never changes. It is `unordered` if it was filled in the order of a set."""

    data: str
    length: Value
    item: Value
    kind: type
    unordered: bool = False
    origins: Origins = NOWHERE


@attrs.define(eq=False)
class Set(Value):
    """A set that never changes, as a bit for each value in the pool."""

    register: str
    members: Examples
    kind: type = frozenset
    origins: Origins = NOWHERE


@attrs.define(eq=False)
class MutableSet(Value):
    address: str
    sites: Origins


@attrs.define(eq=False)
class List(Value):
    """A list or deque in memory. Its header holds the address of its items, its length and its capacity."""

    address: str
    item: Value
    sites: Origins
    kind: type = list
    unordered: bool = False


@attrs.define(eq=False)
class Items(Value):
    """A list or deque whose length is known, so that it needs no memory."""

    items: tuple[Value, ...]
    site: Site
    kind: type = list


@attrs.define(eq=False)
class Ref(Value):
    """Names a slot that holds a list, as `Items` or a `List`."""

    key: int


@attrs.define(eq=False)
class Cell(Value):
    """Names a slot that holds a closure's variable or a generator's status."""

    key: int


@attrs.define(eq=False)
class Closure(Value):
    code: CodeType
    scope: dict[str, Any]
    cells: tuple[Value, ...] = ()
    defaults: tuple[Value, ...] = ()
    keyword_defaults: dict[str, Value] = attrs.Factory(dict)


@attrs.define(eq=False)
class Generator(Value):
    """Its code is compiled where it is used, around that of the loop which uses it."""

    function: Closure
    variables: dict[str, Value]
    status: Cell
    site: Site


@attrs.define(eq=False)
class Bound(Value):
    """A method, not yet called."""

    owner: Value
    name: str


@attrs.define(eq=False)
class Unusable(Value):
    """Any use of it hands the state to Python."""

    reason: str


class Status(Value):
    """Of a generator."""


class Stack:
    """The kind of the `Tup` that holds a frame's stack."""


class Maybe:
    """The kind of a `Tup` of two: whether a variable is set, and its value."""


class Model:
    """The base of the prelude's classes, whose instances are `Tup`s of their `fields`."""

    fields: tuple[str, ...]
    imitates: type


class Slice(Model):
    fields = ("start", "stop", "step")


NULL, UNSET, KEEP = Value(), Value(), Value()  # on the stack; in a variable; in a shape, for a part that does not vary
FRESH, EXHAUSTED, BEGUN = Status(), Status(), Status()
NONE, TRUE, FALSE = Const(None), Const(True), Const(False)


def int_type(low: int, high: int) -> str:
    return "i64" if low >= LOWEST and high <= HIGHEST else "i128"


def known(examples: Examples) -> list[Any]:
    return [example for example in examples if example is not FAILED]


def spread(values: Iterable[Any]) -> Examples:
    """Examples from all over these values, with some of each type."""
    values = known(list(values))
    chosen = list({type(value): value for value in values}.values())[:TRIALS]
    rest = TRIALS - len(chosen)
    return chosen + [
        values[at * max(len(values), rest) // rest % len(values)] if values else FAILED for at in range(rest)
    ]


def build(kind: type, items: Iterable[Any]) -> Any:
    return "".join(items) if kind is str else make(kind, *items) if has_parts(kind) else kind(items)


def _built(kind: type, rows: Iterable[Sequence[Any]]) -> Examples:
    made = []
    for row in rows:
        try:
            made.append(FAILED if any(item is FAILED for item in row) else build(kind, row))
        except Exception:
            made.append(FAILED)
    return made


def examples_of(value: Value) -> Examples:
    match value:
        case Int() | Atom() | Lazy():
            return value.examples
        case Const():
            return [value.value] * TRIALS
        case Bool():
            return [False, True] * (TRIALS // 2)
        case Tup() if value.items and has_parts(value.kind):
            return _built(value.kind, zip(*map(examples_of, value.items), strict=True))
        case Vec():
            items, lengths = list(examples_of(value.item)) * 8, examples_of(value.length)
            return _built(value.kind, (items[t : t + (1 if n is FAILED else n)] for t, n in enumerate(lengths)))
        case Set():
            return _built(value.kind, (known(value.members[t : t + 3]) for t in range(TRIALS)))
    return [FAILED] * TRIALS


def kind_of(value: Value) -> type | None:
    """The likely Python type; None if it varies or is unknown. A `Ref` must be resolved first."""
    match value:
        case Const():
            return type(value.value)
        case Int():
            return int
        case Bool():
            return bool
        case Atom() | Lazy():
            kinds = {type(example) for example in value.examples if example is not FAILED}
            return kinds.pop() if len(kinds) == 1 else None
        case Tup() | Vec() | Set() | List() | Items():
            return value.kind
        case MutableSet():
            return set
        case Generator():
            return GeneratorType
    return None


def origins_of(*values: Value) -> Origins:
    origins = NOWHERE
    for value in values:
        origins |= origins_of(*value.items) if isinstance(value, Tup) else getattr(value, "origins", NOWHERE)
    return origins


def tuple_of(items: Iterable[Value]) -> Value:
    items = tuple(items)
    constants = [item.value for item in items if isinstance(item, Const)]
    return Const(tuple(constants), origins_of(*items)) if len(constants) == len(items) else Tup(items)


def imagined(examples: Iterable[Any]) -> Lazy:
    """A value like these, to find a shape for."""
    return Lazy(id, (), (), spread(examples))


def is_small(value: Value) -> bool:
    """Whether real Python can be given the value, to fill a table with."""
    if isinstance(value, Tup):
        return has_parts(value.kind) and all(map(is_small, value.items))
    return isinstance(value, Const | Int | Bool | Atom | Lazy)


def leaves_of(*values: Value) -> tuple[Value, ...]:
    """All that these depend on."""
    leaves: dict[Value, None] = {}
    for value in values:
        if isinstance(value, Lazy):
            leaves.update(dict.fromkeys(value.leaves))
        elif isinstance(value, Tup):
            leaves.update(dict.fromkeys(leaves_of(*value.items)))
        elif not isinstance(value, Const):
            leaves[value] = None
    return tuple(leaves)


def bounds(value: Value) -> tuple[int, int]:
    """Of an `Int`, or of a `Const` that is one."""
    if isinstance(value, Const):
        return int(value.value), int(value.value)
    assert isinstance(value, Int)
    return value.low, value.high


def is_byte(shape: Value) -> bool:
    """Whether a sequence of such items has one in each byte."""
    if isinstance(shape, Int):
        return shape.low >= 0 and shape.high < 256
    return isinstance(shape, Bool) or (isinstance(shape, Atom) and shape.domain.capacity <= 256)
