"""Runs tasks in guarded processes, on this machine or on the workers of a Dask cluster.

A local thread, like a thread of a Dask worker, only hands its task to a `Guard` and waits. So the limits on time and
memory work in the same way in both places.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple
from uuid import uuid4

from puzzlekit.experiments.guard import Guard, GuardedTask, Lost
from puzzlekit.support import dask_runner
from puzzlekit.support.errors import UsageError
from puzzlekit.support.extras import require
from puzzlekit.support.limits import machine
from puzzlekit.support.limits.budget import parse_bytes
from puzzlekit.support.text import brief

MOST_WORKERS = 1024
_WAIT_SECONDS = 0.5
_LARGEST_SHARE = 0.9  # of the free memory, for all workers together
_MEMORY_STEP = 256 << 20

# The keys are tokens, one for each run, since a cluster's worker may serve several runs at once.
_guards: dict[str, list[Guard]] = {}
_idle: dict[str, list[Guard]] = {}
_closed: set[str] = set()
_lock = threading.Lock()


def _run_guarded(task: GuardedTask, token: str) -> Any:
    """Runs a task in an idle process of this run, or in a new process if none is idle."""
    with _lock:
        if token in _closed:
            return Lost(None, "The run has ended.")
        _guards[token] = [guard for guard in _guards.get(token, ()) if guard.alive]
        _idle[token] = [guard for guard in _idle.get(token, ()) if guard.alive]
        if not _idle[token]:
            _idle[token].append(Guard())
            _guards[token] += _idle[token]
        guard = _idle[token].pop()
    result = guard.run(task)
    with _lock:
        _idle.get(token, []).append(guard)
    return result


def _run_on_cluster(task: GuardedTask, token: str) -> Any:
    if task.memory is None:
        memory, threads = dask_runner.worker_resources()
        task = task._replace(memory=memory // threads)
    return _run_guarded(task, token)


def _release(token: str) -> None:
    with _lock:
        _closed.add(token)
        _idle.pop(token, None)
        for guard in _guards.pop(token, ()):
            guard.close()


class OpenPool(NamedTuple):
    """A pool that is taking tasks."""

    queue: dask_runner.TaskQueue
    submit: Callable[[GuardedTask], int]  # returns the task's number; the numbers count up from 0
    width: int  # about how many tasks run at once

    def finished(self) -> list[tuple[int, Any]]:
        """Returns the numbers and results of newly finished tasks. The list is empty if none finishes for a while."""
        killed = Lost(None, "Every worker of the cluster that took this task was killed.")
        results = self.queue.finished(_WAIT_SECONDS)
        return [(number, killed if result is dask_runner.KILLED else result) for number, result in results]


class WorkerPool:
    """The processes of one sweep or grading.

    `count` is the number of local processes. `cluster` is the address of a Dask scheduler, or a `distributed.Client`,
    to use instead. `memory` and `threads` are the limits of each task. None selects the default for any of them.
    """

    def __init__(
        self,
        count: int | None,
        cluster: Any,
        memory: int | str | None,
        threads: int | None,
        warn: Callable[[str], None],
    ) -> None:
        if count is not None and not (isinstance(count, int) and 1 <= count <= MOST_WORKERS):
            raise UsageError(f"The number of workers must be from 1 to {MOST_WORKERS}, not {brief(count)}.")
        if cluster is not None:
            require("distributed", "A cluster", "cluster")
            if count is not None:
                raise UsageError("A cluster has its own workers. Leave their number out.")
        self._count = count
        self._cluster = cluster
        self._memory = None if memory is None else parse_bytes(memory)
        self._threads = threads
        self._warn = warn

    def run(self, tasks: Sequence[GuardedTask]) -> Iterator[list[tuple[int, Any]]]:
        """Yields batches of (index in `tasks`, result) as tasks finish. An empty batch means that none has lately."""
        if not tasks:
            return
        with self.opened(len(tasks)) as pool:
            for task in tasks:
                pool.submit(task)
            while pool.queue.unfinished:
                yield pool.finished()

    def opened(self, expected_tasks: int) -> AbstractContextManager[OpenPool]:
        """Opens the pool for tasks that are not all known yet. Its processes end with the block."""
        token = uuid4().hex
        return self._locally(expected_tasks, token) if self._cluster is None else self._remotely(token)

    def _local_shares(self, expected_tasks: int) -> tuple[int, int, int]:
        """Returns the number of processes, and the bytes and the threads of each."""
        cores = machine.cores()
        free = machine.free_bytes()
        count = self._count or max(cores // (self._threads or 1), 1)
        count = min(count, expected_tasks)
        if self._memory:
            memory = self._memory
            count = max(1, min(count, int(_LARGEST_SHARE * free) // memory))
        else:
            memory = free // 2 // count
            # Rounded down, because a store retries a measurement that ran out of memory whenever its limit has risen.
            if memory > _MEMORY_STEP:
                memory -= memory % _MEMORY_STEP
        return count, memory, self._threads or max(cores // count, 1)

    @contextmanager
    def _locally(self, expected_tasks: int, token: str) -> Iterator[OpenPool]:
        count, memory, threads = self._local_shares(expected_tasks)
        executor = ThreadPoolExecutor(count)
        queue = dask_runner.TaskQueue(executor)

        def submit(task: GuardedTask) -> int:
            return queue.submit(_run_guarded, task._replace(memory=memory, threads=threads), token)

        try:
            yield OpenPool(queue, submit, count)
        finally:
            executor.shutdown(wait=False, cancel_futures=True)
            _release(token)

    @contextmanager
    def _remotely(self, token: str) -> Iterator[OpenPool]:
        with dask_runner.connected(self._cluster) as client:
            queue = dask_runner.DaskQueue(client, self._warn)

            def submit(task: GuardedTask) -> int:
                limited = task._replace(memory=self._memory, threads=self._threads or 1)
                return queue.submit(_run_on_cluster, limited, token)

            try:
                yield OpenPool(queue, submit, max(queue.threads(), machine.cores()))
            finally:
                queue.close(_release, token)
