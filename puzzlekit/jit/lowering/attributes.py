"""Compiles attribute access, following Python's rules for classes and descriptors.

An access that ends at a record's field, at an instance's attribute or at a Python function is compiled. Any other is
left to Python.
"""

from collections import deque
from functools import cached_property
from types import FunctionType, GeneratorType, ModuleType
from typing import Any

from puzzlekit.frontends.records import (
    ABSENT,
    class_member,
    field_position,
    is_built_in,
    is_data_descriptor,
    is_slot,
    written_method,
)
from puzzlekit.jit.lowering import instances
from puzzlekit.jit.lowering.builder import Builder, CannotCompile
from puzzlekit.jit.lowering.lookups import apply
from puzzlekit.jit.lowering.python_calls import holds_own_container, in_python, with_type_guard
from puzzlekit.jit.runtime.mutation_guard import Unmodelled
from puzzlekit.jit.values.abstract import (
    NONE,
    Atom,
    BoundMethod,
    Const,
    Ignored,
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
    if instances.is_instance(content):
        return _of_instance(b, content, name)
    if kind is instances.Super:
        instance, member = instances.method_of(content, name)
        return b.call(member.fget, instance) if type(member) is property else BoundMethod(content, name)
    if isinstance(content, Tup) and issubclass(kind, ModelObject):
        return _of_model(b, content, kind, name)
    if isinstance(content, Tup):
        return _of_record(b, content, name)
    if isinstance(content, StaticList | MemoryList) and kind is deque and name == "maxlen":
        return NONE  # machine code holds only deques that have no limit
    if _is_method(class_member(kind, name)):
        return BoundMethod(owner, name)
    return in_python(b, getattr, owner, Const(name))


def _is_unread(b: Builder, owner: Value, name: str) -> bool:
    """Whether the attribute outlives the call, and nothing reads it, as with a counter."""
    if not isinstance(owner, Const) or owner.origins or not b.context.side_effects.is_unread(name, b.site):
        return False
    kind = type(owner.value)
    is_plain = (
        class_member(kind, name) is ABSENT or is_slot(kind, name) or not is_data_descriptor(class_member(kind, name))
    )
    return is_plain and is_built_in(class_member(kind, "__setattr__"), "__setattr__")


def assign(b: Builder, owner: Value, name: str, value: Value) -> None:
    """Compile `owner.name = value`."""
    hook = class_member(instances.class_of(owner), "__setattr__") if instances.is_instance(owner) else None
    if isinstance(hook, FunctionType):
        b.call(hook, owner, Const(name), value)
    else:
        store(b, owner, name, value)


def store(b: Builder, owner: Value, name: str, value: Value) -> None:
    """Compile `object.__setattr__(owner, name, value)`."""
    if isinstance(owner, Ignored) or _is_unread(b, owner, name):
        instances.note_link(b, owner, name, value)
        return
    if not instances.is_instance(owner):
        outlives = f"changes the attribute `{name}` of an object that outlives the call"
        b.build_natively(origins_of(owner), getattr(owner, "reason", outlives))
    kind = instances.class_of(owner)
    member = class_member(kind, name)
    if type(member) is property and member.fset:
        b.call(member.fset, owner, value)
    elif is_slot(kind, name) or (kind.__dictoffset__ and not is_data_descriptor(member)):
        instances.set_attribute(b, owner, name, value)
    else:
        raise CannotCompile(f"assigns to .{name}, which is not a plain attribute")


def _of_instance(b: Builder, instance: Tup, name: str) -> Value:
    kind = instances.class_of(instance)
    member = class_member(kind, name)
    if type(member) is property:
        return b.call(member.fget, instance)
    if is_slot(kind, name) or not is_data_descriptor(member):
        if own := instances.own_attribute(b, instance, name):
            return own
        if _is_method(member) or type(member) is classmethod:
            return BoundMethod(instance, name)
        if member is ABSENT and (fallback := written_method(kind, "__getattr__")):
            return b.call(fallback, instance, Const(name))
        if member is ABSENT or is_slot(kind, name):
            raise CannotCompile("raises AttributeError")
        if not hasattr(type(member), "__get__"):
            return Const(member)
    raise CannotCompile(f"reads .{name}, which is a {type(member).__name__}")


def _of_constant(b: Builder, owner: Const, name: str) -> Value:
    kind = type(owner.value)
    member = class_member(kind, name)
    if _is_unread(b, owner, name):
        return Ignored()
    if has_standard_lookup(kind):
        if type(member) is property and b.site in b.feedback.native:
            return b.call(member.fget, owner)
        if _is_method(member) and (kind.__module__ in ("builtins", "collections") or issubclass(kind, tuple)):
            return BoundMethod(owner, name)
    result = apply(b, getattr, owner, Const(name))
    if isinstance(result, Const):
        b.context.global_names.setdefault(id(result.value), name)
    return result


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


def _of_model(b: Builder, owner: Tup, kind: type[ModelObject], name: str) -> Value:
    if name in kind.fields:
        return owner.items[kind.fields.index(name)]
    member = class_member(kind, name)
    if isinstance(member, FunctionType):
        return BoundMethod(owner, name)
    if type(member) is property:
        return b.call(member.fget, owner)
    if name in vars(kind) and hasattr(getattr(kind, "imitates", None), name):  # such as the shape of an array
        return Const(member)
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
        raise Unmodelled(f"calls .{name}() of a {type(value).__name__}, where the sampled states had another method")
    return value


def with_method_guard(b: Builder, owner: Value, name: str) -> Value:
    """Return the owner, with a guard that it has its examples' class and no attribute that hides the method `name`."""
    kind = kind_of(b.resolved(owner))
    if isinstance(owner, Const | Atom | Lazy) and kind and kind.__dictoffset__:
        return apply(b, _unshadowed, owner, Const(kind), Const(name), only_reads=True)
    return with_type_guard(b, owner)
