"""Proofs by recursion, further measures, and derived solvers."""

import json
import runpy
import subprocess
import sys
from itertools import islice, permutations
from random import Random

import attrs
import networkx as nx
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

import puzzlekit as pk
from puzzlekit.checks.recursion.minimum import Recursion
from puzzlekit.checks.theorem import Claim, RulePattern
from puzzlekit.cli.loading import load_class
from puzzlekit.proofs.encodings import WordEncoding
from puzzlekit.proofs.families import FamilySizes, NoRulePattern
from puzzlekit.proofs.solvers.program import CallStep, MoveStep, Procedure, SolverProgram
from puzzlekit.puzzles import Hanoi, Magnetic, Rings
from puzzlekit.search.symbolic.key_paths import KeyPaths
from puzzlekit.support.limits.budget import Budget

from helpers import ROOT, accepts, alter, at_least, finite, reference, true_measures


def family(name):
    return load_class(f"{ROOT}/benchmarks/{name if ':' in name else f'variants.py:{name}'}")


Tower, Magnets, OddOnB = map(family, ["Tower", "Magnets", "OddOnB"])
INVENTED = ["Rainbow", "FourColours", "SkipThree", "Snug", "RainbowRound", "EvenGoRound", "Turning", "PaintedBases"]
INVENTED += ["OneWayMagnets", "Coins", "NoThreeAlike", "Doubles"]


def searched(puzzle):
    return reference(puzzle)[1].get(pk.authoring.as_state(puzzle, puzzle.start))


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    made = {}

    def certificate(subject, measure="distance"):
        if (subject, measure) not in made:
            file = tmp_path_factory.mktemp("proof") / "proof.json"
            assert pk.prove(subject, measure=measure, certificate=file).status == "proved"
            made[subject, measure] = file.read_text()
        return json.loads(made[subject, measure])

    return certificate


@pytest.mark.long
def test_magnetic_hanoi_is_proved_and_its_certificate_is_tied_to_it(cli, tmp_path):
    theorem = cli("prove magnetic --json --certificate", file := tmp_path / "proof").json
    assert (theorem["status"], theorem["values"][:9]) == ("proved", [1, 4, 11, 30, 83, 236, 687, 2026, 6023])
    assert [cli("check", file, *words).status for words in ([], ["magnetic"], ["hanoi"], ["rings"])] == [0, 0, 1, 1]


@pytest.mark.long
def test_a_proof_is_written_in_the_newest_version(certificates):
    assert [certificates(subject)["version"] for subject in (Hanoi, OddOnB)] == [2, 2]


def test_the_checker_imports_no_engine():
    code = "import sys, types; sys.modules['puzzlekit'] = package = types.ModuleType('puzzlekit'); "
    code += f"package.__path__ = [{str(ROOT / 'puzzlekit')!r}]; import puzzlekit.checks.families; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {name.split(".")[1] for name in modules if name.startswith("puzzlekit.")} == {"checks", "model", "support"}


@pytest.mark.parametrize(("name", "subject"), [("odd-on-b-theorem", OddOnB), ("hanoi-radius-theorem", Hanoi)])
def test_stored_certificates_of_the_second_version_still_hold(name, subject):
    assert pk.check(ROOT / f"tests/stored/{name}.v2.json", subject).valid


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "n", "minimum"),
    [("zoo/switching_tower.py:Switching", 30, 130747207), ("zoo/ziggurat.py:Ziggu", 20, 6 * 2**20 - 66)],
)
def test_published_values_are_proved_and_have_a_solver(name, n, minimum):
    subject = family(name)
    solution = pk.solve(subject(n), solver="derived")
    assert (solution.length, solution.optimality) == (minimum, "proved optimal for every n")


@pytest.mark.long
@pytest.mark.parametrize("name", INVENTED)
def test_an_invented_variant_is_proved_and_its_solver_is_optimal(name):
    subject = family(name)
    derivation = pk.derive(subject)
    assert derivation.status == "proved"
    exec(derivation.source, module := {})
    for puzzle in map(subject, range(1, 7)):
        if pk.distance(puzzle, engine="python").status == "solved":
            assert pk.verify(puzzle, module["solve"](puzzle), engine="python").verdict == "optimal"
        else:
            with pytest.raises(ValueError, match="no solution"):
                list(module["solve"](puzzle))


