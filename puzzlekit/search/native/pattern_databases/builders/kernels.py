"""Two breadth-first searches that keep a few bits for each rank. They fill the pattern databases of pieces.

For pieces that turn, `cells` has two bits for each rank, in a pair of words for each 64 ranks: one bit for even depths
and one for odd depths. An unseen state has neither bit. A state in the current layer has only the bit of that layer's
parity, and gets the other bit when it is expanded.

For pieces that slide, a *shape* is the set of slots that the group occupies, together with one region within which the
blanks can move without moving the group. Each shape has a bitmap with a bit for each order of the group's pieces. A
move leads from shape to shape and permutes the orders by a table. So no state is ever ranked, and the work for one
move stays within two small bitmaps.
"""

from typing import Any, NamedTuple

from puzzlekit.search.native.pattern_databases.piece_kernels import PieceRanking, rank
from puzzlekit.search.native.runtime.intrinsics import (
    address_of,
    bit_count,
    broadcast,
    byte_at,
    bytes_equal,
    fetch_add,
    four_bytes_times,
    half_at,
    int_at,
    less_where_above,
    load,
    lowest_bit,
    plus,
    prefetch,
    put,
    put_byte,
    put_short,
    set_bits,
    short_at,
    store,
    word_at,
)
from puzzlekit.search.native.runtime.native import Bytes, Halves, I, Ints, Shorts, U, Words, inlined, kernel

RUN = 128  # pairs of words that a thread takes at a time
BATCH = 128  # states that are expanded together
AHEAD = 32  # how many ranks ahead memory is prefetched
DIGIT, LOCATION, FREE = range(3)  # a piece's fields in `RankScratch.digits`; FREE masks the slots that are left for it


class Unranking(NamedTuple):
    """The tables that turn a rank back into locations."""

    radices: Ints
    meanings: Ints  # for each piece and digit: `free slots below the piece << 8 | orientation`
    places: Shorts  # for each piece and slot: the piece's first location in that slot


class MoveVectors(NamedTuple):
    """The tables that rank a state's successors under a block of 32 moves at once, in vectors with a byte a move."""

    rows: Words  # for each block, piece and location: a vector of new slots, and one of digits if no slot were taken
    turns: Words  # for each piece: what its digit loses for each earlier piece in a lower slot
    strides: Ints  # the weight of each piece's digit in a rank
    width: int  # words of `rows` for one block and piece
    moves: int


class RankScratch(NamedTuple):
    """The working memory of one thread."""

    digits: Ints  # of the rank that was last turned into a state
    states: Shorts  # the batch
    ranks: Ints  # of the states in the batch
    alive: Ints  # while pulling: the states for which no predecessor has been found yet
    found: Ints  # ranks of neighbouring states, which are looked up together
    vectors: Words


@kernel
def count_layer(cells: Words, parity: int, table: Bytes, depth: int, first: int, end: int) -> int:
    """Returns the size of the current layer within these pairs of words. Writes its depth to a non-empty table."""
    count = 0
    for pair in range(first, end):
        layer = word_at(cells, 2 * pair + parity) & ~word_at(cells, 2 * pair + 1 - parity)
        count += bit_count(layer)
        while layer and len(table):
            put_byte(table, 64 * pair + lowest_bit(layer), depth)
            layer &= layer - U(1)
    return count


@inlined
def restart_unranking(unranking: Unranking, scratch: RankScratch) -> None:
    """Makes 0 the previous rank."""
    for piece in range(len(unranking.radices)):
        scratch.digits[3 * piece + DIGIT], scratch.digits[3 * piece + FREE] = 0, -1


