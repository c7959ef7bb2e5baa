"""Whatever `solve` prints, `verify` reads back whole."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import NamedTuple

import attrs
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import puzzlekit as pk
from puzzlekit import puzzles as p
from puzzlekit.model.moves import same_move

from helpers import SMALL


class Hop(NamedTuple):
    source: object
    target: object


@dataclass(frozen=True)
class Order:
    what: object


@attrs.frozen
class Act:
    what: object


Way = Enum("Way", ["UP", "DOWN", "up", "done"])
Gear = IntEnum("Gear", ["LOW", "HIGH"])

TRICKY = [
    *("done", "Done.", "step", "Step 1", "Step 2:", "stop", "end", "moves", "Solution:", "Explanation", "the end"),
    *("1.", "2)", "1. up", "- left", "-", "*", "# note", "// note", "a)", "(1)", "---", "| a | b |", "from,to", "..."),
    *("etc", "```", "<think>", "</think>", "<answer>", "[PLAN END]", "moves = [", "\\boxed{", "User: go", "[INST]"),
    *("impossible", "There is no solution.", "State: 3", "total 4", "note: x", "Corrected:", "(pk-finish-n1)"),
    *('{"status": "solved"}', "{'role': 'user', 'content': 'x'}", "[]", "[1, 2]", "(0,)", "(1,)", "(0, 0)"),
    *("a", "A", "aa", "aA", "3a", "up", "Up", "UP", "up up", "up  up", " up", "up ", "up, up", "up -> up", "**up**"),
    *("", " ", "a\nb", "a\tb", "\x1b[0m", "\ufeff", "gr\xf6\xdfer", "\u2192", "->", "\uff11", "0", "1", "1.0", "007"),
    "a long move " * 100,
]
NUMBERS = st.integers(-300, 300) | st.integers() | st.floats(allow_nan=False)
WORDS = st.sampled_from(TRICKY) | st.text("abAB 019-.,:()", max_size=6) | st.text(max_size=4)
ATOMS = NUMBERS | WORDS | st.sampled_from([*Way, *Gear, True, False, None])
KINDS = [
    st.integers(0, 500),
    NUMBERS,
    st.sampled_from(TRICKY),
    WORDS,
    st.tuples(st.integers(0, 200)),  # like the states of a finite puzzle
    st.tuples(st.integers(-50, 50), st.integers(-50, 50)),
    st.recursive(ATOMS, lambda parts: st.lists(parts, max_size=3).map(tuple), max_leaves=4),
    st.builds(Hop, ATOMS, ATOMS) | st.builds(Order, ATOMS) | st.builds(Act, ATOMS),
    st.frozensets(st.integers(0, 40) | st.sampled_from("abc"), max_size=3),
    ATOMS,
]
VOCABULARIES = st.one_of(st.lists(kind, min_size=12, max_size=40) for kind in KINDS)
FORMATS = st.sampled_from([str, repr, "go {}".format])


def corridor(route, decoys, base, printer):
    """Each state has one move onwards, and one back to the start."""

    def options(at):
        if at < len(route):
            yield route[at], at + 1
            if not same_move(decoys[at], route[at]):
                yield decoys[at], 0

    def listed(self):
        distinct = {(type(move), repr(move)): move for move in [*route, *decoys]}
        return list(distinct.values())

    def apply(self, state, move):
        return next(({0: after} for option, after in options(state[0]) if same_move(option, move)), None)

    members = {"format_move": lambda self, move: printer(move)}
    if base == "finite":
        members |= {"domains": [range(len(route) + 1)], "start": (0,), "goal": (len(route),)}
        return type("Corridor", (pk.FinitePuzzle,), members | {"moves": listed, "apply": apply})()
    members |= {"start": 0, "goal": len(route), "successors": lambda self, at: options(at)}
    if base == "with forms":
        members["forms"] = [pk.Form(r"take (?P<number>\d+)", lambda state, number: int(number))]
    return type("Corridor", (pk.Puzzle,), members)()


@pytest.fixture
def round_trip(cli, tmp_path, monkeypatch):
    """Gives what `verify --json` says of the output of `solve`."""

    def run(puzzle, *flags):
        monkeypatch.setattr("puzzlekit.cli.commands.puzzle_of", lambda given: puzzle)
        printed = cli("solve given --engine python", *flags)
        (tmp_path / "moves").write_bytes(printed.out.encode())
        return json.loads(cli("verify given --engine python --json --moves", tmp_path / "moves").out)

    return run


def check_corridor(round_trip, vocabulary, length, base, printer, random):
    """The ends of the route have different moves, so a sample from near the start misses some."""
    route = [random.choice(vocabulary[: 2 + at * len(vocabulary) // length]) for at in range(length)]
    decoys = random.choices(vocabulary, k=length)
    puzzle = corridor(route, decoys, base, printer)
    pairs = [pair for pair in zip(route, decoys, strict=True) if not same_move(*pair)]
    alike = next((pair for pair in pairs if printer(pair[0]) == printer(pair[1])), None)
    for flags in (), ("--json",):
        result = round_trip(puzzle, *flags)
        if alike:
            assert "both print as" in result["error"]
            assert all(repr(move)[:60] in result["error"] for move in alike)
        else:
            assert (result.get("verdict"), result.get("length")) == ("optimal", length), result


BASES = st.sampled_from(["plain", "finite", "with forms"])
RANDOMS = st.randoms(use_true_random=True)


@settings(max_examples=8, suppress_health_check=list(HealthCheck))
@given(VOCABULARIES, st.integers(1, 40), BASES, FORMATS, RANDOMS)
def test_any_moves_read_back(round_trip, vocabulary, length, base, printer, random):
    check_corridor(round_trip, vocabulary, length, base, printer, random)


@pytest.mark.long
@settings(max_examples=60, suppress_health_check=list(HealthCheck))
@given(VOCABULARIES, st.integers(80, 500), BASES, FORMATS, RANDOMS)
def test_a_long_solution_of_any_moves_reads_back(round_trip, vocabulary, length, base, printer, random):
    check_corridor(round_trip, vocabulary, length, base, printer, random)


@pytest.mark.parametrize("base", ["plain", "finite", "with forms"])
def test_a_move_may_look_like_any_part_of_a_reply(round_trip, base):
    puzzle = corridor(TRICKY, TRICKY[1:] + TRICKY[:1], base, str)
    for flags in (), ("--json",):
        assert round_trip(puzzle, *flags)["verdict"] == "optimal"
    assert pk.verify(puzzle, TRICKY, engine="python").verdict == "optimal"


@pytest.mark.long
@pytest.mark.parametrize("base", ["plain", "finite"])
def test_a_move_that_looks_like_part_of_a_reply_may_be_the_whole_solution(round_trip, base):
    for move in TRICKY:
        assert round_trip(corridor([move], ["back"], base, str)).get("verdict") == "optimal", move


@pytest.mark.parametrize("base", ["plain", "finite"])
@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_two_moves_that_print_alike_are_named(round_trip, base, flags):
    error = round_trip(corridor(["a", 1], ["b", "1"], base, str), *flags)["error"]
    assert "1 (int) and '1' (str), both print as '1'" in error


@pytest.mark.parametrize("flags", [("--max-moves", 5), ("--max-moves", 5, "--json")])
def test_a_shortened_solution_is_incomplete(round_trip, flags):
    result = round_trip(corridor(["done"] * 9, ["1."] * 9, "plain", str), *flags)
    assert (result["verdict"], result["length"], result["distance_left"]) == ("incomplete", 5, 4)


def test_the_json_of_an_unsolvable_puzzle_claims_so(round_trip):
    assert round_trip(p.River(4, kind="missionaries"), "--json")["verdict"] == "rightly_unsolvable"


@pytest.mark.long
@pytest.mark.parametrize("line", [*SMALL, "blocks start=done+step/-/- goal=-/-/done+step"])
@pytest.mark.parametrize("flags", ["", "--json"])
def test_the_catalogue_reads_back(cli, tmp_path, line, flags):
    (tmp_path / "moves").write_text(cli(f"solve {line} {flags} --engine python").out, "utf-8")
    assert cli(f"verify {line} --engine python --moves", tmp_path / "moves").out.startswith("optimal")


def test_a_subclass_may_print_what_its_inherited_parser_cannot_read(round_trip):
    class Ferry(p.River):
        def format_move(self, crew):
            return "+".join(crew) + "!"

    assert round_trip(Ferry(2))["verdict"] == "optimal"


@pytest.mark.parametrize("base", ["plain", "finite"])
@pytest.mark.parametrize("proved", [False, True])
def test_a_solver_may_give_bare_tuples_for_records(round_trip, base, proved):
    puzzle = corridor([Hop(0, 1), Hop(1, 2)], [Hop(0, 0)] * 2, base, str)
    type(puzzle).solvers = {"own": pk.Solver(lambda: [(0, 1), (1, 2)], proved=proved)}
    assert round_trip(puzzle, "--solver", "own")["verdict"] == "optimal"


def test_a_list_may_hold_strings_that_print_as_something_else():
    puzzle = corridor(["a", "b"], ["b", "a"], "plain", "go {}".format)
    for moves in ["a", "b"], ["go a", "go b"]:
        assert pk.verify(puzzle, moves, engine="python").verdict == "optimal"


BRIDGE = """
import puzzlekit

