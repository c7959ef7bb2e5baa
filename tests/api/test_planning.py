"""The verbs on planning tasks: verdicts on plans above all."""

import json
from pathlib import Path

import pytest

import puzzlekit as pk
from puzzlekit.puzzles import Pddl
from puzzlekit.testing import check_puzzle

from planning import BEST, FERRY, METRIC, ONE_VAN, ferry

TASK = "pddl domain=ferry.pddl problem=tasks/1.pddl"


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tasks").mkdir()
    Path("ferry.pddl").write_text(FERRY)
    Path("tasks/1.pddl").write_text(ONE_VAN)
    Path("tasks/2.pddl").write_text(ONE_VAN.replace("east) 9", "east) 1"))
    Path("private.pddl").write_text(ONE_VAN)


def test_verify_reads_back_what_solve_prints(cli, files):
    assert cli(f"solve {TASK}").out.splitlines() == BEST
    for flag in "", "--json":
        Path("plan").write_text(cli(f"solve {TASK} {flag}").out)
        outcome = cli(f"verify {TASK} --moves plan")
        assert (outcome.status, outcome.out) == (0, "optimal: 4 moves costing 7, and no solution is cheaper.\n")


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        ("(land van east)", "in (land van east), the precondition (ferry-at east) does not hold."),
        ("(board van west)", "the preconditions (at van west) and (empty) do not hold."),
        ("(sail west west)", "the precondition (route west west) does not hold."),
        ("(sail west van)", "?to must be of the type port, and van is not."),
        ("(sail west)", "the action takes 2 arguments, not 1."),
        ("(sail west ilse)", "the problem has no object 'ilse'. Did you mean 'isle'?"),
        ("(sale west isle)", "the domain has no action 'sale'. Did you mean 'sail'?"),
        ("(empty)", "the domain has no action 'empty'."),
    ],
)
def test_an_illegal_step_is_named_with_its_cause(step, reason):
    found = pk.verify(ferry(), "\n".join([BEST[0], step, *BEST[1:]]), minimum=False)
    assert (found.verdict, found.first_error, found.length) == ("illegal", 2, 5)
    assert reason in found.reason
    assert not found.reason.endswith("?.")


def test_a_step_with_no_cost_is_illegal():
    found = pk.verify(ferry(), [*BEST[:2], "(sail isle west)"], minimum=False)
    assert "the problem gives (toll isle west) no value" in found.reason


def test_unmet_goals_are_named_down_to_the_instances_of_a_forall():
    goal = "(and (not (empty)) (or (heard) (aboard van)) (forall (?p - port) (imply (route west ?p) (at van ?p))))"
    found = pk.verify(ferry("(and (at van east))", goal), BEST, minimum=False)
    assert (found.verdict, found.code) == ("incomplete", "goal_not_reached")
    unmet = "(not (empty)), (or (heard) (aboard van)) and (imply (route west isle) (at van isle))"
    assert found.reason == f"After 4 legal moves, the goals {unmet} do not hold."


@pytest.mark.parametrize(
    ("puzzle", "plan", "expected"),
    [
        (ferry(), [BEST[0], "(hoot)", *BEST[1:]], ("suboptimal", 9, 7, 2)),  # it is irrelevant
        (ferry(), ["(wait)", *BEST], ("optimal", 7, 7, None)),  # it changes nothing, and is free
        (ferry(METRIC, ""), ["(wait)", BEST[0], "(sail west east)", BEST[3]], ("suboptimal", 4, 3, 1)),
        (ferry(), [BEST[0], "(sail west east)", BEST[3]], ("suboptimal", 11, 7, 2)),
        (ferry("(at van east)", "(at van west)"), "; cost = 0 (general cost)\n", ("optimal", 0, 0, None)),
        (ferry("(at van east)", "(route east isle)"), "There is no solution.", ("rightly_unsolvable", 0, None, None)),
    ],
)
def test_a_valid_plan_is_compared_with_the_minimum(puzzle, plan, expected):
    found = pk.verify(puzzle, plan)
    assert (found.verdict, found.cost, found.minimum, found.first_wasted) == expected


def test_a_plan_for_a_task_that_is_too_large_to_ground_is_still_judged():
    domain = """(define (domain d) (:predicates (done ?a ?b ?c ?d ?e ?f))
        (:action do :parameters (?a ?b ?c ?d ?e ?f) :effect (done ?a ?b ?c ?d ?e ?f)))"""
    objects = " ".join(f"o{number}" for number in range(100))
    puzzle = Pddl(domain, f"(define (problem p) (:objects {objects}) (:goal (done o1 o2 o3 o4 o5 o6)))")
    found = pk.verify(puzzle, "(do o1 o1 o1 o1 o1 o1)\n(do o1 o2 o3 o4 o5 o6)", max_seconds=0.3)
    assert (found.verdict, found.cost, found.limit) == ("legal", 2, "seconds")
    assert pk.verify(puzzle, "Plan:\n1. (do o1 o2 o3 o4 o5 o6)", minimum=False, max_seconds=5).verdict == "legal"


