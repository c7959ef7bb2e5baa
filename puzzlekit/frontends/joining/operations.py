"""Python's operators on any traced values. What no stand-in handles is left to `tracer/containers.py`."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from puzzlekit.frontends.joining.bits import Bits
from puzzlekit.frontends.joining.cases import (
    Cases,
    boolean,
    combined,
    has_types,
    is_simple,
    is_symbolic,
    mapped,
    related,
    truth_of,
    values_of,
)
from puzzlekit.frontends.joining.conditions import Condition
from puzzlekit.frontends.joining.equality import equality, membership
from puzzlekit.frontends.joining.mappings import Pairs
from puzzlekit.frontends.joining.path import JoiningPath
from puzzlekit.frontends.joining.sequences import Items, certain, characters_of, sequence_of
from puzzlekit.frontends.joining.stand_in import Container, StandIn, current, opened
from puzzlekit.frontends.joining.texts import LazyText, is_text, occurrence
from puzzlekit.frontends.records import written_method
from puzzlekit.frontends.tracer import containers
from puzzlekit.frontends.tracer.builtin_models import NOT_HANDLED
from puzzlekit.frontends.tracer.path import Unknown, inert
from puzzlekit.frontends.traits import has_standard_equality
from puzzlekit.support.errors import Untraceable
from puzzlekit.support.object_graph import SCALARS

_MOST_COMPARED = 200  # members of a real set, with each of which an unknown value is compared
_SEQUENCE_OPERATORS = {"+": ("__add__", "__radd__", "__iadd__"), "*": ("__mul__", "__rmul__", "__imul__")}
_ORDERS = {  # whether each comparison is strict, and whether it is reflected
    operator.le: (False, False),
    operator.lt: (True, False),
    operator.ge: (False, True),
    operator.gt: (True, True),
}


def is_inert(path: JoiningPath, value: Any) -> bool:
    """Whether the value is real or simple, and operators on it run none of the user's code."""
    if is_symbolic(value):
        return all(map(inert, values_of(path, value)))
    return not path.is_open(value) and inert(value)


def is_immutable(path: JoiningPath, value: Any) -> bool:
    if isinstance(value, StandIn):
        is_mutable = isinstance(value, Container) and value.is_mutable
        return not is_mutable and all(is_immutable(path, part) for part in value.parts())
    if isinstance(value, tuple):
        return all(is_immutable(path, part) for part in value)
    return type(value) is LazyText or is_simple(path, value)


def never_fails(path: JoiningPath, formatter: Callable[..., str], arguments: Sequence[Any]) -> bool:
    """Whether a text can be formatted from any values of these arguments, so that formatting it can be put off."""
    if not all(is_simple(path, argument) for argument in arguments):
        return False
    options = [list(values_of(path, argument)) for argument in arguments]
    try:
        first = [values[0] for values in options]
        for place, values in enumerate(options):
            for value in values:
                formatter(*first[:place], value, *first[place + 1 :])
    except Exception:
        return False
    return True


def negation(path: JoiningPath, value: Any) -> Any:
    """`not value`."""
    if type(value) is Unknown:
        return path.map(operator.not_, value)
    return boolean(path, path.conditions.negated(truth_of(path, value)))


def unary(path: JoiningPath, function: Callable[[Any], Any], value: Any) -> Any:
    if type(value) is Bits and function is operator.invert:
        return value.inverted()
    if type(value) is Bits and function is operator.neg:
        return value.operate("-", 0, reflected=True)
    if type(value) is Cases and is_inert(path, value):
        return mapped(path, function, value)
    if function in (str, repr) and path.is_open(value) and not is_symbolic(value) and is_immutable(path, value):
        return value if function is str and is_text(value) else LazyText(lambda: function(path.real(value)))
    return path.unary(function, value)


