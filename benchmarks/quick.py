"""`solve --quick` on ten random instances of each of some large puzzles, with no heuristic and its default 10 s.

The time to the first solution is that of the whole process. For tiles, the peer is a beam search in C, which is written
for that one puzzle. It gets a width with which it takes about as long.
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from random import Random
from statistics import fmean
from string import ascii_uppercase

from measure import HERE, main, row, run

import puzzlekit
from puzzlekit.puzzles import Cube, Sliding

INSTANCES = 10
FIRST_SECONDS = 2
PEER_NODES = 60_000_000  # its width times its depth


def quick(*words: str) -> tuple[int, int, float, float]:
    """The length, the lower bound, and the seconds to the first solution and to the end."""
    result = run([sys.executable, "-m", "puzzlekit", "solve", *words, "--quick", "--json"], seconds=60)
    answer = result.json
    if answer["status"] != "solved":
        raise SystemExit(f"{words} was not solved: {result.out[:500]}")
    (first,) = re.findall(r"The first solution came after ([\d.]+) s", " ".join(answer["explanation"]))
    outside_the_call = result.seconds - answer["seconds"]
    return answer["length"], answer["lower_bound"], float(first) + outside_the_call, result.seconds


def report(
    work: str, instances: list[list[str]], most: float, judged: Callable[..., float] = max
) -> tuple[float, float]:
    """Print a row, and return the mean length and the mean time."""
    lengths, bounds, firsts, seconds = zip(*(quick(*words) for words in instances), strict=True)
    measured = f"mean {fmean(lengths):.1f}, most {max(lengths)}, mean bound {fmean(bounds):.0f}"
    target = f"{judged.__name__} {most}; {FIRST_SECONDS} s"
    is_met = judged(lengths) <= most and max(firsts) <= FIRST_SECONDS
    row(work, f"{measured}; first within {max(firsts):.1f} s", target, is_met)
    return fmean(lengths), fmean(seconds)


def random_starts(puzzle: puzzlekit.Puzzle, seed: int = 0) -> list[str]:
    return [instance["start"] for instance in puzzlekit.sample(puzzle, count=INSTANCES, seed=seed).instances]


def tiles() -> None:
    with tempfile.TemporaryDirectory() as folder:
        peer = Path(folder, "beam_tiles")
        subprocess.run(["gcc", "-O3", "-march=native", HERE / "beam_tiles.c", "-o", peer], check=True)
        for side, most in (5, 110), (6, 180), (7, 380):
            starts = random_starts(Sliding(n=side))
            name = f"{side * side - 1}-puzzle"
            length, seconds = report(name, [["sliding", f"start={start}"] for start in starts], most, fmean)
            boards = [start.replace("_", "0").replace("/", " ").split() for start in starts]
            runs = [run([peer, side, PEER_NODES // most, *board], seconds=120) for board in boards]
            lengths = [int(one.out) for one in runs if one.status == 0 and int(one.out) > 0]
            ratios = (
                f"{fmean(lengths) / length:.2f} times as long, in {fmean(one.seconds for one in runs) / seconds:.1f}"
            )
            row(f"{name}, C", f"solves {len(lengths)}, mean {fmean(lengths):.1f}: {ratios} times the time", "", True)


def cube() -> None:
    report("3x3x3 cube", [["cube", f"start={start}"] for start in random_starts(Cube(3))], 40)


def megaminx() -> None:
    report("megaminx", [[str(HERE / "megaminx.py"), f"seed={seed}"] for seed in range(INSTANCES)], float("inf"))


def hanoi() -> None:
    random = Random(0)
    ends = [[f"{end}={''.join(random.choices('ABCD', k=30))}" for end in ("start", "goal")] for _ in range(INSTANCES)]
    report("30 disks on 4 pegs", [["hanoi", "pegs=4", *pair] for pair in ends], 2500)


def blocks() -> None:
    random = Random(0)

    def stacks() -> str:
        first, *rest = random.sample(ascii_uppercase[:20], 20)
        return first + "".join(f"/{block}" if random.random() < 0.2 else block for block in rest)

    report(
        "20 blocks", [["blocks", "table=true", f"start={stacks()}", f"goal={stacks()}"] for _ in range(INSTANCES)], 40
    )


if __name__ == "__main__":
    main([tiles, cube, megaminx, hanoi, blocks])
