from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import islice
from math import sqrt

import networkx as nx
import pytest
from hypothesis import assume, given

import puzzlekit as pk
from puzzlekit.model.costs import same_cost
from puzzlekit.puzzles import Hanoi, Rings

from helpers import at_least, finite, made, reference, rules_of
from strategies import hanois, rod_puzzles, rule_puzzles, with_costs


@pytest.mark.long
@pytest.mark.parametrize(
    ("puzzle", "minimum"),
    [
        (Hanoi(64), 2**64 - 1),
        (Hanoi(64, routes="cyclic"), 9281930384193481307156643839),
        (Rings(64), 12297829382473034410),
        (Hanoi(500), 2**500 - 1),
        (Hanoi(13, 4, "cyclic", target="C"), 5162),  # OEIS A292764
    ],
    ids=range(5),
)
def test_exact_minima_of_huge_puzzles(puzzle, minimum):
    assert pk.distance(puzzle, engine="symbolic").distance == minimum


def test_auto_takes_diagrams_where_they_win_and_drops_them_where_they_do_not():
    assert pk.distance(Hanoi(40)).engine == "symbolic"
    assert pk.distance(Hanoi(12, 4)).engine == "compiled"


def test_a_huge_space_is_counted_and_its_moves_streamed():
    found = pk.explore(Hanoi(64))
    assert (found.states, found.radius, found.layers) == (3**64, 2**64 - 1, None)
    solution = pk.solve(Hanoi(64), engine="symbolic")
    assert list(islice(solution.moves, 200)) == list(islice(Hanoi(64).solvers["recursive"](), 200))
    assert pk.distances(Hanoi(64))[Hanoi(64).state_after(10**19)] == 2**64 - 1 - 10**19


def test_the_variables_may_be_listed_in_either_order():
    def toggle(state, ring):
        return {ring: 1 - state[ring]} if ring == 39 or (state[ring + 1] and not any(state[ring + 2 :])) else None

    puzzle = finite([(1, 0)] * 40, range(40), toggle)
    assert pk.distance(puzzle, engine="symbolic", max_seconds=20).distance == (2**41 - 2) // 3


def test_caches_may_be_emptied_at_any_time(monkeypatch):
    monkeypatch.setattr("puzzlekit.search.symbolic.edge_valued.MOST_CACHED", 500)
    assert pk.distance(Hanoi(8, 4, "cyclic", target="C"), engine="symbolic").distance == 360


# Costs

small_weighted_puzzles = with_costs(rule_puzzles(most_variables=4) | rod_puzzles() | hanois())
TOLLS = {"AB": 3, "AC": 15, "BA": 8, "BC": 2, "CA": 5, "CB": 6}


def hanoi_costing(cost):
    return type("Weighted", (Hanoi,), {"cost": lambda self, state, move: cost(move)})


@at_least(30)
@given(small_weighted_puzzles)
def test_a_route_is_the_shortest_of_the_cheapest(puzzle):
    assume(rules_of(puzzle).goals is not None)
    graph, to_goal = reference(puzzle)
    solution = pk.solve(puzzle, engine="symbolic")
    if puzzle.start not in to_goal:
        assert solution.status == "unsolvable"
        return
    best = nx.DiGraph(
        [(a, b) for a, b, cost in graph.edges(data="weight") if to_goal.get(b, -1e9) + cost == to_goal.get(a)]
    )
    best.add_node(puzzle.start)
    lengths = nx.shortest_path_length(best, puzzle.start)
    assert same_cost(solution.distance, to_goal[puzzle.start])
    assert solution.length == len(list(solution.moves)) == min(lengths[s] for s in lengths if puzzle.is_goal(s))


@at_least(30)
@given(small_weighted_puzzles)
def test_a_table_of_costs_matches_networkx(puzzle):
    assume(rules_of(puzzle).goals is not None)
    graph, to_goal = reference(puzzle)
    table = pk.distances(puzzle, engine="symbolic")
    for state in islice(graph, 100):
        assert same_cost(table[state], to_goal[state]) if state in to_goal else table[state] is None
    assert set(table.farthest()) == {state for state, cost in to_goal.items() if cost == max(to_goal.values())}
    expected = sorted(Counter(to_goal.values()).items())
    for (found, count), (cost, states) in zip(table.histogram().items(), expected, strict=True):
        assert (same_cost(found, cost), count) == (True, states)
    assert table.mean() == (float(Fraction(sum(to_goal.values()), len(to_goal))) if to_goal else None)
    assert pk.explore(puzzle, engine="symbolic").layers == list(map(len, nx.bfs_layers(graph, [puzzle.start])))


def test_weighted_towers_are_solved_without_walking_their_moves():
    @cache
    def cheapest(n, source, target):
        """The largest disk moves once or twice (Mehiri and Belbachir, arXiv:2208.06705)."""
        if n == 0:
            return 0
        (spare,) = set("ABC") - {source, target}
        once = cheapest(n - 1, source, spare) + TOLLS[source + target] + cheapest(n - 1, spare, target)
        detour = TOLLS[source + spare] + TOLLS[spare + target]
        return min(once, 2 * cheapest(n - 1, source, target) + cheapest(n - 1, target, source) + detour)

    assert pk.distance(hanoi_costing(lambda move: TOLLS[move.source + move.target])(30)).distance == cheapest(30, *"AC")
    heavy = pk.solve(hanoi_costing(lambda move: move.disk)(30), engine="symbolic")
    assert (heavy.distance, heavy.length) == (2**31 - 32, 2**30 - 1)
    free = pk.solve(hanoi_costing(lambda move: move.disk // 30)(30), engine="symbolic")
    assert (free.distance, free.length) == (1, 2**30 - 1)


def test_totals_that_differ_only_by_rounding_are_one_distance():
    roads = {"s": [("a", 0), ("b", 0)], "a": [("g", sqrt(18))], "b": [("c", sqrt(2))], "c": [("g", sqrt(8))], "g": []}
    puzzle = made("s", lambda place: [(after, after, cost) for after, cost in roads[place]], goal="g")
    table = pk.distances(puzzle, engine="symbolic")
    assert (set(table.farthest()), list(table.histogram().values())) == ({"s", "a", "b"}, [1, 1, 3])
