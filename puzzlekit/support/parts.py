"""Walks over the parts of a user's value, such as a state or a move.

The parts of a tuple, list or set are its items. The parts of a *record*, which is an instance of an attrs class or a
dataclass, are the fields that its `==` compares.
"""

from collections.abc import Iterator
from typing import Any


def compared_fields(kind: type) -> list[str]:
    """Return the names of the fields that a record class compares. Any other class has none."""
    attrs_fields = [field.name for field in getattr(kind, "__attrs_attrs__", ()) if field.eq]
    return attrs_fields or [name for name, field in getattr(kind, "__dataclass_fields__", {}).items() if field.compare]


def parts_of(value: Any) -> list[Any]:
    """Return the immediate parts of a value."""
    if isinstance(value, tuple | list | set | frozenset):
        return list(value)
    return [getattr(value, name) for name in compared_fields(type(value))]


def nested_parts(value: Any, *, into_records: bool) -> Iterator[Any]:
    """Yield a hashable value and its parts at every depth, each before its own parts.

    Lists and sets are yielded but not entered, and so are records unless `into_records` is set. Those may be cyclic.
    """
    pending = [value]
    while pending:
        part = pending.pop()
        yield part
        if isinstance(part, tuple | frozenset):
            pending.extend(part)
        elif into_records and not isinstance(part, list | set):
            pending.extend(parts_of(part))
