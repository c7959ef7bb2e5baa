"""Copies many Python values into memory at once, column by column, in the form that `memory.encode` gives one value."""

from collections.abc import Sequence
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from puzzlekit.frontends.records import has_parts, is_compound_number, is_only_fields, numpy_content, parts_of
from puzzlekit.frontends.traits import is_hashable
from puzzlekit.jit.lowering import memory
from puzzlekit.jit.runtime.context import Context
from puzzlekit.jit.values.abstract import (
    INT64_MAX,
    INT64_MIN,
    KEEP,
    NONE,
    Atom,
    Bool,
    Const,
    Examples,
    Float,
    Int,
    Tup,
    Value,
    Vec,
    is_byte,
    model_imitating,
    pick_examples,
)
from puzzlekit.jit.values.domains import Misfit

Words = NDArray[np.int64]  # a row of words for each value

_FEW_VALUES = 256  # containers that are no more than these get a code each, and are not taken apart
_MOST_EXAMINED = 1000  # values from which the examples are picked
_MOST_SEARCHED = 64  # entries of a dict or set that is among the values
_DEEPEST = 8  # nested containers. A list may even hold itself.


def columns_of(rows: Sequence[Sequence[Any]]) -> list[list[Any]]:
    """Transpose rows of one length. This is much faster than `zip` where there are very many."""
    return [list(map(itemgetter(index), rows)) for index in range(len(rows[0]))]


def copy_in_bulk(context: Context, values: Sequence[Any], levels: int = 0, depth: int = 0) -> tuple[int, Value]:
    """Store the values as the items of a sequence, and return its address and their shape. May raise Misfit.

    The values are treated as sequences for the first `levels` levels, even if they are strings.
    """
    shape, words = _encoded(context, values, levels, depth) if values else (KEEP, np.zeros(0, np.int64))
    return context.store((words.astype(np.uint8) if is_byte(shape) else words).tobytes()), shape


def _examples(values: Sequence[Any]) -> Examples:
    return pick_examples(values[:: len(values) // _MOST_EXAMINED + 1])


def _column(values: Sequence[Any], kind: Any = np.int64) -> Words:
    return np.fromiter(values, kind, len(values)).view(np.int64).reshape(-1, 1)


def _encoded(context: Context, values: Sequence[Any], levels: int, depth: int) -> tuple[Value, Words]:
    kinds = set(map(type, values))
    if levels:
        if not kinds <= {list, tuple, str, bytes}:
            raise Misfit
        return _sequences(context, values, tuple, levels - 1, depth)
    kind: Any = kinds.pop() if len(kinds) == 1 else None
    if kind is int and (low := min(values)) >= INT64_MIN and (high := max(values)) <= INT64_MAX:
        return Int("", low, high, _examples(values)), _column(values)
    if kind is bool:
        return Bool(""), _column(values)
    if kind is float and not np.isnan((words := _column(values, np.float64)).view(np.float64)).any():
        return Float("", _examples(values)), words
    if numpy_content(kind):
        shape, words = _encoded(context, np.array(values, kind).tolist(), 0, depth + 1)
        return Tup((shape,), kind), words
    if is_compound_number(kind) or (depth < _DEEPEST and _are_many(values)):
        if kind is list or (kind is tuple and len(set(map(len, values))) > 1):
            return _sequences(context, values, kind, 0, depth)
        if kind in (dict, set) and max(map(len, values)) <= _MOST_SEARCHED:
            return _searched_linearly(context, values, kind, depth)
        if kind is tuple or (has_parts(kind) and all(map(is_only_fields, values))):
            columns = columns_of(values if kind is tuple else list(map(parts_of, values)))
            parts = [_encoded(context, column, 0, depth + 1) for column in columns]
            if parts:
                return Tup(tuple(shape for shape, _ in parts), kind), np.hstack([words for _, words in parts])
    return _coded(context, *_distinct_objects(values))


def _are_many(values: Sequence[Any]) -> bool:
    """Whether there are over `_FEW_VALUES` distinct objects. The first few values usually show that."""
    return any(len(set(map(id, part))) > _FEW_VALUES for part in (values[:_MOST_EXAMINED], values))


def _sequences(context: Context, rows: Sequence[Any], kind: type, levels: int, depth: int) -> tuple[Value, Words]:
    lengths = list(map(len, rows))
    address, item = copy_in_bulk(context, list(chain.from_iterable(rows)), levels, depth + 1)
    counts = _column(lengths)
    addresses = address + (np.cumsum(counts, axis=0) - counts) * memory.item_bytes(context, item)
    if min(lengths) == max(lengths):
        return Vec("", Const(lengths[0]), item, kind), addresses
    return Vec("", Int("", min(lengths), max(lengths), _examples(lengths)), item, kind), np.hstack([addresses, counts])


def _searched_linearly(context: Context, values: Sequence[Any], kind: type, depth: int) -> tuple[Value, Words]:
    """Encode small dicts or sets, such as the arcs from each node of a graph, as the prelude's models of them."""
    keys, words = _sequences(context, values, list, 0, depth)
    if kind is set:
        return Tup((keys,), model_imitating(set)), words
    items, more_words = _sequences(context, list(map(dict.values, values)), list, 0, depth)
    return Tup((keys, items, NONE), model_imitating(dict)), np.hstack([words, more_words])


def _distinct_objects(values: Sequence[Any]) -> tuple[list[Any], Words]:
    """Return the distinct objects in the order in which they first occur, and the position of each value among them."""
    addresses = np.fromiter(map(id, values), np.uint64, len(values))
    ordered = np.sort(addresses)  # `np.unique` hashes, which is many times slower on addresses
    distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    ranks = np.searchsorted(distinct, addresses)
    first = np.empty(len(distinct), np.int64)
    first[ranks[::-1]] = np.arange(len(values))[::-1]  # the last assignment stands
    order = np.argsort(first)
    return list(map(values.__getitem__, first[order].tolist())), np.argsort(order)[ranks]


def _coded(context: Context, distinct: list[Any], positions: Words) -> tuple[Value, Words]:
    by_address = not all(map(is_hashable, distinct))
    count = len(distinct) if by_address else len(set(distinct))
    # The room to spare is for the values that are joined with these, such as the default of `dict.get`.
    domain = context.new_domain(max(256, 2 << count.bit_length()), by_address=by_address)
    return Atom("", domain, _examples(distinct)), _column(list(map(domain.code, distinct)))[positions]
