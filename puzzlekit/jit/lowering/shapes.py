"""The type system: `join` finds one shape that several values can take, and `convert` gives a value that shape.

A conversion that could fail at run time is guarded by a trap. This module also moves sequences into memory, since that
is one of the conversions.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import Any

import attrs

from puzzlekit.frontends.records import fields_of, has_parts, is_compound_number, is_only_fields, parts_of
from puzzlekit.frontends.traits import holds_identity, holds_mutable, lacks_sets
from puzzlekit.jit.lowering import memory
from puzzlekit.jit.lowering.builder import Builder, CannotCompile, RestartPass
from puzzlekit.jit.lowering.lookups import OTHER_SHAPE, any_int, apply, check_pending, force, scalar_shape
from puzzlekit.jit.lowering.memory import HEADER, shape_key
from puzzlekit.jit.runtime.context import MOST_MEMBERS
from puzzlekit.jit.values.abstract import (
    KEEP,
    MAX_LENGTH,
    NO_ORIGINS,
    TRUE,
    UNSET,
    Atom,
    BitSet,
    Bool,
    Const,
    Float,
    GeneratorStatus,
    Int,
    Lazy,
    ListRef,
    MaybeUnset,
    MemoryList,
    MutableSet,
    Nullable,
    Origins,
    StaticList,
    Tup,
    Unusable,
    Value,
    Vec,
    bounds,
    examples_of,
    ignored_among,
    is_byte,
    is_read_only,
    is_small,
    kind_of,
    leaves_of,
    operation_of,
    origins_of,
    pick_examples,
    placeholder_for,
    successful,
)
from puzzlekit.jit.values.domains import DomainFull, Misfit, Surprise

SET_ORDER = "depends on the order of a set"
_MIXED = "keeps values of different types in one variable or list"
_OUT_OF_RANGE = "makes a number far outside the range of those in the sampled states"
_WIDEST_SHUFFLE = 64  # bytes. No common processor has wider vectors, so LLVM's handling of them is little tested.
_FEWEST_SHUFFLED = 4  # items. Fewer are stored one by one.
_MOST_LEAVES_BESIDE_NONE = 4  # of a tuple that shares a domain with None, in place of being `Nullable`
_FIRST_CAPACITY = 32  # items of a list
_CHUNK = 32  # bytes that a loop copies at a time
READ_ONLY = -1  # the capacity of a list that may not be changed
OVERRUN = 128  # the most bytes that are copied without a loop, and so the most that a copy writes past its end


class NoCommonShape(CannotCompile):
    """No one shape suits all the values."""

    def __init__(self) -> None:
        super().__init__(_MIXED)


def operand(value: Value) -> str:
    """Return the LLVM operand for an `Int` or a constant integer."""
    return value.register if isinstance(value, Int) else str(bounds(value)[0])


def fixed_length(value: Value) -> int | None:
    """Return the length of a sequence or record, if it is known or the same in all examples. Otherwise return None."""
    if isinstance(value, Tup | StaticList):
        return len(value.items)
    if isinstance(value, Vec):
        return value.length.value if isinstance(value.length, Const) else None
    kind = kind_of(value)
    if not (has_parts(kind) or kind in (str, list)):
        return None
    lengths = {len(parts_of(example) if has_parts(kind) else example) for example in successful(examples_of(value))}
    return lengths.pop() if len(lengths) == 1 else None


def _checked_parts(value: Any, kind: Any, length: int, operation: Any) -> Sequence[Any]:
    if type(value) is not kind:
        raise Surprise(operation, value)
    items = parts_of(value) if has_parts(kind) else value
    if len(items) != length or not is_only_fields(value):
        raise Surprise(operation, value)
    return items


def _nth(parts: Sequence[Any], index: int) -> Any:
    return parts[index]


def parts(b: Builder, value: Value, kind: type, length: int) -> Sequence[Value]:
    """Return the items of a sequence or record, with a guard that it has this kind and length."""
    if isinstance(value, Tup | StaticList | Vec) and value.kind is not kind:
        raise CannotCompile(OTHER_SHAPE)
    if isinstance(value, Tup | StaticList):
        if len(value.items) != length:
            raise CannotCompile(OTHER_SHAPE)
        return value.items
    if isinstance(value, Vec):
        if value.unordered and length > 1:
            raise CannotCompile(SET_ORDER)
        if bounds(value.length) != (length, length):
            b.require(b.emit(f"icmp eq i64 {operand(value.length)}, {length}"), OTHER_SHAPE)
        return [item_at(b, value, Const(index)) for index in range(length)]
    if (value, kind, length) not in b.path.cache:
        whole = apply(b, _checked_parts, value, Const(kind), Const(length), operation_of(value), only_reads=True)
        b.path.cache[value, kind, length] = [
            apply(b, _nth, whole, Const(index), is_total=True) for index in range(length)
        ]
    return b.path.cache[value, kind, length]  # type: ignore[no-any-return]


def item_at(b: Builder, vector: Vec, index: Value) -> Value:
    """Load an item, with no bounds check. A second load returns the same value, so that lookups on it are fused."""
    key = vector, operand(index)
    if key not in b.path.cache:
        position = index.value if isinstance(index, Const) else operand(index)
        b.path.cache[key] = item = memory.load_item(b, vector.data, position, vector.item)
        if isinstance(position, int) and vector.kind in (tuple, str):  # a list's memory may change after the load
            b.sources[item] = vector, position
    return b.path.cache[key]  # type: ignore[no-any-return]


def _example_parts(value: Value, length: int) -> Sequence[Value]:
    if isinstance(value, Tup | StaticList):
        return value.items
    if isinstance(value, Const):
        return [Const(part, value.origins) for part in parts_of(value.value)]
    return [
        placeholder_for(parts_of(example)[index] for example in successful(examples_of(value)))
        for index in range(length)
    ]


def _example_items(value: Value) -> Sequence[Value]:
    if isinstance(value, Vec | MemoryList):
        return [value.item]
    if isinstance(value, Tup | StaticList):
        return value.items
    items = [item for example in successful(examples_of(value)) for item in example]
    if items and all(type(item) is int and 0 <= item < 256 for item in items):
        return [Int("", 0, 255, pick_examples(items))]
    return [placeholder_for(items)] if items else []


def members_of(b: Builder, value: Value) -> Sequence[Any]:
    """Return examples of a set's members."""
    if isinstance(value, MutableSet):
        return pick_examples(member for site in value.sites for member in b.context.members.get(site, ()))
    if isinstance(value, BitSet):
        return value.members
    return pick_examples(member for example in successful(examples_of(value)) for member in example)


