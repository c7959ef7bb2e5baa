"""Bit-parallel breadth-first search, which stores two bits for each state and moves 256 states in one instruction.

Layout. The variables that change most often select a bit in a *block* of 256 states. Up to 4096 blocks make a *chunk*.
A chunk gets a *page* of memory when the search first reaches it. In the page's *cells*, each block is one cache line,
with a 256-bit vector for even layers and another for odd layers. A vector has four 64-bit *lanes*. Optional *planes*
record depths: plane k has bit k of each expanded state's depth.

Invariant. A state's two bits say that it is unseen (00), waiting in an even layer (10), waiting in an odd layer (01),
or expanded (11). Let `current` be a block's vector for the parity of the depth, and `following` its other vector. Then
the frontier is `current & ~following`, and `following |= reached & ~current` adds states to the next layer.

A move masks the states that it applies to, rotates the vector, and steps to the target block. An *inner* move is the
same in every block and stays within it. All other moves are *outer* moves. One thread expands a whole chunk. It buffers
the states that it reaches in other chunks as *records*, each a vector and its block's number, which `deliver` applies.

Blocks with waiting states are found through a list of pages, a summary word for each page, and a flag for each block.
So time and memory depend on the states reached, and not on the number of combinations of values.

With symmetry, only the lowest-numbered chunk of each orbit of chunks is stored: the *canonical chunk*. Records for the
other chunks are mapped into it.
"""

from typing import Any, NamedTuple

