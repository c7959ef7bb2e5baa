"""What a plain class gains by its rules, through the verbs that users call."""

import shutil

import pytest

import puzzlekit as pk
from puzzlekit.cli.loading import load_class
from puzzlekit.puzzles import Rushhour

from helpers import ROOT, played, zoo

ZOO = ROOT / "benchmarks/zoo"
STORED = ROOT / "tests/stored"
Rings = load_class(f"{ZOO}/first_drafts.py:Rings")
Tower = load_class(f"{ZOO}/first_drafts.py:Tower")
NOISY = """\
import puzzlekit

class Noisy(puzzlekit.Puzzle):
    def __init__(self, n=3):
        self.n, self.start, self.goal = n, (0,) * n, (1,) * n

    def successors(self, row):
        for place in range(self.n):
            self.last = place
            yield place, (*row[:place], 1, *row[place + self.last - place + 1 :])
"""


def test_a_deep_space_is_answered_by_a_diagram():
    found = pk.distance(Rings(100))
    assert (found.distance, found.engine) == (2**101 // 3, "symbolic")
    assert "Rings gets 100 rules on 100 variables." in found.explanation


@pytest.mark.parametrize("algorithm", ["bidirectional", "idastar", "astar", "bfhs"])
def test_a_search_on_rules_gives_the_moves_of_the_class(algorithm):
    puzzle = zoo("plain_pieces:Pancakes n=7")
    solution = pk.solve(puzzle, engine="compiled", algorithm=algorithm)
    assert played(puzzle, solution.moves) == puzzle.goal
    assert solution.length == pk.distance(puzzle, engine="graph").distance


@pytest.mark.long
@pytest.mark.parametrize(
    ("line", "minimum"), [("first_drafts:Slide", 57), ("plain_families:Star n=16", 480), ("plain_pieces:Pancakes", 27)]
)
def test_auto_solves_what_the_code_alone_could_not(line, minimum):
    assert pk.distance(zoo(line), max_seconds=120).distance == minimum


def test_a_table_from_rules_answers_for_a_state_outside_them():
    table = pk.distances(Tower(4), engine="symbolic")
    assert table[(4,), (3, 2, 1), ()] == 8
    assert dict(table.items()) == dict(pk.distances(Tower(4), engine="graph").items())
    assert table[(4, 3, 1, 2), (), ()] == pk.distances(Tower(4), engine="graph")[(4, 3, 1, 2), (), ()] is not None
    with pytest.raises(pk.UsageError, match="no state of Tower"):
        table[(9,), (), ()]


def test_a_table_too_large_to_list_refuses_a_state_outside_its_rules():
    table = pk.distances(Rings(80))
    assert table["0" * 79 + "1"] == 2**80 - 1
    with pytest.raises(pk.UsageError, match="unlike the states that the start can reach"):
        table["2" * 80]


def test_a_certificate_is_tied_to_the_class(tmp_path):
    assert pk.distance(Tower(12), certificate=tmp_path / "proof").certified
    assert pk.check(tmp_path / "proof", Tower(12)).valid
    assert not pk.check(tmp_path / "proof", Tower(11)).valid


@pytest.mark.parametrize(
    ("name", "puzzle"),
    [
        ("tower", Tower(5)),
        ("rings", Rings(6)),
        ("pegs", zoo("peg_solitaire:Pegs")),
        ("sokoban", zoo("sokoban:Sokoban")),
    ],
)
def test_a_stored_certificate_still_fits_the_shape_of_its_class(name, puzzle):
    assert pk.check(STORED / f"plain-classes/{name}.v2.json", puzzle).valid


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("first_drafts.py:Rings", "floor(2**(n+1)/3)"),
        pytest.param("first_drafts.py:Tower", "2**n - 1", marks=pytest.mark.long),
        pytest.param("hanoi_stacks.py:Stacks", "2**n - 1", marks=pytest.mark.long),
        pytest.param("plain_families.py:Elephants", "2**(n+2) - 2*n - 4", marks=pytest.mark.long),
    ],
)
def test_a_family_is_proved_and_solved(name, formula, tmp_path):
    family = load_class(f"{ZOO}/{name}")
    theorem = pk.prove(family, certificate=tmp_path / "proof")
    assert (theorem.status, theorem.formula) == ("proved", formula)
    assert pk.check(tmp_path / "proof", family).valid
    puzzle = family(7)
    solution = pk.solve(puzzle, solver="derived")
    assert puzzle.is_goal(played(puzzle, solution.moves))
    assert solution.length == pk.distance(puzzle, engine="graph").distance


class RingsWithAShortcut(Rings):
    def successors(self, rings):
        yield from super().successors(rings)
        if self.n >= 40:
            yield "cheat", self.goal


@pytest.mark.long
def test_a_family_that_changes_at_a_large_size_is_not_proved():
    theorem = pk.prove(RingsWithAShortcut, max_seconds=4)
    assert theorem.status != "proved"
    assert "40" in theorem.reason


@pytest.mark.parametrize("command", ["distance --explain", "prove --max-seconds 1", "derive --max-seconds 1"])
def test_the_line_that_stopped_the_tracer_is_named(command, cli, tmp_path):
    (tmp_path / "noisy.py").write_text(NOISY)
    outcome = cli(command, tmp_path / "noisy.py")
    assert "noisy.py, line 9" in outcome.out + outcome.err


def test_an_exported_plan_is_read_as_the_moves_of_the_class(tmp_path):
    pk.export(Rings(2), output=tmp_path / "rings.pddl")
    actions = [line.split()[1] for line in (tmp_path / "rings.pddl").read_text().splitlines() if "(:action" in line]
    verdicts = {pk.verify(Rings(2), f"({first})\n({second})").verdict for first in actions for second in actions}
    assert "optimal" in verdicts and "illegal" in verdicts


@pytest.mark.parametrize("engine", ["python", "compiled"])
def test_a_saved_search_goes_on(engine, tmp_path):
    assert pk.explore(Tower(6), max_depth=5, engine=engine, checkpoint=tmp_path).limit == "depth"
    found = pk.explore(Tower(6), engine=engine, checkpoint=tmp_path)
    assert found.states == 3**6 and "went on from" in found.notes[0]


def test_what_was_stored_for_an_earlier_rush_hour_class_still_serves(tmp_path):
    puzzle = Rushhour(start="..B.....B.CCAAB..D.....D..EE.D......")
    assert pk.check(STORED / "rushhour/minimum.v2.json", puzzle).valid
    for place in "checkpoint", "disk":
        folder = shutil.copytree(STORED / "rushhour" / place, tmp_path / place)
        found = pk.explore(puzzle, **{place: folder})
        assert found.layers == pk.explore(puzzle, engine="graph").layers and "went on from" in found.notes[0]
