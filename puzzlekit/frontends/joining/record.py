"""The stand-in for a record with unknown fields. `frontends/records.py` says which classes are record classes."""

import inspect
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from puzzlekit.frontends.joining.conditions import ALWAYS, NEVER, Condition
from puzzlekit.frontends.joining.equality import all_equal
from puzzlekit.frontends.joining.path import JoiningPath
from puzzlekit.frontends.joining.sequences import certain
from puzzlekit.frontends.joining.stand_in import Contents, StandIn
from puzzlekit.frontends.records import HOOKS, fields_of, is_compound_number, make, parts_of
from puzzlekit.frontends.tracer.builtin_models import NOT_HANDLED
from puzzlekit.frontends.traits import has_own_inequality, is_atomic


@lru_cache(maxsize=256)
def is_plain_record(kind: Any) -> bool:
    """Whether making and comparing the class's instances runs none of the user's code."""
    if not isinstance(kind, type) or fields_of(kind) is None or is_compound_number(kind):
        return False
    return not has_own_inequality(kind) and not any(hasattr(kind, hook) for hook in HOOKS)


@lru_cache(maxsize=256)
def _signature(kind: type) -> inspect.Signature:
    return inspect.signature(kind)


def construct(path: JoiningPath, kind: type, args: list[Any], kwargs: dict[str, Any]) -> Any:
    """`kind(*args, **kwargs)`, or NOT_HANDLED if a missing field has a default that a factory may make."""
    signature = _signature(kind)
    given = signature.bind(*args, **kwargs).arguments
    fields = []
    for name in fields_of(kind) or ():
        default = signature.parameters[name].default
        is_plain_default = type(default) in (tuple, frozenset, bool, int, str, type(None))
        if name not in given and not (is_plain_default or (issubclass(kind, tuple) and is_atomic(default))):
            return NOT_HANDLED
        fields.append(given.get(name, default))
    return Record(path, kind, fields)


class Record(StandIn):
    __slots__ = ("fields",)

    def __init__(self, path: JoiningPath, kind: type, fields: list[Any]) -> None:
        super().__init__(path, kind)
        self.fields = fields

    def parts(self) -> Sequence[Any]:
        return self.fields

    def opened(self) -> Any:
        return make(self.kind, *map(self.path.real, self.fields))

    def truth(self) -> Condition:
        has_own_truth = hasattr(self.kind, "__bool__") or hasattr(self.kind, "__len__")
        is_true = self.fields if issubclass(self.kind, tuple) else not has_own_truth or self.opened()
        return ALWAYS if is_true else NEVER

    def contents(self) -> Contents | None:
        return Contents(certain(self.fields)) if issubclass(self.kind, tuple) else None

    def item(self, key: Any) -> Any:
        if not issubclass(self.kind, tuple):
            return NOT_HANDLED
        key = self.path.real(key)
        found = tuple(self.fields)[key]
        return self.path.hold(found) if type(key) is slice else found

    def equals(self, other: Any) -> Condition | None:
        if type(other) is Record and other.kind is self.kind:
            return all_equal(self.path, self.fields, other.fields)
        if type(other) is self.kind or (type(other) is tuple and issubclass(self.kind, tuple)):
            return all_equal(self.path, self.fields, parts_of(other))
        return NEVER if other is None else None

    def replaced(self, changes: dict[str, Any]) -> Any:
        names = fields_of(self.kind) or ()
        if not changes.keys() <= set(names):
            return NOT_HANDLED
        return Record(self.path, self.kind, list(map(changes.get, names, self.fields)))
