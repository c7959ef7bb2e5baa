"""Two breadth-first searches over ranks, and the checksums of their tables.

For pieces that turn, `cells` has two bits a rank, in pairs of words. A layer's states have only the bit of its parity,
and get the other as they are expanded.

For pieces that slide, a *shape* is a set of slots with a region in which the blanks move for free. Each shape has a
bitmap of the orders of the pieces, and a move between shapes permutes the orders by a table. So no state is ever
ranked, and all reads and writes stay within two small bitmaps.
"""

from typing import Any, NamedTuple

from puzzlekit.engines.compiled.piece_kernels import Ranks, checksum, rank
from puzzlekit.engines.compiled.runtime.intrinsics import (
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
    set_bits,
    store,
    word_at,
)
from puzzlekit.engines.compiled.runtime.native import Bytes, Halves, I, Ints, U, Words, inlined, kernel

RUN = 128  # pairs of words that a thread takes at a time
BATCH, AHEAD = 128, 32  # states that are expanded together; ranks by which fetching leads
DIGIT, LOCATION, FREE = range(3)  # for each piece in Bench.digits. FREE is a mask of the slots left to it.


class Digits(NamedTuple):
    radices: Ints
    meanings: Ints  # for each piece and digit: the lower slots that are free << 8 | the orientation
    places: Bytes  # for each piece and slot: its first location there


class Fans(NamedTuple):
    """The digits of ranks, with a byte for each of 32 moves."""

    rows: Words  # for each 32 moves, piece and location: its slots after them, then its digits were it the first piece
    turns: Words  # for each piece: what an earlier piece in a lower slot takes off its digit
    strides: Ints
    width: int  # words for one piece
    moves: int


class Bench(NamedTuple):
    digits: Ints  # of the last rank that was taken apart
    states: Bytes
    own: Ints  # the ranks of those states
    alive: Ints
    found: Ints  # ranks, to be looked up together
    vectors: Words


@kernel
def tally(cells: Words, parity: int, table: Bytes, depth: int, first: int, end: int) -> int:
    """Counts the layer among these pairs of words, and gives it its depth if there is a table."""
    count = 0
    for pair in range(first, end):
        layer = word_at(cells, 2 * pair + parity) & ~word_at(cells, 2 * pair + 1 - parity)
        count += bit_count(layer)
        while layer and len(table):
            put_byte(table, 64 * pair + lowest_bit(layer), depth)
            layer &= layer - U(1)
    return count


