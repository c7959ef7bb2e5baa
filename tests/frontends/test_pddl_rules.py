"""Planning tasks: the interpreter and the rules against a plain evaluator, and the care of the translator's process."""

import subprocess
import sys
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from itertools import islice

import networkx as nx
import pytest

import puzzlekit as pk
from puzzlekit.frontends.pddl import operators, translator
from puzzlekit.puzzles import Pddl
from puzzlekit.rules.rule_set import holds
from puzzlekit.support.breadth_first import BreadthFirst
from puzzlekit.support.errors import Untraceable

from helpers import assert_rules_agree, reference, rules_of
from planning import METRIC, RandomTask, ferry


def compare(seed, most_states):
    """Returns what was compared, for the caller to count."""
    task = RandomTask(seed)
    puzzle = task.puzzle()
    static = task.start - puzzle.start
    seen = []
    try:
        rules = rules_of(puzzle)
        seen += ["rules"] if rules.goals is None else ["rules", "goals"]
    except Untraceable as obstacle:
        assert "recursive" in str(obstacle)
        rules = None
    graph = nx.MultiDiGraph()
    states = list(islice(BreadthFirst([puzzle.start], puzzle.successors), most_states))
    for state in states:
        expected = sorted((move, after - static, cost) for move, after, cost in task.steps(state | static))
        steps = [(move, after, puzzle.cost(state, move)) for move, after in puzzle.successors(state)]
        assert sorted(steps) == expected
        assert all(puzzle.why_illegal(state, move) is None for move, _, _ in expected)
        assert puzzle.is_goal(state) == task.is_goal(state | static)
        graph.add_node(state)
        graph.add_weighted_edges_from((state, after, cost) for _, after, cost in expected)
        if rules:
            code = rules.encode(state)
            enabled = [rules.rules[number] for number in rules.enabled(code)]
            assert sorted((rule.label, rules.decode(rule.fire(code)), rule.cost) for rule in enabled) == expected
            assert rules.goals is None or any(holds(goal, code) for goal in rules.goals) == puzzle.is_goal(state)
    if len(states) < most_states:
        lengths = nx.single_source_dijkstra_path_length(graph, puzzle.start)
        minimum = min((length for state, length in lengths.items() if puzzle.is_goal(state)), default=None)
        assert pk.distance(puzzle).distance == minimum
        seen.append("unsolvable" if minimum is None else "solved")
    return seen


@pytest.mark.parametrize("seeds", [range(20), pytest.param(range(20, 140), marks=pytest.mark.long)])
def test_random_tasks_mean_what_a_plain_evaluator_says(seeds):
    counts = Counter(kind for seed in seeds for kind in compare(seed, most_states=40))
    assert min(counts["rules"], counts["goals"]) >= 0.7 * len(seeds)
    assert min(counts["solved"], counts["unsolvable"]) >= 2


def test_rules_keep_the_actions_that_are_irrelevant_or_change_nothing():
    rules = rules_of(ferry())
    by_move = {rule.label: rule for rule in rules.rules}
    assert (by_move["wait",].effects, by_move["wait",].cost, by_move["hoot",].cost) == ((), 0, 2)
    assert ("sail", "isle", "west") not in by_move  # it has no toll
    assert sorted(rules.sizes) == [2, 2, 3, 4]
    assert_rules_agree(ferry(), reference(ferry())[0])


def test_costs_are_exact_and_count_only_under_a_metric():
    puzzle = ferry("isle) 2)", "isle) 0.1)", "east) 3)", "east) 0.2)")
    assert Fraction(1, 10) in [rule.cost for rule in rules_of(puzzle).rules]
    assert pk.distance(puzzle).distance == Decimal("2.3")
    for metric in "", "(:metric minimize (total-time))":
        found = pk.distance(ferry(METRIC, metric))
        assert (found.distance, found.metric) == (3, "moves")


@pytest.mark.parametrize(
    ("goal", "minimum"),
    [
        ("(and)", 0),
        ("(route west east)", 0),
        ("(route east isle)", None),
        ("(and (at van east) (aboard van))", None),
        ("(not (ferry-at west))", 1),
    ],
)
def test_a_trivial_goal_leaves_the_state_space_whole(goal, minimum, engine):
    puzzle = ferry("(and (at van east))", goal, METRIC, "")
    assert pk.distance(puzzle, engine=engine).distance == minimum
    assert pk.explore(puzzle, engine=engine).states == 24


@pytest.mark.parametrize(("goal", "minimum"), [("(p)", 0), ("(not (p))", None)])
def test_a_task_may_have_no_variables(goal, minimum, engine):
    domain = "(define (domain d) (:predicates (p)) (:action keep :effect (p)))"
    puzzle = Pddl(domain, f"(define (problem p) (:init (p)) (:goal {goal}))")
    assert (pk.distance(puzzle, engine=engine).distance, pk.explore(puzzle, engine=engine).states) == (minimum, 1)


