"""Reads large constant dicts, sets, grids and numpy arrays in machine code, from copies that are made in bulk.

A lookup table would be filled one miss at a time, which takes longer than a whole search in Python. Each function here
returns None if a lookup is the better way, or the only one.
"""

import operator
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

import numpy as np

from puzzlekit.frontends.records import numpy_content
from puzzlekit.jit.lowering import integers, memory, sequences
from puzzlekit.jit.lowering.builder import Builder
from puzzlekit.jit.lowering.bulk_keys import KeyIndex
from puzzlekit.jit.lowering.bulk_values import copy_in_bulk
from puzzlekit.jit.lowering.lookup_misses import LONGEST_KEY, cardinality
from puzzlekit.jit.lowering.python_calls import in_python
from puzzlekit.jit.lowering.shapes import item_at
from puzzlekit.jit.values.abstract import Atom, Bool, Const, Lazy, Tup, Value, Vec, kind_of, leaves_of
from puzzlekit.jit.values.domains import Misfit
from puzzlekit.support.object_graph import collector_paused

Copy = TypeVar("Copy")

LARGE = 1000  # entries. Python fills fewer in about the time that it takes to compile a read.
_SEQUENCES = (list, tuple, str, bytes)


def _copy_of(b: Builder, container: Any, purpose: Hashable, make: Callable[[], Copy]) -> Copy | None:
    """Return what `make` returned when it was first called for this container, or None if it raised Misfit."""
    key = id(container), purpose
    if key not in b.context.bulk_copies:
        try:
            with collector_paused():
                b.context.bulk_copies[key] = container, make()
        except Misfit:
            b.context.bulk_copies[key] = container, None
    return b.context.bulk_copies[key][1]  # type: ignore[no-any-return]


def _vector_of(b: Builder, container: Any, items: Callable[[], Sequence[Any]], levels: int = 0) -> Vec | None:
    def make() -> Vec:
        values = items()
        address, shape = copy_in_bulk(b.context, values, levels)
        return Vec(memory.pointer(address), Const(len(values)), shape, tuple)

    return _copy_of(b, container, levels, make)


def has_many_values(b: Builder, *keys: Value) -> bool:
    """Whether a lookup table with these keys might need many entries. A lone code has no more than its domain."""
    leaves = leaves_of(*keys)
    if not leaves or list(map(type, leaves)) in ([Atom], [Bool]):
        return False
    return b.site in b.feedback.native or cardinality(Tup(keys)) > LARGE


def is_large(container: Any, *keys: Value) -> bool:
    """Whether the container is large, and the keys may reach all of it."""
    leaves = leaves_of(*keys)
    return _size(container) > LARGE and bool(leaves) and list(map(type, leaves)) not in ([Atom], [Bool])


def _size(container: Any) -> int:
    return container.size if isinstance(container, np.ndarray) else len(container)


# Dicts and sets


def position_of(b: Builder, container: Any, key: Value) -> Value | None:
    """Return the position of the key among the distinct keys or members of the container, or -1."""

    def make() -> KeyIndex:
        try:
            keys = list(container if isinstance(container, dict | set | frozenset) else dict.fromkeys(container))
        except TypeError:
            raise Misfit from None
        return KeyIndex(b.context, keys)

    if not container:
        return Const(-1)
    index = _copy_of(b, container, "keys", make)
    try:
        return index.position(b, key) if index else None
    except Misfit:
        return None


def looked_up_position(b: Builder, mapping: dict[Any, Any], key: Value) -> Value:
    """Like `position_of`, for keys of any type."""
    positions = _copy_of(b, mapping, "positions", lambda: {key: position for position, key in enumerate(mapping)})
    return in_python(b, dict.get, Const(positions), key, Const(-1))


def values_of(b: Builder, mapping: dict[Any, Any]) -> Vec | None:
    """Return the dict's values, in the order of `position_of`."""
    return _vector_of(b, mapping, lambda: list(dict.values(mapping)))


def suits(b: Builder, mapping: dict[Any, Any], key: Value) -> bool:
    """Whether the dict can be read in bulk, with a key like this one."""
    savepoint = b.savepoint()
    try:
        return position_of(b, mapping, key) is not None and values_of(b, mapping) is not None
    finally:
        b.roll_back(savepoint)


def frozen_memo(b: Builder, memo: dict[Any, Any]) -> dict[Any, Any]:
    """Return the entries that a memo had when the compiler first met it."""
    entries = _copy_of(b, memo, "frozen", lambda: dict(dict.items(memo)))
    assert entries is not None
    return entries


# Sequences and arrays


def item_of(b: Builder, container: Value, index: Value) -> Value | None:
    """Compile `container[index]`, where the container is a constant or a row of one, such as `GRID[row]`."""
    indices = [index]
    while isinstance(container, Lazy) and container.function is operator.getitem:
        container, outer = container.operands
        indices.insert(0, outer)
    if not isinstance(container, Const) or container.origins:
        return None
    if type(container.value) is np.ndarray:
        return _array_item(b, container.value, indices)
    if type(container.value) not in _SEQUENCES or not all(map(_is_index, indices)):
        return None
    size, row = 1, container.value
    for _ in indices:
        if type(row) not in _SEQUENCES or not row:
            return None
        size, row = size * len(row), row[0]
    if type(row) in (str, bytes) and len(row) > LONGEST_KEY:  # a row of a grid, which the next index will read
        return None
    varying = [index for index in indices if not isinstance(index, Const)]
    if size <= LARGE or not is_large(range(size), *varying):
        return None
    item: Value | None = _vector_of(b, container.value, lambda: list(container.value), len(indices) - 1)
    for position in indices if item else ():
        assert isinstance(item, Vec)
        item = sequences.read(b, item, position)
    return item


def _is_index(value: Value) -> bool:
    kind = kind_of(value)
    return kind is int or numpy_content(kind) is int


def _array_item(b: Builder, array: Any, keys: list[Value]) -> Value | None:
    if not is_large(array, *keys):
        return None
    indices: list[Value] = []
    for key in keys:
        indices += (sequences.static_items(b, key) or [key]) if sequences.base_kind(b, key) is tuple else [key]
    if len(indices) != array.ndim or not all(map(_is_index, indices)):
        return None
    is_number = numpy_content(array.dtype.type) is not None
    vector = _vector_of(b, array, lambda: array.ravel().tolist() if is_number else list(array.flat))
    if vector is None:
        return None
    offset: Value = Const(0)
    for index, side in zip(indices, array.shape, strict=True):
        position = sequences.checked_position(b, index, Const(side))
        offset = integers.arithmetic(b, "add", integers.arithmetic(b, "mul", offset, Const(side)), position)
    item = item_at(b, vector, offset)
    return Tup((item,), array.dtype.type) if is_number else item
