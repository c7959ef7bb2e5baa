"""Generates and prunes the children of a node where pieces slide, so that the pattern databases add up.

An entry's index is `rank of the set of slots * number of orders + rank of the order`, where the *order* says in which
sequence the group's pieces occupy those slots. After its locations, a node has a word for each lookup, which holds the
set of slots as a mask, the rank of the order, and the entry's value. The node's TOTALS holds the sum of those values
under each symmetry, in 16 bits each. With costs there is only one symmetry, and TOTALS holds its sum in units.

A move changes one lookup under each symmetry. Its word is updated by a few table reads, whatever the size of the group.
A lookup's FIRST is its offset in `SlidingArrays.orders`, and its LAST is its number of orders.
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
    PARENT,
    RESULT,
    STEP,
    TOTALS,
    VALUES,
    PieceSpace,
    Tree,
    is_intact,
)
from puzzlekit.search.native.runtime.intrinsics import (
    bit_count,
    byte_at,
    byte_at_address,
    bytes_equal,
    half_at,
    int_at,
    load,
    lowest_bit,
    prefetch_at,
    put,
    put_byte,
    store,
)
from puzzlekit.search.native.runtime.native import Bytes, Halves, I, Ints, U, inlined

# Further fields of a candidate: the piece that moves, the lookup that changes, and its new word under each symmetry.
PIECE, LOOKUP_NUMBER, WORDS = EXTRA, EXTRA + 1, EXTRA + 2
ORDER_AT, VALUE_AT = 40, 56  # bit positions in a lookup's word
CHUNK = 9  # a set of slots is ranked this many bits at a time


class SlidingArrays(NamedTuple):
    lookups: Ints
    lookup_of_piece: Ints  # for each symmetry and piece: the number of the lookup that the piece affects
    slots: Bytes  # for each symmetry and move: the slot that the piece leaves, and the slot that it fills
    orders: Halves  # for a piece's positions in its group before and after a move, and an order: the new order
    combinations: Halves  # for each chunk, count of occupied slots below it, and value: its share of the set's rank
    chunks: int
    symmetries: int
    moves: int
    lookup_offset: int  # where the lookups' words start in a node


@inlined
def add_sliding_candidates(space: PieceSpace, sliding: SlidingArrays, tree: Tree, parent: int, count: int) -> Any:
    """Appends the parent's children to the `count` candidates so far, and returns the new count."""
    state, low = int_at(tree.nodes, parent + ARC) >> 32, load(tree.nodes, parent + HEADER)
    number, end = int_at(space.arc_starts, state), int_at(space.arc_starts, state + 1)
    while number < end:
        arc, candidate = int_at(space.arcs, number), CANDIDATE * count
        slot = byte_at(sliding.slots, 2 * (arc & MOVE))
        found = bytes_equal(low, slot)
        if space.piece_count > 32:
            found |= bytes_equal(load(tree.nodes, parent + HEADER + 4), slot) << U(32)
        put(tree.candidates, candidate + ARC, arc)
        put(tree.candidates, candidate + PARENT, parent)
        put(tree.candidates, candidate + TOTALS, int_at(tree.nodes, parent + TOTALS))
        put(tree.candidates, candidate + PIECE, lowest_bit(found))
        put(tree.alive, count, candidate)
        number, count = number + 1, count + 1
    return count


