"""How values are represented in registers and in memory.

Machine code loads and stores them, and `encode` writes the same bytes from Python. A *record* here is a value's
registers stored one after another, each in whole words. `jit.values.abstract` defines *shape*, *examples* and `KEEP`.
"""

import struct
from collections.abc import Iterator, Sequence
from typing import Any

import attrs

from puzzlekit.frontends.records import is_only_fields, parts_of
from puzzlekit.jit.lowering.builder import Builder
from puzzlekit.jit.runtime.context import Context
from puzzlekit.jit.values.abstract import (
    EXAMPLE_COUNT,
    Atom,
    BitSet,
    Bool,
    Const,
    Examples,
    Float,
    Int,
    MemoryList,
    MutableSet,
    StaticList,
    Tup,
    Value,
    Vec,
    bounds,
    is_byte,
)
from puzzlekit.jit.values.domains import Misfit

# Suffixes for loads and stores, which tell LLVM that these four kinds of memory never overlap.
TABLE = ", !invariant.load !0"  # memory that does not change during a call
ITEM = ", !tbaa !6"  # the items of a sequence
HEADER = ", !tbaa !7"  # the header of a list
BITS = ", !tbaa !8"  # a mutable set
# The nodes that those suffixes name, and `!1`, which marks a branch as nearly always taken.
METADATA = """!0 = !{}
!1 = !{!"branch_weights", i32 2000, i32 1}
!2 = !{!"memory"}
!3 = !{!"item", !2, i64 0}
!4 = !{!"header", !2, i64 0}
!5 = !{!"bits", !2, i64 0}
!6 = !{!3, !3, i64 0}
!7 = !{!4, !4, i64 0}
!8 = !{!5, !5, i64 0}"""
_SCRAMBLER = 2654435761  # Knuth's multiplicative hash


def set_type(context: Context) -> str:
    """Return the LLVM type of a set: an integer with one bit for each possible member."""
    return f"i{context.pool.capacity}"


def types(context: Context, shape: Value) -> list[str]:
    """Return the LLVM type of each register that a value of this shape occupies."""
    match shape:
        case Int():
            return [shape.type]
        case Bool():
            return ["i1"]
        case Float():
            return ["double"]
        case Atom():
            return ["i64"]
        case BitSet():
            return [set_type(context)]
        case MemoryList() | MutableSet():
            return ["ptr"]
        case Vec():
            return ["ptr", *types(context, shape.length)]
        case Tup() | StaticList():
            return [kind for item in shape.items for kind in types(context, item)]
    return []


def registers(value: Value, shape: Value) -> list[str]:
    """Return the registers of a value that has been converted to the shape, in the order of `types`."""
    if isinstance(shape, Int | Bool | Float | Atom | BitSet):
        return [value.register]  # type: ignore[attr-defined]
    if isinstance(shape, MemoryList | MutableSet):
        return [value.address]  # type: ignore[attr-defined]
    if isinstance(shape, Vec) and isinstance(value, Vec):
        return [value.data, *registers(value.length, shape.length)]
    if isinstance(shape, Tup | StaticList) and isinstance(value, Tup | StaticList):
        return [register for pair in zip(value.items, shape.items, strict=True) for register in registers(*pair)]
    return []


def from_registers(b: Builder, shape: Value, source: Iterator[str], kept: Value | None = None) -> Value:
    """Return the value of this shape whose registers come from `source`. Parts of shape `KEEP` come from `kept`."""
    match shape:
        case Int():
            return Int(next(source), shape.low, shape.high, _shuffled(b, shape.examples))
        case Atom():
            return Atom(next(source), shape.domain, _shuffled(b, shape.examples), shape.origins)
        case Float():
            return Float(next(source), _shuffled(b, shape.examples))
        case Bool() | BitSet():
            return attrs.evolve(shape, register=next(source))
        case MemoryList() | MutableSet():
            return attrs.evolve(shape, address=next(source))
        case Vec():
            return attrs.evolve(shape, data=next(source), length=from_registers(b, shape.length, source))
        case Tup() | StaticList():
            kept_items: Sequence[Value | None] = [None] * len(shape.items)
            if isinstance(kept, Tup | StaticList) and kept.kind is shape.kind and len(kept.items) == len(shape.items):
                kept_items = kept.items
            parts = (
                from_registers(b, item, source, kept_item)
                for item, kept_item in zip(shape.items, kept_items, strict=True)
            )
            return attrs.evolve(shape, items=tuple(parts))
    return kept if kept is not None and type(shape) is Value else shape


def _shuffled(b: Builder, examples: Examples) -> Examples:
    """Permute the examples, so that two values of one shape are not equal in every example."""
    first, step = divmod(next(b.serial) * _SCRAMBLER >> 8, EXAMPLE_COUNT)
    return [examples[(first + index * (step | 1)) % EXAMPLE_COUNT] for index in range(EXAMPLE_COUNT)]