def is_compact(value: Value) -> bool:
    """Whether the value is better kept as one code than as a register for each part, because one lookup gives it."""
    leaves = leaves_of(value)
    if not is_small(value) or len(leaves) > 1 or is_compound_number(kind_of(value)) or Float in map(type, leaves):
        return False
    return not any(map(holds_mutable, successful(examples_of(value))))


def join(b: Builder, values: Sequence[Value], *, strict: bool = False) -> Value:
    """Return a shape that all the values can be converted to. Raises NoCommonShape if there is none.

    Small values of different types can always share a domain, but not if `strict` is set.
    """
    if unusable := [value for value in values if isinstance(value, Unusable)]:
        return ignored_among(unusable) or unusable[0]
    kinds = set(map(kind_of, values))
    kind = next(iter(kinds)) if len(kinds) == 1 else None
    classes = set(map(type, values))
    if MaybeUnset in kinds or any(value is UNSET for value in values):
        inner = [
            value.items[1] if isinstance(value, Tup) and value.kind is MaybeUnset else value
            for value in values
            if value is not UNSET
        ]
        return Tup((Bool(""), join(b, [b.resolved(value) for value in inner])), MaybeUnset)
    if nullable := _join_nullable(b, values, strict=strict):
        return nullable
    if classes & {MemoryList, StaticList, MutableSet}:
        return _join_mutable(b, values, kind)
    examples = pick_examples(chain.from_iterable(map(examples_of, values)))
    if kind is int:
        shapes = [scalar_shape(b, value) for value in values]
        spans = [bounds(shape if isinstance(shape, Int) else any_int(b, ())) for shape in shapes]
        return Int("", min(low for low, _ in spans), max(high for _, high in spans), examples)
    if kind is bool:
        return Bool("")
    if kind is float:
        return Float("", examples)
    if kind and is_compound_number(kind):
        count = len(fields_of(kind) or ())
        columns = zip(*(_example_parts(value, count) for value in values), strict=True)
        return Tup(tuple(join(b, column) for column in columns), kind)
    if kind in (set, frozenset):
        members = pick_examples(member for value in values for member in members_of(b, value))
        return BitSet("", members, kind, origins_of(*values))
    lengths = set(map(fixed_length, values))
    are_small = all(map(is_small, values))
    is_coded = are_small and (Atom in classes or (Lazy in classes and Tup not in classes))
    if kind in (tuple, str, list) and (Vec in classes or (Tup in classes and len(lengths) > 1 and not is_coded)):
        return _join_vectors(b, values, kind)
    if Tup in classes and kind and len(lengths) == 1 and not (is_coded or all(map(is_compact, values))):
        columns = zip(*(_example_parts(value, *lengths) for value in values), strict=True)  # type: ignore[arg-type]
        return Tup(tuple(join(b, [b.resolved(part) for part in column], strict=strict) for column in columns), kind)
    if not are_small or (strict and len(kinds) > 1 and None not in kinds):
        raise NoCommonShape
    general = b.context.domain_for(examples)
    if not general.by_address and (len(kinds) == 1 or general.promise_if_all(lacks_sets)):
        for value in values:  # an atom that keeps its domain needs no conversion
            if isinstance(value, Atom) and all(map(value.domain.admits, successful(examples))):
                return Atom("", value.domain, examples, origins_of(*values))
    return Atom("", general, examples, origins_of(*values))


