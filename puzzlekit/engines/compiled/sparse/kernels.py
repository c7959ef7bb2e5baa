"""Breadth-first search over packed states of any width, compared whole.

`states` holds every state met, layer after layer, so it is the queue and the record of depths at once. `table` indexes
them in buckets, each a vector of eight 32-bit entries: a state's number + 1, under spare bits of its hash.
A thread writes a state to a number that it holds, then publishes it by compare-and-swap. Threads take numbers in runs;
the unused ends are filled from the back after each round. Successors are looked up in batches, to overlap cache misses.
"""

from typing import Any, NamedTuple

from puzzlekit.engines.compiled.packed_kernels import (
    BATCH,
    HOPELESS,
    Guards,
    PackedMoves,
    Sums,
    Worker,
    copy,
    estimate,
    lowest_image,
    meets,
    orbit_size,
    successors,
)
from puzzlekit.engines.compiled.runtime.intrinsics import (
    acquire,
    claim,
    fetch_add,
    halves_equal,
    high_product,
    int_at,
    load,
    lowest_bit,
    prefetch,
    put,
    word_at,
)
from puzzlekit.engines.compiled.runtime.native import Halves, I, Ints, U, Words, inlined, kernel

_AHEAD = 32

# Store.control
FIRST, END, COUNT, CURSOR = 0, 1, 8, 16  # the layer being expanded is FIRST..END
SLACK, PRUNED = 2, 24  # the greatest estimate that the next layer may hold; whether that has excluded a state
HALT = 3  # whether a worker needs Python's help
# Worker.control: the run of numbers in hand, and the states that it took to expand and has not yet
NEXT, LAST, RESUME, RESUME_END = range(4)


class Store(NamedTuple):
    states: Words
    table: Halves
    control: Ints
    width: int  # words a state
    number_mask: int  # the bits of an entry that hold the number
    safe_count: int  # up to here, every thread can finish what it has begun
    parents: Halves  # empty, if they are not kept


@inlined
def hash_of(data: Words, at: int, width: int) -> Any:
    mixed = U(0x243F6A8885A308D3)
    for word in range(width):
        mixed ^= word_at(data, at + word)
        mixed = high_product(mixed, U(0x9E3779B97F4A7C15)) ^ mixed * U(0x9E3779B97F4A7C15)
    return mixed * U(0xD6E8FEB86659FD93)


@inlined
def _bucket(store: Store, hashed: Any) -> Any:
    return I(high_product(hashed, len(store.table) >> 3)) << 3


@inlined
def _following(store: Store, bucket: int) -> int:
    return bucket + 8 if bucket + 8 < len(store.table) else 0


@inlined
def tag_of(store: Store, hashed: Any) -> Any:
    return I(hashed & U(0xFFFFFFFF)) & ~store.number_mask


@inlined
def probe(store: Store, hashed: Any, data: Words, at: int, width: int) -> tuple[int, int]:
    """The state's slot and number; or the first empty slot on its way, and -1."""
    bucket, tag = _bucket(store, hashed), tag_of(store, hashed)
    while True:
        entries = load(store.table, bucket)
        empty = halves_equal(entries, -1, 0)
        candidates = halves_equal(entries, ~store.number_mask, tag) & ~empty
        while candidates:
            slot = bucket + lowest_bit(candidates)
            candidates &= candidates - U(1)
            number, difference = (acquire(store.table, slot) & store.number_mask) - 1, U(0)
            for word in range(width):
                difference |= word_at(store.states, number * width + word) ^ word_at(data, at + word)
            if not difference:
                return slot, number
        if empty:
            return bucket + lowest_bit(empty), -1
        bucket = _following(store, bucket)


@inlined
def hash_batch(store: Store, worker: Worker, first: int, end: int, width: int) -> None:
    for item in range(first, end):
        hashed = hash_of(worker.batch, item * width, width)
        put(worker.hashes, item, hashed)
        prefetch(store.table, _bucket(store, hashed))


@inlined
def likely_number(store: Store, hashed: Any) -> Any:
    """Of the state with this hash, or else 0: for prefetching."""
    bucket = _bucket(store, hashed)
    candidates = halves_equal(load(store.table, bucket), ~store.number_mask, tag_of(store, hashed))
    entry = acquire(store.table, bucket + lowest_bit(candidates | U(128))) & store.number_mask
    return entry - 1 & -I(candidates != 0)


@inlined
def _add_batch(store: Store, worker: Worker, count: int, run: int, width: int) -> None:
    for item in range(count):
        prefetch(store.states, likely_number(store, word_at(worker.hashes, item)) * width)
    number, last = worker.control[NEXT], worker.control[LAST]
    for item in range(count):
        hashed = word_at(worker.hashes, item)
        while True:
            slot, found = probe(store, hashed, worker.batch, item * width, width)
            if found >= 0:
                break
            if number == last:
                number = fetch_add(store.control, COUNT, run)
                last = number + run
            for word in range(width):
                put(store.states, number * width + word, word_at(worker.batch, item * width + word))
            if claim(store.table, slot, tag_of(store, hashed) | number + 1):
                if len(store.parents):
                    store.parents[number] = int_at(worker.sources, item)
                number += 1
                break
    worker.control[NEXT], worker.control[LAST] = number, last