@st.composite
def towers(draw):
    """Rules on sizes, faces, bases and routes."""
    period, faces = draw(st.integers(2, 3)), draw(st.integers(1, 2))
    clashes = draw(st.sets(st.tuples(st.sampled_from([0, *range(2, period)]), st.integers(0, faces - 1)), max_size=2))
    closed = draw(st.sets(st.sampled_from(list(permutations("ABC", 2))), max_size=2))
    is_fussy = draw(st.booleans())
    members = {
        "suits": lambda _, a, b: (
            ((b.size - a.size) % period, (a.face - b.face) % faces) not in clashes and a.face == b.face
        ),
        "on_move": lambda _, disk: disk._replace(face=(disk.face + 1) % faces),
        "can_move": lambda _, disk, source, target: (source, target) not in closed,
        "can_rest": lambda _, disk, rod: not (is_fussy and rod == "B" and disk.size % 2),
    }
    return type("Drawn", (Tower,), members)


@pytest.mark.long
@at_least(7)
@settings(max_examples=12)
@given(towers())
def test_paths_on_the_pattern_of_a_rod_puzzle_are_as_short_as_the_reference(subject):
    try:
        pattern = WordEncoding(FamilySizes(subject, Budget()), None).pattern
    except NoRulePattern:
        reject()
    paths = KeyPaths(pattern, lambda: None)
    for n in range(1, 5):
        ends = paths.nearest_goal(n)
        assert (ends and paths.shortest(0, *ends).length) == searched(subject(n))


@pytest.mark.long
def test_variables_may_be_grouped_and_confined_to_what_is_reached(monkeypatch, tmp_path):
    monkeypatch.setattr("puzzlekit.proofs.families._LARGER", (20,))
    subject = family("FiniteMagnets")
    assert pk.prove(subject, certificate=tmp_path / "proof").values[:7] == [1, 4, 11, 30, 83, 236, 687]
    assert {"width", "valid"} <= json.loads((tmp_path / "proof").read_text())["pattern"].keys()
    assert pk.check(tmp_path / "proof", subject).valid


@pytest.mark.long
@pytest.mark.parametrize("changes", [lambda n: n == 9, lambda n: n > 40])
def test_rods_whose_rules_change_with_n_get_no_theorem(changes, monkeypatch):
    monkeypatch.setattr("puzzlekit.api.prove._TERM_SECONDS", 0.2)
    subject = type("Changing", (Magnets,), {"can_move": lambda self, disk, a, b: not changes(self.n) or "B" in (a, b)})
    assert pk.prove(subject).status != "proved"


def test_a_hook_that_breaks_the_order_of_sizes_deep_in_a_stack_gets_no_theorem(monkeypatch):
    monkeypatch.setattr("puzzlekit.api.prove._TERM_SECONDS", 0.1)
    hook = {"can_place": lambda _, disk, stack: not stack or disk.size < stack[-1].size or len(stack) == 3}
    assert "do not stack in the order of their sizes" in pk.prove(type("Deep", (Tower,), hook)).reason


MEASURED = [
    (Hanoi, "states"),
    (Hanoi(1, routes="cyclic"), "radius"),
    (Rings, "optimal_solutions"),
    (OddOnB, "states"),
    (OddOnB, "optimal_solutions"),
    pytest.param(Magnetic, "states", marks=pytest.mark.long),
]


@pytest.mark.long
@pytest.mark.parametrize(("subject", "measure"), MEASURED)
def test_other_measures_are_proved_and_agree_with_networkx(subject, measure, certificates, tmp_path):
    document = certificates(subject, measure)
    assert accepts(document, tmp_path / "proof")
    for n, value in enumerate(Claim.read(document["claim"]).minima(5), 1):
        puzzle = FamilySizes(subject, Budget()).puzzle(n)
        graph, start = pk.graph(puzzle), pk.authoring.as_state(puzzle, puzzle.start)
        depths = nx.shortest_path_length(graph, start)
        solutions = len(list(nx.all_shortest_paths(graph, start, pk.authoring.as_state(puzzle, puzzle.goal))))
        assert value == {"states": len(depths), "radius": max(depths.values()), "optimal_solutions": solutions}[measure]


def detours(n):
    """Switches go on from the top down, each through either of two steps."""
    moves = [(at, to) for at in range(n) for to in (1, 2, 3)]

    def apply(state, move):
        at, to = move
        is_next = (state[at] == 0) == (to < 3) and state[at] != 3
        return {at: to} if is_next and all(s == 3 for s in state[at + 1 :]) and not any(state[:at]) else None

    return finite([range(4)] * n, moves, apply)


