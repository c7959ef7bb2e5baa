"""The searches in Python take shortcuts for common numbers and shapes. They must still agree with networkx."""

import math
from decimal import Decimal
from fractions import Fraction
from itertools import count
from random import Random

import networkx as nx
import numpy as np
import pytest

import puzzlekit as pk
from puzzlekit.model.costs import units
from puzzlekit.search.method import Question

from helpers import made

SIZE = 60
COSTS = {
    "ints": lambda chance: chance.randrange(6),
    "huge ints": lambda chance: chance.choice([1, 2, 10**20]),
    "floats": lambda chance: chance.random(),
    "extreme floats": lambda chance: chance.choice([0.0, 2.0**-70, 1e-13, 0.1, 1.0, 1e17]),
    "a rare float": lambda chance: 0.5 if chance.random() < 0.04 else chance.randrange(1, 4),
    "numpy": lambda chance: chance.choice([np.uint8, np.int64, np.float32])(chance.randrange(250)),
    "fractions": lambda chance: Fraction(chance.randrange(9), 7),
    "decimals": lambda chance: Decimal(chance.randrange(30)) / 10,
}
# Each keeps a true distance consistent.
ESTIMATES = {
    "floor": math.floor,
    "exact": lambda distance: distance,
    "eighths": lambda distance: math.floor(8 * distance) / 8 if distance < 1e9 else 0.0,
}


def exact(number):
    return Fraction(number.item() if isinstance(number, np.generic) else number)


def random_puzzle(seed, cost, estimate, *, triples):
    """A puzzle on a random graph, and its exact minimum."""
    chance = Random(seed)
    graph = nx.gnm_random_graph(SIZE, 3 * SIZE, seed=seed, directed=True)
    for edge in graph.edges.values():
        edge["cost"] = cost(chance)
        edge["weight"] = exact(edge["cost"])
    to_goal = nx.single_source_dijkstra_path_length(graph.reverse(), 1)
    members = {"goal": 1}
    if estimate:
        members["heuristic"] = lambda state: estimate(to_goal[state]) if state in to_goal else math.inf
    if not triples:
        members["cost"] = lambda state, move: graph[state][move]["cost"]

    def successors(state):
        return [(after, after, edge["cost"])[: 3 if triples else 2] for after, edge in graph[state].items()]

    return made(0, successors, **members), to_goal.get(0)


@pytest.mark.parametrize("estimate", [None, *ESTIMATES])
@pytest.mark.parametrize("cost", COSTS)
def test_costs_of_any_type_give_the_exact_minimum(cost, estimate):
    solved = 0
    for seed in range(10):
        puzzle, minimum = random_puzzle(seed, COSTS[cost], ESTIMATES.get(estimate), triples=seed % 2)
        options = {"engine": "python", "algorithm": "astar" if estimate else "dijkstra"}
        session = pk.api.session.Session(puzzle, trust_hints=estimate != "exact", **options)
        route = session.shortest(0)
        if minimum is None:
            assert route is None
            continue
        solved += 1
        assert units(route.distance) == units(minimum), seed
        assert session.ask(Question("route", 0, known=route.distance)).route is None
        assert units(session.outcome.statistics.bound) <= units(minimum)
        assert units(session.shortest(0, known=minimum + Fraction(1, 2)).distance) == units(minimum)
    assert solved >= 7


@pytest.mark.parametrize("cost", ["ints", "floats", "a rare float"])
def test_a_weighted_search_keeps_its_promise(cost):
    solvable = [random_puzzle(seed, COSTS[cost], math.floor, triples=False) for seed in range(10)]
    solvable = [(puzzle, minimum) for puzzle, minimum in solvable if minimum is not None]
    assert len(solvable) >= 7
    for puzzle, minimum in solvable:
        session = pk.api.session.Session(puzzle, engine="python", algorithm="astar", trust_hints=True)
        outcome = session.ask(Question("route", 0, weight=1.5))
        assert outcome.statistics.bound <= minimum
        assert units(minimum) <= units(outcome.route.distance) <= units(minimum * Fraction(3, 2))


@pytest.mark.parametrize("algorithm", ["dijkstra", "astar"])
@pytest.mark.parametrize("wrong", [-1, -0.5, math.nan, math.inf, None])
def test_a_wrong_cost_on_a_move_back_to_a_finished_state_is_an_error(algorithm, wrong):
    def cost(n, step):
        return wrong if (n, step) == (50, -1) else 1

    puzzle = made(0, lambda n: [(1, n + 1), (-1, max(n - 1, 0))], goal=60, cost=cost, heuristic=lambda n: 0)
    with pytest.raises(pk.PuzzleError, match="cost gave"):
        pk.distance(puzzle, engine="python", algorithm=algorithm)


@pytest.mark.parametrize(("unit", "fall"), [(1, 2), (0.5, 0.500001), (Fraction(1, 3), Fraction(1, 2)), (1, 2.0**60)])
def test_a_fall_on_a_move_to_a_known_state_is_noticed(unit, fall, monkeypatch):
    for name in "_START_STEPS", "_GOAL_STEPS", "_GROUP_STEPS", "_DESCENT_STEPS":
        monkeypatch.setattr(f"puzzlekit.search.hints.estimates.{name}", 0)

    def heuristic(n):
        """It rises gently, and so only the move from 50 back to 0 shows a fall."""
        return fall if n == 50 else (fall - unit if n == 51 and fall < 9 else 0)

    puzzle = made(0, lambda n: [("on", n + 1, unit), ("back", 0, unit)], goal=60, heuristic=heuristic)
    assert "is not consistent" in pk.distance(puzzle, engine="python", algorithm="astar").reason


@pytest.mark.parametrize("seed", range(8))
def test_layers_are_right_whether_narrow_or_wide(seed):
    graph = nx.connected_watts_strogatz_graph(3000, 2 + seed % 2 * 2, 0.002 * seed**2, seed=seed)
    layers = list(map(len, nx.bfs_layers(graph, 0)))
    puzzle = made(0, lambda n: [(after, after) for after in graph[n]], goal=1500)
    assert pk.explore(puzzle, engine="python").layers == layers
    session = pk.api.session.Session(puzzle, engine="python")
    for depth in 0, 1, len(layers) // 2:
        statistics = session.ask(Question("layers", 0, horizon=depth)).statistics
        assert (statistics.layers, statistics.expanded) == (layers[: depth + 1], sum(layers[:depth]))
    minimum = nx.shortest_path_length(graph, 0, 1500)
    assert session.ask(Question("route", 0, known=minimum)).route is None
    assert session.ask(Question("route", 0, known=minimum + 1)).route.distance == minimum


@pytest.mark.parametrize("algorithm", ["bfs", "dijkstra", "astar"])
def test_a_state_with_endless_successors_still_meets_the_limits(algorithm, monkeypatch):
    monkeypatch.setattr("puzzlekit.support.limits.budget._GRACE_BYTES", 1 << 40)  # so that only `tick` can stop it

    def successors(n):
        return ((k, n + k) for k in (count(1) if n == 60 else [1]))

    puzzle = made(0, successors, goal=-1, **({"heuristic": lambda n: 0} if algorithm == "astar" else {}))
    assert pk.distance(puzzle, engine="python", algorithm=algorithm, max_memory="20M", max_seconds=60).limit == "memory"
