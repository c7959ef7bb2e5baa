"""Machine code is kept between calls and processes, and is never used once it is out of date."""

import dataclasses
import gc
import os
import subprocess
import sys
import textwrap
import weakref
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import attrs
import networkx
import numpy as np
import psutil
import pytest

import puzzlekit as pk
from puzzlekit.frontends.shelf import Shelf
from puzzlekit.jit.driver import assembler, fallback
from puzzlekit.jit.driver.assembler import Assembler
from puzzlekit.jit.lowering import integers
from puzzlekit.jit.values.abstract import Const
from puzzlekit.model.other_ends.changing import with_ends
from puzzlekit.model.validation import task_for
from puzzlekit.search.job import Job
from puzzlekit.search.native.spaces import kept_code
from puzzlekit.storage import code_files
from puzzlekit.support.limits.budget import Budget

from helpers import made, reference, run


@pytest.fixture
def compilations(tmp_path, monkeypatch):
    """The modules that the test generates. It starts with no machine code, in memory or in files."""
    monkeypatch.setenv("PUZZLEKIT_CACHE", str(tmp_path / "cache"))
    with patch.object(Assembler, "object_code", autospec=True, side_effect=Assembler.object_code) as spy:
        yield spy


@pytest.fixture
def llvm_runs(compilations):
    with patch.object(assembler, "_start_llvm", wraps=assembler._start_llvm) as spy:
        yield spy


def compiled(puzzle, **options):
    algorithm = "dijkstra" if task_for(puzzle).has_costs else "bfs"
    return pk.distance(puzzle, engine="compiled", **{"algorithm": algorithm, **options}).distance


def true_distance(puzzle):
    return reference(puzzle)[1].get(puzzle.start)


def is_reused(compilations, puzzle, **options):
    """Check the distance, and return whether it was found without compiling."""
    before = compilations.call_count
    assert compiled(puzzle, **options) == true_distance(with_ends(puzzle, **options))
    return compilations.call_count == before


@attrs.frozen
class Dials(pk.Puzzle):
    start: tuple = (0, 0)
    goal: tuple = (17, 5)
    size: int = 23

    def successors(self, state):
        a, b = state
        yield "left", ((a + 1) % self.size, b)
        yield "both", ((a + b) % self.size, (b + 3) % self.size)


def test_other_calls_instances_starts_and_goals_share_one_compilation(compilations):
    assert not is_reused(compilations, Dials())
    for puzzle in Dials(), Dials(start=(4, 9)), Dials(goal=(0, 22)), Dials(goal=(40, 1)), Dials((1, 1), (1, 1)):
        assert is_reused(compilations, puzzle)
    assert "had been compiled before" in " ".join(pk.distance(Dials(), engine="compiled", algorithm="bfs").explanation)


def test_the_options_for_other_ends_share_it_too(compilations):
    puzzle = made(1, lambda n: [("triple", 3 * n % 1009), ("add", (n + 7) % 1009)], goal=500)
    assert not is_reused(compilations, puzzle)
    assert is_reused(compilations, puzzle, start=77)
    assert is_reused(compilations, puzzle, start=5, goal=6)
    puzzle.start = 900
    assert is_reused(compilations, puzzle)


def test_other_parameters_get_code_of_their_own_and_both_are_kept(compilations):
    assert [is_reused(compilations, Dials(size=size)) for size in (23, 29, 23, 29)] == [False, False, True, True]


def test_a_start_of_another_shape_gets_code_of_its_own(compilations):
    def flips(row):
        return [(size, row[:size][::-1] + row[size:]) for size in range(2, len(row) + 1)]

    puzzle = made((2, 0, 3, 1, 4), flips, is_goal=lambda row: list(row) == sorted(row))
    assert not is_reused(compilations, puzzle)
    assert not is_reused(compilations, puzzle, start=(5, 2, 0, 3, 1, 4))
    assert is_reused(compilations, puzzle, start=(4, 2, 0, 3, 1))


def test_a_goal_that_cannot_be_packed_is_still_met(compilations):
    goals = [(17.0, 5), (17.0, 5), (3.0, 4), (17, 5), (True, 3), "nowhere"]
    reused = [is_reused(compilations, Dials(goal=goal)) for goal in goals]
    assert reused == [False, True, False, False, False, False]


