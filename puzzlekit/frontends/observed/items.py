"""Takes any state apart into its items."""

from collections.abc import Hashable, Mapping, Sequence, Set
from typing import Any, TypeAlias

from puzzlekit.model.keyed import Keyed
from puzzlekit.support.parts import compared_fields

Items: TypeAlias = tuple[Any, ...]

_SINGLE_TYPES = frozenset([int, bool, float, type(None)])


def labelled_parts(value: Any) -> Sequence[tuple[Hashable, Any]] | None:
    """The parts of a container, each with its index or name, or with None in a set. None for a single item."""
    if isinstance(value, str | bytes):
        return list(enumerate(value)) if len(value) != 1 else None
    if isinstance(value, tuple | list):
        return list(enumerate(value))
    if isinstance(value, Set):
        return [(None, item) for item in value]
    if isinstance(value, Mapping):
        return list(value.items())
    if names := compared_fields(type(value)):
        return [(name, getattr(value, name)) for name in names]
    if hasattr(value, "tolist") and hasattr(value, "ndim") and value.ndim:
        return list(enumerate(value.tolist()))
    is_users_object = hasattr(value, "__dict__") and any("__eq__" in vars(kind) for kind in type(value).__mro__[:-1])
    return list(vars(value).items()) if is_users_object else None


def observable(state: Any) -> Any:
    """The part of a state to look at. Of a state with a key, that is the object, or its key if it is opaque."""
    if type(state) is not Keyed:
        return state
    return state.key if labelled_parts(state.value) is None else state.value


def is_item(value: Any) -> bool:
    return type(value) in _SINGLE_TYPES or labelled_parts(value) is None


def items_of(state: Any) -> Items:
    """Texts within a container count as single items if their lengths differ, as "red" and "blue" do."""
    if isinstance(state, str | bytes):
        return tuple(state)
    if isinstance(state, tuple | list):
        parts = state
    elif (labelled := labelled_parts(state)) is not None and not isinstance(state, Set):
        parts = [part for _, part in labelled]
    else:
        return (state,)
    kinds = set(map(type, parts))
    if kinds <= _SINGLE_TYPES or (kinds == {str} and set(map(len, parts)) != {max(len(parts[0]), 2)}):
        return tuple(parts)
    items: list[Any] = []
    for part in parts:
        items += items_of(part)
    return tuple(items)


def with_items(model: Any, items: Items) -> Any:
    """A state like the model, which must be made of tuples, texts and bytes, with these items. Raises TypeError."""
    if isinstance(model, str):
        return "".join(items)
    if isinstance(model, bytes):
        return bytes(items)
    if type(model) is not tuple:
        raise TypeError("not a plain tuple")
    if len(items) == len(model):
        return items
    parts, first = [], 0
    for part in model:
        count = len(items_of(part))
        parts.append(items[first] if is_item(part) else with_items(part, items[first : first + count]))
        first += count
    return tuple(parts)
