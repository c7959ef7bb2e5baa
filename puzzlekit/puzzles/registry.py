"""Finds families of puzzles by name, describes them, and makes puzzles from settings.

A family is a class derived from `Puzzle`. It is part of the catalogue, or an installed package declares it as an entry
point. Sweeps and graders may also pass a function that makes puzzles. Settings are the family's arguments by name, and
any of them may still be a text, which `settings.py` converts.
"""

import inspect
from collections.abc import Mapping
from importlib import import_module
from typing import Any

import attrs

from puzzlekit.authoring import Puzzle, UsageError, brief, suggestion, with_ends
from puzzlekit.puzzles.settings import ENDS, convert

ENTRY_POINTS = "puzzlekit.puzzles"
FAMILIES = (
    *("hanoi", "magnetic", "bicolor", "bottleneck", "london", "blocks", "ballsort"),
    *("rings", "spinout", "lightsout"),
    *("sliding", "pancake", "topspin", "cube", "river", "checkers", "jugs", "rushhour"),
    "pddl",
)


@attrs.frozen
class Entry:
    """One family of the catalogue."""

    name: str
    summary: str
    parameters: dict[str, Any]
    """Each parameter's default; None where it has none, or where it follows from the others."""
    solvers: tuple[str, ...]
    """The names of all the family's solvers. The parameters decide which of them a puzzle offers."""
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
    for family in [*FAMILIES, *_installed()]:
        try:
            entries.append(describe(family, find(family)))
        except UsageError as error:  # one broken package must not hide the rest
            entries.append(Entry(family, str(error), {}, (), Puzzle))
    return entries


def _installed() -> dict[str, Any]:
    """The entry points of installed packages by name, without those whose name the catalogue has."""
    from importlib.metadata import entry_points

    points = {point.name.lower(): point for point in entry_points(group=ENTRY_POINTS)}
    return {name: point for name, point in points.items() if name not in FAMILIES}


def find(name: str) -> type[Puzzle]:
    """The family of this name, in any letter case. Raises UsageError if there is none."""
    key = name.lower()
    if key in FAMILIES:
        return getattr(import_module(f"{__package__}.{key}"), key.title())  # type: ignore[no-any-return]
    installed = _installed()
    if key not in installed:
        raise UsageError(f"There is no puzzle {brief(name)}. {suggestion(name[:100], [*FAMILIES, *installed])}")
    try:
        family = installed[key].load()
    except Exception as error:
        raise UsageError(f"The puzzle {key} ({installed[key].value}) does not load: {brief(error)}.") from None
    if not (isinstance(family, type) and issubclass(family, Puzzle)):
        raise UsageError(f"The entry point of {key}, {installed[key].value}, is not a class derived from Puzzle.")
    return family


def name_of(family: type[Puzzle]) -> str:
    """The name under which `find` gives the family, or else the name of its class."""
    if family.__module__.startswith(f"{__package__}."):
        return family.__name__.lower()
    for name, point in _installed().items():
        if point.attr == family.__name__ and family.__module__.startswith(point.module):
            return name
    return family.__name__


def settings_of(puzzle: Puzzle) -> dict[str, Any]:
    """The settings from which `build` makes this puzzle again. JSON can hold their values."""
    settings = {}
    for field in getattr(puzzle, "__attrs_attrs__", ()):
        if not field.init:
            continue
        value = getattr(puzzle, field.name)
        if field.alias in ENDS and (state := getattr(puzzle, field.alias)) is not None:
            value = puzzle.format_state(state)
        if value is not None:
            settings[field.alias] = _as_setting(value)
    return settings | {
        end: puzzle.format_state(getattr(puzzle, end)) for end in getattr(puzzle, "__puzzlekit_given__", ())
    }


def _as_setting(value: Any) -> Any:
    if isinstance(value, tuple | list | set | frozenset):
        return "+".join("".join(map(str, item)) if isinstance(item, tuple) else str(item) for item in value)
    if isinstance(value, int | float | str):
        return value
    return getattr(value, "name", str(value))  # a member of an enum goes by its name


