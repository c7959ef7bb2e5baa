"""`explore --checkpoint`."""

import json
import os
import pickle
import shutil
import subprocess
import sys
import time
from unittest.mock import patch

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import puzzlekit as pk
from puzzlekit.cli.loading import load_puzzle
from puzzlekit.puzzles import Hanoi, Pancake
from puzzlekit.search.python.saving import ResumablePythonSearch
from puzzlekit.storage import checkpoint
from puzzlekit.support.breadth_first import BreadthFirst

from helpers import ROOT, command, dying_after, pinned, reference
from strategies import hanois, symmetric_puzzles, token_puzzles

STORED = {"dense": Hanoi(4, 4), "sparse": Hanoi(4, 4), "ranked": Pancake(6), "python": Hanoi(4, 4)}


@pytest.mark.long
@pytest.mark.parametrize("form", ["python", "paged", "sparse", "ranked"])
@settings(max_examples=20)
@given(puzzle=hanois() | token_puzzles() | symmetric_puzzles(), saves=st.integers(1, 3))
def test_a_search_that_is_interrupted_again_and_again_matches_networkx(form, puzzle, saves, tmp_path_factory):
    options = {"checkpoint": tmp_path_factory.mktemp("saves")}
    with pinned(form) as options["engine"]:
        for _ in range(3):
            with dying_after(saves):
                pk.explore(puzzle, **options)
        found = pk.explore(puzzle, **options)
    assert found.layers == list(map(len, nx.bfs_layers(reference(puzzle)[0], [puzzle.start])))
    assert (found.status, found.states) == ("complete", sum(found.layers))
    assert "from a checkpoint" in found.notes[0]


@pytest.mark.long
def test_it_resumes_after_kill_9(cli, tmp_path):
    line = f"explore hanoi n=15 pegs=4 --algorithm bfs --checkpoint {tmp_path}"
    with subprocess.Popen(command(*line.split())) as exploring:
        while not (tmp_path / "checkpoint").exists():
            assert exploring.poll() is None
            time.sleep(0.01)
        exploring.kill()
    (tmp_path / ".writing-left").mkdir()
    found, again = cli(line, "--json").json, cli(line, "--json").json
    assert (found["states"], found["radius"], max(found["layers"])) == (4**15, 130, 48_286_104)  # Korf, 2004
    assert 0 < int(found["notes"][0].split()[-1][:-1]) < 130
    assert (again["layers"], os.listdir(tmp_path)) == (found["layers"], ["checkpoint"])


def test_what_does_not_fit_is_refused_untouched(tmp_path):
    with dying_after(2):
        pk.explore(Hanoi(4), engine="compiled", checkpoint=tmp_path)
    whole = (file := tmp_path / "checkpoint").read_bytes()
    for content, puzzle, cause in [
        (whole, Hanoi(4, routes="cyclic"), "another puzzle"),
        (whole[:-40] + b"\xff" + whole[-39:], Hanoi(4), "damaged"),
        (whole[:-1], Hanoi(4), "damaged"),
        (whole.replace(b'"version": 3', b'"version": 4'), Hanoi(4), "newer"),
        (b"my notes", Hanoi(4), "not a checkpoint"),
    ]:
        file.write_bytes(content)
        with pytest.raises(pk.UsageError, match=cause):
            pk.explore(puzzle, checkpoint=tmp_path)
        assert file.read_bytes() == content
    with pytest.raises(pk.UsageError, match="Cannot keep a checkpoint"):
        pk.explore(Hanoi(4), checkpoint=file)


def test_a_checkpoint_cannot_call_a_function():
    data = pickle.dumps((os.getcwd, ()))
    with pytest.raises(pk.UsageError, match="not a class of states"):
        ResumablePythonSearch(BreadthFirst([], list), None, print).restore(
            {"bytes": len(data)}, lambda buffer: buffer.__setitem__(slice(None), data)
        )


@pytest.mark.parametrize("form", STORED)
def test_checkpoints_of_version_1_still_resume(form, tmp_path):
    shutil.copy(ROOT / f"tests/stored/{form}.v1.checkpoint", file := tmp_path / "checkpoint")
    assert json.loads(file.read_bytes().partition(b"\n")[0])["form"] == form
    with patch.object(checkpoint.Checkpoint, "drive", autospec=True, side_effect=checkpoint.Checkpoint.drive) as drive:
        assert pk.explore(STORED[form], checkpoint=tmp_path).layers == pk.explore(STORED[form]).layers
    assert [call.kwargs.get("form") or call.args[2] for call in drive.call_args_list] == [form]


@pytest.mark.parametrize(
    ("folder", "name", "parameters"),
    [
        ("dense", "hanoi", ["n=4", "pegs=4"]),
        ("dials", f"{ROOT}/tests/stored/first-tracer/dials.py:Dials", []),
        ("python", f"{ROOT}/tests/stored/0.3.0/authored.py:Namer", []),
        pytest.param("own-code", f"{ROOT}/tests/stored/mixed_states.py:Mixed", [], marks=pytest.mark.long),
        pytest.param("converted", f"{ROOT}/tests/stored/converted_states.py:Flips", [], marks=pytest.mark.long),
    ],
    ids=["dense", "dials", "python", "own-code", "converted"],
)
def test_checkpoints_of_version_3_still_resume(folder, name, parameters, tmp_path):
    if folder in ("python", "own-code", "converted") and sys.version_info[:2] != (3, 11):
        pytest.skip("It holds a hash of Python 3.11's bytecode.")
    shutil.copytree(ROOT / "tests/stored/checkpoint-3" / folder, tmp_path, dirs_exist_ok=True)
    puzzle = load_puzzle(name, parameters)
    found = pk.explore(puzzle, checkpoint=tmp_path)
    assert (found.layers, found.notes) == (pk.explore(puzzle).layers, ("It went on from a checkpoint at depth 4.",))
