"""`sweep`, which measures a puzzle at every point of a grid of parameters.

`grids` lists the points, and `measures` lists the measurements for each. Every measurement is a task for a worker
process (`workers`, `cells`), and `rows` joins the results into rows.
"""

import os
import pickle
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from itertools import chain
from typing import Any

from puzzlekit.api.options import Options, budget_for, lists_options
from puzzlekit.experiments import cells, conjectures, grids
from puzzlekit.experiments.averages import averages, check_grouping, grouping_columns
from puzzlekit.experiments.families import family_if_adopted
from puzzlekit.experiments.guard import GuardedTask, Lost
from puzzlekit.experiments.measures import (
    EFFORTS,
    TAKEN,
    Measurement,
    SearchChoice,
    columns_of,
    is_axis,
    measurements,
    methods_of,
)
from puzzlekit.experiments.rows import row_of
from puzzlekit.experiments.store import ResultStore, StoreRecord
from puzzlekit.experiments.sweep_result import Sweep
from puzzlekit.experiments.workers import WorkerPool
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.puzzles import registry
from puzzlekit.support.class_pickling import packed
from puzzlekit.support.errors import UsageError
from puzzlekit.support.limits.budget import Budget
from puzzlekit.support.text import brief
from puzzlekit.support.version import VERSION

SECONDS_A_CELL = 600.0
_MOST_GUESSES = 200