from puzzlekit.search.native.runtime.intrinsics import (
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
from puzzlekit.search.native.runtime.native import Halves, I, Ints, U, Words, inlined, kernel

CHUNK_BITS = 12
CHUNK = 1 << CHUNK_BITS
RECORD = 5  # words in a record: a vector, and its block's number
STOP = -1  # in place of a rotation, it marks an outer move as a stop guard: the search stops where it applies
_AHEAD = 12  # blocks to prefetch

# Indices into Bitmaps.control. Counters that threads write often have a cache line each.
DEPTH = 0  # the depth of the frontier
HIT = 1  # 1 + the number of a block in which a state met a stop guard, or 0
PLANES = 2  # the planes that each page has
ALLOCATED = 3  # the pages that have memory
NEEDS_PAGES = 4  # whether `deliver` ran out of pages
LISTED = 8  # the lengths of the two lists of pages, here and in the next item
CURSOR = 16  # the first listed page that no thread has claimed
USED = 24  # the pages that belong to a chunk
# Indices into DenseWorkspace.control. The thread is at POSITION among the QUEUED blocks of PAGE, and has BUFFERED words
# of records. In this layer it has expanded VISITS blocks, which stand for STATES states. EXPANDED counts the stored
# states that it has expanded in all layers.
POSITION, QUEUED, BUFFERED, PAGE, STATES, VISITS, EXPANDED = range(7)
# Bitmaps.pages has ROW numbers for each page: its chunk (OWNER), the size of that chunk's ORBIT, the address of its
# CELLS, and from PLANE onwards the addresses of its planes.
ROW, OWNER, ORBIT, CELLS, PLANE = 48, 0, 1, 2, 3


class BitMoves(NamedTuple):
    """A rule set as operations on the vectors of blocks."""

    inner: Words  # 8 words for each inner move: a mask, and the rotation within lanes, repeated for each lane
    inner_ends: Ints  # where the inner moves that shift by 3, 2, 1 and 0 lanes end; they are sorted in that order
    outer: Words  # 8 words for each outer move: a mask, the step, the rotation (lanes * 64 + bits, or STOP), padding
    allows: Words  # bit sets of outer moves: a row for each block of a chunk, then for each value of each group
    words: int  # the length of such a bit set


class SymmetryTables(NamedTuple):
    """The images of bits, blocks and chunks under a list of symmetries."""

    bits: Ints  # for each bit, its image under each symmetry
    rows: Ints  # likewise for the rows of BitMoves.allows; a chunk's image is the sum over its groups
    symmetries: int


class Bitmaps(NamedTuple):
    """The state of a search, which all threads share. Flags and lists exist once for each parity of depth.

    A chunk's number is split into *groups* of variables, each with few enough values to index a table.
    """

    groups: Ints  # 3 numbers for each group: its count of values, 2**64 / that count, its first row in the tables
    directory: Halves  # for each chunk, 1 + the number of its page, or 0
    pages: Ints  # a row for each page
    block_flags: Words  # for each page and parity, 64 words with a bit for each block that has waiting states
    page_flags: Words  # for each page and parity, a word with a bit for each nonzero word of `block_flags`
    page_lists: Ints  # the pages that have waiting states; the two parities' lists are interleaved
    control: Ints


class DenseWorkspace(NamedTuple):
    """The temporary arrays of one thread."""

    queue: Ints  # the current chunk's blocks that have waiting states
    outgoing: Words  # records for other chunks
    allowed: Words  # the bit set of outer moves that the current chunk allows
    images: Ints  # a chunk's image under each symmetry, as left by `canonical_chunk`
    vector: Words  # the result of `map_vector`
    control: Ints


@inlined
def _list_page(bitmaps: Bitmaps, page: int, parity: int, flags: Any) -> None:
    """Set flags in a page's summary word, and list the page if they are its first."""
    before = word_at(bitmaps.page_flags, 2 * page + parity)
    put(bitmaps.page_flags, 2 * page + parity, before | flags)
    if flags and not before:
        put(bitmaps.page_lists, 2 * fetch_add(bitmaps.control, LISTED + parity, 1) + parity, page)


@inlined
def _reach(bitmaps: Bitmaps, page: int, cells: int, block: int, parity: int, reached: Any) -> Any:
    """Add a block's unseen states among `reached` to the next layer. Returns the flag for the page's summary word."""
    current, following = cells + 64 * block + 32 * parity, cells + 64 * block + 32 - 32 * parity
    fresh = without(reached, load_at(current))
    store_at(following, either(load_at(following), fresh))
    found = U(any_set(fresh))
    at = 128 * page + 64 - 64 * parity + (block >> 6)
    put(bitmaps.block_flags, at, word_at(bitmaps.block_flags, at) | found << U(block & 63))
    return found << U(block >> 6)


@inlined
def _queue_blocks(bitmaps: Bitmaps, workspace: DenseWorkspace, page: int, parity: int, keep: Any) -> int:
    """Queue the page's blocks that have waiting states, and return how many. `keep` masks the page's flags."""
    words, queued = word_at(bitmaps.page_flags, 2 * page + parity), 0
    put(bitmaps.page_flags, 2 * page + parity, words & keep)
    while words:
        word = lowest_bit(words)
        words &= words - U(1)
        blocks = word_at(bitmaps.block_flags, 128 * page + 64 * parity + word)
        put(bitmaps.block_flags, 128 * page + 64 * parity + word, blocks & keep)
        while blocks:
            put(workspace.queue, queued, 64 * word + lowest_bit(blocks))
            blocks &= blocks - U(1)
            queued += 1
    return queued


@inlined
def _row(bitmaps: Any, group: int, chunk: int) -> tuple[int, int]:
    """Split the lowest group off a chunk's number. Returns the group's row in the tables, and the remaining number."""
    rest = I(high_product(chunk, int_at(bitmaps.groups, 3 * group + 1)))
    return int_at(bitmaps.groups, 3 * group + 2) + chunk - rest * int_at(bitmaps.groups, 3 * group), rest


@inlined
def find_allowed(moves: BitMoves, bitmaps: Any, workspace: Any, chunk: int) -> None:
    """Store in the workspace's `allowed` the outer moves whose guards the chunk's variables satisfy."""
    for word in range(moves.words):
        rest, allowed = chunk, ~U(0)
        for group in range(len(bitmaps.groups) // 3):
            row, rest = _row(bitmaps, group, rest)
            allowed &= word_at(moves.allows, row * moves.words + word)
        put(workspace.allowed, word, allowed)


@inlined
def _take_page(moves: BitMoves, bitmaps: Bitmaps, workspace: DenseWorkspace, parity: int) -> int:
    """Claim the frontier's next page and queue its blocks. Returns how many, or 0 if no page is left."""
    list_index = fetch_add(bitmaps.control, CURSOR, 1)
    if list_index >= bitmaps.control[LISTED + parity]:
        return 0
    workspace.control[PAGE] = page = int_at(bitmaps.page_lists, 2 * list_index + parity)
    find_allowed(moves, bitmaps, workspace, int_at(bitmaps.pages, ROW * page + OWNER))
    return _queue_blocks(bitmaps, workspace, page, parity, U(0))


@inlined
def within_block(moves: BitMoves, frontier: Any) -> Any:
    """Return the states that the inner moves reach. Shifts by whole lanes accumulate, as in Horner's rule."""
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
def expand(moves: BitMoves, bitmaps: Bitmaps, workspace: DenseWorkspace, quota: int) -> bool:
    """Expand blocks of the frontier. Returns True when no unclaimed page is left.

    It returns False after about `quota` blocks, when the buffer of records is full, or when a state meets a stop guard.
    """
    depth = bitmaps.control[DEPTH]
    parity, plane_bits = depth & 1, U(depth & (1 << bitmaps.control[PLANES]) - 1)
    position, queued, buffered = workspace.control[POSITION], workspace.control[QUEUED], workspace.control[BUFFERED]
    full = len(workspace.outgoing) - RECORD * (64 * moves.words + 1)
    visits, finished = 0, False
    while visits < quota and buffered <= full and not bitmaps.control[HIT]:
        if position == queued:
            position, queued = 0, _take_page(moves, bitmaps, workspace, parity)
            if not queued:
                finished = True
                break
        page, flags, counts = workspace.control[PAGE], U(0), broadcast(0)
        first, cells = CHUNK * int_at(bitmaps.pages, ROW * page + OWNER), int_at(bitmaps.pages, ROW * page + CELLS)
        visits -= position
        while position < queued and buffered <= full:
            block = int_at(workspace.queue, position)
            prefetch_at(cells + 64 * int_at(workspace.queue, position + _AHEAD))
            position += 1
            current, following = (
                load_at(cells + 64 * block + 32 * parity),
                load_at(cells + 64 * block + 32 - 32 * parity),
            )
            frontier = without(current, following)
            store_at(cells + 64 * block + 32 - 32 * parity, either(current, following))
            counts = add_counts(counts, frontier)
            planes = plane_bits
            while planes:
                at = int_at(bitmaps.pages, ROW * page + PLANE + lowest_bit(planes)) + 32 * block
                store_at(at, either(load_at(at), frontier))
                planes &= planes - U(1)
            flags |= _reach(bitmaps, page, cells, block, parity, within_block(moves, frontier))
            for word in range(moves.words):
                enabled = word_at(moves.allows, block * moves.words + word) & word_at(workspace.allowed, word)
                while enabled:
                    move = 8 * (64 * word + lowest_bit(enabled))
                    enabled &= enabled - U(1)
                    moved = both(frontier, load(moves.outer, move))
                    target, rotation = block + I(word_at(moves.outer, move + 4)), I(word_at(moves.outer, move + 5))
                    if rotation:
                        if not any_set(moved):
                            continue
                        if rotation == STOP:
                            bitmaps.control[HIT] = first + block + 1
                            continue
                        moved = rotated(moved, rotation)
                    if target >> CHUNK_BITS == 0:
                        flags |= _reach(bitmaps, page, cells, target, parity, moved)
                    else:
                        store(workspace.outgoing, buffered, moved)
                        put(workspace.outgoing, buffered + 4, first + target)
                        buffered += RECORD * I(any_set(moved))
        visits += position
        _list_page(bitmaps, page, 1 - parity, flags)
        workspace.control[EXPANDED] += lane_sum(counts)
        workspace.control[STATES] += lane_sum(counts) * int_at(bitmaps.pages, ROW * page + ORBIT)
    workspace.control[POSITION], workspace.control[QUEUED], workspace.control[BUFFERED] = position, queued, buffered
    workspace.control[VISITS] += visits
    return finished


@inlined
def canonical_chunk(maps: SymmetryTables, bitmaps: Any, workspace: Any, chunk: int) -> int:
    """Return the least image of a chunk. All its images are left in the workspace's `images`."""
    for symmetry in range(maps.symmetries):
        put(workspace.images, symmetry, 0)
    for group in range(len(bitmaps.groups) // 3):
        row, chunk = _row(bitmaps, group, chunk)
        for symmetry in range(maps.symmetries):
            image = int_at(workspace.images, symmetry) + int_at(maps.rows, row * maps.symmetries + symmetry)
            put(workspace.images, symmetry, image)
    lowest = 1 << 62
    for symmetry in range(maps.symmetries):
        lowest = min(lowest, int_at(workspace.images, symmetry))
    return lowest


@inlined
def map_vector(maps: SymmetryTables, symmetry: int, workspace: Any, outgoing: Words, record: int) -> Any:
    """Return the image of a record's vector under a symmetry."""
    store(workspace.vector, 0, broadcast(0))
    for lane in range(4):
        bits = word_at(outgoing, record + lane)
        while bits:
            image = int_at(maps.bits, (64 * lane + lowest_bit(bits)) * maps.symmetries + symmetry)
            bits &= bits - U(1)
            put(workspace.vector, image >> 6, word_at(workspace.vector, image >> 6) | U(1) << U(image & 63))
    return load(workspace.vector, 0)


@kernel
def deliver(
    maps: SymmetryTables,
    bitmaps: Bitmaps,
    workspace: DenseWorkspace,
    outgoing: Words,
    buffered: int,
    thread: int,
    threads: int,
) -> bool:
    """Add buffered records to the next layer. Each of the threads takes only the chunks that hash to it.

    Returns False if it ran out of pages. The caller then adds pages and calls it again, as delivery is idempotent.
    """
    parity = bitmaps.control[DEPTH] & 1
    for record in range(0, buffered, RECORD):
        if record + RECORD * _AHEAD < buffered:
            later = I(word_at(outgoing, record + RECORD * _AHEAD + 4))
            row = ROW * max(I(bitmaps.directory[later >> CHUNK_BITS]) - 1, 0)
            prefetch_at(int_at(bitmaps.pages, row + CELLS) + 64 * (later & CHUNK - 1))
        chunk, block = I(word_at(outgoing, record + 4)) >> CHUNK_BITS, I(word_at(outgoing, record + 4)) & CHUNK - 1
        if maps.symmetries > 1:
            chunk = canonical_chunk(maps, bitmaps, workspace, chunk)
        if I(high_product(U(chunk) * U(0x9E3779B97F4A7C15), threads)) != thread:
            continue
        page = I(bitmaps.directory[chunk]) - 1
        if page < 0:
            page = fetch_add(bitmaps.control, USED, 1)
            if page >= bitmaps.control[ALLOCATED]:
                fetch_add(bitmaps.control, USED, -1)
                bitmaps.control[NEEDS_PAGES] = 1
                return False
            bitmaps.directory[chunk] = page + 1
            bitmaps.pages[ROW * page + OWNER] = chunk
        cells, flags, fixing = int_at(bitmaps.pages, ROW * page + CELLS), U(0), 0
        for symmetry in range(maps.symmetries):
            if maps.symmetries == 1 or int_at(workspace.images, symmetry) == chunk:
                moved = map_vector(maps, symmetry, workspace, outgoing, record) if symmetry else load(outgoing, record)
                image = int_at(maps.rows, block * maps.symmetries + symmetry) if symmetry else block
                flags |= _reach(bitmaps, page, cells, image, parity, moved)
                fixing += 1
        if not int_at(bitmaps.pages, ROW * page + ORBIT):
            put(bitmaps.pages, ROW * page + ORBIT, maps.symmetries // fixing)
        _list_page(bitmaps, page, 1 - parity, flags)
    return True


@kernel
def next_layer(bitmaps: Bitmaps) -> int:
    """Make the waiting states of the next depth the frontier."""
    bitmaps.control[LISTED + (bitmaps.control[DEPTH] & 1)] = bitmaps.control[CURSOR] = 0
    bitmaps.control[DEPTH] += 1
    return 0


@kernel
def advance(
    moves: BitMoves,
    maps: SymmetryTables,
    bitmaps: Bitmaps,
    workspace: DenseWorkspace,
    sizes: Ints,
    quota: int,
    wide_size: int,
) -> int:
    """Expand narrow layers on one thread, and write their sizes to `sizes`.

    It stops when `sizes` is full, after about `quota` blocks, at a stop guard, when pages run out, or after a layer of
    at least `wide_size` blocks. Returns twice the number of layers finished, plus 1 if the last was that wide.
    """
    layers = 0
    while quota > 0 and layers < len(sizes) and bitmaps.control[LISTED + (bitmaps.control[DEPTH] & 1)]:
        before = workspace.control[VISITS]
        finished = expand(moves, bitmaps, workspace, quota)
        visits, buffered = workspace.control[VISITS], workspace.control[BUFFERED]
        quota -= visits - before + 1
        if bitmaps.control[HIT] or (
            buffered and not deliver(maps, bitmaps, workspace, workspace.outgoing, buffered, 0, 1)
        ):
            break
        workspace.control[BUFFERED] = 0
        if finished:
            sizes[layers] = workspace.control[STATES]
            layers += 1
            workspace.control[STATES] = workspace.control[VISITS] = 0
            next_layer(bitmaps)
            if visits >= wide_size:
                return 2 * layers + 1
    return 2 * layers


@kernel
def meet(bitmaps: Bitmaps, maps: SymmetryTables, opposite: Bitmaps, workspace: DenseWorkspace) -> int:
    """Look for a waiting state whose image the opposite search has found. Returns -1 if there is none.

    The result is twice the state's number, plus 1 if the opposite search has expanded the image. Such a state is
    preferred, as it gives a shorter path.
    """
    parity, found = bitmaps.control[DEPTH] & 1, -1
    for list_index in range(bitmaps.control[LISTED + parity]):
        page = int_at(bitmaps.page_lists, 2 * list_index + parity)
        chunk, cells = int_at(bitmaps.pages, ROW * page + OWNER), int_at(bitmaps.pages, ROW * page + CELLS)
        lowest, symmetry = canonical_chunk(maps, bitmaps, workspace, chunk), 0
        if not opposite.directory[lowest]:
            continue
        while int_at(workspace.images, symmetry) != lowest:
            symmetry += 1
        opposite_cells = int_at(opposite.pages, ROW * (I(opposite.directory[lowest]) - 1) + CELLS)
        for position in range(_queue_blocks(bitmaps, workspace, page, parity, ~U(0))):
            block = int_at(workspace.queue, position)
            opposite_block = opposite_cells + 64 * int_at(maps.rows, block * maps.symmetries + symmetry)
            for lane in range(4 * any_set(either(load_at(opposite_block), load_at(opposite_block + 32)))):
                at = cells + 64 * block + 8 * lane
                bits = word_at_address(at) ^ word_at_address(at + 32)
                while bits:
                    bit = 64 * lane + lowest_bit(bits)
                    bits &= bits - U(1)
                    image = int_at(maps.bits, bit * maps.symmetries + symmetry)
                    even = word_at_address(opposite_block + 8 * (image >> 6)) >> U(image & 63) & U(1)
                    odd = word_at_address(opposite_block + 8 * (image >> 6) + 32) >> U(image & 63) & U(1)
                    if even | odd:
                        found = int(2 * (256 * (CHUNK * chunk + block) + bit))
                        if even & odd:
                            return found + 1
    return found
