"""A mistake in a user's class gets an error that names it."""

import itertools
import random

import pytest

import puzzlekit as pk

from helpers import Arcs, Tolls, finite


def plain(start, successors, goal=None):
    members = {"start": start, "is_goal": lambda self, s: s == goal, "successors": staticmethod(successors)}
    return type("Mine", (pk.Puzzle,), members)()


class Box:
    def __init__(self, value):
        self.value = value


class HashableBox(Box):
    def __eq__(self, other):
        return isinstance(other, Box) and self.value == other.value

    def __hash__(self):
        return hash(self.value)


def mutate(box):
    box.value += 1
    yield "bump", box


def rods(**members):
    defaults = {"start": [[2, 1], []], "goal": [[], [2, 1]], "can_stack": lambda self, upper, lower: upper < lower}
    return type("Mine", (pk.Rods,), defaults | members)()


def counting_apply():
    calls = itertools.count()
    return lambda state, _: {0: next(calls) % 3}


MISTAKES = [
    (lambda: plain([[1], []], lambda s: []), "not hashable"),
    (lambda: plain(0, lambda s: [("m", s + 1 if s < 500 else [s])]), "not hashable"),
    (lambda: plain(Box(0), lambda s: [("m", Box(s.value))]), "no __eq__"),
    (lambda: plain(0, lambda s: [("m", (Box(1), 2))]), "no __eq__"),
    (lambda: plain(HashableBox(0), mutate), "mutated"),
    (lambda: plain(0, lambda s: [s + 1]), r"\(move, next_state\)"),
    (lambda: plain(0, lambda s: [("m", random.random())]), "not deterministic"),
    (lambda: type("Mine", (pk.Puzzle,), {"goal": 1})(), "needs a field or property 'start'"),
    (lambda: type("Mine", (pk.Puzzle,), {"goal": 1, "start": lambda self: 0})(), "@property"),
    (lambda: finite([range(3)], [0], counting_apply()), "apply is not deterministic"),
    (lambda: finite([range(3)], [0], lambda s, _: {0: s[0] + 5}), "outside its domain"),
    (lambda: finite([range(3)], [0], lambda s, _: None, start=(9,)), "start of Made sets variable 0 to 9"),
    (lambda: finite([range(3)], [0], lambda s, _: None, goal=(0, 0)), "tuple of 1 values"),
    (lambda: finite([range(3)], [0], lambda s, _: {-1: 1}), "numbered from 0 to 0"),
    (lambda: finite([range(3)], [0], lambda s, _: (1,)), "Return a dict"),
    (lambda: finite([(1, True)], [0], lambda s, _: None), "equal values"),
    (lambda: rods(start=[[1, 2], []]), "breaks the stacking rule"),
    (lambda: rods(start=[[[2]], []]), "not hashable"),
    (lambda: rods(goal=[[], [3, 1]]), "other items"),
    (lambda: rods(goal={"Z": [2, 1]}), "rods A, B"),
    (lambda: rods(capacities=1), "which holds 1"),
    (lambda: rods(capacities=[2]), "capacities"),
    (lambda: Tolls((("S", "G", -1),)), "0 or more"),
]


@pytest.mark.parametrize(("make", "message"), MISTAKES)
@pytest.mark.parametrize("name", ["auto", "graph"])
def test_the_error_names_the_mistake(make, message, name):
    with pytest.raises(pk.PuzzleError, match=message):
        pk.distance(make(), engine=name, max_seconds=10)


def test_a_bad_value_far_from_the_start_is_reported_by_every_engine(engine):
    puzzle = finite([range(300), range(2)], [0], lambda s, _: {0: s[0] + 1})
    for verb in pk.distance, pk.explore, pk.distances:
        with pytest.raises(pk.PuzzleError, match="sets variable 0 to 300"):
            verb(puzzle, engine=engine)


def test_an_error_in_states_that_cannot_be_reached_is_no_mistake(engine):
    puzzle = finite([range(3)] * 2, [0], lambda s, _: {s.index(0): 1, 1 - s.index(0): 0}, start=(0, 1), goal=(1, 0))
    assert pk.distance(puzzle, engine=engine).distance == 1


def test_a_loose_start_may_be_allowed(engine):
    assert pk.distance(rods(start=[[1, 2], []], loose_start=True), engine=engine).distance == 2


def test_a_puzzle_that_was_changed_gets_fresh_answers(engine):
    puzzle = finite([range(5)], [0], lambda s, _: {0: min(s[0] + 1, 4)})
    assert pk.distance(puzzle, engine=engine).distance == 4
    puzzle.goal = (2,)
    assert pk.distance(puzzle, engine=engine).distance == 2


def test_a_class_is_not_a_puzzle():
    with pytest.raises(pk.UsageError, match="Call the class"):
        pk.solve(Arcs)


def test_a_misspelt_option_gets_a_suggestion():
    with pytest.raises(pk.UsageError, match="Did you mean 'max_seconds'"):
        pk.solve(Arcs(()), max_second=1)
