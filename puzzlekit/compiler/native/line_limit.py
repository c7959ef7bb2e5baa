"""Runs Python that may never end. It counts lines, not seconds, so that a busy machine compiles the same code."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

Result = TypeVar("Result")


class TooLong(Exception):
    """The work has run all the lines that it was allowed."""


class _Stop(BaseException):
    """No `except Exception` in the work can catch it."""


def within_lines(most: int, work: Callable[[], Result]) -> tuple[Result, int]:
    """The result, and the lines that it took. Raises TooLong."""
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
        raise TooLong from None
    finally:
        sys.settrace(earlier)
    if left < 0:  # a bare `except` caught it, so the result is not the work's own
        raise TooLong
    return result, most - left
