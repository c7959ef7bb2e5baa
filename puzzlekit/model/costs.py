"""Exact sums of move costs.

Floats are added without rounding, so a cost of 1 still counts beside 1e17. But a float such as 0.1 only stands for
the number that its author meant, so two totals count as the same where the rounding of such terms explains the gap.
"""

from fractions import Fraction
from functools import lru_cache
from math import ceil, inf, nextafter, ulp
from typing import Any, Self

_ONE = 1 << 96  # units in a cost of 1: enough to make everyday floats whole, as integers add far faster than fractions
_TOLERANCE = 1e-9  # by which a float estimate of a whole number of moves may be too high
_ULPS = 2  # by which a float that was rounded may be off


class FloatTotal(float):
    """The float nearest to a sum that has float terms. `doubt` is how far their own rounding could have moved it."""

    __slots__ = ("doubt", "exact")
    exact: Any  # in units
    doubt: float

    def __new__(cls, exact: Any, doubt: float) -> Self:
        total = super().__new__(cls, exact / _ONE)
        total.exact, total.doubt = exact, doubt
        return total

    def __reduce__(self) -> tuple[Any, ...]:
        return float, (float(self),)


def units(number: Any) -> Any:
    """A cost in a form that adds and compares exactly: an integer, a fraction or infinity."""
    if type(number) is int:
        return number * _ONE
    return number.exact if type(number) is FloatTotal else _units(number)


@lru_cache(4096)
def _units(number: Any) -> Any:
    if number == inf:
        return inf
    above, below = number.as_integer_ratio()
    whole, rest = divmod(above * _ONE, below)
    return Fraction(above * _ONE, below) if rest else whole


def bound_from(exact: Any) -> float:
    """A plain number no greater than so many units."""
    if exact % _ONE == 0:
        return int(exact // _ONE)
    nearest = float(exact / _ONE)
    return nearest if units(nearest) <= exact else nextafter(nearest, -inf)


def whole_moves(estimate: Any) -> int:
    """The fewest moves that an estimate allows."""
    return ceil(estimate - _TOLERANCE)  # type: ignore[no-any-return]


def _doubt(number: Any) -> float:
    if type(number) is FloatTotal:
        return number.doubt
    return _rounding(float(number)) if isinstance(number, float) else 0.0


@lru_cache(4096)
def _rounding(number: float) -> float:
    as_written = number == inf or number.is_integer() or Fraction(repr(number)) == number
    return 0.0 if as_written else _ULPS * ulp(number)


def plus(one: Any, other: Any) -> Any:
    if isinstance(one, float) or isinstance(other, float):
        return FloatTotal(units(one) + units(other), _doubt(one) + _doubt(other))
    return one + other


def excess(cost: Any, minimum: Any) -> Any:
    if isinstance(cost, float) or isinstance(minimum, float):
        return float((units(cost) - units(minimum)) / _ONE)
    return cost - minimum


def cheaper(one: Any, other: Any) -> bool:
    return bool(units(one) < units(other))


def same_cost(one: Any, other: Any) -> bool:
    if inf in (one, other):
        return bool(one == other)
    return bool(abs(units(one) - units(other)) <= units(_doubt(one) + _doubt(other)))


def as_text(total: Any) -> str:
    """All that `same_cost` needs, for a store."""
    return f"{Fraction(units(total), _ONE)} {_doubt(total)!r}"


def from_text(text: str) -> FloatTotal:
    value, doubt = text.split()
    return FloatTotal(units(Fraction(value)), float(doubt))
