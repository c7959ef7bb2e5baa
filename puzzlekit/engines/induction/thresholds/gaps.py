"""What each kind of operation compares.

A gap is the difference between two numbers that an operation compares, openly as in `disk < 70` or implicitly as in
`state[:70]`. The operation may behave in a new way at the size where one of its gaps changes sign.
"""

import dataclasses
import re
import sys
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import combinations, islice
from math import isfinite
from numbers import Real
from types import ModuleType
from typing import Any, TypeAlias

import attrs

Gaps: TypeAlias = Iterator[tuple[Hashable, Any]]  # each has a name, which is unique within its operation
Measure: TypeAlias = Callable[[Sequence[Any], int], Gaps]  # of the operands, and the size n

_MOST_FIELDS = 4  # a longer tuple is taken for a list of like things, and not for a record
_MOST_MEMBERS = 5000
_DEEPEST = 3
_ENDLESS_FLOAT = 1e300
_DIGITS = re.compile(r"\d{1,18}")
_COLLECTIONS = (tuple, list, set, frozenset, dict, range)


@lru_cache(maxsize=4096)
def _number_in_name(name: str) -> int | None:
    """Items may be named like "disk 70"."""
    found = _DIGITS.findall(name)
    return int(found[0]) if len(found) == 1 else None


def number(value: Any) -> Any:
    """None for what is no number, and for the usual stand-ins for infinity, which no size can reach."""
    kind = type(value)
    if kind is int:
        return None if abs(value) == sys.maxsize else value
    if kind is str:
        return _number_in_name(value)
    if kind is bool or not isinstance(value, Real):
        return None
    real = float(value)
    return real if isfinite(real) and abs(real) < _ENDLESS_FLOAT else None


def _fields(value: Any) -> Sequence[Any]:
    if isinstance(value, tuple):
        return value if len(value) <= _MOST_FIELDS else ()
    if attrs.has(type(value)):
        return [getattr(value, field.name, None) for field in attrs.fields(type(value))]
    if dataclasses.is_dataclass(value):
        return [getattr(value, field.name, None) for field in dataclasses.fields(value)]
    return ()


def _members(value: Any) -> Collection[Any]:
    if isinstance(value, range):
        return [*value[:1], *value[-1:]]
    if isinstance(value, Collection) and not isinstance(value, str):
        return value
    return ()


def numbers(value: Any, depth: int = _DEEPEST) -> dict[tuple[int, ...], Any]:
    """By the path of fields that leads to each. A collection stands for its largest members."""
    if (alone := number(value)) is not None:
        return {(): alone}
    if not depth or type(value) in (str, bool) or value is None:
        return {}
    found = largest(value, depth)
    for position, field in enumerate(_fields(value)):
        found |= {(position, *path): part for path, part in numbers(field, depth - 1).items()}
    return found


def largest(collection: Any, depth: int = _DEEPEST) -> dict[tuple[int, ...], Any]:
    """Among its members, for each path of fields."""
    found: dict[tuple[int, ...], Any] = {}
    members = list(islice(_members(collection), _MOST_MEMBERS))
    kinds = set(map(type, members))
    if kinds <= {str, bool, int}:
        members = [max(members)] if kinds == {int} else list(set(members))
    for member in members:
        for path, part in numbers(member, depth - 1).items():
            found[path] = max(part, found.get(path, part))
    return found


def _between(name: Hashable, left: dict[tuple[int, ...], Any], right: dict[tuple[int, ...], Any]) -> Gaps:
    for path in left.keys() & right.keys():
        yield (name, path), left[path] - right[path]


def comparison(operands: Sequence[Any], n: int) -> Gaps:
    left, right = operands
    if type(left) is type(right) is int:  # by far the most frequent case
        if sys.maxsize not in (abs(left), abs(right)):
            yield ("values", ()), left - right
        return
    yield from _between("values", numbers(left), numbers(right))
    if isinstance(left, _COLLECTIONS) and isinstance(right, _COLLECTIONS):
        yield "lengths", len(left) - len(right)


def membership(operands: Sequence[Any], n: int) -> Gaps:
    """Once a key has passed the table's largest, each of the others has had its turn."""
    key, table = operands
    if isinstance(table, str):  # as in `"99" in str(disk)`
        yield from _between("text", numbers(key), numbers(table))
    elif key_numbers := numbers(key):
        yield from _between("largest member", key_numbers, largest(table))


def subscript(operands: Sequence[Any], n: int) -> Gaps:
    table, index = operands
    if type(index) is int and (isinstance(table, tuple | list | Sequence) or hasattr(table, "shape")):
        yield "end", abs(index) - len(table)
    else:
        yield from membership([index, table], n)


def slicing(operands: Sequence[Any], n: int) -> Gaps:
    sequence, *bounds = operands
    for position, bound in enumerate(bounds):
        if type(bound) is int:
            yield ("sign", position), bound
            yield ("end", position), abs(bound) - len(sequence)


