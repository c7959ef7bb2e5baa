"""Runs one search method, a row of the schedule, in the turns that the race gives it."""

from math import inf

from puzzlekit.search.job import Job
from puzzlekit.search.method import COUNTS_MOVES, Attempt, Outcome, Question
from puzzlekit.search.portfolio.schedule import Row
from puzzlekit.support.limits.fibers import Fiber
from puzzlekit.support.text import printable

_CONDITION_HEAD_START = 0.4  # seconds of top priority for a condition that its first turn did not finish


class Runner:
    """A row's attempt, on a fiber that can be paused. The fiber tests the row's condition, and then runs its method.

    Attributes:
        has_begun: whether the method has been called, if only to decline.
        outcome: None until the attempt has ended.
        bytes: how much the process has grown during its turns, as measured by the race.
    """

    def __init__(self, row: Row, job: Job, question: Question) -> None:
        self.row = row
        self.method = row.method
        self.attempt = Attempt(job, question, row.method.source)
        self.fiber = Fiber(self._run, job.budget)
        self.has_begun = False
        self.outcome: Outcome | None = None
        self.bytes = 0
        self._condition_seconds = 0.0

    def _run(self) -> Outcome | None:
        """Returns None if the row's condition does not hold."""
        job, question = self.attempt.job, self.attempt.question
        # A method that is bound to decline runs all the same, so that its reason is recorded.
        if not self.method.reason_to_decline(job, question) and not self.row.when(job, question):
            return None
        self.has_begun = True
        self._condition_seconds = self.fiber.seconds_so_far
        self.attempt.preparation_seconds += self._condition_seconds
        return self.method.run(self.attempt)

    def claim(self, share: float, head_start: float = 0) -> float:
        """Its time used divided by its share; the lowest runs next. A finished condition's time is not counted."""
        if self.fiber.seconds and not self.has_begun:
            head_start = max(head_start, _CONDITION_HEAD_START)
        return self.fiber.claim(share, head_start + self._condition_seconds)

    def stop(self, limit: str | None = None) -> None:
        if self.outcome is None:
            self.outcome = self.method.outcome(self.attempt, "stopped", limit)
        self.fiber.close()

    def take_over(self, outcome: Outcome, seconds: float) -> None:
        """End with the outcome that a copy of this attempt has reached, after so many seconds in all."""
        self.outcome = outcome
        self.fiber.close()
        self.fiber.seconds = seconds
        self.attempt.statistics = outcome.statistics

    @property
    def failed_hint(self) -> str | None:
        """The name of a failed hint that this attempt uses. It then proves nothing, but may still find a solution."""
        return next((hint for hint in self.attempt.rests_on if hint in self.attempt.job.failed_hints), None)

    @property
    def bound(self) -> float:
        """The lower bound that it has proved."""
        return 0 if self.failed_hint else self.attempt.statistics.bound

    @property
    def has_estimates_from_rules(self) -> bool:
        """Whether it searches with pattern databases."""
        return self.method.needs_rules and self.method.algorithm in ("astar", "idastar", "bfhs")

    @property
    def is_running(self) -> bool:
        return self.outcome is None

    @property
    def has_answered(self) -> bool:
        return self.outcome is not None and self.outcome.status == "answered"

    @property
    def has_declined(self) -> bool:
        return self.outcome is not None and self.outcome.status == "declined"

    @property
    def has_declined_costs(self) -> bool:
        """Whether it declined only because its method counts moves, which says nothing about the other methods."""
        return self.outcome is not None and self.outcome.reason == COUNTS_MOVES

    def __str__(self) -> str:
        """Its line in `--explain`."""
        method = self.method
        subject = f"{method.engine} {method.algorithm}, which {self.row.reason}"
        return f"{subject}: {self.fiber.seconds:.2f} s, {self._ending()}."

    def _ending(self) -> str:
        outcome = self.outcome
        if self.failed_hint:
            route = outcome.route if outcome else None
            found = f"found a solution of {printable(route.distance)}" if route else "found no solution"
            return f"{found}, and proved nothing, as the {self.failed_hint} failed a check"
        if self.attempt.best:
            return f"found a solution of {printable(self.attempt.best.distance)}"
        if self.has_answered:
            if self.attempt.question.kind != "solution" or self.bound == inf:
                return "answered"
            return f"proved at least {printable(self.bound)}" if self.bound else "gave up"
        if outcome and self.has_declined:
            return f"declined, as {outcome.reason}"
        progress = f"proved at least {printable(self.bound)}" if self.bound else "did not finish"
        return f"{progress}, and ran out of memory" if outcome and outcome.limit == "memory" else progress