def test_no_minimum_skips_the_search_and_exits_with_0_for_a_solution(cli, files):
    Path("plan").write_text("(hoot)\n" + "\n".join(BEST))
    outcome = cli(f"verify {TASK} --moves plan --no-minimum --json")
    assert (outcome.status, json.loads(outcome.out)["code"]) == (0, "minimum_skipped")
    Path("plan").write_text("(hoot)")
    assert cli(f"verify {TASK} --moves plan --no-minimum").status == 1


def lines(pattern, steps=BEST):
    """Each step by a pattern, in which `n` is its number."""
    parts = (step.strip("()").split() for step in steps)
    return "\n".join(
        pattern.format(
            n=n, step=f"({' '.join(words)})", bare=" ".join(words), call=f"{words[0]}({', '.join(words[1:])})"
        )
        for n, words in enumerate(parts, 1)
    )


LAYOUTS = [
    "{step}",
    "{n}: {step} [1]",
    "{n}.000:   {step}  [D:1.00; C:1.00]",
    "{step} ; then (hoot)",
    "; (hoot)\n{step}\n",
    "{n}. {step}",
    "- `{step}`",
    "Step {n}: **{step}**",
    "{n}. {step} - this brings the van closer",
    "{step}\\",
    "{call}",
    "{n}) {call}",
    "{bare}",
    "    {n}: {bare}",
]
FRAMES = [
    "{}",
    "Here is the plan:\n\n```lisp\n{}\n; cost = 7\n```\nThe goal (at van east) holds.",
    "[PLAN]\n{}\n[PLAN END]",
]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_plans_are_read_as_planners_and_language_models_write_them(layout):
    grader = pk.Grader(ferry(), minimum=False)
    for frame in FRAMES:
        for text in lines(layout), lines(layout).upper():
            found = grader.judge(frame.format(text))
            assert (found.verdict, found.length, found.cost) == ("legal", 4, 7), frame.format(text)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("wrong", ["(fly west east)", "(fly here there)", "(sail west nowhere)", "(sail west)"])
def test_a_wrong_step_is_never_passed_over(layout, wrong):
    grader = pk.Grader(ferry(), minimum=False)
    for frame in FRAMES:
        found = grader.judge(frame.format(lines(layout, [*BEST[:2], wrong, *BEST[2:]])))
        assert (found.verdict in ("illegal", "malformed"), found.first_error) == (True, 3), frame


@pytest.mark.parametrize(
    "answer",
    [
        " ".join(BEST),
        ", ".join(BEST),
        "; ".join(BEST),
        json.dumps(BEST),
        [step.strip("()").split() for step in BEST],
        [tuple(step.strip("()").split()) for step in BEST],
        [{"role": "user", "content": "(hoot)"}, {"role": "assistant", "content": "\n".join(BEST)}],
        "<think>(hoot)</think>\n" + "\n".join(BEST),
        "(plan\n" + "\n".join(BEST) + "\n)",
    ],
)
def test_a_plan_may_be_one_line_a_list_or_a_reply(answer):
    found = pk.verify(ferry(), answer, minimum=False)
    assert (found.verdict, found.cost) == ("legal", 7)


def graded(rows, **options):
    results = pk.grade([{"answer": "\n".join(BEST)} | row for row in rows], **options).results
    return [result["verdict"] or result["error"] for result in results]


def test_a_row_on_its_own_names_no_file(files):
    named = {"domain": "ferry.pddl", "problem": "private.pddl"}
    as_text = {"domain": FERRY, "problem": ONE_VAN}
    rows = [{"puzzle": "PDDL", "params": params} for params in (named, "domain=ferry.pddl problem=private.pddl")]
    assert all("only your options may name files" in error for error in graded(rows))
    options = {"params": {"domain": "ferry.pddl", "problem": "tasks/1.pddl"}}
    for puzzle in None, "pddl", Pddl:
        assert all("'private.pddl'" in error for error in graded(rows, puzzle=puzzle, **options))
    assert graded([{"puzzle": "pddl", "params": as_text}]) == ["optimal"]


