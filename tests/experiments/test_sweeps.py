"""Sweeps: rows, patterns and formats; users' own puzzles; and cells that fail."""

import csv
import io
import json
import re
import subprocess
import sys
import textwrap
from fractions import Fraction

import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

import puzzlekit as pk
from puzzlekit.experiments.conjectures import conjecture
from puzzlekit.puzzles import Hanoi

from helpers import TROUBLE, column


def test_a_grid_gives_a_row_with_every_measure_for_each_cell(cli):
    swept = cli("sweep hanoi n=1..4 pegs=3,4 --measure distance,states,radius,optimal_solutions --json")
    rows = swept.json["rows"]
    assert (swept.status, rows[5]["params"], {row["status"] for row in rows}) == (0, {"n": 2, "pegs": 4}, {"solved"})
    assert [row["distance"] for row in rows] == [row["radius"] for row in rows] == [1, 3, 7, 15, 1, 3, 5, 9]
    assert [row["states"] for row in rows] == [3, 9, 27, 81, 4, 16, 64, 256]
    assert [row["optimal_solutions"] for row in rows] == [1, 1, 1, 1, 1, 2, 2, 22]  # OEIS A143807
    assert all(row["engine"] and row["fingerprint"] and row["version"] == pk.__version__ for row in rows)


def test_the_first_size_at_which_a_solver_fails_stands_out():
    class Wasteful(Hanoi):
        @property
        def solvers(self):
            return {"three-pegs": Hanoi(self.n, 3, target="C").solvers["recursive"]}

    swept = pk.sweep(Wasteful, n=range(1, 5), pegs=4, target="C", solver="three-pegs")
    assert (column(swept, "solver_length"), column(swept, "solver_optimal")) == ([1, 3, 7, 15], [1, 1, 0, 0])
    assert "first not optimal at n=3 pegs=4" in str(swept)


@pytest.mark.long
def test_a_cell_that_fails_becomes_a_row_and_the_rest_go_on(cli, tmp_path):
    line = f"sweep {TROUBLE} n=1..2 --max-seconds 1.5 --max-memory 200M --json --store {tmp_path / 'runs.db'}"
    swept = cli(line, "how=raises,exits,is-killed,hangs,hoards,endless,prints")
    rows = {row["params"]["how"]: row for row in swept.json["rows"] if row["params"]["n"] == 2}
    assert swept.status == 0
    assert [row["distance"] for row in swept.json["rows"] if row["params"]["n"] == 1] == [1] * 7
    assert {how: (row["status"], row["limit"]) for how, row in rows.items() if how != "endless"} == {
        "raises": ("error", None),
        "exits": ("error", None),
        "is-killed": ("error", None),
        "hangs": ("unknown", "seconds"),
        "hoards": ("unknown", "memory"),
        "prints": ("solved", None),
    }
    assert "ZeroDivisionError" in rows["raises"]["error"]
    assert "signal 9" in rows["is-killed"]["error"]
    assert (rows["endless"]["status"], rows["endless"]["lower_bound"] > 100) == ("unknown", True)
    assert all(row["stored"] for row in cli(line, "how=hangs,hoards,endless").json["rows"])


def test_unsolvable_and_invalid_cells_have_their_own_statuses():
    swept = pk.sweep("river", n=[3, 4, -1], kind="missionaries")
    assert column(swept, "status") == ["solved", "unsolvable", "error"]
    assert "n must be a whole number" in swept.rows[2]["error"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("n=5..1", "is empty"),
        ("n=1..x", "must be a whole number"),
        ("n=1 peg=3", "Did you mean 'pegs'"),
        ("n=1..9999999999", "up to 100,000 cells"),
        ("n=1 --measure radios", "Did you mean 'radius'"),
        ("n=1 --engine fast", "no engine"),
        ("n=1 --workers 0", "from 1 to"),
        ("n=1 --format excel", "no format"),
        ("n=1 --store x.csv -o x.csv", "is the store"),
    ],
)
def test_bad_usage_is_refused_before_any_work(cli, words, message):
    outcome = cli(f"sweep hanoi {words}")
    assert (outcome.status, message in outcome.err) == (2, True)


