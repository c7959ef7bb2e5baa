"""Methods that take turns, and the registry that lists them."""

import ast
import gc
import inspect
import runpy
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

import puzzlekit as pk
from puzzlekit import authoring
from puzzlekit.api.options import Options
from puzzlekit.model.validation import task_for
from puzzlekit.puzzles import Hanoi, Lightsout, Rings
from puzzlekit.search.job import Job
from puzzlekit.search.method import Method, Question
from puzzlekit.search.native.spaces.rules import RuleSpace
from puzzlekit.search.portfolio import race, registry
from puzzlekit.search.portfolio.schedule import Row, rows_for
from puzzlekit.search.route import Route
from puzzlekit.support.limits import fibers
from puzzlekit.support.limits.budget import Budget

from helpers import ROOT, Endless


@pytest.fixture
def method(monkeypatch):
    """Makes a method of a function, as if that stood in a file of its own."""

    def make(function, name):
        monkeypatch.setitem(sys.modules, f"puzzlekit.search.{name}", SimpleNamespace(route=function))
        return Method("python", name, name, "is new")

    return make


@pytest.fixture
def outcome_of(method, monkeypatch):
    def run(*functions, **limits):
        rows = [Row(f"row {k}", method(function, f"try{k}"), "is tried") for k, function in enumerate(functions)]
        monkeypatch.setattr(race, "rows_for", lambda *_: rows)
        return race.answer(Job(task_for(Endless()), Budget(**limits)), Question("route", 0))

    return run


def endless(bound, ended=None):
    def search(attempt):
        attempt.statistics.bound = bound
        try:
            while True:
                attempt.budget.tick()
        finally:
            if ended is not None:
                ended.append(bound)

    return search


def declining(_):
    raise pk.EngineDeclined("it is shy")


def test_a_try_that_never_ends_holds_up_no_other_and_is_wound_up(outcome_of):
    ended = []
    outcome = outcome_of(endless(3, ended), declining, lambda _: Route(7, 7, None))
    assert (outcome.status, outcome.algorithm, outcome.route.distance, ended) == ("answered", "try2", 7, [3])
    endings = [line.partition(" s, ")[2] for line in outcome.explanation]
    assert endings == ["proved at least 3.", "declined, as it is shy.", "answered."]


def test_a_limit_gives_the_highest_bound_and_names_the_try_that_proved_it(outcome_of):
    outcome = outcome_of(endless(3), endless(15), endless(4), max_seconds=0.5)
    assert (outcome.status, outcome.limit, outcome.algorithm) == ("stopped", "seconds", "try1")
    assert outcome.statistics.bound == 15


def test_an_answer_is_not_trusted_if_its_search_swallowed_an_interruption(outcome_of):
    def careless(_):
        with pytest.raises(BaseException):  # noqa: B017
            time.sleep(30)

    outcome = outcome_of(careless, max_seconds=0.01)
    assert (outcome.status, outcome.limit) == ("stopped", "seconds")


def test_an_attempts_worker_threads_may_tick_after_its_turn_is_over(outcome_of):
    def threaded(attempt):
        time.sleep(2 * fibers.TURN_SECONDS)
        with ThreadPoolExecutor(1) as pool:
            pool.submit(attempt.budget.tick).result()
            pool.submit(attempt.budget.sleep, 0.001).result()
        return Route(7, 7, None)

    assert outcome_of(threaded).route.distance == 7


def test_the_others_go_on_when_one_runs_out_of_memory(outcome_of):
    def greedy(_):
        raise MemoryError

    assert outcome_of(greedy, lambda _: Route(7, 7, None)).route.distance == 7
    assert outcome_of(greedy, declining).limit == "memory"
    with pytest.raises(pk.EngineDeclined, match="it is shy"):
        outcome_of(declining)


def test_a_slow_condition_takes_turns_and_is_explained(method, monkeypatch):
    def never_decided(job, question):
        while True:
            job.budget.tick()

    rows = [Row("late", method(declining, "late"), when=never_decided), Row("soon", method(lambda _: None, "soon"))]
    monkeypatch.setattr(race, "rows_for", lambda *_: rows)
    outcome = race.answer(Job(task_for(Endless()), Budget(max_seconds=30)), Question("route", 0))
    assert (outcome.status, outcome.algorithm) == ("answered", "soon")
    assert outcome.explanation[0].startswith("Finding out which methods apply: ")


