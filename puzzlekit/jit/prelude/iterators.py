"""Python versions of itertools and the iterator builtins, which the compiler inlines in place of the originals.

The primitives `p.*` run at compile time, so a branch on a test such as `p.is_sequence` compiles only one side.
"""

import itertools
import operator
from collections.abc import Iterator
from typing import Any

from puzzlekit.jit.lowering import primitives as p
from puzzlekit.jit.lowering.iteration import SequenceIterator
from puzzlekit.jit.prelude.models import NOT_GIVEN, raises_as_python, stands_for


@stands_for(iter)
@raises_as_python
def iterate(items: Any) -> Any:
    """An iterator that a second loop resumes must store its index, as an inlined generator cannot be resumed."""
    if p.is_iterator(items):
        return items
    return (
        p.instance(SequenceIterator, items, [0])
        if p.is_resumed() and p.is_sequence(items)
        else (item for item in items)
    )


@stands_for(next)
@raises_as_python
def _next(items: Any, default: Any = NOT_GIVEN) -> Any:
    p.require(p.is_iterator(items), "advances an iterator that outlives the call")
    for item in items:
        return item
    p.require(default is not NOT_GIVEN, StopIteration)
    return default


@stands_for(enumerate)
@raises_as_python
def _enumerate(items: Any, start: int = 0) -> Iterator[Any]:
    for item in items:
        yield start, item
        start += 1


@stands_for(reversed)
@raises_as_python
def _reversed(items: Any) -> Any:
    p.require(p.is_sequence(items) or isinstance(items, range), "calls reversed on something that is not a sequence")
    return (items[index] for index in range(len(items) - 1, -1, -1))


@stands_for(zip)
def _zip(*sources: Any, strict: bool = False) -> Any:
    """At most one source may be an iterator. That source drives the loop, and the others are indexed."""
    streams = [
        index for index in range(len(sources)) if not (p.is_sequence(sources[index]) or p.seems(sources[index], range))
    ]
    p.require(len(streams) < 2, "calls zip on more than one iterator")
    driver = streams[0] if streams else 0
    return _zipped(sources[:driver], sources[driver], sources[driver + 1 :], strict)


@raises_as_python
def _zipped(before: Any, driver: Any, after: Any, strict: bool) -> Iterator[Any]:
    """Read each source exactly when Python would, and read none after the first that runs out."""
    index = 0
    if _all_have_index(before, 0):
        for item in driver:
            if not _all_have_index(after, index):
                p.require(not strict, ValueError)
                return
            yield *[items[index] for items in before], item, *[items[index] for items in after]
            index += 1
            if not strict and not _all_have_index(before, index):
                return
    elif strict:
        p.require(False, "calls zip with strict=True on an empty sequence")
    if strict:
        p.require(all(len(items) == index for items in (*before, *after)), ValueError)


def columns(rows: Any) -> Any:
    """The model of `zip(*rows)`, where the number of rows varies."""
    p.require(all(p.is_sequence(row) for row in rows), "passes a varying number of iterators to zip")
    return _columns(tuple(rows))


def _columns(rows: Any) -> Iterator[Any]:
    if len(rows) == 0:
        return
    if isinstance(rows[0], tuple) and p.is_constant(len(rows[0])):  # then each column may have a type of its own
        for index in range(len(rows[0])):
            if not _all_have_index(rows, index):
                return
            yield tuple([row[index] for row in rows])
        return
    index = 0
    while _all_have_index(rows, index):
        yield tuple([row[index] for row in rows])
        index += 1


def _all_have_index(sequences: Any, index: int) -> bool:
    for items in sequences:  # noqa: SIM110
        if index >= len(items):
            return False
    return True


@stands_for(map)
@raises_as_python
def _map(function: Any, items: Any, *more: Any) -> Any:
    if more:
        return (function(*row) for row in zip(items, *more))  # noqa: B905
    return (function(item) for item in items)


@stands_for(filter)
@raises_as_python
def _filter(test: Any, items: Any) -> Any:
    return (item for item in items if (item if test is None else test(item)))


@stands_for(itertools.filterfalse)
def _filterfalse(test: Any, items: Any) -> Any:
    return (item for item in items if not (item if test is None else test(item)))


@stands_for(itertools.starmap)
def _starmap(function: Any, rows: Any) -> Any:
    return (function(*row) for row in rows)


@stands_for(itertools.compress)
def _compress(items: Any, selectors: Any) -> Any:
    return (item for item, is_chosen in zip(items, selectors) if is_chosen)  # noqa: B905


@stands_for(itertools.chain.from_iterable)
@raises_as_python
def _flatten(sources: Any) -> Iterator[Any]:
    for source in sources:
        yield from source


@stands_for(itertools.chain)
def _chain(*sources: Any) -> Any:
    return _flatten(sources)


@stands_for(itertools.count)
def _count(start: Any = 0, step: Any = 1) -> Iterator[Any]:
    while True:
        yield start
        start += step


@stands_for(itertools.repeat)
def _repeat(item: Any, times: int = 1 << 60) -> Any:
    return (item for _ in range(times))


@stands_for(itertools.takewhile)
def _takewhile(test: Any, items: Any) -> Iterator[Any]:
    for item in items:
        if not test(item):
            return
        yield item


@stands_for(itertools.dropwhile)
def _dropwhile(test: Any, items: Any) -> Iterator[Any]:
    is_dropping = True
    for item in items:
        if not (is_dropping and test(item)):
            is_dropping = False
            yield item


@stands_for(itertools.islice)
def _islice(items: Any, start: Any, stop: Any = NOT_GIVEN) -> Iterator[Any]:
    if stop is NOT_GIVEN:
        start, stop = 0, start
    p.require(start >= 0 and (stop is None or stop >= start), "calls islice with a start below 0 or after its stop")
    if stop != 0:
        for index, item in enumerate(items):
            if index >= start:
                yield item
            if index + 1 == stop:
                return


