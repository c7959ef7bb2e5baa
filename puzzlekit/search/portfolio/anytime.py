"""Finds a solution soon, and ever better ones until a limit, while an exact search raises the lower bound.

The seekers of `seekers.py` take turns with the race of `race.py`, and with the tracing that both need. The job keeps
the best solution. A seeker's share of the time depends on how its own best solution compares with those of the others.
"""

from collections.abc import Callable
from functools import partial
from math import inf
from time import perf_counter
from typing import NamedTuple

import attrs

from puzzlekit.model.costs import cheaper, units
from puzzlekit.search.job import Job
from puzzlekit.search.method import Outcome, Question
from puzzlekit.search.native.runtime import kernel_cache
from puzzlekit.search.portfolio.race import Race
from puzzlekit.search.portfolio.runner import Runner
from puzzlekit.search.portfolio.seekers import SHORTENING, seekers_for
from puzzlekit.support.errors import EngineDeclined, LimitReached

# Shares of the time. Until there is a solution, each seeker has its row's share, which is usually 1.
_LEADING = 8  # for the seeker with the best solution
_CLOSE = 2
_FAR_BEHIND = 0.1
_SUPERSEDED = 0.05  # for shortening in Python, while it also runs in machine code
_SHORTENING = 0.7
_EXACT = 1
_EXACT_IF_HOPEFUL = 8  # once its bound is close to the best solution, or the seekers have had their chance
_TRACING = 6

_CLOSE_RATIO = 1.15  # of two costs
_EXACT_HEAD_START = 0.06  # seconds, in which a small puzzle gets its minimum
_SEEKERS_CHANCE = 3.0  # seconds
_SECONDS_BEFORE_BUILDING = 1.0  # on a machine that has no kernels yet, so that a small puzzle starts no compiler
_NAP_SECONDS = 0.005


class _Bid(NamedTuple):
    claim: float
    take_turn: Callable[[], None]


