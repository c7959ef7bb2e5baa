"""Finds one shape for several values, and converts them to it."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import attrs

from puzzlekit.compiler.native import memory
from puzzlekit.compiler.native.builder import Builder, Refusal, Restart
from puzzlekit.compiler.native.domains import Full, Misfit
from puzzlekit.compiler.native.lookups import any_int, apply, force, scalar_shape
from puzzlekit.compiler.native.memory import HEADER, outline
from puzzlekit.compiler.native.records import has_parts, is_only_fields, parts_of
from puzzlekit.compiler.native.traits import holds_identity, holds_mutable, lacks_sets
from puzzlekit.compiler.native.values import (
    KEEP,
    LONGEST,
    NOWHERE,
    TRUE,
    UNSET,
    Atom,
    Bool,
    Const,
    Int,
    Items,
    Lazy,
    List,
    Maybe,
    MutableSet,
    Origins,
    Ref,
    Set,
    Status,
    Tup,
    Unusable,
    Value,
    Vec,
    bounds,
    examples_of,
    imagined,
    is_byte,
    is_small,
    kind_of,
    known,
    leaves_of,
    origins_of,
    spread,
)

ORDER = "depends on the order of a set"
_MIXED = "mixes values of different kinds in one variable or list"
_OTHER_SHAPE = "makes a value of an unexpected shape"
_WIDEST_SHUFFLE = 64  # bytes. No common processor has wider vectors, so LLVM's handling of them is little tested.
_FIRST_CAPACITY = 32  # items of a list


class Mismatch(Refusal):
    def __init__(self) -> None:
        super().__init__(_MIXED)


def operand(value: Value) -> str:
    """Of an `Int`, or of a `Const` that is one."""
    return value.register if isinstance(value, Int) else str(bounds(value)[0])


def fixed_length(value: Value) -> int | None:
    """Of a tuple, record or string, as far as the examples show."""
    if isinstance(value, Tup | Items):
        return len(value.items)
    if isinstance(value, Vec):
        return value.length.value if isinstance(value.length, Const) else None
    if not (has_parts(kind := kind_of(value)) or kind in (str, list)):
        return None
    lengths = {len(parts_of(one) if has_parts(kind) else one) for one in known(examples_of(value))}
    return lengths.pop() if len(lengths) == 1 else None


def _checked_parts(value: Any, kind: Any, length: int) -> Sequence[Any]:
    if type(value) is not kind or len(parts := parts_of(value) if has_parts(kind) else value) != length:
        raise Misfit
    if not is_only_fields(value):
        raise Misfit
    return parts


def _nth(parts: Sequence[Any], at: int) -> Any:
    return parts[at]


def parts(b: Builder, value: Value, kind: type, length: int) -> Sequence[Value]:
    """Of a value that is expected to be of this kind and length."""
    if isinstance(value, Tup | Items | Vec) and value.kind is not kind:
        raise Refusal(_OTHER_SHAPE)
    if isinstance(value, Tup | Items):
        if len(value.items) != length:
            raise Refusal(_OTHER_SHAPE)
        return value.items
    if isinstance(value, Vec):
        if value.unordered and length > 1:
            raise Refusal(ORDER)
        if bounds(value.length) != (length, length):
            b.require(b.emit(f"icmp eq i64 {operand(value.length)}, {length}"), _OTHER_SHAPE)
        return [item_at(b, value, Const(at)) for at in range(length)]
    if (value, kind, length) not in b.path.known:
        whole = apply(b, _checked_parts, value, Const(kind), Const(length), only_reads=True)
        b.path.known[value, kind, length] = [apply(b, _nth, whole, Const(at), is_total=True) for at in range(length)]
    return b.path.known[value, kind, length]  # type: ignore[no-any-return]


def item_at(b: Builder, vector: Vec, index: Value) -> Value:
    """Without a check of the index. The same item is the same value, so that look-ups on it fuse."""
    key = vector, operand(index)
    if key not in b.path.known:
        at = index.value if isinstance(index, Const) else operand(index)
        b.path.known[key] = item = memory.load_item(b, vector.data, at, vector.item)
        if isinstance(at, int) and vector.kind in (tuple, str):  # as a list's memory may change
            b.sources[item] = vector, at
    return b.path.known[key]  # type: ignore[no-any-return]


def _imagined_parts(value: Value, length: int) -> Sequence[Value]:
    if isinstance(value, Tup | Items):
        return value.items
    if isinstance(value, Const):
        return [Const(part, value.origins) for part in parts_of(value.value)]
    return [imagined(parts_of(one)[at] for one in known(examples_of(value))) for at in range(length)]


def _imagined_items(value: Value) -> Sequence[Value]:
    if isinstance(value, Vec | List):
        return [value.item]
    if isinstance(value, Tup | Items):
        return value.items
    items = [item for one in known(examples_of(value)) for item in one]
    if items and all(type(item) is int and 0 <= item < 256 for item in items):
        return [Int("", 0, 255, spread(items))]
    return [imagined(items)] if items else []


def members_of(b: Builder, value: Value) -> Sequence[Any]:
    """Examples of a set's members."""
    if isinstance(value, MutableSet):
        return spread(one for site in value.sites for one in b.context.members.get(site, ()))
    return value.members if isinstance(value, Set) else spread(x for one in known(examples_of(value)) for x in one)