@stands_for(itertools.pairwise)
def _pairwise(items: Any) -> Any:
    if p.cannot_change(items):
        return ((items[index - 1], items[index]) for index in range(1, len(items)))
    return _pairs_as_they_come(items)


def _pairs_as_they_come(items: Any) -> Iterator[Any]:
    for index, item in enumerate(items):
        if index:
            yield previous, item  # type: ignore[has-type]  # noqa: F821 - the previous iteration has set it
        previous = item  # noqa: F841


@stands_for(itertools.accumulate)
def _accumulate(items: Any, func: Any = None, *, initial: Any = None) -> Any:
    function = operator.add if func is None else func
    if initial is not None:
        return _totals_from(initial, items, function)
    if p.cannot_change(items) and len(items) > 0:
        return _totals_from(items[0], items[1:], function)
    return running_totals(items, function)


def _totals_from(total: Any, items: Any, function: Any) -> Iterator[Any]:
    yield total
    for item in items:
        yield (total := function(total, item))


def running_totals(items: Any, function: Any) -> Iterator[Any]:
    total: Any
    for index, item in enumerate(items):
        total = function(total, item) if index else item  # noqa: F821 - the previous iteration has set it
        yield total


@stands_for(itertools.groupby)
def _groupby(items: Any, key: Any = None) -> Any:
    p.require(not p.is_iterator(items), "gives an iterator to groupby, which compiles only for sequences")
    if p.cannot_change(items) and p.cannot_change(key):
        return _groups_ahead(items, key)
    return _groups_as_they_come(items if p.is_sequence(items) else tuple(items), key)


def _groups_ahead(items: Any, key: Any) -> Iterator[Any]:
    """Find each group's end before yielding it. As in Python, a group is empty once the next has been asked for."""
    first = 0
    while first < len(items):
        label, end = _label(items[first], key), first + 1
        while end < len(items) and p.same_item(label, _label(items[end], key)):
            end += 1
        yield label, (group := iter(items[first:end]))
        p.exhaust(group)
        first = end


def _label(item: Any, key: Any) -> Any:
    return item if key is None else key(item)


def _groups_as_they_come(items: Any, key: Any) -> Iterator[Any]:
    """Read each item, and compute its key, exactly when Python would."""
    if len(items) == 0:
        return
    index, item, is_taken, has_ended = 0, items[0], False, False
    current = _label(item, key)

    def advance() -> None:
        nonlocal index, item, current, is_taken, has_ended
        index += 1
        has_ended = has_ended or index >= len(items)
        if not has_ended:
            item, is_taken = items[index], False
            current = _label(item, key)

    def members(label: Any) -> Iterator[Any]:
        nonlocal is_taken
        while True:
            if is_taken:
                advance()
            if has_ended or not p.same_item(label, current):
                return
            is_taken = True
            yield item

    while not has_ended:
        label = current
        yield label, (group := members(label))
        p.exhaust(group)
        while not has_ended and (is_taken or p.same_item(label, current)):
            advance()


@stands_for(itertools.product)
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
    """Yield the tuples that extend the indices `chosen` by `count` more, the next of which is at least `first`.

    Each index is at least `gap` above the one before. If `gap` is None, it is any index that has not been chosen.
    """
    if count == 0:
        yield tuple([pool[index] for index in chosen])
        return
    for index in range(first, len(pool)):
        if gap is not None or index not in chosen:
            yield from _choices(pool, count - 1, (*chosen, index), 0 if gap is None else index + gap, gap)


def _combinations_by_loop(pool: Any, count: int) -> Iterator[Any]:
    """Yield combinations by a loop. The recursion in `_choices` is inlined, so it needs a constant `count`."""
    chosen, index = list(range(count)), 0 if count <= len(pool) else -1
    while index >= 0:
        yield tuple([pool[member] for member in chosen])
        index = count - 1
        while index >= 0 and chosen[index] == index + len(pool) - count:
            index -= 1
        for later in range(count - 1, index - 1, -1) if index >= 0 else range(0):
            chosen[later] = chosen[index] + 1 + later - index


@stands_for(itertools.combinations)
def _combinations(items: Any, r: int) -> Any:
    p.require(r >= 0, ValueError)
    pool = tuple(items)
    if p.is_unordered(pool):
        return _subsets(pool, r)
    return _choices(pool, r, (), 0, 1) if p.is_constant(r) else _combinations_by_loop(pool, r)


def _subsets(pool: Any, count: int) -> Iterator[Any]:
    """Yield combinations of a set's members. The order of the combinations is unknown, and so is the order in each."""
    listed = p.in_storage_order(pool)
    groups = _choices(listed, count, (), 0, 1) if p.is_constant(count) else _combinations_by_loop(listed, count)
    subsets = [p.unordered_tuple(group) for group in groups]
    p.set_unordered(subsets, True)
    yield from subsets


@stands_for(itertools.combinations_with_replacement)
def _combinations_with_replacement(items: Any, r: int) -> Any:
    p.require(p.is_constant(r) and r >= 0, "calls combinations_with_replacement with a length that varies")
    return _choices(tuple(items), r, (), 0, 0)


@stands_for(itertools.permutations)
def _permutations(items: Any, r: Any = None) -> Any:
    pool = tuple(items)
    count = len(pool) if r is None else r
    p.require(p.is_constant(count) and count >= 0, "calls permutations with a length that varies")
    if not p.is_unordered(pool):
        return _choices(pool, count, (), 0, None)
    orderings = list(_choices(p.in_storage_order(pool), count, (), 0, None))
    p.set_unordered(orderings, True)
    return iter(orderings)
