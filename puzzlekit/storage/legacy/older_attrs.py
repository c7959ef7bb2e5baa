"""Lets a class be hashed as it was with attrs before 26.2.

A digest covers the closures that attrs puts into a class. attrs 26.2 added `strict=False` to a call in `__setstate__`,
and made a closure of `__replace__`. Neither changes what a puzzle does, so a stored digest of either form must match.
"""

import inspect
from contextlib import suppress
from functools import cache, lru_cache, update_wrapper
from types import CodeType, FunctionType
from typing import Any

import attr._make
import attrs

from puzzlekit.model.code_digest import CodeHasher


@cache
def _older_setstate() -> CodeType | None:
    """Compile attrs' own source again without that argument, as each version of Python has its own bytecode."""
    with suppress(AttributeError, OSError, StopIteration):
        method = inspect.getsource(vars(attr._make)["_ClassBuilder"]._make_getstate_setstate)
        blocks = [compile(f"class _ClassBuilder:\n{method.replace(', strict=False', '')}", "<attrs>", "exec")]
        for block in blocks:
            blocks += [constant for constant in block.co_consts if isinstance(constant, CodeType)]
        return next(block for block in blocks if block.co_name == "slots_setstate")
    return None


@lru_cache(1024)  # a digest tells functions apart by their identity
def _older_function(function: FunctionType) -> Any:
    if function.__code__.co_name == "__replace__":
        return attrs.evolve
    code = _older_setstate()
    if code is None or code.co_freevars != function.__code__.co_freevars:
        return function
    older = update_wrapper(FunctionType(code, function.__globals__, closure=function.__closure__), function)
    del older.__wrapped__
    return older


def with_older_attrs(value: Any) -> Any:
    """Return the older form of one of those two closures. Any other value is returned as it is."""
    is_of_attrs = isinstance(value, FunctionType) and value.__globals__ is vars(attr._make)
    return (
        _older_function(value) if is_of_attrs and value.__code__.co_name in ("slots_setstate", "__replace__") else value
    )


class HasherWithOlderAttrs(CodeHasher):
    def _text(self, value: Any, names: frozenset[str] = frozenset()) -> str:
        return super()._text(with_older_attrs(value), names)
