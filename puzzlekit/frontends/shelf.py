"""Holds what a front end or the compiler has made, for later calls in this process."""

import os
from collections.abc import Callable
from threading import Lock
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Shelf(Generic[Item]):
    """The most recently used items, up to a number and a total size. Any thread may call its methods."""

    def __init__(self, most_items: int, most_bytes: int) -> None:
        self._most_items = most_items
        self._most_bytes = most_bytes
        self._start_empty()
        if hasattr(os, "register_at_fork"):  # a child would share the memory of lookup tables with its parent
            os.register_at_fork(after_in_child=self._start_empty)

    def _start_empty(self) -> None:
        self._lock = Lock()
        self._sized_items: list[tuple[Item, int]] = []  # the newest first

    def clear(self) -> None:
        with self._lock:
            self._sized_items = []

    def items(self, is_wanted: Callable[[Item], bool]) -> list[Item]:
        """Return the wanted items, the newest first. They stay on the shelf."""
        return [item for item, _ in self._sized_items if is_wanted(item)]

    def take(self, item: Item) -> bool:
        """Remove an item. Return False if it is gone, because another thread was quicker."""
        with self._lock:
            others = [sized for sized in self._sized_items if sized[0] is not item]
            was_there = len(others) < len(self._sized_items)
            self._sized_items = others
        return was_there

    def put(self, item: Item, size: int) -> bool:
        """Add an item of this many bytes, and drop the oldest to make room. Return False if it is too large."""
        if size > self._most_bytes:
            return False
        with self._lock:
            sized_items = [(item, size), *self._sized_items][: self._most_items]
            while sum(size for _, size in sized_items) > self._most_bytes:
                sized_items.pop()
            self._sized_items = sized_items
        return True
