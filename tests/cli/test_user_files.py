"""A file on the command line may hold a class, a puzzle that is already made, or a function that makes one."""

import json

import pytest

HOPS = '''
import puzzlekit

def hops(n):
    """Hop by 1 or by 4."""
    return [after for after in (n + 1, n + 4) if after < 30]
'''
INSTANCE = "puzzle = puzzlekit.from_functions(0, hops, 9)\n"
FUNCTION = "def make(n: int = 9):\n    return puzzlekit.from_functions(0, hops, n)\n"
CLASS = """
class Line(puzzlekit.Puzzle):
    start = 0
    def __init__(self, n=2):
        self.goal = n
    def successors(self, n):
        yield "on", n + 1
"""


@pytest.fixture
def written(tmp_path):
    def write(*parts):
        (tmp_path / "hops.py").write_text("".join([HOPS, *parts]))
        return tmp_path / "hops.py"

    return write


@pytest.mark.parametrize(
    ("parts", "distance"),
    [
        ([INSTANCE], 3),
        ([INSTANCE, "alias = puzzle\n"], 3),
        ([FUNCTION], 3),
        ([FUNCTION, "def main():\n    print(puzzlekit.solve(puzzlekit.from_functions(0, hops, 1)))\n"], 3),
        ([FUNCTION, "small = make(4)\n"], 1),
        ([CLASS, "long = Line(7)\n"], 2),
        (["from puzzlekit.puzzles import Hanoi\ndef tower():\n    return Hanoi(3)\n"], 7),
    ],
)
def test_a_file_with_one_puzzle_needs_no_name(cli, written, parts, distance):
    assert cli("distance", written(*parts)).out == f"{distance}\n"


def test_a_name_may_be_an_instance_or_a_function_with_parameters(cli, written):
    file = written(INSTANCE, FUNCTION, CLASS, "long = Line(7)\n")
    assert cli("distance", f"{file}:long").out == "7\n"
    assert cli("distance", f"{file}:long", "start=3").out == "4\n"
    assert cli("solve", f"{file}:puzzle", "start=1").out == "5\n9\n"
    assert cli("distance", f"{file}:make", "n=13", "start=1").out == "3\n"
    assert "parameters: n=9" in cli("list", f"{file}:make").out
    assert "Hop by 1 or by 4." in cli("list", f"{file}:puzzle").out


def test_sweep_sample_and_grade_take_them(cli, written, tmp_path):
    file = written(INSTANCE, FUNCTION)
    rows = json.loads(cli("sweep --json --workers 1", f"{file}:make", "n=3..5").out)["rows"]
    assert [row["distance"] for row in rows] == [3, 1, 2]
    (row,) = json.loads(cli("sample --json --distance 1", file).out)["instances"]
    (tmp_path / "answers.jsonl").write_text(json.dumps(row | {"answer": "9"}))
    assert "optimal" in cli("grade", tmp_path / "answers.jsonl", "--puzzle", file).out.splitlines()[0]


def test_solve_names_the_start_that_it_used(cli, written):
    file = written("puzzle = puzzlekit.from_functions(0, hops, 9, other_starts=[5])\n")
    solved = cli("solve", file)
    assert (solved.out, solved.err) == ("9\n", "From the start 5:\n")
    document = json.loads(cli("solve --json", file).out)
    assert (document["start"], document["moves"]) == ("5", ["9"])


@pytest.mark.parametrize(
    ("parts", "name", "setting", "message"),
    [
        ([], "", [], "defines no puzzle"),
        ([INSTANCE, "other = puzzlekit.from_functions(0, hops)\n"], "", [], "Choose from: puzzle, other."),
        ([INSTANCE], ":puzle", [], "Did you mean 'puzzle'?"),
        ([INSTANCE], ":puzzle", ["n=3"], "puzzle has no parameter 'n'"),
        ([INSTANCE], ":hops", [], "hops needs the parameter 'n'"),
        ([INSTANCE], ":hops", ["n=3"], "hops returned [4, 7], which is not a puzzle"),
        (["size = 3\n"], ":size", [], "is 3, and not a puzzle or a function that returns one"),
        (["class Route:\n    actions = result = None\nroute = Route()\n"], ":route", [], "from_problem"),
        (["puzzle = puzzlekit.from_functions(0, hops)\n"], "", [], "has no goal"),
    ],
)
def test_anything_else_is_refused(cli, written, parts, name, setting, message):
    refused = cli("distance", f"{written(*parts)}{name}", *setting)
    assert refused.status == 2
    assert message in refused.err
