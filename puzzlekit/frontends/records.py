"""Recognises records, and looks up class members as Python does.

A *record* is an instance of a named tuple, frozen dataclass or frozen attrs class that is nothing but its fields. The
compiler may take a record apart, keep the fields in registers, and later create it again. A complex number and a numpy
scalar count as records too, of their two floats and of the Python number that they hold.
"""

import dataclasses
import re
from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from types import CodeType, FunctionType, MemberDescriptorType
from typing import Any

import attrs

from puzzlekit.frontends import bytecode

ABSENT: Any = object()  # the result of `class_member` for a name that neither the class nor its bases define
HOOKS = ("__attrs_pre_init__", "__post_init__", "__attrs_post_init__")  # methods that run on each new instance

_GENERATED_FILES = ("<string>", "<attrs generated")
_NUMPY_INTEGER = re.compile(r"u?(int\d+|intc|longlong)")
_SEQUENCE_PROTOCOL = ("__eq__", "__iter__", "__len__", "__getitem__", "__contains__", "__reversed__", "__bool__")


def class_member(kind: type, name: str) -> Any:
    """Return the member that Python finds in the class or its bases, before any descriptor is applied."""
    owner = _defining_class(kind, name)
    return ABSENT if owner is None else vars(owner)[name]


def _defining_class(kind: type, name: str) -> type | None:
    for base in kind.__mro__:
        if name in base.__dict__:
            return base
    return None


def is_generated(method: Any) -> bool:
    """Whether a library such as dataclasses or attrs generated the method.

    A class that a user ran from a string has the same file name, but its methods have the class in their names.
    """
    code = getattr(method, "__code__", None)
    if code is None or not code.co_filename.startswith(_GENERATED_FILES):
        return False
    return "." not in code.co_qualname or code.co_qualname.startswith("__create_fn__")


def is_built_in(member: Any, name: str) -> bool:
    """Whether the member is the one that a built-in class defines under this name."""
    owner = getattr(member, "__objclass__", None)
    return isinstance(owner, type) and owner.__module__ in ("builtins", "collections") and member.__name__ == name


def written_method(kind: type | None, name: str) -> FunctionType | None:
    """Return the class's method if it is a Python function that no library generated, and otherwise None."""
    member = class_member(kind, name) if kind else None
    return member if isinstance(member, FunctionType) and not is_generated(member) else None


def works_on_fields(kind: type, name: str) -> bool:
    """Whether a library generated this method from all the class's fields, and not from those of a base class."""
    owner = _defining_class(kind, name)
    if owner is None or not is_generated(member := vars(owner)[name]) or member.__name__ != name:
        return False
    return _declared_fields(owner) == _declared_fields(kind)


def _declared_fields(kind: type) -> tuple[Any, ...]:
    if dataclasses.is_dataclass(kind):
        return dataclasses.fields(kind)
    return tuple(attrs.fields(kind)) if attrs.has(kind) else ()


def numpy_content(kind: Any) -> type | None:
    """Return int, float or bool for a type of numpy's scalars that holds exactly such a number, and otherwise None."""
    if getattr(kind, "__module__", None) != "numpy":
        return None
    if _NUMPY_INTEGER.fullmatch(kind.__name__):
        return int
    return {"float64": float, "bool": bool, "bool_": bool}.get(kind.__name__)


def is_compound_number(kind: Any) -> bool:
    return kind is complex or numpy_content(kind) is not None


@lru_cache(maxsize=256)
def fields_of(kind: Any) -> tuple[str, ...] | None:
    """Return the field names of a record class, or None for any other class.

    A class that creates, reads or compares its instances in its own way is not a record class.
    """
    if is_compound_number(kind):
        return ("real", "imag") if kind is complex else ("<content>",)
    base = tuple if issubclass(kind, tuple) else object
    if class_member(type(kind), "__call__") is not vars(type)["__call__"]:
        return None
    if class_member(kind, "__getattribute__") is not class_member(base, "__getattribute__"):
        return None
    return _tuple_fields(kind) if base is tuple else _object_fields(kind)


def _tuple_fields(kind: Any) -> tuple[str, ...] | None:
    if not is_generated(kind.__new__) or kind.__init__ is not object.__init__:
        return None
    if any(class_member(kind, name) is not class_member(tuple, name) for name in _SEQUENCE_PROTOCOL):
        return None
    return getattr(kind, "_fields", None)


