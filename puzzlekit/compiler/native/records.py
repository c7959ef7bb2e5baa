"""Classes whose instances are nothing but their fields: named tuples, frozen dataclasses and frozen attrs classes."""

import dataclasses
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import attrs

_GENERATED_FILES = ("<string>", "<attrs generated")


def is_generated(method: Any) -> bool:
    """Whether a library wrote it. Code that a user ran from a string has its class in its name."""
    code = getattr(method, "__code__", None)
    if code is None or not code.co_filename.startswith(_GENERATED_FILES):
        return False
    return "." not in code.co_qualname or code.co_qualname.startswith("__create_fn__")


@lru_cache(maxsize=256)
def fields_of(kind: Any) -> tuple[str, ...] | None:
    """None for any other class, and for one that makes or compares its instances in its own way."""
    if issubclass(kind, tuple):
        is_plain = is_generated(kind.__new__) and kind.__eq__ is tuple.__eq__ and kind.__init__ is object.__init__
        return getattr(kind, "_fields", None) if is_plain else None
    if not (kind.__hash__ and all(is_generated(getattr(kind, name)) for name in ("__init__", "__eq__"))):
        return None
    if getattr(getattr(kind, "__dataclass_params__", None), "frozen", False):
        fields: Any = dataclasses.fields(kind)
        is_plain = all(field.init and field.compare for field in fields)
    elif attrs.has(kind) and kind.__setattr__.__name__ == "_frozen_setattrs":
        fields = attrs.fields(kind)
        is_plain = all(
            f.init and f.eq and f.order and f.alias == f.name and not (f.converter or f.validator or f.eq_key)
            for f in fields
        )
    else:
        return None
    return tuple(field.name for field in fields) if is_plain else None


def parts_of(value: Any) -> Sequence[Any]:
    """Of a tuple or a record."""
    kind: Any = type(value)
    return value if isinstance(value, tuple) else [getattr(value, name) for name in fields_of(kind) or ()]


def make(kind: Any, *parts: Any) -> Any:
    return parts if kind is tuple else kind(**dict(zip(fields_of(kind) or (), parts, strict=True)))


def has_parts(kind: Any) -> bool:
    return kind is tuple or (kind is not None and fields_of(kind) is not None)
