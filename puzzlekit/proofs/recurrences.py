"""Fits linear recurrences to sequences of numbers, in exact arithmetic.

A *recurrence* is a list of coefficients c, for s[k] = c[0] s[k-1] + c[1] s[k-2] + ... Any few terms fit some
recurrence, so each function takes `spare`: how many terms must confirm it, in addition to those that determine it.

A sequence of integers gets only integer coefficients. A sequence with fractions, such as of means, may get fractions.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import accumulate, islice
from typing import Any

from puzzlekit.checks.theorem import Claim
from puzzlekit.model.costs import simplest

_LONGEST_PERIOD = 24  # of the pattern of unsolvable sizes; `Claim.read` accepts no longer period
_CLAIM_TERMS = (60, 200)  # to which a claim is fitted, in turn


def shortest_recurrence(terms: Sequence[int | Fraction], spare: int = 0) -> list[Any] | None:
    """Find the shortest recurrence by the Berlekamp-Massey algorithm.

    Returns None if there are too few spare terms, or if the terms are integers and the coefficients are not.
    """
    connection = [Fraction(1)]  # the connection polynomial, from its constant term up
    order = 0
    # The polynomial and its discrepancy before the order last grew, and the number of terms since then.
    previous = [Fraction(1)]
    previous_discrepancy = Fraction(1)
    shift = 1
    for k in range(len(terms)):
        discrepancy = sum((factor * terms[k - i] for i, factor in enumerate(connection[: order + 1])), Fraction(0))
        if discrepancy:
            corrected = connection + [Fraction(0)] * (len(previous) + shift - len(connection))
            for i, factor in enumerate(previous):
                corrected[i + shift] -= discrepancy / previous_discrepancy * factor
            if 2 * order <= k:
                order = k + 1 - order
                previous = connection
                previous_discrepancy = discrepancy
                shift = 0
            connection = corrected
        shift += 1
    padded = connection + [Fraction(0)] * order
    coefficients = [-factor for factor in padded[1 : order + 1]]
    if 2 * order + spare > len(terms) or (_are_whole(terms) and not _are_whole(coefficients)):
        return None
    return list(map(simplest, coefficients))


def _are_whole(numbers: Sequence[int | Fraction]) -> bool:
    return all(number.denominator == 1 for number in numbers)


def fit_claim(values: Sequence[Any], smallest: int, spare: int) -> Claim | None:
    """Return the simplest claim that gives these values from size `smallest` on. A value of None means unsolvable."""
    numbers = [value or 0 for value in values]
    recurrence = shortest_recurrence(numbers, spare)
    if recurrence is None:
        return None
    while recurrence and not recurrence[-1]:  # a final 0 only delays the recurrence, so more values are listed instead
        recurrence.pop()
    constant = 0
    if sum(recurrence) == 1:
        # The characteristic polynomial has the root 1. Dividing by x - 1 gives a shorter recurrence with a constant.
        recurrence = [partial_sum - 1 for partial_sum in accumulate(recurrence[:-1])]
        constant = numbers[-1] - sum(factor * numbers[-1 - back] for back, factor in enumerate(recurrence, 1))
    expected = list(zip(numbers, values, strict=True))  # the pairs that `Claim.terms` must yield
    for listed in range(max(len(recurrence), 1), len(values) - spare + 1):
        for period in range(1, min(listed, _LONGEST_PERIOD) + 1):
            claim = Claim(smallest, list(values[:listed]), recurrence, constant, period)
            if list(islice(claim.terms(), len(values))) == expected:
                return claim
    return None


def claim_for(value_at_level: Callable[[int], int | None], smallest: int, offset: int) -> Claim | None:
    """Fit a claim to values that can be computed at any level, and that are known to obey some recurrence."""
    for count in _CLAIM_TERMS:
        values = [value_at_level(n + offset) for n in range(smallest, smallest + count)]
        if claim := fit_claim(values, smallest, spare=8):
            return claim
    return None
