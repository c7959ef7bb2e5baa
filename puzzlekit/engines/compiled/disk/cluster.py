"""Runs the same tasks on the workers of a Dask cluster, which share the folder."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Lock
from time import perf_counter
from typing import Any, NamedTuple

from puzzlekit.engines import clusters, machine
from puzzlekit.engines.budget import Budget
from puzzlekit.engines.compiled.disk.crew import POLL_SECONDS, Stopped, Threads, shares
from puzzlekit.engines.compiled.disk.folder import as_limit_or_refusal
from puzzlekit.engines.compiled.disk.models import Model, Replica
from puzzlekit.engines.compiled.disk.tasks import Bench, Done, Task
from puzzlekit.engines.compiled.runtime import kernel_cache
from puzzlekit.engines.pickling import packed
from puzzlekit.model.errors import LimitReached, UsageError

_SECONDS_WITHOUT_WORKERS = 1.0  # before the user is told


class _SearchSpec(NamedTuple):
    """What a worker is told of the search."""

    folder: Path
    marker: str
    versions: str
    max_memory: int | None


class _WorkerState(NamedTuple):
    """What a worker keeps for it."""

    folder: Path
    replica: Replica
    bench: Bench


_posts: dict[str, _WorkerState] = {}  # by marker
_ended: set[str] = set()
_lock = Lock()


def _obstacle(call: _SearchSpec) -> str | None:
    """What keeps this worker from the search."""
    if mismatch := clusters.mismatch(call.versions):
        return mismatch
    try:
        open(call.folder / call.marker, "r+b").close()
    except OSError as error:
        return (
            f"A worker cannot {'see' if isinstance(error, FileNotFoundError) else 'write to'} {call.folder}. "
            "Name a folder that every worker has at that same path, on a shared file system."
        )
    return None


def _post_for(call: _SearchSpec, recipe: bytes, codes: bytes) -> _WorkerState:
    from distributed import get_worker

    worker: Any = get_worker()

    def tick() -> None:
        if call.marker in _ended:
            raise Stopped

    with _lock:
        tick()
        if (post := _posts.get(call.marker)) and post.replica.adopt(codes):
            return post
        if obstacle := _obstacle(call):
            raise UsageError(f"{obstacle} It is {worker.address}.")
        for marker, old in list(_posts.items()):  # a client that was killed has released nothing
            if old.folder == call.folder:
                del _posts[marker]
        budget = Budget(max_memory=call.max_memory or (worker.memory_manager.memory_limit or machine.free_bytes()) // 2)
        kernel_cache.load(budget, "disk")
        replica: Replica = pickle.loads(recipe)(budget, codes)
        threads, size = shares(budget.room(), worker.state.nthreads)
        _posts[call.marker] = post = _WorkerState(
            call.folder, replica, Bench(replica.forms, call.folder, size, threads, tick)
        )
        return post


def _perform(message: bytes, recipe: bytes) -> tuple[Done, bytes] | None:
    """With the codes that its states are written in. None leaves the task to the client."""
    call, codes, task = pickle.loads(message)  # as bytes, since Dask would search a task's lists for other tasks
    try:
        with as_limit_or_refusal(call.folder):
            _, replica, bench = _post_for(call, recipe, codes)
            return bench.perform(task), replica.codes()
    except (UsageError, LimitReached):
        raise
    except Exception:  # the puzzle's own error, or states that outgrow their layout: only the client can act on those
        _posts.pop(call.marker, None)
        return None


def _release(marker: str) -> None:
    _ended.add(marker)
    _posts.pop(marker, None)


class ClusterRounds:
    """A lone task is done here, by `home`; and so is one whose worker coded new values in another way than we did."""

    def __init__(
        self, client: Any, call: _SearchSpec, model: Model, home: Threads, budget: Budget, tick: Callable[[], None]
    ) -> None:
        self._client, self._call, self._model, self._home = client, call, model, home
        self._budget, self._tick = budget, tick
        self._recipe = client.submit(bytes, packed(model.recipe()), pure=False)  # which outlives any worker
        self._futures: list[Any] = []
        self.remote = self.redone = 0  # tasks

    @property
    def width(self) -> int:
        return max(clusters.threads_of(self._client), 1)

    def run(self, tasks: Sequence[Task]) -> list[Done]:
        if len(tasks) == 1:
            return self._home.run(tasks)
        codes, finished = self._model.codes(), SimpleQueue[Any]()
        self._futures = [
            self._client.submit(_perform, pickle.dumps((self._call, codes, task)), self._recipe, pure=False)
            for task in tasks
        ]
        for future in self._futures:
            future.add_done_callback(finished.put)
        for _ in tasks:
            if (future := self._next(finished)).status != "finished":
                self._result(future)
        results = [self._result(future) for future in self._futures]
        accepted = [result[0] if result and self._model.adopt(result[1]) else None for result in results]
        again = [task for task, done in zip(tasks, accepted, strict=True) if done is None]
        self.remote, self.redone = self.remote + len(tasks) - len(again), self.redone + len(again)
        redone = iter(self._home.run(again))
        return [done or next(redone) for done in accepted]

    def _next(self, finished: SimpleQueue[Any]) -> Any:
        due: float | None = perf_counter() + _SECONDS_WITHOUT_WORKERS
        while True:
            self._tick()
            with suppress(Empty):
                return finished.get(timeout=POLL_SECONDS)
            if due and perf_counter() > due:
                due = perf_counter() + _SECONDS_WITHOUT_WORKERS
                if not clusters.threads_of(self._client):
                    self._budget.warn(clusters.NO_WORKERS)
                    due = None

    def _result(self, future: Any) -> tuple[Done, bytes] | None:
        from distributed import KilledWorker

        try:
            return future.result()  # type: ignore[no-any-return]
        except (UsageError, LimitReached):
            raise
        except KilledWorker:
            raise UsageError(
                "Each worker that took one task was killed. Lower --max-memory; the same command then goes on."
            ) from None
        except Exception as error:
            raise clusters.failure(error) from None

    def close(self) -> None:
        with suppress(Exception):
            self._client.cancel(self._futures)
            self._client.run(_release, self._call.marker)


@contextmanager
def on_cluster(
    client: Any, folder: Path, marker: str, model: Model, home: Threads, budget: Budget, tick: Callable[[], None]
) -> Iterator[ClusterRounds]:
    call = _SearchSpec(folder, marker, clusters.versions(), budget.max_memory)
    try:
        obstacles = client.run(_obstacle, call)
    except Exception as error:
        raise clusters.failure(error) from None
    for worker, obstacle in obstacles.items():
        if obstacle:
            raise UsageError(f"{obstacle} It is {worker}.")
    workers = ClusterRounds(client, call, model, home, budget, tick)
    try:
        yield workers
    finally:
        workers.close()
