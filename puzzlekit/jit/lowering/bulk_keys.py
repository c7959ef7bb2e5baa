"""Finds a key of a constant dict, set or list in machine code, through an index that is built all at once.

Each key is flattened into the same number of integers. The index is an array over their ranges if the keys fill much of
it, and otherwise a hash table.
"""

from collections.abc import Callable, Sequence
from functools import partial
from math import prod
from typing import Any, NamedTuple

import numpy as np

from puzzlekit.frontends.records import fields_of, has_parts, is_compound_number, parts_of
from puzzlekit.frontends.traits import compares_by_value, has_own_inequality, has_standard_equality
from puzzlekit.jit.lowering import attributes, floats, instances, integers, memory, numbers
from puzzlekit.jit.lowering.builder import Builder
from puzzlekit.jit.lowering.bulk_values import Words, columns_of
from puzzlekit.jit.lowering.lookups import apply, hashed_row
from puzzlekit.jit.lowering.python_calls import with_type_guard
from puzzlekit.jit.lowering.shapes import operand, parts
from puzzlekit.jit.runtime.context import Context
from puzzlekit.jit.runtime.tables import HashedTable
from puzzlekit.jit.values.abstract import Const, Int, Tup, Value, is_small, kind_of, pick_examples
from puzzlekit.jit.values.domains import Misfit
from puzzlekit.jit.values.equality import equality_of
from puzzlekit.jit.values.objects import is_ordinary_class

_LARGEST = 1 << 53  # of the integers in a key. Floats and complex numbers hold these exactly.
_SPARSEST = 8  # cells of an array for each key
_SMALL_ARRAY = 1 << 16  # cells, which are affordable however few the keys are
_MOST_CODES = 256  # of a part of the keys that is not a number


class _Flattening(NamedTuple):
    """The integers of all keys, and a function that emits those of a value. That raises Misfit for another type."""

    columns: list[Words]
    emit: Callable[[Builder, Value], list[Value]]


def _flattened(keys: Sequence[Any]) -> _Flattening:
    kinds = set(map(type, keys))
    if all(kind in (int, bool, float) or is_compound_number(kind) for kind in kinds):
        return _of_numbers(keys, kinds)
    if all(issubclass(kind, tuple) and has_parts(kind) for kind in kinds) and len(set(map(len, keys))) == 1:
        return _of_parts(keys, tuple)
    (kind, *others) = kinds
    if not others and has_parts(kind) and not issubclass(kind, tuple) and not has_own_inequality(kind):
        return _of_parts(list(map(parts_of, keys)), kind)
    if not others and is_ordinary_class(kind) and compares_by_value(keys[0]) and _is_keyed_by_attributes(keys[0]):
        return _of_instances(keys, sorted(equality_of(keys[0]).compared))
    codes = {key: code for code, key in enumerate(dict.fromkeys(keys))}
    if len(codes) <= _MOST_CODES and all(map(has_standard_equality, codes)):
        return _Flattening([np.fromiter(map(codes.__getitem__, keys), np.int64, len(keys))], partial(_emit_code, codes))
    if kinds == {str} and len(set(map(len, keys))) == 1:
        return _of_parts(keys, str)
    raise Misfit


def _of_numbers(keys: Sequence[Any], kinds: set[type]) -> _Flattening:
    try:
        exact = np.fromiter(keys, np.int64 if kinds == {int} else np.complex128, len(keys))
    except OverflowError:
        raise Misfit from None
    columns = [exact.real, exact.imag] if complex in kinds else [exact.real]
    for column in columns:
        if not -_LARGEST < column.min() <= column.max() < _LARGEST or (column % 1).any():
            raise Misfit

    def emit(b: Builder, value: Value) -> list[Value]:
        if not numbers.is_number(value) or (kind_of(value) is complex and complex not in kinds):
            raise Misfit
        pieces = numbers.complex_parts(b, numbers.unboxed(b, value))[: len(columns)]
        return [floats.whole(b, piece) for piece in pieces]

    return _Flattening([column.astype(np.int64) for column in columns], emit)


