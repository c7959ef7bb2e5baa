"""Variants of the Tower of Hanoi that were made up to try `prove` and `derive` on. Each takes a size n."""

from typing import NamedTuple

import attrs

import puzzlekit


class Disk(NamedTuple):
    size: int
    face: int = 0


@attrs.frozen
class Tower(puzzlekit.Rods):
    """What they share: a tower goes from A to C, and no disk lies on a smaller one."""

    n: int

    def tower(self, face=0):
        return [Disk(size, face) for size in range(self.n, 0, -1)]

    @property
    def start(self):
        return {"A": self.tower(), "B": [], "C": []}

    @property
    def goal(self):
        return {"C": self.tower()}

    def can_stack(self, upper, lower):
        return upper.size < lower.size and self.suits(upper, lower)

    def suits(self, upper, lower):
        return True


class Rainbow(Tower):
    """Three colours in rotation. Equal colours may not touch."""

    def suits(self, upper, lower):
        return (lower.size - upper.size) % 3 != 0


class FourColours(Tower):
    """Four colours in rotation. A disk may not lie on the colour opposite its own."""

    def suits(self, upper, lower):
        return (lower.size - upper.size) % 4 != 2


class SkipThree(Tower):
    """A disk may not lie directly on the one that is three sizes larger."""

    def suits(self, upper, lower):
        return lower.size - upper.size != 3


class Snug(Tower):
    """A disk may lie only on one that is at most three sizes larger."""

    def suits(self, upper, lower):
        return lower.size - upper.size <= 3


class RainbowRound(Rainbow):
    """Rainbow, and no disk goes straight between A and C."""

    def can_move(self, disk, source, target):
        return "B" in (source, target)


class OddOnB(Tower):
    """Only disks of odd size may rest on the base of B."""

    def can_rest(self, disk, rod):
        return rod != "B" or disk.size % 2 == 1


class EvenGoRound(Tower):
    """Disks of even size move only from A to B, B to C and C to A."""

    def can_move(self, disk, source, target):
        return disk.size % 2 == 1 or source + target in "ABCA"


class Turning(Tower):
    """A disk turns by a third as it moves, and lies only on one that shows the same face. It may end on any."""

    def on_move(self, disk):
        return Disk(disk.size, (disk.face + 1) % 3)

    def suits(self, upper, lower):
        return upper.face == lower.face

    def is_goal(self, state):
        return len(state["C"]) == self.n


class Magnets(Tower):
    """A disk flips as it moves, and lies only on one that shows the same face. The tower ends as it began."""

    def on_move(self, disk):
        return Disk(disk.size, 1 - disk.face)

    def suits(self, upper, lower):
        return upper.face == lower.face


class PaintedBases(Magnets):
    """Magnets, where the base of A takes only face 0, and that of B only face 1."""

    def can_rest(self, disk, rod):
        return rod == "C" or disk.face == "AB".index(rod)


class OneWayMagnets(Magnets):
    """Magnets that never go straight from C to A."""

    def can_move(self, disk, source, target):
        return (source, target) != ("C", "A")


class Coins(Tower):
    """A disk flips as it moves, and faces do not matter until the end, when all must be up again."""

    def on_move(self, disk):
        return Disk(disk.size, 1 - disk.face)


class NoThreeAlike(Tower):
    """Three disks whose sizes are all odd, or all even, may not lie in a row."""

    def can_place(self, disk, stack):
        parities = {other.size % 2 for other in (disk, *stack[-2:])}
        return not stack or (disk.size < stack[-1].size and (len(stack) < 2 or len(parities) == 2))


class Doubles(Tower):
    """There are two disks of each size, and they are alike."""

    def tower(self, face=0):
        return [disk for disk in super().tower() for _ in range(2)]

    def can_stack(self, upper, lower):
        return upper.size <= lower.size


@attrs.frozen
class FiniteMagnets(puzzlekit.FinitePuzzle):
    """Magnetic Hanoi with two variables for each disk: all the pegs, then all the faces."""

    n: int
    domains = property(lambda self: ["ABC"] * self.n + [(0, 1)] * self.n)
    start = property(lambda self: ("A",) * self.n + (0,) * self.n)
    goal = property(lambda self: ("C",) * self.n + (1,) * self.n)

    def moves(self):
        return [(disk, peg) for disk in range(self.n) for peg in "ABC"]

    def apply(self, state, move):
        disk, peg = move
        if state[disk] == peg or any(state[smaller] in (peg, state[disk]) for smaller in range(disk)):
            return None
        for larger in range(disk + 1, self.n):
            if state[larger] == peg:
                if state[self.n + larger] == state[self.n + disk]:
                    return None
                break
        return {disk: peg, self.n + disk: 1 - state[self.n + disk]}
