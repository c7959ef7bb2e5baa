"""Families with costs, counters and moves that shift several pieces."""

from fractions import Fraction

import attrs

import puzzlekit as pk
from puzzlekit.puzzles import Hanoi, Magnetic, Rings

TOLLS = {"AB": 3, "AC": 15, "BA": 8, "BC": 2, "CA": 5, "CB": 6}


class Weighted(Hanoi):
    def cost(self, state, move):
        return TOLLS[move.source + move.target]


class Heavy(Hanoi):
    def cost(self, state, move):
        return move.disk


class Squares(Hanoi):
    """Fractions, and a free route."""

    def cost(self, state, move):
        return Fraction(move.disk**2, 3) * (move.target != "B")


class Tenths(Rings):
    def cost(self, state, move):
        return 0.1 if move.direction == "up" else 0.7


class HeavyMagnets(Magnetic):
    def cost(self, state, move):
        return 1 + (move.target == "B")


class TollFromForty(Rings):
    def cost(self, state, move):
        return 1 + (self.n >= 40)


class Capped(Hanoi):
    def cost(self, state, move):
        return min(move.disk, 70)


@attrs.frozen
class Shortcut(pk.Puzzle):
    """Three pegs in a line. One move in all may jump between the outer pegs. The counter comes first or last."""

    n: int
    step: int = 1

    @property
    def start(self):
        return ((0,) * self.n, 1)[:: self.step]

    def is_goal(self, state):
        return state[:: self.step][0] == (2,) * self.n

    def successors(self, state):
        pegs, jumps = state[:: self.step]
        for disk, peg in enumerate(pegs):
            for target in range(3):
                left = jumps - (abs(peg - target) == 2)
                if target != peg and left >= 0 and peg not in pegs[:disk] and target not in pegs[:disk]:
                    yield (disk, target), ((*pegs[:disk], target, *pegs[disk + 1 :]), left)[:: self.step]


@attrs.frozen
class Sierpinski(pk.FinitePuzzle):
    """If all the disks below one lie on one other peg, they swap pegs with it."""

    n: int

    @property
    def domains(self):
        return [range(4)] * self.n

    @property
    def start(self):
        return (0,) * self.n

    @property
    def goal(self):
        return (3,) * self.n

    def moves(self):
        return [(disk, peg) for disk in range(self.n) for peg in range(4)]

    def apply(self, state, move):
        disk, target = move
        if state[disk] != target and all(peg == target for peg in state[:disk]):
            return {disk: target} | dict.fromkeys(range(disk), state[disk])
        return None
