"""The graphs that a search in Python can walk: the puzzle's own states, or the codes of its rules."""

import gc
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter
from typing import Any

from puzzlekit.engines.method import Attempt
from puzzlekit.model.breadth_first import RESIZE_BYTES, Successors
from puzzlekit.model.errors import EngineDeclined
from puzzlekit.model.puzzle import State
from puzzlekit.model.rules import holds
from puzzlekit.model.soundness import GLANCE_SECONDS, could_mutate, mutation_error, vetted_successors

BURST = 4096  # new states after which to check anyway, as one state may have endless successors
_CHECK_SECONDS = 0.002  # between looks at the budget


class PythonSpace:
    """The puzzle's own objects. A search calls `check` now and then, as doing so for each state would slow it down."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt, self._puzzle, self._budget = attempt, attempt.task.puzzle, attempt.budget
        self.start = self.expanding = attempt.question.start
        self.successors: Successors = self._puzzle.successors
        self.is_goal: Callable[[Any], bool] = attempt.task.is_goal
        self.decode: Callable[[Any], State] = lambda state: state
        self.stride = 1  # states to expand before the next check
        self._collects = False
        self._vet_at, self._checked = 64, perf_counter()

    def check(self, expanded: Sequence[Any], known: Collection[Any]) -> None:
        """Count these states, look at the budget, and watch for mistakes in the class."""
        statistics, is_quick = self._attempt.statistics, perf_counter() - self._checked < _CHECK_SECONDS
        statistics.expanded += len(expanded)
        self.stride = max(self.stride, 2 * len(expanded)) if is_quick else max(self.stride // 2, 1)
        if expanded and could_mutate(expanded[-1]) and not all(map(known.__contains__, expanded)):
            raise mutation_error(self._puzzle)
        if expanded and statistics.expanded > self._vet_at:  # a spot check, ever more rarely
            self._vet_at = statistics.expanded + statistics.expanded // 8
            vetted_successors(self._puzzle, self.decode(expanded[-1]), GLANCE_SECONDS)
        self._budget.states = len(known)
        if self._collects:
            gc.collect(0)
            gc.enable()  # for other searches, which take their turns in `tick`
        self._budget.tick(len(known) * RESIZE_BYTES)
        if self._collects:
            gc.disable()
        self._checked = perf_counter()

    @contextmanager
    def searching(self) -> Iterator[None]:
        """Names the mistake behind an error, such as a state that cannot be hashed.

        Meanwhile `check` collects only young garbage, as Python would scan all the stored states again and again.
        """
        self._collects = gc.isenabled()
        try:
            if self._collects:
                gc.disable()
            yield
        except (TypeError, ValueError):
            vetted_successors(self._puzzle, self.decode(self.expanding))
            raise
        finally:
            if self._collects:
                gc.enable()
            self._collects = False  # or a later `check` would leave the collector off


class PythonRuleSpace(PythonSpace):
    """Rules try only the moves that are legal, where `apply` is called for all."""

    def __init__(self, attempt: Attempt) -> None:
        super().__init__(attempt)
        rules = attempt.job.rules()
        if rules.faults or (goals := rules.goals) is None:
            raise EngineDeclined("its code raises in some states, or is_goal does not trace")
        self.start = self.expanding = rules.encode(self.start)
        self.decode = rules.decode
        self.is_goal = lambda code: any(holds(goal, code) for goal in goals)
        self.successors = lambda code: enumerate(rules.successors(code))
