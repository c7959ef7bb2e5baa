"""Generates and prunes the children of a node where pieces turn, so that the greatest estimate counts.

A move may shift every piece of a group, so each lookup ranks its group from scratch, using the part of
`PieceRanking.terms` from the lookup's FIRST to its LAST. A candidate's state is not written out: it is the state at the
candidate's SOURCE, mapped through the row of `PieceRanking.images` at its IMAGE_ROW.

A child's gaps are counted from its parent's, by looking only at the pairs of neighbours that the move changes.
"""

from typing import Any, NamedTuple

from puzzlekit.search.native.algorithms.piece_idastar.tree_kernels import (
    ADDRESS,
    ARC,
    CANDIDATE,
    DATABASE,
    EXCESS,
    EXTRA,
    FIRST,
    HEADER,
    LAST,
    LEFT,
    LOOKUP,
    MOVE,
    NO_EXCESS,
    PARENT,
    RESULT,
    STEP,
    TOTALS,
    VALUES,
    PieceSpace,
    Tree,
    is_intact,
)
from puzzlekit.search.native.pattern_databases.piece_kernels import PieceRanking, rank
from puzzlekit.search.native.runtime.intrinsics import (
    byte_at,
    byte_at_address,
    half_at,
    int_at,
    prefetch_at,
    put,
    put_short,
    short_at,
)
from puzzlekit.search.native.runtime.native import Bytes, Halves, I, Ints, Shorts, U, inlined

SOURCE, IMAGE_ROW = EXTRA, EXTRA + 1  # further fields of a candidate


class TurningArrays(NamedTuple):
    lookups: Ints
    owners: Shorts  # `DualMap.owners`
    places: Shorts  # `DualMap.places`, in rows that start at `PieceSpace.row_starts`
    direct: int  # the number of lookups of the state itself; any later lookups are of its dual
    adds: int  # only with costs: 1 if the lookups add up, in a candidate's TOTALS


class GapArrays(NamedTuple):
    """A `GapHeuristic`, as arrays."""

    slots: Shorts  # the slot of each location
    pairs: Ints  # the two slots of each pair of neighbours
    change_starts: Ints  # where each move's changes start in `changes`
    changes: Ints  # three numbers each: the pair that the move breaks, and the slots whose pieces become neighbours
    kinds: Halves  # the kind of each pair of locations
    is_gap: Bytes  # for two pieces and a kind
    weights: Ints  # with costs, for two pieces and a kind: their weights for parting and for joining
    joining_total: int
    kind_count: int
    most_changes: int  # that one move makes; 0 if the puzzle has no gap heuristic


@inlined
def neighbours_index(
    ranking: PieceRanking, space: PieceSpace, gaps: GapArrays, tree: Tree, at: int, row: int, a: int, b: int
) -> Any:
    """Returns the index in `is_gap` for the pieces in the parent's slots `a` and `b`, after the move at `row`."""
    first_piece, second_piece = int_at(tree.gap_scratch, a), int_at(tree.gap_scratch, b)
    here = short_at(ranking.images, row + short_at(tree.node_shorts, at + first_piece))
    there = short_at(ranking.images, row + short_at(tree.node_shorts, at + second_piece))
    kind = half_at(gaps.kinds, here * ranking.location_count + there)
    return (first_piece * space.piece_count + second_piece) * gaps.kind_count + kind


@inlined
def note_occupants(space: PieceSpace, gaps: GapArrays, tree: Tree, at: int) -> None:
    for piece in range(space.piece_count):
        put(tree.gap_scratch, short_at(gaps.slots, short_at(tree.node_shorts, at + piece)), piece)


@inlined
def add_turning_candidate(ranking: PieceRanking, tree: Tree, parent: int, arc: int, count: int) -> None:
    candidate = CANDIDATE * count
    put(tree.candidates, candidate + ARC, arc)
    put(tree.candidates, candidate + PARENT, parent)
    put(tree.candidates, candidate + SOURCE, 4 * (parent + HEADER))
    put(tree.candidates, candidate + IMAGE_ROW, (arc & MOVE) * ranking.location_count)
    put(tree.alive, count, candidate)