def test_states_with_both_1_and_true_share_code_only_with_the_same_start(compilations):
    def switches(lamps):
        return [(at, (*lamps[:at], not lamps[at], *lamps[at + 1 :])) for at in range(6)]

    puzzle = made((1,) * 6, switches, is_goal=lambda lamps: not any(lamps))
    assert [is_reused(compilations, puzzle) for _ in range(2)] == [False, True]
    assert not is_reused(compilations, puzzle, start=(True,) * 6)


def beyond(puzzle, n):
    return n + puzzle.start


READERS_OF_THE_START = {
    "attribute": lambda self, n: n + self.start,
    "helper": lambda self, n: beyond(self, n),
    "computed name": lambda self, n: n + getattr(self, "START".lower()),
    "tuple of fields": lambda self, n: n + dataclasses.astuple(self)[0],
    "text": lambda self, n: n + int(repr(self).split("=")[1].split(",")[0]),
    "format": lambda self, n: n + int("{.start}".format(self)),  # noqa: UP032
}


@pytest.mark.long
@pytest.mark.parametrize("way", READERS_OF_THE_START)
def test_code_that_reads_the_start_sees_the_new_one(way, compilations):
    @dataclasses.dataclass(frozen=True)
    class Strides(pk.Puzzle):
        start: int
        goal: int = 60
        stride = READERS_OF_THE_START[way]

        def successors(self, n):
            yield "on", self.stride(n) % 61

    assert [compiled(Strides(start)) for start in (2, 3, 2)] == [29, 19, 29]


def test_a_heuristic_that_reads_the_goal_sees_the_new_one(compilations):
    @attrs.frozen
    class Line(pk.Puzzle):
        goal: int
        start = 50

        def successors(self, n):
            return [(step, n + step) for step in (-1, 1) if 0 <= n + step <= 100]

        def heuristic(self, n):
            return abs(n - self.goal)

    results = [pk.distance(Line(goal), engine="compiled", algorithm="astar") for goal in (90, 5)]
    assert [(result.distance, result.expanded) for result in results] == [(40, 40), (45, 45)]


SOURCE = """
import functools, types
import puzzlekit as pk

STEP = 1
TABLE = {n: [1] for n in range(7)}
GRID = np.ones(3, int)
GRAPH = networkx.Graph([(0, 1, {"step": 1})])
settings = types.ModuleType("settings")
settings.step = 1

def make_cell():
    step = 1
    return lambda: step

from_cell = make_cell()

def helper(n, step=1):
    return step

@functools.cache
def cached():
    return HIDDEN

HIDDEN = 1

class Part:
    __slots__ = ("step",)

    def __init__(self):
        self.step = 1

    def __mul__(self, other):
        return other

class Walk(pk.Puzzle):
    start, goal = 0, 60
    shared = 1

    def __init__(self):
        self.own = 1
        self.part = Part()

    def method(self):
        return 1

    def successors(self, n):
        step = STEP * TABLE[n % 7][0] * int(GRID[1]) * GRAPH[0][1]["step"] * settings.step * from_cell() * helper(n)
        step *= cached() * self.shared * self.own * self.part.step * (self.part * 1) * self.method() * abs(1)
        yield "on", min(n + step, 60)

puzzle = Walk()
"""

CHANGES = [
    "STEP = 2",
    "for row in TABLE.values(): row[0] = 2",
    "old = TABLE; TABLE = {n: [2] for n in range(7)}",
    "GRID[1] = 2",
    "GRAPH[0][1]['step'] = 2",
    "settings.step = 2",
    "from_cell.__closure__[0].cell_contents = 2",
    "helper.__defaults__ = (2,)",
    "helper.__code__ = (lambda n, step: 2).__code__",
    "HIDDEN = 2; cached.cache_clear()",
    "Walk.shared = 2",
    "puzzle.shared = 2",
    "puzzle.own = 2",
    "puzzle = Walk(); puzzle.part.step = 2",
    "Part.__mul__ = lambda self, other: 2",
    "Walk.method = lambda self: 2",
    "abs = lambda number: 2",
]


