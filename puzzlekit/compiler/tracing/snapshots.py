"""Shows whether an operation has changed its operands.

The tracer applies a comparison to every value that a variable may have, where Python applies it to one. That is the
same only if the comparison changes nothing, and a user's own `__eq__` or `__bool__` can do anything.
"""

import gc
import operator
from collections.abc import Sequence
from types import FunctionType, ModuleType
from typing import Any

_SCALARS = frozenset({bool, int, float, str, bytes, type(None)})


def snapshot(operands: Sequence[Any]) -> list[Any]:
    """The containers and changeable objects within the operands, each followed by its contents."""
    found: list[Any] = []
    seen: set[int] = set()
    level = operands
    while not _SCALARS.issuperset(map(type, level)):
        below = []
        for value in level:
            if id(value) not in seen and _may_change(value):
                seen.add(id(value))
                contents = gc.get_referents(value)
                found += [value, *contents]
                below += contents
        level = below
    return found


def is_unchanged(operands: Sequence[Any], before: list[Any]) -> bool:
    after = snapshot(operands)
    return len(before) == len(after) and all(map(operator.is_, before, after))


def _may_change(value: Any) -> bool:
    """Whether it or its contents may. An object that is hashed by its value has promised not to."""
    if isinstance(value, tuple):
        return True
    hash_method: object = type(value).__hash__
    is_hashed_by_value = hash_method is not None and hash_method is not object.__hash__
    return not (is_hashed_by_value or value is None or isinstance(value, type | FunctionType | ModuleType))
