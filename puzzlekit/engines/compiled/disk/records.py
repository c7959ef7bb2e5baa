"""Sets of states as sorted arrays of records, a row each."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from puzzlekit.engines.compiled.disk import kernels
from puzzlekit.engines.compiled.runtime.native import Array


def number_of(words: Array) -> int:
    return int.from_bytes(words.tobytes(), "little")


class Shape(NamedTuple):
    """Of a record, as `record_kernels` describes it."""

    width: int
    bits: int = 0
    grain: int = 1  # work is divided only at keys that are multiples of this

    @property
    def end(self) -> int:
        """Above every key."""
        return 1 << 64 * (self.width - self.bits)

    def empty(self, count: int = 0) -> Array:
        return np.empty((count, self.width), np.uint64)

    def key(self, records: Array, row: int) -> int:
        return number_of(records[row, self.bits :])

    def below(self, records: Array, key: int) -> int:
        """How many have a smaller key."""
        return bisect_left(range(len(records)), key, key=partial(self.key, records))

    def union(self, parts: Iterable[Array]) -> Array:
        pending = sorted(filter(len, parts), key=len, reverse=True)
        while len(pending) > 1:
            one, other = pending.pop(), pending.pop()
            out = self.empty(len(one) + len(other))
            length = kernels.unite(one.ravel(), other.ravel(), out.ravel(), self.width, self.bits)
            pending.insert(0, out[: length // self.width])
        return pending[0] if pending else self.empty()

    def difference(self, records: Array, parts: Iterable[Array]) -> Array:
        out = self.empty(len(records))
        for known in parts:
            if len(records) and len(known):
                length = kernels.subtract(records.ravel(), known.ravel(), out.ravel(), self.width, self.bits)
                records = out[: length // self.width]
        return records

    def intersection(self, records: Array, parts: Iterable[Array]) -> Array:
        return self.difference(records, [self.difference(records, parts)])

    def sorted(self, records: Array, spare: Array, ends: Array) -> Array:
        """It may write over all three. `spare` has as many words as the records, and `ends` one for each."""
        words = records.ravel()
        if self.width == 1:
            words.sort()  # by vector instructions, which leaves the kernel only the duplicates to drop
        length, is_in_spare = divmod(kernels.sort(words, spare, ends, self.width, self.bits), 2)
        return (spare if is_in_spare else words)[:length].reshape(-1, self.width)