def script():
    scope = {"__name__": "a_script", "np": np, "networkx": networkx}
    exec(compile(SOURCE, "a_script.py", "exec"), scope)
    return scope


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_between_calls_is_noticed_before_any_audit(change):
    scope = script()
    assert compiled(scope["puzzle"]) == 60
    assert kept_code.has_machine_code(Job(task_for(scope["puzzle"]), Budget()))
    exec(change, scope)
    assert not kept_code.has_machine_code(Job(task_for(scope["puzzle"]), Budget()))
    assert compiled(scope["puzzle"]) == 30


def test_code_is_dropped_if_the_instance_that_fills_its_tables_has_changed(compilations):
    class Rings(pk.Puzzle):
        goal = -1

        def __init__(self, start):
            self.start = start
            self.graph = networkx.DiGraph([(0, 1), (1, 0), (2, 3), (3, 2)])

        def successors(self, n):
            return [(after, after) for after in self.graph[n]]

    first = Rings(0)
    assert compiled(first) is None
    first.graph.add_edge(3, -1)
    assert not is_reused(compilations, Rings(2))


def test_code_that_only_the_states_lead_to_is_watched_too():
    steps = [1]

    @attrs.frozen
    class Place:
        n: int

        def following(self):
            return attrs.evolve(self, n=self.n + steps[0])

    puzzle = made(Place(0), lambda place: [("on", place.following())], is_goal=lambda place: place.n >= 60)
    assert compiled(puzzle) == 60
    steps[0] = 2
    assert compiled(puzzle) == 30
    Place.following = lambda self: Place(self.n + 3)
    assert compiled(puzzle) == 20


def test_objects_that_a_later_start_brings_are_watched_too(compilations):
    class Wheel:
        def __init__(self, step):
            self.step = step

    def turns(state):
        yield "on", (state[0] + state[1].step, state[1])

    first, second = Wheel(1), Wheel(2)
    puzzle = made((0, first), turns, is_goal=lambda state: state[0] >= 60)
    assert [compiled(puzzle, start=(0, wheel)) for wheel in (first, second)] == [60, 30]
    second.step = 3
    assert compiled(puzzle, start=(0, second)) == 20


def test_a_counter_and_a_filled_memo_are_no_change_but_an_entry_put_in_by_hand_is(compilations):
    class Steps(dict):
        def __missing__(self, n):
            self[n] = step = 1 + n % 2
            return step

    class Walk(pk.Puzzle):
        start, goal = 0, 4001
        calls = 0
        steps = Steps()

        def successors(self, n):
            self.calls += 1
            if n < 9000:
                yield "on", n + self.steps[n]

    puzzle = Walk()
    assert [compiled(puzzle), compiled(puzzle)] == [2001, 2001]
    assert compilations.call_count == 1
    Walk.steps[8001] = 500
    assert compiled(puzzle, goal=8501) == 4002


def test_the_note_on_a_counter_reaches_every_call_that_uses_the_code(compilations):
    class Counting(pk.Puzzle):
        start, goal = 0, 50
        calls = 0

        def successors(self, n):
            self.calls += 1
            yield "on", n + 1

    for _ in range(2):
        assert "calls" in " ".join(pk.distance(Counting(), engine="compiled", algorithm="bfs").notes)
    assert compilations.call_count == 1


def test_a_late_side_effect_on_another_instance_is_noticed(compilations):
    class Growing(pk.Puzzle):
        start = 0

        def __init__(self, goal):
            self.goal = goal
            self.steps = [1]

        def successors(self, n):
            if n == 50_000:
                self.steps[0] = 2
            yield "on", n + self.steps[0]

    assert compiled(Growing(100)) == 100
    with pytest.raises(pk.EngineDeclined, match="changes"):
        compiled(Growing(60_000))


@pytest.mark.parametrize("entry", [1.0, True, (1,), [1]])
def test_one_entry_of_a_large_table_is_noticed(entry):
    class Tolls(pk.Puzzle):
        start, goal = 0, 5

        def __init__(self, last):
            self.tolls = dict.fromkeys(range(5000), 1) | {-1: last}

        def successors(self, n):
            yield "on", n + self.tolls[n % 3]

    compiled(Tolls(1))
    assert [kept_code.has_machine_code(Job(task_for(Tolls(last)), Budget())) for last in (1, entry)] == [True, False]


def test_a_cache_that_is_cleared_after_a_change_is_noticed():
    scope = script()
    scope["cached"]()
    scope["HIDDEN"] = 2
    assert compiled(scope["puzzle"]) == 60  # as in Python, whose cache is out of date
    scope["cached"].cache_clear()
    assert compiled(scope["puzzle"]) == 30


