"""Gives out the turns on a puzzle's own code, so that `auto` is never much slower than one search in Python.

That one search is the *lead*: the search with a hint if there is one, and otherwise the blind one. Its *twin* is the
same search in machine code. Preparing the twin takes about half a second of this process's time, may be in vain, and
is followed by a search from scratch. No search can tell how long it has left, so that time cannot be taken from the
lead without making some searches half as slow again. Hence:

1. The lead runs alone at first.
2. If it goes on, a *stand-in* continues it on another core (see `stand_in.py`), and this process prepares the twin.
   Where there can be no stand-in, the lead runs alone for longer, and the twin then gets a bounded allowance.
3. A twin that is faster than Python keeps the turn. Once it has overtaken the lead, the stand-in is dismissed.
4. If the twin fails, the lead goes on here. The stand-in stays until its advantage is a small part of the time spent.
"""

from collections.abc import Sequence
from contextlib import suppress
from time import perf_counter
from typing import TYPE_CHECKING

from puzzlekit.search.job import Job
from puzzlekit.search.method import Question
from puzzlekit.search.native.runtime import kernel_cache
from puzzlekit.search.portfolio.runner import Runner
from puzzlekit.support.caching import cached_property
from puzzlekit.support.limits import machine

if TYPE_CHECKING:  # a short search needs none of its imports
    from puzzlekit.search.portfolio.stand_in import StandIn

_PREPARATION_SECONDS = 0.5  # typical, for imports, sampling, the compiler's front end and the audits
_SIDE_SHARE = 0.05  # of the lead's time, which may be lost for good
_LONG_SHOT_SHARE = 0.02  # of the lead's time, for a blind search in machine code that is behind it

# How long the lead runs alone, in seconds
_BEFORE_KEPT_CODE = 0.015  # starting that costs about as much
_BEFORE_COMPILING = 0.15  # if the compiler is loaded
_BEFORE_LOADING = _PREPARATION_SECONDS  # sooner, the 0.1 s that a stand-in costs would be a large part of the time
_BEFORE_PAUSING = 2 * _PREPARATION_SECONDS  # without a stand-in
_PER_FORKED_BYTE = 0.2 / (1 << 30)  # ten times what copying the process takes

# How long a twin that is not yet faster than Python may keep the turn, in seconds
_ALLOWANCE = 3 * _PREPARATION_SECONDS  # enough to be recompiled twice
_ALLOWANCE_WITH_STAND_IN = 10.0

_LEAST_GAIN = 1.25  # the factor by which a twin must be faster than Python
_TRIAL_SECONDS = 0.006  # of CPU time for a blind search, so that the answer for a tiny puzzle rests on no hint
SHORT_TURN = 0.004  # seconds


