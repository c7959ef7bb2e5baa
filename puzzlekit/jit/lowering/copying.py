"""What the models of `copy.copy` and `copy.deepcopy` need to know and do at compile time."""

from typing import Any

from puzzlekit.frontends import traits
from puzzlekit.frontends.records import has_parts
from puzzlekit.jit.lowering import instances
from puzzlekit.jit.lowering.builder import Builder, CannotCompile
from puzzlekit.jit.lowering.lookups import apply
from puzzlekit.jit.runtime.mutation_guard import Unmodelled
from puzzlekit.jit.values import abstract
from puzzlekit.jit.values.abstract import (
    KEEP,
    NONE,
    Atom,
    BitSet,
    Bool,
    Const,
    Float,
    Int,
    Lazy,
    ListRef,
    MemoryList,
    ModelObject,
    MutableSet,
    StaticList,
    Tup,
    Value,
    Vec,
    pick_examples,
    successful,
)
from puzzlekit.jit.values.objects import attributes_by_name, is_copied_by_attributes

SHARED_CONTAINER = "holds the same list or object twice, in a state or in something that it copies"


def _require_immutable(value: Any) -> None:
    if traits.holds_mutable(value):
        raise Unmodelled(f"copies a {type(value).__name__}, where the sampled states had an immutable value")


def _is_immutable(b: Builder, value: Value) -> bool:
    match value:
        case Const():
            return traits.is_immutable(value.value)
        case Atom():
            return value.domain.promise_if_all(traits.is_immutable, successful(value.examples))
        case Lazy() if all(map(traits.is_immutable, successful(value.examples))):
            apply(b, _require_immutable, value, only_reads=True)
            return True
        case Tup():
            return has_parts(value.kind) and all(_is_immutable(b, item) for item in value.items)
        case Vec():
            return value.kind is not list and _is_immutable(b, value.item)
        case BitSet():
            return value.kind is frozenset
    return value is KEEP or isinstance(value, Int | Bool | Float)


def is_immutable(b: Builder, value: Value) -> Value:
    """Whether nothing in the value can change, so that it serves as its own copy."""
    return Const(_is_immutable(b, value))


def _container_of(value: Value) -> Value:
    """Return the list whose identity is that of an instance or a dict. Any other value is returned as it is."""
    return value.items[0] if isinstance(value, Tup) and issubclass(value.kind, ModelObject) else value


def is_of_state(b: Builder, value: Value) -> Value:
    """Whether the value is certain to be a mutable part of the state that the call was given."""
    content = b.resolved(_container_of(value))
    sites = {content.site} if isinstance(content, StaticList) else getattr(content, "sites", set())
    return Const(bool(sites) and all(map(abstract.is_of_state, sites)))


def address_unless_claimed(b: Builder, claimed: ListRef, value: Value) -> Value:
    """End the path if the compiler knows that the container is claimed twice. Return its address, if it has one."""
    container = _container_of(value)
    if isinstance(container, ListRef | Const):
        key = "claimed", claimed.key, container.key if isinstance(container, ListRef) else id(container.value)
        if key in b.path.cache:
            raise CannotCompile(SHARED_CONTAINER)
        b.path.cache[key] = True
    content = b.resolved(container)
    if not isinstance(content, MemoryList | MutableSet):
        return NONE
    return Int(b.emit(f"ptrtoint ptr {content.address} to i64"), 1 << 8, abstract.INT64_MAX, pick_examples([1 << 8]))


def copied(b: Builder, original: Value, copy_part: Value) -> Value:
    """Return a new instance of the original's class, with the result of `copy_part` for each attribute."""
    if instances.is_instance(original):
        kind, parts = instances.class_of(original), instances.boxed_attributes(b, original)
    elif isinstance(original, Const):
        kind = type(original.value)
        parts = {name: Const(part, original.origins) for name, part in attributes_by_name(original.value).items()}
    else:
        raise CannotCompile("copies a value whose type varies")
    if not is_copied_by_attributes(kind):
        raise CannotCompile(f"copies a {kind.__name__}, which has its own way of being pickled")
    instance = instances.new_instance(b, kind)
    for index, (name, part) in enumerate(parts.items()):
        if name not in instances.left_out_attributes(b, kind):
            with instances.site_of_part(b, index):
                part = b.call(copy_part, part)
        instances.set_attribute(b, instance, name, part)
    return instance
