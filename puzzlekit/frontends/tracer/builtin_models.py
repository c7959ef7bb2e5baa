"""The tracer's versions of built-in functions and methods, which avoid forking on every value of an unknown.

A *held* container was made by the traced code and may have unknowns in it. An *open* value is a held container or a
stand-in, such as an unknown. A call that is NOT_HANDLED here goes to `call_natively`, which makes its arguments *real*
(concrete) and so forks the path. See `path.py`.
"""

import collections
import functools
import itertools
import math
import sys
from collections.abc import Callable, Iterator
from typing import Any

from puzzlekit.frontends.tracer.containers import extend, iterate, matches, occurrences, storable, update
from puzzlekit.frontends.tracer.path import Internal, OpenIterator, TracePath, Unknown, inert
from puzzlekit.frontends.tracer.sums import total
from puzzlekit.support.errors import Untraceable

NOT_HANDLED = object()


def _ids(*functions: object) -> frozenset[int]:
    return frozenset(map(id, functions))


# These would see the interpreter's frame in place of the puzzle's.
_REFLECTIVE = _ids(locals, globals, vars, dir, eval, exec, sys._getframe, sys.exc_info, sys.exception)
# These have no side effect on inert arguments, so they may be applied to every possible value of an unknown.
_PURE = _ids(abs, bool, int, float, str, len, ord, chr, min, max, divmod, round, pow)
# These only iterate over their arguments or call them, so they can be given wrappers that make each result real.
# `repeat` is left out because it yields its argument itself.
_CONSUMERS = _ids(
    *(sum, min, max, sorted, set, frozenset, map, filter, list, tuple, dict, zip, enumerate, bytes),
    *(math.prod, math.fsum, functools.reduce, collections.Counter, collections.deque),
    *(value for name, value in vars(itertools).items() if not name.startswith("_") and name != "repeat"),
)
_CONSUMING_METHODS = {"join", "isdisjoint", "issubset", "issuperset", "union", "intersection", "difference"}


class HeldMethod(Internal):
    """A method bound to a held container."""

    __slots__ = ("name", "owner")

    def __init__(self, owner: Any, name: str) -> None:
        self.owner, self.name = owner, name


def _lazily(path: TracePath, items: Iterator[Any]) -> OpenIterator:
    """Wrap an iterator that makes new tuples, such as `zip`, so that each tuple is held."""
    return OpenIterator(map(path.hold, items))


def call_builtin(path: TracePath, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
    """The result of a built-in call that can leave its arguments unknown, or NOT_HANDLED."""
    if id(function) in _REFLECTIVE:
        raise Untraceable(f"it calls {function.__name__}()")
    if not any(map(path.is_open, args)):
        return NOT_HANDLED
    first, *rest = args
    takes_options = function is zip or function is enumerate
    options = {name: path.real(value) for name, value in kwargs.items()} if takes_options else {}
    if function is zip:
        return _lazily(path, zip(*[iterate(path, arg) for arg in args], **options))  # noqa: B905
    if function is enumerate:
        return _lazily(path, enumerate(iterate(path, first), *map(path.real, rest), **options))
    if kwargs:
        return NOT_HANDLED
    if function is next and isinstance(first, OpenIterator):
        return next(first.items, *rest)
    if function is itertools.pairwise and not rest:
        return _lazily(path, itertools.pairwise(iterate(path, first)))
    if type(first) is Unknown:
        if any(map(path.is_open, rest)):
            return NOT_HANDLED
        pure = id(function) in _PURE and all(map(inert, [*rest, *first.values.values()]))
        if pure or function is isinstance:
            return path.map(lambda value: function(value, *rest), first)
        return NOT_HANDLED
    held = id(first) in path.held
    if function is isinstance and held:  # test an empty container of that type, so that the items stay unknown
        return isinstance(type(first)(), *map(path.real, rest)) if _by_type(rest) else NOT_HANDLED
    if rest or not (held or isinstance(first, OpenIterator)):
        return NOT_HANDLED
    if function is any or function is all:
        return function(map(path.truth, iterate(path, first)))
    if function is sum:
        return total(path, iterate(path, first))
    if function is tuple or function is list:
        return path.hold(function(iterate(path, first)))
    if function is dict:
        result = path.hold({})
        update(path, result, first)
        return result
    if function is iter:
        return OpenIterator(iterate(path, first)) if held else first
    if held and function is reversed:
        return OpenIterator(reversed(first))
    if held and (function is len or function is bool or function is type):
        return function(first)
    return NOT_HANDLED


def _by_type(classes: list[Any]) -> bool:
    """Whether `isinstance` against these classes looks at nothing but the type."""
    return all(type(cls) is type for cls in classes)


def call_method(path: TracePath, owner: Any, name: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
    """The result of a method of a held container, or NOT_HANDLED."""
    if kwargs or id(owner) not in path.held:
        return NOT_HANDLED
    match owner, name, args:
        case dict(), "items", _:
            return NOT_HANDLED  # a view is live and has set operations
        case dict(), "update", [source]:
            return update(path, owner, source)
        case dict(), "get" | "pop" | "setdefault", [key, *default]:
            key = path.real(key)
            return getattr(owner, name)(key, *[storable(path, owner, value) for value in default])
        case dict() | list(), "copy", []:
            return path.hold(owner.copy())
        case list(), "append", [item]:
            return owner.append(item)
        case list(), "extend", [items]:
            return extend(path, owner, items)
        case list(), "insert", [index, item]:
            index = path.real(index)
            return owner.insert(index, storable(path, owner, item))
        case list(), "pop" | "reverse", _:
            return getattr(owner, name)(*map(path.real, args))
        case list() | tuple(), "count", [item]:
            return occurrences(path, owner, item)
        case list() | tuple(), "index", [item]:
            for index, member in enumerate(owner):
                if matches(path, member, item):
                    return index
            return type(owner)().index(path.real(item))  # raises Python's own ValueError
    return NOT_HANDLED


def _may_give_back(consumer: Callable[..., Any], count: int, position: int | str) -> bool:
    """Whether an argument itself may end up in the result, where a wrapper around it would not do.

    `count` is the number of positional arguments, and `position` is an index among them or a keyword.
    """
    if isinstance(position, str):
        stores_keywords = consumer is dict or consumer is collections.Counter
        return stores_keywords or position not in ("key", "iterable")
    if consumer is min or consumer is max:
        return count > 1
    return (consumer is sum and position == 1) or (consumer is functools.reduce and position == 2)


def call_natively(path: TracePath, function: Callable[..., Any], args: list[Any], kwargs: dict[str, Any]) -> Any:
    """Let Python make the call, on real values."""
    is_text_or_set_method = type(getattr(function, "__self__", None)) in (str, set, frozenset)
    consumes = id(function) in _CONSUMERS or (is_text_or_set_method and function.__name__ in _CONSUMING_METHODS)

    def for_python(value: Any, position: int | str) -> Any:
        if consumes and isinstance(value, Internal) and not _may_give_back(function, len(args), position):
            if isinstance(value, OpenIterator):
                return map(path.real, value.items)
            if callable(value) and position in (0, "key"):
                return lambda *inner: path.real(value(*inner))
        return path.real(value)

    return function(
        *[for_python(value, position) for position, value in enumerate(args)],
        **{name: for_python(value, name) for name, value in kwargs.items()},
    )