@inlined
def _unrank(digits: Digits, bench: Bench, step: int, at: int, is_first: bool) -> None:
    """The state whose rank is `step` higher than the last one's. Only pieces whose digits change are placed anew."""
    size, own = len(digits.radices), bench.digits
    changed = size
    while step:
        changed -= 1
        total, radix = U(int_at(own, 3 * changed + DIGIT) + step), U(int_at(digits.radices, changed))
        step = I(total // radix)
        put(own, 3 * changed + DIGIT, total - U(step) * radix)
    for piece in range(0 if is_first else changed, size):
        meaning, free = (
            int_at(digits.meanings, 256 * piece + int_at(own, 3 * piece + DIGIT)),
            int_at(own, 3 * piece + FREE),
        )
        higher = free
        for _ in range(meaning >> 8):
            higher &= higher - 1
        put(own, 3 * piece + 3 + FREE, free ^ higher & -higher)
        put(own, 3 * piece + LOCATION, byte_at(digits.places, 64 * piece + lowest_bit(higher)) + (meaning & 255))
    for piece in range(size):
        put_byte(bench.states, at + piece, int_at(own, 3 * piece + LOCATION))


@inlined
def _rank_successors(fans: Fans, bench: Bench, at: int, fan: int, count: int) -> None:
    """Of one state, under 32 moves at once. They go to `found`, from `count` on."""
    size, work = len(fans.strides), bench.vectors
    for piece in range(size):
        line = fans.width * (fan * size + piece) + 8 * byte_at(bench.states, at + piece)
        slots, digits, turns, earlier = load(fans.rows, line), load(fans.rows, line + 4), load(fans.turns, 4 * piece), 0
        while earlier < 8 * piece:
            digits = less_where_above(digits, turns, slots, load(work, earlier))
            earlier += 8
        store(work, earlier, slots)
        store(work, earlier + 4, digits)
    for move in range(0, min(32, fans.moves - 32 * fan), 4):
        ranks, piece = broadcast(0), 0
        while piece < size:
            ranks = plus(ranks, four_bytes_times(address_of(work, 8 * piece + 4) + move, int_at(fans.strides, piece)))
            piece += 1
        store(bench.found, count + move, ranks)


@inlined
def _push(fans: Fans, cells: Words, parity: int, bench: Bench, states: int) -> None:
    for fan in range((fans.moves + 31) >> 5):
        count, fresh, step = 0, 0, min(32, fans.moves - 32 * fan)
        for item in range(states):
            _rank_successors(fans, bench, item * len(fans.strides), fan, count)
            count += step
        for item in range(count):
            prefetch(cells, int_at(bench.found, item + AHEAD) >> 6 << 1)
            index = int_at(bench.found, item)
            put(bench.found, fresh, index)
            seen = word_at(cells, index >> 6 << 1) | word_at(cells, index >> 6 << 1 | 1)
            fresh += I(~seen >> U(index & 63) & U(1))
        for item in range(fresh):
            index = int_at(bench.found, item)
            set_bits(cells, (index >> 6 << 1) + 1 - parity, U(1) << U(index & 63))


@inlined
def _pull(ranks: Ranks, cells: Words, parity: int, bench: Bench, count: int, size: int) -> None:
    """Only the thread that took a state's word writes to it, so no atomic operation is needed."""
    for item in range(count):
        put(bench.alive, item, item)
    for row in range(0, len(ranks.images) - ranks.locations, ranks.locations):
        for item in range(count):
            index = rank(ranks, 0, len(ranks.codes), bench.states, int_at(bench.alive, item) * size, row)
            put(bench.found, item, index)
            prefetch(cells, index >> 6 << 1)
        kept = 0
        for item in range(count):
            index, one = int_at(bench.found, item), int_at(bench.alive, item)
            is_met, own = word_at(cells, (index >> 6 << 1) + parity) >> U(index & 63) & U(1), int_at(bench.own, one)
            at = (own >> 6 << 1) + 1 - parity
            put(cells, at, word_at(cells, at) | is_met << U(own & 63))
            put(bench.alive, kept, one)
            kept += 1 - I(is_met)
        count = kept


@kernel
def advance(fans: Fans, ranks: Ranks, digits: Digits, cells: Words, bench: Bench, cursor: Ints, settings: Ints) -> int:
    """Find the next layer for a while; 1 when none of this one is left. `settings`: parity, ranks, pulls, quota.

    To pull is to ask of each state not yet reached whether a move leads from the layer to it. For that, `ranks`
    has the moves' inverses. It is quicker once those states are few.
    """
    parity, total, pulls, quota, size = settings[0], settings[1], settings[2], settings[3], len(digits.radices)
    for piece in range(size):
        bench.digits[3 * piece + DIGIT], bench.digits[3 * piece + FREE] = 0, -1
    last, count, finished = 0, 0, 0
    while quota > 0 and not finished:
        first = fetch_add(cursor, 0, RUN)
        finished, quota = I(2 * (first + RUN) >= len(cells)), quota - RUN // 16
        for pair in range(first, min(first + RUN, len(cells) >> 1)):
            own, other = word_at(cells, 2 * pair + parity), word_at(cells, 2 * pair + 1 - parity)
            chosen = ~(own | other) if pulls else own & ~other
            if own & ~other:
                set_bits(cells, 2 * pair + 1 - parity, own)
            while chosen and 64 * pair + lowest_bit(chosen) < total:
                index = 64 * pair + lowest_bit(chosen)
                _unrank(digits, bench, index - last, count * size, not count)
                put(bench.own, count, index)
                chosen, last, count = chosen & (chosen - U(1)), index, count + 1
            if count >= BATCH:
                _expand(fans, ranks, cells, parity, bench, count, size, pulls)
                quota, count = quota - count, 0
    _expand(fans, ranks, cells, parity, bench, count, size, pulls)
    return finished


@inlined
def _expand(
    fans: Fans, ranks: Ranks, cells: Words, parity: int, bench: Bench, count: int, size: int, pulls: int
) -> None:
    if pulls:
        _pull(ranks, cells, parity, bench, count, size)
    else:
        _push(fans, cells, parity, bench, count)


class Shapes(NamedTuple):
    firsts: Halves  # of each set of slots, among the shapes
    arcs: Halves  # of each shape, in `targets` and `permutations`
    targets: Halves
    permutations: Halves  # offsets in `orders`; 0 for one that keeps the order
    orders: Halves  # from the order after a move to that before it
    order_count: int


class Layer(NamedTuple):
    bits: Words
    is_used: Bytes  # for each shape. Its bits mean nothing otherwise.


@inlined
def _gather(shapes: Shapes, shape: int, layer: Layer, words: Words, octets: Bytes, width: int) -> Any:
    """The orders from which a move leads into the layer: as bits in the first `width` words, or as bytes after them."""
    is_reached = False
    for arc in range(half_at(shapes.arcs, shape), half_at(shapes.arcs, shape + 1)):
        if byte_at(layer.is_used, half_at(shapes.targets, arc)):
            prefetch(layer.bits, half_at(shapes.targets, arc) * width)
            is_reached = True
    for arc in range(half_at(shapes.arcs, shape), half_at(shapes.arcs, shape + 1) if is_reached else 0):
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
                put_byte(octets, 8 * width + half_at(shapes.orders, permutation + 64 * word + lowest_bit(bits)), 1)
                bits &= bits - U(1)
    return is_reached


@kernel
def slide_back(
    shapes: Shapes, seen: Words, layer: Layer, onward: Layer, table: Bytes, words: Words, octets: Bytes, job: Ints
) -> int:
    """Find the next layer for a while; 1 when it is whole. `job`: a cursor over the sets, the depth, the quota.

    `words` and `octets` are the same zeroed memory. An entry takes the least depth among the regions of its slots.
    """
    width, depth, quota, sets = (shapes.order_count + 63) >> 6, job[1], job[2], len(shapes.firsts) - 1
    run = 1 + RUN // width
    while quota > 0:
        first = fetch_add(job, 0, run)
        if first >= sets:
            return 1
        for slots in range(first, min(first + run, sets)):
            for shape in range(half_at(shapes.firsts, slots), half_at(shapes.firsts, slots + 1)):
                any_new, quota = U(0), quota - width
                for word in range(width if _gather(shapes, shape, layer, words, octets, width) else 0):
                    at, own = width + 8 * word, shape * width + word
                    bits = bytes_equal(load(words, at), 1) | bytes_equal(load(words, at + 4), 1) << U(32)
                    bits = (bits | word_at(words, word)) & ~word_at(seen, own)
                    put(words, word, 0)
                    for part in range(8):
                        put(words, at + part, 0)
                    put(onward.bits, own, bits)
                    put(seen, own, word_at(seen, own) | bits)
                    any_new |= bits
                    while bits:
                        entry = slots * shapes.order_count + 64 * word + lowest_bit(bits)
                        put_byte(table, entry, min(byte_at(table, entry), depth))
                        bits &= bits - U(1)
                put_byte(onward.is_used, shape, any_new != 0)
    return 0


@kernel
def sum_blocks(table: Bytes, seed: int, sums: Words, first: int, end: int) -> int:
    for block in range(first, end):
        sums[block] = checksum(address_of(table, 0), block, seed)
    return 0
