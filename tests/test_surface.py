"""The record of the public surface holds what the manual shows, no more and no less, and all of it still works."""

import re
import sys
from functools import cache

import pytest

import puzzlekit
from puzzlekit.puzzles import Hanoi

import surface
from helpers import ROOT

# Finding the outputs runs every command.
each_part = pytest.mark.parametrize(
    "part", [pytest.param(part, marks=pytest.mark.long) if part == "outputs" else part for part in surface.PARTS]
)


@cache
def offered(part):
    digits = sys.get_int_max_str_digits()  # the command line lifts this limit
    try:
        return surface.PARTS[part]()
    finally:
        sys.set_int_max_str_digits(digits)


@each_part
def test_nothing_that_is_recorded_has_gone(part):
    assert surface.breaks(surface.recorded(part), offered(part)) == []


@each_part
def test_all_that_the_manual_shows_is_recorded(part):
    unrecorded = surface.shown(offered(part)) - surface.recorded(part)
    assert not unrecorded, "Record these with: python tests/surface.py"


@each_part
def test_all_that_is_recorded_is_in_the_manual(part):
    unshown = surface.recorded(part) - surface.shown(offered(part))
    assert not unshown, "Show these in the manual again, or delete them from the record and say so in CHANGELOG.md"


def test_the_json_of_every_command_is_recorded():
    commands = {command for command, _ in offered("flags")}
    assert {line.split()[0] for line, _ in surface.recorded("outputs")} == commands


@pytest.mark.long
def test_each_row_of_the_table_of_commands_has_real_flags_and_keys():
    text = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+)(.*?) \| .* \| (.*) \|$", text, re.MULTILINE)
    assert {command for command, _, _ in rows} == {command for command, _ in offered("flags")}
    printed = {(line.split()[0], key) for line, key in offered("outputs")}
    for command, usage, keys in rows:
        assert {(command, flag) for flag in re.findall(r"(?<!\w)--?[a-z][a-z-]*", usage)} <= offered("flags").keys()
        assert {(command, key) for key in re.findall(r"`(\w+)`", keys)} <= printed


def test_a_member_that_goes_is_a_break(monkeypatch):
    monkeypatch.delattr(puzzlekit.Distances, "histogram")
    assert ("puzzlekit.Distances", "histogram") in surface.breaks(surface.recorded("names"), surface.names())


def test_a_new_required_parameter_is_a_break(monkeypatch):
    monkeypatch.setattr(Hanoi, "move_at", lambda self, k, peg: None)
    broken = surface.breaks(surface.recorded("names"), surface.names())
    assert broken == [("puzzlekit.puzzles.Hanoi.move_at()", "peg: position 2, required")]


def test_a_member_that_the_manual_does_not_show_is_not_pinned(monkeypatch):
    monkeypatch.setattr(puzzlekit.Distances, "an_internal_helper", lambda self: None, raising=False)
    assert surface.names()["puzzlekit.Distances", "an_internal_helper"] is False
