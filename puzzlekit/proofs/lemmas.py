"""Finds the lemmas with which the checker shows that a linear recurrent sequence is never negative.

A lemma names a recurrence and a rate. It states that a sequence which obeys the recurrence, and whose latest terms
have each grown by that rate, keeps growing so for ever. The checker may apply a lemma to the sequence itself or
to its repeated differences, since a sequence that is not negative and never falls stays so.

A *scaled* lemma has fractions for coefficients, which it stores over a common denominator. Version 1 of the certificate
format has only unscaled lemmas.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from math import lcm

from puzzlekit.checks.sequences import GrowthLemma, extended, never_negative
from puzzlekit.proofs.recurrences import shortest_recurrence

_TERMS_FOR_ROOT = 600  # after so many, the ratio of two terms is the dominant root to many places
_ROOT_BITS = 32  # binary places of that root
_SHARES_OF_ROOT = (Fraction(3, 4), Fraction(15, 16), Fraction(127, 128))  # that are tried as the rate
_RATE_PRECISION = 256  # a rate is rounded down, to keep the numbers in a certificate short
_LARGEST_WHOLE_RATE = 999


def lemmas_for(
    sequences: Iterable[Sequence[int]], order: int, tick: Callable[[], None], *, scaled: bool
) -> list[GrowthLemma] | None:
    """Return lemmas that cover all the sequences, or None if some sequence cannot be covered.

    Each sequence must obey a recurrence of the given order. `scaled` allows scaled lemmas.
    """
    lemmas: list[GrowthLemma] = []
    for terms in sequences:
        differences = list(terms)
        while not never_negative(terms, order, lemmas):
            tick()
            if min(terms) < 0 or len(differences) <= 2 * order:
                return None
            if lemma := _lemma_for(differences, order, scaled=scaled):
                lemmas.append(lemma)
            differences = [later - earlier for earlier, later in pairwise(differences)]
    return sorted(set(lemmas))


def _lemma_for(terms: list[int], order: int, *, scaled: bool) -> GrowthLemma | None:
    recurrence = shortest_recurrence(terms[-2 * order :])
    if not recurrence:
        return None
    candidates = _unscaled_lemmas(recurrence)
    if scaled:
        candidates += _scaled_lemmas(recurrence, terms, order)
    return next((lemma for lemma in candidates if lemma.holds and lemma.covers(terms, order)), None)


def _unscaled_lemmas(recurrence: list[int]) -> list[GrowthLemma]:
    """Try the recurrence as it is, with rates up to its leading coefficient."""
    leading = recurrence[0]
    rates = [Fraction(leading * eighths, 8) for eighths in range(1, 9)]
    rates += map(Fraction, range(2, min(leading, _LARGEST_WHOLE_RATE + 1)))
    return [GrowthLemma(tuple(recurrence), rate) for rate in rates]


def _scaled_lemmas(recurrence: list[int], terms: list[int], order: int) -> Iterator[GrowthLemma]:
    """Yield lemmas for a sequence whose recurrence has one dominant root r.

    Divide x^m (x - r) by the characteristic polynomial, and subtract the remainder. The result is a multiple of that
    polynomial, so it gives another recurrence for the same sequence: "the next term is r times the last, plus a
    correction from terms about m steps back". For a large enough m the correction is too small to stop the growth.
    """
    *_, last, following = extended(terms[-len(recurrence) :], recurrence, _TERMS_FOR_ROOT)
    if not 0 < last < following:
        return
    root = Fraction((following << _ROOT_BITS) // last, 1 << _ROOT_BITS)
    for share in _SHARES_OF_ROOT:
        denominator = share.denominator * _RATE_PRECISION
        rate = Fraction(int(root * share * denominator), denominator)
        # The remainder's coefficients, from the constant term up. It begins as x - r. Each turn of the loop reduces it
        # by the characteristic polynomial, and then multiplies it by x.
        remainder = [-root, Fraction(1)] + [Fraction(0)] * (len(recurrence) - 1)
        for power in range(len(terms) - order - 1):
            leading = remainder.pop()
            remainder = [
                part + leading * coefficient for part, coefficient in zip(remainder, reversed(recurrence), strict=True)
            ]
            if power >= len(recurrence):
                gap = [Fraction(0)] * (power - len(recurrence))
                coefficients = [root, *gap, *reversed(remainder)]
                scale = lcm(*(coefficient.denominator for coefficient in coefficients))
                lemma = GrowthLemma(tuple(int(coefficient * scale) for coefficient in coefficients), rate, scale)
                if lemma.holds:
                    yield lemma
                    break
            remainder.insert(0, Fraction(0))
