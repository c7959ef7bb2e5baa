"""Compiles operations on tuples, strings, lists and deques.

A sequence whose length is known is *static*: each item is a separate value, and it needs no memory. Any other lies in
memory, and is read through a `Vec`.
"""

from collections import deque
from collections.abc import Collection, Sequence
from functools import partial, reduce

import attrs

from puzzlekit.frontends.traits import exact_key
from puzzlekit.jit.lowering import integers, memory
from puzzlekit.jit.lowering.builder import Builder, CannotCompile, Raises, RestartPass
from puzzlekit.jit.lowering.integers import arithmetic, as_int, assumed, compare, select
from puzzlekit.jit.lowering.memory import HEADER
from puzzlekit.jit.lowering.shapes import (
    OVERRUN,
    READ_ONLY,
    SET_ORDER,
    agree_on_items,
    allocate_items,
    convert,
    copy_items,
    fixed_length,
    have_same_encoding,
    in_memory,
    item_at,
    item_shape,
    letter_shape,
    materialise,
    narrowed,
    new_list,
    operand,
    parts,
    write_items,
)
from puzzlekit.jit.values.abstract import (
    CACHE_SITE,
    KEEP,
    MAX_LENGTH,
    Const,
    Int,
    ListRef,
    MemoryList,
    Origins,
    StaticList,
    Tup,
    Value,
    Vec,
    bounds,
    examples_of,
    is_byte,
    is_of_state,
    is_read_only,
    is_small,
    kind_of,
    pick_examples,
    successful,
    tuple_of,
)

_CHANGES_CACHE = "changes the result of a cached function, which outlives the call"
_MOST_STATIC = 512  # items of a static sequence
_DATA, _LENGTH, _CAPACITY = range(3)  # the words of a list's header


def base_kind(b: Builder, value: Value) -> type | None:
    """Return tuple, str, list or deque for a sequence, and None for anything else. A named tuple counts as a tuple."""
    kind = kind_of(b.resolved(value))
    if kind and issubclass(kind, tuple) and (kind is tuple or fixed_length(value) is not None):
        return tuple
    return kind if kind in (str, list, deque) else None


def static_items(b: Builder, value: Value) -> Sequence[Value] | None:
    """Return the items of a static sequence, or None if the sequence is not static."""
    value = b.resolved(value)
    if isinstance(value, Tup | StaticList):
        return value.items
    if isinstance(value, Const):
        if not isinstance(value.value, Collection):
            raise CannotCompile("raises TypeError")
        return [Const(item, value.origins) for item in value.value] if len(value.value) <= _MOST_STATIC else None
    kind = kind_of(value)
    if is_small(value) and kind and issubclass(kind, tuple):
        count = fixed_length(value)
        if count:
            return parts(b, value, kind, count)
    return None


def _header(b: Builder, target: MemoryList, field: int) -> str:
    kind = "ptr" if field == _DATA else "i64"
    return b.emit(f"load {kind}, ptr {b.offset(target.address, 8 * field)}{HEADER}")


def _set_header(b: Builder, target: MemoryList, field: int, value: str) -> None:
    kind = "ptr" if field == _DATA else "i64"
    b.write(f"store {kind} {value}, ptr {b.offset(target.address, 8 * field)}{HEADER}")


def _length(b: Builder, target: MemoryList) -> Int:
    return Int(_header(b, target, _LENGTH), 0, MAX_LENGTH, pick_examples(range(1, 5)))


def view(b: Builder, value: Value, *, quietly: bool = False) -> Vec:
    """Return the sequence as a `Vec`. The view of a list is valid only until the list changes.

    With `quietly`, the read is not recorded as an effect that a loop over a set must account for.
    """
    content = b.resolved(value)
    if isinstance(content, StaticList):
        content = in_memory(b, value)
    if isinstance(content, MemoryList):
        if not quietly:
            b.record_effect("read", content.sites)
        return Vec(_header(b, content, _DATA), _length(b, content), content.item, content.kind, content.unordered)
    if kind_of(content) not in (tuple, str, list) and (items := static_items(b, content)) is not None:
        content = Tup(tuple(items))
    vector = materialise(b, content)
    if not isinstance(vector, Vec):
        raise CannotCompile("uses another type where a tuple, list or string is needed")
    return vector


