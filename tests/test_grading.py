import csv
import json
from collections import Counter
from unittest.mock import patch

import pytest
from hypothesis import assume, given

import puzzlekit as pk
from puzzlekit import puzzles as p
from puzzlekit.engines import race

from helpers import SMALL, at_least, pinned, small
from strategies import hanois

ROWS = [
    {"id": "a", "puzzle": "hanoi", "params": {"n": 2}, "answer": "A>B\nA>C\nB>C"},
    {"id": "=1+1", "puzzle": "hanoi", "params": {"n": 2}, "answer": "A>B A>C B>A A>C"},
    {"id": "丙", "puzzle": "hanoi", "params": {"n": 2}, "answer": "A>B A>B"},
    {"id": "d", "puzzle": "hanoi", "params": {"n": 2}, "answer": "A>C"},
    {"id": "e", "puzzle": "river", "params": {"n": 6, "boat": 3}, "answer": '[["a1", "a2"]]'},
    {"id": "f", "puzzle": "hanoy", "params": {"n": 2}, "answer": "A>C"},
]
EXPECTED = [
    ("optimal", None, 0, 0),
    ("suboptimal", None, 1, 0),
    ("illegal", 2, None, 2),
    ("incomplete", None, None, 3),
    ("incomplete", None, None, None),
    (None, None, None, None),
]


def essentials(results):
    return [(row["verdict"], row["first_error"], row["excess"], row["distance_left"]) for row in results]


def test_each_row_gets_its_verdict_and_keeps_its_columns():
    graded = pk.grade(ROWS)
    assert essentials(graded.results) == EXPECTED
    assert [row["id"] for row in graded.results] == [row["id"] for row in ROWS]
    assert "Did you mean 'hanoi'" in graded.results[5]["error"]
    hanoi, river, errors = graded.summary
    assert (hanoi["size"], hanoi["success_rate"], hanoi["optimal_rate"], hanoi["mean_excess"]) == (2, 0.5, 0.25, 0.5)
    assert (graded.results[4]["unsolvable"], river["unsolvable"], river["success_rate"]) == (True, 1, None)
    assert errors["errors"] == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("layout", ["jsonl", "json", ",", ";", "\t"])
def test_a_file_is_read_however_it_was_saved(tmp_path, encoding, layout):
    with (file := tmp_path / "answers").open("w", encoding=encoding, newline="") as out:
        if layout == "jsonl":
            out.write("\r\n\r\n".join(json.dumps(row, ensure_ascii=False) for row in ROWS))
        elif layout == "json":
            json.dump(ROWS, out, indent=1)
        else:
            settings = [" ".join(f"{key}={value}" for key, value in row["params"].items()) for row in ROWS]
            cells = [(row | {"params": text}).values() for row, text in zip(ROWS, settings, strict=True)]
            csv.writer(out, delimiter=layout).writerows([["Run 1"], ["id", "Puzzle", "Params", "Answer"], *cells, []])
    results = pk.grade(file).results
    assert (essentials(results), results[2]["id"]) == (EXPECTED, "丙")


def test_bad_rows_get_errors_and_never_run_code(cli, tmp_path):
    (trap := tmp_path / "trap.py").write_text(f"open({str(tmp_path / 'sprung')!r}, 'w')")
    bad = [
        {"puzzle": f"{trap}:Trap", "answer": ""},
        {"puzzle": "hanoi", "params": {"n": [[]]}, "answer": ""},
        {"puzzle": "hanoi", "params": {"n": 2, "routes": 5}, "answer": ""},
        {"puzzle": "hanoi", "params": "n", "answer": ""},
        {"puzzle": "hanoi", "params": {"n": 10**12}, "answer": ""},
        {"puzzle": "hanoi"},
        [1],
    ]
    (tmp_path / "in.jsonl").write_text("\n".join([*map(json.dumps, bad), '{"puzzle": "ha', json.dumps(ROWS[0])]))
    outcome = cli("grade --json", tmp_path / "in.jsonl")
    assert [bool(row["error"]) for row in outcome.json["results"]] == [True] * 8 + [False]
    assert (outcome.status, (tmp_path / "sprung").exists()) == (0, False)


