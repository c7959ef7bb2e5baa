"""The children of a node where pieces turn, and the greatest estimate counts.

A move may shift every piece of a group, so each reading ranks its group afresh, by the codes from FIRST to LAST.
Gaps are counted from the parent's, by the few pairs that the move changes.
"""

from typing import Any, NamedTuple

from puzzlekit.engines.compiled.deepening.tree_kernels import (
    ADDRESS,
    ARC,
    CANDIDATE,
    CULPRIT,
    EXCESS,
    FIRST,
    HEADER,
    LAST,
    MOVE,
    NONE,
    NUMBER,
    OWN,
    PARENT,
    READING,
    TABLE,
    Board,
    Tree,
    is_sound,
)
from puzzlekit.engines.compiled.piece_kernels import Ranks, rank
from puzzlekit.engines.compiled.runtime.intrinsics import (
    byte_at,
    byte_at_address,
    half_at,
    int_at,
    prefetch_at,
    put,
    put_byte,
)
from puzzlekit.engines.compiled.runtime.native import Bytes, Halves, I, Ints, U, inlined

SOURCE, ROW = OWN, OWN + 1  # of a candidate: the first byte of a state, and the images that make the candidate of it


class Turns(NamedTuple):
    readings: Ints
    owners: Bytes  # as in `Inverse`
    places: Bytes
    direct: int  # readings of the state itself. Any others are of its inverse.


class Neighbours(NamedTuple):
    slots: Bytes  # of each location
    pairs: Ints  # two slots each
    firsts: Ints  # of each move, in `changes`
    changes: Ints  # a pair that it breaks, and the slots of one that it makes
    kinds: Halves  # of two locations
    gaps: Bytes  # for two pieces and a kind
    kind_count: int
    most: int  # changes of one move; 0 if there is no such estimate


@inlined
def _has_gap(ranks: Ranks, board: Board, near: Neighbours, tree: Tree, at: int, row: int, a: int, b: int) -> Any:
    one, other = int_at(tree.held, a), int_at(tree.held, b)
    here = byte_at(ranks.images, row + byte_at(tree.octets, at + one))
    there = byte_at(ranks.images, row + byte_at(tree.octets, at + other))
    kind = half_at(near.kinds, here * ranks.locations + there)
    return byte_at(near.gaps, (one * board.pieces + other) * near.kind_count + kind)


@inlined
def turned_children(
    ranks: Ranks, board: Board, near: Neighbours, tree: Tree, parent: int, count: int, left: int
) -> Any:
    """Those that have too many gaps are dropped here."""
    state, at, gaps, fewest = int_at(tree.nodes, parent + ARC) >> 32, 8 * (parent + HEADER), 0, U(NONE)
    if near.most:
        for piece in range(board.pieces):
            put(tree.held, byte_at(near.slots, byte_at(tree.octets, at + piece)), piece)
        for pair in range(len(near.pairs) >> 1):
            a, b = int_at(near.pairs, 2 * pair), int_at(near.pairs, 2 * pair + 1)
            gap = _has_gap(ranks, board, near, tree, at, len(ranks.images) - ranks.locations, a, b)
            put(tree.held, board.pieces + pair, gap)
            gaps += gap
    for number in range(int_at(board.firsts, state), int_at(board.firsts, state + 1)):
        arc = int_at(board.arcs, number)
        move, after = arc & MOVE, gaps
        if near.most:
            change, end = int_at(near.firsts, move), int_at(near.firsts, move + 1)
            while change < end:
                a, b = int_at(near.changes, change + 1), int_at(near.changes, change + 2)
                after += _has_gap(ranks, board, near, tree, at, move * ranks.locations, a, b)
                after -= int_at(tree.held, board.pieces + int_at(near.changes, change))
                change += 3
            if after > left * near.most:
                fewest = min(fewest, U(after))
                continue
        one = CANDIDATE * count
        put(tree.candidates, one + ARC, arc)
        put(tree.candidates, one + PARENT, parent)
        put(tree.candidates, one + SOURCE, at)
        put(tree.candidates, one + ROW, move * ranks.locations)
        put(tree.alive, count, one)
        count += 1
    if fewest < U(NONE):
        tree.control[EXCESS] = min(tree.control[EXCESS], (I(fewest) - 1) // near.most + 1 - left)
    return count


@inlined
def _invert(ranks: Ranks, board: Board, turns: Turns, tree: Tree, count: int) -> None:
    for item in range(count):
        one, to = int_at(tree.alive, item), tree.spare + item * board.pieces
        at, row = int_at(tree.candidates, one + SOURCE), int_at(tree.candidates, one + ROW)
        for piece in range(board.pieces):
            location = byte_at(ranks.images, row + byte_at(tree.octets, at + piece))
            place = byte_at(turns.places, piece * ranks.locations + location)
            put_byte(tree.octets, to + byte_at(turns.owners, location), place)
        put(tree.candidates, one + SOURCE, to)
        put(tree.candidates, one + ROW, len(ranks.images) - ranks.locations)


@inlined
def sift_turned(ranks: Ranks, board: Board, turns: Turns, tree: Tree, count: int, left: int) -> Any:
    """Drops the candidates that are over the bound. Gives how many are left, or -1 for a damaged table."""
    candidates, excess, reading = tree.candidates, U(tree.control[EXCESS] - 1), 0
    while count and reading < len(turns.readings):
        if reading == READING * turns.direct:
            _invert(ranks, board, turns, tree, count)
        first, last = int_at(turns.readings, reading + FIRST), int_at(turns.readings, reading + LAST)
        table, kept = int_at(turns.readings, reading + TABLE), 0
        for item in range(count):
            one = int_at(tree.alive, item)
            at, row = int_at(candidates, one + SOURCE), int_at(candidates, one + ROW)
            address = table + rank(ranks, first, last, tree.octets, at, row)
            put(candidates, one + ADDRESS, address)
            prefetch_at(address)
        for item in range(count):
            one = int_at(tree.alive, item)
            if not is_sound(turns.readings, reading, int_at(candidates, one + ADDRESS)):
                tree.control[CULPRIT] = int_at(turns.readings, reading + NUMBER)
                return -1
            value = byte_at_address(int_at(candidates, one + ADDRESS))
            excess = min(excess, U(value - left - 1))  # one within the bound wraps round, and so never counts
            put(tree.alive, kept, one)
            kept += value <= left
        count, reading = kept, reading + READING
    tree.control[EXCESS] = I(excess) + 1
    return count


@inlined
def write_turned(ranks: Ranks, board: Board, tree: Tree, one: int, to: int) -> None:
    source = 8 * (int_at(tree.candidates, one + PARENT) + HEADER)
    row = (int_at(tree.candidates, one + ARC) & MOVE) * ranks.locations
    for piece in range(board.pieces):
        put_byte(
            tree.octets, 8 * (to + HEADER) + piece, byte_at(ranks.images, row + byte_at(tree.octets, source + piece))
        )