def describe(name: str, family: type[Puzzle]) -> Entry:
    defaults = {key: parameter.default for key, parameter in parameters_of(family).items()}
    defaults |= {key: "+".join(map(str, value)) for key, value in defaults.items() if type(value) is tuple}
    shown = {key: value if isinstance(value, int | float | str) else None for key, value in defaults.items()}
    summary = (family.__doc__ or "").strip().partition("\n")[0]
    return Entry(name, summary, shown, tuple(getattr(family, "solver_names", ())), family)


def parameters_of(family: type[Puzzle]) -> dict[str, inspect.Parameter]:
    """The parameters of the constructor that can be passed by keyword."""
    return {
        name: parameter
        for name, parameter in inspect.signature(family).parameters.items()
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }


def build(family: type[Puzzle], settings: Mapping[str, Any]) -> Puzzle:
    """Makes a puzzle from settings.

    The settings may have `start` and `goal` even if the constructor does not. They then replace the puzzle's own.
    """
    arguments = arguments_for(family, settings)
    ends = {end: arguments.pop(end) for end in ENDS if end in arguments and not takes(family, end)}
    for key, parameter in parameters_of(family).items():
        if key not in arguments and parameter.default is inspect.Parameter.empty:
            raise UsageError(f"{name_in_messages(family)} needs the parameter {key!r}. Give it like {key}=VALUE.")
    try:
        puzzle = family(**arguments)
        if parsed_ends := _parse_ends_left_as_text(puzzle, family, arguments):
            puzzle = family(**arguments | parsed_ends)
    except UsageError:
        raise
    except ValueError as error:
        cause = error.args[0] if error.args else error
        raise UsageError(f"{name_in_messages(family)} refuses these parameters: {cause}") from None
    return with_ends(puzzle, **ends) if ends and isinstance(puzzle, Puzzle) else puzzle


def _parse_ends_left_as_text(puzzle: Puzzle, family: type[Puzzle], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The start or goal as a state, where the class has kept our text although its states are not strings.

    That happens with a parameter such as `goal=None`, whose type nothing shows. The puzzle is made once without the
    parameter, and that instance parses the text.
    """
    texts = {end: arguments[end] for end in ENDS if isinstance(arguments.get(end), str)}
    kept = [end for end, text in texts.items() if getattr(puzzle, end, None) is text]
    if not kept or any(parameters_of(family)[end].default is not None for end in kept):
        return {}
    try:
        usual = family(**{key: value for key, value in arguments.items() if key not in kept})
    except Exception:  # the class needs that end after all
        return {}
    if isinstance(getattr(usual, "start", None), str | None):
        return {}
    with_new_ends = with_ends(usual, **{end: arguments[end] for end in kept})
    return {end: getattr(with_new_ends, end) for end in kept}


def takes(family: Any, key: str) -> bool:
    """Whether the family's constructor has this parameter."""
    return key.replace("-", "_") in parameters_of(family)


def name_in_messages(family: Any) -> str:
    """The name of the class or function, also where `functools.partial` wraps it."""
    return str(getattr(getattr(family, "func", family), "__name__", "The puzzle"))


def arguments_for(family: type[Puzzle], settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings as keyword arguments, with their texts converted. Raises UsageError for an unknown key."""
    parameters = parameters_of(family)
    fields = {}
    if isinstance(family, type) and attrs.has(family):
        fields = {field.alias: field for field in attrs.fields(family)}
    arguments = {}
    for written_key, value in settings.items():
        key = written_key.replace("-", "_")
        if key not in parameters and key not in ENDS:
            name = name_in_messages(family)
            raise UsageError(f"{name} has no parameter {brief(written_key)}. {suggestion(key, parameters)}")
        if isinstance(value, str) and key in parameters:
            try:
                value = convert(value, family, parameters[key], fields.get(key))
            except ValueError as expected:
                raise UsageError(f"{key} must be {expected}, not {brief(value)}.") from None
        arguments[key] = value
    return arguments
