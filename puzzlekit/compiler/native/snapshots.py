"""Keeps real Python from changing, or holding on to, a value that machine code has a version of.

A table's entry is computed from copies of the arguments, or from constants that all entries share. A change to either
would be lost to the machine code, so the call is undone and its state goes to Python instead.
"""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from types import BuiltinFunctionType, CellType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

from puzzlekit.compiler.native.records import own_attributes
from puzzlekit.compiler.native.traits import compares_by_value, holds_mutable, is_atomic, slot_names

_MOST_OBJECTS = 10_000
_CONTAINERS = (list, set, deque, bytearray, tuple, frozenset)
_READABLE = (*_CONTAINERS, object, dict, str, SimpleNamespace)  # the built-in classes whose contents can be listed
_UNSET = object()


class Unmodelled(Exception):
    """Python did something that a table's entry cannot stand for. The message is a clause that says what."""


class _Contents(NamedTuple):
    items: list[Any]
    attributes: dict[str, Any]
    array: Any = None  # a copy of a numpy array

    def objects(self) -> list[Any]:
        return [*self.items, *self.attributes.values()]

    def differs_from(self, other: "_Contents") -> bool:
        if len(self.items) != len(other.items) or list(self.attributes) != list(other.attributes):
            return True
        if self.array is not None and self.array.tobytes() != other.array.tobytes():
            return True
        return any(one is not another for one, another in zip(self.objects(), other.objects(), strict=True))


def _read(value: Any) -> _Contents:
    if isinstance(value, FunctionType):
        return _Contents(list(value.__closure__ or ()), {})
    if isinstance(value, MethodType | BuiltinFunctionType | super):
        return _Contents([value.__self__], {})  # type: ignore[union-attr]
    if isinstance(value, partial):
        return _Contents([value.func, value.args, value.keywords], {})
    if isinstance(value, CellType):
        return _Contents([], {} if value == CellType() else {"cell_contents": value.cell_contents})
    if hasattr(type(value), "__array_interface__") and not value.dtype.hasobject:
        return _Contents([], {}, value.copy())
    if isinstance(value, Iterator) or _hides_its_state(value):
        raise Unmodelled(f"passes on a {type(value).__name__}, which might be changed")
    slots = {name: getattr(value, name, _UNSET) for name in slot_names(type(value))}
    attributes = own_attributes(value) | {name: item for name, item in slots.items() if item is not _UNSET}
    if isinstance(value, dict):
        return _Contents([part for pair in value.items() for part in pair], attributes)
    return _Contents(list(value) if isinstance(value, _CONTAINERS) else [], attributes)


def _hides_its_state(value: Any) -> bool:
    """As a random generator does. A built-in class that can be hashed by value, such as a date, never changes."""
    built_in = [base for base in type(value).__mro__ if isinstance(vars(base).get("__new__"), BuiltinFunctionType)]
    return any(base not in _READABLE for base in built_in) and not compares_by_value(value)


def _restore(value: Any, before: _Contents, now: _Contents) -> None:
    if before.array is not None:
        value[...] = before.array
    elif isinstance(value, dict):
        value.clear()
        for key, item in zip(before.items[::2], before.items[1::2], strict=True):
            value[key] = item
    elif isinstance(value, set):
        value.clear()
        value.update(before.items)
    elif isinstance(value, list | deque | bytearray):
        value.clear()
        value.extend(before.items)
    for name in now.attributes.keys() - before.attributes.keys():
        object.__delattr__(value, name)
    for name, item in before.attributes.items():
        object.__setattr__(value, name, item)


class Snapshot:
    """Of some objects and, if it `is_deep`, of all that they hold."""

    def __init__(self, values: Iterable[Any], *, is_deep: bool = True) -> None:
        self._seen: dict[int, tuple[Any, _Contents]] = {}
        pending = list(values)
        while pending:
            value = pending.pop()
            if id(value) in self._seen or is_atomic(value) or isinstance(value, ModuleType):
                continue
            if len(self._seen) == _MOST_OBJECTS:
                raise Unmodelled("passes on a large object, which might be changed")
            self._seen[id(value)] = value, _read(value)
            if is_deep:
                pending += self._seen[id(value)][1].objects()

    def require_unchanged(self) -> None:
        """If any object has changed since the snapshot, restore it and raise Unmodelled."""
        changed = None
        for value, before in self._seen.values():
            if (now := _read(value)).differs_from(before):
                _restore(value, before, now)
                changed = type(value).__name__
        if changed:
            raise Unmodelled(f"has its {changed} changed by a call that does not compile")

    def references(self) -> list[int]:
        """How many there are to each object that is mutable, or that holds one which is."""
        return [sys.getrefcount(value) for value, _ in self._seen.values() if holds_mutable(value)]


@cache
def guarded(function: Callable[..., Any], local: tuple[int, ...], copied: tuple[int, ...]) -> Callable[..., Any]:
    """The function, made to raise if it changes the arguments at these positions, or keeps those that are copies."""

    def call(*operands: Any) -> Any:
        originals = Snapshot(operands[at] for at in local)
        copies = Snapshot(operands[at] for at in copied)
        references = copies.references()
        try:
            result = function(*operands)
        finally:
            originals.require_unchanged()
            copies.require_unchanged()
        if copies.references() != references:
            raise Unmodelled("shares a list or set with code that does not compile")
        return result

    return call
