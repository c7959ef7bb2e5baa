"""Test a closed form of your own: on four pegs, is it best to park half of the disks?

It prints:
    refuted: the solver 'halves' first misses the minimum at n = 9
      It makes 49 moves, but the minimum is 41.
      An optimal solution: Move disk 1 from A to ...
"""

from collections.abc import Callable, Iterator

import puzzlekit
from puzzlekit.puzzles import Hanoi

Move = tuple[int, str, str]


def on_three(disks: range, source: str, target: str, spare: str) -> Iterator[Move]:
    if disks:
        yield from on_three(disks[:-1], source, spare, target)
        yield disks[-1], source, target
        yield from on_three(disks[:-1], spare, target, source)


def by_halves(disks: range, source: str, target: str, parking: str, spare: str) -> Iterator[Move]:
    if disks:
        small, large = disks[: len(disks) // 2], disks[len(disks) // 2 :]
        yield from by_halves(small, source, parking, target, spare)
        yield from on_three(large, source, target, spare)
        yield from by_halves(small, parking, target, source, spare)


class Halving(Hanoi):
    @property
    def solvers(self) -> dict[str, Callable[[], Iterator[Move]]]:
        return {"halves": lambda: by_halves(range(1, self.n + 1), "A", "D", "B", "C")}


if __name__ == "__main__":
    print(puzzlekit.prove(Halving(1, pegs=4), solver="halves"))
