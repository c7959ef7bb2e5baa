"""Runs a round of tasks on this machine's threads."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from contextlib import contextmanager
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Thread, get_ident
from time import perf_counter
from typing import Protocol

from puzzlekit.search.native.external.forms import DiskForm
from puzzlekit.search.native.external.tasks import LEAST_BYTES, DiskTask, TaskResult, WorkspacePool
from puzzlekit.support.errors import LimitReached
from puzzlekit.support.limits.budget import Budget

POLL_SECONDS = 0.05
_SPARE_BYTES = 12 << 20  # for the search's progress, and for kernels that are linked when they are first called
_SECONDS_TO_STOP = 2.0  # after which a thread is taken to be stuck in the puzzle's own code


class Stopped(Exception):
    """Raised in a task whose search has ended, to make the task stop."""


class TaskRunner(Protocol):
    """Performs rounds of tasks, either on this machine's threads or on a cluster."""

    @property
    def width(self) -> int:
        """How many tasks run at once."""

    def run(self, tasks: Sequence[DiskTask]) -> list[TaskResult]:
        """Perform the tasks, and return their results in the same order."""


def divide_memory(room: int, threads: int) -> tuple[int, int]:
    """Return how many of the threads can work within `room` bytes, and how many bytes each of them gets."""
    room = max(room - _SPARE_BYTES, 0)
    threads = min(threads, room // LEAST_BYTES)
    if not threads:
        raise LimitReached("memory")
    return threads, room // threads


class TaskThreadPool:
    """A thread pool for tasks. Use it within `working`, which stops the threads at the end.

    Only the thread that made the pool calls `tick`, which enforces the limits. That thread also performs the tasks
    itself if there is only one task, or room for only one thread.
    """

    def __init__(self, forms: Sequence[DiskForm], folder: Path, budget: Budget, tick: Callable[[], None]) -> None:
        self.width, size = divide_memory(budget.room(), budget.threads)
        self._workspaces = WorkspacePool(forms, folder, size, self.width, self._check_for_stop)
        self._tick = tick
        self._caller = get_ident()
        self._queue = SimpleQueue[tuple[DiskTask, Future[TaskResult]] | None]()  # None tells a thread to end
        self._has_ended = Event()
        self._threads: list[Thread] = []

    def _check_for_stop(self) -> None:
        if self._has_ended.is_set():
            raise Stopped
        if get_ident() == self._caller:
            self._tick()

    def _serve(self) -> None:
        for task, future in iter(self._queue.get, None):
            try:
                self._check_for_stop()
                future.set_result(self._workspaces.perform(task))
            except BaseException as error:
                future.set_exception(error)

    def run(self, tasks: Sequence[DiskTask]) -> list[TaskResult]:
        if len(tasks) == 1 or self.width == 1:
            return list(map(self._workspaces.perform, tasks))
        while len(self._threads) < self.width:
            # Not a ThreadPoolExecutor: at exit the process would wait for its threads, even if they are stuck.
            thread = Thread(target=self._serve, daemon=True)
            try:
                thread.start()
            except RuntimeError:  # no room for its stack
                raise LimitReached("memory") from None
            self._threads.append(thread)
        futures = [Future[TaskResult]() for _ in tasks]
        for item in zip(tasks, futures, strict=True):
            self._queue.put(item)
        running = set(futures)
        while running:
            finished, running = wait(running, POLL_SECONDS, FIRST_EXCEPTION)
            for future in finished:
                future.result()  # raises the task's error
            self._tick()
        return [future.result() for future in futures]

    @contextmanager
    def working(self) -> Iterator[None]:
        try:
            yield
        finally:
            self._has_ended.set()
            deadline = perf_counter() + _SECONDS_TO_STOP
            for _ in self._threads:
                self._queue.put(None)
            for thread in self._threads:
                thread.join(max(deadline - perf_counter(), 0))
