"""Decides whether a compiled search goes on as it is, has its code recompiled, or is given up.

An *exit* is a return from machine code to Python: a trap, or a lookup that missed. Exits are counted by their cause.
If they cost too much time, the frequent causes are added to the compiler's feedback, and the code is recompiled. If
there is nothing to add, and plain Python would be faster, the search declines and names the most frequent cause.
"""

from collections import Counter
from collections.abc import Callable
from time import thread_time

from puzzlekit.jit.driver.audit import Auditor
from puzzlekit.jit.driver.program import JitProgram
from puzzlekit.jit.lowering.lookup_misses import Lookup
from puzzlekit.jit.runtime.context import Trap
from puzzlekit.support.errors import EngineDeclined

_MOST_RECOMPILATIONS = 6  # after which the remedies of traps are not applied
# Values of a tuple or record that is coded whole. Each new one misses in every table that it is a key of.
_MOST_CODED_VALUES = 1000  # with more, it is taken apart early
_SURELY_FEW_VALUES = 64  # with more, it is taken apart before the search is given up
# CPU seconds spent in the fallback, within one profile
_SECONDS_BEFORE_REVIEW = 0.4
_SECONDS_BEFORE_GIVING_UP = 0.8
_SECONDS_PER_PROFILE = 2.0  # a new profile then begins, so that a good start cannot hide a slow phase


class ExitProfile:
    """The exits from machine code during one stretch of a search, and the time that they took.

    Attributes:
        counts: the number of exits for each cause.
        fallback_seconds: the CPU time that Python spent on the exits, without the audits.
        pool_is_full: whether a value found no room in the pool, the domain of the members of all sets.
        expanded_before: the number of states that the search had expanded when the profile began.
        began: the thread's CPU time when the profile began.
    """

    def __init__(self, expanded_before: int = 0) -> None:
        self.counts: Counter[Trap | Lookup] = Counter()
        self.fallback_seconds = 0.0
        self.pool_is_full = False
        self.expanded_before = expanded_before
        self.began = thread_time()
        self._traps: dict[tuple[Lookup | Trap, str], Trap] = {}

    def trap_for(self, failure: Lookup | Trap, reason: str, remedy: Callable[[], object] | None = None) -> Trap:
        """Return a trap at the failure's line. Equal arguments give the same trap, so that its exits add up."""
        return self._traps.setdefault((failure, reason), Trap(reason, failure.place, remedy))


class RecompilationPolicy:
    """The policy for one search. The fallback records its exits in `profile`."""

    def __init__(self, program: JitProgram, auditor: Auditor) -> None:
        self._program = program
        self._auditor = auditor
        self.profile = ExitProfile()

    def start_profile(self, expanded: int = 0) -> None:
        self.profile = ExitProfile(expanded)

    def review(self, expanded: int) -> None:
        """Recompile, or raise EngineDeclined, if the exits cost too much. `expanded` counts the search's states."""
        profile = self.profile
        spent = profile.fallback_seconds
        if spent > _SECONDS_BEFORE_REVIEW / 4:
            self._program.take_parts_apart(_MOST_CODED_VALUES)
        if spent < _SECONDS_BEFORE_REVIEW and not profile.pool_is_full:
            return
        plain_python_seconds = (expanded - profile.expanded_before) * self._program.sample.seconds_per_state
        is_most_of_the_time = spent > max(_SECONDS_PER_PROFILE, (thread_time() - profile.began) / 2)
        is_costly = spent > plain_python_seconds / 4 or is_most_of_the_time
        least_exits = max(max(profile.counts.values()) / 4, 1)  # one line, inlined many times, makes many causes
        if (is_costly or profile.pool_is_full) and self.recompile(least_exits):
            self._auditor.check_new_code()
            self._program.is_warmed_up = True
            self.start_profile(expanded)
        elif spent > max(plain_python_seconds, _SECONDS_BEFORE_GIVING_UP):
            self._program.take_parts_apart(_SURELY_FEW_VALUES)
            raise self.refusal()
        elif spent > _SECONDS_PER_PROFILE:
            self.start_profile(expanded)

    def recompile(self, least_exits: float) -> bool:
        """Add each cause of at least this many exits to the feedback. Recompile and return True if that changed it."""
        program = self._program
        feedback_before = repr(program.feedback)
        if self.profile.pool_is_full:
            program.widen(program.context.pool)
        for cause, count in self.profile.counts.items():
            if count >= least_exits:
                self._add_feedback(cause)
        if repr(program.feedback) == feedback_before:
            return False
        program.recompilations += 1
        program.is_warmed_up = False  # the search may be abandoned before the new code is audited
        try:
            program.recompile()
        except EngineDeclined:
            raise self.refusal() from None
        return True

    def _add_feedback(self, cause: Trap | Lookup) -> None:
        if isinstance(cause, Lookup):
            if cause.key_words > 1 or cause.has_integer_key:
                self._program.feedback.native.update(cause.sites)  # compute the result in place of looking it up
                self._program.feedback.has_outgrown_sample = True
        elif cause.remedy and self._program.recompilations < _MOST_RECOMPILATIONS:
            cause.remedy()

    def refusal(self) -> EngineDeclined:
        """Return the error that gives up the search. It names the most frequent cause of exits."""
        cause, _ = self.profile.counts.most_common(1)[0]
        trap = cause if isinstance(cause, Trap) else Trap(cause.reason_for_misses(), cause.place)
        return EngineDeclined(self._program.describe(trap))
