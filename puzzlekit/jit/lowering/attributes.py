"""Compiles attribute access, following Python's rules for classes and descriptors.

An access that ends at a record's field or at a Python function is compiled. Any other is left to Python.
"""

from collections import deque
from functools import cached_property
from types import FunctionType, GeneratorType, ModuleType
from typing import Any

from puzzlekit.jit.lowering.builder import Builder, CannotCompile
from puzzlekit.jit.lowering.lookups import apply
from puzzlekit.jit.lowering.python_calls import holds_own_container, in_python, with_type_guard
from puzzlekit.jit.values.abstract import (
    NONE,
    Atom,
    BoundMethod,
    Const,
    Lazy,
    MemoryList,
    ModelObject,
    StaticList,
    Tup,
    Unusable,
    Value,
    kind_of,
    origins_of,
    successful,
)
from puzzlekit.jit.values.records import ABSENT, class_member, field_position, is_built_in, written_method

_CHANGING = (ModelObject, GeneratorType)  # kinds whose instances change as they are used


def has_standard_lookup(kind: type) -> bool:
    """Whether the class finds its instances' attributes in the standard way, with no custom `__getattribute__`."""
    is_special = issubclass(kind, type | super | ModuleType)
    return not is_special and is_built_in(class_member(kind, "__getattribute__"), "__getattribute__")


def _is_method(member: Any) -> bool:
    return callable(member) and hasattr(type(member), "__get__")


def attribute(b: Builder, owner: Value, name: str) -> Value:
    """Compile `owner.name`."""
    content = b.resolved(owner)
    if isinstance(content, Unusable):
        raise CannotCompile(content.reason)
    if isinstance(content, Const):
        return _of_constant(b, content, name)
    if isinstance(content, Atom | Lazy):
        return _of_coded(b, content, name)
    kind = kind_of(content)
    if kind is None:
        raise CannotCompile(f"reads .{name} of a function, which does not compile")
    if name == "__class__" and is_built_in(class_member(kind, name), name):
        return Const(getattr(kind, "imitates", kind) if issubclass(kind, ModelObject) else kind)
    if isinstance(content, Tup) and issubclass(kind, ModelObject):
        return _of_model(content, kind, name)
    if isinstance(content, Tup):
        return _of_record(b, content, name)
    if isinstance(content, StaticList | MemoryList) and kind is deque and name == "maxlen":
        return NONE  # machine code holds only deques that have no limit
    if _is_method(class_member(kind, name)):
        return BoundMethod(owner, name)
    return in_python(b, getattr, owner, Const(name))


def _of_constant(b: Builder, owner: Const, name: str) -> Value:
    kind = type(owner.value)
    member = class_member(kind, name)
    if has_standard_lookup(kind):
        if type(member) is property and b.site in b.feedback.native:
            return b.call(member.fget, owner)
        if _is_method(member) and (kind.__module__ in ("builtins", "collections") or issubclass(kind, tuple)):
            return BoundMethod(owner, name)
    return apply(b, getattr, owner, Const(name))


def _of_coded(b: Builder, owner: Atom | Lazy, name: str) -> Value:
    kind = kind_of(owner)
    if kind is None:
        is_method = any(_is_method(class_member(type(example), name)) for example in successful(owner.examples))
    else:
        member = class_member(kind, name)
        if type(member) is property and has_standard_lookup(kind):
            return b.call(member.fget, with_type_guard(b, owner))
        is_method = _is_method(member)
    return BoundMethod(owner, name) if is_method else apply(b, getattr, owner, Const(name))


def _of_model(owner: Tup, kind: type[ModelObject], name: str) -> Value:
    if name in kind.fields:
        return owner.items[kind.fields.index(name)]
    if isinstance(class_member(kind, name), FunctionType):
        return BoundMethod(owner, name)
    raise CannotCompile(f"uses .{name}, which does not compile")


def _of_record(b: Builder, record: Tup, name: str) -> Value:
    if (position := field_position(record.kind, name)) is not None:
        return record.items[position]
    member = class_member(record.kind, name)
    if member is ABSENT and (fallback := written_method(record.kind, "__getattr__")):
        return b.call(fallback, record, Const(name))
    if type(member) is property:
        return b.call(member.fget, record)
    if type(member) is cached_property:
        result = b.call(member.func, record)
        if holds_own_container(b, result) or origins_of(result) or issubclass(kind_of(result) or object, _CHANGING):
            raise CannotCompile(f"reads the cached property {name}, whose value is mutable")
        return result
    if _is_method(member) or type(member) is classmethod:
        return BoundMethod(record, name)
    if member is not ABSENT and not hasattr(type(member), "__get__"):
        return Const(member)
    return in_python(b, getattr, record, Const(name), is_orderless=False)


def _unshadowed(value: Any, kind: type, name: str) -> Any:
    if type(value) is not kind or name in getattr(value, "__dict__", ()):
        raise ValueError("The value's method differs from that of its examples.")
    return value


def with_method_guard(b: Builder, owner: Value, name: str) -> Value:
    """Return the owner, with a guard that it has its examples' class and no attribute that hides the method `name`."""
    kind = kind_of(b.resolved(owner))
    if isinstance(owner, Const | Atom | Lazy) and kind and kind.__dictoffset__:
        return apply(b, _unshadowed, owner, Const(kind), Const(name), only_reads=True)
    return with_type_guard(b, owner)
