"""The bit-parallel moves of `dense.kernels`, applied to layers that are sorted arrays of records.

Layout. A record is a vector of 256 states and its block's number. Records are sorted by that number, so a chunk's
records are adjacent. Positions and lengths count words.

One chunk is expanded at a time, into a bitmap that stays in the CPU's cache and is all 0 between chunks. The successors
within the chunk are *local*. They come out sorted, and without the states of the current and the previous layer.
Successors in other chunks are mapped into their canonical chunks, and are written unsorted to `outgoing`.
"""

from typing import Any, NamedTuple

from puzzlekit.search.native.runtime.intrinsics import (
    add_counts,
    any_set,
    both,
    broadcast,
    either,
    int_at,
    lane_sum,
    load,
    lowest_bit,
    put,
    store,
    without,
    word_at,
)
from puzzlekit.search.native.runtime.native import I, Ints, U, Words, inlined, kernel
from puzzlekit.search.native.stores.dense.kernels import (
    CHUNK,
    CHUNK_BITS,
    RECORD,
    BitMoves,
    SymmetryTables,
    canonical_chunk,
    find_allowed,
    map_vector,
    rotated,
    within_block,
)

# Indices into ChunkWorkspace.control. POSITION is the next record of the layer, BEGIN..END are the current chunk's
# records, and EARLIER is the position in the previous layer. The rest are results: the words written to `local` and to
# `outgoing`, and the states that `count_block_states` found stored.
POSITION, BEGIN, END, EARLIER, LOCAL, BUFFERED, STORED = range(7)


class ChunkWorkspace(NamedTuple):
    """The temporary arrays of one thread. The dense kernels' helpers take it for bitmaps and for a workspace."""

    groups: Ints  # as in the dense kernels' Bitmaps
    reached: Words  # the bitmap of local successors: a vector for each block of the chunk
    flags: Words  # a bit for each block of `reached` that has been written to
    allowed: Words  # the bit set of outer moves that the current chunk allows
    images: Ints  # a chunk's image under each symmetry, as left by `canonical_chunk`
    vector: Words  # the result of `map_vector`
    source: Words  # the argument of `map_vector`
    control: Ints


@inlined
def _chunk_at(records: Words, at: int) -> Any:
    return I(word_at(records, at + 4)) >> CHUNK_BITS


@inlined
def _block_at(records: Words, at: int) -> Any:
    return I(word_at(records, at + 4)) & CHUNK - 1


@inlined
def _end_of_chunk(records: Words, at: int, chunk: int) -> int:
    """Return the position of the first record from `at` onwards that lies in a later chunk."""
    while at < len(records) and _chunk_at(records, at) <= chunk:
        at += RECORD
    return at


@inlined
def _reach(workspace: ChunkWorkspace, block: int, states: Any) -> None:
    store(workspace.reached, 4 * block, either(load(workspace.reached, 4 * block), states))
    put(workspace.flags, block >> 6, word_at(workspace.flags, block >> 6) | U(1) << U(block & 63))


@inlined
def _emit_image(
    maps: SymmetryTables,
    symmetry: int,
    workspace: ChunkWorkspace,
    chunk: int,
    block: int,
    outgoing: Words,
    buffered: int,
) -> None:
    """Write a record with the image of the workspace's `source`. `chunk` is the image's chunk."""
    store(outgoing, buffered, map_vector(maps, symmetry, workspace, workspace.source, 0))
    put(outgoing, buffered + 4, CHUNK * chunk + int_at(maps.rows, block * maps.symmetries + symmetry))


@inlined
def _emit(
    maps: SymmetryTables, workspace: ChunkWorkspace, states: Any, number: int, outgoing: Words, buffered: int
) -> int:
    """Write a record for each image of a block in its canonical chunk. Returns the new length of `outgoing`.

    The first symmetry must be the identity.
    """
    chunk = number >> CHUNK_BITS
    lowest = canonical_chunk(maps, workspace, workspace, chunk) if maps.symmetries > 1 else chunk
    if lowest == chunk:
        store(outgoing, buffered, states)
        put(outgoing, buffered + 4, number)
        buffered += RECORD
    store(workspace.source, 0, states)
    for symmetry in range(1, maps.symmetries):
        if int_at(workspace.images, symmetry) == lowest:
            _emit_image(maps, symmetry, workspace, lowest, number & CHUNK - 1, outgoing, buffered)
            buffered += RECORD
    return buffered


@inlined
def _remove_known(workspace: ChunkWorkspace, records: Words, begin: int, end: int) -> None:
    """Remove the states of these records from the bitmap."""
    for at in range(begin, end, RECORD):
        cell = 4 * _block_at(records, at)
        store(workspace.reached, cell, without(load(workspace.reached, cell), load(records, at)))


@inlined
def _drain_bitmap(workspace: ChunkWorkspace, chunk: int, local: Words, written: int) -> int:
    """Append the bitmap's states to `local` as records, and clear it. Returns the new length of `local`."""
    for word in range(CHUNK >> 6):
        blocks = word_at(workspace.flags, word)
        put(workspace.flags, word, 0)
        while blocks:
            block = 64 * word + lowest_bit(blocks)
            blocks &= blocks - U(1)
            states = load(workspace.reached, 4 * block)
            store(workspace.reached, 4 * block, broadcast(0))
            store(local, written, states)
            put(local, written + 4, CHUNK * chunk + block)
            written += RECORD * I(any_set(states))
    return written


