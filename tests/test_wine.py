"""A first run on a real Python for Windows, with SciPy installed. `make test-windows` runs it under Wine."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

from helpers import command, run

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="needs a Python for Windows")

PUZZLES = """
import puzzlekit

class Grid(puzzlekit.Puzzle):
    start, goal = (0, 0), (300, 200)

    def successors(self, state):
        x, y = state
        if x < 300:
            yield "right", (x + 1, y)
        if y < 300:
            yield "up", (x, y + 1)

class Scientific(puzzlekit.Puzzle):
    start = 0

    def __init__(self, n):
        self.goal = n

    def successors(self, state):
        import scipy.linalg

        yield "on", state + round(scipy.linalg.det([[1.0]]))
"""


@pytest.fixture
def source(tmp_path):
    (tmp_path / "mine.py").write_text(PUZZLES)
    return tmp_path / "mine.py"


def test_a_family_of_kernels_and_a_plain_class_compile(source, tmp_path):
    assert find_spec("scipy"), "numba loads SciPy if it is there, and the compiler must not hang on that"
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
    words = "distance", f"{source}:Grid", "--engine=compiled", "--algorithm=bfs", "--json"
    first = subprocess.run(command(*words), env=cold, capture_output=True, text=True, timeout=600)
    assert first.returncode == 0, first.stderr
    assert "Compiling the sparse search kernels" in first.stderr
    again = run(*words, env=cold)
    assert "Compiling" not in again.stderr
    for result in first, again:
        answer = json.loads(result.stdout)
        assert (answer["engine"], answer["distance"]) == ("compiled", 500)


def test_a_sweeps_worker_can_load_scipy(source):
    result = run("sweep", f"{source}:Scientific", "n=3", "--engine=python", "--json")
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["rows"][0]["distance"] == 3
