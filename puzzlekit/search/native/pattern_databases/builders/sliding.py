"""Fills the pattern database of a group of pieces that slide. Only the moves of the group's own pieces count.

A *shape* is a set of slots that the group occupies, together with a *region*: blank sets that are connected by the
moves of other pieces. This module builds the graph of shapes with numpy, and the kernel searches it from the goals.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count
from math import comb, factorial

import numpy as np

from puzzlekit.rules.pieces.groups import Group
from puzzlekit.rules.pieces.model import PieceMove, Pieces
from puzzlekit.rules.rule_set import Cost
from puzzlekit.search.native.packed.kernels import DEAD
from puzzlekit.search.native.pattern_databases.builders import kernels
from puzzlekit.search.native.pattern_databases.builders.costs import kernels as cost_kernels
from puzzlekit.search.native.pattern_databases.builders.costs.kernels import CostlyArcs
from puzzlekit.search.native.pattern_databases.builders.costs.relaxation import Relaxation
from puzzlekit.search.native.pattern_databases.builders.kernels import ShapeGraph, ShapeLayer
from puzzlekit.search.native.pattern_databases.piece_ranks import (
    goal_states,
    order_ranks,
    pieces_in_order,
    reorderings,
    set_bits,
)
from puzzlekit.search.native.runtime.threads import thread_pool
from puzzlekit.support.arrays import Array, aligned, zeros
from puzzlekit.support.limits.budget import Budget

_QUOTA = 1 << 17  # words of bitmaps that a thread handles between checks of the budget
_BYTES_A_NUMBER = 24  # of the graph, while its arcs are sorted
_SHAPE_BITS = 28  # of a shape's number in a packed arc


def graph_size(pieces: Pieces, size: int) -> int:
    """Returns about how many numbers describe the shapes and arcs of a group of this size."""
    slots = len(pieces.slots)
    return comb(slots, size) * (len(pieces.blank_sets) + len(pieces.moves) * size // slots)


def bytes_to_fill(pieces: Pieces, size: int) -> int:
    """Returns about how much memory a group of this size needs besides its table.

    A set of slots has about two and a half regions, each with three bitmaps. So the bitmaps take about a byte an entry.
    With costs, each region has 17 bits for each order instead.
    """
    bytes_a_set = 6 * factorial(size) if pieces.has_costs else max(factorial(size), 64)
    return _BYTES_A_NUMBER * graph_size(pieces, size) + comb(len(pieces.slots), size) * bytes_a_set


def _slot_sets(slots: int, size: int) -> Array:
    """Returns all masks with `size` of these slots, in ascending order."""
    by_size = [np.zeros(1, np.uint64), *[np.zeros(0, np.uint64)] * size]
    for slot in range(slots):
        by_size[1:] = [np.concatenate([by_size[k], by_size[k - 1] | np.uint64(1 << slot)]) for k in range(1, size + 1)]
    return by_size[size]


def _regions(pieces: Pieces, is_disjoint: Array, is_held: Array, tick: Callable[[], None]) -> Array:
    """Returns, for each blank set and set of slots, the lowest blank set of its region. Moves count both ways."""
    labels = np.repeat(np.arange(len(pieces.blank_sets), dtype=np.int32)[:, None], is_held.shape[1], axis=1)
    moves = list({frozenset((move.before, move.after)): move for move in pieces.moves}.values())
    while True:
        total = labels.sum()
        for move in moves:
            tick()
            least = np.minimum(labels[move.before], labels[move.after])
            is_free = is_disjoint[move.before] & ~is_held[move.source]
            for blank_set in move.before, move.after:
                np.copyto(labels[blank_set], least, where=is_free)
        if labels.sum() == total:
            return labels
        moves.reverse()  # labels spread faster if the sweeps alternate


class _Shapes:
    """The shapes of the groups of one size, numbered so that those of one set of slots are consecutive."""

    def __init__(self, pieces: Pieces, size: int, budget: Budget) -> None:
        budget.reserve(_BYTES_A_NUMBER * graph_size(pieces, size))
        self.size = size
        self._pieces = pieces
        self._tick = budget.tick
        self._slot_sets = slot_sets = _slot_sets(len(pieces.slots), size)  # in the order of their ranks
        self._is_held = np.array([slot_sets & np.uint64(1 << slot) != 0 for slot in pieces.slots])
        is_disjoint = np.array([slot_sets & np.uint64(blanks) == 0 for blanks in pieces.blank_sets])
        labels = _regions(pieces, is_disjoint, self._is_held, budget.tick)
        is_lowest = is_disjoint & (labels == np.arange(len(labels))[:, None])
        self.starts = np.concatenate([[0], np.cumsum(is_lowest.sum(axis=0))])  # the first shape of each set of slots
        numbers = np.cumsum(is_lowest, axis=0, dtype=np.int32) + (self.starts[:-1] - 1).astype(np.int32)
        # The shape for each blank set and set of slots, or -1 where the two overlap.
        self._numbers = np.where(is_disjoint, np.take_along_axis(numbers, labels, axis=0), -1)
        self._held_below = np.cumsum(self._is_held, axis=0, dtype=np.int8) - self._is_held

    @property
    def count(self) -> int:
        return int(self.starts[-1])

    def arcs(self, moves: Iterable[PieceMove]) -> Array:
        """Returns the distinct arcs of these moves in ascending order.

        Each is packed into a word: its two shapes, then the piece's old and new positions in the group, in 3 bits each.
        """
        slot_sets, numbers, held_below = self._slot_sets, self._numbers, self._held_below
        arcs_by_move = [np.zeros(0, np.int64)]
        for move in moves:
            self._tick()
            before = np.flatnonzero((numbers[move.before] >= 0) & self._is_held[move.source])
            after = np.searchsorted(slot_sets, slot_sets[before] ^ np.uint64(1 << move.source | 1 << move.target))
            ends = numbers[move.before, before].astype(np.int64) << _SHAPE_BITS | numbers[move.after, after]
            arcs_by_move.append(ends << 6 | held_below[move.source, before] << 3 | held_below[move.target, after])
        arcs = np.sort(np.concatenate(arcs_by_move))
        distinct: Array = arcs[np.diff(arcs, prepend=-1) != 0]
        return distinct

    def goals(self, group: Group) -> Iterator[tuple[Array, Array, Array]]:
        """Yields the goal states in batches: the ranks of their sets of slots, their shapes, and their orders."""
        for goal in self._pieces.goals:
            states = goal_states(self._pieces, group, goal)
            orders = order_ranks(states)
            set_ranks = np.searchsorted(self._slot_sets, (np.uint64(1) << states.astype(np.uint64)).sum(axis=1))
            for blank_set in goal.blank_sets:
                self._tick()
                shapes = self._numbers[blank_set, set_ranks].astype(np.int64)
                exists = shapes >= 0
                yield set_ranks[exists], shapes[exists], orders[exists]


def _shape_graph(pieces: Pieces, shapes: _Shapes) -> ShapeGraph:
    arcs, size = shapes.arcs(pieces.moves), shapes.size
    old_position, new_position = arcs >> 3 & 7, arcs & 7
    permutations = np.where(old_position == new_position, 0, (8 * new_position + old_position) * factorial(size))
    return ShapeGraph(
        shape_starts=aligned(shapes.starts, np.uint32),
        arc_starts=aligned(np.searchsorted(arcs, np.arange(shapes.count + 1) << (_SHAPE_BITS + 6)), np.uint32),
        targets=aligned(arcs >> 6 & ((1 << _SHAPE_BITS) - 1), np.uint32),
        permutations=aligned(permutations, np.uint32),
        orders=aligned(reorderings(size), np.uint32),
        order_count=factorial(size),
    )


def _costly_arcs(pieces: Pieces, shapes: _Shapes) -> tuple[CostlyArcs, list[tuple[Cost, ...]]]:
    """Returns the arcs by the shape that they lead to, and the distinct *tariffs*: a move's cost for each piece."""
    moves_by_tariff: dict[tuple[Cost, ...], list[PieceMove]] = {}
    for move, tariff in zip(pieces.moves, pieces.costs_by_piece, strict=True):
        moves_by_tariff.setdefault(tariff, []).append(move)
    by_tariff = [shapes.arcs(moves) for moves in moves_by_tariff.values()]
    arcs = np.concatenate(by_tariff)
    targets = arcs >> 6 & ((1 << _SHAPE_BITS) - 1)
    by_target = np.argsort(targets, kind="stable")
    arcs = arcs[by_target]
    tariffs = np.repeat(np.arange(len(by_tariff)), list(map(len, by_tariff)))[by_target]
    costly = CostlyArcs(
        starts=aligned(np.searchsorted(targets[by_target], np.arange(shapes.count + 1)), np.uint32),
        sources=aligned(arcs >> (_SHAPE_BITS + 6), np.uint32),
        changes=aligned(tariffs << 6 | (arcs & 7) << 3 | arcs >> 3 & 7, np.uint32),
        orders=aligned(reorderings(shapes.size), np.uint32),
        occupants=aligned(pieces_in_order(shapes.size).T, np.uint8),
        order_count=factorial(shapes.size),
    )
    return costly, list(moves_by_tariff)


