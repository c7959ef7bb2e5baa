"""Drives the ranked kernels: the exploration of arrangements in two bits each, and the tables of abstractions."""

from collections.abc import Callable, Iterator, Sequence
from math import prod
from typing import Any

import numpy as np

from puzzlekit.engines.budget import Budget
from puzzlekit.engines.compiled.packed_kernels import DEAD
from puzzlekit.engines.compiled.packing import Packing
from puzzlekit.engines.compiled.ranked import kernels
from puzzlekit.engines.compiled.ranked.kernels import COUNT, CURSOR, Ranking
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.search import aligned, team, zeros
from puzzlekit.engines.statistics import FAR, Statistics
from puzzlekit.engines.structure.abstractions import Abstraction
from puzzlekit.model.rules import Code, RuleSet

_MOST_CELLS = 1 << 21  # of a ranking's table
_QUOTA = 1 << 22  # successors made between looks at the clock


def can_rank(counts: Sequence[int]) -> bool:
    return prod(count + 1 for count in counts) * (len(counts) + 4) <= _MOST_CELLS


def _in_use(counts: Sequence[int]) -> int:
    return max(value for value, count in enumerate(counts) if count) + 1


def _ranking(packing: Packing, counts: Sequence[int] | None) -> Ranking:
    """Of the arrangements of these tokens; or, with none, of all codes."""
    sizes, stride = packing.sizes, ((max(packing.sizes) if counts is None else _in_use(counts)) + 3 & -4) + 1
    if counts is None:
        before = np.array([np.minimum(np.arange(stride), size) * prod(sizes[v + 1 :]) for v, size in enumerate(sizes)])
        steps, root = [stride] * stride, 0
    else:
        counts = [*counts, 0, 0, 0][: stride - 1]
        weights = np.cumprod([1, *(count + 1 for count in counts)])
        nodes = np.arange(weights[-1])
        left = nodes[:, None] // weights[:-1] % (np.array(counts) + 1)
        before, tokens_left = np.zeros((len(nodes), stride), np.int64), left.sum(axis=1)
        before[0, -1] = 1
        for length in range(1, sum(counts) + 1):
            rows = np.flatnonzero(tokens_left == length)
            before[rows, 1:] = np.cumsum(before[rows[:, None] - weights[:-1], -1] * (left[rows] > 0), axis=1)
        steps, root = (-stride * weights[:-1]).tolist(), stride * (len(nodes) - 1)
    places = [(*place, (1 << size) - 1, 0) for place, size in zip(packing.places, packing.bits, strict=True)]
    bits = packing.bits[0] if packing.width == 1 and len(set(packing.bits)) == 1 else 0
    tables = (aligned(table, np.int64) for table in (places, steps, before))
    return Ranking(next(tables), next(tables), next(tables), stride - 1, root, packing.width, bits)


class RankedSearch:
    """Explores the arrangements of these tokens."""

    def __init__(self, rules: RuleSet, counts: Sequence[int], start: Code, budget: Budget) -> None:
        self._budget, self.statistics, self.exhausted = budget, Statistics(), False
        packing = Packing(rules.sizes)
        self._ranking = ranking = _ranking(packing, counts)
        self._guards, self._effects = packing.guards([rule.guard for rule in rules.rules]), packing.effects(rules.rules)
        self._cells = zeros(2 * (int(ranking.before[ranking.root + ranking.values]) // 64 + 1))
        first = kernels.rank_of(ranking, aligned(packing.pack(start)))
        self._cells[first // 64 * 2] = 1 << first % 64
        self._workers = [packing.worker(len(rules.rules), packing.width) for _ in range(budget.threads)]
        self._trails, self._control = [zeros(2 * len(start), np.int64) for _ in self._workers], zeros(16, np.int64)

    def run(self, horizon: int = FAR) -> None:
        statistics, budget, depth = self.statistics, self._budget, self.statistics.radius + bool(self.statistics.states)

        def expand(k: int) -> bool:
            given = self._ranking, self._cells, depth % 2, self._control, self._workers[k], self._trails[k]
            return kernels.expand(self._guards, self._effects, *given, _QUOTA)

        with team(len(self._workers)) as together:
            while depth <= horizon and not self.exhausted:
                self._control[CURSOR] = 0
                budget.tick()
                while not all(together(expand)):
                    budget.tick()
                if size := sum(int(worker.control[0]) for worker in self._workers):
                    statistics.add_layers([size], depth)
                for worker in self._workers:
                    worker.control[0] = 0
                self.exhausted, statistics.expanded = not size, statistics.states
                budget.states, budget.depth = statistics.states, depth
                depth += 1

    def snapshot(self) -> tuple[dict[str, Any], list[memoryview]]:
        return {}, [self._cells.data]

    def restore(self, facts: dict[str, Any], fill: Callable[[memoryview], object]) -> None:
        fill(self._cells.data)


def bytes_to_fill(abstraction: Abstraction) -> int:
    return abstraction.states * (8 * Packing(abstraction.paid.sizes).width + 1)


def fill(table: Array, abstraction: Abstraction) -> Iterator[int]:
    """Search back from the goals, in short steps that each yield the number of states recorded.

    An entry takes the least cost among its abstract states, up to DEAD - 1.
    """
    packing = Packing(abstraction.paid.sizes)
    ranking, index, width = _ranking(packing, abstraction.counts), packing.sums([abstraction.own_terms]), packing.width
    seen, queue = zeros(abstraction.states // 64 + 1), zeros((abstraction.states + 1) * width)
    rules = abstraction.paid.rules, abstraction.free.rules
    paid, free = ((packing.guards([rule.guard for rule in part]), packing.effects(part)) for part in rules)
    control, worker = zeros(16, np.int64), packing.worker(max(map(len, rules)), 1)
    stride = max(_QUOTA // 8 // max(*map(len, rules), 1), 1 << 14)
    for number, goal in enumerate(abstraction.goals):
        queue[number * width : (number + 1) * width] = packing.pack(goal)
        rank = kernels.rank_of(ranking, queue[number * width :])
        seen[rank // 64] |= np.uint64(1 << rank % 64)
    control[COUNT], table[:] = len(abstraction.goals), DEAD
    for depth in range(DEAD - 1):
        while rules[1] and control[CURSOR] < control[COUNT]:
            yield 0
            kernels.spread(*free, ranking, seen, queue, control, worker, min(control[CURSOR] + stride, control[COUNT]))
        end, control[CURSOR] = int(control[COUNT]), 0
        for first in range(0, end, stride):
            last = min(first + stride, end)
            kernels.record(index, table, queue[first * width : last * width], width, worker, depth)
            kernels.spread(*paid, ranking, seen, queue, control, worker, last)
            yield last - first
        queue[: (control[COUNT] - end) * width] = queue[end * width : control[COUNT] * width]
        control[CURSOR], control[COUNT] = 0, control[COUNT] - end
        if not control[COUNT]:
            return
    np.minimum(table, DEAD - 1, out=table)
