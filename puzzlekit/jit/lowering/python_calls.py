"""The fallback for an operation that machine code has no exact model of: a table that is keyed by whole values."""

from collections.abc import Callable
from typing import Any

from puzzlekit.frontends.records import has_parts
from puzzlekit.jit.lowering import instances, sequences, sets
from puzzlekit.jit.lowering.builder import Builder, CannotCompile
from puzzlekit.jit.lowering.lookups import apply, depends_on_order
from puzzlekit.jit.lowering.shapes import SET_ORDER
from puzzlekit.jit.values.abstract import (
    Atom,
    Const,
    Lazy,
    MemoryList,
    MutableSet,
    Slice,
    StaticList,
    Tup,
    Unusable,
    Value,
    Vec,
    kind_of,
    leaves_of,
    operation_of,
)
from puzzlekit.jit.values.domains import Surprise
from puzzlekit.jit.values.objects import rebuilt


def immutable_copy(b: Builder, value: Value) -> Value:
    """Return the value with its lists and sets replaced by immutable copies, which can be the keys of a table."""
    content = b.resolved(value)
    if isinstance(content, MutableSet):
        return sets.snapshot(b, content)
    if isinstance(content, StaticList) and content.kind is list:
        return apply(b, list, Tup(tuple(immutable_copy(b, item) for item in content.items)), is_total=True)
    if isinstance(content, MemoryList) and content.kind is list:
        return sequences.frozen(b, content, list)
    if instances.is_instance(content):
        return _rebuilt(b, content)
    if isinstance(content, Tup) and getattr(content.kind, "imitates", None) is bytes:
        return apply(b, bytes, content.items[0], is_total=True)
    if isinstance(content, Tup) and content.kind is Slice:
        return apply(b, slice, *content.items, is_total=True)
    if isinstance(content, Tup) and has_parts(content.kind):
        items = tuple(immutable_copy(b, item) for item in content.items)
        return content if items == content.items else Tup(items, content.kind)
    return content


def _rebuilt(b: Builder, instance: Tup) -> Value:
    kind: Any = instances.class_of(instance)
    if kind.__eq__ is object.__eq__:
        return Unusable(f"passes a {kind.__name__}, which is compared by identity, to code that does not compile")
    values: dict[str, Value] = {
        name: Const(left.value) for name, left in instances.left_out_attributes(b, kind).items()
    }
    values |= {name: immutable_copy(b, value) for name, value in instances.boxed_attributes(b, instance).items()}
    return apply(b, rebuilt, Const(kind), Const(tuple(values)), *values.values(), is_total=True)


def holds_own_container(b: Builder, value: Value) -> bool:
    """Whether the value is or holds a list or set that lives in machine code, so that Python gets only a copy."""
    content = b.resolved(value)
    if isinstance(content, Tup):
        return any(holds_own_container(b, item) for item in content.items)
    if isinstance(content, Vec):
        return holds_own_container(b, content.item)
    return isinstance(content, StaticList | MemoryList | MutableSet)


def in_python(b: Builder, function: Callable[..., Any], *values: Value, is_orderless: bool = True) -> Value:
    """Apply the function through a table, to values of any size.

    `is_orderless` says that the result does not depend on the iteration order of any set among the values.
    """
    copied = tuple(position for position, value in enumerate(values) if holds_own_container(b, value))
    operands = [immutable_copy(b, value) for value in values]
    if any(isinstance(leaf, Vec) and leaf.unordered for leaf in leaves_of(*operands)):
        raise CannotCompile(SET_ORDER)
    if not is_orderless and depends_on_order(*operands):
        raise CannotCompile(SET_ORDER)
    return apply(b, function, *operands, copied=copied)


def _of_kind(value: Any, kind: type, operation: Any) -> Any:
    if type(value) is not kind:
        raise Surprise(operation, value)
    return value


def with_type_guard(b: Builder, value: Value) -> Value:
    """Return the value, with a guard that it has the type of its examples."""
    if not isinstance(value, Atom | Lazy):
        return value
    return apply(b, _of_kind, value, Const(kind_of(value)), operation_of(value), only_reads=True)