def _of_parts(rows: Sequence[Any], kind: type) -> _Flattening:
    inner = list(map(_flattened, columns_of(rows)))

    def emit(b: Builder, value: Value) -> list[Value]:
        actual: Any = kind_of(value)
        is_alike = actual is kind or (kind is tuple and has_parts(actual) and issubclass(actual, tuple))
        if not is_alike or (actual not in (tuple, str) and len(fields_of(actual) or ()) != len(inner)):
            raise Misfit
        items = parts(b, value, actual, len(inner))
        return [number for part, item in zip(inner, items, strict=True) for number in part.emit(b, item)]

    return _Flattening([column for part in inner for column in part.columns], emit)


def _is_keyed_by_attributes(instance: Any) -> bool:
    equality = equality_of(instance)
    return equality.is_by_attributes and equality.hashed <= equality.compared


def _of_instances(keys: Sequence[Any], names: list[str]) -> _Flattening:
    kind = type(keys[0])
    inner = _of_parts([[getattr(key, name) for name in names] for key in keys], tuple)

    def emit(b: Builder, value: Value) -> list[Value]:
        if (instances.class_of(value) if instances.is_instance(value) else kind_of(value)) is not kind:
            raise Misfit
        checked = with_type_guard(b, value)
        return inner.emit(b, Tup(tuple(attributes.attribute(b, checked, name) for name in names)))

    return _Flattening(inner.columns, emit)


def _code(codes: dict[Any, int], value: Any) -> int:
    return codes.get(value, -1)


def _emit_code(codes: dict[Any, int], b: Builder, value: Value) -> list[Value]:
    if not is_small(value):
        raise Misfit
    return [integers.as_int(b, apply(b, _code, Const(codes), value, only_reads=True))]


class KeyIndex:
    """The position of each of some distinct keys. Raises Misfit if they cannot be flattened."""

    def __init__(self, context: Context, keys: Sequence[Any]) -> None:
        columns, self._emit = _flattened(keys)
        if not columns:
            raise Misfit
        self._count = len(keys)
        self._ranges = [range(int(column.min()), int(column.max()) + 1) for column in columns]
        sides = list(map(len, self._ranges))
        entries = np.arange(1, len(keys) + 1)  # positions plus 1, so that 0 marks an absent key
        self._table = None
        if prod(sides) <= max(_SPARSEST * len(keys), _SMALL_ARRAY):
            cells = np.zeros(prod(sides), np.int32)
            index = np.zeros(len(keys), np.int64)
            for column, values in zip(columns, self._ranges, strict=True):
                index = index * len(values) + column - values.start
            cells[index] = entries
            self._address = context.store(cells.tobytes())
        else:
            self._table = HashedTable.holding(np.stack(columns, axis=1), entries)

    def position(self, b: Builder, key: Value) -> Int:
        """Return the key's position, or -1. Raises Misfit if the value's type differs from that of the keys."""
        too_large = "looks up a key of over 53 bits"
        words = [operand(integers.within(b, word, -_LARGEST, _LARGEST, too_large)) for word in self._emit(b, key)]
        if self._table is None:
            entry = self._cell(b, words)
        else:
            value = b.offset(hashed_row(b, self._table, words), self._table.value_offset)
            entry = b.emit(f"load i64, ptr {value}{memory.TABLE}")
        return Int(b.emit(f"add i64 {entry}, -1"), -1, self._count - 1, pick_examples([0, self._count - 1]))

    def _cell(self, b: Builder, words: list[str]) -> str:
        index, is_inside = "0", "true"
        for word, values in zip(words, self._ranges, strict=True):
            offset = b.emit(f"sub i64 {word}, {values.start}")
            is_inside = b.emit(f"and i1 {is_inside}, " + b.emit(f"icmp ult i64 {offset}, {len(values)}"))
            index = b.emit(f"add i64 {offset}, " + b.emit(f"mul i64 {index}, {len(values)}"))
        index = b.emit(f"select i1 {is_inside}, i64 {index}, i64 0")
        cell = b.emit(f"getelementptr i32, ptr {memory.pointer(self._address)}, i64 {index}")
        entry = b.resize(b.emit(f"load i32, ptr {cell}{memory.TABLE}"), "i32", "i64")
        return b.emit(f"select i1 {is_inside}, i64 {entry}, i64 0")
