import subprocess
import sys

import pytest

from helpers import USER_PUZZLES, command, run

MINE = """
from __future__ import annotations
import enum
import attrs
from puzzlekit import Puzzle

class Way(enum.Enum):
    UP = 1
    DOWN = -1

@attrs.frozen
class Steps(Puzzle):
    goal: int
    sizes: tuple[int, ...] = (1,)
    way: Way = Way.UP
    label: str = "step"
    limit: int | None = None
    broken: bool = False
    start: int = attrs.field(default=0, converter=int)

    def successors(self, state):
        if self.broken:
            raise KeyError("oops")
        if self.limit is None or state < self.limit:
            for size in self.sizes:
                yield f"{self.label} {size}", state + size * self.way.value
"""


@pytest.fixture
def steps(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    return f"{tmp_path / 'mine.py'}:Steps"


@pytest.mark.parametrize(
    ("line", "status", "expected"),
    [
        ("solve hanoi n=0", 0, {"status": "solved", "length": 0, "moves": [], "optimal": True, "truncated": False}),
        ("solve rings n=2 --solver gray", 0, {"moves": ["down 2", "down 1"], "optimal": None}),
        ("solve hanoi n=99 --max-moves 1", 0, {"length": 2**99 - 1, "truncated": True, "optimal": None}),
        ("solve hanoi n=2 pegs=2", 1, {"status": "unsolvable", "length": None, "moves": []}),
        ("distance hanoi start=BBA goal=AAB", 0, {"distance": 5, "lower_bound": 5, "upper_bound": 5, "limit": None}),
        ("distance rings start=0011 --engine graph goal=0001", 0, {"distance": 7, "engine": "graph"}),
        ("distance rings n=9 double=true", 0, {"distance": 256}),
        ("distance hanoi n=30 pegs=4 --max-seconds 0.05", 3, {"status": "unknown", "limit": "seconds"}),
        ("explore hanoi n=2", 0, {"status": "complete", "states": 9, "radius": 3, "layers": [1, 2, 2, 4]}),
        ("verify hanoi n=11 pegs=4 --solver frame-stewart", 0, {"verdict": "optimal", "minimum": 65, "cost": 65}),
        ("verify hanoi n=3 pegs=4 --solver recursive", 1, {"verdict": "suboptimal", "length": 7, "minimum": 5}),
        (f"distance {USER_PUZZLES}:MyHanoi n=11 pegs=4", 0, {"distance": 65, "engine": "compiled"}),
    ],
)
def test_a_command_gives_the_expected_json_and_exit_status(cli, line, status, expected):
    outcome = cli(line, "--json")
    assert (outcome.status, {key: outcome.json[key] for key in expected}) == (status, expected)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("solve hanio n=3", "Did you mean 'hanoi'?"),
        ("solve hanoi n=3 peg=4", "Hanoi has no parameter 'peg'. Did you mean 'pegs'?"),
        ("slove hanoi", "Did you mean 'solve'?"),
        ("solve hanoi n=3 --solvr x", "Did you mean '--solver'?"),
        ("solve hanoi n=3 --solver recursve", "Did you mean 'recursive'?"),
        ("solve hanoi n=3 --engine compile", "Did you mean 'compiled'?"),
        ("solve hanoi n=3 routes=cylic", "Did you mean 'cyclic'?"),
        ("solve hanoi", "n=3"),
        ("solve hanoi 3", "key=value"),
        ("solve hanoi n=-1", "from 0 to"),
        ("solve rings n=99999999999999", "from 0 to"),
        ("solve hanoi n=3 pegs=1000000000", "from 1 to"),
        ("solve hanoi n=three", "whole number"),
        ("solve hanoi n=2 n=3", "twice"),
        ("solve hanoi n=2 start=AAA", "n is 2"),
        ("solve hanoi start=AD", "peg 'D'"),
        ("solve hanoi n=2 routes=AD", "from A to C"),
        ("solve rings start=012", "one digit a ring"),
        ("solve rings n=2 double=maybe", "true or false"),
        ("distance hanoi n=2 --max-memory lots", "like 500M"),
        ("distance hanoi n=2 --threads 0", "threads"),
        ("verify hanoi n=2", "--moves"),
        ("verify hanoi n=2 --moves no-such-file", "Cannot read"),
        ("solve no-such-file.py:X", "no Python file"),
        (f"solve {USER_PUZZLES}:MyHanio", "Did you mean 'MyHanoi'?"),
        (f"solve {USER_PUZZLES}:MyHanoi", "needs the parameter 'n'"),
    ],
)
def test_bad_input_gets_one_line_that_helps(cli, line, message):
    outcome = cli(line)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err


def test_list_shows_parameters_and_solvers(cli):
    hanoi = cli("list hanoi --json").json["puzzles"][0]
    assert (hanoi["parameters"]["pegs"], "frame-stewart" in hanoi["solvers"]) == (3, True)
    assert "rings: The Chinese rings" in cli("list").out


def test_settings_are_converted_by_annotation_and_converter(cli, steps):
    assert cli("distance", steps, "goal=-9", "sizes=1+4", "way=down", "start=-1", "limit=none").out == "2\n"
    assert cli("distance", steps, "goal=9", "limit=3").status == 1


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_verify_reads_back_what_solve_prints(cli, steps, tmp_path, flags):
    for puzzle in ("hanoi", "n=4", "pegs=4"), ("rings", "n=5", "double=true"), (steps, "goal=7", "sizes=1+3"):
        (tmp_path / "moves").write_text(cli("solve", *puzzle, *flags).out)
        assert cli("verify", *puzzle, "--moves", tmp_path / "moves").out.startswith("optimal")


def test_a_users_text_cannot_steer_the_terminal(cli, steps, tmp_path):
    printed = cli("solve", steps, "goal=1", "label=\x1b[2J\nx").out
    assert printed == "\\x1b[2J\\nx 1\n"
    (tmp_path / "moves").write_text(printed)
    assert cli("verify", steps, "goal=1", "label=\x1b[2J\nx", "--moves", tmp_path / "moves").status == 0


def test_an_exception_in_a_users_class_is_located(cli, steps):
    outcome = cli("solve", steps, "goal=1", "broken=true")
    assert outcome.status == 2
    assert "mine.py, line 23, in successors: KeyError: 'oops'" in outcome.err


def test_moves_come_on_standard_input():
    assert run("verify", "rings", "n=2", "--moves", "-", stdin="down 2\ndown 1\n").returncode == 0
    assert run("verify", "rings", "n=2", "--moves", "-", stdin="down 2\nwhat\ndown 1\n").returncode == 2


def test_a_closed_pipe_ends_quietly():
    with subprocess.Popen(
        command("solve", "hanoi", "n=20000"), stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as child:
        assert child.stdout.readline().strip() == b"Move disk 1 from A to B"
        child.stdout.close()
        assert (child.stderr.read(), child.wait(30)) == (b"", 0)


def test_small_puzzles_load_nothing_heavy():
    code = (
        "import sys, puzzlekit.cli, puzzlekit.support.limits.fibers as fibers; fibers.Fiber.pause = lambda _: None\n"
        "puzzlekit.cli.main('verify rings n=9 --solver recursive'.split())\n"
        "sys.exit(bool({'numba', 'numpy', 'networkx', 'sympy'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).returncode == 0


def test_a_search_does_not_load_the_reader():
    code = (
        "import sys, puzzlekit.cli; puzzlekit.cli.main('distance rings n=3'.split())\n"
        "sys.exit('puzzlekit.notation.reader' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).returncode == 0
