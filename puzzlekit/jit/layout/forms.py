"""Converts between a user's states and *plain* values, which are what the fields of a layout can pack.

A plain value is made of tuples, frozensets, strings, integers and other hashable values. A *form* describes one part
of a state: it can *freeze* that part into a plain value, and *thaw* the plain value again. `form_code.py` does the same
in machine code.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from puzzlekit.frontends.records import has_parts, make, numpy_content, parts_of
from puzzlekit.frontends.traits import is_hashable, is_same_data
from puzzlekit.jit.layout.fields import LayoutField, LayoutOverflow
from puzzlekit.jit.values.objects import LeftOut, Role, attributes_by_name, rebuilt

FORM = (-2,)  # the path that a LayoutOverflow names if the form does not fit. No field has this path.


def _require(fits: bool) -> None:
    if not fits:
        raise LayoutOverflow(FORM)


def _claim(value: Any, kind: type, claimed: set[int]) -> None:
    """Thawing makes a new container for each place, so a state may not hold the same one twice."""
    _require(type(value) is kind and id(value) not in claimed)
    if kind is not bytes and not has_parts(kind):
        claimed.add(id(value))


@attrs.frozen
class Form:
    """The form of a value that is plain already."""

    def freeze(self, value: Any, claimed: set[int]) -> Any:
        """Raises LayoutOverflow if the value has another form. `claimed` gathers the ids of mutable containers."""
        _require(is_hashable(value))
        return value

    def thaw(self, plain: Any) -> Any:
        return plain

    def inner(self) -> Sequence["Form"]:
        return ()

    def keeps_equality(self) -> bool:
        """Whether equal values are certain to freeze to equal plain values."""
        return all(form.keeps_equality() for form in self.inner())

    def forms(self) -> Iterator["Form"]:
        yield self
        for form in self.inner():
            yield from form.forms()


PLAIN = Form()


@attrs.frozen
class NumberForm(Form):
    """A complex number with whole parts, as two integers, or one of numpy's integers.

    It takes an equal number of another type too, such as the 0 from which a walk on complex numbers starts.
    """

    kind: Any

    def freeze(self, value: Any, claimed: set[int]) -> Any:
        _require(type(value) in (int, self.kind) or numpy_content(type(value)) is int)
        if self.kind is not complex:
            return int(value)
        _require(value.real % 1 == 0 and value.imag % 1 == 0)
        return int(value.real), int(value.imag)

    def thaw(self, plain: Any) -> Any:
        return complex(*plain) if self.kind is complex else self.kind(plain)


@attrs.frozen
class ItemsForm(Form):
    """A tuple, list or deque whose items all have one form."""

    kind: type
    item: Form

    def freeze(self, value: Any, claimed: set[int]) -> Any:
        _claim(value, self.kind, claimed)
        _require(self.kind is not deque or value.maxlen is None)
        if self.item == PLAIN:
            return PLAIN.freeze(tuple(value), claimed)
        return tuple([self.item.freeze(item, claimed) for item in value])

    def thaw(self, plain: Any) -> Any:
        return self.kind(plain if self.item == PLAIN else map(self.item.thaw, plain))

    def inner(self) -> Sequence[Form]:
        return (self.item,)


@attrs.frozen
class PartsForm(Form):
    """A record, or a tuple or list of fixed length, with a form for each part."""

    kind: type
    parts: tuple[Form, ...]

    def freeze(self, value: Any, claimed: set[int]) -> Any:
        _claim(value, self.kind, claimed)
        values = value if self.kind is list else parts_of(value)
        _require(len(values) == len(self.parts))
        return tuple([form.freeze(part, claimed) for form, part in zip(self.parts, values, strict=True)])

    def thaw(self, plain: Any) -> Any:
        values = [form.thaw(part) for form, part in zip(self.parts, plain, strict=True)]
        return values if self.kind is list else make(self.kind, *values)

    def inner(self) -> Sequence[Form]:
        return self.parts


@attrs.frozen
class SetForm(Form):
    def freeze(self, value: Any, claimed: set[int]) -> Any:
        _claim(value, set, claimed)
        return frozenset(value)

    def thaw(self, plain: Any) -> Any:
        return set(plain)


@attrs.frozen
class BytesForm(Form):
    kind: type  # bytes or bytearray

    def freeze(self, value: Any, claimed: set[int]) -> Any:
        _claim(value, self.kind, claimed)
        return tuple(value)

    def thaw(self, plain: Any) -> Any:
        return self.kind(plain)


@attrs.frozen
class ArrayForm(Form):
    """A numpy array of numbers, as the tuple of its cells."""

    shape: tuple[int, ...]
    dtype: Any
    kind = np.ndarray

    def freeze(self, value: Any, claimed: set[int]) -> Any:
        _claim(value, np.ndarray, claimed)
        _require(value.shape == self.shape and value.dtype == self.dtype)
        return tuple(value.ravel().tolist())

    def thaw(self, plain: Any) -> Any:
        return np.array(plain, self.dtype).reshape(self.shape)


@attrs.frozen
class DictForm(Form):
    """A dict, as the tuple of its keys and that of its values. The keys are left out if they are always the same."""

    keys: tuple[Any, ...] | None
    values: Form

    def freeze(self, value: Any, claimed: set[int]) -> Any:
        _claim(value, dict, claimed)
        _require(self.keys is None or is_same_data(tuple(value), self.keys))
        values = self.values.freeze(tuple(value.values()), claimed)
        return (tuple(value), values) if self.keys is None else values

    def thaw(self, plain: Any) -> Any:
        keys, values = plain if self.keys is None else (self.keys, plain)
        return dict(zip(keys, self.values.thaw(values), strict=True))

    def inner(self) -> Sequence[Form]:
        return (self.values,)

    def keeps_equality(self) -> bool:
        return self.keys is not None and super().keeps_equality()  # equal dicts may differ in their order


@attrs.frozen
class InstanceForm(Form):
    """An instance of an ordinary class, as a tuple of the attributes `names`.

    Attributes:
        compared: how many of the names, from the first on, `__eq__` or `__hash__` may depend on.
        is_by_attributes: whether instances are equal exactly when those attributes are.
        left_out: the other attributes.
    """

    kind: type
    names: tuple[str, ...]
    parts: tuple[Form, ...]
    compared: int
    is_by_attributes: bool
    left_out: dict[str, LeftOut] = attrs.field(eq=False)

    def freeze(self, value: Any, claimed: set[int]) -> Any:
        _claim(value, self.kind, claimed)
        found = attributes_by_name(value)
        _require(found.keys() - self.left_out.keys() == set(self.names))
        for name, left in self.left_out.items():
            _require(left.role is Role.IGNORED or (name in found and is_same_data(found[name], left.value)))
        return tuple([form.freeze(found[name], claimed) for name, form in zip(self.names, self.parts, strict=True)])

    def thaw(self, plain: Any) -> Any:
        values = [form.thaw(part) for form, part in zip(self.parts, plain, strict=True)]
        left_out = [left.value for left in self.left_out.values()]
        return rebuilt(self.kind, (*self.names, *self.left_out), *values, *left_out)

    def inner(self) -> Sequence[Form]:
        return self.parts

    def keeps_equality(self) -> bool:
        return self.compared == len(self.names) and self.key_keeps_equality()

    def key_keeps_equality(self) -> bool:
        return self.is_by_attributes and all(form.keeps_equality() for form in self.parts[: self.compared])


@attrs.frozen
class StateForm:
    """The form of whole states. A state freezes into a *key*, which tells states apart, and a *payload*.

    The payload has the attributes that the code needs and that `__eq__` ignores, such as the value beside a key.

    Attributes:
        odd_states: the few states that lack the form, such as a made-up start. Python always expands these. If there
            are any, the key begins with a number: 0 for the usual form, or the odd state's position plus 1.
        filler: a frozen state of the usual form, which fills the rest of an odd state's key and payload.
    """

    root: Form
    odd_states: tuple[Any, ...] = ()
    filler: Any = None

    @property
    def key_parts(self) -> int | None:
        """How many of the root's parts make up the key, or None if there is no payload."""
        root = self.root
        return root.compared if isinstance(root, InstanceForm) and root.compared < len(root.names) else None

    def keeps_equality(self) -> bool:
        """Whether equal states are certain to have the same key."""
        root = self.root
        return root.key_keeps_equality() if isinstance(root, InstanceForm) else root.keeps_equality()

    def freeze(self, state: Any) -> tuple[Any, Any]:
        number = self.odd_number(state)
        plain = self.filler if number else self.root.freeze(state, set())
        key, payload = (plain, ()) if self.key_parts is None else (plain[: self.key_parts], plain[self.key_parts :])
        return ((number, key) if self.odd_states else key), payload

    def odd_number(self, state: Any) -> int:
        for number, odd in enumerate(self.odd_states, 1):
            if hash(odd) == hash(state) and may_be_equal(type(odd), type(state)) and odd == state:
                return number
        return 0

    def thaw(self, key: Any, payload: Any) -> Any:
        number, key = key if self.odd_states else (0, key)
        if number:
            return self.odd_states[number - 1]
        return self.root.thaw(key if self.key_parts is None else key + payload)