@inlined
def _expand(moves: PackedMoves, store: Store, worker: Worker, share: int, run: int, quota: int, width: int) -> bool:
    guards, end, slack, pruned = moves.guards, store.control[END], store.control[SLACK], False
    while quota > 0 and store.control[COUNT] <= store.safe_count and not store.control[HALT]:
        first, last, count = worker.control[RESUME], worker.control[RESUME_END], 0
        if first == last:
            first = fetch_add(store.control, CURSOR, share)
            if first >= end:
                return True
            last = min(first + share, end)
        worker.control[RESUME] = worker.control[RESUME_END] = last
        for parent in range(first, last):
            made, began = (
                successors(moves, worker, store.states, parent * width, worker.batch, count * width, width),
                count,
            )
            if made < 0:
                _add_batch(store, worker, count, run, width)
                worker.control[RESUME], store.control[HALT] = parent, 1
                return False
            for item in range(began, began + made):
                if moves.images.lanes:
                    lowest_image(moves.images, worker, worker.batch, item * width, count * width, width)
                elif slack < HOPELESS:
                    left = estimate(moves.heuristic, worker, worker.batch, item * width)
                    if left > slack:
                        pruned, quota = pruned or left < HOPELESS, quota - 1
                        continue
                    copy(worker.batch, item * width, worker.batch, count * width, width)
                put(worker.sources, count, parent)
                hash_batch(store, worker, count, count + 1, width)
                count += 1
            if count >= BATCH or parent == last - 1:
                _add_batch(store, worker, count, run, width)
                quota, count = quota - count, 0
        quota -= (last - first) * (1 + guards.words * len(guards.fields) // 64)
        if pruned and not store.control[PRUNED]:
            store.control[PRUNED] = 1
    return False


@kernel
def expand(moves: PackedMoves, store: Store, worker: Worker, share: int, run: int, quota: int) -> bool:
    """Expand this layer, `share` states at a time. True when none is left for this worker."""
    if store.width == 1:  # a copy of the loop that the compiler can strip of its inner loops
        return _expand(moves, store, worker, share, run, quota, 1)
    return _expand(moves, store, worker, share, run, quota, store.width)


@kernel
def first_watched(watched: Guards, store: Store, worker: Worker, first: int, end: int) -> int:
    """The first of these states that meets a guard, or needs Python's help; or -1."""
    for number in range(first, end if watched.words or watched.function else first):
        if meets(watched, worker, store.states, number * store.width):
            return number
    return -1


@kernel
def weigh(images: Sums, store: Store, worker: Worker, first: int, end: int) -> int:
    """How many states these stand for."""
    if not images.lanes:
        return end - first
    total = 0
    for number in range(first, end):
        total += orbit_size(images, worker, store.states, number * store.width, store.width)
    return total


@kernel
def next_layer(store: Store) -> int:
    store.control[FIRST] = store.control[CURSOR] = store.control[END]
    store.control[END] = store.control[COUNT]
    store.control[SLACK] -= 1
    return 0


@kernel
def advance(
    moves: PackedMoves, watched: Guards, store: Store, worker: Worker, sizes: Ints, share: int, wide: int, quota: int
) -> int:
    """Work alone through narrow layers, for a short while. `sizes` takes how many states each stores and stands for.

    Returns twice the number of layers that it began and that hold no watched state. One is added where the caller must
    step in, after a new layer that is empty, wide or holds a watched state.
    """
    filled, began = 0, store.control[COUNT]
    while filled < len(sizes) and (store.control[COUNT] - began) * (1 + moves.guards.words) < quota >> 4:
        if not expand(moves, store, worker, share, 1, quota):
            break
        next_layer(store)
        first, end = store.control[FIRST], store.control[END]
        if first == end or end - first >= wide or first_watched(watched, store, worker, first, end) >= 0:
            return filled + 1
        sizes[filled], sizes[filled + 1] = end - first, weigh(moves.images, store, worker, first, end)
        filled += 2
    return filled


@kernel
def find(store: Store, state: Words) -> int:
    return probe(store, hash_of(state, 0, store.width), state, 0, store.width)[1]


@kernel
def enter(store: Store, first: int, end: int) -> int:
    """Index states that are known to differ from all that are indexed."""
    for number in range(first, end):
        if number + _AHEAD < end:
            prefetch(store.table, _bucket(store, hash_of(store.states, (number + _AHEAD) * store.width, store.width)))
        hashed = hash_of(store.states, number * store.width, store.width)
        bucket = _bucket(store, hashed)
        while True:
            empty = halves_equal(load(store.table, bucket), -1, 0)
            if not empty:
                bucket = _following(store, bucket)
            elif claim(store.table, bucket + lowest_bit(empty), tag_of(store, hashed) | number + 1):
                break
    return 0


@kernel
def renumber(store: Store, old: Ints, new: Ints) -> int:
    width = store.width
    for item in range(len(old)):
        hashed = hash_of(store.states, old[item] * width, width)
        slot, _ = probe(store, hashed, store.states, old[item] * width, width)
        for word in range(width):
            store.states[new[item] * width + word] = store.states[old[item] * width + word]
        if len(store.parents):
            store.parents[new[item]] = store.parents[old[item]]
        store.table[slot] = tag_of(store, hashed) | new[item] + 1
    return 0


@kernel
def meet(store: Store, images: Sums, other: Store, worker: Worker, first: int, end: int) -> int:
    """One of these states whose least image the other store holds, or -1. Returns twice its number.

    One is added if the image is older than the other's last layer, and such a state is preferred.
    """
    width, found = store.width, -1
    for batch in range(first, end, BATCH):
        count = min(BATCH, end - batch)
        for item in range(count):
            if images.lanes:
                lowest_image(images, worker, store.states, (batch + item) * width, item * width, width)
            else:
                copy(store.states, (batch + item) * width, worker.batch, item * width, width)
            put(worker.hashes, item, hash_of(worker.batch, item * width, width))
            prefetch(other.table, _bucket(other, word_at(worker.hashes, item)))
        for item in range(count):
            number = probe(other, word_at(worker.hashes, item), worker.batch, item * width, width)[1]
            if number >= 0:
                found = 2 * (batch + item)
                if number < other.control[FIRST]:
                    return found + 1
    return found
