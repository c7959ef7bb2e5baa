"""Compiles Python's operators: by constant folding, by a table lookup, in registers, or through the prelude.

A *coded* value is an `Atom` or a `Lazy`: one that machine code knows only by its code.
"""

import operator
from collections import deque
from collections.abc import Callable
from enum import Enum
from functools import cache, partial, reduce
from typing import Any

from puzzlekit.frontends.records import (
    ABSENT,
    class_member,
    fields_of,
    has_parts,
    numpy_content,
    works_on_fields,
    written_method,
)
from puzzlekit.frontends.traits import (
    compares_by_value,
    has_own_inequality,
    has_standard_equality,
    holds_mutable,
    holds_nan,
)
from puzzlekit.jit.lowering import byte_scans, instances, integers, numbers, sequences, sets
from puzzlekit.jit.lowering.builder import Builder, CannotCompile
from puzzlekit.jit.lowering.lookup_misses import FEW_ROWS, cardinality
from puzzlekit.jit.lowering.lookups import apply, force, fuses
from puzzlekit.jit.lowering.overloads import is_overloaded, on_instances, overloaded
from puzzlekit.jit.lowering.python_calls import holds_own_container, immutable_copy, in_python
from puzzlekit.jit.lowering.shapes import NoCommonShape, in_memory, parts
from puzzlekit.jit.runtime.mutation_guard import Unmodelled
from puzzlekit.jit.values.abstract import (
    FALSE,
    TRUE,
    Atom,
    BitSet,
    Bool,
    BoundMethod,
    Const,
    Int,
    Lazy,
    ListRef,
    MemoryList,
    ModelObject,
    MutableSet,
    Nullable,
    Slice,
    StaticList,
    Tup,
    Unusable,
    Value,
    Vec,
    examples_of,
    is_small,
    kind_of,
    leaves_of,
    origins_of,
    successful,
)
from puzzlekit.jit.values.objects import is_ordinary_class

_CACHED_INTEGERS = range(-5, 257)  # CPython has one object for each
_MOST_LEAVES_CODED = 3  # of a value whose code is looked up, in order to compare it with an `Atom`


def prefers_lookup(b: Builder, *values: Value) -> bool:
    """Whether a table lookup is the best way to operate on these values."""
    if not all(map(is_small, values)) or b.site in b.feedback.native:
        return False
    leaves = leaves_of(*values)
    if len(leaves) == 1 and isinstance(leaves[0], Int) and not any(isinstance(value, Lazy) for value in values):
        return cardinality(leaves[0]) <= FEW_ROWS
    return fuses(*values) or len(leaves) == 1


def _fused(b: Builder, *values: Value) -> bool:
    """Whether an operator is best looked up. On numbers that are in registers, an instruction is quicker."""
    if any(map(numbers.is_in_registers, values)):
        return False
    is_bare = all(map(integers.is_number, values)) and any(isinstance(value, Int | Bool) for value in values)
    return not is_bare and prefers_lookup(b, *values)


def _stays_small(b: Builder, *values: Value) -> bool:
    """Whether these values are better kept as codes than taken apart into their items."""
    is_coded = any(isinstance(value, Atom | Lazy) for value in values) and b.site not in b.feedback.native
    return is_coded and all(
        is_small(value) and (not isinstance(value, Tup) or len(leaves_of(value)) <= 2) for value in values
    )


def own_method(value: Value, name: str) -> Any:
    """Return the method of a record's class or of a model if it is written in Python, and otherwise None."""
    return written_method(_class_of(value), name) if isinstance(value, Tup) else None


def _container_method(container: Value, name: str) -> Any:
    """Like `own_method`, and also for a constant of the user's own class, such as a grid."""
    if isinstance(container, Const) and is_ordinary_class(type(container.value)):
        return written_method(type(container.value), name)
    return own_method(container, name)


def _class_of(value: Tup) -> type:
    return instances.class_of(value) if instances.is_instance(value) else value.kind


def _model_method(value: Value, name: str) -> Any:
    return own_method(value, name) if isinstance(value, Tup) and issubclass(value.kind, ModelObject) else None


