"""Compiles `raise`, and lets a handler catch the errors of operations that are looked up.

Machine code knows only the class of an error. One that it does not catch is a trap, so Python raises it in full.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import attrs

from puzzlekit.frontends.records import class_member, is_built_in
from puzzlekit.jit.lowering.builder import Builder, CannotCompile, Raises, is_catchable
from puzzlekit.jit.lowering.lookups import apply, check_pending, force
from puzzlekit.jit.values.abstract import (
    NO_ORIGINS,
    Atom,
    CaughtError,
    Const,
    Tup,
    Unusable,
    Value,
    kind_of,
    pick_examples,
)


def is_plain_error(target: Any) -> bool:
    """Whether the object is a class of errors whose creation runs no code of its own, and accepts any arguments."""
    if not (type(target) is type and issubclass(target, Exception)) or issubclass(target, UnicodeError | OSError):
        return False
    is_new_built_in = not isinstance(class_member(target, "__new__"), staticmethod)
    return is_new_built_in and is_built_in(class_member(target, "__init__"), "__init__") and is_catchable(target)


def as_variable(value: Value) -> Value:
    """Return what a variable holds after this value is assigned to it."""
    return Unusable("uses an exception as a value") if kind_of(value) is CaughtError else value


def throw(b: Builder, error: Value) -> None:
    """Compile `raise error`, which ends the current path."""
    if isinstance(error, Tup) and error.kind is CaughtError:
        (error,) = error.items
        if isinstance(error, Const):
            raise Raises(error.value)
        if b.handler and not b.handler.is_outside_generator:
            b.handler.enter(error)
            return
    elif isinstance(error, Const) and is_plain_error(error.value):
        raise Raises(error.value)
    elif isinstance(error, Const) and isinstance(error.value, Exception):
        raise Raises(type(error.value))
    raise CannotCompile("raises an exception")


def _is_match(error: type, wanted: Any) -> bool:
    """Unlike `issubclass`, `except` ignores what a metaclass says."""
    classes = wanted if isinstance(wanted, tuple) else (wanted,)
    if not all(isinstance(kind, type) and issubclass(kind, BaseException) for kind in classes):
        raise TypeError("`except` needs classes of exceptions")
    return any(kind in error.__mro__ for kind in classes)


def matches(b: Builder, error: Value, wanted: Value) -> Value:
    """Compile the test of an `except` clause."""
    if not (isinstance(error, Tup) and error.kind is CaughtError):
        raise CannotCompile("raises an exception")
    return apply(b, _is_match, error.items[0], wanted, only_reads=True)


@cache
def _error_of(function: Callable[..., Any]) -> Callable[..., type | None]:
    """Wrap the function, so that it returns the class of the error that it raises, or None."""

    def attempt(*operands: Any) -> type | None:
        try:
            function(*operands)
        except Exception as error:
            if isinstance(error, StopIteration) or not is_catchable(type(error)):
                raise
            return type(error)
        return None

    return attempt


def catch_pending(b: Builder) -> None:
    """If there is a handler, look up whether each operation of the last step raises, and branch there if it does."""
    if not b.handler:
        return
    pending, b.path.unchecked = b.path.unchecked, []
    for lazy in pending:
        examples = pick_examples([None, Exception])
        domain = b.context.domain_for(examples)
        attempt = attrs.evolve(lazy, function=_error_of(lazy.function), examples=examples, origins=NO_ORIGINS)
        error = force(b, attempt, Atom("", domain, examples))
        assert isinstance(error, Atom)
        check_pending(b)
        b.catch_unless(b.emit(f"icmp eq i64 {error.register}, {domain.code(None)}"), error)
