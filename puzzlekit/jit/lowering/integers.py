"""Python's integer arithmetic in registers.

Every integer has a range, found by interval arithmetic. An operation whose range exceeds the register is guarded
against overflow. Operations are named as in Python's special methods: "add", "floordiv" and so on.
"""

import operator
from collections.abc import Callable
from itertools import product
from typing import Any

from puzzlekit.frontends.records import numpy_content
from puzzlekit.jit.lowering.builder import Builder, CannotCompile, Raises
from puzzlekit.jit.lowering.lookups import any_int, apply, evaluate_examples
from puzzlekit.jit.lowering.shapes import convert, materialise, parts
from puzzlekit.jit.values.abstract import (
    EXAMPLE_COUNT,
    INT64_MIN,
    INT128_MAX,
    INT128_MIN,
    Atom,
    Bool,
    Const,
    Int,
    Lazy,
    Value,
    bounds,
    examples_of,
    int_type,
    kind_of,
)

COMPARISONS = {"lt": "slt", "le": "sle", "eq": "eq", "ne": "ne", "gt": "sgt", "ge": "sge"}
ARITHMETIC = {"add", "sub", "mul", "floordiv", "mod", "lshift", "rshift", "and", "or", "xor", "min", "max"}
_TOO_LARGE = "makes an integer that is too large for machine code"
_WIDE_DIVISION = "divides an integer of more than 64 bits"
_SHIFTS = {"lshift": "shl", "rshift": "ashr"}
_FUNCTIONS: dict[str, Callable[[Any, Any], Any]] = {"min": min, "max": max, "lshift": lambda a, n: a << min(n, 128)}


def is_number(value: Value) -> bool:
    return kind_of(value) in (int, bool)


