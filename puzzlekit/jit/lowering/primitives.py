"""The operations that the prelude cannot write in Python.

A primitive runs at compile time and emits code. The prelude calls it without its first argument, the builder. Many
primitives return a constant, so a branch on their result is folded and only one side is compiled.
"""

import dataclasses
from abc import ABCMeta
from collections.abc import Callable, Sequence
from types import UnionType
from typing import Any

import attrs

from puzzlekit.frontends.records import ABSENT, class_member, fields_of
from puzzlekit.frontends.traits import is_totally_ordered, orders_by_parts, signature
from puzzlekit.jit.lowering import (
    attributes,
    byte_scans,
    constants,
    copying,
    floats,
    instances,
    integers,
    numbers,
    operators,
    python_calls,
    sequences,
    sets,
)
from puzzlekit.jit.lowering.builder import Builder, CannotCompile
from puzzlekit.jit.lowering.iteration import Positions, SequenceIterator
from puzzlekit.jit.lowering.lookup_misses import FEW_ROWS, cardinality
from puzzlekit.jit.lowering.lookups import apply
from puzzlekit.jit.lowering.shapes import in_memory, item_at, operand, parts
from puzzlekit.jit.values import abstract
from puzzlekit.jit.values.abstract import (
    EXHAUSTED,
    KEEP,
    NONE,
    Atom,
    Bool,
    Const,
    Float,
    Generator,
    Int,
    Lazy,
    MemoryList,
    ModelObject,
    MutableSet,
    StaticList,
    Tup,
    Value,
    Vec,
    examples_of,
    kind_of,
    leaves_of,
    pick_examples,
    successful,
    tuple_of,
)
from puzzlekit.jit.values.objects import is_ordinary_class

_MOST_POOLED = 1 << 15  # values that a member is estimated to take, which is often far more than it does
_MOST_LEAVES_POOLED = 3  # of a value that may have few enough variants to be given a code


@attrs.frozen
class Primitive:
    compile: Callable[..., Value | None]


def primitive(function: Callable[..., Value | None]) -> Any:
    return Primitive(function)


def python_kind(b: Builder, value: Value) -> type | None:
    """Return the value's likely type in Python. For a model, that is the class which it imitates."""
    kind = kind_of(b.resolved(value))
    return getattr(kind, "imitates", None) if kind and issubclass(kind, ModelObject) else kind


@primitive
def require(b: Builder, holds: Value, reason: Const) -> None:
    """Trap unless the condition holds. The reason is a clause, or the class of the error that Python would raise."""
    if isinstance(reason.value, str):
        integers.require(b, operators.condition(b, holds), reason.value)
    else:
        integers.raise_unless(b, operators.condition(b, holds), reason.value)


@primitive
def is_constant(b: Builder, value: Value) -> Value:
    return Const(isinstance(value, Const))


@primitive
def seems(b: Builder, value: Value, kinds: Const) -> Value:
    """Whether the value's likely type is one of these. It is a guess, which the caller must check or not depend on."""
    kind = python_kind(b, value)
    return Const(kind is not None and issubclass(kind, kinds.value))


@primitive
def is_sequence(b: Builder, value: Value) -> Value:
    return Const(sequences.base_kind(b, value) is not None)


@primitive
def type_of(b: Builder, value: Value) -> Value:
    kind = python_kind(b, value)
    if isinstance(value, Const | Atom | Lazy) or not kind:
        return apply(b, type, value)
    return Const(kind)


@primitive
def length(b: Builder, value: Value) -> Value:
    if method := operators.own_method(value, "__len__"):
        return b.call(method, value)
    if abstract.is_small(value) and not (isinstance(value, Tup) and sequences.base_kind(b, value)):
        return apply(b, len, value)
    return sets.size(b, value) if sets.is_set(value) else sequences.length(b, value)


@primitive
def positions(b: Builder, start: Value, stop: Value, step: Value, unordered: Value) -> Value:
    return Tup((start, stop, step, unordered), Positions)


@primitive
def instance(b: Builder, kind: Const, *fields: Value) -> Value:
    """Create an instance of a model class from its fields."""
    return Tup(fields, kind.value)