def truth(b: Builder, value: Value) -> Value:
    """Compile `bool(value)`, to a `Const`, a `Bool` or a `Lazy`."""
    content = b.resolved(value)
    if isinstance(content, Bool):
        return content
    if isinstance(content, Int):
        return integers.compare(b, "ne", content, Const(0))
    if numbers.is_in_registers(content):
        return truth(b, compare(b, "ne", numbers.unboxed(b, content), Const(0)))
    if isinstance(content, BitSet | MutableSet):
        return sets.truth(b, content)
    if kind_of(content) is Nullable:  # the result of a special method, which no step has split
        raise NoCommonShape
    if isinstance(content, Tup) and not issubclass(content.kind, tuple):
        kind = _class_of(content)
        name = next((name for name in ("__bool__", "__len__") if class_member(kind, name) is not ABSENT), None)
        if name is None:
            return TRUE
        method = own_method(content, name)
        return truth(b, b.call(method, content)) if method else in_python(b, bool, content)
    if isinstance(content, Tup | StaticList | Vec | MemoryList):
        return truth(b, sequences.length(b, content))
    return apply(b, bool, content)


def condition(b: Builder, value: Value) -> Value:
    """Compile `bool(value)` for a branch, to a `Const` or a `Bool`."""
    tested = truth(b, value)
    return force(b, tested, Bool("")) if isinstance(tested, Lazy) else tested


def negation(b: Builder, value: Value) -> Value:
    tested = truth(b, value)
    if isinstance(tested, Bool):
        return Bool(b.emit(f"xor i1 {tested.register}, true"))
    return apply(b, operator.not_, tested, is_total=True)


def unary(b: Builder, function: Callable[[Any], Any], value: Value) -> Value:
    if isinstance(value, Int | Bool) and function in (operator.neg, operator.invert, operator.pos):
        if function is operator.pos:
            return integers.as_int(b, value)
        return integers.arithmetic(b, "sub", Const(-1 if function is operator.invert else 0), value)
    if function is operator.neg and numbers.is_in_registers(value) and numpy_content(kind_of(value)) is not bool:
        return numbers.negated(b, value)
    if method := own_method(value, f"__{function.__name__}__"):
        return b.call(method, value)
    return in_python(b, function, value, is_orderless=False)


def is_mutable(b: Builder, value: Value) -> bool:
    """Whether the value is a container that machine code can change."""
    is_model = isinstance(value, Tup) and issubclass(value.kind, ModelObject)
    return is_model or isinstance(b.resolved(value), StaticList | MemoryList | MutableSet)


def require_mutable(b: Builder, value: Value) -> None:
    """Prepare for a change to the value. Restart the pass if the call created it, and otherwise end the path."""
    if is_mutable(b, value):
        return
    kind = kind_of(value)
    name = b.context.global_names.get(id(value.value)) if isinstance(value, Const) else None
    what = f"the {kind.__name__} `{name}`" if kind and name else f"a {kind.__name__ if kind else 'container'}"
    reason = f"changes {what} that {'Python has to create' if origins_of(value) else 'outlives the call'}"
    b.build_natively(origins_of(value), getattr(b.resolved(value), "reason", reason))


