"""A stored result is reused only for the very same puzzle."""

import json
import shutil
import sys

import attrs
import pytest

import puzzlekit as pk
from puzzlekit.api.session import Session
from puzzlekit.cli.loading import load_class, load_puzzle
from puzzlekit.puzzles import River
from puzzlekit.storage.fingerprint import Fingerprint
from puzzlekit.storage.legacy.code_digests import old_digests

from helpers import ROOT, SMALL, column, small

STORED = ROOT / "tests/stored"
CLASS = """
import puzzlekit
{}
class Mine(puzzlekit.Puzzle):
    start, goal = 0, 8
    def successors(self, state):
        return [("on", min(state + {}, 8))]
"""
# What stands before the class, the step that it takes, and an edit that changes that step.
EDITS = {
    "swapped lambdas": ("OPS = dict(a=lambda: 1, b=lambda: 2)", "OPS['a']()", "1, b=lambda: 2", "2, b=lambda: 1"),
    "swapped closures": ("def by(k): return lambda: k\nA, B = by(1), by(2)", "A() + 0 * B()", "1), by(2", "2), by(1"),
    "a default factory": ("import collections\nD = collections.defaultdict(lambda: 1)", "D.copy()[0]", ": 1", ": 2"),
    "a function's attribute": ("def f(): pass\nf.step = 1", "f.step", "step = 1", "step = 2"),
    "a list's attribute": ("class L(list): pass\nx = L()\nx.step = 1", "x.step", "step = 1", "step = 2"),
    "an enum's attribute": ("import enum\nE = enum.Enum('E', 'A')\nE.A.step = 1", "E.A.step", "step = 1", "step = 2"),
    "an equal constant": ("def f(): return 1", "1 + isinstance(f(), float)", "return 1", "return 1.0"),
    "a constant beside an ellipsis": ("def f(): return ..., 1", "f()[1]", "..., 1", "..., 2"),
    "a docstring": ("class Level: '#'", "len(Level.__doc__)", "'#'", "'##'"),
    "a repr": ("class R:\n def __repr__(self): return '#'", "len(repr(R()))", "'#'", "'##'"),
    "a metaclass": ("class M(type): step = 1\nclass C(metaclass=M): pass", "C.step", "step = 1", "step = 2"),
    "a library's namesake": ("from math import sqrt", "1 + isinstance(sqrt(1), complex)", "from math", "from cmath"),
    "a long pattern": (f"import re\nP = re.compile('{'x' * 300}1')", "int(P.pattern[-1])", "x1'", "x2'"),
    "a module by a computed name": (
        "import types\nm = types.ModuleType('m')\nm.ab = 1",
        "vars(m)['a' + 'b']",
        "= 1",
        "= 2",
    ),
    "a circle of objects": ("class N: pass\na, b = N(), N()\na.to, b.to, b.k = b, a, 1", "a.to.k", "a, 1", "a, 2"),
}
UNSEEN = {
    "io.open": ("", "len(open(__file__).read(1))"),
    "pathlib": ("from pathlib import Path", "Path('.').exists()"),
    "os.environ": ("import os", "len(os.environ.get('STEP', 'x'))"),
    "os.getenv": ("from os import getenv", "len(getenv('STEP', 'x'))"),
    "time.time": ("import time", "bool(time.time())"),
    "builtins.eval": ("", "eval('1')"),
    "builtins.globals": ("K = 1", "globals()['K']"),
    "numpy.loadtxt": ("import numpy as np", "bool(np.loadtxt)"),
    "an import of colorsys": ("def step():\n import colorsys\n return 1", "step()"),
    "lock": ("import threading\nLOCK = threading.Lock()", "1 + LOCK.locked()"),
}
SEEN = [
    ("import itertools, math\nfrom functools import cache", "cache(math.factorial)(len([*itertools.repeat(0, 1)]))"),
    ("import random, time", "random.Random(1).randrange(1, 2) + bool(time.sleep(0))"),
    ("import numpy as np\nGRID = np.ones((2, 2), int)", "int(np.max(GRID))"),
    ("import dataclasses\n@dataclasses.dataclass(frozen=True)\nclass P: k: int = 1", "P().k"),
    ("import json\nLEVEL = json.loads(open(__file__).read()[:0] + '[1]')", "LEVEL[0]"),
]

saved_under_this_python = pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="a hash of 3.11's bytecode")


@pytest.fixture
def written(tmp_path):
    def write(source):
        (tmp_path / "mine.py").write_text(source)
        return load_puzzle(f"{tmp_path / 'mine.py'}:Mine", [])

    return write