@primitive
def evolved(b: Builder, record: Value, *changes: Value) -> Value:
    """Return a copy of the record with some fields replaced. Each change is a pair of a name and a value."""
    if instances.is_instance(record) and dataclasses.is_dataclass(instances.class_of(record)):
        fields = dataclasses.fields(instances.class_of(record))
        values = {field.name: attributes.attribute(b, record, field.name) for field in fields if field.init}
        return b.call(instances.class_of(record), **values | _by_name(b, changes))
    kind = kind_of(record)
    names = fields_of(kind) if kind else None
    if not (kind and names):
        raise CannotCompile("replaces fields of an object that is not a named tuple or a simple frozen class")
    values = dict(zip(names, parts(b, record, kind, len(names)), strict=True))
    return b.call(kind, **values | _by_name(b, changes))


def _by_name(b: Builder, pairs: Sequence[Value]) -> dict[str, Value]:
    values = {}
    for pair in pairs:
        name, value = sequences.static_items(b, pair) or ()
        assert isinstance(name, Const)
        values[name.value] = value
    return values


@primitive
def in_python(b: Builder, function: Const, *values: Value) -> Value:
    return python_calls.in_python(b, function.value, *values, is_orderless=False)


@primitive
def get_attribute(b: Builder, owner: Value, name: Value) -> Value:
    if not isinstance(name, Const):
        return python_calls.in_python(b, getattr, owner, name)
    return attributes.attribute(b, owner, name.value)


@primitive
def has_attribute(b: Builder, owner: Value, name: Value) -> Value:
    if not (instances.is_instance(owner) and isinstance(name, Const)):
        return python_calls.in_python(b, hasattr, owner, name)
    if ignored := abstract.ignored_among([instances.own_attribute(b, owner, name.value) or NONE]):
        raise ignored.as_error()
    if instances.own_attribute(b, owner, name.value):
        return Const(True)
    member = class_member(instances.class_of(owner), name.value)
    if member is ABSENT and class_member(instances.class_of(owner), "__getattr__") is ABSENT:
        return Const(False)
    return python_calls.in_python(b, hasattr, owner, name)


@primitive
def assign_attribute(b: Builder, owner: Value, name: Value, value: Value) -> None:
    if not isinstance(name, Const):
        raise CannotCompile("assigns to an attribute whose name varies")
    attributes.assign(b, owner, name.value, value)


@primitive
def store_attribute(b: Builder, owner: Value, name: Value, value: Value) -> None:
    """Like `assign_attribute`, without the class's own `__setattr__`."""
    if not isinstance(name, Const):
        raise CannotCompile("assigns to an attribute whose name varies")
    attributes.store(b, owner, name.value, value)


same_item = primitive(operators.same_item)


@primitive
def model_of(b: Builder, value: Tup) -> Value:
    return Const(value.kind)


@primitive
def has_keys(b: Builder, value: Value) -> Value:
    """Whether the value has `keys`, which is how `dict.update` tells a mapping from a list of pairs."""
    kind = kind_of(b.resolved(value))
    if instances.is_instance(value):
        return Const(hasattr(instances.class_of(value), "keys"))
    if isinstance(value, Const | Atom | Lazy) or not kind or class_member(kind, "__getattr__") is not ABSENT:
        return python_calls.in_python(b, hasattr, value, Const("keys"))
    return Const(class_member(kind, "keys") is not ABSENT)


@primitive
def is_instance_by_type(b: Builder, kinds: Value) -> Value:
    """Whether `isinstance` with these classes looks only at the type. A metaclass may look at the value."""

    def is_by_type(kind: Any) -> bool:
        if isinstance(kind, tuple | UnionType):
            return all(map(is_by_type, kind if isinstance(kind, tuple) else kind.__args__))
        checks = class_member(type, "__instancecheck__"), class_member(ABCMeta, "__instancecheck__")
        return class_member(type(kind), "__instancecheck__") in checks

    return Const(isinstance(kinds, Const) and is_by_type(kinds.value))


@primitive
def is_instance_in_python(b: Builder, value: Value, kinds: Value) -> Value:
    return python_calls.in_python(b, isinstance, value, kinds)


@primitive
def cannot_change(b: Builder, value: Value) -> Value:
    """Whether a model may read this sequence, or call this function, earlier than Python would."""
    if isinstance(value, Const):
        return Const(value.value is None or callable(value.value) or type(value.value) in (tuple, str))
    return Const(kind_of(value) in (tuple, str) and not python_calls.holds_own_container(b, value))


@primitive
def is_iterator(b: Builder, value: Value) -> Value:
    return Const(isinstance(value, Generator) or kind_of(value) is SequenceIterator)


@primitive
def is_resumed(b: Builder) -> Value:
    """Whether an earlier pass found that the generator which the calling model returns is resumed by a second loop."""
    return Const(b.site[:-1] in b.feedback.native)


