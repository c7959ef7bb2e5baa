"""Questions about all the reachable states, against networkx."""

import math
import sys
from collections import Counter
from fractions import Fraction
from unittest.mock import patch

import attrs
import networkx as nx
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import puzzlekit as pk
from puzzlekit.api import all_pairs
from puzzlekit.frontends import decoding
from puzzlekit.puzzles import Hanoi, Rings
from puzzlekit.search.native.algorithms.enumeration import solution_counts
from puzzlekit.search.symbolic import saturation

from helpers import SMALL, Arcs, Endless, Tolls, at_least, finite, played, reference, small
from strategies import hanois, puzzles, symmetric_puzzles

ENGINES = ["graph", "python", "compiled", "symbolic"]
fewer = settings(max_examples=settings.default.max_examples // 2)


def assert_describes(table, graph, distances):
    items = list(table.items())
    assert (len(table), table.size, len(items)) == (len(graph),) * 3
    assert dict(items) == {state: distances.get(state) for state in graph}
    assert list(table.histogram().items()) == sorted(Counter(distances.values()).items())
    assert table.mean() == (pytest.approx(float(sum(distances.values())) / len(distances)) if distances else None)
    assert Counter(table.dead_ends()) == Counter(graph.nodes - distances.keys())
    assert table.array().tolist() == [math.inf if distance is None else float(distance) for _, distance in items]


@pytest.mark.parametrize("engine", ENGINES)
@at_least(8)
@fewer
@given(puzzle=puzzles)
def test_a_table_describes_the_reachable_states(engine, puzzle):
    graph, distances = reference(puzzle)
    try:
        table = pk.distances(puzzle, engine=engine, max_seconds=0.5 if engine == "symbolic" else None)
        assert_describes(table, graph, distances)  # each question to the table has the same time limit
    except (pk.EngineDeclined, pk.LimitReached):
        assume(False)


@pytest.mark.parametrize("line", ["hanoi n=3 pegs=4 routes=cyclic", "magnetic n=3", "london", "jugs", "river n=3"])
def test_packed_states_come_back_as_the_puzzles_own(line):
    table = pk.distances(puzzle := small(line), engine="compiled")
    assert_describes(table, *reference(puzzle))
    assert {type(state) for state, _ in table.items()} == {type(puzzle.start)}


@pytest.mark.parametrize("engine", ENGINES[:3])
def test_costs_that_tie_share_a_bar_of_the_histogram(engine):
    arcs = ("S", "A", 1), ("S", "B", 1), ("S", "X", 1), ("A", "C", 0.1), ("C", "G", 0.2), ("B", "G", 0.3)
    table = pk.distances(Tolls(arcs), engine=engine)
    assert [(round(cost, 9), n) for cost, n in table.histogram().items()] == [(0, 1), (0.2, 1), (0.3, 2), (1.3, 1)]
    assert (table.dead_ends(), table.mean(), table.array().max()) == (["X"], pytest.approx(0.42), math.inf)
    exact = pk.distances(Tolls((("S", "G", Fraction(1, 3)),)), engine=engine)
    assert list(exact.items()) == [("S", Fraction(1, 3)), ("G", 0)]


@given(st.integers(0, 70).flatmap(lambda n: st.lists(st.lists(st.integers(0, 2), min_size=n, max_size=n), min_size=1)))
def test_equal_rows_share_one_object_however_long_they_are(rows):
    made = decoding.shared(np.array(rows * 2, np.uint16), list)
    assert (made, len(set(map(id, made)))) == (rows * 2, len(set(map(tuple, rows))))


def test_a_table_of_any_size_has_a_size_and_a_mean():
    table = pk.distances(Hanoi(64), max_memory="300M")
    assert (table.size, bool(table), table.dead_ends()) == (3**64, True, [])
    assert table.mean() == pytest.approx(2 / 3 * (2**64 - 1))
    assert sys.maxsize < 3**64
    with pytest.raises(OverflowError, match="size"):
        len(table)
    with pytest.raises(pk.UsageError, match="histogram"):
        table.histogram()


def test_a_list_of_states_keeps_to_the_limits():
    table = pk.distances(Hanoi(40), engine="symbolic", max_seconds=1)
    with pytest.raises(pk.LimitReached):
        table.items()
    assert table.distance() == 2**40 - 1


@at_least(8)
@fewer
@given(puzzle=hanois() | puzzles, most=st.sampled_from([1, 1 << 40]))
def test_the_kernel_counts_the_solutions_that_python_counts(puzzle, most):
    try:
        table = pk.distances(puzzle, engine="symbolic", max_seconds=0.5)
    except (pk.EngineDeclined, pk.LimitReached):
        assume(False)
    plain = pk.distances(puzzle, engine="python")
    with patch.object(saturation, "DEEP", 1), patch.object(solution_counts, "MOST_WAYS", most):
        for state in plain.farthest()[:3]:
            assert (table.count(state), table.is_unique(state)) == (plain.count(state), plain.count(state) == 1)


def test_deep_counts_are_exact_past_64_bits():
    def apply(state, move):  # a counter, which either of two moves advances
        bit = next((at for at, value in enumerate(state) if not value), None)
        return None if bit is None else dict.fromkeys(range(bit), 0) | {bit: 1}

    assert pk.distances(finite([(0, 1)] * 12, "ab", apply), engine="symbolic").count() == 2**4095
    table = pk.distances(Hanoi(18))
    assert (table.count(), table.is_unique(), pk.distances(Rings(18)).count()) == (1, True, 1)


def assert_all_pairs(found, puzzle):
    graph = reference(puzzle)[0]
    lengths = dict(nx.all_pairs_shortest_path_length(graph))
    solvable = [length for start in graph for length in lengths[start].values() if length]
    assert found.diameter == max(solvable, default=0)
    assert found.mean_distance == (pytest.approx(sum(solvable) / len(solvable)) if solvable else None)
    assert found.unsolvable_pairs == len(graph) * (len(graph) - 1) - len(solvable)
    expected = Counter((puzzle.format_state(state), max(lengths[state].values())) for state in graph)
    assert Counter((one["state"], one["eccentricity"]) for one in found.eccentricities) == expected


@pytest.mark.parametrize("engine", ["python", "compiled"])
@at_least(10)
@fewer
@given(puzzle=puzzles | symmetric_puzzles() | hanois())
def test_all_pairs_by_the_kernels_match_networkx_and_python(engine, puzzle):
    assume(len(reference(puzzle)[0]) <= 260)
    with patch.object(all_pairs, "MOST_LISTED", 0):
        try:
            found = pk.explore(puzzle, all_pairs=True, engine=engine)
        except pk.EngineDeclined:
            assume(False)
    assert_all_pairs(found, puzzle)
    assert found.problems == pk.explore(puzzle, all_pairs=True, engine="python").problems


@pytest.mark.parametrize("line", [SMALL[0], "lightsout n=3", "sliding start=4,1,3/2,_,5", "pancake n=5", "river n=3"])
def test_all_pairs_of_the_catalogue(line):
    with patch.object(all_pairs, "MOST_LISTED", 0):
        assert_all_pairs(pk.explore(puzzle := small(line), all_pairs=True, engine="compiled"), puzzle)


def test_counts_of_solutions_that_pass_a_word_are_exact():
    class Diamonds(pk.Puzzle):
        start, goal = 0, 310

        def successors(self, state):
            return [(side, state + 1) for side in "ab"] if state < 310 else []

    found = pk.explore(Diamonds(), all_pairs=True)
    assert found.problems == [{"distance": d, "optimal_solutions": 2**d, "count": 311 - d} for d in range(1, 311)]


def test_the_mean_distance_of_hanoi_approaches_466_885_of_its_diameter():
    found = pk.explore(Hanoi(8), all_pairs=True, engine="compiled")
    assert (found.diameter, found.problems, len(found.eccentricities)) == (255, None, 3**8)
    assert found.mean_distance / 2**8 == pytest.approx(466 / 885, abs=0.002)
    assert "6 symmetries keep the rules and the reachable states." in found.explanation
    assert "eccentricities from 192 to 255" in str(found)


@pytest.mark.parametrize("engine", ["python", "compiled"])
@pytest.mark.parametrize("puzzle", [Endless(), Hanoi(30, 4)], ids=["endless", "vast"])
def test_all_pairs_refuses_too_many_states(puzzle, engine):
    with patch.object(all_pairs, "MOST_STATES", 2000), pytest.raises(pk.UsageError, match="up to 2,000 states"):
        pk.explore(puzzle, all_pairs=True, engine=engine)


@attrs.frozen
class Climb(pk.Puzzle):
    """It has no field for its start."""

    start, goal = 1, 12

    def successors(self, state):
        return [(move, after) for move, after in (("add", state + 1), ("double", 2 * state)) if after <= 14]

    @property
    def solvers(self):
        def halving():
            moves, state = [], self.goal
            while state > self.start:
                moves.append("double" if not state % 2 and state // 2 >= self.start else "add")
                state = state // 2 if moves[-1] == "double" else state - 1
            return moves[::-1]

        return {
            "halving": halving,
            "adding": lambda: ["add"] * (self.goal - self.start),
            "fixed": pk.Solver(lambda: ["add", "add", "double", "double"], proved=True),
            "endless": lambda: iter(lambda: "stay", None),
            "raising": lambda: halving() if self.start != 7 else 1 // 0,
        }


@pytest.mark.parametrize(
    ("solver", "verdict", "failures", "start"),
    [
        ("halving", "optimal", 0, None),
        ("adding", "suboptimal", 6, "6"),
        ("fixed", "illegal", 11, "12"),
        ("endless", "illegal", 12, "12"),
        ("raising", "incomplete", 1, "7"),
    ],
)
def test_a_solver_is_tested_from_every_start_that_can_reach_a_goal(solver, verdict, failures, start):
    found = pk.verify(Climb(), solver=solver, every_start=True)
    assert (found.verdict, found.starts, found.failures) == (verdict, 12, failures)
    assert (found.first_failure or {}).get("start") == start


def test_every_start_on_the_command_line(cli):
    good = cli("verify hanoi n=4 --solver recursive --every-start --json")
    assert (good.status, good.json["starts"], good.json["failures"], good.json["first_failure"]) == (0, 81, 0, None)
    bad = cli("verify hanoi n=3 --solver iterative --every-start --json")
    assert (bad.status, bad.json["failures"], bad.json["first_failure"]["start"]) == (1, 24, "ACC")
    assert "--solver NAME" in cli("verify hanoi n=3 --every-start").err


def test_a_limit_leaves_every_start_unknown():
    found = pk.verify(Hanoi(9), solver="recursive", every_start=True, max_seconds=1)
    assert (found.verdict, found.limit, found.failures, found.starts < 3**9) == ("unknown", "seconds", 0, True)


@pytest.mark.parametrize("engine", ["python", "compiled"])
@at_least(10)
@fewer
@given(puzzle=puzzles, pick=st.integers(0, 1000), holds=st.booleans())
def test_the_way_to_a_violation_is_shortest(engine, puzzle, pick, holds):
    graph = reference(puzzle)[0]
    bad = () if holds else tuple(list(graph)[pick % len(graph) :][:2])
    try:
        found = pk.explore(puzzle, invariant=lambda state: state not in bad, engine=engine)
    except pk.EngineDeclined:
        assume(False)
    assert (found.invariant_holds, found.status) == ((True, "complete") if holds else (False, "violated"))
    if not holds:
        assert found.violation["length"] == min(nx.shortest_path_length(graph, puzzle.start, state) for state in bad)
        assert found.violation["state"] in map(puzzle.format_state, bad)


def test_an_invariant_changes_no_rule_and_counts_moves():
    class Halting(Tolls):
        def successors(self, state):
            return [] if self.is_goal(state) else super().successors(state)

    puzzle = Halting((("S", "G", 1), ("G", "Y", 1), ("S", "X", 9), ("S", "A", 1), ("A", "X", 1)))
    assert pk.explore(puzzle, invariant=lambda state: state != "Y").invariant_holds
    assert pk.explore(puzzle, invariant=lambda state: state != "X").violation["moves"] == ["S>X"]


def test_an_invariant_is_unknown_past_a_limit_and_found_in_an_endless_space():
    assert pk.explore(Endless(), invariant=lambda state: state < 5).violation["moves"] == ["up"] * 5
    assert pk.explore(Endless(), invariant=lambda state: state < 5, max_depth=5).status == "violated"
    for limit in {"max_depth": 4}, {"max_seconds": 0.3}:
        found = pk.explore(Endless(), invariant=lambda state: state != 10**12, **limit)
        assert (found.status, found.invariant_holds) == ("unknown", None)
    with pytest.raises(pk.UsageError, match="True or False"):
        pk.explore(Arcs(()), invariant=print)


def test_an_invariant_on_the_command_line(cli, tmp_path):
    (file := tmp_path / "mine.py").write_text(
        "from puzzlekit.puzzles import Hanoi\n"
        "class Mine(Hanoi):\n"
        "    def has_all(self, state): return sum(map(len, state)) == self.n\n"
        "def low(state): return len(state['B']) < 2\n"
    )
    holds, fails = (cli(f"explore {file} n=3 --invariant {name}") for name in ("has_all", f"{file}:low"))
    assert (holds.status, fails.status, "invariant holds" in holds.out) == (0, 1, True)
    assert fails.out.startswith("violated: the invariant first fails after 3 moves, in the state BBA\n")
    assert played(Hanoi(3), map(Hanoi(3).parse_move, fails.out.splitlines()[1:]))["B"] == (2, 1)
    assert "has_all" in cli(f"explore {file} n=3 --invariant hasall").err
