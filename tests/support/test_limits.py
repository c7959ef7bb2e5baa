"""A limit gives "unknown" with the bound reached: never "unsolvable", and never part of a plan."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import pytest

import puzzlekit as pk
from puzzlekit.puzzles import Hanoi
from puzzlekit.support.limits import machine
from puzzlekit.support.limits.budget import CLOCK, Budget

from helpers import Endless, command, run

posix = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and limits")


def test_a_time_limit_gives_unknown(engine):
    puzzle = Hanoi(17 if engine != "compiled" else 15, 4, "linear")
    result = pk.solve(puzzle, engine=engine, max_seconds=0.3, max_memory="1G")
    assert (result.status, result.limit, result.length, list(result.moves)) == ("unknown", "seconds", None, [])
    assert result.distance is result.optimal is None


@pytest.mark.parametrize("name", ["graph", "python", "auto"])
def test_an_infinite_space_gives_unknown_with_its_bound(name):
    result = pk.distance(Endless(), engine=name, max_memory="5M", max_seconds=60)
    assert (result.status, result.limit) == ("unknown", "memory")
    assert result.lower_bound == result.states > 0
    assert pk.explore(Endless(), engine=name, max_seconds=0.05).status == "unknown"


def test_a_search_that_does_not_fit_stops_within_its_memory():
    pk.explore(Hanoi(2), engine="compiled")
    result = pk.distance(Hanoi(20, 4), engine="compiled", max_memory="60M")
    assert (result.status, result.limit) == ("unknown", "memory")
    assert 20 < result.lower_bound < 289
    assert result.memory < 64 << 20


def test_an_unproved_solution_is_only_legal():
    result = pk.verify(Hanoi(20, 5), solver="frame-stewart", engine="python", max_seconds=0.2)
    assert (result.verdict, result.minimum, result.limit, result.length) == ("legal", None, "seconds", 111)


def test_a_replay_that_is_cut_short_gives_no_verdict():
    assert pk.verify(Hanoi(60), solver="recursive", max_seconds=0.1).verdict == "unknown"


@pytest.mark.parametrize("verb", [pk.graph, pk.distances])
def test_verbs_whose_result_has_no_status_raise_at_a_limit(verb):
    with pytest.raises(pk.LimitReached, match="max_seconds"):
        verb(Endless(), max_seconds=0.05)


def test_a_containers_limit_counts(tmp_path, monkeypatch):
    for name, text in {"max": "5000", "current": "3000", "stat": "inactive_file 500"}.items():
        (tmp_path / f"memory.{name}").write_text(text)
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    assert machine.free_bytes() == 2500


def test_the_limits_of_a_job_under_cgroups_v1_count(tmp_path, monkeypatch):
    files = {
        "memory/job/memory.limit_in_bytes": "5000",
        "memory/job/memory.usage_in_bytes": "4990",
        "memory/job/memory.stat": "inactive_file 0\ntotal_inactive_file 4000",
        "cpu,cpuacct/cpu.cfs_quota_us": "-1",
        "cpu,cpuacct/cpu.cfs_period_us": "100000",
        "cpu,cpuacct/job/cpu.cfs_quota_us": "250000",
        "cpu,cpuacct/job/cpu.cfs_period_us": "100000",
        "own": "4:memory:/job/step\n3:cpu,cpuacct:/job/step\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert (machine.free_bytes(), machine.cores()) == (4010, 3)


class Stubborn(pk.Puzzle):
    """Its `successors` swallows the watchdog's interruption, and then wrongly reports that there are no moves."""

    start, goal = 0, 1

    def successors(self, state):
        with suppress(BaseException):
            while True:
                pass
        return []


@pytest.mark.parametrize("in_thread", [False, True])
def test_code_that_swallows_an_interruption_gets_no_verdict(in_thread):
    search = partial(pk.distance, Stubborn(), max_seconds=0)
    with ThreadPoolExecutor() as pool:
        found = pool.submit(search).result() if in_thread else search()
    assert (found.status, found.limit) == ("unknown", "seconds")


@posix
def test_a_programs_own_alarm_is_left_alone():
    previous = signal.signal(signal.SIGALRM, handler := lambda *_: None)
    try:
        assert pk.distance(Stubborn(), max_seconds=0).status == "unknown"
        assert signal.getsignal(signal.SIGALRM) is handler
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert signal.getitimer(signal.ITIMER_REAL) == (0, 0)


def test_compiling_counts_against_no_limit_of_any_call():
    budget = Budget(max_seconds=0.3)
    with budget.enforced(), CLOCK.stopped():
        time.sleep(0.9)
    assert budget.seconds_left > 0


@pytest.mark.long
@posix
def test_an_rlimit_counts():
    import resource

    pk.explore(Hanoi(2), engine="compiled")
    result = run(
        *("distance", "hanoi", "n=21", "pegs=4", "--engine=compiled", "--threads=2"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (900 << 20,) * 2),
    )
    assert (result.returncode, "--disk DIR" in result.stderr, "Traceback" in result.stderr) == (3, True, False)
    assert "limit on memory" in result.stdout


@posix
def test_a_terminal_sees_progress_and_ctrl_c_stops_compiled_search():
    import pty
    import termios

    pk.explore(Hanoi(2), engine="compiled")
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    words = command("explore", "hanoi", "n=16", "pegs=4", "--engine=compiled", "--max-memory=2G")
    with subprocess.Popen(
        words, stderr=theirs, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as child:
        os.close(theirs)
        shown = b""
        while b"states" not in shown:
            shown += os.read(ours, 100)
        child.send_signal(signal.SIGINT)
        assert child.wait(30) == 130
    assert b"Traceback" not in os.read(ours, 10_000)
    os.close(ours)