def in_order(b: Builder, vector: Vec) -> Vec:
    """Return the vector for a use in which order matters. An unordered vector traps unless it has at most one item."""
    if vector.unordered:
        integers.require(b, compare(b, "le", vector.length, Const(1)), SET_ORDER)
    return attrs.evolve(vector, unordered=False) if vector.unordered else vector


def length(b: Builder, value: Value) -> Value:
    content = b.resolved(value)
    return Const(len(content.items)) if isinstance(content, Tup | StaticList) else view(b, value).length


def checked_position(b: Builder, index: Value, count: Value) -> Value:
    """Return the index as an offset from the start, with a bounds check."""
    index = as_int(b, index)
    if bounds(index)[0] < 0:
        index = select(b, compare(b, "lt", index, Const(0)), _unchecked_sum(b, index, count), index)
    if isinstance(index, Int) and index.type == "i64" and (index.low < 0 or index.high >= bounds(count)[0]):
        b.raise_unless(b.emit(f"icmp ult i64 {index.register}, {operand(count)}"), IndexError)
    else:
        integers.raise_unless(b, compare(b, "ge", index, Const(0)), IndexError)
        integers.raise_unless(b, compare(b, "lt", index, count), IndexError)
    return assumed(b, index, 0, bounds(count)[1] - 1)


def _unchecked_sum(b: Builder, negative: Value, count: Value) -> Value:
    return arithmetic(b, "add", arithmetic(b, "min", negative, Const(0)), count)


def read(b: Builder, vector: Vec, index: Value) -> Value:
    if vector.item is KEEP:
        raise Raises(IndexError)
    return item_at(b, vector, checked_position(b, index, vector.length))


def get_item(b: Builder, value: Value, index: Value) -> Value:
    if isinstance(index, Const) and (items := static_items(b, value)) is not None:
        return items[bounds(checked_position(b, index, Const(len(items))))[0]]
    return read(b, in_order(b, view(b, value)), index)


def _clipped(b: Builder, end: Value, count: Value, default: Value) -> Value:
    """Return one end of a slice as an offset from 0 to `count`."""
    if isinstance(end, Const) and end.value is None:
        return default
    end = as_int(b, end)
    if bounds(end)[0] < 0:
        from_the_end = arithmetic(b, "max", _unchecked_sum(b, end, count), Const(0))
        end = select(b, compare(b, "lt", end, Const(0)), from_the_end, end)
    return assumed(b, arithmetic(b, "min", end, count), 0, bounds(count)[1])


def get_slice(b: Builder, value: Value, start: Value, stop: Value, step: Value) -> Value | None:
    """Compile a slice. Return None for one with a step that needs a loop, which the prelude has."""
    kind, content = base_kind(b, value), b.resolved(value)
    if kind is deque:
        raise CannotCompile("raises TypeError")
    ends = [end.value for end in (start, stop, step) if isinstance(end, Const)]
    has_step = not (isinstance(step, Const) and step.value in (None, 1))
    if len(ends) == 3 and all(end is None or type(end) is int for end in ends) and ends[2] != 0:
        items = static_items(b, value) if kind is not str else None
        if has_step and isinstance(content, Vec) and (count := fixed_length(content)) is not None:
            items = parts(b, content, content.kind, count)
        if items is not None:
            return from_items(b, items[slice(*ends)], kind or tuple)
    if has_step:
        return None
    vector = in_order(b, view(b, value))
    first, end = _clipped(b, start, vector.length, Const(0)), _clipped(b, stop, vector.length, vector.length)
    size = assumed(b, arithmetic(b, "max", arithmetic(b, "sub", end, first), Const(0)), 0, bounds(vector.length)[1])
    data = memory.item_address(b, vector.data, first.value if isinstance(first, Const) else operand(first), vector.item)
    part = Vec(data, size, vector.item, vector.kind)
    return make_list(b, part) if kind is list else part


