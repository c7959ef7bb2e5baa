"""Traced rules equal plain execution in every state, whatever Python the user writes."""

import enum
import functools
import itertools
import math
import operator
from collections import Counter, defaultdict, namedtuple
from fractions import Fraction

import attrs
import pytest

import puzzlekit as pk
from puzzlekit.frontends import kept_rules
from puzzlekit.puzzles import Hanoi, London, Pancake, Rings
from puzzlekit.support.errors import Untraceable

from helpers import assert_rules_agree, finite, rules_of


class Colour(enum.Enum):
    RED = 1
    BLUE = 2


Point = namedtuple("Point", "x y")
MIXED = [None, 0, "x", Colour.RED, Point(1, 2)]
KIND, TABLE = type, {0: 1, 1: 2, 2: 0}


def by_match(state, i):
    match state[i]:
        case None | Colour.RED:
            return True
        case Point(1, y=height):
            return height == 2
        case str(text):
            return text == "y"
        case [*_]:
            return False
    match state:
        case (0, *_):
            return True
    return False


def by_try(state, i):
    import os.path
    from math import prod

    i = prod([i, len(os.path.sep)])
    try:
        return state.index(None) == i
    except ValueError as error:
        return isinstance(error, ValueError) and state[i] == "x"
    finally:
        i += 1


def by_cache(state, i):
    kept = []
    alias = {"kept": kept}
    kept.append(state[0])
    str(alias)
    kept.append(state[i])
    return operator.getitem(alias, "kept")[-1] is None


def by_keywords(*values, last=None, **named):
    return values[0] is last or named["other"] is None


def by_closure(state, i):
    count = 0

    def bump(value, step=1):
        nonlocal count
        count += step * (value is None)

    for value in state:
        bump(value)
    return count == i


def by_generator(state, i):
    def nones():
        for index, value in enumerate(state):
            if value is None:
                yield index

    return next(nones(), None) == i


def by_untraced_helper(state, i):
    yield from state[i:]


@functools.cache
def is_text(value):
    return isinstance(value, str)


MIXED_TESTS = {
    "is None": lambda s, i: s[i] is None,
    "is enum": lambda s, i: s[i] is not Colour.RED,
    "is other variable": lambda s, i: s[i] is s[0],
    "type": lambda s, i: type(s[i]) is str,
    "type through data": lambda s, i: KIND(s[i]) is int,
    "id": lambda s, i: id(s[i]) == id(None),
    "isinstance": lambda s, i: isinstance(s[i], int | str),
    "str": lambda s, i: str(s[i]) == "None" or f"{s[0]!r:>3}{s[1]}" == "'x'0",
    "percent": lambda s, i: "%s" % (s[i],) == "0",  # noqa: UP031
    "dict key": lambda s, i: {None: 1, "x": 1}.get(s[i]),
    "set": lambda s, i: {s[0], s[i]} <= {None, 0} or len({*s}) == 3,
    "dunder": lambda s, i: s[i].__class__ is int,
    "attribute": lambda s, i: s[i].x == 1,
    "C function": lambda s, i: operator.is_(s[i], None),
    "cached helper": lambda s, i: is_text(s[i]),
    "state's type": lambda s, i: type(s) is tuple and isinstance(s, tuple) and s[i] == 0,
    "state in set": lambda s, i: s in {(None, 0, "x"), (0, 0, 0)},
    "state equals": lambda s, i: s == (None, None, None) or s[:2] == [0, 0] or list(s[:2]) == ["x", 0],
    "state hashed": lambda s, i: hash(s) == hash((0, 0, 0)),
    "legal in one state": lambda s, i: all(type(value) is str for value in s),
    "count": lambda s, i: s.count(None) == i or Counter(s)["x"] > 1,
    "contains": lambda s, i: None in s[:i] or s[0] in (s[1], "x") or 0 in (v for v in s),
    "comprehensions": lambda s, i: [v for v in s if v][:1] == ["x"] or {v: j for j, v in enumerate(s)}.get(0) == i,
    "zip": lambda s, i: any(a is b for a, b in zip(s, reversed(s), strict=True) if a is not s[1]),
    "arguments": lambda s, i: by_keywords(*s[i:], last=s[0], **{"other": s[1]}),  # noqa: PIE804
    "filter": lambda s, i: len(list(filter(lambda v: v is None, s))) == i,
    "untraced helper": lambda s, i: None in list(by_untraced_helper(s, i)),
    "match": by_match,
    "try": by_try,
    "escaped list": by_cache,
    "closure": by_closure,
    "generator": by_generator,
}