def lamps(count, effect):
    names = [f"l{number}" for number in range(count)]
    ring = " ".join(f"(next {name} {names[number - 1]})" for number, name in enumerate(names))
    return Pddl(
        f"""(define (domain lamps) (:predicates (on ?a) (next ?a ?b) (first ?a))
            (:action light :parameters (?a) :precondition (first ?a) :effect (on ?a))
            (:action turn :effect (forall (?a ?b) (when (next ?a ?b) {effect}))))""",
        f"(define (problem p) (:objects {' '.join(names)}) (:init (first l0) {ring}) (:goal (on l{count - 3})))",
    )


def test_conditional_effects_that_copy_a_fact_need_no_more_rules():
    puzzle = lamps(30, "(and (when (on ?a) (on ?b)) (when (not (on ?a)) (not (on ?b))))")
    assert len(rules_of(puzzle).rules) == 2
    assert pk.distance(puzzle).distance == 4


def test_a_task_with_too_many_cases_is_solved_in_python(monkeypatch):
    monkeypatch.setattr(operators, "_MOST_CASES", 20)
    assert len(rules_of(lamps(4, "(when (on ?a) (on ?b))")).rules) > 2
    found = pk.distance(lamps(12, "(when (on ?a) (on ?b))"))
    assert (found.distance, found.engine) == (4, "python")
    assert "the action (turn) would need over 20 rules" in found.notes[0]


@pytest.mark.parametrize("again", ["(at ?b)", "(when (lit) (at ?b))"])
def test_a_fact_that_is_deleted_and_added_again_stays_beside_its_supposed_rival(again):
    puzzle = Pddl(
        f"""(define (domain d) (:predicates (at ?a) (done) (lit))
            (:action light :effect (lit))
            (:action go :parameters (?a ?b) :precondition (at ?a) :effect (and (not (at ?a)) (at ?b)))
            (:action end :parameters (?a ?b) :precondition (and (at ?a) (at ?b))
                :effect (and (not (at ?a)) {again} (done))))""",
        "(define (problem p) (:objects x y) (:init (at x)) (:goal (and (done) (at y))))",
    )
    assert_rules_agree(puzzle, reference(puzzle)[0])
    assert pk.distance(puzzle).status == "solved"


def test_a_table_is_right_for_a_state_that_breaks_the_translators_groups():
    cheat = "(:action cheat :precondition (and (empty) (aboard van)) :effect (at van east)) (:action wait"
    puzzle = ferry("(:action wait", cheat, METRIC, "")
    table = pk.distances(puzzle, engine="symbolic")
    assert [table.distance(f"(aboard van) (ferry-at west) {more}") for more in ("", "(empty)")] == [2, 1]


def test_names_may_hold_any_signs():
    puzzle = ferry("isle", "île,1", "heard", "added", "hoot", "added")
    assert_rules_agree(puzzle, reference(puzzle)[0])
    assert ("sail", "west", "île,1") in list(pk.solve(puzzle).moves)


def test_without_the_translator_a_task_is_searched_in_python(monkeypatch):
    monkeypatch.setattr(translator, "find_spec", lambda name: None)
    found = pk.verify(ferry("one-van", "untranslated"), "(board van west) (sail west east) (land van east)")
    assert (found.verdict, found.minimum) == ("suboptimal", 7)
    with pytest.raises(pk.EngineDeclined, match=r"pip install fast-downward\.translate"):
        pk.distance(ferry("one-van", "untranslated"), engine="compiled")


def test_a_failing_translator_is_reported_and_done_without(monkeypatch):
    monkeypatch.setattr(translator, "_LAUNCHER", "raise SystemExit('no luck')")
    found = pk.distance(ferry("one-van", "failing"))
    assert found.distance == 7
    assert "status 1 (no luck)" in found.notes[0]


@pytest.mark.parametrize(
    ("limits", "limit"), [({"max_seconds": 0.3}, "seconds"), ({"max_memory": "50M", "max_seconds": 30}, "memory")]
)
def test_the_translator_is_held_to_the_limits_and_leaves_nothing_behind(limits, limit, monkeypatch, tmp_path):
    started = []
    real = subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *args, **kw: started.append(real(*args, **kw)) or started[-1])
    monkeypatch.setattr(translator, "_LAUNCHER", "import time; held = b'x' * (100 << 20); time.sleep(60)")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    found = pk.distance(ferry("one-van", "slow"), engine="symbolic", **limits)
    assert (found.status, found.limit) == ("unknown", limit)
    assert [process.poll() is not None for process in started] == [True]
    assert not list(tmp_path.iterdir())


def test_the_translator_is_never_imported():
    rules_of(ferry("one-van", "fresh"))
    assert not [name for name in sys.modules if name.startswith("fast_downward")]


@pytest.mark.parametrize("engine", ["python", "compiled"])
def test_a_variable_of_an_effect_is_not_that_of_the_condition_around_it(engine):
    domain = """(define (domain d) (:predicates (p ?x) (q ?x))
        (:action a :effect (when (exists (?x) (p ?x)) (forall (?x) (q ?x)))))"""
    problem = "(define (problem p) (:domain d) (:objects a b) (:init (p a)) (:goal (q b)))"
    assert pk.distance(Pddl(domain, problem), engine=engine).distance == 1
