"""Buffers successors, which come in no order, and writes them as sorted runs: the first phase of an external sort."""

from fractions import Fraction
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from puzzlekit.search.native.external.runs import RunFiles, SortedRun
from puzzlekit.support.arrays import Array, zeros

Cost: TypeAlias = int | Fraction

MOST_BYTES = 1 << 28  # a larger buffer sorts more slowly, and drops few more duplicates


class SortingWriter:
    """A buffer of about `size` bytes that kernels write records into. It becomes a run whenever it is full.

    If `scale` is not 0, each record is followed by a word with the cost of its move, in `scale` units to a cost of 1.
    Each cost then gets its own runs.
    """

    def __init__(self, files: RunFiles, size: int, scale: int) -> None:
        self._files = files
        self._scale = scale
        # The cost is sorted as the most significant word of the key.
        width = files.shape.width + 1 if scale else files.shape.width
        self._shape = files.shape._replace(width=width)
        # Single words are sorted in place, so they never touch the spare array or the ends of runs.
        bytes_a_record = 8 if width == 1 else 16 * width + 8
        self._allocate(max(min(size, MOST_BYTES) // bytes_a_record, 1))
        self._used = 0  # words
        self._written: dict[Cost, list[SortedRun]] = {}

    def _allocate(self, records: int) -> None:
        words = records * self._shape.width
        self._words = zeros(words)
        self._spare = zeros(words)
        self._ends = zeros(records, np.int64)

    def room(self, records: int) -> Array:
        """Return the free part of the buffer, after making room in it for at least so many records."""
        if self._used + records * self._shape.width > len(self._words):
            self._flush()
        if records > len(self._ends):
            self._allocate(records)
        return self._words[self._used :]

    def advance(self, words: int) -> None:
        """Note that so many words have been written at the start of what `room` returned."""
        self._used += words

    def _flush(self) -> None:
        if not self._used:
            return
        records = self._words[: self._used].reshape(-1, self._shape.width)
        records = self._shape.sorted(records, self._spare, self._ends)
        self._used = 0
        if not self._scale:
            self._written.setdefault(1, []).extend(self._files.write([records]))
            return
        cost_changes = np.flatnonzero(records[1:, -1] != records[:-1, -1]) + 1
        for first, end in pairwise([0, *cost_changes.tolist(), len(records)]):
            runs = self._files.write([records[first:end, :-1]])
            cost = Fraction(records.item(first, -1), self._scale)
            self._written.setdefault(cost, []).extend(runs)

    def finish(self) -> dict[Cost, list[SortedRun]]:
        """Empty the buffer, and return the runs written since the last call, by the cost of their moves."""
        self._flush()
        written, self._written = self._written, {}
        return written
