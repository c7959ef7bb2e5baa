"""The pattern database of pieces that slide, in which only their own moves count."""

from collections.abc import Callable
from itertools import count
from math import comb, factorial
from typing import NamedTuple

import numpy as np

from puzzlekit.engines.budget import Budget
from puzzlekit.engines.compiled.filling import kernels
from puzzlekit.engines.compiled.filling.kernels import Layer, Shapes
from puzzlekit.engines.compiled.packed_kernels import DEAD
from puzzlekit.engines.compiled.piece_ranks import goal_states, mark, order_ranks, reorderings
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.search import aligned, team, zeros
from puzzlekit.engines.structure.pieces.groups import Group
from puzzlekit.engines.structure.pieces.model import Pieces

_QUOTA = 1 << 17  # words of bitmaps between looks at the clock
_BYTES_AN_ARC = 48  # while they are being sorted


class _Graph(NamedTuple):
    sets: Array  # of slots, as masks in ascending order, which is that of their ranks
    numbers: Array  # of the shape, by pattern and set; -1 where a blank would be in the set
    shapes: Shapes


def graph_size(pieces: Pieces, size: int) -> int:
    """About the numbers that describe the shapes of a group of this size."""
    slots = len(pieces.slots)
    return comb(slots, size) * (len(pieces.blanks) + len(pieces.moves) * size // slots)


def bytes_to_fill(pieces: Pieces, size: int) -> int:
    """Besides the table. Three bitmaps for about two and a half regions take a byte an entry."""
    return _BYTES_AN_ARC // 2 * graph_size(pieces, size) + comb(len(pieces.slots), size) * max(factorial(size), 64)


def _sets(slots: int, size: int) -> Array:
    rows = [np.zeros(1, np.uint64), *[np.zeros(0, np.uint64)] * size]
    for slot in range(slots):
        rows[1:] = [np.concatenate([rows[k], rows[k - 1] | np.uint64(1 << slot)]) for k in range(1, size + 1)]
    return rows[size]


def _regions(pieces: Pieces, is_clear: Array, is_held: Array, tick: Callable[[], None]) -> Array:
    """For each pattern and set of slots, the first pattern that other pieces' moves join it to, either way."""
    labels = np.repeat(np.arange(len(pieces.blanks), dtype=np.int32)[:, None], is_held.shape[1], axis=1)
    joins = {frozenset((move.before, move.after)): move for move in pieces.moves}
    moves, total = list(joins.values()), -1
    while total != (total := int(labels.sum())):
        for move in moves:
            tick()
            least = np.minimum(labels[move.before], labels[move.after])
            is_free = is_clear[move.before] & ~is_held[move.slid]
            for pattern in move.before, move.after:
                np.copyto(labels[pattern], least, where=is_free)
        moves.reverse()
    return labels


def _graph(pieces: Pieces, size: int, budget: Budget) -> _Graph:
    budget.reserve(_BYTES_AN_ARC // 2 * graph_size(pieces, size))
    sets = _sets(len(pieces.slots), size)
    is_held = np.array([sets & np.uint64(1 << slot) != 0 for slot in pieces.slots])
    is_clear = np.array([sets & np.uint64(blanks) == 0 for blanks in pieces.blanks])
    labels = _regions(pieces, is_clear, is_held, budget.tick)
    is_first = is_clear & (labels == np.arange(len(labels))[:, None])
    firsts = np.concatenate([[0], np.cumsum(is_first.sum(axis=0))])
    numbers = np.cumsum(is_first, axis=0, dtype=np.int32) + (firsts[:-1] - 1).astype(np.int32)
    numbers = np.where(is_clear, np.take_along_axis(numbers, labels, axis=0), -1)

    lower, arcs = np.cumsum(is_held, axis=0, dtype=np.int8) - is_held, [np.zeros(0, np.int64)]
    for move in pieces.moves:
        budget.tick()
        source, target = move.slid, move.image[move.slid]
        before = np.flatnonzero(is_clear[move.before] & is_held[source])
        after = np.searchsorted(sets, sets[before] ^ np.uint64(1 << source | 1 << target))
        ends = numbers[move.before, before].astype(np.int64) << 28 | numbers[move.after, after]
        arcs.append(ends << 6 | lower[source, before] << 3 | lower[target, after])
    ordered = np.sort(np.concatenate(arcs))
    ordered = ordered[np.diff(ordered, prepend=-1) != 0]
    before, after = ordered >> 3 & 7, ordered & 7
    offsets = np.where(before == after, 0, (8 * after + before) * factorial(size))
    starts = np.searchsorted(ordered, np.arange(firsts[-1] + 1) << 34)
    arrays = firsts, starts, ordered >> 6 & (1 << 28) - 1, offsets, reorderings(size)
    return _Graph(sets, numbers, Shapes._make([*(aligned(array, np.uint32) for array in arrays), factorial(size)]))


class Filler:
    """Groups of one size share their graph of shapes."""

    def __init__(self, pieces: Pieces, budget: Budget) -> None:
        self._pieces, self._budget, self._graphs = pieces, budget, dict[int, _Graph]()

    def __call__(self, table: Array, group: Group) -> None:
        pieces, budget = self._pieces, self._budget
        if len(group) not in self._graphs:
            self._graphs = {len(group): _graph(pieces, len(group), budget)}
        sets, numbers, shapes = self._graphs[len(group)]
        width, total = -(-shapes.order_count // 64), len(shapes.arcs) - 1
        budget.reserve(3 * 8 * width * total)
        seen = zeros(width * total)
        layer, onward = (Layer(zeros(width * total), zeros(total, np.uint8)) for _ in range(2))
        for goal in pieces.goals:
            states = goal_states(pieces, group, goal)
            ranks = order_ranks(states)
            places = np.searchsorted(sets, (np.uint64(1) << states.astype(np.uint64)).sum(axis=1))
            for pattern in goal.patterns:
                budget.tick()
                own = numbers[pattern, places].astype(np.int64)
                shape, rank, place = own[own >= 0], ranks[own >= 0], places[own >= 0]
                for bitmap in seen, layer.bits:
                    mark(bitmap, shape * width + (rank >> 6), rank)
                layer.is_used[shape], table[place * shapes.order_count + rank] = 1, 0
        scratch = [zeros(9 * width) for _ in range(budget.threads if width * total > _QUOTA else 1)]
        job = aligned([0, 0, _QUOTA], np.int64)

        def work(thread: int) -> int:
            words = scratch[thread]
            return kernels.slide_back(shapes, seen, layer, onward, table, words, words.view(np.uint8), job)

        with team(len(scratch)) as together:
            for depth in count(1):
                job[:2] = 0, min(depth, DEAD - 1)
                while not all(together(work)):
                    budget.tick()
                budget.tick()
                if not onward.is_used.any():
                    return
                layer, onward = onward, layer
