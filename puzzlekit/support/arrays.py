"""Arrays for machine code: aligned to cache lines, and taking memory only as their pages are touched."""

import mmap
from contextlib import suppress
from itertools import cycle
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from puzzlekit.support.errors import LimitReached
from puzzlekit.support.limits.budget import Budget

Array: TypeAlias = NDArray[Any]

# Each new array begins at a different one of a page's 64 cache lines. If small tables all began at the start of a page,
# they would evict each other from one cache set.
_offsets = cycle(64 * (line * 11 % 64) for line in range(64))
_QUICK_TO_COPY = 8 << 20  # bytes
_HUGE_PAGES_FROM = 4 << 20  # bytes


def zeros(count: int, dtype: Any = np.uint64) -> Array:
    """Return an array of zeros that starts on a cache line, and takes memory only as its pages are touched."""
    offset = next(_offsets)
    size = offset + max(count, 1) * np.dtype(dtype).itemsize
    private = {"flags": mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS} if hasattr(mmap, "MAP_PRIVATE") else {}
    try:
        pages = mmap.mmap(-1, size, **private)
    except (OSError, OverflowError):
        raise LimitReached("memory") from None
    if size >= _HUGE_PAGES_FROM and hasattr(mmap, "MADV_HUGEPAGE"):
        with suppress(OSError):
            pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, dtype, count, offset)


def enlarged(array: Array, count: int, most: int, budget: Budget) -> Array:
    """Return the array, or a longer copy of it, with room for `count` items. It will never need more than `most`.

    Untouched pages take no memory, but they count against an rlimit and against Windows' commit limit, which all
    threads share. So an array usually grows in steps. Only a large search that has the process to itself maps `most`
    items at once, which spares it further copies.
    """
    if count <= len(array):
        return array
    in_steps = budget.has_company or count * array.itemsize <= _QUICK_TO_COPY
    has_room_to_copy_again = 2 * count <= most
    longer = zeros(count if in_steps and has_room_to_copy_again else most, array.dtype)
    longer[: len(array)] = array
    return longer


def aligned(values: Any, dtype: Any = np.uint64) -> Array:
    """Return the values as a flat array that starts on a cache line."""
    flat = np.array(values, dtype).ravel()
    copy = zeros(len(flat), dtype)
    copy[:] = flat
    return copy
