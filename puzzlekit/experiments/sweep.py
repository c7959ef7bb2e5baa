"""`sweep`: measurements over a grid of parameters."""

import os
import pickle
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from typing import Any

from puzzlekit.analysis.options import Options, budget_for, lists_options
from puzzlekit.engines.budget import Budget
from puzzlekit.engines.pickling import packed
from puzzlekit.engines.registry import algorithm_named, engine_named
from puzzlekit.experiments import cells, conjectures, grids
from puzzlekit.experiments.guard import Lost, Task
from puzzlekit.experiments.store import Record, Store
from puzzlekit.experiments.sweep_result import Sweep
from puzzlekit.experiments.workers import Workers
from puzzlekit.model.costs import from_text, same_cost
from puzzlekit.model.errors import UsageError, suggestion
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.model.text import brief, printable
from puzzlekit.model.version import VERSION
from puzzlekit.puzzles import registry

SECONDS_A_CELL = 600.0
MEASURES = {"distance": "distance", "states": "explore", "radius": "explore", "optimal_solutions": "optimal_solutions"}
_MOST_GUESSES = 200


@lists_options
def sweep(
    puzzle: str | Callable[..., Puzzle],
    grid: Mapping[str, Any] | None = None,
    *,
    measure: str | Iterable[str] = "distance",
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
        measure: any of "distance", "states", "radius" and "optimal_solutions".
        solver: also replay this closed form, and compare it with the minimum.
        store: an SQLite file. What it has for the very same puzzle is not measured again.
        guess: look for a polynomial or a linear recurrence in each series.
        workers: how many processes; by default one for each core.
        cluster: the address of a Dask scheduler, or a `distributed.Client`, in place of local processes.
        **more: the usual options, which apply to each measurement (`max_seconds` is 600 by default); and more of the
            grid.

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
    columns, points = _columns(measure, solver), grids.points(family, {**(grid or {}), **more})
    wanted = list(dict.fromkeys(MEASURES[column] for column in columns))
    if solver:
        wanted.append(f"{cells.SOLVER}{solver}")
    seconds = SECONDS_A_CELL if options.get("max_seconds") is None else options["max_seconds"]
    blank = Record(name, "", "", _method(options), "", "", {}, None, 0.0, 0, seconds, 0, VERSION)
    pool = Workers(workers, cluster, options.get("max_memory"), options.get("threads"), budget.warn)
    along = conjectures.size_parameter([{"params": point.params} for point in points])
    with ExitStack() as stack:
        keeper = _Keeper(None if store is None else stack.enter_context(closing(Store(store))), name, budget)
        code, tasks = packed(family), []
        for point in sorted(points, key=lambda point: point.params[along] if along else 0):  # the quick ones first
            settings = packed(point.settings) if point.is_fancy else pickle.dumps(point.settings)
            for what in wanted:
                asked = blank._replace(params=point.key, measure=what)
                tasks.append(Task(cells.measure, cells.Cell(code, settings, asked, keeper.earlier(asked)), seconds))
        for batch in stack.enter_context(closing(pool.run(tasks))):  # type: ignore[type-var]
            keeper.take([_outcome(tasks[number].argument, result) for number, result in batch])
            budget.report(len(keeper.results), len(tasks))
    rows = [_row(point, columns, [keeper.results[point.key, what] for what in wanted]) for point in points]
    guesses = _guesses(rows, columns, along) if guess and along else []
    facts = {"puzzle": name, "rows": rows, "columns": tuple(columns), "along": along, "conjectures": guesses}
    return Sweep(**facts, unsaved=len(keeper.unsaved), notes=tuple(keeper.notes), seconds=budget.seconds)  # type: ignore[arg-type]


def _columns(measure: str | Iterable[str], solver: str | None) -> list[str]:
    names = measure.replace("+", ",").split(",") if isinstance(measure, str) else measure
    columns = [str(name).strip().replace("-", "_") for name in names] + (["distance"] if solver else [])
    columns = ["optimal_solutions" if name in ("solutions", "count") else name for name in columns]
    for name in set(columns or [""]) - MEASURES.keys():
        raise UsageError(f"There is no measure {brief(name)}. {suggestion(name, MEASURES)}")
    return list(dict.fromkeys(columns))


def _method(options: Options) -> str:
    engine = engine_named(options.get("engine", "auto"))
    return f"{engine} {algorithm_named(options.get('algorithm', 'auto'))}"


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
        self.results: dict[tuple[str, str], tuple[Record, bool]] = {}
        self.unsaved: list[Record] = []
        self.notes: list[str] = []
        for record in store.records(puzzle) if store else ():
            self._earlier.setdefault((record.params, record.measure), []).append(record)

    def earlier(self, asked: Record) -> list[Record]:
        return self._earlier.get((asked.params, asked.measure), [])

    def take(self, outcomes: list[tuple[Record, bool]]) -> None:
        self.results |= {(record.params, record.measure): (record, stored) for record, stored in outcomes}
        self.unsaved += [record for record, stored in outcomes if self._store and not stored]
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


def _row(point: grids.Point, columns: list[str], outcomes: list[tuple[Record, bool]]) -> dict[str, Any]:
    records = [record for record, _ in outcomes]
    found = {key: printable(v) for record in reversed(records) for key, v in record.result.items() if v is not None}
    statuses = {record.status for record in records}
    status = next(word for word in ("error", "unknown", "unsolvable", "solved", "complete") if word in statuses)
    row = {"params": point.params, "status": status} | {key: found.get(key) for key in ("distance", *columns)}
    if records[-1].measure.startswith(cells.SOLVER):
        cost, minimum = (
            from_text(found[f"exact_{key}"]) if f"exact_{key}" in found else found.get(key)
            for key in ("solver_cost", "distance")
        )
        row["solver_length"] = found.get("solver_length")
        row["solver_optimal"] = None if cost is None or minimum is None else same_cost(cost, minimum)
    row |= {key: found.get(key) for key in ("lower_bound", "limit", "error", "rests_on")}
    row |= {"engine": records[0].engine, "seconds": sum(record.seconds for record in records)}
    row |= {"memory": max(record.memory for record in records), "version": records[0].version}
    return row | {"fingerprint": records[0].fingerprint or None, "stored": all(stored for _, stored in outcomes)}


def _guesses(rows: list[dict[str, Any]], columns: list[str], along: str) -> list[dict[str, Any]]:
    every = [(column, *one) for column in columns for one in conjectures.series(rows, column, along)]
    return [
        {"params": others, "column": column} | fit
        for column, others, values in every[:_MOST_GUESSES]
        if (fit := conjectures.conjecture(values))
    ]
