"""No wait for a child process is endless, and none ends merely because the child is slow."""

import marshal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from puzzlekit.experiments import guard
from puzzlekit.experiments.guard import Guard, GuardedTask
from puzzlekit.jit.driver.assembler import Assembler
from puzzlekit.search.native.runtime import kernel_cache
from puzzlekit.support import children, compiler_process
from puzzlekit.support.compiler_process import CompilerProcess
from puzzlekit.support.errors import EngineDeclined, LimitReached
from puzzlekit.support.limits.budget import CLOCK, Budget

HANGS = "import time; time.sleep(600)"
SPINS = "while True: pass"
MORE_THAN_A_PIPE_HOLDS = bytes(1 << 22)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(children, "_CHECK_SECONDS", 0.05)
    monkeypatch.setattr(children, "MOST_IDLE_SECONDS", 0.2)


@pytest.fixture
def compiler(monkeypatch):
    """A function that sets the program to run in place of numba, and returns the list of the processes started."""
    started = []
    monkeypatch.setattr(kernel_cache, "_loaded", {})
    monkeypatch.setattr(kernel_cache, "_compilers", {})

    def use(program):
        def start(family):
            started.append(CompilerProcess(["-S", "-c", program], {}, "it failed"))
            return started[-1]

        monkeypatch.setattr(kernel_cache, "_start_compiler", start)
        return started

    yield use
    for child in started:
        child.close()


def test_a_compiler_that_hangs_is_killed_and_the_engine_declines(compiler, impatient):
    started = compiler(HANGS)
    with pytest.raises(EngineDeclined, match="made no progress"):
        kernel_cache.load(Budget(), "imaginary")
    assert started[0].process.poll() is not None


def test_a_compiler_that_never_stops_computing_is_given_up(compiler, monkeypatch):
    monkeypatch.setattr(children, "_CHECK_SECONDS", 0.05)
    monkeypatch.setattr(children, "MOST_CPU_SECONDS", 0.1)
    compiler(SPINS)
    with pytest.raises(EngineDeclined, match="seconds of CPU time"):
        kernel_cache.load(Budget(), "imaginary")


def test_the_wait_for_a_compiler_that_hangs_counts_against_the_time_limit(compiler, monkeypatch):
    monkeypatch.setattr(compiler_process, "_SECONDS_OF_GRACE", 0.1)
    monkeypatch.setattr(children, "_CHECK_SECONDS", 0.05)
    compiler(HANGS)
    with pytest.raises(LimitReached, match="seconds"):
        kernel_cache.load(Budget(max_seconds=0.1), "imaginary")


def test_a_compiler_that_raises_is_reported_without_its_traceback_and_is_tried_again(compiler):
    started = compiler("import missing_library")
    for _ in range(2):
        with pytest.raises(EngineDeclined, match=r"^it failed \(ModuleNotFoundError: [^()]*'missing_library'\)$"):
            kernel_cache.load(Budget(), "imaginary")
    assert len(started) == 2


def test_llvms_own_complaint_is_reported():
    with Assembler("Any") as assembler, pytest.raises(EngineDeclined, match=r"LLVM failed .*expected top-level entity"):
        assembler.object_code("nonsense", Budget())


def test_threads_that_need_the_same_kernels_share_one_compiler(compiler):
    code = marshal.dumps({"kernel": b"code"})
    started = compiler(f"import sys, time; time.sleep(0.2); sys.stdout.buffer.write({code!r})")
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: kernel_cache.object_code("imaginary", "kernel"), range(8))) == {b"code"}
    assert len(started) == 1


@pytest.mark.parametrize(("share_of_a_core", "gap", "is_given_up"), [(0.002, 1, False), (0, 1, True), (0, 9000, False)])
def test_a_starved_child_and_a_sleeping_laptop_are_no_hang(share_of_a_core, gap, is_given_up, monkeypatch):
    now = 0
    monkeypatch.setattr(children, "perf_counter", lambda: now)
    monkeypatch.setattr(children, "_cpu_seconds", lambda pid: now * share_of_a_core)
    activity = children.Activity(0)
    while now < 9000 and not activity.fault():
        now += gap
        activity.update()
    assert bool(activity.fault()) == is_given_up


def test_a_child_that_reads_nothing_does_not_block_the_parents_write(impatient):
    child = CompilerProcess(["-S", "-c", HANGS], {}, "it failed")
    children.send(child.process, MORE_THAN_A_PIPE_HOLDS, is_last=True)
    with pytest.raises(EngineDeclined, match="made no progress"):
        child.wait(Budget())


def test_a_stop_of_the_clock_lapses_if_it_is_never_ended(monkeypatch):
    monkeypatch.setattr("puzzlekit.support.limits.budget._LONGEST_STOP", 0.05)
    with CLOCK.stopped():
        budget = Budget(max_seconds=0.05)
        time.sleep(0.2)
        assert budget.seconds_left == 0


def sleep_for(seconds, **_):
    time.sleep(seconds)


def wait_as_for_a_compiler(seconds, **_):
    for _ in range(20 * seconds):
        with CLOCK.stopped():
            time.sleep(0.05)
    return "finished"


def run_guarded(task):
    worker = Guard()
    try:
        return worker.run(task._replace(memory=1 << 30))
    finally:
        worker.close()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script")
def test_a_worker_that_hangs_before_it_reads_its_task_is_given_up(impatient, tmp_path, monkeypatch):
    (python := tmp_path / "python").write_text("#!/bin/sh\nexec sleep 600\n")
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    lost = run_guarded(GuardedTask(len, MORE_THAN_A_PIPE_HOLDS))
    assert lost.limit is None
    assert "made no progress" in lost.reason


@pytest.mark.long
def test_a_worker_that_hangs_in_a_task_with_no_time_limit_is_given_up(monkeypatch):
    monkeypatch.setattr(guard, "MOST_IDLE_SECONDS", 0.5)
    assert "made no progress for 0.5 seconds" in run_guarded(GuardedTask(sleep_for, 600)).reason


@pytest.mark.long
def test_a_workers_wait_for_the_compiler_is_exempt_from_its_time_limit_and_nothing_else_is():
    assert run_guarded(GuardedTask(wait_as_for_a_compiler, 4, seconds=1)) == "finished"
    assert run_guarded(GuardedTask(sleep_for, 600, seconds=1)).limit == "seconds"
