"""Says which numbers each kind of operation compares.

A *gap* is the difference between two numbers that an operation compares, openly as in `disk < 70` or implicitly as in
`state[:70]`. The operation may behave in a new way at the size where one of its gaps changes sign.

A *gap function* takes an operation's operands and the puzzle's size n, and yields that operation's gaps. Each gap has a
name, which is unique within the operation. This module has a gap function for each kind of operation.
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

Gaps: TypeAlias = Iterator[tuple[Hashable, Any]]  # (name, gap) pairs
GapFunction: TypeAlias = Callable[[Sequence[Any], int], Gaps]
# The numbers inside a value. Each is keyed by the positions of the fields that lead to it.
Numbers: TypeAlias = dict[tuple[int, ...], Any]

_MOST_FIELDS = 4  # a longer tuple is taken for a list of like things, and not for a record
_MOST_MEMBERS = 5000  # of a collection, that are looked at
_DEEPEST = 3  # levels of nesting that are looked into
_ENDLESS_FLOAT = 1e300  # a float this large stands for infinity
_DIGITS = re.compile(r"\d{1,18}")
_COLLECTIONS = (tuple, list, set, frozenset, dict, range)


@lru_cache(maxsize=4096)
def _number_in_name(name: str) -> int | None:
    """Return the number in a name such as "disk 70", if there is exactly one."""
    found = _DIGITS.findall(name)
    return int(found[0]) if len(found) == 1 else None


def number(value: Any) -> Any:
    """Return the number that a value is or names. The usual stand-ins for infinity give None: no size reaches them."""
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


def numbers(value: Any, depth: int = _DEEPEST) -> Numbers:
    """Return the numbers inside a value. A collection is represented by its largest members."""
    alone = number(value)
    if alone is not None:
        return {(): alone}
    if not depth or type(value) in (str, bool) or value is None:
        return {}
    found = largest(value, depth)
    for position, field in enumerate(_fields(value)):
        found |= {(position, *path): part for path, part in numbers(field, depth - 1).items()}
    return found


def largest(collection: Any, depth: int = _DEEPEST) -> Numbers:
    """Return the largest number that any member of a collection has at each place."""
    found: Numbers = {}
    members = list(islice(_members(collection), _MOST_MEMBERS))
    kinds = set(map(type, members))
    # Two shortcuts, as this runs for every look-up in a table.
    if kinds == {int}:
        members = [max(members)]
    elif kinds <= {str, bool, int}:
        members = list(set(members))
    for member in members:
        for path, part in numbers(member, depth - 1).items():
            if path not in found or part >= found[path]:
                found[path] = part
    return found


def _between(name: Hashable, left: Numbers, right: Numbers) -> Gaps:
    """Yield the gaps between the numbers that lie at the same place in two values."""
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
    """Only the table's largest key matters: by the size that reaches it, the scan has met all the smaller ones."""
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
    """A difference of sets compares their members. A difference of numbers compares nothing."""
    if isinstance(operands[0], set | frozenset):
        yield from comparison(operands, n)


def repetition(operands: Sequence[Any], n: int) -> Gaps:
    for sequence, count in operands, operands[::-1]:
        if isinstance(sequence, tuple | list | str) and type(count) is int:
            yield "sign", count
            yield "size", count - n


def concatenation(operands: Sequence[Any], n: int) -> Gaps:
    """The left operand may be a table of special cases, whose end the size will pass."""
    if isinstance(operands[0], tuple | list):
        yield "size", len(operands[0]) - n


def _pairwise(operands: Sequence[Any], n: int) -> Gaps:
    """For functions such as `min`, which compare their arguments, or the members of their first argument."""
    candidates = list(operands)
    if len(operands) == 1 or (operands and isinstance(operands[0], list)):
        candidates[:1] = islice(_members(operands[0]), _MOST_MEMBERS)
    del candidates[_MOST_FIELDS:-1]  # keep the first few and the last, as every pair is compared
    for (first, left), (second, right) in combinations(enumerate(map(numbers, candidates)), 2):
        yield from _between((first, second), left, right)


def _texts(operands: Sequence[Any], n: int) -> Gaps:
    """A search for digits in a text compares the numbers that they spell."""
    texts = [operand.pattern if isinstance(operand, re.Pattern) else operand for operand in operands]
    return _pairwise(texts, n)


def _count(operands: Sequence[Any], n: int) -> Gaps:
    """For functions such as `range`, whose result may later be zipped with a sequence of length n."""
    bounds = [operand for operand in operands if type(operand) is int]
    for position, bound in enumerate(bounds):
        yield ("sign", position), bound
        yield ("size", position), abs(bound) - n
    yield from _pairwise(bounds, n)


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


_GAP_FUNCTIONS_BY_NAME: dict[str, GapFunction] = {
    name: gap_function
    for gap_function, names in {
        _pairwise: "min max sorted minimum maximum clip isclose divmod mod floordiv lt le eq ne ge gt",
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
    """For a call of a library's function. Its code is not watched, so its comparisons are inferred from its name."""
    function, *arguments = operands
    while isinstance(function, partial):
        arguments = [*function.args, *arguments, *function.keywords.values()]
        function = function.func
    gap_function = _GAP_FUNCTIONS_BY_NAME.get(getattr(function, "__name__", "").strip("_"))
    if gap_function:
        owner = getattr(function, "__self__", None)
        if owner is not None and not isinstance(owner, ModuleType):
            arguments.insert(0, owner)
        yield from gap_function(arguments, n)


def starred_call(operands: Sequence[Any], n: int) -> Gaps:
    function, arguments = operands
    return call([function, *arguments], n)


def match(operands: Sequence[Any], n: int) -> Gaps:
    """Compare the subject of a `match` statement with the values in its cases."""
    subject, *values = operands
    for path, part in numbers(subject).items():
        for position, value in enumerate(map(number, values)):
            if value is not None:
                yield (path, position), part - value
