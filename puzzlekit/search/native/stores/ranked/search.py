"""Explores the arrangements of a puzzle's tokens by breadth-first search, with two bits for each arrangement."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

import numpy as np

from puzzlekit.rules.rule_set import Code, RuleSet
from puzzlekit.search.native.packed.packing import Packing
from puzzlekit.search.native.runtime.threads import thread_pool
from puzzlekit.search.native.stores.ranked import kernels
from puzzlekit.search.native.stores.ranked.kernels import CURSOR, Ranking
from puzzlekit.support.arrays import Array, aligned, zeros
from puzzlekit.support.limits.budget import Budget
from puzzlekit.support.search_statistics import FAR, Statistics

_MOST_CELLS = 1 << 21  # in `Ranking.before`
_QUOTA = 1 << 22  # successors that a thread generates between checks of the budget


def can_rank_tokens(counts: Sequence[int]) -> bool:
    """Returns whether the table that ranks the arrangements of these tokens is small enough."""
    return prod(count + 1 for count in counts) * (len(counts) + 4) <= _MOST_CELLS


def ranking_of(packing: Packing, counts: Sequence[int] | None) -> Ranking:
    """Returns the ranking of the arrangements of these tokens or, if `counts` is None, of all codes."""
    sizes = packing.sizes
    used_values = max(sizes) if counts is None else 1 + max(value for value, count in enumerate(counts) if count)
    values = -(-used_values // 4) * 4  # whole vectors
    row_length = values + 1
    if counts is None:  # a node is the number of the next variable
        rows = [np.minimum(np.arange(row_length), size) * prod(sizes[v + 1 :]) for v, size in enumerate(sizes)]
        before, steps, root = np.array(rows), [row_length] * row_length, 0
    else:
        before, weights = _token_rank_table([*counts, 0, 0, 0][:values])
        steps, root = (-row_length * weights).tolist(), row_length * (len(before) - 1)
    places = [(*place, (1 << bits) - 1, 0) for place, bits in zip(packing.places, packing.bits, strict=True)]
    is_uniform = packing.width == 1 and len(set(packing.bits)) == 1
    return Ranking(
        places=aligned(places, np.int64),
        steps=aligned(steps, np.int64),
        before=aligned(before, np.int64),
        values=values,
        root=root,
        width=packing.width,
        bits=packing.bits[0] if is_uniform else 0,
    )


def _token_rank_table(counts: list[int]) -> tuple[Array, Array]:
    """Returns `Ranking.before` with a row for each multiset of unused tokens, and each token's weight.

    The number of a multiset's row is the sum of the weights of its tokens.
    """
    *weights_list, row_count = np.cumprod([1, *(count + 1 for count in counts)])
    weights = np.array(weights_list)
    unused = np.arange(row_count)[:, None] // weights % (np.array(counts) + 1)
    lengths = unused.sum(axis=1)
    before = np.zeros((row_count, len(counts) + 1), np.int64)
    before[0, -1] = 1
    for length in range(1, sum(counts) + 1):
        rows = np.flatnonzero(lengths == length)
        before[rows, 1:] = np.cumsum(before[rows[:, None] - weights, -1] * (unused[rows] > 0), axis=1)
    return before, weights


class RankedSearch:
    """Counts the layers around a start, in a puzzle whose moves rearrange tokens with these `counts`."""

    def __init__(self, rules: RuleSet, counts: Sequence[int], start: Code, budget: Budget) -> None:
        self.statistics = Statistics()
        self.exhausted = False
        self._budget = budget
        packing = Packing(rules.sizes)
        self._ranking = ranking = ranking_of(packing, counts)
        self._guards = packing.guards([rule.guard for rule in rules.rules])
        self._effects = packing.effects(rules.rules)
        rank_count = int(ranking.before[ranking.root + ranking.values])
        self._cells = zeros(2 * (rank_count // 64 + 1))
        start_rank = kernels.rank_of(ranking, aligned(packing.pack(start)))
        self._cells[start_rank // 64 * 2] = 1 << start_rank % 64
        self._workers = [packing.worker(len(rules.rules), packing.width) for _ in range(budget.threads)]
        self._trails = [zeros(2 * len(start), np.int64) for _ in self._workers]
        self._control = zeros(16, np.int64)

    def run(self, horizon: int = FAR) -> None:
        """Expands the layers up to this depth. A later call goes on from there."""
        statistics, budget = self.statistics, self._budget
        depth = statistics.radius + 1 if statistics.states else statistics.radius

        def expand(thread: int) -> bool:
            worker, trail = self._workers[thread], self._trails[thread]
            return kernels.expand(
                self._guards, self._effects, self._ranking, self._cells, depth % 2, self._control, worker, trail, _QUOTA
            )

        with thread_pool(len(self._workers)) as together:
            while depth <= horizon and not self.exhausted:
                self._control[CURSOR] = 0
                budget.tick()
                while not all(together(expand)):
                    budget.tick()
                size = 0
                for worker in self._workers:
                    size += int(worker.control[0])
                    worker.control[0] = 0
                if size:
                    statistics.add_layers([size], depth)
                self.exhausted = not size
                statistics.expanded = statistics.states
                budget.states, budget.depth = statistics.states, depth
                depth += 1

    def snapshot(self) -> tuple[dict[str, Any], list[memoryview]]:
        return {}, [self._cells.data]

    def restore(self, facts: dict[str, Any], fill: Callable[[memoryview], object]) -> None:
        fill(self._cells.data)
