"""Greedy best-first search in machine code. After its first solution, it runs weighted A* with falling weights."""

from collections.abc import Sequence
from itertools import pairwise
from math import inf

import numpy as np

from puzzlekit.rules.problem import Problem
from puzzlekit.rules.rule_set import Code
from puzzlekit.search.method import Attempt
from puzzlekit.search.native.algorithms.quick import greedy_kernels as kernels
from puzzlekit.search.native.algorithms.quick.common import (
    BEST_FIRST_KERNELS,
    QUOTA,
    offer,
    open_problem,
    transitions_for,
)
from puzzlekit.search.native.algorithms.quick.relaxation import relaxed_rules_for
from puzzlekit.search.native.heuristic import queue_kernels
from puzzlekit.search.native.heuristic.bucket_queue import grown_for, new_queue
from puzzlekit.search.native.heuristic.queue_kernels import FINISHED, FOUND
from puzzlekit.search.native.packed.kernels import HOPELESS
from puzzlekit.search.native.stores.sparse.state_store import StateStore
from puzzlekit.support.arrays import aligned, enlarged, zeros

_GREEDY_WEIGHT = 1 << 20  # the cost of a path then only breaks ties
_LATER_WEIGHTS = 5, 3, 2, 1
_BYTES_A_STATE = 24  # for its cost, and its entries in the queues


def solution(attempt: Attempt) -> None:
    problem = open_problem(attempt, *BEST_FIRST_KERNELS)
    search = GreedySearch(attempt, problem)
    targets = [relaxed_rules_for(attempt.job, problem).goal]
    path = search.run(problem.start, targets, counts_moves=True)
    for weight in _LATER_WEIGHTS:
        if path is None:
            return
        offer(attempt, problem, path)
        path = search.run(problem.start, targets, weight=weight, limit=search.cost_of(path))
    if path:
        offer(attempt, problem, path)


class GreedySearch:
    def __init__(self, attempt: Attempt, problem: Problem) -> None:
        self._attempt = attempt
        self._rules = problem.rules
        self._transitions = transitions_for(attempt.job, problem)
        self._graph = relaxed_rules_for(attempt.job, problem).graph
        self._worker = self._transitions.worker()

    def cost_of(self, path: Sequence[Code]) -> int:
        numbers = (self._rules.cheapest_rule(code, after) for code, after in pairwise(path))
        return sum(int(self._graph.costs[number]) for number in numbers)

    def run(
        self,
        start: Code,
        targets: Sequence[int],
        *,
        counts_moves: bool = False,
        weight: int = _GREEDY_WEIGHT,
        limit: int = HOPELESS,
        most_expanded: float = inf,
    ) -> list[Code] | None:
        """Return a path to a state that meets all these nodes of the relaxation, or None if it finds none.

        Args:
            counts_moves: whether to ignore the costs, which usually finds a first solution sooner.
            weight: of the estimate.
            limit: the path must cost less, in the units of `rounded_costs`.
        """
        budget, statistics, transitions = self._attempt.budget, self._attempt.statistics, self._transitions
        graph = self._graph._replace(costs=np.ones_like(self._graph.costs)) if counts_moves else self._graph
        nodes, pushes = len(graph.needs), transitions.most_successors
        scratch = kernels.Scratch(
            missing=zeros(nodes, np.uint32),
            supporters=zeros(nodes, np.uint32),
            marks=zeros(nodes, np.int64),
            distances=zeros(nodes, np.uint32),
            buckets=zeros(kernels.FARTHEST + 1, np.uint32),
            links=zeros(nodes, np.uint32),
        )
        store = StateStore(transitions, [start], budget, budget.room() // 2, pushes, _BYTES_A_STATE, keeps_parents=True)
        costs, control = zeros(0, np.int64), zeros(16, np.int64)
        control[[kernels.WEIGHT, kernels.LIMIT, kernels.LOWEST]] = weight, limit, HOPELESS
        target_nodes = aligned(targets, np.uint32)
        queues = [grown_for(new_queue(0), 1, store.most, budget) for _ in range(2)]
        queue_kernels.push(queues[0], 0, 0)
        last_expansion = statistics.expanded + most_expanded
        while statistics.expanded < last_expansion:
            budget.tick()
            if store.full:
                store.grow()
            costs = enlarged(costs, len(store.raw.parents), store.most, budget)
            queues = [grown_for(queue, pushes, store.most, budget) for queue in queues]
            stored = store.count
            outcome = kernels.search_greedily(
                transitions.moves,
                graph,
                scratch,
                target_nodes,
                store.raw,
                costs,
                queues[0],
                queues[1],
                self._worker,
                control,
                QUOTA,
            )
            statistics.states += store.count - stored
            statistics.expanded += int(control[kernels.EXPANDED])
            statistics.add_generated(int(control[kernels.GENERATED]))
            control[[kernels.EXPANDED, kernels.GENERATED]] = 0
            if outcome == FOUND:
                return store.path_to(int(control[kernels.GOAL]))
            if outcome == FINISHED:
                break
        return None
