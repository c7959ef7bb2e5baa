"""`auto` against the best named engine and algorithm, on every class of the zoo and the catalogue.

Each run is a whole process, with the kernels compiled and no pattern database stored. A case's ratio is `auto`'s time,
less half a second, over the best named time, and at least 1. The table also has the plain ratio of the two times.
Every named method runs on every case, and must agree with `auto`. It is cut off once another has been quicker.
Arguments pick the cases that contain them.
"""

import sys
from collections.abc import Iterator
from statistics import geometric_mean
from tempfile import TemporaryDirectory

from measure import HERE, Run, run

from puzzlekit.search.native.runtime import kernel_cache
from puzzlekit.search.portfolio import registry

GRACE, LONGEST = 0.5, 60
KORF = "14,1,9,6/4,8,12,5/7,2,3,0/10,11,13,15"
TURNS = "scramble=R+U+F+R+U2+F+R2+U+F".replace("+", "\N{NO-BREAK SPACE}")

# A small, a middling and a large size, where a class has that many that end in time.
CASES = {
    "distance hanoi": ["n=6", "n=13 pegs=4", "n=18 pegs=4", "n=100", "n=14 pegs=4 routes=cyclic target=C"],
    "distance magnetic": ["n=4", "n=8", "n=10"],
    "distance bicolor": ["n=2", "n=5", "n=6"],
    "distance bottleneck": ["n=4", "n=9", "n=10"],
    "distance london": [
        "",
        "capacities=4+4+3 start=ABCD/EF/ goal=/FEDC/BA",
        "capacities=6+6+5 start=ABCDEF/GHIJ/ goal=/JBHDFE/ACGI",
    ],
    "distance blocks": ["n=3", "n=8", "n=11"],
    "distance ballsort": ["n=2 height=3", "n=3 height=4", "n=4 height=4"],
    "distance rings": ["n=8", "n=20", "n=120"],
    "distance spinout": ["n=7", "n=20", "n=120"],
    "distance lightsout": ["n=3", "n=4", "n=5"],
    "distance sliding": [
        "start=4,1,3/2,_,5",
        "start=8,6,7/2,5,4/3,_,1",
        f"start={KORF} goal=0,1,2,3/4,5,6,7/8,9,10,11/12,13,14,15",
    ],
    "distance pancake": ["n=6", "n=10", "n=13"],
    "distance topspin": ["n=6", "n=10", "n=12"],
    "distance river": ["n=3", "n=5 boat=3", "n=7 boat=4"],
    "distance checkers": ["n=3", "n=10", "n=16"],
    "distance jugs": ["", "capacities=31+47+59 amount=1", "capacities=101+149+211 amount=100"],
    "distance rushhour": ["start=..B.....B.CCAAB..D.....D..EE.D......", "", "counting=steps"],
    "distance antwerpen:Antwerpen": ["n=2", "n=3", "n=4"],
    "distance bridge_and_torch:Bridge": ["n=4", "n=10", "n=13"],
    "distance checker_jumping:Frogs": ["n=3", "n=12", "n=15"],
    "distance hanoi_stacks:Stacks": ["n=4", "n=9", "n=11"],
    "distance klotski:Klotski": ["", "steps=true"],
    "distance klotski:KlotskiCells": [""],
    "distance lights_out:Lights": ["n=3", "n=4", "n=5"],
    "distance lights_out:LightsQuick": ["n=3", "n=4", "n=5"],
    "distance mu_strings:MIU": ["goal=MIU", "goal=MUIIU", "goal=MIUIUIUIU"],
    "distance peg_solitaire:Pegs": [""],
    "distance peg_solitaire:PegBits": ["board=triangle", "board=english"],
    "distance peg_solitaire:PegBitsAnyHole": ["board=triangle"],
    "distance permutations:LRX": ["n=6 seed=1", "n=11 seed=1", "n=14 seed=1"],
    "distance permutations:Spin": ["n=6 seed=1", "n=10 seed=1", "n=12 seed=1"],
    "distance permutations:Flips": ["n=6 seed=1", "n=11 seed=1", "n=14 seed=1"],
    "distance permutations:GapFlips": ["n=6 seed=1", "n=14 seed=1", "n=24 seed=1"],
    "distance permutations:LE": ["n=6", "n=10", "n=12"],
    "explore permutations:Burnt": ["n=4", "n=7", "n=8"],
    "explore pocket_cube:CubeFinite": ["quarter=true", ""],
    "explore pocket_cube:CubeFlat": ["quarter=true", ""],
    "distance pocket_cube:Cube": [""],
    "distance ricochet_robots:Ricochet": ["robots=1", "robots=2"],
    "distance ricochet_robots:RicochetFinite": ["robots=1", "robots=2"],
    "distance rubiks_cube:Stickers": ["scramble=R", TURNS, f"n=3 {TURNS}"],
    "distance rubiks_cube:Pieces": ["scramble=R", TURNS, f"n=3 {TURNS}"],
    "distance rubiks_cube:Located": ["scramble=R", TURNS, f"n=3 {TURNS}"],
    "distance several_disks:Several": ["n=4", "n=8", "n=10"],
    "distance sokoban:Sokoban": ["", "level=microban5", "level=rosetta"],
    "distance sokoban:Pushes": ["", "level=microban3", "level=microban5"],
    "distance sokoban:SokobanCells": ["", "level=microban5", "level=rosetta"],
    "distance switching_tower:Switching": ["n=5", "n=14", "n=24"],
    "distance switching_tower:SwitchingLoops": ["n=5", "n=14", "n=30"],
    "distance water_sort:WaterSort": ["n=3", "n=4", "n=7 canonical=true"],
    "distance ziggurat:Ziggu": ["n=4", "n=12", "n=18"],
}


