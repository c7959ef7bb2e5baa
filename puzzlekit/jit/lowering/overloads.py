"""Compiles operators that a user's class defines, trying the forward and reflected methods in Python's order."""

from collections.abc import Callable
from numbers import Number
from types import FunctionType
from typing import Any, NamedTuple

from puzzlekit.frontends.records import ABSENT, class_member, is_built_in, works_on_fields, written_method
from puzzlekit.frontends.traits import has_own_inequality
from puzzlekit.jit.lowering import integers
from puzzlekit.jit.lowering.builder import Builder, CannotCompile
from puzzlekit.jit.lowering.lookups import apply, force
from puzzlekit.jit.lowering.python_calls import in_python, with_type_guard
from puzzlekit.jit.values.abstract import Atom, Bool, Const, Lazy, ModelObject, Tup, Value, kind_of

MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}


class _OperatorCall(NamedTuple):
    """A call of the special method `name` on `owner`, with `other` as its argument."""

    owner: Value
    kind: type
    name: str
    other: Value
    other_kind: type


def is_overloaded(kind: type | None, name: str) -> bool:
    """Whether the class gives this special method a meaning of its own."""
    if kind is None or issubclass(kind, ModelObject):
        return False
    if name == "__ne__":
        return has_own_inequality(kind) or is_overloaded(kind, "__eq__")
    member = class_member(kind, name)
    return not (member is ABSENT or is_built_in(member, name) or works_on_fields(kind, name))


def _attempts(x: Value, left: type, y: Value, right: type, name: str) -> list[_OperatorCall]:
    """Return the calls that Python tries for the operator, in order. A subclass on the right may go first."""
    forward = _OperatorCall(x, left, f"__{name}__", y, right)
    backward = _OperatorCall(y, right, _reflected(name), x, left)
    if left is right:
        return [forward, backward] if name in MIRRORED else [forward]
    overrides = name in MIRRORED or class_member(right, backward.name) is not class_member(left, backward.name)
    return [backward, forward] if left in right.__mro__ and overrides else [forward, backward]


def _reflected(name: str) -> str:
    return f"__{MIRRORED[name]}__" if name in MIRRORED else f"__r{name}__"


def _surely_declines(attempt: _OperatorCall) -> bool:
    """Whether a method that is not written in Python is missing, or is certain to return NotImplemented."""
    member = class_member(attempt.kind, attempt.name)
    if member is ABSENT:
        return True
    if attempt.kind in (int, bool):
        return not issubclass(attempt.other_kind, Number)
    return attempt.name not in ("__eq__", "__ne__") and member is class_member(object, attempt.name)


def _is_implemented(result: Any) -> bool:
    return result is not NotImplemented


def overloaded(b: Builder, function: Callable[[Any, Any], Any], name: str, x: Value, y: Value) -> Value | None:
    """Compile a binary operator or comparison, such as "add". Return None if neither operand overloads it."""
    left, right = kind_of(b.resolved(x)), kind_of(b.resolved(y))
    if not (is_overloaded(left, f"__{name}__") or is_overloaded(right, _reflected(name))):
        return None
    stays_coded = Tup not in (type(x), type(y)) and b.site not in b.feedback.native
    if left is None or right is None or stays_coded:
        return in_python(b, function, x, y, is_orderless=False)
    for attempt in _attempts(with_type_guard(b, x), left, with_type_guard(b, y), right, name):
        if method := written_method(attempt.kind, attempt.name):
            result = b.call(method, attempt.owner, attempt.other)
            if isinstance(result, Const) and result.value is NotImplemented:
                continue
            return _implemented(b, result)
        if _compares_tuples(attempt):
            return None
        if not _surely_declines(attempt):
            break
    return in_python(b, function, x, y, is_orderless=False)


def _compares_tuples(attempt: _OperatorCall) -> bool:
    is_ordering = attempt.name in ("__lt__", "__le__", "__gt__", "__ge__")
    is_inherited = class_member(attempt.kind, attempt.name) is class_member(tuple, attempt.name)
    return is_ordering and is_inherited and issubclass(attempt.other_kind, tuple)


def on_instances(b: Builder, name: str, x: Value, y: Value) -> Value | None:
    """Compile an operator on an instance of an ordinary class. Return None if both operands' classes decline."""
    left, right = _class_of(b, x), _class_of(b, y)
    for attempt in _attempts(with_type_guard(b, x), left, with_type_guard(b, y), right, name):
        member = class_member(attempt.kind, attempt.name)
        if isinstance(member, FunctionType):
            result = b.call(member, attempt.owner, attempt.other)
            if not (isinstance(result, Const) and result.value is NotImplemented):
                return _implemented(b, result)
        elif not (_surely_declines(attempt) or (name in MIRRORED and is_built_in(member, attempt.name))):
            raise CannotCompile(f"applies an operator to a {left.__name__} and a {right.__name__}")
    return None


def _class_of(b: Builder, value: Value) -> type:
    kind = kind_of(b.resolved(value))
    if kind is None:
        raise CannotCompile(getattr(value, "reason", "applies an operator to an object and a value whose type varies"))
    return getattr(kind, "imitates", kind) if issubclass(kind, ModelObject) else kind


def _implemented(b: Builder, result: Value) -> Value:
    """Return the result of an operator's method, with a guard that it is not NotImplemented."""
    if isinstance(result, Atom | Lazy):
        test = force(b, apply(b, _is_implemented, result, only_reads=True), Bool(""))
        integers.require(b, test, "uses an operator whose method returns NotImplemented")
    return result