@lists_options
def sweep(
    puzzle: str | Callable[..., Puzzle] | Puzzle,
    grid: Mapping[str, Any] | None = None,
    *,
    measure: Any = "distance",
    solver: str | None = None,
    store: "str | os.PathLike[str] | None" = None,
    by: str | Iterable[str] | None = None,
    guess: bool = True,
    workers: int | None = None,
    cluster: Any = None,
    **more: Any,
) -> Sweep:
    """Measure a puzzle at every combination of parameters, each in a worker process.

    A measurement that times out, raises or is killed becomes a row that says so.

    Args:
        puzzle: a catalogue name, a puzzle class, or a function that makes puzzles. A puzzle from `from_functions` or
            `from_problem` may be given itself, and has the parameters `start` and `goal`.
        grid: each parameter's values: an iterable, one value, or a text such as "1..12" or "3,4".
        measure: one or several of "distance", "states", "radius", "optimal_solutions", "diameter", "mean_distance",
            "least_eccentricity", "mean_eccentricity", "total_distance", "total_eccentricity", "exact_mean_distance",
            "exact_mean_eccentricity", "expanded", "generated", "reopened", "seconds", "memory", and your functions
            of a puzzle.
        solver: the name of a closed-form solver, whose solution is replayed and compared with the minimum.
        store: an SQLite file that keeps the measurements. Those that it already has are not made again.
        by: columns by which to group the rows, for a `summary` with each measure's mean and median.
        guess: look for a polynomial or a linear recurrence in each series.
        workers: the number of processes. By default there is one for each core.
        cluster: the address of a Dask scheduler, or a `distributed.Client`, in place of local processes.
        **more: further parameters of the grid, and the usual options, which apply to each measurement.
            `max_seconds` is 600 by default, and `engine`, `algorithm` and A*'s `weight` may be lists to compare.
            `instances` is crossed with the grid: it is a list of parameters, a file of them, or the result of
            `sample`. Its other columns, such as an id, are carried into the rows. `encoding` is that file's encoding.

    Returns:
        A `Sweep`, with a row for each combination.

    Raises:
        UsageError: an argument or option is wrong, or the store cannot be opened.

    >>> swept = sweep("hanoi", n="1..6")
    >>> [row["distance"] for row in swept.rows], swept.conjectures[0]["formula"]
    ([1, 3, 7, 15, 31, 63], '2**n - 1')
    """
    options: Any = {name: more.pop(name) for name in Options.__annotations__ if name in more}
    family = registry.find(puzzle) if isinstance(puzzle, str) else family_if_adopted(puzzle)
    budget = budget_for(options)
    if not callable(family):
        raise UsageError(f"{brief(family)} is one puzzle. Give its class, its name, or a function that makes puzzles.")
    is_class = isinstance(family, type) and issubclass(family, Puzzle)
    name = registry.name_of(family) if is_class else registry.name_in_messages(family)

    # A puzzle may have parameters with these names, and they are then part of the grid.
    if by is not None and registry.takes(family, "by"):
        more["by"], by = by, None
    weight = None if registry.takes(family, "weight") else more.pop("weight", None)
    instances = None if registry.takes(family, "instances") else more.pop("instances", None)
    encoding = None if registry.takes(family, "encoding") else more.pop("encoding", None)
    points = grids.points(family, {**(grid or {}), **more})
    axes = tuple(name for name in points[0].params if len({repr(point.params[name]) for point in points}) > 1)
    if instances is not None:
        points = grids.crossed(family, instances, points, encoding)

    methods = methods_of(options.get("engine", "auto"), options.get("algorithm", "auto"), weight)
    choices = {"engine": options.get("engine"), "algorithm": options.get("algorithm"), "weight": weight}
    compared = tuple(option for option, value in choices.items() if is_axis(value))
    grids.require_few(len(points) * len(methods))
    groups = grouping_columns(by)
    compares_with_minimum = bool(solver) or any(method.function for method in methods) or "distance" in groups
    are_exact = all(method.is_exact for method in methods)
    gives_minimum = instances is not None and are_exact
    measured = columns_of(measure, needs_distance=compares_with_minimum or gives_minimum)
    columns = list(measured) if are_exact else [*measured, "cost"]
    carried = _carried_names(points[0], columns)
    if groups:
        groups += [option for option in compared if option not in groups]
        check_grouping(groups, [*points[0].params, *carried.values(), *compared, *columns, "status", "instance"])
    plans = {method: measurements(measured, method, solver, compares=bool(compared)) for method in methods}

    seconds = SECONDS_A_CELL if options.get("max_seconds") is None else options["max_seconds"]
    # Each task gets a copy of this record, with its own parameters, measure and method, and fills in the result.
    blank = StoreRecord(name, "", "", "", "", "", {}, None, 0.0, 0, seconds, 0, VERSION)
    pool = WorkerPool(workers, cluster, options.get("max_memory"), options.get("threads"), budget.warn)
    along = conjectures.size_parameter([{"params": point.params} for point in points]) if instances is None else None
    with ExitStack() as stack:
        opened_store = None if store is None else stack.enter_context(closing(ResultStore(store)))
        keeper = _ResultKeeper(opened_store, name, budget)
        ordered = sorted(points, key=lambda point: point.params[along] if along else 0)  # the quick ones first
        tasks = _tasks(family, ordered, chain(*plans.values()), blank, keeper, options)
        for batch in stack.enter_context(closing(pool.run(tasks))):  # type: ignore[type-var]
            finished = [(tasks[index].argument, result) for index, result in batch]
            keeper.take([(cell.blank, *_outcome(cell, result)) for cell, result in finished])
            budget.report(len(keeper.results), len(tasks))

    rows = []
    for method, plan in plans.items():
        for point in points:
            outcomes = [keeper.results[point.key, measurement.what, measurement.method] for measurement in plan]
            labels = _labels(point, carried, method, compared)
            rows.append(row_of(labels, columns, outcomes, is_exact=method.is_exact))
    first_methods_rows = rows[: len(points)]
    return Sweep(
        puzzle=name,
        rows=rows,
        columns=tuple(columns),
        along=along,
        conjectures=_guesses(first_methods_rows, columns, along) if guess and along else [],
        axes=axes,
        compared=compared,
        carried=tuple(carried.values()),
        by=tuple(groups),
        summary=averages((row["params"] | row for row in rows), groups, columns) if groups else [],
        unsaved=len(keeper.unsaved),
        notes=tuple(keeper.notes),
        seconds=budget.seconds,
    )


def _carried_names(point: grids.Point, columns: Iterable[str]) -> dict[str, str]:
    """The name in the rows of each other column of the instances. It gets a prefix if the rows have that name."""
    taken = {*TAKEN, *columns, *point.params, "distance", "seconds", "memory"}
    names = {}
    for name in point.carried:
        free = name
        while free in taken or (free != name and free in point.carried):
            free = f"input_{free}"
        names[name] = free
        taken.add(free)
    return names


