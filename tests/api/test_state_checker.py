"""A table of distances tells a dead end from a value that is not a state."""

import pytest

import puzzlekit as pk
from puzzlekit.puzzles import Hanoi, Magnetic, Pancake, River, Sliding


class Slope(pk.Puzzle):
    """Moves go right or down, so all below the goal's row are dead ends."""

    start, goal = (0, 1), (1, 2)

    def successors(self, state):
        row, column = state
        return [(cell, cell) for cell in [(row + 1, column), (row, column + 1)] if max(cell) < 3]


@pytest.mark.parametrize("name", ["graph", "python", "auto"])
def test_a_plain_puzzle_refuses_values_unlike_its_states(name):
    table = pk.distances(Slope(), engine=name)
    assert [table[state] for state in [(2, 1), (2, 0), (0, 0), "(1, 1)"]] == [None, None, 3, 1]
    for value in 7, None, (9, 9), (0, 1, 2), ("a", "b"), [0, 1], "nonsense":
        for ask in table.distance, table.best_moves, table.count, table.is_unique:
            with pytest.raises(pk.UsageError):
                ask(value)


def test_the_catalogue_refuses_what_is_no_state(engine):
    non_states = {Pancake(3): (1, 1, 2), Hanoi(2): [[2], [3], []], Magnetic(1): [["odd"], [], []]}
    for puzzle, value in non_states.items():
        with pytest.raises(pk.UsageError):
            pk.distances(puzzle, engine=engine)[value]
    assert pk.distances(Sliding(2, 2), engine=engine)[2, 1, 3, 0] is None


def test_a_river_refuses_a_state_with_an_unknown_person():
    with pytest.raises(pk.UsageError, match="no state of River"):
        pk.distances(River(2))[("nobody",), True]
