"""The graph that a search in Python walks: that of the puzzle's own states, or that of the codes of its rules."""

import gc
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any, Final

from puzzlekit.model.puzzle import State
from puzzlekit.model.validation import PRECAUTION_SECONDS, could_mutate, mutation_error, vetted_successors
from puzzlekit.search.method import Attempt
from puzzlekit.support.breadth_first import RESIZE_BYTES, Successors
from puzzlekit.support.errors import EngineDeclined
from puzzlekit.support.object_graph import collector_paused

NO_GOAL: Final[Any] = object()
BURST = 4096  # a search calls `tick` after so many new states at the latest, as one state may have endless successors
_CHECK_SECONDS = 0.005  # the aim for the time between calls of `check`
_SPOT_CHECK_GAP = 64  # the fewest expansions before a state's successors are computed twice, and between two such


class PythonSpace:
    """The start, the successors and the goal test for one attempt.

    A search calls `check` after every `stride` expansions. Doing that work for each state would slow it down.

    Attributes:
        goal: the state that `is_goal` compares with, or NO_GOAL if the test is any other.
        decode: turns a state of this space into the puzzle's own object.
        expanded: the states that have been expanded since the last `check`. The search adds each one before it
            generates the successors, so that an error can name the state.
    """

    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt
        self._puzzle = attempt.task.puzzle
        self._budget = attempt.budget
        self.start = attempt.question.start
        self.successors: Successors = attempt.task.successors
        self.is_goal: Callable[[Any], bool] = attempt.task.is_goal
        self.goal = attempt.task.goal if attempt.task.has_goal_state else NO_GOAL
        self.decode: Callable[[Any], State] = lambda state: state
        if attempt.source == "rules":
            self._use_rules()
        self.expanded: list[Any] = []
        self.stride = 1
        self._controls_collector = False
        self._next_spot_check = _SPOT_CHECK_GAP
        self._checked_at = perf_counter()

    def _use_rules(self) -> None:
        """Rules are quicker than `apply`, which has to be called for the illegal moves too."""
        rules = self._attempt.job.rules()
        if rules.faults or rules.goals is None:
            raise EngineDeclined("its code raises in some states, or is_goal does not trace")
        self.start = rules.encode(self.start)
        self.decode = rules.decode
        self.goal = NO_GOAL
        self.is_goal = rules.is_goal
        self.successors = lambda code: enumerate(rules.successors(code))

    def check(self, known: Collection[Any]) -> None:
        """Count the newly expanded states, tick the budget, and look for mistakes in the puzzle's class.

        `known` holds every state that the search has met.
        """
        statistics, expanded = self._attempt.statistics, self.expanded
        statistics.expanded += len(expanded)
        if perf_counter() - self._checked_at < _CHECK_SECONDS:
            self.stride = max(self.stride, 2 * len(expanded))
        else:
            self.stride = max(self.stride // 2, 1)
        # A state that was changed in place is no longer found under its hash.
        if expanded and could_mutate(expanded[-1]) and not all(map(known.__contains__, expanded)):
            raise mutation_error(self._puzzle)
        if expanded and statistics.expanded > self._next_spot_check:
            self._next_spot_check = statistics.expanded + max(statistics.expanded // 8, _SPOT_CHECK_GAP)
            vetted_successors(self._puzzle, self.decode(expanded[-1]), PRECAUTION_SECONDS)
        expanded.clear()
        self.tick(known)
        self._checked_at = perf_counter()

    def tick(self, known: Collection[Any]) -> None:
        """Tick the budget. This may be called in the middle of an expansion."""
        self._budget.states = len(known)
        if self._attempt.never_freed == []:
            self._attempt.never_freed.append(known)
        if self._controls_collector:
            gc.collect(0)
            gc.enable()  # for the other searches, which take their turns inside `tick`
        self._budget.tick(len(known) * RESIZE_BYTES)
        if self._controls_collector:
            gc.disable()

    @contextmanager
    def searching(self) -> Iterator[None]:
        """Wraps a search's loop. If the loop fails, this names the puzzle's mistake, such as an unhashable state.

        It also turns the garbage collector off, which would scan all the stored states again and again. `tick`
        collects the young garbage instead.
        """
        self._controls_collector = gc.isenabled()
        with collector_paused():
            try:
                yield
            except (TypeError, ValueError):
                if self.expanded:
                    vetted_successors(self._puzzle, self.decode(self.expanded[-1]))
                raise
            finally:
                self._controls_collector = False  # or a later `tick` would leave the collector off