def _is_null(value: Value) -> bool:
    """Whether the value is None or False, the two ways in which code says that there is no result."""
    return isinstance(value, Const) and (value.value is None or value.value is False)


def _join_nullable(b: Builder, values: Sequence[Value], *, strict: bool) -> Value | None:
    """Return a `Nullable` shape, if None or False meets values that are too many to have a code each."""
    joined = [value for value in values if isinstance(value, Tup) and value.kind is Nullable]
    nulls = [*filter(_is_null, values), *(value.items[2] for value in joined)]
    others = [value for value in values if not _is_null(value) and value not in joined]
    if not nulls or len({null.value for null in nulls if isinstance(null, Const)}) > 1:
        if joined:
            raise NoCommonShape
        return None
    suit_codes = [is_small(value) and len(leaves_of(value)) <= _MOST_LEAVES_BESIDE_NONE for value in others]
    if not joined and (strict or not others or any(suit_codes)):
        return None
    present = join(b, [*others, *(value.items[1] for value in joined)], strict=strict)
    return present if isinstance(present, Unusable) else Tup((Bool(""), present, nulls[0]), Nullable)


def _join_vectors(b: Builder, values: Sequence[Value], kind: type) -> Vec:
    spans = [bounds(value.length) if isinstance(value, Vec) else _length_bounds(value) for value in values]
    low, high = min(low for low, _ in spans), max(high for _, high in spans)
    lengths = pick_examples(len(example) for value in values for example in successful(examples_of(value)))
    unordered = any(isinstance(value, Vec) and value.unordered for value in values)
    items = [item for value in values if kind is not str for item in _example_items(value)]
    item = letter_shape(b) if kind is str else item_shape(b, items)
    length = Const(low) if low == high else Int("", low, high, lengths)
    return Vec("", length, item, kind, unordered, origins_of(*values))


def _length_bounds(value: Value) -> tuple[int, int]:
    if isinstance(value, Tup | Const):
        length = len(value.items if isinstance(value, Tup) else value.value)
        return length, length
    return 0, MAX_LENGTH


def letter_shape(b: Builder) -> Atom:
    return Atom("", b.context.letters, pick_examples(b.context.letters.values or "a"))