class Pace:
    """The decisions for one race. It must be closed.

    Attributes:
        wants_short_turn: whether the runner that was last allowed should have a `SHORT_TURN`.
        has_lost_twin: whether the lead has no twin, or none any more.
    """

    def __init__(self, job: Job, question: Question, *, may_fork: bool) -> None:
        self._job = job
        self._may_fork = may_fork
        self._question = question
        self._stand_in: StandIn | None = None
        # Its stand-in has given up. So its code prints or the like, which machine code cannot do, or it will soon fail.
        self._abandoned_lead: Runner | None = None
        self._overtaken_by: set[Runner] = set()
        self._began = perf_counter()
        self.wants_short_turn = False
        self.has_lost_twin = False

    def close(self) -> None:
        if self._stand_in:
            self._stand_in.close()
            self._stand_in = None

    def collect_answer(self) -> bool:
        """Whether the stand-in has answered. Its runner then has the outcome."""
        stand_in = self._stand_in
        if stand_in is None or not stand_in.has_ended():
            return False
        self.close()
        if stand_in.runner.is_running and not stand_in.runner.failed_hint and stand_in.hand_over():
            return True
        self._abandoned_lead = stand_in.runner
        return False

    def allowed(self, ready: Sequence[Runner]) -> list[Runner]:
        """Those of the runners that may bid for the next turn."""
        self.wants_short_turn = False
        on_code = [runner for runner in ready if not runner.method.needs_rules]
        in_python = [runner for runner in on_code if not runner.method.compiles]
        sound = [runner for runner in in_python if not runner.failed_hint]
        lead = max(sound, key=lambda runner: runner.method.hint is not None, default=None)
        if self._stand_in and self._stand_in.runner is not lead:
            self.close()
        if lead is None or any(runner.method.needs_rules for runner in ready):
            return list(ready)
        for runner in sound:
            if lead.method.hint and not runner.method.hint and runner.fiber.cpu_seconds < _TRIAL_SECONDS:
                self.wants_short_turn = True
                return [runner]

        # A search whose hint has failed keeps a small share, as it may find a solution for an upper bound.
        python_side = [runner for runner in in_python if runner.method.hint == lead.method.hint or runner.failed_hint]
        compiled = [runner for runner in on_code if runner.method.compiles and not runner.failed_hint]
        twin = next((runner for runner in compiled if runner.method.hint == lead.method.hint), None)
        self.has_lost_twin = twin is None
        if twin and self._may_run(twin, lead):
            is_waiting = twin.fiber.wakes_at > perf_counter()  # for LLVM, which a stand-in leaves only one core
            self.wants_short_turn = self._stand_in is not None  # so that its answer is noticed soon
            return python_side if is_waiting and not self._stand_in else [twin]
        self._review_stand_in()
        blind = next((runner for runner in compiled if not runner.method.hint), None)
        if blind and not twin and lead.method.hint:
            return self._with_blind_search(python_side, lead, blind)
        return python_side

    def _with_blind_search(self, python_side: list[Runner], lead: Runner, blind: Runner) -> list[Runner]:
        """If only the hint does not compile, a blind search in machine code may yet beat a weak hint in Python."""
        if self._stand_in or lead.fiber.seconds < _BEFORE_PAUSING:
            return python_side
        if blind.bound > lead.bound:
            return [*python_side, blind]
        is_due = blind.fiber.seconds < _LONG_SHOT_SHARE * lead.fiber.seconds
        return [blind] if is_due and blind.fiber.wakes_at <= perf_counter() else python_side

    # The twin

    def _may_run(self, twin: Runner, lead: Runner) -> bool:
        if not twin.fiber.seconds:
            return self._begin_if_due(lead)
        worth = _worth(twin, lead)
        if self._is_ahead(twin, lead):
            self._overtaken_by.add(twin)
        if twin in self._overtaken_by:
            self.close()
            return True
        if worth > _LEAST_GAIN * (twin.fiber.seconds - twin.attempt.preparation_seconds) > 0:
            return True
        if self._stand_in and self._stand_in.age < _ALLOWANCE_WITH_STAND_IN:
            return True
        allowance = 0 if lead is self._abandoned_lead else _ALLOWANCE
        return twin.fiber.seconds < allowance + _SIDE_SHARE * lead.fiber.seconds

    def _is_ahead(self, runner: Runner, lead: Runner) -> bool:
        progress = lead.fiber.seconds + (self._stand_in.advantage if self._stand_in else 0)
        return _worth(runner, lead) > progress + _PREPARATION_SECONDS  # the margin covers a twin's audits

    def give_way_to(self, on_rules: Sequence[Runner]) -> None:
        """Dismiss the stand-in for good, if one of these searches on rules has overtaken its blind search."""
        lead = self._stand_in.runner if self._stand_in else None
        if lead and not lead.method.hint and any(self._is_ahead(runner, lead) for runner in on_rules):
            self._suits_stand_in = False
            self.close()

    def has_overtaken(self, runner: Runner) -> bool:
        return runner in self._overtaken_by

    def _begin_if_due(self, lead: Runner) -> bool:
        """Whether the lead has run alone for long enough. It then gets its stand-in, if it can have one."""
        if self._stand_in:  # tracing has taken the turns since then
            return True
        seconds = lead.fiber.seconds
        if seconds < _BEFORE_KEPT_CODE:
            self.wants_short_turn = kernel_cache.is_loaded()
            return False
        if not self.has_machine_code:
            if seconds < (_BEFORE_COMPILING if kernel_cache.is_loaded() else _BEFORE_LOADING):
                return False
            if seconds < _BEFORE_PAUSING and not self._can_have_stand_in(seconds):
                return False
        if self._can_have_stand_in(seconds) and not self._stand_in:
            from puzzlekit.search.portfolio.stand_in import StandIn

            with suppress(OSError):
                self._stand_in = StandIn(lead)
                if not self.has_machine_code:
                    self._stand_in.use_spare_time()
        return True

    @cached_property
    def has_machine_code(self) -> bool:
        if not kernel_cache.is_loaded():
            return False
        from puzzlekit.search.native.spaces import kept_code

        return kept_code.has_machine_code(self._job)

    # The stand-in

    def _can_have_stand_in(self, seconds: float) -> bool:
        is_repaid = seconds > _PER_FORKED_BYTE * machine.resident_bytes()
        return self._may_fork and is_repaid and self._suits_stand_in and machine.has_idle_core()

    @cached_property
    def _suits_stand_in(self) -> bool:
        """Only a route or a count is quick to send back. And the first build of the kernels needs the other core."""
        from puzzlekit.support.forks import can_fork

        return self._question.kind in ("route", "layers") and can_fork(self._job.budget) and kernel_cache.seems_stored()

    def _review_stand_in(self) -> None:
        """While the lead runs here as well, dismiss the stand-in if it has little to offer, or is in the way."""
        stand_in = self._stand_in
        if stand_in is None:
            return
        # On a busy machine the two wait for a core. The copy goes once the waiting exceeds its advantage.
        is_in_the_way = stand_in.original_wait > stand_in.advantage
        if is_in_the_way or stand_in.advantage < _SIDE_SHARE * (perf_counter() - self._began):
            self.close()


def _worth(runner: Runner, lead: Runner) -> float:
    """What the runner has searched, in seconds of the lead's search."""
    return runner.attempt.statistics.expanded * lead.fiber.seconds / max(lead.attempt.statistics.expanded, 1)
