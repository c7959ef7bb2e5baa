"""Builds the tables with which kernels rank a group of pieces, and ranks arrays of states with numpy.

`rules.pieces.model` defines slots, locations and orbits. `piece_kernels` defines the rank of pieces that turn, as in
Rubik's cube. Pieces that slide are ranked by their set of slots and their *order*: the sequence in which they occupy
those slots. A piece's *position* is its place in that sequence.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from math import factorial, prod

import numpy as np

from puzzlekit.rules.pieces.costs import CostDiagram
from puzzlekit.rules.pieces.groups import Group, radices
from puzzlekit.rules.pieces.model import PieceGoal, Pieces
from puzzlekit.rules.pieces.symmetries import PieceSymmetry
from puzzlekit.search.native.pattern_databases.piece_kernels import CostArrays, PieceRanking
from puzzlekit.support.arrays import Array, aligned, zeros


def slot_numbers(pieces: Pieces, group: Group) -> dict[int, int]:
    """Numbers the slots that the group can occupy, so that the slots of each piece are consecutive."""
    slots = dict.fromkeys(slot for piece in group for slot in pieces.slots_of(piece))
    return {slot: number for number, slot in enumerate(slots)}


def rank_terms(pieces: Pieces, group: Group, symmetry: PieceSymmetry | None = None) -> Array:
    """Returns a row for each piece of the group: its number, its weight, and `term << 6 | slot` for each location.

    Given a symmetry, the rows rank a state's image under it.
    """
    terms = np.zeros((len(group), len(pieces.slots) + 2), np.int64)
    numbers = slot_numbers(pieces, group)
    sizes = radices(pieces, group)
    for index, (piece, row) in enumerate(zip(group, terms, strict=True)):
        orbit, slots = pieces.orbits[piece], pieces.slots_of(piece)
        stride = prod(sizes[index + 1 :])
        orientations = len(orbit) // len(slots)
        weight = stride * orientations
        # Ranking subtracts `weight` for each earlier piece in a lower slot. Earlier pieces of other orbits are always
        # in lower slots but should not count, so the term makes up for them.
        in_other_orbits = sum(pieces.slots_of(earlier) != slots for earlier in group[:index])
        row[:2] = piece, weight
        row[2:][orbit] = [
            (stride * digit + weight * in_other_orbits) << 6 | numbers[slots[digit // orientations]]
            for digit in range(len(orbit))
        ]
        if symmetry:
            source, source_orbit, image = symmetry[piece]
            row[0] = source
            row[2:][source_orbit] = row[2:][list(image)]
    return terms


def piece_ranking(pieces: Pieces, terms: Sequence[Array], images: Array) -> PieceRanking:
    """Joins the terms of several groups for the kernels. `images` has each move's permutation of the locations."""
    location_count = len(pieces.slots)
    return PieceRanking(
        terms=aligned(np.concatenate(terms) if terms else [], np.int64),
        images=aligned(np.vstack([images, np.arange(location_count)]), np.uint16),
        location_count=location_count,
    )


def row_starts(orbits: Sequence[range]) -> Array:
    """For a table with a row for each piece and a cell for each location of its orbit: the index of location 0."""
    lengths = np.array(list(map(len, orbits)), np.int64)
    starts: Array = np.cumsum(lengths) - lengths - np.array([orbit.start for orbit in orbits], np.int64)
    return starts


