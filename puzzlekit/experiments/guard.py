"""A worker process that does one task at a time, and is killed if it overruns its caps.

A search stops itself at its limits. This catches what cannot: an endless loop or a vast list in a puzzle's own code.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from math import inf
from time import perf_counter, sleep
from typing import IO, Any, NamedTuple

import psutil

from puzzlekit.engines import children
from puzzlekit.engines.budget import CLOCK

_GRACE_SECONDS, _GRACE_BYTES = 1.5, 100 << 20  # beyond a tenth more than the cap
MOST_IDLE_SECONDS = 600  # in a task with no time limit, whose own code may be waiting for something
_REPORT_SECONDS = 0.25
_BLOATED = 400 << 20
_POLL_SECONDS = 0.05


class GuardedTask(NamedTuple):
    function: Callable[..., Any]  # called with the argument, and the keywords `memory`, `threads`, `progress`, `keep`
    argument: Any
    seconds: float = inf
    memory: int | None = None  # None for the worker's share of its machine
    threads: int = 1


class Lost(NamedTuple):
    """In place of a task's result."""

    limit: str | None  # that it overran
    reason: str
    seconds: float = 0.0
    memory: int = 0
    memory_cap: int = 0
    kept: Any = None  # what the task last passed to `keep`


def _read(source: IO[bytes], inbox: "queue.SimpleQueue[Any]") -> None:
    with suppress(Exception), source:
        while True:
            inbox.put(pickle.load(source))
    inbox.put(("gone", None))


def _write(target: IO[bytes], message: Any) -> None:
    target.write(pickle.dumps(message))
    target.flush()


def _apart_from_the_terminal() -> dict[str, Any]:
    """So that Ctrl-C reaches only the parent, which then ends the worker."""
    if new_group := getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0):  # Windows
        return {"creationflags": new_group}
    return {"start_new_session": True}


class Guard:
    def __init__(self) -> None:
        environment = {"OPENBLAS_NUM_THREADS": "1", **os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            **_apart_from_the_terminal(),
        )
        self._inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=_read, args=(self._process.stdout, self._inbox), daemon=True).start()
        self._meter = psutil.Process(self._process.pid)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def _resident(self) -> int:
        with suppress(psutil.Error):
            return int(self._meter.memory_info().rss)
        return 0

    def run(self, task: GuardedTask) -> Any:
        assert task.memory is not None
        children.send(self._process, pickle.dumps(("task", pickle.dumps(task))))
        began, allowed, baseline, peak, kept = perf_counter(), inf, 0, 0, None
        activity = children.Activity(self._process.pid)
        patience: float = children.MOST_IDLE_SECONDS
        while True:
            try:
                kind, content = self._inbox.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                kind = content = None
            if kind == "begun" and content != self._meter.pid:  # a virtual environment on Windows starts a launcher
                with suppress(psutil.Error):
                    self._meter = psutil.Process(content)
            resident, seconds = self._resident(), perf_counter() - began
            if kind == "result":
                if resident > _BLOATED:
                    self.close()
                return content
            if kind == "begun":
                began, allowed, baseline, seconds = perf_counter(), 1.1 * task.seconds + _GRACE_SECONDS, resident, 0
                patience = MOST_IDLE_SECONDS if allowed == inf else inf
            if kind == "exempt":
                allowed += content
            if kind == "keep":
                kept = content
            peak = max(peak, resident - baseline)
            limit = "seconds" if seconds > allowed else "memory" if peak > 1.1 * task.memory + _GRACE_BYTES else None
            if limit or kind == "gone":
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(0 if limit else 5)
                self.close()
                reason = f"The worker overran its limit on {limit}, and was stopped." if limit else self._death()
                return Lost(limit, reason, seconds, peak, task.memory, kept)
            activity.update()
            if activity.idle_seconds > patience:
                self.close()
                reason = f"The worker made no progress for {patience} seconds, and was stopped."
                return Lost(None, reason, seconds, peak, task.memory, kept)

    def _death(self) -> str:
        if (status := self._process.returncode) is None:
            return "The worker stopped answering."
        if status >= 0:
            return f"The worker died with exit status {status}."
        return f"The worker was killed by signal {-status} ({signal.strsignal(-status)})."

    def close(self) -> None:
        with suppress(psutil.Error):
            self._meter.kill()
        children.end(self._process)


def serve() -> None:
    """The worker's side. It ends when its parent does, even in the middle of a task."""
    orders, results = children.private_streams()
    sys.set_int_max_str_digits(0)
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        _read(orders, inbox)
        os._exit(0)

    def report_exempt_time() -> None:
        """The wait for the kernels' compiler counts against no limit, however long a busy machine makes it."""
        reported = 0.0
        while CLOCK.was_stopped.wait():
            CLOCK.was_stopped.clear()
            sleep(_REPORT_SECONDS)
            skipped = CLOCK.skipped
            _write(results, ("exempt", skipped - reported))
            reported = skipped

    def progress(report: object) -> None:
        """Takes the notes that would otherwise be printed as warnings."""

    def keep(value: Any) -> None:
        _write(results, ("keep", value))

    threading.Thread(target=listen, daemon=True).start()
    threading.Thread(target=report_exempt_time, daemon=True).start()
    while (order := inbox.get())[0] == "task":
        task = pickle.loads(order[1])
        _write(results, ("begun", os.getpid()))
        result = task.function(task.argument, memory=task.memory, threads=task.threads, progress=progress, keep=keep)
        sys.stdout.flush()
        _write(results, ("result", result))