@pytest.mark.long
def test_a_growing_number_of_solutions_is_proved(cli):
    assert pk.prove(detours, measure="optimal_solutions").formula == "2**n"
    assert "Did you mean 'radius'" in cli("prove hanoi --measure radios").err


@pytest.mark.long
def test_a_number_of_solutions_that_squares_itself_is_not_proved(monkeypatch):
    monkeypatch.setattr("puzzlekit.api.prove._TERM_SECONDS", 3)
    theorem = pk.prove(Magnetic, measure="optimal_solutions")
    assert (theorem.status, theorem.values[:5]) == ("unknown", [1, 2, 4, 12, 36])


def lengthened(document):
    """Each copy in which one procedure takes a legal way that is longer, with a claim that follows it."""
    pattern, evidence = RulePattern.read(document["pattern"]), document["evidence"]
    for at, layer in enumerate(Recursion(pattern, evidence, lambda: None).layers[1:-1]):
        for index, (context, *_, last) in enumerate(evidence["layers"][at]["procedures"]):
            for move in [[], *map(list, layer.moves(context))]:
                if move != last:
                    altered = json.loads(json.dumps(document))
                    altered["evidence"]["layers"][at]["procedures"][index][3] = move
                    yield altered


@pytest.mark.long
def test_a_procedure_that_is_legal_but_longer_is_refused_for_its_slack(certificates, tmp_path):
    document, reasons = certificates(OddOnB), set()
    lengths = Recursion(RulePattern.read(document["pattern"]), document["evidence"], lambda: None).lengths
    for altered in islice(lengthened(document), 400):
        (tmp_path / "proof").write_text(json.dumps(altered))
        if (result := pk.check(tmp_path / "proof")).valid:
            theirs = Recursion(RulePattern.read(altered["pattern"]), altered["evidence"], lambda: None).lengths
            assert all(theirs(level) == lengths(level) for level in range(20))
        reasons.add(result.reason)
    assert "Some way is not shown to be as long as its procedure at every size." in reasons
    assert "The steps of a procedure do not join up." in reasons


@pytest.mark.long
def test_a_key_word_cannot_be_left_out_nor_a_shorter_move_added(certificates, tmp_path):
    document = certificates(OddOnB)
    for layer in document["evidence"]["layers"]:
        for _, _, keys in layer["keys"]:
            if keys:
                lost = keys.pop()
                assert not accepts(document, tmp_path / "proof")
                keys.append(lost)
    assert accepts(document, tmp_path / "proof")
    document["pattern"]["moves"] = certificates(Hanoi)["pattern"]["moves"]
    assert not accepts(document, tmp_path / "proof")


@pytest.mark.parametrize("measure", ["distance", pytest.param("states", marks=pytest.mark.long), "optimal_solutions"])
def test_a_claim_that_goes_wrong_late_or_is_about_another_measure_is_refused(measure, certificates, tmp_path):
    document = certificates(OddOnB, measure)
    first = Claim.read(document["claim"]).minima(300)
    assert accepts(document | {"claim": document["claim"] | {"first": first}}, tmp_path / "proof")
    first[-1] += 1
    assert not accepts(document | {"claim": document["claim"] | {"first": first}}, tmp_path / "proof")
    for other in {"distance", "states", "optimal_solutions", "radius"} - {measure}:
        assert not accepts(document | {"measure": other}, tmp_path / "proof")


@pytest.mark.long
@pytest.mark.parametrize(
    ("subject", "measure"),
    [
        (OddOnB, "distance"),
        (family("PaintedBases"), "distance"),
        (detours, "optimal_solutions"),
        *MEASURED[:2],
        MEASURED[3],
    ],
)
def test_no_alteration_that_falsifies_a_theorem_is_accepted(subject, measure, certificates, tmp_path):
    document, random, refused = certificates(subject, measure), Random(0), 0
    for _ in range(300):
        altered = alter(document, random, ["claim", "pattern", "evidence"])
        if not accepts(altered, tmp_path / "proof"):
            refused += 1
            continue
        claim = Claim.read(altered["claim"])
        assert claim.minima(4) == [true_measures(altered["pattern"], claim.smallest + n)[measure] for n in range(4)]
        if altered["pattern"] == document["pattern"] and claim.smallest == 1:
            assert claim.minima(200) == Claim.read(document["claim"]).minima(200)
    assert refused > 150


