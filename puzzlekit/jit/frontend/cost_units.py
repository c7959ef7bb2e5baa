"""Converts costs and estimates to the integers that the kernels add, both in Python and in machine code.

They are counted in *units*, and the *scale* says how many units make a cost of 1. There are two kinds of scale:

- If the costs have a small common denominator, that is the scale, and every cost is a whole number of units.
- Otherwise the costs are *real*. The scale is a power of two, and a cost has a second word for its *fraction* of a
  unit. The two words hold a float exactly, so no total is ever rounded.

Estimates are always whole, and are rounded so that an admissible one stays so.
"""

from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from functools import cache
from math import ceil, floor, frexp, inf, lcm, ulp
from numbers import Integral, Rational
from typing import Any, NamedTuple

from puzzlekit.jit.lowering import floats, integers, numbers
from puzzlekit.jit.lowering.builder import Builder
from puzzlekit.jit.lowering.lookups import apply
from puzzlekit.jit.lowering.memory import float_literal
from puzzlekit.jit.lowering.shapes import operand
from puzzlekit.jit.values.abstract import Atom, Const, Lazy, Value, examples_of, kind_of, successful
from puzzlekit.jit.values.domains import Misfit
from puzzlekit.model.costs import intended_fraction
from puzzlekit.support.errors import EngineDeclined

DEAD_END = 1 << 60  # the estimate of a state that leads to no goal. Real totals stay well below it.
MOST_COST = 1 << 56  # units
FRACTION_BITS = 62
_ERROR = "raises PuzzleError"
_UNFIT = "has a cost that is much finer or larger than those sampled"

# The limits on a common denominator. Beyond the first two, a search that can add real costs does so.
_SMALL_SCALE = 1 << 10
_MOST_SCALE_FOR_FEW = 1 << 32
_MOST_SCALE = 1 << 48
_FEW_COSTS = 32
# With real costs, the largest sampled cost has up to this many bits of units. A total may be 2**22 times as large, and
# a float that is 2**42 times smaller still fits.
_REAL_COST_BITS = 36
# Below this product of units and scale, only one fraction with a denominator near the scale can round to a given float.
_UNAMBIGUOUS = 1 << 47

_ROUNDING = 2.0**-20  # the part of a unit by which a float estimate may fall short of a whole number
_WHOLE_FLOATS = 2.0**52  # from here on, the rounding of a product could raise an estimate by a unit
_ROUNDING_MARGIN = 1 - 2.0**-50
# With real costs, estimates are made this much smaller. The margin along each move exceeds their rounding errors, so
# they stay admissible and consistent, and A* need not expand a state again for the sake of its last digits.
_CAUTION = 1 - 2.0**-22


class UnfitCost(Misfit):
    """A cost cannot be written exactly at the present scale."""


class Scale(NamedTuple):
    """`units` make a cost of 1. It is 0 if the search ignores costs."""

    units: int
    is_real: bool = False


def scale_for(sampled: Iterable[Any], *, allows_real: bool) -> Scale:
    """Return a scale at which all these costs are exact. Raises EngineDeclined if there is none."""
    costs = set(sampled)
    real = _real_scale(costs) if allows_real else None
    most = _MOST_SCALE
    if real:
        most = _MOST_SCALE_FOR_FEW if len(costs) <= _FEW_COSTS else _SMALL_SCALE
    denominator = 1
    for cost in costs:
        denominator = lcm(denominator, intended_fraction(cost).denominator)
        if denominator > most:
            break
    if denominator <= most and intended_fraction(max(costs, default=0)) * denominator < MOST_COST:
        return Scale(denominator)
    if real:
        return real
    if denominator <= most:
        raise EngineDeclined("a move's cost is too large for machine code")
    if allows_real and all(isinstance(cost, int | float) for cost in costs):
        raise EngineDeclined("its costs differ too much in size to be added exactly in machine code")
    raise EngineDeclined("its costs have no small common denominator")


def _real_scale(costs: set[Any]) -> Scale | None:
    if not costs or max(costs) >= MOST_COST:
        return None
    _, bits = frexp(max(costs))
    spare_bits = (_REAL_COST_BITS - bits) // 4 * 4  # in steps, so that most samples of one puzzle give the same code
    scale = 1 << min(max(spare_bits, 0), 512)
    try:
        for cost in costs:
            in_fractions(scale)(cost)
    except UnfitCost:
        return None
    return Scale(scale, is_real=True)


