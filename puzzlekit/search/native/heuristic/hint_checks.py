"""Checks a puzzle's hints, `heuristic` and `predecessors`, during and after a compiled search.

A compiled search has far too many states for the checks in `search/hints/`, which run in Python. So kernels screen
the states first, and *mark* those on which a hint looks wrong or on which machine code failed. Python then examines the
marked states with the puzzle's own code, and only Python gives a verdict. A *step* is one state that a kernel reads or
generates.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from puzzlekit.model.puzzle import State
from puzzlekit.rules.rule_set import Code
from puzzlekit.search.hints.estimates import EstimateChecks
from puzzlekit.search.hints.predecessors import InverseProbe
from puzzlekit.search.method import Attempt
from puzzlekit.search.native.heuristic import hint_kernels
from puzzlekit.search.native.heuristic.hint_kernels import (
    CUT_OFF,
    DEAD_END,
    FALL,
    MOST_SAMPLED,
    NEEDS_PYTHON,
    RISEN,
    SUSPECT,
    Evidence,
)
from puzzlekit.search.native.packed.transitions import Transitions
from puzzlekit.search.native.stores.sparse.state_store import StateStore
from puzzlekit.search.route import Route
from puzzlekit.support.arrays import Array, zeros
from puzzlekit.support.limits.budget import Budget

_MOST_SCREENED = 1 << 17  # states that are taken from one store
# One screening may take a fixed number of steps, and one more for every few states of the search.
_BASE_STEPS = 200_000
_SEARCHED_STATES_PER_STEP = 16
# The budget is checked between batches. They grow from the least size until each takes about this many steps.
_LEAST_BATCH = 64
_STEPS_PER_BATCH = _BASE_STEPS // 16
_MOST_SEEDS = 64  # states of each group, from which Python follows the heuristic downhill
_FRONTIER_STATES = 64  # the newest states of a breadth-first search, from which Python takes random walks


def no_evidence() -> Evidence:
    """Return empty evidence, for a search whose estimates need no check."""
    return Evidence(zeros(0, np.int64), zeros(0), zeros(0), zeros(0), zeros(0))


def _marked(rows: Array, mark: Callable[[Array, Array], int], searched: int, budget: Budget) -> Array:
    """Screen packed states until the steps run out. Return the suspects, and then those that could not be checked.

    `mark(states, marks)` runs the kernel, and returns how many states it generated. `searched` is the search's size.
    """
    marks = zeros(len(rows), np.uint8)
    steps_left = _BASE_STEPS + searched // _SEARCHED_STATES_PER_STEP
    first = 0
    batch = _LEAST_BATCH
    while first < len(rows) and steps_left > 0:
        budget.tick()
        end = first + batch
        spent = mark(rows[first:end].ravel(), marks[first:end]) + batch
        first = end
        steps_left -= spent
        batch = max(_LEAST_BATCH, min(2 * batch, batch * _STEPS_PER_BATCH // spent))
    return np.concatenate([rows[marks == SUSPECT], rows[marks == NEEDS_PYTHON]])


def _unpacked(rows: Array, unpack: Callable[[Code], State]) -> Iterator[State]:
    return (unpack(tuple(row.tolist())) for row in rows)


def _spread(count: int) -> Array:
    """Return the numbers below `count`, in such an order that any long prefix is spread over the whole range."""
    stride = max(1, int(count**0.5))
    return np.concatenate([np.arange(first, count, stride) for first in range(stride)])


class CodeEstimateChecks:
    """Checks the heuristic of one compiled search, and passes the suspect states to `checks`.

    `unpack` turns a packed state into the puzzle's own.
    """

    def __init__(
        self, attempt: Attempt, checks: EstimateChecks, transitions: Transitions, unpack: Callable[[Code], State]
    ) -> None:
        self._attempt = attempt
        self._checks = checks
        self._transitions = transitions
        self._unpack = unpack
        self._evidence: list[Evidence] = []
        self._waiting = zeros(0).reshape(0, transitions.width)

    def new_evidence(self) -> Evidence:
        """Return the arrays in which one thread's kernel records what it sees of the estimates."""
        width = self._transitions.width
        risen, cut_off, dead_ends = (zeros(MOST_SAMPLED * width) for _ in range(3))
        evidence = Evidence(zeros(8, np.int64), zeros(width), risen, cut_off, dead_ends)
        self._evidence.append(evidence)
        return evidence

    def report_falls(self) -> None:
        """Report each thread's worst move on which the estimate fell by more than the cost. Call after each kernel."""
        for evidence in self._evidence:
            if evidence.control[FALL]:
                evidence.control[FALL] = 0
                self._checks.note_fall(self._unpack(tuple(evidence.fallen.tolist())))

    def note_waiting(self, store: StateStore, costs: Array, estimates: Array) -> None:
        """Keep a sample of the states that A* has not expanded, with the most promising first."""
        numbers = np.arange(0, store.count, store.count // _MOST_SCREENED + 1)
        numbers = numbers[costs[numbers] & 1 == 0]  # an entry is twice the cost, plus 1 once the state is expanded
        numbers = numbers[np.argsort((costs[numbers] >> 1) + estimates[numbers], kind="stable")]
        self._waiting = store.rows()[numbers]

    def _sampled(self, kind: int) -> Array:
        """Return all threads' samples of one kind: RISEN, CUT_OFF or DEAD_END."""
        width = self._transitions.width
        parts = []
        for evidence in self._evidence:
            sample = {RISEN: evidence.risen, CUT_OFF: evidence.cut_off, DEAD_END: evidence.dead_ends}[kind]
            parts.append(sample.reshape(-1, width)[: evidence.control[kind]])
        rows = np.concatenate([zeros(0).reshape(0, width), *parts])
        return rows[_spread(len(rows))]

    def conclude(self, states: Sequence[State]) -> Route | None:
        """Run the final checks, and return the route through `states`. They are empty if no solution was found."""
        transitions = self._transitions
        checks = self._checks
        worker = transitions.worker()
        route = self._attempt.job.solution_through(states)

        def mark(packed: Array, marks: Array) -> int:
            return hint_kernels.mark_estimates(
                transitions.moves, transitions.goals, worker, packed, marks, transitions.width
            )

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
    probe: InverseProbe,
    transitions: Sequence[Transitions],
    stores: Sequence[StateStore],
    unpack: Callable[[Code], State],
) -> None:
    """Check that `predecessors` is the inverse of `successors`, on the states of a bidirectional search.

    `transitions` and `stores` each hold the forward side, and then the backward side.
    """
    forward, backward = transitions
    workers = forward.worker(), forward.worker()
    for store, is_backward in zip(stores, (False, True), strict=True):

        def mark(states: Array, marks: Array, is_backward: bool = is_backward) -> int:
            return hint_kernels.mark_inverses(
                forward.moves, backward.moves, *workers, states, marks, forward.width, is_backward
            )

        if probe.has_failed:
            return
        stored = store.rows()
        rows = stored[:: store.count // _MOST_SCREENED + 1]
        marked = _marked(rows[_spread(len(rows))], mark, store.count, probe.job.budget)
        probe.check_all(_unpacked(marked, unpack), backward=is_backward)
        probe.walk_from(list(_unpacked(stored[-_FRONTIER_STATES:], unpack)), backward=is_backward)