def from_items(b: Builder, items: Sequence[Value], kind: type) -> Value:
    """Create a sequence of this kind from separate values."""
    if kind is str:
        return convert(b, Tup(tuple(items), str), Vec("", Const(len(items)), letter_shape(b), str))
    if kind is tuple:
        return tuple_of(items)
    b.record_effect("new", frozenset({b.site}))
    return b.new_ref(StaticList(tuple(items), b.site, kind))


def make_list(b: Builder, source: Value, kind: type = list) -> Value:
    """Create a list or deque with the items of a sequence."""
    if (items := static_items(b, source)) is not None:
        return from_items(b, items, kind)
    vector, sites = view(b, source), frozenset({b.site})
    b.record_effect("new", sites)
    made = new_list(b, agree_on_items(b, sites, [vector.item]), sites, kind, vector.length, vector.length)
    write_items(b, _header(b, made, _DATA), vector, made.item)
    return b.new_ref(attrs.evolve(made, unordered=vector.unordered))


def frozen(b: Builder, source: Value, kind: type = tuple) -> Value:
    """Return an immutable copy of the sequence. If `kind` is str, the items must be single characters."""
    if (items := static_items(b, source)) is not None and (items or kind is not str):
        return from_items(b, items, kind) if kind is not list else Tup(tuple(items))
    vector = view(b, source)
    item = letter_shape(b) if kind is str else vector.item
    if isinstance(b.resolved(source), MemoryList) or not have_same_encoding(vector.item, item):
        data = allocate_items(b, vector.length, item)
        write_items(b, data, vector, item)
        return Vec(data, vector.length, item, kind, vector.unordered)
    return attrs.evolve(vector, kind=kind)


def concatenate(b: Builder, values: Sequence[Value], kind: type) -> Value:
    """Concatenate tuples, or strings."""
    statics = [static_items(b, value) if kind is tuple else None for value in values]
    if None not in statics:
        return tuple_of(item for items in statics for item in items or ())
    views = [
        view(b, value) if items is None else Tup(tuple(items)) for value, items in zip(values, statics, strict=True)
    ]
    shapes = [shape for piece in views for shape in ([piece.item] if isinstance(piece, Vec) else piece.items)]
    item = letter_shape(b) if kind is str else _item_for(b, views, shapes)
    # Convert first. A conversion may allocate, and a write that overruns the result would damage a later allocation.
    pieces = [
        Tup(tuple(_convert_item(b, part, item, frozenset({b.site})) for part in piece.items))
        if isinstance(piece, Tup)
        else convert(b, piece, attrs.evolve(piece, item=item))
        for piece in views
    ]
    sizes = [length(b, piece) for piece in pieces]
    total = reduce(partial(_add, b), sizes)
    total = integers.within(b, total, 0, MAX_LENGTH, "needs too much memory")
    data = allocate_items(b, total, item)
    offset: Value = Const(0)
    for piece, size in zip(pieces, sizes, strict=True):
        assert isinstance(piece, Tup | Vec)
        write_items(b, memory.item_address(b, data, operand(offset), item), piece, item)
        offset = assumed(b, arithmetic(b, "add", offset, size), 0, MAX_LENGTH)
    return Vec(data, total, item, kind, any(isinstance(piece, Vec) and piece.unordered for piece in pieces))


def _add(b: Builder, x: Value, y: Value) -> Value:
    return arithmetic(b, "add", x, y)


def _item_for(b: Builder, pieces: Sequence[Value], items: Sequence[Value]) -> Value:
    """Return the item shape of a concatenation. It stays a byte if the examples of all other integers fit in one."""
    narrow = [item for item in items if isinstance(item, Int) and is_byte(item)]
    may_squeeze = all(is_byte(piece.item) for piece in pieces if isinstance(piece, Vec))
    if narrow and may_squeeze and b.site not in b.feedback.wide_lists and all(map(_seems_byte, items)):
        return item_shape(b, narrow)
    return item_shape(b, items)


