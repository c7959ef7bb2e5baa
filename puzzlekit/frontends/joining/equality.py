"""Equality and membership of any traced values, as conditions."""

import operator
from collections.abc import Sequence
from functools import partial
from typing import Any

from puzzlekit.frontends.joining.cases import is_simple, is_symbolic, related, truth_of
from puzzlekit.frontends.joining.conditions import ALWAYS, NEVER, Condition
from puzzlekit.frontends.joining.path import JoiningPath
from puzzlekit.frontends.joining.stand_in import Entry, StandIn, current, opened
from puzzlekit.frontends.records import class_member
from puzzlekit.frontends.tracer.path import Unknown
from puzzlekit.frontends.traits import exact_key
from puzzlekit.model.rods.stacks import Stacks

_ATOMS = (int, bool, str, type(None))
_TUPLE_METHODS = ("__new__", "__init__", "__hash__", "__getitem__", "__contains__", "__bool__", "__reversed__")
_FEW_VALUES = 32  # of an unknown, which are quicker to compare than to look up


def family_of(kind: type) -> type | None:
    """tuple, list or str, if the class is one of them or compares just as a tuple does."""
    if kind in (tuple, list, str):
        return kind
    is_like_tuple = issubclass(kind, tuple) and all(
        class_member(kind, name) is class_member(tuple, name) for name in ("__eq__", "__ne__", "__iter__", "__len__")
    )
    return tuple if is_like_tuple else None


def is_plain_tuple_class(kind: type) -> bool:
    """Whether the class is tuple, or a subclass that makes and treats its instances as tuple does."""
    if family_of(kind) is not tuple or class_member(type(kind), "__call__") is not vars(type)["__call__"]:
        return False
    like = Stacks if issubclass(kind, Stacks) else tuple  # `Stacks` only adds the names of rods as indices
    return all(class_member(kind, name) is class_member(like, name) for name in _TUPLE_METHODS)


def _is_flat(value: Any) -> bool:
    """Whether this is an atom, or a pair of atoms such as (row, column)."""
    return type(value) in _ATOMS or (type(value) is tuple and len(value) == 2 and all(type(x) in _ATOMS for x in value))


def equality(path: JoiningPath, left: Any, right: Any) -> Condition:
    """The condition under which two values are equal, as a container tests it: by identity first."""
    if left is right:
        return ALWAYS
    if type(left) is Unknown and _is_flat(right):
        left, right = right, left
    if _is_flat(left):
        if _is_flat(right):
            return ALWAYS if left == right else NEVER
        if type(right) is Unknown:
            return path.decided(path.conditions.test(right.variable, _mask_where_equal(path, left, right)))
    if isinstance(left, StandIn) or isinstance(right, StandIn):
        return _with_stand_in(path, left, right)
    if id(left) in path.held or id(right) in path.held:
        left, right = path.joined(left), path.joined(right)
        if (condition := _of_sequences(path, left, right)) is not None:
            return condition
    if (is_symbolic(left) or is_symbolic(right)) and is_simple(path, left) and is_simple(path, right):
        condition = related(path, operator.eq, left, right)
        if condition is not None:
            return condition
    left, right = path.real(left), path.real(right)
    return ALWAYS if left is right else truth_of(path, left == right)


def _mask_where_equal(path: JoiningPath, value: Any, unknown: Unknown) -> int:
    if len(unknown.values) <= _FEW_VALUES:
        return sum([1 << index for index, option in path.possible(unknown).items() if value == option])
    key = "mask", id(unknown), exact_key(value)
    if key not in path.memo:
        path.steps += len(unknown.values)
        mask = sum([1 << index for index, option in unknown.values.items() if value == option])
        path.memo[key] = mask, unknown  # the unknown stays alive, so that its id is not reused
    return path.memo[key][0]  # type: ignore[no-any-return]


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


def matching(path: JoiningPath, entry: Entry, item: Any) -> Condition:
    """The condition under which an entry is present and equals the item."""
    presence, member = entry
    if presence == ALWAYS:
        return equality(path, member, item)
    return path.conditions.both(presence, path.where_present(presence, partial(equality, path, member, item), NEVER))


def membership(path: JoiningPath, entries: Sequence[Entry], item: Any) -> Condition:
    """The condition under which some entry is present and equals the item."""
    variables = {member.variable for _, member in entries if type(member) is Unknown}
    if type(item) is Unknown and variables - {item.variable}:
        item = path.real(item)  # or the diagram would need a node for each set of values that the members may have
    return path.conditions.any_of([matching(path, entry, item) for entry in entries])
