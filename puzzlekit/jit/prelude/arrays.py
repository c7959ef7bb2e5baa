"""What is compiled in place of small numpy arrays of numbers, and of bytes. Such values are met as a user's states."""

import sys
from collections.abc import Iterator
from functools import cache
from math import prod
from typing import Any

import numpy as np

from puzzlekit.frontends.records import numpy_content
from puzzlekit.jit.lowering import primitives as p
from puzzlekit.jit.lowering.builder import Builder
from puzzlekit.jit.prelude.models import raises_as_python, stands_for
from puzzlekit.jit.values.abstract import Const, ModelObject, Tup, Value

_NOT_MODELLED = "uses an array in a way that does not compile"


class ArrayModel(ModelObject):
    """An array, or a row of one, whose cells are in a list from the index `first` on. A subclass fixes the rest."""

    fields = ("cells", "first")
    imitates = np.ndarray
    cells: Any
    first: int
    shape: tuple[int, ...]
    size: int
    ndim: int
    dtype: Any

    def __len__(self) -> int:
        return self.shape[0]

    def __bool__(self) -> Any:
        p.require(self.size == 1, ValueError)
        return bool(self.cells[self.first])

    def __iter__(self) -> Iterator[Any]:
        for index in range(len(self)):
            yield self[index]

    def __contains__(self, value: Any) -> Any:
        return (self == value).any()

    @raises_as_python
    def part(self, key: Any) -> Any:
        """Return where the cells at these indices begin, and their shape."""
        indices = key if isinstance(key, tuple) else (key,)
        first, size, shape = self.first, self.size, self.shape
        for index in indices:
            p.require(p.is_exactly_int(p.unboxed(index)) and len(shape) > 0, _NOT_MODELLED)
            number, side = p.as_int(index), shape[0]
            p.require(-side <= number < side, IndexError)
            size, shape = size // side, shape[1:]
            first += size * (number % side)
        return first, shape

    @raises_as_python
    def __getitem__(self, key: Any) -> Any:
        first, shape = self.part(key)
        if shape:
            return new_array(self.cells, first, shape, self.dtype)
        return p.instance(self.dtype.type, self.cells[first])

    def __setitem__(self, key: Any, value: Any) -> None:
        first, shape = self.part(key)
        number = p.unboxed(value)
        p.require(not shape and p.is_real(number), _NOT_MODELLED)
        content = numpy_content(self.dtype.type)
        assert content
        cell = content(number)
        if content is int:
            p.require(_limits(self.dtype)[0] <= cell <= _limits(self.dtype)[1], "overflows a cell of an array")
        self.cells[first] = cell

    def numbers(self) -> Any:
        if p.is_constant(len(self.cells)) and p.is_constant(self.first):
            return self.cells[self.first : self.first + self.size]
        return [self.cells[self.first + index] for index in range(self.size)]

    def copy(self) -> Any:
        return new_array(self.numbers(), 0, self.shape, self.dtype)

    def flatten(self) -> Any:
        return new_array(self.numbers(), 0, (self.size,), self.dtype)

    def ravel(self) -> Any:
        return new_array(self.cells, self.first, (self.size,), self.dtype)

    @property
    def flat(self) -> Any:
        return iter(self.ravel())

    def tolist(self) -> Any:
        return self.numbers() if self.ndim == 1 else [row.tolist() for row in self]

    def tobytes(self) -> Any:
        p.require(numpy_content(self.dtype.type) is not float and sys.byteorder == "little", _NOT_MODELLED)
        shifts = range(0, 8 * self.dtype.itemsize, 8)
        return p.instance(BytesModel, tuple([int(cell) >> shift & 255 for cell in self.numbers() for shift in shifts]))

    def __eq__(self, other: Any) -> Any:
        if p.is_real(p.unboxed(other)):
            same = [cell == p.unboxed(other) for cell in self.numbers()]
        else:
            p.require(isinstance(other, np.ndarray) and other.shape == self.shape, _NOT_MODELLED)
            others = other.ravel().tolist()
            same = [self.cells[self.first + index] == others[index] for index in range(self.size)]
        return new_array(same, 0, self.shape, np.dtype(bool))

    def all(self) -> Any:
        return p.instance(np.bool_, all(self.numbers()))

    def any(self) -> Any:
        return p.instance(np.bool_, any(self.numbers()))

    def only_nonzero(self) -> Any:
        """Return the indices of the one cell that is not zero, as that of a sliding puzzle's blank is found."""
        found = [index for index, cell in enumerate(self.numbers()) if cell]
        p.require(len(found) == 1, "searches an array in which several cells match, or none")
        return [found[0] // prod(self.shape[axis + 1 :]) % self.shape[axis] for axis in range(self.ndim)]


def _limits(dtype: Any) -> tuple[int, int]:
    return int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)


