"""Walks all the objects that can be reached from some roots, so that a caller can later tell whether any has changed.

Each caller says what counts as a part of an object, because each must notice different changes.
"""

import gc
import operator
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

Reached: TypeAlias = dict[int, tuple[Any, Sequence[Any]]]  # each object and its parts, by the object's id

SCALARS = frozenset({bool, int, float, str, bytes, type(None)})


def walk(
    roots: Iterable[Any], parts_of: Callable[[Any], Sequence[Any] | None], reached: Reached | None = None
) -> Reached:
    """Return the reachable objects with their parts. Shared and cyclic objects are expanded once, and scalars never.

    `parts_of` returns None for an object that is to be left out. An earlier result, as `reached`, grows in place.
    """
    if reached is None:
        reached = {}
    pending = list(roots)
    while pending:
        value = pending.pop()
        if type(value) in SCALARS or id(value) in reached:
            continue
        parts = parts_of(value)
        if parts is not None:
            reached[id(value)] = value, parts
            if not SCALARS.issuperset(map(type, parts)):  # much quicker than popping a long row of numbers
                pending += parts
    return reached


def items_in(value: Any) -> list[Any]:
    """Return the items of a built-in container, with a dict's keys and values alternating. Other objects have none."""
    if isinstance(value, dict):
        return [part for pair in value.items() for part in pair]
    return list(value) if isinstance(value, list | set | deque | bytearray | tuple | frozenset) else []


def are_identical(before: Sequence[Any], after: Sequence[Any]) -> bool:
    """Whether both sequences hold the very same objects. It calls no `__eq__`, which could be a user's code."""
    return len(before) == len(after) and all(map(operator.is_, before, after))


@contextmanager
def collector_paused() -> Iterator[None]:
    """Wrap work on many objects, which the garbage collector would scan again and again.

    The work must not tick a budget with the collector off, since other searches take their turns then.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
