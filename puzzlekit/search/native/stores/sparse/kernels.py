"""Breadth-first search over packed states of any width, with a lock-free hash table for duplicate detection.

Layout. `states` lists every state found, layer after layer, so it is both the queue and the record of depths. A state's
*number* is its position in that list. `table` is a hash index of the list, with linear probing by buckets. A bucket is
a vector of eight 32-bit entries. An entry is 0 if it is empty. Otherwise its low bits hold a state's number plus 1, and
its other bits hold a *tag* from the state's hash, which rules out most mismatches.

Invariant. An entry refers only to a state that is completely written: a thread first writes the state under a number
that it has reserved, and then publishes the entry by compare-and-swap. Threads reserve numbers in ranges, so they leave
gaps in the list. The caller closes the gaps with `renumber` after each parallel round.

A *stop state* is a state that meets one of the guards at which the search must stop, such as a goal.
"""

from typing import Any, NamedTuple

from puzzlekit.search.native.packed.kernels import (
    BATCH,
    HOPELESS,
    Guards,
    PackedMoves,
    Sums,
    Workspace,
    copy,
    estimate,
    lowest_image,
    meets,
    orbit_size,
    successors,
)
from puzzlekit.search.native.packed.renaming_kernels import Renamings, mark_fixing, rename
from puzzlekit.search.native.runtime.intrinsics import (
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
from puzzlekit.search.native.runtime.native import Bytes, Halves, I, Ints, U, Words, inlined, kernel

_AHEAD = 32  # states to prefetch

# Indices into the store's `control`. Counters that threads write often have a cache line each.
FIRST, END = 0, 1  # the frontier is the states numbered from FIRST to just below END
SLACK = 2  # the greatest estimate that a state of the next layer may have
HALT = 3  # whether a thread must fall back to Python, which makes all threads return
COUNT = 8  # the numbers that have been reserved
CURSOR = 16  # the first state of the frontier that no thread has claimed
PRUNED = 24  # whether SLACK has excluded a state that is not a dead end
# Indices into a workspace's `control`. NEXT..LAST are the numbers that the thread has reserved and not yet used.
# RESUME..RESUME_END are the states that it has claimed and not yet expanded. GENERATED counts its successors.
NEXT, LAST, RESUME, RESUME_END, GENERATED = range(5)


class StateTable(NamedTuple):
    """The list of states and its hash index, which all threads share."""

    states: Words
    table: Halves
    control: Ints
    width: int  # words in a state
    key_width: int  # how many of them, from the first on, tell states apart
    number_mask: int  # the bits of an entry that hold the state's number
    safe_count: int  # while COUNT is at most this, there is room for every thread to finish its claim
    parents: Halves  # the number of each state's parent; empty if parents are not kept


@inlined
def _key_width(store: StateTable, width: int) -> int:
    return 1 if width == 1 else store.key_width  # so that a constant width of 1 still removes the loops


@inlined
def hash_words(data: Words, at: int, count: int) -> Any:
    mixed = U(0x243F6A8885A308D3)
    for word in range(count):
        mixed ^= word_at(data, at + word)
        mixed = high_product(mixed, U(0x9E3779B97F4A7C15)) ^ mixed * U(0x9E3779B97F4A7C15)
    return mixed * U(0xD6E8FEB86659FD93)


@inlined
def hash_of(store: StateTable, data: Words, at: int, width: int) -> Any:
    return hash_words(data, at, _key_width(store, width))


@inlined
def _bucket(store: StateTable, hashed: Any) -> Any:
    """Return the first slot of the bucket at which probing for this hash begins."""
    return I(high_product(hashed, len(store.table) >> 3)) << 3


@inlined
def _next_bucket(store: StateTable, bucket: int) -> int:
    return bucket + 8 if bucket + 8 < len(store.table) else 0


@inlined
def tag_of(store: StateTable, hashed: Any) -> Any:
    return I(hashed & U(0xFFFFFFFF)) & ~store.number_mask


@inlined
def probe(store: StateTable, hashed: Any, data: Words, at: int, width: int) -> tuple[int, int]:
    """Look up the state in `data`. Returns its slot and number, or if it is absent, the slot for it and -1."""
    bucket, tag = _bucket(store, hashed), tag_of(store, hashed)
    while True:
        entries = load(store.table, bucket)
        empty = halves_equal(entries, -1, 0)
        candidates = halves_equal(entries, ~store.number_mask, tag) & ~empty
        while candidates:
            slot = bucket + lowest_bit(candidates)
            candidates &= candidates - U(1)
            number, difference = (acquire(store.table, slot) & store.number_mask) - 1, U(0)
            for word in range(_key_width(store, width)):
                difference |= word_at(store.states, number * width + word) ^ word_at(data, at + word)
            if not difference:
                return slot, number
        if empty:
            return bucket + lowest_bit(empty), -1
        bucket = _next_bucket(store, bucket)


@inlined
def hash_batch(store: StateTable, workspace: Workspace, first: int, end: int, width: int) -> None:
    """Hash a range of the batch's states, and prefetch their buckets."""
    for item in range(first, end):
        hashed = hash_of(store, workspace.batch, item * width, width)
        put(workspace.hashes, item, hashed)
        prefetch(store.table, _bucket(store, hashed))


@inlined
def likely_number(store: StateTable, hashed: Any) -> Any:
    """Guess the number of the state with this hash from the tags alone, for prefetching. 0 if no tag matches."""
    bucket = _bucket(store, hashed)
    candidates = halves_equal(load(store.table, bucket), ~store.number_mask, tag_of(store, hashed))
    entry = acquire(store.table, bucket + lowest_bit(candidates | U(128))) & store.number_mask
    return entry - 1 & -I(candidates != 0)


@inlined
def _add_batch(store: StateTable, workspace: Workspace, count: int, reserve_size: int, width: int) -> None:
    """Insert those of the batch's first `count` states that are new."""
    for item in range(count):
        prefetch(store.states, likely_number(store, word_at(workspace.hashes, item)) * width)
    number, last = workspace.control[NEXT], workspace.control[LAST]
    for item in range(count):
        hashed = word_at(workspace.hashes, item)
        while True:
            slot, found = probe(store, hashed, workspace.batch, item * width, width)
            if found >= 0:
                break
            if number == last:
                number = fetch_add(store.control, COUNT, reserve_size)
                last = number + reserve_size
            for word in range(width):
                put(store.states, number * width + word, word_at(workspace.batch, item * width + word))
            if claim(store.table, slot, tag_of(store, hashed) | number + 1):
                if len(store.parents):
                    store.parents[number] = int_at(workspace.sources, item)
                number += 1
                break
    workspace.control[NEXT], workspace.control[LAST] = number, last


@inlined
def _expand(
    moves: PackedMoves,
    store: StateTable,
    workspace: Workspace,
    claim_size: int,
    reserve_size: int,
    quota: int,
    width: int,
) -> bool:
    guards, end, slack, pruned = moves.guards, store.control[END], store.control[SLACK], False
    while quota > 0 and store.control[COUNT] <= store.safe_count and not store.control[HALT]:
        first, last, count = workspace.control[RESUME], workspace.control[RESUME_END], 0
        if first == last:
            first = fetch_add(store.control, CURSOR, claim_size)
            if first >= end:
                return True
            last = min(first + claim_size, end)
        workspace.control[RESUME] = workspace.control[RESUME_END] = last
        for parent in range(first, last):
            generated, first_item = (
                successors(moves, workspace, store.states, parent * width, workspace.batch, count * width, width),
                count,
            )
            if generated < 0:
                _add_batch(store, workspace, count, reserve_size, width)
                workspace.control[RESUME], store.control[HALT] = parent, 1
                return False
            workspace.control[GENERATED] += generated
            for item in range(first_item, first_item + generated):
                if moves.images.lanes:
                    lowest_image(moves.images, workspace, workspace.batch, item * width, count * width, width)
                elif len(moves.renamings.steps):
                    rename(moves.renamings, workspace.rows, workspace.batch, item * width, store.table[:0])
                elif slack < HOPELESS:
                    remaining = estimate(moves.heuristic, workspace, workspace.batch, item * width)
                    if remaining > slack:
                        pruned, quota = pruned or remaining < HOPELESS, quota - 1
                        continue
                    copy(workspace.batch, item * width, workspace.batch, count * width, width)
                put(workspace.sources, count, parent)
                hash_batch(store, workspace, count, count + 1, width)
                count += 1
            if count >= BATCH or parent == last - 1:
                _add_batch(store, workspace, count, reserve_size, width)
                quota, count = quota - count, 0
        quota -= (last - first) * (1 + guards.words * len(guards.fields) // 64)
        if pruned and not store.control[PRUNED]:
            store.control[PRUNED] = 1
    return False


@kernel
def expand(
    moves: PackedMoves, store: StateTable, workspace: Workspace, claim_size: int, reserve_size: int, quota: int
) -> bool:
    """Expand the frontier into the next layer. Returns True when no unclaimed state is left.

    The thread claims `claim_size` states at a time, and reserves `reserve_size` numbers at a time. It returns False
    when it has done about `quota` work, when the store is full, or when any thread must fall back to Python.
    """
    if store.width == 1:  # a constant width lets the compiler remove the loops over words
        return _expand(moves, store, workspace, claim_size, reserve_size, quota, 1)
    return _expand(moves, store, workspace, claim_size, reserve_size, quota, store.width)


@kernel
def first_stop_state(stop_guards: Guards, store: StateTable, workspace: Workspace, first: int, end: int) -> int:
    """Return the number of the first state in the range that is a stop state or needs a fallback, or -1."""
    for number in range(first, end if stop_guards.words or stop_guards.function else first):
        if meets(stop_guards, workspace, store.states, number * store.width):
            return number
    return -1


@kernel
def sum_orbit_sizes(images: Sums, store: StateTable, workspace: Workspace, first: int, end: int) -> int:
    """Return how many states the canonical states in the range stand for."""
    if not images.lanes:
        return end - first
    total = 0
    for number in range(first, end):
        total += orbit_size(images, workspace, store.states, number * store.width, store.width)
    return total


@kernel
def mark_fixing_renamings(renamings: Renamings, states: Words, width: int, workspace: Workspace, marks: Bytes) -> int:
    """For each state in turn, write a flag for each symmetry that says whether it fixes the state."""
    for number in range(len(states) // width):
        mark_fixing(renamings, workspace.rows, states, number * width, marks, number * (len(renamings.starts) - 1))
    return 0


@kernel
def rename_all(renamings: Renamings, states: Words, width: int, workspace: Workspace, traced: Halves) -> int:
    """Lower each state in place. The ranks in `traced` are renamed along with all of them."""
    for at in range(0, len(states), width):
        rename(renamings, workspace.rows, states, at, traced)
    return 0


@kernel
def list_successors(moves: PackedMoves, workspace: Workspace, state: Words) -> int:
    """Write one state's successors to the workspace, and return their number."""
    return successors(moves, workspace, state, 0, workspace.batch, 0, len(state))  # type: ignore[no-any-return]


@kernel
def next_layer(store: StateTable) -> int:
    """Make the newly found states the frontier."""
    store.control[FIRST] = store.control[CURSOR] = store.control[END]
    store.control[END] = store.control[COUNT]
    store.control[SLACK] -= 1
    return 0


@kernel
def advance(
    moves: PackedMoves,
    stop_guards: Guards,
    store: StateTable,
    workspace: Workspace,
    sizes: Ints,
    claim_size: int,
    wide_size: int,
    quota: int,
) -> int:
    """Expand narrow layers on one thread, for a while. This spares deep searches a call from Python for each layer.

    For each new layer, `sizes` receives two numbers: the states stored, and the sum of their orbits' sizes. The result
    is the number of items written to `sizes`. It is 1 greater, and thus odd, if a further layer was found that the
    caller must examine: one that is empty, has at least `wide_size` states, or has a stop state.
    """
    filled, initial_count = 0, store.control[COUNT]
    while filled < len(sizes) and (store.control[COUNT] - initial_count) * (1 + moves.guards.words) < quota >> 4:
        if not expand(moves, store, workspace, claim_size, 1, quota):
            break
        next_layer(store)
        first, end = store.control[FIRST], store.control[END]
        if first == end or end - first >= wide_size or first_stop_state(stop_guards, store, workspace, first, end) >= 0:
            return filled + 1
        sizes[filled], sizes[filled + 1] = end - first, sum_orbit_sizes(moves.images, store, workspace, first, end)
        filled += 2
    return filled


@kernel
def find(store: StateTable, state: Words) -> int:
    """Return the state's number, or -1 if it is not in the store."""
    return probe(store, hash_of(store, state, 0, store.width), state, 0, store.width)[1]


@kernel
def index_states(store: StateTable, first: int, end: int) -> int:
    """Add a range of the list to the hash index. No state in the range may be in the index already."""
    for number in range(first, end):
        if number + _AHEAD < end:
            prefetch(
                store.table, _bucket(store, hash_of(store, store.states, (number + _AHEAD) * store.width, store.width))
            )
        hashed = hash_of(store, store.states, number * store.width, store.width)
        bucket = _bucket(store, hashed)
        while True:
            empty = halves_equal(load(store.table, bucket), -1, 0)
            if not empty:
                bucket = _next_bucket(store, bucket)
            elif claim(store.table, bucket + lowest_bit(empty), tag_of(store, hashed) | number + 1):
                break
    return 0


@kernel
def renumber(store: StateTable, old: Ints, new: Ints) -> int:
    """Move each state numbered `old[i]` to the unused number `new[i]`. No other thread may use the store."""
    width = store.width
    for item in range(len(old)):
        hashed = hash_of(store, store.states, old[item] * width, width)
        slot, _ = probe(store, hashed, store.states, old[item] * width, width)
        for word in range(width):
            store.states[new[item] * width + word] = store.states[old[item] * width + word]
        if len(store.parents):
            store.parents[new[item]] = store.parents[old[item]]
        store.table[slot] = tag_of(store, hashed) | new[item] + 1
    return 0


@kernel
def meet(store: StateTable, images: Sums, opposite: StateTable, workspace: Workspace, first: int, end: int) -> int:
    """Look for a state in the range whose least image is in the opposite search's store. Returns -1 if none is.

    The result is twice the state's number, plus 1 if the image lies before the opposite search's frontier. Such a state
    is preferred, as it gives a shorter path.
    """
    width, found = store.width, -1
    for batch in range(first, end, BATCH):
        count = min(BATCH, end - batch)
        for item in range(count):
            if images.lanes:
                lowest_image(images, workspace, store.states, (batch + item) * width, item * width, width)
            else:
                copy(store.states, (batch + item) * width, workspace.batch, item * width, width)
            put(workspace.hashes, item, hash_of(store, workspace.batch, item * width, width))
            prefetch(opposite.table, _bucket(opposite, word_at(workspace.hashes, item)))
        for item in range(count):
            number = probe(opposite, word_at(workspace.hashes, item), workspace.batch, item * width, width)[1]
            if number >= 0:
                found = 2 * (batch + item)
                if number < opposite.control[FIRST]:
                    return found + 1
    return found
