"""Runs Python code that might never end. The limit counts lines, so that a busy machine compiles the same code."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

Result = TypeVar("Result")


class LineLimitExceeded(Exception):
    """The work has run more lines than it was allowed."""


class _Stop(BaseException):
    """Interrupts the work. It is a BaseException, so that `except Exception` in the work cannot catch it."""


def within_lines(most: int, work: Callable[[], Result]) -> tuple[Result, int]:
    """Return the work's result and the lines that it ran. Raises `LineLimitExceeded` after `most` lines."""
    left = most

    def count(frame: Any, event: str, _: object) -> Any:
        nonlocal left
        if event == "line":  # other events also come from a generator that is being closed, which ignores errors
            left -= 1
            if left < 0:
                raise _Stop
        return count

    earlier = sys.gettrace()
    sys.settrace(count)
    try:
        result = work()
    except _Stop:
        raise LineLimitExceeded from None
    finally:
        sys.settrace(earlier)
    if left < 0:  # a bare `except` caught the interruption, so the result cannot be trusted
        raise LineLimitExceeded
    return result, most - left