@primitive
def exhaust(b: Builder, iterator: Value) -> None:
    """Mark a group of `groupby` as used up."""
    if not isinstance(iterator, Generator):
        raise CannotCompile("resumes a group of `groupby` that an earlier loop left unfinished")
    b.path.slots[iterator.status.key] = EXHAUSTED


# Copying

is_immutable, is_of_state = primitive(copying.is_immutable), primitive(copying.is_of_state)
copied, address_unless_claimed = primitive(copying.copied), primitive(copying.address_unless_claimed)
SHARED_CONTAINER = copying.SHARED_CONTAINER


@primitive
def is_ordinary(b: Builder, value: Value) -> Value:
    """Whether the value is an instance of an ordinary class, and either lives in machine code or is a constant."""
    return Const(instances.is_instance(value) or (isinstance(value, Const) and is_ordinary_class(type(value.value))))


@primitive
def is_small(b: Builder, value: Value) -> Value:
    """Whether a lookup on the value needs few entries."""
    return Const(abstract.is_small(value) and len(leaves_of(value)) <= _MOST_LEAVES_POOLED)


def _has_missed(b: Builder) -> bool:
    """Whether a lookup in the calling model has missed too often."""
    return any(site[:-1] == b.site[:-1] for site in b.feedback.native)


@primitive
def takes_many_values(b: Builder, value: Value) -> Value:
    return Const(not isinstance(value, Const) and (cardinality(value) > FEW_ROWS or _has_missed(b)))


# Integers


@primitive
def as_int(b: Builder, value: Value) -> Value:
    return integers.as_int(b, value)


@primitive
def arithmetic(b: Builder, name: Const, x: Value, y: Value) -> Value:
    return integers.arithmetic(b, name.value, x, y)


@primitive
def wrapping(b: Builder, instruction: Const, x: Value, y: Value) -> Value:
    """Apply an LLVM instruction to the low 64 bits of two integers. The result is signed."""
    words = [integers.as_int(b, value) for value in (x, y)]
    operands = [b.resize(word.register, word.type, "i64") if isinstance(word, Int) else operand(word) for word in words]
    register = b.emit(f"{instruction.value} i64 {', '.join(operands)}")
    return Int(
        register, abstract.INT64_MIN, abstract.INT64_MAX, pick_examples([abstract.INT64_MIN, abstract.INT64_MAX])
    )


absolute, count_ones, bit_length = map(primitive, (integers.absolute, integers.count_ones, integers.bit_length))


@primitive
def is_exactly_int(b: Builder, value: Value) -> Value:
    """Whether the value's likely type is int and not bool. Arithmetic on the value checks that guess."""
    return Const(kind_of(value) is int)


# Other numbers

unboxed, whole, to_float = map(primitive, (numbers.unboxed, floats.whole, floats.to_float))
truncated, square_root = map(primitive, (floats.truncated, floats.square_root))


@primitive
def is_real(b: Builder, value: Value) -> Value:
    """Whether the value's likely type is int, bool or float. Arithmetic on the value checks that guess."""
    return Const(floats.is_real(value))


@primitive
def seems_whole(b: Builder, value: Value) -> Value:
    return Const(floats.is_real(value) and floats.seems_whole(value))


@primitive
def absolute_number(b: Builder, value: Value) -> Value:
    """Return `abs` of a float, a complex number or a numpy scalar, or None for any other value."""
    return numbers.absolute(b, value) or NONE


# Sequences


@primitive
def to_tuple(b: Builder, value: Value) -> Value:
    return sequences.frozen(b, value)


@primitive
def to_list(b: Builder, value: Value, kind: Const) -> Value:
    return sequences.make_list(b, value, kind.value)


@primitive
def as_text(b: Builder, letters: Value) -> Value:
    """Return the string of these items, or None unless their examples are single characters."""
    content = b.resolved(letters)
    items = sequences.static_items(b, content) or [sequences.view(b, letters).item]
    examples = [example for item in items for example in successful(examples_of(item))]
    if isinstance(content, StaticList) and not content.items:
        return Const("")
    if not examples or not all(map(b.context.letters.accepts, examples)):
        return NONE
    text = sequences.frozen(b, letters, str)
    return sequences.in_order(b, text) if isinstance(text, Vec) else text


@primitive
def concatenate(b: Builder, *texts: Value) -> Value:
    return sequences.concatenate(b, texts, str)


@primitive
def extend(b: Builder, target: Value, items: Value) -> None:
    sequences.extend(b, target, items)


