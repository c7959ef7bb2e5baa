"""Interrupts work that has passed a limit without calling `Budget.tick`, as a puzzle's own code may.

The main thread is interrupted by a timer's signal, which also ends a sleep or a long multiplication. That signal is not
available in other threads, on Windows, or in a program that has its own alarm. There, a second thread raises an
exception in the working thread, which takes effect between two bytecode instructions.
"""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from time import perf_counter
from traceback import walk_stack
from types import FrameType, TracebackType

from puzzlekit.support.errors import LimitReached

_POLL_SECONDS = 0.05
_SECONDS_TO_WIND_UP = 0.2  # between two interruptions, so that `finally` clauses can run
# These modules are never interrupted. They enter or leave a block, or run callbacks whose exceptions Python prints.
_UNSAFE = (__name__, "contextlib", "weakref", "_weakrefset")


class _Overrun(BaseException):
    """The interruption. It is not an `Exception`, because the tracer or a puzzle's own code might catch that."""


def _imports_under_way(frame: FrameType | None) -> int:
    return sum(caller.f_code.co_name == "_find_and_load" for caller, _ in walk_stack(frame))


class _ThreadWatch:
    """The watchdog's state for one thread: its timer, and a test for each `Watchdog` block that the thread is in."""

    def __init__(self) -> None:
        self.tests: list[Callable[[], str | None]] = []
        self.limit: str | None = None  # the limit that caused the latest interruption
        self.timer = ExitStack()
        self._quiet_until = 0.0
        self._imports = _imports_under_way(sys._getframe())

    def is_due(self, current_frame: Callable[[], FrameType | None]) -> bool:
        """Whether to interrupt the thread now: a limit has been passed, and the thread is in a safe place."""
        limit = next(filter(None, [test() for test in self.tests]), None)
        if not limit or perf_counter() < self._quiet_until or not self.tests:
            return False
        frame = current_frame()
        # Half an import of numpy would break it for the whole process.
        if frame is None or frame.f_globals.get("__name__") in _UNSAFE or _imports_under_way(frame) > self._imports:
            return False
        self.limit = limit
        self._quiet_until = perf_counter() + _SECONDS_TO_WIND_UP
        return True


_watches: dict[int, _ThreadWatch] = {}  # by thread id


def _alarm_is_free() -> bool:
    if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
        return False
    return signal.getsignal(signal.SIGALRM) is signal.SIG_DFL and not signal.getitimer(signal.ITIMER_REAL)[0]


@contextmanager
def _by_signal(watch: _ThreadWatch) -> Iterator[None]:
    def on_alarm(_: int, frame: FrameType | None) -> None:
        if watch.is_due(lambda: frame):
            raise _Overrun

    signal.signal(signal.SIGALRM, on_alarm)
    try:
        signal.setitimer(signal.ITIMER_REAL, _POLL_SECONDS, _POLL_SECONDS)
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)


@contextmanager
def _by_thread(watch: _ThreadWatch) -> Iterator[None]:
    import ctypes

    target = threading.get_ident()
    finished = threading.Event()

    def poll() -> None:
        while not finished.wait(_POLL_SECONDS):
            if watch.is_due(lambda: sys._current_frames().get(target)):
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(target), ctypes.py_object(_Overrun))

    threading.Thread(target=poll, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


class Watchdog:
    """A block that ends with LimitReached soon after `test()` returns the name of a limit.

    Blocks may nest. If `test` is None, the block does nothing.
    """

    def __init__(self, test: Callable[[], str | None] | None) -> None:
        self._test = test

    def __enter__(self) -> None:
        if self._test is None:
            return
        thread = threading.get_ident()
        if thread not in _watches:
            watch = _ThreadWatch()
            timer = _by_signal(watch) if _alarm_is_free() else _by_thread(watch)
            watch.timer.enter_context(timer)
            _watches[thread] = watch
        _watches[thread].tests.append(self._test)

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if self._test is None:
            return
        thread = threading.get_ident()
        watch = _watches[thread]
        watch.tests.pop()
        limit = watch.limit
        watch.limit = None
        if not watch.tests:
            _watches.pop(thread).timer.close()
        # This is raised even if a bare `except` swallowed the interruption, as later results cannot be trusted.
        if limit and not isinstance(error, KeyboardInterrupt):
            raise LimitReached(limit) from None
