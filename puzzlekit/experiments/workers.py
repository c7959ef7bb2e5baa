"""Runs tasks in guarded processes: on this machine, or on the workers of a Dask cluster."""

import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from math import inf
from queue import Empty, SimpleQueue
from time import perf_counter
from typing import Any
from uuid import uuid4

from puzzlekit.engines import clusters, machine
from puzzlekit.engines.budget import parse_bytes
from puzzlekit.experiments.guard import Guard, GuardedTask, Lost
from puzzlekit.model.errors import UsageError
from puzzlekit.model.extras import require
from puzzlekit.model.text import brief

MOST_WORKERS = 1024
_WAIT_SECONDS = 0.5
_SECONDS_WITHOUT_WORKERS = 1.0  # before the user is told; the wait goes on, as a batch system may still send some

# By the token of their run, as a cluster's worker may serve several.
_guards: dict[str, list[Guard]] = {}
_idle: dict[str, list[Guard]] = {}
_closed: set[str] = set()
_lock = threading.Lock()


def _guarded(task: GuardedTask, token: str) -> Any:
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


def _on_cluster(task: GuardedTask, token: str, versions: str) -> Any:
    from distributed import get_worker

    if mismatch := clusters.mismatch(versions):
        raise UsageError(mismatch)
    if task.memory is None:
        worker: Any = get_worker()
        whole = worker.memory_manager.memory_limit or machine.free_bytes()
        task = task._replace(memory=whole // 2 // worker.state.nthreads)
    return _guarded(task, token)


def _release(token: str) -> None:
    with _lock:
        _closed.add(token)
        _idle.pop(token, None)
        for guard in _guards.pop(token, ()):
            guard.close()


class TaskQueue:
    """Tasks on their way. About `width` of them run at once."""

    def __init__(
        self, start: Callable[[GuardedTask, int], Any], fetch: Callable[[list[Any]], list[Any]], width: int
    ) -> None:
        self._start, self._fetch, self.width = start, fetch, width
        self.unfinished: dict[int, Any] = {}  # futures, by their tasks' numbers
        self._numbers, self._done = itertools.count(), SimpleQueue[int]()

    def submit(self, task: GuardedTask) -> int:
        number = next(self._numbers)
        self.unfinished[number] = future = self._start(task, number)
        future.add_done_callback(lambda _: self._done.put(number))
        return number

    def finished(self) -> list[tuple[int, Any]]:
        """Results with their tasks' numbers, each once. There are none after a quiet spell."""
        numbers = []
        with suppress(Empty):
            numbers.append(self._done.get(timeout=_WAIT_SECONDS))
            while True:
                numbers.append(self._done.get_nowait())
        return list(zip(numbers, self._fetch([self.unfinished.pop(number) for number in numbers]), strict=True))


class WorkerPool:
    """`cluster` is the address of a Dask scheduler, or a `distributed.Client`."""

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
        self._count, self._cluster, self._threads, self._warn = count, cluster, threads, warn
        self._memory = None if memory is None else parse_bytes(memory)

    def _local_shares(self, tasks: int) -> tuple[int, int, int]:
        """How many work at once, and the bytes and threads of each."""
        cores, free = machine.cores(), machine.free_bytes()
        count = min(self._count or max(cores // (self._threads or 1), 1), tasks)
        if self._memory:
            count = max(1, min(count, int(0.9 * free) // self._memory))
        # Whole quarters of a gibibyte, so that a rerun seldom seems to have more room.
        share = free // 2 // count
        return count, self._memory or (share >> 28 << 28) or share, self._threads or max(cores // count, 1)

    def run(self, tasks: Sequence[GuardedTask]) -> Iterator[list[tuple[int, Any]]]:
        """Batches of results with their tasks' numbers, each once, as they finish. A quiet spell gives an empty one."""
        if not tasks:
            return
        with self.opened(len(tasks)) as queue:
            for task in tasks:
                queue.submit(task)
            while queue.unfinished:
                yield queue.finished()

    def opened(self, tasks: int) -> AbstractContextManager[TaskQueue]:
        """For about this many tasks, which need not all be known yet."""
        return self._locally(tasks, uuid4().hex) if self._cluster is None else self._remotely(uuid4().hex)

    @contextmanager
    def _locally(self, tasks: int, token: str) -> Iterator[TaskQueue]:
        count, memory, threads = self._local_shares(tasks)
        pool = ThreadPoolExecutor(count)

        def start(task: GuardedTask, _: int) -> Future[Any]:
            return pool.submit(_guarded, task._replace(memory=memory, threads=threads), token)

        try:
            yield TaskQueue(start, lambda futures: [future.result() for future in futures], count)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            _release(token)

    @contextmanager
    def _remotely(self, token: str) -> Iterator[TaskQueue]:
        from distributed import KilledWorker

        def outcome(future: Any) -> Any:
            try:
                return future.result()
            except KilledWorker:
                return Lost(None, "Each of the cluster's workers that took it was killed.")
            except UsageError:
                raise
            except Exception as error:
                raise clusters.failure(error) from None

        quiet_since = perf_counter()

        def fetch(futures: list[Any]) -> list[Any]:
            nonlocal quiet_since
            if futures:
                quiet_since = perf_counter()
            elif perf_counter() - quiet_since > _SECONDS_WITHOUT_WORKERS and not clusters.threads_of(client):
                quiet_since = inf  # once, until there is news
                self._warn(clusters.NO_WORKERS)
            with suppress(Exception):
                return list(client.gather(futures))
            return list(map(outcome, futures))

        with clusters.connected(self._cluster) as client:

            def start(task: GuardedTask, number: int) -> Any:
                shared = task._replace(memory=self._memory, threads=self._threads or 1)
                return client.submit(_on_cluster, shared, token, clusters.versions(), key=f"puzzlekit-{token}-{number}")

            queue = TaskQueue(start, fetch, max(clusters.threads_of(client), machine.cores()))
            try:
                yield queue
            finally:
                with suppress(Exception):
                    client.cancel(list(queue.unfinished.values()))
                    client.run(_release, token)