def test_a_condition_does_not_use_up_the_head_start_of_its_search(method, monkeypatch):
    clock = SimpleNamespace(seconds=0.0)
    monkeypatch.setattr(fibers, "perf_counter", lambda: clock.seconds)

    def spend(budget, turns):
        for _ in range(turns):
            clock.seconds += fibers.TURN_SECONDS
            budget.fiber.pause()

    def holds_at_last(job, question):
        spend(job.budget, 10)
        return True

    rows = [
        Row("first", method(lambda attempt: spend(attempt.budget, 2), "first"), when=holds_at_last, head_start=0.1),
        Row("second", method(lambda _: None, "second"), head_start=1),
    ]
    monkeypatch.setattr(race, "rows_for", lambda *_: rows)
    assert race.answer(Job(task_for(Endless()), Budget()), Question("route", 0)).algorithm == "first"


@pytest.mark.parametrize("kind", ["route", "layers", "table", "listing", "graph"])
@pytest.mark.parametrize("puzzle", [Hanoi(2), Endless()], ids=["rules", "plain"])
def test_every_method_can_be_named_and_no_two_rows_share_a_name(puzzle, kind):
    job, question = Job(task_for(puzzle), Budget()), Question(kind, puzzle.start)
    for method in registry.exact_methods() if kind == "route" else registry.matching(kind):
        rows = rows_for(job, question, method.engine, method.algorithm)
        assert {(row.method.engine, row.method.algorithm) for row in rows} == {(method.engine, method.algorithm)}
    names = [row.name for row in rows_for(job, question, "auto", "auto")]
    assert len(set(names)) == len(names) > 1


def test_a_puzzle_that_is_one_path_builds_no_pattern_databases(monkeypatch):
    monkeypatch.setattr(RuleSpace, "guide", lambda _: pytest.fail("It asked for estimates."))
    found = pk.distance(Rings(22), engine="compiled")
    assert found.distance == 2_796_202
    assert not any("idastar" in line for line in found.explanation)


def test_verify_names_the_limit_that_hid_the_minimum(monkeypatch):
    monkeypatch.setattr("puzzlekit.api.verify.SECONDS_FOR_CONTEXT", 0.02)
    checked = pk.verify(Endless(), ["up"], engine="python")
    assert (checked.verdict, checked.minimum, checked.limit) == ("incomplete", None, "seconds")


def test_a_registry_line_is_all_that_a_new_algorithm_needs(method, monkeypatch, cli):
    def newcomer(attempt):
        return Route.through(attempt.task, [attempt.question.start, attempt.task.puzzle.goal])

    monkeypatch.setattr(registry, "METHODS", [*registry.METHODS, method(newcomer, "leap")])
    found = cli("solve hanoi n=1 --algorithm leap --json").json
    assert (found["engine"], found["algorithm"], found["distance"]) == ("python", "leap", 1)
    assert "leap" in cli("distance hanoi n=1 --algorithm leep").err
    table = runpy.run_path(str(ROOT / "docs/method_table.py"))
    assert "| `python` | `leap` | is new |" in table["updated"](table["HEADING"], registry.exact_methods())


def test_the_manual_lists_the_registered_methods():
    table = runpy.run_path(str(ROOT / "docs/method_table.py"))
    for path, methods in table["PAGES"].items():
        page = path.read_text(encoding="utf-8")
        assert table["updated"](page, methods) == page, "Run: make docs"


@pytest.mark.long
def test_a_hopeless_diagram_leaves_the_time_to_the_search():
    pk.distance(Hanoi(2), engine="compiled")
    found = pk.distance(Lightsout(6), max_seconds=3)
    assert (found.status, found.engine) == ("unknown", "compiled")
    assert any(line.startswith("symbolic saturation") for line in found.explanation)


def test_the_catalogue_imports_only_exported_names():
    imported = {
        (node.module, alias.name)
        for file in (ROOT / "puzzlekit/puzzles").rglob("*.py")
        if file.name != "pddl.py"  # it only joins a reader of files to the model, and is no example of a family
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("puzzlekit")
        for alias in node.names
    }
    outside = {pair for pair in imported if not pair[0].startswith("puzzlekit.puzzles")}
    assert outside == {("puzzlekit.authoring", name) for name in authoring.__all__}


@pytest.mark.parametrize("name", [name for name in pk.__all__ if name.islower()])
def test_help_lists_options_result_and_errors(name):
    verb = getattr(pk, name)
    parameters = inspect.signature(verb).parameters.values()
    wanted = [one.name for one in parameters if one.kind is one.KEYWORD_ONLY] + ["Returns:", "Raises:"]
    if any(one.kind is one.VAR_KEYWORD for one in parameters):
        wanted += [f"{option}:" for option in Options.__annotations__]
    assert [word for word in wanted if word not in verb.__doc__] == []


@pytest.mark.parametrize("algorithm", ["bfs", "dijkstra", "astar"])
def test_a_search_in_python_leaves_the_garbage_collector_on(algorithm):
    class Guided(Hanoi):
        def heuristic(self, state):
            return 0

    assert pk.distance(Guided(3), engine="python", algorithm=algorithm).distance == 7
    assert gc.isenabled()