def is_compact(value: Value) -> bool:
    """Whether one code serves better than a register for each part, as it can be looked up at once."""
    return is_small(value) and len(leaves_of(value)) <= 1 and not any(map(holds_mutable, known(examples_of(value))))


def join(b: Builder, values: Sequence[Value], *, strict: bool = False) -> Value:
    """A shape that all can take. If it is `strict`, values of different types are not forced into one domain."""
    if unusable := [value for value in values if isinstance(value, Unusable)]:
        return unusable[0]
    kinds = set(map(kind_of, values))
    kind, classes = next(iter(kinds)) if len(kinds) == 1 else None, set(map(type, values))
    examples = spread(example for value in values for example in examples_of(value))
    if Maybe in kinds or any(value is UNSET for value in values):
        inner = [v.items[1] if isinstance(v, Tup) and v.kind is Maybe else v for v in values if v is not UNSET]
        return Tup((Bool(""), join(b, [b.resolved(value) for value in inner])), Maybe)
    if classes & {List, Items, MutableSet}:
        return _join_mutable(b, values, kind)
    if kind is int:
        shapes = [scalar_shape(b, value) for value in values]
        spans = [bounds(shape if isinstance(shape, Int) else any_int(b, ())) for shape in shapes]
        return Int("", min(low for low, _ in spans), max(high for _, high in spans), examples)
    if kind is bool:
        return Bool("")
    if kind in (set, frozenset):
        return Set("", spread(x for value in values for x in members_of(b, value)), kind, origins_of(*values))
    lengths, are_small = set(map(fixed_length, values)), all(map(is_small, values))
    is_coded = are_small and (Atom in classes or (Lazy in classes and Tup not in classes))
    if kind in (tuple, str, list) and (Vec in classes or (Tup in classes and len(lengths) > 1 and not is_coded)):
        return _join_vectors(b, values, kind)
    if Tup in classes and kind and len(lengths) == 1 and not (is_coded or all(map(is_compact, values))):
        columns = zip(*(_imagined_parts(value, *lengths) for value in values), strict=True)  # type: ignore[arg-type]
        return Tup(tuple(join(b, [b.resolved(part) for part in column], strict=strict) for column in columns), kind)
    if not are_small or (strict and len(kinds) > 1 and None not in kinds):
        raise Mismatch
    domains = [value.domain for value in values if isinstance(value, Atom)]
    general = b.context.domain_for(examples)
    suits = not general.by_address and (len(kinds) == 1 or general.promise_if_all(lacks_sets))
    domain = next((one for one in domains if suits and all(map(one.admits, known(examples)))), general)
    return Atom("", domain, examples, origins_of(*values))


def _join_vectors(b: Builder, values: Sequence[Value], kind: type) -> Vec:
    spans = [bounds(v.length) if isinstance(v, Vec) else _length_bounds(v) for v in values]
    low, high = min(low for low, _ in spans), max(high for _, high in spans)
    lengths = spread(len(one) for value in values for one in known(examples_of(value)))
    unordered = any(isinstance(value, Vec) and value.unordered for value in values)
    items = [item for value in values if kind is not str for item in _imagined_items(value)]
    item = letter_shape(b) if kind is str else item_shape(b, items)
    length = Const(low) if low == high else Int("", low, high, lengths)
    return Vec("", length, item, kind, unordered, origins_of(*values))


def _length_bounds(value: Value) -> tuple[int, int]:
    if isinstance(value, Tup | Const):
        return (len(value.items if isinstance(value, Tup) else value.value),) * 2
    return 0, LONGEST


