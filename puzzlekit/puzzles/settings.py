"""Parses settings: the `key=value` texts that stand for the arguments of a puzzle's constructor.

`settings_in` splits a text or a JSON object into settings. `convert` turns the text of one setting into a value. It
takes the type from the field's converter, or else from the annotation, or else from the type of the default.

The parsers below raise ValueError with a description of what they expected, such as "a whole number". The caller
builds its message around that description.
"""

import inspect
import re
import shlex
import types
import typing
from collections.abc import Iterable, Mapping
from contextlib import suppress
from enum import Enum
from functools import reduce
from operator import or_
from typing import Any, Literal

from puzzlekit.authoring import UsageError, brief
from puzzlekit.puzzles.texts import literal

ENDS = "start", "goal"
_COLLECTIONS = tuple, list, frozenset, set
_UNIONS = typing.Union, types.UnionType
_BOOLEANS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}
_MOST_DIGITS = 1000  # converting a longer number would take too long


def settings_in(params: Any) -> dict[str, Any]:
    """The settings in a mapping, in its JSON, or in a text such as "n=3 pegs=4".

    A whole float becomes an integer, because tools such as pandas turn 3 into 3.0.
    """
    try:
        params = literal(params or {})
        settings = _split_pairs(params) if isinstance(params, str) else dict(params)
    except (ValueError, TypeError):
        raise UsageError(f"The params {brief(params)} are neither a JSON object nor like 'n=3 pegs=4'.") from None
    return {
        key: int(value) if isinstance(value, float) and value.is_integer() else value for key, value in settings.items()
    }


def _split_pairs(text: str) -> dict[str, str]:
    """Splits "n=3 pegs=4". A value ends where the next key begins, or at its closing quote."""
    has_literal = re.search(r"=\s*[\[{(]", text)  # the quotes inside a literal belong to its items
    has_quotes = re.search("['\"]", text)
    if has_quotes and not has_literal:
        words = shlex.split(re.sub(r"[,;] ?(?=\w+=)", " ", text))
    else:
        words = re.split(r"[\s,;]+(?=[\w-]+ ?=)", text.strip())
    pairs = (word.split("=", 1) for word in words if word)
    return {key.strip(): value.strip().strip("'\"") for key, value in pairs}


def convert(text: str, family: type, parameter: inspect.Parameter, field: Any) -> Any:
    """The argument that `text` stands for. `field` is the parameter's attrs field, or None if it has none."""
    converter = None if field is None else field.converter
    if converter and converter not in (bool, *_COLLECTIONS):
        return text  # the class's own converter reads it
    annotation = _expected_type(family, parameter, field)
    item_types = set(typing.get_args(annotation)) - {...}
    is_collection = typing.get_origin(annotation) in _COLLECTIONS
    if parameter.name in ENDS and is_collection and "+" not in text and "," in text:
        # In a start or a goal, commas separate words as well as numbers.
        is_nested = any(map(_is_collection, item_types))
        return _parse(text if is_nested else str(_split_items(text, ",")), annotation)
    if converter in _COLLECTIONS and item_types <= {str, Any} and "+" not in text and isinstance(literal(text), str):
        return text  # the converter splits a single word into its letters
    return _parse(text, annotation)


def _expected_type(family: type, parameter: inspect.Parameter, field: Any) -> Any:
    converter = None if field is None else field.converter
    if converter is bool:
        return bool
    annotation = _resolve_annotation(family, field.type if converter else parameter.annotation)
    if converter in _COLLECTIONS and typing.get_origin(annotation) is None:
        annotation = tuple
    if annotation is Any:
        return _type_of_value(parameter.default)
    if annotation in _COLLECTIONS and isinstance(parameter.default, _COLLECTIONS):
        return annotation[_type_of_items(parameter.default), ...]
    return annotation


def _type_of_value(value: Any) -> Any:
    """The annotation that describes a default value, or Any."""
    kind: Any = type(value)
    is_named_tuple = isinstance(value, tuple) and hasattr(kind, "_make")
    if kind in _COLLECTIONS or is_named_tuple:
        return types.GenericAlias(kind, (_type_of_items(value), ...))
    return kind if kind in (bool, int, float, str) else Any


def _type_of_items(items: Iterable[Any]) -> Any:
    kinds = {type(None) if item is None else _type_of_value(item) for item in items}
    if Any in kinds or kinds <= {type(None)}:
        return Any
    # The members of a union are tried in order. int comes first, so that "1" is not read as 1.0 or True.
    return reduce(or_, sorted(kinds, key=lambda kind: (kind is not int, str(kind))))


