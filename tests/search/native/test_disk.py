"""A search on disk against networkx, on generated puzzles."""

from contextlib import contextmanager, suppress
from itertools import count
from unittest.mock import patch

import networkx as nx
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import puzzlekit as pk
from puzzlekit.cli.loading import load_puzzle
from puzzlekit.puzzles import Hanoi
from puzzlekit.search.native.external import search
from puzzlekit.search.native.external.folder import Folder
from puzzlekit.search.native.external.records import RecordLayout
from puzzlekit.search.native.external.runs import RunFiles, Span

from helpers import ROOT, Arcs, Endless, Tolls, at_least, pinned, played, reference, tiny_segments
from strategies import hanois, puzzles, symmetric_puzzles

FORMS = ["dense", "paged", "sparse"]
SHAPES = [RecordLayout(1), RecordLayout(2), RecordLayout(3), RecordLayout(4), RecordLayout(5, 4)]
MOST_STATES = 1500
ZOO = [
    "sokoban.py:Pushes level=microban3",
    "klotski.py:Klotski",
    "water_sort.py:WaterSort n=3",
    "checker_jumping.py:Frogs n=6",
]


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    numbers, root = count(), tmp_path_factory.mktemp("disks")
    return lambda: root / str(next(numbers))


def facts(shape, records):
    """The plain twin of an array of records: a set of keys, each with a bit."""
    found = set()
    for row in records.tolist():
        vector = sum(word << 64 * at for at, word in enumerate(row[: shape.bits])) if shape.bits else 1
        found |= {(tuple(row[shape.bits :][::-1]), bit) for bit in range(256) if vector >> bit & 1}
    return found


def in_order(shape, rows):
    records = np.array(rows, np.uint64).reshape(-1, shape.width)
    return shape.sorted(records, np.empty(records.size, np.uint64), np.empty(len(rows), np.int64))


@given(st.sampled_from(SHAPES), st.data())
def test_sorted_records_behave_as_sets(tmp_path_factory, shape, data):
    words = st.sampled_from([1, 2, 3, 1 << 40, 1 << 63, (1 << 64) - 1])
    rows = st.lists(st.lists(words, min_size=shape.width, max_size=shape.width), min_size=1, max_size=40)
    given_rows = [data.draw(rows) for _ in range(3)]
    a, b, c = (facts(shape, np.array(one, np.uint64)) for one in given_rows)
    x, y, z = (in_order(shape, one) for one in given_rows)
    with tiny_segments():
        files = RunFiles(tmp_path_factory.mktemp("runs"), shape)
    stored = [parts[0] for (parts,) in files.slices(Span(0, shape.end), [files.write([x[:3], x[3:]])], 1)]
    for records, expected in [
        (np.concatenate(stored), a),
        (shape.union([x, y, z]), a | b | c),
        (shape.difference(x, [y, z]), a - b - c),
        (shape.intersection(x, [y, z]), a & (b | c)),
    ]:
        keys = [shape.key(records, row) for row in range(len(records))]
        assert (facts(shape, records), keys) == (expected, sorted(set(keys)))


def assert_matches_networkx(puzzle, fresh, algorithm="auto", **options):
    graph, to_goal = reference(puzzle)
    assume(len(graph) <= MOST_STATES)
    found = pk.explore(puzzle, disk=fresh(), algorithm=algorithm, **options)
    assert found.layers == [len(layer) for layer in nx.bfs_layers(graph, [puzzle.start])]
    assert (found.status, found.states, found.engine) == ("complete", len(graph), "compiled")
    solution = pk.solve(puzzle, disk=fresh(), algorithm=algorithm, **options)
    minimum = pk.distance(puzzle, disk=fresh(), algorithm=algorithm, **options)
    assert minimum.distance == solution.length == to_goal.get(puzzle.start)
    assert minimum.status == solution.status == ("solved" if to_goal else "unsolvable")
    if to_goal:
        assert puzzle.is_goal(played(puzzle, solution.moves))