@inlined
def _prefetch_entries(
    space: PieceSpace, sliding: SlidingArrays, tree: Tree, symmetry: int, count: int, has_costs: bool
) -> None:
    """Works out the address of each candidate's entry under this symmetry, and prefetches it."""
    candidates, by_piece, slots = tree.candidates, symmetry * space.piece_count, 2 * symmetry * sliding.moves
    for item in range(count):
        candidate = int_at(tree.alive, item)
        number = int_at(sliding.lookup_of_piece, by_piece + int_at(candidates, candidate + PIECE))
        word = int_at(tree.nodes, int_at(candidates, candidate + PARENT) + sliding.lookup_offset + number)
        lookup = LOOKUP * number
        at = slots + 2 * (int_at(candidates, candidate + ARC) & MOVE)
        source, target = 1 << (byte_at(sliding.slots, at) & 63), 1 << (byte_at(sliding.slots, at + 1) & 63)
        used, orders = (word ^ source ^ target) & (1 << ORDER_AT) - 1, int_at(sliding.lookups, lookup + LAST)
        shift = 8 * bit_count(word & source - 1) + bit_count(used & target - 1)
        at = int_at(sliding.lookups, lookup + FIRST) + shift * orders + (word >> ORDER_AT & 0xFFFF)
        order, combination, rest, line, chunk = half_at(sliding.orders, at), 0, used, 0, sliding.chunks
        while chunk:
            chunk_bits = rest & (1 << CHUNK) - 1
            combination += half_at(sliding.combinations, line + chunk_bits)
            rest, line, chunk = rest >> CHUNK, line + (9 + bit_count(chunk_bits) << CHUNK), chunk - 1
        address = int_at(sliding.lookups, lookup + VALUES) + combination * orders + order
        prefetch_at(address)
        put(candidates, candidate + ADDRESS, address)
        put(candidates, candidate + LOOKUP_NUMBER, number)
        put(candidates, candidate + WORDS + symmetry, used | order << ORDER_AT)
        old = word >> VALUE_AT & 255
        share = old * int_at(sliding.lookups, lookup + STEP) if has_costs else old << 16 * symmetry
        put(candidates, candidate + TOTALS, int_at(candidates, candidate + TOTALS) - share)


@inlined
def prune_sliding(
    space: PieceSpace, sliding: SlidingArrays, tree: Tree, count: int, moves_left: int, has_costs: bool
) -> Any:
    """Drops the candidates that exceed the bound. Returns how many remain, or -1 if a database is damaged."""
    candidates, excess = tree.candidates, U(tree.control[EXCESS] - 1)
    for symmetry in range(sliding.symmetries):
        _prefetch_entries(space, sliding, tree, symmetry, count, has_costs)
        kept = 0
        for item in range(count):
            candidate = int_at(tree.alive, item)
            address = int_at(candidates, candidate + ADDRESS)
            lookup = LOOKUP * int_at(candidates, candidate + LOOKUP_NUMBER)
            if not is_intact(sliding.lookups, lookup, address):
                tree.control[RESULT] = int_at(sliding.lookups, lookup + DATABASE)
                return -1
            value = byte_at_address(address)
            share = value * int_at(sliding.lookups, lookup + STEP) if has_costs else value << 16 * symmetry
            totals = int_at(candidates, candidate + TOTALS) + share
            put(candidates, candidate + TOTALS, totals)
            put(
                candidates,
                candidate + WORDS + symmetry,
                int_at(candidates, candidate + WORDS + symmetry) | value << VALUE_AT,
            )
            value = totals if has_costs else totals >> 16 * symmetry & 0xFFFF
            left = int_at(candidates, candidate + LEFT) if has_costs else moves_left
            excess = min(excess, U(value - left - 1))  # within the bound, this wraps to a huge number
            put(tree.alive, kept, candidate)
            kept += value <= left
        count = kept
    tree.control[EXCESS] = I(excess) + 1
    return count


@inlined
def write_sliding_node(space: PieceSpace, sliding: SlidingArrays, tree: Tree, candidate: int, to: int) -> None:
    """Writes a candidate out as the node at offset `to`, except for its arc and its parent."""
    candidates, word, symmetry = tree.candidates, 0, 0
    parent, piece = int_at(candidates, candidate + PARENT), int_at(candidates, candidate + PIECE)
    while word < tree.width:
        store(tree.nodes, to + word, load(tree.nodes, parent + word))
        word += 4
    target = byte_at(sliding.slots, 2 * (int_at(candidates, candidate + ARC) & MOVE) + 1)
    put_byte(tree.node_bytes, 8 * (to + HEADER) + piece, target)
    put(tree.nodes, to + TOTALS, int_at(candidates, candidate + TOTALS))
    while symmetry < sliding.symmetries:
        number = int_at(sliding.lookup_of_piece, symmetry * space.piece_count + piece)
        put(tree.nodes, to + sliding.lookup_offset + number, int_at(candidates, candidate + WORDS + symmetry))
        symmetry += 1
