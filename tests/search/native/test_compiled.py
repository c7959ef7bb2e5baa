"""The parts of the compiled engine that small generated puzzles do not reach: threads, chunks, growth, wide states."""

import os
import random
import shutil
import subprocess
from importlib import import_module

import psutil
import pytest

import puzzlekit as pk
from puzzlekit.cli.loading import load_puzzle
from puzzlekit.puzzles import Hanoi, Rings
from puzzlekit.search.native.runtime import kernel_cache
from puzzlekit.search.native.runtime.native import Kernel

from helpers import ROOT, USER_PUZZLES, command, finite, pinned, run


def sliding(*settings):
    return load_puzzle(f"{USER_PUZZLES}:MySliding", settings)


def test_sliding_puzzles_match_published_layers():  # OEIS A090034, A089473
    layers = [1, 2, 3, 5, 6, 7, 10, 12, 12, 16, 23, 25, 28, 39, 44, 40, 29, 21, 18, 12, 6, 1]
    assert pk.explore(sliding("rows=2"), engine="compiled").layers == layers
    found = pk.explore(sliding(), engine="compiled")
    assert (found.states, found.radius) == (181_440, 31)


@pytest.mark.long
@pytest.mark.parametrize("threads", [1, 2, 5])
def test_lights_out_matches_published_layers_on_any_number_of_threads(threads):  # A079873
    def press(state, cell):
        near = [other for other in range(25) if abs(cell // 5 - other // 5) + abs(cell % 5 - other % 5) < 2]
        return {other: not state[other] for other in near}

    with pinned("dense") as engine:
        found = pk.explore(finite([(False, True)] * 25, range(25), press), engine=engine, threads=threads)
    assert (found.states, found.radius) == (8_388_608, 15)
    assert found.layers[:8] == [1, 25, 300, 2300, 12650, 53130, 176176, 467104]


@pytest.mark.long
@pytest.mark.parametrize("seed", range(4))
def test_both_forms_agree_on_large_one_way_puzzles(seed, monkeypatch):
    monkeypatch.setattr("puzzlekit.search.native.stores.dense.search.WIDE", 2)
    rng = random.Random(seed)
    routes = ["AB", "BC", "CD", "DA", *rng.sample(["AC", "BD", "CB", "DB", "BA"], 2)]
    puzzle = Hanoi(11, 4, routes, start=rng.choices("ABCD", k=11), goal=rng.choices("ABCD", k=11))
    answers = []
    for form, threads in ("dense", 1), ("dense", 3), ("sparse", 3):
        with pinned(form) as engine:
            options = {"engine": engine, "threads": threads}
            answers.append((pk.explore(puzzle, **options).layers, pk.solve(puzzle, **options).length))
    assert answers[0] == answers[1] == answers[2]
    assert sum(answers[0][0]) == 4**11


def test_states_wider_than_a_word_are_compared_whole():
    """Three tokens hop along 70 cells of two bits each, so most states share two of their three words."""

    def hop(state, move):
        return {move[0]: 0, move[1]: state[move[0]]} if state[move[0]] and not state[move[1]] else None

    moves = [(cell, cell + step) for cell in range(70) for step in (1, 33) if cell + step < 70]
    puzzle = finite([range(4)] * 70, moves, hop, start=(1, 2, 3) + (0,) * 67, goal=(0,) * 67 + (3, 1, 2))
    assert pk.explore(puzzle, engine="compiled", threads=3).states > 100_000
    small = finite([range(4)] * 70, moves, hop, start=(1, 2) + (0,) * 68, goal=(0,) * 68 + (2, 1))
    assert pk.explore(small, engine="compiled").layers == pk.explore(small, engine="python").layers
    assert pk.solve(small, engine="compiled").length == pk.solve(small, engine="python").length


def test_a_path_is_found_when_rules_cannot_be_reversed(monkeypatch):
    monkeypatch.setattr("puzzlekit.rules.rule_set._MOST_REVERSED_RULES", 1)
    assert pk.solve(Hanoi(3, routes="cyclic"), engine="compiled").length == 21


@pytest.mark.parametrize("form", ["dense", "sparse"])
def test_layers_are_not_listed_past_a_million(form):
    with pinned(form) as engine:
        found = pk.explore(Rings(21, start="0" * 21), engine=engine)
    assert (found.states, found.radius, found.layers) == (2**21, 2**21 - 1, None)


def test_a_table_answers_for_states_that_the_start_cannot_reach(engine):
    table = pk.distances(finite([range(4)], [0], lambda s, _: {0: min(s[0] + 1, 3)}, start=(2,)), engine=engine)
    assert (table[(0,)], table.best_moves((0,)), table.farthest()) == (3, [0], [(2,)])


def test_every_kernel_has_its_machine_code():
    files = (ROOT / "puzzlekit").rglob("*kernels.py")
    modules = [import_module(".".join(file.relative_to(ROOT).with_suffix("").parts)) for file in files]
    kernels = {value for module in modules for value in vars(module).values() if isinstance(value, Kernel)}
    assert {kernel.family for kernel in kernels} == set(kernel_cache.FAMILIES)
    assert all(kernel_cache.object_code(kernel.family, kernel.name) for kernel in kernels)


def test_the_kernels_are_cached_under_all_that_shapes_their_machine_code(tmp_path, monkeypatch):
    def name():
        kernel_cache._version.cache_clear()
        return kernel_cache._path("dense").name

    names = [name()]
    with monkeypatch.context() as patch:
        patch.setattr(kernel_cache, "_SOURCES", sources := shutil.copytree(kernel_cache._SOURCES, tmp_path / "sources"))
        patch.setenv("NUMBA_NUM_THREADS", "1")
        assert name() == names[0]
        for file in "runtime/native.py", "runtime/build.py", "stores/dense/kernels.py", "packed/kernels.py":
            (sources / file).write_text("edited")
            names.append(name())
        patch.setenv("NUMBA_OPT", "0")
        names.append(name())
        patch.setattr("llvmlite.binding.get_host_cpu_name", lambda: "another")
        names.append(name())
    assert len(set(names)) == len(names)
    assert name() == names[0]


@pytest.mark.long
def test_a_cold_start_searches_in_python_and_its_compiler_ends_with_it(tmp_path):
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert run("distance", "hanoi", "n=7", "pegs=4", env=cold).stdout == "25\n"
    with subprocess.Popen(command("distance", "hanoi", "n=15", "pegs=4"), env=cold, stderr=subprocess.PIPE) as search:
        assert search.stderr.readline().startswith(b"Compiling the dense search kernels")
        compilers = psutil.Process(search.pid).children()
        search.kill()
    assert len(compilers) == 1
    psutil.wait_procs(compilers, 3)
    assert not compilers[0].is_running() or compilers[0].status() == psutil.STATUS_ZOMBIE
    assert not list(tmp_path.glob("dense-*"))
