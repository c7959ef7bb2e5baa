"""The rules in words are true, also for subclasses."""

import attrs
import pytest

import puzzlekit as pk
from puzzlekit.model.other_ends.changing import with_ends
from puzzlekit.model.task import Task
from puzzlekit.puzzles import Bottleneck, Hanoi, London, Magnetic, Rings
from puzzlekit.views.description.docstrings import parsed
from puzzlekit.views.description.rules import main_rule, rules_in_words

from helpers import SMALL, small
from pictured import Grid

LEGEND = "Legend:\n    @ you    . free"


class Corridor(pk.Puzzle):
    """Reach the far end. You may step up to `stride` cells, but never back.

    Legend:
        @ you    . free

    The last cell is the exit.

    Attributes:
        stride: not for players.

    >>> Corridor().start
    0
    """

    stride = 2
    entrance = 0
    goal = 5

    @property
    def start(self):
        return self.entrance

    def lengths(self):
        return range(1, self.stride + 1)

    def successors(self, place):
        return [(length, place + length) for length in self.lengths() if place + length <= 5]

    def letter(self, is_here):
        return "@" if is_here else "."

    def format_state(self, place):
        return "".join(self.letter(cell == place) for cell in range(6))


def variant(base, **members):
    return type("Variant", (base,), members)


def rules(puzzle):
    return rules_in_words(Task.of(puzzle))


def text(puzzle):
    return " ".join(rules(puzzle))


def test_a_docstring_keeps_its_legend_and_paragraphs_but_not_what_is_for_programmers():
    assert rules(Corridor()) == [
        "Reach the far end. You may step up to stride cells, but never back.",
        LEGEND,
        "The last cell is the exit.",
        "Here stride = 2.",
    ]


@pytest.mark.parametrize(
    "arguments",
    [
        "Args:\n    k (int): the\n        length.",
        "Parameters\n-----\nk : int\n    the length.",
        ":param k: the length.",
    ],
)
def test_arguments_are_read_in_each_common_style(arguments):
    docstring = parsed(f"Hop.\n\n{arguments}")
    assert ([passage.text for passage in docstring.passages], docstring.arguments) == (["Hop."], {"k": "the length."})


@pytest.mark.parametrize("member", [{"letter": lambda self, is_here: "🙂"}, {"format_state": str}])
def test_another_drawing_keeps_the_rules_and_drops_the_legend(member):
    assert rules(variant(Corridor, **member)()) == [rule for rule in rules(Corridor()) if rule != LEGEND]


def test_another_start_keeps_everything():
    assert rules(variant(Corridor, entrance=1)()) == rules(with_ends(Corridor(), start=1)) == rules(Corridor())


def test_a_sentence_that_a_subclass_repeats_is_given_once():
    assert text(variant(Corridor, __doc__="Reach the far end.")()) == text(Corridor())


@pytest.mark.parametrize(
    "member",
    [
        {"successors": lambda self, place: [(-1, place - 1)]},
        {"lengths": lambda self: [-1, 1]},
        {"stride": -1},
        {"is_goal": lambda self, place: place == 1},
    ],
)
def test_an_override_of_a_rule_or_of_what_it_uses_drops_the_inherited_text(member):
    puzzle = variant(Corridor, **member)()
    admission, legend = rules(puzzle)
    assert f"of Corridor (in {next(iter(member))}), and has no description." in admission
    assert legend == LEGEND
    assert main_rule(Task.of(puzzle)) is None


def test_the_docstring_of_an_overriding_method_is_used():
    class Loose(Rings):
        def can_toggle(self, state, ring):
            """Any ring may move at any time."""
            return True

    assert rules(Loose(3)) == [main_rule(Task.of(Loose(3)))] == ["Any ring may move at any time."]


def test_another_goal_is_pointed_out():
    for puzzle in with_ends(Corridor(), goal=3), variant(Corridor, goal=3)(), Magnetic(1, goal="-/1N/-"):
        assert "replaces any goal" in text(puzzle)
    assert "replaces any goal" not in text(Magnetic(1))


