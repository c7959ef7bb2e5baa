"""A certificate is accepted only if its claim is true, whatever is done to it."""

import json
import subprocess
import sys
from fractions import Fraction
from heapq import heappop, heappush
from math import sqrt
from unittest.mock import Mock, patch

import attrs
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import puzzlekit as pk
from puzzlekit.api import certificates
from puzzlekit.puzzles import Hanoi, Rings

from helpers import ROOT, Endless, accepts, alter, at_least, finite, rules_of
from strategies import hanois, puzzles, rod_puzzles, rule_puzzles, with_costs

STORED = ROOT / "tests" / "stored"


def true_minimum(puzzle):
    """Dijkstra's algorithm on a certificate's own rules, as docs/certificates.md defines them."""

    def meets(state, guard):
        return all(state[variable] in values for variable, values in guard)

    seen, heap = set(), [(0, tuple(puzzle["start"]))]
    while heap:
        depth, state = heappop(heap)
        if any(meets(state, goal) for goal in puzzle["goals"]):
            return Fraction(depth, puzzle.get("scale", 1))
        for rule in puzzle["rules"] if state not in seen else ():
            if meets(state, rule["if"]):
                changes = {t: table[0 if source is None else state[source]] for t, source, table in rule["set"]}
                after = tuple(changes.get(variable, value) for variable, value in enumerate(state))
                heappush(heap, (depth + rule.get("cost", 1), after))
        seen.add(state)
    return "unsolvable"


def claim_of(document):
    minimum = document["claim"]["minimum"]
    return Fraction(*minimum) if type(minimum) is list else minimum


def certificate(puzzle, file, evidence):
    """One with the given kind of evidence."""
    forced = {
        "potential": patch.object(certificates, "_LONGEST_SOLUTION", -1),
        "solution": patch.object(certificates, "_SMALL_DIAGRAM", -1),
        "layers": patch.object(certificates, "_written_potential", side_effect=pk.EngineDeclined),
    }
    with forced[evidence]:
        assert pk.distance(puzzle, certificate=file).certified
    return json.loads(file.read_text())


