"""No output replaces an input."""

import os
import subprocess

import attrs
import pytest

import puzzlekit as pk
from puzzlekit.puzzles import Hanoi

from helpers import Arcs, command

MINE = """
import attrs, helper
from puzzlekit.puzzles import Hanoi

@attrs.frozen
class Mine(Hanoi):
    level: str = ""
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"mine.py": MINE, "helper.py": "", "moves.html": "A>C", "level.json": "[]", "t-problem.pddl": "level"}
    for name, text in (files | {"answers.jsonl": '{"puzzle": "hanoi", "answer": ""}'}).items():
        (tmp_path / name).write_text(text)
    (tmp_path / "link.json").symlink_to("mine.py")
    os.link("moves.html", "same.html")
    return tmp_path


@pytest.mark.parametrize(
    "line",
    [
        "distance mine.py n=1 --certificate mine.py",
        "distance mine.py n=1 --certificate helper.py",
        "prove mine.py --certificate ./mine.py",
        "export mine.py n=1 -o link.json",
        "export mine.py n=1 level=level.json -o level.json",
        "export mine.py n=1 level=t-problem.pddl -o t.pddl",
        "prove mine.py level=level.json --certificate level.json",
        "sample mine.py n=1 level=level.json --distance 1 -o level.json",
        "sweep mine.py n=1 --format csv -o mine.py",
        "sweep mine.py n=1 --store helper.py",
        "sweep hanoi n=1 --store runs.csv -o runs.csv",
        "sweep hanoi n=1 --format csv -o both.png --plot both.png",
        "show hanoi n=1 --moves moves.html -o same.html",
        "grade answers.jsonl -o answers.jsonl",
    ],
)
def test_a_command_refuses_to_write_over_what_it_reads(line, folder, cli):
    def contents():
        return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}

    before, outcome = contents(), cli(line)
    assert (outcome.status, "Write to another file" in outcome.err, contents()) == (2, True, before)


def test_a_command_refuses_to_write_over_its_standard_input(folder):
    with open("moves.html") as moves:
        done = subprocess.run(command("show", "hanoi", "n=1", "--moves=-", "-o", "moves.html"), stdin=moves)
    assert (done.returncode, (folder / "moves.html").read_text()) == (2, "A>C")


def test_a_function_refuses_to_write_over_what_it_reads(folder):
    levelled = attrs.make_class("Levelled", {"level": attrs.field(kw_only=True)}, bases=(Arcs,), frozen=True)
    for call in (
        lambda: pk.distance(Hanoi(1), certificate="mine.py"),
        lambda: pk.show(Hanoi(1), moves=folder / "moves.html", output="moves.html"),
        lambda: pk.export(levelled((), level=folder / "level.json"), output="level.json"),
    ):
        with pytest.raises(pk.UsageError, match="Write to another file"):
            call()


def test_an_earlier_output_is_replaced(folder, cli):
    assert [cli("distance mine.py n=1 --certificate level.json").status for _ in range(2)] == [0, 0]
