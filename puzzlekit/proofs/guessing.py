"""Guesses a formula from the first values of a sequence. `prove` and `sweep` both use it, and so always agree.

A guess is a polynomial or a linear recurrence, which may follow a few *irregular* first terms. Those terms and the next
few determine the guess: it is *fitted on* them. Every other known term must agree with it, and *confirms* it.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, takewhile
from math import comb
from typing import Any, NamedTuple

from puzzlekit.checks.theorem import Claim
from puzzlekit.model.costs import intended_fraction, simplest
from puzzlekit.proofs.recurrences import fit_claim, shortest_recurrence
from puzzlekit.support.text import counted

LEAST_CONFIRMING = 2
MOST_TERMS = 64  # a guess is fitted on at most this many terms, and must still predict all the others
_MOST_IRREGULAR = 4  # besides any unsolvable sizes at the beginning
_WIDEST_SPAN = 10**5  # from the least size to the greatest, since checking a guess computes every term in between


class Guess(NamedTuple):
    kind: str  # "polynomial" or "recurrence"
    claim: Claim
    fitted_on: int
    confirmed_by: int = 0


def support_text(fitted_on: int, confirmed_by: int) -> str:
    return f"Fitted on {counted(fitted_on, 'term')}, confirmed by {confirmed_by} more."


def guess_formula(values: Mapping[int, Any]) -> Guess | None:
    """Return the guess that the fewest terms determine, or None if no guess is confirmed.

    `values` has a number for each known size, or None if that size is unsolvable. The guess is fitted on the first run
    of consecutive sizes.
    """
    if not values or max(values) - min(values) > _WIDEST_SPAN:
        return None
    known = {n: None if value is None else simplest(intended_fraction(value)) for n, value in values.items()}
    first = min(known)
    terms = [known[n] for n in takewhile(known.__contains__, range(first, first + MOST_TERMS))]
    for guess in sorted(_candidates(terms, first), key=lambda guess: guess.fitted_on):
        predicted = guess.claim.minima(max(known) - first + 1)
        if all(predicted[n - first] == value for n, value in known.items()):
            return guess._replace(confirmed_by=len(known) - guess.fitted_on)
    return None


def _candidates(terms: Sequence[Any], first: int) -> Iterator[Guess]:
    unsolvable = len(list(takewhile(lambda term: term is None, terms)))
    for irregular in sorted({0, *range(unsolvable, unsolvable + _MOST_IRREGULAR + 1)}):
        regular = terms[irregular:]
        # Many sequences run straight for a while, so a polynomial needs more support for each term that it leaves out.
        spare = max(LEAST_CONFIRMING, irregular - unsolvable + 1)
        for guess in _polynomial(regular, first, spare), _recurrence(regular, first):
            if guess:
                claim = guess.claim._replace(first=[*terms[:irregular], *guess.claim.first])
                yield Guess(guess.kind, claim, irregular + guess.fitted_on)


def _recurrence(terms: Sequence[Any], first: int) -> Guess | None:
    recurrence = shortest_recurrence([term or 0 for term in terms], LEAST_CONFIRMING)
    if recurrence is None:
        return None
    claim = fit_claim(terms, first, LEAST_CONFIRMING)
    return claim and Guess("recurrence", claim, max(2 * len(recurrence), len(claim.first)))


def _polynomial(terms: Sequence[Any], first: int, spare: int) -> Guess | None:
    """A polynomial of degree d has constant d-th differences, and that fact is itself a recurrence."""
    if None in terms:
        return None
    differences = list(terms)
    for degree in range(len(terms) - spare):
        if len(set(differences)) == 1:
            recurrence = [(-1) ** (back + 1) * comb(degree, back) for back in range(1, degree + 1)]
            claim = Claim(first, list(terms[: max(degree, 1)]), recurrence, differences[0], 1)
            return Guess("polynomial", claim, degree + 1)
        differences = [later - earlier for earlier, later in pairwise(differences)]
    return None
