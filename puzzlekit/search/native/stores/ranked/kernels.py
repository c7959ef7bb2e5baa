"""Breadth-first searches over rules that number every possible state, and so need only one or two bits for each.

A state's *rank* is its position in dictionary order. It is computed variable by variable from a table. A *node* of that
table stands for everything that may follow a prefix of the state; where values are tokens, it is the multiset of tokens
that the prefix has not used.

`expand` explores a puzzle. Its `cells` have two bits for each rank, in a pair of words for each 64 ranks. An unseen
state has neither bit, a state in the current layer has only the bit of the layer's parity, and an expanded state has
both. `spread` and `record` fill a projection's pattern database, using a queue of packed states and a bitmap of the
ranks that have been queued.
"""

from typing import Any, NamedTuple

from puzzlekit.search.native.packed.kernels import (
    BATCH,
    DEAD,
    Effects,
    Guards,
    Sums,
    Workspace,
    add_up,
    copy,
    enabled_in,
    find_rows,
    fire,
)
from puzzlekit.search.native.runtime.intrinsics import (
    count_at_most,
    fetch_add,
    int_at,
    load,
    lowest_bit,
    prefetch,
    put,
    set_bits,
    word_at,
)
from puzzlekit.search.native.runtime.native import Bytes, I, Ints, U, Words, inlined, kernel

RUN = 256  # words of a bitmap that a thread takes at a time
CURSOR, COUNT = 0, 8  # indices in a control array, which lie in different cache lines


class Ranking(NamedTuple):
    places: Ints  # 4 numbers for each variable of a packed state: word, shift, mask, and one unused
    steps: Ints  # what each value adds to the node
    before: Ints  # at node + value: how many states continue with a lower value; at node + `values`: how many in all
    values: int  # the number of values, rounded up to a multiple of 4
    root: int  # the node of the empty prefix
    width: int  # words in a packed state
    bits: int  # the size of each variable if all are equal and share one word; otherwise 0


@inlined
def _rank(ranking: Ranking, states: Words, at: int) -> Any:
    rank, node, places = 0, ranking.root, ranking.places
    if ranking.bits:
        rest, bits, mask = word_at(states, at), U(ranking.bits & 63), int_at(places, 2)
        for _ in range(len(places) >> 2):
            value, rest = I(rest) & mask, rest >> bits
            rank, node = rank + int_at(ranking.before, node + value), node + int_at(ranking.steps, value)
        return rank
    for place in range(0, len(places), 4):
        packed = word_at(states, at + int_at(places, place))
        value = I(packed >> U(int_at(places, place + 1) & 63)) & int_at(places, place + 2)
        rank, node = rank + int_at(ranking.before, node + value), node + int_at(ranking.steps, value)
    return rank


@inlined
def _seek(ranking: Ranking, rank: int, state: Words, trail: Ints) -> None:
    """Changes the state into the state with this higher rank. `trail` holds the first rank and node of each prefix."""
    places, variable = ranking.places, len(ranking.places) // 4 - 1
    while rank >= int_at(trail, 2 * variable) + int_at(
        ranking.before, int_at(trail, 2 * variable + 1) + ranking.values
    ):
        variable -= 1
    first, node = int_at(trail, 2 * variable), int_at(trail, 2 * variable + 1)
    for place in range(4 * variable, len(places), 4):
        put(trail, place >> 1, first)
        put(trail, (place >> 1) + 1, node)
        value = 0
        for higher in range(1, ranking.values, 4):
            value += count_at_most(load(ranking.before, node + higher), rank - first)
        word, shift = int_at(places, place), U(int_at(places, place + 1) & 63)
        put(state, word, word_at(state, word) & ~(U(int_at(places, place + 2)) << shift) | U(value) << shift)
        first += int_at(ranking.before, node + value)
        node += int_at(ranking.steps, value)


@inlined
def _mark(cells: Words, parity: int, worker: Workspace, count: int) -> None:
    """Adds the unseen ranks among those in `worker.hashes` to the next layer."""
    for item in range(count):
        rank = I(word_at(worker.hashes, item))
        at, bit = rank >> 6 << 1, U(1) << U(rank & 63)
        if not (word_at(cells, at) | word_at(cells, at + 1)) & bit:
            set_bits(cells, at + 1 - parity, bit)