@pytest.mark.long
@pytest.mark.parametrize("form", FORMS)
@at_least(12)
@settings(max_examples=max(settings.default.max_examples // 2, 18))
@given(puzzle=puzzles, algorithm=st.sampled_from(["auto", "auto", "bfs"]))
def test_rules_match_networkx(form, fresh, puzzle, algorithm):
    with pinned(form), tiny_segments():
        assert_matches_networkx(puzzle, fresh, algorithm, threads=2)


@pytest.mark.long
@pytest.mark.parametrize("form", FORMS)
@at_least(30)
@given(puzzle=hanois() | symmetric_puzzles())
def test_symmetric_rules_match_networkx(form, fresh, puzzle):
    with pinned(form), tiny_segments():
        assert_matches_networkx(puzzle, fresh, threads=2)


@st.composite
def graphs(draw, costs=None):
    places = st.sampled_from("SGABCDEFHIJK")
    ends = draw(st.lists(st.tuples(places, places), min_size=10, max_size=30, unique=True))
    return tuple(
        (*pair, draw(costs)) if costs is not None else pair for pair in [("S", "A"), *set(ends) - {("S", "A")}]
    )


class TwoWayArcs(Arcs):
    def predecessors(self, state):
        return [(f"{arc[0]}>{arc[1]}", arc[0]) for arc in self.arcs if arc[1] == state]


@pytest.mark.long
@at_least(10)
@settings(max_examples=settings.default.max_examples // 3)
@given(kind=st.sampled_from([Arcs, TwoWayArcs]), graph=graphs())
def test_own_code_matches_networkx(fresh, kind, graph):
    with tiny_segments():
        assert_matches_networkx(kind(graph), fresh)


@pytest.mark.long
@settings(max_examples=settings.default.max_examples // 2)
@given(graph=graphs(st.sampled_from([0, 1, 2, 7, 0.5, 0.1])))
def test_costs_match_networkx(fresh, graph):
    with tiny_segments():
        found = pk.solve(puzzle := Tolls(graph), disk=fresh())
    expected = pk.distance(puzzle, engine="graph")
    assert (found.status, found.algorithm) == (expected.status, "dijkstra")
    assert found.distance == pytest.approx(expected.distance)


@pytest.mark.long
@pytest.mark.parametrize("line", ZOO)
def test_users_classes_go_on_with_the_values_that_they_had_met(line, fresh):
    name, *settings = line.split()
    puzzle, folder = load_puzzle(f"{ROOT}/benchmarks/zoo/{name}", settings), fresh()
    layers = pk.explore(puzzle, engine="python").layers
    with patch.multiple(search, LEAST_TASK=64):
        assert pk.explore(puzzle, disk=folder, max_depth=3).layers == layers[:4]
        assert pk.explore(puzzle, disk=folder, threads=2).layers == layers
        assert pk.solve(puzzle, disk=fresh()).distance == pk.distance(puzzle, engine="python").distance


@contextmanager
def dying_after(saves):
    real, left = Folder.save, iter(range(saves))

    def save(folder):
        real(folder)
        if next(left, None) is None:
            raise KeyboardInterrupt

    with patch.object(Folder, "save", save), suppress(KeyboardInterrupt):
        yield


@pytest.mark.long
@pytest.mark.parametrize("form", ["paged", "sparse"])
@at_least(20)
@given(puzzle=puzzles, saves=st.integers(1, 4))
def test_a_search_that_is_interrupted_again_and_again_matches_networkx(form, fresh, puzzle, saves):
    graph, to_goal = reference(puzzle)
    assume(len(graph) <= MOST_STATES)
    folders = {pk.explore: fresh(), pk.solve: fresh()}
    with pinned(form), tiny_segments():
        for verb, folder in [*folders.items()] * 3:
            with dying_after(saves):
                verb(puzzle, disk=folder)
        found, solution = (verb(puzzle, disk=folder) for verb, folder in folders.items())
    assert found.layers == list(map(len, nx.bfs_layers(graph, [puzzle.start])))
    assert solution.length == to_goal.get(puzzle.start)
    assert not to_goal or puzzle.is_goal(played(puzzle, solution.moves))


def test_verify_finds_the_first_wasted_move_and_asks_nothing_twice(tmp_path):
    moves = [(0, 1), (1, 2), (2, 1), *list(pk.solve(Hanoi(3, start="BAA", goal="CCC")).moves)]
    texts = [f"{'ABC'[move[0]]} to {'ABC'[move[1]]}" for move in moves[:3]] + list(map(str, moves[3:]))
    expected = pk.verify(Hanoi(3), texts)
    found = pk.verify(Hanoi(3), texts, disk=tmp_path)
    with patch("puzzlekit.search.native.external.search.DiskSearch.round", side_effect=AssertionError):
        again = pk.verify(Hanoi(3), texts, disk=tmp_path)
    assert expected.verdict == "suboptimal"
    assert {(one.verdict, one.minimum, one.first_wasted) for one in (expected, found, again)} == {("suboptimal", 7, 1)}
    assert pk.verify(Hanoi(3), solver="recursive", disk=tmp_path).verdict == "optimal"


def test_an_error_in_the_puzzle_is_its_own(tmp_path):
    class Brittle(pk.FinitePuzzle):
        domains, start, goal = [range(9)], (0,), (8,)

        def moves(self):
            return ["up"]

        def apply(self, state, move):
            return {0: state[0] + 1 + 0 // (4 - state[0])} if state[0] < 8 else None

    for verb in pk.explore, pk.distance:
        with pytest.raises(ZeroDivisionError):
            verb(Brittle(), disk=tmp_path / verb.__name__)


@pytest.mark.parametrize("where", ["graph", "python", "dense", "sparse", "symbolic", "auto", "checkpoint", "disk"])
def test_max_depth_gives_the_first_layers(where, tmp_path):
    layers = pk.explore(puzzle := Hanoi(4, 4)).layers
    with pinned(where) as engine:
        options = {where: tmp_path} if where in ("checkpoint", "disk") else {"engine": engine}
        for depth in 0, 3, 5, 4, len(layers) - 1, len(layers), 2:
            found = pk.explore(puzzle, max_depth=depth, **options)
            assert (found.layers, found.states) == (layers[: depth + 1], sum(layers[: depth + 1]))
            assert (found.status, found.limit) == (("unknown", "depth") if depth < len(layers) else ("complete", None))


def test_max_depth_ends_an_endless_search(cli):
    assert pk.explore(Endless(), max_depth=40).layers == [1] * 41
    outcome = cli("explore sliding n=3 --max-depth 4")
    assert (outcome.status, "at least 4, where there are 16" in outcome.out) == (3, True)