@inlined
def add_turning_candidates(
    ranking: PieceRanking, space: PieceSpace, gaps: GapArrays, tree: Tree, parent: int, count: int, moves_left: int
) -> Any:
    """Appends the parent's children to the candidates, except those with too many gaps. Returns the new count."""
    state, at, gap_count, fewest = int_at(tree.nodes, parent + ARC) >> 32, 4 * (parent + HEADER), 0, U(NO_EXCESS)
    if gaps.most_changes:
        note_occupants(space, gaps, tree, at)
        for pair in range(len(gaps.pairs) >> 1):
            a, b = int_at(gaps.pairs, 2 * pair), int_at(gaps.pairs, 2 * pair + 1)
            identity = len(ranking.images) - ranking.location_count
            gap = byte_at(gaps.is_gap, neighbours_index(ranking, space, gaps, tree, at, identity, a, b))
            put(tree.gap_scratch, space.piece_count + pair, gap)
            gap_count += gap
    for number in range(int_at(space.arc_starts, state), int_at(space.arc_starts, state + 1)):
        arc = int_at(space.arcs, number)
        move, after = arc & MOVE, gap_count
        if gaps.most_changes:
            change, end = int_at(gaps.change_starts, move), int_at(gaps.change_starts, move + 1)
            while change < end:
                a, b = int_at(gaps.changes, change + 1), int_at(gaps.changes, change + 2)
                row = move * ranking.location_count
                after += byte_at(gaps.is_gap, neighbours_index(ranking, space, gaps, tree, at, row, a, b))
                after -= int_at(tree.gap_scratch, space.piece_count + int_at(gaps.changes, change))
                change += 3
            if after > moves_left * gaps.most_changes:
                fewest = min(fewest, U(after))
                continue
        add_turning_candidate(ranking, tree, parent, arc, count)
        count += 1
    if fewest < U(NO_EXCESS):
        tree.control[EXCESS] = min(tree.control[EXCESS], (I(fewest) - 1) // gaps.most_changes + 1 - moves_left)
    return count


@inlined
def _replace_by_duals(ranking: PieceRanking, space: PieceSpace, turning: TurningArrays, tree: Tree, count: int) -> None:
    """Makes each remaining candidate refer to its dual state, for the lookups that are still to come."""
    for item in range(count):
        candidate, to = int_at(tree.alive, item), tree.dual_offset + item * space.piece_count
        at, row = int_at(tree.candidates, candidate + SOURCE), int_at(tree.candidates, candidate + IMAGE_ROW)
        for piece in range(space.piece_count):
            location = short_at(ranking.images, row + short_at(tree.node_shorts, at + piece))
            place = short_at(turning.places, int_at(space.row_starts, piece) + location)
            put_short(tree.node_shorts, to + short_at(turning.owners, location), place)
        put(tree.candidates, candidate + SOURCE, to)
        put(tree.candidates, candidate + IMAGE_ROW, len(ranking.images) - ranking.location_count)


@inlined
def prune_turning(
    ranking: PieceRanking,
    space: PieceSpace,
    turning: TurningArrays,
    tree: Tree,
    count: int,
    moves_left: int,
    has_costs: bool,
) -> Any:
    """Drops the candidates that exceed the bound. Returns how many remain, or -1 if a database is damaged."""
    candidates, excess, lookup = tree.candidates, U(tree.control[EXCESS] - 1), 0
    while count and lookup < len(turning.lookups):
        if lookup == LOOKUP * turning.direct:
            _replace_by_duals(ranking, space, turning, tree, count)
        first, last = int_at(turning.lookups, lookup + FIRST), int_at(turning.lookups, lookup + LAST)
        table, kept = int_at(turning.lookups, lookup + VALUES), 0
        for item in range(count):
            candidate = int_at(tree.alive, item)
            at, row = int_at(candidates, candidate + SOURCE), int_at(candidates, candidate + IMAGE_ROW)
            address = table + rank(ranking, first, last, tree.node_shorts, at, row)
            put(candidates, candidate + ADDRESS, address)
            prefetch_at(address)
        for item in range(count):
            candidate = int_at(tree.alive, item)
            if not is_intact(turning.lookups, lookup, int_at(candidates, candidate + ADDRESS)):
                tree.control[RESULT] = int_at(turning.lookups, lookup + DATABASE)
                return -1
            value = byte_at_address(int_at(candidates, candidate + ADDRESS))
            if has_costs:
                value = value * int_at(turning.lookups, lookup + STEP) + int_at(candidates, candidate + TOTALS)
                put(candidates, candidate + TOTALS, value if turning.adds else 0)
            left = int_at(candidates, candidate + LEFT) if has_costs else moves_left
            excess = min(excess, U(value - left - 1))  # within the bound, this wraps to a huge number
            put(tree.alive, kept, candidate)
            kept += value <= left
        count, lookup = kept, lookup + LOOKUP
    tree.control[EXCESS] = I(excess) + 1
    return count


@inlined
def write_turning_node(ranking: PieceRanking, space: PieceSpace, tree: Tree, candidate: int, to: int) -> None:
    """Writes a candidate out as the node at offset `to`, except for its arc and its parent."""
    source = 4 * (int_at(tree.candidates, candidate + PARENT) + HEADER)
    row = (int_at(tree.candidates, candidate + ARC) & MOVE) * ranking.location_count
    for piece in range(space.piece_count):
        put_short(
            tree.node_shorts,
            4 * (to + HEADER) + piece,
            short_at(ranking.images, row + short_at(tree.node_shorts, source + piece)),
        )
