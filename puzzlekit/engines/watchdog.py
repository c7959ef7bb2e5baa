"""Interrupts work that has run past a limit without looking at its budget, as a puzzle's own code may.

The main thread is interrupted by a timer's signal, which also ends a sleep or a long multiplication. Where there is no
such signal to be had (other threads, Windows, a program with its own alarm), a helper thread does it between bytecodes.
"""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from time import perf_counter
from traceback import walk_stack
from types import FrameType, TracebackType

from puzzlekit.model.errors import LimitReached

_POLL_SECONDS = 0.05
_SECONDS_TO_WIND_UP = 0.2  # after an interruption, before the next
_UNSAFE = (__name__, "contextlib")  # where a block is being entered or left


class _Overrun(BaseException):
    """Not an `Exception`, which the tracer or a puzzle's own code would catch and carry on from."""


def _imports_under_way(frame: FrameType | None) -> int:
    return sum(caller.f_code.co_name == "_find_and_load" for caller, _ in walk_stack(frame))


class _ThreadWatch:
    """Over one thread."""

    def __init__(self) -> None:
        self.tests: list[Callable[[], str | None]] = []
        self.limit: str | None = None  # that the last interruption was for
        self.timer = ExitStack()
        self._quiet_until, self._imports = 0.0, _imports_under_way(sys._getframe())

    def is_due(self, current_frame: Callable[[], FrameType | None]) -> bool:
        limit = next(filter(None, [test() for test in self.tests]), None)
        if not limit or perf_counter() < self._quiet_until or not self.tests:
            return False
        frame = current_frame()
        # Half an import of numpy would break it for the whole process.
        if frame is None or frame.f_globals.get("__name__") in _UNSAFE or _imports_under_way(frame) > self._imports:
            return False
        self.limit, self._quiet_until = limit, perf_counter() + _SECONDS_TO_WIND_UP
        return True


_watches: dict[int, _ThreadWatch] = {}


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

    target, finished = threading.get_ident(), threading.Event()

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
    """A block that ends in LimitReached soon after `test()` names a limit. Blocks may nest; with no test it is idle."""

    def __init__(self, test: Callable[[], str | None] | None) -> None:
        self._test = test

    def __enter__(self) -> None:
        if self._test is None:
            return
        if (thread := threading.get_ident()) not in _watches:
            watch = _ThreadWatch()
            watch.timer.enter_context((_by_signal if _alarm_is_free() else _by_thread)(watch))
            _watches[thread] = watch
        _watches[thread].tests.append(self._test)

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if self._test is None:
            return
        watch = _watches[thread := threading.get_ident()]
        watch.tests.pop()
        limit, watch.limit = watch.limit, None
        if not watch.tests:
            _watches.pop(thread).timer.close()
        # Even if a bare `except` swallowed the interruption: what was computed after that cannot be trusted.
        if limit and not isinstance(error, KeyboardInterrupt):
            raise LimitReached(limit) from None