def _join_mutable(b: Builder, values: Sequence[Value], kind: type | None) -> Value:
    if kind is None:
        raise NoCommonShape
    if constants := [value for value in values if not isinstance(value, MemoryList | StaticList | MutableSet)]:
        if origins_of(*constants) <= b.feedback.native:
            raise NoCommonShape
        b.build_natively(origins_of(*constants), _MIXED)
    sites = NO_ORIGINS.union(*({value.site} if isinstance(value, StaticList) else value.sites for value in values))  # type: ignore[attr-defined]
    if kind is set:
        return MutableSet("", sites)
    items = [b.context.items[site] for site in sites if site in b.context.items]
    items += [item for value in values for item in _example_items(value)]
    return MemoryList(
        "",
        item_shape(b, items),
        sites,
        kind,
        any(isinstance(value, MemoryList) and value.unordered for value in values),
    )


def item_shape(b: Builder, items: Iterable[Value]) -> Value:
    """Return the shape in which a sequence in memory holds these items. An integer takes a byte or whole words."""
    items = [b.resolved(item) for item in items if item is not KEEP]
    return _storable(b, join(b, items)) if items else KEEP


def _storable(b: Builder, shape: Value) -> Value:
    if isinstance(shape, Unusable):
        raise CannotCompile(shape.reason)
    if isinstance(shape, Int) and not is_byte(shape):
        wide = any_int(b, shape.examples)
        return shape if shape.low < wide.low or shape.high > wide.high else wide
    if isinstance(shape, Int):
        return Int("", 0, 255, shape.examples)
    if isinstance(shape, Tup):
        return Tup(tuple(_storable(b, item) for item in shape.items), shape.kind)
    return shape


def convert(b: Builder, value: Value, shape: Value) -> Value:
    """Return the value in this shape. A run-time value that does not fit the shape causes a trap."""
    if shape is KEEP:
        return value
    if isinstance(shape, Unusable | Const | GeneratorStatus):
        return shape
    if isinstance(value, Unusable):
        raise CannotCompile(value.reason)
    if isinstance(shape, Tup) and shape.kind in (MaybeUnset, Nullable):
        return _as_flagged(b, value, shape)
    if isinstance(shape, MemoryList):
        return _as_list(b, value, shape)
    value = b.resolved(value)
    if isinstance(shape, Tup | StaticList):
        pairs = zip(parts(b, value, shape.kind, len(shape.items)), shape.items, strict=True)
        return attrs.evolve(shape, items=tuple(convert(b, *pair) for pair in pairs))
    if isinstance(value, Const):
        return _constant(b, value, shape)
    if isinstance(shape, Vec) and isinstance(value, Vec | Tup):
        return _as_vector(b, value, shape)
    if type(value) is type(shape):
        if isinstance(value, Int) and isinstance(shape, Int):
            return narrowed(b, value, shape)
        if isinstance(value, Bool | MutableSet) or shape_key(value) == shape_key(shape):
            return value
    if isinstance(value, Vec) and value.unordered:
        raise CannotCompile(SET_ORDER)
    if isinstance(shape, MutableSet) or (
        type(value) in (Int, Bool, Float, BitSet, Vec) and not isinstance(shape, Atom)
    ):
        raise CannotCompile(OTHER_SHAPE)
    return force(b, value, shape)


def _as_flagged(b: Builder, value: Value, shape: Tup) -> Value:
    """Convert to a `MaybeUnset` or a `Nullable`. Where the flag is clear, the other registers hold zeros."""
    flag_shape, inner, *null = shape.items
    if value is UNSET or (null and _is_null(value)):
        if null and shape_key(value) != shape_key(null[0]):
            raise CannotCompile(OTHER_SHAPE)
        return memory.from_registers(b, shape, map(memory.zero, memory.types(b.context, shape)))
    if not (isinstance(value, Tup) and value.kind is shape.kind):
        return Tup((convert(b, TRUE, flag_shape), convert(b, value, inner), *null), shape.kind)
    flag, present, *own_null = value.items
    if list(map(shape_key, own_null)) != list(map(shape_key, null)):
        raise CannotCompile(OTHER_SHAPE)
    assert isinstance(flag, Bool)
    if shape_key(present) != shape_key(inner):
        present = _converted_if(b, flag, present, inner)
    return Tup((flag, present, *null), shape.kind)