@pytest.mark.long
@pytest.mark.parametrize("evidence", ["potential", "solution", "layers"])
@settings(max_examples=settings().max_examples * 2 // 3)
@at_least(20)
@given(puzzles, st.randoms(use_true_random=True))
def test_no_alteration_that_falsifies_the_claim_is_accepted(tmp_path_factory, evidence, puzzle, random):
    check_alterations(tmp_path_factory.mktemp("proof") / "proof.json", evidence, puzzle, random)


@pytest.mark.long
@pytest.mark.parametrize("evidence", ["potential", "solution", "layers"])
@settings(max_examples=settings().max_examples * 2 // 3)
@at_least(20)
@given(with_costs(rule_puzzles(most_variables=4) | rod_puzzles() | hanois()), st.randoms(use_true_random=True))
def test_no_alteration_that_falsifies_a_claim_about_costs_is_accepted(tmp_path_factory, evidence, puzzle, random):
    check_alterations(tmp_path_factory.mktemp("proof") / "proof.json", evidence, puzzle, random)


def check_alterations(file, evidence, puzzle, random):
    assume(rules_of(puzzle).goals is not None)
    document = certificate(puzzle, file, evidence)
    assert pk.check(file, puzzle).valid
    assert claim_of(document) == true_minimum(document["puzzle"])
    for _ in range(25):
        altered = alter(document, random, ["claim", "puzzle", "puzzle", "evidence"])
        if accepts(altered, file):
            assert claim_of(altered) == true_minimum(altered["puzzle"])


def shortcut(document):
    start, goal = document["puzzle"]["start"], document["puzzle"]["goals"][0]
    rule = {"if": [[v, [value]] for v, value in enumerate(start)], "set": [[v, None, values] for v, values in goal]}
    document["puzzle"]["rules"].append(rule)


ALTERATIONS = {
    "claim up": lambda d: d["claim"].update(minimum=d["claim"]["minimum"] + 1),
    "claim down": lambda d: d["claim"].update(minimum=d["claim"]["minimum"] - 1),
    "claim unsolvable": lambda d: d["claim"].update(minimum="unsolvable"),
    "start": lambda d: d["puzzle"]["start"].__setitem__(0, 1),
    "goal": lambda d: d["puzzle"]["goals"][0].pop(0),
    "no goal": lambda d: d["puzzle"]["goals"].clear(),
    "rule added": shortcut,
    "rule lost": lambda d: d["puzzle"]["rules"].pop(0),
    "guard dropped": lambda d: d["puzzle"]["rules"][-2]["if"].pop(0),
}


@pytest.mark.parametrize("evidence", ["potential", "solution", "layers"])
@pytest.mark.parametrize("name", ALTERATIONS)
def test_each_kind_of_alteration_is_rejected(tmp_path, name, evidence):
    document = certificate(Hanoi(4, routes="cyclic"), tmp_path / "proof", evidence)
    ALTERATIONS[name](document)
    assert true_minimum(document["puzzle"]) != document["claim"]["minimum"]
    assert not accepts(document, tmp_path / "proof")


@pytest.mark.parametrize("factor", [0, 2])
def test_weights_scaled_along_with_the_claim_are_rejected(tmp_path, factor):
    document = certificate(Rings(30), tmp_path / "proof", "potential")
    document["claim"]["minimum"] *= factor
    for edge in (edge for level in document["evidence"]["potential"]["levels"] for node in level for edge in node):
        edge[0] *= factor
    assert not accepts(document, tmp_path / "proof")


def test_a_certificate_is_tied_to_its_puzzle(cli, tmp_path):
    file = tmp_path / "proof"
    assert cli("distance hanoi n=64 --certificate", file).status == 0
    assert "18446744073709551615" in file.read_text()[:200]
    assert cli("check", file, "--json").json["claim"] == "the minimum is 18446744073709551615"
    assert cli("check", file, "hanoi", "n=64").status == 0
    for other in "hanoi n=63", "hanoi n=64 target=B", "hanoi n=64 routes=cyclic", "rings n=64":
        assert cli("check", file, *other.split()).status == 1


def test_a_search_too_large_to_certify_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(certificates, "MOST_LISTED_STATES", 100)
    pancakes = finite(
        [range(7)] * 7,
        range(2, 8),
        lambda s, k: dict(enumerate(s[k - 1 :: -1])),
        (1, 3, 5, 0, 2, 4, 6),
        tuple(range(7)),
    )
    result = pk.distance(pancakes, certificate=tmp_path / "proof")
    assert (result.status, result.certified, list(tmp_path.iterdir())) == ("solved", False, [])
    assert "too large to certify" in result.notes[-1]


def test_a_puzzle_without_rules_or_a_file_without_a_folder_is_refused_first(tmp_path):
    with pytest.raises(pk.EngineDeclined, match="rules as data"):
        pk.distance(Endless(), certificate=tmp_path / "proof")
    with pytest.raises(pk.UsageError, match="Cannot write"):
        pk.distance(Hanoi(30, 4), certificate=tmp_path / "no" / "proof")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "", "cut short"),
        (lambda text: "[" * 1_000_000, "nested"),
        (lambda text: "[1]", "missing"),
        (lambda text: text + " " * 2_000_000, "larger than"),
        (lambda text: text.replace('"minimum":7', '"minimum":' + "7" * 5000), "digits"),
        (lambda text: text.replace('"minimum":7', '"minimum":7.0'), "whole number"),
        (lambda text: text.replace('"minimum":7', '"minimum":6,"minimum":7'), "twice"),
        (lambda text: text.replace('"version": 2', '"version": 4'), "Upgrade"),
    ],
)
def test_a_damaged_file_is_refused_cleanly(cli, tmp_path, monkeypatch, spoil, message):
    monkeypatch.setattr("puzzlekit.checks.documents.LARGEST_FILE", 1 << 20)
    pk.distance(Hanoi(3), certificate=(file := tmp_path / "proof"))
    file.write_text(spoil(file.read_text()))
    outcome = cli("check", file)
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert message in outcome.err


@pytest.mark.parametrize(
    ("name", "puzzle"),
    [
        ("hanoi-cyclic-5", Hanoi(5, routes="cyclic")),
        ("rings-4-layers", Rings(4)),
        ("hanoi-two-pegs", Hanoi(2, 2)),
        ("hanoi-cyclic-theorem", Hanoi(1, routes="cyclic")),
    ],
)
def test_certificates_of_version_1_still_check_against_their_puzzles(name, puzzle):
    assert pk.check(STORED / f"{name}.v1.json", puzzle).valid


