"""A JSON list that is read item by item gives what Python's `json` gives for the whole list."""

import io
import json
import tracemalloc
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

import puzzlekit as pk
from puzzlekit.puzzles import Hanoi
from puzzlekit.support import json_lists
from puzzlekit.support.json_lists import DamagedList, list_items

AWKWARD_PARTS = ["NaN", "-Infinity", '"', "\\", ",", "]", " ", "\n", "é", "\ud83d", "\U0001f600"]
TEXTS = st.lists(st.sampled_from(AWKWARD_PARTS)).map("".join)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**40), 10**40) | st.floats() | TEXTS,
    lambda values: st.lists(values) | st.dictionaries(TEXTS, values),
    max_leaves=10,
)


def items_of(text):
    return list(list_items(io.StringIO(text.removeprefix("["))))


@given(st.lists(VALUES), st.integers(1, 40), st.sampled_from([None, 1]), st.booleans())
def test_items_are_those_of_pythons_json_wherever_the_pieces_end(values, piece, indent, only_ascii):
    text = json.dumps(values, indent=indent, ensure_ascii=only_ascii)
    with patch.object(json_lists, "_PIECE", piece):
        assert repr(items_of(text)) == repr(json.loads(text, parse_constant=lambda _: None))


@pytest.mark.parametrize("ending", ["]", ",\n]", "]\n```\nThe end.", '] "an open quote', "] 2 rows"])
def test_a_comma_may_end_the_list_and_prose_may_follow(ending):
    assert items_of('[{"a": NaN}, "NaN,]"' + ending) == [{"a": None}, "NaN,]"]


@pytest.mark.parametrize(
    "text", ["[1, 2", '[1, "a', '[{"a": ', "[1 2]", '["a\nb"]', '["\\q"]', "[1] [2]", "[" * 100_000], ids=range(8)
)
def test_a_damaged_list_is_refused(text):
    with pytest.raises(DamagedList):
        items_of(text)


def test_the_error_names_the_damaged_row(tmp_path):
    row = json.dumps({"puzzle": "hanoi", "params": {"n": 1}, "answer": "A>C"})
    (tmp_path / "rows.json").write_text(f"[{row}, {row}, {row[:-3]}")
    with pytest.raises(pk.UsageError, match=r"not valid JSON: Incomplete string lexeme, in row 3\."):
        pk.grade(tmp_path / "rows.json")


@pytest.mark.parametrize("item", ["a, " * 3000, {"reply": "a, " * 3000}], ids=["strings", "objects"])
@pytest.mark.long
def test_memory_stays_flat_although_nearly_every_read_ends_inside_a_string(item):
    stream = io.StringIO(json.dumps([item] * 2000).removeprefix("["))
    items_of("[]")  # imports ijson
    tracemalloc.start()
    count = sum(1 for _ in list_items(stream))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 2000
    assert peak < 2 << 20  # the text has 18 MB


@pytest.mark.parametrize(
    ("moves", "code"),
    [
        ('["Move disk 1 from A to C"], "truncated": false}', "optimal"),
        ('["Move disk 1 from A to B", "B', "cut_off"),
        ("[1]}", "cut_off"),
    ],
)
def test_the_json_of_solve_is_read_whatever_precedes_its_moves(moves, code):
    text = f'{{"status": "solved", "states": {"9" * 5000}, "seconds": NaN, "moves": {moves}'
    assert pk.verify(Hanoi(1), text, engine="python").code == code
