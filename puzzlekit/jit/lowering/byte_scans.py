"""Searches and compares sequences of bytes with vector instructions."""

from collections.abc import Callable, Sequence

from puzzlekit.frontends.traits import has_standard_equality
from puzzlekit.jit.lowering import integers
from puzzlekit.jit.lowering.builder import Builder
from puzzlekit.jit.lowering.integers import arithmetic, as_int
from puzzlekit.jit.lowering.lookup_misses import CodeQuery
from puzzlekit.jit.lowering.lookups import force
from puzzlekit.jit.lowering.memory import ITEM
from puzzlekit.jit.lowering.shapes import chunk_width, have_same_encoding, operand
from puzzlekit.jit.values.abstract import (
    INT64_MAX,
    INT64_MIN,
    Atom,
    Bool,
    Const,
    Int,
    Value,
    Vec,
    bounds,
    examples_of,
    is_byte,
    is_small,
    pick_examples,
    successful,
)

WIDEST_SCAN = 64  # bytes that are compared at once


def _byte_for(b: Builder, shape: Value, value: Value) -> tuple[str, str] | None:
    """Return the byte of an item that equals the value, and a flag for whether such an item could exist.

    Return None if equality with the value cannot be decided by comparing bytes.
    """
    if isinstance(shape, Atom) and is_small(value) and compares_by_code(shape) and seems_standard(value):
        code = code_in(b, value, shape)
        return b.resize(code, "i64", "i8"), b.emit(f"icmp sge i64 {code}, 0")
    if isinstance(shape, Int | Bool) and integers.is_number(value):
        number = as_int(b, value)
        kind = number.type if isinstance(number, Int) else "i128"
        return b.resize(operand(number), kind, "i8"), b.emit(f"icmp ult {kind} {operand(number)}, 256")
    return None


def compares_by_code(atom: Atom) -> bool:
    """Whether the values in the atom's domain are equal exactly when their codes are."""
    return not atom.domain.by_address and atom.domain.promise_if_all(has_standard_equality, successful(atom.examples))


def seems_standard(value: Value) -> bool:
    """Whether the value's examples can be compared through `code_in`, which checks each real value in its turn."""
    return all(map(has_standard_equality, successful(examples_of(value))))


def code_in(b: Builder, value: Value, atom: Atom) -> str:
    """Return the operand for the value's code in the atom's domain, which is -1 if the domain has no equal value."""
    if isinstance(value, Atom) and value.domain is atom.domain:
        return value.register
    if isinstance(value, Const) and (code := atom.domain.find(value.value)) is not None:
        return str(code)
    return operand(force(b, value, CodeQuery(atom.domain, as_bit=False)))


def _scan(b: Builder, data: str, width: int, other: Callable[[str], str], test: str = "eq") -> str:
    """Return a mask with a bit for each byte that passes the test against the vector that `other` emits."""
    kind = f"<{width} x i8>"
    equal = b.emit(f"icmp {test} {kind} {load_bytes(b, data, width)}, {other(kind)}")
    return b.resize(b.emit(f"bitcast <{width} x i1> {equal} to i{width}"), f"i{width}", "i64")


def load_bytes(b: Builder, data: str, width: int) -> str:
    loaded = b.emit(f"load <{width} x i8>, ptr {data}, align 1{ITEM}")
    return b.emit(f"freeze <{width} x i8> {loaded}")  # bytes past the sequence's end may be uninitialised


def low_bits(b: Builder, count: Value, kind: str = "i64") -> str:
    """Return a mask of the lowest `count` bits. The count may be anything from 0 to the type's width."""
    if isinstance(count, Const):
        return str((1 << max(count.value, 0)) - 1)
    high_bits = b.emit(f"shl {kind} -1, {b.resize(operand(count), 'i64', kind)}")
    mask = b.emit(f"xor {kind} -1, {high_bits}")
    if bounds(count)[1] < int(kind[1:]):
        return mask
    is_partial = b.emit(f"icmp ult i64 {operand(count)}, {kind[1:]}")
    return b.emit(f"select i1 {is_partial}, {kind} {mask}, {kind} -1")


def matches(b: Builder, vector: Vec, pattern: Sequence[Value], first: Value) -> Int | None:
    """Return a mask of where the pattern occurs at the 64 indices from `first`, or None if the items are not bytes.

    `first` must be from 0 to the vector's length.
    """
    if not is_byte(vector.item) or len(pattern) > WIDEST_SCAN or not pattern:
        return None
    bytes_ = [_byte_for(b, vector.item, item) for item in pattern]
    if None in bytes_:
        return None
    width = chunk_width(min(bounds(vector.length)[1], WIDEST_SCAN))
    data = b.offset(vector.data, operand(first))
    remaining = arithmetic(b, "sub", vector.length, first)
    starts = arithmetic(b, "max", arithmetic(b, "sub", remaining, Const(len(pattern) - 1)), Const(0))
    found = low_bits(b, arithmetic(b, "min", starts, Const(WIDEST_SCAN)))
    for index, (byte, is_possible) in enumerate(filter(None, bytes_)):

        def broadcast(kind: str, byte: str = byte) -> str:
            first_lane = b.emit(f"insertelement {kind} zeroinitializer, i8 {byte}, i32 0")
            return b.emit(f"shufflevector {kind} {first_lane}, {kind} {first_lane}, <{width} x i32> zeroinitializer")

        found = b.emit(f"and i64 {found}, {_scan(b, b.offset(data, index), width, broadcast)}")
        found = b.emit(f"select i1 {is_possible}, i64 {found}, i64 0")
    return Int(found, INT64_MIN, INT64_MAX, pick_examples([1]))


def same_bytes(b: Builder, x: Vec, y: Vec) -> Bool | None:
    """Compile `x == y` as one vector comparison. Return None unless they are short and can be compared by bytes."""
    most = min(bounds(x.length)[1], bounds(y.length)[1])
    alike = (
        is_byte(x.item)
        and is_byte(y.item)
        and (have_same_encoding(x.item, y.item) or have_same_encoding(y.item, x.item))
    )
    if not alike or most > WIDEST_SCAN or (isinstance(x.item, Atom) and not compares_by_code(x.item)):
        return None
    width = chunk_width(most)
    differ = _scan(b, x.data, width, lambda _: load_bytes(b, y.data, width), "ne")
    differ = b.emit(f"and i64 {differ}, {low_bits(b, arithmetic(b, 'min', x.length, y.length))}")
    differ = b.emit(f"or i64 {differ}, {b.emit(f'xor i64 {operand(x.length)}, {operand(y.length)}')}")
    return Bool(b.emit(f"icmp eq i64 {differ}, 0"))
