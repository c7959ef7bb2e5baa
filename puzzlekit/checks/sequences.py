"""Exact reasoning about sequences that obey a linear recurrence for ever."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from puzzlekit.checks.documents import array, integer, require


def extended(terms: Sequence[int], recurrence: Sequence[int], length: int, stride: int = 1, plus: int = 0) -> list[int]:
    """Continue by s[k] = plus + recurrence[0] * s[k - stride] + recurrence[1] * s[k - 2 * stride] + ..."""
    result = list(terms)
    while len(result) < length:
        result.append(plus + sum(c * result[-stride * back] for back, c in enumerate(recurrence, 1)))
    return result


class Growth(NamedTuple):
    """A lemma: a sequence that obeys `recurrence` over `scale`, and has lately grown by `rate` a term, always will."""

    recurrence: tuple[int, ...]
    rate: Fraction
    scale: int = 1

    @property
    def holds(self) -> bool:
        """Each earlier term is at most the last over a power of the rate, which bounds what it can take away."""
        if self.rate <= 0 or not self.recurrence:
            return False
        losses = sum(c / self.rate**i for i, c in enumerate(self.recurrence) if i and c < 0)
        return self.recurrence[0] + losses >= self.rate * self.scale

    def covers(self, terms: Sequence[int], order: int) -> bool:
        """The terms obey a recurrence of this order. So does their residual, which `order` zeros show to vanish."""
        size, (above, below) = len(self.recurrence), self.rate.as_integer_ratio()
        if len(terms) < order + size or terms[-size] < 0:
            return False
        weights = [(back, c) for back, c in enumerate(self.recurrence, 1) if c]
        return all(later * below >= earlier * above for earlier, later in pairwise(terms[-size:])) and all(
            self.scale * terms[k] == sum(c * terms[k - back] for back, c in weights)
            for k in range(len(terms) - order, len(terms))
        )

    def written(self) -> list[Any]:
        return [list(self.recurrence), *self.rate.as_integer_ratio(), *[self.scale] * (self.scale != 1)]


def read_lemmas(data: Any) -> list[Growth]:
    lemmas = []
    for lemma in array(data, "lemmas", most=200):
        coefficients, above, below, scale = array([*array(lemma, "a lemma", most=4), 1][:4], "a lemma", 4)
        recurrence = tuple(integer(c, "a coefficient") for c in array(coefficients, "a lemma", most=300))
        rate = Fraction(integer(above, "a rate", below=1 << 200), integer(below, "a rate", 1, 1 << 200))
        lemmas.append(Growth(recurrence, rate, integer(scale, "a scale", 1)))
    require(all(lemma.holds for lemma in lemmas), "A growth lemma does not hold.")
    return lemmas


def never_negative(terms: Sequence[int], order: int, lemmas: Sequence[Growth]) -> bool:
    """Whether these terms and all later ones are at least 0, given that they obey a recurrence of this order."""
    if min(terms) < 0:
        return False
    while len(terms) > order and terms[-1] >= 0:
        if not any(terms[-order:]) or any(lemma.covers(terms, order) for lemma in lemmas):
            return True
        terms = [later - earlier for earlier, later in pairwise(terms)]  # it suffices that it never falls again
    return False
