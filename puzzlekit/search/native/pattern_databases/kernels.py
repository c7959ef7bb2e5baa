"""The checksums of pattern databases.

A stored database is divided into blocks of 2^BLOCK_BITS bytes, and each block has a 64-bit checksum. The checksum
depends on a seed and on the block's position, so a block is valid only at its own place in its own file.
"""

from typing import Any

from puzzlekit.search.native.runtime.intrinsics import address_of, word_at_address
from puzzlekit.search.native.runtime.native import Bytes, U, Words, inlined, kernel

BLOCK_BITS = 12


@inlined
def checksum(table: int, block: int, seed: int) -> Any:
    """Returns the checksum of one block of the table at this address.

    The mixing of a word is a bijection, so damage to a single word always changes the sum. Other damage goes unnoticed
    with a chance of about 2^-64.
    """
    total, first = U(0), block << BLOCK_BITS
    for offset in range(0, 1 << BLOCK_BITS, 8):
        word = (word_at_address(table + first + offset) + U(seed + first + offset)) * U(0x9E3779B97F4A7C15)
        word = (word ^ word >> U(32)) * U(0xD6E8FEB86659FD93)
        total += word ^ word >> U(29)
    return total


@kernel
def sum_blocks(table: Bytes, seed: int, checksums: Words, first: int, end: int) -> int:
    """Writes the checksums of the blocks from `first` up to `end`."""
    for block in range(first, end):
        checksums[block] = checksum(address_of(table, 0), block, seed)
    return 0
