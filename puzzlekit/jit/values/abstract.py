"""Abstract values: what the compiler knows about a Python value at one point in the code.

These terms are used throughout the compiler:

- A *kind* is a Python type. Where LLVM instructions are written, a variable named `kind` holds an LLVM type.
- A *shape* is a value whose registers are blank. It acts as a type: other values are converted to it where paths join,
  or when they are stored in memory.
- *Examples* are concrete values that an abstract value may take. Types are guessed from them. Every guess is checked at
  run time, so a wrong guess costs only speed.
- A value is *small* if it can be turned back into a Python object from a few registers. An operation on small values
  can be looked up in a table that Python fills.
- The *leaves* of a small value are the run-time values that it is computed from. They are the keys of such a table.
"""

from collections.abc import Callable, Iterable, Sequence
from types import CodeType, GeneratorType
from typing import Any, Final, TypeAlias

import attrs

from puzzlekit.frontends.records import has_parts, make
from puzzlekit.jit.values.domains import Domain

# A point in the inlined code: for each call on the stack, the id of its code object and the position in that code.
Site: TypeAlias = tuple[tuple[int, int], ...]
# The sites that created a list, set or dict during the call. The compiler treats such an object as immutable until it
# sees a change, and then compiles again with the object built by machine code.
Origins: TypeAlias = frozenset[Site]
Examples: TypeAlias = Sequence[Any]

STATE_SITE: Site = ((0, 0),)  # the beginning of the site of every list and set in the state that a call was given
CACHE_SITE: Site = ((0, -1),)  # likewise, of those that a function with `functools.cache` has returned

EXAMPLE_COUNT = 16  # examples that each value carries
FAILED: Final[Any] = object()  # takes the place of an example that could not be computed
INT64_MIN, INT64_MAX = -(1 << 63), (1 << 63) - 1
INT128_MIN, INT128_MAX = -(1 << 127), (1 << 127) - 1
MAX_LENGTH = 1 << 20  # items in a sequence
NO_ORIGINS: Origins = frozenset()


class Value:
    """The base class of abstract values. Values are compared and hashed by identity."""

    __slots__ = ()


@attrs.define(eq=False)
class Const(Value):
    """A Python object that is known at compile time."""

    value: Any
    origins: Origins = NO_ORIGINS


@attrs.define(eq=False)
class Int(Value):
    """An integer in a register. It always lies between `low` and `high`, inclusive."""

    register: str
    low: int
    high: int
    examples: Examples

    @property
    def type(self) -> str:
        return int_type(self.low, self.high)


@attrs.define(eq=False)
class Bool(Value):
    """A bool in an `i1` register."""

    register: str


@attrs.define(eq=False)
class Float(Value):
    """A float in a `double` register. It is never NaN."""

    register: str
    examples: Examples


@attrs.define(eq=False)
class Atom(Value):
    """Any Python object, represented in a register by its code in a domain."""

    register: str
    domain: Domain
    examples: Examples
    origins: Origins = NO_ORIGINS


@attrs.define(eq=False)
class Lazy(Value):
    """The result of a Python function on small values, not yet computed.

    When the result is needed, it is looked up in a table that is keyed by the `leaves`.
    """

    function: Callable[..., Any]
    operands: tuple[Value, ...]
    leaves: tuple[Value, ...]
    examples: Examples
    site: Site = ()
    origins: Origins = NO_ORIGINS


@attrs.define(eq=False)
class Tup(Value):
    """A tuple, record or `ModelObject` of known length, with a separate value for each item."""

    items: tuple[Value, ...]
    kind: type = tuple
    built: Examples | None = attrs.field(default=None, init=False)  # its examples, once `examples_of` has made them


@attrs.define(eq=False)
class Vec(Value):
    """An immutable sequence in memory. `data` is its address, and `item` the shape of its items.

    It is `unordered` if it was filled by a loop over a set, so that its order may differ from Python's.
    """

    data: str
    length: Value
    item: Value
    kind: type
    unordered: bool = False
    origins: Origins = NO_ORIGINS
    built: Examples | None = attrs.field(default=None, init=False)  # as for `Tup`


@attrs.define(eq=False)
class BitSet(Value):
    """An immutable set in a register, with one bit for each value in the pool. `members` are examples."""

    register: str
    members: Examples
    kind: type = frozenset
    origins: Origins = NO_ORIGINS


@attrs.define(eq=False)
class MutableSet(Value):
    """A set that can change, as bits in memory. `sites` are the sites that may have created it."""

    address: str
    sites: Origins


