"""Bit-parallel breadth-first search: 256 states an instruction, two bits a state.

The most active variables pick a bit in a 256-bit *block*. A block is one cache line of two vectors. A state is unseen
(00), expanded (11), or waiting in an even (10) or odd (01) layer. So with `own` the vector of this layer's parity, the
frontier is `own & ~other`, and `other |= reached & ~own` adds states to the next layer.

A move is a mask, a rotation and a step to another block. Up to 4096 blocks make a *chunk*, which one thread expands
alone; what it reaches in other chunks goes through its outbox. A chunk gets a *page* of memory when it is first
reached. Active blocks are found from a list of pages, a word of flags a page and a flag a block. So time and memory
follow the states, and not the size of the space.

Of the chunks that symmetries map to each other, only the lowest is kept. Letters to the others are mapped into it.
"""

from typing import Any, NamedTuple

from puzzlekit.engines.compiled.runtime.intrinsics import (
    add_counts,
    any_set,
    both,
    broadcast,
    either,
    fetch_add,
    high_product,
    int_at,
    lane_sum,
    load,
    load_at,
    lowest_bit,
    next_lane,
    prefetch_at,
    put,
    rotate_in_lanes,
    store,
    store_at,
    without,
    word_at,
    word_at_address,
)
from puzzlekit.engines.compiled.runtime.native import Halves, I, Ints, U, Words, inlined, kernel

CHUNK_BITS = 12
CHUNK = 1 << CHUNK_BITS
MESSAGE = 5  # words in an outbox entry: a vector and its block
WATCH = -1  # in place of a rotation: the "move" only reports that it was possible
_AHEAD = 12  # blocks to prefetch

# Space.control. HIT is a block + 1; LISTED has a count for each parity; of the pages, READY exist and USED are taken.
DEPTH, HIT, PLANES, READY, SHORT, LISTED, CURSOR, USED = 0, 1, 2, 3, 4, 8, 16, 24
# Worker.control
POSITION, QUEUED, POSTED, PAGE, STATES, VISITS, EXPANDED = range(7)
# A row of Space.pages: its chunk, how many chunks it stands for, the address of its cells, then those of its planes.
# Plane k takes bit k of each state's depth.
ROW, OWNER, ORBIT, CELLS, PLANE = 48, 0, 1, 2, 3


class BitMoves(NamedTuple):
    inner: Words  # within a block, 8 words each: mask, and rotation in every lane
    inner_ends: Ints  # where those that go 3, 2, 1 and 0 lanes up end
    outer: Words  # 8 words each: mask, step, rotation (lanes * 64 + bits, or WATCH)
    allows: Words  # sets of outer moves: a row for each block of a chunk, then for each value of each group
    words: int  # in such a set


class Maps(NamedTuple):
    bits: Ints  # for each bit, its image under each symmetry
    rows: Ints  # likewise for the rows of BitMoves.allows; a chunk's image is the sum over its groups
    symmetries: int


class Space(NamedTuple):
    groups: Ints  # of chunk variables, 3 numbers each: combinations, their reciprocal, first row
    directory: Halves  # for each chunk, its page + 1
    pages: Ints
    block_flags: Words  # two parities, interleaved by page
    page_flags: Words
    page_lists: Ints
    control: Ints


class Worker(NamedTuple):
    queue: Ints  # the active blocks of the chunk in hand
    outbox: Words
    allowed: Words  # the outer moves that the chunk in hand allows
    images: Ints
    vector: Words
    control: Ints


@inlined
def _list_page(space: Space, page: int, parity: int, flags: Any) -> None:
    before = word_at(space.page_flags, 2 * page + parity)
    put(space.page_flags, 2 * page + parity, before | flags)
    if flags and not before:
        put(space.page_lists, 2 * fetch_add(space.control, LISTED + parity, 1) + parity, page)