def _resolve_annotation(family: type, annotation: Any) -> Any:
    """Evaluates an annotation that is a string, in the module of the first base class where that works."""
    if isinstance(annotation, str):
        holder = types.SimpleNamespace(__annotations__={"field": annotation})
        for cls in getattr(family, "__mro__", [family]):
            with suppress(NameError, TypeError, AttributeError):
                return typing.get_type_hints(holder, vars(inspect.getmodule(cls)))["field"]
        return Any
    return Any if annotation in (inspect.Parameter.empty, None) else annotation


def _parse(text: str, annotation: Any) -> Any:
    origin: Any = typing.get_origin(annotation) or annotation
    arguments = typing.get_args(annotation)
    if origin in _UNIONS:
        return _parse_union(text, arguments)
    if origin is Literal:
        return _parse_choice(text, {str(value): value for value in arguments})
    if isinstance(origin, type) and issubclass(origin, Enum):
        return _parse_choice(text, origin.__members__)
    if origin is bool:
        if text.lower() not in _BOOLEANS:
            raise ValueError("true or false")
        return _BOOLEANS[text.lower()]
    if origin in (int, float):
        return _parse_number(text, origin)
    if _is_collection(origin):
        return _parse_collection(text, origin, arguments)
    if origin is str:
        return text
    # The type is unknown, so the text itself decides.
    if re.fullmatch(rf"-?\d{{1,{_MOST_DIGITS}}}", text):
        return int(text)
    return {"true": True, "false": False}.get(text, text)


def _parse_union(text: str, members: tuple[Any, ...]) -> Any:
    if type(None) in members and text.lower() == "none":
        return None
    expected = []
    for member in sorted(members, key=lambda member: member is str):  # str accepts every text, so it comes last
        if member is not type(None):
            try:
                return _parse(text, member)
            except ValueError as error:
                expected.append(str(error))
    raise ValueError(" or ".join(expected))


def _parse_choice(text: str, choices: Mapping[str, Any]) -> Any:
    by_lower_case = {name.lower(): value for name, value in choices.items()}
    if text.lower() not in by_lower_case:
        raise ValueError(f"one of {', '.join(choices)}")
    return by_lower_case[text.lower()]


def _parse_number(text: str, kind: Any) -> Any:
    with suppress(ValueError):
        if kind is int and re.search("[.eE]", text) and float(text[:_MOST_DIGITS]).is_integer():
            return int(float(text))  # a spreadsheet may write 3 as 3.0
        if len(text) < _MOST_DIGITS:
            return kind(text)
    raise ValueError("a whole number" if kind is int else "a number")


def _is_collection(annotation: Any) -> bool:
    origin = typing.get_origin(annotation) or annotation
    if origin in _UNIONS:
        return all(map(_is_collection, typing.get_args(annotation)))
    return isinstance(origin, type) and issubclass(origin, Iterable) and not issubclass(origin, str | Mapping | Enum)


def _split_items(text: str, separator: str) -> list[Any]:
    """The items of a literal, or else the pieces of the text. With commas, a literal may leave out its brackets."""
    spellings = [text, f"[{text}]"] if separator == "," else [text]
    for spelling in spellings:
        items = literal(spelling)
        if isinstance(items, list | tuple | set):
            return list(items)
    if not text:
        return []
    pieces = text.split(separator)
    return [piece.strip() for piece in pieces] if separator == "," else list(pieces)


def _parse_collection(text: str, origin: Any, arguments: tuple[Any, ...]) -> Any:
    first_type = arguments[0] if arguments else Any
    has_words = first_type is str or (first_type is Any and isinstance(literal(f"[{text}]"), str))
    # A comma may be part of a word, or separate the items of an inner list.
    commas_separate = "," in text and "+" not in text and not has_words and not _is_collection(first_type)
    parts = _split_items(text, "," if commas_separate else "+")
    has_fixed_length = len(arguments) == len(parts) and ... not in arguments
    item_types = arguments if has_fixed_length else (first_type,) * len(parts)
    try:
        items = list(map(_parse_item, parts, item_types))
    except ValueError as error:
        raise ValueError(f"a list in which each item is {error}") from None
    if hasattr(origin, "_make") and len(items) == len(origin._fields):
        return origin._make(items)
    return origin(items) if origin in _COLLECTIONS else tuple(items)


def _parse_item(part: Any, annotation: Any) -> Any:
    """`part` is a piece of text, or a value that came out of a literal."""
    if _is_collection(annotation) and isinstance(part, int | float):
        raise ValueError("a list")
    if annotation is Any and not isinstance(part, str):
        return _parse(str(part), tuple) if isinstance(part, list | tuple) else part
    return _parse(str(part), annotation)