def fixed_cost_diagram(pieces: Pieces, unit: Fraction) -> CostDiagram:
    """Returns the diagram that gives each move the least that it can cost."""
    return CostDiagram([move.cases[0].cost // unit for move in pieces.moves], [])


def cost_arrays(pieces: Pieces, group: Sequence[int], diagram: CostDiagram) -> CostArrays:
    """Lays out the costs for states that hold the locations of these pieces."""
    facts: list[int] = []
    count = 0
    if pieces.state_costs:
        spots = [pieces.state_costs.spots[piece][at] for piece in group for at in pieces.orbits[piece]]
        count = max(map(len, spots))
        spare = len(pieces.state_costs.sizes) << 32  # about a variable that no diagram reads
        for spot in spots:
            facts += [variable << 32 | value + 1 for variable, value in spot] + [spare] * (count - len(spot))
    return CostArrays(
        roots=aligned(diagram.roots, np.int64),
        nodes=aligned(diagram.nodes, np.int64),
        facts=aligned(facts, np.int64),
        fact_starts=aligned(count * row_starts([pieces.orbits[piece] for piece in group]), np.int64),
        fact_count=count,
    )


def unknown_values(pieces: Pieces) -> Array:
    """Returns the working memory in which the kernels note the values of the variables."""
    return zeros(1 + len(pieces.state_costs.sizes) if pieces.state_costs else 1, np.int64)


def ranks_of(terms: Array, states: Array) -> Array:
    """Does what the kernels' `rank` does, for many states. Each row has the locations of the group's pieces only."""
    by_piece = [row[2:][locations] for row, locations in zip(terms, states.T, strict=True)]
    ranks = np.zeros(len(states), np.int64)
    for index, packed in enumerate(by_piece):
        in_lower_slots = sum((earlier & 63) < (packed & 63) for earlier in by_piece[:index])
        ranks += (packed >> 6) - terms[index, 1] * in_lower_slots
    return ranks


def order_ranks(slots: Array) -> Array:
    """Returns the rank of the order of some sliding pieces, for each row of their slots."""
    ranks = np.zeros(len(slots), np.int64)
    for later in range(slots.shape[1]):
        for earlier in range(later):
            ranks += (slots[:, earlier] < slots[:, later]) * factorial(later)
    return ranks


def pieces_in_order(size: int) -> Array:
    """Returns a row for each order, by rank, with the number within the group of the piece at each position."""
    positions = np.zeros((1, 0), np.int8)  # of each piece
    for count in range(size):
        extended = [
            np.column_stack([positions + (positions >= last), np.full(len(positions), last, np.int8)])
            for last in range(count + 1)
        ]
        positions = np.vstack(extended)
    return np.argsort(positions, axis=1)


@cache
def reorderings(size: int) -> Array:
    """Returns a flat table of shape (8, 8, size!) of the ranks of orders.

    At [old, new, order] is the order that results when the piece at position `old` moves to position `new`.
    """
    pieces = pieces_in_order(size)
    ranks = np.arange(len(pieces))

    # When the pieces at two adjacent positions swap, only the digit of the higher-numbered piece changes.
    weights = np.array([factorial(piece) for piece in range(size)])
    left, right = pieces.T[:-1], pieces.T[1:]
    swaps = ranks + np.where(left > right, weights[left], -weights[right])
    table = zeros(8 * 8 * len(ranks), np.uint32).reshape(8, 8, len(ranks))
    for old in range(size):
        table[old, old] = ranks
        for new in range(old + 1, size):
            table[old, new] = swaps[new - 1][table[old, new - 1]]
        for new in reversed(range(old)):
            table[old, new] = swaps[new][table[old, new + 1]]
    return table.ravel()


def goal_states(pieces: Pieces, group: Group, goal: PieceGoal) -> Array:
    """Returns a row of locations for each way in which the group's pieces can meet this goal."""
    states = np.zeros((1, 0), np.uint16)
    slots = np.array(pieces.slots, np.uint16)
    for piece in group:
        allowed = np.array([at for at in pieces.orbits[piece] if goal.allowed[piece] >> at & 1], np.uint16)
        earlier, added = np.repeat(states, len(allowed), axis=0), np.tile(allowed, len(states))
        has_own_slot = (slots[earlier] != slots[added][:, None]).all(axis=1)
        states = np.column_stack([earlier, added])[has_own_slot]
    return states


def set_bits(words: Array, indices: Array, bits: Array) -> None:
    """Sets one bit in the word at each index. Bit numbers are taken modulo 64."""
    np.bitwise_or.at(words, indices, np.uint64(1) << (bits & 63).astype(np.uint64))
