"""Writes the form of states as plain tuples for a saved search, and reads it back.

Classes are saved by name, and the attributes that states leave out are saved without their values. Both are found again
in the states that the resuming search has sampled. The tags and the order of the items are a stored format.
"""

from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from puzzlekit.jit.layout.fields import Unpackable
from puzzlekit.jit.layout.form_inference import contents_of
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
from puzzlekit.jit.values.equality import equality_of
from puzzlekit.jit.values.objects import LeftOut, Role, attributes_by_name
from puzzlekit.support.object_graph import walk

_BUILT_IN = (tuple, list, deque, bytes, bytearray, complex)
_EXAMINED_STATES = 200


def describe_form(form: StateForm) -> tuple[Any, ...]:
    return _describe(form.root), form.odd_states, form.filler if form.odd_states else None


def _describe(form: Form) -> tuple[Any, ...]:
    match form:
        case NumberForm(kind):
            return "number", kind.__qualname__
        case ItemsForm(kind, item):
            return "items", kind.__qualname__, _describe(item)
        case PartsForm(kind, parts):
            return "parts", kind.__qualname__, tuple(map(_describe, parts))
        case SetForm():
            return ("set",)
        case BytesForm(kind):
            return "bytes", kind.__qualname__
        case ArrayForm(shape, dtype):
            return "array", shape, dtype.str
        case DictForm(keys, values):
            return "dict", keys, _describe(values)
        case InstanceForm(kind, names, parts, compared, is_by_attributes, left_out):
            roles = tuple((name, left.role.name) for name, left in left_out.items())
            return "instance", kind.__qualname__, names, tuple(map(_describe, parts)), compared, is_by_attributes, roles
    return ("plain",)


class FormReader:
    """Reads the result of `describe_form`. Raises Unpackable if these sampled states lack one of its classes."""

    def __init__(self, states: Sequence[Any]) -> None:
        self._examples: dict[str, list[Any]] = {}
        for state in states[:_EXAMINED_STATES]:
            for value, _ in walk([state], contents_of).values():
                self._examples.setdefault(type(value).__qualname__, []).append(value)

    def state_form(self, description: Sequence[Any]) -> StateForm:
        root, odd_states, filler = description
        return StateForm(self._form(root), odd_states, filler)

    def _class(self, name: str) -> type:
        if built_in := next((kind for kind in _BUILT_IN if kind.__qualname__ == name), None):
            return built_in
        if name not in self._examples:
            raise Unpackable(f"its saved search has states that hold a {name}, and its own states do not")
        return type(self._examples[name][0])

    def _left_out(self, kind: str, name: str, role: str) -> LeftOut:
        rows = map(attributes_by_name, self._examples[kind])
        value = next((row[name] for row in rows if name in row), None)
        is_cache = name in equality_of(self._examples[kind][0]).caches
        return LeftOut(Role[role], None if is_cache else value)

    def _form(self, description: Sequence[Any]) -> Form:
        match description:
            case "number", kind:
                return NumberForm(self._class(kind))
            case "items", kind, item:
                return ItemsForm(self._class(kind), self._form(item))
            case "parts", kind, parts:
                return PartsForm(self._class(kind), tuple(map(self._form, parts)))
            case ("set",):
                return SetForm()
            case "bytes", kind:
                return BytesForm(self._class(kind))
            case "array", shape, dtype:
                return ArrayForm(shape, np.dtype(dtype))
            case "dict", keys, values:
                return DictForm(keys, self._form(values))
            case "instance", kind, names, parts, compared, is_by_attributes, roles:
                found = self._class(kind)
                left_out = {name: self._left_out(kind, name, role) for name, role in roles}
                return InstanceForm(found, names, tuple(map(self._form, parts)), compared, is_by_attributes, left_out)
        return PLAIN
