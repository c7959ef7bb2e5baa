"""Reads a layout off sampled states, and widens the parts that have outgrown an earlier one."""

from collections import Counter
from collections.abc import Sequence
from math import prod
from typing import Any

from puzzlekit.compiler.native.context import MOST_MEMBERS, Context
from puzzlekit.compiler.native.domains import Domain, Misfit
from puzzlekit.compiler.native.layout import MOST_RUN, Coded, Field, Members, Number, Place, Record, Runs, Scalar
from puzzlekit.compiler.native.records import has_parts, parts_of
from puzzlekit.compiler.native.traits import signature

MOST_BITS = 4096
_MOST_CODE_BITS = 20
_SHORT, _FEW = 6, 400  # a part this short, with so few forms among the samples, is coded whole
_FEW_FIELDS = 4  # of a tuple whose positions each get their own range


class Unpackable(Exception):
    """The message is a clause that says why."""


class Planner:
    """`growth` counts how often each part has outgrown an earlier layout."""

    def __init__(self, context: Context, growth: Counter[Place]) -> None:
        self._context, self._growth = context, growth
        self._domains: dict[Any, Domain] = {}
        self._open: list[Scalar] = []  # that are likely to meet more values

    def layout(self, states: Sequence[Any]) -> Field:
        root = self._field(list(states), (), is_whole=True)
        if isinstance(root, Coded) and len(root.domain.values) > 1:
            raise Unpackable("its states have no one shape that is made of tuples, sets, strings and records")
        for field in self._open:
            if isinstance(field, Coded):
                field.bits = max(field.bits, (len(field.domain.values) - 1).bit_length())
        if root.width > MOST_BITS:
            raise Unpackable(f"its states take over {MOST_BITS} bits")
        words = root.words
        for _ in range(64):  # the last word's spare bits cost nothing
            for field in self._open:
                field.bits += 1
                if root.width > 64 * words or field.bits > self._most_bits(field):
                    field.bits -= 1
        windows = [field.first + field.bits for field in self._open if isinstance(field, Members) and not field.most]
        self._context.pool.reserve(min(max(windows, default=0), self._context.pool.capacity))
        return root

    def _most_bits(self, field: Scalar) -> int:
        if isinstance(field, Coded):
            return field.domain.capacity.bit_length() - 1
        if isinstance(field, Members):
            return MOST_MEMBERS.bit_length() if field.most else max(self._context.pool.capacity - field.first, 0)
        return 8 if field.place[-1:] == (-1,) else 62

    def _field(self, values: list[Any], place: Place, *, is_whole: bool = False) -> Field:
        kinds, grown = set(map(type, values)), self._growth[place]
        kind = kinds.pop() if len(kinds) == 1 else None
        values = list(dict.fromkeys(values)) if kind in (int, bool, str, frozenset) else values
        if kind in (int, bool):
            return self._number(values, place)
        if kind is frozenset:
            return self._members(values, place)
        if (kind is str or has_parts(kind)) and (is_whole or grown > 1 or not _is_small(values)):
            assert kind is not None
            return self._sequence(values, kind, place)
        return self._coded(values, place)

    def _number(self, values: list[Any], place: Place) -> Number:
        low, high, grown = min(values), max(values), self._growth[place]
        if type(low) is bool:
            return Number(place, 1, values, 0, bool)
        if 0 <= low < 64 or (low >= 0 and place[-1:] == (-1,)):  # small numbers are their own bytes
            low = 0
        span = (high - low) << 2 * (1 << grown) - 2
        if low and grown:
            low -= span // 2
        bits = max((max(span, high - low)).bit_length(), 1)
        if max(-low, low + (1 << bits) - 1).bit_length() > 127:
            low, bits = (0 if min(values) >= 0 else -1 << 126), 127
        if not low <= min(values) <= high < low + (1 << bits):
            raise Unpackable("its states hold integers of over 126 bits")
        self._context.hints.wide_ints |= bits > 60
        self._open.append(field := Number(place, bits, values, low, int))
        return field

    def _coded(self, values: list[Any], place: Place, *, is_letter: bool = False) -> Coded:
        distinct, grown = list(dict.fromkeys(values)), self._growth[place]
        bits = (len(distinct) - 1).bit_length() + 2 * grown
        if bits > _MOST_CODE_BITS:
            raise Unpackable(f"a part of its states, a {type(values[0]).__name__}, takes too many forms")
        capacity = 256 if len(distinct) << 2 * grown <= (256 if place[-1:] == (-1,) else 128) else 1 << max(bits, 14)
        key = frozenset(map(signature, distinct)), capacity, place[:-1]
        if key not in self._domains:
            self._domains[key] = self._context.letters if is_letter else self._context.new_domain(capacity)
        domain = self._domains[key]
        try:
            for value in [*_sorted(distinct), *values]:
                domain.code(value)
        except Misfit:
            raise Unpackable(f"a part of its states, a {type(values[0]).__name__}, takes too many forms") from None
        field = Coded(place, min(bits, domain.capacity.bit_length() - 1), distinct, domain)
        self._open.append(field)
        return field

    def _members(self, values: list[Any], place: Place) -> Members:
        context, grown = self._context, self._growth[place]
        members = _sorted(list(frozenset().union(*values)))
        needed = len(context.pool.values) + len(members) * (3 + 2 * grown) // 2
        if needed > MOST_MEMBERS and len(members) > MOST_MEMBERS * 3 // 4:
            raise Unpackable(f"its sets draw on over {MOST_MEMBERS * 3 // 4} values")
        context.widen_pool(
            min(needed, MOST_MEMBERS) if grown or len(members) > 64 else len(context.pool.values) + len(members)
        )
        try:
            codes = [context.pool.code(member) for member in members] or [0]
            for value in values:
                for member in value:
                    context.pool.code(member)
        except Misfit:
            raise Unpackable("its sets hold values that cannot be numbered") from None
        first = 0 if grown else min(codes)
        field = Members(place, context.pool.capacity if grown else max(codes) + 1 - first, members, context, first)
        most, code_bits = max(map(len, values)) + grown, context.pool.capacity.bit_length() + grown
        if field.bits > 48 and 0 < most * code_bits < field.bits * 2 // 3:
            field = Members(place, code_bits, members, context, 0, most)
        self._open.append(field)
        return field

    def _sequence(self, values: list[Any], kind: type, place: Place) -> Field:
        rows = values if kind is str else list(map(parts_of, values))
        lengths = set(map(len, rows))
        if kind is str or len(lengths) > 1:
            return self._runs([(row,) for row in rows], kind, place, is_nested=False)
        items = [item for row in rows for item in row]
        kinds = set(map(type, items))
        is_nested = kind is tuple and kinds in ({tuple}, {str})
        if is_nested and (self._has_grown_inside(place) or not _is_small(items)) and _are_runs(rows, items):
            return self._runs(rows, kinds.pop(), place, is_nested=True)
        is_long = kind is tuple and _FEW_FIELDS < len(rows[0]) <= MOST_RUN
        if is_long and _are_bytes(items) and self._growth[(*place, -1)] < 2:
            return self._runs([(row,) for row in rows], kind, place, is_nested=False)
        return Record(
            place, kind, [self._field(list(column), (*place, at)) for at, column in enumerate(zip(*rows, strict=True))]
        )

    def _has_grown_inside(self, place: Place) -> bool:
        return sum(count for inner, count in self._growth.items() if inner[:-1] == place and inner) > 1

    def _runs(self, rows: Sequence[Sequence[Any]], kind: type, place: Place, *, is_nested: bool) -> Runs:
        totals = {sum(map(len, row)) for row in rows}
        most = max(totals)
        if self._growth[place] or len(totals) > 1:
            most += (1 + most // 4) << self._growth[place]
        is_fixed = len({tuple(map(len, row)) for row in rows}) == 1 and not self._growth[place]
        lengths = [
            Number(place, 0, [len(column[0])], len(column[0]), int)
            if is_fixed
            else Number(place, most.bit_length(), list(set(map(len, column))), 0, int)
            for column in zip(*rows, strict=True)
        ]
        items = [item for row in rows for run in row for item in run] or ["a" if kind is str else 0]
        item = self._coded(items, (*place, -1), is_letter=True) if kind is str else self._field(items, (*place, -1))
        return Runs(place, kind, lengths, item, max(most, 1), is_nested)


def _sorted(values: list[Any]) -> list[Any]:
    """Where they can be, so that sorting a set's members has little to do."""
    try:
        return sorted(values)
    except TypeError:
        return values


def _is_small(values: list[Any]) -> bool:
    """Whether tuples, records or strings are better coded whole than taken apart."""
    distinct = set(values)
    rows = [value if type(value) is str else parts_of(value) for value in distinct]
    longest, items = max(map(len, rows)), [item for row in rows for item in row]
    if any(type(item) is frozenset for item in items):
        return False
    if any(type(item) is not str and has_parts(type(item)) for item in items) and len(distinct) > _FEW // 4:
        return False
    forms = prod(len({tuple(row[at : at + 1]) for row in rows}) for at in range(longest))
    is_fixed = len(set(map(len, rows))) == 1
    return bool((is_fixed and forms <= _FEW and longest <= 2 * _SHORT) or (longest <= _SHORT and len(distinct) <= _FEW))


def _are_runs(rows: Sequence[Sequence[Any]], items: list[Any]) -> bool:
    """Whether these tuples of sequences are like stacks or the rows of a grid, as opposed to pairs."""
    letters, lengths = [letter for item in items for letter in item], set(map(len, items))
    if len(set(map(type, letters))) != 1 or not _are_bytes(letters):
        return False
    return max(sum(map(len, row)) for row in rows) <= MOST_RUN and (len(lengths) > 1 or min(lengths) > 2)


def _are_bytes(items: list[Any]) -> bool:
    distinct, kinds = set(items), set(map(type, items))
    if kinds == {int}:
        return all(0 <= item < 256 for item in distinct)
    is_flat = all(
        _is_small([item for item in distinct if type(item) is kind]) for kind in kinds if kind is str or has_parts(kind)
    )
    return len(distinct) <= 128 and frozenset not in kinds and is_flat
