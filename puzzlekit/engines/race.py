"""Runs the rows of the schedule in turns, until one answers or the limits stop them all."""

from collections.abc import Iterator
from contextlib import suppress
from math import exp, log
from time import perf_counter
from typing import Any
from weakref import WeakKeyDictionary

import attrs

from puzzlekit.engines.compiled.runtime import kernel_cache
from puzzlekit.engines.fibers import LEAST_SHARE, Fiber
from puzzlekit.engines.hints.predecessors import InventedStep
from puzzlekit.engines.job import Job
from puzzlekit.engines.method import Attempt, Method, Outcome, Question
from puzzlekit.engines.schedule import Row, rows_for
from puzzlekit.model.costs import units
from puzzlekit.model.errors import EngineDeclined, LimitReached
from puzzlekit.model.text import printable

_TRACING_SHARE, _GREATEST_SHARE = 1.5, 4.0
_TRACING_HEAD_START = 0.15  # seconds
_CONDITION_HEAD_START = 0.4  # seconds that a row's condition may run on, once it has had a turn
_SECONDS_BEFORE_COMPILING = 0.6  # so that a small puzzle starts no compiler
_SLOW_TRACING = 0.5  # CPU seconds, after which the puzzle's own code is compiled too
_SUPERSEDED_SHARE = 0.02  # of a search in Python, while the same runs as machine code
_DISCREDITED_SHARE = 0.09  # of a search whose hint has failed. It is below LEAST_SHARE, so it may lose its memory.
_OUTRUN_HEAD_START = 0.25  # of its own, that a try keeps while estimates have proved more
_LEAST_SAMPLE = 200  # states, from which to judge the shape of the layers
_WORTH_TELLING = 0.005  # seconds; less would print as 0.00
_HOPELESS = 1000  # times the seconds spent so far, as a forecast

_prepared: WeakKeyDictionary[type, Method] = WeakKeyDictionary()  # a class's last winner, if that keeps its tables


class _Try:
    def __init__(self, row: Row, job: Job, question: Question) -> None:
        self.row, self.method, self.attempt = row, row.method, Attempt(job, question, row.method.source)
        self.fiber = Fiber(self._work, job.budget)
        self.outcome: Outcome | None = None
        self.has_begun, self.bytes = False, 0
        self.condition_seconds = 0.0

    def _work(self) -> Outcome | None:
        """None if the row's condition does not hold. That may take long to find out, so it is done in turns too."""
        job, question = self.attempt.job, self.attempt.question
        if not (self.method.reason_to_decline(job, question) or self.row.when(job, question)):
            return None
        self.has_begun = True
        self.condition_seconds = self.fiber.seconds_so_far
        self.attempt.preparation_seconds += self.condition_seconds
        return self.method.run(self.attempt)

    def claim(self, share: float, head_start: float = 0) -> float:
        """The time that its condition takes is not charged to its search."""
        if self.fiber.seconds and not self.has_begun:
            head_start = max(head_start, _CONDITION_HEAD_START)
        return self.fiber.claim(share, head_start + self.condition_seconds)

    @property
    def failed_hint(self) -> str | None:
        """The name of a failed hint that this attempt uses. It then proves nothing, but may still find a solution."""
        return next((hint for hint in self.attempt.rests_on if hint in self.attempt.job.failed_hints), None)

    @property
    def bound(self) -> float:
        return 0 if self.failed_hint else self.attempt.statistics.bound

    @property
    def has_answered(self) -> bool:
        return self.outcome is not None and self.outcome.status == "answered"

    @property
    def has_declined(self) -> bool:
        return self.outcome is not None and self.outcome.status == "declined"

    @property
    def merit(self) -> tuple[Any, ...]:
        """A sort key: the attempt with the greatest gives the race's outcome. One that has no bound sorts last."""
        is_informative = self.has_answered or self.bound or (self.outcome and self.outcome.limit)
        return bool(is_informative), not self.failed_hint, self.has_answered, units(self.bound)

    def stop(self, limit: str | None) -> None:
        self.outcome = self.outcome or self.method.outcome(self.attempt, "stopped", limit)
        self.fiber.close()

    def __str__(self) -> str:
        ending = f"got to {self.bound}" if self.bound else "did not finish"
        if self.failed_hint:
            route = self.outcome and self.outcome.route
            found = f"found a solution of {printable(route.distance)}" if route else "found no solution"
            ending = f"{found}, and proved nothing, as the {self.failed_hint} failed a check"
        elif self.has_answered:
            ending = "answered"
        elif self.outcome and self.outcome.status == "declined":
            ending = f"declined, as {self.outcome.reason}"
        elif self.outcome and self.outcome.limit == "memory":
            ending += ", and ran out of memory"
        return f"{self.method.engine} {self.method.algorithm} {self.row.reason}: {self.fiber.seconds:.2f} s, {ending}."


