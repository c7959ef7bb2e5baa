"""Costs add up exactly, and stay exact in tables and files."""

import json
import math
from fractions import Fraction
from itertools import pairwise

import attrs
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import puzzlekit as pk

from helpers import Tolls, column

WAYS = ["graph dijkstra", "graph astar", "python dijkstra", "python astar", "python idastar"]


def two_roads(upper, lower):
    """A puzzle with these costs along two roads, and the moves of each."""
    arcs, roads = [], []
    for name, costs in ("u", upper), ("l", lower):
        stops = ["S", *(f"{name}{k}" for k in range(len(costs) - 1)), "G"]
        arcs += [(a, b, cost) for (a, b), cost in zip(pairwise(stops), costs, strict=True)]
        roads.append([f"{a}>{b}" for a, b in pairwise(stops)])
    return Tolls(tuple(arcs)), *roads


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("dear", "cheap", "excess"),
    [
        ([1, 1, 5e12], [4e12, 1e12], 2),
        ([1e17, 1.0], [0.0, 0.0, 1e17], 1),
        ([1e12, 0.1], [0, 0, 1e12], 0.1),
        ([2.0**-60, 1.0], [0.5, 0.25, 0.25], 2.0**-60),
        ([10**30, 1], [0, 0, 10**30], 1),
        ([np.uint8(200), np.uint8(100)], [np.uint8(99)], 201),
        ([Fraction(1, 3), Fraction(1, 10**40)], [Fraction(1, 3)], Fraction(1, 10**40)),
    ],
)
def test_a_small_difference_between_exact_costs_counts(way, dear, cheap, excess):
    (puzzle, dear, cheap), options = (
        two_roads(dear, cheap),
        dict(zip(("engine", "algorithm"), way.split(), strict=True)),
    )
    assert list(pk.solve(puzzle, **options).moves) == cheap
    assert pk.verify(puzzle, cheap, **options).verdict == "optimal"
    checked = pk.verify(puzzle, dear, **options)
    assert (checked.verdict, checked.excess, checked.first_wasted) == ("suboptimal", excess, 1)


@pytest.mark.parametrize(
    ("one", "other"),
    [([0.1, 0.2], [0.3]), ([1 / 3] * 3, [1]), ([math.sqrt(2)] * 3, [math.sqrt(18)]), ([0.1] * 1000, [100])],
)
def test_rounding_alone_makes_no_solution_suboptimal(one, other):
    puzzle, *roads = two_roads(one, other)
    assert [pk.verify(puzzle, road).verdict for road in roads] == ["optimal"] * 2


@pytest.mark.parametrize("way", WAYS)
@given(st.dictionaries(st.tuples(*[st.sampled_from("SABCG")] * 2), st.sampled_from([0.0, 0.1, 1, 3.5, 1e17, 1e-40])))
def test_the_route_found_is_the_cheapest_in_exact_arithmetic(way, costs):
    costs, (engine, algorithm), graph = {("S", "G"): 1e18} | costs, way.split(), nx.DiGraph()
    graph.add_weighted_edges_from((*arc, Fraction(cost)) for arc, cost in costs.items())
    found = pk.solve(Tolls(tuple((*arc, cost) for arc, cost in costs.items())), engine=engine, algorithm=algorithm)
    least = nx.dijkstra_path_length(graph, "S", "G")
    assert sum(Fraction(costs[tuple(move.split(">"))]) for move in found.moves) == least
    assert (found.distance, type(found.distance) in (int, float)) == (float(least), True)


@attrs.frozen
class Fare(pk.Puzzle):
    """The solver takes a detour that costs 1."""

    n: int
    fare: float
    name: str = "x"
    start = 0

    def is_goal(self, state):
        return state == self.n

    def successors(self, state):
        return [("ride", state + 1), ("wait", state)]

    def cost(self, state, move):
        return self.fare if move == "ride" else 1

    @property
    def solvers(self):
        return {"idle": lambda: ["wait", *["ride"] * self.n]}


def test_tables_keep_every_digit_and_b_files_take_whole_floats():
    swept = pk.sweep(Fare, n=[1, 2], fare=12345.5, name="é", workers=1)
    assert all("12345.5" in pk.table(swept, format=form) for form in ("table", "markdown", "latex", "csv"))
    with pytest.raises(pk.UsageError, match=r"n=1 gives 12345\.5"):
        pk.table(swept, format="bfile")
    whole = attrs.evolve(swept, rows=[row | {"distance": 2.0 * row["params"]["n"]} for row in swept.rows])
    assert pk.table(whole, format="bfile").splitlines()[1:] == ["1 2", "2 4"]
    assert pk.table(whole, format="bfile").isascii()


def test_a_sweep_compares_exact_totals_from_its_store_too(tmp_path):
    for stored in False, True:
        swept = pk.sweep(Fare, n=1, fare=1e17, solver="idle", store=tmp_path / "runs.db", max_memory="9999999T")
        assert (column(swept, "solver_optimal"), column(swept, "stored")) == ([False], [stored])


def test_numbers_that_overflow_a_format_get_a_note_or_a_safe_form(tmp_path):
    puzzle = two_roads([2**62, 2**62], [2**70])[0]
    for suffix, read in (".graphml", nx.read_graphml), (".gexf", nx.read_gexf):
        written = pk.export(puzzle, output=tmp_path / f"graph{suffix}")
        assert (len(written.notes), read(written.file).nodes["0"]["distance"]) == (2, str(2**63))
    pk.export(puzzle, output=tmp_path / "graph.json")
    assert json.loads((tmp_path / "graph.json").read_text())["nodes"][0]["distance"] == 2**63
    assert "32-bit" in str(pk.export(two_roads([2**27] * 5, [2**27] * 6)[0], output=tmp_path / "task.pddl"))
    assert "32-bit" not in str(pk.export(two_roads([7] * 3, [1])[0], output=tmp_path / "task.pddl"))
