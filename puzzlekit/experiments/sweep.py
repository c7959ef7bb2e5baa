"""`sweep`: measurements over a grid of parameters."""

import os
import pickle
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from itertools import chain
from typing import Any

from puzzlekit.analysis.options import Options, budget_for, lists_options
from puzzlekit.engines.budget import Budget
from puzzlekit.engines.pickling import packed
from puzzlekit.experiments import cells, conjectures, grids
from puzzlekit.experiments.guard import GuardedTask, Lost
from puzzlekit.experiments.measures import (
    EFFORTS,
    Measurement,
    SearchChoice,
    columns_of,
    is_axis,
    measurements,
    methods_of,
)
from puzzlekit.experiments.rows import row_of
from puzzlekit.experiments.store import Record, Store
from puzzlekit.experiments.sweep_result import Sweep
from puzzlekit.experiments.workers import WorkerPool
from puzzlekit.model.errors import UsageError
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.model.text import brief
from puzzlekit.model.version import VERSION
from puzzlekit.puzzles import registry

SECONDS_A_CELL = 600.0
_MOST_GUESSES = 200


@lists_options
def sweep(
    puzzle: str | Callable[..., Puzzle],
    grid: Mapping[str, Any] | None = None,
    *,
    measure: Any = "distance",
    solver: str | None = None,
    store: "str | os.PathLike[str] | None" = None,
    guess: bool = True,
    workers: int | None = None,
    cluster: Any = None,
    **more: Any,
) -> Sweep:
    """Measure a puzzle at every combination of parameters, each in a worker process.

    A measurement that times out, raises or is killed becomes a row that says so.

    Args:
        puzzle: a catalogue name, a puzzle class, or a function that makes puzzles.
        grid: each parameter's values: an iterable, one value, or a text such as "1..12" or "3,4".
        measure: one or several of "distance", "states", "radius", "optimal_solutions", "diameter", "mean_distance",
            "least_eccentricity", "mean_eccentricity", "expanded", "seconds", "memory", and your functions of a puzzle.
        solver: also replay this closed form, and compare it with the minimum.
        store: an SQLite file. What it has for the very same puzzle is not measured again.
        guess: look for a polynomial or a linear recurrence in each series.
        workers: how many processes; by default one for each core.
        cluster: the address of a Dask scheduler, or a `distributed.Client`, in place of local processes.
        **more: the usual options, which apply to each measurement (`max_seconds` is 600 by default), though
            `engine` and `algorithm` may be lists to compare; `instances`, a list of parameters, a file of
            them or the result of `sample`, which is crossed with the grid; `encoding`, of that file;
            and more of the grid.

    Returns:
        A `Sweep`, with a row for each combination.

    Raises:
        UsageError: an argument or option is wrong, or the store cannot be opened.

    >>> swept = sweep("hanoi", n="1..6")
    >>> [row["distance"] for row in swept.rows], swept.conjectures[0]["formula"]
    ([1, 3, 7, 15, 31, 63], '2**n - 1')
    """
    options: Any = {name: more.pop(name) for name in Options.__annotations__ if name in more}
    family, budget = registry.find(puzzle) if isinstance(puzzle, str) else puzzle, budget_for(options)
    if not callable(family):
        raise UsageError(f"{brief(family)} is one puzzle. Give its class, its name, or a function that makes puzzles.")
    is_class = isinstance(family, type) and issubclass(family, Puzzle)
    name = registry.name_of(family) if is_class else registry.name_in_messages(family)  # type: ignore[arg-type]
    instances = None if registry.takes(family, "instances") else more.pop("instances", None)
    encoding = None if registry.takes(family, "encoding") else more.pop("encoding", None)
    points = grids.points(family, {**(grid or {}), **more})
    axes = tuple(name for name in points[0].params if len({repr(point.params[name]) for point in points}) > 1)
    points = points if instances is None else grids.crossed(family, instances, points, encoding)
    methods = methods_of(options.get("engine", "auto"), options.get("algorithm", "auto"))
    compared = tuple(option for option in ("engine", "algorithm") if is_axis(options.get(option)))
    grids.require_few(len(points) * len(methods))
    has_function = any(method.function for method in methods)
    measured = columns_of(measure, needs_distance=bool(solver) or has_function or instances is not None)
    columns = [*measured, *["cost"] * has_function]
    plans = {method: measurements(measured, method, solver, compares=bool(compared)) for method in methods}
    seconds = SECONDS_A_CELL if options.get("max_seconds") is None else options["max_seconds"]
    blank = Record(name, "", "", "", "", "", {}, None, 0.0, 0, seconds, 0, VERSION)
    pool = WorkerPool(workers, cluster, options.get("max_memory"), options.get("threads"), budget.warn)
    along = conjectures.size_parameter([{"params": point.params} for point in points]) if instances is None else None
    with ExitStack() as stack:
        keeper = _Keeper(None if store is None else stack.enter_context(closing(Store(store))), name, budget)
        ordered = sorted(points, key=lambda point: point.params[along] if along else 0)  # the quick ones first
        tasks = _tasks(family, ordered, chain(*plans.values()), blank, keeper, options)
        for batch in stack.enter_context(closing(pool.run(tasks))):  # type: ignore[type-var]
            keeper.take([(tasks[n].argument.blank, *_outcome(tasks[n].argument, result)) for n, result in batch])
            budget.report(len(keeper.results), len(tasks))
    rows = [
        row_of(_labels(point, method, compared), columns, [keeper.results[point.key, *one[:2]] for one in plan])
        for method, plan in plans.items()
        for point in points
    ]
    guesses = _guesses(rows[: len(points)], columns, along) if guess and along else []
    facts = {"puzzle": name, "rows": rows, "columns": tuple(columns), "along": along, "conjectures": guesses}
    facts |= {"axes": axes, "compared": compared}
    return Sweep(**facts, unsaved=len(keeper.unsaved), notes=tuple(keeper.notes), seconds=budget.seconds)  # type: ignore[arg-type]


