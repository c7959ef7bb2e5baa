"""Runs tasks in guarded processes: on this machine, or on the workers of a Dask cluster."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from math import inf
from queue import Empty, SimpleQueue
from time import perf_counter
from typing import Any
from uuid import uuid4

from puzzlekit.engines import machine
from puzzlekit.engines.budget import parse_bytes
from puzzlekit.experiments.guard import Guard, Lost, Task
from puzzlekit.model.errors import UsageError
from puzzlekit.model.extras import require
from puzzlekit.model.text import brief, shorten
from puzzlekit.model.version import VERSION

MOST_WORKERS = 1024
_CONNECT_SECONDS = 10
_WAIT_SECONDS = 0.5
_SECONDS_WITHOUT_WORKERS = 1.0  # before the user is told; the wait goes on, as a batch system may still send some

# By the token of their run, as a cluster's worker may serve several.
_guards: dict[str, list[Guard]] = {}
_idle: dict[str, list[Guard]] = {}
_closed: set[str] = set()
_lock = threading.Lock()


def _guarded(task: Task, token: str) -> Any:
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


def _versions() -> str:
    return f"Python {sys.version_info.major}.{sys.version_info.minor} and puzzlekit {VERSION}"


def _on_cluster(task: Task, token: str, versions: str) -> Any:
    from distributed import get_worker

    if versions != _versions():  # a puzzle travels as bytecode, which no other Python can run
        raise UsageError(
            f"A worker of the cluster has {_versions()}, but this is {versions}. Start its workers with the same."
        )
    if task.memory is None:
        worker: Any = get_worker()
        whole = worker.memory_manager.memory_limit or machine.free_bytes()
        task = task._replace(memory=whole // 2 // worker.state.nthreads)
    return _guarded(task, token)


def _has_no_workers(client: Any) -> bool:
    with suppress(Exception):  # a lost scheduler is reported by the tasks
        return not client.nthreads()
    return False


def _release(token: str) -> None:
    with _lock:
        _closed.add(token)
        _idle.pop(token, None)
        for guard in _guards.pop(token, ()):
            guard.close()


class Workers:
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

    def run(self, tasks: Sequence[Task]) -> Iterator[list[tuple[int, Any]]]:
        """Batches of results with their tasks' numbers, each once, as they finish. A quiet spell gives an empty one."""
        if not tasks:
            return
        finished: SimpleQueue[tuple[int, Any]] = SimpleQueue()
        with (self._locally if self._cluster is None else self._remotely)(tasks, uuid4().hex) as (futures, fetch):
            for number, future in enumerate(futures):
                future.add_done_callback(lambda done, number=number: finished.put((number, done)))
            left = len(tasks)
            while left:
                batch = []
                with suppress(Empty):
                    batch.append(finished.get(timeout=_WAIT_SECONDS))
                    while True:
                        batch.append(finished.get_nowait())
                left -= len(batch)
                yield list(zip([number for number, _ in batch], fetch([future for _, future in batch]), strict=True))

    @contextmanager
    def _locally(self, tasks: Sequence[Task], token: str) -> Iterator[tuple[list[Any], Callable[..., list[Any]]]]:
        count, memory, threads = self._local_shares(len(tasks))

        def fetch(futures: list[Future[Any]]) -> list[Any]:
            return [future.result() for future in futures]

        pool = ThreadPoolExecutor(count)
        try:
            yield [pool.submit(_guarded, task._replace(memory=memory, threads=threads), token) for task in tasks], fetch
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            _release(token)

    @contextmanager
    def _remotely(self, tasks: Sequence[Task], token: str) -> Iterator[tuple[list[Any], Callable[..., list[Any]]]]:
        from distributed import Client, KilledWorker

        def outcome(future: Any) -> Any:
            try:
                return future.result()
            except KilledWorker:
                return Lost(None, "Each of the cluster's workers that took it was killed.")
            except UsageError:
                raise
            except Exception as error:
                raise UsageError(
                    f"The cluster failed: {shorten(repr(error), 200)}. "
                    "Its scheduler must stay up, and it needs this version of puzzlekit throughout."
                ) from None

        quiet_since = perf_counter()

        def fetch(futures: list[Any]) -> list[Any]:
            nonlocal quiet_since
            if futures:
                quiet_since = perf_counter()
            elif perf_counter() - quiet_since > _SECONDS_WITHOUT_WORKERS and _has_no_workers(client):
                quiet_since = inf  # once, until there is news
                self._warn("The cluster has no workers, so this waits for one. Start some with: dask worker ADDRESS")
            with suppress(Exception):
                return list(client.gather(futures))
            return list(map(outcome, futures))

        with ExitStack() as stack:
            client: Any = self._cluster
            if not isinstance(client, Client):
                try:
                    client = stack.enter_context(Client(client, timeout=_CONNECT_SECONDS, set_as_default=False))
                except (OSError, ValueError, TypeError):
                    raise UsageError(
                        f"No Dask scheduler answers at {brief(self._cluster)}. Give its address, like tcp://HOST:8786."
                    ) from None
            shared = [task._replace(memory=self._memory, threads=self._threads or 1) for task in tasks]
            futures = client.map(
                _on_cluster,
                shared,
                token=token,
                versions=_versions(),
                key=[f"puzzlekit-{token}-{k}" for k in range(len(tasks))],
            )
            try:
                yield futures, fetch
            finally:
                with suppress(Exception):
                    client.cancel(futures)
                    client.run(_release, token)
