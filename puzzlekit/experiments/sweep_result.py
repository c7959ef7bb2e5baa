"""`Sweep`, the result of `sweep`, and its printed form."""

import shlex
from collections.abc import Mapping
from typing import Any

import attrs

from puzzlekit.api.results import Result
from puzzlekit.experiments.conjectures import series
from puzzlekit.experiments.measures import MEANS
from puzzlekit.proofs.guessing import support_text
from puzzlekit.support.html import table_html, text_html
from puzzlekit.support.text import plain, table_text

_MANY = 100  # from here on, an average is shown with one decimal


def settings_text(params: Mapping[str, Any]) -> str:
    """Returns parameters as they are written on the command line."""
    texts = {name: str(value).lower() if isinstance(value, bool) else str(value) for name, value in params.items()}
    return " ".join(f"{name}={shlex.quote(text)}" for name, text in texts.items())


@attrs.frozen(kw_only=True)
class Sweep(Result):
    """Measurements over a grid of parameters."""

    puzzle: str
    rows: list[dict[str, Any]] = attrs.field(repr=False)
    """One for each cell: `params`, `status`, `distance`, the other measures, and what the work took."""
    columns: tuple[str, ...]
    """The measures that were asked for."""
    along: str | None
    """The parameter that series run along: `n`, or else the integer parameter with the most values."""
    conjectures: list[dict[str, Any]]
    """For each series and column with a pattern: `params`, `column`, `formula`, `recurrence`, and how many
    terms it is `fitted_on` and `confirmed_by`."""
    unsaved: int = 0
    """How many measurements the store failed to take."""
    axes: tuple[str, ...] = ()
    """The parameters of the grid that have several values."""
    compared: tuple[str, ...] = ()
    """Which of "engine", "algorithm" and "weight" were lists. Each row then names its own."""
    carried: tuple[str, ...] = ()
    """The other columns of the instances, which each row has too."""
    by: tuple[str, ...] = ()
    """The columns that were grouped by, and any of `compared`."""
    summary: list[dict[str, Any]] = attrs.field(factory=list, repr=False)
    """With `by`, one for each group: its `rows`, how many of those are `unfinished`, and the mean and the median of
    each measure over the others, as in `mean_expanded` and `median_expanded`."""

    @property
    def records(self) -> list[dict[str, Any]]:
        """The rows with their parameters as columns, which `pandas.DataFrame` takes as they are."""
        return [
            {f"param_{name}" if name in row else name: value for name, value in row["params"].items()}
            | {key: value for key, value in row.items() if key != "params"}
            for row in self.rows
        ]

    def brief_records(self) -> list[dict[str, Any]]:
        """Returns the records with only the parameters and the measures, and a `remark` if any row needs one.

        If the rows are grouped, it returns the rounded summary instead.
        """
        if self.by:
            hidden = () if any(group["unfinished"] for group in self.summary) else ("unfinished",)
            return [{key: _short(value) for key, value in group.items() if key not in hidden} for group in self.summary]
        shown = {*self.columns, *self.compared, *self.carried, "solver_length"}
        remarks = list(map(_remark, self.rows))
        return [
            {key: _rounded(key, row, value) for key, value in record.items() if key in shown or key not in row}
            | ({"remark": remark} if any(remarks) else {})
            for row, record, remark in zip(self.rows, self.records, remarks, strict=True)
        ]

    def findings(self, name: str | None = None) -> list[str]:
        """Returns lines that say where a solver first fails to be optimal, and that state the conjectures.

        `name` is the puzzle's name on the command line, for the suggested `prove` command.
        """
        along = self.along
        if not along:
            return []
        lines = []
        for others, verdicts in series(self.rows, "solver_optimal", along):
            if failures := [size for size, optimal in verdicts.items() if optimal is False]:
                lines.append(f"The solver is first not optimal at {settings_text({along: min(failures), **others})}.")
        for guess in self.conjectures:
            settings = settings_text(guess["params"])
            subject = f"{guess['column']} with {settings}" if settings else guess["column"]
            if along != "n":
                subject += f", where n is {along}"
            rule = guess["recurrence"]
            if guess["formula"]:
                rule = f"a(n) = {guess['formula']} for n >= {guess['holds_from']}"
            support = f"  {support_text(guess['fitted_on'], guess['confirmed_by'])}"
            if guess["column"] == "distance" and along == "n":
                support += f" Try: puzzlekit prove {name or self.puzzle} {settings}".rstrip()
            lines += [f"Conjecture for {subject}: {rule}", support]
        return list(map(plain, lines))

    def __str__(self) -> str:
        return "\n".join([table_text(self.brief_records()), *self.findings()])

    def _repr_html_(self) -> str:
        return table_html(self.brief_records()) + "".join(map(text_html, self.findings()))


def _rounded(key: str, row: Mapping[str, Any], value: Any) -> Any:
    is_long = key in row and key in ("seconds", *MEANS)
    return round(value, 4) if is_long and value is not None else value


def _short(value: Any) -> Any:
    if not isinstance(value, float):
        return value
    return round(value, 1 if abs(value) >= _MANY else 4)


def _remark(row: Mapping[str, Any]) -> str:
    if row["status"] == "unknown" and not row["limit"]:
        return f"unknown: {row['error']}"
    if row["status"] == "unknown":
        remark = f"unknown: hit the limit on {row['limit']}"
        if row["lower_bound"] and row["distance"] is None:
            remark += f"; the minimum is at least {row['lower_bound']}"
        return remark
    if row["status"] == "error":
        return f"error: {row['error']}"
    parts = []
    if row.get("optimal") is False:
        parts.append("it found no solution" if row["cost"] is None else "not optimal")
    elif row["status"] == "unsolvable":
        parts.append("unsolvable")
    elif row.get("solver_optimal") is False:
        parts.append("solver not optimal")
    if row["rests_on"]:
        parts.append(f"by the puzzle's own {row['rests_on']}")
    return ", ".join(parts)