def _converted_if(b: Builder, flag: Bool, value: Value, shape: Value) -> Value:
    """Convert the value only where the flag is set, as a conversion could read through a pointer that is zero."""
    check_pending(b)
    _, skipping = b.branch(flag.register)
    registers = memory.registers(convert(b, value, shape), shape)
    check_pending(b)
    converting = b.path.block
    b.jump(b.new_block())
    skipping.block.lines.append(f"br label %{b.path.block.label}")
    b.path.cache = skipping.cache
    phis = [
        b.emit(f"phi {kind} [{register}, %{converting.label}], [{memory.zero(kind)}, %{skipping.block.label}]")
        for kind, register in zip(memory.types(b.context, shape), registers, strict=True)
    ]
    return memory.from_registers(b, shape, iter(phis))


def _constant(b: Builder, value: Const, shape: Value) -> Value:
    if value.origins and b.loop_depth and holds_identity(value.value):  # Python would create one in each iteration
        raise CannotCompile("creates objects in a loop, and their class compares them by identity")
    if isinstance(shape, BitSet) and kind_of(value) is shape.kind and len(value.value) > MOST_MEMBERS:
        raise CannotCompile(f"uses a set of {len(value.value):,} members in a way that does not compile")
    try:
        data = memory.encode(b.context, shape, value.value)
    except DomainFull:
        raise
    except Misfit:
        raise CannotCompile(OTHER_SHAPE) from None
    if isinstance(shape, Vec):
        address = memory.pointer(int.from_bytes(data[:8], "little"))
        return attrs.evolve(shape, data=address, length=convert(b, Const(len(value.value)), shape.length))
    if isinstance(shape, Float):
        return Float(memory.float_literal(value.value), examples_of(value))
    number = int.from_bytes(data, "little", signed=True)
    return memory.from_registers(b, shape, iter([str(number)]))


def narrowed(b: Builder, value: Int, shape: Int, remedy: Any = None) -> Int:
    """Convert the integer to the shape's range and type, with guards on the bounds that could be exceeded."""
    for test, limit, is_certain in (
        ("sge", shape.low, value.low >= shape.low),
        ("sle", shape.high, value.high <= shape.high),
    ):
        if not is_certain:
            if not value.low <= limit <= value.high:
                raise CannotCompile(_OUT_OF_RANGE, remedy)
            holds = b.emit(f"icmp {test} {value.type} {value.register}, {limit}")
            b.require(holds, _OUT_OF_RANGE, remedy)
    return Int(b.resize(value.register, value.type, shape.type, "sext"), shape.low, shape.high, value.examples)


def have_same_encoding(stored: Value, wanted: Value) -> bool:
    """Whether items that are stored in the shape `stored` can be read in the shape `wanted`."""
    if isinstance(stored, Int) and isinstance(wanted, Int) and is_byte(stored) and is_byte(wanted):
        return wanted.low <= stored.low and stored.high <= wanted.high
    return shape_key(stored) == shape_key(wanted)


def _as_vector(b: Builder, value: Vec | Tup, shape: Vec) -> Vec:
    if value.kind is not shape.kind:
        raise CannotCompile(OTHER_SHAPE)
    length = value.length if isinstance(value, Vec) else Const(len(value.items))
    if isinstance(shape.length, Const) and bounds(length) != bounds(shape.length):
        b.require(b.emit(f"icmp eq i64 {operand(length)}, {shape.length.value}"), OTHER_SHAPE)
    if isinstance(value, Vec) and value.unordered and not shape.unordered:
        b.require(b.emit(f"icmp ule i64 {operand(length)}, 1"), SET_ORDER)
    fitted = convert(b, length, shape.length)
    if isinstance(value, Vec) and have_same_encoding(value.item, shape.item):
        return attrs.evolve(shape, data=value.data, length=fitted)
    data = allocate_items(b, length, shape.item)
    write_items(b, data, value, shape.item)
    return attrs.evolve(shape, data=data, length=fitted)


