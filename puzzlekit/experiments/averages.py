"""The mean and the median of each measure of a sweep, for each group of its rows."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from numbers import Real
from statistics import fmean, median
from typing import Any

from puzzlekit.experiments.summary import natural_order
from puzzlekit.support.errors import UsageError, suggestion
from puzzlekit.support.text import brief

_LARGEST_FLOAT = 1e300


def grouping_columns(by: str | Iterable[str] | None) -> list[str]:
    """The names in a text with commas, or in a list of such texts."""
    texts = [by] if isinstance(by, str) else list(by or ())
    return list(dict.fromkeys(name.strip() for text in texts for name in str(text).split(",")))


def check_grouping(by: Iterable[str], known: Collection[str]) -> None:
    for name in by:
        if name not in known:
            raise UsageError(f"The rows have no column {brief(name)} to group by. {suggestion(name, known)}")


def averages(records: Iterable[Mapping[str, Any]], by: Sequence[str], measures: Sequence[str]) -> list[dict[str, Any]]:
    """A record for each group. A row that hit a limit or failed is counted as `unfinished`, and is in no average."""
    groups: dict[str, list[Mapping[str, Any]]] = {}
    for record in sorted(records, key=lambda record: [natural_order(record.get(name)) for name in by]):
        groups.setdefault(repr([record.get(name) for name in by]), []).append(record)
    summary = []
    for group in groups.values():
        finished = [record for record in group if record["status"] not in ("unknown", "error")]
        labels = {f"param_{name}" if name in ("rows", "unfinished") else name: group[0].get(name) for name in by}
        row = labels | {"rows": len(group), "unfinished": len(group) - len(finished)}
        for measure in (measure for measure in measures if measure not in by):
            values = [record[measure] for record in finished if isinstance(record[measure], Real)]
            row[f"mean_{measure}"], row[f"median_{measure}"] = _mean_and_median(values)
        summary.append(row)
    return summary


def _mean_and_median(values: list[Any]) -> tuple[Any, Any]:
    if not values:
        return None, None
    if max(map(abs, values)) > _LARGEST_FLOAT:  # a distance may have any number of digits
        ordered = sorted(values)
        return sum(values) // len(values), (ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) // 2
    return fmean(values), median(values)
