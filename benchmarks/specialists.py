"""Hard instances, beside the programs that an expert would pick. Run: python benchmarks/specialists.py [SECTION...]

Times are CPU seconds. twsearch's were measured on a machine where fifteen.c built its tables in 12.1 s, and are scaled
by that. korf10.txt has the first ten boards of Korf (1985); numbers 40 and 38 are from Korf and Felner (2002).
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from functools import cache
from statistics import median
from typing import Any

from measure import GIB, HERE, MIB, Run, main, ours, row, run

import puzzlekit
from puzzlekit.puzzles import Sliding

KORF, MINIMA = HERE / "korf10.txt", [57, 55, 59, 56, 56, 52, 52, 50, 46, 59]
BUILDING_THERE = 12.1
CUBE, PERMUTATIONS = f"{HERE}/zoo/rubiks_cube.py", f"{HERE}/zoo/permutations.py"
WEIGHTED = f"{HERE}/zoo/weighted_pieces.py"
SCRAMBLES = [
    ("D2 B' R2 U2 F' D' L U' L D2 R2 U'", 12, 4.9),
    ("F2 R' B R' B R B2 U2 R' U2 R F2 D", 13, 13.8),
    ("U' B' L F' U' F2 D2 F L B' R B U' F", 14, None),
]
BOARDS = {
    62: "6,11,4,9,3,12,5,1,10,7,0,8,17,14,19,2,22,13,18,24,20,16,15,21,23",
    82: "2,17,4,13,7,12,10,3,0,16,21,24,8,5,18,20,15,19,14,9,22,11,6,1,23",
    96: "10,3,24,12,0,7,8,11,14,21,22,23,2,1,9,17,18,6,20,4,13,15,5,19,16",
}


def ordered(cells: int) -> str:
    return "goal=" + ",".join(map(str, range(cells)))


@cache
def peer() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["gcc", "-O3", "-march=native", HERE / "fifteen.c", "-o", f"{folder}/fifteen"], check=True)
        runs = [run(["sh", "-c", f"{folder}/fifteen < '{KORF}'"]).json for _ in range(3)]
    assert all(one["minima"] == MINIMA for one in runs)
    return {key: median(one[key] for one in runs) for key in ("building", "solving", "nodes")}


def scaled(seconds: float) -> float:
    return seconds * peer()["building"] / BUILDING_THERE


def ten_boards() -> None:
    """In a process of its own: the first pass, which loads everything, and the median of five more."""
    passes = []
    for _ in range(6):
        began, boards = time.process_time(), KORF.read_text().splitlines()
        found = [puzzlekit.distance(Sliding(start=b, goal=tuple(range(16))), threads=1) for b in boards]
        seconds = time.process_time() - began
        assert [one.distance for one in found] == MINIMA
        rates = [re.findall(r"made ([\d,]+) nodes", one.explanation[-1])[0] for one in found]
        kernel = sum(one.states / int(rate.replace(",", "")) for one, rate in zip(found, rates, strict=True))
        passes.append((seconds, kernel, sum(one.states for one in found), found[-1].explanation[-3]))
    print(json.dumps([passes[0][0], *sorted(passes[1:])[2]]))


def fifteen() -> None:
    for size, faster in ("12M", 1), ("1G", 3):
        with tempfile.TemporaryDirectory() as folder:
            built = ours(f"cache sliding n=4 {ordered(16)} --build {size}", {}, PUZZLEKIT_CACHE=folder)
            code = f"import sys; sys.path.insert(0, {str(HERE)!r}); import specialists; specialists.ten_boards()"
            first, later, kernel, nodes, tables = run([sys.executable, "-c", code], PUZZLEKIT_CACHE=folder).json
        assert built.json["built"].partition(" (")[0] in tables
        ratio = built.cpu / peer()["building"]
        measured = f"{built.cpu:.1f} s, {built.peak // MIB} MiB; {ratio:.2f}x the C's {peer()['building']:.1f} s"
        row(f"building {built.json['built']}", measured, "1.5x" if faster == 1 else "", faster > 1 or ratio <= 1.5)
        measured = (
            f"{later:.3f} s, {later / peer()['solving']:.2f}x the C's {peer()['solving']:.3f} s; {kernel:.3f} s "
            f"for {nodes:,} nodes against {peer()['nodes']:,}; the first pass {first:.2f} s"
        )
        row("Korf's first ten with those", measured, f"{1 / faster:.2f}x", later * faster <= peer()["solving"])


def twenty_four() -> None:
    with tempfile.TemporaryDirectory() as folder:
        built = ours(f"cache sliding n=5 {ordered(25)} --build 1G", {}, memory=4 * GIB, PUZZLEKIT_CACHE=folder)
        row(
            f"building {built.json['built']}",
            f"{built.cpu:.0f} s, {built.peak // MIB} MiB",
            "1200 s",
            built.cpu <= 1200,
        )
        for minimum, board in BOARDS.items():
            line, most = f"distance sliding start={board} {ordered(25)}", 1 if minimum == 62 else 60
            found = ours(line, {"distance": minimum}, memory=4 * GIB, PUZZLEKIT_CACHE=folder)
            measured = f"{found.cpu:.2f} s, {found.peak // MIB} MiB, {found.json['states']:,} nodes"
            row(f"the 24-puzzle of {minimum} moves", measured, f"{most} s", found.cpu <= most)


def afresh(words: list[str], expected: dict[str, Any], memory: int = 4 * GIB) -> Run:
    """With no stored tables."""
    with tempfile.TemporaryDirectory() as folder:
        found = run([sys.executable, "-m", "puzzlekit", *words, "--json"], memory=memory, PUZZLEKIT_CACHE=folder)
    assert all(found.json.get(key) == value for key, value in expected.items()), found.out
    return found


def cubes() -> None:
    for scramble, minimum, theirs in SCRAMBLES:
        for model, slack in ("Pieces", 1), ("Stickers", 2):
            found = afresh(["distance", f"{CUBE}:{model}", "n=3", f"scramble={scramble}"], {"distance": minimum})
            most = slack * scaled(theirs) if theirs else 120
            measured = f"{found.cpu:.1f} s, {found.peak // MIB} MiB"
            row(f"the cube as `{model}`, {minimum} turns", measured, f"{most:.1f} s", found.cpu <= most)


def cubes_confirmed() -> None:
    """A scramble's length only bounds its minimum. This search has no estimates and prunes no moves."""
    for scramble, minimum, _ in SCRAMBLES:
        words = ["distance", f"{CUBE}:Pieces", "n=3", f"scramble={scramble}", "--algorithm", "bidirectional"]
        found = afresh([*words, "--max-memory", "7G"], {}, 8 * GIB).json
        least = found["distance"] or found["lower_bound"]
        row(f"the scramble of {minimum} turns, from both ends", f"at least {least}", str(minimum), least == minimum)


