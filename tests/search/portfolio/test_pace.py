"""A puzzle without rules gets one search in Python, and machine code beside it. A long stay in Python gets a note."""

import math
import random
import sys

import networkx as nx
import psutil
import pytest

import puzzlekit as pk
from puzzlekit.search import method
from puzzlekit.search.portfolio import pace, race, schedule
from puzzlekit.support import forks
from puzzlekit.support.errors import EngineDeclined
from puzzlekit.support.limits.machine import has_idle_core

from helpers import Endless, made, played

SIDE = 70
STEPS = (0, 1), (1, 0), (0, -1), (-1, 0)
IN_A_COPY = "The search in Python went on in a copy of this process, while this one compiled."


class Field(pk.Puzzle):
    start, goal = (0, 0), (SIDE - 1, SIDE - 1)

    def successors(self, at):
        for step in STEPS:
            x, y = at[0] + step[0], at[1] + step[1]
            if 0 <= x < SIDE and 0 <= y < SIDE and (x * y) % 11 != 5:
                yield step, (x, y)


class Hilly(Field):
    def cost(self, at, step):
        return math.hypot(1, (at[0] * step[0] + at[1]) % 7)


class Guided(Hilly):
    def heuristic(self, at):
        return math.dist(at, self.goal)


def around_torus(at):
    return [(step, ((at[0] + step[0]) % 2000, (at[1] + step[1]) % 2000)) for step in STEPS]


def minimum_by_networkx(puzzle):
    graph = nx.DiGraph()
    for at in ((x, y) for x in range(SIDE) for y in range(SIDE)):
        graph.add_weighted_edges_from((at, after, puzzle.cost(at, step)) for step, after in puzzle.successors(at))
    return nx.dijkstra_path_length(graph, puzzle.start, puzzle.goal)


def attempts(result):
    return [line.partition(",")[0] for line in result.explanation if ", which " in line]


@pytest.fixture
def eager(monkeypatch):
    """Compiling begins after the lead's first short turn."""
    for name in "_BEFORE_KEPT_CODE", "_BEFORE_COMPILING", "_BEFORE_LOADING", "_PER_FORKED_BYTE", "_TRIAL_SECONDS":
        monkeypatch.setattr(pace, name, 1e-15)
    monkeypatch.setattr("puzzlekit.support.limits.fibers.TURN_SECONDS", 1e-4)
    monkeypatch.setattr(race, "SHORT_TURN", 1e-4)


@pytest.fixture
def with_stand_in(eager, monkeypatch):
    if sys.platform != "linux":
        pytest.skip("only Linux forks")
    monkeypatch.setattr(forks, "can_fork", lambda budget: True)
    monkeypatch.setattr(pace.machine, "has_idle_core", lambda: True)
    monkeypatch.setattr(pace.kernel_cache, "seems_stored", lambda *_: True)
    before = psutil.Process().children()
    yield
    assert psutil.Process().children() == before


@pytest.fixture
def without_stand_in(eager, monkeypatch):
    monkeypatch.setattr(forks, "can_fork", lambda budget: False)
    monkeypatch.setattr(pace, "_BEFORE_PAUSING", 1e-15)


@pytest.fixture
def endless_compiler(monkeypatch):
    def compile_forever(budget):
        while True:
            budget.tick()

    monkeypatch.setattr(method, "load_compiler", compile_forever)
    monkeypatch.setattr(pace, "_ALLOWANCE", 0.01)
    monkeypatch.setattr(pace, "_ALLOWANCE_WITH_STAND_IN", 60)


@pytest.fixture
def refusing_compiler(monkeypatch):
    def refuse(budget):
        raise EngineDeclined("it is shy")

    monkeypatch.setattr(method, "load_compiler", refuse)


@pytest.fixture
def patient(monkeypatch):
    """Compiling never begins."""
    monkeypatch.setattr(pace, "_BEFORE_KEPT_CODE", math.inf)


