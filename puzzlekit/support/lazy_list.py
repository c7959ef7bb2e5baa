"""A read-only list whose items are computed when they are asked for, so that it may be of any length."""

import operator
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from puzzlekit.support.text import counted

_MOST_SHOWN = 20


class LazyList(Sequence[Any]):
    """It equals a list that has the same items. `item_at` takes an index from 0 to `size - 1`.

    Attributes:
        size: the number of items. Unlike `len`, it may pass 2**63.
    """

    def __init__(self, size: int, item_at: Callable[[int], Any], contains: Callable[[Any], bool] | None = None) -> None:
        self.size = size
        self._item_at = item_at
        self._contains = contains

    @classmethod
    def of(cls, items: Sequence[Any]) -> "LazyList":
        return items if isinstance(items, LazyList) else cls(len(items), items.__getitem__)

    def __len__(self) -> int:
        if self.size > sys.maxsize:
            raise OverflowError("This sequence has too many items for len(). Use its size.")
        return self.size

    def __bool__(self) -> bool:
        return self.size > 0

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(map(self._item_at, range(self.size)[index]))
        if not -self.size <= operator.index(index) < self.size:
            raise IndexError(f"This sequence has only {counted(self.size, 'item')}.")
        return self._item_at(operator.index(index) % self.size)

    def __iter__(self) -> Iterator[Any]:
        return map(self._item_at, range(self.size))

    def __reversed__(self) -> Iterator[Any]:
        return map(self._item_at, reversed(range(self.size)))

    def __contains__(self, value: object) -> bool:
        return self._contains(value) if self._contains else super().__contains__(value)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, list | LazyList):
            return NotImplemented
        return self is other or (self.size == LazyList.of(other).size and all(map(operator.eq, self, other)))

    __hash__ = None  # type: ignore[assignment]

    def __add__(self, other: list[Any]) -> list[Any]:
        return [*self, *other]

    def __radd__(self, other: list[Any]) -> list[Any]:
        return [*other, *self]

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def __repr__(self) -> str:
        if self.size <= _MOST_SHOWN:
            return repr(list(self))
        return f"<{counted(self.size, 'item')}: {', '.join(map(repr, islice(self, 2)))}, ...>"
