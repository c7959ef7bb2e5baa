"""`prove` with a solver: right ones in many styles, and corrupted ones."""

import json
import runpy
import subprocess
import sys
from functools import partial
from itertools import chain, islice, permutations
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from richer_families import Heavy, Shortcut, Weighted

import puzzlekit as pk
from puzzlekit.checks.recursion.solver import SolverRecursion
from puzzlekit.checks.theorem import RulePattern
from puzzlekit.cli.loading import load_class
from puzzlekit.puzzles import Hanoi, Rings
from puzzlekit.puzzles.hanoi import restated as hanoi_restated
from puzzlekit.puzzles.rings import restated as rings_restated

from helpers import ROOT, accepts, alter, played

STORED = ROOT / "tests/stored/hanoi-solver-theorem.v3.json"


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    monkeypatch.setattr("puzzlekit.api.solver_proof._REPLAY_SECONDS", 0.5)
    monkeypatch.setattr("puzzlekit.api.solver_proof._SEARCH_SECONDS", 3)


@pytest.fixture
def few_sizes(monkeypatch):
    """Follows a solver at each size only up to 16, which halves the time. Thresholds are still sought as usual."""
    monkeypatch.setattr("puzzlekit.proofs.user_solvers.induction._ALWAYS_FOLLOWED", 16)


def offering(solver, family=Hanoi):
    """The family with one solver, "mine", which is a function of the size."""
    return type("Mine", (family,), {"solvers": property(lambda self: {"mine": lambda: solver(self.n)})})


def proof_of(solver, family=Hanoi, **options):
    return pk.prove(offering(solver, family), solver="mine", **options)


def hanoi(n, a="A", b="C", c="B"):
    if n:
        yield from hanoi(n - 1, a, c, b)
        yield n, a, b
        yield from hanoi(n - 1, c, b, a)


@pytest.mark.long
def test_the_textbook_solver_is_proved_and_its_certificate_is_tied_to_it(tmp_path):
    theorem = proof_of(hanoi, certificate=(file := tmp_path / "proof"))
    assert (theorem.status, theorem.formula, theorem.legal_for_every_n) == ("proved", "2**n - 1", True)
    assert theorem.solver_matched == (*range(1, 65), 260)
    assert pk.check(file).solver == "mine"
    assert "is not shown to be the certificate's" in pk.check(file, offering(by_the_middle)).reason
    assert "has no solver 'mine'" in pk.check(file, Hanoi).reason


# Right solvers


def by_loops(n, a="A", b="C", c="B"):
    if n == 1:
        yield 1, a, b
        return
    for move in by_loops(n - 1, a, c, b):  # noqa: UP028
        yield move
    yield n, a, b
    for disk, source, target in by_loops(n - 1, c, b, a):  # noqa: UP028
        yield disk, source, target


def by_closure(n):
    def carry(disks, *, source, target):
        if disks:
            (spare,) = set("ABC") - {source, target}
            smaller = disks[1:]
            yield from chain(
                carry(smaller, source=source, target=spare),
                [(disks[0], source, target)],
                carry(smaller, source=spare, target=target),
            )

    return carry(list(range(n, 0, -1)), source="A", target="C")


def by_numbers(n):
    moves = ((disk, "ABC"[a], "ABC"[b]) for disk, a, b in hanoi(n, 0, 2, 1))
    return map(tuple, moves)


def by_symmetry(n):
    """The second half is the first, played backwards in a mirror."""
    if n:
        mirror = {"A": "C", "B": "B", "C": "A"}
        yield from hanoi(n - 1, "A", "B", "C")
        yield n, "A", "C"
        for disk, source, target in reversed(list(hanoi(n - 1, "A", "B", "C"))):
            yield disk, mirror[target], mirror[source]


def by_events(n):
    def events(height, a, b, c):
        yield "enter", height
        if height:
            yield from events(height - 1, a, c, b)
            yield "move", (height, a, b)
            yield from events(height - 1, c, b, a)

    for kind, detail in events(n, "A", "C", "B"):
        if kind == "move":
            yield detail


