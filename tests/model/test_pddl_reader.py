"""What the reader of PDDL accepts, and what it says of the rest."""

import pickle
import re
from random import Random

import pytest

import puzzlekit as pk
from puzzlekit.puzzles import Pddl

from planning import BEST, FERRY, METRIC, ONE_VAN, ferry


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(:action hoot", "(:durative-action hoot", "domain, line 16: puzzlekit does not support temporal PDDL"),
        ("(empty) (=", "(at 10 (empty)) (=", "problem, line 3: puzzlekit does not support temporal PDDL (timed"),
        (
            ":precondition (and) ",
            ":precondition (> (toll west east) 1) ",
            "line 16: puzzlekit does not support numeric",
        ),
        (":precondition (and) ", ":precondition (= (toll west east) 1) ", "numeric PDDL"),
        ("(increase (total-cost) 2)", "(decrease (toll west east) 2)", "numeric PDDL"),
        ("(increase (total-cost) 2)", "(increase (toll west east) 2)", "numeric PDDL"),
        ("(increase (total-cost) 2)", "(increase (total-cost) (* 2 3))", "arithmetic in action costs"),
        ("(increase (total-cost) 2)", "(increase (total-cost) -2)", "negative costs"),
        ("east) 9)", "east) -9)", "problem, line 4: puzzlekit does not support negative costs"),
        ("(increase (total-cost) 2)", "(when (empty) (increase (total-cost) 2))", "action costs inside 'when'"),
        ("(and (heard)", "(and (probabilistic 0.5 (heard))", "probabilistic PDDL"),
        ("(and (heard)", "(and (oneof (heard) (empty))", "nondeterministic PDDL"),
        ("(and (at van east))", "(preference p (at van east))", "support preferences"),
        (METRIC, "(:constraints (always (empty)))", "trajectory constraints"),
        (METRIC, "(:metric maximize (total-cost))", "any metric but (minimize (total-cost))"),
        ("port) - number", "port) - port", "functions whose values are objects"),
        ("(at van east)", "(at vann east)", "line 9: The object vann is not declared. Did you mean 'van'?"),
        ("(at van east)", "(at van)", "at takes 2 arguments, but (at van) has 1"),
        ("(aboard ?c) (ferry-at ?p)", "(abord ?c) (ferry-at ?p)", "line 14: The predicate abord is not declared. Did"),
        ("(aboard ?c) (ferry-at ?p)", "(aboard ?x) (ferry-at ?p)", "The variable ?x is not declared"),
        ("van - car", "van \u2013 car", "line 2: \u2013 is not a name"),
        ("van - car", "van - truck", "The type truck is not declared"),
        ("(:goal (and (at van east)))", "", "has no (:goal ...)"),
        ("(and (at van east))", "(at van east) (empty)", "':goal' takes 1 part"),
        (":action wait", ":action hoot", "line 17: This is a second action named hoot"),
        (":precondition ()", ":precondtion ()", "Did you mean ':precondition'?"),
        ("(route isle west))", "(route isle west)", "is never closed"),
        ("(route isle west))", "(route isle west)))", "There is a ')' too many"),
        ("(route isle west)", "(not (empty))", "contradicts another part of :init"),
        ("(route isle west)", "(= (toll west east) 8)", "already has another value"),
        ("(:action wait", "(:derived (heard) (empty)) (:action wait", "heard is derived"),
        ("(heard))\n", "(heard) (odd)) (:derived (odd) (not (odd)))\n", "negates itself"),
        ("(and (at van east))", "(and " * 200 + ")" * 200, "nested over 100 deep"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_or_an_unsupported_feature_is_named_with_its_line(old, new, message):
    with pytest.raises(pk.UsageError, match=re.escape(message)):
        ferry(old, new)


def test_swapped_or_missing_files_are_named(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "d.pddl").write_text(FERRY)
    (tmp_path / "p.pddl").write_text(ONE_VAN)
    assert "p.pddl has no (define (domain NAME) ...). Are" in cli("solve pddl domain=p.pddl problem=d.pddl").err
    outcome = cli("solve pddl domain=d.pddl problem=none.pddl")
    assert (outcome.status, "Cannot read none.pddl" in outcome.err) == (2, True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_files_may_have_any_case_line_ending_and_usual_encoding(encoding, tmp_path):
    for name, text in ("d", FERRY), ("p", ONE_VAN):
        (tmp_path / name).write_text(f"; café (\n{text.upper()}", encoding, newline="\r\n")
    assert pk.verify(Pddl(tmp_path / "d", tmp_path / "p"), BEST, minimum=False).cost == 7


def test_a_damaged_text_is_read_or_refused_and_never_crashes():
    chance = Random(0)
    words = re.findall(r"[()]|[^\s()]+", FERRY.partition("\n")[2] + ONE_VAN)
    refused = 0
    for _ in range(600):
        damaged = list(words)
        at = chance.randrange(len(words))
        if words[at] not in "()":
            damaged[at] = chance.choice(["", "()", "(())", f"({words[at]})", "-", chance.choice(words)])
        text = " ".join(damaged)  # one file may hold both the domain and the problem
        try:
            puzzle = Pddl(text, text)
            list(puzzle.successors(puzzle.start))
        except pk.UsageError:
            refused += 1
    assert 200 < refused < 500


def test_a_pickled_task_needs_no_files(tmp_path):
    path = tmp_path / "both.pddl"
    path.write_text(FERRY + ONE_VAN)
    puzzle = Pddl(path, path)
    pickled = pickle.dumps(puzzle)
    path.write_text(FERRY + ONE_VAN.replace("isle) 2", "isle) 1"))
    assert pickle.loads(pickled) == puzzle != Pddl(path, path)
    assert pk.verify(pickle.loads(pickled), BEST, minimum=False).cost == 7