def _labels(point: grids.Point, method: SearchChoice, compared: Iterable[str]) -> dict[str, Any]:
    number = {} if point.instance is None else {"instance": point.instance}
    return {"params": point.params} | number | {option: getattr(method, option) for option in compared}


def _tasks(
    family: Any,
    points: list[grids.Point],
    wanted: Iterable[Measurement],
    blank: Record,
    keeper: "_Keeper",
    options: Options,
) -> list[GuardedTask]:
    """Rows that need the same measurement share it."""
    code, tasks = packed(family), []
    functions = {one: one.function and packed(one.function) for one in wanted}
    for point in {point.key: point for point in points}.values():
        settings = packed(point.settings) if point.is_fancy else pickle.dumps(point.settings)
        for one, function in functions.items():
            asked = blank._replace(params=point.key, measure=one.what, method=one.method)
            cell = cells.Cell(code, settings, asked, keeper.earlier(asked), function, options.get("trust_hints", False))
            tasks.append(GuardedTask(cells.measure, cell, blank.max_seconds))
    return tasks


def _outcome(cell: cells.Cell, result: Any) -> tuple[Record, bool]:
    if not isinstance(result, Lost):
        return result  # type: ignore[no-any-return]
    return cell.blank._replace(
        fingerprint=result.kept or "",
        status="unknown" if result.limit else "error",
        result={"limit": result.limit, "error": result.reason},
        seconds=result.seconds,
        memory=result.memory,
        max_memory=result.memory_cap,
    ), False


class _Keeper:
    """Collects results, and stores them at once. If the store fails, the sweep goes on, and tries again."""

    def __init__(self, store: Store | None, puzzle: str, budget: Budget) -> None:
        self._store, self._budget, self._earlier = store, budget, dict[tuple[str, str], list[Record]]()
        self.results: dict[tuple[str, str, str], tuple[Record, bool]] = {}
        self.unsaved: list[Record] = []
        self.notes: list[str] = []
        for record in store.records(puzzle) if store else ():
            self._earlier.setdefault((record.params, record.measure), []).append(record)

    def earlier(self, asked: Record) -> list[Record]:
        return self._earlier.get((asked.params, asked.measure), [])

    def take(self, outcomes: list[tuple[Record, Record, bool]]) -> None:
        """Each has what was asked, the answer, and whether that came from the store."""
        self.results |= {(one.params, one.measure, one.method): (record, stored) for one, record, stored in outcomes}
        self.unsaved += [record for _, record, stored in outcomes if self._store and not stored]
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
    steady = [column for column in columns if column not in (*EFFORTS, "cost")]
    every = [(column, *one) for column in steady for one in conjectures.series(rows, column, along)]
    return [
        {"params": others, "column": column} | fit
        for column, others, values in every[:_MOST_GUESSES]
        if (fit := conjectures.conjecture(values))
    ]
