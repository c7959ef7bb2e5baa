"""A puzzle's own `heuristic`, `predecessors` and `cost`; and quick solutions."""

from math import inf
from random import Random

import networkx as nx
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import puzzlekit as pk
from puzzlekit.puzzles import Hanoi, Pancake, Sliding
from puzzlekit.search.method import Question
from puzzlekit.search.native.pattern_databases.projections import EFFORTS
from puzzlekit.testing import check_heuristic, check_puzzle

from helpers import Arcs, Endless, Tolls, at_least, played, reference
from strategies import puzzles


def guided(arcs, estimates, base=Tolls):
    return type("Guided", (base,), {"heuristic": lambda self, state: estimates.get(state, 0)})(arcs)


class Backed(Arcs):
    def predecessors(self, state):
        return [(f"{a}>{b}", a) for a, b, *_ in self.arcs if b == state]


arc_lists = st.dictionaries(st.tuples(*[st.sampled_from("SABCDG")] * 2), st.integers(0, 9), min_size=6).map(
    lambda costs: tuple((*arc, cost) for arc, cost in costs.items())
)


def true_costs(arcs, weight):
    graph = nx.DiGraph()
    graph.add_node("G")
    graph.add_weighted_edges_from(arcs)
    return nx.shortest_path_length(graph, target="G", weight=weight)


@pytest.mark.parametrize("way", ["graph astar", "graph dijkstra", "python astar", "python idastar", "python dijkstra"])
@given(arc_lists, st.randoms(use_true_random=True))
def test_costs_and_inconsistent_estimates_match_networkx(way, arcs, random):
    costs, (engine, algorithm) = true_costs(arcs, "weight"), way.split()
    estimates = {state: random.randint(0, costs[state]) if state in costs else inf for state in "ABCDG"}
    options = {"engine": engine, "algorithm": algorithm, "trust_hints": True}
    found = pk.solve(puzzle := guided(arcs, estimates), **options)
    assert found.distance == costs.get("S")
    if "S" in costs:
        assert found.rests_on == ("heuristic",) * (algorithm != "dijkstra")
        assert pk.verify(puzzle, found.moves, **options).verdict == "optimal"
    check_heuristic(puzzle)


@given(arc_lists)
def test_predecessors_let_a_search_run_from_both_ends(arcs):
    found = pk.solve(Backed(arcs), algorithm="bidirectional")
    assert (found.length, found.rests_on) == (true_costs(arcs, None).get("S"), ("predecessors",))


def test_the_first_meeting_is_not_taken_for_the_best():
    edges = ["Sa", "Sb", "Gc", "Gd", "ax", "xc", "bd"]
    arcs = tuple(arc for a, b in edges for arc in [(a, b), (b, a)])
    assert pk.distance(Backed(arcs), algorithm="bidirectional").distance == 3
    assert pk.distance(Backed(arcs, goal="S"), algorithm="bidirectional").distance == 0


@pytest.mark.parametrize("engine", ["graph", "python", "auto"])
def test_astar_reopens_states(engine):
    puzzle = guided((("S", "A", 1), ("S", "B", 4), ("A", "B", 1), ("B", "G", 4)), {"A": 5})
    found = pk.distance(puzzle, engine=engine, algorithm="astar", trust_hints=True)
    assert str(found) == "6 (by the puzzle's own heuristic)"


def test_an_overestimate_is_never_passed_off_as_proof():
    puzzle = guided((("S", "A", 1), ("A", "G", 1), ("S", "G", 5)), {"A": 9})
    assert pk.distance(puzzle).distance == 2
    checked = pk.verify(puzzle, ["S>G"], algorithm="astar")
    assert (checked.verdict, checked.rests_on) == ("legal", ())
    assert "gives 9 in A, from which a solution costs 1" in checked.notes[0]
    sound = pk.verify(guided(puzzle.arcs, {"A": 1}), ["S>A", "A>G"], algorithm="astar")
    assert "rests on the puzzle's own heuristic" in sound.reason
    for check in check_heuristic, check_puzzle:
        with pytest.raises(AssertionError, match="gives 9 in A, but the goal is only 1 away"):
            check(puzzle)


