"""Stored pattern databases: their reuse, their damage, their limit, and the `cache` command."""

import os

import pytest

import puzzlekit as pk
from puzzlekit.api.session import Session
from puzzlekit.puzzles import Hanoi, Sliding, Topspin
from puzzlekit.search.analyses import problem_for
from puzzlekit.search.native.algorithms.piece_idastar import guidance
from puzzlekit.search.native.pattern_databases import collection, projections
from puzzlekit.support.limits.budget import Budget

HARD = Sliding(start="8 6 7/2 5 4/3 _ 1")
BLOCK_WITH_CHECKSUM = 4096 + 8


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty folder in which even tiny databases are stored. Databases never grow by themselves."""
    monkeypatch.setenv("PUZZLEKIT_CACHE", str(tmp_path))
    monkeypatch.setattr("puzzlekit.storage.pattern_files.LEAST_STORED", 0)
    monkeypatch.setattr("puzzlekit.search.native.pattern_databases.piece_generator.FREE_ENTRIES", 1)
    monkeypatch.setattr(collection, "LEAST_WORK", float("inf"))
    yield tmp_path / "patterns"
    guidance.forget()


def searched(puzzle, *, algorithm="idastar", afresh=True):
    """Returns the distance, and the line of the explanation about the databases."""
    if afresh:
        guidance.forget()
    found = pk.distance(puzzle, engine="compiled", algorithm=algorithm)
    return found.distance, next(line for line in found.explanation if "pattern database" in line)


def problem_of(puzzle):
    return problem_for(Session(puzzle).job, puzzle.start)


def by_entries(folder):
    """Returns the files, with the most entries first. Padding makes many of them the same size."""
    return sorted(folder.iterdir(), key=lambda file: int(file.name.rpartition("-")[2]), reverse=True)


def largest(folder):
    return by_entries(folder)[0]


@pytest.mark.parametrize("puzzle", [HARD, Topspin(8)], ids=["sliding", "turning"])
def test_damage_anywhere_is_found_and_mended(puzzle, folder):
    minimum = pk.distance(puzzle, algorithm="bidirectional").distance
    pk.cache(puzzle, build=20_000)
    whole, file = largest(folder).read_bytes(), largest(folder)
    assert searched(puzzle)[0] == minimum
    assert "damaged" not in searched(puzzle)[1]
    blocks = len(whole) // BLOCK_WITH_CHECKSUM
    right_size = [
        b"\x63" * 4096 * blocks + whole[4096 * blocks :],
        bytes(len(whole)),
        whole[: -8 * blocks] + bytes(8 * blocks),
    ]
    for damaged in *right_size, b"", whole[:-1], whole + b"x":
        file.unlink()
        file.write_bytes(damaged)
        distance, line = searched(puzzle)
        assert (distance, "damaged" in line, file.read_bytes() == whole) == (minimum, damaged in right_size, True)


def test_one_wrong_byte_that_only_the_search_comes_to_is_found(folder):
    pk.cache(HARD, build=20_000)
    file, found = largest(folder), 0
    whole = file.read_bytes()
    for at in range(5, len(whole) // BLOCK_WITH_CHECKSUM * 4096, 4096):
        file.unlink()
        file.write_bytes(whole[:at] + bytes([whole[at] ^ 32]) + whole[at + 1 :])
        distance, line = searched(HARD)
        assert distance == 31
        found += "damaged" in line
    assert found == len(whole) // BLOCK_WITH_CHECKSUM > 2


def test_a_file_cannot_pass_for_another_nor_change_between_calls(folder, monkeypatch):
    pk.cache(HARD, build=10_000)
    first, second = by_entries(folder)[:2]
    assert "damaged" not in searched(HARD)[1]
    with first.open("r+b") as file:
        file.write(second.read_bytes())
    os.utime(first, (0, 0))
    distance, line = searched(HARD, afresh=False)
    assert (distance, "damaged" in line) == (31, True)


def test_a_copy_in_memory_is_checked_whole(folder, monkeypatch):
    pk.cache(HARD, build=20_000)
    file = largest(folder)
    file.write_bytes(file.read_bytes()[:-1] + b"!")
    monkeypatch.setattr(collection, "LEAST_WORK", 0)
    monkeypatch.setattr(collection, "_COPY_COST", -1)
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
    assert searched(HARD)[0] == searched(HARD, algorithm="astar")[0] == 31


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
    monkeypatch.setattr("puzzlekit.storage.pattern_files.LEAST_STORED", least_stored)
    outcome = cli("cache sliding --build 10K")
    assert "Ready" not in outcome.out
    assert reason in outcome.err
    assert cli("cache sliding --build 10K --json").json["built"] is None


def test_projections_are_reused_and_rebuilt_when_damaged(folder):
    def by_astar(puzzle):
        distance, line = searched(puzzle, algorithm="astar")
        return distance, line.partition("; ")[2].removesuffix(").")

    assert by_astar(HARD) == (31, "3 built now")
    assert by_astar(Sliding(start="1 2 3/4 5 6/7 _ 8")) == (1, "0 built now")
    file, sibling, _ = sorted(folder.iterdir())
    whole = file.read_bytes()
    for contents in b"", whole[:-1], whole + b"x":
        file.write_bytes(contents)
        assert by_astar(HARD) == (31, "1 built now")
        assert file.read_bytes() == whole
    for contents in b"\xc8" + whole[1:], whole[:-8] + bytes(8), sibling.read_bytes():
        file.write_bytes(contents)
        assert by_astar(HARD) == (31, "1 built now, 1 as their files were damaged")
        assert file.read_bytes() == whole
    assert by_astar(Sliding(start="8 6 7/2 5 4/3 _ 1", goal="8 6 7/2 5 4/3 1 _")) == (1, "3 built now")


def test_a_hasty_search_takes_larger_projections_only_if_they_are_stored(folder, monkeypatch):
    def description(effort):
        return projections.Projections(problem_of(HARD), Budget()).heuristic(effort).description

    monkeypatch.setitem(projections.EFFORTS, "hasty", 400)
    assert "over 1 + 1 + 1" in description("hasty")
    assert "over 3 + 3 + 2" in description("thorough")
    assert "over 3 + 3 + 2" in description("hasty")
    assert "; 0 built now" in description("hasty")
    largest(folder).unlink()
    assert "over 1 + 1 + 1" in description("hasty")


def test_another_puzzles_databases_start_no_planning(folder, monkeypatch):
    searched(HARD, algorithm="astar")
    other_goal = Sliding(start="1 2 3/4 5 6/7 _ 8", goal="8 6 7/2 5 4/3 1 _")
    generator = projections.ProjectionGenerator(problem_of(other_goal), Budget())
    monkeypatch.setattr(generator, "patterns", lambda *_: pytest.fail("It worked out the abstract rules."))
    collection.PatternCollection(generator).use_at_least(0, Budget())


def test_projections_grow_once_the_forecast_repays_it(folder, monkeypatch):
    monkeypatch.setattr(collection, "LEAST_WORK", 0)
    monkeypatch.setattr(collection, "FREE_ENTRIES", 1)
    budget = Budget()
    growing = collection.PatternCollection(projections.ProjectionGenerator(problem_of(HARD), budget))
    growing.use(100, budget)
    small = growing.current
    growing.grow(10, budget)
    assert growing.current is small
    growing.grow(1e7, budget)
    assert growing.current.entries > small.entries


def test_files_of_older_versions_are_listed_and_pruned(folder):
    folder.mkdir()
    names = {f"v1-{'a' * 64}", f"v2-{'b' * 32}-0.1.2"}
    for name in names:
        (folder / name).write_bytes(b"old")
    assert {file["name"] for file in pk.cache().files} == names
    assert searched(HARD)[0] == 31
    assert names < {file["name"] for file in pk.cache(prune=0).deleted}
    assert list(folder.iterdir()) == []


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
