"""Invent a variant, check its class, and find its minima. Here even disks may only move round the cycle A, B, C.

It prints:
    [1, 5, ...]
    proved
"""

import puzzlekit
from puzzlekit.puzzles import Hanoi
from puzzlekit.testing import check_puzzle


class HalfCyclic(Hanoi):
    def can_move(self, item: int, source: str, target: str) -> bool:
        return item % 2 == 1 or source + target in ("AB", "BC", "CA")

    @property
    def solvers(self) -> dict[str, puzzlekit.Solver]:
        return {}  # Hanoi's solvers break this variant's rule


if __name__ == "__main__":
    check_puzzle(HalfCyclic(3))
    print([puzzlekit.distance(HalfCyclic(n)).distance for n in range(1, 8)])
    print(puzzlekit.prove(HalfCyclic).status)
