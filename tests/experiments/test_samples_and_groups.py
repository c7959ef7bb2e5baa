"""Samples from large spaces, ranges of distances and hardest starts; and sweeps that are grouped or carry columns."""

import os
from collections import Counter
from itertools import product
from statistics import fmean, median

import attrs
import networkx as nx
import pytest
from hypothesis import given, settings

import puzzlekit as pk
from puzzlekit.authoring import with_ends
from puzzlekit.experiments import random_starts
from puzzlekit.puzzles import Cube, Hanoi, Pancake, Rushhour, Sliding

from helpers import at_least, column, made, reference, small
from strategies import token_puzzles


def starts(sample):
    return [instance["start"] for instance in sample.instances]


@pytest.mark.parametrize(
    ("puzzle", "population"),
    [(Pancake(20), 2432902008176640000), (Sliding(n=5), 7755605021665492992000000), (Cube(3), 43252003274489856000)],
    ids=lambda value: type(value).__name__,
)
def test_a_space_too_large_to_list_gives_different_solvable_starts(puzzle, population):
    drawn = pk.sample(puzzle, count=20, seed=3)
    assert drawn.population == population and len(set(starts(drawn))) == 20
    assert not any(with_ends(puzzle, start=start).why_unsolvable() for start in starts(drawn))
    assert starts(pk.sample(puzzle, count=5, seed=3)) == starts(drawn)[:5] != starts(pk.sample(puzzle, count=5))


@at_least(15)
@settings(max_examples=40)
@given(token_puzzles())
def test_a_group_draws_just_the_states_that_a_list_has(puzzle):
    graph, distances = reference(puzzle)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(random_starts, "_MOST_LISTED", 0)
        drawn = pk.sample(puzzle, count=len(graph) if len(graph) <= 60 else 30)
    solvable = {puzzle.format_state(state) for state in distances}
    assert set(starts(drawn)) == solvable if len(graph) <= 60 else set(starts(drawn)) <= solvable
    assert drawn.population in (None, len(solvable))


@pytest.mark.parametrize("distance", [None, 20, 500])
def test_a_small_space_of_a_plain_class_is_listed_without_waiting_for_its_rules(distance, monkeypatch):
    monkeypatch.setattr(random_starts, "problem_for", lambda *_: pytest.fail("it waited for the rules"))
    puzzle = made(0, lambda n: [("add", (n + 1) % 600), ("take", (n - 1) % 600)])
    assert pk.sample(puzzle, distance=distance).population == {None: 600, 20: 2, 500: 0}[distance]


def test_the_blank_is_as_often_in_a_corner_as_in_the_middle():
    cells = Counter(start.replace("/", " ").split().index("_") for start in starts(pk.sample(Sliding(n=4), count=1600)))
    assert len(cells) == 16 and 65 < min(cells.values()) <= max(cells.values()) < 135


def test_a_solver_shows_that_any_position_of_many_disks_is_solvable():
    assert len(set(starts(pk.sample(Hanoi(30, pegs=4), count=3)))) == 3


def test_each_distance_of_a_range_gets_the_starts_that_it_would_get_alone():
    drawn = pk.sample(Hanoi(5), distance="3..9..3", count=2)
    assert starts(drawn) == [
        start for distance in (3, 6, 9) for start in starts(pk.sample(Hanoi(5), distance=distance, count=2))
    ]
    assert pk.sample(Hanoi(5), distance=range(3, 10, 3), count=2).instances == drawn.instances


def test_distances_beyond_any_table_are_found_by_solving_random_starts():
    drawn = pk.sample(Pancake(16), distance=[14, 16], count=2)
    assert [instance["distance"] for instance in drawn.instances] == [14, 14, 16, 16]
    assert [pk.distance(Pancake(start=start)).distance for start in starts(drawn)] == [14, 14, 16, 16]


@pytest.mark.parametrize("distance", ["9..3", "x", -1, [], 2.5])
def test_a_bad_distance_is_refused(distance):
    with pytest.raises(pk.UsageError, match="distance"):
        pk.sample(Hanoi(2), distance=distance)


@attrs.frozen
class Tolled(Rushhour):
    def cost(self, state, move):
        return abs(move.cells) + 0.5


@pytest.mark.parametrize("family", [Rushhour, Tolled])
def test_the_hardest_start_may_lie_beyond_what_the_start_reaches(family):
    puzzle = family(start="...CDD/...C../AA.C.E/.....E/..BBB./......")
    graph = nx.DiGraph()
    for state in product(*puzzle.domains):
        if sum(bits for _, bits in state).bit_count() == sum(bits.bit_count() for _, bits in state):
            graph.add_node(state)
            for move, after in puzzle.successors(state):
                graph.add_edge(after, state, weight=puzzle.cost(state, move))
    distances = nx.multi_source_dijkstra_path_length(graph, set(filter(puzzle.is_goal, graph)))
    greatest = max(distances.values())
    drawn = pk.sample(puzzle, hardest=True, count=1000)
    assert set(starts(drawn)) == {puzzle.format_state(state) for state in distances if distances[state] == greatest}
    assert {instance["distance"] for instance in drawn.instances} == {greatest}


