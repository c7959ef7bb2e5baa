"""Solves a claim's linear recurrence, and prints the solution as a paper would.

The solution is a sum of terms `factor * n**power * root**n`, over the roots of the characteristic polynomial. sympy
finds the roots and the factors. The printing is done here, to get `floor(2**(n+1)/3)` and Binet's form for surds.
"""

from collections.abc import Iterator, Sequence
from math import lcm
from typing import Any, NamedTuple

import sympy

from puzzlekit.checks.theorem import Claim

_LONGEST_FORMULA = 150  # characters; beyond that, the recurrence is easier to read
_HIGHEST_ORDER = 9
_COMMON_PERIOD = 12  # z**12 == 1 for every root of unity z that is rational or quadratic
# What may be added to the exponent n, to simplify the factor of a rational root and of a pair of conjugate roots.
_RATIONAL_SHIFTS = range(-8, 9)
_CONJUGATE_SHIFTS = sorted(range(-4, 5), key=abs)

_N = sympy.Symbol("n", integer=True)
_X = sympy.Symbol("x")


class _Term(NamedTuple):
    """The term `factor * n**power * root**n`. If the factor is rational, sympy has it as `factor.p / factor.q`."""

    factor: Any
    power: int
    root: Any

    def at(self, n: int) -> Any:
        return self.factor * n**self.power * self.root**n


def _value(terms: Sequence[_Term], n: int) -> Any:
    return sympy.expand(sum(term.at(n) for term in terms))


def _characteristic(claim: Claim) -> Any:
    """Return the characteristic polynomial. Its factor x - 1 accounts for the claim's constant."""
    return sympy.Poly([1, *(-coefficient for coefficient in claim.recurrence)], _X) * sympy.Poly(_X - 1, _X)


def growth_of(claim: Claim) -> float:
    """Return the factor by which the values grow with each size in the long run: the largest modulus of a root."""
    return max(round(float(abs(root)), 12) for root in _characteristic(claim).sqf_part().nroots(maxsteps=500))


def latex_of(formula: str) -> str:
    return str(sympy.latex(sympy.sympify(formula, {"n": _N}), order="old" if "sqrt" in formula else None))


def closed_form(claim: Claim) -> tuple[str, int] | None:
    """Return a formula in n and the n from which it holds, or None.

    There is none if it would be long or need more than one square root, or if unsolvable sizes keep recurring.
    """
    order = len(claim.recurrence) + 1
    listed = len(claim.first)
    values = claim.minima(listed + 2 * order + 1)
    if None in values[listed:] or order > _HIGHEST_ORDER:
        return None
    terms = _solve(claim, values)
    if terms is None:
        return None
    # The formula obeys the claim's recurrence by construction, so agreeing on this many values proves it.
    wrong_sizes = [n for n, value in enumerate(values, claim.smallest) if _value(terms, n) != value]
    holds_from = max(wrong_sizes) + 1 if wrong_sizes else claim.smallest
    is_whole = all(
        number.denominator == 1 for number in (*claim.recurrence, claim.constant, *values[listed:]) if number
    )
    text = (is_whole and _with_rounding(terms)) or _sum(terms)
    if len(text) > _LONGEST_FORMULA or holds_from > claim.smallest + listed:
        return None
    return text, holds_from


def closed_quotient(dividend: Claim, divisor: Claim) -> tuple[str, int] | None:
    """As `closed_form`, for the quotient of two claims."""
    above, below = closed_form(dividend), closed_form(divisor)
    if not (above and below) or 0 in divisor.minima(_COMMON_PERIOD + len(divisor.first))[len(divisor.first) :]:
        return None
    numerator, denominator = sympy.fraction(
        sympy.together(sympy.sympify(f"({above[0]})/({below[0]})", {"n": _N}), deep=False)
    )
    return str(sympy.powsimp(numerator) / sympy.powsimp(denominator)), max(above[1], below[1])


def _solve(claim: Claim, values: Sequence[int | None]) -> list[_Term] | None:
    """Return the solution's terms, the fastest growing first. None if the roots need more than one square root."""
    _, irreducibles = _characteristic(claim).factor_list()
    if any(polynomial.degree() > 2 for polynomial, _ in irreducibles):
        return None
    roots = [(root, multiplicity) for polynomial, multiplicity in irreducibles for root in sympy.roots(polynomial)]
    if len({surd for root, _ in roots for surd in root.atoms(sympy.Pow, type(sympy.I))}) > 1:
        return None
    basis = [_Term(1, power, root) for root, multiplicity in roots for power in range(multiplicity)]
    # The factors solve a linear system, with one equation for each of the first sizes that follow the recurrence.
    first = claim.smallest + len(claim.first)
    equations = [
        [sympy.expand(term.at(n)) for term in basis] + [values[n - claim.smallest]]
        for n in range(first, first + len(basis))
    ]
    system = sympy.polys.matrices.DomainMatrix.from_Matrix(sympy.Matrix(equations), extension=True)
    reduced, _ = system.to_field().rref()
    solution = reduced.to_Matrix()[:, -1]
    terms = [term._replace(factor=sympy.expand(factor)) for factor, term in zip(solution, basis, strict=True) if factor]
    return sorted(terms, key=lambda term: (-abs(complex(term.root)), -term.power, -complex(term.root).real))


