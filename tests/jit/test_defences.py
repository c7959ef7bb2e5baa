"""A fault that is planted in the compiler reaches no verdict, and each defence finds faults without the others."""

import sys
from functools import cached_property
from typing import NamedTuple
from unittest.mock import patch

import attrs
import pytest

import puzzlekit as pk
from puzzlekit.jit.frontend import ends
from puzzlekit.jit.layout import packing
from puzzlekit.jit.lowering import attributes, integers
from puzzlekit.jit.values.abstract import Const
from puzzlekit.search.native.spaces import kept_code

from helpers import ROOT, made

with patch.object(sys, "path", [str(ROOT / "benchmarks"), *sys.path]):
    from planted.faults import FAULTS, Edit
    from planted.large_faults import LARGE_FAULTS
    from planted_faults import defences_off


@pytest.mark.parametrize("fault", [*FAULTS, *LARGE_FAULTS], ids=lambda fault: fault.name)
def test_every_planted_fault_still_applies_to_the_compiler(fault):
    original = getattr(fault.patch.owner, fault.patch.name)
    with fault.patch():
        assert getattr(fault.patch.owner, fault.patch.name) is not original


@pytest.mark.long
@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.name)
def test_a_planted_fault_reaches_no_verdict(fault):
    with fault.patch(), pytest.raises(pk.EngineDeclined, match="machine code"):
        fault.verdict()


def test_a_rare_value_from_a_table_is_audited_in_a_large_search():
    fault = next(fault for fault in LARGE_FAULTS if fault.name == "goal-equals-true")
    with fault.patch(), pytest.raises(pk.EngineDeclined, match="machine code for is_goal"):
        fault.verdict()


@attrs.frozen(slots=False)
class Place:
    x: int
    y: int

    @cached_property
    def total(self):
        return self.x + self.y


def walks(place):
    if place.x < 299:
        yield "east", Place(place.x + 1, place.y)
    if place.y < 299:
        yield "north", Place(place.x, place.y + 1)


def divides_wrongly(divisor):
    """Return a patch that makes `//` by this divisor give 0."""
    real = integers.arithmetic

    def faulty(b, name, x, y):
        is_hit = name == "floordiv" and isinstance(y, Const) and y.value == divisor
        return real(b, name, x, Const(1 << 40) if is_hit else y)

    return patch.object(integers, "arithmetic", faulty)


def has_a_shortcut(n):
    yield "on", n + 1
    if n == 90_000:
        yield "jump", n + 5000 * (n // 9000)


def lights_a_lamp(row):
    for at in range(3):
        if row[at] < 15:
            yield at, (*row[:at], row[at] + 1, *row[at + 1 :])
    if sum(row[:3]) == 45:
        yield "light", (*row[:-1], 1)


class Case(NamedTuple):
    puzzle: pk.Puzzle
    minimum: int
    fault: object
    message: str


CASES = {
    "operands": Case(
        made(Place(0, 0), walks, is_goal=lambda place: place.total == 590),
        590,
        Edit(attributes, "_of_record", "if type(member) is cached_property:", "return Const(member)\n    if False:"),
        "has .* in Python, which its machine code ruled out",
    ),
    "new states": Case(
        made(0, has_a_shortcut, is_goal=lambda n: n == 140_000),
        90_001,
        lambda: divides_wrongly(9000),
        "successors differed from Python in the state 90000",
    ),
    "packing": Case(
        made((0,) * 40, lights_a_lamp, is_goal=lambda row: row[-1] == 1 or row[0] > 15),
        46,
        Edit(
            packing.StatePacker,
            "_read_planes",
            "min(field.most - first, _CHUNK)",
            "min(field.most - first - 1, _CHUNK)",
        ),
        "packs states incorrectly",
    ),
    "repetition": Case(
        made(0, lambda n: [("on", (n + 1) % 15_001)], is_goal=lambda n: n // 15_000 == 1),
        15_000,
        lambda: divides_wrongly(15_000),
        "is_goal differed from Python in the state 15000",
    ),
}


@pytest.mark.parametrize("defence", CASES)
def test_each_defence_works_alone(defence):
    case = CASES[defence]
    with case.fault(), defences_off(but=defence), pytest.raises(pk.EngineDeclined, match=case.message):
        pk.distance(case.puzzle, engine="compiled")


@pytest.mark.long
@pytest.mark.parametrize("defence", CASES)
def test_each_fault_changes_the_undefended_verdict_but_not_that_of_auto(defence):
    case = CASES[defence]
    with case.fault():
        with defences_off():
            assert pk.distance(case.puzzle, engine="compiled").distance != case.minimum
        kept_code.forget()  # that code was never audited
        assert pk.distance(case.puzzle).distance == case.minimum


@pytest.mark.long
def test_a_fixed_share_of_a_large_search_is_repeated():
    puzzle = made(0, lambda n: [("on", n + 1 + n // 400_000)], is_goal=lambda n: n > 10**7)
    with divides_wrongly(400_000), defences_off(but="repetition"), pytest.raises(pk.EngineDeclined, match="differed"):
        pk.distance(puzzle, engine="compiled")


@pytest.mark.long
def test_the_goal_itself_is_tested_however_far_it_lies():
    puzzle = made(0, lambda n: [("on", (n + 1) % 60_000), ("back", n // 2)], goal=50_000)
    fault = Edit(ends.StoredState, "is_argument", 'difference = "0"', 'difference = "1"')
    with fault(), defences_off(but="repetition"), pytest.raises(pk.EngineDeclined, match=r"is_goal .* state 50000"):
        pk.distance(puzzle, engine="compiled")


@pytest.mark.long
def test_a_search_on_disk_is_audited_too(tmp_path):
    puzzle = made(0, lambda n: [(1, (n + 1) % 900), (2, n * 2 % 900)], is_goal=lambda n: n // 899 == 1)
    with divides_wrongly(899), pytest.raises(pk.EngineDeclined, match="is_goal differed"):
        pk.distance(puzzle, disk=tmp_path)
