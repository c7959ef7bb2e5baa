"""Counts verdicts in groups, as they come."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from math import sqrt
from typing import Any

import attrs

_VERDICTS = ("optimal", "suboptimal", "legal", "incomplete", "illegal", "malformed", "unknown")
_Z = 1.959963984540054  # for 95% confidence


@attrs.define
class _Counts:
    rows: int = 0
    errors: int = 0
    unsolvable: int = 0
    rightly_unsolvable: int = 0
    verdicts: Counter[str] = attrs.field(factory=Counter)  # on the instances that are not known to be unsolvable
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
        verdicts, fair = self.verdicts, self.verdicts.total()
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
    if not trials:
        return None, None
    centre, weight = successes + _Z**2 / 2, trials + _Z**2
    spread = _Z * sqrt(successes * (trials - successes) / trials + _Z**2 / 4)
    return (centre - spread) / weight if successes else 0.0, (centre + spread) / weight if successes < trials else 1.0


class Summary:
    """One record for each combination of values of the `columns`."""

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
    """Numbers by their value, even as text or before text, as in "3x3"; and None last."""
    text = str(value)
    digits = text[: len(text) - len(text.lstrip("0123456789"))]
    number = value if isinstance(value, int | float) else int(digits[:18]) if digits else float("inf")
    return value is None, number, text
