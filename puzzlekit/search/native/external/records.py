"""Sets of states in memory, as sorted arrays with a row for each record.

A record is either one state, or a key and a bit vector that marks which of the states with that key are in the set.
"""

from bisect import bisect_left
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from puzzlekit.search.native.external import kernels
from puzzlekit.support.arrays import Array


def number_of(words: Array) -> int:
    """Return the integer that the words spell, with the least significant word first."""
    return int.from_bytes(words.tobytes(), "little")


class RecordLayout(NamedTuple):
    """The layout of a record, as `record_kernels` describes it, with the operations on sorted arrays of records."""

    width: int  # words in a record
    bits: int = 0  # words (not bits) in its bit vector, which comes first; the other words are its key
    grain: int = 1  # work is divided only at keys that are multiples of this

    @property
    def end(self) -> int:
        """A number above every key."""
        return 1 << 64 * (self.width - self.bits)

    def empty(self, count: int = 0) -> Array:
        return np.empty((count, self.width), np.uint64)

    def key(self, records: Array, row: int) -> int:
        return number_of(records[row, self.bits :])

    def below(self, records: Array, key: int) -> int:
        """Return how many of the sorted records have a smaller key."""
        return bisect_left(range(len(records)), key, key=partial(self.key, records))

    def union(self, parts: Iterable[Array]) -> Array:
        pending = sorted(filter(len, parts), key=len, reverse=True)  # the shortest are merged first
        while len(pending) > 1:
            left, right = pending.pop(), pending.pop()
            out = self.empty(len(left) + len(right))
            length = kernels.unite(left.ravel(), right.ravel(), out.ravel(), self.width, self.bits)
            pending.insert(0, out[: length // self.width])
        return pending[0] if pending else self.empty()

    def difference(self, records: Array, parts: Iterable[Array]) -> Array:
        """Return the states of the records that are in none of the parts."""
        out = self.empty(len(records))
        for known in parts:
            if len(records) and len(known):
                length = kernels.subtract(records.ravel(), known.ravel(), out.ravel(), self.width, self.bits)
                records = out[: length // self.width]
        return records

    def intersection(self, records: Array, parts: Iterable[Array]) -> Array:
        """Return the states of the records that are in any of the parts."""
        return self.difference(records, [self.difference(records, parts)])

    def sorted(self, records: Array, spare: Array, ends: Array) -> Array:
        """Return the records sorted, with those of equal key merged into one. All three arrays may be overwritten.

        `spare` and `ends` are the merge sort's scratch space: as many words as the records, and one item per record.
        """
        words = records.ravel()
        if self.width == 1:
            words.sort()  # NumPy's vectorised sort is faster, and leaves the kernel only the duplicates to drop
        length, is_in_spare = divmod(kernels.sort(words, spare, ends, self.width, self.bits), 2)
        return (spare if is_in_spare else words)[:length].reshape(-1, self.width)
