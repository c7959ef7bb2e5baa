"""Python's arithmetic in registers. Each result has a range, and one that could overflow is checked."""

import operator
from collections.abc import Callable
from itertools import product
from typing import Any

from puzzlekit.compiler.native.builder import Builder, Refusal
from puzzlekit.compiler.native.lookups import any_int, try_out
from puzzlekit.compiler.native.shapes import opened
from puzzlekit.compiler.native.values import TRIALS, Bool, Const, Int, Value, bounds, int_type, kind_of

COMPARISONS = {"lt": "slt", "le": "sle", "eq": "eq", "ne": "ne", "gt": "sgt", "ge": "sge"}
ARITHMETIC = {"add", "sub", "mul", "floordiv", "mod", "lshift", "rshift", "and", "or", "xor", "min", "max"}
_TOO_LARGE = "makes an integer that is too large"
_FUNCTIONS: dict[str, Callable[[Any, Any], Any]] = {"min": min, "max": max, "lshift": lambda a, n: a << min(n, 128)}


def is_number(value: Value) -> bool:
    return kind_of(value) in (int, bool)


def as_int(b: Builder, value: Value) -> Value:
    """An `Int`, or a `Const`. True counts as 1."""
    value = opened(b, value)
    if isinstance(value, Bool):
        return Int(b.resize(value.register, "i1", "i64"), 0, 1, [0, 1] * (TRIALS // 2))
    if isinstance(value, Const) and isinstance(value.value, int):
        return Const(int(value.value))
    if not isinstance(value, Int):
        raise Refusal("needs an integer")
    return value


def _widen(b: Builder) -> Callable[[], None] | None:
    hints = b.hints
    return None if hints.wide_ints else lambda: setattr(hints, "wide_ints", True)


def _typed(b: Builder, value: Value, kind: str) -> str:
    if isinstance(value, Int):
        return b.resize(value.register, value.type, kind, "sext")
    if abs(bounds(value)[0]) >> 127:
        raise Refusal(_TOO_LARGE)
    return str(bounds(value)[0])


def compare(b: Builder, name: str, x: Value, y: Value) -> Value:
    x, y = as_int(b, x), as_int(b, y)
    (a, c), (d, e) = bounds(x), bounds(y)
    if c < d or e < a or a == c == d == e:
        return Const(getattr(operator, name)(a, d))
    kind = int_type(min(a, d), max(c, e))
    return Bool(b.emit(f"icmp {COMPARISONS[name]} {kind} {_typed(b, x, kind)}, {_typed(b, y, kind)}"))


def _range(name: str, x: tuple[int, int], y: tuple[int, int]) -> tuple[int, int]:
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


def arithmetic(b: Builder, name: str, x: Value, y: Value) -> Value:
    if name in ("and", "or", "xor") and kind_of(x) is kind_of(y) is bool:
        bits = [str(int(v.value)) if isinstance(v, Const) else opened(b, v).register for v in (x, y)]  # type: ignore[attr-defined]
        return Bool(b.emit(f"{name} i1 {bits[0]}, {bits[1]}"))
    x, y = as_int(b, x), as_int(b, y)
    widest = any_int(b, ())
    if name in ("lshift", "rshift"):
        y = within(b, y, 0, int(widest.type[1:]) - 1, "shifts by a negative or large count", _widen(b))
    elif name in ("floordiv", "mod") and bounds(y)[0] <= 0:
        require(b, compare(b, "ne", y, Const(0)), "divides by zero")
        if bounds(y)[0] < 0 and bounds(x)[0] <= widest.low:  # whose quotient by -1 would overflow
            x = within(b, x, widest.low + 1, widest.high, _TOO_LARGE)
    if isinstance(x, Const) and isinstance(y, Const):
        return Const(getattr(operator, f"__{name}__", _FUNCTIONS.get(name))(x.value, y.value))  # type: ignore[misc]
    low, high = _range(name, bounds(x), bounds(y))
    operands = int_type(min(bounds(x)[0], bounds(y)[0]), max(bounds(x)[1], bounds(y)[1]))
    if name == "rshift" and bounds(y)[1] > 63:
        operands = "i128"
    limit = widest if operands == "i64" else Int("", -(1 << 127), (1 << 127) - 1, ())
    may_overflow = low < limit.low or high > limit.high
    low, high = max(low, limit.low), min(high, limit.high)
    if low > high:
        raise Refusal(_TOO_LARGE, _widen(b))
    kind = "i128" if "i128" in (operands, int_type(low, high)) or (name == "lshift" and bounds(y)[1] > 63) else "i64"
    one, other = _typed(b, x, kind), _typed(b, y, kind)
    if name in ("floordiv", "mod"):
        result = _divide(b, name, kind, one, other, are_natural=min(bounds(x)[0], bounds(y)[0]) >= 0)
    elif name in ("min", "max"):
        result = b.intrinsic(f"s{name}.{kind}", kind, (kind, one), (kind, other))
    elif may_overflow and name != "lshift":
        pair = b.intrinsic(f"s{name}.with.overflow.{kind}", f"{{{kind}, i1}}", (kind, one), (kind, other))
        b.require(b.emit("xor i1 true, " + b.emit(f"extractvalue {{{kind}, i1}} {pair}, 1")), _TOO_LARGE, _widen(b))
        result = b.emit(f"extractvalue {{{kind}, i1}} {pair}, 0")
    else:
        result = b.emit(f"{ {'lshift': 'shl', 'rshift': 'ashr'}.get(name, name) } {kind} {one}, {other}")
        if may_overflow:
            b.require(
                b.emit(f"icmp eq {kind} {one}, " + b.emit(f"ashr {kind} {result}, {other}")), _TOO_LARGE, _widen(b)
            )
    return Int(b.resize(result, kind, int_type(low, high)), low, high, try_out(_function(name), x, y))


def _divide(b: Builder, name: str, kind: str, x: str, y: str, *, are_natural: bool) -> str:
    if kind == "i128":  # which would call a library
        for number in x, y:
            small = b.emit(f"sext i64 {b.resize(number, kind, 'i64')} to i128")
            b.require(b.emit(f"icmp eq i128 {small}, {number}"), "divides an integer past 64 bits")
        b.require(b.emit(f"icmp ne i128 {x}, {-(1 << 63)}"), "divides an integer past 64 bits")
        result = _divide(b, name, "i64", b.resize(x, kind, "i64"), b.resize(y, kind, "i64"), are_natural=are_natural)
        return b.resize(result, "i64", kind, "sext")
    if are_natural:
        return b.emit(f"{'udiv' if name == 'floordiv' else 'urem'} i64 {x}, {y}")
    rest = b.emit(f"srem i64 {x}, {y}")
    differ = b.emit(f"icmp slt i64 {b.emit(f'xor i64 {rest}, {y}')}, 0")
    rounded_up = b.emit(f"and i1 {differ}, {b.emit(f'icmp ne i64 {rest}, 0')}")
    if name == "mod":
        return b.emit(f"add i64 {rest}, {b.emit(f'select i1 {rounded_up}, i64 {y}, i64 0')}")
    return b.emit(f"sub i64 {b.emit(f'sdiv i64 {x}, {y}')}, {b.resize(rounded_up, 'i1', 'i64')}")


def absolute(b: Builder, value: Value) -> Value:
    value = as_int(b, value)
    result = arithmetic(b, "max", value, arithmetic(b, "sub", Const(0), value))
    return assumed(b, result, 0, bounds(result)[1])


def count_ones(b: Builder, value: Value) -> Value:
    size = absolute(b, value)
    if not isinstance(size, Int):
        return Const(bounds(size)[0].bit_count())
    ones = b.intrinsic(f"ctpop.{size.type}", size.type, (size.type, size.register))
    return Int(b.resize(ones, size.type, "i64"), 0, size.high.bit_length(), try_out(int.bit_count, size))


def bit_length(b: Builder, value: Value) -> Value:
    size = absolute(b, value)
    if not isinstance(size, Int):
        return Const(bounds(size)[0].bit_length())
    zeros = b.resize(
        b.intrinsic(f"ctlz.{size.type}", size.type, (size.type, size.register), ("i1", "false")), size.type, "i64"
    )
    return Int(b.emit(f"sub i64 {size.type[1:]}, {zeros}"), 0, size.high.bit_length(), try_out(int.bit_length, size))


def assumed(b: Builder, value: Value, low: int, high: int) -> Value:
    """For a range that is known to hold."""
    if not isinstance(value, Int):
        return value
    low, high = max(low, value.low), min(high, value.high)
    if low >= high:
        return Const(low)
    examples = [min(max(one, low), high) if isinstance(one, int) else one for one in value.examples]
    return Int(b.resize(value.register, value.type, int_type(low, high)), low, high, examples)


def within(b: Builder, value: Value, low: int, high: int, reason: str, remedy: Any = None) -> Value:
    require(b, compare(b, "ge", value, Const(low)), reason, remedy) if bounds(value)[0] < low else None
    require(b, compare(b, "le", value, Const(high)), reason, remedy) if bounds(value)[1] > high else None
    return assumed(b, value, low, high)


def require(b: Builder, condition: Value, reason: str, remedy: Any = None) -> None:
    if isinstance(condition, Bool):
        b.require(condition.register, reason, remedy)
    elif not (isinstance(condition, Const) and condition.value):
        raise Refusal(reason, remedy)


def select(b: Builder, condition: Value, yes: Value, no: Value) -> Value:
    """Between two integers."""
    if not isinstance(condition, Bool):
        return yes if isinstance(condition, Const) and condition.value else no
    low, high = min(bounds(yes)[0], bounds(no)[0]), max(bounds(yes)[1], bounds(no)[1])
    kind = int_type(low, high)
    chosen = b.emit(f"select i1 {condition.register}, {kind} {_typed(b, yes, kind)}, {kind} {_typed(b, no, kind)}")
    return Int(chosen, low, high, try_out(lambda test, one, other: one if test else other, condition, yes, no))
