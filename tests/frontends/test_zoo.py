"""Puzzles as users first write them: they trace, and what an earlier tracer stored for them still serves."""

import json
import shutil
import sqlite3
from contextlib import closing
from itertools import islice

import pytest

import puzzlekit as pk
from puzzlekit.cli.loading import load_puzzle
from puzzlekit.model.validation import task_for
from puzzlekit.storage.legacy.tracers import old_rules
from puzzlekit.support.breadth_first import BreadthFirst

from helpers import ROOT, assert_rules_agree, finite, rules_of, zoo

STORED = ROOT / "tests/stored/first-tracer"


def dials():
    return load_puzzle(f"{STORED / 'dials.py'}:Dials", [])


@pytest.mark.parametrize(
    ("line", "most_rules"),
    [("switching_tower:Switching n=14", 100), ("pocket_cube:CubeFinite", 9), ("peg_solitaire:PegBitsAnyHole", 76)],
)
def test_ordinary_code_traces_to_few_rules(line, most_rules):
    puzzle = zoo(line)
    rules = assert_rules_agree(puzzle, islice(BreadthFirst([puzzle.start], puzzle.successors), 300))
    assert len(rules.rules) <= most_rules
    assert rules.goals is not None


@pytest.mark.parametrize(
    "is_goal",
    [
        lambda s: sum(s) == 3,
        lambda s: 2 < sum(s[1:]) <= 5,
        lambda s: sum(x == 2 for x in s) != 1,
        lambda s: sum(s) % 3 == 0,
        lambda s: sum(s, -4) + s[0] > s[1],
        lambda s: sum(x / 10 for x in s) == 0.3,
        lambda s: s[4] not in s[:4],
    ],
)
def test_sums_and_memberships_trace_to_what_python_gives(is_goal):
    def apply(state, k):
        return {k: (state[k] + 1) % 3} if state[k] not in state[:k] or sum(state) == 4 else None

    assert assert_rules_agree(finite([range(3)] * 5, range(5), apply, is_goal=is_goal)).goals is not None


def test_the_stored_files_are_of_rules_that_are_now_written_differently():
    puzzle = dials()
    assert old_rules(task_for(puzzle), lambda: None, 1).fingerprint != rules_of(puzzle).fingerprint


@pytest.mark.parametrize(("most_nodes", "reason"), [(10**6, "not this puzzle's"), (0, "too large to compare")])
def test_a_certificate_is_confirmed_by_what_its_rules_mean(most_nodes, reason, tmp_path, monkeypatch):
    monkeypatch.setattr("puzzlekit.rules.same_meaning._MOST_NODES", most_nodes)
    if most_nodes:
        monkeypatch.setattr("puzzlekit.storage.legacy.tracers._EDITIONS", {})  # which leaves no earlier tracer to ask
    puzzle = dials()
    assert pk.check(STORED / "certificate.json", puzzle).valid
    document = json.loads((STORED / "certificate.json").read_text())
    del document["puzzle"]["rules"][-1]
    (tmp_path / "fewer.json").write_text(json.dumps(document))
    assert reason in pk.check(tmp_path / "fewer.json", puzzle).reason


def test_a_certificate_serves_a_class_that_says_the_same_in_other_words(tmp_path):
    whole = finite([range(4)] * 2, [0, 1], lambda s, k: {k: (s[k] + 1) % 4})
    by_cases = finite([range(4)] * 2, range(8), lambda s, m: {m % 2: (m // 2 + 1) % 4} if s[m % 2] == m // 2 else None)
    without_wrapping = finite([range(4)] * 2, [0, 1], lambda s, k: {k: min(s[k] + 1, 3)})
    assert pk.distance(whole, certificate=(file := tmp_path / "proof.json")).distance == 6
    assert rules_of(whole).fingerprint != rules_of(by_cases).fingerprint
    assert pk.check(file, by_cases).valid
    assert not pk.check(file, without_wrapping).valid


def test_a_checkpoint_of_the_first_tracer_resumes(tmp_path):
    puzzle = dials()
    resumed = pk.explore(puzzle, checkpoint=shutil.copytree(STORED / "checkpoint", tmp_path / "saved"))
    assert "went on from a checkpoint" in resumed.notes[0]
    assert resumed.layers == pk.explore(puzzle, engine="graph").layers


def test_a_store_of_the_first_tracer_opens_and_keeps_its_rows(tmp_path):
    store = shutil.copy(STORED / "store.db", tmp_path)
    (row,) = pk.sweep(type(dials()), store=store).rows
    assert row["distance"] == pk.distance(dials(), engine="graph").distance
    with (
        closing(sqlite3.connect(store)) as now,
        closing(sqlite3.connect(shutil.copy(STORED / "store.db", tmp_path / "old"))) as old,
    ):
        assert {line for line in old.iterdump() if line.startswith("INSERT")} < set(now.iterdump())