@attrs.define(eq=False)
class MemoryList(Value):
    """A list or deque in memory.

    `address` points to a header: the address of its items, its length and its capacity.
    """

    address: str
    item: Value
    sites: Origins
    kind: type = list
    unordered: bool = False


@attrs.define(eq=False)
class StaticList(Value):
    """A list or deque whose length is known at compile time, so that it needs no memory."""

    items: tuple[Value, ...]
    site: Site
    kind: type = list


@attrs.define(eq=False)
class ListRef(Value):
    """The key of the slot that holds a `StaticList` or a `MemoryList`. All aliases of the list share that slot."""

    key: int


@attrs.define(eq=False)
class CellRef(Value):
    """The key of the slot that holds a closure's variable or a generator's status."""

    key: int


@attrs.define(eq=False)
class Closure(Value):
    """A Python function that can be inlined. `scope` is its globals."""

    code: CodeType
    scope: dict[str, Any]
    cells: tuple[Value, ...] = ()
    defaults: tuple[Value, ...] = ()
    keyword_defaults: dict[str, Value] = attrs.Factory(dict)


@attrs.define(eq=False)
class Generator(Value):
    """A generator that has been created. Its code is inlined where it is consumed, around the body of that loop."""

    function: Closure
    variables: dict[str, Value]
    status: CellRef
    site: Site


@attrs.define(eq=False)
class BoundMethod(Value):
    """A method that has been looked up on its owner, and not yet called."""

    owner: Value
    name: str


@attrs.define(eq=False)
class Unusable(Value):
    """A value that machine code could not compute. Any use of it is a trap, with this reason."""

    reason: str


class AttributesNeeded(Exception):
    """The code depends on attributes that states are packed without. The argument has their classes and names."""


class Ignored(Unusable):
    """A value that is not computed, since nothing seems to depend on it, such as a counter or a state's parent.

    `sources` are the attributes of states that it comes from, each as a class and a name.
    """

    def __init__(self, sources: frozenset[tuple[type, str]] = frozenset()) -> None:
        self.sources = sources

    def as_error(self) -> AttributesNeeded:
        return AttributesNeeded(self.sources)

    @property
    def reason(self) -> str:  # type: ignore[override]
        """A use may not become a trap, because Python would not get the true value from a packed state either."""
        raise self.as_error()


def ignored_among(values: Iterable[Value]) -> Ignored | None:
    """Return the value that results from any of these being ignored, or None if none is."""
    sources = [value.sources for value in values if isinstance(value, Ignored)]
    return Ignored(frozenset().union(*sources)) if sources else None


class GeneratorStatus(Value):
    """How far a generator has run: `FRESH`, `BEGUN` or `EXHAUSTED`."""


class OperandStack:
    """The kind of the `Tup` that holds a frame's operand stack between basic blocks."""


class MaybeUnset:
    """The kind of a `Tup` for a variable that only some paths have set. Its items are a flag and the value."""


class Nullable:
    """The kind of a `Tup` for a container or an object that may be None or False instead.

    Its items are a flag, the value if the flag is set, and the constant. A step that uses it splits the path first.
    """


class ModelObject:
    """The base of the classes that stand for Python's own, such as dict and range. `imitates` is that class.

    Python never creates an instance. The compiler represents one as a `Tup` of its `fields`.
    """

    fields: tuple[str, ...]
    imitates: type


def model_imitating(kind: type) -> type[ModelObject]:
    """Return the prelude's model of a built-in class."""
    return next(model for model in ModelObject.__subclasses__() if vars(model).get("imitates") is kind)


class Slice(ModelObject):
    fields = ("start", "stop", "step")
    imitates = slice


class CaughtError(ModelObject):
    """An exception, of which only the class is known. It can be raised and caught, and any other use is a trap."""

    fields = ("<class>",)


NULL = Value()  # CPython's null on the operand stack
UNSET = Value()  # the content of a variable that has no value
KEEP = Value()  # the shape of a part that is the same on all paths, or of the items of a sequence that is always empty
FRESH, EXHAUSTED, BEGUN = GeneratorStatus(), GeneratorStatus(), GeneratorStatus()
NONE, TRUE, FALSE = Const(None), Const(True), Const(False)


def int_type(low: int, high: int) -> str:
    """Return the LLVM type for integers in this range."""
    return "i64" if low >= INT64_MIN and high <= INT64_MAX else "i128"


def is_read_only(site: Site) -> bool:
    return site[:1] in (STATE_SITE, CACHE_SITE)


def is_of_state(site: Site) -> bool:
    return site[:1] == STATE_SITE


def successful(examples: Examples) -> list[Any]:
    return [example for example in examples if example is not FAILED]