def letter_shape(b: Builder) -> Atom:
    return Atom("", b.context.letters, spread(b.context.letters.values or "a"))


def _join_mutable(b: Builder, values: Sequence[Value], kind: type | None) -> Value:
    if kind is None:
        raise Mismatch
    if constants := [value for value in values if not isinstance(value, List | Items | MutableSet)]:
        if origins_of(*constants) <= b.hints.native:
            raise Mismatch
        b.build_natively(origins_of(*constants), _MIXED)
    sites = NOWHERE.union(*({v.site} if isinstance(v, Items) else v.sites for v in values))  # type: ignore[attr-defined]
    if kind is set:
        return MutableSet("", sites)
    items = [b.context.items[site] for site in sites if site in b.context.items]
    items += [item for value in values for item in _imagined_items(value)]
    return List("", item_shape(b, items), sites, kind, any(isinstance(v, List) and v.unordered for v in values))


def item_shape(b: Builder, items: Iterable[Value]) -> Value:
    """For a sequence in memory. Its integers take a byte or a word."""
    items = [b.resolved(item) for item in items if item is not KEEP]
    return _storable(b, join(b, items)) if items else KEEP


def _storable(b: Builder, shape: Value) -> Value:
    if isinstance(shape, Unusable):
        raise Refusal(shape.reason)
    if isinstance(shape, Int) and not is_byte(shape):
        wide = any_int(b, shape.examples)
        return shape if shape.low < wide.low or shape.high > wide.high else wide
    if isinstance(shape, Int):
        return Int("", 0, 255, shape.examples)
    if isinstance(shape, Tup):
        return Tup(tuple(_storable(b, item) for item in shape.items), shape.kind)
    return shape


def convert(b: Builder, value: Value, shape: Value) -> Value:
    """A state in which the value does not fit is handed to Python."""
    if shape is KEEP:
        return value
    if isinstance(shape, Unusable | Const | Status):
        return shape
    if isinstance(value, Unusable):
        raise Refusal(value.reason)
    if isinstance(shape, Tup) and shape.kind is Maybe:
        if value is UNSET:
            zeros = ("null" if kind == "ptr" else "0" for kind in memory.types(b.context, shape))
            return memory.rebuilt(b, shape, zeros)
        value = value if isinstance(value, Tup) and value.kind is Maybe else Tup((TRUE, value), Maybe)
    if isinstance(shape, List):
        return _as_list(b, value, shape)
    value = b.resolved(value)
    if isinstance(shape, Tup | Items):
        pairs = zip(parts(b, value, shape.kind, len(shape.items)), shape.items, strict=True)
        return attrs.evolve(shape, items=tuple(convert(b, *pair) for pair in pairs))
    if isinstance(value, Const):
        return _constant(b, value, shape)
    if isinstance(shape, Vec) and isinstance(value, Vec | Tup):
        return _as_vector(b, value, shape)
    if type(value) is type(shape):
        if isinstance(value, Int) and isinstance(shape, Int):
            return narrowed(b, value, shape)
        if isinstance(value, Bool | MutableSet) or outline(value) == outline(shape):
            return value
    if isinstance(value, Vec) and value.unordered:
        raise Refusal(ORDER)
    if isinstance(shape, MutableSet) or (type(value) in (Int, Bool, Set, Vec) and not isinstance(shape, Atom)):
        raise Refusal(_OTHER_SHAPE)
    return force(b, value, shape)


def _constant(b: Builder, value: Const, shape: Value) -> Value:
    if value.origins and b.loop_depth and holds_identity(value.value):  # it may stand for one object in each turn
        raise Refusal("keeps a new object that is equal only to itself")
    try:
        data = memory.encode(b.context, shape, value.value)
    except Full:
        raise
    except Misfit:
        raise Refusal(_OTHER_SHAPE) from None
    if isinstance(shape, Vec):
        address = memory.pointer(int.from_bytes(data[:8], "little"))
        return attrs.evolve(shape, data=address, length=convert(b, Const(len(value.value)), shape.length))
    number = int.from_bytes(data, "little", signed=True)
    return memory.rebuilt(b, shape, iter([str(number)]))


