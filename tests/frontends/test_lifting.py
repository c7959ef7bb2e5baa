"""A plain class gets rules that are exact on every reachable state, or gets none. The tracer's own audit is off."""

import dataclasses
import re
from typing import NamedTuple

import networkx as nx
import numpy as np
import pytest
from hypothesis import assume, given, note, settings
from hypothesis import strategies as st
from plain_classes import generated_class

import puzzlekit as pk
from puzzlekit import frontends
from puzzlekit.frontends.shapes import lifting
from puzzlekit.frontends.shapes.comparison import compare_with_python
from puzzlekit.model.validation import task_for
from puzzlekit.puzzles import Hanoi
from puzzlekit.support.errors import Untraceable

from helpers import assert_rules_agree, at_least, made, reference, rules_of, zoo


@pytest.fixture(autouse=True)
def without_audit(monkeypatch):
    monkeypatch.setattr(lifting, "compare_with_python", lambda *_: None)


def reachable(puzzle, most=2000):
    """The first states from the start. One in which the code raises has no successors."""
    states = {puzzle.start: None}
    pending = [puzzle.start]
    for state in pending:
        try:
            found = [after for _, after in puzzle.successors(state)]
        except Exception:
            found = []
        for after in found:
            if after not in states and len(states) < most:
                states[after] = None
                pending.append(after)
    return pending


def assert_rows_decode(rules, states):
    codes = list(map(rules.encode, states))
    decoded = list(rules.decode_rows(np.array(codes, np.uint16)))
    assert decoded == states
    assert repr(decoded) == repr(list(map(rules.decode, codes)))  # which also compares the types


def assert_exact(puzzle):
    states = reachable(puzzle)
    rules = assert_rules_agree(puzzle, states)
    assert_rows_decode(rules, states)
    assert rules.goals is not None, rules.why_no_goals
    return rules


def check_generated_class(chance):
    source, puzzle = generated_class(chance)
    note(source)
    states = reachable(puzzle)
    assume(len(states) > 3)
    try:
        rules = frontends.rules_of(task_for(puzzle), lambda: None, frontends.Effort(150_000))
    except Untraceable:
        rules = None
    assume(rules and rules.goals is not None)
    assert_rules_agree(puzzle, states, rules)
    assert_rows_decode(rules, states)
    if len(states) < 2000 and not rules.faults:
        graph, distances = reference(puzzle)
        assert pk.distance(puzzle, engine="symbolic").distance == distances.get(puzzle.start)
        assert pk.explore(puzzle, engine="symbolic").layers == list(map(len, nx.bfs_layers(graph, [puzzle.start])))


@at_least(10)
@settings(max_examples=10)
@given(st.randoms(use_true_random=True))
def test_generated_classes_agree_with_networkx(chance):
    check_generated_class(chance)


@pytest.mark.long
@at_least(100)
@settings(max_examples=4 * settings.default.max_examples)
@given(st.randoms(use_true_random=True))
def test_many_generated_classes_agree_with_networkx(chance):
    check_generated_class(chance)


@pytest.mark.parametrize(
    ("line", "variables", "most_rules"),
    [
        ("first_drafts:Tower n=9", 9, 54),
        ("first_drafts:Rings n=9", 9, 9),
        ("first_drafts:Slide", 16, 48),
        ("plain_families:Elephants n=6", 6, 24),
        ("plain_families:Star n=6", 6, 36),
        ("plain_pieces:Pancakes n=9", 9, 8),
        ("plain_pieces:StringCube", 54, 18),
        ("peg_solitaire:Pegs board=english", 33, 76),
    ],
)
def test_first_drafts_get_few_rules(line, variables, most_rules):
    puzzle = zoo(line)
    rules = assert_rules_agree(puzzle, reachable(puzzle, 200))
    assert (len(rules.sizes), len(rules.goals) > 0) == (variables, True)
    assert len(rules.rules) <= most_rules


# Shapes


class Lamps(NamedTuple):
    lit: frozenset
    at: int


@dataclasses.dataclass(frozen=True)
class Yard:
    tracks: tuple
    bits: int


def lamplighter(state):
    yield "flip", state._replace(lit=state.lit ^ {state.at})
    yield "walk", Lamps(state.lit, (state.at + 1) % 5)


def shunting(yard):
    for source, track in enumerate(yard.tracks):
        if track:
            tracks = list(yard.tracks)
            tracks[source], tracks[source - 1] = track[1:], track[:1] + tracks[source - 1]
            yield source, dataclasses.replace(yard, tracks=tuple(tracks), bits=yard.bits ^ 1 << 6 + source)


