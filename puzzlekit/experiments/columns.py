"""Where a row of someone's results keeps its puzzle, its parameters and its answer."""

import json
from collections.abc import Mapping
from typing import Any, Final, NamedTuple

import attrs

from puzzlekit.experiments.answers import BadRow
from puzzlekit.experiments.grader import Family
from puzzlekit.model.errors import UsageError
from puzzlekit.model.text import brief, shorten
from puzzlekit.puzzles import registry
from puzzlekit.puzzles.settings import settings_in
from puzzlekit.puzzles.texts import literal

MISSING: Final = object()


def value_at(row: Any, path: str) -> Any:
    """A column in any letter case, or a dotted path through objects, lists and cells that hold JSON."""
    if isinstance(row, str) and row.lstrip().startswith(("{", "[")):
        row = literal(row)
    first, dot, rest = path.partition(".")
    if isinstance(row, list | tuple):
        if not first.removeprefix("-").isdecimal() or not -len(row) <= int(first) < len(row):
            return MISSING
        return value_at(row[int(first)], rest) if dot else row[int(first)]
    if not isinstance(row, Mapping):
        return MISSING
    if path in row:
        return row[path]
    known = {str(key).strip().lower(): value for key, value in row.items()}
    if path.lower() in known or not dot:
        return known.get(path.lower(), MISSING)
    return value_at(known.get(first.lower()), rest)


class InstanceKey(NamedTuple):
    name: str | None  # in the catalogue; None for the puzzle that the user named
    settings: str  # as JSON


@attrs.frozen
class RowLayout:
    """`puzzle` and `params` hold for every row. `columns` has the column of each further parameter."""

    puzzle: Family | None
    params: Mapping[str, Any]
    answer: str
    columns: Mapping[str, str]

    @property
    def needed(self) -> list[str]:
        return [*["puzzle"] * (self.puzzle is None), self.answer, *self.columns.values()]

    def parts_or_error(self, row: Any) -> tuple[InstanceKey, Any] | str:
        """The instance and the answer."""
        try:
            return self._parts(row)
        except UsageError as error:
            return str(error)

    def _parts(self, row: Any) -> tuple[InstanceKey, Any]:
        if isinstance(row, BadRow):
            raise UsageError(row.error)
        if not isinstance(row, Mapping):
            raise UsageError(f"The row {brief(row)} is not an object with {', '.join(self.needed)}.")
        values = {column: value_at(row, column) for column in self.needed}
        for column in (column for column, value in values.items() if value is MISSING):
            raise UsageError(f"The row has no {column!r}. It has {shorten(', '.join(map(str, row)), 200)}.")
        name = str(values["puzzle"]).strip().lower() if self.puzzle is None else None
        named = {key: values[column] for key, column in self.columns.items() if values[column] not in (None, "")}
        settings = settings_in({**self.params, **self._own_params(row, name), **named})
        try:
            return InstanceKey(name, json.dumps(settings, sort_keys=True)), values[self.answer]
        except (ValueError, TypeError, RecursionError):
            raise UsageError(f"The params {brief(settings)} are not all plain values.") from None

    def _own_params(self, row: Mapping[str, Any], name: str | None) -> dict[str, Any]:
        params = None if (found := value_at(row, "params")) is MISSING else found
        if not self.columns and not self.params:
            return settings_in(params)
        # In someone else's file, a column of that name may be about the model.
        try:
            family = self.puzzle if callable(self.puzzle) else registry.find(name or str(self.puzzle))
            return {key: value for key, value in settings_in(params).items() if registry.takes(family, key)}
        except UsageError:
            return {}