def test_a_gridlocked_start_still_names_a_layout():
    puzzle = Rushhour(start="..BCC./..BD../AABD.E/FFFGGE/....../......")
    hardest = pk.sample(puzzle, hardest=True).instances[0]
    assert pk.distance(Rushhour(start=hardest["start"])).distance == hardest["distance"]
    assert hardest["distance"] >= max(pk.distances(puzzle).histogram(), default=0)


def test_without_rules_the_hardest_start_is_among_the_reachable_ones():
    drawn = pk.sample(made(1, lambda n: [("add", min(n + 1 + 0 * os.getpid(), 3))], goal=3), hardest=True)
    assert starts(drawn) == ["1"] and "that the start can reach" in drawn.notes[0]


def test_groups_have_the_mean_and_the_median_of_each_measure():
    instances = [{"id": f"p{n}", "kind": "odd" if n % 2 else "even", "n": n} for n in range(1, 7)]
    options = {"engine": "python", "algorithm": "bfs,bidirectional", "workers": 1}
    swept = pk.sweep("hanoi", instances=instances, measure="generated", by="kind", **options)
    assert column(swept, "id")[:2] == ["p1", "p2"] and swept.by == ("kind", "algorithm") and len(swept.summary) == 4
    for group in swept.summary:
        rows = [row for row in swept.rows if (row["kind"], row["algorithm"]) == (group["kind"], group["algorithm"])]
        for measure in "generated", "distance":
            values = [row[measure] for row in rows]
            assert (group[f"mean_{measure}"], group[f"median_{measure}"]) == (fmean(values), median(values))
    assert pk.table(swept, format="csv").startswith("kind,algorithm,rows,unfinished,mean_generated,median_generated")


def test_a_row_that_hit_a_limit_is_in_no_average():
    swept = pk.sweep("hanoi", n=[2, 40], pegs=5, engine="python", max_seconds=0.2, by="pegs", workers=1)
    assert swept.summary == [{"pegs": 5, "rows": 2, "unfinished": 1, "mean_distance": 3, "median_distance": 3}]


def test_weights_are_compared_like_algorithms(tmp_path):
    options = {
        "start": "6 4 7/8 5 _/3 2 1",
        "measure": "distance,expanded",
        "store": tmp_path / "runs.db",
        "workers": 1,
    }
    exact, weighted = pk.sweep("sliding", weight=[1, 3], **options).rows
    assert (exact["cost"], exact["optimal"], weighted["weight"], weighted["distance"]) == (31, True, 3, 31)
    assert 31 <= weighted["cost"] <= 93 and weighted["expanded"] < exact["expanded"]
    assert weighted["optimal"] == (weighted["cost"] == 31)
    assert column(pk.sweep("sliding", weight=[3, 2], **options), "stored") == [True, False]


@pytest.mark.parametrize("name", ["peg", "Pesg", "strat", "route"])
def test_a_column_that_looks_like_a_misspelt_parameter_is_refused(name):
    with pytest.raises(pk.UsageError, match="Did you mean"):
        pk.sweep("hanoi", instances=[{"n": 2, name: 4}])


def test_other_columns_keep_their_values_and_never_replace_a_result():
    row = pk.sweep("hanoi", instances=[{"n": 2, "no": 7, "note": "", "status": "new", "distance": 9}], workers=1).rows[
        0
    ]
    assert [row[name] for name in ("no", "note", "input_status", "input_distance", "distance")] == [7, "", "new", 9, 3]


def test_an_unknown_column_to_group_by_is_refused_before_any_work():
    with pytest.raises(pk.UsageError, match="Did you mean 'pegs'"):
        pk.sweep("hanoi", n=99, pegs=[4, 5], by="peg")


def test_no_column_overwrites_another():
    swept = pk.sweep(
        "sliding", instances=[{"rows": 2, "cols": 3, "status": 1, "input_status": 2}], by="rows", workers=1
    )
    assert (swept.rows[0]["input_input_status"], swept.rows[0]["input_status"]) == (1, 2)
    assert (swept.summary[0]["param_rows"], swept.summary[0]["rows"]) == (2, 1)


@pytest.mark.parametrize(
    "line", ["river n=3", "bottleneck n=3", "jugs", "london", "checkers n=2", "ballsort n=2 height=3"]
)
def test_a_hardest_start_is_one_that_the_puzzle_takes(line):
    puzzle = small(line)
    instances = pk.sample(puzzle, hardest=True, count=20).instances
    assert instances[0]["distance"] >= max(pk.distances(puzzle).histogram())
    assert all(pk.distance(puzzle, start=one["start"]).distance == one["distance"] for one in instances)


@pytest.mark.long
def test_pieces_that_look_alike_may_make_a_large_group_a_small_space():
    def successors(row):
        yield from ((k, row[:k][::-1] + row[k:]) for k in range(2, 15))
        yield "turn", (*row[:14], *row[15:], row[14])

    puzzle = made((1, 1, *[0] * 12, 2, 3, 4, 5), successors)
    assert pk.sample(puzzle, distance=30).population == 0
    assert pk.sample(puzzle, count=400).population == 364
