"""Compiled searches add real costs exactly. The reference is networkx, on fractions."""

import math
from fractions import Fraction
from itertools import pairwise
from random import Random
from unittest.mock import patch

import attrs
import networkx
import numpy as np
import pytest

import puzzlekit as pk
from puzzlekit.jit.frontend import cost_units, entry_points
from puzzlekit.model.validation import task_for
from puzzlekit.search.job import Job
from puzzlekit.search.method import Attempt, Question
from puzzlekit.search.native.algorithms import astar
from puzzlekit.support.limits.budget import Budget

from helpers import made

ROOTS = [math.sqrt(n) for n in (2, 3, 5, 7)]


def nudged(number, steps):
    for _ in range(abs(steps)):
        number = math.nextafter(number, math.copysign(math.inf, steps))
    return number


# Each gives the cost of a move, which is at least 1, or 0 where the heuristic allows it.
KINDS = {
    "a few last digits apart": lambda random: nudged(ROOTS[0], random.randint(-40, 40)),
    "sums that nearly agree": lambda random: random.choice([*ROOTS, ROOTS[0] + ROOTS[1], math.sqrt(8), 2 * ROOTS[0]]),
    "less than a unit apart": lambda random: ROOTS[1] + random.randint(0, 30) * 2.0**-41,
    "all different": lambda random: 1 + 9 * random.random(),
    "with integers": lambda random: random.choice([1, 2, nudged(2.0, 9), nudged(1.0, 30), *ROOTS]),
    "with rare giants": lambda random: random.choice(ROOTS) * (10**9 if random.random() < 0.01 else 1),
}


@attrs.frozen
class Hills(pk.Puzzle):
    """A grid with a cost for each of a cell's four moves. Its far edge is the goal."""

    costs: tuple
    side: int
    start: tuple

    def is_goal(self, at):
        return at[0] == self.side - 1

    def successors(self, at):
        x, y = at
        for way, (dx, dy) in enumerate(((1, 0), (0, 1), (-1, 0), (0, -1))):
            if 0 <= x + dx < self.side and 0 <= y + dy < self.side:
                yield way, (x + dx, y + dy), self.costs[4 * (x * self.side + y) + way]


class GuidedHills(Hills):
    def heuristic(self, at):
        return (self.side - 1 - at[0]) * min(self.costs)


def exact_costs(puzzle):
    """The cost of each move, and each state's distance to a goal."""
    graph, pending = networkx.DiGraph(), [puzzle.start]
    for state in pending:
        for _, after, cost in task_for(puzzle).steps(state):
            pending += [] if after in graph else [after]
            graph.add_edge(state, after, weight=Fraction(cost))
    goals = [state for state in graph if puzzle.is_goal(state)]
    return graph, networkx.multi_source_dijkstra_path_length(graph.reverse(), goals)


def assert_exactly_optimal(puzzle, algorithm):
    graph, distances = exact_costs(puzzle)
    solution = pk.solve(puzzle, engine="compiled", algorithm=algorithm)
    assert solution.optimal
    assert sum(graph.edges[step]["weight"] for step in pairwise(solution.path)) == distances[puzzle.start]


