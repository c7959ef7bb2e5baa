"""Infers the form of states from a sample. `forms.py` defines the terms.

An attribute that `__eq__` ignores is left out of packed states until the compiler finds that the code needs it.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import islice
from numbers import Number
from typing import Any

import numpy as np

from puzzlekit.frontends.records import has_parts, is_compound_number, numpy_content, parts_of
from puzzlekit.frontends.traits import is_hashable, is_same_data
from puzzlekit.jit.layout.fields import LayoutOverflow, Unpackable
from puzzlekit.jit.layout.forms import (
    PLAIN,
    ArrayForm,
    BytesForm,
    DictForm,
    Form,
    InstanceForm,
    ItemsForm,
    NumberForm,
    PartsForm,
    SetForm,
    StateForm,
)
from puzzlekit.jit.runtime.context import CompilerFeedback
from puzzlekit.jit.values.abstract import AttributesNeeded
from puzzlekit.jit.values.equality import Equality, equality_of
from puzzlekit.jit.values.objects import LeftOut, Role, attributes_by_name, is_ordinary_class
from puzzlekit.model.keyed import Keyed
from puzzlekit.support.object_graph import SCALARS, items_in, walk

_MOST_ODD = 8  # states
_USUAL_FOR_EACH_ODD = 16  # at least this many times as many sampled states have the usual form
_FEW_PARTS = 4  # a longer tuple is taken for a board, in which a rare type is nothing odd
_MOST_PARTS = 64  # of a tuple or list with a form for each
_FEW_TEXTS = 16  # bytes objects that take no more values than this get a code each
_REPEATED_CALLS = 8  # of `successors`, to see which objects it creates
_BY_IDENTITY = Equality(frozenset(), frozenset(), False, frozenset())


def _needs_no_form(kind: type) -> bool:
    return kind is frozenset or (kind in SCALARS and kind is not bytes)


def contents_of(value: Any) -> list[Any]:
    """Return the attributes of an instance or a record, or the items of a container."""
    has_attributes = is_ordinary_class(type(value)) or (has_parts(type(value)) and not isinstance(value, tuple))
    return list(attributes_by_name(value).values()) if has_attributes else items_in(value)


def _odd_rows(values: dict[int, Any], *, is_root: bool) -> set[int]:
    """Return the numbers of the states in which this part, or a part of it, has a type or length that is rare there.

    Below the root, only the start may be odd, since a longer search may well meet a rare type again.
    """

    def outline(value: Any) -> object:
        if isinstance(value, Number):
            return Number
        return (type(value), min(len(value), _FEW_PARTS + 1)) if type(value) is tuple and is_root else type(value)

    outlines = {row: outline(value) for row, value in values.items()}
    ((usual, _),) = Counter(outlines.values()).most_common(1)
    odd = {row for row in values if outlines[row] != usual}
    if odd and odd != {0} and not is_root:
        return set()
    if len(odd) > _MOST_ODD:
        return set()
    rest = {row: value for row, value in values.items() if row not in odd}
    kind = type(next(iter(rest.values())))
    if not has_parts(kind) or is_compound_number(kind) or len({len(parts_of(value)) for value in rest.values()}) > 1:
        return odd
    columns = list(zip(*map(parts_of, rest.values()), strict=True))
    for column in columns if kind is not tuple or len(columns) <= _FEW_PARTS else ():
        odd |= _odd_rows(dict(zip(rest, column, strict=True)), is_root=False)
    return odd


class FormInference:
    """Infers one form. It raises AttributesNeeded if the feedback must give an attribute a later role."""

    def __init__(self, feedback: CompilerFeedback, successors: Callable[[Any], Iterable[Any]]) -> None:
        self._feedback = feedback
        self._successors = successors
        self._states: Sequence[Any] = ()
        self._left_out: dict[type, dict[str, LeftOut]] = {}
        self._depth_in_sequences = 0  # an instance among others, such as a piece, is no node of a search
        self._enclosing: list[tuple[type, str]] = []  # the attributes that lead to the current part

    def form(self, states: Sequence[Any], goals: Sequence[Any]) -> StateForm:
        """The goals count only if they are odd, so that the search need not start again when it reaches one."""
        self._states = states
        distinct = list(dict.fromkeys([*states, *goals]))
        rows = _odd_rows(dict(enumerate(distinct)), is_root=True)
        if _USUAL_FOR_EACH_ODD * len(rows) > len(distinct):
            rows = set()
        form = StateForm(PLAIN, tuple(distinct[row] for row in sorted(rows)))
        usual = [state for state in states if not form.odd_number(state)] if rows else list(states)
        root = self._form(usual)
        try:
            return StateForm(root, form.odd_states, root.freeze(usual[0], set()))
        except LayoutOverflow:
            raise Unpackable("its states hold the same list or object twice") from None

    @cached_property
    def _created_classes(self) -> set[type]:
        """The classes of which `successors` creates instances. Others that are compared by identity are constants."""
        created: set[type] = set()
        for state in self._states[:: len(self._states) // _REPEATED_CALLS + 1]:
            try:
                first, second = (walk(islice(self._successors(state), _MOST_PARTS), contents_of) for _ in range(2))
            except Exception:  # the search will report it, if it comes to this state
                continue
            created.update(type(value) for address, (value, _) in second.items() if address not in first)
        return created

    def _form(self, values: list[Any]) -> Form:
        kinds = Counter(map(type, values))
        if all(map(_needs_no_form, kinds)):
            return PLAIN
        for enclosing, name in self._enclosing:
            if enclosing in kinds:
                raise Unpackable(f"its code depends on `{name}`, which links each {enclosing.__name__} to another")
        kind: Any = kinds.most_common(1)[0][0]
        if number := _number_form(values, kinds):
            return number
        if len(kinds) == 1:
            if kind is deque and any(value.maxlen is not None for value in values):
                raise Unpackable(f"its states hold a deque with a maxlen{self._place()}")
            if kind in (list, deque, tuple) or (has_parts(kind) and not is_compound_number(kind)):
                return self._sequence_form(values, kind)
            if kind is set:
                return SetForm()
            if kind is bytearray or (kind is bytes and len(set(values)) > _FEW_TEXTS):
                return BytesForm(kind)
            if kind is np.ndarray and _are_alike_arrays(values):
                return ArrayForm(values[0].shape, values[0].dtype)
            if kind is dict:
                keys = tuple(values[0])
                has_same_keys = all(is_same_data(tuple(value), keys) for value in values)
                rows = [tuple(value.values()) for value in values]
                return DictForm(keys if has_same_keys else None, self._sequence_form(rows, tuple))
            if is_ordinary_class(kind) and (kind.__eq__ is not object.__eq__ or kind in self._created_classes):
                return self._instance_form(values, kind)
        for value in values:
            if not is_hashable(value):
                mixed = ", beside values of other types" if len(kinds) > 1 else ""
                raise Unpackable(f"its states hold a {type(value).__name__}{self._place()}{mixed}")
        return PLAIN

    def _place(self) -> str:
        names = [name for kind, name in self._enclosing if kind is not Keyed]
        return f" in the attribute `{names[-1]}`" if names else ""

    def _sequence_form(self, values: list[Any], kind: type) -> Form:
        rows = values if kind in (list, deque) else list(map(parts_of, values))
        items = [item for row in rows for item in row]
        kinds = set(map(type, items))
        is_immutable = kind not in (list, deque)
        is_uniform = all(map(_needs_no_form, kinds)) or (len(kinds) == 1 and not _is_mixed(rows))
        has_one_length = len(set(map(len, rows))) == 1 and len(rows[0]) <= _MOST_PARTS
        if kind is deque or (kind in (tuple, list) and (is_uniform or not has_one_length)):
            self._depth_in_sequences += 1
            item = self._form(items)
            self._depth_in_sequences -= 1
            return PLAIN if is_immutable and item == PLAIN else ItemsForm(kind, item)
        parts = tuple(self._form(list(column)) for column in zip(*rows, strict=True))
        return PLAIN if is_immutable and all(part == PLAIN for part in parts) else PartsForm(kind, parts)

    def _instance_form(self, values: list[Any], kind: Any) -> Form:
        equality = _BY_IDENTITY if kind.__eq__ is object.__eq__ else equality_of(values[-1])
        rows = list(map(attributes_by_name, values))
        names = list(dict.fromkeys(name for row in rows for name in row))
        if kind not in self._left_out:
            self._left_out[kind] = self._attributes_left_out(kind, rows, names, equality)
        left_out = self._left_out[kind]
        for name, left in left_out.items():
            if left.role is Role.FIXED and not _is_fixed(rows, name, left.value):
                raise AttributesNeeded(frozenset({(kind, name)}))
        identifying = equality.compared | equality.hashed
        packed = sorted((name for name in names if name not in left_out), key=lambda name: name not in identifying)
        parts = []
        for name in packed:
            if not all(name in row for row in rows):
                raise Unpackable(f"only some of its {kind.__name__} objects have the attribute `{name}`")
            self._enclosing.append((kind, name))
            parts.append(self._form([row[name] for row in rows]))
            self._enclosing.pop()
        compared = identifying.intersection(packed)
        is_by_attributes = equality.is_by_attributes and compared <= equality.compared
        return InstanceForm(kind, tuple(packed), tuple(parts), len(compared), is_by_attributes, left_out)

    def _attributes_left_out(
        self, kind: type, rows: list[dict[str, Any]], names: list[str], equality: Equality
    ) -> dict[str, LeftOut]:
        left_out = {name: LeftOut(Role.IGNORED, None) for name in equality.caches}
        for name in names:
            value = next(row[name] for row in rows if name in row)
            role = self._feedback.roles.get((kind, name), Role.FIXED)
            is_likely_needed = kind is Keyed or (self._depth_in_sequences and type(value) in SCALARS)
            varies = all(name in row for row in rows) and not _is_fixed(rows, name, value)
            if is_likely_needed and varies and name not in left_out:
                role = Role.PACKED  # finding that out would take a pass for each attribute
            is_compared = name in equality.compared | equality.hashed
            # A compared attribute is fixed only if it is shared, as one that merely starts out equal will often change.
            is_shared = not _needs_no_form(type(value)) and all(row.get(name) is value for row in rows)
            if name in left_out:
                if role is Role.PACKED:
                    raise Unpackable(f"its code depends on `{name}`, which {kind.__name__} assigns as it is compared")
            elif role is Role.FIXED and (is_shared or (name not in equality.compared and _is_fixed(rows, name, value))):
                left_out[name] = LeftOut(Role.FIXED, value)
            elif role is not Role.PACKED and not is_compared:
                left_out[name] = LeftOut(Role.IGNORED, value)
                self._feedback.roles[kind, name] = Role.IGNORED
        return left_out


def _are_alike_arrays(arrays: list[Any]) -> bool:
    first = arrays[0]
    has_numbers = first.ndim > 0 and first.dtype.isnative and numpy_content(first.dtype.type) is not None
    return has_numbers and all(array.shape == first.shape and array.dtype == first.dtype for array in arrays)


def _is_fixed(rows: list[dict[str, Any]], name: str, value: Any) -> bool:
    return all(name in row and is_same_data(row[name], value) for row in rows)


def _is_mixed(rows: Sequence[Sequence[Any]]) -> bool:
    """Whether these are short rows of containers, whose columns may hold different things."""
    return all(0 < len(row) <= _FEW_PARTS for row in rows) and not is_ordinary_class(type(rows[0][0]))


def _number_form(values: list[Any], kinds: Counter[type]) -> Form | None:
    """Return the form of complex numbers or of numpy's integers, among which a few plain integers may occur."""
    ((kind, _),) = kinds.most_common(1)
    if len(kinds.keys() - {int}) != 1 or kind is int:
        return None
    if kind is complex:
        return NumberForm(kind) if all(value.real % 1 == 0 and value.imag % 1 == 0 for value in values) else None
    return NumberForm(kind) if numpy_content(kind) is int else None
