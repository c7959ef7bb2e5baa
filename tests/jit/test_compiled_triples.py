"""A class whose `successors` yields `(move, state, cost)` compiles, and the audits cover its costs."""

from unittest.mock import patch

import networkx
import pytest

import puzzlekit as pk
from puzzlekit.jit.frontend import entry_points

from helpers import made


def tolls(n):
    if n < 3000:
        yield "walk", n + 1, 2 + n % 3
        yield "ride", n + 7, 15.5 if n % 5 else 9


def tolls_with_a_trap(n):
    yield from tolls(n)
    if n == 2500:
        yield "fly", 3000, (n**40 + 1) % 7 + 0.125  # too wide for machine code, and finer than the sampled costs


def distances_to_goal(successors):
    graph = networkx.MultiDiGraph()
    graph.add_weighted_edges_from((after, n, cost) for n in range(3000) for _, after, cost in successors(n))
    return networkx.single_source_dijkstra_path_length(graph, 3000)


@pytest.mark.parametrize("successors", [tolls, tolls_with_a_trap])
@pytest.mark.parametrize("options", [{"algorithm": "dijkstra"}, {"algorithm": "astar"}])
def test_the_compiled_distance_is_that_of_networkx(successors, options):
    puzzle = made(0, successors, goal=3000, heuristic=lambda n: max(3000 - n, 0) // 1000)
    expected = distances_to_goal(successors)[0]
    assert pk.distance(puzzle, engine="compiled", **options).distance == expected


def test_a_search_that_ignores_costs_compiles_too():
    assert pk.explore(made(0, tolls, goal=3000), engine="compiled").states == 3007


def test_a_table_of_distances_has_the_yielded_costs():
    compiled = pk.distances(made(0, tolls, goal=3000), engine="compiled")
    expected = distances_to_goal(tolls)
    assert [compiled[n] for n in range(0, 3000, 97)] == [expected[n] for n in range(0, 3000, 97)]


def test_a_negative_cost_is_the_puzzles_error():
    puzzle = made(0, lambda n: [("on", n + 1, 4000 - n)], goal=5000)
    with pytest.raises(pk.PuzzleError, match="gave the cost -1"):
        pk.distance(puzzle, engine="compiled")


def test_a_miscompiled_cost_is_caught():
    def too_costly(successors, state, emit):
        for _, after, cost in successors(state):
            emit(after, cost + 1)
        return 0

    puzzle = made(0, lambda n: [("on", n + 1, 1 + n % 2)], goal=500)
    with patch.object(entry_points, "_steps_with_costs", too_costly), pytest.raises(pk.EngineDeclined, match="differ"):
        pk.distance(puzzle, engine="compiled")
