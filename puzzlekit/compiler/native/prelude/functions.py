"""Builtins, and functions of the standard library. `MODELS` says which stands for which."""

import collections
import copy
import dataclasses
import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterator
from typing import Any

import attrs

from puzzlekit.compiler.native import primitives as p
from puzzlekit.compiler.native.iteration import Cursor
from puzzlekit.compiler.native.prelude import dicts
from puzzlekit.compiler.native.prelude.lists import sequence
from puzzlekit.compiler.native.prelude.sets import members
from puzzlekit.compiler.native.shapes import ORDER
from puzzlekit.compiler.native.values import Model

_NOTHING = object()
MODELS: dict[Any, Any] = {
    len: p.length,
    type: p.type_of,
    getattr: p.get_attribute,
    dict: dicts.new_dict,
    collections.defaultdict: dicts.new_defaultdict,
    collections.Counter: dicts.new_counter,
}


def _models(*originals: Any) -> Callable[[Any], Any]:
    def register(model: Any) -> Any:
        MODELS.update(dict.fromkeys(originals, model))
        return model

    return register


# Containers


@_models(tuple)
def _tuple(items: Any = ()) -> Any:
    return p.to_tuple(sequence(items))


@_models(list)
def _list(items: Any = ()) -> Any:
    return p.to_list(items, list) if p.is_sequence(items) else sequence(items)


@_models(collections.deque)
def _deque(items: Any = ()) -> Any:
    return p.to_list(sequence(items), collections.deque)


@_models(frozenset)
def _frozenset(items: Any = ()) -> Any:
    return p.copy_set(members(items), frozenset)


@_models(set)
def _set(items: Any = ()) -> Any:
    made = p.new_set()
    made.update(items)
    return made


@_models(attrs.evolve, dataclasses.replace, getattr(copy, "replace", attrs.evolve))
def evolve(record: Any, /, **changes: Any) -> Any:
    return p.evolved(record, *changes.items())


@_models(copy.copy)
def _copy(value: Any) -> Any:
    if isinstance(value, (list, set, dict, collections.deque)):
        return value.copy()
    p.require(isinstance(value, (tuple, frozenset, str, int)), "copies an object")
    return value


@_models(copy.deepcopy)
def _deepcopy(value: Any) -> Any:
    """Only where no list is met twice, as the copy would share it too."""
    if isinstance(value, list):
        for at, item in enumerate(value):
            p.require(
                not isinstance(item, list) or all(item is not other for other in value[:at]), "copies a shared list"
            )
        return [_copy_flat(item) for item in value]
    return _copy_flat(value)


def _copy_flat(value: Any) -> Any:
    for item in value if isinstance(value, (list, tuple)) else (value,):
        p.require(item is None or isinstance(item, (str, int)), "makes a deep copy of nested containers")
    return _copy(value) if isinstance(value, list) else value