def _with_rounding(terms: list[_Term]) -> str | None:
    """Print the sum with `floor` or `ceiling` in place of its periodic terms, if those vary by less than 1."""
    periodic = [term for term in terms if not term.power and sympy.expand(term.root**_COMMON_PERIOD) == 1]
    growing = [term for term in terms if term not in periodic]
    offsets = {_value(periodic, n) for n in range(_COMMON_PERIOD)}
    if len(offsets) < 2 or not growing or not all(offset.is_rational for offset in offsets):
        return None
    if max(offsets) - min(offsets) >= 1:
        return None
    for function, integer in ("floor", sympy.ceiling(max(offsets))), ("ceiling", sympy.floor(min(offsets))):
        if all(abs(offset - integer) < 1 for offset in offsets):
            rounded = f"{function}({_sum(growing)})"
            return _joined([rounded, str(integer)]) if integer else rounded
    return f"floor({_sum([*growing, _Term(max(offsets), 0, sympy.S.One)])})"


def _sum(terms: list[_Term]) -> str:
    rational = [term for term in terms if term.root.is_rational]
    irrational_parts = list(_conjugate_pairs([term for term in terms if term not in rational]))
    denominators = [term.factor.q for term in rational if term.factor.q > 1]
    if len(denominators) > 1:
        common = lcm(*denominators)
        numerator = _joined([_rational_term(term._replace(factor=term.factor * common)) for term in rational])
        rational_parts = [f"({numerator})/{common}"]
    else:
        rational_parts = list(map(_rational_term, rational))
    if terms and not terms[0].root.is_rational:  # the fastest growing term is printed first
        return _joined(irrational_parts + rational_parts)
    return _joined(rational_parts + irrational_parts) or "0"


def _joined(parts: list[str]) -> str:
    return " + ".join(parts).replace("+ -", "- ")


def _exponential(root: Any, shift: int = 0) -> str:
    needs_no_parentheses = (root.is_Integer or root.is_Pow) and root.is_positive
    base = str(root) if needs_no_parentheses else f"({root})"
    return f"{base}**(n{shift:+})" if shift else f"{base}**n"


def _power_of_n(power: int) -> str:
    return "n" if power == 1 else f"n**{power}"


def _best_shift(term: _Term) -> int:
    """Choose how many powers of the root move from the factor into the exponent, as in 2*2**n = 2**(n+1)."""
    if abs(term.root) <= 1:
        return 0

    def untidiness(shift: int) -> tuple[bool, bool, int]:
        factor = term.factor / term.root**shift
        return abs(factor.p) > 1, factor.q > 1, abs(shift)

    best = min(_RATIONAL_SHIFTS, key=untidiness)
    removes_factor = abs(term.factor / term.root**best) == 1
    return best if removes_factor or term.factor.q > 1 else 0


def _rational_term(term: _Term) -> str:
    shift = _best_shift(term)
    factor = term.factor / term.root**shift
    parts = []
    if term.power:
        parts.append(_power_of_n(term.power))
    divisors = [str(factor.q)] if factor.q > 1 else []
    if term.root.p == 1 and term.root.q > 1:
        divisors.append(_exponential(1 / term.root))
    elif term.root != 1:
        parts.append(_exponential(term.root, shift))
    if abs(factor.p) != 1 or not parts:
        parts.insert(0, str(abs(factor.p)))
    sign = "-" if factor < 0 else ""
    return sign + _divided("*".join(parts), divisors)


def _divided(text: str, divisors: list[str]) -> str:
    if len(divisors) > 1:
        return f"{text}/({'*'.join(divisors)})"
    return "/".join([text, *divisors])


def _conjugate_pairs(terms: list[_Term]) -> Iterator[str]:
    """Print the terms with irrational roots, each beside its conjugate. This empties the list."""
    while terms:
        first = terms.pop(0)
        conjugate = next(
            term for term in terms if term.power == first.power and sympy.expand(term.root + first.root).is_rational
        )
        terms.remove(conjugate)
        prefix = f"{_power_of_n(first.power)}*" if first.power else ""
        if binet := _binet_form(first, conjugate, prefix):
            yield binet
        else:
            for term in first, conjugate:
                factor = sympy.together(term.factor)
                text = f"({factor})" if factor.is_Add else str(factor)
                yield f"{prefix}{text}*{_exponential(term.root)}"


def _binet_form(first: _Term, conjugate: _Term, prefix: str) -> str | None:
    """Print two terms as c*(r**(n+k) - s**(n+k))/d, or with a plus, if some shift k gives them a common factor."""
    for shift in _CONJUGATE_SHIFTS:
        factor, conjugate_factor = (
            sympy.expand(sympy.radsimp(term.factor / term.root**shift)) for term in (first, conjugate)
        )
        if factor not in (conjugate_factor, -conjugate_factor):
            continue
        operator = "+" if factor == conjugate_factor else "-"
        text = f"{prefix}({_exponential(first.root, shift)} {operator} {_exponential(conjugate.root, shift)})"
        rational, surd = factor.as_coeff_Mul()
        rational *= surd**2  # the surd moves into the divisor
        multiple = f"{abs(rational.p)}*" if abs(rational.p) > 1 else ""
        divisors = [str(number) for number in (rational.q, *surd.as_ordered_factors()) if number != 1]
        return ("-" if rational < 0 else "") + _divided(multiple + text, divisors)
    return None
