"""A saved search goes on with its own rules, whatever rules the puzzle has by then."""

import json
import pickle
import shutil
import sys
from contextlib import closing, contextmanager
from unittest.mock import patch

import attrs
import pytest

import puzzlekit as pk
from puzzlekit import frontends
from puzzlekit.cli.loading import load_class
from puzzlekit.experiments import cells
from puzzlekit.experiments.store import ResultStore
from puzzlekit.puzzles import Hanoi, Pancake
from puzzlekit.rules.rule_set import Effect, Rule, RuleSet, constant, split
from puzzlekit.storage.checkpoint import Checkpoint
from puzzlekit.storage.saved_rules import SavedRules
from puzzlekit.support.breadth_first import BreadthFirst
from puzzlekit.support.class_pickling import packed
from puzzlekit.support.errors import Untraceable

from helpers import ROOT, finite, rules_of

STORED = ROOT / "tests/stored"
DEPTH = 3  # at which these tests stop a search
saved_under_this_python = pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="a hash of 3.11's bytecode")
each_place = pytest.mark.parametrize("place", ["checkpoint", "disk"])


def stored_class(name):
    return load_class(str(STORED / name))


def counters(step=lambda value: (value + 1) % 4, values=range(4), **ends):
    return finite([values] * 3, range(3), lambda state, k: {k: step(state[k])}, **ends)


def counters_by_cases():
    def apply(state, move):
        value, k = divmod(move, 3)
        return {k: (value + 1) % 4} if state[k] == value else None

    return finite([range(4)] * 3, range(12), apply)


def begin(puzzle, place, folder, engine="compiled"):
    assert pk.explore(puzzle, max_depth=DEPTH, engine=engine, **{place: folder}).limit == "depth"


def assert_goes_on(puzzle, place, folder):
    """The search has the right layers, and is restored in the form in which it was saved."""
    restores_nothing = place == "disk" or Checkpoint(folder).form == "complete"
    with patch.object(Checkpoint, "_restore", autospec=True, side_effect=Checkpoint._restore) as restore:
        found = pk.explore(puzzle, **{place: folder})
    assert found.layers == pk.explore(puzzle, engine="graph").layers
    assert "went on from" in found.notes[0]
    assert not any("began again" in line for line in found.explanation)
    assert restore.call_count == (0 if restores_nothing else 1)


def assert_refused(puzzle, place, folder, cause="another puzzle"):
    before = {file: file.read_bytes() for file in folder.iterdir()}
    with pytest.raises(pk.UsageError, match=cause):
        pk.explore(puzzle, **{place: folder})
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


# Other front ends


@contextmanager
def front_end(change):
    """Rules come from `change(rules)`, given the real rules."""
    real = frontends.rules_of
    with patch.object(frontends, "rules_of", lambda *arguments: change(real(*arguments))):
        yield


def reworded(rules):
    """The same moves, with a rule for each value of the last variable."""
    cases = [case for rule in reversed(rules.rules) for case in split(rule, [len(rules.sizes) - 1], rules.sizes)]
    return attrs.evolve(rules, rules=cases)


def encoded_backwards(rules):
    """The same puzzle, with its variables in the opposite order."""
    last = len(rules.sizes) - 1

    def guard(conditions):
        return {last - variable: mask for variable, mask in conditions.items()}

    def effect(target, source, table):
        return Effect(last - target, source if source < 0 else last - source, table)

    moves = [Rule(guard(rule.guard), tuple(sorted(effect(*parts) for parts in rule.effects))) for rule in rules.rules]
    return RuleSet(
        rules.sizes[::-1],
        moves,
        list(map(guard, rules.goals)),
        (),
        encode=lambda state: rules.encode(state)[::-1],
        decode=lambda code: rules.decode(code[::-1]),
    )


def untraceable(rules):
    raise Untraceable("this test says so")