def test_csv_output_holds_no_formula_and_loses_no_column(cli, tmp_path):
    (tmp_path / "in.jsonl").write_text("\n".join(json.dumps(row | {"length": "mine"}) for row in ROWS))
    assert cli("grade", tmp_path / "in.jsonl", "-o", tmp_path / "out.csv").status == 0
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["id"], row["input_length"], row["length"]) for row in rows[1:3]] == [
        ("'=1+1", "mine", "4"),
        ("丙", "mine", "2"),
    ]
    assert cli("grade", tmp_path / "in.jsonl", "-o", tmp_path / "in.jsonl").status == 2


def test_one_search_serves_all_rows_and_all_starts_of_a_puzzle():
    starts = pk.sample(p.Sliding(), distance=20, count=5).instances
    with patch.object(race, "answer", wraps=race.answer) as searches:
        results = pk.grade([row | {"answer": answer} for row in starts for answer in "udlr"], max_seconds=100).results
    assert searches.call_count == 1
    assert {row["minimum"] for row in results} == {20}
    assert {row["distance_left"] for row in results} <= {19, 20, 21}


def test_a_limit_gives_legal_not_optimal():
    moves = "\n".join(map(str, p.Hanoi(25, 6).solvers["frame-stewart"]))
    results = pk.grade([{"puzzle": "hanoi", "params": "n=25 pegs=6", "answer": moves}] * 9, max_seconds=0.3).results
    assert {(row["verdict"], row["minimum"], row["limit"]) for row in results} == {("legal", None, "seconds")}


@pytest.mark.parametrize("line", SMALL)
def test_samples_are_at_their_distance_and_can_be_graded(line):
    instances = pk.sample(small(line), distance=2, count=3, seed=1).instances
    assert instances
    for row in json.loads(json.dumps(instances)):
        puzzle = p.registry.build(p.registry.find(row["puzzle"]), row["params"])
        assert pk.distances(puzzle).count() == row["optimal_solutions"]
        (graded,) = pk.grade([row | {"answer": list(map(puzzle.format_move, pk.solve(puzzle).moves))}]).results
        assert (graded["verdict"], graded["minimum"]) == ("optimal", 2)


@at_least(30)
@given(hanois())
def test_every_engine_draws_the_same_sample(puzzle):
    table = pk.distances(puzzle, engine="graph")
    assume(table.distance() is not None)
    drawn = pk.sample(puzzle, distance=2, count=4, engine="graph")
    assert drawn.population == sum(table[state] == 2 for state in pk.graph(puzzle))
    for form in "python", "dense", "sparse":
        with pinned(form) as engine:
            assert pk.sample(puzzle, distance=2, count=4, engine=engine).instances == drawn.instances


def test_draws_are_uniform():
    draws = Counter(pk.sample(p.Hanoi(2), distance=3, seed=seed).instances[0]["start"] for seed in range(400))
    assert len(draws) == 4
    assert sum((count - 100) ** 2 / 100 for count in draws.values()) < 16.3  # chi-squared, p = 0.001


def test_sampling_searches_no_deeper_than_it_must(cli):
    outcome = cli("sample sliding n=4 --distance 10 --count 2 --json --max-seconds 60")
    assert (outcome.json["population"], len(outcome.json["instances"])) == (1948, 2)
    assert cli("sample hanoi n=2 --distance 9").status == 1


@pytest.mark.parametrize(
    "text", ['{"puzzle": "hanoi", "params": {"n": 1.0}, "answer": "A>C"}', "puzzle,params,answer\nhanoi,n=1,A>C"]
)
def test_a_fenced_file_and_a_size_that_went_through_a_float(tmp_path, text):
    (file := tmp_path / "answers").write_text(f"```data\n{text}\n```\n")
    assert [row["verdict"] for row in pk.grade(file).results] == ["optimal"]
