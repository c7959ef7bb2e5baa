"""Stops Python from changing, or keeping a reference to, an object of which machine code has its own version.

A table entry is computed from copies of the arguments, or from constants that all entries share. Machine code would not
see a change to either. So the change is undone, and the whole state is left to Python.
"""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from types import BuiltinFunctionType, CellType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

from puzzlekit.frontends.records import own_attributes
from puzzlekit.frontends.traits import compares_by_value, holds_mutable, is_atomic, slot_names
from puzzlekit.support.object_graph import are_identical, items_in, walk

_MOST_OBJECTS = 10_000
_CONTAINERS = (list, set, deque, bytearray, tuple, frozenset)
_READABLE = (*_CONTAINERS, object, dict, str, SimpleNamespace)  # the built-in classes whose contents can be listed
_UNSET = object()


class Unmodelled(Exception):
    """Python did something that a table entry cannot reproduce. The message is the reason for the trap."""


class _ObjectState(NamedTuple):
    """What one object held at one moment."""

    items: list[Any]
    attributes: dict[str, Any]
    array: Any = None  # a copy of a numpy array

    def objects(self) -> list[Any]:
        return [*self.items, *self.attributes.values()]

    def differs_from(self, other: "_ObjectState") -> bool:
        if len(self.items) != len(other.items) or list(self.attributes) != list(other.attributes):
            return True
        if self.array is not None and self.array.tobytes() != other.array.tobytes():
            return True
        return not are_identical(self.objects(), other.objects())


def _read(value: Any) -> _ObjectState:
    if isinstance(value, FunctionType):
        return _ObjectState(list(value.__closure__ or ()), {})
    if isinstance(value, MethodType | BuiltinFunctionType | super):
        return _ObjectState([value.__self__], {})  # type: ignore[union-attr]
    if isinstance(value, partial):
        return _ObjectState([value.func, value.args, value.keywords], {})
    if isinstance(value, CellType):
        return _ObjectState([], {} if value == CellType() else {"cell_contents": value.cell_contents})
    if hasattr(type(value), "__array_interface__") and not value.dtype.hasobject:
        return _ObjectState([], {}, value.copy())
    if isinstance(value, Iterator) or _hides_its_state(value):
        raise Unmodelled(f"passes a {type(value).__name__} to code that does not compile and may change it")
    slots = {name: getattr(value, name, _UNSET) for name in slot_names(type(value))}
    attributes = own_attributes(value) | {name: item for name, item in slots.items() if item is not _UNSET}
    return _ObjectState(items_in(value), attributes)


def _hides_its_state(value: Any) -> bool:
    """Whether the object keeps state that cannot be listed, as a random generator does.

    A built-in class that is hashed by value, such as a date, is taken to be immutable.
    """
    built_in = [base for base in type(value).__mro__ if isinstance(vars(base).get("__new__"), BuiltinFunctionType)]
    return any(base not in _READABLE for base in built_in) and not compares_by_value(value)


def _restore(value: Any, before: _ObjectState, now: _ObjectState) -> None:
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
    """The contents of some objects and, if `is_deep`, of all the objects that they hold."""

    def __init__(self, values: Iterable[Any], *, is_deep: bool = True) -> None:
        self._is_deep = is_deep
        self._contents: list[tuple[Any, _ObjectState]] = []
        walk(values, self._record)

    def _record(self, value: Any) -> list[Any] | None:
        if is_atomic(value) or isinstance(value, ModuleType):
            return None
        if len(self._contents) == _MOST_OBJECTS:
            raise Unmodelled(f"passes over {_MOST_OBJECTS:,} objects to code that does not compile and may change them")
        contents = _read(value)
        self._contents.append((value, contents))
        return contents.objects() if self._is_deep else []

    def require_unchanged(self) -> None:
        """If any object has changed since the snapshot, restore it and raise Unmodelled."""
        changed = None
        for value, before in self._contents:
            now = _read(value)
            if now.differs_from(before):
                _restore(value, before, now)
                changed = type(value).__name__
        if changed:
            raise Unmodelled(f"passes a {changed} to code that does not compile and that changes it")

    def references(self) -> list[int]:
        """Return the reference count of each object that is or holds something mutable."""
        return [sys.getrefcount(value) for value, _ in self._contents if holds_mutable(value)]


@cache
def guarded(function: Callable[..., Any], local: tuple[int, ...], copied: tuple[int, ...]) -> Callable[..., Any]:
    """Wrap the function so that it raises Unmodelled if it changes a watched argument, or keeps a copied one.

    Args:
        local: the positions of arguments that were created during the compiled call.
        copied: the positions of arguments that are copies of lists or sets which machine code holds.
    """

    def call(*operands: Any) -> Any:
        originals = Snapshot(operands[index] for index in local)
        copies = Snapshot(operands[index] for index in copied)
        references = copies.references()
        try:
            result = function(*operands)
        finally:
            originals.require_unchanged()
            copies.require_unchanged()
        if copies.references() != references:
            raise Unmodelled("passes a list or set to code that does not compile and that keeps it")
        return result

    return call
