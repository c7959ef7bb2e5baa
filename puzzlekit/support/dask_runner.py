"""Runs tasks on a Dask cluster, for sweeps, grading and searches on disk, and explains the cluster's failures.

Dask itself gives the tasks of a lost worker to other workers. A wait for a task's result has no time limit here, as
a batch system may start workers late. Every other request to the cluster has one.
"""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from itertools import count
from math import inf
from queue import Empty, SimpleQueue
from threading import Thread
from time import perf_counter
from typing import Any, Final
from uuid import uuid4

from puzzlekit.support.errors import LimitReached, UsageError
from puzzlekit.support.extras import require
from puzzlekit.support.limits import machine
from puzzlekit.support.text import brief, shorten
from puzzlekit.support.version import VERSION

KILLED: Final = object()  # the result of a task that Dask gave up, because every worker that took it died

_CONNECT_SECONDS = 10
_CHECK_SECONDS = 120  # for a check of all workers, each of which may first import puzzlekit from a slow shared disk
_REPLY_SECONDS = 5  # for a request whose reply is not essential
_SECONDS_WITHOUT_WORKERS = 1.0  # before the user is told


class TaskQueue:
    """Numbers the tasks that it submits to an executor, and hands back their results as they finish."""

    def __init__(self, executor: Any) -> None:
        self._executor = executor
        self._numbers = count()
        self._finished_numbers = SimpleQueue[int]()
        self.unfinished: dict[int, Any] = {}  # futures, by task number

    def submit(self, function: Callable[..., Any], *arguments: Any) -> int:
        """Starts a task, and returns its number."""
        number = next(self._numbers)
        future = self.unfinished[number] = self._start(function, arguments)
        future.add_done_callback(lambda _: self._finished_numbers.put(number))
        return number

    def finished(self, seconds: float) -> list[tuple[int, Any]]:
        """Returns the number and result of each task that has finished since the last call, waiting a while for one."""
        numbers = []
        with suppress(Empty):
            numbers.append(self._finished_numbers.get(timeout=seconds))
            while True:
                numbers.append(self._finished_numbers.get_nowait())
        futures = [self.unfinished.pop(number) for number in numbers]
        return list(zip(numbers, self._results(futures), strict=True))

    def _start(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        return self._executor.submit(function, *arguments)

    def _results(self, futures: list[Any]) -> list[Any]:
        return [future.result() for future in futures]


class DaskQueue(TaskQueue):
    """A queue whose executor is a `distributed.Client`. It must be closed.

    A task's `UsageError` or `LimitReached` is raised by `finished`. Any other failure becomes a `UsageError`.
    """

    def __init__(self, client: Any, warn: Callable[[str], None]) -> None:
        super().__init__(client)
        self._warn = warn
        self._quiet_since = perf_counter()

    def threads(self) -> int:
        """Returns the number of threads of all workers together."""
        with suppress(Exception):  # a lost scheduler is reported through the tasks
            return int(sum(_within(_REPLY_SECONDS, self._executor.nthreads).values()))
        return 1

    def check_workers(self, check: Callable[..., None], *arguments: Any) -> None:
        """Calls `check` on every worker. A `UsageError` from there is raised here, with the worker's address."""
        try:
            replies = _within(
                _CHECK_SECONDS, self._executor.run, _on_worker, versions(), check, *arguments, on_error="return"
            )
        except TimeoutError:
            raise UsageError(
                f"The cluster did not answer within {_CHECK_SECONDS} seconds. Restart any worker that hangs."
            ) from None
        except Exception as error:
            raise _failure(error) from None
        for address, reply in replies.items():
            if isinstance(reply, UsageError):
                raise UsageError(f"{reply} It is the worker at {address}.")
            if isinstance(reply, Exception):
                raise _failure(reply)

    def close(self, release: Callable[..., None], *arguments: Any) -> None:
        """Cancels the unfinished tasks, and calls `release` on every worker that still answers."""
        with suppress(Exception):
            _within(_REPLY_SECONDS, self._executor.cancel, list(self.unfinished.values()))
        with suppress(Exception):
            _within(_REPLY_SECONDS, self._executor.run, release, *arguments)

    def _start(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        return self._executor.submit(_on_worker, versions(), function, *arguments, key=f"puzzlekit-{uuid4().hex}")

    def _results(self, futures: list[Any]) -> list[Any]:
        if not futures:
            self._warn_if_no_workers()
            return []
        self._quiet_since = perf_counter()
        with suppress(Exception):  # one request fetches all results, unless a task has failed
            return list(self._executor.gather(futures))
        return list(map(_result, futures))

    def _warn_if_no_workers(self) -> None:
        if perf_counter() - self._quiet_since < _SECONDS_WITHOUT_WORKERS:
            return
        if self.threads():
            self._quiet_since = perf_counter()
        else:
            self._quiet_since = inf  # no second warning before the next result
            self._warn("The cluster has no workers, so this waits for one. Start some with: dask worker ADDRESS")


@contextmanager
def connected(cluster: Any) -> Iterator[Any]:
    """Gives a `distributed.Client`, for a scheduler's address or for a client. Only a client made here is closed."""
    require("distributed", "A cluster", "cluster")
    from distributed import Client

    if isinstance(cluster, Client):
        yield cluster
        return
    try:
        client = Client(cluster, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError):
        raise UsageError(
            f"No Dask scheduler answers at {brief(cluster)}. Give its address, like tcp://HOST:8786."
        ) from None
    with client:
        yield client


def versions() -> str:
    return f"Python {sys.version_info.major}.{sys.version_info.minor} and puzzlekit {VERSION}"


def worker_resources() -> tuple[int, int]:
    """Called in a task: returns the default memory limit for all tasks of this worker, and its number of threads."""
    from distributed import get_worker

    worker: Any = get_worker()
    return (worker.memory_manager.memory_limit or machine.free_bytes()) // 2, worker.state.nthreads


def _on_worker(client_versions: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Checks the worker's versions before the call, as a puzzle travels as bytecode that no other Python can run."""
    if client_versions != versions():
        raise UsageError(
            f"A worker of the cluster has {versions()}, but this is {client_versions}. "
            "Start the workers with the same versions."
        )
    return function(*arguments)


def _within(seconds: float, request: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Makes a request to the cluster, and raises TimeoutError if no reply comes. `Client.run` has no such option."""
    reply = Future[Any]()

    def ask() -> None:
        try:
            reply.set_result(request(*arguments, **keywords))
        except BaseException as error:
            reply.set_exception(error)

    Thread(target=ask, daemon=True).start()  # the process would wait for a pool's thread at its exit
    return reply.result(seconds)


def _result(future: Any) -> Any:
    from distributed import KilledWorker

    try:
        return future.result()
    except KilledWorker:
        return KILLED
    except (UsageError, LimitReached):
        raise
    except Exception as error:
        raise _failure(error) from None


def _failure(error: Exception) -> UsageError:
    return UsageError(
        f"The cluster failed: {shorten(repr(error), 200)}. "
        "Its scheduler must stay up, and the scheduler and all workers need this version of puzzlekit."
    )