@kernel
def expand_blocks(
    moves: BitMoves,
    maps: SymmetryTables,
    workspace: ChunkWorkspace,
    layer: Words,
    previous: Words,
    local: Words,
    outgoing: Words,
) -> bool:
    """Continue expanding the layer. Returns True when it is done, or False if `local` or `outgoing` is full.

    Each call writes both arrays from their beginnings, and leaves the lengths in LOCAL and BUFFERED.
    """
    control, written, buffered = workspace.control, 0, 0
    position, full = control[POSITION], len(outgoing) - RECORD * 64 * moves.words * maps.symmetries
    while position < len(layer) and buffered <= full and written + RECORD * CHUNK <= len(local):
        chunk = _chunk_at(layer, position)
        if position == control[END]:
            control[BEGIN], control[END] = position, _end_of_chunk(layer, position, chunk)
            find_allowed(moves, workspace, workspace, chunk)
        end = control[END]
        while position < end and buffered <= full:
            frontier, block = load(layer, position), _block_at(layer, position)
            position += RECORD
            _reach(workspace, block, within_block(moves, frontier))
            for word in range(moves.words):
                enabled = word_at(moves.allows, block * moves.words + word) & word_at(workspace.allowed, word)
                while enabled:
                    move = 8 * (64 * word + lowest_bit(enabled))
                    enabled &= enabled - U(1)
                    moved = both(frontier, load(moves.outer, move))
                    target, rotation = block + I(word_at(moves.outer, move + 4)), I(word_at(moves.outer, move + 5))
                    if rotation:
                        moved = rotated(moved, rotation)
                    if target >> CHUNK_BITS == 0:
                        _reach(workspace, target, moved)
                    elif any_set(moved):
                        buffered = _emit(maps, workspace, moved, CHUNK * chunk + target, outgoing, buffered)
        if position == end:
            earlier = _end_of_chunk(previous, control[EARLIER], chunk - 1)
            control[EARLIER] = _end_of_chunk(previous, earlier, chunk)
            _remove_known(workspace, previous, earlier, control[EARLIER])
            _remove_known(workspace, layer, control[BEGIN], end)
            written = _drain_bitmap(workspace, chunk, local, written)
    control[POSITION], control[LOCAL], control[BUFFERED] = position, written, buffered
    return bool(position == len(layer))


@kernel
def first_stop_bit(guards: BitMoves, workspace: ChunkWorkspace, layer: Words) -> int:
    """Return the number of a state that meets a stop guard, or -1. Every outer move must be such a guard."""
    chunk = -1
    for at in range(0, len(layer), RECORD):
        if _chunk_at(layer, at) != chunk:
            chunk = _chunk_at(layer, at)
            find_allowed(guards, workspace, workspace, chunk)
        for word in range(guards.words):
            enabled = word_at(guards.allows, _block_at(layer, at) * guards.words + word) & word_at(
                workspace.allowed, word
            )
            while enabled:
                move = 8 * (64 * word + lowest_bit(enabled))
                enabled &= enabled - U(1)
                for lane in range(4):
                    met = word_at(layer, at + lane) & word_at(guards.outer, move + lane)
                    if met:
                        return int(256 * I(word_at(layer, at + 4)) + 64 * lane + lowest_bit(met))
    return -1


@kernel
def count_block_states(maps: SymmetryTables, workspace: ChunkWorkspace, layer: Words) -> int:
    """Return how many states the records stand for under symmetry. STORED receives how many they hold."""
    at, stored, total = 0, 0, 0
    while at < len(layer):
        chunk, counts, fixing = _chunk_at(layer, at), broadcast(0), 0
        while at < len(layer) and _chunk_at(layer, at) == chunk:
            counts, at = add_counts(counts, load(layer, at)), at + RECORD
        canonical_chunk(maps, workspace, workspace, chunk)
        for symmetry in range(maps.symmetries):
            fixing += int_at(workspace.images, symmetry) == chunk
        stored, total = stored + lane_sum(counts), total + lane_sum(counts) * (maps.symmetries // fixing)
    workspace.control[STORED] = stored
    return total


@kernel
def project_blocks(maps: SymmetryTables, workspace: ChunkWorkspace, layer: Words, wanted: Ints, out: Words) -> int:
    """Map each record into its canonical chunk under `maps`. Returns the number of words written to `out`.

    `wanted` holds inclusive ranges of chunks, as pairs. Records that map to no such range are skipped.
    """
    at, buffered = 0, 0
    while at < len(layer):
        chunk, symmetry, is_wanted = _chunk_at(layer, at), 0, False
        end, lowest = _end_of_chunk(layer, at, chunk), canonical_chunk(maps, workspace, workspace, chunk)
        for pair in range(0, len(wanted), 2):
            is_wanted |= int_at(wanted, pair) <= lowest <= int_at(wanted, pair + 1)
        while int_at(workspace.images, symmetry) != lowest:
            symmetry += 1
        for record in range(at, end if is_wanted else at, RECORD):
            store(workspace.source, 0, load(layer, record))
            _emit_image(maps, symmetry, workspace, lowest, _block_at(layer, record), out, buffered)
            buffered += RECORD
        at = end
    return buffered
