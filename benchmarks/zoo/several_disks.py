"""Hanoi in which up to k top disks move together, in order."""

import attrs

import puzzlekit


@attrs.frozen
class Several(puzzlekit.FinitePuzzle):
    n: int
    k: int = 2
    domains = property(lambda s: ["ABC"] * s.n)
    start = property(lambda s: ("A",) * s.n)
    goal = property(lambda s: ("C",) * s.n)

    def moves(self):
        return [(disk, peg) for disk in range(self.n) for peg in "ABC"]

    def apply(self, pegs, move):
        disk, target = move
        load = [d for d in range(disk + 1) if pegs[d] == pegs[disk]]
        if len(load) <= self.k and target not in pegs[: disk + 1]:
            return dict.fromkeys(load, target)