# In Python


@cache
def in_units(scale: int) -> Callable[[Any], int]:
    """Return a function that converts a cost to whole units, exactly. It raises UnfitCost if it cannot."""

    def cost(number: Any) -> int:
        exact = intended_fraction(number) * scale if 0 <= number < inf else Fraction(-1)
        if exact.denominator > 1 or not 0 <= exact < MOST_COST:
            raise UnfitCost
        return int(exact)

    return cost


@cache
def in_fractions(scale: int) -> Callable[[Any], int]:
    """Like `in_units`, for real costs. The result has the units above its lowest FRACTION_BITS."""

    def cost(number: Any) -> int:
        numerator, denominator = number.as_integer_ratio()
        exact, rest = divmod(numerator * scale << FRACTION_BITS, denominator)
        if rest or not 0 <= exact < MOST_COST << FRACTION_BITS:
            raise UnfitCost
        return int(exact)

    return cost


@cache
def estimate_in_units(scale: Scale) -> Callable[[Any], int]:
    """Return a function that converts an estimate to units. `_float_estimate` must treat floats in the same way."""

    def estimate(number: Any) -> int:
        if not number >= 0:
            raise ValueError("The estimate is negative.")
        if number == inf:
            return DEAD_END
        if not isinstance(number, Rational | Decimal):  # such as numpy's floats
            number = min(float(number), float(MOST_COST))
        else:
            number = min(Fraction(int(number) if isinstance(number, Integral) else number), MOST_COST)
        if scale.is_real:
            units = floor(float(number) * (scale.units * _CAUTION))
        elif not isinstance(number, float):
            exact = Fraction(number)
            units = (
                floor(exact * scale.units + Fraction(_ROUNDING)) if scale.units else ceil(exact - Fraction(_ROUNDING))
            )
        elif not scale.units:
            units = ceil(number - _ROUNDING)
        else:
            product = number * scale.units
            units = floor(product + _ROUNDING if product < _WHOLE_FLOATS else product * _ROUNDING_MARGIN)
        return min(int(units), MOST_COST)

    return estimate


def _equal_float(number: Any) -> float:
    """Return the float that equals a number of any type."""
    if float(number) != number:
        raise UnfitCost
    return float(number)


# In machine code


def cost_words(b: Builder, value: Value, scale: Scale) -> list[str]:
    """Return the operand for a cost's units and, if costs are real, the one for its fraction."""
    value = numbers.unboxed(b, value)
    if scale.is_real:
        return _real_cost(b, _exact_double(b, value), scale.units)
    if _is_computed(value, int, bool):
        return [_whole(b, value, scale.units)]
    if (
        _is_computed(value, float)
        and 16 * max(successful(examples_of(value)), default=0) < _UNAMBIGUOUS / scale.units**2
    ):
        return [_float_cost(b, _exact_double(b, value), scale.units)]
    return [_looked_up(b, in_units(scale.units), value)]


def estimate_word(b: Builder, value: Value, scale: Scale) -> str:
    """Return the operand for an estimate in units."""
    value = numbers.unboxed(b, value)
    if _is_computed(value, int, bool) and not scale.is_real:
        return _whole(b, value, scale.units or 1)
    if _is_computed(value, int, bool, float):
        return _float_estimate(b, _exact_double(b, value), scale)
    return _looked_up(b, estimate_in_units(scale), value)


def _is_computed(value: Value, *kinds: type) -> bool:
    """Whether the value has one of these kinds, and is better converted by instructions than by a table."""
    is_from_table = kind_of(value) is float and isinstance(value, Lazy | Atom)
    return kind_of(value) in kinds and not (is_from_table or isinstance(value, Const))


