"""Helpers for child processes: their pipes to the parent, and the detection of a child that hangs.

A child is judged by its CPU time, not by the clock. On a busy machine a working child still gains CPU time, however
slowly, while a child that hangs gains none.
"""

import os
import subprocess
from contextlib import suppress
from threading import Thread
from time import perf_counter
from typing import IO

import psutil

from puzzlekit.support.errors import LimitReached

MOST_IDLE_SECONDS = 60
MOST_CPU_SECONDS = 3600  # a family of kernels takes under a minute, or twenty times that on an emulated processor
_LEAST_PROGRESS = 0.05  # seconds of CPU time; more than a process gains by merely polling
_CHECK_SECONDS = 1.0
_SECONDS_TO_DIE = 10


def private_streams() -> tuple[IO[bytes], IO[bytes]]:
    """Called in a child: moves the pipes from and to the parent off the standard streams, and returns the pipes.

    What a library prints must not mix with the results. And on Windows, a library that inspects the standard input as
    it loads, as SciPy's Fortran runtime does, hangs for as long as another thread is reading that input.
    """
    from_parent = os.fdopen(os.dup(0), "rb")
    to_parent = os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return from_parent, to_parent


def end_with_parent(from_parent: IO[bytes]) -> None:
    """Called in a child that takes no input: makes the child exit as soon as the parent's end of the pipe closes."""

    def watch() -> None:
        os.read(from_parent.fileno(), 1)
        os._exit(1)

    Thread(target=watch, daemon=True).start()


class Activity:
    """Follows a process's CPU time, and counts the seconds for which that time has stood still."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._checked_at = perf_counter()
        self.cpu_seconds = 0.0
        self.idle_seconds = 0.0

    def update(self) -> None:
        """Measures the process, at most once a second, so that a caller may call this at every poll."""
        now = perf_counter()
        elapsed = now - self._checked_at
        if elapsed < _CHECK_SECONDS:
            return
        self._checked_at = now
        cpu_seconds = _cpu_seconds(self._pid)
        if abs(cpu_seconds - self.cpu_seconds) >= _LEAST_PROGRESS:  # the sum falls when a descendant ends
            self.cpu_seconds = cpu_seconds
            self.idle_seconds = 0.0
        else:
            # After a long gap, the whole machine may have been asleep, or the whole job suspended.
            self.idle_seconds += min(elapsed, 2 * _CHECK_SECONDS)

    def fault(self) -> str | None:
        """Returns the reason to give up on a process whose job should end, or None to keep waiting."""
        if self.idle_seconds > MOST_IDLE_SECONDS:
            return f"made no progress for {MOST_IDLE_SECONDS} seconds"
        if self.cpu_seconds > MOST_CPU_SECONDS:
            return f"had not finished after {MOST_CPU_SECONDS} seconds of CPU time"
        return None


def _cpu_seconds(pid: int) -> float:
    """Includes the descendants, since a virtual environment on Windows starts Python through a launcher."""
    total = 0.0
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        for member in [process, *process.children(recursive=True)]:
            times = member.cpu_times()
            total += times.user + times.system
    return total


def send(process: "subprocess.Popen[bytes]", data: bytes, *, is_last: bool = False) -> None:
    """Writes to a child's input, and closes the pipe if `is_last`.

    Another thread does the writing, since a write to a child that does not read never returns.
    """
    pipe = process.stdin
    assert pipe is not None

    def write() -> None:
        with suppress(OSError, ValueError):  # the caller learns of a dead child by waiting for it
            try:
                pipe.write(data)
                pipe.flush()
            finally:
                if is_last:
                    pipe.close()

    try:
        Thread(target=write, daemon=True).start()
    except RuntimeError:  # there is no memory for the thread's stack
        raise LimitReached("memory") from None


def end(process: "subprocess.Popen[bytes]") -> None:
    """Kills a child. If it cannot die yet, as in a read from a lost network disk, it is left to the system."""
    process.kill()
    with suppress(subprocess.TimeoutExpired):
        process.wait(_SECONDS_TO_DIE)
    if process.stdin and not process.stdin.closed:
        with suppress(LimitReached):
            send(process, b"", is_last=True)  # closing waits for a write that is still blocked
