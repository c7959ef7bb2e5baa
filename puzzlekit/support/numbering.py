"""Turns lists of hashable items into flat arrays of numbers, so that numpy and the kernels can work on them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np

from puzzlekit.support.arrays import Array


class Numbered(NamedTuple):
    """Lists of items, such as each rule's effects, as flat arrays. Many rules share each item."""

    distinct: list[Any]
    numbers: Array  # of each item of each list in turn, its index in `distinct`
    starts: Array  # where each list begins in `numbers`, and then where the last ends

    @property
    def owners(self) -> Array:
        """The list to which each of `numbers` belongs."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))


def numbered(lists: Sequence[Collection[Any]]) -> Numbered:
    number_of: dict[Any, int] = defaultdict(count().__next__)
    numbers = np.fromiter(map(number_of.__getitem__, chain.from_iterable(lists)), np.int64)
    starts = np.cumsum([0, *map(len, lists)], dtype=np.int64)
    return Numbered(list(number_of), numbers, starts)
