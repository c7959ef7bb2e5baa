"""Fits linear recurrences and polynomials to sequences of integers, in exact arithmetic.

A *recurrence* is a list of coefficients c, for s[k] = c[0] s[k-1] + c[1] s[k-2] + ... Any few terms fit some
recurrence, so each function takes `spare`: how many terms must confirm it, in addition to those that determine it.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate, islice, pairwise
from math import comb
from typing import NamedTuple

from puzzlekit.checks.theorem import Claim

_LONGEST_PERIOD = 24  # of the pattern of unsolvable sizes; `Claim.read` accepts no longer period


def shortest_recurrence(terms: Sequence[int], spare: int = 0) -> list[int] | None:
    """Find the shortest recurrence by the Berlekamp-Massey algorithm.

    Returns None if its coefficients are not integers, or if there are too few spare terms.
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
    if 2 * order + spare > len(terms) or any(coefficient.denominator != 1 for coefficient in coefficients):
        return None
    return [int(coefficient) for coefficient in coefficients]


def fit_claim(values: Sequence[int | None], smallest: int, spare: int) -> Claim | None:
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


class Guess(NamedTuple):
    kind: str  # "polynomial" or "recurrence"
    claim: Claim
    needed: int  # the number of terms that determine the claim


def guess_formula(terms: Sequence[int | None], first: int, spare: int) -> Guess | None:
    """Fit a polynomial, or else a recurrence, to the terms for the sizes from `first` on."""
    if polynomial := _fit_polynomial(terms, first, spare):
        return polynomial
    claim = fit_claim(terms, first, spare)
    shortest = shortest_recurrence([term or 0 for term in terms], spare)
    if not claim or shortest is None:
        return None
    return Guess("recurrence", claim, 2 * len(shortest))


def _fit_polynomial(terms: Sequence[int | None], first: int, spare: int) -> Guess | None:
    """A polynomial of degree d has constant d-th differences, and that fact is itself a recurrence."""
    differences = [term for term in terms if term is not None]
    if len(differences) < len(terms):
        return None
    for degree in range(len(terms) - spare):
        if len(set(differences)) == 1:
            recurrence = [(-1) ** (back + 1) * comb(degree, back) for back in range(1, degree + 1)]
            claim = Claim(first, list(terms[: max(degree, 1)]), recurrence, differences[0], 1)
            return Guess("polynomial", claim, degree + 1)
        differences = [later - earlier for earlier, later in pairwise(differences)]
    return None