def rules_by_listing(task, *_):
    """Rules for any small puzzle: one variable numbers the states, and each move is a rule."""
    states = list(BreadthFirst([task.start], task.puzzle.successors))
    number = {state: index for index, state in enumerate(states)}
    moves = [
        Rule({0: 1 << number[state]}, (constant(0, number[after]),))
        for state in states
        for _, after in task.puzzle.successors(state)
    ]
    goals = [{0: 1 << number[state]} for state in states if task.is_goal(state)]
    return RuleSet((len(states),), moves, goals, (), lambda state: (number[state],), lambda code: states[code[0]])


@contextmanager
def plain_classes_have_rules():
    with patch("puzzlekit.frontends.shapes.lifting.lift", rules_by_listing):
        yield


# The same rules in other words


def test_rules_are_read_back_as_they_were_written():
    puzzle = counters(step=lambda value: 3 // value, is_goal=lambda state: sum(state) == 4)
    saved = SavedRules.of(rules_of(puzzle), puzzle.start)
    assert saved.faults
    unlabelled = attrs.evolve(saved, rules=[rule._replace(label=None) for rule in saved.rules])
    assert SavedRules.from_text(saved.to_text()) == unlabelled


@each_place
@pytest.mark.parametrize("puzzle", [Hanoi(4, 4), Pancake(5)], ids=["hanoi", "pancake"])
def test_a_search_goes_on_under_a_tracer_that_words_its_rules_differently(puzzle, place, tmp_path):
    begin(puzzle, place, tmp_path)
    assert reworded(rules_of(puzzle)).fingerprint != rules_of(puzzle).fingerprint
    with front_end(reworded), patch("puzzlekit.rules.same_meaning._MOST_NODES", 0):
        assert_goes_on(puzzle, place, tmp_path)


@pytest.mark.parametrize(("place", "engine"), [("checkpoint", "compiled"), ("checkpoint", "python"), ("disk", "auto")])
def test_a_search_goes_on_after_an_edit_that_keeps_the_moves(place, engine, tmp_path):
    assert rules_of(counters()).fingerprint != rules_of(counters_by_cases()).fingerprint
    begin(counters(), place, tmp_path, engine)
    assert_goes_on(counters_by_cases(), place, tmp_path)


def test_a_route_on_disk_goes_on_after_such_an_edit(tmp_path):
    first, again = (pk.solve(puzzle, disk=tmp_path) for puzzle in (counters(), counters_by_cases()))
    assert (first.distance, again.distance, "went on from" in again.notes[0]) == (9, 9, True)
    assert pk.verify(counters_by_cases(), again.moves).verdict == "optimal"


@each_place
def test_a_traced_search_goes_on_under_another_python(place, tmp_path):
    with patch("puzzlekit.storage.owner.PYTHON", "3.9"), patch("puzzlekit.storage.fingerprint.source_digest") as digest:
        digest.return_value = "of other bytecode"
        begin(Hanoi(4), place, tmp_path)
    assert_goes_on(Hanoi(4), place, tmp_path)


@each_place
@pytest.mark.parametrize("change", [encoded_backwards, untraceable])
def test_the_same_code_goes_on_counting_whatever_has_become_of_its_rules(change, place, tmp_path):
    begin(Hanoi(4), place, tmp_path)
    with front_end(change):
        assert_goes_on(Hanoi(4), place, tmp_path)


def test_a_route_is_refused_if_its_codes_cannot_be_decoded(tmp_path):
    pk.solve(Hanoi(4), disk=tmp_path)
    with front_end(encoded_backwards), pytest.raises(pk.UsageError, match="the release that saved it"):
        pk.solve(Hanoi(4), disk=tmp_path)


def test_an_error_in_the_code_is_reported_even_if_the_state_cannot_be_decoded(tmp_path):
    puzzle = finite([range(50)], [0], lambda state, _: {0: state[0] + 1})
    begin(puzzle, "checkpoint", tmp_path)
    with front_end(untraceable), pytest.raises(pk.UsageError, match="where the code of Made raises"):
        pk.explore(puzzle, checkpoint=tmp_path)


# Other rules


@each_place
@pytest.mark.parametrize(
    "edit",
    [
        {"step": lambda value: min(value + 1, 3)},
        {"values": range(5)},
        {"start": (0, 0, 1)},
        {"goal": (3, 3, 2)},
    ],
    ids=["moves", "domains", "start", "goal"],
)
def test_other_rules_are_refused_untouched(edit, place, tmp_path):
    begin(counters(), place, tmp_path)
    assert_refused(counters(**edit), place, tmp_path)


def test_the_same_moves_are_refused_if_the_code_raises_in_other_states(tmp_path):
    begin(counters(), "checkpoint", tmp_path)
    with front_end(lambda rules: attrs.evolve(rules, faults=[{0: 1 << 3}])):
        assert_refused(counters_by_cases(), "checkpoint", tmp_path)


@each_place
def test_rules_that_are_too_large_to_compare_are_refused_untouched(place, tmp_path):
    begin(counters(), place, tmp_path)
    with patch("puzzlekit.rules.same_meaning._MOST_NODES", 0):
        assert_refused(counters_by_cases(), place, tmp_path, "too large to compare")


def test_renamed_values_keep_saved_codes_but_not_saved_states(tmp_path):
    renamed = counters(step=lambda value: "bcda"["abcd".index(value)], values="abcd")
    for engine in "compiled", "python":
        begin(counters(), "checkpoint", tmp_path / engine, engine)
    assert_goes_on(renamed, "checkpoint", tmp_path / "compiled")
    assert_refused(renamed, "checkpoint", tmp_path / "python")


def test_a_route_whose_goal_test_has_no_rules_needs_the_same_code(tmp_path):
    with front_end(lambda rules: attrs.evolve(rules, goals=None)):
        assert pk.distance(counters(), disk=tmp_path).distance == 9
        assert "went on from" in pk.distance(counters(), disk=tmp_path).notes[0]
        with pytest.raises(pk.UsageError, match="another puzzle"):
            pk.distance(counters(goal=(1, 1, 1)), disk=tmp_path)


# A class that gains rules


def test_the_front_end_of_these_tests_is_used_by_a_new_search(tmp_path):
    puzzle = stored_class("plain_puzzles.py:Hops")()
    with plain_classes_have_rules():
        begin(puzzle, "checkpoint", tmp_path)
        assert Checkpoint(tmp_path).form in ("dense", "sparse")
        assert_goes_on(puzzle, "checkpoint", tmp_path)


@saved_under_this_python
@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("plain_puzzles.py:Hops", "hops.v1.checkpoint"),
        ("before-0.3/old_puzzles.py:Grid", "before-0.3/grid-finished"),
        ("0.3.0/authored.py:Namer", "0.3.0/namer"),
        ("0.3.0/authored.py:Namer", "checkpoint-3/python"),
        pytest.param("before-0.3/old_puzzles.py:Grid", "before-0.3/grid-unfinished", marks=pytest.mark.long),
        pytest.param("before-0.3/old_puzzles.py:Grid", "before-0.3/grid-disk", marks=pytest.mark.long),
        pytest.param("mixed_states.py:Mixed", "own-code.v2.checkpoint", marks=pytest.mark.long),
        pytest.param("mixed_states.py:Mixed", "checkpoint-3/own-code", marks=pytest.mark.long),
        pytest.param("long_row.py:Pawns", "long-row.v2.checkpoint", marks=pytest.mark.long),
        pytest.param("long_row.py:Pawns", "checkpoint-3/long-row", marks=pytest.mark.long),
        pytest.param("mixed_states.py:Mixed", "disk-1/own-code", marks=pytest.mark.long),
        pytest.param("mixed_states.py:Mixed", "disk-2/own-code", marks=pytest.mark.long),
        ("costs-without-rules/tolls.py:Dials", "costs-without-rules/checkpoint"),
        pytest.param("costs-without-rules/tolls.py:Dials", "costs-without-rules/disk", marks=pytest.mark.long),
    ],
)
def test_a_stored_search_of_a_plain_class_goes_on_after_it_gains_rules(name, saved, tmp_path):
    if (STORED / saved).is_file():
        shutil.copy(STORED / saved, tmp_path / "checkpoint")
    else:
        shutil.copytree(STORED / saved, tmp_path, dirs_exist_ok=True)
    with plain_classes_have_rules():
        assert_goes_on(stored_class(name)(), "disk" if "disk" in saved else "checkpoint", tmp_path)


