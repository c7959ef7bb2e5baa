"""With several starts, every answer is about the real states alone. networkx is the reference."""

import json
from collections import Counter
from itertools import pairwise
from random import Random

import networkx as nx
import pytest

import puzzlekit
from puzzlekit import from_functions
from puzzlekit.testing import check_puzzle


def random_case(seed, *, weighted, keyed, size=14):
    random = Random(seed)
    graph = nx.gnm_random_graph(size, 3 * size // 2, seed, directed=True)
    for edge in graph.edges.values():
        edge["weight"] = random.choice([0, 1, 2, 5]) if weighted else 1
    starts = random.sample(range(size), 3)
    goal = random.randrange(size)

    def successors(n):
        # The names of the moves recur, so that a list of moves does not show its start.
        steps = [(index, after, edge["weight"]) for index, (after, edge) in enumerate(graph[n].items())]
        return steps if weighted else [step[:2] for step in steps]

    yields = "move,state,cost" if weighted else "move,state"
    key = str if keyed else None
    puzzle = from_functions(starts[0], successors, goal, yields=yields, key=key, other_starts=[*starts[1:], starts[0]])
    reached = nx.multi_source_dijkstra_path_length(graph, starts, weight=lambda *_: 1)
    to_goal = nx.single_source_dijkstra_path_length(graph.reverse(), goal)
    return puzzle, graph, starts, reached, {state: to_goal.get(state) for state in reached}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("keyed", [False, True])
@pytest.mark.parametrize("engine", ["graph", "python"])
def test_the_verbs_agree_with_networkx(weighted, keyed, engine):
    statuses = Counter()
    for seed in range(25):
        puzzle, graph, starts, depths, to_goal = random_case(seed, weighted=weighted, keyed=keyed)
        minimum = min((to_goal[start] for start in starts if to_goal[start] is not None), default=None)

        solution = puzzlekit.solve(puzzle, engine=engine)
        statuses[solution.status] += 1
        assert solution.distance == minimum
        if minimum is None:
            assert solution.reason == f"No goal is among the {len(depths)} states that can be reached."
        else:
            path, moves = list(solution.path), list(solution.moves)
            assert (path[0] in starts, path[-1], solution.length) == (True, puzzle.goal, len(path) - 1)
            assert [list(graph[a]).index(b) for a, b in pairwise(path)] == moves
            assert nx.path_weight(graph, path, "weight") == minimum
            for answer in moves, "\n".join(map(str, moves)):
                verdict = puzzlekit.verify(puzzle, answer, engine=engine)
                assert (verdict.verdict, verdict.minimum) == ("optimal", minimum)
            assert puzzlekit.Grader(puzzle, engine=engine).score(moves) == 1

        layers = [count for _, count in sorted(Counter(depths.values()).items())]
        explored = puzzlekit.explore(puzzle, engine=engine)
        assert (explored.states, explored.layers, explored.radius) == (len(depths), layers, len(layers) - 1)
        assert puzzlekit.explore(puzzle, engine=engine, max_depth=1).layers == layers[:2]

        table = puzzlekit.distances(puzzle, engine=engine)
        solvable = [distance for distance in to_goal.values() if distance is not None]
        assert (dict(table.items()), len(table), table.distance()) == (to_goal, len(to_goal), minimum)
        assert table.histogram() == Counter(solvable)
        assert [None if value == float("inf") else value for value in table.array()] == [d for _, d in table.items()]
        assert set(table.dead_ends()) == {state for state in to_goal if to_goal[state] is None}
        assert set(table.farthest()) == {state for state in to_goal if to_goal[state] == max(solvable, default=-1)}
        if minimum is not None and not weighted:
            nearest = [start for start in starts if to_goal[start] == minimum]
            count = sum(len(list(nx.all_shortest_paths(graph, start, puzzle.goal))) for start in nearest)
            assert table.count() == len(list(table.solutions())) == count
            assert table.is_unique() == (count == 1)
    assert statuses["solved"] >= 8
    assert statuses["unsolvable"] >= 2


def line(n):
    return [("right", n + 1), ("left", n - 1)] if 0 < n < 30 else []


LINE = from_functions(5, line, 20, yields="move,state", other_starts=[17, 26], heuristic=lambda n: abs(20 - n))


@pytest.mark.parametrize("options", [{"algorithm": "astar"}, {"algorithm": "idastar"}, {"quick": True}])
def test_a_search_with_estimates_begins_at_the_nearest_start(options):
    solution = puzzlekit.solve(LINE, **options)
    assert (list(solution.path), solution.optimal, solution.lower_bound) == ([17, 18, 19, 20], True, 3)


def test_a_solution_from_a_farther_start_is_suboptimal():
    for judge in lambda moves: puzzlekit.verify(LINE, moves), puzzlekit.Grader(LINE).judge:
        verdict = judge("left, " * 6)
        assert (verdict.verdict, verdict.minimum, verdict.excess, verdict.first_wasted) == ("suboptimal", 3, 3, 1)
    assert puzzlekit.verify(LINE, ["right"] * 40).first_error == 26


def test_a_lower_bound_at_a_limit_does_not_count_a_made_up_move():
    def slow_beyond_three(n):
        while n % 100 >= 3:
            pass
        return [n + 1]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("puzzlekit.model.validation._STATES_VETTED", 0)
        found = puzzlekit.distance(
            from_functions(0, slow_beyond_three, 4, other_starts=[100]), engine="python", max_seconds=0.5
        )
    assert (found.limit, found.lower_bound) == ("seconds", 4)


def test_another_start_replaces_all_the_starts():
    assert puzzlekit.distance(LINE, start=10).distance == 10
    assert list(puzzlekit.solve(LINE, goal=28).path) == [26, 27, 28]


def test_states_whose_eq_expects_their_own_class_never_meet_the_made_up_state():
    class Spot:
        def __init__(self, n):
            self.n = n

        def __eq__(self, other):
            return self.n == other.n

        def __hash__(self):
            return self.n

    def successors(spot):
        return [Spot(spot.n + 1)] if spot.n < 9 else []

    puzzle = from_functions(Spot(0), successors, Spot(9), other_starts=[Spot(6)], heuristic=lambda spot: 9 - spot.n)
    for algorithm in "bfs", "astar", "idastar":
        assert puzzlekit.distance(puzzle, algorithm=algorithm, engine="python").distance == 3
    assert puzzle.format_state(Spot(2)) == "Spot(n=2)"


def test_the_users_algorithm_runs_from_each_start():
    def straight(start, successors, is_goal):
        return ["right"] * (20 - start) if start < 20 else None

    assert list(puzzlekit.solve(LINE, algorithm=straight).path) == [17, 18, 19, 20]


def test_an_invariant_fails_nearest_to_any_start():
    assert puzzlekit.explore(LINE, invariant=lambda n: n != 28).violation == {
        "length": 2,
        "state": "28",
        "moves": ["right", "right"],
    }
    assert puzzlekit.explore(LINE, invariant=lambda n: n != 17).violation["length"] == 0
    assert puzzlekit.explore(LINE, invariant=lambda n: n != 28, max_depth=1).violation is None


@pytest.mark.parametrize("size", [20, 400])
def test_all_pairs_are_of_real_states(size):
    def ring(n):
        return [(n + 1) % size]

    one, several = (
        puzzlekit.explore(from_functions(0, ring, other_starts=starts), all_pairs=True, engine="python")
        for starts in ([], [7, 9])
    )
    assert (several.diameter, several.mean_distance, several.problems) == (size - 1, one.mean_distance, one.problems)
    assert {record["state"] for record in several.eccentricities} == set(map(str, range(size)))


def test_a_checkpoint_resumes_and_knows_its_starts(tmp_path):
    assert puzzlekit.explore(LINE, checkpoint=tmp_path, max_depth=2, engine="python").layers == [3, 6, 6]
    resumed = puzzlekit.explore(LINE, checkpoint=tmp_path, engine="python")
    assert resumed.notes == ("It went on from a checkpoint at depth 2.",)
    assert resumed.layers == puzzlekit.explore(LINE, checkpoint=tmp_path).layers == puzzlekit.explore(LINE).layers
    with pytest.raises(puzzlekit.UsageError, match="other"):
        puzzlekit.explore(from_functions(5, line, 20, yields="move,state", other_starts=[17]), checkpoint=tmp_path)


def test_views_show_only_real_states(tmp_path):
    graph = puzzlekit.graph(LINE)
    assert (set(graph), {n for n, depth in graph.nodes(data="depth") if not depth}) == (set(range(31)), {5, 17, 26})
    puzzlekit.export(LINE, output=tmp_path / "line.json")
    assert len(json.loads((tmp_path / "line.json").read_text())["nodes"]) == 31
    puzzlekit.export(LINE, output=tmp_path / "line.pddl")
    assert "(:init (ready) (s0) (s1) (s2))" in (tmp_path / "line-problem.pddl").read_text()
    for moves, first in (None, "17"), (["left"] * 6, "26"):
        puzzlekit.show(LINE, moves=moves, output=tmp_path / "line.svg")
        stills = (tmp_path / "line.svg").read_text()
        assert f">{first}<" in stills
        assert ">5<" not in stills
    assert puzzlekit.show(LINE).outcome == "solved"
    assert {row["start"] for row in puzzlekit.sample(LINE, distance=4, count=9).instances} == {"16", "24"}
    check_puzzle(LINE, examples=3)