def pancakes() -> None:
    for n, minimum, most in (30, 27, 2), (60, 59, 10):
        found = afresh(["distance", f"{PERMUTATIONS}:Flips", f"n={n}", "seed=1"], {"distance": minimum})
        row(f"`Flips n={n} seed=1`", f"{found.cpu:.2f} s", f"{most} s", found.cpu <= most)
    found = afresh(["distance", f"{PERMUTATIONS}:Spin", "n=16", "seed=1"], {"distance": 15})
    row("`Spin n=16 seed=1`", f"{found.cpu:.2f} s", f"{scaled(18.5):.1f} s", found.cpu <= scaled(18.5))


def large_cubes() -> None:
    for n, turns in (8, 6), (8, 8), (13, 6):
        found = afresh(["distance", f"{HERE}/zoo/large_cube.py", f"n={n}", f"turns={turns}"], {"status": "solved"})
        measured = f"{found.json['distance']} turns; {found.cpu:.1f} s, {found.peak // MIB} MiB"
        row(f"a cube of side {n}, scrambled by {turns} turns", measured, "60 s", found.cpu <= 60)


def weighted() -> None:
    """Five random starts each, and a cube. Every run builds its own databases."""
    families = [("Tiles", weight) for weight in ("heavy", "inverse", "root")]
    families += [("Pancakes", weight) for weight in ("length", "top", "bottom", "larger", "largest")]
    for name, weight in families:
        words = ["distance", f"{WEIGHTED}:{name}", f"weight={weight}"]
        seconds = [afresh([*words, f"seed={seed}"], {"status": "solved"}).cpu for seed in range(1, 6)]
        measured = f"median {median(seconds):.1f} s, slowest {max(seconds):.1f} s"
        row(f"`{name} weight={weight}`", measured, "60 s", max(seconds) <= 60)
    found = afresh(["distance", f"{WEIGHTED}:HandCube", f"scramble={SCRAMBLES[0][0]}"], {"status": "solved"})
    row("`HandCube`, scrambled by 12 turns", f"{found.cpu:.1f} s", "60 s", found.cpu <= 60)


def whole_spaces() -> None:
    """On one thread, so that the search's seconds are CPU seconds."""
    models = [f"{CUBE}:{name}" for name in ("Pieces", "Stickers", "Located")]
    models += [f"{HERE}/zoo/pocket_cube.py:{name}" for name in ("CubeFinite", "CubeFlat")]
    for puzzle, states, theirs in [*((model, 3_674_160, 0.86) for model in models), ("pancake n=11", 39_916_800, 26)]:
        seconds = median(ours(f"explore {puzzle} --threads 1", {"states": states}).json["seconds"] for _ in range(3))
        row(
            f"all of `{puzzle.rpartition(':')[2]}`",
            f"{seconds:.2f} s",
            f"{scaled(theirs):.2f} s",
            seconds <= scaled(theirs),
        )


if __name__ == "__main__":
    main([fifteen, twenty_four, cubes, cubes_confirmed, pancakes, large_cubes, weighted, whole_spaces])
