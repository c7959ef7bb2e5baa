"""Records what the compiler believed about each step's operands, for comparison with Python's real operands.

Comparing results is not enough, because a wrong operand often gives the right result in nearly every state: `descriptor
== 200` is as false as `137 == 200`.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Sized
from types import CodeType
from typing import Any, NamedTuple

from puzzlekit.frontends.records import has_parts, parts_of
from puzzlekit.frontends.traits import compares_by_value, holds_mutable, holds_nan
from puzzlekit.jit.values.abstract import (
    BitSet,
    Bool,
    BoundMethod,
    Closure,
    Const,
    Float,
    Int,
    MemoryList,
    MutableSet,
    Nullable,
    StaticList,
    Tup,
    Value,
    Vec,
    bounds,
    kind_of,
)

_OPERAND_COUNTS = {
    **dict.fromkeys(("attribute", "unary", "to_bool", "unary_not", "store", "store_cell", "get_iter"), 1),
    **dict.fromkeys(("jump_if_true", "jump_if_false", "jump_or_pop_if_true", "jump_or_pop_if_false"), 1),
    **dict.fromkeys(("return_value", "unpack_sequence", "unpack_ex", "list_append", "set_add"), 1),
    **dict.fromkeys(("arithmetic", "compare", "is_op", "contains_op", "binary_subscr", "map_add"), 2),
    "store_subscr": 3,
}
_COUNTED_BY_ARGUMENT = ("call", "build_tuple", "build_list", "build_set")


def operand_count(name: str, argument: Any) -> int:
    """Return how many values on top of the stack are compared at this step."""
    return int(argument) if name in _COUNTED_BY_ARGUMENT else _OPERAND_COUNTS.get(name, 0)


class Visit(NamedTuple):
    """One occasion on which the compiler reached a step. `operands` is None if it left the step's call to Python."""

    code: int  # the id of the code object
    position: int
    operands: Sequence[Value] | None


class Beliefs:
    """The compiler may visit a step many times, so Python's operands need only fit one of the visits."""

    def __init__(self, visits: Iterable[Visit]) -> None:
        self._operands: dict[tuple[int, int], list[Sequence[Value]]] = defaultdict(list)
        self._left_to_python: set[tuple[int, int]] = set()
        for code, position, operands in visits:
            if operands is None:
                self._left_to_python.add((code, position))
            else:
                self._operands[code, position].append(operands)
        self._compiled = {code for code, _ in self._operands}
        self._last_fit: dict[tuple[int, int], int] = {}

    def was_inlined(self, caller: CodeType, position: int, callee: CodeType) -> bool:
        """Whether the compiler inlined the callee every time that it reached this call."""
        return id(callee) in self._compiled and (id(caller), position) not in self._left_to_python

    def admit(self, code: CodeType, position: int, operands: Sequence[Any]) -> bool:
        """Whether Python's operands fit some visit to this step. A step that was never visited admits any."""
        step = id(code), position
        visits = self._operands.get(step, ())
        first = self._last_fit.get(step, 0)  # Python runs the iterations of an unrolled loop in the same order
        for offset in range(len(visits)):
            index = (first + offset) % len(visits)
            if all(map(fits, visits[index], operands)):
                self._last_fit[step] = index
                return True
        return not visits


def fits(belief: Value, value: Any) -> bool:
    """Whether the abstract value could stand for this Python value."""
    kind = type(value)
    if hasattr(kind, "__next__"):  # the compiler keeps the source of a loop, not its iterator
        return True
    match belief:
        case Const():
            return _is_like(belief.value, value)
        case Int():
            return kind is int and belief.low <= value <= belief.high
        case Bool():
            return kind is bool
        case Float():
            return kind is float
        case Tup() if has_parts(belief.kind):
            return kind is belief.kind and _all_fit(belief.items, parts_of(value))
        case Tup() if belief.kind is Nullable:
            return any(fits(choice, value) for choice in belief.items[1:])
        case Tup():
            return kind is getattr(belief.kind, "imitates", kind)
        case StaticList():
            return kind is belief.kind and _all_fit(belief.items, value)
        case Vec():
            shortest, longest = bounds(belief.length)
            return kind is belief.kind and shortest <= len(value) <= longest
        case MemoryList() | BitSet() | MutableSet():
            return kind is kind_of(belief)
        case BoundMethod() | Closure():
            return callable(value)
    return True


def _all_fit(beliefs: Sequence[Value], values: Sequence[Any]) -> bool:
    return len(beliefs) == len(values) and all(map(fits, beliefs, values))


def _is_like(folded: Any, value: Any) -> bool:
    if folded is value:
        return True
    if type(folded) is not type(value):
        return False
    if type(value) in (int, str):
        return bool(folded == value)
    if compares_by_value(value) and not (holds_mutable(value) or holds_nan(value) or callable(value)):
        return bool(folded == value)
    # An object that each call creates anew is another object in Python, so only its size is compared.
    return not isinstance(value, Sized) or len(folded) == len(value)