def hills(family, kind, seed, side=14):
    random = Random(seed)
    return family(tuple(KINDS[kind](random) for _ in range(4 * side * side)), side, (0, side // 2))


@pytest.mark.long
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("family", "algorithm"), [(Hills, "dijkstra"), (GuidedHills, "astar")])
def test_the_solution_is_the_cheapest_in_exact_arithmetic(family, algorithm, kind):
    for seed in range(3):
        puzzle = hills(family, kind, seed)
        for row in range(0, puzzle.side, 3):
            assert_exactly_optimal(attrs.evolve(puzzle, start=(0, row)), algorithm)


def test_moves_that_cost_nothing_or_next_to_nothing_are_added_exactly():
    for seed in range(6):
        random = Random(seed)
        choices = [0, 0.0, ROOTS[0] * 2.0**-38, ROOTS[1] * 2.0**-38, *ROOTS, *ROOTS, *ROOTS]
        assert_exactly_optimal(Hills(tuple(random.choice(choices) for _ in range(1600)), 20, (0, 9)), "dijkstra")


@attrs.frozen
class Slopes(pk.Puzzle):
    start = (0, 0)
    goal: tuple

    def successors(self, at):
        for dx in -1, 0, 1:
            for dy in -1, 0, 1:
                x, y = at[0] + dx, at[1] + dy
                if (dx or dy) and 0 <= x < 50 and 0 <= y < 50 and (x != 25 or y > 40):
                    yield (dx, dy), (x, y)

    def cost(self, at, step):
        return math.hypot(*step, (at[0] * step[0] + at[1] * step[1]) % 7 / 3)

    def heuristic(self, at):
        return math.sqrt((at[0] - self.goal[0]) ** 2 + (at[1] - self.goal[1]) ** 2)


@pytest.mark.parametrize("algorithm", ["dijkstra", "astar"])
def test_square_roots_with_a_straight_line_estimate(algorithm):
    assert_exactly_optimal(Slopes((49, 3)), algorithm)


def wide_field(cost, heuristic):
    """It has too many different costs and estimates for a table."""

    def moves(at):
        x, y = at
        return [(way, to, cost(*to)) for way, to in enumerate([(x + 1, y), (x, y + 1)]) if max(to) < 160]

    return made((0, 0), moves, goal=(159, 159), heuristic=lambda at: heuristic(159 - at[0], 159 - at[1]))


@pytest.mark.long
@pytest.mark.parametrize("heuristic", [math.hypot, lambda dx, dy: dx + dy, lambda dx, dy: math.sqrt(dx * dx + dy * dy)])
def test_real_costs_and_estimates_are_converted_without_tables(heuristic):
    puzzle = wide_field(lambda x, y: 1 + math.sqrt(x * 977 + y * y) % 1 if x else 1.5, heuristic)
    assert_exactly_optimal(puzzle, "astar")


@pytest.mark.long
@pytest.mark.parametrize("divisor", [1, 3, 100])
@pytest.mark.parametrize("rare", [0, 1 / 7, 2.0**-30])
def test_computed_floats_with_a_common_denominator_are_whole_units(divisor, rare):
    def cost(x, y):
        return (divisor + (x * 977 + y * y) % 5003) / divisor + (rare if x + y == 310 else 0.0)

    puzzle = wide_field(cost, lambda dx, dy: math.sqrt(dx * dx + dy * dy))
    distance = pk.distance(puzzle, engine="compiled", algorithm="astar").distance
    assert distance == pytest.approx(exact_costs(puzzle)[1][puzzle.start], rel=1e-15, abs=0)


def test_a_computed_estimate_of_moves_is_rounded_up_and_may_be_infinite():
    def estimate(at):
        return math.sqrt((90 - at[0]) ** 2 + (70 - at[1]) ** 2) if at[0] <= 90 and at[1] <= 70 else math.inf

    puzzle = made(
        (0, 0), lambda at: [(0, (at[0] + 1, at[1])), (1, (at[0], at[1] + 1))], goal=(90, 70), heuristic=estimate
    )
    result = pk.distance(puzzle, engine="compiled", algorithm="astar")
    assert result.distance == 160
    assert result.states <= 91 * 71


def search(puzzle, **question):
    attempt = Attempt(Job(task_for(puzzle), Budget()), Question("route", puzzle.start, **question), "code")
    return astar.route(attempt), attempt


@pytest.mark.parametrize("family", [Hills, GuidedHills])
def test_a_known_solution_is_beaten_by_the_least_amount_and_no_less(family):
    puzzle = hills(family, "a few last digits apart", 0)
    minimum = exact_costs(puzzle)[1][puzzle.start]
    assert search(puzzle, known=minimum)[0] is None
    assert search(puzzle, known=minimum + Fraction(1, 1 << 80))[0] is not None


@pytest.mark.parametrize("weight", [Fraction(1), Fraction(13, 10), Fraction(3)])
@pytest.mark.parametrize("kind", ["less than a unit apart", "all different"])
def test_every_lower_bound_on_the_way_is_true(kind, weight):
    puzzle = hills(GuidedHills, kind, 1)
    minimum = exact_costs(puzzle)[1][puzzle.start]
    with patch("puzzlekit.search.native.algorithms.best_first.MOST_QUOTA", 1):
        route, attempt = search(puzzle, weight=weight)
    assert minimum / weight * 0.999 < attempt.statistics.bound <= minimum  # the bound only ever rises
    assert route.distance <= float(minimum) * weight


def ladder(cost):
    return made(0, lambda n: [("up", n + 1, cost(n)), ("leap", n + 2, 2.5 * cost(n))] if n < 4000 else [], goal=4000)


def test_a_late_real_cost_makes_the_search_begin_again():
    assert_exactly_optimal(ladder(lambda n: 1 if n < 3900 else ROOTS[n % 4]), "dijkstra")


def test_a_cost_from_python_keeps_its_fraction():
    assert_exactly_optimal(ladder(lambda n: ROOTS[(n**40 if n == 3000 else n) % 4]), "dijkstra")


def test_numpys_floats_are_real_costs_too():
    table = np.array(ROOTS, np.float32) * np.float32(1e-5)
    assert_exactly_optimal(ladder(lambda n: table[n % 4]), "dijkstra")


@pytest.mark.parametrize("kind", [np.int64, np.uint8, np.float64, np.float32])
def test_numpys_numbers_serve_as_whole_costs_and_estimates(kind):
    table = np.array([3, 1, 4, 2], kind)
    puzzle = made(0, lambda n: [("on", n + 1, table[n % 4])], goal=400, heuristic=lambda n: table[1] * (n < 400))
    assert pk.distance(puzzle, engine="compiled", algorithm="astar").distance == 1000


def test_costs_too_unlike_for_two_words_are_left_to_python():
    puzzle = ladder(lambda n: ROOTS[n % 4] * (1e-30 if n == 3900 else 1))
    with pytest.raises(pk.EngineDeclined, match="differ too much in size"):
        pk.distance(puzzle, engine="compiled", algorithm="dijkstra")


def test_a_search_that_cannot_add_fractions_declines():
    with pytest.raises(pk.EngineDeclined, match="no small common denominator"):
        pk.distance(Slopes((5, 5)), engine="compiled", algorithm="idastar")


def test_an_estimate_that_is_slightly_too_high_is_caught():
    class Overrated(GuidedHills):
        def heuristic(self, at):
            return super().heuristic(at) * 1.00001

    solution = pk.solve(hills(Overrated, "less than a unit apart", 0), engine="compiled", algorithm="astar")
    assert not solution.optimal
    assert "heuristic" in solution.notes[0]


def test_a_lost_fraction_is_caught_by_the_audits():
    def without_fraction(b, value, scale):
        return [cost_units.cost_words(b, value, scale)[0], "0"]

    with patch.object(entry_points, "cost_words", without_fraction), pytest.raises(pk.EngineDeclined, match="differed"):
        pk.distance(Slopes((5, 5)), engine="compiled", algorithm="dijkstra")
