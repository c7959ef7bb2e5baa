"""Models of the builtins and standard library functions that do not return iterators."""

import collections
import copy
import dataclasses
import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import attrs

from puzzlekit.jit.lowering import primitives as p
from puzzlekit.jit.lowering.shapes import SET_ORDER
from puzzlekit.jit.prelude import dicts
from puzzlekit.jit.prelude.iterators import running_totals
from puzzlekit.jit.prelude.lists import sequence, sort_by
from puzzlekit.jit.prelude.models import MODELS, NOT_GIVEN, stands_for
from puzzlekit.jit.prelude.sets import members
from puzzlekit.jit.values.abstract import ModelObject

_COPIED_BY_METHOD = (list, set, dict, collections.deque, collections.defaultdict, collections.Counter)

# Containers


@stands_for(tuple)
def _tuple(items: Any = ()) -> Any:
    return p.to_tuple(sequence(items))


@stands_for(list)
def _list(items: Any = ()) -> Any:
    return p.to_list(items, list) if p.is_sequence(items) else sequence(items)


@stands_for(collections.deque)
def _deque(items: Any = ()) -> Any:
    return p.to_list(sequence(items), collections.deque)


@stands_for(frozenset)
def _frozenset(items: Any = ()) -> Any:
    return p.copy_set(members(items), frozenset)


@stands_for(set)
def _set(items: Any = ()) -> Any:
    made = p.new_set()
    made.update(items)
    return made


@stands_for(attrs.evolve, dataclasses.replace, getattr(copy, "replace", attrs.evolve))
def evolve(record: Any, /, **changes: Any) -> Any:
    return p.evolved(record, *changes.items())


@stands_for(copy.copy)
def _copy(value: Any) -> Any:
    if type(value) in _COPIED_BY_METHOD:
        return value.copy()
    p.require(
        isinstance(value, (tuple, frozenset, str, int)) and not hasattr(type(value), "__copy__"),
        "calls copy.copy on an object that is not a built-in container",
    )
    return value


@stands_for(copy.deepcopy)
def _deepcopy(value: Any) -> Any:
    """Copy a list of flat items. A list that occurs twice is a trap, because the copy would have to share it too."""
    if type(value) is list:
        for index, item in enumerate(value):
            p.require(
                not isinstance(item, list) or all(item is not earlier for earlier in value[:index]),
                "makes a deep copy of a list that holds the same list twice",
            )
        return [_copy_flat(item) for item in value]
    return _copy_flat(value)


def _copy_flat(value: Any) -> Any:
    for item in value if isinstance(value, (list, tuple)) else (value,):
        p.require(item is None or isinstance(item, (str, int)), "makes a deep copy of deeply nested containers")
    return _copy(value) if isinstance(value, list) else value


