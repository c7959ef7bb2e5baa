"""A puzzle needs a goal only for the verbs that use one."""

import json

import pytest

import puzzlekit
from puzzlekit import FinitePuzzle, Puzzle, PuzzleError, Rods, from_functions
from puzzlekit.testing import check_puzzle


class Clock(Puzzle):
    start = 0

    def successors(self, hour):
        yield "tick", (hour + 1) % 8


class Switches(FinitePuzzle):
    domains = [(0, 1)] * 3
    start = (0, 0, 0)

    def moves(self):
        return range(3)

    def apply(self, state, switch):
        return {switch: 1 - state[switch]}


class Pegs(Rods):
    start = ((2, 1), (), ())

    def can_stack(self, upper, lower):
        return upper < lower


PUZZLES = [Clock(), Switches(), Pegs(), from_functions([0], lambda row: [[(row[0] + 1) % 8]], key=tuple)]


@pytest.mark.parametrize(("puzzle", "layers"), [(Switches(), [1, 3, 3, 1]), (Pegs(), [1, 2, 2, 4])])
def test_every_engine_explores_rules(puzzle, layers, engine):
    assert puzzlekit.explore(puzzle, engine=engine).layers == layers


@pytest.mark.parametrize("name", ["graph", "python", "compiled"])
def test_a_plain_class_is_explored(name):
    assert puzzlekit.explore(Clock(), engine=name).layers == [1] * 8


@pytest.mark.parametrize("puzzle", PUZZLES)
def test_the_verbs_about_the_whole_space_need_none(puzzle, tmp_path):
    explored = puzzlekit.explore(puzzle, all_pairs=True, invariant=lambda state: True, checkpoint=tmp_path / "saved")
    assert (explored.invariant_holds, len(explored.eccentricities)) == (True, explored.states)
    assert puzzlekit.explore(puzzle, invariant=lambda state: state == puzzle.start).violation["length"] == 1
    assert [goal for _, goal in puzzlekit.graph(puzzle).nodes(data="goal")] == [False] * explored.states
    puzzlekit.export(puzzle, output=tmp_path / "graph.json")
    assert len(json.loads((tmp_path / "graph.json").read_text())["nodes"]) == explored.states
    assert puzzlekit.show(puzzle, graph=True, output=tmp_path / "graph.svg").outcome == "complete"
    check_puzzle(puzzle, examples=2)


@pytest.mark.parametrize("puzzle", PUZZLES)
def test_the_other_verbs_say_that_they_need_one(puzzle, tmp_path):
    for verb in (
        puzzlekit.solve,
        puzzlekit.distance,
        puzzlekit.distances,
        puzzlekit.show,
        lambda puzzle: puzzlekit.distance(puzzle, certificate=tmp_path / "proof.json"),
        lambda puzzle: puzzlekit.verify(puzzle, "There is no solution."),
        lambda puzzle: puzzlekit.Grader(puzzle).judge("There is no solution."),
        lambda puzzle: puzzlekit.sample(puzzle, distance=1),
        lambda puzzle: puzzlekit.export(puzzle, output=tmp_path / "task.pddl"),
    ):
        with pytest.raises(PuzzleError, match=r"needs a field or property 'goal'|has no goal"):
            verb(puzzle)


def test_a_goal_may_be_given_with_the_call():
    goals = [5, (1, 1, 0), {"C": [2, 1]}, [5]]
    found = [puzzlekit.distance(puzzle, goal=goal).distance for puzzle, goal in zip(PUZZLES, goals, strict=True)]
    assert found == [5, 2, 3, 5]


def test_a_sweep_counts_states_and_reports_the_missing_goal():
    (counted,) = puzzlekit.sweep(Clock, measure="states", workers=1).rows
    (solved,) = puzzlekit.sweep(Clock, workers=1).rows
    assert (counted["states"], solved["status"]) == (8, "error")


class Row(Switches):
    def __init__(self, n):
        self.n, self.domains, self.start = n, [(0, 1)] * n, (0,) * n

    def moves(self):
        return range(self.n)


def test_a_theorem_about_the_states_needs_none(tmp_path):
    theorem = puzzlekit.prove(Row, measure="states", certificate=tmp_path / "states.json")
    assert (theorem.status, theorem.formula) == ("proved", "2**n")
    assert puzzlekit.check(tmp_path / "states.json", Row).valid
    with pytest.raises(PuzzleError, match="needs a field or property 'goal'"):
        puzzlekit.prove(Row)
