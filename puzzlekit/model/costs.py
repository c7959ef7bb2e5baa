"""Exact sums of move costs.

Floats are added without rounding, so a cost of 1 still counts beside 1e17. To that end, costs are converted to *units*:
fixed-point integers where possible, and fractions otherwise.

But a float such as 0.1 only approximates the number that its author meant. So each total also carries its *doubt*, a
bound on the rounding errors of its terms. Two totals count as the same if their doubts explain the difference.
"""

from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from math import ceil, inf, nextafter, ulp
from numbers import Integral, Rational
from typing import Any, Self

_ONE = 1 << 96  # units in a cost of 1: enough to make everyday floats whole, as integers add far faster than fractions
_TOLERANCE = 1e-9  # how far rounding may have raised a float estimate above a whole number of moves
_ULPS = 2  # the error that is assumed in an inexact float, in units in the last place
_FLOAT_DIGITS = 17
_RELATIVE_ULP = 2.0**-52  # at most


class FloatTotal(float):
    """The float nearest to a sum that has float terms. It also carries the exact sum and its doubt."""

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
    """Convert a cost to units, which add and compare exactly: an integer, a fraction or infinity."""
    if type(number) is int:
        return number * _ONE
    return number.exact if type(number) is FloatTotal else _units(number)


@lru_cache(4096)
def _units(number: Any) -> Any:
    if number == inf:
        return inf
    numerator, denominator = number.as_integer_ratio()
    whole, rest = divmod(numerator * _ONE, denominator)
    return Fraction(numerator * _ONE, denominator) if rest else whole


def intended_fraction(cost: Any) -> Fraction:
    """Return the cost as a fraction. A float such as 0.1 stands for a simple fraction within one ulp."""
    if isinstance(cost, Integral):  # numpy's integers have no `as_integer_ratio`
        return Fraction(int(cost))
    if not isinstance(cost, Rational | Decimal):
        cost = float(cost)  # as the task does with numpy's floats
    exact = Fraction(*cost.as_integer_ratio())
    if isinstance(cost, float) and Fraction(repr(cost)) != exact:
        for digits in range(1, _FLOAT_DIGITS + 1):
            simple = exact.limit_denominator(10**digits)
            if abs(simple - exact) <= ulp(cost):
                return simple
    return exact


def simplest(number: int | Fraction) -> int | Fraction:
    """Return a whole number as an int."""
    return number.numerator if number.denominator == 1 else number


def total_as(kind: type, exact: int | Fraction, *, are_exact: bool) -> Any:
    """Convert a sum of intended fractions to a total of this type: int, float, Fraction or Decimal.

    `are_exact` says that no term was a rounded float. Otherwise the doubt is the most that such terms could have.
    """
    if kind is float:
        return FloatTotal(units(exact), 0.0 if are_exact else _ULPS * _RELATIVE_ULP * float(exact))
    if kind is Decimal:
        return Decimal(exact.numerator) / exact.denominator
    return kind(exact)


def bound_from(exact: Any) -> float:
    """Convert units to an int or a float, rounding down, so that a lower bound stays one."""
    if exact % _ONE == 0:
        return int(exact // _ONE)
    nearest = float(exact / _ONE)
    return nearest if units(nearest) <= exact else nextafter(nearest, -inf)


def below_float_error(exact: Fraction) -> Fraction:
    """Lower a bound on a sum of fractions, so that it also holds for the sum of the floats that stand for them."""
    return exact - exact / (1 << 50)


def whole_moves(estimate: Any) -> int:
    """Round an estimate up to a whole number of moves, ignoring an excess that float rounding could explain."""
    return ceil(estimate - _TOLERANCE)  # type: ignore[no-any-return]


def is_exact_as_float(cost: int | Fraction) -> bool:
    """Whether a float can hold this cost, and then carries no doubt."""
    return float(cost) == cost and not _rounding(float(cost))


def _doubt(number: Any) -> float:
    if type(number) is FloatTotal:
        return number.doubt
    return _rounding(float(number)) if isinstance(number, float) else 0.0


@lru_cache(4096)
def _rounding(number: float) -> float:
    is_exact = number == inf or number.is_integer() or Fraction(repr(number)) == number
    return 0.0 if is_exact else _ULPS * ulp(number)


def plus(first: Any, second: Any) -> Any:
    """Add two costs without rounding."""
    if isinstance(first, float) or isinstance(second, float):
        return FloatTotal(units(first) + units(second), _doubt(first) + _doubt(second))
    return first + second


def excess(cost: Any, minimum: Any) -> Any:
    """Return `cost - minimum`, rounded only once."""
    if isinstance(cost, float) or isinstance(minimum, float):
        return float((units(cost) - units(minimum)) / _ONE)
    return cost - minimum


def cheaper(first: Any, second: Any) -> bool:
    """Whether the first cost is less in exact arithmetic. `same_cost` may hold for the two as well."""
    return bool(units(first) < units(second))


def same_cost(first: Any, second: Any) -> bool:
    """Whether two costs differ by no more than their doubts."""
    if inf in (first, second):
        return bool(first == second)
    return bool(abs(units(first) - units(second)) <= units(_doubt(first) + _doubt(second)))


def is_total(total: Any, exact: int | Fraction | None) -> bool:
    """Whether a sum of a puzzle's own costs stands for this exact number. None, for no solution, equals only itself."""
    if total is None or exact is None:
        return total is exact
    return same_cost(total, total_as(float, exact, are_exact=False) if isinstance(total, float) else exact)


def as_text(total: Any) -> str:
    """Write a total for a sweep's store, with its exact value and its doubt. `from_text` reads it back."""
    return f"{Fraction(units(total), _ONE)} {_doubt(total)!r}"


def from_text(text: str) -> FloatTotal:
    value, doubt = text.split()
    return FloatTotal(units(Fraction(value)), float(doubt))
