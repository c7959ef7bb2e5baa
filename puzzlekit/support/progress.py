"""The report that a running search passes to the user's `progress` callback."""

from typing import Any

import attrs


@attrs.frozen
class Progress:
    """Passed to a `progress` callback while a search runs. A `message` is news that the user should see."""

    states: int
    depth: int
    seconds: float
    message: str | None = None
    done: int = 0
    """How many of the `total` parts of a sweep or a grading are finished."""
    total: int = 0
    compiling: bool = False
    """Whether the message announces a wait for the compiler, which counts against no limit."""
    disk: int | None = None
    """The bytes in the folder of a search on disk."""
    rate: float | None = None
    """The states per second that a search on disk has found, in this call."""
    best: Any = None
    """The length, or the cost, of the best solution so far, if there is one."""
