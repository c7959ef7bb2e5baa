"""Finds the attributes of a puzzle and the functions behind the members of its class, without running any of them."""

import inspect
from contextlib import suppress
from functools import cached_property, partial
from types import FunctionType, MemberDescriptorType
from typing import Any

import attrs

from puzzlekit.model.puzzle import Puzzle
from puzzlekit.support.data_flow import blocks_of
from puzzlekit.support.libraries import is_pure_library


def is_cached_property(family: type, name: str) -> bool:
    """Whether a member is a cached property of any library: a descriptor that is no method, and that a value hides."""
    member = inspect.getattr_static(family, name, None)
    is_method = callable(member) or isinstance(member, classmethod)
    return hasattr(type(member), "__get__") and not (is_method or inspect.isdatadescriptor(member))


def attributes_of(puzzle: Puzzle) -> dict[str, Any]:
    """Return the attributes in the instance's dict and slots, without the values of cached properties."""
    family = type(puzzle)
    found = {name: value for name, value in vars(puzzle).items() if not is_cached_property(family, name)}
    for cls in family.__mro__:
        for name, slot in vars(cls).items():
            # In an attrs class, a slot that is not a field holds a cached value.
            is_cache = "__attrs_attrs__" in vars(cls) and name not in attrs.fields_dict(cls)
            if type(slot) is MemberDescriptorType and not is_cache:
                with suppress(AttributeError):  # the slot is empty
                    found[name] = slot.__get__(puzzle)
    return found


def members_of(kind: type) -> list[tuple[str, Any]]:
    """Return the members of a class and its bases, with their names. Classes of known libraries are left out."""
    return [item for cls in kind.__mro__ if _is_followed(cls) for item in vars(cls).items()]


def functions_of(member: Any) -> list[FunctionType]:
    """Return the plain functions behind a method, a property or a `partial`, without their decorators."""
    if isinstance(member, property):
        return functions_of(member.fget) + functions_of(member.fset)
    if isinstance(member, cached_property | partial):
        return functions_of(member.func)
    if callable(member) and not isinstance(member, staticmethod | type):
        member = inspect.unwrap(member)
    return [member] if isinstance(member, FunctionType) else []


def names_read_by(helper: Any) -> set[str]:
    """Return every name in the code of a function, a class or an object, and of the globals that this code uses.

    If the helper is given the whole puzzle, these are the attributes that it could read.
    """
    names: set[str] = set()
    seen: set[FunctionType] = set()
    pending = [helper]
    while pending:
        current = pending.pop()
        kind = current if isinstance(current, type) else type(current)
        members = [current]
        if not issubclass(kind, Puzzle):
            members += [member for _, member in members_of(kind)]
        for function in {function for member in members for function in functions_of(member)} - seen:
            seen.add(function)
            if _is_followed(function):
                mentioned = {name for block in blocks_of(function.__code__) for name in block.co_names}
                pending += [function.__globals__[name] for name in mentioned & function.__globals__.keys()]
                names |= mentioned
    return names


def _is_followed(code: type | FunctionType) -> bool:
    """Whether the code may belong to a puzzle: it is the catalogue's, or it comes from no known library."""
    module = code.__module__ or ""
    return module.startswith("puzzlekit.puzzles.") or not is_pure_library(module)