def by_gathering(n):
    source, spare = "A", "B"
    for disk in range(n, 0, -1):
        yield from hanoi(disk - 1, source, spare, "C")
        yield disk, source, "C"
        source, spare = spare, source


def with_a_harmless_threshold(n):
    return hanoi(n) if n < 100 else by_loops(n)


@pytest.mark.long
@pytest.mark.parametrize("solver", [by_loops, by_closure, by_numbers, by_symmetry, by_events, by_gathering])
def test_a_solver_is_proved_in_each_style(solver, few_sizes):
    assert proof_of(solver).status == "proved"


@pytest.mark.long
def test_the_sizes_around_a_threshold_are_matched(few_sizes):
    theorem = proof_of(with_a_harmless_threshold)
    assert (theorem.status, {99, 100, 101} <= set(theorem.solver_matched)) == ("proved", True)


@pytest.mark.long
@pytest.mark.parametrize(
    "line",
    [
        "hanoi --solver recursive",
        "hanoi routes=cyclic --solver cyclic",
        "hanoi routes=linear --solver linear",
        "rings --solver recursive",
        "rings double=true --solver recursive",
        "rings --solver derived",
    ],
)
def test_the_catalogues_solvers_are_proved(line, cli, tmp_path, few_sizes):
    outcome = cli(f"prove {line} --json --certificate", tmp_path / "proof")
    assert (outcome.status, outcome.json["status"]) == (0, "proved")
    assert cli("check", tmp_path / "proof", *line.split()[:-2]).status == 0


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=7), st.booleans())
def test_the_restated_rings_solver_makes_the_same_moves(ends, double):
    start, goal = zip(*ends, strict=True)
    solver = Rings(double=double, start=start, goal=goal).solvers["recursive"]
    assert list(rings_restated.recursive(*solver.function.args)) == list(solver)


@pytest.mark.parametrize("routes", ["any", "cyclic", "linear", "AB+BC+CA+AC", "AB+BA+AC+CB+BC"])
def test_the_restated_hanoi_solver_makes_the_same_moves(routes):
    solver = Hanoi(8, routes=routes).solvers["recursive"]
    assert list(hanoi_restated.recursive(*solver.function.args)) == list(solver)


@pytest.mark.long
@pytest.mark.parametrize(
    "family",
    [Rings, Weighted, Shortcut, *(f"variants.py:{name}" for name in ("Snug", "Doubles"))],
    ids=str,
)
def test_a_file_that_derive_wrote_is_proved(family, tmp_path, few_sizes):
    family = load_class(f"{ROOT}/benchmarks/{family}") if isinstance(family, str) else family
    pk.derive(family, output=tmp_path / "solver.py")
    solve = runpy.run_path(str(tmp_path / "solver.py"))["solve"]
    attached = type("Attached", (family,), {"solvers": property(lambda self: {"mine": partial(solve, self)})})
    assert pk.prove(attached, solver="mine").status == "proved"


# Wrong solvers


def by_the_middle(n, a="A", b="C"):
    if n:
        yield from by_the_middle(n - 1, a, b)
        yield n, a, "B"
        yield from by_the_middle(n - 1, b, a)
        yield n, "B", b
        yield from by_the_middle(n - 1, a, b)


def corrupted(n, level, how, a="A", b="C", c="B"):
    """The textbook solver, with one mistake on one level."""
    if not n:
        return
    mistake = how if n == level else None
    if mistake == "raises":
        raise KeyError(n)
    if mistake == "fidgets":
        yield from [(1, a, b), (1, b, a)]
    if mistake == "calls itself":
        yield from corrupted(n, level, how, a, b, c)
    yield from corrupted(n - 1, level, how, *((a, b, c) if mistake == "parks on the target" else (a, c, b)))
    if mistake != "skips a move":
        yield (n + 1 if mistake == "names another disk" else n), a, b
    if mistake == "repeats a move":
        yield n, a, b
    if mistake != "stops":
        yield from corrupted(n - 1, level, how, c, b, a)


MISTAKES = {
    "raises": "solver_error",
    "fidgets": "wasted_move",
    "calls itself": "solver_error",
    "parks on the target": "illegal_move",
    "skips a move": "goal_not_reached",
    "names another disk": "illegal_move",
    "repeats a move": "illegal_move",
    "stops": "goal_not_reached",
}