def _seems_byte(value: Value) -> bool:
    return kind_of(value) is int and all(0 <= number < 256 for number in successful(examples_of(value)))


def _convert_item(b: Builder, value: Value, item: Value, sites: Origins) -> Value:
    """Convert a value to the shape `item`.

    If it often does not fit in a byte, lists from these sites get wider items.
    """
    if isinstance(item, Int) and is_byte(item) and kind_of(value) is int:
        number = as_int(b, value)
        if isinstance(number, Int):
            return narrowed(b, number, item, partial(b.feedback.wide_lists.update, sites))
    return convert(b, value, item)


def _fit_to_list(b: Builder, target: MemoryList, value: Value) -> Value:
    """Convert a value to the list's item shape. If that shape must be widened, the pass restarts."""
    has_bytes = isinstance(target.item, Int) and is_byte(target.item) and not target.sites & b.feedback.wide_lists
    if not (has_bytes and _seems_byte(value)):
        _require_shape(b, target, value)
    return _convert_item(b, value, target.item, target.sites)


def _require_shape(b: Builder, target: MemoryList, item: Value) -> None:
    if memory.shape_key(agree_on_items(b, target.sites, [target.item, item])) != memory.shape_key(target.item):
        raise RestartPass


def require_writable(b: Builder, content: Value) -> None:
    """Trap if the list or set is part of the state that the call was given, or of a cached result."""
    sites = {content.site} if isinstance(content, StaticList) else getattr(content, "sites", set())
    if not any(map(is_read_only, sites)):
        return
    reason = "changes the state that it was given" if any(map(is_of_state, sites)) else _CHANGES_CACHE
    if all(map(is_read_only, sites)) or not isinstance(content, MemoryList):
        raise CannotCompile(reason)
    b.require(b.emit(f"icmp ne i64 {_header(b, content, _CAPACITY)}, {READ_ONLY}"), reason)


def keep_in_cache(b: Builder, value: Value) -> None:
    """Make a cached function's result read-only, since Python would return the changed object next time."""
    content = b.resolved(value)
    if isinstance(content, Tup | StaticList):
        for item in content.items:
            keep_in_cache(b, item)
    if isinstance(value, ListRef) and isinstance(content, StaticList) and not is_read_only(content.site):
        b.path.slots[value.key] = attrs.evolve(content, site=CACHE_SITE + content.site)
    elif isinstance(value, ListRef) and isinstance(content, MemoryList):
        _set_header(b, content, _CAPACITY, str(READ_ONLY))
        b.path.slots[value.key] = attrs.evolve(content, sites=content.sites | {CACHE_SITE + b.site})


def set_item(b: Builder, target: Value, index: Value, value: Value, *, in_any_order: bool = False) -> None:
    """Compile `target[index] = value`. `in_any_order` says that the index is valid even if the list is unordered."""
    content = b.resolved(target)
    require_writable(b, content)
    if isinstance(target, ListRef) and isinstance(content, StaticList) and isinstance(index, Const):
        items = list(content.items)
        items[bounds(checked_position(b, index, Const(len(items))))[0]] = value
        b.path.slots[target.key] = attrs.evolve(content, items=tuple(items))
        return
    stored = in_memory(b, target, [value])
    item = _fit_to_list(b, stored, value)
    vector = view(b, stored, quietly=True)
    vector = vector if in_any_order else in_order(b, vector)
    position = operand(checked_position(b, index, vector.length))
    checks = [check for check in b.write_checks if check.sites & stored.sites]
    for check in checks:
        check.before_write(memory.item_address(b, vector.data, position, stored.item), item, stored.item)
    if checks:
        b.record_effect("checked", stored.sites)
    else:
        b.record_effect(("fill", exact_key(value.value)) if isinstance(value, Const) else "store", stored.sites)
    memory.store_item(b, vector.data, position, item, stored.item)


