"""Creates, reads and changes instances of ordinary classes. `values/objects.py` says how they are represented."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeGuard

import attrs

from puzzlekit.frontends import bytecode
from puzzlekit.frontends.records import ABSENT, class_member
from puzzlekit.frontends.traits import is_same_data
from puzzlekit.jit.lowering import integers, sequences
from puzzlekit.jit.lowering.builder import Builder, CannotCompile, RestartPass
from puzzlekit.jit.values.abstract import (
    AttributesNeeded,
    Const,
    Ignored,
    ListRef,
    ModelObject,
    StaticList,
    Tup,
    Value,
)
from puzzlekit.jit.values.objects import InstanceModel, LeftOut, Role, instance_model

_IDENTITY = "<identity>"  # the box of a class that has no attributes, as `is` compares the first boxes
_LINK = "link"  # in a path's cache, with the name of an attribute


class Super(ModelObject):
    """The result of `super(start, instance)`."""

    fields = ("<start>", "<instance>")
    imitates = super


def is_instance(value: Value) -> TypeGuard[Tup]:
    return isinstance(value, Tup) and issubclass(value.kind, InstanceModel)


def class_of(instance: Tup) -> type:
    assert issubclass(instance.kind, InstanceModel)
    return instance.kind.imitates


def boxes_of(instance: Tup) -> dict[str, Value]:
    assert issubclass(instance.kind, InstanceModel)
    return dict(zip(instance.kind.fields, instance.items, strict=True))


def left_out_attributes(b: Builder, kind: type) -> Mapping[str, LeftOut]:
    """Return the attributes that packed states leave out. No instance of the class has a box for them."""
    return b.context.state_attributes.get(kind, {})


def ignored_in(b: Builder, value: Value) -> Ignored | None:
    """Return an instance's ignored attributes as one value, or None if it has none or is no instance."""
    if not is_instance(value):
        return None
    kind = class_of(value)
    sources = {(kind, name) for name, left in left_out_attributes(b, kind).items() if left.role is Role.IGNORED}
    return Ignored(frozenset(sources)) if sources else None


@contextmanager
def site_of_part(b: Builder, index: int) -> Iterator[None]:
    """Give the lists that are created in this block a site of their own, so that their items may have any type."""
    site = b.site
    b.site = (*site, (0, index))
    try:
        yield
    finally:
        b.site = site


def _assigned_by_constructors(kind: type) -> dict[str, None]:
    names: dict[str, None] = dict.fromkeys(getattr(kind, "__dataclass_fields__", ()))
    for base in kind.__mro__:
        code = getattr(vars(base).get("__init__"), "__code__", None)
        if code and not isinstance(listed := bytecode.listing(code), str):
            names.update({argument: None for name, argument in listed.steps if name == "store_attribute"})
    return names


def _box_names(b: Builder, kind: type) -> dict[str, None]:
    """Return the attributes that instances of the class are known to get. More may be added, and the pass restarted."""
    known = b.feedback.attribute_names
    if kind not in known:
        known[kind] = _assigned_by_constructors(kind)
    return known[kind]


def _require_boxes(b: Builder, kind: type, names: list[str]) -> None:
    known = _box_names(b, kind)
    if not known.keys() >= set(names):
        known.update(dict.fromkeys(names))
        b.context.items.clear()
        raise RestartPass


def new_instance(b: Builder, kind: type, contents: Mapping[str, Value] | None = None) -> Tup:
    """Create an instance with these attributes."""
    contents = contents or {}
    _require_boxes(b, kind, list(contents))
    names = tuple(name for name in _box_names(b, kind) if name not in left_out_attributes(b, kind)) or (_IDENTITY,)
    boxes = []
    for index, name in enumerate(names):
        with site_of_part(b, index):
            boxes.append(sequences.from_items(b, [contents[name]] if name in contents else [], list))
    return Tup(tuple(boxes), instance_model(kind, names))


def own_attribute(b: Builder, instance: Tup, name: str) -> Value | None:
    """Return what the instance itself holds under this name, or None if it is certain to hold nothing."""
    kind = class_of(instance)
    if left_out := left_out_attributes(b, kind).get(name):
        if left_out.role is Role.FIXED:
            return Const(left_out.value)
        return _latest_link(b, instance, name) or Ignored(frozenset({(kind, name)}))
    box = boxes_of(instance).get(name)
    if box is None:
        return None
    content = b.resolved(box)
    if isinstance(content, StaticList):
        return content.items[0] if content.items else None
    _require_set(b, box, name)
    return sequences.get_item(b, box, Const(0))


def note_link(b: Builder, owner: Value, name: str, value: Value) -> None:
    """Record a store that is dropped. If it links two instances, the code may read it back, as in `if self.parent`.

    Any other store under this name ends the earlier link, as its owner may be the same instance.
    """
    b.path.cache[_LINK, name] = (owner, value, b.loops_begun) if is_instance(value) else None


def _latest_link(b: Builder, instance: Tup, name: str) -> Value | None:
    """Return the instance that was just stored in this ignored attribute, or None.

    A later iteration of a loop might store another, so no link outlasts the beginning of a loop.
    """
    owner, value, loops_begun = b.path.cache.get((_LINK, name)) or (None, None, 0)
    return value if owner is instance and loops_begun == b.loops_begun else None


def _require_set(b: Builder, box: Value, name: str) -> None:
    is_set = integers.compare(b, "gt", sequences.length(b, box), Const(0))
    integers.require(b, is_set, f"uses the attribute `{name}`, which some instances of its class lack")


def boxed_attributes(b: Builder, instance: Tup) -> dict[str, Value]:
    """Return the attributes that are set, without those that packed states leave out."""
    values = {name: own_attribute(b, instance, name) for name in boxes_of(instance) if name != _IDENTITY}
    return {name: value for name, value in values.items() if value is not None}


def set_attribute(b: Builder, instance: Tup, name: str, value: Value) -> None:
    """Store the value in the instance itself, whatever descriptors its class has."""
    kind = class_of(instance)
    if left_out := left_out_attributes(b, kind).get(name):
        if left_out.role is Role.FIXED and not (isinstance(value, Const) and is_same_data(value.value, left_out.value)):
            raise AttributesNeeded(frozenset({(kind, name)}))
        note_link(b, instance, name, value)
        return
    if isinstance(value, Ignored):
        raise value.as_error()
    _require_boxes(b, kind, [name])
    box = boxes_of(instance)[name]
    content = b.resolved(box)
    if isinstance(box, ListRef) and isinstance(content, StaticList):
        sequences.require_writable(b, content)
        b.path.slots[box.key] = attrs.evolve(content, items=(value,))
    else:
        _require_set(b, box, name)
        sequences.set_item(b, box, Const(0), value)


def method_of(owner: Value, name: str) -> tuple[Tup, Any]:
    """Return the instance, and the member of its class that is found on the instance or on its `super()`."""
    if is_instance(owner):
        return owner, class_member(class_of(owner), name)
    assert isinstance(owner, Tup)
    start, instance = owner.items
    assert isinstance(start, Const) and is_instance(instance)
    bases = class_of(instance).__mro__
    if start.value not in bases:
        raise CannotCompile("raises TypeError")
    later = bases[bases.index(start.value) + 1 :]
    return instance, next((vars(base)[name] for base in later if name in vars(base)), ABSENT)
