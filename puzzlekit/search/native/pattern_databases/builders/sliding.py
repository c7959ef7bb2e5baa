"""Fills the pattern database of a group of pieces that slide. Only the moves of the group's own pieces count.

A *shape* is a set of slots that the group occupies, together with a *region*: blank sets that are connected by the
moves of other pieces. This module builds the graph of shapes with numpy, and the kernel searches it from the goals.
"""

from collections.abc import Callable
from itertools import count
from math import comb, factorial
from typing import NamedTuple

import numpy as np

from puzzlekit.rules.pieces.groups import Group
from puzzlekit.rules.pieces.model import Pieces
from puzzlekit.search.native.packed.kernels import DEAD
from puzzlekit.search.native.pattern_databases.builders import kernels
from puzzlekit.search.native.pattern_databases.builders.kernels import ShapeGraph, ShapeLayer
from puzzlekit.search.native.pattern_databases.piece_ranks import goal_states, order_ranks, reorderings, set_bits
from puzzlekit.search.native.runtime.threads import thread_pool
from puzzlekit.support.arrays import Array, aligned, zeros
from puzzlekit.support.limits.budget import Budget

_QUOTA = 1 << 17  # words of bitmaps that a thread handles between checks of the budget
_BYTES_A_NUMBER = 24  # of the graph, while its arcs are sorted
_SHAPE_BITS = 28  # of a shape's number in a packed arc


class _Shapes(NamedTuple):
    slot_sets: Array  # as masks in ascending order, which is also the order of their ranks
    numbers: Array  # the shape for each blank set and set of slots; -1 where the two overlap
    graph: ShapeGraph


def graph_size(pieces: Pieces, size: int) -> int:
    """Returns about how many numbers describe the shapes and arcs of a group of this size."""
    slots = len(pieces.slots)
    return comb(slots, size) * (len(pieces.blank_sets) + len(pieces.moves) * size // slots)


def bytes_to_fill(pieces: Pieces, size: int) -> int:
    """Returns about how much memory a group of this size needs besides its table.

    A set of slots has about two and a half regions, each with three bitmaps. So the bitmaps take about a byte an entry.
    """
    return _BYTES_A_NUMBER * graph_size(pieces, size) + comb(len(pieces.slots), size) * max(factorial(size), 64)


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


def _shapes(pieces: Pieces, size: int, budget: Budget) -> _Shapes:
    budget.reserve(_BYTES_A_NUMBER * graph_size(pieces, size))
    slot_sets = _slot_sets(len(pieces.slots), size)
    is_held = np.array([slot_sets & np.uint64(1 << slot) != 0 for slot in pieces.slots])
    is_disjoint = np.array([slot_sets & np.uint64(blanks) == 0 for blanks in pieces.blank_sets])

    # Number the shapes, so that those of one set of slots are consecutive.
    labels = _regions(pieces, is_disjoint, is_held, budget.tick)
    is_lowest = is_disjoint & (labels == np.arange(len(labels))[:, None])
    shape_starts = np.concatenate([[0], np.cumsum(is_lowest.sum(axis=0))])
    numbers = np.cumsum(is_lowest, axis=0, dtype=np.int32) + (shape_starts[:-1] - 1).astype(np.int32)
    numbers = np.where(is_disjoint, np.take_along_axis(numbers, labels, axis=0), -1)

    # Pack each arc into a word: its two shapes, then the piece's old and new positions in the group, in 3 bits each.
    held_below = np.cumsum(is_held, axis=0, dtype=np.int8) - is_held
    arcs_by_move = [np.zeros(0, np.int64)]
    for move in pieces.moves:
        budget.tick()
        before = np.flatnonzero(is_disjoint[move.before] & is_held[move.source])
        after = np.searchsorted(slot_sets, slot_sets[before] ^ np.uint64(1 << move.source | 1 << move.target))
        ends = numbers[move.before, before].astype(np.int64) << _SHAPE_BITS | numbers[move.after, after]
        arcs_by_move.append(ends << 6 | held_below[move.source, before] << 3 | held_below[move.target, after])
    arcs = np.sort(np.concatenate(arcs_by_move))
    arcs = arcs[np.diff(arcs, prepend=-1) != 0]

    old_position, new_position = arcs >> 3 & 7, arcs & 7
    permutations = np.where(old_position == new_position, 0, (8 * new_position + old_position) * factorial(size))
    graph = ShapeGraph(
        shape_starts=aligned(shape_starts, np.uint32),
        arc_starts=aligned(np.searchsorted(arcs, np.arange(shape_starts[-1] + 1) << (_SHAPE_BITS + 6)), np.uint32),
        targets=aligned(arcs >> 6 & ((1 << _SHAPE_BITS) - 1), np.uint32),
        permutations=aligned(permutations, np.uint32),
        orders=aligned(reorderings(size), np.uint32),
        order_count=factorial(size),
    )
    return _Shapes(slot_sets, numbers, graph)


class SlidingFiller:
    """Fills one table with each call. Consecutive groups of the same size share their graph of shapes."""

    def __init__(self, pieces: Pieces, budget: Budget) -> None:
        self._pieces = pieces
        self._budget = budget
        self._shapes_by_size: dict[int, _Shapes] = {}

    def __call__(self, table: Array, group: Group) -> None:
        """The table must be all DEAD."""
        pieces, budget = self._pieces, self._budget
        if len(group) not in self._shapes_by_size:
            self._shapes_by_size = {len(group): _shapes(pieces, len(group), budget)}
        slot_sets, numbers, graph = self._shapes_by_size[len(group)]
        width = -(-graph.order_count // 64)  # words in a shape's bitmap
        shape_count = len(graph.arc_starts) - 1
        budget.reserve(3 * 8 * width * shape_count)
        seen = zeros(width * shape_count)
        layer, next_layer = (ShapeLayer(zeros(width * shape_count), zeros(shape_count, np.uint8)) for _ in range(2))

        for goal in pieces.goals:
            states = goal_states(pieces, group, goal)
            orders = order_ranks(states)
            set_ranks = np.searchsorted(slot_sets, (np.uint64(1) << states.astype(np.uint64)).sum(axis=1))
            for blank_set in goal.blank_sets:
                budget.tick()
                shapes = numbers[blank_set, set_ranks].astype(np.int64)
                exists = shapes >= 0
                for bitmap in seen, layer.bits:
                    set_bits(bitmap, shapes[exists] * width + (orders[exists] >> 6), orders[exists])
                layer.is_used[shapes[exists]] = 1
                table[set_ranks[exists] * graph.order_count + orders[exists]] = 0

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
