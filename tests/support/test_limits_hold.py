"""Every verb, on every engine, ends soon after its time limit and stays near its memory limit.

The margins allow for a busy machine. Without its limit, each case would take minutes or gigabytes.
"""

import json
import subprocess
import sys

import pytest

import puzzlekit as pk
from puzzlekit.puzzles import Hanoi

from helpers import ROOT, command

pytestmark = [pytest.mark.long, pytest.mark.skipif(sys.platform != "linux", reason="measures with getrusage")]

SECONDS, SPARE_SECONDS = 1, 3
MIB, SPARE_MIB = 100, 130  # which covers Python itself, and the libraries
UNRULY = """
import time, attrs, puzzlekit

@attrs.frozen
class Unruly(puzzlekit.FinitePuzzle):
    where: str
    how: str = "loops"
    n: int = 1
    domains = [range(3)]
    goal = (2,)

    def misbehave(self, place):
        hoard = []
        while place == self.where:
            if self.how == "sleeps":
                time.sleep(60)
            if self.how == "hoards" and len(hoard) < 10**7:
                hoard.append([None] * 30)

    def __attrs_post_init__(self):
        self.misbehave("making")

    @property
    def start(self):
        self.misbehave("start")
        return (0,)

    def moves(self):
        self.misbehave("moves")
        return ["up"]

    def apply(self, state, move):
        return {0: min(state[0] + 1, 2)}

    def is_goal(self, state):
        self.misbehave("is_goal")
        return state == self.goal

    def why_unsolvable(self):
        self.misbehave("why_unsolvable")

    def format_move(self, move):
        self.misbehave("format_move")
        return move

    def draw(self, state):
        self.misbehave("draw")
        return super().draw(state)

    @property
    def solvers(self):
        return {"own": lambda: self.misbehave("solver") or ["up", "up"]}

class Idle(puzzlekit.FinitePuzzle):
    domains = [range(2 + k % 4) for k in range(70)]
    start, goal = (0,) * 70, (1,) * 69 + (0,)

    def moves(self):
        return range(4)

    def apply(self, state, move):
        return {move: min(state[move] + 1, 1 + move)}
"""
# A process of its own, as a child's peak memory starts from its parent's size.
METER = """
import resource, subprocess, sys, time
began = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, timeout=60).returncode
print([status, time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10])
"""
VERBS = [
    "distance",
    "solve",
    "solve --quick",
    "explore",
    "verify --moves up.txt",
    "sample --distance 200",
    "show -o page.html",
    "export -o graph.json",
]
ENGINES = ["auto", "graph", "python", "compiled", "symbolic"]
TOO_BIG = [
    *(f"{verb} hanoi n=24 pegs=4 routes=linear --engine {engine}" for verb in VERBS[:-1] for engine in ENGINES),
    *(f"{verb} river n=20 boat=5" for verb in VERBS),
    "distance hanoi n=1000 pegs=100 --engine compiled",
    "distance hanoi n=24 pegs=4 routes=linear --certificate proof.json",
    "distance sliding start=24,23,22,21,20/19,18,17,16,15/14,13,12,11,10/9,8,7,6,5/4,3,2,1,_ --algorithm idastar",
    "explore pancake n=1000",
    "explore river n=20 boat=5 --checkpoint saves",
    "explore hanoi n=12 --all-pairs",
    "verify hanoi n=11 --solver recursive --every-start",
    "solve hanoi n=100000 routes=cyclic --json",
    "verify hanoi n=60 --solver recursive",
    "show hanoi n=16 -o page.html",
    "show hanoi n=9 -o film.gif",
    "show hanoi n=10 --graph -o graph.png",
    "export hanoi n=11 -o graph.graphml",
    "export lightsout n=40 -o task.pddl",
    "prove hanoi pegs=5",
    "check theorem.json",
    "sweep river n=20 boat=5",
    "grade answers.jsonl",
]
STUCK = [
    *(f"{verb} unruly.py:Unruly where={place}" for verb in VERBS for place in ("start", "moves")),
    *(f"distance unruly.py:Unruly where=is_goal --engine {engine}" for engine in ENGINES),
    "distance unruly.py:Unruly where=making",
    "distance unruly.py:Unruly where=why_unsolvable how=sleeps",
    "solve unruly.py:Unruly where=format_move",
    "verify unruly.py:Unruly where=solver --solver own",
    "show unruly.py:Unruly where=draw -o sheet.svg",
    "prove unruly.py:Unruly where=moves",
    f"check {ROOT / 'tests/stored/hanoi-cyclic-5.v1.json'} unruly.py:Unruly where=moves",
]
# Where a limit leaves an answer, or there is one before it. All else ends with status 3.
OTHER_STATUSES = {
    "up.txt hanoi": [1],
    "up.txt river": [2, 3],
    "check theorem": [1],
    "why_unsolvable": [0],
    "show hanoi n=16": [0, 3],
    "sweep": [0],
    "grade": [0],
}


def statuses(line):
    return next((allowed for words, allowed in OTHER_STATUSES.items() if words in line), [3])


@pytest.fixture
def measured(tmp_path, monkeypatch):
    """Runs a command, and gives its exit status, its seconds and its peak MiB."""
    pk.explore(Hanoi(1), engine="compiled")
    monkeypatch.chdir(tmp_path)
    theorem = json.loads((ROOT / "tests/stored/hanoi-cyclic-theorem.v1.json").read_text())
    theorem["claim"] |= {"first": theorem["claim"]["first"] + [7] * 490, "recurrence": [10**400] * 490}
    row = {"puzzle": "river", "params": "n=20 boat=5", "answer": "cross a1"}
    files = {
        "unruly.py": UNRULY,
        "up.txt": "1. A>B",
        "theorem.json": json.dumps(theorem),
        "answers.jsonl": json.dumps(row),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)

    def run(line, *limits):
        words = [sys.executable, "-c", METER, *command(*line.split(), *limits)]
        return json.loads(subprocess.run(words, capture_output=True, check=True).stdout)

    return run


@pytest.mark.parametrize("line", [*TOO_BIG, *STUCK, "solve hanoi n=40"])
def test_the_time_limit_holds(line, measured):
    status, seconds, _ = measured(line, "--max-seconds", SECONDS, "--max-memory=2G")
    assert status in statuses(line)
    assert seconds < SECONDS + SPARE_SECONDS


HOARDING = [line.replace("Unruly", "Unruly how=hoards") for line in STUCK if "how=" not in line]


@pytest.mark.parametrize("line", [*(line for line in TOO_BIG if "--engine" in line or "-o" in line), *HOARDING])
def test_the_memory_limit_holds(line, measured):
    status, _, mib = measured(line, "--max-seconds=3", f"--max-memory={MIB}M")
    may_just_fit = line.startswith("export lightsout")  # at its largest size, on a quick machine
    assert status in statuses(line) or (may_just_fit and status == 0)
    assert mib < MIB + SPARE_MIB


def test_idle_variables_cost_neither_time_nor_memory(measured):
    status, _, mib = measured("distance unruly.py:Idle --engine compiled --max-seconds 6 --max-memory 100M")
    assert (status, mib < 130) == (1, True)
