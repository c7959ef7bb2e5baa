"""Guesses a polynomial or a linear recurrence for a column of a sweep, in exact arithmetic.

The first terms determine the guess, and at least `LEAST_CONFIRMING` further terms must agree with it.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any

from puzzlekit.proofs.formulas import recurrence_text
from puzzlekit.proofs.recurrences import guess_formula

LEAST_CONFIRMING = 2
_MOST_TERMS = 60  # a recurrence is fitted to at most this many terms, and must still predict all the others
_WIDEST_SPAN = 10**5  # from the least size to the greatest, since checking a guess computes every term in between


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


def conjecture(values: Mapping[int, Any]) -> dict[str, Any] | None:
    """Returns a formula or a recurrence for the values by size, or None if none fits or they are not all integers.

    The guess is fitted to the first run of consecutive sizes, and must also predict every later value that is known.
    """
    known = {size: value for size, value in values.items() if value is not None}
    if not known or any(isinstance(value, str) or value != int(value) for value in known.values()):
        return None
    known = {size: int(value) for size, value in known.items()}
    first = min(known)
    terms = [known[size] for size in takewhile(known.__contains__, range(first, first + _MOST_TERMS))]
    if max(known) - first > _WIDEST_SPAN:
        return None
    guess = guess_formula(terms, first, LEAST_CONFIRMING)
    if not guess:
        return None
    kind, claim, fitted_on = guess
    predicted = claim.minima(max(known) - first + 1)
    if any(predicted[size - first] != value for size, value in known.items()):
        return None
    from puzzlekit.proofs.closed_forms import closed_form  # sympy is slow to import

    formula, holds_from = closed_form(claim) or (None, None)
    fit = {"kind": kind, "formula": formula, "holds_from": holds_from, "recurrence": recurrence_text(claim)}
    return fit | {"fitted_on": fitted_on, "confirmed_by": len(known) - fitted_on}
