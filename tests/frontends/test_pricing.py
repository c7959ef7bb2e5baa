"""Rules have the costs that the puzzle's own code gives, in every front end."""

from decimal import Decimal
from fractions import Fraction
from itertools import islice
from math import inf, nan, sqrt
from random import Random
from unittest.mock import patch

import attrs
import networkx as nx
import pytest
from hypothesis import assume, given, note, settings
from hypothesis import strategies as st
from plain_classes import generated_class

import puzzlekit as pk
from puzzlekit import frontends
from puzzlekit.frontends import pricing
from puzzlekit.frontends.tracer import finite
from puzzlekit.model.costs import same_cost
from puzzlekit.model.validation import task_for
from puzzlekit.puzzles import Hanoi, Pancake
from puzzlekit.support.breadth_first import BreadthFirst
from puzzlekit.support.errors import Untraceable
from puzzlekit.testing import check_puzzle

from helpers import assert_rules_agree, at_least, made, reference, rules_of
from strategies import hanois, rod_puzzles, rule_puzzles, weighted_puzzles, with_costs


@attrs.frozen
class Wheels(pk.FinitePuzzle):
    price: object
    goal: tuple = (3, 1)
    start = (0, 0)
    domains = (range(5), range(5))

    def moves(self):
        return range(2)

    def apply(self, state, wheel):
        return {wheel: (state[wheel] + 1) % 5}

    def cost(self, state, wheel):
        return self.price(state[wheel])


def plain_wheels(price):
    def successors(state):
        yield 0, ((state[0] + 1) % 5, state[1]), price(state[0])
        yield 1, (state[0], (state[1] + 1) % 5), price(state[1])

    return made((0, 0), successors, goal=(3, 1))


def priced_hanoi(price):
    return type("Priced", (Hanoi,), {"cost": lambda self, state, move: price(len(state[move.target]))})(4)


FRONT_ENDS = [Wheels, plain_wheels, priced_hanoi]


def states_of(puzzle):
    def successors(state):
        try:
            return [step[:2] for step in puzzle.successors(state)]
        except Exception:
            return []

    return list(islice(BreadthFirst([puzzle.start], successors), 500))


@given(with_costs(rule_puzzles(most_variables=4) | rod_puzzles() | hanois()))
def test_listed_moves_have_their_own_costs(puzzle):
    assert_rules_agree(puzzle, None if isinstance(puzzle, pk.FinitePuzzle) else states_of(puzzle))


@settings(max_examples=12)
@given(with_costs(rule_puzzles(most_variables=4)))
def test_the_joining_tracer_gives_the_same_costs(puzzle):
    with patch.object(finite, "_MANY_STEPS", 0):
        assert_rules_agree(puzzle)


@pytest.mark.parametrize("costs", ["yielded", "method"])
@pytest.mark.parametrize("examples", [5, pytest.param(60, marks=pytest.mark.long)])
def test_generated_classes_have_their_own_costs(costs, examples):
    @at_least(examples)
    @settings(max_examples=examples)
    @given(st.integers(0, 10**6))
    def check(seed):
        source, puzzle = generated_class(Random(seed), costs)
        note(source)
        try:
            rules = frontends.rules_of(task_for(puzzle), lambda: None, frontends.Effort(150_000))
        except (Untraceable, ArithmeticError, LookupError, ValueError):  # the last three in the start itself
            rules = None
        assume(rules and rules.goals is not None and rules.has_costs)
        assert_rules_agree(puzzle, states_of(puzzle), rules)

    check()


@given(weighted_puzzles)
def test_minima_are_costs_and_layers_count_moves(puzzle):
    graph, to_goal = reference(puzzle)
    found = pk.distance(puzzle).distance
    assert found is None if puzzle.start not in to_goal else same_cost(found, to_goal[puzzle.start])
    layers = [len(layer) for layer in nx.bfs_layers(graph, [puzzle.start])]
    assert pk.explore(puzzle, engine="compiled").layers == layers


@pytest.mark.parametrize("front_end", FRONT_ENDS)
@pytest.mark.parametrize(
    ("price", "kind", "costs"),
    [
        (lambda count: count % 2, int, {0, 1}),
        (lambda count: count > 0, int, {0, 1}),
        (lambda count: 0.1 if count else 2, float, {Fraction(1, 10), 2}),
        (lambda count: Fraction(1, 3) if count else 2, Fraction, {Fraction(1, 3), 2}),
        (lambda count: Decimal("0.25") if count else 2, Decimal, {Fraction(1, 4), 2}),
        (lambda count: 1.0, float, {1}),
    ],
)
def test_costs_are_exact_and_totals_keep_their_type(front_end, price, kind, costs):
    rules = rules_of(front_end(price))
    assert ({rule.cost for rule in rules.rules}, rules.cost_type) == (costs, kind)