def test_the_classic_solver_is_the_familiar_three_lines(cli):
    outcome = cli("derive hanoi --json")
    (procedure,) = outcome.json["procedures"]
    assert (outcome.status, outcome.json["status"], outcome.json["file"]) == (0, "proved", None)
    assert (len(procedure["steps"]), procedure["cases"]) == (3, {})
    assert len(pk.derive(Hanoi(1, routes="cyclic")).procedures) == 2


class Named(Rings):
    """Its moves are no literals."""

    def moves(self):
        return [Toggle(ring) for ring in range(1, self.n + 1)]

    def apply(self, state, move):
        return {move.ring - 1: not state[move.ring - 1]} if self.can_toggle(state, move.ring) else None


@attrs.frozen
class Toggle:
    ring: int


def largest_first(n):
    return finite(
        [(1, 0)] * n, range(n), lambda s, r: {r: 1 - s[r]} if r == n - 1 or (s[r + 1] and not any(s[r + 2 :])) else None
    )


@pytest.mark.long
@pytest.mark.parametrize(
    "subject", [Hanoi(1, routes="AB+BC+CA+AC"), Rings, Rings(1, True), Named, OddOnB, largest_first]
)
def test_the_written_solver_is_optimal(subject, tmp_path):
    pk.derive(subject, output=tmp_path / "solver.py")
    module = runpy.run_path(str(tmp_path / "solver.py"))
    for n in range(1, 7):
        puzzle = FamilySizes(subject, Budget()).puzzle(n)
        moves = module["moves"](n) if subject is largest_first else module["solve"](puzzle)
        assert pk.verify(puzzle, moves, engine="graph").verdict == "optimal"


@pytest.mark.long
def test_only_a_file_that_derive_wrote_is_replaced(cli, tmp_path):
    (mine := tmp_path / "mine.py").write_text("# mine")
    assert (cli("derive hanoi -o", mine).status, mine.read_text()) == (2, "# mine")
    assert [cli("derive hanoi -o", tmp_path / name).status for name in ("new.py", "new.py", "new.txt")] == [0, 0, 2]


@pytest.mark.long
def test_the_derived_solver_streams_past_the_recursion_limit():
    n = 2 * sys.getrecursionlimit()
    solution = pk.solve(Hanoi(n), solver="derived")
    assert list(islice(solution.moves, 7)) == list(islice(Hanoi(n).solvers["iterative"], 7))
    assert (solution.length, solution.optimal) == (2**n - 1, None)
    assert solution.optimality == f"optimal for its pattern, but not proved for n = {n}, which is too large to match"
    assert pk.solve(Hanoi(40), solver="derived").optimal


@pytest.mark.long
def test_the_derived_solver_is_verified_like_any_other(cli):
    assert cli("verify magnetic n=5 --solver derived").out.startswith("optimal: 83 moves")
    assert cli("solve hanoi start=ABC --solver derived").status == 2
    own = type("Own", (Hanoi,), {"solvers": {"derived": lambda: [(1, "A", "B"), (1, "B", "C")]}})
    assert pk.verify(own(1), solver="derived").verdict == "suboptimal"


@pytest.mark.long
def test_the_derived_solver_is_not_used_at_a_size_with_other_rules():
    subject = type("Odd", (Hanoi,), {"can_move": lambda self, disk, a, b: self.n != 20 or "B" in (a, b)})
    with pytest.raises(pk.UsageError, match="for other rules"):
        pk.solve(subject(20), solver="derived")


@pytest.mark.long
def test_a_solver_without_a_proof_says_how_far_it_was_checked(cli):
    checked, none = (cli(f"derive {line} --json --max-seconds 30") for line in ("bicolor", "bottleneck"))
    assert (checked.status, checked.json["status"], checked.json["checked_to"] >= 3) == (3, "checked", True)
    assert (none.status, none.json["status"], none.json["procedures"]) == (3, "unknown", [])


def test_a_solvers_length_is_counted_when_its_outermost_body_calls_further_down_than_any_procedure():
    doubling = Procedure(usual=(CallStep(0, 1), MoveStep("move", 0), CallStep(0, 1)))
    program = SolverProgram({0: doubling}, usual=[(CallStep(0, 3),)], cases={}, offset=0)
    assert program.length(6) == len(list(program.moves(6))) == 7