def answer(job: Job, question: Question, engine: str = "auto", algorithm: str = "auto") -> Outcome:
    """A limit gives the outcome of the try that got furthest. Raises EngineDeclined if every try declines."""
    return _Race(job, question, engine, algorithm).run()


class _Race:
    def __init__(self, job: Job, question: Question, engine: str, algorithm: str) -> None:
        self._job, self._budget, self._question = job, job.budget, question
        self._engine, self._algorithm = engine, algorithm
        self._failed_hint_count = len(job.failed_hints)  # when the rows were last chosen
        self._choosing = 0.0  # seconds that went into the conditions of rows which did not apply
        rows = rows_for(job, question, engine, algorithm)
        self._winners: list[object] = job.kept("winners", None, list)  # of the job's earlier questions
        favourite = self._winners[-1] if self._winners else _prepared.get(type(job.puzzle))
        rows.sort(key=lambda row: row.method != favourite)
        self._tries = [_Try(row, job, question) for row in rows]
        self._tracing = Fiber(self._trace, job.budget)
        self._began = perf_counter()
        self._ran_out = False  # whether the main try has, of memory

    def _trace(self) -> None:
        with suppress(EngineDeclined):
            self._job.rules()

    @property
    def _live(self) -> list[_Try]:
        return [one for one in self._tries if one.outcome is None]

    @property
    def _seconds(self) -> float:
        return perf_counter() - self._began

    def run(self) -> Outcome:
        limit = None
        try:
            with self._budget.enforced():
                while (claims := list(self._claims())) and not self._step(claims):
                    self._allow_for_failed_hints()
                    self._advise()
        except LimitReached as stop:
            limit = stop.limit
        finally:
            self._tracing.close()
            for one in self._tries:
                one.stop(limit)
        return self._result(limit)

    def _claims(self) -> Iterator[tuple[float, Fiber, _Try | None]]:
        """Of all that could have the next turn."""
        live = [one for one in self._live if one.row.waits_for is None or self._wait_is_over(one)]
        in_python = any(not one.method.needs_rules and not one.method.compiles for one in live)
        patient = in_python and self._seconds < _SECONDS_BEFORE_COMPILING and not kernel_cache.seems_stored()
        is_deep = self._is_deep()
        for one in live:
            if one.method.needs_rules and not self._job.was_traced:
                yield self._tracing.claim(_TRACING_SHARE, _TRACING_HEAD_START), self._tracing, None
            elif patient and one.method.needs_kernels:
                continue
            elif is_deep:  # then the head starts, which are for wide searches, lapse
                yield one.claim(max(self._share(one), one.row.if_deep)), one.fiber, one
            else:
                head_start = one.row.head_start * (_OUTRUN_HEAD_START if self._guided_leader(one) else 1)
                yield one.claim(self._share(one), head_start), one.fiber, one

    def _guided_leader(self, one: _Try) -> _Try | None:
        """The search with growing tables, if it has proved more than this one, which has no estimates."""
        leaders = (other for other in self._live if other.row.keeps_tables and other.bound > one.bound)
        return None if one.method.hint == "heuristic" else next(leaders, None)

    def _is_deep(self) -> bool:
        """Whether the layers are, on average, no wider than they are many, as where solutions are recursive."""
        furthest = max(self._tries, key=lambda one: 0 if one.row.keeps_tables else one.bound)  # estimates skip layers
        return _LEAST_SAMPLE < furthest.attempt.statistics.states <= furthest.bound**2

    def _wait_is_over(self, one: _Try) -> bool:
        if one.row.waits_for == "memory":
            return self._ran_out
        if one.row.waits_for == "tracing":
            if one.has_begun or (self._tracing.cpu_seconds > _SLOW_TRACING and not self._job.was_traced):
                return True
            return bool(self._job.obstacle) or all(other.has_declined for other in self._tries if other.row.is_main)
        return all(other.has_declined for other in self._tries if other.row.waits_for in (None, "tracing"))

    def _share(self, one: _Try) -> float:
        twins = (other for other in self._live if other.method.algorithm == one.method.algorithm)
        if one.method.engine == "python" and any(other.attempt.runs_compiled_code for other in twins):
            return _SUPERSEDED_SHARE
        if one.failed_hint:
            return _DISCREDITED_SHARE
        if (forecast := one.fiber.forecast) is not None:
            # Half of what it expects to need is spent on the others first, in case one of them finishes sooner.
            others = self._seconds - one.fiber.seconds
            return min(max(2 * others / max(forecast, 1e-3), LEAST_SHARE), _GREATEST_SHARE)
        if one.row.is_main and (leader := self._guided_leader(one)):
            # The states that it would need to catch up, if they go on growing as they have, against the leader's.
            needed = log(max(one.attempt.statistics.states, 2)) * leader.bound / max(one.bound, 1)
            return max(exp(min(log(leader.attempt.statistics.states + 1) - needed, 0)), LEAST_SHARE)
        return one.row.behind if self._is_behind(one) and one.row.behind < one.row.share else one.row.share

    def _is_behind(self, one: _Try) -> bool:
        """A main try is behind only a search by estimates: the rest go on only until it overtakes them."""
        rivals = [other for other in self._live if not (one.row.is_main and other.row.behind < LEAST_SHARE)]
        return any(other.bound > one.bound for other in rivals)

    def _step(self, claims: list[tuple[float, Fiber, _Try | None]]) -> bool:
        """Give one turn. True if that answered the question."""
        awake = [claim for claim in claims if claim[1].wakes_at <= perf_counter()]
        if not awake:
            self._budget.sleep(0.02)
            return False
        _, fiber, one = min(awake, key=lambda claim: claim[0])
        if one is None:
            fiber.take_turn()
            return False
        if one.row.waits_for == "memory" and not one.has_begun:
            sound = [other for other in self._tries if not (other.attempt.rests_on or other.has_declined)]
            one.attempt.statistics.bound = max(other.bound for other in sound)
        self._take_turn(one)
        if not fiber.finished:
            self._make_room()
            return False
        if not one.has_begun:
            self._tries.remove(one)
            self._choosing += fiber.seconds
            return False
        one.outcome = outcome = one.outcome or fiber.result
        if outcome.limit == "seconds":
            raise LimitReached("seconds")
        if outcome.limit == "memory":
            self._after_running_out(one)
        if one.has_answered and one.failed_hint:
            for other in self._live:
                if other.method.hint == one.failed_hint:
                    other.stop(None)
        return one.has_answered and not one.failed_hint

    def _take_turn(self, one: _Try) -> None:
        before = self._budget.used()
        try:
            one.fiber.take_turn()
        except InventedStep as error:
            if self._algorithm != "auto":
                raise
            self._job.reject_hint("predecessors", str(error))
            one.outcome = one.method.outcome(one.attempt, "answered")
        one.bytes += self._budget.used() - before

    def _allow_for_failed_hints(self) -> None:
        """If another hint has failed, add the methods that a puzzle without it gets. Running attempts go on."""
        if self._failed_hint_count == len(self._job.failed_hints):
            return
        self._failed_hint_count = len(self._job.failed_hints)
        for row in rows_for(self._job, self._question, self._engine, self._algorithm):
            same = next((one for one in self._tries if (one.method, one.row.reason) == (row.method, row.reason)), None)
            if same:
                same.row = row
            else:
                self._tries.append(_Try(row, self._job, self._question))

    def _make_room(self) -> None:
        """Once memory is half full, those that are far behind give theirs up."""
        if len(self._live) > 1 and self._budget.used() > self._budget.room():
            for one in self._live:
                is_needed = one.row.is_main or (one.row.is_lean and not one.failed_hint)
                if not is_needed and one.has_begun and self._share(one) < LEAST_SHARE:
                    one.stop(None)

    def _after_running_out(self, stopped: _Try) -> None:
        if stopped.row.is_main:
            self._ran_out = True
            for one in self._live:
                hopeless = (one.fiber.forecast or 0) > _HOPELESS * self._seconds
                if hopeless or (not one.row.is_lean and one.bound <= stopped.bound):
                    one.stop(None)
        elif stopped.row.is_lean and not self._ran_out and any(one.bytes > stopped.bytes for one in self._live):
            self._tries.append(_Try(attrs.evolve(stopped.row, waits_for="memory"), self._job, self._question))

    def _advise(self) -> None:
        """Tell the user, once, what keeps the search slow."""
        task, obstacle = self._job.task, self._job.obstacle
        if self._engine != "auto" or self._ran_out:
            return
        if self._job.may_have_rules and obstacle:
            self._job.note(
                f"{task.name} gets no symmetry, estimates or diagrams, as {obstacle}. See 'Tracing' in the manual."
            )
        is_fast = any(one.method.needs_kernels and (one.has_begun or not one.row.waits_for) for one in self._live)
        reasons = [
            one.outcome.reason for one in self._tries if one.method.compiles and one.outcome and one.has_declined
        ]
        if reasons and not is_fast:
            self._job.note(
                f"{task.name} runs on the slower python engine, as {reasons[0]}. See 'Compiling' in the manual."
            )

    def _result(self, limit: str | None) -> Outcome:
        tried = [(one, one.outcome) for one in self._tries if one.has_begun and one.outcome]
        searched = [(one, outcome) for one, outcome in tried if outcome.status != "declined"]
        if not searched and not limit:
            one, outcome = max(
                tried, key=lambda pair: (pair[0].row.is_main and not self._job.obstacle, pair[0].method.compiles)
            )
            method, name = one.method, self._job.task.name
            raise EngineDeclined(
                f"The {method.engine} engine cannot run {method.algorithm} on {name}: {outcome.reason}."
            )
        story = [f"Tracing the rules: {self._tracing.seconds:.2f} s."] if self._tracing.seconds else []
        choosing = self._choosing + sum(one.fiber.seconds for one in self._tries if not one.has_begun)
        if choosing >= _WORTH_TELLING:
            story.append(f"Finding out which methods apply: {choosing:.2f} s.")
        story += [str(one) for one, _ in tried if len(self._tries) > 1]
        if not searched:
            return Outcome(status="stopped", limit=limit, explanation=tuple(story))
        best, outcome = max(searched, key=lambda pair: pair[0].merit)
        if limit or outcome.status != "answered":  # even an answer, as the work behind it may have been interrupted
            limit = limit or "memory"
            outcome = attrs.evolve(outcome, status="stopped", limit=limit, route=None, table=None, graph=None)
        elif not best.failed_hint:
            self._winners.append(best.method)
            _prepared.pop(type(self._job.puzzle), None)
            if best.row.keeps_tables:
                _prepared[type(self._job.puzzle)] = best.method
        seconds = best.fiber.seconds - best.attempt.preparation_seconds
        return attrs.evolve(outcome, explanation=(*story, *outcome.explanation), seconds=seconds)
