"""Python versions of the methods of tuples, lists, deques and strings, which are compiled in place of the built-ins.

The classes only group functions, and `self` is the real container. The compiler also calls a few special methods that
Python does not have: `__equals__`, `__compare__`, `__stepped__` for a slice with a step, and `__set_slice__`.

A list is *unordered* if it was filled from a set, so that its order may differ from Python's. A method whose result
would reveal that order traps. `p.drop(items, first)` pops the first item if `first` is true, and otherwise the last.
"""

from collections import deque
from collections.abc import Callable
from typing import Any

from puzzlekit.jit.lowering import primitives as p
from puzzlekit.jit.lowering.byte_scans import WIDEST_SCAN
from puzzlekit.jit.lowering.shapes import SET_ORDER
from puzzlekit.jit.prelude.models import raises_as_python

_PARTIAL_ORDER = "sorts values that are only partly ordered"


def _scanned(items: Any, pattern: Any) -> Any:
    """Return the first index of the pattern, -1 if it is absent, or None unless the items can be scanned as bytes."""
    found = p.matches(items, pattern, 0)
    if found is None:
        return None
    if len(items) > WIDEST_SCAN and not found:
        for first in range(WIDEST_SCAN, len(items), WIDEST_SCAN):
            if later := p.matches(items, pattern, first):
                return first + p.lowest_bit(later)
    return p.lowest_bit(found)


def position(items: Any, item: Any) -> Any:
    """Return the index of the item, or -1 if it is absent."""
    if (index := p.constant_position(items, item)) is not None:
        return index
    if (index := _scanned(items, (item,))) is not None:
        return index
    for index in range(len(items)):
        if p.same_item(items[index], item):
            return index
    return -1


@raises_as_python
def sequence(items: Any) -> Any:
    """Return the items as a sequence. An iterable that is not one is collected into a list."""
    if p.is_sequence(items):
        return items
    listed = []
    for item in items:
        listed.append(item)
    return listed


def _slice_end(end: Any, length: int, default: int, low: int, high: int) -> Any:
    """Return a slice's start or stop as an index from `low` to `high`. A negative one counts from the end."""
    return default if end is None else min(max(end + length if end < 0 else end, low), high)


def slice_indices(start: Any, stop: Any, step: Any, count: int) -> Any:
    """Return what `slice(start, stop, step).indices(count)` does."""
    step = 1 if step is None else step
    if step > 0:
        return _slice_end(start, count, 0, 0, count), _slice_end(stop, count, count, 0, count), step
    return _slice_end(start, count, count - 1, -1, count - 1), _slice_end(stop, count, -1, -1, count - 1), step


class GeneratorMethods:
    def __contains__(self: Any, item: Any) -> bool:
        return any(p.same_item(member, item) for member in self)


class SequenceMethods:
    def __contains__(self: Any, item: Any) -> Any:
        return position(p.in_storage_order(self), item) >= 0

    @raises_as_python
    def index(self: Any, item: Any) -> Any:
        p.require(not p.is_unordered(self), SET_ORDER)
        index = position(self, item)
        p.require(index >= 0, ValueError)
        return index

    def count(self: Any, item: Any) -> Any:
        items = p.in_storage_order(self)
        if (found := p.matches(items, (item,), 0)) is not None:
            total = p.ones(found)
            if len(items) > WIDEST_SCAN:
                for first in range(WIDEST_SCAN, len(items), WIDEST_SCAN):
                    total += p.ones(p.matches(items, (item,), first))
            return total
        return sum(p.same_item(member, item) for member in items)

    def __equals__(self: Any, other: Any) -> bool:
        return len(self) == len(other) and all(p.same_item(self[index], other[index]) for index in range(len(self)))

    def __compare__(self: Any, other: Any, test: Callable[[Any, Any], Any]) -> Any:
        for index in range(min(len(self), len(other))):
            if not p.same_item(self[index], other[index]):
                return test(self[index], other[index])
        return test(len(self), len(other))

    def __stepped__(self: Any, start: Any, stop: Any, step: Any) -> Any:
        first, end, step = slice_indices(start, stop, step, len(self))
        return _of_same_type(self, [self[index] for index in range(first, end, step)])

    def __mul__(self: Any, times: int) -> Any:
        items: list[Any] = []
        for _ in range(times):
            items.extend(self)
        return _of_same_type(self, items)


