"""When two moves are the same. `==` cannot tell, as `Up(0) == Down(0)` for two classes of named tuples."""

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from numbers import Number
from typing import Any

from puzzlekit.model.text import plain


class MoveText(str):
    """A move known only by how it prints, to be matched against the legal moves where it is played."""


def spelling(text: str) -> str:
    """What is compared when a move is matched by its text."""
    return " ".join(plain(text).split())


def same_move(one: Any, other: Any) -> bool:
    """Whether they are equal, and of the same types throughout."""
    return one is other or (bool(one == other) and not _differing_types(one, other))


def move_meant(given: Any, equals: Sequence[Any]) -> list[Any]:
    """The one of these equal moves that a caller means, or none.

    A bare tuple or number may stand for a move of a named class, unless it could stand for two.
    """
    for move in equals:
        if move is given or not _differing_types(given, move):
            return [move]
    fitting = [move for move in equals if not any(all(map(_is_named, pair)) for pair in _differing_types(given, move))]
    return fitting[:1] if all(same_move(move, fitting[0]) for move in fitting) else []


def _is_named(kind: type) -> bool:
    """Whether the type says something that the value does not."""
    bare = kind.__module__ in ("builtins", "numpy") or issubclass(kind, Number)
    return issubclass(kind, Enum) or not bare


def _differing_types(one: Any, other: Any) -> list[tuple[type, type]]:
    pairs = [] if type(one) is type(other) else [(type(one), type(other))]
    for part, twin in _paired_parts(one, other):
        if part is not twin:
            pairs += _differing_types(part, twin)
    return pairs


def _paired_parts(one: Any, other: Any) -> Iterable[tuple[Any, Any]]:
    """Of two equal values."""
    if type(one) in (int, str):
        return ()
    if isinstance(one, (tuple, list)) and isinstance(other, (tuple, list)):
        return zip(one, other, strict=False)
    if isinstance(one, (set, frozenset)) and isinstance(other, (set, frozenset)):
        twins = {part: part for part in other}
        return ((part, twins.get(part)) for part in one)
    if isinstance(one, Mapping) and isinstance(other, Mapping):
        return ((one[key], other.get(key)) for key in one)
    return ((getattr(one, name), getattr(other, name, None)) for name in compared_fields(type(one)))


def compared_fields(kind: type) -> list[str]:
    of_attrs = [field.name for field in getattr(kind, "__attrs_attrs__", ()) if field.eq]
    return of_attrs or [name for name, field in getattr(kind, "__dataclass_fields__", {}).items() if field.compare]
