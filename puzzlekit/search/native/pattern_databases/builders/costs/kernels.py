"""Two searches back from the goals that fill the pattern databases of pieces whose moves have costs.

Each state has a distance in 16 bits, and a bit that says whether it is *pending*: its distance has fallen since it was
last expanded. A *pass* goes through the pending states in the order of their numbers, and expands those that are below
a threshold. The distances are exact once no state is pending, whatever the thresholds were (as in
delta-stepping). So costs may be zero, and no queue is needed. A distance too great for 16 bits is rounded down.

For pieces that turn, a state's number is its rank. For pieces that slide, it is `shape * orders + order`.
"""

from typing import Any, NamedTuple

from puzzlekit.rules.pieces.costs import ILLEGAL
from puzzlekit.search.native.pattern_databases.builders.kernels import (
    AHEAD,
    BATCH,
    MoveVectors,
    RankScratch,
    Unranking,
    rank_successors,
    restart_unranking,
    unrank,
)
from puzzlekit.search.native.pattern_databases.piece_kernels import CostArrays, move_cost, note_values
from puzzlekit.search.native.runtime.intrinsics import (
    byte_at,
    half_at,
    int_at,
    lowest_bit,
    prefetch,
    put,
    put_short,
    short_at,
    word_at,
)
from puzzlekit.search.native.runtime.native import Bytes, Halves, Ints, Shorts, U, Words, inlined, kernel

UNREACHED = 0xFFFF

# The fields of `Frontier.control`.
CURSOR = 0  # the word of `pending` at which the pass goes on
THRESHOLD = 1
LEAST = 2  # no pending state that the pass has seen or made is nearer than this
QUOTA = 3  # of states that one call expands


class Frontier(NamedTuple):
    distances: Shorts
    pending: Words
    control: Ints


class CostlyArcs(NamedTuple):
    """The arcs between the shapes of a group that slides, listed by the shape that they lead to."""

    starts: Halves
    sources: Halves
    changes: Halves  # the number of the move's row of costs, and then in 3 bits each the piece's new and old position
    orders: Halves  # for a piece's new and old position and an order: the order before the move
    occupants: Bytes  # for each position and order: the number within the group of the piece there
    order_count: int


@inlined
def _take_due(frontier: Frontier, word: int) -> Any:
    """Returns the bits of this word's pending states that are below the threshold. They are no longer pending."""
    waiting, due, least = word_at(frontier.pending, word), U(0), int_at(frontier.control, LEAST)
    threshold, bits = int_at(frontier.control, THRESHOLD), waiting
    while bits:
        distance = short_at(frontier.distances, 64 * word + lowest_bit(bits))
        due |= U(distance < threshold) << U(lowest_bit(bits))
        least = min(least, distance if distance >= threshold else UNREACHED)
        bits &= bits - U(1)
    put(frontier.pending, word, waiting ^ due)
    put(frontier.control, LEAST, least)
    return due


@inlined
def _relax(frontier: Frontier, state: int, distance: int) -> None:
    distance = min(distance, UNREACHED - 1)
    if distance < short_at(frontier.distances, state):
        put_short(frontier.distances, state, distance)
        put(frontier.pending, state >> 6, word_at(frontier.pending, state >> 6) | U(1) << U(state & 63))
        put(frontier.control, LEAST, min(distance, int_at(frontier.control, LEAST)))


@inlined
def _relax_batch(
    vectors: MoveVectors, costs: CostArrays, scratch: RankScratch, values: Ints, frontier: Frontier, states: int
) -> None:
    size = len(vectors.strides)
    for block in range((vectors.moves + 31) >> 5):
        step = min(32, vectors.moves - 32 * block)
        for item in range(states):
            rank_successors(vectors, scratch, item * size, block, item * step)
        for item in range(states):
            distance = short_at(frontier.distances, int_at(scratch.ranks, item))
            note_values(costs, values, scratch.states, item * size, True)
            for move in range(step):
                ahead = int_at(scratch.found, item * step + move + AHEAD)
                prefetch(frontier.distances, ahead)
                earlier = int_at(scratch.found, item * step + move)
                if short_at(frontier.distances, earlier) > distance:
                    cost = move_cost(costs, values, 32 * block + move)
                    if cost != ILLEGAL:
                        _relax(frontier, earlier, distance + cost)
            note_values(costs, values, scratch.states, item * size, False)


@kernel
def relax_turning(
    vectors: MoveVectors,
    unranking: Unranking,
    costs: CostArrays,
    scratch: RankScratch,
    values: Ints,
    frontier: Frontier,
) -> int:
    """Goes on with a pass. `vectors` has the inverses of the moves, and `costs` reads the state after a move."""
    restart_unranking(unranking, scratch)
    word, quota = frontier.control[CURSOR], frontier.control[QUOTA]
    last, count = 0, 0
    while quota > 0 and word < len(frontier.pending):
        due = _take_due(frontier, word) if word_at(frontier.pending, word) else U(0)
        while due:
            state = 64 * word + lowest_bit(due)
            unrank(unranking, scratch, state - last, count * len(unranking.radices), not count)
            put(scratch.ranks, count, state)
            due, last, count = due & (due - U(1)), state, count + 1
        word += 1
        if count >= BATCH:
            _relax_batch(vectors, costs, scratch, values, frontier, count)
            quota, count = quota - count, 0
    _relax_batch(vectors, costs, scratch, values, frontier, count)
    frontier.control[CURSOR] = word
    return 0


@kernel
def relax_sliding(arcs: CostlyArcs, costs: Ints, frontier: Frontier) -> int:
    """Goes on with a pass. `costs` has rows of 8, with a cost for each piece of the group."""
    word, quota = frontier.control[CURSOR], frontier.control[QUOTA]
    shape, orders = 64 * word // arcs.order_count, arcs.order_count
    while quota > 0 and word < len(frontier.pending):
        due = _take_due(frontier, word) if word_at(frontier.pending, word) else U(0)
        while due:
            state = 64 * word + lowest_bit(due)
            while state >= (shape + 1) * orders:
                shape += 1
            order, distance = state - shape * orders, short_at(frontier.distances, state)
            for arc in range(half_at(arcs.starts, shape), half_at(arcs.starts, shape + 1)):
                change = half_at(arcs.changes, arc)
                piece = byte_at(arcs.occupants, (change >> 3 & 7) * orders + order)
                earlier = half_at(arcs.sources, arc) * orders + half_at(arcs.orders, (change & 63) * orders + order)
                _relax(frontier, earlier, distance + int_at(costs, 8 * (change >> 6) + piece))
            due, quota = due & (due - U(1)), quota - 1
        word += 1
    frontier.control[CURSOR] = word
    return 0
