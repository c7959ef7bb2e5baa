"""One best-first search in machine code. A* is one such search, and a cheapest route from both ends takes two."""

from collections.abc import Sequence

import numpy as np

from puzzlekit.rules.rule_set import Code
from puzzlekit.search.native.heuristic import kernels, queue_kernels
from puzzlekit.search.native.heuristic.bucket_queue import grown_for, new_queue
from puzzlekit.search.native.heuristic.hint_checks import no_evidence
from puzzlekit.search.native.heuristic.kernels import (
    LAST_PRIORITY,
    LIMIT,
    LIMIT_FRACTION,
    MOST_SUCCESSORS,
    PRIORITY_MASK,
    QUOTA,
    TOO_HIGH,
    UNIT,
    WEIGHT,
    Side,
)
from puzzlekit.search.native.heuristic.queue_kernels import (
    CLOSED,
    GENERATED,
    GOAL,
    HIGHEST,
    MOST_TOTAL,
    OVERFLOWED,
    REOPENED,
)
from puzzlekit.search.native.spaces.space import Guide, Space
from puzzlekit.search.native.stores.sparse.state_store import StateStore
from puzzlekit.support.arrays import aligned, enlarged, zeros
from puzzlekit.support.errors import EngineDeclined

TOO_COSTLY = "its total costs need more than 58 bits to be exact"
MOST_QUOTA = 1 << 18  # the most successors that one kernel call generates, so that limits and Ctrl-C are noticed soon
_BYTES_PER_STATE = 16  # for its cost and its entry in the queue
_BYTES_PER_ESTIMATE = 4
_BYTES_PER_FRACTION = 8 + 24  # with a bucket of its own, as real costs seldom share one
_BUCKETS_PER_MOVE = 64  # at least, where real costs are put in wide buckets
_NO_LIMIT = (1 << 63) - 1


class BestFirstSearch:
    """The states of a search from these seeds, and its queue. `room` is its limit in bytes.

    Attributes:
        unit, weight: a priority is unit * cost + weight * estimate.
        limits: as `kernels.best_first` takes them.
        control: the counters of the queue.
    """

    def __init__(self, space: Space, guide: Guide, seeds: Sequence[Code], room: int, *, informed: bool) -> None:
        self._space = space
        self._budget = budget = space.attempt.budget
        self._checks = checks = guide.checks
        self._transitions = transitions = guide.transitions
        self.weight, self.unit = space.attempt.question.weight.as_integer_ratio()
        too_high = MOST_TOTAL // self.weight
        if self.weight > 1 and guide.estimate >= too_high:
            raise EngineDeclined(TOO_COSTLY)
        self._most_pushes = transitions.most_successors + 1  # in one expansion
        extra_bytes = _BYTES_PER_STATE + (_BYTES_PER_ESTIMATE if checks else 0)
        if space.has_real_costs:
            extra_bytes += _BYTES_PER_FRACTION
        self.store = StateStore(transitions, seeds, budget, room, self._most_pushes, extra_bytes, keeps_parents=True)
        self._queue = new_queue(0)
        self.control = self._queue.control
        self._worker = transitions.worker()
        self._counted = 0
        self.limits = zeros(QUOTA + 1, np.int64)
        self.limits[[UNIT, WEIGHT, TOO_HIGH]] = self.unit, self.weight, too_high
        self.limits[[LAST_PRIORITY, MOST_SUCCESSORS]] = _NO_LIMIT, transitions.most_successors
        self.limits[[LIMIT, LIMIT_FRACTION]] = space.with_fraction(space.attempt.question.known)
        self.limits[PRIORITY_MASK] = -_bucket_width(space) if space.has_real_costs and not informed else -1
        self.costs = zeros(0, np.int64)
        self.fractions = zeros(0, np.int64)
        # Estimates are kept only to check them.
        self.estimates = aligned([min(guide.estimate, kernels.TOO_HIGH_TO_KEEP)] if checks else [], np.uint32)
        self._evidence = checks.new_evidence() if checks else no_evidence()
        self._make_room(len(seeds) + self._most_pushes)
        for number in range(len(seeds)):
            queue_kernels.push(self._queue, number, self.weight * guide.estimate)

    @property
    def side(self) -> Side:
        return Side(self.store.raw, self.costs, self.fractions)

    @property
    def limit(self) -> tuple[int, int]:
        """The units and the fraction of the cost that a solution must be below."""
        return int(self.limits[LIMIT]), int(self.limits[LIMIT_FRACTION])

    @property
    def bound(self) -> int:
        """No solution that is still to be found costs fewer units.

        Some state on its path is queued with its cost along that path. So the highest priority that was taken from the
        queue, divided by the weight and rounded up, is a lower bound.
        """
        rounding_up = 0 if self._space.has_real_costs else self.weight - 1  # a real cost need not be whole
        return (int(self.control[HIGHEST]) + rounding_up) // self.weight

    def _make_room(self, pushes: int) -> None:
        store, budget = self.store, self._budget
        if store.full:
            store.grow()
        self._queue = grown_for(self._queue, pushes, store.most, budget)
        self.costs = enlarged(self.costs, len(store.raw.parents), store.most, budget)
        if self._space.has_real_costs:
            self.fractions = enlarged(self.fractions, len(self.costs), store.most, budget)
        if self._checks:
            self.estimates = enlarged(self.estimates, len(self.costs), store.most, budget)

    def advance(self, quota: int = MOST_QUOTA, opposite: "BestFirstSearch | None" = None) -> int:
        """Generate about so many successors, and return the kernel's outcome."""
        transitions, space, store = self._transitions, self._space, self.store
        self._budget.tick()
        self._make_room(self._most_pushes)
        self.limits[QUOTA] = min(transitions.quota, quota, MOST_QUOTA)
        outcome = kernels.best_first(
            transitions.moves,
            transitions.goals,
            self.side,
            opposite.side if opposite else self.side._replace(costs=self.costs[:0]),
            self._queue,
            self.estimates,
            self._worker,
            self._evidence,
            self.limits,
        )
        if self._checks:
            self._checks.report_falls()
        expanded, generated, reopened = self.control[[CLOSED, GENERATED, REOPENED]].tolist()
        space.count(store.count - self._counted, expanded, generated)
        space.attempt.statistics.reopened += reopened
        self._counted = store.count
        self.control[[CLOSED, GENERATED, REOPENED]] = 0
        if outcome == OVERFLOWED:
            raise EngineDeclined(TOO_COSTLY)
        if outcome == queue_kernels.PAUSED:
            upcoming = store.slice(int(self.control[GOAL]), store.count)
            transitions.attend([self._worker], [upcoming], space.attempt.statistics.expanded)
        return outcome


def _bucket_width(space: Space) -> int:
    """Return a power of two. Dijkstra's algorithm may take priorities that differ by less than it in any order.

    Few states are then expanded twice, as few moves cost so little. With estimates, many moves leave the priority as it
    is, so the buckets must be exact.
    """
    least, greatest = space.usual_costs
    return 1 << max(min(least, greatest // _BUCKETS_PER_MOVE), 1).bit_length() - 1
