"""Breadth-first search over the ranks of a group of pieces that turn, with two bits for each rank.

Where the moves have costs, `relaxation` runs the search instead.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import chain
from math import prod

import numpy as np

from puzzlekit.rules.pieces.costs import CostCase, CostDiagram, cost_diagram
from puzzlekit.rules.pieces.groups import Group, entries, radices
from puzzlekit.rules.pieces.model import Pieces
from puzzlekit.rules.rule_set import Guard
from puzzlekit.search.native.packed.kernels import DEAD
from puzzlekit.search.native.pattern_databases.builders import kernels
from puzzlekit.search.native.pattern_databases.builders.costs import kernels as cost_kernels
from puzzlekit.search.native.pattern_databases.builders.costs.relaxation import Relaxation
from puzzlekit.search.native.pattern_databases.builders.kernels import AHEAD, BATCH, MoveVectors, RankScratch, Unranking
from puzzlekit.search.native.pattern_databases.piece_ranks import (
    cost_arrays,
    fixed_cost_diagram,
    goal_states,
    piece_ranking,
    rank_terms,
    ranks_of,
    set_bits,
    slot_numbers,
    unknown_values,
)
from puzzlekit.search.native.runtime.threads import thread_pool
from puzzlekit.support.arrays import Array, aligned, zeros
from puzzlekit.support.limits.budget import Budget
from puzzlekit.support.search_statistics import FAR, Statistics

_QUOTA = 1 << 20  # successors that a thread generates between checks of the budget
_COUNTING_QUOTA = 1 << 18  # pairs of words that are counted between checks of the budget
_PULL_RATIO = 1.5  # pulling is quicker than pushing once the unseen states are fewer than this many times the layer
_LANES = 32  # moves in a vector


def _unranking(pieces: Pieces, group: Group) -> Unranking:
    meanings = np.zeros((len(group), 256), np.int64)
    places = np.zeros((len(group), 64), np.uint16)
    numbers = slot_numbers(pieces, group)
    for position, piece in enumerate(group):
        orbit, slots = pieces.orbits[piece], pieces.slots_of(piece)
        orientations = len(orbit) // len(slots)
        in_other_orbits = sum(pieces.slots_of(earlier) != slots for earlier in group[:position])
        free_below = numbers[slots[0]] - in_other_orbits
        for digit in range(len(orbit)):
            slot, orientation = divmod(digit, orientations)
            meanings[position, digit] = (free_below + slot) << 8 | orientation
        places[position, [numbers[slot] for slot in slots]] = orbit[::orientations]
    return Unranking(aligned(radices(pieces, group), np.int64), aligned(meanings, np.int64), aligned(places, np.uint16))


def _move_vectors(pieces: Pieces, terms: Array, sizes: list[int], images: Array) -> MoveVectors:
    strides = [prod(sizes[position + 1 :]) for position in range(len(sizes))]
    location_count = len(pieces.slots)
    targets = np.vstack([images, np.tile(np.arange(location_count), (-len(images) % _LANES, 1))])
    rows = []
    for block in targets.reshape(-1, _LANES, location_count):
        for row, stride in zip(terms, strides, strict=True):
            moved = row[2:][block.T]
            rows.append(np.hstack([moved & 63, (moved >> 6) // stride]).astype(np.uint8))
    turns = np.repeat(terms[:, 1] // strides, _LANES).astype(np.uint8)
    return MoveVectors(
        rows=aligned(np.ascontiguousarray(np.array(rows)).view(np.uint64)),
        turns=aligned(turns.view(np.uint64)),
        strides=aligned(strides, np.int64),
        width=8 * location_count,
        moves=len(images),
    )


def _scratch(group_size: int) -> RankScratch:
    most_states = BATCH + 64  # a batch that is not yet full takes the states of one more word
    return RankScratch(
        digits=zeros(3 * group_size + 3, np.int64),
        states=zeros(most_states * group_size, np.uint16),
        ranks=zeros(most_states, np.int64),
        alive=zeros(most_states, np.int64),
        found=zeros(_LANES * most_states + AHEAD, np.int64),
        vectors=zeros(8 * group_size),
    )


def _own_terms(pieces: Pieces, group: Group) -> Array:
    """Returns the terms that rank a state which holds only the group's pieces."""
    terms = rank_terms(pieces, group)
    terms[:, 0] = range(len(group))
    return terms