def test_states_never_hold_the_objects_of_another_instance(compilations):
    class Token:
        pass

    class Collect(pk.Puzzle):
        start = (0, None)

        def __init__(self):
            self.token = Token()

        def successors(self, state):
            n, held = state
            if n < 5000:
                yield "on", (n + 1, self.token if n == 4000 else held)

        def is_goal(self, state):
            return state[1] is self.token

    assert [compiled(Collect()) for _ in range(2)] == [4001, 4001]


def test_a_puzzle_that_cannot_be_described_is_compiled_each_time(compilations):
    numbers = (n for n in range(5))

    class Opaque(Dials):
        def successors(self, state):
            return super().successors(state) if self.__dict__ is not None else ()

    puzzle = Opaque()
    puzzle.__dict__["unread"] = weakref.ref(numbers)
    assert [is_reused(compilations, puzzle) for _ in range(2)] == [False, False]


@pytest.mark.long
def test_the_audits_run_again_on_kept_code(compilations):
    def has_a_shortcut(n):
        if n < 100_000:
            yield "on", n + 1
        if n == 90_000:
            yield "jump", n + 1000 * (n // 9000)

    real = integers.arithmetic

    def faulty(b, name, x, y):
        return real(b, name, x, Const(1 << 40) if name == "floordiv" else y)

    puzzle = made(0, has_a_shortcut, goal=50)
    with patch.object(integers, "arithmetic", faulty):
        assert compiled(puzzle) == 50
    with pytest.raises(pk.EngineDeclined, match="differed from Python in the state 90000"):
        compiled(puzzle, goal=100_000)
    assert compiled(puzzle, goal=100_000) == 90_001


def test_a_limit_of_an_earlier_call_does_not_stop_a_later_one(compilations):
    budgets = []
    with patch.object(Budget, "tick", autospec=True, side_effect=budgets.append):
        compiled(Dials())
        first = budgets[-1]
        budgets.clear()
        assert is_reused(compilations, Dials(start=(1, 2)))
    assert budgets
    assert all(budget is not first for budget in budgets)


@pytest.mark.long
def test_threads_with_other_ends_get_their_own_answers(compilations):
    puzzles = [Dials(start=(n, 0), goal=(3, n), size=61) for n in range(24)]
    compiled(puzzles[0])
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(compiled, puzzles)) == list(map(true_distance, puzzles))
    assert compilations.call_count <= 4


def test_a_table_stays_right_while_its_code_serves_others(compilations):
    def renames(state):
        word, count = state
        if count < 40:
            yield "on", (word, count + 1)

    puzzle = made(("a", 0), renames, goal=("a", 40))
    table = pk.distances(puzzle, engine="compiled")
    before = compilations.call_count
    other = pk.distances(puzzle, engine="compiled", start=("b", 5), goal=("b", 30))
    assert compilations.call_count == before
    assert (table["a", 3], other["b", 10]) == (37, 20)


def test_puzzles_from_the_same_functions_share_their_code(compilations):
    def neighbours(n):
        return [3 * n % 1009, (n + 7) % 1009]

    ends = (1, 77), (2, 77), (2, 99)
    assert [is_reused(compilations, pk.from_functions(start, neighbours, goal)) for start, goal in ends] == [0, 1, 1]


def test_old_programs_are_let_go(compilations):
    class Counting(pk.Puzzle):
        start, goal = 0, 9

        def __init__(self, step):
            self.step = step

        def successors(self, n):
            yield "on", n + self.step

    with patch.object(kept_code, "_shelf", Shelf(most_items=2, most_bytes=1 << 30)) as shelf:
        programs = []
        for step in 1, 3, 9:
            compiled(Counting(step))
            programs.append(weakref.ref(shelf.items(bool)[0].program))
    gc.collect()
    assert [program() is not None for program in programs] == [False, True, True]


def test_a_shelf_holds_no_more_than_its_bytes():
    shelf = Shelf(most_items=10, most_bytes=100)
    assert [shelf.put(name, size) for name, size in zip("abcd", (40, 40, 101, 40), strict=True)] == [1, 1, 0, 1]
    assert shelf.items(bool) == ["d", "b"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="This system cannot fork.")
