"""Runs a kernel on several threads at once. Kernels release the GIL."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeAlias

from puzzlekit.support.errors import LimitReached

# Calls a function on every thread of a pool, with the thread's number, and returns the results in that order.
InParallel: TypeAlias = Callable[[Callable[[int], Any]], list[Any]]


@contextmanager
def thread_pool(threads: int) -> Iterator[InParallel]:
    """Open a thread pool. It is used through a function that runs `work(0)` to `work(threads - 1)` in parallel."""
    with ThreadPoolExecutor(max(threads - 1, 1)) as pool:

        def in_parallel(work: Callable[[int], Any]) -> list[Any]:
            try:
                futures = [pool.submit(work, thread) for thread in range(1, threads)]
            except RuntimeError:  # no room for another thread's stack
                raise LimitReached("memory") from None
            return [work(0), *(future.result() for future in futures)]

        yield in_parallel


def on_calling_thread(work: Callable[[int], Any]) -> list[Any]:
    """Stand in for a thread pool, by running the work on the calling thread only."""
    return [work(0)]
