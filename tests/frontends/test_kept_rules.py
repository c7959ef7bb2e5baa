"""Puzzles that differ only in their start or goal are traced once, and rules are never used once out of date."""

from unittest.mock import patch

import attrs
import pytest

import puzzlekit as pk
from puzzlekit.frontends.tracer import finite
from puzzlekit.puzzles import Sliding

from helpers import assert_rules_agree, rules_of


@pytest.fixture
def traced_moves():
    with patch.object(finite, "_trace_move", wraps=finite._trace_move) as spy:
        yield spy


def is_reused(traced_moves, puzzle):
    """Check the rules in every state, and return whether no move was traced."""
    before = traced_moves.call_count
    assert_rules_agree(puzzle)
    return traced_moves.call_count == before


@attrs.define
class Wheels(pk.FinitePuzzle):
    start: tuple = (0, 0)
    goal: tuple = (3, 1)
    steps: list = attrs.Factory(lambda: [1, 2])
    domains = (range(5), range(5))

    def moves(self):
        return range(2)

    def apply(self, state, wheel):
        return {wheel: (state[wheel] + self.steps[wheel]) % 5}


class NearGoal(Wheels):
    def is_goal(self, state):
        return state[0] == self.goal[0]


class AvoidsGoal(Wheels):
    def apply(self, state, wheel):
        return None if state[wheel] == self.goal[wheel] else super().apply(state, wheel)


class Brittle(Wheels):
    def is_goal(self, state):
        return 4 // (state[0] - self.goal[0]) == 1


@pytest.mark.parametrize("family", [Wheels, NearGoal])
def test_other_ends_share_the_rules_and_have_their_own_goals(family, traced_moves):
    puzzles = family(), family(), family(start=(1, 4)), family(goal=(2, 2)), family(steps=[1, 3])
    assert [is_reused(traced_moves, puzzle) for puzzle in puzzles] == [False, True, True, True, False]


def test_moves_that_read_the_goal_are_traced_for_each(traced_moves):
    puzzles = AvoidsGoal(), AvoidsGoal(start=(1, 1)), AvoidsGoal(goal=(2, 2))
    assert [is_reused(traced_moves, puzzle) for puzzle in puzzles] == [False, True, False]


def test_the_faults_of_one_goal_test_are_not_given_to_another(traced_moves):
    assert [rules_of(Brittle(goal=(n, 0))).faults for n in (1, 2)] == [[{0: 1 << 1}], [{0: 1 << 2}]]


def test_a_changed_puzzle_is_traced_again(traced_moves):
    puzzle = Wheels()
    assert not is_reused(traced_moves, puzzle)
    puzzle.steps[1] = 4
    assert not is_reused(traced_moves, puzzle)


def test_moves_that_equal_only_themselves_are_not_shared(traced_moves):
    class Turn:
        def __init__(self, wheel):
            self.wheel = wheel

    class Turning(Wheels):
        def __init__(self):
            super().__init__()
            self.turns = [Turn(0), Turn(1)]

        def moves(self):
            return self.turns

        def apply(self, state, turn):
            return super().apply(state, turn.wheel)

    for puzzle in Turning(), Turning():
        assert {rule.label for rule in rules_of(puzzle).rules} == set(puzzle.turns)


def test_the_catalogues_tiles_are_traced_once_for_all_starts(traced_moves):
    first, second = (Sliding(rows=2, cols=2, start=start) for start in ((1, 2, 0, 3), (0, 2, 1, 3)))
    assert [is_reused(traced_moves, puzzle) for puzzle in (first, second)] == [False, True]


def test_the_fields_of_a_puzzle_that_passes_itself_on_are_compared(traced_moves):
    @attrs.define
    class Handing(pk.FinitePuzzle):
        step: int
        domains = (range(5),)
        start = (0,)
        goal = (3,)

        def moves(self):
            return ["turn"]

        def apply(self, state, move):
            [puzzle] = [self]
            return {0: (state[0] + puzzle.step) % 5}

    assert [is_reused(traced_moves, Handing(step)) for step in (1, 1, 2)] == [False, True, False]