@pytest.mark.parametrize("estimate", [-1, None, "2", float("nan")])
def test_an_estimate_must_be_a_number(estimate):
    with pytest.raises(pk.PuzzleError, match="heuristic gave"):
        pk.distance(guided((("S", "G", 1),), {"S": estimate}), algorithm="astar")


def test_wrong_predecessors_are_named():
    class Invented(Arcs):
        def predecessors(self, state):
            return [("?", "A")]

    puzzle = Invented((("S", "A"), ("S", "B"), ("B", "G")))
    with pytest.raises(pk.PuzzleError, match="predecessors gives a step"):
        pk.distance(puzzle, algorithm="bidirectional")
    with pytest.raises(AssertionError, match="predecessors"):
        check_puzzle(puzzle)


def test_algorithms_that_count_moves_decline_costs():
    for algorithm in "bfs", "bfhs":
        with pytest.raises(pk.EngineDeclined, match="costs"):
            pk.distance(Tolls((("S", "G", 2),)), algorithm=algorithm)


class Gaps(Pancake):
    def heuristic(self, state):
        return sum(abs(a - b) > 1 for a, b in zip(state, (*state[1:], self.n + 1), strict=True))


@pytest.mark.parametrize("algorithm", ["astar", "idastar", "bfhs"])
def test_the_compiled_engine_says_whether_it_used_a_heuristic(algorithm):
    found = pk.distance(Gaps(6), engine="compiled", algorithm=algorithm)
    assert bool(found.rests_on) != ("Gaps.heuristic played no part in this search." in found.explanation)
    assert not pk.distance(Pancake(6), engine="compiled", algorithm=algorithm).notes


def test_a_heuristic_gets_its_turn_when_the_rules_alone_are_slow(without_pieces):
    check_heuristic(Gaps(6))
    found = pk.distance(puzzle := Gaps(start=Random(1).sample(range(1, 21), 20)))
    assert (found.status, found.algorithm, found.rests_on) == ("solved", "astar", ("heuristic",))
    assert found.distance - puzzle.heuristic(puzzle.start) in (0, 1, 2)


@at_least(30)
@given(puzzles)
def test_weighted_searches_keep_honest_bounds(puzzle):
    minimum, best = reference(puzzle)[1].get(puzzle.start, inf), inf
    session = pk.api.session.Session(puzzle, engine="compiled", algorithm="astar")
    assume(session.job.rules().goals is not None)
    for weight in 5, 1.5, 1:
        outcome = session.ask(Question("route", puzzle.start, known=best, weight=weight))
        assert outcome.statistics.bound <= minimum
        if route := outcome.route:
            assert minimum <= route.distance <= weight * minimum
            assert route.distance < best
            assert puzzle.is_goal(played(puzzle, route.moves()))
            best = route.distance
        assert route or best == minimum
    assert best == minimum


@pytest.mark.long
def test_quick_solves_what_is_out_of_reach(monkeypatch):
    monkeypatch.setitem(EFFORTS, "hasty", 2_000_000)
    board = "14 5 9 2 18/8 23 19 12 17/15 0 10 20 4/6 11 21 1 7/24 3 16 22 13"
    found = pk.solve(puzzle := Sliding(start=board, goal=tuple(range(25))), quick=True, max_seconds=4)
    assert (found.status, found.optimal, found.distance) == ("solved", None, None)
    assert 60 < found.lower_bound < found.upper_bound == found.length < 250
    assert puzzle.is_goal(played(puzzle, found.moves))
    assert "perhaps not optimal" in str(found)


@pytest.mark.long
def test_quick_uses_closed_forms_and_hints_and_may_prove_or_give_up(cli, without_pieces):
    tower = pk.solve(Hanoi(40, 5), quick=True, max_seconds=1)
    assert (tower.solver, tower.optimal, tower.length) == ("frame-stewart", None, tower.upper_bound)
    stack = pk.solve(Gaps(start=Random(2).sample(range(1, 41), 40)), quick=True, max_seconds=1.5)
    assert (stack.status, stack.rests_on) == ("solved", ("heuristic",))
    assert cli("solve pancake n=6 --quick --json").json["optimal"] is True
    assert pk.solve(Arcs((("S", "A"),)), quick=True).status == "unsolvable"
    assert pk.solve(Endless(), quick=True, max_seconds=0.2).status == "unknown"
