"""The memory of the queue by which the kernels take states in order of cost."""

import numpy as np

from puzzlekit.engines.budget import Budget
from puzzlekit.engines.compiled.guided.kernels import BUCKETS, CACHED, WAITING, BucketQueue
from puzzlekit.engines.compiled.search import enlarged, zeros
from puzzlekit.model.errors import LimitReached

_FIRST_ENTRIES = 4096


def new_queue(most: int) -> BucketQueue:
    """For so many entries at a time."""
    return BucketQueue(zeros(0, np.int64), zeros(2 * CACHED, np.int64), zeros(2 * most, np.uint32), zeros(8, np.int64))


def with_entries(queue: BucketQueue, pushes: int, most: int, budget: Budget) -> BucketQueue:
    """Doubles the entries, up to `most`, if this many more pushes might not fit."""
    needed = int(queue.control[WAITING] + queue.control[BUCKETS]) + 2 * pushes + 2
    if 2 * needed < len(queue.entries):
        return queue
    entries = min(2 * needed + _FIRST_ENTRIES, most)
    return queue._replace(entries=enlarged(queue.entries, 2 * entries, 2 * most, budget))


def with_room(queue: BucketQueue, pushes: int) -> BucketQueue:
    """A kernel pauses when its queue could not take this many more."""
    buckets = int(queue.control[BUCKETS])
    if 2 * (queue.control[WAITING] + buckets + 2 * pushes + 2) >= len(queue.entries):
        raise LimitReached("memory")
    if 2 * (buckets + pushes + 1) < len(queue.heap):
        return queue
    heap = zeros(4 * (buckets + pushes + 1024), np.int64)
    heap[: len(queue.heap)] = queue.heap
    return queue._replace(heap=heap)