def test_a_search_with_a_heuristic_has_the_turns_after_a_short_blind_one(patient, monkeypatch):
    monkeypatch.setattr(pace, "_TRIAL_SECONDS", 1e-15)
    monkeypatch.setattr(race, "SHORT_TURN", 1e-9)
    found = pk.distance(Guided())
    assert (found.algorithm, found.rests_on) == ("astar", ("heuristic",))
    assert attempts(found) == ["python dijkstra", "python astar"]
    assert found.explanation[0].endswith("proved at least 1.")  # it had only one turn


def test_a_tiny_puzzle_is_answered_without_its_heuristic(patient, monkeypatch):
    monkeypatch.setattr(pace, "_TRIAL_SECONDS", 5)
    assert pk.distance(Guided(), goal=(3, 3)).rests_on == ()


def test_the_blind_search_takes_the_lead_when_the_heuristic_fails(with_stand_in, endless_compiler):
    class Hasty(Hilly):
        def heuristic(self, at):
            return 50 if at == (40, 41) else 0

    found = pk.distance(Hasty())
    assert (found.distance, found.algorithm) == (pytest.approx(minimum_by_networkx(Hasty())), "dijkstra")
    assert found.rests_on == () and "Hasty.heuristic is not consistent" in found.notes[0]


@pytest.mark.parametrize("kind", [Field, Hilly, Guided])
def test_a_stand_in_answers_while_the_compiler_has_this_process(kind, with_stand_in, endless_compiler):
    found = pk.solve(puzzle := kind())
    assert IN_A_COPY in found.explanation
    assert (found.distance, found.optimal) == (pytest.approx(minimum_by_networkx(puzzle)), True)
    assert played(puzzle, found.moves) == puzzle.goal
    alone = pk.solve(puzzle, engine="python")
    assert (found.states, found.expanded, found.rests_on) == (alone.states, alone.expanded, alone.rests_on)


def test_a_stand_in_counts_layers_and_finds_that_there_is_no_solution(with_stand_in, endless_compiler):
    explored, found = pk.explore(Field()), pk.distance(Field(), goal=(-1, -1))
    assert IN_A_COPY in explored.explanation and IN_A_COPY in found.explanation
    assert explored.layers == pk.explore(Field(), engine="python").layers
    assert (found.status, found.states) == ("unsolvable", explored.states)


def test_a_route_is_not_taken_from_a_stand_in_if_the_order_of_moves_varies(with_stand_in, endless_compiler):
    class Shuffled(Field):
        def successors(self, at):
            steps = list(Field.successors(self, at))
            return random.sample(steps, len(steps))

    found = pk.distance(Shuffled())
    assert found.distance == minimum_by_networkx(Field()) and IN_A_COPY not in found.explanation


def test_an_error_that_a_stand_in_meets_is_raised_here(with_stand_in, endless_compiler):
    class Broken(Field):
        def successors(self, at):
            return [1 / 0] if at == (60, 61) else Field.successors(self, at)

    with pytest.raises(ZeroDivisionError):
        pk.distance(Broken())


def test_what_the_code_prints_is_printed_once(with_stand_in, endless_compiler, capfd):
    class Talkative(Field):
        def is_goal(self, at):
            if at == (60, 61):
                print("nearly there")
            return at == self.goal

    assert pk.distance(Talkative()).distance == minimum_by_networkx(Field())
    assert capfd.readouterr().out == "nearly there\n"


def test_a_counter_that_a_stand_in_leaves_behind_is_named(with_stand_in, endless_compiler):
    class Counting(Field):
        calls = 0

        def successors(self, at):
            self.calls += 1
            return Field.successors(self, at)

    found = pk.distance(Counting())
    assert IN_A_COPY in found.explanation
    assert "Counting changes calls" in found.notes[0] and "`expanded`" in found.notes[0]


def test_a_limit_ends_the_stand_in(with_stand_in, endless_compiler):
    assert pk.distance(Endless(), max_seconds=0.2).limit == "seconds"