def narrowed(b: Builder, value: Int, shape: Int, remedy: Any = None) -> Int:
    """The number in the shape's range and type."""
    for test, limit, is_certain in (
        ("sge", shape.low, value.low >= shape.low),
        ("sle", shape.high, value.high <= shape.high),
    ):
        if not is_certain:
            if not value.low <= limit <= value.high:
                raise Refusal("makes a number outside its expected range", remedy)
            holds = b.emit(f"icmp {test} {value.type} {value.register}, {limit}")
            b.require(holds, "makes a number outside its expected range", remedy)
    return Int(b.resize(value.register, value.type, shape.type, "sext"), shape.low, shape.high, value.examples)


def lie_alike(one: Value, other: Value) -> bool:
    """Whether items of the first shape can be read as items of the second."""
    if isinstance(one, Int) and isinstance(other, Int) and is_byte(one) and is_byte(other):
        return other.low <= one.low and one.high <= other.high
    return outline(one) == outline(other)


def _as_vector(b: Builder, value: Vec | Tup, shape: Vec) -> Vec:
    if value.kind is not shape.kind:
        raise Refusal(_OTHER_SHAPE)
    length = value.length if isinstance(value, Vec) else Const(len(value.items))
    if isinstance(shape.length, Const) and bounds(length) != bounds(shape.length):
        b.require(b.emit(f"icmp eq i64 {operand(length)}, {shape.length.value}"), _OTHER_SHAPE)
    if isinstance(value, Vec) and value.unordered and not shape.unordered:
        b.require(b.emit(f"icmp ule i64 {operand(length)}, 1"), ORDER)
    fitted = convert(b, length, shape.length)
    if isinstance(value, Vec) and lie_alike(value.item, shape.item):
        return attrs.evolve(shape, data=value.data, length=fitted)
    data = allocate_items(b, length, shape.item)
    write_items(b, data, value, shape.item)
    return attrs.evolve(shape, data=data, length=fitted)


def allocate_items(b: Builder, count: Value, item: Value) -> str:
    size = memory.item_bytes(b.context, item)
    if isinstance(count, Const):
        return b.allocate(count.value * size)
    return b.allocate(b.emit(f"mul i64 {operand(count)}, {size}"), bounds(count)[1] * size)


def write_items(b: Builder, data: str, source: Vec | Tup | Items, item: Value) -> None:
    """It may write some bytes past their end."""
    if not isinstance(source, Vec):
        shuffled = _shuffle(b, data, source.items, item)
        for at, part in enumerate(source.items):
            if at not in shuffled:
                memory.store_item(b, data, at, convert(b, part, item), item)
    elif lie_alike(source.item, item):
        copy_items(b, data, source.data, source.length, item)
    elif source.item is not KEEP:
        with b.counting(operand(source.length)) as index:
            memory.store_item(
                b, data, index, convert(b, memory.load_item(b, source.data, index, source.item), item), item
            )


