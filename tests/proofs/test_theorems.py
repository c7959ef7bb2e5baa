import json
from itertools import combinations, permutations, product
from random import Random

import attrs
import pytest
import sympy
from hypothesis import assume, given
from hypothesis import strategies as st

import puzzlekit as pk
import puzzlekit.api.prove  # it must read MOST_TERMS before a test patches that
from puzzlekit.checks.theorem import Claim
from puzzlekit.proofs.closed_forms import closed_form
from puzzlekit.proofs.families import FamilySizes
from puzzlekit.proofs.recurrences import fit_claim
from puzzlekit.puzzles import Checkers, Hanoi, Rings
from puzzlekit.support.limits.budget import Budget

from helpers import USER_PUZZLES, accepts, alter, at_least, finite, true_measures

ARCS = ["".join(arc) for arc in permutations("ABC", 2)]
GRAPHS = [
    "+".join(routes)
    for size in range(3, 7)
    for routes in combinations(ARCS, size)
    if all(a + b in routes or {a + c, c + b} <= set(routes) for a, b, c in permutations("ABC"))
]


@pytest.mark.parametrize(("family", "formula"), [(Hanoi, "2**n - 1"), (Hanoi(2, routes="linear"), "3**n - 1")])
def test_the_textbook_formulas(family, formula):
    theorem = pk.prove(family)
    assert (theorem.status, theorem.formula, theorem.holds_from) == ("proved", formula, 1)
    assert theorem.matched == (*range(1, 17), 33, 64)


@pytest.mark.long
@pytest.mark.parametrize("routes", GRAPHS)
def test_every_strongly_connected_graph_is_proved(routes):
    """Relabelling the pegs turns any other pair of ends into A and C."""
    theorem = pk.prove(lambda n: Hanoi(n, routes=routes))
    assert theorem.status == "proved"
    assert theorem.values == [Hanoi(n, routes=routes).solvers["recursive"].length for n in range(1, 65)]
    if theorem.formula != theorem.recurrence:
        assert sympy.expand(sympy.sympify(theorem.formula).subs("n", 20)) == theorem.values[19]


@pytest.mark.parametrize("double", [False, True])
def test_rings_are_proved(double):
    theorem = pk.prove(Rings(1, double))
    assert (theorem.status, theorem.values) == (
        "proved",
        [Rings(n, double).solvers["gray"].length for n in range(1, 65)],
    )


def variant(can_move):
    return attrs.frozen(type("Variant", (Hanoi,), {"can_move": can_move}))


@attrs.frozen
class OneWayRings(Rings):
    def can_toggle(self, state, ring):
        return super().can_toggle(state, ring) and (ring < 4 or state[ring - 1])


VARIANTS = {
    "odd disks go round": variant(lambda self, disk, a, b: disk % 2 == 0 or a + b in "ABCA"),
    "the smallest never jumps": variant(lambda self, disk, a, b: disk > 1 or "B" in (a, b)),
    "the largest never jumps": variant(lambda self, disk, a, b: disk < self.n or "B" in (a, b)),
    "every third disk goes round": variant(lambda self, disk, a, b: disk % 3 or a + b in "ABCA"),
    "no way back to A": variant(lambda self, disk, a, b: b != "A"),
    "one-way rings": OneWayRings,
    "alternating start": lambda n: Rings(start=("10" * n)[:n]),
    "largest first": lambda n: finite(
        [(1, 0)] * n, range(n), lambda s, r: {r: 1 - s[r]} if r == n - 1 or (s[r + 1] and not any(s[r + 2 :])) else None
    ),
}


@pytest.mark.long
@pytest.mark.parametrize("name", VARIANTS)
def test_a_users_variant_is_proved_and_agrees_with_search(name, tmp_path):
    theorem = pk.prove(VARIANTS[name], certificate=tmp_path / "proof")
    assert theorem.status == "proved"
    assert theorem.values[:7] == [pk.distance(VARIANTS[name](n), engine="python").distance for n in range(1, 8)]
    assert theorem.values[20] == pk.distance(VARIANTS[name](21)).distance
    assert pk.check(tmp_path / "proof").valid


@pytest.mark.long
@pytest.mark.parametrize("changes", [lambda n: n == 7, lambda n: n == 16, lambda n: n > 20, lambda n: n > 50])
def test_rules_that_change_with_n_get_no_false_theorem(changes, monkeypatch):
    monkeypatch.setattr("puzzlekit.api.prove._TERM_SECONDS", 0.3)
    theorem = pk.prove(lambda n: Hanoi(n, routes="linear" if changes(n) else "any"))
    assert theorem.status != "proved" or theorem.values == [(3 if changes(n) else 2) ** n - 1 for n in range(1, 65)]


@pytest.mark.parametrize("refusal", [ValueError, AssertionError, KeyError])
def test_a_family_begins_at_the_first_size_that_it_does_not_refuse(refusal):
    def family(n):
        if n < 2:
            raise refusal
        return Hanoi(n)

    assert FamilySizes(family, Budget()).smallest == 2


@pytest.mark.long
def test_four_pegs_are_not_proved(cli, tmp_path):
    outcome = cli("prove hanoi pegs=4 --json --max-seconds 6 --certificate", tmp_path / "proof")
    assert (outcome.status, outcome.json["status"], outcome.json["values"][:5]) == (3, "unknown", [1, 3, 5, 9, 13])
    assert not (tmp_path / "proof").exists()


@pytest.mark.long
def test_a_fit_alone_is_only_a_conjecture():
    theorem = pk.prove(
        lambda n: finite([range(n * n + 1)], [0], lambda s, _: {0: min(s[0] + 1, n * n)}), engine="python"
    )
    assert (theorem.status, theorem.formula) == ("conjectured", "n**2")