def test_a_class_from_a_notebook_reaches_the_workers():
    cell = """
        import functools, attrs, puzzlekit
        @functools.cache
        def steps(n): return 1 if n < 2 else steps(n - 1) + 2
        @attrs.frozen(slots=False)
        class Walk(puzzlekit.Puzzle):
            n: int
            start = 0
            @functools.cached_property
            def goal(self): return steps(self.n)
            def successors(self, state): yield "on", state + 1
        print([row["distance"] for row in puzzlekit.sweep(Walk, n=range(1, 4)).rows])
        """
    done = subprocess.run([sys.executable, "-c", textwrap.dedent(cell)], capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("[1, 3, 5]\n", "")


def test_a_puzzle_that_cannot_be_sent_to_workers_is_refused(tmp_path):
    with (tmp_path / "log").open("w") as log, pytest.raises(pk.UsageError, match="cannot be sent"):
        pk.sweep(lambda n: log and Hanoi(n), n=1)


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=3), st.lists(st.integers(0, 9), min_size=4, max_size=4))
def test_a_guess_is_right_about_terms_that_it_never_saw(weights, numbers):
    constant, *terms = numbers
    while len(terms) < 40:
        terms.append(constant + sum(weight * terms[-back] for back, weight in enumerate(weights, 1)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("puzzlekit.proofs.closed_forms.closed_form", lambda claim: None)
        seen = dict(enumerate(terms[:14], 1))
        guess = conjecture(seen | {40: terms[39]})
        assert guess["fitted_on"] + guess["confirmed_by"] == 15
        assert conjecture(seen | {40: terms[39] + 1}) is None


def test_a_polynomial_is_found_and_a_series_with_no_confirmed_pattern_gets_no_guess():
    squares = conjecture({n: (n + 1) ** 2 - 1 for n in range(1, 6)})
    assert (squares["kind"], squares["formula"], squares["confirmed_by"]) == ("polynomial", "n**2 + 2*n", 2)
    assert conjecture({1: 3, 2: 8, 3: 15, 4: 24}) is None  # one term would be too little to confirm it
    assert conjecture(dict(enumerate([1, 3, 5, 9, 13, 17, 25, 33, 41, 49, 65, 81]))) is None
    assert conjecture(dict(enumerate([1, 2, 4, 8, 16, 31]))) is None
    assert conjecture(dict(enumerate([1, 3, 5, 9, 13, 17]))) is None  # it only runs straight for a while
    assert conjecture({1: 0.5, 2: 1.0, 3: 1.5, 4: 2.0})["formula"] == "n/2"


def test_a_guess_allows_irregular_first_terms_and_fractions():
    late = conjecture(dict(enumerate([1, 3, 5, 9, 13, 21, 37, 69, 133], 1)))
    assert (late["formula"], late["holds_from"], late["fitted_on"], late["confirmed_by"]) == ("2**(n-2) + 5", 4, 7, 2)
    assert conjecture({n: 2**n + Fraction(5, 3**n) for n in range(1, 8)})["formula"] == "2**n + 5/3**n"
    assert "floor" not in conjecture({n: Fraction(2 ** (n + 1) // 3, 10) for n in range(1, 10)})["formula"]


def mean_to_goal(puzzle):
    return pk.distances(puzzle).exact_mean()


def test_a_sweep_fits_formulas_to_exact_sums_and_means(cli, tmp_path):
    line = "sweep rings n=1..8 --measure mean_distance,total_distance --json --store"
    for was_stored in False, True:
        found = cli(line, tmp_path / "store.db").json
        row = found["rows"][1]
        assert (row["stored"], row["total_distance"], row["exact_mean_distance"]) == (was_stored, 20, "5/3")
        assert [guess["formula"] for guess in found["conjectures"]] == ["(2**n + 1)/3", "(8**n - 2**n)/3"]
    own = pk.sweep(Hanoi, n=range(1, 7), measure=mean_to_goal)
    assert (own.rows[0]["exact_mean_to_goal"], own.conjectures[0]["formula"]) == (Fraction(2, 3), "(2**(n+1) - 2)/3")


def test_a_sweep_can_be_written_in_every_format(cli, tmp_path):
    swept = pk.sweep("hanoi", n="1..6,70")
    assert "Conjecture for distance: a(n) = 2**n - 1" in str(swept)
    assert "confirmed by 3 more. Try: puzzlekit prove hanoi" in str(swept)
    frame = pandas.DataFrame(swept.records)
    assert (list(frame["n"]), frame["distance"].iloc[-1]) == ([1, 2, 3, 4, 5, 6, 70], 2**70 - 1)
    assert [*csv.DictReader(io.StringIO(pk.table(swept, format="csv")))][-1]["distance"] == str(2**70 - 1)
    assert json.loads(pk.table(swept, format="json")) == swept.records
    assert re.match(r"\| +n \| +distance \|\n\|-+:\|-+:\|\n\| +1 \| +1 \|\n", pk.table(swept, format="markdown"))
    assert pk.table(swept, format="latex").split()[:6] == [
        r"\begin{tabular}{rr}",
        r"\hline",
        "n",
        "&",
        "distance",
        r"\\",
    ]
    assert pk.table(swept, format="bfile").splitlines()[1:] == [f"{n} {2**n - 1}" for n in range(1, 7)]
    assert cli("sweep rings n=1..3 -o", tmp_path / "b.txt", "--plot", tmp_path / "x.svg").status == 0
    assert (tmp_path / "b.txt").read_text().endswith("3 5\n")
    assert "10^{0}" in (tmp_path / "x.svg").read_text()


def test_every_format_escapes_its_special_characters():
    swept = pk.sweep(lambda n, tag: Hanoi(n), n=1, tag=["=1+1", "a|b <i>_x_ \\$% \x1b"])
    assert "'=1+1" in pk.table(swept, format="csv")
    assert r"a\|b \<i\>\_x\_ \\\$% \\x1b" in pk.table(swept, format="markdown")
    assert r"\textless{}i\textgreater{}\_x\_ \textbackslash{}\$\%" in pk.table(swept, format="latex")
    assert "\x1b" not in str(swept)
    assert pk.plot(swept)._repr_html_()
    with pytest.raises(pk.UsageError, match="one sequence"):
        pk.table(swept, format="bfile")


def test_progress_counts_every_measurement():
    reports = []
    pk.sweep("rings", n="1..5", measure="distance,states", progress=reports.append)
    assert (reports[-1].done, reports[-1].total) == (10, 10)
