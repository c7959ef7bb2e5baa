"""Work that takes turns on one thread. It is paused inside `Budget.tick`, so an algorithm is a plain loop."""

from collections.abc import Callable
from contextvars import copy_context
from math import inf
from time import perf_counter, thread_time
from typing import Any

from greenlet import getcurrent, greenlet

from puzzlekit.engines.budget import Budget

TURN_SECONDS = 0.025
LEAST_SHARE = 0.1  # so that work which was misjudged still gets to show it


class Fiber:
    """It must be closed, unless it has finished."""

    def __init__(self, work: Callable[[], Any], budget: Budget) -> None:
        self._greenlet, self._budget = greenlet(work), budget
        self._greenlet.gr_context = copy_context()  # which holds, say, the precision of decimals
        self.result: Any = None
        self.forecast: float | None = None  # the seconds that it expects to need yet
        self.wakes_at = self.turn_ends = self._turn_began = 0.0
        self.seconds = 0.0  # of its finished turns
        self.cpu_seconds = 0.0  # likewise, of this thread

    @property
    def finished(self) -> bool:
        return self._greenlet.dead

    @property
    def seconds_so_far(self) -> float:
        """During its turn."""
        return self.seconds + perf_counter() - self._turn_began

    def take_turn(self) -> None:
        """Run until the turn is over, or the work is. What the work raises is raised here."""
        outer, self._budget.fiber = self._budget.fiber, self
        self._greenlet.parent, self._turn_began = getcurrent(), perf_counter()
        self.turn_ends = self._turn_began + TURN_SECONDS
        cpu_began = thread_time()
        try:
            self.result = self._greenlet.switch()
        finally:
            self._budget.fiber, self.seconds = outer, self.seconds_so_far
            self.cpu_seconds += thread_time() - cpu_began

    def pause(self) -> None:
        assert self._greenlet.parent is not None
        self._greenlet.parent.switch()

    def close(self) -> None:
        if not self.finished:
            self._greenlet.parent = getcurrent()
            self._greenlet.throw()

    def claim(self, share: float, head_start: float = 0) -> float:
        """The fiber with the lowest claim has the next turn, so that over time each gets its share."""
        return max(0, self.seconds + TURN_SECONDS - head_start) / share if share else inf
