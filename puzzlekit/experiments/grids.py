"""The cells of a sweep, from each parameter's values."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from enum import Enum
from itertools import islice, product
from math import isfinite, prod
from numbers import Integral
from typing import Any, NamedTuple

from puzzlekit.experiments.answers import BadRow, read_rows
from puzzlekit.experiments.columns import MISSING, value_at
from puzzlekit.model.errors import UsageError
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.model.reposing import ENDS
from puzzlekit.model.text import brief
from puzzlekit.puzzles import registry
from puzzlekit.puzzles.settings import settings_in

MOST_CELLS = 100_000


class Point(NamedTuple):
    settings: dict[str, Any]  # for the constructor
    params: dict[str, Any]  # the same, fit for JSON
    instance: int | None = None  # its number in a list of them, from 1

    @property
    def is_fancy(self) -> bool:
        """Whether a setting may be of a class of the user's."""
        return not all(type(value) in (int, float, bool, str) for value in self.settings.values())

    @property
    def key(self) -> str:
        return json.dumps(self.params, sort_keys=True)


def _listed(name: str, values: Any) -> list[Any]:
    if not isinstance(values, str):
        many = isinstance(values, Iterable) and not isinstance(values, Mapping | bytes)
        return list(islice(values, MOST_CELLS + 1)) if many else [values]
    listed: list[str] = []
    for part in values.split(","):
        if not (span := re.fullmatch(r" ?(-?\d{1,18})\.\.(-?\d{1,18})(?:\.\.([1-9]\d{0,17}))?", part)):
            listed.append(part.strip())
        elif numbers := range(int(span[1]), int(span[2]) + 1, int(span[3] or 1)):
            listed += map(str, numbers[: MOST_CELLS + 1])
        else:
            raise UsageError(f"The range {part} of {name} is empty. Put its lower end first.")
    return listed


def _written(value: Any) -> Any:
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
    """Series by series, with `n` changing fastest."""
    axes: dict[str, list[tuple[Any, Any]]] = {}
    listed = {given: _listed(given, values) for given, values in grid.items()}
    require_few(prod(map(len, listed.values())))
    for given, values in listed.items():
        name, seen = given.replace("-", "_"), dict[str, tuple[Any, Any]]()
        for value in values:
            converted = registry.arguments_for(family, {given: value})[name]
            first = seen.setdefault(repr(written := _written(converted)), (converted, written))
            if first[0] is not converted and first[0] != converted:
                raise UsageError(f"Two values of {name} both print as {brief(written)}. Give each a text of its own.")
        if not seen:
            raise UsageError(f"The parameter {brief(given)} has no values.")
        axes[name] = list(seen.values())
    names = sorted(axes, key=lambda name: name == "n")
    chosen = (dict(zip(names, values, strict=True)) for values in product(*(axes[name] for name in names)))
    return [Point({name: c[name][0] for name in axes}, {name: c[name][1] for name in axes}) for c in chosen]


def _settings_of(family: Any, instance: Any) -> dict[str, Any]:
    if isinstance(instance, Puzzle):
        made = registry.build(family, settings := registry.settings_of(instance))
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
    columns = list(dict.fromkeys(["params", *registry.parameters_of(family), *ENDS]))
    return read_rows(path, columns, "Give a row of parameters for each instance.", one_will_do=True, encoding=encoding)


def crossed(family: Any, instances: Any, grid: list[Point], encoding: str | None = None) -> list[Point]:
    """Each instance at each point of the grid, whose values win."""
    given = getattr(instances, "instances", instances)
    if isinstance(given, str | os.PathLike):
        given = instances_in(given, family, encoding)
    if isinstance(given, Mapping) or not isinstance(given, Iterable):
        raise UsageError(f"The instances must be a list, a file or the result of sample, not {brief(instances)}.")
    listed = list(islice(given, MOST_CELLS // len(grid) + 1))
    require_few(len(listed) * len(grid))
    if not listed:
        raise UsageError("The list of instances is empty.")
    every = [_arguments_of(family, instance, number) for number, instance in enumerate(listed, 1)]
    names = dict.fromkeys(name for settings in every for name in settings)
    return [
        Point(settings | point.settings, {name: _written(settings.get(name)) for name in names} | point.params, number)
        for point in grid
        for number, settings in enumerate(every, 1)
    ]