@pytest.mark.parametrize(("running", "has_stand_in"), [(3, True), (4, False)])
def test_a_stand_in_needs_an_idle_core(running, has_stand_in, with_stand_in, endless_compiler, monkeypatch, tmp_path):
    (tmp_path / "loadavg").write_text(f"0.52 0.58 0.59 {running}/467 12345\n")
    monkeypatch.setattr(pace.machine, "_LOAD", tmp_path / "loadavg")
    monkeypatch.setattr(pace.machine, "has_idle_core", has_idle_core)
    monkeypatch.setattr("os.cpu_count", lambda: 4)
    assert (IN_A_COPY in pk.distance(Hilly()).explanation) == has_stand_in


def test_without_a_stand_in_the_compiler_has_only_its_allowance(without_stand_in, endless_compiler):
    found = pk.distance(Hilly(), max_seconds=60)
    assert attempts(found) == ["python dijkstra", "compiled dijkstra"]
    assert found.distance == pytest.approx(minimum_by_networkx(Hilly()))


@pytest.mark.parametrize("how", ["with_stand_in", "without_stand_in"])
def test_machine_code_takes_over_a_long_search(how, request):
    request.getfixturevalue(how)
    found = pk.distance(made((0, 0), around_torus, goal=(1000, 1000)))
    assert (found.distance, found.engine, found.notes) == (2000, "compiled", ())


def test_a_blind_search_in_machine_code_overtakes_a_weak_heuristic_that_does_not_compile(without_stand_in, monkeypatch):
    def heuristic(at):
        return 0 * random.random()

    monkeypatch.setattr(pace, "_LONG_SHOT_SHARE", 10)
    found = pk.distance(made((0, 0), around_torus, goal=(500, 500), heuristic=heuristic))
    assert (found.distance, found.engine, found.algorithm, found.rests_on) == (1000, "compiled", "bfs", ())


# Notes


@pytest.fixture
def every_search_is_long(monkeypatch):
    monkeypatch.setattr(race, "_LONG_SEARCH", 0)
    monkeypatch.setattr(race, "_LONG_WAIT", 0)


@pytest.mark.parametrize(
    "call",
    [
        lambda **options: pk.distance(Field(), **options),
        lambda **options: pk.solve(Guided(), **options),
        lambda **options: pk.explore(Field(), **options),
        lambda **options: pk.distances(Hilly(), **options),
        lambda **options: pk.distance(Endless(), max_seconds=0.5, **options),
    ],
    ids=["distance", "heuristic", "explore", "distances", "limit"],
)
def test_a_long_search_in_python_says_why(call, without_stand_in, refusing_compiler, every_search_is_long):
    messages = []
    call(progress=lambda progress: messages.append(progress.message))
    (note,) = filter(None, messages)
    assert "runs on the slower python engine, as it is shy." in note


def test_a_short_search_gets_no_note(without_stand_in, refusing_compiler, monkeypatch):
    monkeypatch.setattr(race, "_LONG_SEARCH", math.inf)
    found = pk.distance(Field())
    assert found.notes == () and any("declined, as it is shy" in line for line in found.explanation)


def test_the_python_engine_needs_no_excuse(every_search_is_long):
    assert pk.distance(Field(), engine="python").notes == ()


def test_a_note_says_if_the_compiler_had_not_finished(without_stand_in, endless_compiler, every_search_is_long):
    note, _ = pk.distance(Endless(), max_seconds=0.2).notes
    assert "its machine code was not ready" in note


def test_a_note_says_if_there_is_no_room_for_the_compiler(without_stand_in, every_search_is_long, monkeypatch):
    monkeypatch.setattr(schedule.kernel_cache, "is_loaded", lambda: False)
    monkeypatch.setattr(schedule, "_LOADING_BYTES", 1 << 60)
    monkeypatch.setattr(race, "_SECONDS_BEFORE_BUILDING", 0)
    (note,) = pk.distance(Field()).notes
    assert "too little memory is left to load the compiler" in note
