"""What the kernels on pieces share. A state is a byte for each piece: its location.

The *rank* of a group of pieces is a number with one digit for each: its location, among those that the pieces before
it leave free. `codes` has a row for each: the piece, a weight, and for each location `term << 6 | slot`. The rank is
the sum of the terms, less the weight for each earlier piece in a lower slot.
"""

from typing import Any, NamedTuple

from puzzlekit.engines.compiled.runtime.intrinsics import bit_count, byte_at, int_at, word_at_address
from puzzlekit.engines.compiled.runtime.native import Bytes, Ints, U, inlined

BLOCK_BITS = 12  # a stored table has a checksum for each block of this many bits of its index


class Ranks(NamedTuple):
    codes: Ints
    images: Bytes  # a row for each move, and a last one for none
    locations: int


@inlined
def rank(ranks: Ranks, first: int, end: int, states: Bytes, at: int, row: int) -> Any:
    """By the codes from `first` to `end`, after the move of that row of images."""
    index, used, stride = 0, U(0), ranks.locations + 2
    while first < end:
        location = byte_at(ranks.images, row + byte_at(states, at + int_at(ranks.codes, first)))
        code = int_at(ranks.codes, first + 2 + location)
        bit = U(1) << U(code & 63)
        index += (code >> 6) - int_at(ranks.codes, first + 1) * bit_count(used & (bit - U(1)))
        used |= bit
        first += stride
    return index


@inlined
def checksum(table: int, block: int, seed: int) -> Any:
    """Each step can be undone, so damage to one word always shows, and any other with a chance of 1 - 2^-64."""
    total, first = U(0), block << BLOCK_BITS
    for offset in range(0, 1 << BLOCK_BITS, 8):
        word = (word_at_address(table + first + offset) + U(seed + first + offset)) * U(0x9E3779B97F4A7C15)
        word = (word ^ word >> U(32)) * U(0xD6E8FEB86659FD93)
        total += word ^ word >> U(29)
    return total