def _object_fields(kind: Any) -> tuple[str, ...] | None:
    if not kind.__hash__ or kind.__new__ is not object.__new__:
        return None
    if not (works_on_fields(kind, "__init__") and works_on_fields(kind, "__eq__")):
        return None
    fields = _declared_fields(kind)
    if getattr(getattr(kind, "__dataclass_params__", None), "frozen", False):
        is_plain = all(field.init and field.compare for field in fields)
    elif attrs.has(kind) and kind.__setattr__.__name__ == "_frozen_setattrs":
        is_plain = all(
            field.init
            and field.eq
            and field.order
            and field.alias == field.name
            and not (field.converter or field.validator or field.eq_key)
            for field in fields
        )
    else:
        return None
    names = tuple(field.name for field in fields)
    if not is_plain or any(is_data_descriptor(class_member(kind, name)) for name in names if not is_slot(kind, name)):
        return None
    hooks = [class_member(kind, name) for name in HOOKS if hasattr(kind, name)]
    return names if all(_only_validates(hook, names) for hook in hooks) else None


def is_data_descriptor(member: Any) -> bool:
    """Whether the class member takes precedence over an instance's attribute of the same name."""
    return hasattr(type(member), "__set__") or hasattr(type(member), "__delete__")


def is_slot(kind: type, name: str) -> bool:
    member = class_member(kind, name)
    return isinstance(member, MemberDescriptorType) and member.__name__ == name


def _only_validates(hook: Any, fields: Collection[str]) -> bool:
    """Whether the hook does nothing with the new instance but read its fields."""
    if not isinstance(hook, FunctionType) or hook.__code__.co_argcount != 1:
        return False
    return _only_reads(hook.__code__, hook.__code__.co_varnames[0], fields)


def _only_reads(code: CodeType, variable: str, fields: Collection[str]) -> bool:
    listed = bytecode.listing(code)
    if isinstance(listed, str) or "__class__" in code.co_freevars:  # `super()` uses the instance without naming it
        return False
    reading = "load_cell" if variable in (*code.co_cellvars, *code.co_freevars) else "load"
    for (name, argument), (next_name, next_argument) in pairwise(listed.steps):
        if name == reading and argument == variable and not (next_name == "attribute" and next_argument in fields):
            return False
    return all(_only_reads(inner, variable, fields) for inner in code.co_consts if isinstance(inner, CodeType))


def field_position(kind: type, name: str) -> int | None:
    """Return the index of the field that this attribute of a record reads, or None if it reads something else."""
    fields = fields_of(kind) or ()
    if name not in fields:
        return None
    if issubclass(kind, tuple) and _defining_class(kind, name) is not _defining_class(kind, "_fields"):
        return None  # a subclass hides the field
    return fields.index(name)


def own_attributes(value: Any) -> dict[str, Any]:
    """Return the instance's dict, without the results of cached properties."""
    attributes = getattr(value, "__dict__", None) if type(value).__dictoffset__ else None
    return {
        name: item
        for name, item in (attributes or {}).items()
        if not isinstance(class_member(type(value), name), cached_property)
    }


def is_only_fields(record: Any) -> bool:
    """Whether the record has no attribute besides its fields, so that `make` can create it again from them."""
    kind: Any = type(record)
    return not kind.__dictoffset__ or own_attributes(record).keys() <= set(fields_of(kind) or ())


def parts_of(value: Any) -> Sequence[Any]:
    """Return the items of a tuple, or the field values of a record."""
    kind: Any = type(value)
    if isinstance(value, tuple):
        return value
    return [value.item()] if numpy_content(kind) else [getattr(value, name) for name in fields_of(kind) or ()]


def make(kind: Any, *parts: Any) -> Any:
    """Create a tuple or record from its parts."""
    if kind is tuple:
        return parts
    return kind(*parts) if is_compound_number(kind) else kind(**dict(zip(fields_of(kind) or (), parts, strict=True)))


def has_parts(kind: Any) -> bool:
    """Whether the class is tuple or a record class."""
    return kind is tuple or (kind is not None and fields_of(kind) is not None)
