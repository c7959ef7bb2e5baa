"""Another start or goal, for classes that have no such field."""

import dataclasses
import json
import pickle
import shutil
import sys
from collections import namedtuple
from functools import cached_property
from typing import NamedTuple

import attrs
import cloudpickle
import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import puzzlekit as pk
from puzzlekit.authoring import with_ends
from puzzlekit.cli.loading import load_class

from helpers import ROOT, SMALL, column, reference, small
from strategies import puzzles

KNIGHT = """
import puzzlekit

class Knight(puzzlekit.Puzzle):
    '''A knight crosses a board of 5 by 5.'''
    start, goal = (0, 0), (4, 4)

    def successors(self, at):
        for dr, dc in (1, 2), (2, 1), (-1, 2), (-2, 1), (1, -2), (2, -1), (-1, -2), (-2, -1):
            if 0 <= at[0] + dr < 5 and 0 <= at[1] + dc < 5:
                yield f"{dr:+}{dc:+}", (at[0] + dr, at[1] + dc)
"""


class Line(pk.Puzzle):
    """Each of its hints is wrong for other ends."""

    start, goal = 0, 50

    def successors(self, state):
        return [(step, state + step) for step in (-1, 1, 3) if 0 <= state + step <= 9]

    def heuristic(self, state):
        return 100 * (state == 3)

    def why_unsolvable(self):
        return "50 is off the line."

    @property
    def solvers(self):
        return {"own": pk.Solver(lambda: [1] * 50, proved=True)}


@pytest.fixture
def knight(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "knight.py").write_text(KNIGHT)
    return "knight.py"


def test_hints_for_the_classs_own_instance_are_not_trusted():
    assert pk.distance(Line()).rests_on == ("why_unsolvable",)
    for options in {}, {"algorithm": "astar"}, {"algorithm": "idastar"}:
        found = pk.solve(Line(), goal=6, **options)
        assert (list(found.moves), found.optimal, found.rests_on) == ([3, 3], True, ())
    assert pk.distance(Line(), start=4).rests_on == ()
    with pytest.raises(pk.PuzzleError, match="fails"):
        pk.solve(Line(), goal=6, solver="own")


def test_a_field_keeps_the_hints():
    @dataclasses.dataclass(frozen=True)
    class Fielded(Line):
        start: int = 0

    assert pk.distance(Fielded(), start=4).rests_on == ("why_unsolvable",)
    assert pk.distance(Fielded(), start=4, goal=7).distance == 1


