"""Infers a layout from sampled states.

When a state does not fit, the search starts again with a new layout. Each field then gets more room, according to how
often it has overflowed.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from math import prod
from typing import Any

from puzzlekit.frontends.records import has_parts, is_compound_number, parts_of
from puzzlekit.frontends.traits import signature
from puzzlekit.jit.layout.fields import (
    ANY_ITEM,
    MOST_PLANE_ITEMS,
    CodedField,
    FieldPath,
    LayoutField,
    LayoutOverflow,
    NumberField,
    RecordField,
    ScalarField,
    SequenceField,
    SetField,
    Unpackable,
)
from puzzlekit.jit.layout.form_inference import FormInference
from puzzlekit.jit.layout.forms import PLAIN, ConvertedField, StateForm
from puzzlekit.jit.runtime.context import MOST_MEMBERS, Context
from puzzlekit.jit.values.domains import Domain, Misfit

MOST_BITS = 4096  # in a state
OVERFLOWS_TO_TAKE_APART = 2  # a tuple, record or string that has had one code as a whole
_MOST_CODE_BITS = 20
_MOST_NUMBER_BITS = 62  # to which spare bits widen a number
_LARGE_DOMAIN_BITS = 14  # a domain that is too large for a byte has at least this many bits
# A tuple, record or string that is this short, and takes this few values in the sample, gets one code as a whole.
_SHORT = 6
_FEW = 400
_FEW_FIELDS = 4  # a tuple of up to this length gets a field for each position, each with its own range
_BOARD_VALUES = 64
_WIDEST_BITMAP = 48  # a set that needs more bits than this may be stored as a list of codes


class LayoutInference:
    """Infers one layout. `growth` counts how often each part of the state has overflowed an earlier layout."""

    def __init__(self, context: Context, growth: Counter[FieldPath]) -> None:
        self._context = context
        self._growth = growth
        self._domains: dict[Any, Domain] = {}
        self._open: list[ScalarField] = []  # the fields that may meet new values, and so get any spare bits
        self._pool_window = 0  # the codes of the pool below this have a bit in some set of the state

    def layout(
        self, states: Sequence[Any], goals: Sequence[Any], successors: Callable[[Any], Iterable[Any]]
    ) -> LayoutField:
        """`successors` gives the states that follow a state. Raises Unpackable, or AttributesNeeded."""
        form = FormInference(self._context.feedback, successors).form(states, goals)
        if form.root == PLAIN and not form.odd_states:
            root = self._whole(list(states), ())
        else:
            root = self._converted(form, states)
        if root.width > MOST_BITS:
            raise Unpackable(f"its states take over {MOST_BITS} bits")
        self._context.pool.reserve(min(self._pool_window, self._context.pool.capacity))
        return root

    def _converted(self, form: StateForm, states: Sequence[Any]) -> ConvertedField:
        try:
            keys, payloads = zip(*map(form.freeze, states), strict=True)
        except LayoutOverflow:
            raise Unpackable("its states hold the same list or object twice") from None
        if not form.keeps_equality() and len(set(zip(states, keys, strict=True))) > len(set(states)):
            raise Unpackable(f"{type(states[-1]).__name__}.__eq__ takes states with different contents as equal")
        key = self._whole(list(keys), (0,))
        if form.key_parts is None:
            return ConvertedField((), form, key, key.words)
        padding = NumberField((1,), 64 * key.words - key.width, [0], 0, int)
        payload = self._whole(list(payloads), (2,))
        return ConvertedField((), form, RecordField((), tuple, [key, padding, payload]), key.words)

    def _whole(self, values: list[Any], place: FieldPath) -> LayoutField:
        """Return a field that has words of its own."""
        self._open = []
        root = self._field(values, place, is_whole=True)
        if isinstance(root, CodedField) and len(root.domain.values) > 1:
            kinds = sorted({type(value).__name__ for value in values})
            if len(kinds) > 1:
                raise Unpackable(f"its states have different types: {' and '.join(kinds)}")
            raise Unpackable(f"each of its states is a {kinds[0]}, which cannot be taken apart")
        for field in self._open:
            if isinstance(field, CodedField):
                field.bits = max(field.bits, (len(field.domain.values) - 1).bit_length())
        if root.width > MOST_BITS:
            raise Unpackable(f"its states take over {MOST_BITS} bits")
        words = root.words
        for _ in range(64):  # share out the spare bits of the last word, which cost nothing
            for field in self._open:
                field.bits += 1
                if root.width > 64 * words or field.bits > self._most_bits(field):
                    field.bits -= 1
        for field in self._open:
            if isinstance(field, NumberField) and field.low:
                _centre(field)
        windows = [field.first + field.bits for field in self._open if isinstance(field, SetField) and not field.most]
        self._pool_window = max([self._pool_window, *windows])
        return root

    def _most_bits(self, field: ScalarField) -> int:
        if isinstance(field, CodedField):
            return field.domain.capacity.bit_length() - 1
        if isinstance(field, SetField):
            return MOST_MEMBERS.bit_length() if field.most else max(self._context.pool.capacity - field.first, 0)
        return 8 if _is_item(field.place) else _MOST_NUMBER_BITS

    def _field(self, values: list[Any], place: FieldPath, *, is_whole: bool = False) -> LayoutField:
        kinds = set(map(type, values))
        grown = self._growth[place]
        kind = kinds.pop() if len(kinds) == 1 else None
        values = list(dict.fromkeys(values)) if kind in (int, bool, str, frozenset) else values
        if kind in (int, bool):
            return self._number(values, place)
        if kind is frozenset:
            return self._members(values, place)
        if (
            (kind is str or has_parts(kind))
            and not is_compound_number(kind)
            and (is_whole or grown >= OVERFLOWS_TO_TAKE_APART or not _is_small(values))
        ):
            assert kind is not None
            return self._sequence(values, kind, place)
        return self._coded(values, place)

    def _number(self, values: list[Any], place: FieldPath) -> NumberField:
        low, high = min(values), max(values)
        grown = self._growth[place]
        if type(low) is bool:
            return NumberField(place, 1, values, 0, bool)
        if 0 <= low < 64 or (low >= 0 and _is_item(place)):  # with no offset, small numbers can be stored as bytes
            low = 0
        extra_bits = 2 * (1 << grown) - 2  # 0, 2, 6, 14 and so on, so that a counter overflows only a few times
        span = (high - low) << extra_bits
        if low and grown:
            low -= span // 2
        bits = max((max(span, high - low)).bit_length(), 1)
        if max(-low, low + (1 << bits) - 1).bit_length() > 127:
            low = 0 if min(values) >= 0 else -1 << 126
            bits = 127
        if not low <= min(values) <= high < low + (1 << bits):
            raise Unpackable("its states hold integers of over 126 bits")
        self._context.feedback.wide_ints |= bits > 60
        field = NumberField(place, bits, values, low, int)
        self._open.append(field)
        return field

    def _coded(self, values: list[Any], place: FieldPath, *, is_letter: bool = False) -> CodedField:
        distinct = list(dict.fromkeys(values))
        grown = self._growth[place]
        bits = (len(distinct) - 1).bit_length() + 2 * grown
        if bits > _MOST_CODE_BITS:
            raise _too_many_values(values[0])
        fits_byte = len(distinct) << 2 * grown <= (256 if _is_item(place) else 128)
        capacity = 256 if fits_byte else 1 << max(bits, _LARGE_DOMAIN_BITS)
        key = frozenset(map(signature, distinct)), capacity, place[:-1]
        if key not in self._domains:
            self._domains[key] = self._context.letters if is_letter else self._context.new_domain(capacity)
        domain = self._domains[key]
        try:
            for value in [*_sorted(distinct), *values]:
                domain.code(value)
        except Misfit:
            raise _too_many_values(values[0]) from None
        field = CodedField(place, min(bits, domain.capacity.bit_length() - 1), distinct, domain)
        self._open.append(field)
        return field

    def _members(self, values: list[Any], place: FieldPath) -> SetField:
        context = self._context
        grown = self._growth[place]
        members = _sorted(list(frozenset().union(*values)))
        needed = len(context.pool.values) + len(members) * (3 + 2 * grown) // 2
        if needed > MOST_MEMBERS and len(members) > MOST_MEMBERS * 3 // 4:
            raise Unpackable(f"the sets in its states have over {MOST_MEMBERS * 3 // 4} different members in all")
        if grown or len(members) > 64:
            context.widen_pool(min(needed, MOST_MEMBERS))
        else:  # leave no spare room, which might push a set past one word
            context.widen_pool(len(context.pool.values) + len(members))
        try:
            codes = [context.pool.code(member) for member in members] or [0]
            for value in values:
                for member in value:
                    context.pool.code(member)
        except Misfit:
            raise Unpackable("the sets in its states have too many members, or members such as NaN") from None
        first = 0 if grown else min(codes)
        field = SetField(place, context.pool.capacity if grown else max(codes) + 1 - first, members, context, first)
        most = max(map(len, values)) + grown
        code_bits = context.pool.capacity.bit_length() + grown
        if field.bits > _WIDEST_BITMAP and 0 < most * code_bits < field.bits * 2 // 3:
            field = SetField(place, code_bits, members, context, 0, most)
        self._open.append(field)
        return field

    def _sequence(self, values: list[Any], kind: type, place: FieldPath) -> LayoutField:
        """Return the field for tuples, records or strings that are taken apart."""
        rows = values if kind is str else list(map(parts_of, values))
        lengths = set(map(len, rows))
        if kind is str or len(lengths) > 1:
            return self._runs([(row,) for row in rows], kind, place, is_nested=False)
        items = [item for row in rows for item in row]
        kinds = set(map(type, items))
        is_nested = kind is tuple and kinds in ({tuple}, {str})
        if is_nested and (self._has_grown_inside(place) or not _is_small(items)) and _are_runs(rows, items):
            return self._runs(rows, kinds.pop(), place, is_nested=True)
        is_long = kind is tuple and _FEW_FIELDS < len(rows[0]) <= MOST_PLANE_ITEMS
        if is_long and _are_bytes(items) and self._growth[(*place, ANY_ITEM)] < 2:
            return self._runs([(row,) for row in rows], kind, place, is_nested=False)
        if kind is tuple and _is_signed_board(rows):  # any cell may come to hold what another does
            cells = list(dict.fromkeys(items))
            return RecordField(place, kind, [self._sequence_cell(cells, (*place, ANY_ITEM)) for _ in rows[0]])
        columns = list(map(list, zip(*rows, strict=True)))
        if kinds == {frozenset} and _share_members(columns):  # any of the sets may come to hold what another does
            columns = [items] * len(columns)
        return RecordField(place, kind, [self._field(column, (*place, index)) for index, column in enumerate(columns)])

    def _sequence_cell(self, cells: list[Any], place: FieldPath) -> LayoutField:
        """Return the field for one number of a board, or for one row."""
        if type(cells[0]) is int:
            return self._number(cells, place)
        numbers = list({number for row in cells for number in row})
        return RecordField(place, tuple, [self._number(numbers, place) for _ in cells[0]])

    def _has_grown_inside(self, place: FieldPath) -> bool:
        return sum(count for inner, count in self._growth.items() if inner[:-1] == place and inner) > 1

    def _runs(self, rows: Sequence[Sequence[Any]], kind: type, place: FieldPath, *, is_nested: bool) -> SequenceField:
        """Return a sequence field. Each row holds the sequences of one sampled state."""
        totals = {sum(map(len, row)) for row in rows}
        most = max(totals)
        if self._growth[place] or len(totals) > 1:
            most += (1 + most // 4) << self._growth[place]
        is_fixed = len({tuple(map(len, row)) for row in rows}) == 1 and not self._growth[place]
        lengths = [
            NumberField(place, 0, [len(column[0])], len(column[0]), int)
            if is_fixed
            else NumberField(place, most.bit_length(), list(set(map(len, column))), 0, int)
            for column in zip(*rows, strict=True)
        ]
        items = [item for row in rows for run in row for item in run] or ["a" if kind is str else 0]
        item_place = (*place, ANY_ITEM)
        item = self._coded(items, item_place, is_letter=True) if kind is str else self._field(items, item_place)
        return SequenceField(place, kind, lengths, item, max(most, 1), is_nested, most <= MOST_PLANE_ITEMS)


def _centre(field: NumberField) -> None:
    """Leave as much room below the sampled numbers as above them, but none for negative ones if there were none."""
    least, greatest = min(field.examples), max(field.examples)
    low = least - ((1 << field.bits) - 1 - (greatest - least)) // 2
    if field.bits <= _MOST_NUMBER_BITS and abs(least) < 1 << _MOST_NUMBER_BITS:
        field.low = max(low, 0) if least >= 0 and field.low > 0 else low


def _is_item(place: FieldPath) -> bool:
    return place[-1:] == (ANY_ITEM,)


def _too_many_values(example: Any) -> Unpackable:
    return Unpackable(f"its states hold a {type(example).__name__} that takes too many different values")


def _sorted(values: list[Any]) -> list[Any]:
    """Sort the values if they can be compared. Codes then rise with the values, so sorting a set is quick."""
    try:
        return sorted(values)
    except TypeError:
        return values


def _is_small(values: list[Any]) -> bool:
    """Whether tuples, records or strings are better coded whole than taken apart."""
    distinct = set(values)
    rows = [value if type(value) is str else parts_of(value) for value in distinct]
    longest = max(map(len, rows))
    items = [item for row in rows for item in row]
    if any(type(item) is frozenset for item in items):
        return False
    if any(type(item) is not str and has_parts(type(item)) for item in items) and len(distinct) > _FEW // 4:
        return False
    if longest > 1 and len(distinct) > 1 and all(map(_is_position, items)):  # a random walk moves only a few of them
        return False
    combinations = prod(len({tuple(row[index : index + 1]) for row in rows}) for index in range(longest))
    is_fixed = len(set(map(len, rows))) == 1
    if is_fixed and combinations <= _FEW and longest <= 2 * _SHORT:
        return True
    is_still_growing = len(distinct) > _FEW // 8 and 3 * len(distinct) > 4 * len(set(values[: len(values) // 2]))
    return longest <= _SHORT and len(distinct) <= _FEW and not is_still_growing


def _is_position(value: Any) -> bool:
    return isinstance(value, tuple) and len(value) > 1 and all(type(part) is int for part in value)


def _are_runs(rows: Sequence[Sequence[Any]], items: list[Any]) -> bool:
    """Whether these tuples of sequences look like stacks or the rows of a grid, and not like a list of pairs."""
    letters = [letter for item in items for letter in item]
    lengths = set(map(len, items))
    if len(set(map(type, letters))) != 1 or not _are_bytes(letters):
        return False
    return max(sum(map(len, row)) for row in rows) <= MOST_PLANE_ITEMS and (len(lengths) > 1 or min(lengths) > 2)


def _share_members(columns: list[list[Any]]) -> bool:
    """Whether these columns of sets have most of their members in common with another column."""
    counts = Counter(member for column in columns for member in frozenset().union(*column))
    return 2 * sum(count > 1 for count in counts.values()) > len(counts)


def _is_signed_board(rows: Sequence[Sequence[Any]]) -> bool:
    """Whether each holds many small integers, some of them negative, either directly or in rows of one length."""
    cells = {cell for row in rows for cell in row}
    count = len(rows[0])
    if set(map(type, cells)) == {tuple} and len(set(map(len, cells))) == 1:
        count *= len(next(iter(cells)))
        cells = {number for row in cells for number in row}
    is_small = set(map(type, cells)) == {int} and min(cells) < 0 and max(cells) - min(cells) < _BOARD_VALUES
    return is_small and count > 2 * _FEW_FIELDS


def _are_bytes(items: list[Any]) -> bool:
    """Whether each of these items can be stored in a byte, as a number or as a code."""
    distinct, kinds = set(items), set(map(type, items))
    if kinds == {int}:
        return all(0 <= item < 256 for item in distinct)
    is_flat = all(
        _is_small([item for item in distinct if type(item) is kind]) for kind in kinds if kind is str or has_parts(kind)
    )
    return len(distinct) <= 128 and frozenset not in kinds and is_flat
