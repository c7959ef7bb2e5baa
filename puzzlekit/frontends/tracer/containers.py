"""What Python's operators do to tuples, lists and dicts that hold unknown values."""

import operator
from collections.abc import Callable, Iterator
from typing import Any

from puzzlekit.frontends.tracer.path import IMMUTABLE, Deferred, OpenIterator, TracePath, Unknown, is_or_equals
from puzzlekit.frontends.tracer.sums import Sum, total
from puzzlekit.support.errors import Untraceable

_COLLECTIONS = (tuple, list, set, frozenset, dict)


def _is_sequence(path: TracePath, value: Any) -> bool:
    """Whether it is a tuple or list that behaves just as the built-in ones do."""
    return type(value) in (tuple, list) or (isinstance(value, tuple) and id(value) in path.held)


def occurrences(path: TracePath, container: Any, item: Any) -> Any:
    """`container.count(item)`."""
    sought = path.real(item)
    tests = (
        path.map(lambda value: bool(is_or_equals(value, sought)), member, sought, compares=True)
        if type(member) is Unknown
        else matches(path, member, sought)
        for member in container
    )
    return total(path, tests)


def iterate(path: TracePath, value: Any) -> Iterator[Any]:
    """An iterator that may yield unknown values, so for the interpreter's own use only."""
    if isinstance(value, OpenIterator):
        return value.items
    if isinstance(value, Deferred):
        return value.items()
    return iter(value if id(value) in path.held else path.real(value))  # type: ignore[no-any-return]


def matches(path: TracePath, left: Any, right: Any) -> bool:
    """Whether two items are equal, as a container tests it: by identity first."""
    if type(left) is Unknown or type(right) is Unknown:
        return path.unknown_matches(left, right)
    return left is right or path.truth(compare(path, operator.eq, left, right))


def compare(path: TracePath, function: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    """Apply a comparison such as `operator.eq`. Sequences are compared item by item, up to the first difference."""
    if type(left) is Sum:
        return left.compared(function, right)
    if type(right) is Sum:
        return right.compared(function, left, on_the_right=True)
    if (
        (id(left) in path.held or id(right) in path.held)
        and function in (operator.eq, operator.ne)
        and _is_sequence(path, left)
        and _is_sequence(path, right)
    ):
        same_shape = isinstance(left, tuple) == isinstance(right, tuple) and len(left) == len(right)
        equal = same_shape and all(matches(path, *pair) for pair in zip(left, right, strict=True))
        return equal == (function is operator.eq)
    return path.binary(function, left, right, pure=True)


def contains(path: TracePath, container: Any, item: Any) -> Any:
    """`item in container`."""
    if isinstance(container, OpenIterator):
        return any(matches(path, member, item) for member in container.items)
    if id(container) in path.held:
        if type(container) is dict:
            # The order of a set decides how the rules for a tuple are worded, and old files hash that wording.
            return contains(path, set(container) if type(item) is tuple else dict.fromkeys(container), item)
        if not any(map(path.is_open, container)):
            return contains(path, (*container,), item)
        return any(matches(path, member, item) for member in container)
    if type(container) in _COLLECTIONS:
        is_hashed = type(container) not in (tuple, list)
        if type(item) is Unknown and is_hashed:
            return path.map(container.__contains__, item)
        if type(item) is Unknown:
            return path.map(container.__contains__, item, container, compares=True)
        if type(item) is tuple and id(item) in path.held and all(type(member) is tuple for member in container):
            hashable = all(type(part) is Unknown or type(part) in (int, str, bool) for part in item)
            if hashable and all(_hashable(part) for part in item if type(part) is Unknown):
                equals = (member for member in container if matches(path, member, item))
                return any(not is_hashed or _hashes_alike(path, member, item) for member in equals)
    return path.binary(operator.contains, container, item)


def _hashes_alike(path: TracePath, known: tuple[Any, ...], held: tuple[Any, ...]) -> bool:
    """Whether two equal tuples have equal hashes. They may not, if a class's `__eq__` is looser than its `__hash__`."""
    hashes = (path.map(hash, part) if type(part) is Unknown else hash(part) for part in held)
    return all(matches(path, hash(part), held_hash) for part, held_hash in zip(known, hashes, strict=True))


def _hashable(unknown: Unknown) -> bool:
    try:
        hash(tuple(unknown.values.values()))
    except TypeError:
        return False
    return True


def get_item(path: TracePath, container: Any, key: Any) -> Any:
    if id(container) not in path.held:
        return path.binary(operator.getitem, container, key)
    key = path.real(key)
    found = container[key]
    return path.hold(found) if type(key) is slice and type(container) is not dict else found


def set_item(path: TracePath, container: Any, key: Any, value: Any) -> None:
    key = path.real(key)
    if id(container) not in path.held:
        path.real(container)[key] = path.real(value)
    elif type(key) is slice and type(container) is list:
        extend(path, container, value, key)
    else:
        container[key] = value


def storable(path: TracePath, container: Any, value: Any) -> Any:
    """The value in a form that may be put in this container: real, unless the container is held."""
    return value if id(container) in path.held else path.real(value)


def extend(path: TracePath, target: list[Any], items: Any, where: slice | None = None) -> None:
    """`target.extend(items)`, or `target[where] = items`. Reading the items may run code that uses the target."""
    if where is None and items is not target:
        for item in iterate(path, items):
            target.append(storable(path, target, item))
    else:
        length = len(target)
        collected = list(iterate(path, items))
        if len(target) != length:
            raise Untraceable("a list changes its length while a slice of it is assigned")
        target[where or slice(len(target), None)] = [storable(path, target, item) for item in collected]


def update(path: TracePath, target: dict[Any, Any], source: Any) -> None:
    """`target.update(source)`. Pairs are stored one by one, as the code that makes them may read the target."""
    if not isinstance(source, OpenIterator) and id(source) not in path.held:
        source = path.real(source)
    if hasattr(source, "keys"):
        for key, value in dict(source).items():
            set_item(path, target, key, value)
    else:
        for pair in iterate(path, source):
            key, value = iterate(path, pair)
            set_item(path, target, key, value)


def arithmetic(path: TracePath, symbol: str, function: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    """A binary operator, such as "+" or "+="."""
    in_place = symbol.endswith("=")
    if id(left) in path.held or id(right) in path.held:
        if symbol == "+=" and type(left) is list and (isinstance(right, OpenIterator) or _is_sequence(path, right)):
            extend(path, left, right)
            return left
        joins = symbol in ("+", "+=") and _is_sequence(path, left) and _is_sequence(path, right)
        repeats = symbol == "*" and _is_sequence(path, left) and type(right) is int
        if joins or repeats or (symbol == "|" and type(left) is type(right) is dict):
            result = function(left, right)
            return path.hold(result)
    if in_place:
        operands = left.values.values() if type(left) is Unknown else [left]
        if not all(type(operand) in IMMUTABLE for operand in operands):
            return function(path.real(left), path.real(right))
    return path.binary(function, left, right)
