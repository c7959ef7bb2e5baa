"""Runs the checks of a puzzle's hints in machine code, which picks out the states that Python then examines."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from puzzlekit.engines.answers import Route
from puzzlekit.engines.budget import Budget
from puzzlekit.engines.compiled.guided import hint_kernels
from puzzlekit.engines.compiled.guided.hint_kernels import (
    CUT_OFF,
    DEAD_END,
    FALL,
    MOST_SAMPLED,
    NEEDS_PYTHON,
    RISEN,
    SUSPECT,
    Evidence,
)
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.search import zeros
from puzzlekit.engines.compiled.sparse.state_store import StateStore
from puzzlekit.engines.compiled.transitions import Transitions
from puzzlekit.engines.hints.estimates import EstimateChecks
from puzzlekit.engines.hints.predecessors import InverseProbe
from puzzlekit.engines.method import Attempt
from puzzlekit.model.puzzle import State
from puzzlekit.model.rules import Code

MOST_PROBED = 1 << 17  # states of one store
_LEAST_STEPS = 200_000  # states that a probe may make, besides its share of the search's
_STATES_A_STEP = 16  # of the search, for each further state that a probe may make
_BATCH = 64  # states, between looks at the budget and at the steps spent
_MOST_SEEDS = 64  # of one kind, from which Python may descend
_FRONTIER_STATES = 64  # the newest of a breadth-first search, from which walks begin


def no_evidence() -> Evidence:
    """For a search whose estimates need no check."""
    return Evidence(zeros(0, np.int64), zeros(0), zeros(0), zeros(0), zeros(0))


def _marked(rows: Array, mark: Callable[[Array, Array], int], searched: int, budget: Budget) -> Array:
    """The packed states that a kernel suspects, then those that it could not check. `mark` returns its steps."""
    marks, steps = zeros(len(rows), np.uint8), _LEAST_STEPS + searched // _STATES_A_STEP
    first, batch = 0, _BATCH
    while first < len(rows) and steps > 0:
        budget.tick()
        end = first + batch
        spent = mark(rows[first:end].ravel(), marks[first:end]) + batch
        first, steps = end, steps - spent
        batch = max(_BATCH, min(2 * batch, batch * _LEAST_STEPS // (16 * spent)))
    return np.concatenate([rows[marks == SUSPECT], rows[marks == NEEDS_PYTHON]])


def _unpacked(rows: Array, unpack: Callable[[Code], State]) -> Iterator[State]:
    return (unpack(tuple(row.tolist())) for row in rows)


def _spread(count: int) -> Array:
    """Each number below the count, in an order whose every beginning covers the range evenly."""
    stride = max(1, int(count**0.5))
    return np.concatenate([np.arange(first, count, stride) for first in range(stride)])


class CodeEstimateChecks:
    """The checks of one compiled search by the puzzle's estimates. `unpack` makes the puzzle's own state."""

    def __init__(
        self, attempt: Attempt, checks: EstimateChecks, space: Transitions, unpack: Callable[[Code], State]
    ) -> None:
        self._attempt = attempt
        self._checks = checks
        self._space = space
        self._unpack = unpack
        self._evidence: list[Evidence] = []
        self._waiting = zeros(0).reshape(0, space.width)

    def new_evidence(self) -> Evidence:
        """For one thread."""
        width = self._space.width
        risen, cut_off, dead_ends = (zeros(MOST_SAMPLED * width) for _ in range(3))
        evidence = Evidence(zeros(8, np.int64), zeros(width), risen, cut_off, dead_ends)
        self._evidence.append(evidence)
        return evidence

    def attend(self) -> None:
        """After each call of a kernel."""
        for evidence in self._evidence:
            if evidence.control[FALL]:
                evidence.control[FALL] = 0
                self._checks.note_fall(self._unpack(tuple(evidence.fallen.tolist())))

    def note_waiting(self, store: StateStore, costs: Array, estimates: Array) -> None:
        """Keep a sample of the states that A* has not expanded, with the most promising first."""
        numbers = np.arange(0, store.count, store.count // MOST_PROBED + 1)
        numbers = numbers[costs[numbers] & 1 == 0]
        numbers = numbers[np.argsort((costs[numbers] >> 1) + estimates[numbers], kind="stable")]
        self._waiting = store.rows()[numbers]

    def _sampled(self, which: int) -> Array:
        width, parts = self._space.width, []
        for evidence in self._evidence:
            sample = {RISEN: evidence.risen, CUT_OFF: evidence.cut_off, DEAD_END: evidence.dead_ends}[which]
            parts.append(sample.reshape(-1, width)[: evidence.control[which]])
        rows = np.concatenate([zeros(0).reshape(0, width), *parts])
        return rows[_spread(len(rows))]

    def conclude(self, states: Sequence[State]) -> Route | None:
        """`states` are those along the solution, if there is one."""
        space, checks, worker = self._space, self._checks, self._space.worker()
        route = self._attempt.job.solution_through(states)

        def mark(packed: Array, marks: Array) -> int:
            return hint_kernels.mark_estimates(space.moves, space.goals, worker, packed, marks, space.width)

        frontier = np.concatenate([self._waiting, self._sampled(CUT_OFF)])
        groups = self._sampled(RISEN), frontier, self._sampled(DEAD_END)
        for rows in groups:
            if checks.probe.has_failed:
                break
            marked = _marked(rows, mark, self._attempt.statistics.states, self._attempt.budget)
            checks.examine(_unpacked(marked, self._unpack))
        seeds = [list(_unpacked(rows[:: len(rows) // _MOST_SEEDS + 1], self._unpack)) for rows in groups]
        checks.finish(states, route, seeds)
        return route


def check_inverses(
    probe: InverseProbe, spaces: Sequence[Transitions], stores: Sequence[StateStore], unpack: Callable[[Code], State]
) -> None:
    """After a search from both ends. Each sequence has the side of the start, then that of the goal."""
    forward, backward = spaces
    workers = forward.worker(), forward.worker()
    for store, is_backward in zip(stores, (False, True), strict=True):

        def mark(states: Array, marks: Array, is_backward: bool = is_backward) -> int:
            given = forward.moves, backward.moves, *workers, states, marks
            return hint_kernels.mark_inverses(*given, forward.width, is_backward)

        if probe.has_failed:
            return
        stored = store.rows()
        rows = stored[:: store.count // MOST_PROBED + 1]
        marked = _marked(rows[_spread(len(rows))], mark, store.count, probe.job.budget)
        probe.check_all(_unpacked(marked, unpack), backward=is_backward)
        probe.walk_from(list(_unpacked(stored[-_FRONTIER_STATES:], unpack)), backward=is_backward)
