"""Allocates and grows the kernels' bucket queue. A kernel cannot allocate, so it pauses when the queue is full.

A push may take two entries: one for the state, and one for the header of a new bucket. Each array holds pairs.
"""

import numpy as np

from puzzlekit.search.native.heuristic.queue_kernels import BUCKETS, CACHED, WAITING, BucketQueue
from puzzlekit.support.arrays import enlarged, zeros
from puzzlekit.support.errors import LimitReached
from puzzlekit.support.limits.budget import Budget

_FIRST_ENTRIES = 4096
_FIRST_BUCKETS = 1024


def new_queue(most: int) -> BucketQueue:
    """Return an empty queue with `most` entries. Its heap has no room until `with_room` is called."""
    return BucketQueue(
        heap=zeros(0, np.int64),
        cache=zeros(2 * CACHED, np.int64),
        entries=zeros(2 * most, np.uint32),
        control=zeros(16, np.int64),
    )


def _entries_needed(queue: BucketQueue, pushes: int) -> int:
    return int(queue.control[WAITING] + queue.control[BUCKETS]) + 2 * pushes + 2


def grown_for(queue: BucketQueue, pushes: int, most: int, budget: Budget) -> BucketQueue:
    """Like `with_room`, but it first doubles the entries, up to `most`, if so many more pushes might not fit."""
    needed = _entries_needed(queue, pushes)
    if 2 * needed >= len(queue.entries):
        entries = min(2 * needed + _FIRST_ENTRIES, most)
        queue = queue._replace(entries=enlarged(queue.entries, 2 * entries, 2 * most, budget))
    return with_room(queue, pushes)


def with_room(queue: BucketQueue, pushes: int) -> BucketQueue:
    """Return the queue, with a heap that can take so many more pushes. Raises LimitReached if the entries cannot."""
    buckets = int(queue.control[BUCKETS])
    if 2 * _entries_needed(queue, pushes) >= len(queue.entries):
        raise LimitReached("memory")
    if 2 * (buckets + pushes + 1) < len(queue.heap):
        return queue
    heap = zeros(4 * (buckets + pushes + _FIRST_BUCKETS), np.int64)
    heap[: len(queue.heap)] = queue.heap
    return queue._replace(heap=heap)
