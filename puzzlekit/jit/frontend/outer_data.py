"""Compiles the uses of containers that outlive a call: large constants, memos, and logs that nothing reads.

Each function returns None if the container needs no special treatment. `purity/name_uses.py` defines the terms.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from types import MethodType
from typing import Any

from puzzlekit.frontends.purity.name_uses import ADDING_METHODS
from puzzlekit.frontends.records import ABSENT, class_member, written_method
from puzzlekit.frontends.traits import reads_like_dict
from puzzlekit.jit.lowering import constants, integers
from puzzlekit.jit.lowering.builder import Builder, CannotCompile
from puzzlekit.jit.lowering.iteration import SequenceIterator
from puzzlekit.jit.lowering.lookups import apply
from puzzlekit.jit.lowering.primitives import primitive
from puzzlekit.jit.lowering.python_calls import in_python
from puzzlekit.jit.prelude import constants as models
from puzzlekit.jit.runtime.mutation_guard import Unmodelled
from puzzlekit.jit.values.abstract import NONE, Bool, Const, Generator, Value, is_small, kind_of

Call = tuple[Value, list[Value]]  # a model, and the arguments to call it with

_ABSENT_KEY = "changes a dict that outlives the call, by reading a key that it lacks"
STORED = ".stored"  # in the key of the slot that has what the innermost frame stored in a memo


def _outer(value: Value) -> Any:
    return value.value if isinstance(value, Const) and not value.origins else None


def is_unread(b: Builder, container: Value) -> bool:
    return id(_outer(container)) in b.context.side_effects.unread_containers


def is_memo(b: Builder, container: Value) -> bool:
    return id(_outer(container)) in b.context.side_effects.memos


def stored_in(b: Builder, memo: Value) -> Value:
    """Return the dict that has what the current frame stored in the memo, or `NONE` if the frame stores nothing."""
    return b.path.slots.get((b.frame, f"{STORED}{id(_outer(memo))}"), NONE)


def _entries(b: Builder, container: Value, key: Value, *, has_default: bool) -> list[Value] | None:
    """Return the first two arguments of the models, if the container is a dict that should be read through them."""
    mapping = _outer(container)
    if not reads_like_dict(type(mapping)):
        return None
    if is_memo(b, container):
        stored = stored_in(b, container)
        if stored is not NONE or not is_small(key) or _needs_bulk(b, mapping, key, has_default=True):
            return [Const(constants.frozen_memo(b, mapping)), stored]
    elif _needs_bulk(b, mapping, key, has_default=has_default) and constants.suits(b, mapping, key):
        return [container, NONE]
    return None


def _needs_bulk(b: Builder, container: Any, key: Value, *, has_default: bool) -> bool:
    """A lookup needs an entry for each key of the container and, if absent keys are no error, for each of those."""
    return constants.is_large(container, key) or (has_default and constants.has_many_values(b, key))


def _constant_default(default: Callable[[], Any], b: Builder, key: Value) -> Value:
    result = apply(b, default)
    assert isinstance(result, Const)
    return Const(result.value)  # it would be stored, so it may not be changed


def _refuse_absent_key(b: Builder, key: Value) -> None:
    raise CannotCompile(_ABSENT_KEY)


def _missing(b: Builder, container: Const) -> Value:
    """Return the function that gives the value of an absent key, or None."""
    mapping = container.value
    kind = type(mapping)
    member = class_member(kind, "__missing__")
    if member is Counter.__missing__:
        return Const(primitive(partial(_constant_default, int)))
    if method := written_method(kind, "__missing__"):
        return Const(MethodType(method, mapping))
    if member is ABSENT or (isinstance(mapping, defaultdict) and mapping.default_factory is None):
        return NONE
    if is_memo(b, container) and isinstance(mapping, defaultdict) and mapping.default_factory:
        return Const(primitive(partial(_constant_default, mapping.default_factory)))
    return Const(primitive(_refuse_absent_key))


def item_call(b: Builder, container: Value, key: Value) -> Call | None:
    """Return the call that stands for `container[key]`."""
    has_default = b.handler is not None or hasattr(type(_outer(container)), "__missing__")
    entries = _entries(b, container, key, has_default=has_default)
    if entries is None:
        return None
    assert isinstance(container, Const)
    return Const(models.item), [*entries, key, _missing(b, container)]


def contains(b: Builder, container: Value, key: Value) -> Value | None:
    """Compile `key in container`."""
    members = _outer(container)
    if is_unread(b, container):
        return Bool("false")  # not a constant, as the audit of operands would find True in Python
    if is_memo(b, container) and (entries := _entries(b, container, key, has_default=True)):
        return b.call(models.contains, *entries, key)
    is_plain = type(members) in (set, frozenset, list, tuple) or reads_like_dict(type(members))
    if not (is_plain and _needs_bulk(b, members, key, has_default=True)):
        return None
    position = constants.position_of(b, members, key)
    return position and integers.compare(b, "ge", position, Const(0))


def _is_used_up(value: Value) -> bool:
    """Whether adding the value to a container would run its code, or advance it."""
    return isinstance(value, Generator) or kind_of(value) is SequenceIterator


def method_call(b: Builder, container: Value, name: str, args: list[Value]) -> Call | None:
    """Return the call that stands for `container.name(*args)`."""
    if name in ADDING_METHODS and is_unread(b, container) and not any(map(_is_used_up, args)):
        return Const(primitive(lambda b: NONE)), []
    if name not in ("get", "setdefault") or len(args) not in (1, 2):
        return None
    entries = _entries(b, container, args[0], has_default=True)
    if name == "get" or (entries and entries[1] is not NONE):
        return (Const(getattr(models, name)), [*entries, *args]) if entries else None
    if entries:  # `setdefault` only reads, as long as the key is there
        return Const(models.item), [*entries, args[0], Const(primitive(_refuse_absent_key))]
    if type(_outer(container)) is dict:
        return Const(primitive(lambda b: in_python(b, _present, container, args[0]))), []
    return None


def _present(mapping: dict[Any, Any], key: Any) -> Any:
    if key not in mapping:
        raise Unmodelled(_ABSENT_KEY)
    return mapping[key]