def _with_cases(path: JoiningPath, function: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    """Apply an operator to inert operands, of which one at least has cases."""
    if is_symbolic(left) and is_symbolic(right):
        cannot_raise = function in (operator.add, operator.iadd, operator.sub, operator.isub)
        if cannot_raise and has_types(path, left, int, bool) and has_types(path, right, int, bool):
            return combined(path, function, left, right)
        right = path.real(right)
    if is_symbolic(left):
        return mapped(path, lambda value: function(value, right), left)
    return mapped(path, lambda value: function(left, value), right)


def has_own_operator(symbol: str, left: Any, right: Any) -> bool:
    """Whether a stand-in is added to or multiplied by an object whose class has a method in Python for that."""
    if not (isinstance(left, StandIn) or isinstance(right, StandIn)):
        return False
    names = _SEQUENCE_OPERATORS.get(symbol.rstrip("="), ())
    kinds = [value.kind if isinstance(value, StandIn) else type(value) for value in (left, right)]
    return any(written_method(kind, name) for kind in kinds if kind not in (tuple, list, str, int) for name in names)


def arithmetic(path: JoiningPath, symbol: str, function: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    """A binary operator, such as "+" or "+="."""
    left, right = current(left), current(right)
    if has_own_operator(symbol, left, right):
        return containers.arithmetic(path, symbol, function, opened(left), opened(right))
    changes_left = symbol.endswith("=") and not isinstance(left, StandIn) and not is_immutable(path, left)
    if isinstance(left, StandIn) and (result := left.operate(symbol, right, reflected=False)) is not NOT_HANDLED:
        return result
    if isinstance(right, StandIn) and (type(left) is tuple or not changes_left):
        result = right.operate(symbol, left, reflected=True)
        if result is not NOT_HANDLED:
            return result
    if symbol == "%" and type(left) is str and path.is_open(right):
        values = right if type(right) is tuple else [right]
        if never_fails(path, lambda *parts: left % (parts if type(right) is tuple else parts[0]), values):
            return LazyText(lambda: left % path.real(right))
    if symbol in ("+", "+=") and (text := _concatenation(path, left, right)) is not None:
        return text
    if Cases in (type(left), type(right)):
        if not changes_left and is_inert(path, left) and is_inert(path, right):
            return _with_cases(path, function, left, right)
        left, right = (path.real(value) if type(value) is Cases else value for value in (left, right))
    if type(left) is tuple or type(right) is tuple:  # a held tuple stays unknown only if the other operand is real
        left, right = (_as_tuple(path, value) for value in (left, right))
    return containers.arithmetic(path, symbol, function, opened(left), opened(right))


def _as_tuple(path: JoiningPath, value: Any) -> Any:
    if type(value) is not Unknown:
        return value
    parts = path.parts(value) if has_types(path, value, tuple) else None
    return path.real(value) if parts is None else path.hold(tuple(parts))


def _concatenation(path: JoiningPath, left: Any, right: Any) -> Any:
    """The sum of two strings that are both unknown, or else None."""
    if LazyText in (type(left), type(right)):
        are_strings = all(type(value) is LazyText or has_types(path, value, str) for value in (left, right))
        return LazyText(lambda: path.real(left) + path.real(right)) if are_strings else None
    if not (is_symbolic(left) and is_symbolic(right)):
        return None
    first, second = characters_of(path, left), characters_of(path, right)
    return None if first is None or second is None else sequence_of(path, str, certain(first + second))


def compare(path: JoiningPath, function: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    """A comparison, such as `operator.lt`."""
    is_open = path.is_open(left), path.is_open(right)
    if not any(is_open):
        return function(left, right)
    if not all(is_open) and Unknown in (type(left), type(right)):
        return path.binary(function, left, right, pure=True)
    if function in _ORDERS:
        condition = _order(path, function, current(left), current(right))
        if condition is None:
            return path.binary(function, opened(left), opened(right), pure=True)
        return boolean(path, condition)
    if not (_is_standard(path, left) and _is_standard(path, right)):
        return path.binary(function, left, right, pure=True)
    condition = equality(path, left, right)
    return boolean(path, condition if function is operator.eq else path.conditions.negated(condition))


def _is_standard(path: JoiningPath, value: Any) -> bool:
    """Whether `==` on the value is the test that a container makes, and `!=` is its opposite."""
    if isinstance(value, StandIn) or type(value) in (tuple, list, set, frozenset, dict) or id(value) in path.held:
        return True
    values = values_of(path, value)
    return all(has_standard_equality(item) and item == item for item in values)


def _order(path: JoiningPath, function: Callable[[Any, Any], Any], left: Any, right: Any) -> Condition | None:
    strictly, reflected = _ORDERS[function]
    if isinstance(left, StandIn):
        return left.is_at_most(right, strictly=strictly, reflected=reflected)
    if isinstance(right, StandIn):
        return right.is_at_most(left, strictly=strictly, reflected=not reflected)
    if is_simple(path, left) and is_simple(path, right):
        return related(path, function, left, right)
    return None


def identical(path: JoiningPath, left: Any, right: Any) -> Any:
    """`left is right`."""
    for first, second in (left, right), (right, left):
        if isinstance(first, StandIn | LazyText):
            if second is None or type(second) is bool:
                return False
            if isinstance(first, Container) and first.is_mutable:
                return current(first) is current(second)
            raise Untraceable("it compares parts of the state with 'is'")
    if Cases in (type(left), type(right)) and not (path.is_open(left) and path.is_open(right)):
        return _with_cases(path, operator.is_, left, right)
    return path.identical(left, right)


def contains(path: JoiningPath, container: Any, item: Any) -> Any:
    """`item in container`."""
    container = current(container)
    if not path.is_open(container) and not path.is_open(item):
        return item in container
    item = path.joined(item)
    if is_text(container) or (type(container) is str and is_text(item)):
        return boolean(path, occurrence(path, container, item))
    if isinstance(container, StandIn):
        condition = container.contains(item)
        if condition is None and container.kind is not str and not written_method(container.kind, "__contains__"):
            contents = container.contents()
            condition = None if contents is None else membership(path, contents.entries, item)
        return contains(path, container.opened(), item) if condition is None else boolean(path, condition)
    if type(container) is tuple and id(container) in path.held:
        return boolean(path, membership(path, certain(container), item))
    if type(item) is Cases and is_inert(path, container) and not is_symbolic(container):
        return mapped(path, lambda value: value in container, item)
    if path.is_open(item) and not is_symbolic(item) and _can_compare_members(path, container, item):
        return boolean(path, membership(path, certain(container), item))
    return containers.contains(path, container, item)


def _can_compare_members(path: JoiningPath, container: Any, item: Any) -> bool:
    if type(container) in (tuple, list):
        return True
    if type(container) not in (set, frozenset, dict) or len(container) > _MOST_COMPARED:
        return False
    return is_immutable(path, item) and all(map(has_standard_equality, container))


def get_item(path: JoiningPath, container: Any, key: Any) -> Any:
    container = current(container)
    if isinstance(container, StandIn):
        result = container.item(key)
        return get_item(path, container.opened(), key) if result is NOT_HANDLED else result
    if id(container) in path.held:
        return containers.get_item(path, container, key)
    key = path.joined(key)
    if Cases in (type(container), type(key)) and is_inert(path, container) and is_inert(path, key):
        return _with_cases(path, operator.getitem, container, key)
    if type(container) is Cases and type(key) is slice and is_inert(path, container):
        return mapped(path, operator.itemgetter(key), container)
    return containers.get_item(path, container, key)


def set_item(path: JoiningPath, container: Any, key: Any, value: Any) -> None:
    container = current(container)
    if isinstance(container, Items | Pairs) and container.is_mutable:
        container.set_item(key, value)
    else:
        containers.set_item(path, opened(container), key, value)


def delete_item(path: JoiningPath, container: Any, key: Any) -> None:
    container, key = current(container), path.real(key)
    if type(container) is Items and container.kind is list and (type(key) in SCALARS or key.step is None):
        if type(key) is slice:
            container.set_item(key, ())
        else:
            container.pop(key)
        return
    container = opened(container)
    del (container if id(container) in path.held else path.real(container))[key]
