"""Lays a block of sorted records out so that a codec has little to do.

First come planes of a byte for each record: eight for each word of the keys, which are XORed with the previous
record's. Records with vectors then have two planes for a number: 0 for a new vector, or else that of an earlier new
one, from 1. The new vectors follow.
"""

from typing import Any

from puzzlekit.engines.compiled.runtime.intrinsics import (
    any_set,
    byte_at,
    either,
    half_at,
    load,
    put,
    put_byte,
    rotate,
    store,
    without,
    word_at,
)
from puzzlekit.engines.compiled.runtime.native import Bytes, Halves, I, U, Words, inlined, kernel

RECENT_BITS = 14


@inlined
def _slot(records: Words, at: int) -> Any:
    mixed = U(0)
    for word in range(4):
        mixed = (rotate(mixed, 32) ^ word_at(records, at + word)) * U(0x9E3779B97F4A7C15)
    return I(mixed >> U(64 - RECENT_BITS))


@kernel
def encode(records: Words, out: Bytes, recent: Halves, width: int, bits: int) -> int:
    """Returns the length. `recent` is a table of vectors' numbers by their hashes, and may hold anything."""
    count = len(records) // width
    for word in range(bits, width):
        previous, plane = U(0), 8 * (word - bits) * count
        for record in range(count):
            value = word_at(records, record * width + word)
            for byte in range(8):
                put_byte(out, plane + byte * count + record, I((value ^ previous) >> U(8 * byte)))
            previous = value
    numbers = 8 * (width - bits) * count
    if not bits:
        return numbers
    vectors, made = numbers + 2 * count, 0
    for record in range(count):
        vector, slot = load(records, record * width), _slot(records, record * width)
        store(out, vectors + 32 * made, vector)
        number = min(half_at(recent, slot), made)
        earlier = load(out, vectors + 32 * number)
        number = made if any_set(either(without(vector, earlier), without(earlier, vector))) else number
        recent[slot], code = number, (number + 1) * I(number < made)  # products, as a branch could not be predicted
        put_byte(out, numbers + record, code)
        put_byte(out, numbers + count + record, code >> 8)
        made += I(number == made)
    return vectors + 32 * made


@kernel
def decode(data: Bytes, out: Words, width: int, bits: int) -> int:
    count = len(out) // width
    for word in range(bits, width):
        value, plane = U(0), 8 * (word - bits) * count
        for record in range(count):
            change = U(0)
            for byte in range(8):
                change |= U(byte_at(data, plane + byte * count + record)) << U(8 * byte)
            value ^= change
            put(out, record * width + word, value)
    numbers, made = 8 * (width - bits) * count, 0
    for record in range(count if bits else 0):
        code = byte_at(data, numbers + record) | byte_at(data, numbers + count + record) << 8
        store(out, record * width, load(data, numbers + 2 * count + 32 * (code - 1 if code else made)))
        made += I(code == 0)
    return 0
