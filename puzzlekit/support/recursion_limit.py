"""Raises Python's recursion limit for algorithms that recurse once for each variable."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

_FRAMES_PER_LEVEL = 8
_LEAST_LIMIT = 200


@contextmanager
def deep_recursion(levels: int) -> Iterator[None]:
    """Allow this many more levels of recursion.

    This is safe only while Python calls Python. A call through C, as with `functools.cache`, uses the machine's stack.
    """
    frames = _FRAMES_PER_LEVEL * levels
    sys.setrecursionlimit(sys.getrecursionlimit() + frames)
    try:
        yield
    finally:
        # Subtract, and do not restore the old value, because searches that take turns may end in any order.
        # A user's code may have set a limit of its own meanwhile.
        if sys.getrecursionlimit() > frames + _LEAST_LIMIT:
            sys.setrecursionlimit(sys.getrecursionlimit() - frames)
