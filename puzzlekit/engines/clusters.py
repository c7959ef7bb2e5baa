"""Reaches a Dask cluster, and words what can go wrong there."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from puzzlekit.model.errors import UsageError
from puzzlekit.model.extras import require
from puzzlekit.model.text import brief, shorten
from puzzlekit.model.version import VERSION

NO_WORKERS = "The cluster has no workers, so this waits for one. Start some with: dask worker ADDRESS"
_CONNECT_SECONDS = 10


@contextmanager
def connected(cluster: Any) -> Iterator[Any]:
    """From the address of a scheduler, or a `distributed.Client`."""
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


def mismatch(clients: str) -> str | None:
    """Asked on a worker. A puzzle travels as bytecode, which no other Python can run."""
    if clients == versions():
        return None
    return f"A worker of the cluster has {versions()}, but this is {clients}. Start its workers with the same."


def threads_of(client: Any) -> int:
    with suppress(Exception):  # a lost scheduler is reported by the tasks
        return int(sum(client.nthreads().values()))
    return 1


def failure(error: Exception) -> UsageError:
    return UsageError(
        f"The cluster failed: {shorten(repr(error), 200)}. "
        "Its scheduler must stay up, and it needs this version of puzzlekit throughout."
    )