def _of_same_type(original: Any, items: list[Any]) -> Any:
    p.require(not p.seems(original, deque), "multiplies a deque")
    if p.seems(original, str):
        return "".join(items)
    return items if p.seems(original, list) else tuple(items)


class _MutableSequenceMethods(SequenceMethods):
    append = staticmethod(p.append)

    def extend(self: Any, items: Any) -> None:
        if p.is_sequence(items):
            p.extend(self, items)
        else:
            for item in items:
                p.append(self, item)

    def __iadd__(self: Any, items: Any) -> Any:
        self.extend(items)
        return self

    def copy(self: Any) -> Any:
        return p.to_list(self, type(self))

    def clear(self: Any) -> None:
        p.set_unordered(self, False)
        for _ in range(len(self)):
            p.drop(self, False)

    def insert(self: Any, index: int, item: Any) -> None:
        index = _slice_end(index, len(self), 0, 0, len(self))
        self.append(item)
        for target in range(len(self) - 1, index, -1):
            self[target] = self[target - 1]
        self[index] = item

    @raises_as_python
    def __delitem__(self: Any, index: int) -> None:
        p.require(-len(self) <= index < len(self), IndexError)
        for target in range(index + len(self) if index < 0 else index, len(self) - 1):
            self[target] = self[target + 1]
        p.drop(self, False)

    @raises_as_python
    def remove(self: Any, item: Any) -> None:
        index = position(p.in_storage_order(self), item)  # the index is not revealed, so the order does not matter
        p.require(index >= 0, ValueError)
        unordered = p.is_unordered(self)
        p.set_unordered(self, False)
        del self[index]
        p.set_unordered(self, unordered)

    def reverse(self: Any) -> None:
        last = len(self) - 1
        for index in range(len(self) // 2):
            self[index], self[last - index] = self[last - index], self[index]


class ListMethods(_MutableSequenceMethods):
    def __add__(self: Any, other: Any) -> Any:
        return p.to_list(self, list).__iadd__(other)

    @raises_as_python
    def pop(self: Any, index: int = -1) -> Any:
        if p.is_constant(index) and index in (0, -1):
            return p.drop(self, index == 0)
        item = self[index]
        del self[index]
        return item

    def __set_slice__(self: Any, start: Any, stop: Any, step: Any, items: Any) -> None:
        p.require(step is None, "assigns to a slice with a step")
        new, count = tuple(items), len(self)
        first = _slice_end(start, count, 0, 0, count)
        rest = tuple(self[max(first, _slice_end(stop, count, count, 0, count)) :])
        for _ in range(count - first):
            p.drop(self, False)
        self.extend(new)
        self.extend(rest)

    def sort(self: Any, *, key: Any = None, reverse: bool = False) -> None:
        if key is None:
            sort_by(self, None, reverse)
            return
        items = list(self)
        self.clear()  # in Python, the key function sees an empty list
        sort_by(items, key, reverse)
        p.require(not self, ValueError)
        self.extend(items)


def sort_by(items: Any, key: Any, reverse: bool) -> None:
    """Sort by insertion, which is stable, and quick on the short and nearly sorted lists of puzzles."""
    unordered = p.is_unordered(items)
    p.to_memory(items)
    p.set_unordered(items, False)
    keys = items if key is None else [key(item) for item in items]
    p.to_memory(keys)
    for end in range(1, len(items)):
        item, rank, index = items[end], keys[end], end
        while index > 0 and _precedes(rank, keys[index - 1], reverse):
            items[index] = items[index - 1]
            if key is not None:
                keys[index] = keys[index - 1]
            index -= 1
        items[index] = item
        if key is not None:
            keys[index] = rank
    is_total = p.has_total_order(keys)
    if not is_total:
        _require_ranks(keys, reverse)
    if unordered and (key is not None or not is_total):  # different items that tie would keep the set's order
        for index in range(1, len(items)):
            p.require(_precedes(keys[index - 1], keys[index], reverse) or items[index] == items[index - 1], SET_ORDER)


def _precedes(first: Any, second: Any, reverse: bool) -> Any:
    return second < first if reverse else first < second


def _require_ranks(keys: Any, reverse: bool) -> None:
    """Trap unless the sorted keys form a strict weak order. Only then does every stable sort give Python's result."""
    for first in range(len(keys)):
        is_later_rank = False
        for second in range(first + 1, len(keys)):
            if _precedes(keys[second - 1], keys[second], reverse):
                is_later_rank = True
            p.require(bool(_precedes(keys[first], keys[second], reverse)) == is_later_rank, _PARTIAL_ORDER)
            p.require(not _precedes(keys[second], keys[first], reverse), _PARTIAL_ORDER)


class DequeMethods(_MutableSequenceMethods):
    def copy(self: Any) -> Any:
        p.require(self.maxlen is None, "copies a deque that has a maxlen")
        return p.to_list(self, deque)

    @raises_as_python
    def pop(self: Any) -> Any:
        return p.drop(self, False)

    @raises_as_python
    def popleft(self: Any) -> Any:
        return p.drop(self, True)

    def appendleft(self: Any, item: Any) -> None:
        self.insert(0, item)

    def rotate(self: Any, steps: int = 1) -> None:
        for _ in range(-steps % len(self) if self else 0):
            self.append(self.popleft())


class StringMethods(SequenceMethods):
    def find(self: Any, part: Any, start: Any = None) -> Any:
        if start is not None:
            first = max(start + len(self) if start < 0 else start, 0)
            index = self[first:].find(part)
            return -1 if index < 0 or first > len(self) else first + index
        if (index := _scanned(self, part)) is not None:
            return index
        p.require(isinstance(part, str), "raises TypeError")
        for index in range(len(self) - len(part) + 1):
            if self[index : index + len(part)] == part:
                return index
        return -1

    def __contains__(self: Any, part: Any) -> Any:
        return self.find(part) >= 0

    @raises_as_python
    def index(self: Any, part: Any, start: Any = None) -> Any:
        index = self.find(part, start)
        p.require(index >= 0, ValueError)
        return index

    def rfind(self: Any, part: Any) -> Any:
        for index in range(len(self) - len(part), -1, -1):
            if self[index : index + len(part)] == part:
                return index
        return -1

    def count(self: Any, part: Any) -> Any:
        if len(part) == 1:
            return SequenceMethods.count(self, part)
        p.require(part, "counts an empty string")
        total, index = 0, self.find(part)
        while index >= 0:
            total, index = total + 1, self.find(part, index + len(part))
        return total

    def replace(self: Any, old: str, new: str, count: int = -1) -> Any:
        p.require(old, "replaces an empty string")
        index = self.find(old)
        if index < 0 or count == 0:
            return self
        rest = self[index + len(old) :]
        if count == 1 or old not in rest:
            return p.concatenate(self[:index], new, rest)
        letters: list[str] = []
        while index >= 0 and count != 0:
            letters += p.concatenate(self[:index], new)
            self, count = self[index + len(old) :], count - 1
            index = self.find(old)
        return p.concatenate("".join(letters), self)

    def startswith(self: Any, part: Any) -> Any:
        if isinstance(part, tuple):
            return any(self[: len(prefix)] == prefix for prefix in part)
        return self[: len(part)] == part

    def endswith(self: Any, part: Any) -> Any:
        if isinstance(part, tuple):
            return any(len(suffix) == 0 or self[-len(suffix) :] == suffix for suffix in part)
        return len(part) == 0 or self[-len(part) :] == part

    def lstrip(self: Any, letters: Any = None) -> Any:
        first = 0
        while first < len(self) and (self[first].isspace() if letters is None else self[first] in letters):
            first += 1
        return self[first:]

    def rstrip(self: Any, letters: Any = None) -> Any:
        end = len(self)
        while end > 0 and (self[end - 1].isspace() if letters is None else self[end - 1] in letters):
            end -= 1
        return self[:end]

    def strip(self: Any, letters: Any = None) -> Any:
        return self.lstrip(letters).rstrip(letters)

    def split(self: Any, separator: str) -> Any:
        p.require(separator, "calls split without a separator")
        pieces, index = [], self.find(separator)
        while index >= 0:
            pieces.append(self[:index])
            self = self[index + len(separator) :]
            index = self.find(separator)
        pieces.append(self)
        return pieces

    def join(self: Any, parts: Any) -> Any:
        parts = sequence(parts)
        if p.is_constant(self) and not self and (text := p.as_text(parts)) is not None:
            return text
        letters: list[str] = []
        for index, part in enumerate(parts):
            letters += p.concatenate(self, part) if index else p.concatenate(part)
        return p.as_text(letters) or ""