def by_loop(state, i):
    total, (first, *rest) = 0, state
    while rest:
        total += rest.pop() * 2
        if total > 4:
            break
    else:
        total -= first
    if total >= 8:
        raise ValueError(total)
    return total % 3 == i


def by_mutation(state, i):
    rows = [[0], [1], [2]]
    rows[state[i]] += [5]
    groups = defaultdict(list)
    groups[state[0]].append(1)
    board = list(state)
    board[:2] = board[1::-1]
    board += state[2:]
    del board[-1]
    return len(rows[1]) + len(groups) == 3 or board[0] > board[2]


NUMBER_TESTS = {
    "arithmetic": lambda s, i: (s[0] + 2 * s[i] - ~s[1]) % 3 == -s[2] + 2,
    "chained": lambda s, i: 0 < s[i] <= s[0] < 2 or not s[1],
    "division by zero": lambda s, i: 2 // s[i] == 1,
    "index": lambda s, i: s[s[i]] == TABLE[s[0]] or "abc"[s[1]] == "c",
    "reductions": lambda s, i: sum(s) + max(s) - min(s[i], 1) + math.prod(v + 1 for v in s) > 9,
    "sorted": lambda s, i: sorted(range(3), key=lambda j: s[j])[0] == i or s[:2] < s[1:],
    "pairwise": lambda s, i: all(a <= b for a, b in itertools.pairwise(s)),
    "range": lambda s, i: i in range(s[0]) or s[1] in range(i),
    "fraction": lambda s, i: Fraction(1, 2) + s[i] > 1,
    "conditional": lambda s, i: (s[0] if s[1] else s[2]) and (s[i] or s[0]) == 1,
    "join": lambda s, i: "".join(str(v) for v in s).startswith("01"),
    "loop": by_loop,
    "mutation": by_mutation,
}


@pytest.mark.parametrize("name", [*MIXED_TESTS, *NUMBER_TESTS])
def test_a_condition_traces_exactly(name):
    test, domain = (MIXED_TESTS[name], MIXED) if name in MIXED_TESTS else (NUMBER_TESTS[name], range(3))
    puzzle = finite(
        [domain] * 3, range(3), lambda s, i: {i: s[i - 1]} if test(s, i) else None, is_goal=lambda s: test(s, 1)
    )
    rules = assert_rules_agree(puzzle)
    assert rules.rules
    assert rules.goals is not None


def flip_by_list(state, k):
    pile = list(state)
    pile[:k] = reversed(pile[:k])
    changes = {}
    for position in range(k):
        changes[position] = pile[position]
    return changes


@pytest.mark.parametrize(
    "flip",
    [
        lambda s, k: {i: s[k - 1 - i] for i in range(k)},
        lambda s, k: dict(enumerate(reversed(s[:k]))),
        lambda s, k: dict(zip(range(k), s[k - 1 :: -1], strict=True)),
        lambda s, k: {i: 9 - s[k - 1 - i] for i in range(k)} | {},
        flip_by_list,
    ],
)
def test_a_flip_of_ten_pancakes_is_one_rule(flip):
    assert len(rules_of(finite([range(10)] * 10, [10], flip)).rules) == 1
    assert_rules_agree(finite([range(10)] * 3, [2, 3], flip))


def by_for(state, disk, source, target):
    for smaller in range(disk):
        if state[smaller] is source or state[smaller] is target:
            return False
    return state[disk] is source


def by_top(state, disk, source, target):
    top = next((d for d, peg in enumerate(state) if peg == target), None)
    return source in state and state.index(source) == disk and (top is None or top > disk)


