"""Decides how much time each of the racing searches gets.

A runner's row in `schedule.py` gives its usual *share*, a weight that is normally 1, and its *head start*, the seconds
that it is not charged for. Both are adjusted here, mainly by comparing the lower bounds that the runners have proved.
"""

from collections.abc import Sequence
from itertools import islice
from math import exp, log
from typing import Any

from puzzlekit.model.costs import units
from puzzlekit.search.job import Job, kept_by_job
from puzzlekit.search.portfolio.runner import Runner
from puzzlekit.support.breadth_first import BreadthFirst
from puzzlekit.support.errors import wrong_guess_suppressed
from puzzlekit.support.limits.fibers import LEAST_SHARE

_GREATEST_SHARE = 4.0
_SUPERSEDED_SHARE = 0.02  # for a search in Python, while the same search runs as machine code
_DISCREDITED_SHARE = 0.09  # if its hint failed a check. Being below LEAST_SHARE, it may be stopped to free memory.
_OUTRUN_SHARE = 0.03  # the least for a blind search behind one that stores its states too, and so needs the memory
_OVERTAKEN_HEAD_START = 0.25  # the fraction of its head start that a blind search keeps once an informed one leads
_HUGE_RATIO = 1000  # of two bounds
_LEAST_SAMPLE = 200  # states, from which to judge the shape of the layers
_SAMPLED_STATES = 10  # from which to judge the size of the costs


class Shares:
    """A view of the race at one moment, `seconds` after it began."""

    def __init__(self, runners: Sequence[Runner], seconds: float) -> None:
        self._running = [runner for runner in runners if runner.is_running]
        self._seconds = seconds
        self.is_deep = layers_are_many_and_narrow(runners)

    def claim(self, runner: Runner) -> float:
        """The runner's time so far, less its head start, over its share. The lowest claim gets the next turn."""
        share, row = self.share(runner), runner.row
        if self.is_deep:  # most head starts are meant for wide searches
            return runner.claim(max(share, row.share_if_deep), row.head_start_if_deep)
        if self._informed_leader(runner):
            return runner.claim(share, _OVERTAKEN_HEAD_START * row.head_start)
        return runner.claim(share, row.head_start)

    def share(self, runner: Runner) -> float:
        row = runner.row
        if runner.method.engine == "python" and self._runs_as_machine_code(runner.method.algorithm):
            return _SUPERSEDED_SHARE
        if runner.method.engine == "python" and self._is_outcounted(runner):
            return _SUPERSEDED_SHARE
        if runner.failed_hint:
            return _DISCREDITED_SHARE
        if runner.fiber.forecast is not None:
            return self._share_by_forecast(runner, runner.fiber.forecast)
        if row.is_main and (leader := self._informed_leader(runner)):
            return _share_behind_leader(runner, leader)
        return min(row.share, row.share_behind) if self._is_behind(runner) else row.share

    def _runs_as_machine_code(self, algorithm: str) -> bool:
        return any(rival.method.algorithm == algorithm and rival.attempt.runs_compiled_code for rival in self._running)

    def _is_outcounted(self, runner: Runner) -> bool:
        """Whether machine code has met more states. Bounds cannot tell that, where every state must be visited."""
        if runner.attempt.question.kind == "route":
            return False
        states = runner.attempt.statistics.states
        return any(rival.method.needs_kernels and rival.attempt.statistics.states > states for rival in self._running)

    def _share_by_forecast(self, runner: Runner, seconds_needed: float) -> float:
        """The share grows with the time that the rivals have used. It is 1 when that is half of `seconds_needed`."""
        others_seconds = self._seconds - runner.fiber.seconds
        return min(max(2 * others_seconds / max(seconds_needed, 1e-3), LEAST_SHARE), _GREATEST_SHARE)

    def _informed_leader(self, runner: Runner) -> Runner | None:
        """The informed search with the highest bound, if that is higher and this runner has no estimates itself."""
        if runner.method.hint == "heuristic" or runner.row.is_informed:
            return None
        leaders = [rival for rival in self._running if rival.row.is_informed and rival.bound > runner.bound]
        return max(leaders, key=lambda rival: rival.bound, default=None)

    def _is_behind(self, runner: Runner) -> bool:
        """Whether a rival has proved a higher bound."""
        rivals = self._running
        if runner.row.is_main:  # the fastest exhaustive search ignores slow rivals that only started sooner
            rivals = [rival for rival in rivals if rival.row.share_behind >= LEAST_SHARE]
        return any(rival.bound > runner.bound for rival in rivals)


def _share_behind_leader(runner: Runner, leader: Runner) -> float:
    """A blind search gets less time the further it lags behind an informed one.

    Its share is the leader's number of states over the number that it would need to reach the leader's bound, if its
    own number goes on growing exponentially with the depth.
    """
    ratio = min(leader.bound, _HUGE_RATIO * runner.bound) / runner.bound if runner.bound else _HUGE_RATIO
    log_needed = log(max(runner.attempt.statistics.states, 2)) * ratio
    log_ratio = log(leader.attempt.statistics.states + 1) - log_needed
    return max(exp(min(log_ratio, 0)), LEAST_SHARE if leader.row.is_lean else _OUTRUN_SHARE)


def layers_are_many_and_narrow(runners: Sequence[Runner]) -> bool:
    """Whether the mean layer has no more states than there are layers. That is usual where solutions are recursive."""
    # A bound that comes from pattern databases is not a count of layers.
    deepest = max(runners, key=lambda runner: 0 if runner.has_estimates_from_rules else runner.bound)
    attempt = deepest.attempt
    states = attempt.statistics.states
    if states <= _LEAST_SAMPLE or deepest.has_estimates_from_rules:
        return False
    if attempt.task.has_costs and attempt.question.kind == "route":
        return bool(states * _cost_of_a_layer(attempt.job) ** 2 <= units(deepest.bound) ** 2)
    return states <= deepest.bound**2


@kept_by_job
def _cost_of_a_layer(job: Job) -> Any:
    """The greatest cost near the start, in units. A bound on the cost, divided by it, is a low guess at the moves."""
    task = job.task
    dearest = 0
    with wrong_guess_suppressed():  # a search reports the error, if it gets this far
        for state in islice(BreadthFirst([task.start], task.successors), _SAMPLED_STATES):
            for _, _, cost in islice(task.steps(state), _LEAST_SAMPLE):
                dearest = max(dearest, units(cost))
    return dearest or units(1)