PEOPLE = "ann bob cyd dee eve fay gus hal".split()

def wait():
    pass

class Bridge(puzzlekit.Puzzle):
    start, goal = 0, 6

    def successors(self, at):
        yield frozenset(PEOPLE[at : at + 3]) if at < 5 else wait, at + 1
        yield frozenset(PEOPLE[at : at + 2]), 0

class Joined(Bridge):
    def format_move(self, move):
        return "wait" if move is wait else " + ".join(move)
"""


@pytest.mark.long
@pytest.mark.parametrize("name", ["Bridge", "Joined"])
def test_sets_and_functions_read_back_in_another_process(tmp_path, name):
    (tmp_path / "bridge.py").write_text(BRIDGE)

    def run(seed, verb, *words, text=""):
        command = [sys.executable, "-m", "puzzlekit", verb, f"{tmp_path}/bridge.py:{name}", "--engine", "python"]
        environment = os.environ | {"PYTHONHASHSEED": seed}
        return subprocess.run([*command, *words], input=text, env=environment, capture_output=True, text=True).stdout

    assert run("2", "verify", "--moves", "-", text=run("1", "solve")).startswith("optimal: 6 moves")


def test_only_the_order_within_a_set_is_free():
    puzzle = corridor([(frozenset("ab"), frozenset("c"))], [None], "plain", str)
    texts = [f"(frozenset({{'{a}', '{b}'}}), frozenset({{'{c}'}}))" for a, b, c in ("abc", "bac", "acb")]
    assert [pk.verify(puzzle, text, engine="python").verdict for text in texts] == ["optimal", "optimal", "illegal"]


CELLS = [(at // 7, at % 7) for at in range(1, 400)]
NAMES = ["".join("bcdfghjklm"[int(digit)] for digit in str(at)) + "ton" for at in range(397)] + ["done", "the end"]
LAYOUTS = {
    "titled": lambda lines: "My solution\n\n" + "\n".join(lines) + "\n\nThat is all.",
    "numbered": lambda lines: "\n".join(f"{k}. {line}" for k, line in enumerate(lines, 1)),
    "fenced": lambda lines: "Here:\n```\n" + "\n".join(lines) + "\n```",
    "json": json.dumps,
    "one line": lambda lines: "Answer: " + ", ".join(lines),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("route", [CELLS, NAMES], ids=["cells", "names"])
def test_moves_from_far_beyond_the_start_are_read_in_any_layout(route, layout):
    grader = pk.Grader(corridor(route, route, "plain", str), minimum=False)
    lines = list(map(str, route))
    right = grader.judge(LAYOUTS[layout](lines))
    assert (right.verdict, right.length) == ("legal", len(route))
    wrong = grader.judge(LAYOUTS[layout]([*lines[:320], *lines[321:]]))
    assert (wrong.verdict in ("illegal", "malformed"), wrong.first_error) == (True, 321)
