"""Runs a function in a copy of this process, so that Python code can use a second core.

The copy is a help that may fail. It must leave no trace, so it gives up as soon as the function tries to print, write a
file, start a program or use the network. It has none of this process's open files.
"""

import copy
import os
import pickle
import signal
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Generic, NoReturn, TypeVar

import psutil

from puzzlekit.support.limits.budget import Budget

Result = TypeVar("Result")

_ORPHAN_CHECK_SECONDS = 0.25
_EFFECTS = ("socket.", "subprocess.", "sqlite3.", "shutil.", "os.")  # how the names of audit events begin
_HARMLESS = ("os.listdir", "os.scandir")


def can_fork(budget: Budget) -> bool:
    """Whether a copy is safe, and would have a core of its own.

    Windows cannot fork, and macOS cannot do so safely. A copy would lack the other threads, whose locks it inherits.
    """
    if sys.platform != "linux" or threading.active_count() > 1 or budget.threads < 2:
        return False
    return (psutil.cpu_count(logical=False) or 2) > 1


class Fork(Generic[Result]):
    """A copy of this process that calls `work`. Creating it raises OSError if the system refuses. It must be closed.

    Attributes:
        result: what `work` returned, once `has_ended`. It stays None if the copy failed or gave up.
    """

    def __init__(self, work: Callable[[], Result | None]) -> None:
        self.result: Result | None = None
        self._received = bytearray()
        parent = os.getpid()
        self._pipe, to_parent = os.pipe()
        try:
            with warnings.catch_warnings():
                # Python warns of a library's own threads. At worst they hang the copy, for which nothing waits forever.
                warnings.simplefilter("ignore", DeprecationWarning)
                self._pid: int | None = os.fork()
            if not self._pid:
                _work_as_copy(work, parent, to_parent)
        except OSError:
            os.close(self._pipe)
            raise
        finally:
            os.close(to_parent)
        os.set_blocking(self._pipe, False)

    def has_ended(self) -> bool:
        """Read what the copy has sent so far, without waiting. If that is all, close it."""
        if self._pid is None:
            return True
        try:
            while data := os.read(self._pipe, 1 << 20):
                self._received += data
        except BlockingIOError:
            return False
        self.close()
        with suppress(pickle.UnpicklingError, EOFError):  # it sent nothing, or was killed halfway
            self.result = pickle.loads(self._received)
        return True

    def close(self) -> None:
        pid, self._pid = self._pid, None
        if pid is not None:
            os.close(self._pipe)
            with suppress(ProcessLookupError, ChildProcessError):  # a program may have its children reaped for it
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)


def _work_as_copy(work: Callable[[], Any], parent: int, to_parent: int) -> NoReturn:
    """The copy never returns to its caller, and runs none of the program's exit handlers."""
    try:
        _isolate(parent, to_parent)
        data = memoryview(pickle.dumps(work()))
        while data:
            data = data[os.write(to_parent, data) :]
        os.close(to_parent)
    finally:
        os._exit(0)


def _give_up(*_: object) -> NoReturn:
    os._exit(1)


class _Forbidden:
    """Stands in for a standard stream."""

    __getattr__ = _give_up


def _watch_for_effects(event: str, arguments: tuple[Any, ...]) -> None:
    is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if is_write or (event.startswith(_EFFECTS) and event not in _HARMLESS):
        _give_up()


def _unaudited_id(value: object, address_hash: Callable[[object], int] = object.__hash__) -> int:
    """`id` calls the audit hook, which makes `deepcopy` take over twice as long.

    An object's default hash is its address, rotated by four bits. Those bits are zero for all that can be copied.
    """
    return address_hash(value) << 4


def _isolate(parent: int, to_parent: int) -> None:
    def end_if_orphaned(*_: object) -> None:
        if os.getppid() != parent:
            _give_up()

    signal.set_wakeup_fd(-1)
    for number in signal.valid_signals():
        if callable(signal.getsignal(number)):  # the program's handlers are not meant to run twice
            signal.signal(number, signal.SIG_DFL)
    signal.signal(signal.SIGALRM, end_if_orphaned)
    signal.setitimer(signal.ITIMER_REAL, _ORPHAN_CHECK_SECONDS, _ORPHAN_CHECK_SECONDS)

    # Each descriptor stays taken, so that an object which still holds one cannot reach a file that is opened later.
    unusable = os.open(os.devnull, os.O_PATH)
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        if descriptor not in (to_parent, unusable):
            os.dup2(unusable, descriptor)
    sys.dont_write_bytecode = True
    sys.stdin = sys.stdout = sys.stderr = _Forbidden()
    vars(copy)["id"] = _unaudited_id
    sys.addaudithook(_watch_for_effects)