def timed(line: str, *options: str, seconds: float) -> Run:
    verb, puzzle, *settings = line.strip().split(" ")
    puzzle = str(HERE / "zoo" / puzzle.replace(":", ".py:")) if ":" in puzzle else puzzle
    words = [sys.executable, "-m", "puzzlekit", verb, puzzle, *settings, "--json", *options]
    with TemporaryDirectory() as empty:
        return run(words, seconds=seconds, PUZZLEKIT_CACHE=empty)


def named(line: str) -> Iterator[tuple[str, str]]:
    methods = registry.matching("layers") if line.startswith("explore") else registry.exact_methods()
    yield "compiled", "auto"
    yield from reversed(dict.fromkeys((method.engine, method.algorithm) for method in methods))


def answer(result: Run) -> object:
    return [result.json.get(key) for key in ("status", "distance", "radius")]


def best_named(line: str, auto: Run) -> tuple[str, float]:
    """The quickest named method and its seconds. Fails if none answers, as there is then nothing to compare."""
    rival, best = None, float(LONGEST)
    for seconds in 2 * auto.seconds, LONGEST:  # so that hopeless methods rarely run for long
        for engine, algorithm in named(line):
            other = timed(line, "--engine", engine, "--algorithm", algorithm, seconds=min(seconds, best))
            if other.status in (0, 1) and answer(other) != answer(auto):
                raise SystemExit(f"{line} has another answer by {engine} {algorithm}.")
            if other.status in (0, 1) and other.seconds < best:
                rival, best = f"{engine} {algorithm}", other.seconds
        if rival:
            return rival, best
    raise SystemExit(f"No named method answers {line} in {LONGEST} s.")


def ratios(line: str) -> tuple[float, float]:
    """With the allowance of half a second, and plain."""
    auto = timed(line, seconds=LONGEST)
    if auto.status not in (0, 1):
        raise SystemExit(f"{line} went wrong: {auto.err}")
    rival, best = best_named(line, auto)
    allowed, plain = max((auto.seconds - GRACE) / best, 1.0), auto.seconds / best
    ours = f"{auto.json['engine']} {auto.json['algorithm']}, {auto.seconds:.2f} s"
    print(f"| `{line.strip()}` | {ours} | {rival}, {best:.2f} s | {allowed:.2f} | {plain:.2f} |", flush=True)
    return allowed, plain


def lines() -> list[str]:
    every = [f"{start} {size}" for start, sizes in CASES.items() for size in sizes]
    return [line for line in every if any(word in line for word in sys.argv[1:] or [""])]


if __name__ == "__main__":
    kernel_cache.compile_all()
    print("| case | auto | best named | ratio | plain ratio |\n|---|---|---|---|---|")
    allowed, plain = zip(*map(ratios, lines()), strict=True)
    mean, worst = geometric_mean(allowed), max(allowed)
    print(f"\n{len(allowed)} cases: geometric mean {mean:.2f} (target 1.5), worst {worst:.2f} (3)")
    print(f"Plain ratios: geometric mean {geometric_mean(plain):.2f}, worst {max(plain):.2f}")