def pegs_as_sets(pegs):
    moves = []
    for a, b in (0, 1), (1, 2), (2, 0):
        if pegs[a] and min(pegs[a]) < min(pegs[b], default=99):
            top = {min(pegs[a])}
            after = [peg - top if k == a else peg | top if k == b else peg for k, peg in enumerate(pegs)]
            moves.append((a, tuple(after)))
    return moves


def frogs(row):
    hops = ("T_", "_T"), ("_F", "F_"), ("TF_", "_FT"), ("_TF", "FT_")
    return [(old, row.replace(old, new)) for old, new in hops if old in row]


def spelling(word):
    if word:
        yield "erase", word[:-1]
    if len(word) < 6:
        for letter in "abc":
            yield letter, word + letter


def flips(stack):
    return [(k, stack[:k][::-1] + stack[k:]) for k in range(2, len(stack) + 1)]


SHUFFLED = (2, 4, 6, 8, 10, 12, 1, 3, 5, 7, 9, 11)
SHAPES = {
    "a record with a set": made(Lamps(frozenset(), 0), lamplighter),
    "stacks in any order, and bits": made(Yard(("bca", "", ""), 0), shunting),
    "one stack": made("ab", spelling, goal="cab"),
    "a set for each peg": made((frozenset({1, 2, 3, 4}), frozenset(), frozenset()), pegs_as_sets),
    "one blank, which the code relies on": made("T" * 9 + "_" + "F" * 9, frogs),
    "a goal that sorts": made(SHUFFLED, flips, is_goal=lambda stack: list(stack) == sorted(stack)),
    "a goal that compares": made(SHUFFLED, flips, is_goal=lambda s: all(s[k] < s[k + 1] for k in range(11))),
    "functions": pk.from_functions("0000", lambda word: [word[1:] + bit for bit in "01"], goal="1011"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_shape_gets_exact_rules(shape):
    assert_exact(SHAPES[shape])


# Traps


def rare_value(state):
    """Only one of 1,024 rows leads to a 7, so no sample meets it."""
    *row, flag = state
    for place in range(10):
        yield place, (*row[:place], 1 - row[place], *row[place + 1 :], flag)
    if row == [1, 0, 1, 1, 0, 0, 1, 1, 1, 0]:
        yield "rare", (*row, 7)


def turn_depends_on_an_earlier_one(row):
    found = 0
    for place, cell in enumerate(row):
        if found < 2:
            yield place, (*row[:place], (cell + 1) % 3, *row[place + 1 :])
        found += cell == 1


def turn_changes_an_outer_list(row):
    scratch = list(row)
    for place in range(len(row)):
        scratch[place] = 1 - scratch[place]
        yield place, tuple(scratch)
        if scratch[place - 1]:
            scratch[place] = 1 - scratch[place]


def item_breaks_the_order(pegs):
    """Only once the whole tower is on the last peg may a large disk go on a small one."""
    for a, b in (0, 1), (1, 0), (1, 2), (2, 1):
        if pegs[a] and (not pegs[b] or pegs[a][-1] < pegs[b][-1]):
            yield (a, b), tuple(p[:-1] if k == a else p + pegs[a][-1:] if k == b else p for k, p in enumerate(pegs))
    if len(pegs[2]) == 5:
        yield "turn over", ((), (), pegs[2][:-2] + pegs[2][:-3:-1])


def aliased_rows(grid):
    for column in range(2):
        rows = [list(grid[0])] * 2 if grid[1][column] else [list(row) for row in grid]
        rows[1][column] = (rows[1][column] + 1) % 3
        yield column, tuple(map(tuple, rows))


def second_blank(row):
    """Its first moves all keep one blank."""
    yield from frogs(row)
    if row == "FFFF_TTTT":
        yield "leave", "_" + row[1:]


def raises_far_away(row):
    for place, cell in enumerate(row):
        yield place, (*row[:place], 1 - cell, *row[place + 1 :])
    if sum(row) == 9:
        raise ValueError(f"the row is full: {row}")


LINKS = {1: frozenset(), 2: frozenset({5})}


def counting(row):
    for place, cell in enumerate(row):
        yield place, (*row[:place], (cell + 1) % 3, *row[place + 1 :])


def item_is_undefined_where_absent(row):
    yield from counting(row)
    if not any(LINKS[cell] for cell in row if cell):
        yield "links", (2, 2, 2)
    if f"{row[0]}!" not in [f"{cell}?" for cell in row if cell] and (1, 2) in [(k, k + 1) for k in row if k]:
        yield "texts", (0, 0, 0)
    yield "least", (min((k for k in range(3) if row[k]), key=lambda k: 6 // row[k], default=1), 1, 1)


def aliased_iterator(row):
    yield from counting(row)
    items = alias = iter((1, 2, 3, 4))
    total = 0
    for item in items:
        if row[0]:
            next(alias, 0)
        total += item
    yield "sum", (row[0], total % 4 % 3, total % 3)


def any_stops_early(row):
    yield from counting(row)
    piles = [[row[0], row[2]], [row[1], 1]]
    any(pile.pop() == 0 for pile in piles)
    yield "tops", (piles[0][-1], piles[1][-1], 0)


def name_of_a_move_raises(row):
    yield from counting(row)
    yield "%d" % (None, 1, 2)[row[0]] if row[1] else "go", row[::-1]  # noqa: UP031


def ones_become_true(row):
    for place, cell in enumerate(row):
        yield place, (*row[:place], not cell, *row[place + 1 :])


TRAPS = {
    item_is_undefined_where_absent: (0, 0, 0),
    aliased_iterator: (0, 0, 0),
    any_stops_early: (0, 0, 0),
    name_of_a_move_raises: (1, 0, 0),
    ones_become_true: (0, 1, 0),
    rare_value: (0,) * 11,
    turn_depends_on_an_earlier_one: (0,) * 5,
    turn_changes_an_outer_list: (0,) * 5,
    item_breaks_the_order: ((5, 4, 3, 2, 1), (), ()),
    aliased_rows: ((0, 0), (0, 0)),
    second_blank: "TTTT_FFFF",
    raises_far_away: (0,) * 9,
}


@pytest.mark.parametrize("trap", TRAPS, ids=lambda trap: trap.__name__)
def test_a_trap_gets_exact_rules(trap):
    assert_exact(made(TRAPS[trap], trap))


def test_a_state_that_raises_is_reported_by_a_search_on_rules():
    with pytest.raises(ValueError, match="the row is full"):
        pk.explore(made(TRAPS[raises_far_away], raises_far_away), engine="symbolic")


def test_the_message_of_an_error_takes_no_branches():
    def checked_flips(stack):
        if stack[0] == stack[1]:
            raise ValueError(f"{stack} repeats a pancake")
        return flips(stack)

    assert len(assert_exact(made(SHUFFLED, checked_flips)).faults) == 12


def first_member(members):
    for member in members:
        yield member, members ^ {(member + 8) % 32, 24}
        break


def tells_true_from_one(state):
    yield "a", ("flag", True)
    if state[1] is True:
        yield "b", ("end", 0)


def remembering(count, seen=[]):  # noqa: B006
    seen.append(count)
    yield "up", (count + len(seen)) % 3


@pytest.mark.parametrize(
    ("puzzle", "reason"),
    [
        (made(frozenset({0, 8, 16}), first_member), r"order of a set's members.*first_member \(.*line \d+"),
        (made(("number", 1), tells_true_from_one), "both 1 and True"),
        (made(0, remembering), "default argument"),
        (made(0, lambda count: [("up", count + 1)]), "over 1,024 values"),
    ],
)
def test_a_class_without_exact_rules_is_declined_with_the_reason(puzzle, reason):
    with pytest.raises(Untraceable) as obstacle:
        rules_of(puzzle)
    assert re.search(reason, str(obstacle.value))


def test_the_audit_notices_a_fault_in_the_tracer(monkeypatch):
    rules_from = lifting.rules_from
    monkeypatch.setattr(lifting, "rules_from", lambda *arguments: rules_from(*arguments)[1:])
    assert len(rules_of(zoo("first_drafts:Rings n=5")).rules) == 4
    monkeypatch.setattr(lifting, "compare_with_python", compare_with_python)
    with pytest.raises(Untraceable, match="ran differently"):
        rules_of(zoo("first_drafts:Rings n=5"))


# The classes that declare their variables


def test_a_finite_puzzle_whose_paths_multiply_gets_rules():
    puzzle = zoo("several_disks:Several n=13")
    assert_rules_agree(puzzle, reachable(puzzle, 200))


@pytest.mark.long
def test_a_finite_puzzle_with_large_domains_gets_rules():
    assert_exact(zoo("ricochet_robots:RicochetFinite robots=2"))


class AnyOtherPeg(Hanoi):
    def is_goal(self, state):
        return any(len(stack) == self.n for stack in state[1:])


class Flipping(Hanoi):
    def successors(self, state):
        yield from super().successors(state)
        if len(state[1]) == self.n:
            yield "swap", type(state)((state[0], state[2], state[1]))


@pytest.mark.parametrize("family", [AnyOtherPeg, Flipping])
def test_a_rod_puzzle_with_its_own_method_gets_rules(family):
    assert_exact(family(4))
    assert pk.distance(family(12), engine="symbolic").distance == 2**12 - 1