@cache
def _on_immutable(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Wrap an in-place operator, so that it raises where it would change its left operand."""

    def call(x: Any, y: Any) -> Any:
        if hasattr(x, f"__{function.__name__}__"):
            raise Unmodelled("changes a container in place, where the sampled states had an immutable value")
        return function(x, y)

    return call


def _whole_power(base: Any, exponent: Any) -> Any:
    if exponent < 0:
        raise Unmodelled("raises an integer to a power that is negative in only some states")
    return base**exponent


def _kinds(value: Value) -> set[type]:
    """Return the types that the value has been seen to have."""
    kind = instances.class_of(value) if instances.is_instance(value) else kind_of(value)
    return {kind} if kind else set(map(type, successful(examples_of(value))))


def binary(b: Builder, function: Callable[[Any, Any], Any], x: Value, y: Value) -> Value:
    """Compile a binary operator. `function` is its function in the `operator` module."""
    name = function.__name__.rstrip("_")
    if name[0] == "i":  # an in-place operator, such as `iadd`
        is_container = is_mutable(b, x) and not instances.is_instance(x)
        if is_container or any(class_member(kind, f"__{name}__") is not ABSENT for kind in _kinds(x)):
            require_mutable(b, x)
            # For `list += y`, Python tries `y.__radd__` first.
            if any(is_overloaded(kind, f"__r{name[1:]}__") for kind in _kinds(y)):
                raise CannotCompile("changes a container in place, with an operand whose class overloads that operator")
            return b.call(BoundMethod(x, f"__{name}__"), y)
        name = name[1:]
        function = _on_immutable(function)
    if instances.is_instance(x) or instances.is_instance(y):
        if result := on_instances(b, name, x, y):
            return result
        raise CannotCompile("raises TypeError")
    if _fused(b, x, y):
        return apply(b, function, x, y)
    if numbers.is_number(x) and numbers.is_number(y) and (result := numbers.binary(b, name, x, y)):
        return result
    if method := _model_method(x, f"__{name}__"):
        return b.call(method, x, y)
    if result := overloaded(b, function, name, x, y):
        return result
    if sets.is_set(x) and getattr(kind_of(y), "imitates", None) is set:
        y = b.call(frozenset, y)
    if _model_method(y, f"__{name}__"):
        b.build_natively(origins_of(x), "combines a dict with one that outlives the call")
    if integers.is_number(x) and integers.is_number(y):
        if name == "pow" and isinstance(x, Const) and x.value == 2:
            return integers.arithmetic(b, "lshift", Const(1), y)
        if name == "pow" and isinstance(y, Const) and y.value == 2:
            return integers.arithmetic(b, "mul", x, x)
        if name == "pow" and len({exponent < 0 for exponent in successful(examples_of(y))}) > 1:
            return apply(b, _whole_power, x, y)  # examples are combined freely, so the negative ones may never occur
        if name in integers.ARITHMETIC:
            return integers.arithmetic(b, name, x, y)
    if name in ("sub", "and") and sets.is_set(x) and sets.is_large_constant(y):
        sets.list_instead(b, x)
        return b.call(BoundMethod(x, "__filtered__"), y, Const(name == "and"))
    if name in sets.OPERATIONS and sets.is_set(x) and sets.is_set(y):
        return sets.combine(b, name, x, y)
    kind, y_kind = sequences.base_kind(b, x), sequences.base_kind(b, y)
    if kind is list or not _stays_small(b, x, y):
        if name == "add" and kind is y_kind and kind in (tuple, str):
            return sequences.concatenate(b, [x, y], kind)
        if name == "add" and kind is y_kind is list:
            return b.call(BoundMethod(x, "__add__"), y)
        if name == "mul" and ((kind and integers.is_number(y)) or (y_kind and integers.is_number(x))):
            return b.call(BoundMethod(x, "__mul__"), y) if kind else b.call(BoundMethod(y, "__mul__"), x)
    if kind_of(x) is dict and (name == "or"):
        return b.call(BoundMethod(x, "__or__"), y)
    return in_python(b, function, x, y, is_orderless=name in sets.OPERATIONS or name == "add")


def compare(b: Builder, name: str, x: Value, y: Value) -> Value:
    """Compile a comparison. `name` is "eq", "lt" or the like."""
    function = getattr(operator, name)
    if instances.is_instance(x) or instances.is_instance(y):
        return _compare_instances(b, name, x, y)
    if name in ("eq", "ne"):
        for atom, other in (x, y), (y, x):
            if (
                isinstance(atom, Atom)
                and not numbers.is_in_registers(other)
                and _has_code(atom, other)
                and (isinstance(other, Const) or not fuses(x, y))
            ):
                return Bool(b.emit(f"icmp {name} i64 {atom.register}, {byte_scans.code_in(b, other, atom)}"))
    if _fused(b, x, y) or (isinstance(x, Const) and isinstance(y, Const)):
        return apply(b, function, x, y)
    if numbers.is_number(x) and numbers.is_number(y):
        return numbers.compare(b, name, x, y) or in_python(b, function, x, y)
    if sets.is_set(x) and sets.is_set(y):
        return sets.compare(b, name, x, y)
    if result := overloaded(b, function, name, x, y):
        return result
    if name in ("eq", "ne"):
        equal = _equal(b, x, y)
        if not equal:
            return in_python(b, function, x, y)
        return equal if name == "eq" else negation(b, equal)
    kind = kind_of(x)
    is_record = kind is kind_of(y) and has_parts(kind) and Tup in (type(x), type(y))
    if kind and is_record and works_on_fields(kind, f"__{name}__"):
        x, y = _fields(b, x, kind), _fields(b, y, kind)
    if sequences.base_kind(b, x) is sequences.base_kind(b, y) is not None and not _stays_small(b, x, y):
        return b.call(BoundMethod(x, "__compare__"), y, Const(function))
    return in_python(b, function, x, y)


def _compare_instances(b: Builder, name: str, x: Value, y: Value) -> Value:
    if name == "ne" and not any(has_own_inequality(kind) for value in (x, y) for kind in _kinds(b.resolved(value))):
        return negation(b, _compare_instances(b, "eq", x, y))
    if result := on_instances(b, name, x, y):
        return result
    if name not in ("eq", "ne"):
        raise CannotCompile("raises TypeError")
    return identical(b, x, y) if name == "eq" else negation(b, identical(b, x, y))


def _same_item(x: Any, y: Any) -> bool:
    if holds_nan(x) or not x == x:
        raise Unmodelled("searches a container for a value that is not equal to itself, such as NaN")
    return bool(x == y)


def same_item(b: Builder, x: Value, y: Value) -> Value:
    """Compile equality as a container tests its items: an object equals itself, whatever `==` says."""
    if isinstance(x, Const) and isinstance(y, Const):
        return TRUE if x.value is y.value else truth(b, compare(b, "eq", x, y))
    are_coded = isinstance(x, Const | Atom | Lazy) and isinstance(y, Const | Atom | Lazy)
    if are_coded and not (_equals_itself(x) or _equals_itself(y)):
        return apply(b, _same_item, x, y)
    return truth(b, compare(b, "eq", x, y))


def _equals_itself(value: Value) -> bool:
    if isinstance(value, Const):
        return has_standard_equality(value.value) and not holds_nan(value.value)
    if isinstance(value, Atom):
        return byte_scans.compares_by_code(value)
    return kind_of(value) in (int, bool, str)


def _fields(b: Builder, record: Value, kind: type) -> Tup:
    return Tup(tuple(parts(b, record, kind, len(fields_of(kind) or ()))))


def _has_code(atom: Atom, other: Value) -> bool:
    """Whether comparing the two values is the same as comparing the atom with the other's code in its domain."""
    if not is_small(other) or len(leaves_of(other)) > _MOST_LEAVES_CODED:
        return False
    if any(map(holds_mutable, successful(examples_of(other)))):
        return False
    return byte_scans.seems_standard(other) and byte_scans.compares_by_code(atom)


def _equal(b: Builder, x: Value, y: Value) -> Value | None:
    """Compile `x == y` for classes that do not overload it. Return None if only Python can decide it."""
    for first, second in (x, y), (y, x):
        if method := _model_method(first, "__eq__"):
            return b.call(method, first, second)
    if isinstance(x, Lazy) and isinstance(y, Lazy) and _suits_codes(x) and _suits_codes(y):
        atom = Atom("", b.context.domain_for(x.examples), x.examples)
        if byte_scans.compares_by_code(atom):
            return compare(b, "eq", force(b, x, atom), y)
    kinds = [sequences.base_kind(b, value) or kind_of(b.resolved(value)) for value in (x, y)]
    if kinds[0] is not kinds[1]:
        are_certain = not any(isinstance(value, Atom | Lazy | Unusable) for value in (x, y))
        return FALSE if are_certain and all(map(_equals_only_its_own_kind, kinds)) else None
    kind = kinds[0]
    if kind and has_parts(kind) and kind is not tuple:
        x, y = _fields(b, x, kind), _fields(b, y, kind)
    elif kind not in (tuple, str, list, deque):
        return None
    if not any(isinstance(b.resolved(value), Vec | MemoryList) for value in (x, y)):
        x_items, y_items = sequences.static_items(b, x), sequences.static_items(b, y)
        if x_items is not None and y_items is not None:
            if len(x_items) != len(y_items):
                return FALSE
            tests = [condition(b, same_item(b, *pair)) for pair in zip(x_items, y_items, strict=True)]
            return _all(b, tests)
    views = [sequences.in_order(b, sequences.view(b, value)) for value in (x, y)]
    return byte_scans.same_bytes(b, *views) or b.call(BoundMethod(views[0], "__equals__"), views[1])


def _suits_codes(value: Lazy) -> bool:
    examples = successful(value.examples)
    return byte_scans.seems_standard(value) and not any(
        holds_mutable(example) or holds_nan(example) for example in examples
    )


def _equals_only_its_own_kind(kind: type | None) -> bool:
    """Whether an instance never equals one of another type. The caller has dealt with two numbers, and two sets."""
    if kind and issubclass(kind, Enum):
        return class_member(kind, "__eq__") is class_member(object, "__eq__")
    if numpy_content(kind):  # it is compared with each item of a sequence
        return False
    return kind in (int, bool, float, str, list, deque, set, frozenset, type(None)) or has_parts(kind)


def _all(b: Builder, tests: list[Value]) -> Value:
    if any(isinstance(test, Const) and not test.value for test in tests):
        return FALSE
    open_tests = [test for test in tests if not isinstance(test, Const)]
    return reduce(partial(integers.arithmetic, b, "and"), open_tests) if open_tests else TRUE


def _is(x: Any, y: Any) -> bool:
    """Return `x is y`. Raise for equal numbers or tuples, whose identity machine code does not keep."""
    is_unique = isinstance(x, bool | Enum | None) or (type(x) is int and x in _CACHED_INTEGERS)
    if type(x) is type(y) and compares_by_value(x) and not is_unique and x == y:
        raise Unmodelled(f"uses `is` on two equal values of the type {type(x).__name__}")
    return x is y


def _keeps_identity(value: Value) -> bool:
    """Whether a table gets the very object that Python would have: a constant, or an item of one by its index."""
    if isinstance(value, Lazy) and value.function is operator.getitem:
        container, index = value.operands
        return isinstance(container, Const) and type(container.value) in (tuple, list) and isinstance(index, Int)
    return isinstance(value, Const)


def identical(b: Builder, x: Value, y: Value) -> Value:
    """Compile `x is y`."""
    if isinstance(x, Const) and isinstance(y, Const):
        return Const(x.value is y.value)
    if instances.is_instance(x) and instances.is_instance(y):
        return identical(b, x.items[0], y.items[0]) if x.kind is y.kind else FALSE
    for instance, other in (x, y), (y, x):
        if instances.is_instance(instance) and isinstance(other, Const) and type(other.value) is _class_of(instance):
            raise CannotCompile("compares an object with a constant by identity")
    if isinstance(x, ListRef) and isinstance(y, ListRef):
        return Const(x.key == y.key)
    if isinstance(x, Atom | Lazy | Const) and isinstance(y, Atom | Lazy | Const) and origins_of(x) and origins_of(y):
        # Each table would create these objects anew.
        b.build_natively(origins_of(x, y), "uses `is` on two objects that were created during the call")
    if any(isinstance(value, BoundMethod) and isinstance(value.owner, Atom | Lazy) for value in (x, y)):
        raise CannotCompile("uses `is` on a method")
    for first, second in (x, y), (y, x):
        if isinstance(first, Const) and not isinstance(second, Atom | Lazy | Unusable):
            if isinstance(second, Bool) and isinstance(first.value, bool):
                return second if first.value else negation(b, second)
            if first.value is None or type(first.value) is not kind_of(b.resolved(second)):
                return FALSE
    if isinstance(b.resolved(x), StaticList | MemoryList) and isinstance(b.resolved(y), StaticList | MemoryList):
        return Bool(b.emit(f"icmp eq ptr {in_memory(b, x).address}, {in_memory(b, y).address}"))
    if not (is_small(x) and is_small(y)):
        raise CannotCompile("uses `is` on two containers")
    is_exact = Const in (type(x), type(y)) and _keeps_identity(x) and _keeps_identity(y) and not origins_of(x, y)
    return apply(b, operator.is_ if is_exact else _is, x, y)


def _holds_container(b: Builder, instance: Tup) -> bool:
    return any(holds_own_container(b, part) for part in instances.boxed_attributes(b, instance).values())


def contains(b: Builder, container: Value, item: Value) -> Value:
    """Compile `item in container`."""
    content = b.resolved(container)
    if method := _container_method(content, "__contains__"):
        return truth(b, b.call(method, content, item))
    if instances.is_instance(item) and is_small(content) and kind_of(content) in (set, frozenset, dict):
        item = immutable_copy(b, item)
    is_hashed = isinstance(content, Const) and isinstance(content.value, set | frozenset | dict)
    if prefers_lookup(b, content, item) or (is_hashed and is_small(item) and cardinality(item) <= FEW_ROWS**2):
        return apply(b, operator.contains, content, item)
    if isinstance(content, MutableSet) and instances.is_instance(item) and _holds_container(b, item):
        sets.list_instead(b, content)
    if sets.is_set(content):
        return sets.contains(b, content, immutable_copy(b, item))
    if (
        isinstance(content, Const)
        and isinstance(content.value, range)
        and content.value.step == 1
        and kind_of(item) is int
    ):
        start, stop = Const(content.value.start), Const(content.value.stop)
        return _all(b, [integers.compare(b, "ge", item, start), integers.compare(b, "lt", item, stop)])
    if is_small(content) and not isinstance(content, Tup) and is_small(item) and b.site not in b.feedback.native:
        return apply(b, operator.contains, content, item)
    if isinstance(content, Tup | StaticList) and sequences.base_kind(b, content):
        tests = [negation(b, condition(b, same_item(b, member, item))) for member in content.items]
        return negation(b, _all(b, tests))
    if is_small(content) and not sequences.base_kind(b, content):
        return in_python(b, operator.contains, content, item)
    return b.call(BoundMethod(container, "__contains__"), item)


def slice_ends(key: Value) -> tuple[Value, ...]:
    """Return the start, stop and step of a slice, or an empty tuple if the key is not a slice."""
    if isinstance(key, Const) and isinstance(key.value, slice):
        return Const(key.value.start), Const(key.value.stop), Const(key.value.step)
    return key.items if isinstance(key, Tup) and key.kind is Slice else ()


def _is_better_copied(b: Builder, container: Value, index: Value) -> bool:
    """Whether a coded sequence, such as a long row of a constant, is better copied whole than looked up by item."""
    if isinstance(container, Const) or origins_of(container):
        return False
    if b.site in b.feedback.native:
        return True
    if not isinstance(container, Lazy) or kind_of(index) is not int or set(leaves_of(index)) <= set(container.leaves):
        return False
    return cardinality(container) * max(map(len, successful(container.examples))) > FEW_ROWS


def get_item(b: Builder, container: Value, key: Value) -> Value:
    """Compile `container[key]`."""
    if method := _container_method(container, "__getitem__"):
        return b.call(method, container, key)
    is_sequence = sequences.base_kind(b, container)
    is_coded = isinstance(container, Const | Atom | Lazy)
    if ends := slice_ends(key):
        if is_sequence and not (is_coded and b.site not in b.feedback.native):
            part = sequences.get_slice(b, container, *ends)
            return b.call(BoundMethod(container, "__stepped__"), *ends) if part is None else part
    elif is_sequence and (not is_coded or _is_better_copied(b, container, key)):
        return sequences.get_item(b, container, key)
    return in_python(b, operator.getitem, container, key)
