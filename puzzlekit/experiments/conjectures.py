"""Guesses the pattern of a column, in exact arithmetic. Terms beyond those that determine a guess must confirm it."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any

from puzzlekit.analysis.formulas import recurrence_text
from puzzlekit.engines.induction.recurrences import guessed

LEAST_CONFIRMING = 2
_MOST_TERMS = 60  # that a recurrence is fitted to; it must still give all the others


def series(
    rows: Sequence[Mapping[str, Any]], column: str, along: str, compared: Sequence[str] = ()
) -> Iterator[tuple[dict[str, Any], dict[Any, Any]]]:
    """For each setting of the other parameters and of the `compared` options, the column's values by this one."""
    found: dict[str, tuple[dict[str, Any], dict[Any, Any]]] = {}
    for row in rows:
        others = {name: value for name, value in row["params"].items() if name != along}
        others |= {option: row[option] for option in compared}
        found.setdefault(repr(others), (others, {}))[1][row["params"][along]] = row.get(column)
    return iter(found.values())


def size_parameter(rows: Sequence[Mapping[str, Any]]) -> str | None:
    """`n` if it varies, or else the whole-number parameter with the most values."""
    counts = {
        name: len({row["params"][name] for row in rows})
        for name in (rows[0]["params"] if rows else ())
        if all(type(row["params"][name]) is int for row in rows)
    }
    return "n" if counts.get("n", 0) > 1 else max(counts, key=counts.__getitem__, default=None)


def conjecture(values: Mapping[int, Any]) -> dict[str, Any] | None:
    """From the first run of consecutive sizes with whole values. It must also give every later value that is known."""
    known = {size: value for size, value in values.items() if value is not None}
    if not known or any(isinstance(value, str) or value != int(value) for value in known.values()):
        return None
    known = {size: int(value) for size, value in known.items()}
    first = min(known)
    terms = [known[size] for size in takewhile(known.__contains__, range(first, first + _MOST_TERMS))]
    if max(known) - first > 10**5 or not (guess := guessed(terms, first, LEAST_CONFIRMING)):
        return None
    kind, claim, needed = guess
    predicted = claim.minima(max(known) - first + 1)
    if any(predicted[size - first] != value for size, value in known.items()):
        return None
    from puzzlekit.analysis.closed_forms import closed_form

    formula, holds_from = closed_form(claim) or (None, None)
    fit = {"kind": kind, "formula": formula, "holds_from": holds_from, "recurrence": recurrence_text(claim)}
    return fit | {"fitted_on": needed, "confirmed_by": len(known) - needed}
