"""IDA* in machine code.

Every thread walks the tree down to the guide's split depth. There the subtrees are numbered, and a shared counter of
tickets gives each subtree to one thread.
"""

from functools import partial
from typing import Any

import numpy as np

from puzzlekit.search.method import Attempt
from puzzlekit.search.native.algorithms.best_first import MOST_QUOTA, TOO_COSTLY
from puzzlekit.search.native.heuristic import idastar_kernels
from puzzlekit.search.native.heuristic.hint_checks import no_evidence
from puzzlekit.search.native.heuristic.idastar_kernels import (
    BEYOND,
    DEPTH,
    EXPANDED,
    GENERATED,
    HEIGHT,
    PASSED,
    TICKET,
    DepthFirstStack,
)
from puzzlekit.search.native.heuristic.queue_kernels import FINISHED, FOUND, MOST_TOTAL
from puzzlekit.search.native.packed.kernels import HOPELESS
from puzzlekit.search.native.runtime.threads import InParallel, thread_pool
from puzzlekit.search.native.spaces.opening import in_space
from puzzlekit.search.native.spaces.space import Guide, Needs, SearchProgress, Space
from puzzlekit.search.native.stores.paths import FoundSolution
from puzzlekit.search.route import Route
from puzzlekit.support.arrays import Array, enlarged, zeros
from puzzlekit.support.errors import EngineDeclined
from puzzlekit.support.limits.budget import Budget


def route(attempt: Attempt) -> Route | None:
    needs = Needs(goal_test=True, costs=True, estimates=True, kernels=("sparse", "heuristic"))
    return in_space(attempt, needs, lambda space: space.route(_search(space)))


def _search(space: Space) -> FoundSolution | None:
    attempt = space.attempt
    guide = space.guide()
    bound = max(guide.estimate, space.in_units(attempt.statistics.bound))
    limit = min(space.in_units(attempt.question.known), guide.most_cost)
    threads = [_Thread(guide, attempt.budget) for _ in range(attempt.budget.threads)]
    with thread_pool(len(threads)) as together:
        while bound < limit:
            if bound >= MOST_TOTAL:
                raise EngineDeclined(TOO_COSTLY)
            space.prove(bound)
            if found := _iteration(space, guide, threads, together, bound):
                return found
            bound = min(int(thread.worker.control[BEYOND]) for thread in threads)
            if guide.refiner and bound < limit:
                guide.refiner.refine_if_due(SearchProgress(bound, attempt.statistics.states))
    return None


def _iteration(
    space: Space, guide: Guide, threads: list["_Thread"], together: InParallel, bound: int
) -> FoundSolution | None:
    """One depth-first search of the nodes whose cost plus estimate is within the bound."""
    attempt, transitions = space.attempt, guide.transitions
    for thread in threads:
        thread.begin(transitions.pack(space.start))
    descend = partial(_descend, threads, zeros(1, np.int64), bound)
    outcomes: list[int] = []
    while outcomes != [FINISHED] * len(threads):
        attempt.budget.tick()
        outcomes = together(descend)
        if guide.checks:
            guide.checks.report_falls()
        for thread in threads:
            generated, expanded = thread.take_counts()
            space.count(generated, expanded, generated)  # with no table of states, it cannot tell which are new
            thread.make_room()
        if FOUND in outcomes:
            return threads[outcomes.index(FOUND)].solution()
        workers = [thread.worker for thread in threads]
        transitions.attend(workers, [thread.waiting_states() for thread in threads], attempt.statistics.expanded)
    return None


def _descend(threads: list["_Thread"], tickets: Array, bound: int, number: int) -> int:
    return threads[number].descend(tickets, bound)


class _Thread:
    """One thread's stack of waiting nodes, and its path from the start."""

    def __init__(self, guide: Guide, budget: Budget) -> None:
        self._guide = guide
        self._budget = budget
        self._transitions = transitions = guide.transitions
        self.worker = transitions.worker()
        self._evidence = guide.checks.new_evidence() if guide.checks else no_evidence()
        empty = zeros(0, np.int64)
        self._walk = DepthFirstStack(
            zeros(0), zeros(0), empty, empty, empty, transitions.width, transitions.most_successors
        )
        self.make_room()

    def begin(self, packed_start: object) -> None:
        walk = self._walk
        walk.stack[: walk.width] = packed_start
        walk.depths[0] = 1
        walk.costs[0] = 0
        walk.estimates[0] = self._guide.estimate
        self.worker.control[[HEIGHT, BEYOND, PASSED, TICKET]] = 1, HOPELESS, 0, -1

    def descend(self, tickets: Array, bound: int) -> int:
        """Run the kernel for one quota of work, and return its outcome."""
        transitions = self._transitions
        return idastar_kernels.descend(
            transitions.moves,
            transitions.goals,
            self._walk,
            self.worker,
            self._evidence,
            tickets,
            bound,
            self._guide.split_depth,
            min(transitions.quota, MOST_QUOTA),
        )

    def take_counts(self) -> tuple[int, int]:
        """The nodes generated and expanded since the last call."""
        generated, expanded = self.worker.control[[GENERATED, EXPANDED]].tolist()
        self.worker.control[[GENERATED, EXPANDED]] = 0
        return generated, expanded

    def waiting_states(self) -> Array:
        return self._walk.stack[: self.worker.control[HEIGHT] * self._walk.width]

    def solution(self) -> FoundSolution:
        depth = int(self.worker.control[DEPTH])
        codes = self._transitions.unpack(self._walk.path[: (depth + 1) * self._walk.width])
        return FoundSolution(depth, codes.copy)

    def make_room(self) -> None:
        """Enlarge the arrays, if they cannot take the node on top of the stack and its successors."""
        walk, height = self._walk, int(self.worker.control[HEIGHT])
        depth = int(walk.depths[height - 1]) >> 1 if height else 0
        if (depth + 1) * walk.width <= len(walk.path) and height + walk.most_successors <= len(walk.depths):
            return
        nodes = 2 * (height + walk.most_successors) + 1024
        sizes = {
            "path": (2 * depth + 128) * walk.width,
            "stack": nodes * walk.width,
            "depths": nodes,
            "costs": nodes,
            "estimates": nodes,
        }
        self._budget.reserve(8 * sum(sizes.values()))
        arrays: dict[str, Any] = {
            name: enlarged(getattr(walk, name), size, size, self._budget) for name, size in sizes.items()
        }
        self._walk = walk._replace(**arrays)
