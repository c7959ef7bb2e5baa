"""Moves that are equal, but of different types."""

from enum import IntEnum
from typing import NamedTuple

import attrs
import pytest

import puzzlekit as pk
from puzzlekit.cli.output import move_texts
from puzzlekit.puzzles import Hanoi

from helpers import finite


class Up(NamedTuple):
    dial: int


class Down(NamedTuple):
    dial: int


@attrs.frozen
class Act:
    what: object


TWINS = [
    (Up(0), Down(0)),
    (Up(0), (0,)),
    (True, 1),
    (IntEnum("Turn", "UP").UP, IntEnum("Slip", "DOWN").DOWN),
    ((Up(0), 1), (Down(0), 1)),
    (Act(Up(0)), Act(Down(0))),
    (frozenset([Up(0)]), frozenset([Down(0)])),
]
twins = pytest.mark.parametrize(("up", "down"), TWINS, ids=repr)


def lock(up, down, goal):
    return finite([range(10)], [down, up], lambda s, m: {0: (s[0] + (1 if m is up else -1)) % 10}, goal=(goal,))


def plain(successors, **members):
    members |= {"start": 0, "goal": 2, "successors": staticmethod(successors)}
    return type("Plain", (pk.Puzzle,), members)()


@twins
def test_each_of_two_equal_moves_is_played_as_itself(up, down):
    turning = plain(lambda s: [(down, (s - 1) % 10), (up, (s + 1) % 10)])
    for puzzle in lock(up, down, 2), turning:
        assert [pk.verify(puzzle, [move, move]).verdict for move in (up, down)] == ["optimal", "incomplete"]


def test_every_engine_tells_equal_moves_apart(engine):
    for goal, kind in (2, Up), (8, Down):
        assert list(map(type, pk.solve(lock(Up(0), Down(0), goal), engine=engine).moves)) == [kind] * 2


@twins
def test_each_of_two_equal_moves_prints_as_itself(up, down):
    puzzle = plain(tuple, format_move=lambda self, move: repr(move))
    assert [text for texts in move_texts(puzzle, [up, down, up]) for text in texts] == list(map(repr, [up, down, up]))


@twins
def test_each_of_two_equal_moves_counts_as_a_solution(up, down):
    assert pk.distances(plain(lambda s: [(up, 2), (down, 2), (up, 2)])).count() == 2


def test_a_move_is_illegal_where_only_an_equal_move_of_another_type_is_offered():
    rooms = plain(lambda s: [(Up(0), 1)] if s == 0 else [(Down(0), 2)])
    assert pk.verify(rooms, [Up(0), Down(0)]).verdict == "optimal"
    assert pk.verify(rooms, [Down(0), Down(0)]).first_error == 1


def test_a_bare_tuple_stands_for_the_one_move_that_it_equals_and_costs_as_much():
    toll = plain(lambda s: [(Up(0), 2)], cost=lambda self, state, move: 5 if isinstance(move, Up) else 1)
    assert (pk.verify(toll, [(0,)]).verdict, pk.verify(toll, [(0,)]).cost) == ("optimal", 5)
    assert pk.verify(Hanoi(1), [(1, "A", "C")]).verdict == "optimal"
    assert pk.verify(lock(Up(0), Down(0), 1), [(0,)]).verdict == "illegal"
