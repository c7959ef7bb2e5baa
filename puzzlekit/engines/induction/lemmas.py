"""Finds the lemmas by which the checker sees that a recurrent sequence is never negative."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from math import lcm

from puzzlekit.checks.sequences import Growth, extended, never_negative
from puzzlekit.engines.induction.recurrences import shortest_recurrence

_FAR = 600  # terms, after which the ratio of two is the dominant root to many places


def lemmas_for(
    sequences: Iterable[Sequence[int]], order: int, tick: Callable[[], None], *, scaled: bool
) -> list[Growth] | None:
    """None if some sequence gets none. Lemmas that are not `scaled` are all that the format's first version has."""
    lemmas: list[Growth] = []
    for terms in sequences:
        differences = list(terms)
        while not never_negative(terms, order, lemmas):
            tick()
            if min(terms) < 0 or len(differences) <= 2 * order:
                return None
            if recurrence := shortest_recurrence(differences[-2 * order :]):
                options = [*_plain(recurrence), *(_by_dominant_root(recurrence, differences, order) if scaled else ())]
                lemmas += [lemma for lemma in options if lemma.holds and lemma.covers(differences, order)][:1]
            differences = [later - earlier for earlier, later in pairwise(differences)]
    return sorted(set(lemmas))


def _plain(recurrence: list[int]) -> Iterator[Growth]:
    rates = [Fraction(recurrence[0] * eighths, 8) for eighths in range(1, 9)]
    return (Growth(tuple(recurrence), rate) for rate in [*rates, *map(Fraction, range(2, min(recurrence[0], 1000)))])


def _by_dominant_root(recurrence: list[int], terms: list[int], order: int) -> Iterator[Growth]:
    """Where one root r is the largest, x^m (x - r) is nearly a multiple of the characteristic polynomial.

    Less its remainder it is one, and so gives a recurrence "the next term is r times the last, and a little more or
    less". The greater m is, the less that little matters.
    """
    *_, last, following = extended(terms[-len(recurrence) :], recurrence, _FAR)
    if not 0 < last < following:
        return
    root = Fraction((following << 32) // last, 1 << 32)
    for slack in 4, 16, 128:
        rate = Fraction(int(root * (slack - 1) * 256), slack * 256)
        # From the constant term up. It begins as x - root, and is reduced as it is multiplied by x.
        remainder = [-root, Fraction(1), *[Fraction(0)] * len(recurrence)][: len(recurrence) + 1]
        for power in range(len(terms) - order - 1):
            lead = remainder.pop()
            remainder = [part + lead * c for part, c in zip(remainder, reversed(recurrence), strict=True)]
            if power >= len(recurrence):
                whole = [root, *[Fraction(0)] * (power - len(recurrence)), *reversed(remainder)]
                scale = lcm(*(c.denominator for c in whole))
                if (lemma := Growth(tuple(int(c * scale) for c in whole), rate, scale)).holds:
                    yield lemma
                    break
            remainder.insert(0, Fraction(0))
