"""Runs tasks, one at a time, in a worker process that is killed if it passes a task's limits.

A search stops itself at its limits, but an endless loop or a vast list in a puzzle's own code may not be
interruptible. `Guard` is the parent's side, and `serve` is the worker's. They exchange pickled pairs of a kind and a
content. The parent sends "task". The worker sends:

- "begun", with its process id, when it starts on the task;
- "exempt", with seconds that do not count against the time limit;
- "keep", with a value that the parent should have even if the worker is then killed;
- "result", with what the task returned.

Each side's reader adds "gone" when the pipe closes.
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

from puzzlekit.support import children
from puzzlekit.support.limits.budget import CLOCK

# A worker is killed when it has used a task's limit times this factor, plus the grace.
_OVERRUN_FACTOR = 1.1
_GRACE_SECONDS = 1.5
_GRACE_BYTES = 100 << 20
MOST_IDLE_SECONDS = 600  # for a task with no time limit, where the puzzle's own code may be waiting for something
_SECONDS_TO_EXIT = 5  # after a worker has closed its pipe, so that its exit status can be reported
_REPORT_SECONDS = 0.25
_BLOATED_BYTES = 400 << 20  # a worker that is larger than this after a task is replaced
_POLL_SECONDS = 0.05


class GuardedTask(NamedTuple):
    """A call to make in a worker process, with its limits."""

    function: Callable[..., Any]  # called with the argument, and the keywords `memory`, `threads`, `progress`, `keep`
    argument: Any
    seconds: float = inf
    memory: int | None = None  # None for the worker's share of its machine
    threads: int = 1


class Lost(NamedTuple):
    """Stands in for the result of a task whose worker died or was killed."""

    limit: str | None  # "seconds" or "memory", if the worker was killed for passing that limit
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
    """Returns the arguments for `Popen` that keep Ctrl-C from the worker. The parent then ends the worker itself."""
    if new_group := getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0):  # Windows
        return {"creationflags": new_group}
    return {"start_new_session": True}


class Guard:
    """Starts a worker process, and watches its time and memory during each task. It must be closed."""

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
        """Returns the task's result, or a `Lost`."""
        assert task.memory is not None
        children.send(self._process, pickle.dumps(("task", pickle.dumps(task))))
        began = perf_counter()
        allowed = inf  # seconds; the time limit applies only once the task has begun
        baseline = 0  # the worker's size when the task began
        peak = 0  # the most bytes that the task has added
        kept = None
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
            resident = self._resident()
            if kind == "result":
                if resident > _BLOATED_BYTES:
                    self.close()
                return content
            if kind == "begun":
                began = perf_counter()
                allowed = _OVERRUN_FACTOR * task.seconds + _GRACE_SECONDS
                baseline = resident
                patience = MOST_IDLE_SECONDS if allowed == inf else inf
            elif kind == "exempt":
                allowed += content
            elif kind == "keep":
                kept = content
            peak = max(peak, resident - baseline)
            seconds = perf_counter() - began
            limit = None
            if seconds > allowed:
                limit = "seconds"
            elif peak > _OVERRUN_FACTOR * task.memory + _GRACE_BYTES:
                limit = "memory"
            if limit or kind == "gone":
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(0 if limit else _SECONDS_TO_EXIT)
                self.close()
                reason = f"The worker overran its limit on {limit}, and was stopped." if limit else self._death()
                return Lost(limit, reason, seconds, peak, task.memory, kept)
            activity.update()
            if activity.idle_seconds > patience:
                self.close()
                reason = f"The worker made no progress for {patience} seconds, and was stopped."
                return Lost(None, reason, seconds, peak, task.memory, kept)

    def _death(self) -> str:
        """Says how the worker ended."""
        status = self._process.returncode
        if status is None:
            return "The worker stopped answering."
        if status >= 0:
            return f"The worker died with exit status {status}."
        return f"The worker was killed by signal {-status} ({signal.strsignal(-status)})."

    def close(self) -> None:
        with suppress(psutil.Error):
            self._meter.kill()
        children.end(self._process)


def serve() -> None:
    """Runs the worker's side. The worker exits when its parent does, even in the middle of a task."""
    orders, results = children.private_streams()
    sys.set_int_max_str_digits(0)
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        _read(orders, inbox)
        os._exit(0)

    def report_exempt_time() -> None:
        """Tells the parent how long the worker has waited for the kernels' compiler, which counts against no limit."""
        reported = 0.0
        while CLOCK.was_stopped.wait():
            CLOCK.was_stopped.clear()
            sleep(_REPORT_SECONDS)
            skipped = CLOCK.skipped
            _write(results, ("exempt", skipped - reported))
            reported = skipped

    def progress(report: object) -> None:
        """Discards progress reports. With no callback, some of them would be printed as warnings."""

    def keep(value: Any) -> None:
        _write(results, ("keep", value))

    threading.Thread(target=listen, daemon=True).start()
    threading.Thread(target=report_exempt_time, daemon=True).start()
    while True:
        kind, content = inbox.get()
        if kind != "task":
            return
        task = pickle.loads(content)
        _write(results, ("begun", os.getpid()))
        result = task.function(task.argument, memory=task.memory, threads=task.threads, progress=progress, keep=keep)
        sys.stdout.flush()
        _write(results, ("result", result))
