"""A reversible transform of a block of sorted records, after which the block compresses quickly and well.

The encoded block begins with *planes*, each of which has one byte for every record. Each word of a key is XORed with
the same word of the previous key, and split over eight planes. Neighbouring keys are close, so most planes are nearly
all 0.

Records with vectors have two more planes, for a 16-bit code. Code 0 means that the vector is new, and code n that it
repeats the nth new vector. The new vectors come last. `width` and `bits` are as in `record_kernels`.
"""

from typing import Any

from puzzlekit.search.native.runtime.intrinsics import (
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
from puzzlekit.search.native.runtime.native import Bytes, Halves, I, U, Words, inlined, kernel

RECENT_BITS = 14  # the hash table of recent vectors has 2**RECENT_BITS slots


@inlined
def _slot(records: Words, at: int) -> Any:
    mixed = U(0)
    for word in range(4):
        mixed = (rotate(mixed, 32) ^ word_at(records, at + word)) * U(0x9E3779B97F4A7C15)
    return I(mixed >> U(64 - RECENT_BITS))


@kernel
def encode(records: Words, out: Bytes, recent: Halves, width: int, bits: int) -> int:
    """Encode the records into `out`, and return the number of bytes.

    `recent` is a hash table of the numbers of new vectors. It needs no clearing, because each match is verified.
    """
    count = len(records) // width
    for word in range(bits, width):
        previous, plane = U(0), 8 * (word - bits) * count
        for record in range(count):
            value = word_at(records, record * width + word)
            for byte in range(8):
                put_byte(out, plane + byte * count + record, I((value ^ previous) >> U(8 * byte)))
            previous = value
    codes_at = 8 * (width - bits) * count
    if not bits:
        return codes_at
    vectors_at, new_vectors = codes_at + 2 * count, 0
    for record in range(count):
        vector, slot = load(records, record * width), _slot(records, record * width)
        store(out, vectors_at + 32 * new_vectors, vector)
        number = min(half_at(recent, slot), new_vectors)
        earlier = load(out, vectors_at + 32 * number)
        number = new_vectors if any_set(either(without(vector, earlier), without(earlier, vector))) else number
        # Conditions are used as numbers, because a branch here could not be predicted.
        recent[slot], code = number, (number + 1) * I(number < new_vectors)
        put_byte(out, codes_at + record, code)
        put_byte(out, codes_at + count + record, code >> 8)
        new_vectors += I(number == new_vectors)
    return vectors_at + 32 * new_vectors


@kernel
def decode(data: Bytes, out: Words, width: int, bits: int) -> int:
    """Decode a block into `out`, which must have exactly the length of the original records."""
    count = len(out) // width
    for word in range(bits, width):
        value, plane = U(0), 8 * (word - bits) * count
        for record in range(count):
            change = U(0)
            for byte in range(8):
                change |= U(byte_at(data, plane + byte * count + record)) << U(8 * byte)
            value ^= change
            put(out, record * width + word, value)
    codes_at, new_vectors = 8 * (width - bits) * count, 0
    for record in range(count if bits else 0):
        code = byte_at(data, codes_at + record) | byte_at(data, codes_at + count + record) << 8
        store(out, record * width, load(data, codes_at + 2 * count + 32 * (code - 1 if code else new_vectors)))
        new_vectors += I(code == 0)
    return 0