class RangeModel(ModelObject):
    fields = ("start", "stop", "step")
    imitates = range
    start: int
    stop: int
    step: int

    def __len__(self) -> int:
        return max(0, -((self.start - self.stop) // self.step))

    def __getitem__(self, index: int) -> int:
        p.require(-len(self) <= index < len(self), "raises IndexError")
        return self.start + self.step * (index + len(self) if index < 0 else index)

    def __contains__(self, number: int) -> bool:
        offset = p.as_int(number) - self.start
        return bool(offset % self.step == 0 and 0 <= offset // self.step < len(self))

    def __iter__(self) -> Any:
        if p.is_constant(self.step):
            return p.positions(self.start, self.stop, self.step, False)
        return (self.start + self.step * index for index in range(len(self)))


@stands_for(range)
def _range(start: int, stop: int | None = None, step: int = 1) -> Any:
    p.require(step != 0, "raises ValueError")
    if stop is None:
        start, stop = 0, start
    return p.instance(RangeModel, p.as_int(start), p.as_int(stop), p.as_int(step))


# Numbers and types


@stands_for(isinstance)
def _isinstance(value: Any, kinds: Any) -> bool:
    if p.is_instance_by_type(kinds):
        return issubclass(type(value), kinds)
    return bool(p.is_instance_in_python(value, kinds))


@stands_for(bool)
def _bool(value: Any = False) -> bool:
    return not not value  # noqa: SIM208


@stands_for(int)
def _int(value: Any) -> Any:
    return p.as_int(value) if p.seems(value, (bool,)) or p.is_exactly_int(value) else p.in_python(int, value)


@stands_for(abs)
def _abs(value: Any) -> Any:
    return p.absolute(value) if p.is_exactly_int(value) else p.in_python(abs, value)


@stands_for(divmod)
def _divmod(x: Any, y: Any) -> Any:
    p.require(isinstance(x, (int, float)) and isinstance(y, (int, float)), "calls divmod on something not a number")
    return x // y, x % y


class IntegerMethods:
    bit_count = staticmethod(p.count_ones)
    bit_length = staticmethod(p.bit_length)


@stands_for(math.gcd)
def _gcd(x: int, y: int) -> Any:
    x, y = abs(p.as_int(x)), abs(p.as_int(y))
    while y:
        x, y = y, x % y
    return x


# Reductions


@stands_for(sum)
def _sum(items: Any, start: Any = 0) -> Any:
    for item in items:
        if not p.seems(item, int):
            # Python's `sum` compensates for rounding errors, so repeated addition could give another result.
            p.require(not isinstance(item, float), "calls sum on floats, which machine code might round differently")
        start = start + item
    return start


@stands_for(math.prod)
def _prod(items: Any, *, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


@stands_for(any)
def _any(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


@stands_for(all)
def _all(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


def _best(name: str, beats: Callable[[Any, Any], Any], arguments: Any, key: Any, default: Any) -> Any:
    """The model of `min` and `max`. If the items came from a set, a tie between different items is a trap."""
    listed = sequence(arguments[0]) if len(arguments) == 1 else arguments
    items = p.in_storage_order(listed)
    if len(items) == 0:
        p.require(default is not NOT_GIVEN, "raises ValueError")
        return default
    best = items[0]
    rank = best if key is None else key(best)
    for index in range(1, len(items)):
        item = items[index]
        if key is None and p.is_exactly_int(item) and p.is_exactly_int(best):
            best = rank = p.arithmetic(name, best, item)
        elif beats(item_rank := item if key is None else key(item), rank):
            best, rank = item, item_rank
    if p.is_unordered(listed) and (key is not None or not p.has_total_order(items)):
        for item in items:
            p.require(item == best or beats(rank, item if key is None else key(item)), SET_ORDER)
    return best


@stands_for(min)
def _min(*arguments: Any, key: Any = None, default: Any = NOT_GIVEN) -> Any:
    return _best("min", operator.lt, arguments, key, default)


@stands_for(max)
def _max(*arguments: Any, key: Any = None, default: Any = NOT_GIVEN) -> Any:
    return _best("max", operator.gt, arguments, key, default)


@stands_for(sorted)
def _sorted(items: Any, *, key: Any = None, reverse: bool = False) -> Any:
    listed = _list(items)
    sort_by(listed, key, reverse)
    return listed


@stands_for(functools.reduce)
def _reduce(function: Any, items: Any, result: Any = NOT_GIVEN) -> Any:
    if result is NOT_GIVEN and not p.cannot_change(items):
        has_items = False
        for total in running_totals(items, function):
            last, has_items = total, True
        p.require(has_items, "raises TypeError")
        return last
    if result is NOT_GIVEN:
        result, items = items[0], items[1:]
    for item in items:
        result = function(result, item)
    return result


MODELS |= {
    len: p.length,
    type: p.type_of,
    getattr: p.get_attribute,
    dict: dicts.new_dict,
    collections.defaultdict: dicts.new_defaultdict,
    collections.Counter: dicts.new_counter,
    operator.add: lambda x, y: x + y,
    operator.sub: lambda x, y: x - y,
    operator.mul: lambda x, y: x * y,
    operator.or_: lambda x, y: x | y,
    operator.and_: lambda x, y: x & y,
    operator.xor: lambda x, y: x ^ y,
    operator.lt: lambda x, y: x < y,
    operator.le: lambda x, y: x <= y,
    operator.eq: lambda x, y: x == y,
    operator.ne: lambda x, y: x != y,
    operator.gt: lambda x, y: x > y,
    operator.ge: lambda x, y: x >= y,
    operator.neg: lambda x: -x,
    operator.not_: lambda x: not x,
    operator.getitem: lambda items, key: items[key],
}


# Parts of the language


def get_items(keys: Any, items: Any) -> Any:
    """The model of a call of `operator.itemgetter(*keys)`."""
    return items[keys[0]] if len(keys) == 1 else tuple([items[key] for key in keys])


def unpack(items: Any, before: int, after: int) -> Any:
    """Unpack for an assignment with a starred name, which has `before` names before it and `after` names after it."""
    items = tuple(items)
    p.require(len(items) >= before + after, "raises ValueError")
    middle = list(items[before : len(items) - after])
    return *[items[index] for index in range(before)], middle, *[items[index - after] for index in range(after)]


def is_sequence_pattern(value: Any) -> bool:
    return isinstance(value, collections.abc.Sequence) and not isinstance(value, (str, bytes, bytearray))


def match_class(value: Any, kind: Any, names: Any) -> Any:
    return tuple([getattr(value, name) for name in names]) if isinstance(value, kind) else None