def pick_examples(values: Iterable[Any]) -> Examples:
    """Choose `EXAMPLE_COUNT` examples, evenly spaced among the values and including each type and length of tuple."""
    values = successful(list(values))
    chosen = list({len(value) if type(value) is tuple else type(value): value for value in values}.values())[
        :EXAMPLE_COUNT
    ]
    rest = EXAMPLE_COUNT - len(chosen)
    if not values:
        return [FAILED] * EXAMPLE_COUNT
    span = max(len(values), rest)
    return chosen + [values[index * span // rest % len(values)] for index in range(rest)]


def build(kind: type, items: Iterable[Any]) -> Any:
    """Create a string, record or container of this kind from its items."""
    if kind is str:
        return "".join(items)
    if kind is tuple:
        return tuple(items)
    return make(kind, *items) if has_parts(kind) else kind(items)


def _built(kind: type, rows: Iterable[Sequence[Any]]) -> Examples:
    made = []
    for row in rows:
        try:
            made.append(FAILED if id(FAILED) in map(id, row) else build(kind, row))
        except Exception:
            made.append(FAILED)
    return made


def examples_of(value: Value) -> Examples:
    """Return `EXAMPLE_COUNT` examples of the value. Those that are not available are `FAILED`."""
    match value:
        case Int() | Float() | Atom() | Lazy():
            return value.examples
        case Const():
            return [value.value] * EXAMPLE_COUNT
        case Bool():
            return [False, True] * (EXAMPLE_COUNT // 2)
        case Tup() | Vec() if value.built is not None:
            return value.built
        case Tup() if value.items and has_parts(value.kind):
            value.built = _built(value.kind, zip(*map(examples_of, value.items), strict=True))
            return value.built
        case Vec():
            items, lengths = list(examples_of(value.item)) * 8, examples_of(value.length)
            rows = (items[start : start + (1 if length is FAILED else length)] for start, length in enumerate(lengths))
            value.built = _built(value.kind, rows)
            return value.built
        case BitSet():
            return _built(value.kind, (successful(value.members[start : start + 3]) for start in range(EXAMPLE_COUNT)))
    return [FAILED] * EXAMPLE_COUNT


def kind_of(value: Value) -> type | None:
    """Return the value's likely Python type, or None if that varies or is unknown. Resolve a `ListRef` first."""
    match value:
        case Const():
            return type(value.value)
        case Int():
            return int
        case Bool():
            return bool
        case Float():
            return float
        case Atom() | Lazy():
            kinds = {type(example) for example in value.examples if example is not FAILED}
            return kinds.pop() if len(kinds) == 1 else None
        case Tup() | Vec() | BitSet() | MemoryList() | StaticList():
            return value.kind
        case MutableSet():
            return set
        case Generator():
            return GeneratorType
    return None


def origins_of(*values: Value) -> Origins:
    origins = NO_ORIGINS
    for value in values:
        origins |= origins_of(*value.items) if isinstance(value, Tup) else getattr(value, "origins", NO_ORIGINS)
    return origins


def tuple_of(items: Iterable[Value]) -> Value:
    """Return a tuple of these values, folded to a constant if they are all constants."""
    items = tuple(items)
    constants = [item.value for item in items if isinstance(item, Const)]
    return Const(tuple(constants), origins_of(*items)) if len(constants) == len(items) else Tup(items)


def placeholder_for(examples: Iterable[Any]) -> Lazy:
    """Return a value that has only these examples. It can be given to `join`, but never be looked up."""
    return Lazy(id, (), (), pick_examples(examples))


def operation_of(value: Value) -> Const:
    """Return the site and function that made a `Lazy`, or None for any other value."""
    return Const((value.site, value.function) if isinstance(value, Lazy) else None)


def is_small(value: Value) -> bool:
    """Whether the value can be turned back into a Python object, so that Python can fill a table from it."""
    if isinstance(value, Tup):
        return has_parts(value.kind) and all(map(is_small, value.items))
    return isinstance(value, Const | Int | Bool | Float | Atom | Lazy)


def leaves_of(*values: Value) -> tuple[Value, ...]:
    """Return the run-time values that these values are computed from, without repeats."""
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
    """Return the least and greatest value of an `Int`, or of a constant integer."""
    if isinstance(value, Const):
        return int(value.value), int(value.value)
    assert isinstance(value, Int)
    return value.low, value.high


def is_byte(shape: Value) -> bool:
    """Whether a sequence stores each item of this shape in one byte."""
    if isinstance(shape, Int):
        return shape.low >= 0 and shape.high < 256
    return isinstance(shape, Bool) or (isinstance(shape, Atom) and shape.domain.capacity <= 256)
