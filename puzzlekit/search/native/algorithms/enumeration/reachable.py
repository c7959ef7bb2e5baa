"""Lists the reachable states in a hash table, then the moves between them and their distances to a goal."""

from collections.abc import Callable
from math import inf

import numpy as np

from puzzlekit.rules.rule_set import Code
from puzzlekit.search.native.algorithms.best_first import TOO_COSTLY
from puzzlekit.search.native.heuristic import table_kernels
from puzzlekit.search.native.heuristic.bucket_queue import new_queue, with_room
from puzzlekit.search.native.heuristic.queue_kernels import FINISHED, OVERFLOWED
from puzzlekit.search.native.heuristic.table_kernels import ReversedGraph
from puzzlekit.search.native.packed.kernels import Workspace
from puzzlekit.search.native.runtime.threads import thread_pool
from puzzlekit.search.native.spaces.space import Space
from puzzlekit.search.native.stores.layered_search import Outgrown
from puzzlekit.search.native.stores.sparse.search import SparseSearch
from puzzlekit.support.arrays import Array, zeros
from puzzlekit.support.errors import EngineDeclined

_QUOTA = 1 << 20  # of work in one call of the kernel for distances


class ReachableStates:
    """All the states that a seed can reach, numbered in breadth-first order.

    Making it runs the search. That raises Outgrown if there are more states than the question allows, and the puzzle's
    own error if its code fails in one of them.
    """

    def __init__(self, space: Space, seed: Code) -> None:
        attempt = space.attempt
        self._space = space
        self._budget = attempt.budget
        self._transitions = space.transitions()
        search = SparseSearch(self._transitions, [seed], self._budget, self._budget.room())
        attempt.statistics = search.statistics
        self.store = search.store
        self.depths = search.depths
        most_states = attempt.question.most_states
        search.most_bytes = most_states * self.store.bytes_a_state if most_states < inf else inf
        hit = search.run()
        if self.store.count > most_states:
            raise Outgrown
        search.statistics.bound = 0  # the search ignored the goals
        search.statistics.expanded = self.store.count
        if hit:
            space.confirm_stop(hit[0], (), at_goals=False)

    def _for_all_states(self, kernel: Callable[[Workspace, int, int], int]) -> None:
        """Run `kernel(worker, first, end)` over every range of states, on all threads."""
        workers = [self._transitions.worker() for _ in range(self._budget.threads)]
        stride = max(int(self._transitions.quota / (self._space.branching + 1)), 1)
        with thread_pool(len(workers)) as together:
            self.store.scan(together, workers, kernel, range(self.store.count), stride, self.store.count)

    def reversed_graph(self) -> ReversedGraph:
        """The moves into each state. One pass over the states counts them, and a second writes them."""
        count = self.store.count
        self._budget.reserve(8 * count)
        graph = ReversedGraph(zeros(count + 1, np.int64), zeros(0, np.uint32), zeros(0, np.int64))

        def link(worker: Workspace, first: int, end: int) -> int:
            return table_kernels.link(self._transitions.moves, self.store.raw, graph, worker, first, end)

        self._for_all_states(link)
        moves = int(np.cumsum(graph.starts, out=graph.starts)[-1])
        costs = moves if self._transitions.moves.has_costs else 0
        self._budget.reserve(4 * moves + 8 * costs + 8 * count)
        graph = graph._replace(sources=zeros(moves + 1, np.uint32), costs=zeros(costs, np.int64))
        self._for_all_states(link)
        return graph

    def distances(self) -> tuple[Array, Array]:
        """For each state, its distance in units or HOPELESS, and the number of its successor on a cheapest route."""
        count = self.store.count
        self._budget.reserve(28 * count)
        distances, next_states = zeros(count, np.int64), zeros(count, np.uint32)

        def mark_goals(worker: Workspace, first: int, end: int) -> int:
            return table_kernels.mark_goals(self._space.goal_test(), self.store.raw, distances, worker, first, end)

        self._space.goal_test()  # the first call may build tables, which only this thread may do
        self._for_all_states(mark_goals)
        has_goal = not distances.all()
        if has_goal:
            self._spread_from_goals(distances, next_states)
        self._budget.used()
        return distances, next_states

    def _spread_from_goals(self, distances: Array, next_states: Array) -> None:
        """Dijkstra's algorithm over the reversed moves."""
        graph = self.reversed_graph()
        most_sources = int(np.diff(graph.starts).max())
        entries = min(2 * (self.store.count + len(graph.sources) + most_sources) + 64, self._budget.room() // 8)
        queue = with_room(new_queue(entries), 1)
        table_kernels.push_goals(queue, distances)
        outcome = None
        while outcome != FINISHED:
            self._budget.tick()
            queue = with_room(queue, most_sources)
            outcome = table_kernels.spread_back(graph, queue, distances, next_states, most_sources, _QUOTA)
            if outcome == OVERFLOWED:
                raise EngineDeclined(TOO_COSTLY)
