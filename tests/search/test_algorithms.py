"""Each way to search, against networkx: from both ends, by symmetry, by rank and by estimates."""

from itertools import product
from unittest.mock import patch

import networkx as nx
import pytest
from hypothesis import assume, given, reject, settings
from hypothesis import strategies as st

import puzzlekit as pk
from puzzlekit.puzzles import Hanoi, Pancake, Rings, Sliding
from puzzlekit.rules.problem import Problem
from puzzlekit.rules.symmetry import mirror, stabiliser
from puzzlekit.search.native.packed.kernels import HOPELESS
from puzzlekit.search.native.pattern_databases.projections import Projections
from puzzlekit.search.portfolio import registry
from puzzlekit.support.limits.budget import Budget

from helpers import at_least, finite, pinned, played, reference, rules_of, small
from strategies import located_puzzles, puzzles, symmetric_puzzles, token_puzzles

FORMS = {("compiled", "bfs"): ["paged", "sparse"], ("compiled", "bidirectional"): ["paged", "sparse"]}
OVER_RULES = [method for method in registry.exact_methods() if "rules" in method.sources or not method.compiles]
WAYS = sorted({(form, m.algorithm) for m in OVER_RULES for form in FORMS.get((m.engine, m.algorithm), [m.engine])})


def problem_of(puzzle):
    rules = rules_of(puzzle)
    return Problem(rules, rules.encode(puzzle.start), lambda: None)


@pytest.mark.parametrize(
    ("form", "algorithm"), [pytest.param(*way, marks=pytest.mark.long) if way[0] == "graph" else way for way in WAYS]
)
@at_least(30)
@given(puzzles, st.integers(0, 2))
def test_each_algorithm_matches_networkx(form, algorithm, puzzle, excess):
    minimum = reference(puzzle)[1].get(puzzle.start)
    may_not_end = algorithm in ("idastar", "saturation")  # one walks round cycles, and one may need huge diagrams
    with pinned(form) as engine:
        options = {"engine": engine, "algorithm": algorithm, "max_seconds": 0.2 if may_not_end else None}
        try:
            found = pk.solve(puzzle, **options)
        except pk.EngineDeclined:
            reject()
        if found.limit and may_not_end:
            assert minimum is None or found.lower_bound <= minimum
            reject()
        assert (found.status, found.length) == ("unsolvable" if minimum is None else "solved", minimum)
        if minimum is not None:
            assert puzzle.is_goal(played(puzzle, found.moves))
            session = pk.api.session.Session(puzzle, engine=engine, algorithm=algorithm)
            assert session.shortest(puzzle.start, moves="unwanted", known=minimum + excess).distance == minimum


@pytest.mark.long
@pytest.mark.parametrize("form", ["paged", "sparse"])
@settings(max_examples=60)
@given(symmetric_puzzles())
def test_symmetry_changes_no_count_and_no_minimum(form, puzzle):
    graph, to_goal = reference(puzzle)
    with pinned(form) as engine:
        assert pk.explore(puzzle, engine=engine).layers == list(map(len, nx.bfs_layers(graph, [puzzle.start])))
        assert pk.solve(puzzle, engine=engine).length == to_goal.get(puzzle.start)


@given(puzzles)
def test_symmetries_map_moves_to_moves(puzzle):
    problem = problem_of(puzzle)
    rules, start = problem.rules, problem.start
    turn = problem.goals and mirror(rules, start, problem.goals[0], problem.tick)
    for symmetry, code in product(stabiliser(rules, start, problem.tick), problem.probe.states[:20]):
        assert symmetry(start) == start
        assert set(map(symmetry, rules.successors(code))) == set(rules.successors(symmetry(code)))
        assert not turn or all(turn(code) in rules.successors(turn(after)) for after in rules.successors(code))


@pytest.mark.parametrize(
    ("line", "order", "mirrored"),
    [
        ("hanoi n=6 pegs=5", 24, True),
        ("hanoi n=6 routes=cyclic", 1, True),
        ("hanoi n=3 pegs=4 start=AAB goal=CCC", 2, False),
        ("lightsout n=3", 8, None),
        ("sliding", 2, None),
    ],
)
def test_symmetries_are_found(line, order, mirrored):
    problem = problem_of(small(line))
    assert len(stabiliser(problem.rules, problem.start, problem.tick)) % order == 0
    assert mirrored in (None, bool(mirror(problem.rules, problem.start, problem.goals[0], problem.tick)))


def test_variables_that_never_change_bring_no_symmetries():
    problem = problem_of(finite([range(3)] * 9, [0], lambda state, _: {0: (state[0] + 1) % 3}))
    assert len(stabiliser(problem.rules, problem.start, problem.tick)) == 1


@given(token_puzzles(), st.integers(1, 3))
def test_ranked_exploration_matches_networkx(puzzle, threads):
    with pinned("ranked") as engine:
        found = pk.explore(puzzle, engine=engine, threads=threads)
    assert "rank" in found.explanation[-1]
    assert found.layers == list(map(len, nx.bfs_layers(reference(puzzle)[0], [puzzle.start])))


def test_permutations_are_ranked_once_they_prove_many():  # OEIS A058986
    found = pk.explore(Pancake(10), engine="compiled")
    assert (found.states, found.radius) == (3_628_800, 11)
    assert "rank" in found.explanation[-1]


def assert_admissible(puzzle):
    problem, (graph, to_goal) = problem_of(puzzle), reference(puzzle)
    databases = Projections(problem, Budget()).heuristic()
    estimates = {state: databases.estimate(problem.rules.encode(state)) for state in graph}
    assert all(estimates[state] <= distance for state, distance in to_goal.items())
    return databases, estimates