def _labels(
    point: grids.Point, carried: Mapping[str, str], method: SearchChoice, compared: Iterable[str]
) -> dict[str, Any]:
    labels: dict[str, Any] = {"params": point.params}
    if point.instance is not None:
        labels["instance"] = point.instance
    labels |= {carried[name]: value for name, value in point.carried.items()}
    return labels | {option: getattr(method, option) for option in compared}


def _tasks(
    family: Any,
    points: list[grids.Point],
    wanted: Iterable[Measurement],
    blank: StoreRecord,
    keeper: "_ResultKeeper",
    options: Options,
) -> list[GuardedTask]:
    """Returns a task for each measurement at each point. Rows that need the same measurement share one task."""
    code = packed(family)
    functions = {measurement: packed(measurement.function) if measurement.function else None for measurement in wanted}
    tasks = []
    for point in {point.key: point for point in points}.values():
        settings = packed(point.settings) if point.has_custom_values else pickle.dumps(point.settings)
        for measurement, function in functions.items():
            asked = blank._replace(params=point.key, measure=measurement.what, method=measurement.method)
            cell = cells.SweepCell(
                code, settings, asked, keeper.earlier(asked), function, options.get("trust_hints", False)
            )
            tasks.append(GuardedTask(cells.measure, cell, blank.max_seconds))
    return tasks


def _outcome(cell: cells.SweepCell, result: Any) -> tuple[StoreRecord, bool]:
    """Returns a task's record, and whether it came from the store. A lost task's record says what happened."""
    if not isinstance(result, Lost):
        return result  # type: ignore[no-any-return]
    record = cell.blank._replace(
        fingerprint=result.kept or "",
        status="unknown" if result.limit else "error",
        result={"limit": result.limit, "error": result.reason},
        seconds=result.seconds,
        memory=result.memory,
        max_memory=result.memory_cap,
    )
    return record, False


class _ResultKeeper:
    """Collects results, and stores them as they come. A failed write is tried again with the next results."""

    def __init__(self, store: ResultStore | None, puzzle: str, budget: Budget) -> None:
        self._store = store
        self._budget = budget
        self.results: dict[tuple[str, str, str], tuple[StoreRecord, bool]] = {}  # by parameters, measure and method
        self.unsaved: list[StoreRecord] = []
        self.notes: list[str] = []
        self._earlier: dict[tuple[str, str], list[StoreRecord]] = {}  # by parameters and measure
        if store:
            for record in store.records(puzzle):
                self._earlier.setdefault((record.params, record.measure), []).append(record)

    def earlier(self, asked: StoreRecord) -> list[StoreRecord]:
        """Returns the stored records with these parameters and this measure. The worker decides whether one can be
        reused.
        """
        return self._earlier.get((asked.params, asked.measure), [])

    def take(self, outcomes: list[tuple[StoreRecord, StoreRecord, bool]]) -> None:
        """Takes triples of the blank record that was sent, the filled record, and whether that came from the store."""
        for asked, record, was_stored in outcomes:
            self.results[asked.params, asked.measure, asked.method] = (record, was_stored)
            if self._store and not was_stored:
                self.unsaved.append(record)
        for record in self.unsaved:
            if obstacle := record.result.get("not_reusable"):
                self._note(f"{obstacle} Its rows are stored, but never reused.")
        if self._store and self.unsaved and outcomes:
            try:
                self._store.add(self.unsaved)
                self.unsaved.clear()
            except UsageError as error:
                self._note(str(error))

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)
            self._budget.say(note)


def _guesses(rows: list[dict[str, Any]], columns: list[str], along: str) -> list[dict[str, Any]]:
    """Returns the conjectures about the columns that do not vary from run to run or with the algorithm."""
    repeatable = [column for column in columns if column not in (*EFFORTS, "cost")]
    terms = [row | {column: conjectures.term_of(row, column) for column in repeatable} for row in rows]
    all_series = [
        (column, others, values) for column in repeatable for others, values in conjectures.series(terms, column, along)
    ]
    guesses = []
    for column, others, values in all_series[:_MOST_GUESSES]:
        if fit := conjectures.conjecture(values):
            guesses.append({"params": others, "column": column} | fit)
    return guesses