def _shuffle(b: Builder, data: str, items: Sequence[Value], shape: Value) -> Collection[int]:
    """Write at once the items that come from one short vector of bytes. Returns their places."""
    sources = {at: b.sources[item] for at, item in enumerate(items) if item in b.sources}
    vector = next(iter(sources.values()))[0] if sources else None
    taken = {at: place for at, (source, place) in sources.items() if source is vector}
    if len(taken) < 4 or not (vector and is_byte(shape) and lie_alike(vector.item, shape)):
        return ()
    if (width := chunk_width(max(len(items), max(taken.values()) + 1))) <= _WIDEST_SHUFFLE:
        _write_shuffled(b, data, [vector.data], [taken.get(at, at) for at in range(width)])
        return taken
    written, width = list[int](), _WIDEST_SHUFFLE // 2
    for first in range(0, len(items), width):  # each chunk of the result may draw on two chunks of the vector
        wanted = {at: taken[at] for at in range(first, first + width) if at in taken}
        chunks = [chunk for chunk, _ in Counter(place // width for place in wanted.values()).most_common(2)]
        places = {
            at: chunks.index(place // width) * width + place % width
            for at, place in wanted.items()
            if place // width in chunks
        }
        if places:
            addresses = [b.offset(vector.data, chunk * width) for chunk in chunks]
            mask = [places.get(at, 0) for at in range(first, first + width)]
            _write_shuffled(b, b.offset(data, first), addresses, mask)
        written += places
    return set(written)


def _write_shuffled(b: Builder, target: str, sources: Sequence[str], places: Sequence[int]) -> None:
    """`places` count through the bytes of the one or two sources, each of which is as long as the result."""
    kind, mask = f"<{len(places)} x i8>", ", ".join(f"i32 {place}" for place in places)
    loaded = [b.emit(f"load {kind}, ptr {source}, align 1{memory.ITEM}") for source in sources]
    one, other = [*loaded, "zeroinitializer"][:2]
    shuffled = b.emit(f"shufflevector {kind} {one}, {kind} {other}, <{len(places)} x i32> <{mask}>")
    b.do(f"store {kind} {shuffled}, ptr {target}, align 1{memory.ITEM}")


def copy_items(b: Builder, target: str, source: str, count: Value, item: Value) -> None:
    """In whole chunks, so it may write some bytes past their end."""
    size = memory.item_bytes(b.context, item)

    def copy(at: object, width: int) -> None:
        chunk = b.emit(f"load <{width} x i8>, ptr {b.offset(source, at)}, align 1{memory.ITEM}")
        b.do(f"store <{width} x i8> {chunk}, ptr {b.offset(target, at)}, align 1{memory.ITEM}")

    if (most := bounds(count)[1] * size) <= 128:
        copy(0, chunk_width(most))
        return
    with b.counting(b.emit(f"mul i64 {operand(count)}, {size}"), 32) as at:
        copy(at, 32)


def chunk_width(size: int) -> int:
    return max(8, 1 << (size - 1).bit_length())


def agree_on_items(b: Builder, sites: Origins, wanted: Sequence[Value]) -> Value:
    """One shape for the items of all lists made at these sites."""
    hinted = [b.context.items[site] for site in sites if site in b.context.items]
    shape = item_shape(b, [*hinted, *wanted])
    b.context.items.update(dict.fromkeys(sites, shape))
    return shape


def in_memory(b: Builder, value: Value, wanted: Sequence[Value] = ()) -> List:
    """A list, moved into memory if it was not there. `wanted` are items that it will have to hold."""
    content = b.resolved(value)
    if isinstance(content, List):
        return content
    if not isinstance(content, Items):
        raise Mismatch
    sites = frozenset({content.site})
    item = agree_on_items(b, sites, [*content.items, *wanted])
    capacity = max(_FIRST_CAPACITY, len(content.items))
    made = new_list(b, item, sites, content.kind, Const(len(content.items)), Const(capacity))
    write_items(b, b.emit(f"load ptr, ptr {made.address}{HEADER}"), content, item)
    if isinstance(value, Ref):
        b.path.slots[value.key] = made
    return made


def new_list(b: Builder, item: Value, sites: Origins, kind: type, length: Value, capacity: Value) -> List:
    """Its items are followed by spare bytes, as lists are written to after later things have been allocated."""
    size = memory.item_bytes(b.context, item)
    if isinstance(capacity, Const):
        data = b.allocate(capacity.value * size + 128)
    else:
        data = b.allocate(b.emit(f"add i64 128, {b.emit(f'mul i64 {operand(capacity)}, {size}')}"))
    header = b.allocate(24)
    for at, field in enumerate([f"ptr {data}", f"i64 {operand(length)}", f"i64 {operand(capacity)}"]):
        b.do(f"store {field}, ptr {b.offset(header, 8 * at)}{HEADER}")
    return List(header, item, sites, kind)


def _as_list(b: Builder, value: Value, shape: List) -> List:
    wanted = agree_on_items(b, shape.sites, [shape.item])
    made = in_memory(b, value)
    if isinstance(value, Ref):
        if made.unordered:
            raise Refusal(ORDER)
        b.context.escaped |= made.sites
    if not outline(made.item) == outline(wanted) == outline(shape.item):
        agree_on_items(b, shape.sites | made.sites, [made.item])
        raise Restart
    return attrs.evolve(shape, address=made.address)


def opened(b: Builder, value: Value) -> Value:
    """A small value in the form that machine code works on: a number, a set, or a sequence in memory."""
    kind = kind_of(value)
    if not isinstance(value, Const | Atom | Lazy | Tup):
        return value
    if kind in (int, bool):
        return (
            value
            if isinstance(value, Const)
            else convert(b, value, any_int(b, examples_of(value)) if kind is int else Bool(""))
        )
    if kind in (set, frozenset):
        return convert(b, value, Set("", members_of(b, value), kind, origins_of(value)))
    if kind in (tuple, str, list):
        if (value, Vec) not in b.path.known:
            b.path.known[value, Vec] = convert(b, value, _join_vectors(b, [value], kind))
        return b.path.known[value, Vec]  # type: ignore[no-any-return]
    return value
