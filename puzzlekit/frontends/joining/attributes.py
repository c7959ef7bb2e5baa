"""Reads the attributes of traced values."""

import operator
from types import FunctionType, MethodDescriptorType, WrapperDescriptorType
from typing import Any

from puzzlekit.frontends.joining.cases import has_types, is_symbolic, mapped, values_of
from puzzlekit.frontends.joining.path import JoiningPath
from puzzlekit.frontends.joining.record import Record
from puzzlekit.frontends.joining.stand_in import StandIn, current
from puzzlekit.frontends.records import ABSENT, class_member, field_position
from puzzlekit.frontends.tracer.builtin_models import HeldMethod
from puzzlekit.frontends.tracer.frame import Caller
from puzzlekit.support.errors import Untraceable

_METHODS = (FunctionType, MethodDescriptorType, WrapperDescriptorType)


def kind_of(value: Any) -> type:
    """The class of a real value, a held container or a stand-in."""
    return value.kind if isinstance(value, StandIn) else type(value)


def attribute_of(caller: Caller, path: JoiningPath, owner: Any, name: str) -> Any:
    if name in ("__context__", "__traceback__"):  # Python fills these in, and the interpreter does not
        raise Untraceable(f"it reads {name}")
    owner = current(owner)
    if is_symbolic(owner):
        kinds = set(map(type, values_of(path, owner)))
        if all(field_position(kind, name) is not None for kind in kinds):
            return mapped(path, operator.attrgetter(name), owner)
        if len(kinds) == 1 and has_types(path, owner, str, int, tuple) and _is_method(kinds.pop(), name):
            return HeldMethod(owner, name)
    elif isinstance(owner, StandIn) or id(owner) in path.held:
        kind = kind_of(owner)
        if type(owner) is Record and (position := field_position(kind, name)) is not None:
            return owner.fields[position]
        if _is_method(kind, name):
            return HeldMethod(owner, name)
        member = class_member(kind, name)
        if type(member) is property and class_member(kind, "__getattr__") is ABSENT:
            return caller.call(member.fget, [owner], {})
        if name == "__dict__":  # a change to it would be lost
            raise Untraceable("it reads __dict__")
        if name == "__class__":
            return kind
        if type(member) in (staticmethod, classmethod) or not (member is ABSENT or hasattr(member, "__get__")):
            return getattr(kind, name)
    return getattr(path.real(owner), name)


def _is_method(kind: type, name: str) -> bool:
    return type(class_member(kind, name)) in _METHODS
