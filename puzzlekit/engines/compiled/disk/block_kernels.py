"""The dense form's bit-parallel moves, on sorted records: each is a vector of 256 states, and its block's number.

One chunk is expanded at a time, in a page that stays in the cache. What it reaches in itself comes out sorted, less the
states of this layer and the one before. What it reaches in other chunks goes to an outbox, mapped by symmetry into the
lowest chunk that stands for each. Places count words.
"""

from typing import Any, NamedTuple

from puzzlekit.engines.compiled.dense.kernels import (
    CHUNK,
    CHUNK_BITS,
    MESSAGE,
    BitMoves,
    Maps,
    find_allowed,
    lowest_chunk,
    map_message,
    rotated,
    within_block,
)
from puzzlekit.engines.compiled.runtime.intrinsics import (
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
from puzzlekit.engines.compiled.runtime.native import I, Ints, U, Words, inlined, kernel

# Page.control. BEGIN..END is the chunk in hand, and EARLIER a place in the previous layer. The rest are results.
POSITION, BEGIN, END, EARLIER, NEAR, POSTED, STORED = range(7)


class Page(NamedTuple):
    groups: Ints  # as in the dense form's Space
    reached: Words  # a vector for each block; all 0 between chunks
    flags: Words  # a bit for each block
    allowed: Words  # the outer moves that the chunk in hand allows
    images: Ints
    vector: Words
    source: Words  # a vector on its way to be mapped
    control: Ints


@inlined
def _chunk_at(records: Words, at: int) -> Any:
    return I(word_at(records, at + 4)) >> CHUNK_BITS


@inlined
def _block_at(records: Words, at: int) -> Any:
    return I(word_at(records, at + 4)) & CHUNK - 1


@inlined
def _end_of_chunk(records: Words, at: int, chunk: int) -> int:
    while at < len(records) and _chunk_at(records, at) <= chunk:
        at += MESSAGE
    return at


@inlined
def _reach(page: Page, block: int, states: Any) -> None:
    store(page.reached, 4 * block, either(load(page.reached, 4 * block), states))
    put(page.flags, block >> 6, word_at(page.flags, block >> 6) | U(1) << U(block & 63))


@inlined
def _post_image(maps: Maps, symmetry: int, page: Page, chunk: int, block: int, outbox: Words, posted: int) -> None:
    store(outbox, posted, map_message(maps, symmetry, page, page.source, 0))
    put(outbox, posted + 4, CHUNK * chunk + int_at(maps.rows, block * maps.symmetries + symmetry))


@inlined
def _post(maps: Maps, page: Page, states: Any, number: int, outbox: Words, posted: int) -> int:
    """The first symmetry is the identity."""
    chunk = number >> CHUNK_BITS
    lowest = lowest_chunk(maps, page, page, chunk) if maps.symmetries > 1 else chunk
    if lowest == chunk:
        store(outbox, posted, states)
        put(outbox, posted + 4, number)
        posted += MESSAGE
    store(page.source, 0, states)
    for symmetry in range(1, maps.symmetries):
        if int_at(page.images, symmetry) == lowest:
            _post_image(maps, symmetry, page, lowest, number & CHUNK - 1, outbox, posted)
            posted += MESSAGE
    return posted


@inlined
def _strike_out(page: Page, records: Words, begin: int, end: int) -> None:
    for at in range(begin, end, MESSAGE):
        cell = 4 * _block_at(records, at)
        store(page.reached, cell, without(load(page.reached, cell), load(records, at)))


@inlined
def _empty_page(page: Page, chunk: int, near: Words, made: int) -> int:
    for word in range(CHUNK >> 6):
        blocks = word_at(page.flags, word)
        put(page.flags, word, 0)
        while blocks:
            block = 64 * word + lowest_bit(blocks)
            blocks &= blocks - U(1)
            states = load(page.reached, 4 * block)
            store(page.reached, 4 * block, broadcast(0))
            store(near, made, states)
            put(near, made + 4, CHUNK * chunk + block)
            made += MESSAGE * I(any_set(states))
    return made


@kernel
def expand_blocks(
    moves: BitMoves, maps: Maps, page: Page, layer: Words, previous: Words, near: Words, outbox: Words
) -> bool:
    """True when the layer is done; False when `near` or the outbox must be emptied first."""
    control, made, posted = page.control, 0, 0
    position, full = control[POSITION], len(outbox) - MESSAGE * 64 * moves.words * maps.symmetries
    while position < len(layer) and posted <= full and made + MESSAGE * CHUNK <= len(near):
        chunk = _chunk_at(layer, position)
        if position == control[END]:
            control[BEGIN], control[END] = position, _end_of_chunk(layer, position, chunk)
            find_allowed(moves, page, page, chunk)
        end = control[END]
        while position < end and posted <= full:
            frontier, block = load(layer, position), _block_at(layer, position)
            position += MESSAGE
            _reach(page, block, within_block(moves, frontier))
            for word in range(moves.words):
                enabled = word_at(moves.allows, block * moves.words + word) & word_at(page.allowed, word)
                while enabled:
                    move = 8 * (64 * word + lowest_bit(enabled))
                    enabled &= enabled - U(1)
                    moved = both(frontier, load(moves.outer, move))
                    target, rotation = block + I(word_at(moves.outer, move + 4)), I(word_at(moves.outer, move + 5))
                    if rotation:
                        moved = rotated(moved, rotation)
                    if target >> CHUNK_BITS == 0:
                        _reach(page, target, moved)
                    elif any_set(moved):
                        posted = _post(maps, page, moved, CHUNK * chunk + target, outbox, posted)
        if position == end:
            earlier = _end_of_chunk(previous, control[EARLIER], chunk - 1)
            control[EARLIER] = _end_of_chunk(previous, earlier, chunk)
            _strike_out(page, previous, earlier, control[EARLIER])
            _strike_out(page, layer, control[BEGIN], end)
            made = _empty_page(page, chunk, near, made)
    control[POSITION], control[NEAR], control[POSTED] = position, made, posted
    return bool(position == len(layer))


@kernel
def first_watched_bit(watched: BitMoves, page: Page, layer: Words) -> int:
    """The number of a state that meets a guard, or -1. These "moves" are guards alone."""
    chunk = -1
    for at in range(0, len(layer), MESSAGE):
        if _chunk_at(layer, at) != chunk:
            chunk = _chunk_at(layer, at)
            find_allowed(watched, page, page, chunk)
        for word in range(watched.words):
            enabled = word_at(watched.allows, _block_at(layer, at) * watched.words + word) & word_at(page.allowed, word)
            while enabled:
                move = 8 * (64 * word + lowest_bit(enabled))
                enabled &= enabled - U(1)
                for lane in range(4):
                    met = word_at(layer, at + lane) & word_at(watched.outer, move + lane)
                    if met:
                        return int(256 * I(word_at(layer, at + 4)) + 64 * lane + lowest_bit(met))
    return -1


@kernel
def weigh_blocks(maps: Maps, page: Page, layer: Words) -> int:
    """How many states these stand for. How many they hold is left in STORED."""
    at, stored, total = 0, 0, 0
    while at < len(layer):
        chunk, counts, keeping = _chunk_at(layer, at), broadcast(0), 0
        while at < len(layer) and _chunk_at(layer, at) == chunk:
            counts, at = add_counts(counts, load(layer, at)), at + MESSAGE
        lowest_chunk(maps, page, page, chunk)
        for symmetry in range(maps.symmetries):
            keeping += int_at(page.images, symmetry) == chunk
        stored, total = stored + lane_sum(counts), total + lane_sum(counts) * (maps.symmetries // keeping)
    page.control[STORED] = stored
    return total


@kernel
def project_blocks(maps: Maps, page: Page, layer: Words, wanted: Ints, out: Words) -> int:
    """Maps each record into its lowest chunk, if that is within a wanted pair of chunks. Returns the length written."""
    at, posted = 0, 0
    while at < len(layer):
        chunk, symmetry, is_wanted = _chunk_at(layer, at), 0, False
        end, lowest = _end_of_chunk(layer, at, chunk), lowest_chunk(maps, page, page, chunk)
        for pair in range(0, len(wanted), 2):
            is_wanted |= int_at(wanted, pair) <= lowest <= int_at(wanted, pair + 1)
        while int_at(page.images, symmetry) != lowest:
            symmetry += 1
        for record in range(at, end if is_wanted else at, MESSAGE):
            store(page.source, 0, load(layer, record))
            _post_image(maps, symmetry, page, lowest, _block_at(layer, record), out, posted)
            posted += MESSAGE
        at = end
    return posted