class Range(Model):
    fields = ("start", "stop", "step")
    imitates = range
    start: int
    stop: int
    step: int

    def __len__(self) -> int:
        return max(0, -((self.start - self.stop) // self.step))

    def __getitem__(self, at: int) -> int:
        p.require(-len(self) <= at < len(self), "raises IndexError")
        return self.start + self.step * (at + len(self) if at < 0 else at)

    def __contains__(self, number: int) -> bool:
        offset = p.as_int(number) - self.start
        return bool(offset % self.step == 0 and 0 <= offset // self.step < len(self))

    def __iter__(self) -> Any:
        if p.is_constant(self.step):
            return p.positions(self.start, self.stop, self.step, False)
        return (self.start + self.step * at for at in range(len(self)))


@_models(range)
def _range(start: int, stop: int | None = None, step: int = 1) -> Any:
    p.require(step != 0, "raises ValueError")
    if stop is None:
        start, stop = 0, start
    return p.instance(Range, p.as_int(start), p.as_int(stop), p.as_int(step))


# Numbers and types


@_models(isinstance)
def _isinstance(value: Any, kinds: Any) -> bool:
    return issubclass(type(value), kinds)


@_models(bool)
def _bool(value: Any = False) -> bool:
    return not not value  # noqa: SIM208


@_models(int)
def _int(value: Any) -> Any:
    return p.as_int(value) if p.seems(value, (bool,)) or p.is_exactly_int(value) else p.in_python(int, value)


@_models(abs)
def _abs(value: Any) -> Any:
    return p.absolute(value) if p.is_exactly_int(value) else p.in_python(abs, value)


@_models(divmod)
def _divmod(x: Any, y: Any) -> Any:
    return x // y, x % y


class Integer:
    bit_count = staticmethod(p.count_ones)
    bit_length = staticmethod(p.bit_length)


@_models(math.gcd)
def _gcd(x: int, y: int) -> Any:
    x, y = abs(p.as_int(x)), abs(p.as_int(y))
    while y:
        x, y = y, x % y
    return x


# Folds


@_models(sum)
def _sum(items: Any, start: Any = 0) -> Any:
    for item in items:
        p.require(not p.seems(item, float), "sums floats, which Python does with extra care")
        start = start + item
    return start


@_models(math.prod)
def _prod(items: Any, *, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


@_models(any)
def _any(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


@_models(all)
def _all(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


def _best(name: str, beats: Callable[[Any, Any], Any], given: Any, key: Any, default: Any) -> Any:
    listed = sequence(given[0]) if len(given) == 1 else given
    items = p.as_it_lies(listed)
    if len(items) == 0:
        p.require(default is not _NOTHING, "raises ValueError")
        return default
    best = items[0]
    rank = best if key is None else key(best)
    for at in range(1, len(items)):
        item = items[at]
        if key is None and p.is_exactly_int(item) and p.is_exactly_int(best):
            best = rank = p.arithmetic(name, best, item)
        elif beats(other := item if key is None else key(item), rank):
            best, rank = item, other
    if p.is_unordered(listed) and p.ties_matter(listed, True, key is not None):
        for item in items:
            p.require(item == best or beats(rank, item if key is None else key(item)), ORDER)
    return best


@_models(min)
def _min(*given: Any, key: Any = None, default: Any = _NOTHING) -> Any:
    return _best("min", operator.lt, given, key, default)


@_models(max)
def _max(*given: Any, key: Any = None, default: Any = _NOTHING) -> Any:
    return _best("max", operator.gt, given, key, default)


@_models(sorted)
def _sorted(items: Any, *, key: Any = None, reverse: bool = False) -> Any:
    listed = _list(items)
    listed.sort(key=key, reverse=reverse)
    return listed


@_models(functools.reduce)
def _reduce(function: Any, items: Any, result: Any = _NOTHING) -> Any:
    if result is _NOTHING:
        items = tuple(items)
        result, items = items[0], items[1:]
    for item in items:
        result = function(result, item)
    return result


# Iterators


@_models(iter)
def iterate(items: Any) -> Any:
    if p.is_iterator(items):
        return items
    return p.instance(Cursor, items, [0]) if p.is_resumed() and p.is_sequence(items) else (item for item in items)


@_models(next)
def _next(items: Any, default: Any = _NOTHING) -> Any:
    p.require(p.is_iterator(items), "advances an iterator that outlives the call")
    for item in items:
        return item
    p.require(default is not _NOTHING, "raises StopIteration")
    return default


@_models(enumerate)
def _enumerate(items: Any, start: int = 0) -> Iterator[Any]:
    for item in items:
        yield start, item
        start += 1


@_models(reversed)
def _reversed(items: Any) -> Any:
    p.require(p.is_sequence(items) or isinstance(items, range), "reverses something other than a sequence")
    return (items[at] for at in range(len(items) - 1, -1, -1))


@_models(zip)
def _zip(*sources: Any, strict: bool = False) -> Any:
    streams = [at for at in range(len(sources)) if not (p.is_sequence(sources[at]) or p.seems(sources[at], range))]
    p.require(len(streams) < 2, "zips several iterators")
    driver = streams[0] if streams else 0
    return _zipped(sources[:driver], sources[driver], sources[driver + 1 :], strict)


def _zipped(before: Any, driver: Any, after: Any, strict: bool) -> Iterator[Any]:
    """Each source is asked just when Python would ask it, and none past the first that runs out."""
    at = 0
    if _reach(before, 0):
        for item in driver:
            if not _reach(after, at):
                p.require(not strict, "raises ValueError")
                return
            yield *[items[at] for items in before], item, *[items[at] for items in after]
            at += 1
            if not strict and not _reach(before, at):
                return
    elif strict:
        p.require(False, "zips an empty sequence strictly")
    if strict:
        p.require(all(len(items) == at for items in (*before, *after)), "raises ValueError")


def _reach(sequences: Any, at: int) -> bool:
    for items in sequences:  # noqa: SIM110
        if at >= len(items):
            return False
    return True


@_models(map)
def _map(function: Any, items: Any, *more: Any) -> Any:
    if more:
        return (function(*row) for row in zip(items, *more))  # noqa: B905
    return (function(item) for item in items)


@_models(filter)
def _filter(test: Any, items: Any) -> Any:
    return (item for item in items if (item if test is None else test(item)))


@_models(itertools.filterfalse)
def _filterfalse(test: Any, items: Any) -> Any:
    return (item for item in items if not (item if test is None else test(item)))


@_models(itertools.starmap)
def _starmap(function: Any, rows: Any) -> Any:
    return (function(*row) for row in rows)


@_models(itertools.compress)
def _compress(items: Any, selectors: Any) -> Any:
    return (item for item, is_chosen in zip(items, selectors) if is_chosen)  # noqa: B905


@_models(itertools.chain.from_iterable)
def _flatten(sources: Any) -> Iterator[Any]:
    for source in sources:
        yield from source


@_models(itertools.chain)
def _chain(*sources: Any) -> Any:
    return _flatten(sources)


@_models(itertools.count)
def _count(start: Any = 0, step: Any = 1) -> Iterator[Any]:
    while True:
        yield start
        start += step


@_models(itertools.repeat)
def _repeat(item: Any, times: int = 1 << 60) -> Any:
    return (item for _ in range(times))


@_models(itertools.takewhile)
def _takewhile(test: Any, items: Any) -> Iterator[Any]:
    for item in items:
        if not test(item):
            return
        yield item


@_models(itertools.dropwhile)
def _dropwhile(test: Any, items: Any) -> Iterator[Any]:
    is_dropping = True
    for item in items:
        if not (is_dropping and test(item)):
            is_dropping = False
            yield item


@_models(itertools.islice)
def _islice(items: Any, start: Any, stop: Any = _NOTHING) -> Iterator[Any]:
    if stop is _NOTHING:
        start, stop = 0, start
    p.require(start >= 0 and (stop is None or stop >= start), "slices an iterator backwards")
    if stop != 0:
        for at, item in enumerate(items):
            if at >= start:
                yield item
            if at + 1 == stop:
                return


@_models(itertools.pairwise)
def _pairwise(items: Any) -> Any:
    items = items if p.is_sequence(items) else _settled(items)
    return ((items[at - 1], items[at]) for at in range(1, len(items)))


@_models(itertools.accumulate)
def _accumulate(items: Any, func: Any = operator.add, *, initial: Any = None) -> Iterator[Any]:
    items = _settled(items) if initial is None else (initial, *_settled(items))
    if items:
        yield (total := items[0])
        for item in items[1:]:
            yield (total := func(total, item))


@_models(itertools.groupby)
def _groupby(items: Any, key: Any = None) -> Iterator[Any]:
    """A group that is read late is empty in Python, so each is used up before the next."""
    items, first = _settled(items), 0
    while first < len(items):
        label, end = items[first] if key is None else key(items[first]), first + 1
        while end < len(items) and (items[end] if key is None else key(items[end])) == label:
            end += 1
        yield label, (group := iter(items[first:end]))
        p.exhaust(group)
        first = end


def _settled(items: Any) -> Any:
    """For a model that reads ahead of its user, which must not be able to tell."""
    p.require(not p.is_iterator(items), "gives an iterator to a function of itertools that compiles only for sequences")
    return tuple(items)


@_models(itertools.product)
def _product(*sources: Any, repeat: int = 1) -> Any:
    pools: Any = ()
    for source in sources:
        pools += (tuple(source),)
    return _rows(pools * repeat, ())


def _rows(pools: Any, row: Any) -> Iterator[Any]:
    if len(pools) == 0:
        yield row
        return
    for item in pools[0]:
        yield from _rows(pools[1:], (*row, item))


def _choices(pool: Any, count: int, chosen: Any, first: Any, gap: int | None) -> Iterator[Any]:
    """`chosen` are places. Each next one is at least `gap` after the last; or with None, any other."""
    if count == 0:
        yield tuple([pool[at] for at in chosen])
        return
    for at in range(first, len(pool)):
        if gap is not None or at not in chosen:
            yield from _choices(pool, count - 1, (*chosen, at), 0 if gap is None else at + gap, gap)


def _many_choices(pool: Any, count: int) -> Iterator[Any]:
    """Combinations of a size that is only known at run time."""
    places, at = list(range(count)), 0 if count <= len(pool) else -1
    while at >= 0:
        yield tuple([pool[place] for place in places])
        at = count - 1
        while at >= 0 and places[at] == at + len(pool) - count:
            at -= 1
        for later in range(count - 1, at - 1, -1) if at >= 0 else range(0):
            places[later] = places[at] + 1 + later - at


@_models(itertools.combinations)
def _combinations(items: Any, r: int) -> Any:
    p.require(r >= 0, "raises ValueError")
    pool = tuple(items)
    if p.is_unordered(pool):
        return _subsets(pool, r)
    return _choices(pool, r, (), 0, 1) if p.is_constant(r) else _many_choices(pool, r)


def _subsets(pool: Any, count: int) -> Iterator[Any]:
    """Of a set's members: neither the order of the groups is known, nor that within each."""
    listed = p.as_it_lies(pool)
    groups = _choices(listed, count, (), 0, 1) if p.is_constant(count) else _many_choices(listed, count)
    shuffled = [p.unordered_tuple(group) for group in groups]
    p.set_unordered(shuffled, True)
    yield from shuffled


@_models(itertools.combinations_with_replacement)
def _combinations_with_replacement(items: Any, r: int) -> Any:
    p.require(p.is_constant(r) and r >= 0, "chooses a varying number of items")
    return _choices(tuple(items), r, (), 0, 0)


@_models(itertools.permutations)
def _permutations(items: Any, r: Any = None) -> Any:
    pool = tuple(items)
    count = len(pool) if r is None else r
    p.require(p.is_constant(count) and count >= 0, "arranges a varying number of items")
    if not p.is_unordered(pool):
        return _choices(pool, count, (), 0, None)
    shuffled = list(_choices(p.as_it_lies(pool), count, (), 0, None))
    p.set_unordered(shuffled, True)
    return iter(shuffled)


# The operator module


MODELS |= {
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


def get_items(keys: Any, items: Any) -> Any:
    return items[keys[0]] if len(keys) == 1 else tuple([items[key] for key in keys])


def unpack(items: Any, before: int, after: int) -> Any:
    """For an assignment with a starred name."""
    items = tuple(items)
    p.require(len(items) >= before + after, "raises ValueError")
    middle = list(items[before : len(items) - after])
    return *[items[at] for at in range(before)], middle, *[items[at - after] for at in range(after)]


def is_sequence_pattern(value: Any) -> bool:
    return isinstance(value, collections.abc.Sequence) and not isinstance(value, (str, bytes, bytearray))


def match_class(value: Any, kind: Any, names: Any) -> Any:
    return tuple([getattr(value, name) for name in names]) if isinstance(value, kind) else None