@at_least(30)
@given(puzzles)
def test_estimates_are_never_too_high_in_any_state(puzzle):
    assume(not problem_of(puzzle).obstacle_to_shortcuts)
    assert_admissible(puzzle)


@pytest.mark.parametrize(
    ("line", "additive"),
    [("sliding rows=2", True), ("hanoi n=5 pegs=4", True), ("pancake n=6", False), ("london", True)],
)
def test_estimates_add_up_only_where_each_move_has_one_owner(line, additive):
    databases, estimates = assert_admissible(small(line))
    assert databases.is_additive == additive
    assert 3 < max(estimates.values()) < HOPELESS


def test_distances_past_a_byte_stay_admissible():
    assert_admissible(Rings(12))
    for algorithm in "astar", "bfhs", "idastar":
        assert pk.distance(Rings(11), algorithm=algorithm).distance == 1365


@pytest.mark.parametrize(("n", "pegs", "minimum"), [(12, 4, 81), (17, 4, 193), (14, 5, 63), (11, 6, 33)])
def test_published_minima_by_search(n, pegs, minimum):  # OEIS A007664, A007665, A182058
    found = pk.distance(Hanoi(n, pegs))
    assert (found.distance, found.algorithm) == (minimum, "bidirectional")
    assert found.expanded < found.states < pegs**n / 10


def test_half_a_search_agrees_with_a_whole_one():
    puzzle = Hanoi(12, 4, "linear")
    assert pk.distance(puzzle).distance == pk.distance(puzzle, algorithm="bfs").distance


def test_many_narrow_layers_are_searched_from_one_end():
    found = pk.solve(Rings(14), engine="compiled", algorithm="bidirectional")
    assert found.length == 10922
    assert any("narrow" in line for line in found.explanation)


@pytest.mark.long
@pytest.mark.parametrize("algorithm", ["bidirectional", "astar", "bfhs"])
@given(located_puzzles())
def test_a_puzzle_written_the_other_way_round_matches_networkx(algorithm, puzzle):
    found = pk.solve(puzzle, engine="compiled", algorithm=algorithm)
    assert found.length == reference(puzzle)[1].get(puzzle.start)
    assert len(puzzle.arcs) < 8 or any("inverted" in line for line in found.explanation)


@pytest.mark.long
def test_rules_that_have_no_pieces_still_get_tables_and_idastar(without_pieces, monkeypatch):
    monkeypatch.setattr("puzzlekit.search.native.pattern_databases.projections.MOST_STATES", 6_000_000)
    found = pk.solve(Sliding(start="14 13 15 7/11 12 9 5/6 0 2 1/4 8 10 3", goal=tuple(range(16))), algorithm="idastar")
    assert (found.length, found.algorithm) == (57, "idastar")


def test_estimates_take_over_when_memory_runs_out(without_pieces):
    puzzle = Pancake(start="7 2 10 5 12 3 8 1 11 4 9 6")
    minimum = pk.distance(puzzle).distance
    with patch("puzzlekit.search.native.algorithms.bidirectional.route", side_effect=pk.LimitReached("memory")):
        tight = pk.solve(puzzle, engine="compiled")
    assert (tight.distance, tight.algorithm) == (minimum, "bfhs")


@pytest.mark.parametrize("algorithm", ["bidirectional", "astar", "idastar", "bfhs"])
def test_no_shortcut_passes_a_state_where_the_code_raises(algorithm):
    puzzle = finite([range(200)], [1, 2], lambda state, step: {0: min(state[0] + step + 0 // (state[0] - 151), 199)})
    with pytest.raises(pk.EngineDeclined, match="raises"):
        pk.distance(puzzle, engine="compiled", algorithm=algorithm)
    with pytest.raises(ZeroDivisionError):
        pk.distance(puzzle, engine="compiled")


def test_code_that_raises_only_without_a_blank_keeps_its_shortcuts(without_pieces):
    def slide(state, step):
        blank = state.index(0)
        return {blank: state[(blank + step) % 5], (blank + step) % 5: 0}

    puzzle = finite([range(5)] * 5, [1, -1, 2, -2], slide, start=(0, 1, 2, 3, 4), goal=(4, 3, 1, 2, 0))
    found = pk.distance(puzzle, engine="compiled")
    assert (found.distance, found.algorithm) == (reference(puzzle)[1][puzzle.start], "bidirectional")


def test_a_known_solution_shortens_the_search():
    puzzle = Hanoi(12, 4)
    checked = pk.verify(puzzle, solver="frame-stewart")
    assert checked.verdict == "optimal"
    assert checked.expanded < pk.distance(puzzle).expanded


def test_a_teacher_can_compare_the_states_expanded(cli):
    line = "distance sliding start=8,6,7/2,5,4/3,_,1 --engine compiled --explain --json --algorithm"
    runs = [cli(line, algorithm) for algorithm in ("bfs", "bidirectional", "A*", "IDA*")]
    assert [run.json["distance"] for run in runs] == [31] * 4
    assert runs[0].json["expanded"] > runs[1].json["expanded"] > runs[2].json["expanded"] > 31
    assert "pattern databases" in runs[3].err
    assert "compiled idastar" in runs[3].err
    assert "Did you mean" in cli(line, "bidirectonal").err
    assert cli("distance hanoi n=3 --engine symbolic --algorithm bfs").status == 2
    assert cli("explore hanoi n=3 --algorithm astar").status == 2