def test_the_users_options_name_each_rows_file(cli, files):
    options = {"puzzle": "pddl", "params": {"domain": "ferry.pddl", "problem": "tasks/{id}.pddl"}}
    assert graded([{"id": 1}, {"id": "2"}], **options) == ["optimal", "suboptimal"]
    escapes = ["../private", "..\\private", str(Path("private").absolute()), "C:private", "", None, "a/../../private"]
    assert all("is no name within" in error for error in graded([{"id": name} for name in escapes], **options))
    Path("rows.jsonl").write_text(json.dumps({"task": "tasks/2.pddl", "answer": BEST}))
    command = "grade rows.jsonl domain=ferry.pddl --puzzle pddl --param problem=task"
    assert cli(command).out.startswith("1  suboptimal: ")
    assert cli(f"{command} --no-minimum").out.startswith("1  legal: ")


@pytest.mark.long
def test_workers_grade_plans(files):
    options = {"puzzle": "pddl", "params": {"domain": "ferry.pddl", "problem": "tasks/{id}.pddl"}, "workers": 1}
    assert graded([{"id": 1}, {"id": 2}] * 40, **options) == ["optimal", "suboptimal"] * 40
    assert graded([{"id": 2}], minimum=False, **options) == ["legal"]


def test_samples_pose_the_task_and_can_be_graded(files):
    named = {"domain": "ferry.pddl", "problem": "tasks/1.pddl"}
    row = pk.sample(Pddl(**named), distance=4, prompt=True).instances[0]
    for part in "(:action board", "(= (toll isle east) 3)", f"Start: {row['start']}", "Goal: (and (at van east))":
        assert part in row["prompt"]
    assert graded([row | {"answer": BEST[2:]}], params=named) == ["optimal"]


def test_another_start_or_goal_gets_rules_of_its_own(engine):
    puzzle = ferry(METRIC, "")
    assert pk.distance(puzzle, start="(aboard van) (at van west) (ferry-at isle)", engine=engine).distance == 2
    assert pk.distance(puzzle, goal="(aboard van) (ferry-at isle) (heard)", engine=engine).distance == 3
    assert pk.distance(puzzle, goal="(ferry-at isle) (ferry-at west)", engine=engine).status == "unsolvable"
    with pytest.raises(pk.UsageError, match="is not a fact that an action"):
        pk.distance(puzzle, start="(route east isle)")


def test_a_subclass_may_change_the_goal_the_costs_or_the_moves():
    class Noisy(Pddl):
        def is_goal(self, state):
            return ("heard",) in state

    class Flat(Pddl):
        def cost(self, state, move):
            return 2

    class Direct(Pddl):
        def successors(self, state):
            return [(move, after) for move, after in super().successors(state) if "isle" not in move]

    assert [pk.distance(family(FERRY, ONE_VAN)).distance for family in (Noisy, Flat, Direct)] == [2, 6, 11]
    assert pk.verify(Direct(FERRY, ONE_VAN), BEST).first_error == 2


def test_an_invariant_is_tested_in_every_state():
    assert (
        pk.explore(ferry(), invariant=lambda state: (("empty",) in state) != (("aboard", "van") in state)).states == 24
    )
    assert pk.explore(ferry(), invariant=lambda state: ("ferry-at", "east") not in state).status == "violated"


def test_saved_work_is_tied_to_the_contents_of_the_files(cli, files):
    Path("tasks/1.pddl").write_text(ONE_VAN.replace(METRIC, ""))
    saving = [f"explore {TASK} --checkpoint saved", f"check proof.json {TASK}"]
    assert cli(f"distance {TASK} --certificate proof.json").out == "3\n"
    assert [cli(command).status for command in saving * 2] == [0] * 4
    Path("tasks/1.pddl").write_text(ONE_VAN.replace(METRIC, "").replace("(route west east)", ""))
    assert [cli(command).status for command in saving] == [2, 1]


@pytest.mark.long
def test_a_sweep_measures_a_changed_file_again(files):
    def row():
        return pk.sweep("pddl", {"domain": ["ferry.pddl"], "problem": ["tasks/1.pddl"]}, store="runs.db").rows[0]

    assert [(found["distance"], found["stored"]) for found in (row(), row())] == [(7, False), (7, True)]
    Path("tasks/1.pddl").write_text(ONE_VAN.replace("east) 9", "east) 1"))
    assert row()["distance"] == 3


def test_the_player_and_the_export_show_the_task(cli, files):
    assert cli(f"show {TASK} -o play.html").status == cli(f"export {TASK} -o graph.dot").status == 0
    assert "The goal is (and (at van east))" in Path("play.html").read_text(encoding="utf-8")
    assert "(sail west isle)" in Path("graph.dot").read_text(encoding="utf-8")


@pytest.mark.long
@pytest.mark.parametrize("metric", [METRIC, ""])
def test_a_task_passes_the_public_checks(metric):
    check_puzzle(ferry(METRIC, metric), examples=10)