@primitive
def append(b: Builder, target: Value, item: Value) -> None:
    sequences.extend(b, target, Tup((item,)))


@primitive
def drop(b: Builder, target: Value, first: Const) -> Value:
    return sequences.drop(b, target, first=first.value)


@primitive
def to_memory(b: Builder, target: Value) -> None:
    in_memory(b, target)


@primitive
def matches(b: Builder, value: Value, pattern: Value, first: Value) -> Value:
    """Return a mask of where the pattern occurs at the 64 indices from `first`, or None if that needs a loop."""
    is_letter = isinstance(pattern, Atom) and pattern.domain is b.context.letters
    items = [pattern] if is_letter else sequences.static_items(b, pattern)
    if items is None or isinstance(b.resolved(value), StaticList | Tup):
        return NONE
    return byte_scans.matches(b, sequences.view(b, value), items, first) or NONE


@primitive
def lowest_bit(b: Builder, bits: Int) -> Value:
    """Return the index of the lowest set bit, or -1 if there is none."""
    index = b.intrinsic("cttz.i64", "i64", ("i64", bits.register), ("i1", "false"))
    is_empty = b.emit(f"icmp eq i64 {bits.register}, 0")
    chosen = b.emit(f"select i1 {is_empty}, i64 -1, i64 {index}")
    return Int(chosen, -1, 63, pick_examples(range(3)))


@primitive
def ones(b: Builder, bits: Int) -> Value:
    return Int(b.intrinsic("ctpop.i64", "i64", ("i64", bits.register)), 0, 64, pick_examples(range(3)))


@primitive
def constant_position(b: Builder, value: Value, item: Value) -> Value:
    """Return the item's index in the list, or -1. Return None unless all these values are constants."""
    content = b.resolved(value)
    if not (isinstance(content, StaticList) and all(isinstance(part, Const) for part in (item, *content.items))):
        return NONE
    values = [part.value for part in (*content.items, item)]  # type: ignore[attr-defined]
    index = values.index(values[-1])
    return Const(index if index < len(content.items) else -1)


# The order of sets


@primitive
def is_unordered(b: Builder, value: Value) -> Value:
    return Const(getattr(b.resolved(value), "unordered", False))


def _is_totally_ordered(b: Builder, value: Value) -> bool:
    content = b.resolved(value)
    if isinstance(content, Const):
        return is_totally_ordered(content.value)
    if isinstance(content, Atom):
        return content.domain.promise_if_all(is_totally_ordered, successful(content.examples))
    if isinstance(content, Vec | MemoryList):
        return content.item is KEEP or _is_totally_ordered(b, content.item)
    if isinstance(content, Tup | StaticList):
        is_lexical = isinstance(content, StaticList) or orders_by_parts(content.kind)
        return is_lexical and all(_is_totally_ordered(b, item) for item in content.items)
    return isinstance(content, Int | Bool | Float)


@primitive
def has_total_order(b: Builder, items: Value) -> Value:
    """Whether any two of the sequence's items are certain to be either equal or ordered."""
    return Const(_is_totally_ordered(b, items))


@primitive
def set_unordered(b: Builder, target: Value, unordered: Const) -> None:
    if unordered.value or getattr(b.resolved(target), "unordered", False):
        sequences.mark_unordered(b, target, unordered=unordered.value)


def _in_storage_order(b: Builder, value: Value, *, quietly: bool) -> Value:
    if not isinstance(b.resolved(value), MemoryList | Vec):
        return value
    return attrs.evolve(sequences.view(b, value, quietly=quietly), unordered=False)


@primitive
def in_storage_order(b: Builder, value: Value) -> Value:
    """Return a view that ignores an unknown order, for code that does not depend on it.

    It lasts until the list changes.
    """
    return _in_storage_order(b, value, quietly=False)


@primitive
def peek(b: Builder, value: Value) -> Value:
    """Like `in_storage_order`, for code that also does not depend on what other iterations of a loop have appended."""
    return _in_storage_order(b, value, quietly=True)


@primitive
def overwrite(b: Builder, target: Value, index: Value, value: Value) -> None:
    sequences.set_item(b, target, index, value, in_any_order=True)


@primitive
def outlives_set_loop(b: Builder, value: Value) -> Value:
    """Whether the list was created before the innermost enclosing loop over a set."""
    content = b.resolved(value)
    sites = {content.site} if isinstance(content, StaticList) else content.sites  # type: ignore[attr-defined]
    if not b.set_loops:
        return Const(False)
    effects_in_loop = b.effects[b.set_loops[-1] :]
    return Const(not any(action == "new" and sites <= created for action, created in effects_in_loop))


