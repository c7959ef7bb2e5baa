"""Shares the time between a plain puzzle's own code and its rules, which have to be traced first.

The searches on the code are one *side*, and tracing with the searches on rules is the other. One side is *favoured*,
and the other gets a small share. So a class loses little if it gets no rules, or if they turn out not to help.

1. The code runs alone, until it would be compiled. Tracing then gets a short start, as most classes need no more.
   A setback ends that start.
2. Until tracing ends, the code is favoured.
3. The rules are then favoured, unless the code has a hint or the rules are slow to evaluate.
4. Either side takes the favour from the other by getting further in spite of its small share.
"""

from collections.abc import Sequence
from time import perf_counter

from puzzlekit.search.job import Job
from puzzlekit.search.method import Question
from puzzlekit.search.portfolio.pace import Pace
from puzzlekit.search.portfolio.runner import Runner
from puzzlekit.search.portfolio.shares import layers_are_many_and_narrow

_SMALL_SHARE = 0.1
_SHARE_OF_TRACING = 0.07  # less, as its start has delayed the code already
_SHARE_IF_DEEP = 0.85  # for tracing, as no search of such a space keeps up with a decision diagram

# In seconds
_BEFORE_TRACING = 0.5  # that the code searches alone, unless it is compiled sooner
_TRACING_START = 0.3
_RULES_START = 1.0  # in which favoured rules often answer, so that the code need not be compiled at all


class Sides:
    """The decisions for one race. `pace` is None if the code runs only as machine code."""

    def __init__(self, job: Job, question: Question, pace: Pace | None) -> None:
        self._job = job
        self._question = question
        self._pace = pace
        self._may_trace = False
        self._has_had_tracing_start = False
        self._has_had_rules_start = False
        self._credit = 0.0  # the seconds that the rules' side is owed
        self._last_turn: tuple[float, float] | None = None  # when it began, and the credit that each second earns

    def allowed(self, ready: Sequence[Runner], runners: Sequence[Runner]) -> list[Runner]:
        """Those of the ready runners that may bid for the next turn. They are all on one side."""
        now = perf_counter()
        if self._last_turn:
            began, rate = self._last_turn
            self._credit += rate * (now - began)
        self._last_turn = None
        on_rules = [runner for runner in ready if runner.method.needs_rules]
        on_code = [runner for runner in ready if not runner.method.needs_rules]
        if self._pace:
            self._pace.give_way_to(on_rules)
            on_code = self._pace.allowed(on_code)
        if not (on_rules and on_code):
            return on_rules or on_code
        self._grant_starts(on_code, runners)
        if not self._may_trace:
            return on_code
        for waiting, other in (on_code, on_rules), (on_rules, on_code):
            if all(runner.fiber.wakes_at > now for runner in waiting):
                return other
        share = self._share_of_rules(runners)
        is_rules_turn = self._credit > 0
        # The credit grows at the rules' share, and falls by one for each second in which the rules run.
        self._last_turn = now, share - 1 if is_rules_turn else share
        return on_rules if is_rules_turn else on_code

    def end_tracing_start(self) -> None:
        """Tracing has met a setback, so its short start will not be enough."""
        self._has_had_tracing_start = True
        self._credit = min(self._credit, 0)

    def _grant_starts(self, on_code: Sequence[Runner], runners: Sequence[Runner]) -> None:
        searched = sum(runner.fiber.seconds - runner.attempt.preparation_seconds for runner in runners)
        if self._pace is None:
            self._may_trace |= searched > _BEFORE_TRACING and any(r.attempt.runs_compiled_code for r in runners)
        else:
            would_compile = any(runner.method.compiles for runner in on_code) and not self._pace.has_machine_code
            self._may_trace |= would_compile or searched > _BEFORE_TRACING or self._job.was_traced
            if would_compile and not self._has_had_tracing_start:
                self._has_had_tracing_start = True
                self._credit += _TRACING_START
        if self._job.was_traced and not self._has_had_rules_start:
            self._has_had_rules_start = True
            may_answer_soon = self._prefers_rules(runners) or layers_are_many_and_narrow(runners)
            self._credit = _RULES_START if may_answer_soon else 0

    def _prefers_rules(self, runners: Sequence[Runner]) -> bool:
        has_hint = any(runner.method.hint and runner.is_running and not runner.failed_hint for runner in runners)
        return not has_hint and self._job.obstacle is None and self._job.rules().is_light

    def _share_of_rules(self, runners: Sequence[Runner]) -> float:
        if not self._job.was_traced:
            return _SHARE_IF_DEEP if layers_are_many_and_narrow(runners) else _SHARE_OF_TRACING
        running = [runner for runner in runners if runner.is_running]
        by_rules = self._progress([runner for runner in running if runner.method.needs_rules])
        if self._prefers_rules(runners):
            is_favoured = by_rules >= self._progress([runner for runner in running if runner.method.compiles])
            is_favoured |= layers_are_many_and_narrow(runners)
        else:
            is_favoured = by_rules > self._progress([runner for runner in running if not runner.method.needs_rules])
        return 1 - _SMALL_SHARE if is_favoured else _SMALL_SHARE

    def _progress(self, runners: Sequence[Runner]) -> float:
        if self._question.kind == "route":
            return max((runner.bound for runner in runners), default=0)
        return max((runner.attempt.statistics.states for runner in runners), default=0)