@kernel
def rank_of(ranking: Ranking, state: Words) -> int:
    return _rank(ranking, state, 0)  # type: ignore[no-any-return]


@kernel
def expand(
    guards: Guards,
    effects: Effects,
    ranking: Ranking,
    cells: Words,
    parity: int,
    control: Ints,
    worker: Workspace,
    trail: Ints,
    quota: int,
) -> bool:
    """Expands the current layer until the quota is spent. Returns True once the layer has been handed out in full."""
    for variable in range(len(ranking.places) // 4):  # no prefix is known yet
        put(trail, 2 * variable, -(1 << 62) if variable else 0)
        put(trail, 2 * variable + 1, ranking.root)
    state, finished, count, expanded = worker.sums, False, 0, 0
    while quota > 0:
        first = fetch_add(control, CURSOR, 2 * RUN)
        if first >= len(cells):
            finished = True
            break
        quota -= RUN >> 4
        for at in range(first, min(first + 2 * RUN, len(cells)), 2):
            frontier = word_at(cells, at + parity) & ~word_at(cells, at + 1 - parity)
            if not frontier:
                continue
            set_bits(cells, at + 1 - parity, frontier)
            while frontier:
                _seek(ranking, 32 * at + lowest_bit(frontier), state, trail)
                frontier &= frontier - U(1)
                expanded += 1
                find_rows(guards, worker, state, 0)
                for word in range(guards.words):
                    enabled = enabled_in(guards, worker, word)
                    while enabled:
                        if ranking.width == 1:
                            fire(effects, 64 * word + lowest_bit(enabled), state, 0, worker.batch, 0, 1)
                        else:
                            fire(effects, 64 * word + lowest_bit(enabled), state, 0, worker.batch, 0, ranking.width)
                        enabled &= enabled - U(1)
                        rank = _rank(ranking, worker.batch, 0)
                        put(worker.hashes, count, rank)
                        prefetch(cells, rank >> 6 << 1)
                        count += 1
                if count >= BATCH:
                    _mark(cells, parity, worker, count)
                    quota, count = quota - count, 0
    _mark(cells, parity, worker, count)
    worker.control[0] += expanded
    return finished


@kernel
def spread(
    guards: Guards,
    effects: Effects,
    ranking: Ranking,
    seen: Words,
    queue: Words,
    control: Ints,
    worker: Workspace,
    end: int,
) -> int:
    """Queues the unseen successors of the queued states from `control[CURSOR]` up to `end`."""
    width, count, queued = ranking.width, 0, control[COUNT]
    for parent in range(control[CURSOR], end):
        find_rows(guards, worker, queue, parent * width)
        for word in range(guards.words):
            enabled = enabled_in(guards, worker, word)
            while enabled:
                fire(
                    effects, 64 * word + lowest_bit(enabled), queue, parent * width, worker.batch, count * width, width
                )
                enabled &= enabled - U(1)
                rank = _rank(ranking, worker.batch, count * width)
                put(worker.hashes, count, rank)
                prefetch(seen, rank >> 6)
                count += 1
        if count >= BATCH or parent == end - 1:
            for item in range(count):
                rank = I(word_at(worker.hashes, item))
                before = word_at(seen, rank >> 6)
                put(seen, rank >> 6, before | U(1) << U(rank & 63))
                copy(worker.batch, item * width, queue, queued * width, width)
                queued += I(~before >> U(rank & 63) & U(1))
            count = 0
    control[CURSOR], control[COUNT] = end, queued
    return 0


@kernel
def record(index: Sums, table: Bytes, states: Words, width: int, worker: Workspace, depth: int) -> int:
    """Writes this depth to those of the states' table entries that are still DEAD."""
    for number in range(len(states) // width):
        add_up(index, worker, states, number * width)
        if table[word_at(worker.sums, 0)] == DEAD:
            table[word_at(worker.sums, 0)] = depth
    return 0
