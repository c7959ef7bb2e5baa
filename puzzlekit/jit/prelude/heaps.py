"""Models of `heapq` and `bisect`. They make the same comparisons as Python's, so that a heap has the same order."""

import bisect
import heapq
from typing import Any

from puzzlekit.jit.lowering import primitives as p
from puzzlekit.jit.prelude.models import raises_as_python, stands_for

CHANGING = (heapq.heappush, heapq.heappop, heapq.heapify, heapq.heapreplace, heapq.heappushpop, bisect.insort)


def _rise(heap: Any, top: int, hole: int, item: Any) -> None:
    """Put the item in the hole, or as far up towards `top` as it is less than its parents."""
    while hole > top and item < (above := heap[(hole - 1) // 2]):
        heap[hole] = above
        hole = (hole - 1) // 2
    heap[hole] = item


def _refill(heap: Any, top: int, item: Any) -> None:
    """Move the hole at `top` down to a leaf along the lesser children, and let the item rise from there."""
    hole = top
    while (child := 2 * hole + 1) < len(heap):
        if child + 1 < len(heap) and not heap[child] < heap[child + 1]:
            child += 1
        heap[hole] = heap[child]
        hole = child
    _rise(heap, top, hole, item)


@stands_for(heapq.heappush)
def _heappush(heap: Any, item: Any) -> None:
    p.require(type(heap) is list, "raises TypeError")
    heap.append(item)
    _rise(heap, 0, len(heap) - 1, item)


@stands_for(heapq.heappop)
@raises_as_python
def _heappop(heap: Any) -> Any:
    p.require(type(heap) is list, "raises TypeError")
    last = heap.pop()
    return _heapreplace(heap, last) if heap else last


@stands_for(heapq.heapreplace)
def _heapreplace(heap: Any, item: Any) -> Any:
    least = heap[0]
    _refill(heap, 0, item)
    return least


@stands_for(heapq.heappushpop)
def _heappushpop(heap: Any, item: Any) -> Any:
    return _heapreplace(heap, item) if heap and heap[0] < item else item


@stands_for(heapq.heapify)
def _heapify(heap: Any) -> None:
    p.require(type(heap) is list, "raises TypeError")
    for top in range(len(heap) // 2 - 1, -1, -1):
        _refill(heap, top, heap[top])


@stands_for(heapq.nsmallest)
def _nsmallest(n: int, iterable: Any, key: Any = None) -> Any:
    p.require(n > 0, "calls nsmallest for no items")
    return sorted(iterable, key=key)[:n]


@stands_for(heapq.nlargest)
def _nlargest(n: int, iterable: Any, key: Any = None) -> Any:
    p.require(n > 0, "calls nlargest for no items")
    return sorted(iterable, key=key, reverse=True)[:n]


def _first_where(items: Any, is_past: Any) -> int:
    low, high = 0, len(items)
    while low < high:
        middle = (low + high) // 2
        if is_past(items[middle]):
            high = middle
        else:
            low = middle + 1
    return low


@stands_for(bisect.bisect_left)
def _bisect_left(a: Any, x: Any) -> int:
    return _first_where(a, lambda item: not item < x)


@stands_for(bisect.bisect_right)
def _bisect_right(a: Any, x: Any) -> int:
    return _first_where(a, lambda item: x < item)


@stands_for(bisect.insort)
def _insort(a: Any, x: Any) -> None:
    a.insert(_bisect_right(a, x), x)