def fill_with_costs(pieces: Pieces, budget: Budget, table: Array, group: Group) -> None:
    """Writes the cost from each entry to a goal into a table that is all DEAD, as `relaxation` describes."""
    shapes = _Shapes(pieces, len(group), budget)
    arcs, tariffs = _costly_arcs(pieces, shapes)
    order_count = arcs.order_count
    relaxation = Relaxation(pieces, shapes.count * order_count, budget)
    for _, goal_shapes, orders in shapes.goals(group):
        relaxation.add_goals(goal_shapes * order_count + orders)
    costs = np.zeros((len(tariffs), 8), np.int64)
    costs[:, : len(group)] = [[tariff[piece] // relaxation.unit for piece in group] for tariff in tariffs]
    relaxation.run(partial(cost_kernels.relax_sliding, arcs, aligned(costs, np.int64)), _QUOTA)
    by_shape = relaxation.distances.reshape(-1, order_count)

    def least_over_shapes(first: int, end: int) -> Array:
        starts = shapes.starts[first // order_count : -(-end // order_count) + 1]
        least = np.full((len(starts) - 1, order_count), cost_kernels.UNREACHED, np.uint16)
        counts = np.diff(starts)
        for region in range(counts.max()):
            sets = np.flatnonzero(counts > region)
            least[sets] = np.minimum(least[sets], by_shape[starts[sets] + region])
        return least.ravel()[first % order_count :][: end - first]

    relaxation.write(table, (len(shapes.starts) - 1) * order_count, least_over_shapes)


class SlidingFiller:
    """Fills one table with each call. Consecutive groups of the same size share their graph of shapes."""

    def __init__(self, pieces: Pieces, budget: Budget) -> None:
        self._pieces = pieces
        self._budget = budget
        self._shapes_by_size: dict[int, tuple[_Shapes, ShapeGraph]] = {}

    def __call__(self, table: Array, group: Group) -> None:
        """The table must be all DEAD."""
        pieces, budget = self._pieces, self._budget
        if len(group) not in self._shapes_by_size:
            shapes = _Shapes(pieces, len(group), budget)
            self._shapes_by_size = {len(group): (shapes, _shape_graph(pieces, shapes))}
        shapes, graph = self._shapes_by_size[len(group)]
        width = -(-graph.order_count // 64)  # words in a shape's bitmap
        shape_count = shapes.count
        budget.reserve(3 * 8 * width * shape_count)
        seen = zeros(width * shape_count)
        layer, next_layer = (ShapeLayer(zeros(width * shape_count), zeros(shape_count, np.uint8)) for _ in range(2))

        for set_ranks, goal_shapes, orders in shapes.goals(group):
            for bitmap in seen, layer.bits:
                set_bits(bitmap, goal_shapes * width + (orders >> 6), orders)
            layer.is_used[goal_shapes] = 1
            table[set_ranks * graph.order_count + orders] = 0

        threads = budget.threads if width * shape_count > _QUOTA else 1
        scratch = [zeros(9 * width) for _ in range(threads)]  # a bit and a byte for each order
        control = aligned([0, 0, _QUOTA], np.int64)

        def work(thread: int) -> int:
            words = scratch[thread]
            flags = words.view(np.uint8)
            return kernels.next_sliding_layer(graph, seen, layer, next_layer, table, words, flags, control)

        with thread_pool(threads) as together:
            for depth in count(1):
                control[:2] = 0, min(depth, DEAD - 1)
                while not all(together(work)):
                    budget.tick()
                budget.tick()
                if not next_layer.is_used.any():
                    return
                layer, next_layer = next_layer, layer
