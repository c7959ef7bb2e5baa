"""A state class whose `__eq__` is looser than its `__hash__` gets the right answer, or an error that names it."""

from typing import NamedTuple

import pytest

import puzzlekit as pk

from helpers import finite, played, rules_of

SIDE = 6


class Spot:
    """Works in every set and dict, as its hash is a full code."""

    def __init__(self, x, y):
        self.x, self.y = x, y

    def __hash__(self):
        return self.x * 1000 + self.y

    def __eq__(self, other):
        return isinstance(other, Spot)


class Column(NamedTuple):
    x: int
    y: int

    def __hash__(self):
        return self.x * 1000 + self.y

    def __eq__(self, other):
        return self.x == other.x


class Unrelated(Spot):
    __hash__ = object.__hash__


class Walk(pk.Puzzle):
    def __init__(self, kind):
        self.start = kind(0, 0)

    def is_goal(self, spot):
        return spot.x == spot.y == SIDE - 1

    def successors(self, spot):
        for dx, dy in (-1, 0), (1, 0), (0, -1), (0, 1):
            if 0 <= spot.x + dx < SIDE and 0 <= spot.y + dy < SIDE:
                yield (dx, dy), type(spot)(spot.x + dx, spot.y + dy)


class Uphill(Walk):
    def cost(self, spot, move):
        return 2 + move[1]


class NamedByTarget(Walk):
    def successors(self, spot):
        return [(after, after) for _, after in super().successors(spot)]


@pytest.mark.parametrize("engine", ["auto", "python", "graph"])
@pytest.mark.parametrize("kind", [Spot, Column])
@pytest.mark.parametrize(("walk", "minimum"), [(Walk, 10), (Uphill, 25)])
def test_states_are_told_apart_as_a_dict_would(walk, minimum, kind, engine):
    puzzle = walk(kind)
    found = pk.solve(puzzle, engine=engine)
    assert found.distance == minimum
    assert puzzle.is_goal(played(puzzle, found.moves))


def test_rules_tell_loosely_equal_values_apart(engine):
    spots = [Spot(0, y) for y in range(5)]
    puzzle = finite(
        [spots] * 2, [0, 1], lambda s, i: {i: spots[(s[i].y + 1) % 5]}, is_goal=lambda s: s[0].y == 3 and s[1].y == 4
    )
    assert sorted(pk.solve(puzzle, engine=engine).moves) == [0, 0, 0, 1, 1, 1, 1]


@pytest.mark.parametrize("kind", [Spot, Column])
def test_a_goal_that_other_states_would_equal_is_refused(kind):
    with pytest.raises(pk.PuzzleError, match=f"{kind.__name__}.__eq__"):
        pk.distance(Walk(kind), goal=kind(3, 3))


def test_moves_that_a_replay_cannot_tell_apart_are_refused():
    with pytest.raises(pk.PuzzleError, match=r"Spot\.__eq__"):
        pk.solve(NamedByTarget(Spot))


def test_a_hash_by_address_is_named():
    with pytest.raises(pk.PuzzleError, match=r"Unrelated\.__hash__"):
        pk.distance(Walk(Unrelated))


def test_traced_goals_are_all_the_states_that_equal_the_goal():
    columns = [Column(0, 0), Column(1, 0), Column(2, 0), Column(1, 1)]
    assert rules_of(finite([columns], [0], lambda s, _: None)).goals == [{0: 0b1010}]
