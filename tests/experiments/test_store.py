"""The store: what it reuses, what it survives and what it refuses."""

import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import psutil
import pytest

import puzzlekit as pk
from puzzlekit.experiments.store import ResultStore

from helpers import ROOT, TROUBLE, column, command, run

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and rlimits")


def saved(file):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{file}?mode=rw", uri=True)) as database:
        return set(database.execute("SELECT params, result, seconds FROM results"))
    return set()


@pytest.mark.long
def test_a_rerun_does_only_what_is_missing(tmp_path):
    file = tmp_path / "runs.db"
    first = pk.sweep("hanoi", n="1..3", store=file)
    again = pk.sweep("hanoi", n=range(1, 5), store=file)
    assert (column(first, "stored"), column(again, "stored")) == ([False] * 3, [True, True, True, False])
    assert column(again, "seconds")[:3] == column(first, "seconds")
    pk.sweep("hanoi", n=1, measure="distance,radius", store=file)
    assert len(saved(file)) == 5
    assert column(pk.sweep("hanoi", n=1, engine="graph", store=file), "engine") == ["graph"]


@pytest.mark.long
def test_unknown_cells_are_tried_again_only_with_more_room(tmp_path):
    def attempt(**room):
        return pk.sweep("hanoi", n=8, pegs=4, engine="python", store=tmp_path / "runs.db", **room).rows[0]

    rows = [attempt(max_seconds=0.1), attempt(max_seconds=0.1), attempt(max_memory="1M"), attempt(max_memory="1M")]
    rows += attempt(), attempt(max_seconds=0.1)
    assert [(row["limit"], row["stored"]) for row in rows] == [
        *(("seconds", False), ("seconds", True), ("memory", False), ("memory", True), (None, False), (None, True))
    ]
    assert rows[-1]["distance"] == 33


PLAIN = """
import attrs, puzzlekit
import helper
from helper import far
STEP = 1
@attrs.frozen
class Mine(puzzlekit.Puzzle):
    n: int
    start = 0
    @property
    def goal(self): return far(self.n)
    def successors(self, state): yield "on", min(state + STEP + helper.BOOST, self.goal)
    def cost(self, state, move): return 1
"""
TRACED = """
import attrs, puzzlekit
@attrs.frozen
class Mine(puzzlekit.FinitePuzzle):
    n: int
    domains, start, goal = [range(13)], (0,), (12,)
    def moves(self): return [1]
    def apply(self, state, step): return {0: min(state[0] + step, 12)}
"""


@pytest.mark.long
@pytest.mark.parametrize(
    ("source", "edits"),
    [
        (PLAIN, {"STEP = 1": "STEP = 2", "return 1": "return 5", "12 * n": "6 * n", "BOOST = 0": "BOOST = 2"}),
        (TRACED, {"[1]": "[1, 2]", "(0,)": "(3,)", "(12,)": "(5,)"}),
    ],
    ids=["by source", "by rules"],
)
def test_an_edited_puzzle_never_gets_stale_results(tmp_path, monkeypatch, source, edits):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")

    def swept(old="", new=""):
        (tmp_path / "mine.py").write_text(source.replace(old, new))
        (tmp_path / "helper.py").write_text("BOOST = 0\ndef far(n): return 12 * n".replace(old, new))
        out = run("sweep", tmp_path / "mine.py:Mine", "n=1", "--store", tmp_path / "runs.db", "--format=jsonl").stdout
        return '"distance": 12,' in out, '"stored": true' in out

    assert swept() == (True, False)
    assert [swept(*edit) for edit in edits.items()] == [(False, False)] * len(edits)
    assert swept("import attrs", "# a remark\nimport attrs") == (True, True)


def test_integers_of_any_size(tmp_path):
    pk.sweep("hanoi", n=1, store=tmp_path / "runs.db")
    with closing(ResultStore(tmp_path / "runs.db")) as store:
        store.add([store.records("hanoi")[0]._replace(params="{}", result={"distance": 7**9000})])
        assert store.records("hanoi")[1].result == {"distance": 7**9000}


def slow_sweep(file, sizes="n=3..62"):
    return "sweep", TROUBLE, sizes, "how=dawdles", "--no-guess", "--store", file


@pytest.mark.long
@posix
def test_every_finished_row_survives_kill_9(tmp_path):
    file, kept = tmp_path / "runs.db", set()
    for delay in 0, 0.003, 0.011, 0.05:
        with subprocess.Popen(command(*slow_sweep(file)), stdout=subprocess.DEVNULL) as sweeping:
            while len(seen := saved(file)) <= len(kept):
                assert sweeping.poll() is None
            workers = psutil.Process(sweeping.pid).children()
            time.sleep(delay)
            sweeping.kill()
        assert kept <= seen <= saved(file)
        kept = saved(file)
        time.sleep(0.3)
        assert not [worker for worker in workers if worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE]
    assert run(*slow_sweep(file)).returncode == 0
    assert kept < saved(file)
    assert len(saved(file)) == 60


@pytest.mark.long
@posix
def test_a_full_disk_loses_nothing(tmp_path):
    import resource

    file = tmp_path / "runs.db"
    run(*slow_sweep(file, "n=3..10"))
    kept, size = saved(file), file.stat().st_size
    full = run(*slow_sweep(file), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)))
    assert (full.returncode, len(full.stdout.splitlines())) == (2, 61)
    assert "Free some disk space" in full.stderr
    assert "Traceback" not in full.stderr
    assert kept <= saved(file)
    assert run(*slow_sweep(file)).returncode == 0
    assert len(saved(file)) == 60


@pytest.mark.long
def test_two_sweeps_share_one_store(tmp_path):
    file = tmp_path / "runs.db"
    both = [subprocess.Popen(command(*slow_sweep(file, n)), stdout=subprocess.DEVNULL) for n in ("n=3..40", "n=20..62")]
    assert [sweeping.wait(60) for sweeping in both] == [0, 0]
    assert len({params for params, *_ in saved(file)}) == len(saved(file)) == 60


def test_other_files_are_refused_untouched(cli, tmp_path):
    cli("sweep hanoi n=1 --store", newer := tmp_path / "newer.db")
    (damaged := tmp_path / "damaged.db").write_bytes(newer.read_bytes()[:9000])
    (text := tmp_path / "notes.txt").write_text("my notes")
    for file, statement in (newer, "PRAGMA user_version=2"), (other := tmp_path / "other.db", "CREATE TABLE t (x)"):
        with closing(sqlite3.connect(file)) as database:
            database.execute(statement)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for file, cause in {
        newer: "newer",
        text: "not a puzzlekit",
        other: "not a puzzlekit",
        damaged: "Cannot use",
    }.items():
        outcome = cli("sweep hanoi n=1 --store", file)
        assert (outcome.status, cause in outcome.err) == (2, True)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_store_of_version_1_still_serves(tmp_path):
    swept = pk.sweep("hanoi", n="1..4", store=shutil.copy(ROOT / "tests/stored/hanoi.v1.db", tmp_path))
    assert (column(swept, "distance"), column(swept, "stored")) == ([1, 3, 7, 15], [True] * 4)


@pytest.mark.long
def test_source_digests_are_the_same_in_every_process():
    code = (
        "from helpers import SMALL, small; from puzzlekit.model.code_digest import source_digest\n"
        "print(*(source_digest(p, type(p)) for p in map(small, SMALL)))"
    )
    one, other = (subprocess.check_output([sys.executable, "-c", code], cwd=ROOT / "tests").split() for _ in range(2))
    assert one == other
    assert len(set(one)) == len(one) > 17
