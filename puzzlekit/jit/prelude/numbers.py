"""Models of the builtins and the functions of `math` that work on numbers."""

import math
from typing import Any

from puzzlekit.jit.lowering import primitives as p
from puzzlekit.jit.prelude.models import raises_as_python, stands_for

_LONGEST_SIDE = 1 << 24  # the squares of a few such integers add up exactly in a float

DIGITS = "0123456789"
_NOT_DIGITS = "calls int on a text that has more than a sign and digits"


@stands_for(int)
@raises_as_python
def _int(value: Any) -> Any:
    number = p.unboxed(value)
    if p.seems(number, bool) or p.is_exactly_int(number):
        return p.as_int(number)
    if p.seems(value, str) and not p.is_small(value):
        return _from_decimal(value)
    return p.truncated(number) if p.is_real(number) else p.in_python(int, value)


def _from_decimal(text: str) -> int:
    is_negative = text[:1] == "-"
    digits = text[1:] if is_negative else text
    number = 0
    p.require(len(digits) > 0, _NOT_DIGITS)
    for digit in digits:
        p.require(digit in DIGITS, _NOT_DIGITS)
        number = 10 * number + DIGITS.find(digit)
    return -number if is_negative else number


@stands_for(float)
def _float(value: Any) -> Any:
    number = p.unboxed(value)
    return p.to_float(number) if p.is_real(number) else p.in_python(float, value)


@stands_for(complex)
def _complex(real: Any, imag: Any = 0) -> Any:
    if p.is_real(real) and p.is_real(imag):
        return p.instance(complex, p.to_float(real), p.to_float(imag))
    return p.in_python(complex, real) if p.is_constant(imag) and imag == 0 else p.in_python(complex, real, imag)


@stands_for(abs)
def _abs(value: Any) -> Any:
    if p.is_exactly_int(value):
        return p.absolute(value)
    size = p.absolute_number(value)
    return p.in_python(abs, value) if size is None else size


@stands_for(divmod)
def _divmod(x: Any, y: Any) -> Any:
    p.require(p.is_real(p.unboxed(x)) and p.is_real(p.unboxed(y)), "calls divmod on something not a number")
    return x // y, x % y


class IntegerMethods:
    bit_count = staticmethod(p.count_ones)
    bit_length = staticmethod(p.bit_length)


class ComplexMethods:
    def conjugate(self: Any) -> Any:
        return complex(self.real, -self.imag)


@stands_for(math.gcd)
def _gcd(x: int, y: int) -> Any:
    x, y = abs(p.as_int(x)), abs(p.as_int(y))
    while y:
        x, y = y, x % y
    return x


@stands_for(math.floor)
def _floor(value: Any) -> Any:
    if not p.is_real(value):
        return p.in_python(math.floor, value)
    number = int(value)
    return number - (number > value)


@stands_for(math.ceil)
def _ceil(value: Any) -> Any:
    if not p.is_real(value):
        return p.in_python(math.ceil, value)
    number = int(value)
    return number + (number < value)


@stands_for(round)
def _round(value: Any) -> Any:
    if not p.is_real(value):
        return p.in_python(round, value)
    number = int(value)
    rest = abs(value - number)  # which is exact
    if rest > 0.5 or (rest == 0.5 and number % 2 == 1):
        return number + 1 if value > 0 else number - 1
    return number


@stands_for(math.fabs)
def _fabs(value: Any) -> Any:
    return abs(float(value)) if p.is_real(value) else p.in_python(math.fabs, value)


@stands_for(math.sqrt)
def _sqrt(value: Any) -> Any:
    number = p.unboxed(value)
    return p.square_root(number) if p.is_real(number) else p.in_python(math.sqrt, value)


@stands_for(math.pow)
def _pow(x: Any, y: Any) -> Any:
    return float(x) ** float(y) if p.is_real(x) and p.is_real(y) else p.in_python(math.pow, x, y)


@stands_for(math.hypot)
def _hypot(*sides: Any) -> Any:
    """Python rounds the length of whole sides correctly, as a square root does. Other sides are looked up."""
    if not p.is_constant(len(sides)) or not all(p.seems_whole(side) for side in sides):
        return p.in_python(_length, sides)
    total = 0
    for side in sides:
        length = p.whole(side)
        p.require(abs(length) <= _LONGEST_SIDE, "calls hypot on very large numbers")
        total += length * length
    return p.square_root(total)


def _length(sides: Any) -> float:
    return math.hypot(*sides)


@stands_for(math.dist)
def _dist(first: Any, second: Any) -> Any:
    p.require(len(first) == len(second), ValueError)
    return _hypot(*[_coordinate(first[axis]) - _coordinate(second[axis]) for axis in range(len(first))])


def _coordinate(value: Any) -> float:
    p.require(p.is_real(p.unboxed(value)), "calls dist on something not a number")
    return float(value)
