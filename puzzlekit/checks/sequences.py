"""Exact arguments about all terms of a sequence that obeys a linear recurrence, from finitely many terms.

A sequence obeys a recurrence of *order* m if each term is the same linear combination of the m terms before it. Three
facts are used:

- Such a sequence is zero for ever once m terms in a row are zero.
- Sums, multiples and shifts of sequences that obey one recurrence obey it too. So do their differences from term to
  term.
- A sequence that has begun to grow fast enough keeps growing. The class below proves that lemma.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from puzzlekit.checks.documents import array, integer, require


def extended(terms: Sequence[int], recurrence: Sequence[int], length: int, stride: int = 1, plus: int = 0) -> list[int]:
    """Returns the terms, continued to at least `length` by a recurrence.

    The recurrence is s[k] = plus + recurrence[0] * s[k - stride] + recurrence[1] * s[k - 2 * stride] + ...
    """
    result = list(terms)
    while len(result) < length:
        result.append(plus + sum(c * result[-stride * back] for back, c in enumerate(recurrence, 1)))
    return result


class GrowthLemma(NamedTuple):
    """A lemma by which a sequence keeps growing, and so never turns negative.

    Let c be `recurrence`, of length m, and let r > 0 be `rate`. Suppose that

        scale * s[k + 1] = c[0] * s[k] + c[1] * s[k - 1] + ... + c[m - 1] * s[k - m + 1],

    and that the last m terms are not negative, each being at least r times the one before. Then s[k - i] is at most
    s[k] / r**i. Leaving out the positive terms after the first gives

        scale * s[k + 1] >= (c[0] + the sum of c[i] / r**i over all i > 0 with c[i] < 0) * s[k].

    If the bracket is at least scale * r, then s[k + 1] >= r * s[k], and by induction the same holds for ever.
    """

    recurrence: tuple[int, ...]
    rate: Fraction
    scale: int = 1

    @property
    def holds(self) -> bool:
        """Whether the coefficients meet the lemma's condition: the bracket is at least scale * r."""
        if self.rate <= 0 or not self.recurrence:
            return False
        losses = sum(c / self.rate**i for i, c in enumerate(self.recurrence) if i > 0 and c < 0)
        return self.recurrence[0] + losses >= self.rate * self.scale

    def covers(self, terms: Sequence[int], order: int) -> bool:
        """Whether the lemma applies at the end of `terms`, which are known to obey some recurrence of this order.

        The amount by which the terms miss the lemma's recurrence obeys that known recurrence too. So if the last
        `order` terms obey the lemma's recurrence, all later terms do.
        """
        size = len(self.recurrence)
        if len(terms) < order + size or terms[-size] < 0:
            return False
        numerator, denominator = self.rate.as_integer_ratio()
        if any(later * denominator < earlier * numerator for earlier, later in pairwise(terms[-size:])):
            return False
        coefficients = [(back, c) for back, c in enumerate(self.recurrence, 1) if c]
        return all(
            self.scale * terms[k] == sum(c * terms[k - back] for back, c in coefficients)
            for k in range(len(terms) - order, len(terms))
        )

    def written(self) -> list[Any]:
        """Returns the lemma as a certificate stores it. A scale of 1 is left out."""
        lemma = [list(self.recurrence), *self.rate.as_integer_ratio()]
        return lemma if self.scale == 1 else [*lemma, self.scale]


def read_lemmas(data: Any) -> list[GrowthLemma]:
    """Reads a certificate's "lemmas", and checks that each holds."""
    lemmas = []
    for lemma in array(data, "lemmas", most=200):
        if len(array(lemma, "a lemma", most=4)) == 3:
            lemma = [*lemma, 1]  # the default scale
        coefficients, numerator, denominator, scale = array(lemma, "a lemma", 4)
        recurrence = tuple(integer(c, "a coefficient") for c in array(coefficients, "a lemma", most=300))
        rate = Fraction(integer(numerator, "a rate", below=1 << 200), integer(denominator, "a rate", 1, 1 << 200))
        lemmas.append(GrowthLemma(recurrence, rate, integer(scale, "a scale", 1)))
    require(all(lemma.holds for lemma in lemmas), "A growth lemma does not hold.")
    return lemmas


def never_negative(terms: Sequence[int], order: int, lemmas: Sequence[GrowthLemma]) -> bool:
    """Whether these terms and all later ones are shown to be at least 0, given a recurrence of this order.

    They are if the sequence ends in `order` zeros, or if a lemma covers it. Failing that, it is enough that the
    sequence never falls after its last given term, so the same test is tried on its differences.
    """
    if min(terms) < 0:
        return False
    while len(terms) > order and terms[-1] >= 0:
        if not any(terms[-order:]) or any(lemma.covers(terms, order) for lemma in lemmas):
            return True
        terms = [later - earlier for earlier, later in pairwise(terms)]
    return False
