"""Statistics over all pairs of states of an explicit graph, by a breadth-first search from every state."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from time import perf_counter

import numpy as np

from puzzlekit.search.native.algorithms.enumeration import kernels
from puzzlekit.search.native.algorithms.enumeration.kernels import SOURCES, Arcs
from puzzlekit.search.native.runtime import kernel_cache
from puzzlekit.search.native.runtime.threads import thread_pool
from puzzlekit.search.state_graph import Spread, StateGraph
from puzzlekit.support.arrays import Array, zeros
from puzzlekit.support.limits.budget import Budget

_TURN_SECONDS = 0.1  # how long the threads search between checks of the limits
_STARTS_PER_BATCH = 256  # starts whose results one call of `np.unique` tallies


def _batches(arcs: Arcs, weights: Array, budget: Budget) -> Iterator[tuple[int, Array]]:
    """Yield the states of nonzero weight as (weight, up to SOURCES states), and clear `weights`.

    A batch is searched from at once. Its states lie close together, so that their searches share most expansions.
    """
    marks = zeros(len(weights), np.int64)
    queue = zeros(len(weights), np.int64)
    sources = zeros(SOURCES, np.int64)
    for first in np.flatnonzero(weights).tolist():
        if weight := weights.item(first):  # unless an earlier batch took the state
            budget.tick()
            count = kernels.gather_sources(arcs, weights, first, marks, queue, sources)
            yield weight, sources[:count].copy()


def spread(graph: StateGraph, budget: Budget) -> Spread:
    """Return every state's eccentricity, and the sum and the number of the distances between states.

    Symmetric states have the same distances. So it searches from one state of each orbit, weighted by the orbit's size.
    """
    kernel_cache.load(budget, "enumeration")
    arcs = Arcs(*graph.arrays())
    size, threads = graph.size, budget.threads
    budget.reserve((64 + 40 * threads) * size)  # eight shared words for each state, and five more on each thread
    orbits = np.arange(size) if graph.orbits is None else graph.orbits
    _, representatives, orbit_of, orbit_sizes = np.unique(
        orbits, return_index=True, return_inverse=True, return_counts=True
    )
    weights = zeros(size, np.int64)
    weights[representatives] = orbit_sizes
    batches = iter(list(_batches(arcs, weights, budget)))  # threads can share a list's iterator, but not a generator
    eccentricities = zeros(size, np.int64)
    totals = [0] * threads
    pairs = [0] * threads
    workspaces = [(zeros(2 * size), zeros(3 * size + 3), zeros(1, np.int64)) for _ in range(threads)]

    def work(thread: int) -> bool:
        """Search for one turn, and return whether batches may be left."""
        cells, layer, reached = workspaces[thread]
        deadline = perf_counter() + _TURN_SECONDS
        for weight, sources in batches:
            totals[thread] += weight * kernels.multi_source_bfs(arcs, sources, cells, layer, eccentricities, reached)
            pairs[thread] += weight * reached.item(0)
            if perf_counter() > deadline:
                return True
        return False

    with thread_pool(threads) as in_parallel:
        while any(in_parallel(work)):
            budget.tick()
    return Spread(eccentricities[representatives[orbit_of]].tolist(), sum(totals), sum(pairs))


def count_problems(graph: StateGraph, problems: Counter[tuple[int, int]], budget: Budget) -> Iterator[int]:
    """Count in `problems` the pairs of a start and a goal, by their distance and their number of shortest solutions.

    Yields each start with more than `kernels.MOST_WAYS` shortest paths to some state. The caller must count its pairs.
    """
    kernel_cache.load(budget, "enumeration")
    arcs, size = Arcs(*graph.arrays()), graph.size
    depths, ways, queue = (zeros(size, np.int64) for _ in range(3))
    starts = iter(range(size))
    while batch := list(islice(starts, _STARTS_PER_BATCH)):
        keys = [zeros(0, np.int64)]  # a key is `solutions * size + distance`
        for start in batch:
            budget.tick()
            if kernels.count_routes(arcs, start, depths, ways, queue):
                keys.append((ways * size + depths)[depths > 0])
            else:
                yield start
        distinct_keys, counts = np.unique(np.concatenate(keys), return_counts=True)
        for key, count in zip(distinct_keys.tolist(), counts.tolist(), strict=True):
            solutions, distance = divmod(key, size)
            problems[distance, solutions] += count