def fingerprint(puzzle):
    session = Session(puzzle)
    return Fingerprint(session.task, session.job.rules)


@pytest.mark.parametrize("case", EDITS)
def test_an_edit_changes_the_fingerprint(case, written):
    *parts, old, new = EDITS[case]
    source = CLASS.format(*parts)
    sources = source, "# a remark" + source, source.replace(old, new)
    first, same, edited = (fingerprint(written(text)).text("distance") for text in sources)
    assert [pk.distance(written(text)).distance for text in sources] == [8, 8, 4]
    assert first == same != edited


@pytest.mark.parametrize("cause", UNSEEN)
def test_what_could_change_unseen_has_no_fingerprint(cause, written, without_lifting):
    found = fingerprint(written(CLASS.format(*UNSEEN[cause])))
    assert (found.text("distance"), cause in found.obstacle, found.matches(".", "distance")) == (None, True, False)


@pytest.mark.parametrize("parts", SEEN)
def test_everyday_libraries_keep_their_fingerprint(parts, written):
    first, again = (fingerprint(written(CLASS.format(*parts))).text("distance") for _ in range(2))
    assert first == again is not None


def test_all_of_the_catalogue_has_a_fingerprint():
    assert all(fingerprint(small(line)).text("solver") for line in SMALL)


def test_a_puzzle_that_reads_a_file_is_measured_again_and_keeps_no_checkpoint(written, tmp_path):
    level = tmp_path / "level"
    level.write_text("1")
    puzzle = written(CLASS.format("from pathlib import Path", f"int(Path({str(level)!r}).read_text())"))
    for step in 1, 2:
        level.write_text(str(step))
        swept = pk.sweep(type(puzzle), store=tmp_path / "runs.db")
        assert (column(swept, "distance"), "never reused" in swept.notes[0]) == ([8 // step], True)
        reach = pk.explore(puzzle, checkpoint=tmp_path / "saves")
        assert (reach.radius, "saves nothing" in reach.notes[0]) == (8 // step, True)


def test_a_checkpoint_from_another_python_is_not_blamed_on_an_edit(without_lifting, written, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("puzzlekit.storage.owner.PYTHON", "3.9")
        patch.setattr("puzzlekit.storage.fingerprint.source_digest", lambda *_, **__: "of other bytecode")
        pk.explore(River(2), checkpoint=tmp_path)
    with pytest.raises(pk.UsageError, match=r"resume it under 3\.9"):
        pk.explore(River(2), checkpoint=tmp_path)


@saved_under_this_python
def test_rows_of_version_1_serve_only_where_its_fingerprint_saw_everything(tmp_path):
    store = shutil.copy(STORED / "plain.v1.db", tmp_path)
    for name, stored in ("Hops", True), ("Swappable", False):
        swept = pk.sweep(load_class(f"{STORED / 'plain_puzzles.py'}:{name}"), store=store)
        assert (column(swept, "distance"), column(swept, "stored")) == ([10], [stored])


@saved_under_this_python
@pytest.mark.parametrize(
    ("name", "note"), [("Hops", "went on from"), ("Swappable", "from the start"), ("river", "from the start")]
)
def test_a_checkpoint_of_version_1_resumes_only_where_its_fingerprint_saw_everything(name, note, tmp_path):
    saved = (STORED / f"{name.lower()}.v1.checkpoint").read_bytes()
    (tmp_path / "checkpoint").write_bytes(saved)
    puzzle = River(3) if name == "river" else load_puzzle(f"{STORED / 'plain_puzzles.py'}:{name}", [])
    assert json.loads(saved.partition(b"\n")[0])["form"] == "python"
    found = pk.explore(puzzle, checkpoint=tmp_path)
    assert (found.layers, note in found.notes[0]) == (pk.explore(puzzle).layers, True)
    assert name == "Hops" or (tmp_path / "checkpoint").read_bytes() == saved


def test_a_fingerprint_does_not_depend_on_which_attrs_class_was_defined_last(monkeypatch):
    """From Python 3.13, attrs gives each class one shared function, and renames it."""

    class Count(pk.Puzzle):
        start, goal = 0, 3
        __replace__ = attrs.evolve

        def successors(self, number):
            return [("up", number + 1)]

    usual = fingerprint(Count()).code
    in_release_0_3 = old_digests(Count, Count)[0]
    monkeypatch.setattr(attrs.evolve, "__module__", __name__)
    monkeypatch.setattr(attrs.evolve, "__qualname__", "Count.evolve")
    assert fingerprint(Count()).code == usual
    unchanged, before_0_3, *_ = old_digests(Count, Count)
    assert in_release_0_3 == unchanged != before_0_3