def _whole(b: Builder, value: Value, scale: int) -> str:
    number = integers.within(b, integers.as_int(b, value), 0, MOST_COST // scale - 1, _ERROR)
    return operand(integers.arithmetic(b, "mul", number, Const(scale)))


def _looked_up(b: Builder, convert: Callable[[Any], int], value: Value) -> str:
    return operand(integers.within(b, integers.as_int(b, apply(b, convert, value)), 0, DEAD_END, _ERROR))


def _exact_double(b: Builder, value: Value) -> str:
    """Return an operand of the type `double` that equals a number of any type."""
    if _is_computed(value, int, bool):
        whole = integers.within(b, integers.as_int(b, value), 0, 1 << 53, _ERROR)
        return b.emit(f"sitofp i64 {operand(whole)} to double")
    return floats.as_float(b, value if kind_of(value) is float else apply(b, _equal_float, value))


def _holds(b: Builder, left: str, comparison: str, right: float) -> str:
    return b.emit(f"fcmp {comparison} double {left}, {float_literal(right)}")


def _real_cost(b: Builder, cost: str, scale: int) -> list[str]:
    """Every operation here is exact, as the scale is a power of two and is at least 1."""
    scaled = b.emit(f"fmul double {cost}, {float_literal(scale)}")
    b.require(_holds(b, scaled, "oge", 0), _ERROR)
    b.require(_holds(b, scaled, "olt", MOST_COST), _UNFIT)
    units = b.emit(f"fptosi double {scaled} to i64")
    rest = b.emit(f"fsub double {scaled}, {b.emit(f'sitofp i64 {units} to double')}")
    scaled_rest = b.emit(f"fmul double {rest}, {float_literal(1 << FRACTION_BITS)}")
    fraction = b.emit(f"fptosi double {scaled_rest} to i64")
    b.require(b.emit(f"fcmp oeq double {scaled_rest}, {b.emit(f'sitofp i64 {fraction} to double')}"), _UNFIT)
    return [units, fraction]


def _float_cost(b: Builder, cost: str, scale: int) -> str:
    """Round to the nearest unit, and require that `intended_fraction` would give just that."""
    b.require(_holds(b, cost, "oge", 0), _ERROR)
    b.require(_holds(b, cost, "olt", _UNAMBIGUOUS / scale**2), _UNFIT)
    scaled = b.emit(f"fmul double {cost}, {float_literal(scale)}")
    units = b.emit(f"fptosi double {b.emit(f'fadd double {scaled}, 0.5')} to i64")
    # The fused operation does not round the product, so it gives the error, times the scale.
    negated = b.emit(f"fneg double {b.emit(f'sitofp i64 {units} to double')}")
    error = b.intrinsic("fma.f64", "double", ("double", cost), ("double", float_literal(scale)), ("double", negated))
    size = b.intrinsic("fabs.f64", "double", ("double", error))
    exponent = b.emit(f"and i64 {b.emit(f'bitcast double {cost} to i64')}, {0x7FF << 52}")
    allowed = b.emit(f"fmul double {b.emit(f'bitcast i64 {exponent} to double')}, {float_literal(scale * ulp(1))}")
    b.require(b.emit(f"fcmp ole double {size}, {allowed}"), _UNFIT)
    return units


def _float_estimate(b: Builder, estimate: str, scale: Scale) -> str:
    def at_most_the_limit(number: str) -> str:
        is_less = _holds(b, number, "olt", MOST_COST)
        return b.emit(f"select i1 {is_less}, double {number}, double {float_literal(MOST_COST)}")

    b.require(_holds(b, estimate, "oge", 0), _ERROR)
    number = at_most_the_limit(estimate)
    if scale.is_real:
        scaled = b.emit(f"fmul double {number}, {float_literal(scale.units * _CAUTION)}")
    elif not scale.units:
        lowered = b.emit(f"fsub double {number}, {float_literal(_ROUNDING)}")
        scaled = b.intrinsic("ceil.f64", "double", ("double", lowered))
    else:
        product = b.emit(f"fmul double {number}, {float_literal(scale.units)}")
        raised = b.emit(f"fadd double {product}, {float_literal(_ROUNDING)}")
        lowered = b.emit(f"fmul double {product}, {float_literal(_ROUNDING_MARGIN)}")
        scaled = b.emit(f"select i1 {_holds(b, product, 'olt', _WHOLE_FLOATS)}, double {raised}, double {lowered}")
    units = b.emit(f"fptosi double {at_most_the_limit(scaled)} to i64")
    return b.emit(f"select i1 {_holds(b, estimate, 'oeq', inf)}, i64 {DEAD_END}, i64 {units}")
