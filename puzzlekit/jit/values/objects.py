"""Recognises ordinary classes, whose instances machine code can create, change and take apart.

An instance of an *ordinary class* is nothing but its attributes. The compiler represents one as a `Tup` of *boxes*: a
list for each attribute, which holds its value, or nothing while it is unset. So aliases, branches and loops treat an
instance exactly as they treat lists.
"""

from abc import ABC
from contextlib import suppress
from enum import Enum, auto
from functools import lru_cache
from typing import Any, Generic, Protocol

import attrs

from puzzlekit.frontends.records import ABSENT, class_member, has_parts, own_attributes
from puzzlekit.frontends.traits import slot_names
from puzzlekit.jit.values.abstract import ModelObject
from puzzlekit.model.keyed import Keyed
from puzzlekit.support.libraries import is_library

_EMPTY_BASES = (object, ABC, Generic, Protocol)
_COPYING_PROTOCOL = ("__reduce__", "__reduce_ex__", "__getstate__", "__setstate__", "__getnewargs__")


class InstanceModel(ModelObject):
    """The base of the kinds of instances. `imitates` is the ordinary class, and `fields` has a name for each box."""


@lru_cache(maxsize=1024)
def instance_model(kind: type, names: tuple[str, ...]) -> type[InstanceModel]:
    return type(kind.__name__, (InstanceModel,), {"imitates": kind, "fields": names})


def is_ordinary_class(kind: type) -> bool:
    """Whether the class is a user's, is no record class, and creates and reads its instances in the standard way."""
    if has_parts(kind) or kind in _EMPTY_BASES or class_member(type(kind), "__call__") is not vars(type)["__call__"]:
        return False
    if any(_is_from_library(base) for base in kind.__mro__) or getattr(kind, "__abstractmethods__", None):
        return False
    is_standard = all(class_member(kind, name) is vars(object)[name] for name in ("__new__", "__getattribute__"))
    return is_standard and class_member(kind, "__del__") is ABSENT


def _is_from_library(base: type) -> bool:
    # A class that was run from a string, with no name for its module, claims to belong to the builtins.
    is_nameless = base.__module__ == "builtins" and "__module__" in vars(base)
    return base not in (*_EMPTY_BASES, Keyed) and not is_nameless and is_library(base.__module__)


def is_copied_by_attributes(kind: type) -> bool:
    """Whether `copy` would copy an instance's attributes, if the class had no `__copy__` or `__deepcopy__`."""
    members = [class_member(kind, name) for name in _COPYING_PROTOCOL]
    return all(getattr(member, "__module__", None) in (None, "attr._make", "dataclasses") for member in members)


def attributes_by_name(instance: Any) -> dict[str, Any]:
    found = own_attributes(instance)
    for name in slot_names(type(instance)):
        with suppress(AttributeError):
            found[name] = object.__getattribute__(instance, name)
    return found


def rebuilt(kind: type, names: tuple[str, ...], *values: Any) -> Any:
    """Create an instance with these attributes, without running any code of its class."""
    instance: Any = object.__new__(kind)
    for name, value in zip(names, values, strict=True):
        object.__setattr__(instance, name, value)
    return instance


class Role(Enum):
    """What becomes of an attribute of states. The compiler promotes it from one role to the next as the code needs."""

    FIXED = auto()  # it is the same in all states, and is a constant in machine code
    IGNORED = auto()  # nothing depends on it, as with a parent or a depth
    PACKED = auto()


@attrs.frozen
class LeftOut:
    """An attribute that packed states leave out. A state that is unpacked gets `value`: the start's, if ignored."""

    role: Role
    value: Any
