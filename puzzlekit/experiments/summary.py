"""Summarises a grading: counts the verdicts of each group of rows as they come, and works out the rates."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from math import inf, sqrt
from typing import Any

import attrs

_VERDICTS = ("optimal", "suboptimal", "legal", "incomplete", "illegal", "malformed", "unknown")
_Z = 1.959963984540054  # for 95% confidence


@attrs.define
class _Counts:
    """The counts of one group."""

    rows: int = 0
    errors: int = 0
    unsolvable: int = 0
    rightly_unsolvable: int = 0
    verdicts: Counter[str] = attrs.field(factory=Counter)  # on the instances that are not known to be unsolvable
    # The sums and the numbers of terms for the means of "excess" and "first_error".
    sums: dict[str, Any] = attrs.field(factory=lambda: defaultdict(int))
    terms: Counter[str] = attrs.field(factory=Counter)

    def add(self, outcome: Mapping[str, Any]) -> None:
        self.rows += 1
        if "verdict" not in outcome:
            self.errors += 1
        elif outcome["unsolvable"]:
            self.unsolvable += 1
            self.rightly_unsolvable += outcome["verdict"] == "rightly_unsolvable"
        else:
            self.verdicts[outcome["verdict"]] += 1
            for key in "excess", "first_error":
                if outcome[key] is not None and outcome["verdict"] != "malformed":
                    self.sums[key] += outcome[key]
                    self.terms[key] += 1

    def record(self) -> dict[str, Any]:
        verdicts = self.verdicts
        fair = verdicts.total()  # the rows that were graded, and whose instance may have a solution
        solved = verdicts["optimal"] + verdicts["suboptimal"] + verdicts["legal"]
        return (
            {"rows": self.rows, "errors": self.errors, "unsolvable": self.unsolvable}
            | {verdict: verdicts[verdict] for verdict in _VERDICTS}
            | {"success_rate": _ratio(solved, fair), "optimal_rate": _ratio(verdicts["optimal"], fair)}
            | {f"mean_{key}": _ratio(self.sums[key], self.terms[key]) for key in ("excess", "first_error")}
            | dict(zip(("success_low", "success_high"), wilson_interval(solved, fair), strict=True))
            | dict(zip(("optimal_low", "optimal_high"), wilson_interval(verdicts["optimal"], fair), strict=True))
            | {"wrong_rate": _ratio(verdicts["incomplete"] + verdicts["illegal"], fair)}
            | {"unreadable_rate": _ratio(verdicts["malformed"], fair)}
            | {"rightly_unsolvable": self.rightly_unsolvable}
            | {"rightly_unsolvable_rate": _ratio(self.rightly_unsolvable, self.unsolvable)}
        )


def _ratio(part: Any, whole: int) -> Any:
    return part / whole if whole else None


def wilson_interval(successes: int, trials: int) -> tuple[float | None, float | None]:
    """Returns the 95% confidence interval of a rate, by Wilson's method."""
    if not trials:
        return None, None
    centre = successes + _Z**2 / 2
    weight = trials + _Z**2
    spread = _Z * sqrt(successes * (trials - successes) / trials + _Z**2 / 4)
    low = (centre - spread) / weight if successes else 0.0
    high = (centre + spread) / weight if successes < trials else 1.0
    return low, high


class Summary:
    """Groups rows by their values in the `columns`, and gives one record for each group."""

    def __init__(self, columns: Sequence[str]) -> None:
        taken = _Counts().record().keys()
        self._columns = [f"input_{column}" if column in taken else column for column in columns]
        self._groups: dict[tuple[Any, ...], _Counts] = defaultdict(_Counts)

    def add(self, values: Sequence[Any], outcome: Mapping[str, Any]) -> None:
        self._groups[tuple(values)].add(outcome)

    def records(self) -> list[dict[str, Any]]:
        keys = sorted(self._groups, key=lambda key: list(map(natural_order, key)))
        return [dict(zip(self._columns, key, strict=True)) | self._groups[key].record() for key in keys]


def natural_order(value: Any) -> tuple[bool, float, str]:
    """A sort key that orders numbers by value, also at the start of a text such as "3x3", and puts None last."""
    text = str(value)
    if isinstance(value, int | float):
        number = value
    elif digits := re.match("[0-9]{1,18}", text):
        number = int(digits[0])
    else:
        number = inf
    return value is None, number, text
