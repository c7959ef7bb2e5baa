"""Search beyond breadth-first. Run: python benchmarks/search.py [SECTION...]"""

import tempfile
from random import Random
from statistics import mean

from measure import GIB, MIB, main, ours, row, within

from puzzlekit.puzzles import Sliding

ORDERED = ",".join(map(str, range(16)))
KORF = {"14,1,9,6,4,8,12,5,7,2,3,0,10,11,13,15": 45, "14,13,15,7,11,12,9,5,6,0,2,1,4,8,10,3": 57}


def towers() -> None:
    within("distance hanoi n=12 pegs=4", {"distance": 81}, 1)
    within("distance hanoi n=17 pegs=4", {"distance": 193}, 10)
    linear = "distance hanoi n=16 pegs=4 routes=linear"
    complete = ours(f"{linear} --algorithm bfs", {"status": "solved"})
    within(linear, {"distance": complete.json["distance"]}, 15)
    row("the same with `--algorithm bfs`", f"{complete.json['distance']} too; {complete.seconds:.1f} s", "", True)
    within("distance hanoi n=20 pegs=4", {"distance": 289}, 180, 6 * GIB)
    within("distance hanoi n=14 pegs=5", {"distance": 63}, 30)
    random, seconds = Random(0), []
    for number in range(20):
        line = "distance hanoi pegs=4 start={} goal={}".format(*("".join(random.choices("ABCD", k=16)) for _ in "ab"))
        found = ours(line, {"status": "solved"})
        seconds.append(found.seconds)
        if number < 3:
            ours(f"{line} --algorithm bfs", {"distance": found.json["distance"]})
    work = "4 pegs, n=16, 20 random pairs of states (3 checked by `bfs`)"
    row(work, f"mean {mean(seconds):.2f} s, slowest {max(seconds):.2f} s", "10 s each", max(seconds) <= 10)


def permutations() -> None:
    within("explore sliding rows=3 cols=4", {"states": 239_500_800, "radius": 53}, 60, GIB)
    within("explore pancake n=11", {"states": 39_916_800, "radius": 13}, 20)


def fifteen() -> None:
    random, boards = Random(0), []
    while len(boards) < 100:
        board = ",".join(map(str, random.sample(range(16), 16)))
        boards += [board] * (not Sliding(start=board, goal=ORDERED).why_unsolvable())
    with tempfile.TemporaryDirectory() as cache:

        def solved(board: str, expected: dict[str, object], flags: str = "") -> float:
            found = ours(f"distance sliding start={board} goal={ORDERED} {flags}", expected, PUZZLEKIT_CACHE=cache)
            lengths.append(found.json["distance"])
            return found.seconds

        lengths: list[int] = []
        solved([*KORF][-1], {"distance": 57})  # stores the tables that the others begin with
        korf = [solved(board, {"distance": minimum}) for board, minimum in KORF.items()]
        row("Korf's numbers 12 and 1 (45 and 57 moves)", f"{korf[0]:.2f} s and {korf[1]:.2f} s", "1 s", mean(korf) <= 1)
        seconds = [solved(board, {"status": "solved"}) for board in boards]
        measured = f"mean {mean(seconds):.2f} s, slowest {max(seconds):.1f} s; mean length {mean(lengths[-100:]):.1f}"
        for board, minimum in list(zip(boards, lengths[-100:], strict=True))[:10]:
            solved(board, {"distance": minimum}, "--algorithm bfhs")
        row("100 random 15-puzzles, a process each (10 checked by `bfhs`)", measured, "1 s mean", mean(seconds) <= 1)


def growth() -> None:
    runs = {n: ours(f"explore hanoi n={n} pegs=4 --algorithm bfs", {"states": 4**n}) for n in (13, 14, 15, 16)}
    times = [run.json["seconds"] / 4**n * 1e9 for n, run in runs.items()]
    bits = [8 * run.peak / 4**n for n, run in runs.items()]
    work = "`explore hanoi pegs=4 --algorithm bfs`, n = 13 to 16"
    row(f"{work}: search time a state", ", ".join(f"{t:.2f}" for t in times) + " ns", "no rise", times[-1] <= times[0])
    measured = ", ".join(f"{b:.1f}" for b in bits) + f" bits ({runs[16].peak // MIB} MiB)"
    row("the same: memory a state", measured, "no rise", bits[-1] <= bits[0])


if __name__ == "__main__":
    main([towers, permutations, fifteen, growth])
