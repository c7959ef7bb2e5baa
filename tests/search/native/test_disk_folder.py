"""The folder of a search on disk: what may happen to it, and whose it is."""

import errno
import json
import os
import random
import re
import resource
import shutil
import subprocess
import sys
import time
from hashlib import sha256
from unittest.mock import patch

import pytest

import puzzlekit as pk
from puzzlekit.api.session import Session
from puzzlekit.cli.loading import load_puzzle
from puzzlekit.cli.output import Terminal
from puzzlekit.puzzles import Hanoi, Pancake
from puzzlekit.search.native.external import runs
from puzzlekit.search.native.external.claiming import FolderClaim
from puzzlekit.search.native.external.folder import MANIFEST

from helpers import ROOT, Endless, command, run, tiny_segments

ZOO = ROOT / "benchmarks" / "zoo"
STORED = {
    "dense": ("hanoi", ["n=6", "pegs=4"]),
    "sparse": ("pancake", ["n=6"]),
    "own-code": (f"{ROOT}/tests/stored/mixed_states.py:Mixed", []),
}


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def layer_files(folder):
    return sorted(folder.glob("*.layer"))


@pytest.fixture
def halfway(tmp_path):
    with tiny_segments():
        assert pk.explore(Pancake(6), disk=tmp_path, max_depth=4).limit == "depth"
    return tmp_path


def test_every_damaged_or_missing_file_is_detected(halfway, tmp_path_factory):
    whole, chance = contents(halfway), random.Random(0)
    victims = [MANIFEST, *(file.name for file in layer_files(halfway))]
    assert len(victims) > 2
    for name in victims:
        data, at = whole[name], chance.randrange(len(whole[name]))
        flipped = data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]
        for content in None, b"", data[:-1], data + b"\0", flipped, bytes(len(data)):
            folder = shutil.copytree(halfway, tmp_path_factory.mktemp("copy"), dirs_exist_ok=True)
            (folder / name).unlink() if content is None else (folder / name).write_bytes(content)
            with pytest.raises(pk.UsageError, match=f"{name} is {'missing' if content is None else 'damaged'}"):
                pk.explore(Pancake(6), disk=folder)
    (folder / name).write_bytes(data)
    assert pk.explore(Pancake(6), disk=folder).layers == pk.explore(Pancake(6)).layers


def test_a_file_that_goes_during_the_search_is_detected(tmp_path):
    real, reads = runs.RunFiles.read, iter(range(20))

    def read(files, run, start, end):
        if next(reads, None) is None:
            (tmp_path / run.name).unlink()
        return real(files, run, start, end)

    with patch.object(runs.RunFiles, "read", read), pytest.raises(pk.UsageError, match="is missing"):
        pk.explore(Pancake(6), disk=tmp_path)


def test_the_folder_of_another_search_is_refused_untouched(halfway):
    before = contents(halfway)
    for verb, puzzle, cause in (pk.explore, Pancake(7), "another puzzle"), (pk.distance, Pancake(6), "by explore"):
        with pytest.raises(pk.UsageError, match=cause):
            verb(puzzle, disk=halfway)
    assert contents(halfway) == before
    line = json.dumps(json.loads(before[MANIFEST].splitlines()[0]) | {"version": 3}).encode()
    (halfway / MANIFEST).write_bytes(line + b"\n" + sha256(line).hexdigest().encode())
    with pytest.raises(pk.UsageError, match="newer"):
        pk.explore(Pancake(6), disk=halfway)


def test_a_folder_with_other_files_is_refused_untouched(cli, tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    outcome = cli("explore hanoi n=3 --disk", tmp_path)
    assert (outcome.status, "thesis.tex" in outcome.err, contents(tmp_path)) == (2, True, {"thesis.tex": b"mine"})
    outcome = cli("explore hanoi n=3 --disk", tmp_path / "thesis.tex")
    assert (outcome.status, "Cannot keep a search" in outcome.err) == (2, True)


def test_a_finished_search_keeps_its_answer_and_no_layers(halfway):
    (halfway / "log.txt").write_text("mine")
    found, again = (pk.explore(Pancake(6), disk=halfway) for _ in range(2))
    assert (found.layers, found.expanded, layer_files(halfway)) == (again.layers, again.expanded, [])
    assert (again.states, "at depth 4" in found.notes[0], (halfway / "log.txt").read_text()) == (720, True, "mine")


def test_only_the_layers_still_needed_are_kept(tmp_path):
    found = pk.explore(Hanoi(6), disk=tmp_path, max_depth=50)
    assert (found.radius, len(layer_files(tmp_path))) == (50, 3)


def test_a_second_search_on_a_busy_folder_is_refused(tmp_path):
    refusals = []

    def intrude(progress):
        if progress.states and not refusals:
            refusals.append(run("explore", "hanoi", "n=12", "--disk", tmp_path))

    with patch("puzzlekit.support.limits.budget._REPORT_SECONDS", 0):
        found = pk.explore(Hanoi(12), disk=tmp_path, max_depth=300, progress=intrude)
    assert (refusals[0].returncode, "Another search is using" in refusals[0].stderr) == (2, True)
    assert found.layers == pk.explore(Hanoi(12), max_depth=300).layers


@pytest.mark.parametrize("writer", ["puzzlekit.search.native.external.runs.Writer._append", "os.fsync"])
def test_a_full_disk_stops_it_resumably(writer, cli, halfway):
    before = layer_files(halfway)
    with patch(writer, side_effect=OSError(errno.ENOSPC, "No space left on device")):
        outcome = cli("explore pancake n=6 --json --disk", halfway)
    assert (outcome.status, outcome.json["limit"], "no room left" in outcome.err) == (3, "disk", True)
    assert layer_files(halfway) == before
    assert cli("explore pancake n=6 --json --disk", halfway).json["layers"] == pk.explore(Pancake(6)).layers


@pytest.mark.long
def test_a_write_that_the_system_cuts_short_is_never_read(tmp_path):
    words = "explore", "pancake", "n=10", "--json", "--disk", tmp_path
    cramped = run(*words, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)))
    assert (cramped.returncode, json.loads(cramped.stdout)["limit"]) == (3, "disk")
    assert json.loads(run(*words).stdout)["layers"] == pk.explore(Pancake(10)).layers


