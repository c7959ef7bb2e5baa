"""Questions about all states. Run: python benchmarks/whole_space.py [SECTION...]"""

from collections import deque
from collections.abc import Callable
from itertools import islice
from time import perf_counter
from typing import Any

from measure import HERE, main, ours, row

import puzzlekit
from puzzlekit.cli.loading import load_puzzle

MILLIONS = [
    "hanoi n=10 pegs=4",
    "hanoi n=13",
    "rings n=20",
    "hanoi n=10 pegs=4 routes=cyclic",
    f"{HERE}/zoo/hanoi_stacks.py:Stacks n=13",
]
PAIRS = ["hanoi n=10", "hanoi n=11", "hanoi n=8 pegs=4 routes=cyclic", "rings n=17", "sliding n=3", "pancake n=8"]
PAIRS += [f"{HERE}/zoo/hanoi_stacks.py:Stacks n=10", f"{HERE}/zoo/checker_jumping.py:Frogs n=12"]


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    began = perf_counter()
    return work(), perf_counter() - began


def puzzle_of(line: str) -> puzzlekit.Puzzle:
    return load_puzzle(line.split()[0], line.split()[1:])


def describe(line: str) -> None:
    """Against asking the table about each state, which is what these spare."""
    table, built = timed(lambda: puzzlekit.distances(puzzle_of(line)))
    _, summing = timed(lambda: (len(table), table.mean(), table.dead_ends(), table.array()))
    _, listing = timed(lambda: deque(table.items(), maxlen=0))
    states = [state for state, _ in islice(table.items(), 0, None, len(table) // 20_000)]
    look_up, millions = timed(lambda: list(map(table.distance, states)))[1] / len(states), len(table) / 1e6
    measured = f"built in {built:.2f} s; for a million, {summing / millions:.2f} s to sum up and "
    measured += f"{listing / millions:.2f} s for `items`; a look-up {1e6 * look_up:.0f} us"
    row(f"`{line.rpartition('/')[2]}`, {len(table):,} states", measured, "1 s", max(summing, listing) < millions)


def tables() -> None:
    puzzlekit.distances(puzzle_of("hanoi n=3"), engine="compiled").array()  # loads the kernels
    for line in MILLIONS:
        describe(line)
    for line in "hanoi n=18", "hanoi n=22", "rings n=22":
        count, seconds = timed(puzzlekit.distances(puzzle_of(line)).count)
        row(f"`count()` for `{line}`", f"{seconds:.2f} s", "1 s", count == 1 and seconds < 1)


def all_pairs() -> None:
    for line in PAIRS:
        found = ours(f"explore {line} --all-pairs")
        states, summary = int(found.out.split()[0]), found.out.splitlines()[1]
        target = 60 * max(states / 100_000, 1) ** 2
        work = f"`{line.rpartition('/')[2]}`, {states:,} states"
        row(work, f"{found.seconds:.1f} s; {summary}", f"{target:.0f} s", found.seconds < target)


if __name__ == "__main__":
    main([tables, all_pairs])