@pytest.mark.parametrize(
    ("place", "engine"),
    [
        ("checkpoint", "python"),
        pytest.param("checkpoint", "compiled", marks=pytest.mark.long),
        pytest.param("disk", "compiled", marks=pytest.mark.long),
    ],
)
def test_a_search_that_began_without_rules_goes_on_once_its_class_traces(place, engine, tmp_path):
    with front_end(untraceable):
        begin(counters(), place, tmp_path, engine)
    assert_refused(counters_by_cases(), place, tmp_path)
    assert_goes_on(counters(), place, tmp_path)


@saved_under_this_python
@pytest.mark.long
def test_a_stored_search_for_the_cheapest_route_goes_on_after_its_costs_trace(tmp_path):
    shutil.copytree(STORED / "costs-without-rules/route", tmp_path, dirs_exist_ok=True)
    found = pk.distance(stored_class("costs-without-rules/tolls.py:Dials")(), disk=tmp_path)
    assert (found.distance, "went on from" in found.notes[0]) == (12, True)


@each_place
def test_a_count_of_layers_goes_on_whatever_the_costs(place, tmp_path):
    """The costs break the symmetry of the pegs, by which the saved states are reduced."""
    tolled = type("Tolled", (Hanoi,), {"cost": lambda self, state, move: ord(move.target) + move.disk})
    begin(tolled(4, 4), place, tmp_path)
    assert_goes_on(Hanoi(4, 4), place, tmp_path)


