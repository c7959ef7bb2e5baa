"""Python's float arithmetic in registers, with the same result bit for bit.

An operation whose result would be NaN is a trap, so no register holds one. Python's containers find a NaN by its
identity, which a register does not keep.
"""

import ctypes
import math
import operator
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from puzzlekit.jit.lowering import integers, memory
from puzzlekit.jit.lowering.builder import Builder, CannotCompile
from puzzlekit.jit.lowering.lookups import evaluate_examples
from puzzlekit.jit.lowering.shapes import convert, operand
from puzzlekit.jit.values.abstract import Bool, Const, Float, Int, Value, examples_of, kind_of, successful

_EXACT = 1 << 53  # a float holds every integer up to this
_INSTRUCTIONS = {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}
_COMPARISONS = {"lt": "olt", "le": "ole", "eq": "oeq", "ne": "one", "gt": "ogt", "ge": "oge"}
_TOO_LARGE = "mixes floats with integers of over 53 bits"
NOT_WHOLE = "has a float that is not whole, where the sampled ones were"


def is_real(value: Value) -> bool:
    return kind_of(value) in (int, bool, float)


def seems_whole(value: Value) -> bool:
    return all(example % 1 == 0 for example in successful(examples_of(value)))


def as_float(b: Builder, value: Value) -> str:
    """Return an operand of the type `double` for a float, an integer or a bool. An integer must convert exactly."""
    if kind_of(value) is float:
        number = convert(b, value, Float("", examples_of(value)))
        assert isinstance(number, Float)
        return number.register
    whole = integers.within(b, integers.as_int(b, value), -_EXACT, _EXACT, _TOO_LARGE)
    return b.emit(f"sitofp i64 {operand(whole)} to double")


def to_float(b: Builder, value: Value) -> Float:
    """Compile `float(value)` for a real number."""
    return Float(as_float(b, value), evaluate_examples(float, value))


def _result(b: Builder, register: str, function: Callable[..., Any], *operands: Value) -> Float:
    b.require(b.emit(f"fcmp ord double {register}, 0.0"), "makes a NaN")
    examples = evaluate_examples(lambda *numbers: float(function(*numbers)), *operands)
    return Float(register, examples)


def compare(b: Builder, name: str, x: Value, y: Value) -> Bool:
    return Bool(b.emit(f"fcmp {_COMPARISONS[name]} double {as_float(b, x)}, {as_float(b, y)}"))


def arithmetic(b: Builder, name: str, x: Value, y: Value) -> Float | None:
    """Compile an operator whose result is a float. Return None if only Python can compute it."""
    if name in ("floordiv", "mod"):
        return _divide_whole(b, name, x, y) if seems_whole(x) and seems_whole(y) else None
    if name == "pow":
        return library_call(b, "pow", math.pow, x, y)
    if name not in _INSTRUCTIONS:
        return None
    left, right = as_float(b, x), as_float(b, y)
    if name == "truediv":
        b.require(b.emit(f"fcmp one double {right}, 0.0"), "divides by zero")
    return _result(b, b.emit(f"{_INSTRUCTIONS[name]} double {left}, {right}"), getattr(operator, name), x, y)


def _divide_whole(b: Builder, name: str, x: Value, y: Value) -> Float:
    divisor = integers.within(b, whole(b, y), 1, _EXACT, "divides a float by a number that is not positive")
    result = as_float(b, integers.arithmetic(b, name, whole(b, x), divisor))
    if name == "floordiv":  # -0.0 // 1 is -0.0
        result = b.intrinsic("copysign.f64", "double", ("double", result), ("double", as_float(b, x)))
    return _result(b, result, getattr(operator, name), x, y)


def negated(b: Builder, value: Value) -> Float:
    return Float(b.emit(f"fneg double {as_float(b, value)}"), evaluate_examples(operator.neg, value))


def absolute(b: Builder, value: Value) -> Float:
    return _result(b, b.intrinsic("fabs.f64", "double", ("double", as_float(b, value))), abs, value)


def square_root(b: Builder, value: Value) -> Float:
    return _result(b, b.intrinsic("sqrt.f64", "double", ("double", as_float(b, value))), math.sqrt, value)


@cache
def _library_address(name: str) -> int | None:
    """Return the address of a function of the C library that Python itself calls."""
    function = getattr(ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None), name, None)
    return ctypes.cast(function, ctypes.c_void_p).value if function else None


def library_call(b: Builder, name: str, function: Callable[[Any, Any], Any], x: Value, y: Value) -> Float | None:
    """Call a function of the C library on two numbers. Python treats a result that is not finite in its own way."""
    address = _library_address(name)
    if address is None:
        return None
    result = b.emit(f"call double {memory.pointer(address)}(double {as_float(b, x)}, double {as_float(b, y)})")
    size = b.intrinsic("fabs.f64", "double", ("double", result))
    is_finite = b.emit(f"fcmp olt double {size}, {memory.float_literal(math.inf)}")
    b.require(is_finite, f"computes a {name} that is not a finite float")
    return _result(b, result, function, x, y)


def truncated(b: Builder, value: Value) -> Int:
    """Compile `int(value)` for a float."""
    number = as_float(b, value)
    size = b.intrinsic("fabs.f64", "double", ("double", number))
    b.require(b.emit(f"fcmp ole double {size}, {memory.float_literal(_EXACT)}"), _TOO_LARGE)
    return Int(b.emit(f"fptosi double {number} to i64"), -_EXACT, _EXACT, evaluate_examples(int, value))


def whole(b: Builder, value: Value) -> Value:
    """Return the integer that equals a real number, with a guard that there is one."""
    if kind_of(value) is not float:
        return integers.as_int(b, value)
    if isinstance(value, Const):
        if not value.value.is_integer():
            raise CannotCompile(NOT_WHOLE)
        return Const(int(value.value))
    number = truncated(b, value)
    integers.require(b, compare(b, "eq", number, value), NOT_WHOLE)
    return number