def test_a_forked_child_shares_no_tables_with_its_parent(compilations):
    compiled(Dials())
    job = Job(task_for(Dials()), Budget())
    child = os.fork()
    if not child:
        os._exit(kept_code.has_machine_code(job))
    assert os.waitpid(child, 0)[1] == 0
    assert kept_code.has_machine_code(job)


def test_stored_code_spares_llvm_and_a_damaged_file_is_replaced(llvm_runs):
    def runs_of_llvm():
        kept_code.forget()
        before = llvm_runs.call_count
        assert compiled(Dials()) == true_distance(Dials())
        return llvm_runs.call_count - before

    assert [runs_of_llvm(), runs_of_llvm()] == [1, 0]
    [file] = code_files.list_files()
    file.path.write_bytes(file.path.read_bytes()[:-9])
    assert [runs_of_llvm(), runs_of_llvm()] == [1, 0]


def test_a_cache_that_cannot_be_written_is_harmless(compilations, tmp_path):
    (tmp_path / "cache").touch()
    assert not is_reused(compilations, Dials())


def test_the_cache_command_lists_and_prunes_machine_code(compilations):
    compiled(Dials())
    listing = pk.cache()
    [file] = listing.files
    assert os.path.getsize(code_files.folder() / file["name"]) == file["bytes"]
    assert len(pk.cache(prune=0).deleted) == 1
    assert not is_reused(compilations, Dials())


def test_the_stored_code_stays_within_its_limit(compilations, monkeypatch):
    monkeypatch.setattr(code_files, "SIZE_LIMIT", 10_000)
    for number in range(9):
        code_files.write("0" * 16, f"{number:048}", bytes(3000))
    assert len(code_files.list_files()) == 3


def test_another_process_finds_the_stored_code_whatever_its_hash_seed(compilations, tmp_path, monkeypatch):
    source = """
        import puzzlekit as pk

        PRICES = {"wolf": 3, "goat": 1, "cabbage": 2, "hen": 5}

        class Ferry(pk.Puzzle):
            start, goal = frozenset(PRICES), frozenset()

            def successors(self, left):
                return [(item, left - {item}) for item in left]

            def cost(self, left, item):
                return PRICES[item] * len(left)
    """
    (tmp_path / "ferry.py").write_text(textwrap.dedent(source), encoding="utf-8")
    for seed in "123":
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        result = run("distance", f"{tmp_path / 'ferry.py'}:Ferry", "--engine", "compiled", "--algorithm", "dijkstra")
        assert result.stdout.split() == ["21"]
    assert len(code_files.list_files()) == 1


def test_asking_for_machine_code_loads_nothing_heavy():
    check = f"import sys, {kept_code.__name__}; " + "sys.exit(len({'numpy', 'llvmlite'} & {*sys.modules}))"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


# Drafts


@pytest.fixture
def drafts(compilations, monkeypatch):
    monkeypatch.setattr(assembler, "_QUICKLY_OPTIMISED", 0)


def counting_up():
    return made(0, lambda n: [(step, (n * 3 + step) % 20_011) for step in (1, 2)], goal=-1)


def were_drafts(compilations):
    return [call.kwargs["is_draft"] for call in compilations.call_args_list]


def test_a_short_search_ends_on_its_draft_and_leaves_no_process(drafts, compilations, monkeypatch):
    monkeypatch.setattr(fallback, "_SECONDS_BEFORE_OPTIMISING", -1)
    monkeypatch.setattr(Assembler, "has_ended", False)
    before = psutil.Process().children()
    assert pk.explore(counting_up(), engine="compiled").layers == pk.explore(counting_up(), engine="graph").layers
    assert set(were_drafts(compilations)) == {True}
    assert psutil.Process().children() == before


def test_optimised_code_replaces_the_draft_during_the_search_and_is_stored(drafts, compilations, monkeypatch):
    monkeypatch.setattr(fallback, "_SECONDS_BEFORE_OPTIMISING", -1)
    monkeypatch.setattr(Assembler, "has_ended", True)  # so the search waits for it
    expected = pk.explore(counting_up(), engine="graph").layers
    for _ in range(2):
        kept_code.forget()
        assert pk.explore(counting_up(), engine="compiled").layers == expected
    first, *_, last = were_drafts(compilations)
    assert (first, last) == (True, False)
