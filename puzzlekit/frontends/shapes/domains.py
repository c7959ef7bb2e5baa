"""The values that a variable of a shape may have, in an order that depends on nothing but the values."""

from collections.abc import Iterable
from contextlib import suppress
from enum import Enum
from numbers import Real
from typing import Any

from puzzlekit.frontends.records import has_parts, parts_of
from puzzlekit.frontends.traits import exact_key, has_standard_equality, holds_mutable, holds_nan, holds_set
from puzzlekit.support.errors import Untraceable
from puzzlekit.support.text import brief

MOST_VALUES = 1024


class Misfit(Untraceable):
    """A value does not fit the shape, and no widening would make it fit."""


def order_key(value: Any) -> tuple[Any, ...]:
    """A key by which any parts of states can be sorted, in the same way in every process."""
    if value is None:
        return (0,)
    if isinstance(value, Enum):
        return 4, type(value).__name__, list(type(value)).index(value) if value in list(type(value)) else value.value
    if type(value) is int or isinstance(value, Real):
        return 1, value
    if isinstance(value, str):
        return 2, value
    if isinstance(value, frozenset):
        return 5, sorted(map(order_key, value))
    if isinstance(value, tuple) or has_parts(type(value)):
        return 3, list(map(order_key, parts_of(value)))
    return 6, repr(value)


def require_atom(value: Any) -> None:
    """Raise Misfit unless an equal value can stand for this one everywhere."""
    if type(value) in (int, str, bool):
        return
    if holds_mutable(value) or holds_set(value) or holds_nan(value) or not has_standard_equality(value):
        raise Misfit(f"its states hold {brief(value)}, a {type(value).__name__} that cannot be a variable's value")


class Domain:
    """Variables may share one.

    Attributes:
        values: sorted, as of the last call of `settle`.
        index: of each of those values.
        twins: pairs of one of its values and an equal value of another type that was met too, such as 1 and True.
    """

    def __init__(self, values: Iterable[Any] = ()) -> None:
        self.values: list[Any] = []
        self.index: dict[Any, int] = {}
        self.known: dict[Any, Any] = {}  # each value by itself, also those that were added since
        self.twins: dict[object, tuple[Any, Any]] = {}
        for value in values:
            self.add(value)

    def add(self, value: Any) -> bool:
        """Returns whether the value is new."""
        try:
            if value in self.known:
                self.note(value)
                return False
        except TypeError:
            raise Misfit(f"a state holds {brief(value)}, which cannot be hashed") from None
        require_atom(value)
        self.known[value] = value
        if len(self.known) > MOST_VALUES:
            raise Misfit(f"a part of its states takes over {MOST_VALUES:,} values, such as {brief(value)}")
        return True

    def note(self, value: Any) -> None:
        """Add to `twins`, if the value is one."""
        with suppress(TypeError):
            known = self.known.get(value, value)
            if known is not value and exact_key(known) != exact_key(value):
                self.twins[exact_key(value)] = known, value

    def settle(self, key: Any = order_key) -> None:
        if len(self.values) < len(self.known):
            self.values = sorted(self.known, key=key)
            self.index = {value: index for index, value in enumerate(self.values)}

    def index_of(self, value: Any) -> int:
        try:
            return self.index[value]
        except (KeyError, TypeError):
            raise Misfit(f"{brief(value)} is not among the values of its place") from None