@pytest.mark.parametrize("front_end", FRONT_ENDS)
@pytest.mark.parametrize("bad", [lambda: -1, lambda: inf, lambda: nan, lambda: None, lambda: "1", lambda: 1 // 0])
def test_a_cost_that_is_not_valid_is_a_fault(front_end, bad):
    puzzle = front_end(lambda count: bad() if count == 2 else 1)
    assert assert_rules_agree(puzzle, states_of(puzzle)).faults
    with pytest.raises((pk.PuzzleError, ZeroDivisionError)):
        pk.distance(puzzle, engine="symbolic")


def test_a_fault_beyond_the_goal_is_harmless():
    assert pk.distance(Wheels(lambda count: 1 - count // 4 * 2, (1, 1)), engine="symbolic").distance == 2


def test_costs_of_one_change_nothing_in_the_rules():
    unit = type("Unit", (Hanoi,), {"cost": lambda self, state, move: 1})
    assert rules_of(unit(6, 4)).fingerprint == rules_of(Hanoi(6, 4)).fingerprint
    assert pk.distance(unit(6, 4), engine="compiled", algorithm="bidirectional").distance == 17


def test_adopted_puzzles_get_their_costs():
    class Problem:
        initial, goal = 0, 7

        def actions(self, state):
            return [1, 2]

        def result(self, state, action):
            return (state + action) % 9

        def path_cost(self, so_far, state, action, after):
            return so_far + sqrt(action + after % 2)

    def neighbours(state):
        return [(state + 1) % 9, state * 2 % 9]

    for puzzle in (
        pk.from_problem(Problem()),
        pk.from_functions(0, neighbours, 7, cost=lambda state, after: abs(state - after)),
        pk.from_functions(0, lambda state: {(state + 1) % 9: 2, (state + 4) % 9: state}, 7, yields="state,cost"),
    ):
        assert assert_rules_agree(puzzle, range(9)).has_costs


def test_a_cost_that_does_not_trace_is_named_with_its_line(monkeypatch):
    class Weighed(Pancake):
        def cost(self, state, move):
            return hash(state[:2])

    monkeypatch.setattr(pricing, "MOST_ADDED_RULES", 10)
    line = Weighed.cost.__code__.co_firstlineno
    with pytest.raises(Untraceable, match=rf"its moves trace, but its cost does not .*Weighed.cost .*line {line}\)"):
        rules_of(Weighed(5))


def test_a_cost_that_apply_leaves_behind_gets_no_rules():
    last = {}

    class Leaving(Wheels):
        def apply(self, state, wheel):
            last["value"] = int(state[wheel])
            return {wheel: (state[wheel] + 1) % 5}

        def cost(self, state, wheel):
            return last["value"]

    with pytest.raises(Untraceable):
        rules_of(Leaving(None))


def test_kept_rules_serve_only_a_puzzle_with_the_same_costs():
    tolls = [1, 2, 3, 4, 0.5]
    price = lambda count: tolls[count]  # noqa: E731
    with patch.object(finite, "_trace_move", wraps=finite._trace_move) as traced:
        assert_rules_agree(Wheels(price))
        assert assert_rules_agree(Wheels(price, goal=(2, 2))).cost_type is float
        assert traced.call_count == 2
    tolls[2] = 9
    assert_rules_agree(Wheels(price))


@pytest.mark.long
@pytest.mark.parametrize("front_end", FRONT_ENDS)
def test_wrongly_traced_costs_are_noticed(front_end, monkeypatch):
    puzzle = front_end(lambda count: count + 1)
    rules = rules_of(puzzle)
    wrong = attrs.evolve(rules, rules=[rule._replace(cost=rule.cost + 1) for rule in rules.rules])
    monkeypatch.setattr("puzzlekit.testing.rules_of", lambda task, tick: wrong)
    with pytest.raises(AssertionError, match="The traced costs differ"):
        check_puzzle(puzzle, examples=1)


def test_a_class_is_compared_with_its_traced_costs(monkeypatch):
    monkeypatch.setattr(pricing.ExactCosts, "of", lambda self, cost: 3)
    with pytest.raises(Untraceable, match="ran differently"):
        rules_of(plain_wheels(lambda count: count + 1))