@pytest.mark.long
@pytest.mark.parametrize("level", [3, 41])
@pytest.mark.parametrize("how", MISTAKES)
def test_each_mistake_is_refuted_at_its_size(how, level, tmp_path):
    theorem = proof_of(lambda n: corrupted(n, level, how), certificate=tmp_path / "proof")
    found = theorem.counterexample
    assert (theorem.status, found["n"], found["code"]) == ("refuted", level, MISTAKES[how])
    assert not (tmp_path / "proof").exists()
    if how in ("parks on the target", "names another disk"):
        assert found["first_error"] == 2 ** (level - 1)
        assert found["move"]


def swallowing(n, a="A", b="C", c="B"):
    if n:
        yield from swallowing(n - 1, a, c, b)
        try:
            bytes([n])
        except ValueError:
            return
        yield n, a, b
        yield from swallowing(n - 1, c, b, a)


def by_sorted_names(n):
    disks = [int(name) for name in sorted(f"{disk:02}" for disk in range(1, n + 1))]
    return ((disks[rank - 1], a, b) for rank, a, b in hanoi(n))


def passing_on(moves):
    yield from moves


def reusing(n, a="A", b="C"):
    """As `by_the_middle`, but on one level a generator is used twice."""
    if n:
        there = reusing(n - 1, a, b)
        yield from passing_on(there)
        yield n, a, "B"
        yield from reusing(n - 1, b, a)
        yield n, "B", b
        yield from passing_on(there if n == 12 else reusing(n - 1, a, b))


@pytest.mark.long
def test_a_generator_that_is_used_twice_is_empty_the_second_time():
    linear = type("Linear", (Hanoi,), {"can_move": lambda self, disk, a, b: "B" in (a, b)})
    assert proof_of(reusing, linear).counterexample["n"] == 12


@pytest.mark.long
def test_no_waste_passes_for_a_rounding_error():
    tenths = type("Tenths", (Hanoi,), {"cost": lambda self, state, move: 0.1})
    assert proof_of(lambda n: corrupted(n, 58, "fidgets"), tenths).counterexample["n"] == 58


@pytest.mark.long
def test_a_family_may_refuse_its_large_sizes():
    def up_to_thirty(n):
        if n > 30:
            raise ValueError("too many disks")
        return offering(hanoi)(n)

    theorem = pk.prove(up_to_thirty, solver="mine")
    assert (theorem.status, theorem.solver_matched[-1]) == ("proved", 30)


SPARES = {90: "C"}


@pytest.mark.long
@pytest.mark.parametrize(
    ("solver", "n"),
    [
        (lambda n: corrupted(n, 300, "fidgets"), 300),
        (lambda n: hanoi(n, "A", "C", SPARES.get(n, "B")), 90),
        (lambda n: hanoi(int(float(2**n - 1)).bit_length()), 54),
        (swallowing, 256),
        (by_sorted_names, 100),
    ],
)
def test_a_solver_that_changes_at_a_large_size_is_refuted_there(solver, n, few_sizes):
    theorem = proof_of(solver)
    assert (theorem.status, theorem.counterexample["n"]) == ("refuted", n)


@pytest.mark.long
def test_a_solver_that_is_too_long_gets_a_shorter_solution_and_its_own_formula():
    theorem = proof_of(by_the_middle)
    assert (theorem.status, theorem.legal_for_every_n, theorem.solver_formula) == ("refuted", True, "3**n - 1")
    assert (theorem.counterexample["n"], theorem.counterexample["shorter"]) == (1, ["Move disk 1 from A to C"])
    assert "3**n - 1" in str(theorem)


@pytest.mark.long
def test_with_costs_the_shortest_solver_need_not_be_the_cheapest(few_sizes):
    assert proof_of(hanoi, Heavy).status == "proved"
    found = proof_of(hanoi, Weighted).counterexample
    assert (found["n"], found["cost"], found["minimum"]) == (1, 15, 5)


