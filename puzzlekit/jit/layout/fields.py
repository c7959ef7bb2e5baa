"""The layout of a state: a tree of fields that says how the state is packed into the bits of one integer.

These classes pack and unpack in Python. The machine code that does the same must agree with them bit for bit, and
checkpoints store states in this form.
"""

from collections.abc import Sequence
from itertools import chain
from typing import Any, TypeAlias

import attrs

from puzzlekit.frontends.records import make, parts_of
from puzzlekit.jit.runtime.context import Context
from puzzlekit.jit.values.abstract import build
from puzzlekit.jit.values.domains import Domain, Misfit

FieldPath: TypeAlias = tuple[int, ...]  # the indices that lead from the state to a part
ANY_ITEM = -1  # in a field's path, stands for every item of a sequence

MOST_PLANE_ITEMS = 1024  # the longest row for which a new layout chooses a sequence in bit planes
# For each bit, a table that translates a byte to "0" or "1"
_DIGIT_OF_BIT = [bytes(b"01"[byte >> bit & 1] for byte in range(256)) for bit in range(8)]


class Unpackable(Exception):
    """No layout suits the states. The message is a clause that says why."""


class LayoutOverflow(Misfit):
    """The part of a state at `place` does not fit its field."""

    def __init__(self, place: FieldPath) -> None:
        self.place = place


