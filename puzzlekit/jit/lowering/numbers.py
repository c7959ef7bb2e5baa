"""Compiles operators on floats, complex numbers and numpy's scalars.

A complex number is a `Tup` of two floats, and a numpy scalar is a `Tup` of the Python number that it holds. Each
function here returns None where it has no exact model, and the operation is then left to a lookup.
"""

import operator
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from puzzlekit.frontends.records import is_compound_number, numpy_content
from puzzlekit.jit.lowering import floats, integers
from puzzlekit.jit.lowering.builder import Builder
from puzzlekit.jit.lowering.shapes import parts
from puzzlekit.jit.values.abstract import INT64_MAX, Const, Float, Tup, Value, kind_of

_ZERO = Const(0.0)
# From this version on, a real operand is not converted to a complex number first. That affects the signs of zeros.
_HAS_MIXED_ARITHMETIC = sys.version_info >= (3, 14)
_NUMPY_OVERFLOW = "overflows one of numpy's integer types"


def is_number(value: Value) -> bool:
    return floats.is_real(value) or is_compound_number(kind_of(value))


def is_in_registers(value: Value) -> bool:
    """Whether it is a number other than a plain integer, which instructions have computed."""
    return isinstance(value, Float) or (isinstance(value, Tup) and is_compound_number(value.kind))


def unboxed(b: Builder, value: Value) -> Value:
    """Return the Python number in a numpy scalar. Any other value is returned as it is."""
    kind = kind_of(value)
    return parts(b, value, kind, 1)[0] if kind and numpy_content(kind) else value


def complex_parts(b: Builder, value: Value) -> Sequence[Value]:
    return parts(b, value, complex, 2) if kind_of(value) is complex else (value, _ZERO)


def binary(b: Builder, name: str, x: Value, y: Value) -> Value | None:
    """Compile an arithmetic operator on two numbers, unless it is one that integers have among themselves."""
    kinds = kind_of(x), kind_of(y)
    if any(map(numpy_content, kinds)):
        return _numpy_binary(b, name, x, y)
    if complex in kinds:
        return _complex_binary(b, name, x, y)
    return floats.arithmetic(b, name, x, y) if float in kinds or name == "truediv" else None


def _complex_binary(b: Builder, name: str, x: Value, y: Value) -> Value | None:
    def computed(operation: str, left: Value, right: Value) -> Value:
        result = floats.arithmetic(b, operation, left, right)
        assert result
        return result

    if name not in ("add", "sub", "mul"):
        return None
    (x_real, x_imag), (y_real, y_imag) = complex_parts(b, x), complex_parts(b, y)
    real = computed(name, x_real, y_real)
    imag: Value
    if _HAS_MIXED_ARITHMETIC and kind_of(y) is not complex:
        imag = computed(name, x_imag, y) if name == "mul" else x_imag
    elif _HAS_MIXED_ARITHMETIC and kind_of(x) is not complex:
        imag = computed(name, x, y_imag) if name == "mul" else y_imag
        imag = floats.negated(b, imag) if name == "sub" else imag
    elif name == "mul":
        real = computed("sub", real, computed("mul", x_imag, y_imag))
        imag = computed("add", computed("mul", x_real, y_imag), computed("mul", x_imag, y_real))
    else:
        imag = computed(name, x_imag, y_imag)
    return Tup((real, imag), complex)


def _numpy_binary(b: Builder, name: str, x: Value, y: Value) -> Value | None:
    kinds: list[Any] = [kind_of(x), kind_of(y)]
    if complex in kinds or name == "pow":
        return None
    try:  # numpy's rules for the type of a result vary with its version
        kind = type(getattr(operator, f"__{name}__")(kinds[0](1), kinds[1](1)))
    except TypeError:
        return None
    content = numpy_content(kind)
    if content is float:
        result = floats.arithmetic(b, name, unboxed(b, x), unboxed(b, y))
        return result and Tup((result,), kind)
    if content is not int or name not in integers.ARITHMETIC or name in ("lshift", "rshift"):
        return None
    left, right = (_within_type(b, unboxed(b, value), kind) for value in (x, y))
    return Tup((_within_type(b, integers.arithmetic(b, name, left, right), kind),), kind)


def _within_type(b: Builder, value: Value, kind: Any) -> Value:
    limits = np.iinfo(kind)
    return integers.within(b, integers.as_int(b, value), limits.min, min(limits.max, INT64_MAX), _NUMPY_OVERFLOW)


def compare(b: Builder, name: str, x: Value, y: Value) -> Value | None:
    """Compare two numbers."""
    kinds = kind_of(x), kind_of(y)
    if any(map(numpy_content, kinds)):
        if complex in kinds:
            return None
        result = compare(b, name, unboxed(b, x), unboxed(b, y))
        is_plain = kinds[0] is float and numpy_content(kinds[1]) is int  # then `float` may or may not answer first
        return Tup((result,), np.bool_) if result and not is_plain else None
    if complex in kinds:
        if name not in ("eq", "ne"):
            return None
        pairs = zip(complex_parts(b, x), complex_parts(b, y), strict=True)
        real, imag = (floats.compare(b, name, *pair) for pair in pairs)
        return integers.arithmetic(b, "and" if name == "eq" else "or", real, imag)
    return floats.compare(b, name, x, y) if float in kinds else integers.compare(b, name, x, y)


def negated(b: Builder, value: Value) -> Value:
    """Compile `-value`, for a value that `is_in_registers`."""
    if isinstance(value, Float):
        return floats.negated(b, value)
    assert isinstance(value, Tup)
    if numpy_content(value.kind) is int:
        negative = integers.arithmetic(b, "sub", Const(0), value.items[0])
        return Tup((_within_type(b, negative, value.kind),), value.kind)
    return Tup(tuple(floats.negated(b, part) for part in value.items), value.kind)


def absolute(b: Builder, value: Value) -> Value | None:
    kind: Any = kind_of(value)
    if kind is float:
        return floats.absolute(b, value)
    if kind is complex:
        return floats.library_call(b, "hypot", lambda real, imag: abs(complex(real, imag)), *complex_parts(b, value))
    if numpy_content(kind) is int:
        return Tup((_within_type(b, integers.absolute(b, value), kind),), kind)
    if numpy_content(kind) is float:
        return Tup((floats.absolute(b, unboxed(b, value)),), kind)
    return None