@inlined
def unrank(unranking: Unranking, scratch: RankScratch, step: int, at: int, is_first: bool) -> None:
    """Writes the state whose rank is `step` above the previous one. Only pieces whose digits change are placed anew."""
    size, current = len(unranking.radices), scratch.digits
    changed = size
    while step:
        changed -= 1
        total, radix = U(int_at(current, 3 * changed + DIGIT) + step), U(int_at(unranking.radices, changed))
        step = I(total // radix)
        put(current, 3 * changed + DIGIT, total - U(step) * radix)
    for piece in range(0 if is_first else changed, size):
        meaning = int_at(unranking.meanings, 256 * piece + int_at(current, 3 * piece + DIGIT))
        free = int_at(current, 3 * piece + FREE)
        higher = free
        for _ in range(meaning >> 8):
            higher &= higher - 1
        put(current, 3 * piece + 3 + FREE, free ^ higher & -higher)
        put(
            current, 3 * piece + LOCATION, short_at(unranking.places, 64 * piece + lowest_bit(higher)) + (meaning & 255)
        )
    for piece in range(size):
        put_short(scratch.states, at + piece, int_at(current, 3 * piece + LOCATION))


@inlined
def rank_successors(vectors: MoveVectors, scratch: RankScratch, at: int, block: int, count: int) -> None:
    """Writes the ranks of one state's successors under a block of 32 moves to `scratch.found`, from `count` on."""
    size, work = len(vectors.strides), scratch.vectors
    for piece in range(size):
        line = vectors.width * (block * size + piece) + 8 * short_at(scratch.states, at + piece)
        slots = load(vectors.rows, line)
        digits = load(vectors.rows, line + 4)
        turns = load(vectors.turns, 4 * piece)
        earlier = 0
        while earlier < 8 * piece:
            digits = less_where_above(digits, turns, slots, load(work, earlier))
            earlier += 8
        store(work, earlier, slots)
        store(work, earlier + 4, digits)
    for move in range(0, min(32, vectors.moves - 32 * block), 4):
        ranks, piece = broadcast(0), 0
        while piece < size:
            ranks = plus(
                ranks, four_bytes_times(address_of(work, 8 * piece + 4) + move, int_at(vectors.strides, piece))
            )
            piece += 1
        store(scratch.found, count + move, ranks)


@inlined
def _push(vectors: MoveVectors, cells: Words, parity: int, scratch: RankScratch, states: int) -> None:
    """Adds the unseen successors of the batch to the next layer."""
    for block in range((vectors.moves + 31) >> 5):
        count, fresh, step = 0, 0, min(32, vectors.moves - 32 * block)
        for item in range(states):
            rank_successors(vectors, scratch, item * len(vectors.strides), block, count)
            count += step
        for item in range(count):
            prefetch(cells, int_at(scratch.found, item + AHEAD) >> 6 << 1)
            index = int_at(scratch.found, item)
            put(scratch.found, fresh, index)
            seen = word_at(cells, index >> 6 << 1) | word_at(cells, index >> 6 << 1 | 1)
            fresh += I(~seen >> U(index & 63) & U(1))
        for item in range(fresh):
            index = int_at(scratch.found, item)
            set_bits(cells, (index >> 6 << 1) + 1 - parity, U(1) << U(index & 63))


@inlined
def _pull(ranking: PieceRanking, cells: Words, parity: int, scratch: RankScratch, count: int, size: int) -> None:
    """Adds those states of the batch to the next layer that have a predecessor in the current layer.

    Only the thread that took a state's word writes to that word, so no atomic operation is needed.
    """
    for item in range(count):
        put(scratch.alive, item, item)
    for row in range(0, len(ranking.images) - ranking.location_count, ranking.location_count):
        for item in range(count):
            index = rank(ranking, 0, len(ranking.terms), scratch.states, int_at(scratch.alive, item) * size, row)
            put(scratch.found, item, index)
            prefetch(cells, index >> 6 << 1)
        kept = 0
        for item in range(count):
            index, state = int_at(scratch.found, item), int_at(scratch.alive, item)
            is_met = word_at(cells, (index >> 6 << 1) + parity) >> U(index & 63) & U(1)
            own_rank = int_at(scratch.ranks, state)
            at = (own_rank >> 6 << 1) + 1 - parity
            put(cells, at, word_at(cells, at) | is_met << U(own_rank & 63))
            put(scratch.alive, kept, state)
            kept += 1 - I(is_met)
        count = kept


@kernel
def next_turning_layer(
    vectors: MoveVectors,
    ranking: PieceRanking,
    unranking: Unranking,
    cells: Words,
    scratch: RankScratch,
    cursor: Ints,
    settings: Ints,
) -> int:
    """Works on the next layer until the quota is spent. Returns 1 once the current layer has been handed out in full.

    `settings` holds the layer's parity, the number of ranks, whether to pull, and the quota. Pushing expands the
    current layer. Pulling tests each unseen state for a predecessor in that layer, which is quicker once few states
    are unseen. For pulling, `ranking` holds the inverses of the moves.
    """
    parity, total, pulls, quota, size = settings[0], settings[1], settings[2], settings[3], len(unranking.radices)
    restart_unranking(unranking, scratch)
    last, count, finished = 0, 0, 0
    while quota > 0 and not finished:
        first = fetch_add(cursor, 0, RUN)
        finished, quota = I(2 * (first + RUN) >= len(cells)), quota - RUN // 16
        for pair in range(first, min(first + RUN, len(cells) >> 1)):
            this_parity, next_parity = word_at(cells, 2 * pair + parity), word_at(cells, 2 * pair + 1 - parity)
            chosen = ~(this_parity | next_parity) if pulls else this_parity & ~next_parity
            if this_parity & ~next_parity:
                set_bits(cells, 2 * pair + 1 - parity, this_parity)
            while chosen and 64 * pair + lowest_bit(chosen) < total:
                index = 64 * pair + lowest_bit(chosen)
                unrank(unranking, scratch, index - last, count * size, not count)
                put(scratch.ranks, count, index)
                chosen, last, count = chosen & (chosen - U(1)), index, count + 1
            if count >= BATCH:
                _expand(vectors, ranking, cells, parity, scratch, count, size, pulls)
                quota, count = quota - count, 0
    _expand(vectors, ranking, cells, parity, scratch, count, size, pulls)
    return finished


@inlined
def _expand(
    vectors: MoveVectors,
    ranking: PieceRanking,
    cells: Words,
    parity: int,
    scratch: RankScratch,
    count: int,
    size: int,
    pulls: int,
) -> None:
    if pulls:
        _pull(ranking, cells, parity, scratch, count, size)
    else:
        _push(vectors, cells, parity, scratch, count)


class ShapeGraph(NamedTuple):
    """The shapes of a group, with an arc for each move of one of its pieces."""

    shape_starts: Halves  # the first shape of each set of slots
    arc_starts: Halves  # where each shape's arcs start in `targets` and `permutations`
    targets: Halves
    permutations: Halves  # offsets in `orders`; 0 for an arc that keeps the order
    orders: Halves  # tables from the order after a move to the order before it
    order_count: int


class ShapeLayer(NamedTuple):
    bits: Words
    is_used: Bytes  # for each shape: whether it has states in the layer. If not, its bits are stale.


@inlined
def _gather(shapes: ShapeGraph, shape: int, layer: ShapeLayer, words: Words, flags: Bytes, width: int) -> Any:
    """Collects the orders of this shape from which a move leads into the layer. Returns whether any arc leads there.

    An arc that keeps the order sets bits in the first `width` words. Other arcs set bytes, after those words.
    """
    is_reached = False
    for arc in range(half_at(shapes.arc_starts, shape), half_at(shapes.arc_starts, shape + 1)):
        if byte_at(layer.is_used, half_at(shapes.targets, arc)):
            prefetch(layer.bits, half_at(shapes.targets, arc) * width)
            is_reached = True
    for arc in range(half_at(shapes.arc_starts, shape), half_at(shapes.arc_starts, shape + 1) if is_reached else 0):
        target, permutation = half_at(shapes.targets, arc), half_at(shapes.permutations, arc)
        if not byte_at(layer.is_used, target):
            continue
        if not permutation:
            for word in range(width):
                put(words, word, word_at(words, word) | word_at(layer.bits, target * width + word))
            continue
        for word in range(width):
            bits = word_at(layer.bits, target * width + word)
            while bits:
                put_byte(flags, 8 * width + half_at(shapes.orders, permutation + 64 * word + lowest_bit(bits)), 1)
                bits &= bits - U(1)
    return is_reached


@kernel
def next_sliding_layer(
    shapes: ShapeGraph,
    seen: Words,
    layer: ShapeLayer,
    next_layer: ShapeLayer,
    table: Bytes,
    words: Words,
    flags: Bytes,
    control: Ints,
) -> int:
    """Works on the next layer, backwards from the goals, until the quota is spent. Returns 1 once no work is left.

    `control` holds a shared cursor over the sets of slots, the depth, and the quota. `words` and `flags` are the same
    zeroed memory. A table entry takes the least depth among the shapes of its set of slots.
    """
    width, depth, quota, sets = (shapes.order_count + 63) >> 6, control[1], control[2], len(shapes.shape_starts) - 1
    run = 1 + RUN // width
    while quota > 0:
        first = fetch_add(control, 0, run)
        if first >= sets:
            return 1
        for slots in range(first, min(first + run, sets)):
            for shape in range(half_at(shapes.shape_starts, slots), half_at(shapes.shape_starts, slots + 1)):
                any_new, quota = U(0), quota - width
                for word in range(width if _gather(shapes, shape, layer, words, flags, width) else 0):
                    at, offset = width + 8 * word, shape * width + word
                    bits = bytes_equal(load(words, at), 1) | bytes_equal(load(words, at + 4), 1) << U(32)
                    bits = (bits | word_at(words, word)) & ~word_at(seen, offset)
                    put(words, word, 0)
                    for part in range(8):
                        put(words, at + part, 0)
                    put(next_layer.bits, offset, bits)
                    put(seen, offset, word_at(seen, offset) | bits)
                    any_new |= bits
                    while bits:
                        entry = slots * shapes.order_count + 64 * word + lowest_bit(bits)
                        put_byte(table, entry, min(byte_at(table, entry), depth))
                        bits &= bits - U(1)
                put_byte(next_layer.is_used, shape, any_new != 0)
    return 0