def as_int(b: Builder, value: Value) -> Value:
    """Convert a number to an `Int` or a constant integer. True counts as 1, and so does numpy's 1."""
    kind = kind_of(value)
    if kind and numpy_content(kind) is int:
        (value,) = parts(b, value, kind, 1)
    elif kind is None and isinstance(value, Atom | Lazy):  # such as an item of a list that also holds strings
        value = apply(b, operator.index, value, only_reads=True)
        return convert(b, value, any_int(b, examples_of(value)))
    value = materialise(b, value)
    if isinstance(value, Bool):
        return Int(b.resize(value.register, "i1", "i64"), 0, 1, [0, 1] * (EXAMPLE_COUNT // 2))
    if isinstance(value, Const) and isinstance(value.value, int):
        return Const(int(value.value))
    if not isinstance(value, Int):
        raise CannotCompile("uses another type where an integer is needed")
    return value


def _widen(b: Builder) -> Callable[[], None] | None:
    """Return the remedy that gives integers 128 bits, or None if they have them already."""
    feedback = b.feedback
    return None if feedback.wide_ints else lambda: setattr(feedback, "wide_ints", True)


def _typed(b: Builder, value: Value, kind: str) -> str:
    """Return the integer as an operand of this LLVM type."""
    if isinstance(value, Int):
        return b.resize(value.register, value.type, kind, "sext")
    if abs(bounds(value)[0]) >> 127:
        raise CannotCompile(_TOO_LARGE)
    return str(bounds(value)[0])


def compare(b: Builder, name: str, x: Value, y: Value) -> Value:
    """Compare two integers. The result is a constant if their ranges decide it."""
    x, y = as_int(b, x), as_int(b, y)
    x_low, x_high = bounds(x)
    y_low, y_high = bounds(y)
    if x_high < y_low or y_high < x_low or x_low == x_high == y_low == y_high:
        return Const(getattr(operator, name)(x_low, y_low))
    kind = int_type(min(x_low, y_low), max(x_high, y_high))
    return Bool(b.emit(f"icmp {COMPARISONS[name]} {kind} {_typed(b, x, kind)}, {_typed(b, y, kind)}"))


def _range(name: str, x: tuple[int, int], y: tuple[int, int]) -> tuple[int, int]:
    """Return bounds on the result of the operation, from the bounds of its operands."""
    if name in ("and", "or", "xor"):
        bits = max(abs(end).bit_length() for end in (*x, *y))
        naturals = [high for low, high in (x, y) if low >= 0]
        if name == "and" and naturals:
            return 0, min(naturals)
        signed_bits = max((~end if end < 0 else end).bit_length() for end in (*x, *y))
        return (0, (1 << bits) - 1) if len(naturals) == 2 else (-1 << signed_bits, (1 << signed_bits) - 1)
    if name == "mod":
        return min(y[0] + 1, 0), max(y[1] - 1, 0)
    if name == "floordiv" and y[0] <= 0:
        return -max(map(abs, x)), max(map(abs, x))
    ends = [_function(name)(*pair) for pair in product(x, y)]
    return min(ends), max(ends)


def _function(name: str) -> Callable[[Any, Any], Any]:
    return _FUNCTIONS.get(name) or getattr(operator, f"__{name}__")


def _bit(b: Builder, value: Value) -> str:
    """Return a bool as an operand of the type i1."""
    if isinstance(value, Const):
        return str(int(value.value))
    flag = materialise(b, value)
    assert isinstance(flag, Bool)
    return flag.register


def arithmetic(b: Builder, name: str, x: Value, y: Value) -> Value:
    """Compile one of the operations in `ARITHMETIC`."""
    if name in ("and", "or", "xor") and kind_of(x) is kind_of(y) is bool:
        return Bool(b.emit(f"{name} i1 {_bit(b, x)}, {_bit(b, y)}"))
    x, y = as_int(b, x), as_int(b, y)
    widest = any_int(b, ())
    if name in ("lshift", "rshift"):
        y = within(b, y, 0, int(widest.type[1:]) - 1, "shifts by a negative or large count", _widen(b))
    elif name in ("floordiv", "mod") and bounds(y)[0] <= 0:
        require(b, compare(b, "ne", y, Const(0)), "divides by zero")
        if bounds(y)[0] < 0 and bounds(x)[0] <= widest.low:  # the least integer divided by -1 would overflow
            x = within(b, x, widest.low + 1, widest.high, _TOO_LARGE)
    if isinstance(x, Const) and isinstance(y, Const):
        return Const(getattr(operator, f"__{name}__", _FUNCTIONS.get(name))(x.value, y.value))  # type: ignore[misc]
    low, high = _range(name, bounds(x), bounds(y))
    operands = int_type(min(bounds(x)[0], bounds(y)[0]), max(bounds(x)[1], bounds(y)[1]))
    if name == "rshift" and bounds(y)[1] > 63:
        operands = "i128"
    limit = widest if operands == "i64" else Int("", INT128_MIN, INT128_MAX, ())
    may_overflow = low < limit.low or high > limit.high
    low, high = max(low, limit.low), min(high, limit.high)
    if low > high:
        raise CannotCompile(_TOO_LARGE, _widen(b))
    kind = "i128" if "i128" in (operands, int_type(low, high)) or (name == "lshift" and bounds(y)[1] > 63) else "i64"
    left, right = _typed(b, x, kind), _typed(b, y, kind)
    if name in ("floordiv", "mod"):
        result = _divide(b, name, kind, left, right, are_natural=min(bounds(x)[0], bounds(y)[0]) >= 0)
    elif name in ("min", "max"):
        result = b.intrinsic(f"s{name}.{kind}", kind, (kind, left), (kind, right))
    elif may_overflow and name != "lshift":
        pair = b.intrinsic(f"s{name}.with.overflow.{kind}", f"{{{kind}, i1}}", (kind, left), (kind, right))
        overflowed = b.emit(f"extractvalue {{{kind}, i1}} {pair}, 1")
        b.require(b.emit(f"xor i1 true, {overflowed}"), _TOO_LARGE, _widen(b))
        result = b.emit(f"extractvalue {{{kind}, i1}} {pair}, 0")
    else:
        result = b.emit(f"{_SHIFTS.get(name, name)} {kind} {left}, {right}")
        if may_overflow:  # a left shift is exact if shifting back restores the operand
            restored = b.emit(f"ashr {kind} {result}, {right}")
            b.require(b.emit(f"icmp eq {kind} {left}, {restored}"), _TOO_LARGE, _widen(b))
    return Int(b.resize(result, kind, int_type(low, high)), low, high, evaluate_examples(_function(name), x, y))


def _divide(b: Builder, name: str, kind: str, x: str, y: str, *, are_natural: bool) -> str:
    """Compile `//` or `%`. LLVM rounds a quotient towards zero, and Python rounds it down."""
    if kind == "i128":  # LLVM would call a library that is not linked, so the operands must fit in 64 bits
        for number in x, y:
            small = b.emit(f"sext i64 {b.resize(number, kind, 'i64')} to i128")
            b.require(b.emit(f"icmp eq i128 {small}, {number}"), _WIDE_DIVISION)
        b.require(b.emit(f"icmp ne i128 {x}, {INT64_MIN}"), _WIDE_DIVISION)
        result = _divide(b, name, "i64", b.resize(x, kind, "i64"), b.resize(y, kind, "i64"), are_natural=are_natural)
        return b.resize(result, "i64", kind, "sext")
    if are_natural:
        return b.emit(f"{'udiv' if name == 'floordiv' else 'urem'} i64 {x}, {y}")
    remainder = b.emit(f"srem i64 {x}, {y}")
    signs = b.emit(f"xor i64 {remainder}, {y}")
    signs_differ = b.emit(f"icmp slt i64 {signs}, 0")
    is_inexact = b.emit(f"icmp ne i64 {remainder}, 0")
    rounded_up = b.emit(f"and i1 {signs_differ}, {is_inexact}")
    if name == "mod":
        correction = b.emit(f"select i1 {rounded_up}, i64 {y}, i64 0")
        return b.emit(f"add i64 {remainder}, {correction}")
    quotient = b.emit(f"sdiv i64 {x}, {y}")
    return b.emit(f"sub i64 {quotient}, {b.resize(rounded_up, 'i1', 'i64')}")


def absolute(b: Builder, value: Value) -> Value:
    value = as_int(b, value)
    result = arithmetic(b, "max", value, arithmetic(b, "sub", Const(0), value))
    return assumed(b, result, 0, bounds(result)[1])


def count_ones(b: Builder, value: Value) -> Value:
    magnitude = absolute(b, value)
    if not isinstance(magnitude, Int):
        return Const(bounds(magnitude)[0].bit_count())
    ones = b.intrinsic(f"ctpop.{magnitude.type}", magnitude.type, (magnitude.type, magnitude.register))
    return Int(
        b.resize(ones, magnitude.type, "i64"),
        0,
        magnitude.high.bit_length(),
        evaluate_examples(int.bit_count, magnitude),
    )


def bit_length(b: Builder, value: Value) -> Value:
    magnitude = absolute(b, value)
    if not isinstance(magnitude, Int):
        return Const(bounds(magnitude)[0].bit_length())
    zeros = b.resize(
        b.intrinsic(f"ctlz.{magnitude.type}", magnitude.type, (magnitude.type, magnitude.register), ("i1", "false")),
        magnitude.type,
        "i64",
    )
    return Int(
        b.emit(f"sub i64 {magnitude.type[1:]}, {zeros}"),
        0,
        magnitude.high.bit_length(),
        evaluate_examples(int.bit_length, magnitude),
    )


def assumed(b: Builder, value: Value, low: int, high: int) -> Value:
    """Narrow the integer's range to bounds that are known to hold. No guard is emitted."""
    if not isinstance(value, Int):
        return value
    low, high = max(low, value.low), min(high, value.high)
    if low >= high:
        return Const(low)
    examples = [min(max(example, low), high) if isinstance(example, int) else example for example in value.examples]
    return Int(b.resize(value.register, value.type, int_type(low, high)), low, high, examples)


def within(b: Builder, value: Value, low: int, high: int, reason: str, remedy: Any = None) -> Value:
    """Narrow the integer's range to these bounds, with a guard for each bound that could be exceeded."""
    if bounds(value)[0] < low:
        require(b, compare(b, "ge", value, Const(low)), reason, remedy)
    if bounds(value)[1] > high:
        require(b, compare(b, "le", value, Const(high)), reason, remedy)
    return assumed(b, value, low, high)


def require(b: Builder, condition: Value, reason: str, remedy: Any = None) -> None:
    """Emit a guard for a `Bool`. A constant false condition ends the path."""
    if isinstance(condition, Bool):
        b.require(condition.register, reason, remedy)
    elif not (isinstance(condition, Const) and condition.value):
        raise CannotCompile(reason, remedy)


def raise_unless(b: Builder, condition: Value, error: type[Exception]) -> None:
    """Like `require`, where Python raises exactly this error if the condition is false."""
    if isinstance(condition, Bool):
        b.raise_unless(condition.register, error)
    elif not (isinstance(condition, Const) and condition.value):
        raise Raises(error)


def select(b: Builder, condition: Value, yes: Value, no: Value) -> Value:
    """Choose between two integers without a branch."""
    if not isinstance(condition, Bool):
        return yes if isinstance(condition, Const) and condition.value else no
    low, high = min(bounds(yes)[0], bounds(no)[0]), max(bounds(yes)[1], bounds(no)[1])
    kind = int_type(low, high)
    chosen = b.emit(f"select i1 {condition.register}, {kind} {_typed(b, yes, kind)}, {kind} {_typed(b, no, kind)}")
    return Int(
        chosen,
        low,
        high,
        evaluate_examples(lambda test, if_true, if_false: if_true if test else if_false, condition, yes, no),
    )
