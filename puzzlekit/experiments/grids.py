"""Lists the points of a sweep: every combination of the parameters' values, crossed with any list of instances."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from enum import Enum
from itertools import islice, product
from math import isfinite, prod
from numbers import Integral
from typing import Any, NamedTuple

from puzzlekit.experiments.columns import MISSING, value_at
from puzzlekit.experiments.row_reader import BadRow, read_rows
from puzzlekit.model.other_ends.changing import ENDS
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.puzzles import registry
from puzzlekit.puzzles.settings import settings_in
from puzzlekit.support.errors import UsageError
from puzzlekit.support.text import brief

MOST_CELLS = 100_000
_RANGE = re.compile(r" ?(?P<first>-?\d{1,18})\.\.(?P<last>-?\d{1,18})(?:\.\.(?P<step>[1-9]\d{0,17}))?")


class Point(NamedTuple):
    """One combination of parameters."""

    settings: dict[str, Any]  # the arguments for the puzzle's constructor
    params: dict[str, Any]  # the same values, as they are written in rows and stores
    instance: int | None = None  # its position, from 1, if the sweep has a list of instances

    @property
    def has_custom_values(self) -> bool:
        """Whether any setting is not a plain number or text, and so may be an instance of a user's class."""
        return not all(type(value) in (int, float, bool, str) for value in self.settings.values())

    @property
    def key(self) -> str:
        return json.dumps(self.params, sort_keys=True)


def _listed(name: str, values: Any) -> list[Any]:
    """Returns a parameter's values, from an iterable, a single value, or a text such as "3,4" or "2..20..2"."""
    if not isinstance(values, str):
        many = isinstance(values, Iterable) and not isinstance(values, Mapping | bytes)
        return list(islice(values, MOST_CELLS + 1)) if many else [values]
    listed: list[str] = []
    for part in values.split(","):
        span = _RANGE.fullmatch(part)
        if not span:
            listed.append(part.strip())
            continue
        numbers = range(int(span["first"]), int(span["last"]) + 1, int(span["step"] or 1))
        if not numbers:
            raise UsageError(f"The range {part} of {name} is empty. Put its lower end first.")
        listed += map(str, numbers[: MOST_CELLS + 1])
    return listed


def _written(value: Any) -> Any:
    """Returns a parameter's value in a form that JSON can hold."""
    if isinstance(value, Enum):
        return value.name
    if value is None or isinstance(value, bool | str) or (isinstance(value, float) and isfinite(value)):
        return value
    if isinstance(value, tuple | list | set | frozenset):
        parts = [str(_written(part)) for part in value]
        return "+".join(parts if isinstance(value, tuple | list) else sorted(parts))
    return int(value) if isinstance(value, Integral) else str(getattr(value, "__name__", value))


def require_few(cells: int) -> None:
    if cells > MOST_CELLS:
        raise UsageError(f"A sweep takes up to {MOST_CELLS:,} cells. Split the grid; the parts can share a store.")


def points(family: Any, grid: Mapping[str, Any]) -> list[Point]:
    """Returns every combination of the grid's values, with `n` changing fastest."""
    listed = {key: _listed(key, values) for key, values in grid.items()}
    require_few(prod(map(len, listed.values())))
    axes = {key.replace("-", "_"): _axis(family, key, values) for key, values in listed.items()}
    names = sorted(axes, key=lambda name: name == "n")
    found = []
    for combination in product(*(axes[name] for name in names)):
        chosen = dict(zip(names, combination, strict=True))
        found.append(Point({name: chosen[name][0] for name in axes}, {name: chosen[name][1] for name in axes}))
    return found


def _axis(family: Any, key: str, values: list[Any]) -> list[tuple[Any, Any]]:
    """Returns a parameter's distinct values, each as the constructor takes it and as it is written."""
    name = key.replace("-", "_")
    seen: dict[str, tuple[Any, Any]] = {}
    for value in values:
        converted = registry.arguments_for(family, {key: value})[name]
        written = _written(converted)
        first, _ = seen.setdefault(repr(written), (converted, written))
        if first is not converted and first != converted:
            raise UsageError(f"Two values of {name} both print as {brief(written)}. Give each a text of its own.")
    if not seen:
        raise UsageError(f"The parameter {brief(key)} has no values.")
    return list(seen.values())


def _settings_of(family: Any, instance: Any) -> dict[str, Any]:
    """Returns the parameters of an instance, which is a puzzle, a row with "params", or a row of parameters."""
    if isinstance(instance, Puzzle):
        settings = registry.settings_of(instance)
        made = registry.build(family, settings)
        if repr(made) != repr(instance) or made.start != instance.start:
            raise UsageError(f"{brief(instance)} cannot be made again from its fields. Give its parameters as a dict.")
        return settings
    if isinstance(instance, BadRow):
        raise UsageError(instance.error)
    params = value_at(instance, "params") if isinstance(instance, Mapping) else MISSING  # as `sample` writes it
    if params is not MISSING and not registry.takes(family, "params"):
        if params is None or not str(params).strip():
            raise UsageError("Its params are empty. Fill them in, or delete the row.")
        return settings_in(params)
    cells = {
        key if registry.takes(family, key) else key.lower(): value.strip(" ") if isinstance(value, str) else value
        for key, value in settings_in(instance).items()
    }
    return {key: value for key, value in cells.items() if not isinstance(value, str) or value}


def _arguments_of(family: Any, instance: Any, number: int) -> dict[str, Any]:
    try:
        return registry.arguments_for(family, _settings_of(family, instance))
    except UsageError as error:
        raise UsageError(f"Instance {number}: {error}") from None


def instances_in(path: "str | os.PathLike[str]", family: Any, encoding: str | None) -> Iterable[Any]:
    """Returns the rows of a file of instances."""
    columns = list(dict.fromkeys(["params", *registry.parameters_of(family), *ENDS]))
    return read_rows(path, columns, "Give a row of parameters for each instance.", one_will_do=True, encoding=encoding)


def crossed(family: Any, instances: Any, grid: list[Point], encoding: str | None = None) -> list[Point]:
    """Returns each instance at each point of the grid. Where both have a parameter, the grid's value is used."""
    source = getattr(instances, "instances", instances)  # the result of `sample` has them as an attribute
    if isinstance(source, str | os.PathLike):
        source = instances_in(source, family, encoding)
    if isinstance(source, Mapping) or not isinstance(source, Iterable):
        raise UsageError(f"The instances must be a list, a file or the result of sample, not {brief(instances)}.")
    listed = list(islice(source, MOST_CELLS // len(grid) + 1))
    require_few(len(listed) * len(grid))
    if not listed:
        raise UsageError("The list of instances is empty.")
    arguments = [_arguments_of(family, instance, number) for number, instance in enumerate(listed, 1)]
    names = dict.fromkeys(name for settings in arguments for name in settings)
    return [
        Point(settings | point.settings, {name: _written(settings.get(name)) for name in names} | point.params, number)
        for point in grid
        for number, settings in enumerate(arguments, 1)
    ]