@pytest.mark.parametrize(
    ("hook", "rule", "words"),
    [
        ("can_move", lambda disk, *route: route != ("C", "A"), "No disk may move from C to A."),
        ("can_move", lambda disk, *route: disk != 3 or "B" in route, "Disk 3 may not move between A and C."),
        ("can_move", lambda disk, _, target: disk > 5 or target != "B", "Disks 1 to 5 may not move to B."),
        ("can_move", lambda disk, *_: disk != 6, "Disk 6 may not move at all."),
        ("can_stack", lambda upper, lower: upper < lower + 2, "a higher number (or one that is lower by just 1)."),
        ("can_stack", lambda upper, lower: lower - upper in (1, 3, 5), "a higher number and the opposite parity"),
        ("can_stack", lambda upper, lower: (upper, lower) != (1, 4), "Disk 1 may not go on disk 4."),
        ("can_stack", lambda upper, lower: True, "Any disk may go on any other."),
        ("can_rest", lambda disk, peg: disk != 1 or peg != "B", "Disk 1 may not go on peg B when it is empty."),
        ("can_place", lambda disk, stack: len(stack) != 2 or disk != 1, "changes the rules of Hanoi (in can_place)"),
        ("on_move", lambda disk: {1: 2}.get(disk, disk), "disk 1 becomes disk 2."),
    ],
)
def test_the_rules_of_rods_are_worked_out_from_the_hooks(hook, rule, words):
    described = text(variant(Hanoi, **{hook: staticmethod(rule)})(6))
    assert words in described
    assert "never a larger" not in described


def test_the_hooks_that_a_variant_inherits_are_described_too():
    def anywhere(*_):
        return True

    assert "anywhere above another disk only if" in text(variant(Bottleneck, can_move=anywhere)(4))
    assert 'its "up" changes from N to S or from S to N' in text(variant(Magnetic, can_move=anywhere)(2))
    assert "A holds 3" in text(variant(London, can_move=anywhere)())
    assert "only from" not in text(variant(Hanoi, can_move=anywhere)(2, routes="cyclic"))


def test_hooks_are_not_described_where_successors_may_ignore_them():
    assert len(rules(variant(Hanoi, successors=lambda self, state: [])(2))) == 1


def test_a_hook_that_fails_on_arguments_of_no_game_is_admitted():
    puzzle = variant(Hanoi, can_move=lambda self, disk, source, target: {"A": True, "B": True}[source])(2)
    assert "(in can_move), and has no description" in text(puzzle)


def test_parameters_get_their_values():
    @attrs.frozen
    class Wide(Corridor):
        wind: int = 7

    assert "Here k = 3." in rules(small("topspin n=6 k=3"))
    assert "wind = 7" in text(Wide())


@pytest.mark.parametrize("line", SMALL)
def test_each_family_has_a_short_main_rule_and_no_notes_for_programmers(line):
    puzzle = small(line)
    assert 0 < len(main_rule(Task.of(puzzle))) <= 140
    assert not any(words in text(puzzle) for words in ("overrid", "docstring", "Args", "`", "replaces any goal"))


def test_the_main_rule_is_about_moves():
    assert main_rule(Task.of(Corridor())) == "You may step up to stride cells, but never back. Here stride = 2."
    assert main_rule(Task.of(variant(Grid, __doc__="My first puzzle.")())) is None


def test_a_docstring_that_quotes_replaced_data_is_not_inherited():
    class Small(pk.Puzzle):
        """Fill the jugs of 3 and five litres."""

        SIZES = (3, 5)
        start = property(lambda self: (0,) * len(self.SIZES))
        goal = property(lambda self: self.SIZES)

        def successors(self, state):
            return [(jug, (*state[:jug], size, *state[jug + 1 :])) for jug, size in enumerate(self.SIZES)]

    class Large(Small):
        SIZES = (3, 9)

    assert "five litres" in " ".join(rules_in_words(Task.of(Small())))
    assert "five litres" not in " ".join(rules_in_words(Task.of(Large())))
