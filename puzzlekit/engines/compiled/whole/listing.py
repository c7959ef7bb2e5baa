"""Lists the states that the start reaches in a hash table, then their moves and their distances to a goal."""

from collections.abc import Callable
from math import inf

import numpy as np

from puzzlekit.engines.compiled.astar import TOO_COSTLY
from puzzlekit.engines.compiled.guided import kernels
from puzzlekit.engines.compiled.guided.kernels import FINISHED, OVERFLOWED, Graph
from puzzlekit.engines.compiled.guided.queue import new_queue, with_room
from puzzlekit.engines.compiled.packed_kernels import Guards
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.search import Outgrown, team, zeros
from puzzlekit.engines.compiled.sparse.search import SparseSearch
from puzzlekit.engines.compiled.transitions import Transitions
from puzzlekit.engines.method import Attempt
from puzzlekit.model.errors import EngineDeclined
from puzzlekit.model.rules import Code

FAMILIES = "sparse", "guided"


class Listing:
    """`moves` is about how many a state has. It stops at a `hit`: a state that the space watches for."""

    def __init__(self, attempt: Attempt, transitions: Transitions, start: Code, moves: float) -> None:
        """Raises Outgrown if the states are more than the question allows."""
        self._attempt, self._transitions, self._stride = (
            attempt,
            transitions,
            max(int(transitions.quota / (moves + 1)), 1),
        )
        search, most = (
            SparseSearch(transitions, [start], attempt.budget, attempt.budget.room()),
            attempt.question.most_states,
        )
        attempt.statistics, self.store, self.depths = search.statistics, search.store, search.depths
        search.most_bytes = most * self.store.bytes_a_state if most < inf else inf
        self.hit = search.run()
        if self.store.count > most:
            raise Outgrown
        search.statistics.bound, search.statistics.expanded = 0, self.store.count

    def _through_all(self, kernel: Callable[..., int]) -> None:
        """Run `kernel(worker, first, end)` over every state, on all threads."""
        workers, count = [self._transitions.worker() for _ in range(self._attempt.budget.threads)], self.store.count
        with team(len(workers)) as together:
            self.store.scan(together, workers, kernel, range(count), self._stride, count)

    def arrivals(self) -> Graph:
        """The moves into each state."""
        transitions, raw, count, budget = self._transitions, self.store.raw, self.store.count, self._attempt.budget
        budget.reserve(8 * count)
        graph = Graph(zeros(count + 1, np.int64), zeros(0, np.uint32), zeros(0, np.int64))
        self._through_all(lambda *given: kernels.link(transitions.moves, raw, graph, *given))
        moves, has_costs = int(np.cumsum(graph.starts, out=graph.starts)[-1]), transitions.moves.has_costs
        budget.reserve(moves * (12 if has_costs else 4) + 8 * count)
        graph = graph._replace(sources=zeros(moves + 1, np.uint32), costs=zeros(moves * has_costs, np.int64))
        self._through_all(lambda *given: kernels.link(transitions.moves, raw, graph, *given))
        return graph

    def distances(self, goals: Callable[[], Guards]) -> tuple[Array, Array]:
        """Each state's, or HOPELESS; and the state that it has its distance through. The goals may be recompiled."""
        raw, count, budget = self.store.raw, self.store.count, self._attempt.budget
        budget.reserve(28 * count)
        distances, nexts = zeros(count, np.int64), zeros(count, np.uint32)
        self._through_all(lambda *given: kernels.mark_goals(goals(), raw, distances, *given))
        if not distances.all():
            graph = self.arrivals()
            most_sources = int(np.diff(graph.starts).max())
            entries = min(2 * (count + len(graph.sources) + most_sources) + 64, budget.room() // 8)
            kernels.push_goals(queue := with_room(new_queue(entries), 1), distances)
            outcome = None
            while outcome != FINISHED:
                budget.tick()
                queue = with_room(queue, most_sources)
                outcome = kernels.spread_back(graph, queue, distances, nexts, most_sources, 1 << 20)
                if outcome == OVERFLOWED:
                    raise EngineDeclined(TOO_COSTLY)
        budget.used()
        return distances, nexts
