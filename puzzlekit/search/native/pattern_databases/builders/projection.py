"""Fills the pattern database of one abstraction, by breadth-first search backwards from its goals."""

from collections.abc import Iterator

import numpy as np

from puzzlekit.rules.abstractions import Abstraction
from puzzlekit.search.native.packed.kernels import DEAD
from puzzlekit.search.native.packed.packing import Packing
from puzzlekit.search.native.stores.ranked import kernels
from puzzlekit.search.native.stores.ranked.kernels import COUNT, CURSOR
from puzzlekit.search.native.stores.ranked.search import ranking_of
from puzzlekit.support.arrays import Array, zeros

_STEP_SUCCESSORS = 1 << 19  # generated in one step
_LEAST_STEP_STATES = 1 << 14


def bytes_to_fill(abstraction: Abstraction) -> int:
    """Returns an upper bound on the memory that `fill` needs besides the table: a queue and a bitmap."""
    return abstraction.states * (8 * Packing(abstraction.paid.sizes).width + 1)


def fill(table: Array, abstraction: Abstraction) -> Iterator[int]:
    """Fills a table that is all DEAD, in short steps. Each step yields the number of states that it recorded.

    An entry takes the least distance among its abstract states, up to DEAD - 1.
    """
    packing = Packing(abstraction.paid.sizes)
    width = packing.width
    ranking = ranking_of(packing, abstraction.counts)
    index = packing.sums([abstraction.abstract_terms])
    paid_rules, free_rules = abstraction.paid.rules, abstraction.free.rules
    paid = packing.guards([rule.guard for rule in paid_rules]), packing.effects(paid_rules)
    free = packing.guards([rule.guard for rule in free_rules]), packing.effects(free_rules)
    most_rules = max(len(paid_rules), len(free_rules))
    worker = packing.worker(most_rules, 1)
    step = max(_STEP_SUCCESSORS // max(most_rules, 1), _LEAST_STEP_STATES)

    seen = zeros(abstraction.states // 64 + 1)
    queue = zeros((abstraction.states + 1) * width)
    for number, goal in enumerate(abstraction.goals):
        queue[number * width : (number + 1) * width] = packing.pack(goal)
        rank = kernels.rank_of(ranking, queue[number * width :])
        seen[rank // 64] |= np.uint64(1 << rank % 64)
    control = zeros(16, np.int64)
    control[COUNT] = len(abstraction.goals)

    for depth in range(DEAD - 1):
        # Whatever the layer reaches by free moves belongs to the same layer.
        while free_rules and control[CURSOR] < control[COUNT]:
            yield 0
            kernels.spread(*free, ranking, seen, queue, control, worker, min(control[CURSOR] + step, control[COUNT]))
        layer_size = int(control[COUNT])
        control[CURSOR] = 0
        for first in range(0, layer_size, step):
            end = min(first + step, layer_size)
            kernels.record(index, table, queue[first * width : end * width], width, worker, depth)
            kernels.spread(*paid, ranking, seen, queue, control, worker, end)
            yield end - first
        next_size = int(control[COUNT]) - layer_size
        if not next_size:
            return
        queue[: next_size * width] = queue[layer_size * width : (layer_size + next_size) * width]
        control[CURSOR], control[COUNT] = 0, next_size
    np.minimum(table, DEAD - 1, out=table)  # the search stopped early, so the entries left may not be dead ends