def shape_key(shape: Value) -> object:
    """Return a key that is equal for shapes that differ only in their examples and origins."""
    match shape:
        case Int():
            return shape.low, shape.high
        case Atom():
            return shape.domain
        case BitSet():
            return shape.kind
        case Const():
            return Const, shape.value
        case Vec():
            return Vec, shape.kind, shape.unordered, shape_key(shape.length), shape_key(shape.item)
        case MemoryList():
            return MemoryList, shape.kind, shape.unordered, shape.sites, shape_key(shape.item)
        case MutableSet():
            return shape.sites
        case Tup() | StaticList():
            return type(shape), shape.kind, *map(shape_key, shape.items)
    return type(shape)


def _stored_type(kind: str) -> str:
    return "i64" if kind == "i1" else kind


def _bytes_of(kind: str) -> int:
    return 8 if kind in ("ptr", "i1", "double") else int(kind[1:]) // 8


def record_bytes(context: Context, shape: Value) -> int:
    return sum(map(_bytes_of, types(context, shape)))


def item_bytes(context: Context, shape: Value) -> int:
    return 1 if is_byte(shape) else record_bytes(context, shape)


def load_record(b: Builder, address: str, shape: Value, access: str, offset: int = 0) -> Value:
    """Load a value of this shape. `access` is one of the suffixes `TABLE` and `ITEM`."""
    loaded = []
    for kind in types(b.context, shape):
        word = b.emit(f"load {_stored_type(kind)}, ptr {b.offset(address, offset)}, align 8{access}")
        loaded.append(b.emit(f"icmp ne i64 {word}, 0") if kind == "i1" else word)
        offset += _bytes_of(kind)
    return from_registers(b, shape, iter(loaded))


def item_address(b: Builder, data: str, index: object, shape: Value) -> str:
    size = item_bytes(b.context, shape)
    if isinstance(index, int):
        return b.offset(data, index * size)
    return b.offset(data, index if size == 1 else b.emit(f"mul i64 {index}, {size}"))


def load_item(b: Builder, data: str, index: object, shape: Value) -> Value:
    address = item_address(b, data, index, shape)
    if not is_byte(shape):
        return load_record(b, address, shape, ITEM)
    byte = b.emit(f"load i8, ptr {address}{ITEM}")
    return from_registers(b, shape, iter([b.resize(byte, "i8", types(b.context, shape)[0])]))


def store_item(b: Builder, data: str, index: object, value: Value, shape: Value) -> None:
    address = item_address(b, data, index, shape)
    offset = 0
    for kind, register in zip(types(b.context, shape), registers(value, shape), strict=True):
        stored = "i8" if is_byte(shape) else _stored_type(kind)
        widened = b.resize(register, kind, stored)
        b.write(f"store {stored} {widened}, ptr {b.offset(address, offset)}, align {1 if stored == 'i8' else 8}{ITEM}")
        offset += _bytes_of(kind)


def encode(context: Context, shape: Value, value: Any) -> bytes:
    """Return the bytes that `load_record` reads as this Python value. Raises Misfit if it lacks the shape."""
    kind = type(value)
    match shape:
        case Atom():
            return shape.domain.code(value).to_bytes(8, "little")
        case Bool() if kind is bool:
            return value.to_bytes(8, "little")  # type: ignore[no-any-return]
        case Int() if kind is int and shape.low <= value <= shape.high:
            return value.to_bytes(_bytes_of(shape.type), "little", signed=True)  # type: ignore[no-any-return]
        case Float() if kind is float and value == value:
            return struct.pack("<d", value)
        case BitSet() if kind is shape.kind:
            bits = sum(1 << context.pool.code(member) for member in value)
            return bits.to_bytes(context.pool.capacity // 8, "little")
        case Tup() if (
            kind is shape.kind and is_only_fields(value) and len(parts := parts_of(value)) == len(shape.items)
        ):
            return b"".join(encode(context, item, part) for item, part in zip(shape.items, parts, strict=True))
        case Vec() if kind is shape.kind and bounds(shape.length)[0] <= len(value) <= bounds(shape.length)[1]:
            address = context.store(encode_items(context, shape.item, value)).to_bytes(8, "little")
            return address if isinstance(shape.length, Const) else address + len(value).to_bytes(8, "little")
    raise Misfit


def encode_items(context: Context, shape: Value, values: Sequence[Any]) -> bytes:
    return b"".join(encode(context, shape, value)[: 1 if is_byte(shape) else None] for value in values)


def float_literal(number: float) -> str:
    return "0x" + struct.pack(">d", number).hex()


def zero(kind: str) -> str:
    """Return a literal of this LLVM type, for a register whose value does not matter."""
    return {"ptr": "null", "double": "0.0"}.get(kind, "0")


def pointer(address: int) -> str:
    return f"inttoptr (i64 {address} to ptr)"