@inlined
def _reach(space: Space, page: int, cells: int, block: int, parity: int, reached: Any) -> Any:
    """Add states to the layer after this parity's. Returns the flag to raise in the page's word."""
    own, other = cells + 64 * block + 32 * parity, cells + 64 * block + 32 - 32 * parity
    fresh = without(reached, load_at(own))
    store_at(other, either(load_at(other), fresh))
    found = U(any_set(fresh))
    at = 128 * page + 64 - 64 * parity + (block >> 6)
    put(space.block_flags, at, word_at(space.block_flags, at) | found << U(block & 63))
    return found << U(block >> 6)


@inlined
def _queue_blocks(space: Space, worker: Worker, page: int, parity: int, keep: Any) -> int:
    """Queue the page's active blocks, and mask its flags with `keep`. Returns how many."""
    words, queued = word_at(space.page_flags, 2 * page + parity), 0
    put(space.page_flags, 2 * page + parity, words & keep)
    while words:
        word = lowest_bit(words)
        words &= words - U(1)
        blocks = word_at(space.block_flags, 128 * page + 64 * parity + word)
        put(space.block_flags, 128 * page + 64 * parity + word, blocks & keep)
        while blocks:
            put(worker.queue, queued, 64 * word + lowest_bit(blocks))
            blocks &= blocks - U(1)
            queued += 1
    return queued


@inlined
def _row(space: Any, group: int, chunk: int) -> tuple[int, int]:
    """The row for the chunk's lowest group, and the chunk without that group."""
    rest = I(high_product(chunk, int_at(space.groups, 3 * group + 1)))
    return int_at(space.groups, 3 * group + 2) + chunk - rest * int_at(space.groups, 3 * group), rest


