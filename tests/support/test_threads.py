"""Searches on several threads of one process: only a search's own memory counts against its limit."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from time import thread_time

import pytest

from puzzlekit.support.caching import cached_property
from puzzlekit.support.errors import LimitReached
from puzzlekit.support.limits import machine
from puzzlekit.support.limits.budget import Budget

MIB = 1 << 20

PRELUDE = """
import resource
from concurrent.futures import ThreadPoolExecutor
import puzzlekit as pk

class Grid(pk.Puzzle):
    start = (0, 0)

    def __init__(self, side):
        self.side = side
        self.goal = (side, side)

    def successors(self, state):
        x, y = state
        if x < self.side:
            yield "right", (x + 1, y)
        if y < self.side:
            yield "up", (x, y + 1)

resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
"""

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the data segment")


def printed_by(script):
    result = subprocess.run([sys.executable, "-c", PRELUDE + script], capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


@pytest.fixture
def process_size(monkeypatch):
    """A list with one number, the bytes that the process seems to hold."""
    size = [100 * MIB]
    monkeypatch.setattr(machine, "resident_bytes", lambda: size[0])
    monkeypatch.setattr(machine, "free_bytes", lambda: 1000 * MIB)
    return size


def beside(search, other_search):
    """Runs `search` with 20 MiB while another thread repeats `other_search` with 200. Returns that thread's error."""
    began, finished = Event(), Event()

    def other_thread():
        budget = Budget(max_memory=200 * MIB)
        with budget.enforced():
            began.set()
            while not finished.wait(0.002):
                other_search(budget)

    budget = Budget(max_memory=20 * MIB)
    with budget.enforced(), ThreadPoolExecutor(1) as pool:
        other = pool.submit(other_thread)
        try:
            began.wait()
            search(budget, other)
        finally:
            finished.set()
    return other.exception()


def test_only_the_thread_that_takes_the_memory_reaches_its_limit(process_size):
    def grow(budget):
        process_size[0] += 2 * MIB
        budget.tick()

    def take_nothing(budget, other):
        while not other.done():
            budget.tick()

    assert isinstance(beside(take_nothing, grow), LimitReached)
    assert process_size[0] > 300 * MIB


def test_a_limit_still_holds_beside_another_search(process_size):
    def grow(budget, other):
        while True:
            process_size[0] += MIB // 10
            budget.tick()
            Event().wait(0.002)

    with pytest.raises(LimitReached, match="memory"):
        beside(grow, Budget.tick)
    assert process_size[0] < 500 * MIB  # far short of the machine's memory, which would also stop it


def test_threads_together_cannot_take_more_than_is_free(process_size):
    def grow_at_once(budget, other):
        budget.room()
        process_size[0] += 950 * MIB
        budget.reserve(0)

    with pytest.raises(LimitReached, match="memory"):
        beside(grow_at_once, lambda budget: None)


def test_a_paused_search_keeps_no_other_thread_from_a_cached_property():
    entered, resumed = Event(), Event()

    class Problem:
        def __init__(self, pauses):
            self.pauses = pauses

        @cached_property
        def probe(self):
            entered.set()
            return resumed.wait(30) if self.pauses else True

    with ThreadPoolExecutor(1) as pool:
        paused = pool.submit(lambda: Problem(pauses=True).probe)
        entered.wait()
        assert Problem(pauses=False).probe
        resumed.set()
        assert paused.result()


@linux
def test_another_threads_work_does_not_use_up_a_cap_on_cpu_time():
    began, finished = Event(), Event()

    def wait_under_a_cap():
        budget = Budget()
        with budget.at_most_cpu(0.01), budget.enforced():
            began.set()
            return finished.wait()

    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(wait_under_a_cap)
        began.wait()
        until = thread_time() + 0.7
        while thread_time() < until:
            pass
        finished.set()
        assert waiting.result()


@pytest.mark.long
@linux
@pytest.mark.parametrize(("algorithm", "max_memory"), [("auto", None), ("auto", "100M"), ("dijkstra", None)])
def test_eight_small_searches_at_a_time_all_answer(algorithm, max_memory):
    script = f"""
def ask(_):
    return pk.distance(Grid(500), engine="compiled", algorithm={algorithm!r}, max_memory={max_memory!r}).distance

with ThreadPoolExecutor(8) as pool:
    print(set(pool.map(ask, range(16))))
"""
    assert printed_by(script) == "{1000}"


@pytest.mark.long
@linux
def test_small_searches_answer_while_an_endless_one_runs_out_of_memory():
    script = """
with ThreadPoolExecutor(1) as pool:
    endless = pool.submit(pk.distance, Grid(10**6), engine="python", max_memory="60M")
    answers = set()
    while not endless.done():
        answers.add(pk.distance(Grid(150), engine="python", max_memory="20M").distance)
print(answers, endless.result().limit)
"""
    assert printed_by(script) == "{300} memory"
