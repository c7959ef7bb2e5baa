"""Tests that decide how the tracer and machine code may treat a Python value. Each errs on the safe side."""

import re
from enum import Enum
from fractions import Fraction
from numbers import Number
from operator import attrgetter, itemgetter
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

from puzzlekit.frontends.records import (
    class_member,
    has_parts,
    is_built_in,
    is_only_fields,
    own_attributes,
    parts_of,
    works_on_fields,
    written_method,
)
from puzzlekit.support.object_graph import are_identical

_PLAIN = frozenset({int, str, bool, type(None), bytes})
_IMMUTABLE = (frozenset, Enum, Number, range, slice, type, re.Match, re.Pattern, attrgetter, itemgetter)
_ORDERED = (int, float, str, bytes, Fraction, object)  # `object` has no order, so comparing two raises an error


def compares_by_value(value: Any) -> bool:
    """Whether the value defines its own equality, and can be hashed."""
    kind: Any = type(value)
    return kind.__hash__ is not None and kind.__eq__ is not object.__eq__


def is_hashable(value: Any) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True


def reads_like_dict(kind: type) -> bool:
    """Whether the class is dict, or a subclass that finds and stores its entries as dict does."""
    names = ("__getitem__", "__contains__", "get", "setdefault", "__setitem__", "__iter__", "__len__")
    return issubclass(kind, dict) and not any(written_method(kind, name) for name in names)


def exact_key(value: Any) -> object:
    """Return a key that is equal only for values that no code can tell apart. It differs for 1 and True.

    The one exception is the sign of a zero in a complex number.
    """
    kind = type(value)
    if kind in _PLAIN:
        return kind, value
    if kind is tuple:
        return kind, tuple(map(exact_key, value))
    if kind is frozenset:
        return kind, frozenset(map(exact_key, value))
    if kind is complex:  # turning a direction changes the signs of its zeros all the time
        return kind, value
    if kind in (float, range, slice):
        return kind, repr(value)
    if isinstance(value, tuple):
        return kind, tuple(map(exact_key, attributes_of(value)))
    if not compares_by_value(value) or callable(value):
        return kind, id(value)
    return kind, value, tuple(map(exact_key, attributes_of(value)))


def is_same_data(first: Any, second: Any) -> bool:
    """Whether no code can tell the two apart, short of changing them or comparing containers by identity."""
    kind = type(first)
    if first is second or kind is not type(second):
        return first is second
    if kind in (list, tuple):
        return are_identical(first, second) or (len(first) == len(second) and all(map(is_same_data, first, second)))
    if kind is dict:
        return is_same_data(list(first.items()), list(second.items()))
    if kind in (set, frozenset) and set(map(id, first)) == set(map(id, second)):  # as after a copy
        return True
    if kind is set:
        return len(first) == len(second) and exact_key(frozenset(first)) == exact_key(frozenset(second))
    if isinstance(first, MethodType):
        return bool(first == second)
    return not holds_mutable(first) and exact_key(first) == exact_key(second)


def is_immutable(value: Any) -> bool:
    return not holds_mutable(value)


def slot_names(kind: type) -> list[str]:
    members = (member for base in kind.__mro__ if "__slots__" in vars(base) for member in vars(base).values())
    return [member.__name__ for member in members if type(member).__name__ == "member_descriptor"]


def attributes_of(value: Any) -> list[Any]:
    """Return all that the object holds: its attributes, and the items of a tuple or frozenset."""
    kind = type(value)
    if has_parts(kind) and is_only_fields(value):
        return list(parts_of(value))
    base: Any = tuple if isinstance(value, tuple) else frozenset
    items = base.__iter__(value) if isinstance(value, base) else ()
    return [*items, *own_attributes(value).values(), *(getattr(value, name, None) for name in slot_names(kind))]


def signature(value: Any) -> object:
    """Return the value's type, together with the types of its items if it is a tuple or frozenset."""
    if isinstance(value, tuple | frozenset):
        return type(value), frozenset(map(signature, attributes_of(value)))
    return type(value)