class Anytime:
    """One search for a solution.

    Args:
        keeps_improving: if false, it ends at the first solution, and no exact search runs.

    """

    def __init__(self, job: Job, question: Question, engine: str, algorithm: str, *, keeps_improving: bool) -> None:
        self._job = job
        self._budget = job.budget
        self._keeps_improving = keeps_improving
        rows = seekers_for(engine, algorithm, shortens=keeps_improving)
        self._seekers = [Runner(row, job, question) for row in rows]
        self._race = Race(job, attrs.evolve(question, kind="route"), engine, "auto", shares_time=True)
        self._runs_exact_search = algorithm == "auto"
        self._exact_seconds = 0.0
        self._virtual_seconds: dict[object, float] = {}  # each bidder's time over its share, as in stride scheduling
        self._began = perf_counter()
        self._kernels_seem_stored = kernel_cache.seems_stored()
        self._history: list[str] = []
        self._limit: str | None = None

    def run(self) -> None:
        """Raises EngineDeclined if every method declines."""
        try:
            with self._budget.enforced():
                while not self._is_settled and (bids := self._bids()) is not None:
                    if bids:
                        min(bids, key=lambda bid: bid.claim).take_turn()
                    else:
                        self._budget.sleep(_NAP_SECONDS)
                    if not self._budget.seconds_left:
                        raise LimitReached("seconds")
        except LimitReached as stop:
            self._limit = stop.limit
        finally:
            self._race.stop(self._limit)
            for seeker in self._seekers:
                seeker.stop()
        begun = [seeker for seeker in self._seekers if seeker.has_begun]
        has_searched = self._exact_seconds or self._job.solution or not all(seeker.has_declined for seeker in begun)
        if not has_searched and not self._limit:
            raise self._refusal(begun)

    @property
    def _bound(self) -> float:
        """The highest bound that may prove a solution optimal."""
        return max([self._race.checked_bound, *(seeker.bound for seeker in self._seekers)], key=units)

    @property
    def _is_settled(self) -> bool:
        solution = self._job.solution
        if solution and not self._keeps_improving:
            return True
        return self._race.has_answer or not cheaper(self._bound, solution.distance if solution else inf)

    # Whose turn it is

    def _bids(self) -> list[_Bid] | None:
        """The bids of all that could run now. None if nothing is left to run, now or later."""
        job = self._job
        running = [seeker for seeker in self._seekers if seeker.is_running]
        if not job.solution:
            running = [seeker for seeker in running if seeker.method.algorithm != SHORTENING]
        if not running and not self._runs_exact_search:
            return None
        bids = []
        if self._runs_exact_search:
            claim = self._virtual_seconds.get(self._race, 0) if self._exact_seconds > _EXACT_HEAD_START else -inf
            bids.append(_Bid(claim, self._run_exact_search))
        may_build = self._kernels_seem_stored or perf_counter() - self._began > _SECONDS_BEFORE_BUILDING
        for seeker in running:
            if seeker.method.needs_rules and not job.was_traced:
                bids.append(_Bid(self._virtual_seconds.get(job, 0), self._trace))
            elif seeker.fiber.wakes_at <= perf_counter() and (may_build or not seeker.method.needs_kernels):
                bids.append(_Bid(self._claim(seeker), partial(self._run_seeker, seeker)))
        return bids

    def _claim(self, seeker: Runner) -> float:
        head_start = seeker.row.head_start
        if seeker.fiber.seconds < head_start and (not self._job.solution or seeker.method.algorithm == SHORTENING):
            return -1 + seeker.fiber.seconds / head_start // 0.25 * 0.1
        return self._virtual_seconds.setdefault(seeker, min(self._virtual_seconds.values(), default=0))

    def _charge(self, bidder: object, seconds: float, share: float) -> None:
        self._virtual_seconds[bidder] = self._virtual_seconds.get(bidder, 0) + seconds / share

    def _share(self, seeker: Runner) -> float:
        if seeker.method.algorithm == SHORTENING:
            is_superseded = any(
                rival.method.algorithm == SHORTENING and rival.attempt.statistics.states and rival.is_running
                for rival in self._seekers
                if rival.method.needs_kernels and rival is not seeker
            )
            return _SUPERSEDED if is_superseded else _SHORTENING
        leader = self._finder
        if leader is None or not leader.attempt.best:
            return seeker.row.share
        best, own = leader.attempt.best, seeker.attempt.best
        if seeker is leader:
            return _LEADING
        if own is None and seeker.fiber.seconds < seeker.row.head_start:
            return _LEADING
        return _CLOSE if own and own.distance <= _CLOSE_RATIO * float(best.distance) else _FAR_BEHIND

    @property
    def _finder(self) -> Runner | None:
        """The seeker with the best solution before any shortening. Machine code wins a tie."""
        finders = [seeker for seeker in self._seekers if seeker.method.algorithm != SHORTENING]
        costs = {seeker: units(seeker.attempt.best.distance) for seeker in finders if seeker.attempt.best}
        return min(costs, key=lambda seeker: (costs[seeker], not seeker.method.needs_kernels), default=None)

    def _trace(self) -> None:
        began = perf_counter()
        self._race.trace_for_a_turn()
        self._charge(self._job, perf_counter() - began, _TRACING)

    def _run_exact_search(self) -> None:
        began = perf_counter()
        self._runs_exact_search = self._race.take_turn()
        seconds = perf_counter() - began
        solution = self._job.solution
        if solution:
            is_hopeful = solution.distance <= _CLOSE_RATIO * float(self._race.bound)
        else:
            is_hopeful = began - self._began > _SEEKERS_CHANCE
        self._exact_seconds += seconds
        self._charge(self._race, seconds, _EXACT_IF_HOPEFUL if is_hopeful else _EXACT)

    def _run_seeker(self, seeker: Runner) -> None:
        solution, seconds_before = self._job.solution, seeker.fiber.seconds
        seeker.fiber.take_turn()
        self._charge(seeker, seeker.fiber.seconds - seconds_before, self._share(seeker))
        self._budget.states = sum(rival.attempt.statistics.states for rival in self._seekers)
        if solution is None and self._job.solution:
            self._history.append(f"The first solution came after {self._budget.seconds:.2f} s.")
        if not seeker.fiber.finished:
            return
        seeker.outcome = seeker.fiber.result
        if not seeker.has_begun:  # its condition does not hold
            self._seekers.remove(seeker)
        elif seeker.outcome and seeker.outcome.limit == "seconds":
            raise LimitReached("seconds")

    def outcome(self) -> Outcome:
        """The outcome of the exact search, if that has answered. Otherwise the job has the best solution.

        The outcome's bound is then the highest that was proved, and is infinite if there is no solution.
        """
        limit = self._limit
        begun = [seeker for seeker in self._seekers if seeker.has_begun]
        exact = self._race.outcome(None if self._race.has_answer else limit)
        lines = [*exact.explanation, *map(str, begun), *self._history]
        if self._race.has_answer:
            return attrs.evolve(exact, explanation=tuple(lines))
        refuter = next((seeker for seeker in begun if seeker.bound == inf), None)
        searched = [seeker for seeker in begun if not seeker.has_declined and not exact.engine]
        reported = refuter or self._finder or next(iter(searched), None)
        outcome = reported.outcome if reported and reported.outcome else exact
        if self._is_settled:
            limit = None
        elif not limit and not self._runs_exact_search:
            ended = [exact, *(seeker.outcome for seeker in begun)]
            limit = next((ending.limit for ending in ended if ending and ending.limit), None)
        bound, rests_on = self._bound, ()
        if cheaper(bound, exact.statistics.bound) and self._is_usable(exact):
            bound, rests_on = exact.statistics.bound, exact.rests_on
        return attrs.evolve(
            outcome,
            status="stopped",
            limit=limit,
            reason=outcome.reason if refuter else None,
            statistics=attrs.evolve(outcome.statistics, bound=bound),
            rests_on=rests_on,
            explanation=(*lines, *(outcome.explanation if outcome is not exact else ())),
        )

    def _is_usable(self, exact: Outcome) -> bool:
        """Whether the unfinished exact search's bound may be reported. It must not prove a solution optimal."""
        solution = self._job.solution
        has_failed_hint = any(hint in self._job.failed_hints for hint in exact.rests_on)
        return not has_failed_hint and cheaper(exact.statistics.bound, solution.distance if solution else inf)

    def _refusal(self, declined: list[Runner]) -> EngineDeclined:
        name = self._job.task.name
        if not declined:
            return EngineDeclined(f"That algorithm has nothing to work with in {name}. Leave the algorithm out.")
        seeker = declined[-1]
        assert seeker.outcome
        method = seeker.method
        return EngineDeclined(
            f"The {method.engine} engine cannot run {method.algorithm} on {name}: {seeker.outcome.reason}."
        )
