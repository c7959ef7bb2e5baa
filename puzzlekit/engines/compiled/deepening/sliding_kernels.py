"""The children of a node where pieces slide, and tables add up.

After its locations, a node has a word for each reading: the set of its pieces' slots, the rank of their order, and the
table's value. A move changes one of these in each view, and by a few look-ups, whatever the size of the group. The
totals of the views take 16 bits each. A reading's FIRST is its offset in `Slides.orders`, and LAST its count of orders.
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
    NUMBER,
    OWN,
    PARENT,
    READING,
    TABLE,
    TOTALS,
    Board,
    Tree,
    is_sound,
)
from puzzlekit.engines.compiled.runtime.intrinsics import (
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
from puzzlekit.engines.compiled.runtime.native import Bytes, Halves, I, Ints, U, inlined

PIECE, WHICH, WORDS = OWN, OWN + 1, OWN + 2  # of a candidate: the piece that moves, the reading, each view's new word
ORDER_AT, VALUE_AT = 40, 56  # bits in a reading's word
CHUNK = 9  # bits of a set of slots that one look-up ranks


class Slides(NamedTuple):
    readings: Ints
    by_piece: Ints  # the number of the reading, for each view and piece
    slots: Bytes  # for each view and move: that which it leaves, and that which it fills
    orders: Halves  # for a piece's places from the left before and after, and an order: the new order
    combinations: Halves  # for each chunk, the slots taken below it, and its own: their share of the set's rank
    chunks: int
    views: int
    moves: int
    words: int  # where a node's readings begin


@inlined
def slid_children(board: Board, slides: Slides, tree: Tree, parent: int, count: int) -> Any:
    state, low = int_at(tree.nodes, parent + ARC) >> 32, load(tree.nodes, parent + HEADER)
    number, end = int_at(board.firsts, state), int_at(board.firsts, state + 1)
    while number < end:
        arc, one = int_at(board.arcs, number), CANDIDATE * count
        slot = byte_at(slides.slots, 2 * (arc & MOVE))
        found = bytes_equal(low, slot)
        if board.pieces > 32:
            found |= bytes_equal(load(tree.nodes, parent + HEADER + 4), slot) << U(32)
        put(tree.candidates, one + ARC, arc)
        put(tree.candidates, one + PARENT, parent)
        put(tree.candidates, one + TOTALS, int_at(tree.nodes, parent + TOTALS))
        put(tree.candidates, one + PIECE, lowest_bit(found))
        put(tree.alive, count, one)
        number, count = number + 1, count + 1
    return count


@inlined
def _look_ahead(board: Board, slides: Slides, tree: Tree, view: int, count: int) -> None:
    """Finds each candidate's entry, and has it fetched."""
    candidates, by_piece, slots = tree.candidates, view * board.pieces, 2 * view * slides.moves
    for item in range(count):
        one = int_at(tree.alive, item)
        number = int_at(slides.by_piece, by_piece + int_at(candidates, one + PIECE))
        word, reading = int_at(tree.nodes, int_at(candidates, one + PARENT) + slides.words + number), READING * number
        at = slots + 2 * (int_at(candidates, one + ARC) & MOVE)
        source, target = 1 << (byte_at(slides.slots, at) & 63), 1 << (byte_at(slides.slots, at + 1) & 63)
        used, orders = (word ^ source ^ target) & (1 << ORDER_AT) - 1, int_at(slides.readings, reading + LAST)
        shift = 8 * bit_count(word & source - 1) + bit_count(used & target - 1)
        at = int_at(slides.readings, reading + FIRST) + shift * orders + (word >> ORDER_AT & 0xFFFF)
        order, combination, rest, line, chunk = half_at(slides.orders, at), 0, used, 0, slides.chunks
        while chunk:
            own = rest & (1 << CHUNK) - 1
            combination += half_at(slides.combinations, line + own)
            rest, line, chunk = rest >> CHUNK, line + (9 + bit_count(own) << CHUNK), chunk - 1
        address = int_at(slides.readings, reading + TABLE) + combination * orders + order
        prefetch_at(address)
        put(candidates, one + ADDRESS, address)
        put(candidates, one + WHICH, number)
        put(candidates, one + WORDS + view, used | order << ORDER_AT)
        old = word >> VALUE_AT & 255
        put(candidates, one + TOTALS, int_at(candidates, one + TOTALS) - (old << 16 * view))


@inlined
def sift_slid(board: Board, slides: Slides, tree: Tree, count: int, left: int) -> Any:
    """Drops the candidates that are over the bound. Gives how many are left, or -1 for a damaged table."""
    candidates, excess = tree.candidates, U(tree.control[EXCESS] - 1)
    for view in range(slides.views):
        _look_ahead(board, slides, tree, view, count)
        kept = 0
        for item in range(count):
            one = int_at(tree.alive, item)
            address, reading = int_at(candidates, one + ADDRESS), READING * int_at(candidates, one + WHICH)
            if not is_sound(slides.readings, reading, address):
                tree.control[CULPRIT] = int_at(slides.readings, reading + NUMBER)
                return -1
            value = byte_at_address(address)
            totals = int_at(candidates, one + TOTALS) + (value << 16 * view)
            put(candidates, one + TOTALS, totals)
            put(candidates, one + WORDS + view, int_at(candidates, one + WORDS + view) | value << VALUE_AT)
            value = totals >> 16 * view & 0xFFFF
            excess = min(excess, U(value - left - 1))  # one within the bound wraps round, and so never counts
            put(tree.alive, kept, one)
            kept += value <= left
        count = kept
    tree.control[EXCESS] = I(excess) + 1
    return count


@inlined
def write_slid(board: Board, slides: Slides, tree: Tree, one: int, to: int) -> None:
    candidates, word, view = tree.candidates, 0, 0
    parent, piece = int_at(candidates, one + PARENT), int_at(candidates, one + PIECE)
    while word < tree.width:
        store(tree.nodes, to + word, load(tree.nodes, parent + word))
        word += 4
    target = byte_at(slides.slots, 2 * (int_at(candidates, one + ARC) & MOVE) + 1)
    put_byte(tree.octets, 8 * (to + HEADER) + piece, target)
    put(tree.nodes, to + TOTALS, int_at(candidates, one + TOTALS))
    while view < slides.views:
        number = int_at(slides.by_piece, view * board.pieces + piece)
        put(tree.nodes, to + slides.words + number, int_at(candidates, one + WORDS + view))
        view += 1
