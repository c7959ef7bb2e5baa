"""Equality and membership of any traced values, as conditions."""

import operator
from collections.abc import Iterable, Sequence
from typing import Any

from puzzlekit.frontends.joining.cases import is_simple, is_undecided, related, truth_of
from puzzlekit.frontends.joining.conditions import ALWAYS, NEVER, Condition
from puzzlekit.frontends.joining.path import JoiningPath
from puzzlekit.frontends.joining.stand_in import Entry, StandIn, current, opened
from puzzlekit.frontends.records import class_member
from puzzlekit.frontends.tracer.path import Unknown

_ATOMS = (int, bool, str, type(None))


def family_of(kind: type) -> type | None:
    """tuple, list or str, if the class is one of them or compares just as a tuple does."""
    if kind in (tuple, list, str):
        return kind
    is_like_tuple = issubclass(kind, tuple) and all(
        class_member(kind, name) is class_member(tuple, name) for name in ("__eq__", "__ne__", "__iter__", "__len__")
    )
    return tuple if is_like_tuple else None


def is_plain_tuple_class(kind: type) -> bool:
    """Whether the class is tuple, or a subclass that makes and compares its instances as tuple does."""
    if family_of(kind) is not tuple or class_member(type(kind), "__call__") is not vars(type)["__call__"]:
        return False
    return all(class_member(kind, name) is class_member(tuple, name) for name in ("__new__", "__init__", "__hash__"))


def equality(path: JoiningPath, left: Any, right: Any) -> Condition:
    """The condition under which two values are equal, as a container tests it: by identity first."""
    if left is right:
        return ALWAYS
    if type(left) is Unknown and type(right) in _ATOMS:
        left, right = right, left
    if type(left) in _ATOMS:
        if type(right) in _ATOMS:
            return ALWAYS if left == right else NEVER
        if type(right) is Unknown:
            mask = sum([1 << index for index, value in path.possible(right).items() if left == value])
            return path.decided(path.conditions.test(right.variable, mask))
    if isinstance(left, StandIn) or isinstance(right, StandIn):
        return _with_stand_in(path, left, right)
    if id(left) in path.held or id(right) in path.held:
        left, right = path.joined(left), path.joined(right)
        if (condition := _of_sequences(path, left, right)) is not None:
            return condition
    if (is_undecided(left) or is_undecided(right)) and is_simple(path, left) and is_simple(path, right):
        condition = related(path, operator.eq, left, right)
        if condition is not None:
            return condition
    left, right = path.real(left), path.real(right)
    return ALWAYS if left is right else truth_of(path, left == right)


def _with_stand_in(path: JoiningPath, left: Any, right: Any) -> Condition:
    for first, second in (left, right), (right, left):
        if isinstance(first, StandIn) and (condition := first.equals(second)) is not None:
            return condition
    if current(left) is not left or current(right) is not right:
        return equality(path, current(left), current(right))
    return equality(path, opened(left), right) if isinstance(left, StandIn) else equality(path, left, opened(right))


def _of_sequences(path: JoiningPath, left: Any, right: Any) -> Condition | None:
    left, right = (tuple(path.parts(value) or ()) or value for value in (left, right))
    families = family_of(type(left)), family_of(type(right))
    if None in families:
        return NEVER if any(families) and (type(left) in _ATOMS or type(right) in _ATOMS) else None
    return all_equal(path, left, right) if families[0] is families[1] else NEVER


def all_equal(path: JoiningPath, left: Sequence[Any], right: Sequence[Any]) -> Condition:
    """The condition under which two sequences have equal items."""
    if len(left) != len(right):
        return NEVER
    conditions = []
    for pair in zip(left, right, strict=True):
        conditions.append(equality(path, *pair))
        if not conditions[-1]:
            return NEVER
    return path.conditions.all_of(conditions)


def membership(path: JoiningPath, entries: Iterable[Entry], item: Any) -> Condition:
    """The condition under which some entry is present and equals the item."""
    both = path.conditions.both
    return path.conditions.any_of([both(presence, equality(path, member, item)) for presence, member in entries])