@pytest.mark.parametrize("engine", ["python", "compiled"])
@settings(max_examples=settings.default.max_examples // 3)
@given(puzzle=puzzles, picks=st.tuples(st.integers(0, 999), st.integers(0, 999)))
def test_other_ends_match_networkx(engine, puzzle, picks):
    graph = reference(puzzle)[0]
    start, goal = (list(graph)[pick % len(graph)] for pick in picks)
    expected = nx.shortest_path_length(graph, start).get(goal)
    assert pk.distance(puzzle, start=start, goal=goal, engine=engine).distance == expected


@pytest.mark.parametrize("line", SMALL)
def test_the_catalogue_takes_any_reachable_ends_as_states_and_as_text(line):
    graph = reference(puzzle := small(line))[0]
    start, goal = list(graph)[len(graph) // 2], list(graph)[-1]
    expected = nx.shortest_path_length(graph, start).get(goal)
    assert pk.distance(puzzle, start=start, goal=goal, engine="python").distance == expected
    texts = {"start": puzzle.format_state(start), "goal": puzzle.format_state(goal)}
    assert pk.distance(puzzle, **texts, engine="python").distance == expected


class Place(NamedTuple):
    row: int
    keys: frozenset


@attrs.frozen
class Keys(pk.Puzzle):
    start = Place(0, frozenset())

    def is_goal(self, state):
        return state.row == 3

    def successors(self, state):
        if state.row < 3:
            yield "go", state._replace(row=state.row + 1)
            yield "take", state._replace(keys=state.keys | {state.row})


@pytest.mark.parametrize(
    "goal", ["(2, {0, 1})", "[2, [0, 1]]", "2, frozenset({1, 0})", "Place(row=2, keys=frozenset({0, 1}))", [2, {0, 1}]]
)
def test_a_state_is_read_as_people_write_it(goal):
    assert pk.distance(Keys(), goal=goal).distance == 4


@pytest.mark.parametrize("start", ["nowhere", "7", 7, "(1, {2}", "1, {2}, 3"])
def test_a_value_that_is_no_state_is_refused_with_an_example(start):
    with pytest.raises(pk.UsageError, match=r"is no state of Keys\..*Place\(row=0"):
        pk.distance(Keys(), start=start)


def test_what_the_puzzle_had_cached_is_computed_again_and_the_original_is_unchanged():
    class Pruned(pk.Puzzle):
        def __init__(self):
            self.start, self.goal = 0, 2

        @cached_property
        def last(self):
            return self.goal

        def successors(self, state):
            return [("up", state + 1)] * (state < self.last)

    assert pk.distance(puzzle := Pruned()).distance == 2
    assert (pk.distance(puzzle, goal=5).distance, pk.distance(puzzle).distance, puzzle.goal) == (5, 2, 2)


def test_a_proved_solver_that_the_puzzle_had_cached_is_not_trusted():
    class Cached(Line):
        solvers = cached_property(Line.solvers.fget)

    puzzle = Cached()
    assert puzzle.solvers["own"].proved
    once = with_ends(puzzle, goal=6)
    assert not once.solvers["own"].proved
    assert not with_ends(once, start=1).solvers["own"].proved


@attrs.frozen(cache_hash=True)
class Slotted(Line):
    size: int


class TupleBased(namedtuple("Size", "size"), Line):
    pass


class DictBased(Line, dict):
    size = property(lambda self: self["size"])

    def __init__(self, size):
        self["size"] = size


class Restored(Line):
    def __getstate__(self):
        return {"size": 7}


@pytest.mark.parametrize("puzzle", [Slotted(7), TupleBased(7), DictBased(size=7), Restored()], ids=type)
def test_a_copy_with_other_ends_keeps_its_data_wherever_the_class_stores_it(puzzle):
    variant = with_ends(puzzle, goal=6)
    for copy in variant, pickle.loads(cloudpickle.dumps(variant)):
        assert (copy.size, copy.goal, pk.distance(copy).distance) == (7, 6, 2)
    assert isinstance(variant, type(puzzle))
    assert puzzle.goal == 50


def test_no_puzzle_has_its_class_replaced():
    class Fixed(Line):
        __class__ = property(type)  # which makes an assignment raise

    assert pk.distance(Fixed(), goal=6).distance == 2
    assert pk.explore(Fixed(), invariant=lambda state: state != 6).violation["length"] == 2


def test_an_invariant_is_checked_with_the_capacities_and_hooks_of_rods(engine):
    class Narrow(pk.Rods):
        start, goal = {"a": [3, 2, 1], "b": [], "c": []}, {"c": [3, 2, 1]}
        capacities = property(lambda self: {"b": 1})

        def can_stack(self, upper, lower):
            return upper < lower

    assert pk.explore(Narrow(), invariant=lambda state: len(state["b"]) < 2, engine=engine).invariant_holds
    assert pk.explore(Narrow(), invariant=lambda state: state["c"] != (1, 2), engine=engine).invariant_holds
    assert pk.explore(Narrow(), invariant=lambda state: state["c"] != (2, 1), engine=engine).violation["length"] == 3


def test_a_users_class_still_compiles():
    puzzle = small(f"{ROOT}/benchmarks/zoo/checker_jumping.py:Frogs n=3")
    graph = reference(puzzle)[0]
    found = pk.solve(puzzle, start=(start := list(graph)[3]), goal=(goal := list(graph)[-1]), engine="compiled")
    assert found.distance == nx.shortest_path_length(graph, start).get(goal)


def test_every_verb_takes_other_ends(cli, knight, tmp_path):
    ends = f"{knight} start=0,0 goal=2,4"
    (tmp_path / "moves.txt").write_text(cli(f"solve {ends}").out)
    assert cli(f"distance {ends}").out == "2\n"
    assert cli(f"verify {ends} --moves moves.txt").status == 0
    assert cli(f"explore {knight} start=2,2 --json").json["layers"][1] == 8
    assert cli(f"show {ends} -o x.svg").status == cli(f"export {ends} -o x.json").status == 0
    assert [node["label"] for node in json.loads((tmp_path / "x.json").read_text())["nodes"] if node["goal"]] == [
        "(2, 4)"
    ]


def test_a_sample_of_a_users_class_can_be_graded(cli, knight, tmp_path):
    (row,) = cli(f"sample {knight} goal=2,4 --distance 1 --json").json["instances"]
    row["answer"] = cli("solve", knight, *(f"{key}={value}" for key, value in row["params"].items())).out
    (tmp_path / "rows.jsonl").write_text(json.dumps(row))
    (result,) = cli(f"grade rows.jsonl --puzzle {knight} --json").json["results"]
    assert (result["verdict"], result["length"]) == ("optimal", 1)


def test_a_goal_of_another_length_gets_a_warning(cli, knight):
    assert "length 3, but the states near the start have 2" in cli(f"distance {knight} goal=1,2,3").err
    assert cli(f"distance {knight} goal=1,2").err == ""


def test_a_grader_takes_other_ends():
    assert pk.Grader(Line(), start=2, goal=8).judge([3, 3]).verdict == "optimal"


def test_a_store_and_a_certificate_tell_ends_apart(tmp_path):
    for goal, expected in (6, 2), (9, 3):
        swept = pk.sweep(lambda goal=goal: with_ends(Line(), goal=goal), store=tmp_path / "runs.db")
        assert column(swept, "distance") == [expected]
    assert column(pk.sweep(Line, goal="1..4"), "distance") == [1, 2, 1, 2]

    class Words(pk.Rods):
        start, goal = [["a", "b"], [], []], [[], [], ["a", "b"]]

    pk.distance(Words(), goal="-/b a/-", certificate=(file := tmp_path / "proof.json"))
    assert (pk.check(file, Words(), goal="-/b a/-").valid, pk.check(file, Words()).valid) == (True, False)


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="a hash of 3.11's bytecode")
def test_a_search_that_release_0_3_0_saved_with_another_start_resumes(tmp_path):
    grid = load_class(f"{ROOT}/tests/stored/before-0.3/old_puzzles.py:Grid")()
    folder = shutil.copytree(ROOT / "tests/stored/grid-other-start", tmp_path / "saved")
    with pytest.raises(pk.UsageError):
        pk.explore(grid, start=(2, 2), checkpoint=folder)
    found = pk.explore(grid, start=(1, 1), checkpoint=folder)
    assert (found.states, len(found.notes)) == (49, 1)
