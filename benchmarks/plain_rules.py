"""Plain classes that get rules: their theorems, and their searches against the catalogue's."""

import tempfile
from functools import partial
from pathlib import Path

from measure import HERE, Run, in_turn, main, ours, row, whole

ZOO = HERE / "zoo"
FAMILIES = (
    "plain_families.py:PlainHanoi",
    "plain_families.py:Elephants",
    "first_drafts.py:Tower",
    "first_drafts.py:Rings",
    "hanoi_stacks.py:Stacks",
)
KORFS_FIRST = "start=14,13,15,7,11,12,9,5,6,0,2,1,4,8,10,3 goal=0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15"
MOST_SECONDS_BEHIND = 2


def theorems() -> None:
    for family in FAMILIES:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "theorem.json")
            proving = ours(f"prove {ZOO / family} --certificate {file}", {"status": "proved"}).seconds
            checking = ours(f"check {file} {ZOO / family}", {"valid": True}).seconds
        deriving = ours(f"derive {ZOO / family}", {"status": "proved"}).seconds
        measured = f"{proving:.1f} s, {checking:.1f} s, {deriving:.1f} s"
        row(f"prove, check, derive `{family}`", measured, "20 s each", max(proving, checking, deriving) <= 20)


def uncached(line: str, minimum: int) -> Run:
    """With no pattern database stored."""
    with tempfile.TemporaryDirectory() as empty:
        return ours(f"distance {line}", {"distance": minimum}, PUZZLEKIT_CACHE=empty)


def minima() -> None:
    for line, minimum, seconds in (
        ("first_drafts.py:Tower n=64", 2**64 - 1, 5),
        ("first_drafts.py:Rings n=100", 2**101 // 3, 5),
        ("plain_pieces.py:Pancakes", 27, 5),
        ("plain_pieces.py:StringCube", 12, 10),
    ):
        (runs,) = in_turn(partial(uncached, f"{ZOO / line}", minimum))
        row(f"`{line}`", f"{whole(runs):.2f} s", f"{seconds} s", whole(runs) <= seconds)


def against_the_catalogue() -> None:
    for plain, catalogued, minimum in (
        ("first_drafts.py:Slide", f"sliding {KORFS_FIRST}", 57),
        ("plain_families.py:Star n=16", "hanoi n=16 pegs=4 routes=star source=B", 480),
    ):
        runs = in_turn(partial(uncached, f"{ZOO / plain}", minimum), partial(uncached, catalogued, minimum))
        own, theirs = map(whole, runs)
        measured = f"{own:.2f} s; the catalogue {theirs:.2f} s"
        row(f"`{plain}`", measured, f"{MOST_SECONDS_BEHIND} s more", own <= theirs + MOST_SECONDS_BEHIND)


def pegs() -> None:
    lines = (f"explore {ZOO}/peg_solitaire.py:{name} board=english" for name in ("Pegs", "PegBits"))
    plain, finite = map(whole, in_turn(*(partial(ours, line, {"states": 187_636_299}) for line in lines), rounds=1))
    row("all states of `Pegs`", f"{plain:.1f} s, {plain / finite:.2f}x `PegBits`", "1.5x", plain <= 1.5 * finite)


if __name__ == "__main__":
    main([theorems, minima, against_the_catalogue, pegs])
