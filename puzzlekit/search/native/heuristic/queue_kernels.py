"""The priority queue of A* and of Dijkstra's algorithm, and the outcomes that this family's searches share.

Invariant. A search keeps all its progress in arrays, so its kernel can return PAUSED between two expansions and be
called again. It does so when it has done `quota` work, when an array is full, or when compiled code must fall back to
Python. In the last case it first puts the state back, to be expanded again.
"""

from typing import Any, NamedTuple

from puzzlekit.search.native.runtime.intrinsics import (
    high_product,
)
from puzzlekit.search.native.runtime.native import Halves, I, Ints, U, inlined, kernel

PAUSED, FOUND, FINISHED, OVERFLOWED = range(4)  # what a search kernel returns; the last if a cost reached MOST_TOTAL
# Indices into BucketQueue.control: the BUCKETS in the heap, the states WAITING in them, the first entry of the free
# list (SPARE), the ENTRIES ever allocated, and the HIGHEST priority popped. A* also keeps the number of the GOAL that
# it found, and its counts of the states CLOSED, GENERATED, REOPENED and ESTIMATED. In a search from both ends, MEETING
# is 1 more than the number of the state in which the best solution so far crosses to the other side.
BUCKETS, WAITING, SPARE, ENTRIES, HIGHEST, GOAL, CLOSED, GENERATED, REOPENED, ESTIMATED, MEETING = range(11)
CACHED = 1024  # slots in the cache of buckets
MOST_TOTAL = 1 << 58  # costs stay below this, so that priorities fit in a word


class BucketQueue(NamedTuple):
    """A priority queue of states' numbers: a binary min-heap of buckets.

    A bucket is a linked list of states with the same priority, newest first, behind a header entry. A small cache finds
    the bucket for a priority. After a cache miss a new bucket is made, so several buckets may have the same priority.
    """

    heap: Ints  # pairs of a priority and its bucket's header entry
    cache: Ints  # the same pairs, by a hash of the priority
    entries: Halves  # pairs of a state's number and the next entry; they are numbered from 1, so that 0 ends a list
    control: Ints


@inlined
def _new_entry(queue: BucketQueue, number: int, following: int) -> Any:
    control, entry = queue.control, queue.control[SPARE]
    if entry:
        control[SPARE] = queue.entries[2 * entry + 1]
    else:
        control[ENTRIES] = entry = control[ENTRIES] + 1
    queue.entries[2 * entry], queue.entries[2 * entry + 1] = number, following
    return entry


@inlined
def _free(queue: BucketQueue, entry: int) -> None:
    queue.entries[2 * entry + 1], queue.control[SPARE] = queue.control[SPARE], entry


@inlined
def _cache_slot(priority: int) -> Any:
    return 2 * I(high_product(U(priority) * U(0x9E3779B97F4A7C15), CACHED))


@kernel
def push(queue: BucketQueue, number: int, priority: int) -> int:
    """Add a state's number to the queue. The caller has made sure that there is room."""
    heap, slot = queue.heap, _cache_slot(priority)
    if queue.cache[slot] != priority or not queue.cache[slot + 1]:
        queue.cache[slot], queue.cache[slot + 1] = priority, _new_entry(queue, 0, 0)
        at = queue.control[BUCKETS]
        queue.control[BUCKETS] += 1
        while at and heap[2 * ((at - 1) >> 1)] >= priority:
            parent = (at - 1) >> 1
            heap[2 * at], heap[2 * at + 1], at = heap[2 * parent], heap[2 * parent + 1], parent
        heap[2 * at], heap[2 * at + 1] = priority, queue.cache[slot + 1]
    head = queue.cache[slot + 1]
    queue.entries[2 * head + 1] = _new_entry(queue, number, queue.entries[2 * head + 1])
    queue.control[WAITING] += 1
    return 0


@inlined
def _drop_first_bucket(queue: BucketQueue) -> None:
    heap, slot, count = queue.heap, _cache_slot(queue.heap[0]), queue.control[BUCKETS] - 1
    if queue.cache[slot + 1] == heap[1]:
        queue.cache[slot + 1] = 0
    _free(queue, heap[1])
    queue.control[BUCKETS], at = count, 0
    while 2 * at + 1 < count:
        child = 2 * at + 1 + I(2 * at + 2 < count and heap[4 * at + 4] < heap[4 * at + 2])
        if heap[2 * child] >= heap[2 * count]:
            break
        heap[2 * at], heap[2 * at + 1], at = heap[2 * child], heap[2 * child + 1], child
    heap[2 * at], heap[2 * at + 1] = heap[2 * count], heap[2 * count + 1]


@inlined
def pop(queue: BucketQueue) -> tuple[Any, Any]:
    """Remove a state of the least priority from a queue that is not empty. Returns its number and its priority."""
    while not queue.entries[2 * queue.heap[1] + 1]:
        _drop_first_bucket(queue)
    priority, head = queue.heap[0], queue.heap[1]
    entry = I(queue.entries[2 * head + 1])
    queue.entries[2 * head + 1] = queue.entries[2 * entry + 1]
    _free(queue, entry)
    queue.control[WAITING] -= 1
    queue.control[HIGHEST] = max(queue.control[HIGHEST], priority)
    return I(queue.entries[2 * entry]), priority


@inlined
def has_room(queue: BucketQueue, pushes: int) -> Any:
    buckets = queue.control[BUCKETS]
    has_entries = 2 * (queue.control[WAITING] + buckets + 2 * pushes + 2) < len(queue.entries)
    return has_entries and 2 * (buckets + pushes + 1) < len(queue.heap)
