"""Unpacks many states at once. numpy extracts their fields, so that Python only has to assemble the objects."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import compress, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from puzzlekit.frontends.decoding import shared
from puzzlekit.frontends.records import make
from puzzlekit.jit.layout.fields import LayoutField, RecordField, SequenceField, SetField
from puzzlekit.jit.layout.forms import ConvertedField
from puzzlekit.jit.values.abstract import build

Bits = NDArray[np.uint8]  # a row for each value, with its lowest bit first


def unpack_rows(layout: LayoutField, words: NDArray[np.uint64]) -> Iterable[Any]:
    """Return what `layout.unpack` would return for each row of words."""
    return _values(layout, np.unpackbits(words.view(np.uint8), axis=1, bitorder="little")[:, : layout.width])


def _values(field: LayoutField, bits: Bits) -> Iterable[Any]:
    if isinstance(field, ConvertedField):
        return map(field.thaw, _values(field.plain, bits))
    if isinstance(field, RecordField) and field.parts:
        return _records(field.kind, list(map(_values, field.parts, _cut(bits, field.parts))))
    if isinstance(field, SequenceField) and field.lengths:
        return _sequences(field, bits)
    if isinstance(field, SetField) and not field.most:
        members = field.context.pool.values[field.first :]
        flags = bits.tobytes()
        size = field.width
        return (frozenset(compress(members, flags[row * size : (row + 1) * size])) for row in range(len(bits)))
    return shared(bits, lambda row: field.unpack(sum(bit << index for index, bit in enumerate(row))))


def _cut(bits: Bits, fields: Sequence[LayoutField]) -> list[Bits]:
    """Split the columns into those of each field, followed by the remaining columns."""
    return np.split(bits, np.cumsum([field.width for field in fields]), axis=1)


def _records(kind: type, columns: list[Iterable[Any]]) -> Iterable[Any]:
    if not issubclass(kind, tuple):
        return map(partial(make, kind), *columns)
    rows = zip(*columns, strict=True)
    return rows if kind is tuple else map(tuple.__new__, repeat(kind), rows)


def _sequences(field: SequenceField, bits: Bits) -> Iterable[Any]:
    """Unpack the items of all rows into one long tuple, and slice each sequence out of it."""
    *heads, rest = _cut(bits, field.lengths)
    numbers = (head @ (1 << np.arange(head.shape[1])) for head in heads)
    lengths = np.stack([length.low + number for length, number in zip(field.lengths, numbers, strict=True)], 1)
    rows, most, size = len(bits), field.most, field.item.width
    slots = rest.reshape(rows, size, most).swapaxes(1, 2) if field.has_planes else rest.reshape(rows, most, size)
    is_used = np.arange(most) < lengths.sum(1, keepdims=True)
    items = tuple(_values(field.item, slots.reshape(rows * most, size).compress(is_used.ravel(), 0)))
    ends = np.cumsum(lengths).tolist()
    runs: Iterable[Any] = map(items.__getitem__, map(slice, [0, *ends], ends))
    if field.kind is not tuple:
        runs = map("".join if field.kind is str else partial(build, field.kind), runs)
    return zip(*[runs] * len(field.lengths), strict=True) if field.is_nested else runs
