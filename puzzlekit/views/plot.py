"""`plot`, which picks the numbers out of a result for a chart. matplotlib is imported only when a chart is made."""

import os
from fractions import Fraction
from itertools import takewhile
from typing import Any

from puzzlekit.api.results import Exploration, Grading
from puzzlekit.experiments.conjectures import series
from puzzlekit.experiments.row_writer import check_suffix
from puzzlekit.experiments.sweep_result import Sweep, settings_text
from puzzlekit.support.errors import UsageError
from puzzlekit.support.extras import require
from puzzlekit.support.files import check_writable
from puzzlekit.support.text import brief
from puzzlekit.views.pictures.missing_letters import collecting_missing_letters, missing_font_note
from puzzlekit.views.view import View

FIGURES = (".png", ".svg", ".pdf")


def check_plottable(output: "str | os.PathLike[str] | None") -> str:
    """Returns the chart's suffix, or raises UsageError if no chart could be written. Call it before a long search."""
    suffix = FIGURES[0] if output is None else check_suffix(output, FIGURES)
    check_writable(output)
    require("matplotlib", "A plot", "pictures")
    return suffix


def plot(result: Exploration | Sweep | Grading, *, output: "str | os.PathLike[str] | None" = None) -> View:
    """Chart the layers that `explore` found, a sweep, or a grading against size, as ".png", ".svg" or ".pdf".

    A sweep with `instances` charts its first measure other than distance and cost, or else the seconds, for each
    method.

    Args:
        result: an `Exploration`, a `Sweep` or a `Grading`.
        output: the file, whose suffix picks the format.

    Returns:
        A `View`.

    Raises:
        UsageError: there is nothing to chart, matplotlib is missing, or the file cannot be written.
    """
    suffix = check_plottable(output)
    with collecting_missing_letters() as missing:
        content = _chart_file(result, suffix)
    note = missing_font_note(missing)
    view = View(content=content, suffix=suffix, notes=(note,) if note else ())
    return view if output is None else view.saved(output)


def _chart_file(result: Exploration | Sweep | Grading, suffix: str) -> bytes:
    from puzzlekit.views.pictures import figures

    if isinstance(result, Sweep) and "instance" in result.rows[0]:
        column = next((name for name in result.columns if name not in ("distance", "cost")), "seconds")
        figure = figures.effort_chart(_efforts(result, column), result.puzzle, column)
    elif isinstance(result, Sweep):
        figure = figures.growth_chart(_curves(result), result.puzzle, str(result.along), ", ".join(result.columns))
    elif isinstance(result, Grading):
        figure = figures.grading_chart(_groups(result))
    elif not isinstance(result, Exploration):
        raise UsageError(f"{brief(result)} cannot be plotted. Give the result of explore, sweep or grade.")
    elif result.status == "violated":
        raise UsageError("The search ended where the invariant fails, so it has no layers to plot.")
    elif result.layers is None:
        raise UsageError("There are over a million layers, which are not listed. Plot a smaller puzzle.")
    else:
        title = f"{result.states:,} states, radius {result.radius}" + ("" if result.status == "complete" else " so far")
        figure = figures.layer_chart(result.layers, title)
    return figures.rendered(figure, suffix)


def _is_plottable(value: Any) -> bool:
    """Whether the value is a positive number that fits in a float, as a log scale needs."""
    return isinstance(value, int | float | Fraction) and 0 < value < 10**300


def _efforts(sweep: Sweep, column: str) -> dict[str, list[tuple[Any, float | None]]]:
    """For each method, (optimal distance, value in `column`) for each instance. The value is None if it failed."""
    minima = {repr(row["params"]): row["distance"] for row in sweep.rows if row["distance"] is not None}
    lines: dict[str, list[tuple[Any, float | None]]] = {}
    for row in sweep.rows:
        minimum = minima.get(repr(row["params"]))
        # Where a user's algorithm found no solution, the row is still "solved", but its cost is None.
        is_finished = row["status"] == "solved" and row.get("cost", 0) is not None
        if minimum is not None and (not is_finished or _is_plottable(row[column])):
            method = [str(row[option]) for option in sweep.compared if row[option] is not None]
            name = " ".join([*method, settings_text({axis: row["params"][axis] for axis in sweep.axes})])
            lines.setdefault(name.strip(), []).append((minimum, float(row[column]) if is_finished else None))
    if not any(value for points in lines.values() for _, value in points):
        raise UsageError(f"No instance was solved with a positive {column}, so there is nothing to chart.")
    return lines


def _curves(sweep: Sweep) -> dict[str, dict[int, float]]:
    """The points of each line of a sweep's chart, by the line's name."""
    if sweep.along is None:
        raise UsageError("A plot needs a whole-number parameter to run along, such as n=1..10.")
    columns = [*sweep.columns, "solver_length"] if "solver_length" in sweep.rows[0] else list(sweep.columns)
    curves = {}
    for column in columns:
        for fixed, values in series(sweep.rows, column, sweep.along, sweep.compared):
            name = f"{column} {settings_text(fixed)}" if len(columns) > 1 else settings_text(fixed)
            curves[name.strip()] = {size: float(values[size]) for size in sorted(values) if _is_plottable(values[size])}
    return curves


def _groups(grading: Grading) -> dict[str, list[dict[str, Any]]]:
    """The summary records of each line of a grading's chart, by the line's name."""
    groups: dict[str, list[dict[str, Any]]] = {}
    for record in grading.by_size:
        columns = takewhile(lambda column: column != "rows", record)  # the columns that define the group come first
        if record["success_rate"] is not None:
            name = ", ".join(str(record[column]) for column in columns if column != "size")
            groups.setdefault(name, []).append(record)
    if not groups:
        raise UsageError("No row has a verdict on a solvable instance, so there is nothing to chart.")
    return groups
