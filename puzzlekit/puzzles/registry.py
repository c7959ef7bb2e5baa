"""Finds puzzles by name, and makes them from `key=value` texts."""

import inspect
import re
import shlex
import types
import typing
from collections.abc import Iterable, Mapping
from contextlib import suppress
from enum import Enum
from functools import reduce
from importlib import import_module
from operator import or_
from typing import Any, Literal

import attrs

from puzzlekit.authoring import Puzzle, UsageError, brief, suggestion, with_ends
from puzzlekit.puzzles.texts import literal

ENTRY_POINTS = "puzzlekit.puzzles"
FAMILIES = (
    *("hanoi", "magnetic", "bicolor", "bottleneck", "london", "blocks", "ballsort"),
    *("rings", "spinout", "lightsout"),
    *("sliding", "pancake", "topspin", "cube", "river", "checkers", "jugs", "rushhour"),
)
_YIELDING = ("cube",)  # newer than packages that may use the name, which keep it
_TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}
_ENDS = "start", "goal"
_LISTS = tuple, list, frozenset, set
_EMPTY = inspect.Parameter.empty


@attrs.frozen
class Entry:
    """One family of the catalogue."""

    name: str
    summary: str
    parameters: dict[str, Any]
    """Each parameter's default; None where it has none, or where it follows from the others."""
    solvers: tuple[str, ...]
    """All that the family has. Which apply depends on the parameters."""
    puzzle: type[Puzzle]


def catalogue(name: str | None = None) -> list[Entry]:
    """The puzzles that come with puzzlekit or with installed packages, or only the named one.

    Args:
        name: as on the command line, such as "hanoi".

    Returns:
        An `Entry` for each puzzle, with its parameters and solvers.

    Raises:
        UsageError: there is no such puzzle.

    >>> catalogue("rings")[0].solvers
    ('recursive', 'gray')
    """
    if name is not None:
        return [describe(name, find(name))]
    entries = []
    for family in dict.fromkeys([*FAMILIES, *_installed()]):
        try:
            entries.append(describe(family, find(family)))
        except UsageError as error:  # one broken package must not hide the rest
            entries.append(Entry(family, str(error), {}, (), Puzzle))
    return entries


def _installed() -> dict[str, Any]:
    from importlib.metadata import entry_points

    points = {point.name.lower(): point for point in entry_points(group=ENTRY_POINTS)}
    return {name: point for name, point in points.items() if name not in FAMILIES or name in _YIELDING}


def find(name: str) -> type[Puzzle]:
    if (key := name.lower()) in FAMILIES and not (key in _YIELDING and key in _installed()):
        return getattr(import_module(f"{__package__}.{key}"), key.title())  # type: ignore[no-any-return]
    if key not in (installed := _installed()):
        raise UsageError(f"There is no puzzle {brief(name)}. {suggestion(name[:100], [*FAMILIES, *installed])}")
    try:
        family = installed[key].load()
    except Exception as error:
        raise UsageError(f"The puzzle {key} ({installed[key].value}) does not load: {brief(error)}.") from None
    if not (isinstance(family, type) and issubclass(family, Puzzle)):
        raise UsageError(f"The entry point of {key}, {installed[key].value}, is not a class derived from Puzzle.")
    return family


def name_of(family: type[Puzzle]) -> str:
    """Its name in the catalogue, or else that of its class."""
    if family.__module__.startswith(f"{__package__}."):
        return family.__name__.lower()
    points = _installed().items()
    names = (
        key for key, point in points if point.attr == family.__name__ and family.__module__.startswith(point.module)
    )
    return next(names, family.__name__)


def settings_of(puzzle: Puzzle) -> dict[str, Any]:
    """Parameters, fit for JSON, from which `build` makes this puzzle again."""
    settings = {}
    for field in getattr(puzzle, "__attrs_attrs__", ()):
        if not field.init:
            continue
        value = getattr(puzzle, field.name)
        if field.alias in ("start", "goal") and (state := getattr(puzzle, field.alias)) is not None:
            value = puzzle.format_state(state)
        elif isinstance(value, tuple | list | set | frozenset):
            value = "+".join("".join(map(str, part)) if isinstance(part, tuple) else str(part) for part in value)
        if value is not None:
            settings[field.alias] = (
                value if isinstance(value, int | float | str) else getattr(value, "name", str(value))
            )
    return settings | {
        end: puzzle.format_state(getattr(puzzle, end)) for end in getattr(puzzle, "__puzzlekit_given__", ())
    }


def describe(name: str, family: type[Puzzle]) -> Entry:
    defaults = {key: parameter.default for key, parameter in parameters_of(family).items()}
    defaults |= {key: "+".join(map(str, value)) for key, value in defaults.items() if type(value) is tuple}
    shown = {key: value if isinstance(value, int | float | str) else None for key, value in defaults.items()}
    summary = (family.__doc__ or "").strip().partition("\n")[0]
    return Entry(name, summary, shown, tuple(getattr(family, "solver_names", ())), family)


