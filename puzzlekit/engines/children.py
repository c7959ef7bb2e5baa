"""Child processes: how they talk to their parent, and how long the parent waits for them."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryFile
from threading import Thread
from time import perf_counter
from typing import IO

import psutil

from puzzlekit.model.errors import LimitReached

MOST_IDLE_SECONDS = 60
MOST_CPU_SECONDS = 3600  # a family of kernels takes under a minute, or twenty times that on an emulated processor
_LEAST_PROGRESS = 0.05  # seconds of CPU time; more than a process gains by merely polling
_CHECK_SECONDS = 1.0
_SECONDS_TO_DIE = 10


def private_streams() -> tuple[IO[bytes], IO[bytes]]:
    """In a child: moves the parent's input and output off the standard streams, and returns them.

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
    """In a child that takes no input: exits as soon as the parent's end of the pipe closes."""

    def watch() -> None:
        os.read(from_parent.fileno(), 1)
        os._exit(1)

    Thread(target=watch, daemon=True).start()


class Activity:
    """Tells a process that hangs from one that is slow: on a busy machine, the slow one still gains CPU time."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._checked_at = perf_counter()
        self.cpu_seconds = 0.0
        self.idle_seconds = 0.0

    def update(self) -> None:
        """Cheap enough to call at every poll."""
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
        """Why to stop waiting, for a process that does a bounded job."""
        if self.idle_seconds > MOST_IDLE_SECONDS:
            return f"made no progress for {MOST_IDLE_SECONDS} seconds"
        if self.cpu_seconds > MOST_CPU_SECONDS:
            return f"had not finished after {MOST_CPU_SECONDS} seconds of CPU time"
        return None


def _cpu_seconds(pid: int) -> float:
    """With its descendants, since a virtual environment on Windows starts Python through a launcher."""
    total = 0.0
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        for member in [process, *process.children(recursive=True)]:
            times = member.cpu_times()
            total += times.user + times.system
    return total


def send(process: "subprocess.Popen[bytes]", data: bytes, *, is_last: bool = False) -> None:
    """Writes to a child's input from another thread, since a write to a child that does not read never returns."""
    pipe = process.stdin
    assert pipe is not None

    def write() -> None:
        # The caller learns of a dead child by waiting for it.
        with suppress(OSError, ValueError), pipe if is_last else nullcontext():
            pipe.write(data)
            pipe.flush()

    try:
        Thread(target=write, daemon=True).start()
    except RuntimeError:  # no room for its stack
        raise LimitReached("memory") from None


def end(process: "subprocess.Popen[bytes]") -> None:
    """Kills a child. One that cannot die yet, as in a read from a lost network disk, is left to the system."""
    process.kill()
    with suppress(subprocess.TimeoutExpired):
        process.wait(_SECONDS_TO_DIE)
    if process.stdin and not process.stdin.closed:
        with suppress(LimitReached):
            send(process, b"", is_last=True)  # closing waits for a write that is still blocked


class ChildFailed(Exception):
    """The message says how, in a few words."""


class Child:
    """A Python process that does one bounded job, and writes the result to its output. It must be closed."""

    def __init__(self, arguments: Sequence[str], environment: Mapping[str, str], folder: Path | None = None) -> None:
        try:
            self._output = TemporaryFile()  # noqa: SIM115
            self._errors = TemporaryFile()  # noqa: SIM115
            self.process = subprocess.Popen(
                [sys.executable, "-P", *arguments],
                env={**os.environ, **environment},
                cwd=folder,
                stdin=subprocess.PIPE,
                stdout=self._output,
                stderr=self._errors,
            )
        except OSError as error:
            raise ChildFailed(f"the process did not start: {error.strerror}") from None
        self.activity = Activity(self.process.pid)

    def result(self) -> bytes | None:
        """None while the process is at work. Raises ChildFailed if it has failed or hangs."""
        status = self.process.poll()
        if status is None:
            self.activity.update()
            if fault := self.activity.fault():
                raise ChildFailed(f"the process {fault}")
            return None
        if status:
            self._errors.seek(0)
            errors = self._errors.read().decode(errors="replace").strip()
            raise ChildFailed(errors or f"exit status {status}")
        self._output.seek(0)
        return self._output.read()

    def close(self) -> None:
        end(self.process)
        self._output.close()
        self._errors.close()
