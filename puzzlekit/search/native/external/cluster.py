"""Runs the tasks of a search on disk on the workers of a Dask cluster, which all see the search's folder.

Each worker builds a replica of the search's model from a pickled recipe, and keeps the replica until the search ends.
States that are packed by a puzzle's own code number their values in order of discovery, and those numberings are the
`codes` that travel with each task and each result.
"""

import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from puzzlekit.search.native.external.folder import as_limit_or_refusal
from puzzlekit.search.native.external.models import DiskModel, Replica
from puzzlekit.search.native.external.tasks import DiskTask, TaskResult, WorkspacePool
from puzzlekit.search.native.external.thread_pool import POLL_SECONDS, Stopped, TaskThreadPool, divide_memory
from puzzlekit.search.native.runtime import kernel_cache
from puzzlekit.support import dask_runner
from puzzlekit.support.class_pickling import packed
from puzzlekit.support.errors import LimitReached, UsageError
from puzzlekit.support.limits.budget import Budget


class _SearchSpec(NamedTuple):
    """What a worker is told about the search."""

    folder: Path
    marker: str  # the name of a file in the folder, which identifies this run of the search
    max_memory: int | None


class _WorkerState(NamedTuple):
    """What a worker keeps from one task of a search to the next."""

    folder: Path
    replica: Replica
    bench: WorkspacePool


_worker_states: dict[str, _WorkerState] = {}  # by marker
_ended: set[str] = set()  # markers
_lock = Lock()


def _check_folder(spec: _SearchSpec) -> None:
    try:
        open(spec.folder / spec.marker, "r+b").close()
    except OSError as error:
        raise UsageError(
            f"A worker cannot {'see' if isinstance(error, FileNotFoundError) else 'write to'} {spec.folder}. "
            "Name a folder that every worker has at that same path, on a shared file system."
        ) from None


def _worker_state(spec: _SearchSpec, recipe: bytes, codes: bytes) -> _WorkerState:
    """Returns this worker's state for the search. It is built afresh if its replica cannot adopt the client's codes."""
    from distributed import get_worker

    def tick() -> None:
        if spec.marker in _ended:
            raise Stopped

    with _lock:
        tick()
        state = _worker_states.get(spec.marker)
        if state and state.replica.adopt(codes):
            return state
        try:
            _check_folder(spec)  # again, as this worker may have joined since the search began
        except UsageError as error:
            raise UsageError(f"{error} It is the worker at {get_worker().address}.") from None
        for marker, old_state in list(_worker_states.items()):  # a client that was killed has released nothing
            if old_state.folder == spec.folder:
                del _worker_states[marker]
        memory, most_threads = dask_runner.worker_resources()
        budget = Budget(max_memory=spec.max_memory or memory)
        kernel_cache.load(budget, "disk")
        replica: Replica = pickle.loads(recipe)(budget, codes)
        threads, size = divide_memory(budget.room(), most_threads)
        state = _WorkerState(spec.folder, replica, WorkspacePool(replica.forms, spec.folder, size, threads, tick))
        _worker_states[spec.marker] = state
        return state


def _perform(message: bytes, recipe: bytes) -> tuple[TaskResult, bytes] | None:
    """Does a task on a worker. Returns the result and the worker's codes, or None if the client must do the task."""
    spec, codes, task = pickle.loads(message)  # sent as bytes, since Dask would search a task's lists for other tasks
    try:
        with as_limit_or_refusal(spec.folder):
            _, replica, bench = _worker_state(spec, recipe, codes)
            return bench.perform(task), replica.codes()
    except (UsageError, LimitReached):
        raise
    except Exception:  # the puzzle's own error, or states that outgrow their layout: only the client can act on those
        _worker_states.pop(spec.marker, None)
        return None


def _release(marker: str) -> None:
    _ended.add(marker)
    _worker_states.pop(marker, None)


class ClusterRounds:
    """Runs rounds of tasks on the cluster.

    The client's own threads do a round that has only one task. They also repeat any task that failed on a worker, or
    whose worker numbered new values differently from the client.
    """

    def __init__(
        self,
        queue: dask_runner.DaskQueue,
        spec: _SearchSpec,
        recipe: Any,
        model: DiskModel,
        own_threads: TaskThreadPool,
        tick: Callable[[], None],
    ) -> None:
        self._queue = queue
        self._spec = spec
        self._recipe = recipe
        self._model = model
        self._own_threads = own_threads
        self._tick = tick
        self.remote = 0  # tasks that the cluster did
        self.redone = 0  # tasks that were sent to the cluster, and then repeated here

    @property
    def width(self) -> int:
        return max(self._queue.threads(), 1)

    def run(self, tasks: Sequence[DiskTask]) -> list[TaskResult]:
        if len(tasks) == 1:
            return self._own_threads.run(tasks)
        replies = self._replies(tasks)
        accepted = [reply[0] if reply and self._model.adopt(reply[1]) else None for reply in replies]
        rejected = [task for task, done in zip(tasks, accepted, strict=True) if done is None]
        self.remote += len(tasks) - len(rejected)
        self.redone += len(rejected)
        redone = iter(self._own_threads.run(rejected))
        return [done or next(redone) for done in accepted]

    def _replies(self, tasks: Sequence[DiskTask]) -> list[tuple[TaskResult, bytes] | None]:
        """Returns what `_perform` returned for each task, in the order of the tasks."""
        codes = self._model.codes()
        numbers = [
            self._queue.submit(_perform, pickle.dumps((self._spec, codes, task)), self._recipe) for task in tasks
        ]
        replies = {}
        while self._queue.unfinished:
            self._tick()
            for number, reply in self._queue.finished(POLL_SECONDS):
                if reply is dask_runner.KILLED:
                    raise UsageError(
                        "A task killed every worker that took it. Lower --max-memory, and run the command again to "
                        "resume the search."
                    )
                replies[number] = reply
        return [replies[number] for number in numbers]


@contextmanager
def on_cluster(
    client: Any,
    folder: Path,
    marker: str,
    model: DiskModel,
    home: TaskThreadPool,
    budget: Budget,
    tick: Callable[[], None],
) -> Iterator[ClusterRounds]:
    """Checks that every worker can take part in the search, and frees the workers' memory at the end."""
    spec = _SearchSpec(folder, marker, budget.max_memory)
    queue = dask_runner.DaskQueue(client, budget.warn)
    queue.check_workers(_check_folder, spec)
    # The recipe is the result of a task, so that Dask can make it again if the workers that hold it die.
    recipe = client.submit(bytes, packed(model.recipe()), pure=False)
    try:
        yield ClusterRounds(queue, spec, recipe, model, home, tick)
    finally:
        queue.close(_release, marker)
