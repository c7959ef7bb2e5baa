"""Searches on reduced rules, against networkx: costs, cost partitioning, dead ends and large symmetries."""

from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import islice
from math import comb, factorial
from unittest.mock import patch

import networkx as nx
import numpy as np
import pytest
from hypothesis import assume, given, reject, settings
from hypothesis import strategies as st

import puzzlekit as pk
from puzzlekit.model.costs import same_cost
from puzzlekit.puzzles import Hanoi
from puzzlekit.rules.problem import Problem
from puzzlekit.search.native.facts.reduction import Reduction
from puzzlekit.search.native.facts.symmetries import symmetries_of
from puzzlekit.search.native.heuristic.kernels import estimate_of
from puzzlekit.search.native.packed.kernels import HOPELESS
from puzzlekit.search.native.packed.rule_costs import scale_of
from puzzlekit.search.native.packed.transitions import no_moves
from puzzlekit.search.native.partitioning.estimator import Estimator
from puzzlekit.search.native.stores.sparse.renamer import Renamer
from puzzlekit.support.limits.budget import Budget

from helpers import at_least, finite, played, reference, rules_of
from object_strategies import object_puzzles
from strategies import puzzles, weighted_puzzles

any_puzzles = puzzles | weighted_puzzles | object_puzzles()


@contextmanager
def eager():
    """Small searches then use all that large ones do, and take it up in the middle of the search."""
    settings = {
        "_FIRST_WORK": 300,
        "_LEAST_QUOTA": 4,
        "_SYMMETRY_WORK": 0,
        "_SYMMETRY_WORK_AN_EDGE": 0,
        "_SAMPLES": 40,
    }
    with (
        patch.multiple("puzzlekit.search.native.spaces.refinement", **settings),
        patch("puzzlekit.search.native.spaces.opening.suits_large_databases", return_value=False),
    ):
        yield


def reduced(puzzle):
    rules = rules_of(puzzle)
    problem = Problem(rules, rules.encode(puzzle.start), lambda: None)
    return None if problem.obstacle_to_shortcuts else Reduction(problem, Budget())


def estimates(reduction, codes, bound):
    """The exact estimate of each code, after rounds of improvement on all of them, in a search that has this bound."""
    packing, scale = reduction.packing, scale_of(reduction.problem.rules, allows_real=True)
    estimator = Estimator(reduction, scale.whole_parts(reduction.rules.rules), Budget())
    estimator.begin(np.array([reduction.problem.start], int))
    for _ in range(3):
        estimator.improve(np.array(codes), int(bound * scale.units), 1_000_000)
    heuristic, worker = no_moves().heuristic._replace(partitioned=estimator.tables), packing.worker(0, 0)
    units = [estimate_of(heuristic, worker, np.array(packing.pack(code), np.uint64)) for code in codes]
    return [None if each == HOPELESS else Fraction(each, scale.units) for each in units]


@at_least(30)
@given(any_puzzles)
def test_estimates_and_impossible_pairs_never_exclude_a_solution(puzzle):
    reduction = reduced(puzzle)
    _, to_goal = reference(puzzle)
    assume(reduction and to_goal)
    states = list(islice(to_goal, 400))
    codes = list(map(reduction.problem.rules.encode, states))
    for state, code, estimate in zip(states, codes, estimates(reduction, codes, to_goal[puzzle.start]), strict=True):
        assert estimate <= to_goal[state]
        start = reduction.problem.start
        assert reduction.is_possible([code[v] if v in reduction.relevant else start[v] for v in range(len(code))])


@pytest.mark.parametrize("algorithm", ["astar", "dijkstra", "bidirectional", "idastar"])
@at_least(30)
@given(weighted_puzzles | object_puzzles(), st.booleans())
def test_cheapest_routes_match_networkx(algorithm, puzzle, knows_a_solution):
    minimum = reference(puzzle)[1].get(puzzle.start)
    options = {"engine": "compiled", "algorithm": algorithm, "max_seconds": 0.2 if algorithm == "idastar" else None}
    with eager():
        try:
            found = pk.solve(puzzle, **options)
        except pk.EngineDeclined:
            reject()
        if found.limit:
            assert minimum is None or found.lower_bound <= minimum
            reject()
        assert found.status == ("unsolvable" if minimum is None else "solved")
        if minimum is not None:
            assert float(found.distance) == pytest.approx(float(minimum), abs=1e-12)
            assert puzzle.is_goal(played(puzzle, found.moves))
        if minimum is not None and knows_a_solution and algorithm != "idastar":
            checked = pk.verify(puzzle, list(found.moves), **options)
            assert checked.verdict == "optimal"
            assert same_cost(checked.minimum, found.distance)