@cache
def array_model(shape: tuple[int, ...], dtype: Any) -> type[ArrayModel]:
    return type("ArrayModel", (ArrayModel,), {"shape": shape, "size": prod(shape), "ndim": len(shape), "dtype": dtype})


@p.primitive
def new_array(b: Builder, cells: Value, first: Value, shape: Const, dtype: Const) -> Value:
    return Tup((cells, first), array_model(shape.value, dtype.value))


@p.primitive
def _is_modelled(b: Builder, value: Value) -> Value:
    return Const(isinstance(value, Tup) and issubclass(value.kind, ArrayModel))


@stands_for(np.copy)
def _copy(array: Any) -> Any:
    return array.copy() if _is_modelled(array) else p.in_python(np.copy, array)


@stands_for(np.array)
def _array(source: Any) -> Any:
    return source.copy() if _is_modelled(source) else p.in_python(np.array, source)


@stands_for(np.array_equal)
def _array_equal(first: Any, second: Any) -> Any:
    if not _is_modelled(first):
        return _array_equal(second, first) if _is_modelled(second) else p.in_python(np.array_equal, first, second)
    other = second if _is_modelled(second) else np.asarray(second)
    return first.shape == other.shape and bool((first == other).all())


@stands_for(np.all)
def _all(array: Any) -> Any:
    return array.all() if _is_modelled(array) else p.in_python(np.all, array)


@stands_for(np.any)
def _any(array: Any) -> Any:
    return array.any() if _is_modelled(array) else p.in_python(np.any, array)


@stands_for(np.argwhere)
def _argwhere(array: Any) -> Any:
    if not _is_modelled(array):
        return p.in_python(np.argwhere, array)
    return new_array(array.only_nonzero(), 0, (1, array.ndim), np.dtype(np.intp))


@stands_for(np.where, np.nonzero)
def _nonzero(array: Any) -> Any:
    if not _is_modelled(array):
        return p.in_python(np.nonzero, array)
    indices = array.only_nonzero()
    return tuple([new_array(indices, axis, (1,), np.dtype(np.intp)) for axis in range(array.ndim)])


class BytesModel(ModelObject):
    """Bytes, as a tuple of integers. A bytearray has a list in its place."""

    fields = ("numbers",)
    imitates: type = bytes
    numbers: Any

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Any:
        return iter(self.numbers)

    @raises_as_python
    def __getitem__(self, key: Any) -> Any:
        if p.seems(key, slice):
            return p.instance(p.model_of(self), self.numbers[key.start : key.stop : key.step])
        return self.numbers[key]

    def __contains__(self, byte: Any) -> Any:
        return _sought(byte) in self.numbers

    @raises_as_python
    def index(self, byte: Any) -> Any:
        return self.numbers.index(_sought(byte))

    def find(self, byte: Any) -> Any:
        return self.index(byte) if byte in self else -1

    def count(self, byte: Any) -> Any:
        return self.numbers.count(_sought(byte))

    def __eq__(self, other: Any) -> Any:
        return isinstance(other, (bytes, bytearray)) and tuple(self.numbers) == _numbers_of(other)

    def __add__(self, other: Any) -> Any:
        p.require(not p.seems(self, bytearray) and isinstance(other, (bytes, bytearray)), "adds to a bytearray")
        return p.instance(BytesModel, self.numbers + _numbers_of(other))


class BytearrayModel(BytesModel):
    imitates = bytearray

    def __setitem__(self, index: Any, byte: Any) -> None:
        self.numbers[p.as_int(index)] = _byte(byte)

    def append(self, byte: Any) -> None:
        self.numbers.append(_byte(byte))

    def copy(self) -> Any:
        return p.instance(BytearrayModel, list(self.numbers))


def _sought(value: Any) -> Any:
    """Return the byte that a search in bytes looks for."""
    if isinstance(value, bytes):
        p.require(len(value) == 1, "searches bytes for several bytes, which does not compile")
        return value[0]
    return _byte(value)


def _byte(value: Any) -> Any:
    p.require(p.is_exactly_int(value) and 0 <= value < 256, "uses something other than a number below 256 as a byte")
    return value


@p.primitive
def _is_bytes_model(b: Builder, value: Value) -> Value:
    return Const(isinstance(value, Tup) and issubclass(value.kind, BytesModel))


def _numbers_of(source: Any) -> Any:
    if _is_bytes_model(source):
        return tuple(source.numbers)
    if p.is_exactly_int(source):
        p.require(source >= 0, ValueError)
        return (0,) * source
    p.require(not isinstance(source, (np.ndarray, str)), "calls bytes on an array or a string")
    return tuple(source) if p.is_constant(source) and isinstance(source, bytes) else tuple(map(_byte, source))


@stands_for(bytes)
def _bytes(source: Any = ()) -> Any:
    return p.instance(BytesModel, _numbers_of(source))


@stands_for(bytearray)
def _bytearray(source: Any = ()) -> Any:
    return p.instance(BytearrayModel, list(_numbers_of(source)))