def may_be_equal(first: type, second: type) -> bool:
    """Whether to compare states of these types. An `__eq__` of a user's may fail on a state of another class."""
    return first is second or all(issubclass(kind, tuple | int | float | complex) for kind in (first, second))


@attrs.define(eq=False)
class ConvertedField(LayoutField):
    """The layout of states that need a form. `plain` packs their keys or, with a payload, (key, padding, payload).

    The padding is 0, and makes the payload begin at a new word. The words before it are the `key_words`.
    """

    form: StateForm
    plain: LayoutField
    key_words: int

    @property
    def width(self) -> int:
        return self.plain.width

    def inner(self) -> Sequence[LayoutField]:
        return [self.plain]

    def pack(self, value: Any) -> int:
        key, payload = self.form.freeze(value)
        return self.plain.pack(key if self.form.key_parts is None else (key, 0, payload))

    def unpack(self, bits: int) -> Any:
        return self.thaw(self.plain.unpack(bits))

    def thaw(self, plain: Any) -> Any:
        return self.form.thaw(plain, ()) if self.form.key_parts is None else self.form.thaw(plain[0], plain[2])


def plain_layout(layout: LayoutField) -> LayoutField:
    return layout.plain if isinstance(layout, ConvertedField) else layout


def attributes_left_out(layout: LayoutField) -> dict[type, dict[str, LeftOut]]:
    """Return the ordinary classes whose instances the layout takes apart, each with the attributes that it omits."""
    forms = layout.form.root.forms() if isinstance(layout, ConvertedField) else ()
    return {form.kind: form.left_out for form in forms if isinstance(form, InstanceForm)}


def key_words(layout: LayoutField) -> int:
    """Return how many words, from the first on, tell packed states apart."""
    return layout.key_words if isinstance(layout, ConvertedField) else layout.words


def reason_not_to_count(layout: LayoutField, *, compares_keys: bool) -> str | None:
    """Say why a search might take two equal states for different ones, or return None if it cannot.

    Such a search still finds a shortest solution. `compares_keys` says whether it ignores the payload of a state.
    """
    if not isinstance(layout, ConvertedField):
        return None
    if not layout.form.keeps_equality():
        return "its states are not simply equal when their attributes are"
    return None if compares_keys or layout.form.key_parts is None else "its states hold more than is compared"