def test_a_minimum_of_version_2_still_checks_against_its_puzzle():
    assert pk.check(STORED / "hanoi-3.v2.json", Hanoi(3)).valid


def test_the_checkers_import_no_engine():
    code = (
        "import sys, types; package = sys.modules['puzzlekit'] = types.ModuleType('puzzlekit')\n"
        f"package.__path__ = {pk.__path__!r}\n"
        "import puzzlekit.checks.minimum, puzzlekit.checks.theorem\n"
        "print(sorted({name.split('.')[1] for name in sys.modules if name.startswith('puzzlekit.')}))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "['checks', 'support']"


def blocked_at(place, *, raises):
    def climb(state, _):
        if state[0] == place and raises:
            raise KeyError("a typo")
        return {0: state[0] + 1} if state[0] not in (place, 99) else None

    return climb


@pytest.mark.parametrize("by_diagram", [True, False])
def test_no_certificate_is_valid_for_a_class_that_raises_before_the_goal(by_diagram, tmp_path, monkeypatch):
    file = tmp_path / "proof.json"
    assert pk.distance(finite([range(100)], [0], blocked_at(50, raises=False)), certificate=file).status == "unsolvable"
    if not by_diagram:
        monkeypatch.setattr("puzzlekit.api.check.rule_out_faults", Mock(side_effect=pk.EngineDeclined))
    with pytest.raises(KeyError, match="a typo"):
        pk.check(file, finite([range(100)], [0], blocked_at(50, raises=True)))
    for ends in {"start": (60,)}, {"goal": (40,)}:
        harmless = finite([range(100)], [0], blocked_at(50, raises=True), **ends)
        assert pk.distance(harmless, certificate=file).certified
        assert pk.check(file, harmless).valid


def test_no_planning_task_hides_an_error_on_the_way_to_the_goal(tmp_path):
    with pytest.raises(KeyError, match="a typo"):
        pk.export(finite([range(100)], [0], blocked_at(50, raises=True)), output=tmp_path / "task.pddl")
    assert not list(tmp_path.iterdir())


def test_no_table_hides_an_error_behind_a_state_that_the_start_cannot_reach(engine):
    table = pk.distances(finite([range(100)], [0], blocked_at(50, raises=True), start=(60,)), engine=engine)
    assert table[(55,)] == 44
    with pytest.raises(KeyError, match="a typo"):
        table[(45,)]


# Costs


def tolled(cost, n=3):
    return type("Tolled", (Hanoi,), {"cost": lambda self, state, move: cost(move)})(n)


def by_quarters(move):
    return (move.disk - 1) / 4 + (move.target == "B")


def set_costs(document, cost):
    for rule in document["puzzle"]["rules"]:
        rule["cost"] = cost(rule["cost"])


COST_FORGERIES = {
    "dearer rules": lambda d: set_costs(d, lambda cost: cost + 1),
    "cheaper rules": lambda d: set_costs(d, lambda cost: cost // 2),
    "free rules": lambda d: set_costs(d, lambda cost: 0),
    "free rules that cost": lambda d: set_costs(d, lambda cost: cost or 1),
    "scale": lambda d: d["puzzle"].update(scale=8),
    "cheaper twins": lambda d: d["puzzle"]["rules"].extend([rule | {"cost": 0} for rule in d["puzzle"]["rules"]]),
    "claim up": lambda d: d["claim"].update(minimum=[int(claim_of(d) * 4) + 1, 4]),
    "claim down": lambda d: d["claim"].update(minimum=[int(claim_of(d) * 4) - 1, 4]),
    "claim between": lambda d: d["claim"].update(minimum=[int(claim_of(d) * 8) + 1, 8]),
}


@pytest.mark.parametrize("evidence", ["potential", "solution", "layers"])
@pytest.mark.parametrize("name", COST_FORGERIES)
def test_each_forgery_of_costs_is_rejected(tmp_path, name, evidence):
    document = certificate(tolled(by_quarters), tmp_path / "proof", evidence)
    COST_FORGERIES[name](document)
    assert true_minimum(document["puzzle"]) != claim_of(document)
    assert not accepts(document, tmp_path / "proof")


def test_a_cycle_of_free_moves_proves_no_solution(tmp_path):
    """With a potential of 0 everywhere, each state has a move that lowers it by just that move's cost."""
    document = certificate(tolled(lambda move: 0, n=1), tmp_path / "proof", "potential")
    document["puzzle"]["rules"] = [rule for rule in document["puzzle"]["rules"] if rule["set"] != [[0, None, [2]]]]
    document["evidence"]["potential"]["levels"] = [[[[0, 0]] * 3]]
    assert (claim_of(document), true_minimum(document["puzzle"])) == (0, "unsolvable")
    assert not accepts(document, tmp_path / "proof")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda d: d.update(version=2),
        lambda d: d["puzzle"].pop("scale"),
        lambda d: d["puzzle"].update(scale=0),
        lambda d: d["puzzle"]["rules"][0].pop("cost"),
        lambda d: d["puzzle"]["rules"][0].update(cost=-1),
        lambda d: d["puzzle"]["rules"][0].update(cost=0.5),
        lambda d: d["claim"].update(minimum=[1, 0]),
    ],
)
def test_costs_that_are_not_well_formed_are_refused(tmp_path, spoil):
    document = certificate(tolled(by_quarters), file := tmp_path / "proof", "potential")
    spoil(document)
    file.write_text(json.dumps(document))
    with pytest.raises(pk.UsageError, match="well-formed"):
        pk.check(file)


