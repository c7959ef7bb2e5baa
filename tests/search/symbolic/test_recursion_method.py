"""Recursion on the largest piece as a search, and the lazy sequence of the farthest states."""

import pickle
from random import Random

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from richer_families import HeavyMagnets, Shortcut, Sierpinski, Squares, Tenths, Weighted

import puzzlekit as pk
from puzzlekit.puzzles import Hanoi, Magnetic

from helpers import at_least, played, reference
from strategies import rod_puzzles, weighted_puzzles


def assert_agrees(puzzle):
    minimum = reference(puzzle)[1].get(pk.authoring.as_state(puzzle, puzzle.start))
    found = pk.solve(puzzle, algorithm="recursion")
    assert found.distance == pytest.approx(minimum)
    if minimum is not None:
        moves = list(found.moves)
        assert (len(moves), bool(puzzle.is_goal(played(puzzle, moves)))) == (found.length, True)


@at_least(25)
@given(weighted_puzzles | rod_puzzles())
def test_recursion_matches_networkx_with_costs_and_on_rods(puzzle):
    try:
        assert_agrees(puzzle)
    except pk.EngineDeclined:
        reject()


@pytest.mark.long
@settings(max_examples=60)
@given(st.sampled_from([Weighted, Squares, Tenths, Magnetic, HeavyMagnets, Shortcut, Sierpinski]), st.data())
def test_recursion_matches_networkx_between_any_two_states(family, data):
    states = list(reference(family(4))[0])
    start, goal = (data.draw(st.sampled_from(states)) for _ in range(2))
    assert_agrees(pk.authoring.with_ends(family(4), start, goal))


def test_two_random_states_of_two_hundred_disks_get_the_distance_of_the_closed_form():
    random = Random(0)
    puzzle = Hanoi(start="".join(random.choices("ABC", k=200)), goal="".join(random.choices("ABC", k=200)))
    assert pk.distance(puzzle, algorithm="recursion").distance == puzzle.solvers["recursive"].length


@pytest.mark.long
def test_auto_finds_the_recursion_where_the_diagram_of_distances_is_huge():
    goal = "".join(Random(0).choices("ABC", k=200))
    assert pk.distance(Hanoi(goal=goal, routes="AB+AC+BA+BC+CB"), max_seconds=60).algorithm == "recursion"


def test_recursion_declines_four_pegs():
    with pytest.raises(pk.EngineDeclined, match="too many arrangements"):
        pk.distance(Hanoi(12, pegs=4), algorithm="recursion")


def test_the_farthest_states_come_lazily():
    table = pk.distances(Hanoi(70))
    hardest = table.farthest()
    assert (hardest.size, bool(hardest), len(hardest[5:8])) == (2**70, True, 3)
    assert {table[hardest[index]] for index in (0, 2**69 + 12345, -1)} == {2**70 - 1}
    assert (hardest[2**65] in hardest, Hanoi(70).goal in hardest, "no state" in hardest) == (True, False, False)
    with pytest.raises(OverflowError, match="Use its size"):
        len(hardest)
    with pytest.raises(IndexError):
        hardest[2**70]


@pytest.mark.parametrize("engine", ["symbolic", "python"])
def test_the_farthest_states_equal_their_list(engine):
    hardest = pk.distances(Hanoi(3), engine=engine).farthest()
    listed = list(hardest)
    assert hardest == listed == pickle.loads(pickle.dumps(hardest))
    assert (hardest != listed[1:], len(set(listed)), list(reversed(hardest))) == (True, 8, listed[::-1])
