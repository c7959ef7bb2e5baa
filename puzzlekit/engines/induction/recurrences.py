"""Fits linear recurrences to terms, in exact arithmetic."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate, islice, pairwise
from math import comb
from typing import NamedTuple

from puzzlekit.checks.theorem import Claim


def shortest_recurrence(terms: Sequence[int], spare: int = 0) -> list[int] | None:
    """The shortest c with s[k] = c[0] s[k-1] + c[1] s[k-2] + ..., by Berlekamp and Massey's algorithm.

    None unless it is integral, and `spare` more terms agree than it takes to determine it.
    """
    current, previous = [Fraction(1)], [Fraction(1)]
    length, gap, last_error = 0, 1, Fraction(1)
    for k in range(len(terms)):
        if error := sum((c * terms[k - i] for i, c in enumerate(current[: length + 1])), Fraction(0)):
            corrected = current + [Fraction(0)] * (len(previous) + gap - len(current))
            for i, c in enumerate(previous):
                corrected[i + gap] -= error / last_error * c
            if 2 * length <= k:
                previous, length, gap, last_error = current, k + 1 - length, 0, error
            current = corrected
        gap += 1
    coefficients = [-c for c in (current + [Fraction(0)] * length)[1 : length + 1]]
    if 2 * length + spare > len(terms) or any(c.denominator != 1 for c in coefficients):
        return None
    return [int(c) for c in coefficients]


def fit_claim(minima: Sequence[int | None], smallest: int, spare: int) -> Claim | None:
    """The simplest claim that gives these minima, with a constant term in place of a root at 1."""
    numbers = [minimum or 0 for minimum in minima]
    if (recurrence := shortest_recurrence(numbers, spare)) is None:
        return None
    while recurrence and not recurrence[-1]:
        recurrence.pop()
    constant = 0
    if sum(recurrence) == 1:
        recurrence = [-c for c in accumulate(recurrence, lambda total, c: total - c, initial=1)][1:-1]
        constant = numbers[-1] - sum(c * numbers[-1 - back] for back, c in enumerate(recurrence, 1))
    for known in range(max(len(recurrence), 1), len(minima) - spare + 1):
        for period in range(1, min(known, 24) + 1):
            claim = Claim(smallest, list(minima[:known]), recurrence, constant, period)
            if list(islice(claim.terms(), len(minima))) == list(zip(numbers, minima, strict=True)):
                return claim
    return None


class Guess(NamedTuple):
    kind: str  # "polynomial" or "recurrence"
    claim: Claim
    needed: int  # the terms that determine it


def guessed(terms: Sequence[int | None], first: int, spare: int) -> Guess | None:
    """The pattern of the terms from size `first` on, if `spare` more agree with it than it takes to find it."""
    differences = [term for term in terms if term is not None]
    for degree in range(len(terms) - spare) if len(differences) == len(terms) else ():
        if len(set(differences)) == 1:
            weights = [(-1) ** (back + 1) * comb(degree, back) for back in range(1, degree + 1)]
            return Guess("polynomial", Claim(first, [*terms[: max(degree, 1)]], weights, differences[0], 1), degree + 1)
        differences = [later - earlier for earlier, later in pairwise(differences)]
    claim, shortest = fit_claim(terms, first, spare), shortest_recurrence([term or 0 for term in terms], spare)
    return Guess("recurrence", claim, 2 * len(shortest)) if claim and shortest is not None else None