@inlined
def find_allowed(moves: BitMoves, space: Any, worker: Any, chunk: int) -> None:
    for word in range(moves.words):
        rest, allowed = chunk, ~U(0)
        for group in range(len(space.groups) // 3):
            row, rest = _row(space, group, rest)
            allowed &= word_at(moves.allows, row * moves.words + word)
        put(worker.allowed, word, allowed)


@inlined
def _take_page(moves: BitMoves, space: Space, worker: Worker, parity: int) -> int:
    turn = fetch_add(space.control, CURSOR, 1)
    if turn >= space.control[LISTED + parity]:
        return 0
    worker.control[PAGE] = page = int_at(space.page_lists, 2 * turn + parity)
    find_allowed(moves, space, worker, int_at(space.pages, ROW * page + OWNER))
    return _queue_blocks(space, worker, page, parity, U(0))


@inlined
def within_block(moves: BitMoves, frontier: Any) -> Any:
    reached, first = broadcast(0), 0
    for lanes in range(4):
        reached, end = next_lane(reached), int_at(moves.inner_ends, lanes)
        for move in range(first, end):
            moved = both(frontier, load(moves.inner, 8 * move))
            reached = either(reached, rotate_in_lanes(moved, load(moves.inner, 8 * move + 4)))
        first = end
    return reached


@inlined
def rotated(states: Any, rotation: int) -> Any:
    states = rotate_in_lanes(states, broadcast(rotation & 63))
    for _ in range(rotation >> 6):
        states = next_lane(states)
    return states


@kernel
def expand(moves: BitMoves, space: Space, worker: Worker, quota: int) -> bool:
    """Expand blocks of this layer. True when none is left for this worker; False when it stops short."""
    depth = space.control[DEPTH]
    parity, plane_bits = depth & 1, U(depth & (1 << space.control[PLANES]) - 1)
    position, queued, posted = worker.control[POSITION], worker.control[QUEUED], worker.control[POSTED]
    full = len(worker.outbox) - MESSAGE * (64 * moves.words + 1)
    visits, finished = 0, False
    while visits < quota and posted <= full and not space.control[HIT]:
        if position == queued:
            position, queued = 0, _take_page(moves, space, worker, parity)
            if not queued:
                finished = True
                break
        page, flags, counts = worker.control[PAGE], U(0), broadcast(0)
        first, cells = CHUNK * int_at(space.pages, ROW * page + OWNER), int_at(space.pages, ROW * page + CELLS)
        visits -= position
        while position < queued and posted <= full:
            block = int_at(worker.queue, position)
            prefetch_at(cells + 64 * int_at(worker.queue, position + _AHEAD))
            position += 1
            own, other = load_at(cells + 64 * block + 32 * parity), load_at(cells + 64 * block + 32 - 32 * parity)
            frontier = without(own, other)
            store_at(cells + 64 * block + 32 - 32 * parity, either(own, other))
            counts = add_counts(counts, frontier)
            planes = plane_bits
            while planes:
                at = int_at(space.pages, ROW * page + PLANE + lowest_bit(planes)) + 32 * block
                store_at(at, either(load_at(at), frontier))
                planes &= planes - U(1)
            flags |= _reach(space, page, cells, block, parity, within_block(moves, frontier))
            for word in range(moves.words):
                enabled = word_at(moves.allows, block * moves.words + word) & word_at(worker.allowed, word)
                while enabled:
                    move = 8 * (64 * word + lowest_bit(enabled))
                    enabled &= enabled - U(1)
                    moved = both(frontier, load(moves.outer, move))
                    target, rotation = block + I(word_at(moves.outer, move + 4)), I(word_at(moves.outer, move + 5))
                    if rotation:
                        if not any_set(moved):
                            continue
                        if rotation == WATCH:
                            space.control[HIT] = first + block + 1
                            continue
                        moved = rotated(moved, rotation)
                    if target >> CHUNK_BITS == 0:
                        flags |= _reach(space, page, cells, target, parity, moved)
                    else:
                        store(worker.outbox, posted, moved)
                        put(worker.outbox, posted + 4, first + target)
                        posted += MESSAGE * I(any_set(moved))
        visits += position
        _list_page(space, page, 1 - parity, flags)
        worker.control[EXPANDED] += lane_sum(counts)
        worker.control[STATES] += lane_sum(counts) * int_at(space.pages, ROW * page + ORBIT)
    worker.control[POSITION], worker.control[QUEUED], worker.control[POSTED] = position, queued, posted
    worker.control[VISITS] += visits
    return finished


@inlined
def lowest_chunk(maps: Maps, space: Any, worker: Any, chunk: int) -> int:
    """All the images are left with the worker."""
    for symmetry in range(maps.symmetries):
        put(worker.images, symmetry, 0)
    for group in range(len(space.groups) // 3):
        row, chunk = _row(space, group, chunk)
        for symmetry in range(maps.symmetries):
            image = int_at(worker.images, symmetry) + int_at(maps.rows, row * maps.symmetries + symmetry)
            put(worker.images, symmetry, image)
    lowest = 1 << 62
    for symmetry in range(maps.symmetries):
        lowest = min(lowest, int_at(worker.images, symmetry))
    return lowest


@inlined
def map_message(maps: Maps, symmetry: int, worker: Any, outbox: Words, message: int) -> Any:
    store(worker.vector, 0, broadcast(0))
    for lane in range(4):
        bits = word_at(outbox, message + lane)
        while bits:
            image = int_at(maps.bits, (64 * lane + lowest_bit(bits)) * maps.symmetries + symmetry)
            bits &= bits - U(1)
            put(worker.vector, image >> 6, word_at(worker.vector, image >> 6) | U(1) << U(image & 63))
    return load(worker.vector, 0)


@kernel
def deliver(maps: Maps, space: Space, worker: Worker, outbox: Words, posted: int, member: int, members: int) -> bool:
    """Add to the next layer what an outbox holds for this member's share of the chunks.

    False if pages ran out. Delivering a message again does no harm.
    """
    parity = space.control[DEPTH] & 1
    for message in range(0, posted, MESSAGE):
        if message + MESSAGE * _AHEAD < posted:
            later = I(word_at(outbox, message + MESSAGE * _AHEAD + 4))
            row = ROW * max(I(space.directory[later >> CHUNK_BITS]) - 1, 0)
            prefetch_at(int_at(space.pages, row + CELLS) + 64 * (later & CHUNK - 1))
        chunk, block = I(word_at(outbox, message + 4)) >> CHUNK_BITS, I(word_at(outbox, message + 4)) & CHUNK - 1
        if maps.symmetries > 1:
            chunk = lowest_chunk(maps, space, worker, chunk)
        if I(high_product(U(chunk) * U(0x9E3779B97F4A7C15), members)) != member:
            continue
        page = I(space.directory[chunk]) - 1
        if page < 0:
            page = fetch_add(space.control, USED, 1)
            if page >= space.control[READY]:
                fetch_add(space.control, USED, -1)
                space.control[SHORT] = 1
                return False
            space.directory[chunk] = page + 1
            space.pages[ROW * page + OWNER] = chunk
        cells, flags, keeping = int_at(space.pages, ROW * page + CELLS), U(0), 0
        for symmetry in range(maps.symmetries):
            if maps.symmetries == 1 or int_at(worker.images, symmetry) == chunk:
                moved = map_message(maps, symmetry, worker, outbox, message) if symmetry else load(outbox, message)
                image = int_at(maps.rows, block * maps.symmetries + symmetry) if symmetry else block
                flags |= _reach(space, page, cells, image, parity, moved)
                keeping += 1
        if not int_at(space.pages, ROW * page + ORBIT):
            put(space.pages, ROW * page + ORBIT, maps.symmetries // keeping)
        _list_page(space, page, 1 - parity, flags)
    return True


@kernel
def next_layer(space: Space) -> int:
    space.control[LISTED + (space.control[DEPTH] & 1)] = space.control[CURSOR] = 0
    space.control[DEPTH] += 1
    return 0


@kernel
def advance(moves: BitMoves, maps: Maps, space: Space, worker: Worker, sizes: Ints, quota: int, wide: int) -> int:
    """Work alone through up to `len(sizes)` layers, until the quota is spent or a layer visits `wide` blocks.

    Returns twice the number of layers finished, plus one if the last was wide.
    """
    layers = 0
    while quota > 0 and layers < len(sizes) and space.control[LISTED + (space.control[DEPTH] & 1)]:
        before = worker.control[VISITS]
        finished = expand(moves, space, worker, quota)
        visits, posted = worker.control[VISITS], worker.control[POSTED]
        quota -= visits - before + 1
        if space.control[HIT] or (posted and not deliver(maps, space, worker, worker.outbox, posted, 0, 1)):
            break
        worker.control[POSTED] = 0
        if finished:
            sizes[layers] = worker.control[STATES]
            layers += 1
            worker.control[STATES] = worker.control[VISITS] = 0
            next_layer(space)
            if visits >= wide:
                return 2 * layers + 1
    return 2 * layers


@kernel
def meet(space: Space, maps: Maps, other: Space, worker: Worker) -> int:
    """A waiting state whose image the other search has found, or -1. Returns twice its number.

    One is added if the other has expanded the image, and such a state is preferred.
    """
    parity, found = space.control[DEPTH] & 1, -1
    for turn in range(space.control[LISTED + parity]):
        page = int_at(space.page_lists, 2 * turn + parity)
        chunk, cells = int_at(space.pages, ROW * page + OWNER), int_at(space.pages, ROW * page + CELLS)
        lowest, symmetry = lowest_chunk(maps, space, worker, chunk), 0
        if not other.directory[lowest]:
            continue
        while int_at(worker.images, symmetry) != lowest:
            symmetry += 1
        their_cells = int_at(other.pages, ROW * (I(other.directory[lowest]) - 1) + CELLS)
        for position in range(_queue_blocks(space, worker, page, parity, ~U(0))):
            block = int_at(worker.queue, position)
            theirs = their_cells + 64 * int_at(maps.rows, block * maps.symmetries + symmetry)
            for lane in range(4 * any_set(either(load_at(theirs), load_at(theirs + 32)))):
                at = cells + 64 * block + 8 * lane
                bits = word_at_address(at) ^ word_at_address(at + 32)
                while bits:
                    bit = 64 * lane + lowest_bit(bits)
                    bits &= bits - U(1)
                    image = int_at(maps.bits, bit * maps.symmetries + symmetry)
                    even = word_at_address(theirs + 8 * (image >> 6)) >> U(image & 63) & U(1)
                    odd = word_at_address(theirs + 8 * (image >> 6) + 32) >> U(image & 63) & U(1)
                    if even | odd:
                        found = int(2 * (256 * (CHUNK * chunk + block) + bit))
                        if even & odd:
                            return found + 1
    return found
