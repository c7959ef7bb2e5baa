"""Shows whether an operation has changed its operands.

The tracer applies a comparison to every value that a variable may have, where Python applies it to one. That is the
same only if the comparison changes nothing, and a user's own `__eq__` or `__bool__` can do anything.
"""

import gc
from collections.abc import Sequence
from types import FunctionType, ModuleType
from typing import Any

from puzzlekit.support.object_graph import SCALARS, are_identical, walk


def snapshot(operands: Sequence[Any]) -> list[Any]:
    """List the tuples and mutable objects within the operands, each followed by its contents."""
    found: list[Any] = []
    if not SCALARS.issuperset(map(type, operands)):
        for value, contents in walk(operands, _contents).values():
            found += [value, *contents]
    return found


def is_unchanged(operands: Sequence[Any], before: list[Any]) -> bool:
    return are_identical(before, snapshot(operands))


def _contents(value: Any) -> list[Any] | None:
    return gc.get_referents(value) if _may_change(value) else None


def _may_change(value: Any) -> bool:
    """Whether the object or its contents may change. An object that is hashed by its value has promised not to."""
    if isinstance(value, tuple):
        return True
    hash_method: object = type(value).__hash__
    is_hashed_by_value = hash_method is not None and hash_method is not object.__hash__
    return not (is_hashed_by_value or value is None or isinstance(value, type | FunctionType | ModuleType))