@primitive
def unordered_tuple(b: Builder, items: Value) -> Value:
    return attrs.evolve(sequences.view(b, items), unordered=True)


# Sets


@primitive
def as_set(b: Builder, value: Value) -> Value:
    """Return the value as a set, or None if the conversion needs a loop."""
    if sets.is_set(value):
        return value
    is_sized_constant = isinstance(value, Const) and hasattr(value.value, "__len__")
    if is_sized_constant or isinstance(value, Atom | Lazy):
        return apply(b, frozenset, value)
    return NONE


@primitive
def copy_set(b: Builder, value: Value, kind: Const) -> Value:
    members = sets.snapshot(b, value)
    return sets.result(b, members.register, members.members, kind.value)


@primitive
def new_set(b: Builder) -> Value:
    return sets.mutable(b)


@primitive
def is_listed_here(b: Builder) -> Value:
    """Whether an earlier pass found that the set which the calling model creates must be a list."""
    return Const(b.site[:-1] in b.feedback.listed_sets)


def _changes_later(b: Builder, value: Value) -> bool:
    """Whether the value is an instance whose attributes may change after a set has recorded them."""
    return instances.is_instance(value) and bool(b.context.side_effects.reassigned & instances.boxes_of(value).keys())


def _suits_pool(b: Builder, member: Value) -> bool:
    if _changes_later(b, member):
        return False
    member = python_calls.immutable_copy(b, member) if instances.is_instance(member) else member
    if not abstract.is_small(member):
        return False
    is_like_others = set(map(signature, successful(examples_of(member)))) <= set(map(signature, b.context.pool.values))
    return is_like_others or (len(leaves_of(member)) <= _MOST_LEAVES_POOLED and cardinality(member) <= _MOST_POOLED)


@primitive
def list_members_if_many(b: Builder, target: MutableSet, member: Value) -> None:
    """Restart the pass, with the set as a list, if the member is large or a bit for each member has proved too slow."""
    if _has_missed(b) or not _suits_pool(b, member):
        sets.list_instead(b, target)


@primitive
def singleton(b: Builder, member: Value, adding: Const) -> Value:
    if _changes_later(b, member):
        raise CannotCompile("makes a frozenset of objects whose attributes change")
    return sets.singleton(b, python_calls.immutable_copy(b, member), adding=adding.value)


@primitive
def update(b: Builder, name: Const, target: MutableSet, other: Value) -> None:
    sets.update(b, name.value, target, other)


# Constant dicts


@primitive
def position_of(b: Builder, entries: Const, key: Value) -> Value:
    """Return the position of the key in the dict, or -1."""
    return constants.position_of(b, entries.value, key) or constants.looked_up_position(b, entries.value, key)


@primitive
def value_at(b: Builder, entries: Const, position: Value) -> Value:
    """Return the dict's value at a position that is not -1."""
    values = constants.values_of(b, entries.value)
    if values is None:
        raise CannotCompile("reads a dict that holds NaN, or values that are equal but not alike")
    return item_at(b, values, integers.as_int(b, position))


# Finite puzzles


def _canonical(domains: Any, position: int, value: Any) -> Any:
    return domains[position][value][1]


def _in_domain(b: Builder, domains: Const, position: Value, value: Value) -> Value:
    """Return the object that the variable's domain holds for this value, as `FiniteTask.changed` does."""
    if value in b.sources and isinstance(position, Const):
        vector, source = b.sources[value]
        if vector in b.state_leaves and domains.value[source] is domains.value[position.value]:
            return value
    if len(set(map(id, domains.value))) == 1:
        position = Const(0)
    return python_calls.in_python(b, _canonical, domains, position, value)


in_domain = primitive(_in_domain)


@primitive
def changed_at_once(b: Builder, state: Value, changes: Value, domains: Const) -> Value:
    """Return the state with the changes applied, or None unless the changed variables are known at compile time."""
    if not isinstance(changes, Tup):
        return NONE
    keys, values = (sequences.static_items(b, part) for part in changes.items[:2])
    if keys is None or values is None:
        return NONE
    variables = [key.value for key in keys if isinstance(key, Const) and key.value in range(len(domains.value))]
    if len(variables) < len(keys):
        return NONE
    after = list(parts(b, state, tuple, len(domains.value)))
    for position, value in zip(variables, values, strict=True):
        after[position] = _in_domain(b, domains, Const(position), value)
    return tuple_of(after)