@pytest.mark.long
def test_a_solver_is_refuted_where_the_rules_change():
    family = type("Narrow", (Hanoi,), {"can_move": lambda self, disk, a, b: disk < 70 or "B" in (a, b)})
    found = proof_of(hanoi, family).counterexample
    assert (found["n"], found["first_error"]) == (70, 2**69)


def test_a_wrong_length_is_refuted_and_a_wrong_request_is_refused(cli):
    solvers = property(lambda self: {"mine": pk.Solver(lambda: hanoi(self.n), length=self.n)})
    assert pk.prove(type("Mine", (Hanoi,), {"solvers": solvers}), solver="mine").counterexample["n"] == 2
    assert "Did you mean 'recursive'" in cli("prove hanoi --solver recursiv").err
    assert cli("prove hanoi --solver recursive --measure states").status == 2


def test_a_solver_without_a_base_case_is_refuted_from_the_command_line(tmp_path):
    (tmp_path / "endless.py").write_text(
        "from puzzlekit.puzzles import Hanoi\n"
        "def go(n): yield from go(n - 1)\n"
        "class Endless(Hanoi):\n"
        "    solvers = property(lambda self: {'mine': lambda: go(self.n)})\n"
    )
    command = [sys.executable, "-m", "puzzlekit", "prove", tmp_path / "endless.py", "--solver", "mine"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (1, "")
    assert "first fails at n = 1" in done.stdout


@pytest.mark.long
@settings(max_examples=12)
@given(
    st.lists(st.sampled_from(["abc", "acb", "bac", "bca", "cab", "cba", "ab", "ac", "cb"]), max_size=5), st.booleans()
)
def test_a_drawn_recursion_gets_the_verdict_of_playing_it(steps, is_near_textbook):
    steps = ["acb", "ab", "cba", *steps[:1]] if is_near_textbook else steps

    def drawn(n, a="A", b="C", c="B"):
        pegs = {"a": a, "b": b, "c": c}
        for step in steps if n else ():
            if len(step) == 3:
                yield from drawn(n - 1, *(pegs[name] for name in step))
            else:
                yield n, pegs[step[0]], pegs[step[1]]

    wrong = [n for n in range(1, 6) if pk.verify(Hanoi(n), list(drawn(n)), engine="graph").verdict != "optimal"]
    theorem = proof_of(drawn)
    assert (theorem.counterexample["n"] if wrong else theorem.status) == min(wrong, default="proved")


# Solvers that are only checked

CALLS = [0]


def counting(n, a="A", b="C", c="B"):
    CALLS[0] += 1
    if n and CALLS[0] < 10**12:
        yield from counting(n - 1, a, c, b)
        yield n, a, b
        yield from counting(n - 1, c, b, a)


def with_pegs(n):
    def carry(height, source, target, spare):
        if height:
            yield from carry(height - 1, source, spare, target)
            pegs[target].append(pegs[source].pop())
            yield pegs[target][-1], source, target
            yield from carry(height - 1, spare, target, source)

    pegs = {"A": list(range(n, 0, -1)), "B": [], "C": []}
    return carry(n, "A", "C", "B")


def numbering(n):
    for number, move in enumerate(hanoi(n)):
        yield move if number < 10**15 else None


MOOD = []


def moody(n):
    """At one size, a global is changed for the length of one call."""

    def carry(height, a, b, c):
        if height and not (MOOD and height == 3):
            yield from carry(height - 1, a, c, b)
            yield height, a, b
            if height == n == 40:
                MOOD.append("bad")
            yield from carry(height - 1, c, b, a)
            if height == n:
                MOOD.clear()

    return carry(n, "A", "C", "B")


def tiring(n):
    budget = iter(range(10**15))
    return (move if next(budget, None) is not None else None for move in hanoi(n))


@pytest.mark.long
@pytest.mark.parametrize(
    ("solver", "reason"),
    [
        (counting, "changes a variable"),
        (with_pegs, "changes a variable"),
        (moody, "changes a variable"),
        (tiring, "changes a variable"),
        (numbering, "do not come from recursive generators"),
        (lambda n: islice(hanoi(n), 10**15), "do not come from recursive generators"),
        (lambda n: corrupted(n, 10**6, "stops"), "may change near n = 1000000"),
    ],
)
def test_a_solver_that_might_hide_a_fault_is_only_checked(solver, reason, few_sizes):
    theorem = proof_of(solver)
    assert (theorem.status, theorem.legal_for_every_n, theorem.checked_to >= 10) == ("checked", False, True)
    assert reason in theorem.reason
    assert not MOOD


@pytest.mark.long
def test_a_solver_can_be_legal_for_every_n_where_the_minimum_is_not_proved(few_sizes):
    class Parity(Hanoi):
        def can_move(self, disk, source, target):
            return target != "BC"[1 - disk % 2]

    theorem = pk.prove(Parity(1, pegs=4), solver="derived")
    assert (theorem.status, theorem.legal_for_every_n, theorem.checked_to >= 10) == ("checked", True, True)
    assert f"is legal for every n, and optimal up to n = {theorem.checked_to}" in str(theorem)


@pytest.mark.long
def test_a_time_limit_is_kept():
    theorem = pk.prove(Hanoi(1, pegs=4), solver="frame-stewart", max_seconds=3)
    assert (theorem.status, theorem.seconds < 6) == ("checked", True)


# The checker


def test_a_stored_certificate_of_a_solver_still_holds():
    assert pk.check(STORED).solver == "recursive"


def test_a_solver_whose_ends_drift_after_the_listed_layers_is_refused(tmp_path):
    """The last layer has one wrong procedure. The fault then climbs by one procedure on each level."""
    pairs = list(permutations(range(3), 2))

    def layer(level):
        tower = [peg if level == 1 else 4 * peg for peg in range(3)]
        below = [0, 0, 0] if level == 1 else [peg if level == 2 else 4 * peg for peg in range(3)]
        words = [[peg, tail] for peg in range(3) for tail in dict.fromkeys(below)]
        words += [[2, 7], [2, 9], [2, 10]][: max(level - 2, 0)]

        def procedure(a, b, last):
            c = 3 - a - b
            steps = [[0, a, b]] if level == 1 else [[1, pairs.index((a, c))], [0, 3 * a + c, 3 * b + c], [1, last]]
            return [0, tower[a], steps]

        procedures = [procedure(a, b, pairs.index((3 - a - b, b))) for a, b in pairs]
        drifting = pairs.index((0, 1) if level == 6 else (0, 2))
        procedures += [procedure(1, 2, 7), procedure(0, 2, 8), procedure(1, 2, drifting), procedure(0, 2, 6)]
        keys = [[0, 0, [[tower[0]]]], [1, 0, [[tower[2]]]], *([2, 3 - peg, [[tower[peg]] * 2]] for peg in range(3))]
        return {"words": words, "keys": keys, "procedures": procedures, "solution": 9}

    document = json.loads(STORED.read_text())
    document["solver"] |= {"layers": list(map(layer, range(1, 7))), "first": 6}
    (tmp_path / "proof").write_text(json.dumps(document))
    assert "do not repeat with the layers" in pk.check(tmp_path / "proof").reason


def moves_of(recursion, level, index):
    """Yield a procedure's moves, each as the level of its disk and that disk's old and new peg."""
    layer = recursion.data(level)
    for kind, *operands in layer["procedures"][index][2]:
        if kind == 0:
            yield level, *("ABC"[layer["words"][word][0]] for word in operands)
        else:
            yield from moves_of(recursion, level - (kind == 1), operands[0])


@pytest.mark.long
def test_no_alteration_that_breaks_a_solver_is_accepted(tmp_path):
    document, random, refused = json.loads(STORED.read_text()), Random(0), 0
    for _ in range(600):
        altered = alter(document, random, ["solver"])
        if not accepts(altered, tmp_path / "proof"):
            refused += 1
            continue
        recursion = SolverRecursion(RulePattern.read(altered["pattern"]), altered["solver"], lambda: None)
        for n in range(1, 8):
            moves = list(moves_of(recursion, n, recursion.data(n)["solution"]))
            assert (len(moves), Hanoi(n).is_goal(played(Hanoi(n), moves))) == (2**n - 1, True)
    assert refused > 400