@pytest.mark.long
@pytest.mark.parametrize(
    "legal",
    [
        lambda s, disk, a, b: s[disk] == a and all(peg not in (a, b) for peg in s[:disk]),
        lambda s, disk, a, b: s[disk] == a and a not in s[:disk] and b not in s[:disk],
        by_for,
        by_top,
    ],
)
def test_four_peg_hanoi_with_enum_pegs_needs_one_rule_a_move(legal):
    pegs = list(enum.Enum("Peg", "A B C D"))
    moves = [(disk, pegs[0], pegs[1]) for disk in range(20)]
    puzzle = finite([pegs] * 20, moves, lambda s, move: {move[0]: move[2]} if legal(s, *move) else None)
    assert len(rules_of(puzzle).rules) == 20


def test_a_subclass_may_call_super():
    @attrs.frozen
    class OneWay(Rings):
        def can_toggle(self, state, ring):
            return super().can_toggle(state, ring) and (ring != 3 or state[2])

    assert_rules_agree(OneWay(5, double=True))


def test_code_that_branches_too_much_falls_back_and_says_where(monkeypatch):
    monkeypatch.setattr("puzzlekit.frontends.tracer.tracer.MOST_PATHS", 200)
    monkeypatch.setattr("puzzlekit.search.portfolio.race._TRACING_SHARE", 1e9)
    monkeypatch.setattr("puzzlekit.support.limits.fibers.TURN_SECONDS", 1e-3)
    puzzle = finite([range(2)] * 14, range(14), lambda s, i: {i: 1} if hash(s) is not None else None)
    result = pk.distance(puzzle)
    assert result.distance == 14
    assert "branches" in result.notes[0]
    assert "test_tracing.py, line" in result.notes[0]
    with pytest.raises(pk.EngineDeclined, match="branches"):
        pk.distance(puzzle, engine="symbolic")


def test_the_limit_on_tracing_counts_steps_and_is_named(monkeypatch):
    puzzle = finite([range(2)] * 6, [0], lambda s, _: {0: 1} if hash(s) % 2 else None)
    monkeypatch.setattr("puzzlekit.frontends.tracer.tracer.MOST_STEPS", 20_000)
    assert_rules_agree(puzzle)
    monkeypatch.setattr("puzzlekit.frontends.tracer.tracer.MOST_STEPS", 2_000)
    kept_rules.forget()
    with pytest.raises(Untraceable, match="limit of 2,000 steps"):
        rules_of(puzzle)


def test_a_goal_test_that_reaches_a_limit_names_it(monkeypatch):
    monkeypatch.setattr("puzzlekit.frontends.tracer.tracer.MOST_STEPS", 2_000)
    rules = rules_of(finite([range(2)] * 6, [0], lambda s, _: {0: 1}, is_goal=lambda s: hash(s) % 2))
    assert rules.goals is None
    assert "limit of 2,000 steps" in rules.why_no_goals


def endless(state, _):
    while state[0] == 1:
        pass


@pytest.mark.parametrize(
    ("apply", "reason"),
    [
        (lambda s, _: locals() and None, "locals"),
        (lambda s, _: type(v for v in s) and None, "generator"),
        (endless, "loop"),
    ],
)
def test_what_cannot_be_followed_is_refused(apply, reason):
    with pytest.raises(Untraceable, match=reason):
        rules_of(finite([range(2)], [0], apply))


def test_an_overridden_successors_is_traced_in_place_of_apply():
    class Shortcut(Rings):
        def successors(self, state):
            yield from super().successors(state)
            yield "cheat", self.goal

    assert pk.distance(Shortcut(12)).distance == 1
    assert pk.verify(Shortcut(12), "cheat").verdict == "optimal"
    assert pk.distance(Shortcut(12), engine="symbolic").distance == 1
    assert pk.distance(Shortcut(12), engine="compiled").distance == 1


@pytest.mark.parametrize("puzzle", [Pancake(4), Rings(4), Hanoi(3), London()], ids=lambda puzzle: type(puzzle).__name__)
def test_a_rules_label_names_the_move_that_it_makes(puzzle):
    rules, checked = rules_of(puzzle), 0
    for state in pk.graph(puzzle):
        code = rules.encode(state)
        moves = {after: move for move, after in puzzle.successors(state)}
        for rule in map(rules.rules.__getitem__, rules.enabled(code)):
            move = moves[rules.decode(rule.fire(code))]
            assert rule.label == ((move.source, move.target) if isinstance(puzzle, pk.Rods) else move)
            checked += 1
    assert checked > 20
    assert {rule.label for rule in rules.reversed.rules} == {rule.label for rule in rules.rules}