def _layer_sizes(
    pieces: Pieces, group: Group, seeds: Array, images: Array, table: Array, budget: Budget
) -> Iterator[int]:
    """Searches from the seeds by these moves, and yields each layer's size. A non-empty table gets the depths."""
    total = entries(pieces, group)
    terms = _own_terms(pieces, group)
    pairs = -(-total // 64)
    budget.reserve(16 * pairs)
    cells = zeros(2 * pairs)
    seed_ranks = ranks_of(terms, seeds)
    set_bits(cells, 2 * (seed_ranks >> 6), seed_ranks)

    vectors = _move_vectors(pieces, terms, radices(pieces, group), images)
    backwards = piece_ranking(pieces, [terms], np.argsort(images, axis=1))
    unranking = _unranking(pieces, group)
    threads = budget.threads if total > _QUOTA // 8 else 1
    scratch = [_scratch(len(group)) for _ in range(threads)]
    cursor = zeros(1, np.int64)
    settings = zeros(4, np.int64)

    def work(thread: int) -> int:
        return kernels.next_turning_layer(vectors, backwards, unranking, cells, scratch[thread], cursor, settings)

    unseen = total
    with thread_pool(threads) as together:
        for depth in range(total + 1):
            size = 0
            for first in range(0, pairs, _COUNTING_QUOTA):
                budget.tick()
                end = min(first + _COUNTING_QUOTA, pairs)
                size += kernels.count_layer(cells, depth % 2, table, min(depth, DEAD - 1), first, end)
            if not size:
                return
            yield size
            unseen -= size
            pulls = unseen < _PULL_RATIO * size
            cursor[0] = 0
            settings[:] = depth % 2, total, pulls, _QUOTA // len(images) + 1
            while not all(together(work)):
                budget.tick()


def fill(pieces: Pieces, budget: Budget, table: Array, group: Group) -> None:
    """Writes each entry's distance to a goal, up to DEAD - 1, into a table that is all DEAD."""
    seeds = np.concatenate([goal_states(pieces, group, goal) for goal in pieces.goals])
    images = np.argsort(pieces.images[pieces.moves_on(group)], axis=1)
    for _ in _layer_sizes(pieces, group, seeds, images, table, budget):
        pass


def _abstract_costs(pieces: Pieces, group: Group, unit: Fraction, budget: Budget) -> CostDiagram:
    """Returns the least that each move can cost, given where it has left the group's pieces."""
    if pieces.state_costs is None:
        return fixed_cost_diagram(pieces, unit)
    sizes, spots, _ = pieces.state_costs
    moves = [move.cases_after for move in pieces.moves]
    hidden: Guard = {}
    if pieces.is_additive:  # another group's piece stands for one more value, for which the move is free
        hidden = {variable: 1 << size for variable, size in enumerate(sizes)}
        moves = [(CostCase({variable: hidden[variable] for variable in cases[0].guard}, 0), *cases) for cases in moves]
    else:
        for piece in set(range(len(spots))).difference(group):
            for variable, value in chain.from_iterable(spots[piece].values()):
                hidden[variable] = hidden.get(variable, 0) | 1 << value
    diagram = cost_diagram(moves, sizes, unit, hidden, budget.tick)
    if diagram is None and pieces.is_additive:
        return CostDiagram([0] * len(moves), [])
    return diagram or fixed_cost_diagram(pieces, unit)


def fill_with_costs(pieces: Pieces, budget: Budget, table: Array, group: Group) -> None:
    """Writes the cost from each entry to a goal into a table that is all DEAD, as `relaxation` describes."""
    total = entries(pieces, group)
    terms = _own_terms(pieces, group)
    relaxation = Relaxation(pieces, total, budget)
    for goal in pieces.goals:
        relaxation.add_goals(ranks_of(terms, goal_states(pieces, group, goal)))
    vectors = _move_vectors(pieces, terms, radices(pieces, group), np.argsort(pieces.images, axis=1))
    costs = cost_arrays(pieces, group, _abstract_costs(pieces, group, relaxation.unit, budget))
    arguments = vectors, _unranking(pieces, group), costs, _scratch(len(group)), unknown_values(pieces)
    relaxation.run(partial(cost_kernels.relax_turning, *arguments), _QUOTA // len(pieces.moves) + 1)
    relaxation.write(table, total, lambda first, end: relaxation.distances[first:end])


class PieceExploration:
    """Counts the layers around the start. The group must have every piece that moves, and no two may look alike."""

    def __init__(self, pieces: Pieces, group: Group, budget: Budget) -> None:
        self.statistics = Statistics()
        self._budget = budget
        seeds = np.array([[pieces.start[piece] for piece in group]])
        images = pieces.images[pieces.moves_on(group)]
        self._layer_sizes = _layer_sizes(pieces, group, seeds, images, zeros(0, np.uint8), budget)

    def run(self, horizon: int = FAR) -> None:
        statistics = self.statistics
        for depth, size in enumerate(self._layer_sizes):
            statistics.expanded = statistics.states
            statistics.add_layers([size], depth)
            self._budget.states, self._budget.depth = statistics.states, depth
            if depth == horizon:
                return
        statistics.expanded = statistics.states