def division(operands: Sequence[Any], n: int) -> Gaps:
    if not isinstance(operands[0], str):
        yield from _between("divisor", numbers(operands[0]), numbers(operands[1]))


def shift(operands: Sequence[Any], n: int) -> Gaps:
    bits, places = operands
    if type(bits) is type(places) is int:
        yield "bits", bits.bit_length() - places


def intersection(operands: Sequence[Any], n: int) -> Gaps:
    left, right = operands
    if type(left) is type(right) is int:
        yield "bits", left.bit_length() - right.bit_length()
    else:
        yield from comparison(operands, n)


def difference(operands: Sequence[Any], n: int) -> Gaps:
    """Of sets. One of numbers compares nothing."""
    if isinstance(operands[0], set | frozenset):
        yield from comparison(operands, n)


def repetition(operands: Sequence[Any], n: int) -> Gaps:
    for sequence, count in operands, operands[::-1]:
        if isinstance(sequence, tuple | list | str) and type(count) is int:
            yield "sign", count
            yield "size", count - n


def concatenation(operands: Sequence[Any], n: int) -> Gaps:
    """A long prefix is a table, whose end the size may pass."""
    if isinstance(operands[0], tuple | list):
        yield "size", len(operands[0]) - n


def _extreme(operands: Sequence[Any], n: int) -> Gaps:
    is_collection = len(operands) == 1 or (operands and isinstance(operands[0], list))
    candidates = list(islice(_members(operands[0]), _MOST_MEMBERS)) if is_collection else []
    candidates += operands[1:] if is_collection else operands
    del candidates[_MOST_FIELDS:-1]
    for (first, left), (second, right) in combinations(enumerate(map(numbers, candidates)), 2):
        yield from _between((first, second), left, right)


def _texts(operands: Sequence[Any], n: int) -> Gaps:
    """A search for digits in a text compares the numbers that they spell."""
    texts = [operand.pattern if isinstance(operand, re.Pattern) else operand for operand in operands]
    return _extreme(texts, n)


def _count(operands: Sequence[Any], n: int) -> Gaps:
    """As for `range` and `islice`, whose result is later walked beside something as long as the puzzle."""
    bounds = [operand for operand in operands if type(operand) is int]
    for position, bound in enumerate(bounds):
        yield ("sign", position), bound
        yield ("size", position), abs(bound) - n
    yield from _extreme(bounds, n)


def _lengths(operands: Sequence[Any], n: int) -> Gaps:
    for position, operand in enumerate(operands):
        if isinstance(operand, Collection):
            yield position, len(operand) - n


def _rounding(operands: Sequence[Any], n: int) -> Gaps:
    if isinstance(operands[0], float):
        yield "one", abs(operands[0]) - 1


def _lookup(operands: Sequence[Any], n: int) -> Gaps:
    return membership([operands[1], operands[0]], n)


def _mapping(operands: Sequence[Any], n: int) -> Gaps:
    function, items, *_ = operands
    for item in islice(_members(items), _MOST_MEMBERS):
        yield from call([function, item], n)


_MEASURES_BY_FUNCTION: dict[str, Measure] = {
    name: measure
    for measure, names in {
        _extreme: "min max sorted minimum maximum clip isclose divmod mod floordiv lt le eq ne ge gt",
        _texts: "startswith endswith find rfind replace search match fullmatch findall",
        _count: "range arange islice repeat deque batched nlargest nsmallest ljust rjust",
        _lengths: "zip zip_longest compress cycle chain",
        _mapping: "map filter",
        _rounding: "int round floor ceil trunc",
        _lookup: "get count index contains getitem bisect bisect_left bisect_right searchsorted",
        comparison: "isdisjoint issubset issuperset intersection difference",
    }.items()
    for name in names.split()
}


def call(operands: Sequence[Any], n: int) -> Gaps:
    """Of a library's function, whose own comparisons cannot be watched."""
    function, *arguments = operands
    while isinstance(function, partial):
        arguments = [*function.args, *arguments, *function.keywords.values()]
        function = function.func
    measure = _MEASURES_BY_FUNCTION.get(getattr(function, "__name__", "").strip("_"))
    if measure:
        owner = getattr(function, "__self__", None)
        if owner is not None and not isinstance(owner, ModuleType):
            arguments.insert(0, owner)
        yield from measure(arguments, n)


def starred_call(operands: Sequence[Any], n: int) -> Gaps:
    function, arguments = operands
    return call([function, *arguments], n)


def match(operands: Sequence[Any], n: int) -> Gaps:
    """The subject of a `match` statement against the values in its patterns."""
    subject, *values = operands
    for path, part in numbers(subject).items():
        for position, value in enumerate(map(number, values)):
            if value is not None:
                yield (path, position), part - value
