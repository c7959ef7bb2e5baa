"""Users' own search functions, and sweeps that compare methods."""

from collections import deque
from functools import partial

import pytest

import puzzlekit as pk
from puzzlekit.puzzles import Hanoi

from helpers import Arcs, Endless, Tolls, column

FORK = Arcs((("S", "G"), ("S", "A"), ("A", "G")))


def blind(start, successors, is_goal, depth_first=False):
    waiting, seen = deque([(start, [])]), {start}
    while waiting:
        state, moves = waiting.pop() if depth_first else waiting.popleft()
        if is_goal(state):
            return moves
        for move, after in successors(state):
            if after not in seen:
                seen.add(after)
                waiting.append((after, [*moves, move]))
    return None


def detour(start, successors, is_goal):
    successors(start)
    return ["S>A", "A>G"]


def chart(swept, folder):
    pk.plot(swept, output=folder / "chart.svg")
    return (folder / "chart.svg").read_text()


def test_a_function_is_counted_and_never_called_optimal():
    solution = pk.solve(FORK, algorithm=blind)
    assert (list(solution.moves), solution.optimal, solution.distance, solution.upper_bound) == (["S>G"], None, None, 1)
    assert (solution.algorithm, solution.expanded, "perhaps not optimal" in str(solution)) == ("blind", 1, True)
    found = pk.distance(FORK, algorithm=detour)
    assert (found.status, found.distance, found.upper_bound, "not proved" in str(found)) == ("unknown", None, 2, True)
    assert pk.solve(Arcs(()), algorithm=blind).status == "unknown"


def test_verify_judges_a_function_by_a_search_of_its_own():
    verdicts = [pk.verify(FORK, algorithm=one).verdict for one in (blind, detour, lambda *_: None)]
    assert verdicts == ["optimal", "suboptimal", "incomplete"]
    assert pk.verify(Arcs(()), algorithm=blind).verdict == "rightly_unsolvable"


def test_a_function_gets_the_costs_and_estimates_that_it_asks_for():
    def cheapest(start, successors, is_goal, cost, heuristic):
        return [min(successors(start), key=lambda step: cost(start, step[0]) + heuristic(step[1]))[0]]

    assert pk.solve(Tolls((("S", "A", 5), ("S", "G", 2.5))), algorithm=cheapest).upper_bound == 2.5


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda *_: ["A>G"], "Move 1 is illegal"),
        (lambda *_: ["S>A"], "stop short"),
        (lambda *_: 3, "list of moves"),
        (lambda puzzle: [], r"must take \(start"),
    ],
)
def test_a_wrong_function_is_named(function, message):
    with pytest.raises(pk.UsageError, match=message):
        pk.solve(FORK, algorithm=function)


def test_a_function_keeps_to_the_limits_and_to_the_verbs_that_take_one():
    found = pk.solve(Endless(), algorithm=lambda start, successors, _: iter(lambda: "up", None), max_seconds=0.2)
    assert (found.status, found.limit) == ("unknown", "seconds")
    with pytest.raises(pk.UsageError, match="Only solve"):
        pk.explore(FORK, algorithm=blind)


def test_a_sweep_compares_engines_and_algorithms(tmp_path):
    swept = pk.sweep(
        "hanoi", n=[2, 3], engine=["python", "graph"], algorithm="bfs,A*", measure="distance,expanded,states"
    )
    methods = [(engine, algorithm) for engine in ("python", "graph") for algorithm in ("bfs", "astar")]
    assert [(row["engine"], row["algorithm"]) for row in swept.rows[::2]] == methods
    assert (column(swept, "distance"), column(swept, "states")) == ([3, 7] * 4, [9, 27] * 4)
    expected = [pk.distance(Hanoi(n), engine=e, algorithm=a).expanded for e, a in methods for n in (2, 3)]
    assert column(swept, "expanded") == expected
    assert str(swept).split()[:4] == ["n", "engine", "algorithm", "distance"]
    assert "algorithm=astar" in chart(swept, tmp_path)


@pytest.mark.long
def test_effort_is_reused_only_for_the_very_same_method(tmp_path):
    def stored(algorithm, **more):
        options = {"measure": "expanded", "engine": "python", "store": tmp_path / "runs.db"} | more
        return pk.sweep("hanoi", n=3, algorithm=algorithm, workers=1, **options).rows[0]["stored"]

    assert [stored("bfs"), stored("bfs"), stored("auto"), stored("auto", engine="auto")] == [False, True, False, False]
    deep = partial(blind, depth_first=True)
    assert [stored({"mine": blind}), stored({"mine": blind}), stored({"mine": deep})] == [False, True, False]


