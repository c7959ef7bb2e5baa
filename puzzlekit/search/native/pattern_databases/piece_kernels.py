"""Ranks a group of pieces that turn. The kernels that build pattern databases share this with those that look them up.

A state has a byte for each piece, which holds the piece's location. The *rank* of a group is its index in its pattern
database. It is a mixed-radix number with one digit for each piece: the piece's location, counted among the locations
that the earlier pieces of the group leave free.

`PieceRanking.terms` has a row for each piece of a group: the piece's number, a weight, and then `term << 6 | slot` for
each location. The rank is the sum of the pieces' terms, less a piece's weight for each earlier piece in a lower slot.
"""

from typing import Any, NamedTuple

from puzzlekit.search.native.runtime.intrinsics import bit_count, byte_at, int_at
from puzzlekit.search.native.runtime.native import Bytes, Ints, U, inlined


class PieceRanking(NamedTuple):
    terms: Ints  # the rows of one or more groups, end to end
    images: Bytes  # a row for each move, with the image of each location; the last row is the identity
    location_count: int


@inlined
def rank(ranking: PieceRanking, first: int, end: int, states: Bytes, at: int, row: int) -> Any:
    """Returns the rank of the state at `states[at]` after a move.

    The group's rows are `terms[first:end]`, and the move's row of `images` starts at `row`.
    """
    index, used, stride = 0, U(0), ranking.location_count + 2
    while first < end:
        location = byte_at(ranking.images, row + byte_at(states, at + int_at(ranking.terms, first)))
        code = int_at(ranking.terms, first + 2 + location)
        bit = U(1) << U(code & 63)
        index += (code >> 6) - int_at(ranking.terms, first + 1) * bit_count(used & (bit - U(1)))
        used |= bit
        first += stride
    return index
