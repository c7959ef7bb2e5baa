"""Solves a claim's recurrence, and writes the formula as a paper would."""

import re
from collections.abc import Iterator, Sequence
from math import lcm
from typing import Any, NamedTuple

import sympy

from puzzlekit.checks.theorem import Claim

_READABLE = 150  # characters
_HIGHEST_ORDER = 9
_TURN = 12  # every root of unity of degree 1 or 2 is back at 1 by then

N, _X = sympy.Symbol("n", integer=True), sympy.Symbol("x")


class _Term(NamedTuple):
    """factor * n**power * root**n"""

    factor: Any
    power: int
    root: Any

    def at(self, n: int) -> Any:
        return self.factor * n**self.power * self.root**n


def _characteristic(claim: Claim) -> Any:
    return sympy.Poly([1, *(-c for c in claim.recurrence)], _X) * sympy.Poly(_X - 1, _X)


def growth_of(claim: Claim) -> float:
    """The factor by which the values grow with each size, in the long run."""
    return max(round(float(abs(root)), 12) for root in _characteristic(claim).sqf_part().nroots(maxsteps=500))


def latex_of(formula: str) -> str:
    return str(sympy.latex(sympy.sympify(formula, {"n": N}), order="old" if "sqrt" in formula else None))


def closed_form(claim: Claim) -> tuple[str, int] | None:
    """A formula in n and the n from which it holds, if square roots are enough for a short one."""
    order, known = len(claim.recurrence) + 1, len(claim.first)
    values = claim.minima(known + 2 * order + 1)
    if None in values[known:] or order > _HIGHEST_ORDER or (terms := _solved(claim, values)) is None:
        return None
    # It obeys the claim's recurrence by construction, so agreeing on that many terms proves it.
    sizes = enumerate(values, claim.smallest)
    wrong = [n for n, value in sizes if sympy.expand(sum(term.at(n) for term in terms)) != value]
    holds_from, text = max(wrong, default=claim.smallest - 1) + 1, _rounded(terms) or _sum(terms)
    return (text, holds_from) if len(text) <= _READABLE and holds_from <= claim.smallest + known else None


def _solved(claim: Claim, values: Sequence[int | None]) -> list[_Term] | None:
    """The fastest growing first."""
    factors = _characteristic(claim).factor_list()[1]
    if any(factor.degree() > 2 for factor, _ in factors):
        return None
    roots = [(root, times) for factor, times in factors for root in sympy.roots(factor)]
    if len({surd for root, _ in roots for surd in root.atoms(sympy.Pow, type(sympy.I))}) > 1:
        return None
    basis = [_Term(1, power, root) for root, times in roots for power in range(times)]
    first = claim.smallest + len(claim.first)
    rows = [
        [sympy.expand(term.at(n)) for term in basis] + [values[n - claim.smallest]]
        for n in range(first, first + len(basis))
    ]
    solved = sympy.polys.matrices.DomainMatrix.from_Matrix(sympy.Matrix(rows), extension=True).to_field().rref()[0]
    terms = [
        term._replace(factor=sympy.expand(c)) for c, term in zip(solved.to_Matrix()[:, -1], basis, strict=True) if c
    ]
    return sorted(terms, key=lambda term: (-abs(complex(term.root)), -term.power, -complex(term.root).real))


def _rounded(terms: list[_Term]) -> str | None:
    """With `floor` in place of terms that go round in a cycle, where they stay less than 1 apart."""
    cycling = [term for term in terms if not term.power and sympy.expand(term.root**_TURN) == 1]
    growing = [term for term in terms if term not in cycling]
    rests = {sympy.expand(sum(term.at(n) for term in cycling)) for n in range(_TURN)}
    if len(rests) < 2 or not growing or not all(rest.is_rational for rest in rests) or max(rests) - min(rests) >= 1:
        return None
    for function, whole in ("floor", sympy.ceiling(max(rests))), ("ceiling", sympy.floor(min(rests))):
        if all(abs(rest - whole) < 1 for rest in rests):
            return _joined([f"{function}({_sum(growing)})", *[str(whole)] * bool(whole)])
    return f"floor({_sum([*growing, _Term(max(rests), 0, sympy.S.One)])})"


def _sum(terms: list[_Term]) -> str:
    rational = [term for term in terms if term.root.is_rational]
    pairs, denominators = list(_pairs([t for t in terms if t not in rational])), [t.factor.q for t in rational]
    parts = list(map(_product, rational))
    if sum(denominator > 1 for denominator in denominators) > 1:
        common = lcm(*denominators)
        parts = [f"({_joined([_product(t._replace(factor=t.factor * common)) for t in rational])})/{common}"]
    return _joined(parts + pairs if terms[:1] == rational[:1] else pairs + parts) or "0"


def _joined(parts: list[str]) -> str:
    return " + ".join(parts).replace("+ -", "- ")


def _power(root: Any, shift: int = 0) -> str:
    base = str(root) if (root.is_Integer or root.is_Pow) and root.is_positive else f"({root})"
    return f"{base}**(n{shift:+})" if shift else f"{base}**n"


def _product(term: _Term) -> str:
    """A power of the root moves into its exponent, where that leaves less in front."""
    factor, shift = term.factor, 0
    if abs(term.root) > 1:
        shift = min(
            range(-8, 9), key=lambda k: (abs((factor / term.root**k).p) > 1, (factor / term.root**k).q > 1, abs(k))
        )
        shift *= abs((factor / term.root**shift).p) == 1 or factor.q > 1
        factor /= term.root**shift
    parts = [f"n**{term.power}".removesuffix("**1")] * bool(term.power) + [_power(term.root, shift)] * (term.root != 1)
    parts = [str(abs(factor.p))] * (abs(factor.p) != 1 or not parts) + parts
    return "-" * bool(factor < 0) + "*".join(parts) + f"/{factor.q}" * bool(factor.q > 1)


def _pairs(terms: list[_Term]) -> Iterator[str]:
    """Conjugate roots go together: as in Binet's formula, if some shift of the exponent allows it."""
    while terms:
        first = terms.pop(0)
        second = next(t for t in terms if t.power == first.power and sympy.expand(t.root + first.root).is_rational)
        terms.remove(second)
        scale = f"n**{first.power}".removesuffix("**1") + "*" if first.power else ""
        for shift in sorted(range(-4, 5), key=abs):
            one, other = (sympy.expand(sympy.radsimp(term.factor / term.root**shift)) for term in (first, second))
            if one in (other, -other):
                pair = f"{_power(first.root, shift)} {'+' if one == other else '-'} {_power(second.root, shift)}"
                inverse = sympy.expand(sympy.radsimp(1 / one))
                size = str(inverse).removeprefix("-")
                divisor = "" if size == "1" else f"/{size}" if re.fullmatch(r"\d+|sqrt\(\d+\)", size) else f"/({size})"
                yield "-" * str(inverse).startswith("-") + f"{scale}({pair}){divisor}"
                break
        else:
            yield from (f"{scale}{sympy.together(term.factor)}*{_power(term.root)}" for term in (first, second))
