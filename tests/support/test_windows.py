"""What differs on Windows and on Macs, simulated. `test_wine.py` runs a real Python for Windows."""

import errno
import io
import subprocess
import sys

import pytest

import puzzlekit as pk
from puzzlekit.cli import main
from puzzlekit.cli.loading import load_class
from puzzlekit.experiments import guard
from puzzlekit.puzzles import Hanoi

from helpers import TROUBLE

ARROWS = """
import puzzlekit
class Arrows(puzzlekit.Puzzle):
    start, goal = 0, 1
    def successors(self, state):
        yield "\\N{RIGHTWARDS ARROW}", 1
"""


@pytest.fixture
def redirected(cli, monkeypatch):
    """Runs a command with its output redirected to a binary file, through the text stream that Windows would use."""

    def run(target, *words):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", stream := io.TextIOWrapper(target, encoding="cp1252", newline="\r\n"))
            status = main(list(map(str, words)))
        return status, stream.detach()

    return run


def test_redirected_moves_read_back(redirected, cli, tmp_path):
    (tmp_path / "arrows.py").write_text(ARROWS)
    printed = redirected(io.BytesIO(), "solve", tmp_path / "arrows.py")[1].getvalue()
    assert printed == "\N{RIGHTWARDS ARROW}\n".encode()
    (tmp_path / "moves").write_bytes(printed)
    assert cli("verify", tmp_path / "arrows.py", "--moves", tmp_path / "moves").status == 0


def test_no_row_of_csv_ends_in_two_carriage_returns(redirected):
    printed = redirected(io.BytesIO(), "sweep", "hanoi", "n=1", "--format=csv")[1].getvalue()
    assert (printed.count(b"\n"), b"\r\r" in printed) == (2, False)
    assert "\r" not in pk.table(pk.sweep("hanoi", n=1), format="csv")


def test_a_closed_pipe_ends_quietly_but_a_puzzles_own_error_does_not(redirected, cli, capsys, tmp_path):
    class ClosedPipe(io.FileIO):
        broken = True

        def write(self, data):
            if ClosedPipe.broken:
                ClosedPipe.broken = False
                raise OSError(errno.EINVAL, "Invalid argument")
            return len(data)

    with ClosedPipe(tmp_path / "pipe", "w") as pipe:
        assert redirected(pipe, "solve", "hanoi", "n=30")[0] == 0
    assert capsys.readouterr().err == ""
    (tmp_path / "mine.py").write_text(ARROWS.replace("yield", "raise OSError(22, 'Invalid argument')  #"))
    assert cli("solve", tmp_path / "mine.py").status == 2


@pytest.mark.skipif(sys.platform == "win32", reason="there it needs no simulation")
def test_the_guard_watches_the_worker_behind_a_launcher(tmp_path, monkeypatch):
    (launcher := tmp_path / "launcher").write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\nexit $?\n')
    launcher.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(launcher))
    row = pk.sweep(load_class(TROUBLE), n=2, how="hoards", max_memory="50M", max_seconds=20).rows[0]
    assert (row["limit"], "was stopped" in row["error"]) == ("memory", True)


def test_a_worker_gets_a_process_group_of_its_own(monkeypatch):
    monkeypatch.setattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 512, raising=False)
    assert guard._apart_from_the_terminal() == {"creationflags": 512}


SYSTEM_FILES = [".DS_Store", "._puzzlekit-search", "._0123456789abcdef.layer", "Thumbs.db", "Desktop.ini", ".directory"]


def litter(folder):
    folder.mkdir(exist_ok=True)
    for name in SYSTEM_FILES:
        (folder / name).write_bytes(b"\0\5\26\7")


def test_a_folder_with_a_file_managers_files_is_accepted_and_they_are_left_alone(tmp_path):
    litter(tmp_path)
    assert pk.explore(Hanoi(4), disk=tmp_path, max_depth=3).limit == "depth"
    assert pk.explore(Hanoi(4), disk=tmp_path).states == 81
    assert all((tmp_path / name).exists() for name in SYSTEM_FILES)


@pytest.mark.parametrize("name", ["notes.txt", ".git", "Thumbs.db.txt"])
def test_a_folder_that_also_holds_a_users_file_is_refused(name, tmp_path):
    litter(tmp_path)
    (tmp_path / name).touch()
    with pytest.raises(pk.UsageError, match=f"holds other files, such as '{name}'"):
        pk.explore(Hanoi(4), disk=tmp_path)
