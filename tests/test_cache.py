"""Stored pattern databases: their reuse, their damage, their limit, and the `cache` command."""

import os
import shutil

import pytest

import puzzlekit as pk
from puzzlekit.engines.compiled.deepening import library
from puzzlekit.puzzles import Hanoi, Sliding, Topspin

from helpers import ROOT

HARD = Sliding(start="8 6 7/2 5 4/3 _ 1")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PUZZLEKIT_CACHE", str(tmp_path))
    monkeypatch.setattr("puzzlekit.engines.pattern_files.LEAST_STORED", 0)
    monkeypatch.setattr("puzzlekit.engines.compiled.deepening.plans.FIRST_ENTRIES", 1)
    monkeypatch.setattr(library, "LEAST_WORK", float("inf"))
    yield tmp_path / "patterns"
    library.forget()


def searched(puzzle, *, afresh=True):
    if afresh:
        library.forget()
    found = pk.distance(puzzle, algorithm="idastar")
    return found.distance, next(line for line in found.explanation if "pattern database" in line)


def largest(folder):
    return max(folder.iterdir(), key=lambda file: file.stat().st_size)


@pytest.mark.parametrize("puzzle", [HARD, Topspin(8)], ids=["sliding", "turning"])
def test_damage_anywhere_is_found_and_mended(puzzle, folder):
    minimum = pk.distance(puzzle, algorithm="bidirectional").distance
    pk.cache(puzzle, build=20_000)
    whole, file = largest(folder).read_bytes(), largest(folder)
    assert searched(puzzle)[0] == minimum
    assert "damaged" not in searched(puzzle)[1]
    blocks = len(whole) // 4104
    spoilt = [
        b"\x63" * 4096 * blocks + whole[4096 * blocks :],
        bytes(len(whole)),
        whole[: -8 * blocks] + bytes(8 * blocks),
    ]
    for damaged in *spoilt, b"", whole[:-1], whole + b"x":
        file.unlink()
        file.write_bytes(damaged)
        distance, line = searched(puzzle)
        assert (distance, "damaged" in line, file.read_bytes() == whole) == (minimum, damaged in spoilt, True)


def test_one_wrong_byte_that_only_the_search_comes_to_is_found(folder):
    pk.cache(HARD, build=20_000)
    file, found = largest(folder), 0
    whole = file.read_bytes()
    for at in range(5, len(whole) // 4104 * 4096, 4096):
        file.unlink()
        file.write_bytes(whole[:at] + bytes([whole[at] ^ 32]) + whole[at + 1 :])
        distance, line = searched(HARD)
        assert distance == 31
        found += "damaged" in line
    assert found == len(whole) // 4104 > 2


def test_a_file_cannot_pass_for_another_nor_change_between_calls(folder, monkeypatch):
    pk.cache(HARD, build=10_000)
    one, other = sorted(folder.iterdir(), key=lambda file: file.stat().st_size)[-2:][::-1]
    assert "damaged" not in searched(HARD)[1]
    with one.open("r+b") as file:
        file.write(other.read_bytes())
    os.utime(one, (0, 0))
    distance, line = searched(HARD, afresh=False)
    assert (distance, "damaged" in line) == (31, True)


def test_a_copy_in_memory_is_checked_whole(folder, monkeypatch):
    pk.cache(HARD, build=20_000)
    (file := largest(folder)).write_bytes(file.read_bytes()[:-1] + b"!")
    monkeypatch.setattr(library, "LEAST_WORK", 0)
    monkeypatch.setattr(library, "_COPIED_BYTE", -1)
    distance, line = searched(HARD)
    assert (distance, "damaged" in line) == (31, True)


def test_tables_serve_other_starts_but_no_other_goal(folder):
    pk.cache(HARD, build="1M")
    assert "over 8 pieces" in searched(Sliding(start="1 2 3/4 5 6/_ 7 8"))[1]
    distance, line = searched(Sliding(start="8 6 7/2 5 4/3 _ 1", goal="8 6 7/2 5 4/3 1 _"))
    assert (distance, "over 8 pieces" in line) == (1, False)


def test_a_folder_that_cannot_be_written_costs_only_time(folder, monkeypatch):
    folder.write_text("a file")
    result = pk.cache(HARD, build=20_000)
    assert "could not be stored" in result.notes[0]
    assert "Ready" not in str(result)
    assert searched(HARD)[0] == 31


@pytest.mark.parametrize(
    ("limit", "least_stored", "reason"),
    [
        ("0", 0, "2 of 2 tables could not be stored"),
        ("5K", 0, "1 of 2 tables could not be stored"),
        ("1G", 100_000, "Nothing was stored"),
    ],
)
def test_tables_that_are_not_on_the_disk_are_not_called_ready(limit, least_stored, reason, cli, folder, monkeypatch):
    monkeypatch.setenv("PUZZLEKIT_CACHE_LIMIT", limit)
    monkeypatch.setattr("puzzlekit.engines.pattern_files.LEAST_STORED", least_stored)
    outcome = cli("cache sliding --build 10K")
    assert "Ready" not in outcome.out
    assert reason in outcome.err
    assert cli("cache sliding --build 10K --json").json["built"] is None


@pytest.mark.parametrize(
    ("puzzle", "minimum", "size"), [(HARD, 31, 4), (Topspin(8), 11, 3)], ids=["sliding", "turning"]
)
def test_a_database_of_version_2_is_still_read(puzzle, minimum, size, folder):
    shutil.copytree(ROOT / "tests/stored/patterns-2", folder)
    before = {file: file.stat().st_ino for file in folder.iterdir()}
    distance, line = searched(puzzle)
    assert (distance, f"over {size}" in line, "; 0 built now" in line) == (minimum, True, True)
    assert before.items() <= {file: file.stat().st_ino for file in folder.iterdir()}.items()


def test_the_command_lists_and_prunes_the_longest_unused_and_nothing_else(cli, folder):
    assert cli("cache --json").json["files"] == []
    assert "Ready: 2 pattern databases over 4 + 4 pieces" in cli("cache sliding --build 10K").out
    (mine := folder / "v2-notes.txt").write_text("mine")
    files = cli("cache --json").json["files"]
    os.utime(folder / files[0]["name"], (0, 0))
    pruned = cli("cache --json --prune", sum(file["bytes"] for file in files) - 1).json
    assert [file["name"] for file in pruned["deleted"]] == [files[0]["name"]]
    assert "Deleted" in cli("cache --prune 0").out
    assert list(folder.iterdir()) == [mine]


@pytest.mark.parametrize("limit", [0, 9000, 30_000])
def test_the_folder_stays_within_its_limit(limit, folder, monkeypatch):
    monkeypatch.setenv("PUZZLEKIT_CACHE_LIMIT", str(limit))
    pk.distance(Hanoi(7, 4), algorithm="astar")
    for size in 10_000, 20_000, 10**6:
        assert limit / 4 <= sum(file["bytes"] for file in pk.cache(HARD, build=size).files) <= limit


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("cache --prune lots", "not a size"),
        ("cache sliding", "both a puzzle and a size"),
        ("cache --build 1G", "both a puzzle and a size"),
        ("cache hanoi n=3 --build 1M", "do not simply slide or turn"),
        ("cache river n=3 --build 1M", "No tables can be built"),
    ],
)
def test_bad_requests_are_explained(cli, folder, line, message):
    outcome = cli(line)
    assert (outcome.status, message in outcome.err) == (2, True)
