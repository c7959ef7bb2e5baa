"""Joins the measurements of one cell of a sweep into its row."""

from collections.abc import Collection, Mapping
from typing import Any

from puzzlekit.experiments.measures import FUNCTION, MEANS, SEARCH, SOLVER
from puzzlekit.experiments.store import StoreRecord
from puzzlekit.model.costs import from_text, same_cost
from puzzlekit.support.text import ExactFraction, printable

_STATUSES = ("error", "unknown", "unsolvable", "solved", "complete")  # a row has the first that any measurement has


def _cost(found: Mapping[str, Any], key: str) -> Any:
    """Returns a cost, in its exact form if the measurement recorded one."""
    return from_text(found[f"exact_{key}"]) if f"exact_{key}" in found else found.get(key)


def _is_minimum(found: Mapping[str, Any], key: str) -> bool | None:
    cost = _cost(found, key)
    minimum = _cost(found, "distance")
    return None if cost is None or minimum is None else same_cost(cost, minimum)


def _values_in(records: list[StoreRecord]) -> dict[str, Any]:
    """Merges the results of the measurements. If several have a value for a key, the first one's is used."""
    found: dict[str, Any] = {}
    for record in reversed(records):
        found |= {key: printable(value) for key, value in record.result.items() if value is not None}
    for record in records:
        if record.measure.startswith(FUNCTION):
            found[record.measure.removeprefix(FUNCTION)] = printable(record.result.get("value"))
    return found


def _fractions(records: list[StoreRecord], columns: Collection[str]) -> dict[str, ExactFraction]:
    """Returns the exact form of each column that has one. The store holds a fraction as a text."""
    texts: dict[str, str | None] = {}
    for record in records:
        texts |= {name: record.result.get(f"exact_{name}") for name in MEANS if f"exact_{name}" in record.result}
        if record.measure.startswith(FUNCTION):
            texts[record.measure.removeprefix(FUNCTION)] = record.result.get("exact_value")
    wanted = {column.removeprefix("exact_") for column in columns}
    return {f"exact_{name}": ExactFraction(text) for name, text in texts.items() if text and name in wanted}


def row_of(
    labels: Mapping[str, Any], columns: Collection[str], outcomes: list[tuple[StoreRecord, bool]], *, is_exact: bool
) -> dict[str, Any]:
    """Returns one row of a sweep.

    `labels` are the row's parameters, and its engine and algorithm if those are compared. `outcomes` has the row's
    measurements in the order of `measures.measurements`, each with whether it came from the store.
    """
    records = [record for record, _ in outcomes]
    first = records[0]
    found = _values_in(records)
    statuses = {record.status for record in records}
    status = next(status for status in _STATUSES if status in statuses)
    row = {**labels, "status": status} | {key: found.get(key) for key in ("distance", *columns)}
    row |= _fractions(records, columns)
    if "cost" in row:  # some row of the sweep has a search that is not exact
        cost_key = "distance" if is_exact else "cost"
        gave_up = first.status == "complete" and "cost" not in found
        row["cost"] = found.get(cost_key)
        row["optimal"] = False if gave_up and "distance" in found else _is_minimum(found, cost_key)
    if records[-1].measure.startswith(SOLVER):
        row |= {"solver_length": found.get("solver_length"), "solver_optimal": _is_minimum(found, "solver_cost")}
    row |= {key: found.get(key) for key in ("lower_bound", "limit", "error", "rests_on")}
    timed = [first] if first.measure == SEARCH else records
    return row | {
        "engine": labels.get("engine", first.engine),
        "seconds": sum(record.seconds for record in timed),
        "memory": max(record.memory for record in timed),
        "version": first.version,
        "fingerprint": first.fingerprint or None,
        "stored": all(stored for _, stored in outcomes),
    }