@attrs.define(eq=False)
class LayoutField:
    """The packed form of one part of a state. `width` is its number of bits."""

    place: FieldPath

    def pack(self, value: Any) -> int:
        """Return the value's bits. Raises `LayoutOverflow` if the value does not fit."""
        raise NotImplementedError

    def unpack(self, bits: int) -> Any:
        """Return the value in the lowest bits. Bits above the field's width are ignored."""
        raise NotImplementedError

    @property
    def width(self) -> int:
        raise NotImplementedError

    @property
    def words(self) -> int:
        return max(-(-self.width // 64), 1)

    def inner(self) -> Sequence["LayoutField"]:
        return ()


@attrs.define(eq=False)
class ScalarField(LayoutField):
    """A field that fills one register. `examples` are sampled values."""

    bits: int
    examples: list[Any]

    @property
    def width(self) -> int:
        return self.bits

    def _checked(self, number: int) -> int:
        if number >> self.bits:
            raise LayoutOverflow(self.place)
        return number


@attrs.define(eq=False)
class NumberField(ScalarField):
    """An integer or a bool, stored as its difference from `low`."""

    low: int
    kind: Any  # int or bool

    def pack(self, value: Any) -> int:
        if type(value) is not self.kind:
            raise LayoutOverflow(self.place)
        return self._checked(value - self.low)

    def unpack(self, bits: int) -> Any:
        return self.kind(self.low + (bits & (1 << self.bits) - 1))


@attrs.define(eq=False)
class CodedField(ScalarField):
    """Any hashable value, stored as its code in a domain."""

    domain: Domain

    def pack(self, value: Any) -> int:
        try:
            return self._checked(self.domain.code(value))
        except Misfit:
            raise LayoutOverflow(self.place) from None

    def unpack(self, bits: int) -> Any:
        return self.domain.values[bits & (1 << self.bits) - 1]


@attrs.define(eq=False)
class SetField(ScalarField):
    """A frozenset, stored in one of two ways.

    If `most` is 0, it is a bitmap over the pool's codes from `first` on. Otherwise it is up to `most` numbers in rising
    order, each a member's code plus 1, and then zeros.
    """

    context: Context
    first: int
    most: int = 0

    @property
    def width(self) -> int:
        return self.bits * (self.most or 1)

    def pack(self, value: Any) -> int:
        if type(value) is not frozenset:
            raise LayoutOverflow(self.place)
        try:
            codes = sorted(map(self.context.pool.code, value))
        except Misfit:
            raise LayoutOverflow(self.place) from None
        if (codes and codes[0] < self.first) or 0 < self.most < len(codes):
            raise LayoutOverflow(self.place)
        if self.most:
            return sum(self._checked(code + 1) << index * self.bits for index, code in enumerate(codes))
        return self._checked(sum(1 << code - self.first for code in codes))

    def unpack(self, bits: int) -> Any:
        values = self.context.pool.values
        if self.most:
            codes = [bits >> index * self.bits & (1 << self.bits) - 1 for index in range(self.most)]
            return frozenset(values[code - 1] for code in codes if code)
        return frozenset(values[self.first + index] for index in range(self.bits) if bits >> index & 1)


@attrs.define(eq=False)
class RecordField(LayoutField):
    """A record or a tuple of fixed length, with a field for each part. The first part has the lowest bits."""

    kind: type
    parts: list[LayoutField]

    @property
    def width(self) -> int:
        return sum(part.width for part in self.parts)

    def inner(self) -> Sequence[LayoutField]:
        return self.parts

    def pack(self, value: Any) -> int:
        if type(value) is not self.kind:
            raise LayoutOverflow(self.place)
        values = parts_of(value)
        if len(values) != len(self.parts):
            raise LayoutOverflow(self.place)
        packed = 0
        for part, item in zip(reversed(self.parts), reversed(values), strict=True):
            packed = packed << part.width | part.pack(item)
        return packed

    def unpack(self, bits: int) -> Any:
        items = []
        for part in self.parts:
            items.append(part.unpack(bits))
            bits >>= part.width
        return make(self.kind, *items)


@attrs.define(eq=False)
class SequenceField(LayoutField):
    """One sequence or, if `is_nested`, a tuple of sequences. They have at most `most` items in all.

    The lengths come first, and then the items. With `allows_planes`, items that fit in a byte are stored as *bit
    planes*: the lowest bit of every item, then the next bit of every item, and so on. Vector instructions convert
    quickly between bytes and planes. It is false for a very long sequence, and in some layouts that were saved.
    """

    kind: type
    lengths: list[NumberField]
    item: LayoutField
    most: int
    is_nested: bool
    allows_planes: bool

    @property
    def has_planes(self) -> bool:
        item = self.item
        is_byte_code = isinstance(item, CodedField) and item.domain.capacity <= 256
        is_byte_number = isinstance(item, NumberField) and item.low == 0 and item.bits <= 8
        return self.allows_planes and (is_byte_code or is_byte_number)

    @property
    def width(self) -> int:
        return sum(length.bits for length in self.lengths) + self.most * self.item.width

    def inner(self) -> Sequence[LayoutField]:
        return [*self.lengths, self.item]

    def pack(self, value: Any) -> int:
        runs = value if self.is_nested else (value,)
        if (
            type(runs) is not tuple
            or [*map(type, runs)] != [self.kind] * len(self.lengths)
            or sum(map(len, runs)) > self.most
        ):
            raise LayoutOverflow(self.place)
        items = list(chain.from_iterable(runs))
        if self.has_planes and isinstance(self.item, NumberField) and set(map(type, items)) == {self.item.kind}:
            self.item.pack(min(items))  # if the least and the greatest fit, all do
            self.item.pack(max(items))
            return self.pack_codes(list(map(len, runs)), items)
        return self.pack_codes(list(map(len, runs)), list(map(self.item.pack, items)))

    def pack_codes(self, lengths: Sequence[int], codes: Sequence[int]) -> int:
        """Pack the field from the length of each sequence and the packed bits of each item."""
        size = self.item.width
        if self.has_planes:
            row = bytes(codes).ljust(self.most, b"\0")
            digits = b"".join([row.translate(_DIGIT_OF_BIT[bit]) for bit in range(size)])
            packed = int(digits[::-1] or b"0", 2)
        else:
            packed = sum(code << index * size for index, code in enumerate(codes))
        for field, length in zip(reversed(self.lengths), reversed(lengths), strict=True):
            packed = packed << field.bits | field.pack(length)
        return packed

    def unpack(self, bits: int) -> Any:
        lengths = []
        size = self.item.width
        for length in self.lengths:
            lengths.append(length.unpack(bits))
            bits >>= length.bits
        if self.has_planes and size:
            digits = f"{bits & (1 << size * self.most) - 1:0{size * self.most}b}"
            codes = [int(digits[self.most - 1 - index :: self.most], 2) for index in range(sum(lengths))]
        else:
            codes = [bits >> index * size for index in range(sum(lengths))]
        items = map(self.item.unpack, codes)
        runs = tuple(build(self.kind, [next(items) for _ in range(length)]) for length in lengths)
        return runs if self.is_nested else runs[0]


def has_twins(field: LayoutField) -> bool:
    """Whether unpacking may give a state that equals the packed one, but that code could tell from it."""
    if isinstance(field, CodedField):
        return bool(field.domain.twins)
    if isinstance(field, SetField):
        return bool(field.context.pool.twins)
    return any(map(has_twins, field.inner()))
