"""Models of the builtins and standard library functions that do not return iterators."""

import collections
import copy
import dataclasses
import functools
import math
import operator
import sys
from collections.abc import Callable
from typing import Any

import attrs

from puzzlekit.jit.lowering import primitives as p
from puzzlekit.jit.lowering.shapes import SET_ORDER
from puzzlekit.jit.prelude import dicts
from puzzlekit.jit.prelude.iterators import running_totals
from puzzlekit.jit.prelude.lists import sequence, slice_indices, sort_by
from puzzlekit.jit.prelude.models import MODELS, NOT_GIVEN, raises_as_python, stands_for
from puzzlekit.jit.prelude.sets import ListedSet, members
from puzzlekit.jit.values.abstract import ModelObject

_SUM_COMPENSATES = sys.version_info >= (3, 12)  # for rounding errors, so that repeated addition gives another result

# Containers


@stands_for(tuple)
@raises_as_python
def _tuple(items: Any = ()) -> Any:
    return p.to_tuple(sequence(items))


@stands_for(list)
@raises_as_python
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
    made = p.instance(ListedSet, []) if p.is_listed_here() else p.new_set()
    made.update(items)
    return made


@stands_for(attrs.evolve, dataclasses.replace, getattr(copy, "replace", attrs.evolve))
def evolve(record: Any, /, **changes: Any) -> Any:
    return p.evolved(record, *changes.items())


class RangeModel(ModelObject):
    fields = ("start", "stop", "step")
    imitates = range
    start: int
    stop: int
    step: int

    def __len__(self) -> int:
        return max(0, -((self.start - self.stop) // self.step))

    @raises_as_python
    def __getitem__(self, index: Any) -> Any:
        if p.seems(index, slice):
            first, end, step = slice_indices(index.start, index.stop, index.step, len(self))
            return range(self.start + self.step * first, self.start + self.step * end, self.step * step)
        index = p.as_int(index)
        p.require(-len(self) <= index < len(self), IndexError)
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
    p.require(step != 0, ValueError)
    if stop is None:
        start, stop = 0, start
    return p.instance(RangeModel, p.as_int(start), p.as_int(stop), p.as_int(step))


# Types


@stands_for(isinstance)
def _isinstance(value: Any, kinds: Any) -> bool:
    if p.is_instance_by_type(kinds):
        return issubclass(type(value), kinds)
    return bool(p.is_instance_in_python(value, kinds))


@stands_for(bool)
def _bool(value: Any = False) -> bool:
    return not not value  # noqa: SIM208


# Reductions


@stands_for(sum)
@raises_as_python
def _sum(items: Any, start: Any = 0) -> Any:
    for item in items:
        if _SUM_COMPENSATES and not p.seems(item, int):
            p.require(not isinstance(item, float), "calls sum on floats, which machine code might round differently")
        start = start + item
    return start


@stands_for(math.prod)
def _prod(items: Any, *, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


@stands_for(any)
@raises_as_python
def _any(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


@stands_for(all)
@raises_as_python
def _all(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


@raises_as_python
def _best(name: str, beats: Callable[[Any, Any], Any], arguments: Any, key: Any, default: Any) -> Any:
    """The model of `min` and `max`. If the items came from a set, a tie between different items is a trap."""
    listed = sequence(arguments[0]) if len(arguments) == 1 else arguments
    items = p.in_storage_order(listed)
    if len(items) == 0:
        p.require(default is not NOT_GIVEN, ValueError)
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
@raises_as_python
def _min(*arguments: Any, key: Any = None, default: Any = NOT_GIVEN) -> Any:
    return _best("min", operator.lt, arguments, key, default)


@stands_for(max)
@raises_as_python
def _max(*arguments: Any, key: Any = None, default: Any = NOT_GIVEN) -> Any:
    return _best("max", operator.gt, arguments, key, default)


@stands_for(sorted)
@raises_as_python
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


@raises_as_python
def get_items(keys: Any, items: Any) -> Any:
    """The model of a call of `operator.itemgetter(*keys)`."""
    return items[keys[0]] if len(keys) == 1 else tuple([items[key] for key in keys])


@raises_as_python
def unpack(items: Any, before: int, after: int) -> Any:
    """Unpack for an assignment with a starred name, which has `before` names before it and `after` names after it."""
    items = tuple(items)
    p.require(len(items) >= before + after, ValueError)
    middle = list(items[before : len(items) - after])
    return *[items[index] for index in range(before)], middle, *[items[index - after] for index in range(after)]


def is_sequence_pattern(value: Any) -> bool:
    return isinstance(value, collections.abc.Sequence) and not isinstance(value, (str, bytes, bytearray))


def match_class(value: Any, kind: Any, names: Any) -> Any:
    return tuple([getattr(value, name) for name in names]) if isinstance(value, kind) else None