def test_a_route_on_disk_runs_on_rules_only_if_every_move_costs_one(tmp_path):
    def costing(toll):
        puzzle = counters()
        type(puzzle).cost = lambda self, state, move: toll
        return puzzle

    found = pk.distance(costing(1), disk=tmp_path)
    assert (found.distance, found.algorithm) == (9, "bidirectional")
    with pytest.raises(pk.UsageError, match="another puzzle"):
        pk.distance(costing(2), disk=tmp_path)


def is_reused(family, store, name=None):
    """Whether the store's row serves again. A sweep would ask in another process, where nothing is patched."""
    with closing(ResultStore(store)) as opened:
        rows = [row for row in opened.records(name or family.__name__) if row.measure == "distance"]
    settings = json.loads(rows[0].params)
    cell = cells.SweepCell(packed(family), pickle.dumps(settings), rows[0]._replace(method="auto auto"), rows[:1])
    row, was_stored = cells.measure(cell, memory=1 << 30, threads=1, progress=None, keep=lambda _: None)
    assert row.status == "solved"
    return was_stored


@saved_under_this_python
@pytest.mark.parametrize(
    ("name", "store"),
    [
        ("plain_puzzles.py:Hops", "plain.v1.db"),
        ("before-0.3/old_puzzles.py:Grid", "before-0.3/store.db"),
        ("0.3.0/authored.py:Namer", "0.3.0/store.db"),
        ("0.3.0/authored.py:Namer", "two-halves.v1.db"),
        ("costs-without-rules/tolls.py:Dials", "costs-without-rules/store.db"),
    ],
)
def test_a_stored_row_of_a_plain_class_serves_after_it_gains_rules(name, store, tmp_path):
    with plain_classes_have_rules():
        assert is_reused(stored_class(name), shutil.copy(STORED / store, tmp_path))


@saved_under_this_python
def test_a_stored_row_serves_while_either_the_code_or_the_wording_stays(tmp_path):
    store = shutil.copy(STORED / "two-halves.v1.db", tmp_path)
    edited = type("Edited", (Hanoi,), {})
    assert is_reused(edited, store, "hanoi")
    with front_end(reworded):
        assert [is_reused(family, store, "hanoi") for family in (Hanoi, edited)] == [True, False]
