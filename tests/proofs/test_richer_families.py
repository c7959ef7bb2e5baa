"""Theorems and derived solvers with costs, counters and several moving pieces; and mean distances."""

import json
import runpy
from fractions import Fraction
from random import Random

import networkx as nx
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from richer_families import Capped, Heavy, HeavyMagnets, Shortcut, Sierpinski, Squares, Tenths, TollFromForty, Weighted

import puzzlekit as pk
from puzzlekit.checks.theorem import Claim
from puzzlekit.proofs.families import FamilySizes
from puzzlekit.proofs.formulas import Statement, formula_fields
from puzzlekit.proofs.theorems import NoProof, find_proof
from puzzlekit.puzzles import Checkers, Hanoi, Rings
from puzzlekit.support.limits.budget import Budget

from helpers import ROOT, accepts, alter, reference


def sized(family, n):
    return FamilySizes(family, Budget()).puzzle(n)


def searched(family, sizes=range(1, 6)):
    return [pk.distance(sized(family, n), engine="graph").distance for n in sizes]


def test_a_cost_that_grows_with_the_disk_is_proved():
    theorem = pk.prove(Heavy)
    assert (theorem.status, theorem.formula, theorem.has_costs) == ("proved", "2**(n+1) - n - 2", True)
    assert "minimum cost" in str(theorem)


@pytest.mark.long
@pytest.mark.parametrize(
    "family", [Weighted, Heavy, Squares, Tenths, HeavyMagnets, Shortcut(1), Shortcut(1, -1), Sierpinski], ids=str
)
def test_the_theorem_and_the_written_solver_agree_with_networkx(family, tmp_path):
    theorem = pk.prove(family, certificate=tmp_path / "proof")
    assert theorem.status == "proved"
    assert theorem.values[:5] == pytest.approx(searched(family))
    assert pk.check(tmp_path / "proof", family).valid
    assert not pk.check(tmp_path / "proof", Hanoi).valid
    assert pk.derive(family, output=tmp_path / "solver.py").status == "proved"
    solve = runpy.run_path(str(tmp_path / "solver.py"))["solve"]
    for puzzle in (sized(family, n) for n in range(1, 7)):
        assert pk.verify(puzzle, solve(puzzle), engine="graph").verdict == "optimal"


@pytest.mark.long
@settings(max_examples=10)
@given(st.lists(st.integers(0, 9), min_size=6, max_size=6), st.integers(0, 2))
def test_drawn_costs_are_proved(weights, power):
    tolls = dict(zip(["AB", "AC", "BA", "BC", "CA", "CB"], weights, strict=True))
    family = type("Drawn", (Hanoi,), {"cost": lambda _, s, move: tolls[move.source + move.target] * move.disk**power})
    theorem = pk.prove(family)
    assert theorem.status == "proved"
    assert theorem.values[:5] == searched(family)
    assert theorem.values[29] == pk.distance(family(30), algorithm="saturation").distance


@pytest.mark.long
@pytest.mark.parametrize(("family", "n"), [(TollFromForty, 40), (Capped, 71)])
def test_a_cost_that_changes_at_a_large_size_gets_no_theorem(family, n):
    with pytest.raises(NoProof, match=f"At n = {n} the rules break the pattern"):
        find_proof(FamilySizes(family, Budget()), "distance", share=1)


@pytest.mark.parametrize("measure", ["optimal_solutions", "mean_distance"])
def test_no_count_of_moves_is_proved_where_the_measure_depends_on_costs(measure):
    with pytest.raises(NoProof, match="Where moves have costs"):
        find_proof(FamilySizes(Heavy, Budget(), measure), measure, share=1)


@pytest.mark.long
def test_states_and_radius_ignore_costs():
    assert [pk.prove(Heavy, measure=measure).formula for measure in ("states", "radius")] == ["3**n", "2**n - 1"]


