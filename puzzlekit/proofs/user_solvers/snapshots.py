"""Takes hashable copies of a generator's arguments, so that two calls with equal copies must yield the same moves.

The puzzle, classes, modules and a function's globals are not copied. `shared_data.py` checks that those never change.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import _lru_cache_wrapper, partial
from inspect import GEN_CLOSED, GEN_CREATED, getgeneratorstate
from types import BuiltinFunctionType, FunctionType, GeneratorType, MappingProxyType, MethodType, ModuleType
from typing import Any

from puzzlekit.model.code_digest import attributes_of
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.support.libraries import is_library

_PLAIN = frozenset({int, str, type(None)})
_SCALARS = (int, str, float, bytes, Fraction, Decimal, Enum)
_SHARED = (Puzzle, type, ModuleType, _lru_cache_wrapper)


class NoSnapshot(Exception):
    """A value has a state that cannot be seen, as an iterator has."""


def is_fresh(value: Any) -> bool:
    """Whether a value is a generator that has not begun."""
    return type(value) is GeneratorType and getgeneratorstate(value) == GEN_CREATED


class Snapshots:
    """Takes the snapshots of one reading."""

    def __init__(self) -> None:
        self._shared: dict[int, Any] = {}  # keeps each object alive, so that no other gets its id
        self._open: list[int] = []  # the objects that are being copied, which may refer to themselves

    def of(self, value: Any) -> Any:
        """Raises NoSnapshot."""
        kind = type(value)
        if kind in _PLAIN:
            return value
        if kind in (tuple, list) and _PLAIN.issuperset(map(type, value)):
            return kind, tuple(value)
        if kind in (tuple, list) and {bool}.issuperset(map(type, value)):  # apart from the numbers that they equal
            return kind, bool, tuple(value)
        if isinstance(value, _SCALARS):
            return kind, value
        if kind is range:
            return kind, value.start, value.stop, value.step
        if isinstance(value, _SHARED):
            self._shared[id(value)] = value
            return _SHARED, id(value)
        if kind is GeneratorType and getgeneratorstate(value) == GEN_CLOSED:
            return kind, GEN_CLOSED
        if id(value) in self._open:
            return object, self._open.index(id(value))
        self._open.append(id(value))
        try:
            return kind, tuple(map(self.of, _parts(value))), getattr(value, "__code__", None)
        finally:
            self._open.pop()


def _parts(value: Any) -> list[Any]:
    if isinstance(value, tuple | list | deque | set | frozenset):
        return list(value)
    if isinstance(value, dict | MappingProxyType):
        return list(value.items())
    if isinstance(value, FunctionType):
        parts = [value.__defaults__, value.__kwdefaults__, vars(value)]
        for cell in value.__closure__ or ():
            with suppress(ValueError):  # an empty cell
                parts.append(cell.cell_contents)
        return parts
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, BuiltinFunctionType):
        return [value.__qualname__, value.__self__]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, Iterator) or is_library(type(value).__module__):
        raise NoSnapshot
    return attributes_of(value)
