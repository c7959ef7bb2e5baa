"""Natural classes, compiled as they stand, beside textbook searches in Python on the same classes.

Each figure comes from a process of its own, which this script also runs: own_code.py --one WHO THREADS CASE.
"""

import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from statistics import geometric_mean

import psutil
from measure import HERE, main, ours, row, run
from plain_python import textbook_bfs, textbook_dijkstra

from puzzlekit.api.session import Session
from puzzlekit.cli.loading import load_puzzle
from puzzlekit.search.method import Question

# A class, and the cost below which all is searched: for 500,000 states or more, unless a goal is nearer.
ZOO = {
    "zoo/klotski:Klotski": 81,
    "zoo/sokoban:Sokoban level=rosetta": 200,
    "zoo/sokoban:Pushes level=rosetta": 200,
    "zoo/peg_solitaire:Pegs board=english": 11,
    "zoo/pocket_cube:Cube": 9,
    "zoo/hanoi_stacks:Stacks n=13": 8000,
    "zoo/ricochet_robots:Ricochet": 14,
    "zoo/water_sort:WaterSort n=9": 24,
    "zoo/bridge_and_torch:Bridge n=18": 130,
    "zoo/checker_jumping:Frogs n=16": 288,
}
IDIOMS = {
    "idioms:Tiles rows=4 columns=4": 19,
    "idioms:Grid rows=4 columns=4": 19,
    "idioms:Letters width=4 start=_ABCDEFGHIJK goal=KJIHGFEDCBA_": 22,
    "idioms:Bitboard": 14,
    "idioms:Traffic size=8 cars=20": 11,
    "idioms:Vacuum size=8 patches=10": 45,
    "idioms:Pusher size=8 boxes=4": 11,
    "idioms:Towers n=9": 12,
    "idioms:Pancakes n=8": 29,
    "idioms:Lamps n=5": 8,
    "idioms:Jugs sizes=23+31+47+59+61+71": 9,
    "idioms:Elevator pairs=6": 39,
    "idioms:Merging n=10": 5,
    "idioms:Ring n=12": 19,
}


def load(case: str):
    name, *settings = case.split()
    return load_puzzle(str(HERE / name.replace(":", ".py:")), settings)


def scrambled(puzzle, moves: int):
    chance, state = random.Random(moves), puzzle.start
    for _ in range(100):
        state = chance.choice(list(puzzle.successors(state)))[1]
    return state


def one(who: str, threads: str, case: str, limit: str) -> None:
    """No goal lies below the limit, so all contenders search the same states."""
    puzzle = load(case)
    if "sokoban" in case:
        puzzle.targets = frozenset()  # out of reach, so that the whole level is searched
    session = Session(puzzle, engine="python" if who == "textbook" else who, threads=int(threads))
    task, start, wait = session.task, puzzle.start, 0.0
    if task.is_goal(start):
        start = scrambled(puzzle, int(limit))
    algorithm = "dijkstra" if task.has_costs else "bfs"
    if who == "compiled":
        began = time.perf_counter()
        session.ask(Question("route", start, known=1), algorithm=algorithm)
        wait = time.perf_counter() - began
    before, began = psutil.Process().memory_info().rss, time.perf_counter()
    if who != "textbook":
        states = session.ask(Question("route", start, known=int(limit)), algorithm=algorithm).statistics.states
    elif task.has_costs:
        kept = textbook_dijkstra(puzzle.successors, puzzle.cost, start, None, task.is_goal, int(limit))
    else:
        kept = textbook_bfs(puzzle.successors, start, None, task.is_goal, int(limit))
    seconds, peak = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    if who == "textbook":
        states = len(kept.parents)  # they are kept until now, as freeing them takes time
    else:
        seconds = session.outcome.seconds
    print(json.dumps({"states": states, "seconds": seconds, "bytes": (peak - before) / states, "wait": wait}))


def measured(who: str, case: str, limit: int, threads: int = 1, rounds: int = 1) -> dict:
    runs = [run([sys.executable, __file__, "--one", who, threads, case, limit], seconds=900) for _ in range(rounds)]
    if failed := next((result for result in runs if result.status), None):
        raise SystemExit(f"{case} went wrong: {failed.err}")
    return sorted((result.json for result in runs), key=lambda figures: figures["seconds"])[rounds // 2]


def compare(cases: dict[str, int], *, with_python_engine: bool) -> None:
    gains = []
    print(
        "\n| class | states | textbook | faster by | two threads | bytes a state | textbook's | wait | python engine |"
    )
    for case, limit in cases.items():
        plain, fast, both = (
            measured("textbook", case, limit),
            *(measured("compiled", case, limit, n, 3) for n in (1, 2)),
        )
        lean = measured("python", case, limit) if with_python_engine else None
        if len({figures["states"] for figures in (plain, fast, both, lean or plain)}) > 1:
            raise SystemExit(f"{case} went wrong: {plain} {fast} {both} {lean}")
        gains.append(plain["seconds"] / fast["seconds"])
        cells = [
            f"`{case.partition(':')[2]}`",
            f"{plain['states']:,}",
            f"{plain['seconds']:.1f} s",
            f"{gains[-1]:.0f}x",
        ]
        cells += [f"{fast['seconds'] / both['seconds']:.2f}x", f"{fast['bytes']:.0f}", f"{plain['bytes']:.0f}"]
        cells += [f"{fast['wait']:.1f} s", f"{plain['seconds'] / lean['seconds']:.2f}x" if lean else ""]
        print(f"| {' | '.join(cells)} |", flush=True)
    row("the least gain", f"{min(gains):.0f}x", "15x", min(gains) >= 15)
    row("the geometric mean", f"{geometric_mean(gains):.0f}x", "30x", geometric_mean(gains) >= 30)


def zoo() -> None:
    compare(ZOO, with_python_engine=True)


def idioms() -> None:
    compare(IDIOMS, with_python_engine=False)


def bridge() -> None:
    plain, fast = (measured(who, "zoo/bridge_and_torch:Bridge n=20", 155) for who in ("textbook", "compiled"))
    gain = plain["seconds"] / fast["seconds"]
    row("`Bridge n=20`, by Dijkstra", f"{fast['seconds']:.1f} s: {gain:.0f}x", "20x", gain >= 20)


def pancakes() -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["gcc", "-O3", "-march=native", HERE / "pancake_gap.c", "-o", f"{folder}/gap"], check=True)
        in_c = min(
            (run([f"{folder}/gap", *random.Random(1).sample(range(60), 60)]) for _ in range(5)),
            key=lambda one: one.seconds,
        )
    case = "zoo/permutations:GapFlips n=60 seed=1"
    session = Session(load(case), threads=1)
    found = session.ask(Question("route", session.start), algorithm="idastar")
    assert found.route.length == int(in_c.out) == 59
    whole = ours(f"distance {HERE}/{case.replace(':', '.py:')} --algorithm idastar", {"distance": 59})
    ratio = found.seconds / in_c.seconds
    figures = f"{found.seconds:.2f} s of search on one thread: {ratio:.1f} times the C; {whole.seconds:.1f} s in all"
    row("`GapFlips n=60 seed=1`, by IDA*", figures, "10 times", ratio <= 10)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        one(*sys.argv[2:])
    else:
        main([zoo, idioms, bridge, pancakes])
