"""Splits a sweep's rows into series, and states a conjecture about each series that a formula fits."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from puzzlekit.proofs.formulas import recurrence_text
from puzzlekit.proofs.guessing import guess_formula

UNSOLVABLE = object()


def series(
    rows: Sequence[Mapping[str, Any]], column: str, along: str, compared: Sequence[str] = ()
) -> Iterator[tuple[dict[str, Any], dict[Any, Any]]]:
    """Splits rows into series, in which only the parameter `along` varies.

    Each series is a pair: the values of the other parameters and of the `compared` options (engine or algorithm), and
    a dict from the values of `along` to those of the column.
    """
    found: dict[str, tuple[dict[str, Any], dict[Any, Any]]] = {}
    for row in rows:
        others = {name: value for name, value in row["params"].items() if name != along}
        others |= {option: row[option] for option in compared}
        _, values = found.setdefault(repr(others), (others, {}))
        values[row["params"][along]] = row.get(column)
    return iter(found.values())


def size_parameter(rows: Sequence[Mapping[str, Any]]) -> str | None:
    """Returns the parameter that stands for the size: `n` if it varies, or else the integer with the most values."""
    if not rows:
        return None
    counts = {
        name: len({row["params"][name] for row in rows})
        for name in rows[0]["params"]
        if all(type(row["params"][name]) is int for row in rows)
    }
    return "n" if counts.get("n", 0) > 1 else max(counts, key=counts.__getitem__, default=None)


def term_of(row: Mapping[str, Any], column: str) -> Any:
    """Returns a row's value as exactly as it is known. That is UNSOLVABLE for a distance where there is no solution."""
    if column == "distance" and row["status"] == "unsolvable":
        return UNSOLVABLE
    exact = row.get(f"exact_{column}")
    return row.get(column) if exact is None else exact


def conjecture(values: Mapping[int, Any]) -> dict[str, Any] | None:
    """Returns a formula or a recurrence for the values by size, or None if none fits. A value of None is unknown."""
    if any(isinstance(value, str) for value in values.values()):
        return None
    guess = guess_formula(
        {size: None if value is UNSOLVABLE else value for size, value in values.items() if value is not None}
    )
    if not guess:
        return None
    from puzzlekit.proofs.closed_forms import closed_form  # sympy is slow to import

    formula, holds_from = closed_form(guess.claim) or (None, None)
    fit = {"kind": guess.kind, "formula": formula, "holds_from": holds_from, "recurrence": recurrence_text(guess.claim)}
    return fit | {"fitted_on": guess.fitted_on, "confirmed_by": guess.confirmed_by}
