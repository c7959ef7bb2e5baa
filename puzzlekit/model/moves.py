"""Decides when two moves are the same.

`==` is not enough: if `Up` and `Down` are two classes of named tuples, `Up(0) == Down(0)`. So types are compared too.
"""

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from numbers import Number
from typing import Any

from puzzlekit.support.parts import compared_fields
from puzzlekit.support.text import plain


class MoveText(str):
    """A move that is known only by its text. When it is played, it is matched against the texts of the legal moves."""


def spelling(text: str) -> str:
    """Normalise the text of a move for comparison: escape control characters and collapse white space."""
    return " ".join(plain(text).split())


def same_move(first: Any, second: Any) -> bool:
    """Whether two moves are equal, and have the same types in all their parts."""
    return first is second or (bool(first == second) and not _differing_types(first, second))


def move_meant(requested: Any, equals: Sequence[Any]) -> list[Any]:
    """Choose, among the moves that equal the requested one, the move that the caller means.

    A bare tuple or number may stand for a move of a named class, unless it could stand for two different moves.
    The result is a list of that move, or an empty list, because None may itself be a move.
    """
    for move in equals:
        if move is requested or not _differing_types(requested, move):
            return [move]
    fitting = [move for move in equals if not _has_conflicting_types(requested, move)]
    return fitting[:1] if all(same_move(move, fitting[0]) for move in fitting) else []


def _has_conflicting_types(first: Any, second: Any) -> bool:
    """Whether two equal moves have different named types in the same place."""
    return any(_is_named(left) and _is_named(right) for left, right in _differing_types(first, second))


def _is_named(kind: type) -> bool:
    """Whether a type carries a meaning of its own, as an enum or a named tuple does and a plain tuple does not."""
    is_bare = kind.__module__ in ("builtins", "numpy") or issubclass(kind, Number)
    return issubclass(kind, Enum) or not is_bare


def _differing_types(first: Any, second: Any) -> list[tuple[type, type]]:
    """Return the pairs of types in which two equal values, or their corresponding parts, differ."""
    pairs = [] if type(first) is type(second) else [(type(first), type(second))]
    for left, right in _paired_parts(first, second):
        if left is not right:
            pairs += _differing_types(left, right)
    return pairs


def _paired_parts(first: Any, second: Any) -> Iterable[tuple[Any, Any]]:
    """Return the corresponding parts of two equal values."""
    if type(first) in (int, str):
        return ()
    if isinstance(first, (tuple, list)) and isinstance(second, (tuple, list)):
        return zip(first, second, strict=False)
    if isinstance(first, (set, frozenset)) and isinstance(second, (set, frozenset)):
        members = {part: part for part in second}
        return ((part, members.get(part)) for part in first)
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        return ((first[key], second.get(key)) for key in first)
    return ((getattr(first, name), getattr(second, name, None)) for name in compared_fields(type(first)))
