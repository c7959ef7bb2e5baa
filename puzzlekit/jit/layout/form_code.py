"""Emits the code that thaws a plain value into a user's state, and freezes a state again. See `forms.py`.

The lists and sets of a thawed state are read-only, because in Python other states may share them. A *site* is
the point in the code that creates a list. All lists from one site hold items of one type, so each form has its own.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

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
    may_be_equal,
)
from puzzlekit.jit.lowering import floats, instances, integers, numbers, operators, sequences, sets
from puzzlekit.jit.lowering.builder import Builder, CannotCompile
from puzzlekit.jit.lowering.lookups import OTHER_SHAPE, apply
from puzzlekit.jit.lowering.primitives import primitive, python_kind
from puzzlekit.jit.lowering.shapes import parts
from puzzlekit.jit.prelude.arrays import ArrayModel, BytearrayModel, BytesModel, array_model
from puzzlekit.jit.prelude.dicts import DictModel
from puzzlekit.jit.prelude.objects import claim, mapped
from puzzlekit.jit.values.abstract import NONE, STATE_SITE, Atom, Const, Lazy, Tup, Unusable, Value, kind_of, tuple_of

_ODD_STATE = "has a state whose shape differs from that of the others"
_CLAIMS = 0, 1  # marks the site of the list of claimed containers. No code object has the id 0.
_MOST_UNROLLED = 16  # items that are converted without a loop


@contextmanager
def _at(b: Builder, site: Any) -> Iterator[None]:
    outer = b.site
    b.site = site
    try:
        yield
    finally:
        b.site = outer


def _each(b: Builder, items: Value, convert: Callable[[Value], Value], form: Form) -> Value:
    """Return a sequence of the converted items."""
    known = sequences.static_items(b, items)
    if known is not None and len(known) <= _MOST_UNROLLED:
        return Tup(tuple(map(convert, known)))
    with _at(b, ((id(form), 0), *b.site)):
        return b.call(mapped, Const(primitive(lambda _, item: convert(item))), items)


def _state_list(b: Builder, items: Value, kind: type, form: Form, index: int = 0) -> Value:
    with _at(b, (*STATE_SITE, (id(form), index))):
        return sequences.make_list(b, items, kind)


def _thawed(b: Builder, form: Form, plain: Value) -> Value:
    match form:
        case NumberForm(kind) if kind is complex:
            return Tup(tuple(floats.to_float(b, part) for part in parts(b, plain, tuple, 2)), complex)
        case NumberForm(kind):
            return Tup((plain,), kind)
        case ItemsForm(kind, item):
            items = plain if item == PLAIN else _each(b, plain, lambda part: _thawed(b, item, part), form)
            return sequences.frozen(b, items) if kind is tuple else _state_list(b, items, kind, form)
        case PartsForm(kind, forms):
            thawed = tuple(_thawed_parts(b, forms, plain))
            return _state_list(b, Tup(thawed), list, form) if kind is list else Tup(thawed, kind)
        case SetForm():
            members = sets.snapshot(b, plain)
            with _at(b, (*STATE_SITE, (id(form), 0))):
                return sets.mutable(b, members.register, members.members)
        case BytesForm(kind) if kind is bytes:
            return Tup((plain,), BytesModel)
        case BytesForm():
            return Tup((_state_list(b, plain, list, form),), BytearrayModel)
        case ArrayForm(shape, dtype):
            return Tup((_state_list(b, plain, list, form), Const(0)), array_model(shape, dtype))
        case DictForm(keys, values_form):
            listed, values = parts(b, plain, tuple, 2) if keys is None else (Const(keys), plain)
            columns = listed, _thawed(b, values_form, values)
            lists = [_state_list(b, column, list, form, index) for index, column in enumerate(columns)]
            return Tup((*lists, NONE), DictModel)
        case InstanceForm():
            contents = dict(zip(form.names, _thawed_parts(b, form.parts, plain), strict=True))
            with _at(b, (*STATE_SITE, (id(form), 0))):
                return instances.new_instance(b, form.kind, contents)
    return plain


def _thawed_parts(b: Builder, forms: Sequence[Form], plain: Value) -> list[Value]:
    return [_thawed(b, *pair) for pair in zip(forms, parts(b, plain, tuple, len(forms)), strict=True)]


def thawed_state(b: Builder, form: StateForm, plain: Value) -> Value:
    key, _, payload = (plain, NONE, NONE) if form.key_parts is None else parts(b, plain, tuple, 3)
    if form.odd_states:
        number, key = parts(b, key, tuple, 2)
        integers.require(b, integers.compare(b, "eq", number, Const(0)), _ODD_STATE)
    if form.key_parts is not None:
        payload_parts = len(form.root.inner()) - form.key_parts
        key = Tup((*parts(b, key, tuple, form.key_parts), *parts(b, payload, tuple, payload_parts)))
    return _thawed(b, form.root, key)


def _frozen_in_python(form: Form, value: Any) -> Any:
    return form.freeze(value, set())


class _Freezer:
    """Freezes one state. Each container may occur in it only once."""

    def __init__(self, b: Builder) -> None:
        self._b = b
        with _at(b, (_CLAIMS, *b.site)):
            self._claimed = sequences.from_items(b, [], list)

    def frozen(self, form: Form, value: Value) -> Value:
        b = self._b
        if isinstance(value, Unusable):
            raise CannotCompile(value.reason)
        if form == PLAIN:
            return value
        if isinstance(form, NumberForm) and python_kind(b, value) is form.kind:
            if form.kind is not complex:
                return numbers.unboxed(b, value)
            return Tup(tuple(floats.whole(b, part) for part in numbers.complex_parts(b, value)))
        if isinstance(value, Const | Atom | Lazy):
            return apply(b, _frozen_in_python, Const(form), value, only_reads=True)
        kind = {SetForm: set, DictForm: dict}.get(type(form)) or form.kind  # type: ignore[attr-defined]
        if python_kind(b, value) is not kind:
            raise CannotCompile(OTHER_SHAPE)
        if operators.is_mutable(b, value) and kind is not bytes:
            b.call(claim, self._claimed, value)
        return self._frozen_container(form, value)

    def _frozen_container(self, form: Form, value: Value) -> Value:
        b = self._b
        match form:
            case ItemsForm(_, item) if item == PLAIN:
                return sequences.frozen(b, value)
            case ItemsForm(_, item):
                return sequences.frozen(b, _each(b, value, lambda part: self.frozen(item, part), form))
            case PartsForm(kind, forms):
                items = sequences.static_items(b, value)
                values = parts(b, sequences.view(b, value) if items is None else b.resolved(value), kind, len(forms))
                return tuple_of(map(self.frozen, forms, values))
            case DictForm(keys, values_form):
                assert isinstance(value, Tup)
                listed, column = (sequences.frozen(b, part) for part in value.items[:2])
                if keys is None:
                    return Tup((listed, self.frozen(values_form, column)))
                integers.require(
                    b, operators.condition(b, operators.compare(b, "eq", listed, Const(keys))), OTHER_SHAPE
                )
                return self.frozen(values_form, column)
            case BytesForm():
                assert isinstance(value, Tup)
                return sequences.frozen(b, value.items[0])
            case ArrayForm(shape, dtype):
                if kind_of(value) is not array_model(shape, dtype):
                    raise CannotCompile(OTHER_SHAPE)
                return sequences.frozen(b, b.call(ArrayModel.numbers, value))
            case InstanceForm():
                assert instances.is_instance(value)
                return tuple_of(map(self.frozen, form.parts, self._attributes(form, value)))
        return b.call(frozenset, value)

    def _attributes(self, form: InstanceForm, instance: Tup) -> list[Value]:
        b = self._b
        for name, box in instances.boxes_of(instance).items():
            if name not in form.names:
                is_unset = integers.compare(b, "eq", sequences.length(b, box), Const(0))
                integers.require(b, is_unset, f"gives a state the attribute `{name}`, which the sampled states lack")
        values = []
        for name in form.names:
            value = instances.own_attribute(b, instance, name)
            if value is None:
                raise CannotCompile(f"makes a state without the attribute `{name}`")
            values.append(value)
        return values


def frozen_state(b: Builder, form: StateForm, state: Value) -> Value:
    kind = python_kind(b, state)
    for odd in form.odd_states:
        if kind is None or may_be_equal(type(odd), kind):
            is_odd = operators.condition(b, operators.compare(b, "eq", state, Const(odd)))
            integers.require(b, operators.negation(b, is_odd), _ODD_STATE)
    key = _Freezer(b).frozen(form.root, state)
    payload: Value = NONE
    if form.key_parts is not None:
        values = parts(b, key, tuple, len(form.root.inner()))
        key, payload = Tup(tuple(values[: form.key_parts])), Tup(tuple(values[form.key_parts :]))
    if form.odd_states:
        key = Tup((Const(0), key))
    return key if form.key_parts is None else Tup((key, Const(0), payload))
