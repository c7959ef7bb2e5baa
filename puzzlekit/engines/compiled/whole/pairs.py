"""Drives the kernels that search from every state."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from time import perf_counter

import numpy as np

from puzzlekit.engines.budget import Budget
from puzzlekit.engines.compiled.runtime import kernel_cache
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.search import team, zeros
from puzzlekit.engines.compiled.whole import kernels
from puzzlekit.engines.compiled.whole.kernels import SOURCES, Arcs
from puzzlekit.engines.state_graph import Spread, StateGraph

_TURN_SECONDS = 0.1  # between looks at the limits


def _batches(arcs: Arcs, weights: Array, budget: Budget) -> Iterator[tuple[int, Array]]:
    """Sources that lie close together, with the number of states that each stands for."""
    marks, queue, sources = (zeros(size, np.int64) for size in (len(weights), len(weights), SOURCES))
    for first in np.flatnonzero(weights).tolist():
        if weight := weights.item(first):
            budget.tick()
            yield weight, sources[: kernels.gather_sources(arcs, weights, first, marks, queue, sources)].copy()


def spread(graph: StateGraph, budget: Budget) -> Spread:
    """Searches from one state of each orbit."""
    kernel_cache.load(budget, "whole")
    arcs, size, threads = Arcs(*graph.arrays()), graph.size, budget.threads
    budget.reserve((64 + 40 * threads) * size)
    orbits = np.arange(size) if graph.orbits is None else graph.orbits
    _, firsts, members, counts = np.unique(orbits, return_index=True, return_inverse=True, return_counts=True)
    weights, eccentricities = zeros(size, np.int64), zeros(size, np.int64)
    weights[firsts] = counts
    batches, total, pairs = list(_batches(arcs, weights, budget)), [0] * threads, [0] * threads
    rooms, waiting = [(zeros(2 * size), zeros(3 * size + 3), zeros(1, np.int64)) for _ in total], iter(batches)

    def work(member: int) -> bool:
        (cells, layer, reached), deadline = rooms[member], perf_counter() + _TURN_SECONDS
        for weight, sources in waiting:
            total[member] += weight * kernels.multi_source_bfs(arcs, sources, cells, layer, eccentricities, reached)
            pairs[member] += weight * reached.item(0)
            if perf_counter() > deadline:
                return True
        return False

    with team(threads) as together:
        while any(together(work)):
            budget.tick()
    return Spread(eccentricities[firsts[members]].tolist(), sum(total), sum(pairs))


def count_problems(graph: StateGraph, problems: Counter[tuple[int, int]], budget: Budget) -> Iterator[int]:
    """Counts them by distance and number of shortest solutions. Yields the starts that have too many for a kernel."""
    kernel_cache.load(budget, "whole")
    arcs, size = Arcs(*graph.arrays()), graph.size
    depths, ways, queue = (zeros(size, np.int64) for _ in range(3))
    starts = iter(range(size))
    while batch := list(islice(starts, 256)):
        keys = [zeros(0, np.int64)]
        for start in batch:
            budget.tick()
            if kernels.count_routes(arcs, start, depths, ways, queue):
                keys.append((ways * size + depths)[depths > 0])
            else:
                yield start
        kinds, counts = np.unique(np.concatenate(keys), return_counts=True)
        problems.update({(key % size, key // size): n for key, n in zip(kinds.tolist(), counts.tolist(), strict=True)})
