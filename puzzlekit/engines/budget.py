"""The limits of one call, and how far its search has come."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf
from threading import Event, Lock, get_native_id
from time import perf_counter, process_time, sleep, thread_time
from typing import Any, TypeAlias

from puzzlekit.engines import machine, memory_accounts
from puzzlekit.engines.watchdog import Watchdog
from puzzlekit.model.errors import LimitReached, UsageError
from puzzlekit.model.progress import Progress

OnProgress: TypeAlias = Callable[[Progress], object]

MOST_THREADS = 1024
_DEFAULT_SHARE, _LARGEST_SHARE = 0.5, 0.9  # of the free memory
_POLL_SECONDS = 0.02
_REPORT_SECONDS = 0.2
_GRACE_SECONDS, _GRACE_BYTES = 0.4, 24 << 20  # past a limit, for work to stop by itself before it is interrupted
_LONGEST_STOP = 2.0  # seconds
_MOST_BYTES = 1 << 62  # more than any machine has, and an integer that C and SQLite can hold


class _Clock:
    """Stands still while the kernels are compiled, which counts against no limit of any call."""

    def __init__(self) -> None:
        # The seconds skipped before the last stop, and that stop's beginning and end. One value, for other threads.
        self._record = (0.0, 0.0, 0.0)
        self._stoppers = 0
        self._lock = Lock()
        self.was_stopped = Event()

    def _skipped_by(self, moment: float) -> float:
        earlier, began, ends = self._record
        return earlier + max(min(moment, ends) - began, 0)

    @property
    def skipped(self) -> float:
        return self._skipped_by(perf_counter())

    def now(self) -> float:
        moment = perf_counter()
        return moment - self._skipped_by(moment)

    @contextmanager
    def stopped(self) -> Iterator[None]:
        """Stop the clock for a short wait. It restarts by itself, since a paused search may never resume."""
        self._count_stoppers(+1)
        self.was_stopped.set()
        try:
            yield
        finally:
            self._count_stoppers(-1)

    def _count_stoppers(self, change: int) -> None:
        with self._lock:
            self._stoppers += change
            moment = perf_counter()
            ends = moment + _LONGEST_STOP if self._stoppers else moment
            self._record = (self._skipped_by(moment), moment, ends)


CLOCK = _Clock()


class _CpuCap:
    """On the CPU time of the process, or of the thread that made it."""

    def __init__(self, seconds: float, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._thread = get_native_id()
        self._deadline = clock() + seconds
        self._readings = (thread_time(), process_time())

    def is_passed(self, grace: float = 0.0) -> bool:
        if self._clock is not thread_time:
            return self._clock() > self._deadline + grace
        if get_native_id() == self._thread:
            self._readings = (thread_time(), process_time())
            return self._readings[0] > self._deadline + grace
        # The watchdog's thread has only a slow way to read this thread's clock, so it first tries an upper bound.
        own, whole = self._readings
        if own + process_time() - whole <= self._deadline + grace:
            return False
        return machine.thread_seconds(self._thread) > self._deadline + grace


def parse_bytes(size: int | str, name: str = "The memory limit") -> int:
    """A number of bytes from a number, or from text such as "2G" or "500 MiB"."""
    match = re.fullmatch(r"(\d{1,20}(?:\.\d*)?)\s*(?:([kmgt])i?)?b?", str(size).strip().lower())
    if not match or not float(match[1]):
        raise UsageError(f"{name} {size!r} is not a size. Write it like 500M or 2G.")
    return min(int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " ")), _MOST_BYTES)


class Budget:
    """Time since the call began, and memory that the call has added to the process since then."""

    def __init__(
        self,
        max_seconds: float | None = None,
        max_memory: int | str | None = None,
        threads: int | None = None,
        progress: OnProgress | None = None,
    ) -> None:
        if max_seconds is not None and not (isinstance(max_seconds, int | float) and max_seconds >= 0):
            raise UsageError(f"The time limit must be a number of seconds, 0 or more, not {max_seconds!r}.")
        if threads is not None and not (isinstance(threads, int) and 1 <= threads <= MOST_THREADS):
            raise UsageError(f"The number of threads must be from 1 to {MOST_THREADS}, not {threads!r}.")
        self._began = self._polled = self._reported = self._rebased = perf_counter()
        self._allowed = inf if max_seconds is None else max_seconds
        self.deadline = CLOCK.now() + self._allowed
        self.max_memory = None if max_memory is None else parse_bytes(max_memory)
        self._threads, self._progress = threads, progress
        self._cpu_caps: tuple[_CpuCap, ...] = ()
        self._account = memory_accounts.of_this_thread()
        self._baseline = self._account.read()
        self._cap = -1  # on this call's bytes; not yet measured
        self._ceiling = 0  # on the size of the whole process
        self.peak = 0
        self.states, self.depth = 0, 0  # of the search under way, for progress reports
        self.disk: int | None = None  # bytes; this and the rate are kept by a search on disk
        self.rate: float | None = None
        self.fiber: Any = None  # whose turn it is, where several searches take turns

    @property
    def threads(self) -> int:
        return self._threads or machine.cores()

    @property
    def seconds(self) -> float:
        return perf_counter() - self._began

    @property
    def own_seconds(self) -> float:
        """A clock that runs only during the turns of the work in hand."""
        return float(self.fiber.seconds_so_far) if self.fiber else self.seconds

    @property
    def seconds_left(self) -> float:
        return max(0.0, self.deadline - CLOCK.now())

    @property
    def is_timed(self) -> bool:
        return self._allowed < inf

    @property
    def has_company(self) -> bool:
        """Whether another thread of this process is searching too."""
        return self._account.has_company

    def used(self) -> int:
        return self._used_at(self._account.read())

    def _used_at(self, reading: memory_accounts.MemoryReading) -> int:
        """Leaves out what other threads' searches have added, or may have."""
        growth = reading.resident - self._baseline.resident
        by_others = reading.by_others - self._baseline.by_others
        shared = max(0, reading.shared - self._baseline.shared)
        used = max(0, growth - by_others - shared)
        self.peak = max(self.peak, used)
        if shared and 0 <= self._cap < 2 * (used + shared):
            self._account.wants_turns = True
        return used

    def room(self) -> int:
        """The bytes that may still be allocated."""
        reading = self._account.read()
        used = self._used_at(reading)
        if self._cap < 0:
            free = machine.free_bytes()
            self._cap = min(self.max_memory or used + int(free * _DEFAULT_SHARE), used + int(free * _LARGEST_SHARE))
            self._ceiling = reading.resident + int(free * _LARGEST_SHARE)
        return min(self._cap - used, self._ceiling - reading.resident)

    def rebase(self) -> None:
        """Count memory from now, as others in this process may have taken some since the last question."""
        if (now := perf_counter()) - self._rebased > _POLL_SECONDS:
            self._baseline, self._rebased, self._polled = self._account.read(), now, now

    def remeasure(self) -> None:
        """Look at the free memory again, after loading something that maps much of it."""
        self._cap = -1

    def reserve(self, size: int) -> None:
        if size > self.room():
            raise LimitReached("memory")

    def tick(self, headroom: int = 0) -> None:
        """End the work if it is over a limit, and pause it if its turn is over. Cheap enough for inner loops."""
        now = perf_counter()
        if self.fiber and now > self.fiber.turn_ends:
            self.fiber.pause()
            now = perf_counter()
        if now > self.deadline and CLOCK.now() > self.deadline:  # that clock is never ahead
            raise LimitReached("seconds")
        if now - self._polled > _POLL_SECONDS:
            self._account.wait_for_turn()
            self._polled = now = perf_counter()
            if any(cap.is_passed() for cap in self._cpu_caps):
                raise LimitReached("seconds")
            self.reserve(headroom)
            if self._progress and now - self._reported > _REPORT_SECONDS:
                self._reported = now
                self._progress(Progress(self.states, self.depth, self.seconds, disk=self.disk, rate=self.rate))

    def sleep(self, seconds: float) -> None:
        if self.fiber:
            self.fiber.wakes_at = perf_counter() + seconds
            self.fiber.pause()
        else:
            with self._account.waiting():
                sleep(seconds)

    def forecast(self, seconds: float | None) -> None:
        """Say how much longer the work in hand expects to take, which decides its share of the time."""
        if self.fiber:
            self.fiber.forecast = seconds

    def say(self, message: str, *, compiling: bool = False) -> None:
        if self._progress:
            self._progress(Progress(self.states, self.depth, self.seconds, message, compiling=compiling))

    def warn(self, message: str) -> None:
        """Say something that must not go unheard where nobody follows the progress."""
        if self._progress:
            self.say(message)
        else:
            warnings.warn(message, RuntimeWarning, stacklevel=2)

    def report(self, done: int, total: int) -> None:
        if self._progress:
            self._progress(Progress(0, 0, self.seconds, done=done, total=total))

    @contextmanager
    def at_most(self, seconds: float) -> Iterator[None]:
        """A tighter deadline for one attempt."""
        whole = self.deadline
        self.deadline = min(whole, CLOCK.now() + seconds)
        try:
            yield
        finally:
            self.deadline = whole

    @contextmanager
    def at_most_cpu(self, seconds: float, clock: Callable[[], float] = thread_time) -> Iterator[None]:
        """A cap of our own on one attempt. It counts this thread's CPU time, so that a busy machine gets as far."""
        outer = self._cpu_caps
        self._cpu_caps = (*outer, _CpuCap(seconds, clock))
        try:
            yield
        finally:
            self._cpu_caps = outer

    @contextmanager
    def enforced(self) -> Iterator[None]:
        """A block that ends in LimitReached soon after the present limits, even if nothing in it calls `tick`."""
        deadline, asked = self.deadline, self.max_memory
        cpu_caps = self._cpu_caps

        def limit_passed() -> str | None:
            if CLOCK.now() > deadline + _GRACE_SECONDS or any(cap.is_passed(_GRACE_SECONDS) for cap in cpu_caps):
                return "seconds"
            return "memory" if asked and self.used() > asked + max(asked // 10, _GRACE_BYTES) else None

        with self._account.opened(), Watchdog(limit_passed if deadline < inf or asked or cpu_caps else None):
            yield

    @contextmanager
    def renewed(self) -> Iterator[None]:
        """The time allowed at first, afresh, for a later question to a finished table."""
        whole, began = self.deadline, self._began
        self._began, self.deadline = perf_counter(), CLOCK.now() + self._allowed
        try:
            yield
        finally:
            self.deadline, self._began = whole, began