def allocate_items(b: Builder, count: Value, item: Value) -> str:
    size = memory.item_bytes(b.context, item)
    if isinstance(count, Const):
        return b.allocate(count.value * size)
    return b.allocate(b.emit(f"mul i64 {operand(count)}, {size}"), bounds(count)[1] * size)


def write_items(b: Builder, data: str, source: Vec | Tup | StaticList, item: Value) -> None:
    """Store the source's items at `data`, in the shape `item`. It may write up to `OVERRUN` bytes past their end."""
    if not isinstance(source, Vec):
        shuffled = _shuffle(b, data, source.items, item)
        for position, part in enumerate(source.items):
            if position not in shuffled:
                memory.store_item(b, data, position, convert(b, part, item), item)
    elif have_same_encoding(source.item, item):
        copy_items(b, data, source.data, source.length, item)
    elif source.item is not KEEP:
        with b.counting(operand(source.length)) as index:
            loaded = memory.load_item(b, source.data, index, source.item)
            memory.store_item(b, data, index, convert(b, loaded, item), item)


def _shuffle(b: Builder, data: str, items: Sequence[Value], shape: Value) -> Collection[int]:
    """Store with vector shuffles the items that were loaded from one sequence of bytes, and return their indices.

    A move that permutes a tuple then takes a few instructions, in place of a load and a store for each item.
    """
    sources = {index: b.sources[item] for index, item in enumerate(items) if item in b.sources}
    vector = next(iter(sources.values()))[0] if sources else None
    taken = {index: origin for index, (source, origin) in sources.items() if source is vector}
    if len(taken) < _FEWEST_SHUFFLED or not (vector and is_byte(shape) and have_same_encoding(vector.item, shape)):
        return ()
    width = chunk_width(max(len(items), max(taken.values()) + 1))
    if width <= _WIDEST_SHUFFLE:
        _write_shuffled(b, data, [vector.data], [taken.get(index, index) for index in range(width)])
        return taken
    written: list[int] = []
    width = _WIDEST_SHUFFLE // 2
    for first in range(0, len(items), width):  # each chunk of the result may draw on two chunks of the vector
        wanted = {index: taken[index] for index in range(first, first + width) if index in taken}
        chunks = [chunk for chunk, _ in Counter(origin // width for origin in wanted.values()).most_common(2)]
        origins = {
            index: chunks.index(origin // width) * width + origin % width
            for index, origin in wanted.items()
            if origin // width in chunks
        }
        if origins:
            addresses = [b.offset(vector.data, chunk * width) for chunk in chunks]
            mask = [origins.get(index, 0) for index in range(first, first + width)]
            _write_shuffled(b, b.offset(data, first), addresses, mask)
        written += origins
    return set(written)


def _write_shuffled(b: Builder, target: str, sources: Sequence[str], indices: Sequence[int]) -> None:
    """Store the bytes at these indices of one or two concatenated sources. Each source is as long as the result."""
    kind = f"<{len(indices)} x i8>"
    mask = ", ".join(f"i32 {index}" for index in indices)
    loaded = [b.emit(f"load {kind}, ptr {source}, align 1{memory.ITEM}") for source in sources]
    first, second = [*loaded, "zeroinitializer"][:2]
    shuffled = b.emit(f"shufflevector {kind} {first}, {kind} {second}, <{len(indices)} x i32> <{mask}>")
    b.write(f"store {kind} {shuffled}, ptr {target}, align 1{memory.ITEM}")


def copy_items(b: Builder, target: str, source: str, count: Value, item: Value) -> None:
    """Copy items in whole chunks. It may write up to `OVERRUN` bytes past their end."""
    size = memory.item_bytes(b.context, item)

    def copy(offset: object, width: int) -> None:
        chunk = b.emit(f"load <{width} x i8>, ptr {b.offset(source, offset)}, align 1{memory.ITEM}")
        b.write(f"store <{width} x i8> {chunk}, ptr {b.offset(target, offset)}, align 1{memory.ITEM}")

    most = bounds(count)[1] * size
    if most <= OVERRUN:
        copy(0, chunk_width(most))
        return
    with b.counting(b.emit(f"mul i64 {operand(count)}, {size}"), _CHUNK) as offset:
        copy(offset, _CHUNK)


def chunk_width(size: int) -> int:
    """Return the width of a vector that holds this many bytes: a power of two, and at least 8."""
    return max(8, 1 << (size - 1).bit_length())


def agree_on_items(b: Builder, sites: Origins, wanted: Sequence[Value]) -> Value:
    """Widen the item shape of all lists created at these sites until it can hold `wanted`, and return it."""
    earlier = [b.context.items[site] for site in sites if site in b.context.items]
    shape = item_shape(b, [*earlier, *wanted])
    b.context.items.update(dict.fromkeys(sites, shape))
    return shape


def in_memory(b: Builder, value: Value, wanted: Sequence[Value] = ()) -> MemoryList:
    """Return the list in memory, after moving it there if necessary. `wanted` are items that it will have to hold."""
    content = b.resolved(value)
    if isinstance(content, MemoryList):
        return content
    if not isinstance(content, StaticList):
        raise NoCommonShape
    sites = frozenset({content.site})
    item = agree_on_items(b, sites, [*content.items, *wanted])
    capacity = max(_FIRST_CAPACITY, len(content.items))
    made = new_list(b, item, sites, content.kind, Const(len(content.items)), Const(capacity))
    write_items(b, b.emit(f"load ptr, ptr {made.address}{HEADER}"), content, item)
    if isinstance(value, ListRef):
        b.path.slots[value.key] = made
    return made


def new_list(b: Builder, item: Value, sites: Origins, kind: type, length: Value, capacity: Value) -> MemoryList:
    """Allocate a list. It is padded, because a write may overrun its end after other things have been allocated."""
    size = memory.item_bytes(b.context, item)
    if isinstance(capacity, Const):
        data = b.allocate(capacity.value * size + OVERRUN)
    else:
        item_bytes = b.emit(f"mul i64 {operand(capacity)}, {size}")
        data = b.allocate(b.emit(f"add i64 {OVERRUN}, {item_bytes}"))
    header = b.allocate(3 * 8)
    if all(map(is_read_only, sites)):
        capacity = Const(READ_ONLY)
    for index, field in enumerate([f"ptr {data}", f"i64 {operand(length)}", f"i64 {operand(capacity)}"]):
        b.write(f"store {field}, ptr {b.offset(header, 8 * index)}{HEADER}")
    return MemoryList(header, item, sites, kind)


def _as_list(b: Builder, value: Value, shape: MemoryList) -> MemoryList:
    wanted = agree_on_items(b, shape.sites, [shape.item])
    made = in_memory(b, value)
    if isinstance(value, ListRef):
        if made.unordered:
            raise CannotCompile(SET_ORDER)
        b.context.escaped |= made.sites
    if not shape_key(made.item) == shape_key(wanted) == shape_key(shape.item):
        agree_on_items(b, shape.sites | made.sites, [made.item])
        raise RestartPass
    return attrs.evolve(shape, address=made.address)


def materialise(b: Builder, value: Value) -> Value:
    """Convert a small value to a form that instructions work on: a number, a set of bits or a sequence in memory."""
    kind = kind_of(value)
    if not isinstance(value, Const | Atom | Lazy | Tup):
        return value
    if kind in (int, bool):
        if isinstance(value, Const):
            return value
        return convert(b, value, any_int(b, examples_of(value)) if kind is int else Bool(""))
    if kind in (set, frozenset):
        return convert(b, value, BitSet("", members_of(b, value), kind, origins_of(value)))
    if kind in (tuple, str, list):
        if (value, Vec) not in b.path.cache:
            b.path.cache[value, Vec] = convert(b, value, _join_vectors(b, [value], kind))
        return b.path.cache[value, Vec]  # type: ignore[no-any-return]
    return value
