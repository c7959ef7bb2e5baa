"""Room for algorithms that recurse once for each variable."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def deep_recursion(levels: int) -> Iterator[None]:
    """Safe only while Python calls Python: a call through C, such as `functools.cache`, uses the machine's stack."""
    sys.setrecursionlimit(sys.getrecursionlimit() + 8 * levels)
    try:
        yield
    finally:
        sys.setrecursionlimit(sys.getrecursionlimit() - 8 * levels)  # searches that take turns end in any order
