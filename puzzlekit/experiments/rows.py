"""Joins the measurements of one cell of a sweep into its row."""

from collections.abc import Iterable, Mapping
from typing import Any

from puzzlekit.experiments.measures import FUNCTION, SEARCH, SOLVER
from puzzlekit.experiments.store import Record
from puzzlekit.model.costs import from_text, same_cost
from puzzlekit.model.text import printable


def _is_minimum(found: Mapping[str, Any], key: str) -> bool | None:
    cost, minimum = (
        from_text(found[f"exact_{k}"]) if f"exact_{k}" in found else found.get(k) for k in (key, "distance")
    )
    return None if cost is None or minimum is None else same_cost(cost, minimum)


def row_of(labels: Mapping[str, Any], columns: Iterable[str], outcomes: list[tuple[Record, bool]]) -> dict[str, Any]:
    """`labels` are its parameters, and the methods where those are compared."""
    records = [record for record, _ in outcomes]
    found = {key: printable(v) for record in reversed(records) for key, v in record.result.items() if v is not None}
    for record in records:
        if record.measure.startswith(FUNCTION):
            found[record.measure.removeprefix(FUNCTION)] = printable(record.result.get("value"))
    statuses = {record.status for record in records}
    status = next(word for word in ("error", "unknown", "unsolvable", "solved", "complete") if word in statuses)
    row = {**labels, "status": status} | {key: found.get(key) for key in ("distance", *columns)}
    if "cost" in row:
        cost_key = "cost" if records[0].method.startswith(FUNCTION) else "distance"
        gave_up = records[0].status == "complete" and "cost" not in found
        row["cost"] = found.get(cost_key)
        row["optimal"] = False if gave_up and "distance" in found else _is_minimum(found, cost_key)
    if records[-1].measure.startswith(SOLVER):
        row |= {"solver_length": found.get("solver_length"), "solver_optimal": _is_minimum(found, "solver_cost")}
    row |= {key: found.get(key) for key in ("lower_bound", "limit", "error", "rests_on")}
    timed = records[:1] if records[0].measure == SEARCH else records
    row |= {"engine": labels.get("engine", records[0].engine), "seconds": sum(record.seconds for record in timed)}
    row |= {"memory": max(record.memory for record in timed), "version": records[0].version}
    return row | {"fingerprint": records[0].fingerprint or None, "stored": all(stored for _, stored in outcomes)}