@at_least(20)
@given(weighted_puzzles)
def test_tables_with_costs_match_networkx(puzzle):
    states, to_goal = reference(puzzle)
    assume(rules_of(puzzle).goals is not None)
    table = pk.distances(puzzle, engine="compiled")
    for state in islice(states, 100):
        assert (
            table[state] is None
            if state not in to_goal
            else float(table[state]) == pytest.approx(float(to_goal[state]))
        )


def switches(count, cost):
    """Each move turns two neighbouring switches on. The goal is to have all on."""
    puzzle = finite([range(2)] * count, range(count - 1), lambda state, at: {at: 1, at + 1: 1}, goal=(1,) * count)
    type(puzzle).cost = lambda self, state, move: cost
    return puzzle


@pytest.mark.parametrize("cost", [1, 10**9, Fraction(1, 3), 2**0.5])
def test_projections_share_the_cost_of_a_move_that_serves_several(cost):
    reduction = reduced(switches(30, cost))
    (estimate,) = estimates(reduction, [reduction.problem.start], bound=10 * cost)
    assert 14.9 * cost < estimate <= 15 * Fraction(cost) * (1 + Fraction(1, 10**15))


def test_auto_solves_by_estimates_what_no_blind_search_could():
    found = pk.solve(switches(60, 3), engine="compiled", max_seconds=20)
    assert (found.distance, found.algorithm) == (90, "astar")
    assert any("projections" in line for line in found.explanation)


def test_a_move_into_a_dead_end_is_never_made():
    def press(state, switch):  # the last switch cannot be turned off again
        return {switch: 1} if switch == 9 else {switch: 1 - state[switch]}

    puzzle = finite([range(2)] * 10, range(10), press, goal=(1,) * 9 + (0,))
    assert [rule.effects[0].target for rule in reduced(puzzle).rules.rules] == list(range(9))


@pytest.mark.long
@pytest.mark.parametrize("algorithm", ["auto", "astar", "idastar"])
def test_an_estimate_too_large_for_machine_code_is_no_dead_end(algorithm):
    puzzle = finite([range(1201)], range(1200), lambda state, at: {0: at + 1} if state[0] == at else None, goal=(1200,))
    type(puzzle).cost = lambda self, state, move: 10**15 - 1
    with suppress(pk.EngineDeclined):
        assert pk.distance(puzzle, engine="compiled", algorithm=algorithm).distance == 1200 * (10**15 - 1)
    assert pk.distance(puzzle).distance == 1200 * (10**15 - 1)


# Symmetry


@pytest.mark.long
@at_least(15)
@given(object_puzzles(objects=(3, 4), alike=True))
def test_an_exact_renamer_keeps_one_state_of_each_orbit(puzzle):
    reduction = reduced(puzzle)
    generators = symmetries_of(reduction, fix_start=True)
    renamer = Renamer.exact(reduction.packing, generators)
    assume(renamer and reduction.is_possible(reduction.problem.start))
    codes = list(map(reduction.problem.rules.encode, islice(reference(puzzle)[0], 200)))
    for code, lowest in zip(codes, renamer.canonical_codes(codes), strict=True):
        traced = renamer.new_trace()
        renamer.canonicalise(np.array(reduction.packing.pack(code), np.uint64), traced)
        assert renamer.restored(lowest, traced) == code
        images = [renamer.restored(code, traced), renamer.restored(renamer.restored(code, traced), traced)]
        assert renamer.canonical_codes(images) == [lowest, lowest]


@pytest.mark.long
@at_least(8)
@settings(max_examples=25)
@given(object_puzzles(objects=(6, 7), prices=((1,),), alike=True))
def test_interchangeable_objects_change_no_count_and_no_minimum(puzzle):
    graph, to_goal = reference(puzzle)
    found = pk.explore(puzzle, engine="compiled")
    assert found.layers == list(map(len, nx.bfs_layers(graph, [puzzle.start])))
    solution = pk.solve(puzzle, engine="compiled", algorithm="bidirectional")
    assert solution.length == to_goal.get(puzzle.start)
    assume(any("interchangeable" in line for line in found.explanation))


def test_a_count_by_symmetry_may_exceed_a_machine_word():
    puzzle = finite([range(2)] * 80, range(80), lambda state, switch: {switch: 1 - state[switch]}, goal=(1,) * 80)
    found = pk.explore(puzzle, engine="compiled")
    assert found.layers == [comb(80, depth) for depth in range(81)]
    assert f"{factorial(80):,} symmetries keep the rules, as 80 objects are interchangeable." in found.explanation


def test_spare_pegs_are_interchangeable_however_many():
    found = pk.solve(Hanoi(10, 10), engine="compiled", algorithm="bidirectional")
    assert found.length == 2 * 9 - 1 + 4  # by Frame and Stewart's method, a tenth disk takes 4 more moves
    assert found.expanded < 20_000 < 1_000_000 < found.states