def test_a_function_in_a_sweep_is_compared_with_the_minimum():
    functions = {"wide": blind, "deep": partial(blind, depth_first=True), "lazy": lambda *_: None}
    swept = pk.sweep("hanoi", n=3, algorithm=functions, measure="expanded")
    assert (column(swept, "distance"), column(swept, "optimal")) == ([7] * 3, [True, False, False])
    assert (swept.rows[1]["cost"] > 7, swept.rows[2]["cost"], swept.rows[2]["expanded"]) == (True, None, 0)
    assert [record["remark"] for record in swept.brief_records()] == ["", "not optimal", "it found no solution"]


@pytest.mark.long
def test_functions_and_pairs_are_measures(tmp_path):
    def widest(puzzle):
        return pk.distances(puzzle).array().max()

    measures = ["diameter", "mean_distance", "least_eccentricity", widest]
    swept = pk.sweep("hanoi", n="1..3", measure=measures, store=tmp_path / "runs.db")
    assert (column(swept, "diameter"), column(swept, "widest")) == ([1, 3, 7],) * 2
    assert (column(swept, "least_eccentricity"), column(swept, "mean_distance")[:2]) == ([1, 3, 6], [1, 2])
    for word in "a", "b":
        named = pk.sweep(
            "hanoi", n="1..3", measure={"mine": lambda p, word=word: word * p.n}, store=tmp_path / "runs.db"
        )
        assert column(named, "mine") == [word, word * 2, word * 3]
    assert "Return a number" in pk.sweep("hanoi", n=1, measure={"odd": lambda p: p}).rows[0]["error"]
    with pytest.raises(pk.UsageError, match="another name"):
        pk.sweep("hanoi", n=1, measure={"status": len})


@pytest.mark.long
def test_instances_come_from_a_sample_or_a_list(tmp_path):
    drawn = pk.sample(Hanoi(3), distance=5, count=3)
    swept = pk.sweep("hanoi", instances=drawn, routes="any,linear", measure="expanded")
    assert (column(swept, "instance"), column(swept, "distance")[:3]) == ([1, 2, 3] * 2, [5] * 3)
    assert "easiest first" in chart(pk.sweep("hanoi", instances=drawn, measure="expanded"), tmp_path)
    mixed = pk.sweep("hanoi", instances=[Hanoi(2), {"n": 3, "pegs": 4}, "n=4"], measure="expanded")
    assert column(mixed, "distance") == [3, 5, 15]
    assert "geometric mean" in chart(mixed, tmp_path)


def test_a_spreadsheet_of_instances_has_a_column_for_each_parameter(tmp_path):
    (file := tmp_path / "sizes.csv").write_bytes("My sizes\r\nN;Pegs\r\n3; \r\n4;4 \r\n;\r\n".encode("utf-8-sig"))
    assert column(pk.sweep("hanoi", instances=file), "distance") == [7, 9]
    file.write_text("puzzle,params\nhanoi,n=2\nTotal,\n")
    with pytest.raises(pk.UsageError, match="Instance 2: Its params are empty"):
        pk.sweep("hanoi", instances=file)
    file.write_text("disks\n3\n")
    with pytest.raises(pk.UsageError, match="any of the columns params, n, pegs"):
        pk.sweep("hanoi", instances=file)


def test_a_parameter_called_instances_stays_the_puzzles():
    assert column(pk.sweep(lambda instances: Hanoi(instances), instances=[1, 2]), "distance") == [1, 3]


@pytest.mark.parametrize("suffix", [".jsonl", ".csv"])
def test_the_command_line_takes_functions_and_a_file_of_instances(suffix, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(
        "def greedy(start, successors, is_goal):\n"
        "    return next([move] for move, after in successors(start) if is_goal(after))\n"
        "def disks(puzzle): return puzzle.n\n"
    )
    cli(f"sample hanoi n=3 --distance 1 --count 2 -o set{suffix}")
    line = f"sweep hanoi --instances set{suffix} --algorithm bfs,mine.py:greedy --measure expanded,mine.py:disks --json"
    rows = cli(line).json["rows"]
    assert [(row["algorithm"], row["optimal"], row["disks"]) for row in rows[1:3]] == [
        ("bfs", True, 3),
        ("greedy", True, 3),
    ]
    solved = cli("solve hanoi n=1 --algorithm mine.py:greedy")
    assert (solved.out, "perhaps not optimal" in solved.err) == ("Move disk 1 from A to C\n", True)
    assert "greedy" in cli("solve hanoi n=1 --algorithm mine.py:gredy").err
