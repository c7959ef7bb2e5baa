"""How the text of a setting becomes an argument of the constructor."""

from typing import NamedTuple

import attrs
import pytest

import puzzlekit as pk
from puzzlekit.puzzles import registry


class Cell(NamedTuple):
    row: int
    column: int


def argument(text, default, name="items", **field):
    family = attrs.make_class("Made", {name: attrs.field(default=default, **field)}, bases=(pk.Puzzle,))
    return getattr(family(**registry.arguments_for(family, {name: text})), name)


@pytest.mark.parametrize("name", ["items", "start"])
@pytest.mark.parametrize(
    ("default", "text", "expected"),
    [
        *(((3, 1), text, (2, -5)) for text in ("2,-5", "2, -5", "2+-5", "(2,-5)", "[2, -5]", "2,-5,")),
        ((3, 1), "2", (2,)),
        ((3, 1), "", ()),
        ([3, 1], "2,5", [2, 5]),
        (frozenset([3]), "{2}", frozenset([2])),
        ((0.5,), "1.5+2", (1.5, 2.0)),
        (("a",), "1+b", ("1", "b")),
        ((1, "_", None), "_,2,None", ("_", 2, None)),
        (Cell(0, 0), "1,2", Cell(1, 2)),
        *((((0, 0),), text, ((1, 2), (3, 4))) for text in ("1,2+3,4", "(1,2),(3,4)", "[[1,2],[3,4]]")),
        (((0, 0),), "1,2", ((1, 2),)),
        ((), "1,2", (1, 2)),
        ((), "[[1, 2], 'a']", ((1, 2), "a")),
    ],
)
def test_a_list_has_items_like_those_of_its_default(default, text, expected, name):
    assert repr(argument(text, default, name)) == repr(expected)


@pytest.mark.parametrize(
    "field", [{"type": tuple}, {"type": tuple[int, ...]}, {"type": tuple[int, int] | None}, {"converter": tuple}]
)
@pytest.mark.parametrize("text", ["2,15", "2+15"])
def test_commas_serve_with_an_annotation_or_a_converter(field, text):
    assert argument(text, (3, 1), **field) == (2, 15)


def test_commas_separate_words_only_in_a_start_or_goal():
    assert argument("a,b", ("c",)) == ("a,b",)
    assert argument("a,b", ("c",), "goal") == ("a", "b")


def test_a_converter_still_takes_the_letters_of_a_word():
    assert argument("ab", ("c",), converter=tuple) == ("a", "b")


@pytest.mark.parametrize(
    ("default", "text"), [((3, 1), "2 5"), ((3, 1), "2,x"), ((3, 1), "1.5+2"), ([3], "(2,5"), (((0, 0),), "(1,2)")]
)
def test_any_other_item_is_refused(default, text):
    with pytest.raises(pk.UsageError, match="items must be a list in which each item is"):
        argument(text, default)


class Flips(pk.Puzzle):
    def __init__(self, start=(3, 1, 2)):
        self.start, self.goal = start, tuple(sorted(start))

    def successors(self, stack):
        return [(count, stack[:count][::-1] + stack[count:]) for count in range(2, len(stack) + 1)]


def test_a_start_with_commas_reaches_the_constructor_as_numbers(cli):
    assert cli("distance", f"{__file__}:Flips", "start=2,5,3,1,4").out == "5\n"


class FlipsTo(Flips):
    def __init__(self, goal=None):
        self.start, self.goal = (3, 1, 2), goal or (1, 2, 3)


def test_a_goal_whose_default_is_none_is_read_as_a_state():
    assert registry.build(FlipsTo, {"goal": "2,1,3"}).goal == (2, 1, 3)
    with pytest.raises(pk.UsageError, match="is no state"):
        registry.build(FlipsTo, {"goal": "sorted"})
