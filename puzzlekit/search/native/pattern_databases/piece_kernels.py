"""Ranks and costs for pieces that turn. The kernels that build pattern databases share these with those that search.

A state has 16 bits for each piece, which hold the piece's location. The *rank* of a group is its index in its pattern
database. It is a mixed-radix number with one digit for each piece: the piece's location, counted among the locations
that the earlier pieces of the group leave free.

`PieceRanking.terms` has a row for each piece of a group: the piece's number, a weight, and then `term << 6 | slot` for
each location. The rank is the sum of the pieces' terms, less a piece's weight for each earlier piece in a lower slot.
"""

from typing import Any, NamedTuple

from puzzlekit.rules.pieces.costs import UNKNOWN
from puzzlekit.search.native.runtime.intrinsics import bit_count, int_at, put, short_at
from puzzlekit.search.native.runtime.native import Ints, Shorts, U, inlined


class PieceRanking(NamedTuple):
    terms: Ints  # the rows of one or more groups, end to end
    images: Shorts  # a row for each move, with the image of each location; the last row is the identity
    location_count: int


@inlined
def rank(ranking: PieceRanking, first: int, end: int, states: Shorts, at: int, row: int) -> Any:
    """Returns the rank of the state at `states[at]` after a move.

    The group's rows are `terms[first:end]`, and the move's row of `images` starts at `row`.
    """
    index, used, stride = 0, U(0), ranking.location_count + 2
    while first < end:
        location = short_at(ranking.images, row + short_at(states, at + int_at(ranking.terms, first)))
        code = int_at(ranking.terms, first + 2 + location)
        bit = U(1) << U(code & 63)
        index += (code >> 6) - int_at(ranking.terms, first + 1) * bit_count(used & (bit - U(1)))
        used |= bit
        first += stride
    return index


class CostArrays(NamedTuple):
    """A `CostDiagram`, and what the pieces' locations say about the variables that it reads."""

    roots: Ints
    nodes: Ints
    facts: Ints  # for each piece and location, `fact_count` times `variable << 32 | value + 1`; spare ones are harmless
    fact_starts: Ints  # for each piece: where its facts would start if its orbit began at location 0
    fact_count: int  # 0 if the costs do not depend on the state


@inlined
def note_values(costs: CostArrays, values: Ints, states: Shorts, at: int, is_known: bool) -> None:
    """Writes the values that the state at `states[at]` gives to the variables, or makes them UNKNOWN again."""
    for piece in range(len(costs.fact_starts) if costs.fact_count else 0):
        first = int_at(costs.fact_starts, piece) + short_at(states, at + piece) * costs.fact_count
        for number in range(first, first + costs.fact_count):
            fact = int_at(costs.facts, number)
            put(values, fact >> 32, fact & 0xFFFFFFFF if is_known else UNKNOWN)


@inlined
def move_cost(costs: CostArrays, values: Ints, move: int) -> Any:
    reference = int_at(costs.roots, move)
    while reference < 0:
        reference = int_at(costs.nodes, ~reference + 1 + int_at(values, int_at(costs.nodes, ~reference)))
    return reference
