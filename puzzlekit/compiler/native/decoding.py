"""Unpacks many states at once. numpy cuts out their fields, so Python only puts the objects together."""

from functools import partial
from itertools import compress, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from puzzlekit.compiler.native.layout import Field, Members, Record, Runs
from puzzlekit.compiler.native.records import make
from puzzlekit.compiler.native.values import build

Bits = NDArray[np.uint8]  # a row for each value, with its lowest bit first


def unpack_rows(layout: Field, words: NDArray[np.uint64]) -> list[Any]:
    """What `layout.unpack` gives for each row of words."""
    return _values(layout, np.unpackbits(words.view(np.uint8), axis=1, bitorder="little")[:, : layout.width])


def _values(field: Field, bits: Bits) -> list[Any]:
    if isinstance(field, Record) and field.parts:
        return _records(field.kind, list(map(_values, field.parts, _cut(bits, field.parts))))
    if isinstance(field, Runs) and field.lengths:
        return _sequences(field, bits)
    if isinstance(field, Members) and not field.most:
        return list(map(frozenset, map(compress, repeat(field.context.pool.values[field.first :]), bits.tolist())))
    if field.width >= 64:
        return [field.unpack(int.from_bytes(row.tobytes(), "little")) for row in np.packbits(bits, 1, "little")]
    distinct, places = np.unique(_numbers(bits), return_inverse=True)
    return np.fromiter(map(field.unpack, distinct.tolist()), object)[places].tolist()  # type: ignore[no-any-return]


def _cut(bits: Bits, fields: list[Any]) -> list[Bits]:
    """The bits of each field, and then the rest."""
    return np.split(bits, np.cumsum([field.width for field in fields]), axis=1)


def _numbers(bits: Bits) -> NDArray[np.int64]:
    return bits @ (1 << np.arange(bits.shape[1]))


def _records(kind: type, columns: list[list[Any]]) -> list[Any]:
    if not issubclass(kind, tuple):
        return list(map(partial(make, kind), *columns))
    rows = zip(*columns, strict=True)
    return list(rows if kind is tuple else map(tuple.__new__, repeat(kind), rows))


def _sequences(field: Runs, bits: Bits) -> list[Any]:
    *heads, rest = _cut(bits, field.lengths)
    lengths = np.stack([length.low + _numbers(head) for length, head in zip(field.lengths, heads, strict=True)], 1)
    rows, most, size = len(bits), field.most, field.item.width
    slots = rest.reshape(rows, size, most).swapaxes(1, 2) if field.has_planes else rest.reshape(rows, most, size)
    items = _values(field.item, slots[np.arange(most) < lengths.sum(1, keepdims=True)])
    ends = np.cumsum(lengths).tolist()
    pieces = map(items.__getitem__, map(slice, [0, *ends], ends))
    runs = map(tuple if field.kind is tuple else partial(build, field.kind), pieces)
    return list(zip(*[runs] * len(field.lengths), strict=True) if field.is_nested else runs)
