"""Finds a solution soon, and ever better ones until a limit, while an exact search raises the lower bound.

The seekers of `seekers.py` take turns with the race of `race.py`, and with the tracing that both need. The job keeps
the best solution. A seeker's share of the time depends on how its own best solution compares with those of the others.

If a plain puzzle is slow to trace, the seekers begin on observed rules (see `frontends/observed/`). They start again on
the traced rules only if those arrive before any of them has found a solution.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from math import inf
from time import perf_counter
from typing import NamedTuple

import attrs

from puzzlekit.model.costs import cheaper, units
from puzzlekit.search.job import Job
from puzzlekit.search.method import Outcome, Question
from puzzlekit.search.native.runtime import kernel_cache
from puzzlekit.search.observed_job import ObservedJob, observed_job
from puzzlekit.search.portfolio.race import Race
from puzzlekit.search.portfolio.registry import PYTHON_ANYTIME
from puzzlekit.search.portfolio.runner import Runner
from puzzlekit.search.portfolio.seekers import LOWER_BOUND, SHORTENING, seekers_for
from puzzlekit.support.errors import EngineDeclined, InternalError, LimitReached
from puzzlekit.support.limits.fibers import Fiber
from puzzlekit.support.text import printable

# Shares of the time. Until there is a solution, a seeker has its row's share, times _LEADING_SHARE in its head start.
_LEADING_SHARE = 8  # for the seeker with the best solution, and for an exact search whose bound is close to that
_CLOSE_SHARE = 2  # for a seeker whose solution is close to the best
_FAR_BEHIND_SHARE = 0.1
_SUPERSEDED_SHARE = 0.05  # for shortening in Python, while it also runs in machine code
_SHORTENING_SHARE = 0.7
_EXACT_SHARE = 0.7
_EXACT_SHARE_WITHOUT_SOLUTION = 4  # once the seekers have had their chance
_OBSERVING_SHARE = 64
_TRACING_SHARE = 16
_TRACING_SHARE_FOR_BOUNDS = 1.5  # once there is a solution, or there are observed rules to find one on

_CLOSE_RATIO = Fraction(115, 100)  # of two costs
_EXACT_HEAD_START = 0.06  # seconds, in which a small puzzle gets its minimum
_TRACING_HEAD_START = 0.2  # seconds, after which the moves are observed
_SEEKERS_CHANCE = 3.0  # seconds
_SECONDS_BEFORE_BUILDING = 1.0  # on a machine that has no kernels yet, so that a small puzzle starts no compiler
_NAP_SECONDS = 0.005


class _Bid(NamedTuple):
    """The lowest claim gets the next turn."""

    claim: float
    take_turn: Callable[[], None]


class Anytime:
    """One search for a solution. Unless it `keeps_improving`, it ends at the first."""

    def __init__(self, job: Job, question: Question, engine: str, algorithm: str, *, keeps_improving: bool) -> None:
        self._job = job
        self._budget = job.budget
        self._question = question
        self._keeps_improving = keeps_improving
        rows = seekers_for(engine, algorithm, shortens=keeps_improving)
        self._seekers = [Runner(row, job, question) for row in rows]
        self._new_race = partial(Race, job, attrs.evolve(question, kind="route"), engine, "auto", shares_time=True)
        self._race = self._new_race()
        self._runs_exact_search = algorithm == "auto"
        self._observing = Fiber(partial(observed_job, job), job.budget)
        self._may_observe = not job.declares_rules and not job.task.is_interpreted
        self._is_on_observed_rules = False
        self._seconds: dict[str, float] = dict.fromkeys(["exact", "tracing"], 0.0)
        self._virtual_seconds: dict[object, float] = {}  # each bidder's time over its share, as in stride scheduling
        self._last_claim = 0.0  # that won a turn
        self._began = perf_counter()
        self._kernels_seem_stored = kernel_cache.seems_stored()
        self._history: list[str] = []
        self._has_noted_a_solution = False
        self._limit: str | None = None

    def run(self) -> None:
        """Raises EngineDeclined if every method declines."""
        try:
            with self._budget.enforced():
                while not self._is_settled and self._has_work:
                    self._give_turn()
        except LimitReached as stop:
            self._limit = stop.limit
        finally:
            self._observing.close()
            self._race.stop(self._limit)
            for seeker in self._seekers:
                seeker.stop()
        begun = [seeker for seeker in self._seekers if seeker.has_begun and _finds_solutions(seeker)]
        has_searched = self._seconds["exact"] or self._job.solution or not all(seeker.has_declined for seeker in begun)
        if not has_searched and not self._limit:
            raise self._refusal(begun)

    @property
    def _bound(self) -> float:
        """The highest bound that may prove a solution optimal."""
        bounds = [seeker.bound for seeker in self._seekers if seeker.attempt.job is self._job]
        return max([self._race.checked_bound, *bounds], key=units)

    @property
    def _is_settled(self) -> bool:
        solution = self._job.solution
        if solution and not self._keeps_improving:
            return True
        return self._race.has_answer or not cheaper(self._bound, solution.distance if solution else inf)

    @property
    def _active(self) -> list[Runner]:
        """The running seekers, without those that wait for a solution to shorten."""
        running = [seeker for seeker in self._seekers if seeker.is_running]
        return running if self._job.solution else [seeker for seeker in running if not _shortens(seeker)]

    @property
    def _has_work(self) -> bool:
        may_start_again = self._is_on_observed_rules and not self._job.was_traced and not self._job.solution
        return self._runs_exact_search or bool(self._active) or may_start_again

    # Whose turn it is

    def _give_turn(self) -> None:
        if self._job.solution and not self._has_noted_a_solution:
            self._has_noted_a_solution = True
            self._history.append(f"The first solution came after {self._budget.seconds:.2f} s.")
        if not self._budget.seconds_left:
            raise LimitReached("seconds")
        bid = min(self._bids(), key=lambda bid: bid.claim, default=None)
        if bid:
            bid.take_turn()
        else:
            self._budget.sleep(_NAP_SECONDS)
        job = self._job
        if self._is_on_observed_rules and job.was_traced and not job.obstacle_to_rules("route", self._question.start):
            self._is_on_observed_rules = False
            if not any(seeker.attempt.best for seeker in self._seekers if seeker.attempt.job is not job):
                self._start_again_on(job)

    def _bids(self) -> Iterator[_Bid]:
        job, now = self._job, perf_counter()
        if self._runs_exact_search:
            has_head_start = self._seconds["exact"] < _EXACT_HEAD_START
            yield _Bid(-inf if has_head_start else self._claim("exact"), self._run_exact_search)
        wants_rules = any(seeker.method.needs_rules and not seeker.has_begun for seeker in self._active)
        lacks_rules = not job.was_traced or job.obstacle_to_rules("route", self._question.start)
        is_tracing_slow = job.was_traced or self._seconds["tracing"] > _TRACING_HEAD_START
        if self._may_observe and wants_rules and lacks_rules and is_tracing_slow:
            yield _Bid(self._claim("observing"), self._observe)
        if not job.was_traced and (wants_rules or self._is_on_observed_rules):
            yield _Bid(self._claim("tracing"), self._trace)
        may_build = self._kernels_seem_stored or now - self._began > _SECONDS_BEFORE_BUILDING
        awaits_observation = self._may_observe and lacks_rules
        for seeker in self._active:
            has_its_input = not seeker.method.needs_rules or (seeker.attempt.job.was_traced and not awaits_observation)
            if has_its_input and seeker.fiber.wakes_at <= now and (may_build or not seeker.method.needs_kernels):
                yield _Bid(self._claim(seeker), partial(self._run_seeker, seeker))

    def _claim(self, bidder: object) -> float:
        """A newcomer begins level with the others, so that it is not owed the time before it could run."""
        return self._virtual_seconds.setdefault(bidder, self._last_claim)

    def _charge(self, bidder: object, seconds: float, share: float) -> None:
        self._last_claim = self._claim(bidder)
        self._virtual_seconds[bidder] += seconds / share

    def _share(self, seeker: Runner) -> float:
        if _shortens(seeker):
            rivals = (rival for rival in self._active if _shortens(rival) and rival.method.needs_kernels)
            is_superseded = any(rival is not seeker and rival.attempt.statistics.states for rival in rivals)
            return _SUPERSEDED_SHARE if is_superseded else _SHORTENING_SHARE
        leader, own = self._leader, seeker.attempt.best
        if seeker is leader:
            return _LEADING_SHARE
        if own is None and seeker.fiber.seconds < seeker.row.head_start:
            return _LEADING_SHARE * seeker.row.share
        if leader is None or leader.attempt.best is None:
            return seeker.row.share
        is_close = own is not None and units(own.distance) <= _CLOSE_RATIO * units(leader.attempt.best.distance)
        return _CLOSE_SHARE if is_close else _FAR_BEHIND_SHARE

    @property
    def _leader(self) -> Runner | None:
        """The seeker with the best solution before any shortening. Machine code wins a tie."""
        rivals = [seeker for seeker in self._seekers if not _shortens(seeker)]
        costs = {seeker: units(seeker.attempt.best.distance) for seeker in rivals if seeker.attempt.best}
        return min(costs, key=lambda seeker: (costs[seeker], not seeker.method.needs_kernels), default=None)

    # The turns

    def _observe(self) -> None:
        seconds_before = self._observing.seconds
        self._observing.take_turn()
        self._charge("observing", self._observing.seconds - seconds_before, _OBSERVING_SHARE)
        if not self._observing.finished:
            return
        self._may_observe = False
        if self._observing.result:
            self._history.append(f"Guessing rules from the moves that were observed: {self._observing.seconds:.2f} s.")
            self._is_on_observed_rules = True
            self._start_again_on(self._observing.result)

    def _start_again_on(self, job: Job) -> None:
        """Give another job's rules to the seekers that need some."""
        for number, seeker in enumerate(self._seekers):
            if seeker.method.needs_rules and not seeker.row.needs_traced_rules:
                seeker.stop()
                self._seekers[number] = Runner(seeker.row, job, attrs.evolve(self._question, start=job.task.start))

    def _trace(self) -> None:
        began = perf_counter()
        self._race.trace_for_a_turn()
        seconds = perf_counter() - began
        self._seconds["tracing"] += seconds
        is_seeking = any(isinstance(seeker.attempt.job, ObservedJob) for seeker in self._active)
        is_refuted = any(seeker.bound == inf for seeker in self._seekers)  # which only traced rules can confirm
        is_urgent = is_refuted or not (self._job.solution or is_seeking)
        has_head_start = self._seconds["tracing"] < _TRACING_HEAD_START
        self._charge("tracing", seconds, _TRACING_SHARE if is_urgent or has_head_start else _TRACING_SHARE_FOR_BOUNDS)

    def _run_exact_search(self) -> None:
        began = perf_counter()
        self._runs_exact_search = self._race.take_turn()
        if self._race.has_answer:
            self._check_exact_answer()
        seconds = perf_counter() - began
        self._seconds["exact"] += seconds
        self._charge("exact", seconds, self._exact_share())

    def _exact_share(self) -> float:
        if solution := self._job.solution:
            is_close = units(solution.distance) <= _CLOSE_RATIO * units(self._race.bound)
            return _LEADING_SHARE if is_close else _EXACT_SHARE
        seekers_seconds = sum(seeker.fiber.seconds for seeker in self._seekers)
        return _EXACT_SHARE_WITHOUT_SOLUTION if seekers_seconds > _SEEKERS_CHANCE else _EXACT_SHARE

    def _check_exact_answer(self) -> None:
        """If a seeker has done better than the supposed minimum, a hint is wrong. The race then starts again."""
        job, solution = self._job, self._job.solution
        self._race.stop(None)
        exact = self._race.outcome(None)
        if solution is None or not cheaper(solution.distance, exact.route.distance if exact.route else inf):
            return
        if not exact.rests_on:
            raise InternalError(f"The {exact.engine} engine missed a solution of {printable(solution.distance)}.")
        for hint in exact.rests_on:
            job.reject_hint(hint, f"A search with {job.task.name}.{hint} missed a solution of {job.budget.best}.")
        self._race = self._new_race()
        self._runs_exact_search = True

    def _run_seeker(self, seeker: Runner) -> None:
        seconds_before = seeker.fiber.seconds
        seeker.fiber.take_turn()
        self._charge(seeker, seeker.fiber.seconds - seconds_before, self._share(seeker))
        self._budget.states = sum(rival.attempt.statistics.states for rival in self._seekers)
        if not seeker.fiber.finished:
            return
        seeker.outcome = seeker.fiber.result
        if not seeker.has_begun:  # its condition does not hold
            self._seekers.remove(seeker)
        elif seeker.outcome and seeker.outcome.limit == "seconds":
            raise LimitReached("seconds")

    # The result

    def outcome(self) -> Outcome:
        """The outcome of the exact search, if that has answered. Otherwise the job has the best solution.

        The outcome's bound is then the highest that was proved, and is infinite if there is no solution.
        """
        begun = [seeker for seeker in self._seekers if seeker.has_begun]
        exact = self._race.outcome(None if self._race.has_answer else self._limit)
        lines = (*exact.explanation, *map(str, begun), *self._history)
        if self._race.has_answer:
            return attrs.evolve(exact, explanation=lines)
        refuter = next((seeker for seeker in begun if seeker.bound == inf and seeker.attempt.job is self._job), None)
        searched = [
            seeker for seeker in filter(_finds_solutions, begun) if not seeker.has_declined and not exact.engine
        ]
        reported = refuter or self._leader or next(iter(searched), None)
        outcome = reported.outcome if reported and reported.outcome else exact
        bound = self._bound
        rests_on: tuple[str, ...] = ()
        for unchecked_bound, hints in (exact.statistics.bound, exact.rests_on), (self._estimate(), ("heuristic",)):
            if cheaper(bound, unchecked_bound) and self._is_usable(unchecked_bound, hints):
                bound, rests_on = unchecked_bound, hints
        return attrs.evolve(
            outcome,
            status="stopped",
            limit=None if self._is_settled else self._limit or self._memory_limit(exact),
            reason=outcome.reason if refuter else None,
            statistics=attrs.evolve(outcome.statistics, bound=bound),
            rests_on=rests_on,
            explanation=(*lines, *outcome.explanation),
        )

    def _memory_limit(self, exact: Outcome) -> str | None:
        """The limit that ended the last of the searches, if they have all ended before the time was up."""
        if self._has_work:
            return None
        endings = [exact, *(seeker.outcome for seeker in self._seekers)]
        return next((ending.limit for ending in endings if ending and ending.limit), None)

    def _estimate(self) -> float:
        """The heuristic's value at the start, if a search has followed the heuristic and so has checked it."""
        seekers = (seeker for seeker in self._seekers if seeker.method is PYTHON_ANYTIME)
        is_checked = "heuristic" not in self._job.failed_hints and any(seeker.has_begun for seeker in seekers)
        estimate = self._job.task.estimate(self._question.start) if is_checked else 0
        return estimate if self._job.task.has_costs or estimate == inf else int(estimate)

    def _is_usable(self, bound: float, hints: tuple[str, ...]) -> bool:
        """Whether a bound whose checks are unfinished may be reported. It must not prove a solution optimal."""
        solution = self._job.solution
        has_failed_hint = any(hint in self._job.failed_hints for hint in hints)
        return not has_failed_hint and cheaper(bound, solution.distance if solution else inf)

    def _refusal(self, declined: list[Runner]) -> EngineDeclined:
        name = self._job.own_task.name
        if not declined or not declined[-1].outcome:
            needs = "a heuristic or rules, or for shortening, --quick and a solver's solution"
            return EngineDeclined(f"That algorithm cannot take {name}: it needs {needs}. Leave the algorithm out.")
        method, reason = declined[-1].method, declined[-1].outcome.reason
        return EngineDeclined(f"The {method.engine} engine cannot run {method.algorithm} on {name}: {reason}.")


def _finds_solutions(seeker: Runner) -> bool:
    return not _shortens(seeker) and seeker.row is not LOWER_BOUND


def _shortens(seeker: Runner) -> bool:
    return seeker.method.algorithm == SHORTENING
