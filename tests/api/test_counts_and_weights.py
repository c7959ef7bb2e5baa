"""The counts of nodes, weighted A*, and what a user's own algorithm may ask for."""

import os
from itertools import product

import attrs
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

import puzzlekit as pk
from puzzlekit.api.session import Session
from puzzlekit.puzzles import Hanoi, Pancake, Rushhour, Sliding
from puzzlekit.search.method import Attempt, Question
from puzzlekit.search.portfolio import registry

from helpers import Arcs, Tolls, at_least, made, played, reference
from strategies import puzzles, weighted_puzzles

ENGINES = ["python", "compiled"]


class Tree(pk.Puzzle):
    """Every state has three successors, one of which is a duplicate."""

    start, goal = 1, 200

    def successors(self, number):
        yield from [("left", 2 * number % 256), ("right", (2 * number + 1) % 256), ("stay", number)]


@pytest.mark.parametrize(("engine", "algorithm"), list(product(["graph", *ENGINES], ["bfs", "dijkstra", "astar"])))
def test_generated_counts_every_successor_of_an_expanded_state(engine, algorithm):
    puzzle = type("Guided", (Tree,), {"heuristic": lambda self, number: 0})()
    found = pk.distance(puzzle, engine=engine, algorithm=algorithm, threads=1)
    assert found.expanded > 60 and found.reopened == 0
    assert 3 * found.expanded - 3 < found.generated <= 3 * found.expanded


class Misled(pk.Puzzle):
    """The estimate of 1 is admissible but not consistent, so 3 is first expanded at too high a cost."""

    start, goal = 0, 4

    def successors(self, state):
        for after, cost in {0: ((1, 1), (2, 1)), 1: ((3, 1),), 2: ((3, 3),), 3: ((4, 9),), 4: ()}[state]:
            yield after, after, cost

    def heuristic(self, state):
        return 8 if state == 1 else 0


@pytest.mark.parametrize("method", [registry.PYTHON_ASTAR, registry.NATIVE_ASTAR], ids=ENGINES)
def test_astar_counts_the_states_that_it_reopens(method):
    outcome = method.run(Attempt(Session(Misled(), trust_hints=True).job, Question("route", 0)))
    counts = outcome.statistics
    assert (outcome.route.distance, counts.reopened, counts.expanded, counts.generated) == (11, 1, 5, 6)


def test_a_search_that_does_not_count_successors_says_so():
    assert pk.explore(Hanoi(8, pegs=4), engine="compiled").generated is None


@at_least(20)
@settings(max_examples=40)
@given(puzzles | weighted_puzzles, st.sampled_from([1.1, 4 / 3, 2, 3.14159]))
def test_a_weight_bounds_the_cost(puzzle, weight):
    minimum = reference(puzzle)[1].get(puzzle.start)
    try:
        found = pk.solve(puzzle, engine="compiled", weight=weight)
    except pk.EngineDeclined:
        reject()
    if minimum is None:
        assert found.status == "unsolvable"
        return
    assert puzzle.is_goal(played(puzzle, found.moves)) and weight - 0.001 < found.weight <= weight
    assert found.lower_bound <= float(minimum) + 1e-9 and found.upper_bound <= weight * float(minimum) + 1e-9


@attrs.frozen
class Lured(Tolls):
    def heuristic(self, state):
        return {"A": 4, "B": 1}.get(state, 0)


@pytest.mark.parametrize("engine", ["graph", "python"])
def test_a_weight_is_not_rounded_up(engine):
    puzzle = Lured((("S", "A", 6), ("A", "G", 4), ("S", "G", 11)))
    assert pk.solve(puzzle, engine=engine, weight=1.2).upper_bound == 10
    found = pk.solve(puzzle, engine=engine, weight=1.3)
    assert (found.upper_bound, found.optimal) == (11, None) and "at most 1.3 times the minimum" in str(found)
    assert pk.distance(puzzle, engine=engine, weight=1.3).status == "unknown"


def test_a_heuristic_that_is_too_high_guarantees_nothing():
    puzzle = type("Wrong", (Lured,), {"heuristic": lambda self, state: 50 * (state == "A")})
    found = pk.solve(puzzle((("S", "A", 1), ("A", "G", 1), ("S", "G", 11))), engine="python", weight=2)
    assert (found.weight, found.optimal, found.lower_bound, found.upper_bound) == (None, None, 0, 11)


@pytest.mark.parametrize(
    "options",
    [
        {"weight": 0.5},
        {"weight": float("nan")},
        {"weight": "2"},
        {"weight": 2, "algorithm": "bfs"},
        {"weight": 2, "quick": True},
    ],
)
def test_a_weight_that_makes_no_sense_is_refused(options):
    with pytest.raises(pk.UsageError, match="weight"):
        pk.solve(Hanoi(2), **options)


def from_both_ends(start, successors, is_goal, goal, predecessors):
    forward, backward = {start: []}, {goal: []}
    while not forward.keys() & backward.keys():
        for state, moves in list(forward.items()):
            for move, after in successors(state):
                forward.setdefault(after, [*moves, move])
        for state, moves in list(backward.items()):
            for move, before in predecessors(state):
                backward.setdefault(before, [move, *moves])
    return min((forward[state] + backward[state] for state in forward.keys() & backward.keys()), key=len)


class Doubling(pk.Puzzle):
    start, goal = 1, 37

    def successors(self, number):
        return [("add", number + 1), ("double", 2 * number)]

    def predecessors(self, number):
        return [("add", number - 1), *([("double", number // 2)] if number % 2 == 0 else [])]


@pytest.mark.parametrize(
    "puzzle",
    [Hanoi(3, routes="cyclic"), Sliding(start="4 1 3/2 _ 5"), Pancake(start="3 1 4 2 5"), Doubling()],
    ids=lambda value: type(value).__name__,
)
def test_an_algorithm_may_search_from_both_ends(puzzle):
    found = pk.solve(puzzle, algorithm=from_both_ends)
    assert found.length == pk.distance(puzzle).distance and found.generated > found.expanded > 0


def test_a_third_parameter_called_goal_is_still_the_goal_test():
    def one_step(start, successors, goal):
        return next([move] for move, after in successors(start) if goal(after))

    assert pk.solve(Arcs((("S", "G"),)), algorithm=one_step).length == 1


@pytest.mark.parametrize(
    ("puzzle", "lack"),
    [(Rushhour(), "goal"), (made(0, lambda n: [("up", os.getpid())]), "predecessors")],
    ids=["goal", "steps"],
)
def test_asking_for_what_the_puzzle_lacks_is_an_error_unless_there_is_a_default(puzzle, lack):
    with pytest.raises(pk.UsageError, match=f"for its {lack}, but"):
        pk.solve(puzzle, algorithm=from_both_ends)
    assert pk.solve(puzzle, algorithm=lambda start, successors, is_goal, goal=None, predecessors=None: None).reason