def _make_room(b: Builder, target: MemoryList, needed: str) -> None:
    """If the list's capacity is below `needed`, move its items to a block with twice that capacity."""
    grow, onward = b.new_block(), b.new_block()
    fits = b.emit(f"icmp ule i64 {needed}, {_header(b, target, _CAPACITY)}")
    b.write(f"br i1 {fits}, label %{onward.label}, label %{grow.label}, !prof !1")
    b.path.block = grow
    size = memory.item_bytes(b.context, target.item)
    b.require(b.emit(f"icmp ult i64 {needed}, {MAX_LENGTH // 2}"), "needs too much memory")
    item_bytes = b.emit(f"mul i64 {needed}, {2 * size}")
    data = b.allocate(b.emit(f"add i64 {OVERRUN}, {item_bytes}"))
    copy_items(b, data, _header(b, target, _DATA), _length(b, target), target.item)
    _set_header(b, target, _DATA, data)
    _set_header(b, target, _CAPACITY, b.emit(f"mul i64 {needed}, 2"))
    b.jump(onward)


def extend(b: Builder, target: Value, source: Value) -> None:
    """Append the items of a sequence to a list or deque."""
    content = b.resolved(target)
    require_writable(b, content)
    items = static_items(b, source)
    if isinstance(content, StaticList) and isinstance(source, Vec) and not source.unordered:
        count = fixed_length(source)
        items = None if count is None or count > _MOST_STATIC else parts(b, source, source.kind, count)
    is_short = isinstance(content, StaticList) and len(content.items) + len(items or ()) <= _MOST_STATIC
    if isinstance(target, ListRef) and isinstance(content, StaticList) and items is not None and is_short:
        b.path.slots[target.key] = attrs.evolve(content, items=(*content.items, *items))
        return
    piece = view(b, source) if items is None else Tup(tuple(items))
    stored = in_memory(b, target, [piece.item] if isinstance(piece, Vec) else piece.items)
    if isinstance(piece, Tup):
        piece = Tup(tuple(_fit_to_list(b, stored, item) for item in piece.items))
    else:
        _require_shape(b, stored, piece.item)
        if piece.unordered:
            mark_unordered(b, target)
    b.record_effect("append", stored.sites)
    end = _header(b, stored, _LENGTH)
    total = b.emit(f"add i64 {end}, {operand(length(b, piece))}")
    _make_room(b, stored, total)
    write_items(b, memory.item_address(b, _header(b, stored, _DATA), end, stored.item), piece, stored.item)
    _set_header(b, stored, _LENGTH, total)


def mark_unordered(b: Builder, target: Value, *, unordered: bool = True) -> None:
    """Record whether the list's order may differ from Python's. That is refused for a list with untracked aliases."""
    stored = in_memory(b, target)
    if stored.unordered != unordered:
        if not isinstance(target, ListRef) or stored.sites & b.context.escaped:
            raise CannotCompile(SET_ORDER)
        b.path.slots[target.key] = attrs.evolve(stored, unordered=unordered)


def drop(b: Builder, target: Value, *, first: bool) -> Value:
    """Remove and return the first or the last item of a list or deque."""
    item = get_item(b, target, Const(0 if first else -1))
    content = b.resolved(target)
    require_writable(b, content)
    if isinstance(target, ListRef) and isinstance(content, StaticList):
        b.path.slots[target.key] = attrs.evolve(content, items=content.items[1:] if first else content.items[:-1])
        return item
    assert isinstance(content, MemoryList)
    b.record_effect("write", content.sites)
    for field in (_LENGTH, _CAPACITY) if first else (_LENGTH,):
        _set_header(b, content, field, b.emit(f"add i64 {_header(b, content, field)}, -1"))
    if first:
        _set_header(b, content, _DATA, memory.item_address(b, _header(b, content, _DATA), 1, content.item))
    return item