@pytest.mark.long
@pytest.mark.parametrize(
    "line",
    [
        "explore hanoi n=14 pegs=4 --algorithm bfs",
        "solve pancake start=2,4,6,8,10,1,3,5,7,9 --algorithm bfs",
        f"explore {ZOO}/hanoi_stacks.py:Stacks n=13 --max-depth 3000",
    ],
)
def test_it_goes_on_after_kill_9_at_any_moment(line, cli, tmp_path):
    chance, words, kills = random.Random(0), [*line.split(), "--json", "--disk", tmp_path], 0
    for _ in range(4):
        saved = (tmp_path / MANIFEST).read_bytes() if kills else b""
        with subprocess.Popen(command(*words), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as search:
            while search.poll() is None and not (layer_files(tmp_path) and (tmp_path / MANIFEST).read_bytes() != saved):
                time.sleep(0.01)
            time.sleep(chance.uniform(0, 0.25))
            search.kill()
        kills += search.returncode == -9
    found, expected = cli("", *words).json, cli(line, "--json").json
    assert kills >= 2
    assert "went on" in found["notes"][0]
    assert [found.get(key) for key in ("layers", "length")] == [expected.get(key) for key in ("layers", "length")]


@pytest.mark.long
def test_memory_stays_under_a_limit_that_stops_a_search_in_memory(tmp_path):
    words = "explore", "sliding", "n=5", "--max-depth", "20", "--max-memory", "110M", "--json"
    in_memory, on_disk = (json.loads(run(*words, *more).stdout) for more in ((), ("--disk", tmp_path)))
    assert (in_memory["limit"], "--disk DIR" in in_memory["notes"][-1]) == ("memory", True)
    assert (on_disk["limit"], on_disk["layers"][: len(in_memory["layers"])]) == ("depth", in_memory["layers"])
    assert 0 < on_disk["memory"] < 110 << 20


def test_a_folder_that_another_puzzle_takes_just_before_the_lock_is_refused(tmp_path):
    late = FolderClaim(Session(Pancake(5)).job, "layers", tmp_path)
    pk.explore(Pancake(6), disk=tmp_path, max_depth=2)
    before = contents(tmp_path)
    with pytest.raises(pk.UsageError, match="Another search is using"), late.held():
        pass
    assert contents(tmp_path) == before


def test_a_time_limit_holds_and_progress_has_the_rate_and_the_disk(tmp_path, capsys):
    pk.explore(Endless(), disk=tmp_path / "warm", max_depth=1)
    heard = []
    found = pk.distance(Hanoi(30), disk=tmp_path / "deep", max_seconds=1.5, progress=heard.append)
    assert (found.limit, found.lower_bound > 2, found.seconds < 3) == ("seconds", True, True)
    terminal = Terminal()
    terminal.interactive = True
    terminal(heard[-1])
    assert re.search(r"depth [\d,]+, [\d,]+ states, [1-9][\d,]* a second, 0 MiB on disk", capsys.readouterr().err)
    terminal.clear()
    assert heard[-1].disk > 0


def test_a_puzzle_that_could_change_unseen_is_never_resumed(tmp_path):
    class Outside(Endless):
        start = property(lambda self: int(os.environ.get("PUZZLEKIT_TEST_START", 0)))

    for _ in range(2):
        found = pk.explore(Outside(), disk=tmp_path, max_depth=5)
        assert (found.layers, ["must begin again" in note for note in found.notes]) == ([1] * 6, [True])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("distance hanoi n=3 --cluster tcp://127.0.0.1:1", "needs --disk"),
        ("distance hanoi n=3 --engine python --disk DIR", "cannot search on disk"),
        ("distance hanoi n=3 --algorithm astar --disk DIR", "not astar"),
        ("solve hanoi n=3 --quick --disk DIR", "in memory"),
        ("explore hanoi n=3 --checkpoint DIR --disk DIR", "is its checkpoint"),
    ],
)
def test_options_that_do_not_go_with_it_are_refused(line, cause, cli, tmp_path):
    outcome = cli(line.replace("DIR", str(tmp_path / "new")))
    assert (outcome.status, cause in outcome.err, os.listdir(tmp_path)) == (2, True, [])


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("form", STORED)
def test_folders_of_each_version_still_go_on(form, version, tmp_path):
    shutil.copytree(ROOT / f"tests/stored/disk-{version}/{form}", tmp_path, dirs_exist_ok=True)
    if form == "own-code" and sys.version_info[:2] != (3, 11):
        pytest.skip("It holds a hash of Python 3.11's bytecode.")
    found = pk.explore(puzzle := load_puzzle(*STORED[form]), disk=tmp_path)
    assert (found.layers, "at depth 4" in found.notes[0]) == (pk.explore(puzzle).layers, True)
    assert not any("began again" in line for line in found.explanation)