def parameters_of(family: type[Puzzle]) -> dict[str, inspect.Parameter]:
    parameters = inspect.signature(family).parameters
    return {name: p for name, p in parameters.items() if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}


def build(family: type[Puzzle], settings: Mapping[str, Any]) -> Puzzle:
    """Make a puzzle. A setting that is text is converted by its field's converter or annotation.

    Any family takes `start` and `goal`.
    """
    arguments = arguments_for(family, settings)
    ends = {end: arguments.pop(end) for end in _ENDS if end in arguments and not takes(family, end)}
    for key, parameter in parameters_of(family).items():
        if key not in arguments and parameter.default is _EMPTY:
            raise UsageError(f"{name_in_messages(family)} needs the parameter {key!r}. Give it like {key}=VALUE.")
    try:
        puzzle = family(**arguments)
        if unread := _unread_ends(puzzle, family, arguments):
            puzzle = family(**arguments | unread)
    except UsageError:
        raise
    except ValueError as error:
        cause = error.args[0] if error.args else error
        raise UsageError(f"{name_in_messages(family)} refuses these parameters: {cause}") from None
    return with_ends(puzzle, **ends) if ends and isinstance(puzzle, Puzzle) else puzzle


def _unread_ends(puzzle: Puzzle, family: type[Puzzle], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The states for the texts that the class has kept as its start or goal, though its own states are no texts.

    That happens to a parameter such as `goal=None`, which does not show what it expects.
    """
    kept = [end for end in _ENDS if isinstance(text := arguments.get(end), str) and getattr(puzzle, end, None) is text]
    if not kept or any(parameters_of(family)[end].default is not None for end in kept):
        return {}
    try:
        usual = family(**{key: value for key, value in arguments.items() if key not in kept})
    except Exception:  # the class needs that end after all
        return {}
    if isinstance(getattr(usual, "start", None), str | None):
        return {}
    reposed = with_ends(usual, **{end: arguments[end] for end in kept})
    return {end: getattr(reposed, end) for end in kept}


def settings_in(params: Any) -> dict[str, Any]:
    """From a mapping, its JSON, or a text such as "n=3 pegs=4". Whole numbers may have gone through floats."""
    try:
        if isinstance(params := literal(params or {}), str):
            params = _pairs(params)
        return {key: int(v) if isinstance(v, float) and v.is_integer() else v for key, v in dict(params).items()}
    except (ValueError, TypeError):
        raise UsageError(f"The params {brief(params)} are neither a JSON object nor like 'n=3 pegs=4'.") from None


def _pairs(text: str) -> dict[str, str]:
    """A value runs to the next key, unless it is in quotes."""
    if not re.search(r"=\s*[\[{(]", text) and re.search("['\"]", text):
        words = shlex.split(re.sub(r"[,;] ?(?=\w+=)", " ", text))
    else:
        words = re.split(r"[\s,;]+(?=[\w-]+ ?=)", text.strip())
    pairs = (word.split("=", 1) for word in words if word)
    return {key.strip(): value.strip().strip("'\"") for key, value in pairs}


def takes(family: Any, key: str) -> bool:
    return key.replace("-", "_") in parameters_of(family)


def name_in_messages(family: Any) -> str:
    """A family may also be a function that makes puzzles."""
    return str(getattr(getattr(family, "func", family), "__name__", "The puzzle"))


def arguments_for(family: type[Puzzle], settings: Mapping[str, Any]) -> dict[str, Any]:
    parameters, name = parameters_of(family), name_in_messages(family)
    fields = (
        {field.alias: field for field in attrs.fields(family)} if isinstance(family, type) and attrs.has(family) else {}
    )
    arguments = {}
    for given, value in settings.items():
        if (key := given.replace("-", "_")) not in parameters and key not in _ENDS:
            raise UsageError(f"{name} has no parameter {brief(given)}. {suggestion(key, parameters)}")
        if isinstance(value, str) and key in parameters:
            try:
                value = _converted(value, family, parameters[key], fields.get(key))
            except ValueError as error:
                raise UsageError(f"{key} must be {error}, not {brief(value)}.") from None
        arguments[key] = value
    return arguments


def _converted(text: str, family: type[Puzzle], parameter: inspect.Parameter, field: Any) -> Any:
    converter = field and field.converter
    if converter and converter not in (bool, *_LISTS):
        return text
    annotation = bool if converter is bool else _annotation(family, field.type if converter else parameter.annotation)
    if converter in _LISTS and typing.get_origin(annotation) is None:
        annotation = tuple
    if annotation is Any:
        annotation = _kind_of(parameter.default)
    elif annotation in _LISTS and isinstance(parameter.default, _LISTS):
        annotation = annotation[_kind_of_items(parameter.default), ...]
    items = set(typing.get_args(annotation)) - {...}
    if parameter.name in _ENDS and typing.get_origin(annotation) in _LISTS and "+" not in text and "," in text:
        return _typed(text if any(map(_is_list, items)) else str(_parts(text, ",")), annotation)  # also of words
    if converter in _LISTS and items <= {str, Any} and "+" not in text and isinstance(literal(text), str):
        return text  # the converter takes its letters
    return _typed(text, annotation)


def _kind_of(default: Any) -> Any:
    """The annotation that a default stands for."""
    kind: Any = type(default)
    if kind in _LISTS or (isinstance(default, tuple) and hasattr(kind, "_make")):
        return types.GenericAlias(kind, (_kind_of_items(default), ...))
    return kind if kind in (bool, int, float, str) else Any


def _kind_of_items(items: Iterable[Any]) -> Any:
    kinds = {type(None) if item is None else _kind_of(item) for item in items}
    if Any in kinds or kinds <= {type(None)}:
        return Any
    return reduce(or_, sorted(kinds, key=lambda kind: (kind is not int, str(kind))))  # so that 1 is not 1.0 or True


def _annotation(family: type, annotation: Any) -> Any:
    if isinstance(annotation, str):
        holder = types.SimpleNamespace(__annotations__={"field": annotation})
        for cls in getattr(family, "__mro__", [family]):
            with suppress(NameError, TypeError, AttributeError):
                return typing.get_type_hints(holder, vars(inspect.getmodule(cls)))["field"]
        return Any
    return Any if annotation in (_EMPTY, None) else annotation


def _typed(text: str, annotation: Any) -> Any:
    """Raises ValueError with what was expected."""
    origin: Any = typing.get_origin(annotation) or annotation
    arguments = typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType):
        if type(None) in arguments and text.lower() == "none":
            return None
        expected = []
        for option in sorted((a for a in arguments if a is not type(None)), key=lambda a: a is str):
            try:
                return _typed(text, option)
            except ValueError as error:
                expected.append(str(error))
        raise ValueError(" or ".join(expected))
    if origin is Literal or (isinstance(origin, type) and issubclass(origin, Enum)):
        options = {str(a): a for a in arguments} or dict(getattr(origin, "__members__", {}))
        return _chosen(text, {key.lower(): value for key, value in options.items()}, f"one of {', '.join(options)}")
    if origin is bool:
        return _chosen(text, _TRUTH, "true or false")
    if origin in (int, float):
        try:
            if origin is int and re.search("[.eE]", text) and float(text[:1000]).is_integer():
                return int(float(text))  # as a spreadsheet may write it
            return origin(text[:1000] if len(text) < 1000 else "")
        except ValueError:
            raise ValueError("a whole number" if origin is int else "a number") from None
    if _is_list(origin):
        return _typed_list(text, origin, arguments)
    if origin is str:
        return text
    if re.fullmatch(r"-?\d{1,1000}", text):
        return int(text)
    return {"true": True, "false": False}.get(text, text)


def _is_list(annotation: Any) -> bool:
    origin = typing.get_origin(annotation) or annotation
    if origin in (typing.Union, types.UnionType):
        return all(map(_is_list, typing.get_args(annotation)))
    return isinstance(origin, type) and issubclass(origin, Iterable) and not issubclass(origin, str | Mapping | Enum)


def _parts(text: str, separator: str) -> list[Any]:
    """The items of a literal, which needs no brackets if commas separate them; or else the pieces of the text."""
    for written in [text, f"[{text}]"] if separator == "," else [text]:
        if isinstance(listed := literal(written), list | tuple | set):
            return list(listed)
    if separator == "," and text:
        return [part.strip() for part in text.split(",")]
    return list(text.split(separator)) if text else []


def _typed_list(text: str, origin: Any, arguments: tuple[Any, ...]) -> Any:
    first = (*arguments, Any)[0]
    has_commas = "," in text and "+" not in text and not _is_list(first)
    if first is str or (first is Any and isinstance(literal(f"[{text}]"), str)):
        has_commas = False  # a word may contain one
    parts = _parts(text, "," if has_commas else "+")
    kinds = arguments if len(arguments) == len(parts) and ... not in arguments else (first,) * len(parts)
    try:
        items = list(map(_typed_item, parts, kinds))
    except ValueError as error:
        raise ValueError(f"a list in which each item is {error}") from None
    if hasattr(origin, "_make") and len(items) == len(origin._fields):
        return origin._make(items)
    return (origin if origin in _LISTS else tuple)(items)


def _typed_item(part: Any, kind: Any) -> Any:
    if _is_list(kind) and isinstance(part, int | float):
        raise ValueError("a list")
    if kind is Any and not isinstance(part, str):
        return _typed(str(part), tuple) if isinstance(part, list | tuple) else part
    return _typed(str(part), kind)


def _chosen(text: str, options: Mapping[str, Any], expected: str) -> Any:
    if text.lower() not in options:
        raise ValueError(expected)
    return options[text.lower()]