def holds_set(value: Any) -> bool:
    """Whether the value is or holds a frozenset. Equal sets may iterate in different orders, which code can notice."""
    if type(value) in _PLAIN or isinstance(value, Enum) or not compares_by_value(value):
        return False
    return isinstance(value, frozenset) or any(map(holds_set, attributes_of(value)))


def lacks_sets(value: Any) -> bool:
    return not holds_set(value)


def is_atomic(value: Any) -> bool:
    """Whether the value is assumed to be immutable, with nothing mutable inside it."""
    return type(value) in _PLAIN or isinstance(value, _IMMUTABLE)


def holds_mutable(value: Any) -> bool:
    """Whether the value may hold something mutable. True for any type that is not known to be immutable."""
    if type(value) is tuple:
        return not _PLAIN.issuperset(map(type, value)) and any(map(holds_mutable, value))
    if is_atomic(value):
        return False
    if isinstance(value, FunctionType):
        return value.__closure__ is not None
    if isinstance(value, MethodType | BuiltinFunctionType):
        return not isinstance(value.__self__, ModuleType) and holds_mutable(value.__self__)
    if isinstance(value, tuple) or has_parts(type(value)):
        return any(map(holds_mutable, attributes_of(value)))
    return True


def holds_identity(value: Any) -> bool:
    """Whether the value is or holds a mutable object that is equal only to itself."""
    if isinstance(value, tuple) or has_parts(type(value)):
        return any(map(holds_identity, attributes_of(value)))
    return holds_mutable(value) and _inherits(type(value), (object,), "__eq__")


def holds_nan(value: Any) -> bool:
    """Whether the value is or holds a NaN. Python's containers find a NaN by identity, which machine code loses."""
    if type(value) in _PLAIN:
        return False
    if isinstance(value, Number):
        return bool(value != value)
    if isinstance(value, tuple | frozenset) or has_parts(type(value)):
        return any(map(holds_nan, attributes_of(value)))
    return False


def _inherits(kind: type, bases: tuple[type, ...], *names: str) -> bool:
    """Whether all these methods are those of one of the bases."""
    return any(all(class_member(kind, name) is class_member(base, name) for name in names) for base in bases)


def has_standard_equality(value: Any) -> bool:
    """Whether `==` and `!=` are certain to agree with a lookup in a dict, so that codes can be compared instead."""
    kind: Any = type(value)
    if kind in _PLAIN or kind in (float, complex, range, Fraction):
        return True
    if isinstance(value, Enum):  # a member that is also a string may have the hash of its name, not of its value
        if _inherits(kind, (object,), "__eq__", "__ne__"):
            return True
        return _inherits(kind, (int, str), "__eq__", "__ne__") and hash(value) == hash(value.value)
    if _inherits(kind, (object,), "__eq__", "__ne__") or _inherits(kind, (int, str), "__eq__", "__ne__", "__hash__"):
        return True
    is_container = _inherits(kind, (tuple, frozenset), "__eq__", "__ne__", "__hash__")
    is_record = has_parts(kind) and not isinstance(value, tuple) and not has_own_inequality(kind)
    return (is_container or is_record) and all(map(has_standard_equality, attributes_of(value)))


def has_own_inequality(kind: type) -> bool:
    """Whether `!=` may be other than the opposite of `==`."""
    member = class_member(kind, "__ne__")
    is_from_attrs = getattr(member, "__globals__", {}).get("__name__") == "attr._make"
    return not (is_built_in(member, "__ne__") or is_from_attrs)


def orders_by_parts(kind: type) -> bool:
    """Whether `<` and `>` compare the parts of a tuple or record in turn."""
    if issubclass(kind, tuple):
        return _inherits(kind, (tuple,), "__eq__", "__lt__", "__gt__")
    return has_parts(kind) and works_on_fields(kind, "__lt__") and works_on_fields(kind, "__gt__")


def is_totally_ordered(value: Any) -> bool:
    """Whether any two comparable values of this sort are either equal or ordered. Sets and NaN are not."""
    kind = type(value)
    if kind in _PLAIN:
        return True
    if orders_by_parts(kind):
        return all(map(is_totally_ordered, parts_of(value)))
    return _inherits(kind, _ORDERED, "__lt__", "__gt__") and not holds_nan(value)
