"""Lets several searches take turns on one thread.

Each search runs in a fiber, which is a greenlet. `Budget.tick` pauses the fiber when its turn is over, so an algorithm
is written as a plain loop.
"""

from collections.abc import Callable
from contextvars import copy_context
from math import inf
from time import perf_counter, thread_time
from typing import Any

from greenlet import getcurrent, greenlet

from puzzlekit.support.limits.budget import Budget

TURN_SECONDS = 0.025
LEAST_SHARE = 0.1  # schedulers' usual floor on a share of the time, so that an underrated search can still finish


class Fiber:
    """A function that runs in turns. A fiber that has not finished must be closed."""

    def __init__(self, work: Callable[[], Any], budget: Budget) -> None:
        self._budget = budget
        self._greenlet = greenlet(work)
        self._greenlet.gr_context = copy_context()  # it inherits settings such as the precision of decimals
        self.result: Any = None
        self.forecast: float | None = None  # seconds that the work still needs, as told to `Budget.forecast`
        self.wakes_at = 0.0  # the `perf_counter` time at which its `Budget.sleep` ends
        self.turn_ends = 0.0  # the `perf_counter` time after which `Budget.tick` pauses it
        self._turn_began = 0.0
        self.seconds = 0.0  # the length of its finished turns
        self.cpu_seconds = 0.0  # this thread's CPU time in those turns

    @property
    def finished(self) -> bool:
        return self._greenlet.dead

    @property
    def is_current(self) -> bool:
        """Whether the caller is running on this fiber. Threads that its work starts are not, so cannot pause it."""
        return getcurrent() is self._greenlet

    @property
    def seconds_so_far(self) -> float:
        """The length of all its turns, including the present one. It is valid only during a turn."""
        return self.seconds + perf_counter() - self._turn_began

    def take_turn(self, seconds: float | None = None) -> None:
        """Runs the work until it ends or its turn does, by default a usual one. Its exceptions are raised here."""
        outer = self._budget.fiber
        self._budget.fiber = self
        self._greenlet.parent = getcurrent()
        self._turn_began = perf_counter()
        self.turn_ends = self._turn_began + (seconds or TURN_SECONDS)
        cpu_began = thread_time()
        try:
            self.result = self._greenlet.switch()
        finally:
            self._budget.fiber = outer
            self.seconds = self.seconds_so_far
            self.cpu_seconds += thread_time() - cpu_began

    def pause(self) -> None:
        """Called from inside the work: ends the turn, and returns when the next turn begins."""
        assert self._greenlet.parent is not None
        self._greenlet.parent.switch()

    def close(self) -> None:
        """Abandons unfinished work, and runs its `finally` clauses."""
        if not self.finished:
            self._greenlet.parent = getcurrent()
            self._greenlet.throw()

    def claim(self, share: float, head_start: float = 0) -> float:
        """Returns the fiber's virtual time after one more turn, as in stride scheduling. `head_start` is in seconds.

        If the fiber with the lowest claim always has the next turn, each fiber gets its share of the time.
        """
        return max(0, self.seconds + TURN_SECONDS - head_start) / share if share else inf