@pytest.mark.parametrize("evidence", ["potential", "layers"])
def test_a_certificate_of_version_3_checks_against_its_costs_alone(evidence):
    file = STORED / f"tolls-{evidence}.v3.json"
    assert str(pk.check(file, tolled(by_quarters))) == "valid, for this puzzle: the minimum is 3"
    for other in Hanoi(3), tolled(lambda move: 2 * by_quarters(move)), tolled(lambda move: by_quarters(move) or 0.25):
        assert not pk.check(file, other).valid


def test_a_count_of_moves_certifies_only_costs_of_one():
    assert pk.check(STORED / "hanoi-3.v2.json", tolled(lambda move: 1)).valid
    assert not pk.check(STORED / "hanoi-3.v2.json", tolled(lambda move: 2)).valid
    assert not pk.check(
        STORED / "hanoi-cyclic-theorem.v1.json", attrs.evolve(tolled(lambda _: 2), routes="cyclic")
    ).valid


@pytest.mark.parametrize(
    ("cost", "claim"),
    [
        (lambda move: move.disk, str(2**41 - 42)),
        (lambda move: move.disk // 40 / 10, "0.1"),
        (lambda move: Fraction(move.disk // 40, 3), "1/3"),
        (lambda move: move.disk // 40 * sqrt(2), "about 1.41421356237310"),
    ],
)
def test_a_cheapest_solution_is_certified_without_walking_its_moves(cost, claim, tmp_path):
    assert pk.distance(tolled(cost, n=40), certificate=tmp_path / "proof", engine="symbolic").certified
    checked = pk.check(tmp_path / "proof", tolled(cost, n=40))
    assert (checked.valid, checked.claim) == (True, f"the minimum is {claim}")


@pytest.mark.parametrize("by_diagram", [True, False])
def test_a_fault_counts_if_it_is_cheaper_than_the_goal(by_diagram, tmp_path, monkeypatch):
    def walker(toll, beyond):
        def walk(state, step):
            return {0: (state[0] + step) % 200} if state[0] != 100 else beyond()

        puzzle = finite([range(200)], [-1, 1], walk, (0,), (1,))
        type(puzzle).cost = lambda self, state, step: toll if step == 1 else 1
        return puzzle

    if not by_diagram:
        monkeypatch.setattr("puzzlekit.api.check.rule_out_faults", Mock(side_effect=pk.EngineDeclined))
    pk.distance(walker(90, lambda: None), certificate=tmp_path / "near")
    assert pk.check(tmp_path / "near", walker(90, lambda: 1 // 0)).valid
    pk.distance(walker(110, lambda: None), certificate=tmp_path / "far")
    with pytest.raises(ZeroDivisionError):
        pk.check(tmp_path / "far", walker(110, lambda: 1 // 0))