def path_of(length):
    return finite([range(length + 1)], [0], lambda s, _: {0: min(s[0] + 1, length)})


def test_too_few_terms_are_told_from_terms_that_fit_nothing(monkeypatch):
    def reason(sizes):
        monkeypatch.setattr("puzzlekit.api.terms.MOST_TERMS", sizes)
        return pk.prove(lambda n: path_of(sympy.prime(n)), engine="python").reason

    assert "too few terms" in reason(8)
    assert "no polynomial or recurrence of up to 9 terms fits" in reason(20)


def test_prove_guesses_what_a_sweep_guesses(monkeypatch):
    monkeypatch.setattr("puzzlekit.api.terms.MOST_TERMS", 8)
    (guess,) = pk.sweep(Checkers, n=range(1, 9)).conjectures
    assert pk.prove(Checkers).formula == guess["formula"] == "n**2 + 2*n"


@pytest.mark.parametrize(
    "formula",
    [
        "floor(2**(n+1)/3)",
        "floor(2**n/3) + 2",
        "(3**(n+1) - 1)/2",
        "3*2**(n-1) - 1",
        "6*2**n - 3*n - 6",
        "(n**2 + n)/2",
        "floor(n**2/4)",
        "n*2**n + 1",
        "(2*4**n - 2)/3",
        "7*((1 + sqrt(2))**n + (1 - sqrt(2))**n)/2",
        "3*((1/2 + sqrt(5)/2)**n - (1/2 - sqrt(5)/2)**n)/sqrt(5)",
        "((1 + sqrt(3))**(n+2) - (1 - sqrt(3))**(n+2))/(4*sqrt(3)) - 1",
        "((1/2 + sqrt(5)/2)**n - (1/2 - sqrt(5)/2)**n)/sqrt(5)",
    ],
)
def test_a_formula_is_written_as_a_paper_would(formula):
    terms = [int(sympy.expand(sympy.sympify(formula).subs("n", n))) for n in range(1, 20)]
    assert closed_form(fit_claim(terms, 1, 4)) == (formula, 1)


@at_least(25)
@given(
    st.lists(st.integers(-3, 3), min_size=1, max_size=3),
    st.lists(st.integers(0, 9), min_size=3, max_size=3),
    st.integers(-3, 3),
)
def test_any_formula_gives_the_terms_of_its_recurrence(recurrence, first, constant):
    terms = Claim(1, first, recurrence, constant, 1).minima(24)
    assume(closed := closed_form(fit_claim(terms, 1, 4)))
    for n in range(closed[1], 12):
        assert abs(complex(sympy.sympify(closed[0]).subs("n", n)) - terms[n - 1]) < 1e-6, closed


@pytest.mark.long
def test_a_theorem_has_its_latex_and_its_growth():
    rings, cyclic = pk.prove(Rings), pk.prove(Hanoi(1, routes="cyclic"))
    assert (rings.latex, rings.growth) == (r"a_{n} = \left\lfloor{\frac{2^{n + 1}}{3}}\right\rfloor", 2)
    assert cyclic.growth == pytest.approx(1 + 3**0.5)


@pytest.mark.long
def test_a_theorem_about_a_file_is_tied_to_it(cli, tmp_path):
    file, mine = tmp_path / "proof", f"{USER_PUZZLES}:MyRings"
    assert "a(n) = a(n-1) + 2*a(n-2) + 1" in cli("prove", mine, "--certificate", file).out
    assert [cli("check", file, *words).status for words in ([], [mine], ["rings", "double=true"])] == [0, 0, 1]


@pytest.mark.long
@pytest.mark.parametrize("family", [Hanoi(1, routes="cyclic"), Rings(1, True), OneWayRings])
def test_no_alteration_that_falsifies_a_theorem_is_accepted(family, tmp_path):
    pk.prove(family, certificate=(file := tmp_path / "proof"))
    document, random = json.loads(file.read_text()), Random(0)
    for _ in range(400):
        altered = alter(document, random, ["claim", "pattern", "evidence"])
        if accepts(altered, file):
            claim = Claim.read(altered["claim"])
            assert claim.minima(4) == [
                true_measures(altered["pattern"], claim.smallest + n)["distance"] for n in range(4)
            ]
            if altered["pattern"] == document["pattern"] and claim.smallest == 1:
                assert claim.minima(200) == Claim.read(document["claim"]).minima(200)


def test_a_theorem_whose_numbers_are_all_scaled_is_rejected(tmp_path):
    pk.prove(Hanoi, certificate=(file := tmp_path / "proof"))
    for factor, keys in product([0, 2], [("weights", "totals"), ("weights", "totals", "drops")]):
        document = json.loads(file.read_text())
        document["claim"] |= {"first": [factor], "constant": factor}
        for key in keys:
            document["evidence"][key] = [
                [name, [factor * t for t in terms]] for name, terms in document["evidence"][key]
            ]
        assert not accepts(document, tmp_path / "altered")


@pytest.mark.parametrize("recurrence", [[2, 1], [1, 1], [4, -1], [0, 2], [2, -2], [3, -2]])
@pytest.mark.parametrize("first", [[6, 10], [1, 7], [0, 3]])
def test_a_printed_formula_gives_the_terms_of_its_recurrence(first, recurrence):
    claim = Claim(0, first, recurrence, 0, 1)
    formula, holds_from = closed_form(claim)
    printed = sympy.sympify(formula)
    for n, term in list(enumerate(claim.minima(6)))[holds_from:]:
        assert sympy.expand(sympy.radsimp(printed.subs("n", n))) == term, formula
