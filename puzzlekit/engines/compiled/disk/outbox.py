"""Gathers successors that may belong anywhere, and writes them as sorted runs."""

from fractions import Fraction
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from puzzlekit.engines.compiled.disk.runs import Files, Run
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.search import zeros

Cost: TypeAlias = int | Fraction

MOST_BYTES = 1 << 28  # a larger one sorts more slowly, and drops few more duplicates


class Outbox:
    """With a `scale`, each record is followed by its move's cost, in so many units to 1."""

    def __init__(self, files: Files, size: int, scale: int) -> None:
        self._files, self._scale = files, scale
        self._shape = files.shape._replace(width=files.shape.width + bool(scale))
        width = self._shape.width
        # Single words are sorted in place, so they never touch the other two arrays.
        self._allot(max(min(size, MOST_BYTES) // (8 if width == 1 else 16 * width + 8), 1))
        self._used = 0
        self._written: dict[Cost, list[Run]] = {}

    def _allot(self, records: int) -> None:
        words = records * self._shape.width
        self._words, self._spare, self._ends = zeros(words), zeros(words), zeros(records, np.int64)

    def room(self, records: int) -> Array:
        """Free words, for at least so many records."""
        if self._used + records * self._shape.width > len(self._words):
            self._flush()
        if records > len(self._ends):
            self._allot(records)
        return self._words[self._used :]

    def advance(self, words: int) -> None:
        self._used += words

    def _flush(self) -> None:
        if not self._used:
            return
        records = self._words[: self._used].reshape(-1, self._shape.width)
        records, self._used = self._shape.sorted(records, self._spare, self._ends), 0
        if not self._scale:
            self._written.setdefault(1, []).extend(self._files.write([records]))
            return
        changes = np.flatnonzero(records[1:, -1] != records[:-1, -1]) + 1
        for first, end in pairwise([0, *changes.tolist(), len(records)]):
            runs = self._files.write([records[first:end, :-1]])
            self._written.setdefault(Fraction(records.item(first, -1), self._scale), []).extend(runs)

    def finish(self) -> dict[Cost, list[Run]]:
        """By the cost of the move. The outbox is then empty."""
        self._flush()
        written, self._written = self._written, {}
        return written
