"""Shares a search's time with the work that shortens it: improving the estimates, and finding the symmetries.

Neither is done before the search has taken about as long, so a short search pays little for them. Work is counted as
in `partitioning/projection.py`.
"""

from collections.abc import Callable
from random import Random

import numpy as np

from puzzlekit.search.method import Attempt
from puzzlekit.search.native.facts.reduction import Reduction
from puzzlekit.search.native.heuristic.kernels import estimate_of
from puzzlekit.search.native.packed.transitions import RuleTransitions
from puzzlekit.search.native.partitioning.estimator import Estimator
from puzzlekit.search.native.spaces.space import SearchProgress
from puzzlekit.search.native.stores.sparse.kernels import list_successors
from puzzlekit.search.native.stores.sparse.state_store import StateStore
from puzzlekit.support.arrays import Array

_SAMPLES = 500
_DRAWS = 20 * _SAMPLES  # stored states among which expanded ones are sought
_WALK_STEPS = 40

_FIRST_WORK = 3_000_000  # of the search before the first round of improvement, and of that round
_ROUND_SHARE = 0.5  # a round's work, as a part of all that the search has done
_STATE_WORK = 150  # for storing and queueing a state
_SYMMETRY_WORK, _SYMMETRY_WORK_AN_EDGE = 10_000_000, 1000
_MOST_WORK_A_CALL, _LEAST_QUOTA = 10_000_000, 1024

# Improving gets as much work as the search while it gains, and less after each round that gains too little.
_SMALL_GAIN = 0.002  # as a part of the bound
_FADING, _LEAST_EFFORT = 0.75, 0.1


class PartitionRefiner:
    """A `Refiner` for the transitions of a reduced problem.

    Args:
        estimator: None for a search without estimates.
        use_symmetries: called at most once, to have the transitions rename states from then on.
    """

    def __init__(
        self,
        attempt: Attempt,
        reduction: Reduction,
        transitions: RuleTransitions,
        estimator: Estimator | None,
        use_symmetries: Callable[[], None] | None,
    ) -> None:
        self._attempt = attempt
        self._reduction = reduction
        self._transitions = transitions
        self._estimator = estimator
        self._use_symmetries = use_symmetries
        self._start = np.array(transitions.pack(reduction.problem.start), np.uint64)
        rows = reduction.rules.raw
        edges = len(rows.involved) + int(np.diff(rows.details[2::3], append=len(rows.tables))[rows.effects].sum())
        self._symmetry_work = _SYMMETRY_WORK + _SYMMETRY_WORK_AN_EDGE * edges
        self._random = Random(0)
        self._search_work = 0
        self._next_round_at: float = _FIRST_WORK
        self._effort = 1.0
        self._estimated = self._expanded = 0  # as last reported
        self._explained_at = len(attempt.explanation)
        self.quota = _LEAST_QUOTA
        if estimator:
            attempt.explanation.append("")
            estimator.begin(reduction.packing.values(self._start))
            self._use_tables(estimator)

    def estimate_of_start(self) -> int:
        return estimate_of(self._transitions.moves.heuristic, self._transitions.worker(), self._start)

    def _use_tables(self, estimator: Estimator) -> None:
        self._transitions.use(heuristic=self._transitions.moves.heuristic._replace(partitioned=estimator.tables))
        self._attempt.explanation[self._explained_at] = f"Estimates come from {estimator.describe()}."

    def refine_if_due(self, progress: SearchProgress) -> bool:
        self._count_work(progress)
        estimator = self._estimator
        if self._use_symmetries and self._search_work + (estimator.work if estimator else 0) > self._symmetry_work:
            self._use_symmetries()
            self._use_symmetries = None
        if not estimator or self._search_work < self._next_round_at:
            return False

        states = self._walks() if progress.stored is None else self._expanded_states(*progress.stored)
        began = estimator.work
        work = max(_FIRST_WORK, int(_ROUND_SHARE * self._effort * self._search_work))
        gain = estimator.improve(self._reduction.packing.values(states), progress.bound, work)
        self._use_tables(estimator)
        self._effort = 1 if gain > _SMALL_GAIN * progress.bound else max(_FADING * self._effort, _LEAST_EFFORT)
        self._next_round_at = self._search_work + (estimator.work - began) / self._effort
        return True

    def _count_work(self, progress: SearchProgress) -> None:
        moves, expanded = self._transitions.moves, self._attempt.statistics.expanded
        state_work = _STATE_WORK + len(moves.heuristic.partitioned.lookups) // 2
        words_read = min(moves.guards.words, 16 + moves.guards.words // 8)  # about as many as the summaries leave
        self._search_work += state_work * (progress.estimated - self._estimated)
        self._search_work += words_read * len(moves.guards.fields) // 8 * (expanded - self._expanded)
        self._estimated, self._expanded = progress.estimated, expanded
        self.quota = max(min(_MOST_WORK_A_CALL, self._search_work // 4) // state_work, _LEAST_QUOTA)

    def _expanded_states(self, store: StateStore, costs: Array) -> Array:
        """A sample of the expanded states, whose estimates were too low. If they are few, open states are added."""
        draws = np.frombuffer(self._random.randbytes(4 * _DRAWS), "<u4")
        oldest = store.count // 8
        numbers = oldest + draws[: store.count] % (store.count - oldest)
        is_expanded = costs[numbers] & 1 == 1
        chosen = numbers[is_expanded][:_SAMPLES]
        others = numbers[~is_expanded][: max(_SAMPLES // 4 - len(chosen), 0)]
        return np.ravel(store.rows()[np.concatenate([chosen, others])])

    def _walks(self) -> Array:
        """States on random walks from the start."""
        transitions, worker = self._transitions, self._transitions.worker()
        states = [self._start]
        while len(states) < _SAMPLES:
            count = list_successors(transitions.moves, worker, states[-1]) if len(states) % _WALK_STEPS else 0
            at = self._random.randrange(count) * transitions.width if count else 0
            states.append(worker.batch[at : at + transitions.width].copy() if count else self._start)
        return np.concatenate(states)