def cheapest(pattern, n):
    """Dijkstra's algorithm on a certificate's own pattern."""
    costs = {tuple(arc): Claim(0, first, rule, 0, 1) for *arc, first, rule in pattern["costs"]["arcs"]}

    def runs(automaton):
        paths = [(0, ())]
        for _ in range(n + pattern["offset"]):
            paths = [(arc[-1], (*run, arc[:-1])) for at, run in paths for arc in automaton["arcs"] if arc[0] == at]
        return [run for at, run in paths if at in automaton["accepting"]]

    def word(run, side):
        return tuple(arc[side] for arc in run)

    (start,) = (word(run, 1) for run in runs(pattern["start"]))
    graph = nx.DiGraph()
    graph.add_node(start)
    for run in runs(pattern["moves"]):
        for depth, arc in [(depth, arc) for depth, arc in enumerate(run) if arc[1] != arc[2]][:1]:
            if tuple(arc) in costs:
                claim = costs[tuple(arc)]
                cost = claim.minima(len(run) - depth)[-1] if claim.first else 0
                graph.add_edge(word(run, 1), word(run, 2), weight=cost)
    distances = nx.single_source_dijkstra_path_length(graph, start)
    return min((distances[goal] for run in runs(pattern["goal"]) if (goal := word(run, 1)) in distances), default=None)


@pytest.mark.long
@pytest.mark.parametrize("name", ["heavy-theorem", "weighted-theorem"])
def test_no_alteration_that_falsifies_a_theorem_with_costs_is_accepted(name, tmp_path):
    document, random, refused = json.loads((ROOT / f"tests/stored/{name}.v3.json").read_text()), Random(0), 0
    for _ in range(300):
        altered = alter(document, random, ["claim", "pattern", "pattern", "evidence"])
        if accepts(altered, tmp_path / "proof"):
            claim = Claim.read(altered["claim"])
            assert claim.minima(4) == [cheapest(altered["pattern"], claim.smallest + n) for n in range(4)]
        else:
            refused += 1
    assert refused > 150


def test_a_cost_that_turns_negative_is_refused(tmp_path):
    document = json.loads((ROOT / "tests/stored/heavy-theorem.v3.json").read_text())
    assert accepts(document, tmp_path / "proof")
    document["pattern"]["costs"]["arcs"].append([99, 0, 1, [500, 499], [2, -1]])
    assert not accepts(document, tmp_path / "proof")


@pytest.mark.parametrize(
    ("name", "family"), [("heavy-theorem", Heavy), ("weighted-theorem", Weighted), ("hanoi-mean-theorem", Hanoi)]
)
def test_stored_theorems_of_the_third_version_still_hold(name, family):
    assert pk.check(ROOT / f"tests/stored/{name}.v3.json", family).valid


@pytest.mark.long
@pytest.mark.parametrize(
    "family",
    [Hanoi, Rings, Rings(1, True), Hanoi(1, routes="cyclic"), Hanoi(1, routes="AB+BC+AC")],
    ids=str,
)
def test_a_proved_mean_distance_is_that_of_networkx(family):
    theorem = pk.prove(family, measure="mean_distance")
    assert theorem.status == "proved"
    for n in range(1, 6):
        distances = list(reference(sized(family, n))[1].values())
        assert theorem.values[n - 1] == (Fraction(sum(distances), len(distances)) if distances else None)


@pytest.mark.long
@pytest.mark.parametrize("claim", ["claim", "count"])
def test_a_mean_that_goes_wrong_late_is_refused(claim, tmp_path):
    document = json.loads((ROOT / "tests/stored/hanoi-mean-theorem.v3.json").read_text())
    first = document[claim]["first"] = Claim.read(document[claim]).minima(90)
    assert accepts(document, tmp_path / "proof")
    first[-1] += 1
    assert not accepts(document, tmp_path / "proof")


def test_a_mean_over_a_count_that_is_not_geometric_is_a_quotient():
    total, count = Claim(1, [2], [2], 0, 1), Claim(1, [2], [3], 2, 1)
    formula = formula_fields(Statement(total, count), Budget())["formula"]
    assert [sympy.sympify(formula).subs("n", n) for n in (1, 4)] == [1, Fraction(16, 80)]


def test_the_search_for_terms_stops_once_a_guess_is_well_confirmed():
    def squares(n):
        sizes.append(n)
        return Checkers(n)

    sizes = []
    theorem = pk.prove(squares)
    assert (theorem.status, theorem.formula, theorem.fitted_on, theorem.limit) == ("conjectured", "n**2 + 2*n", 3, None)
    assert 5 <= theorem.confirmed_by <= 16
    assert f"confirmed by {theorem.confirmed_by} more" in str(theorem)
    assert max(sizes) < 30
