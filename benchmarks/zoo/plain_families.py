"""Families with a size n, written as plain classes."""

from dataclasses import dataclass

import attrs

import puzzlekit


# The classic tower: 2**n - 1.
@dataclass(frozen=True)
class PlainHanoi(puzzlekit.Puzzle):
    n: int

    @property
    def start(self):
        return (tuple(range(self.n, 0, -1)), (), ())

    @property
    def goal(self):
        return ((), (), tuple(range(self.n, 0, -1)))

    def successors(self, pegs):
        for i in range(3):
            for j in range(3):
                if i != j and pegs[i] and (not pegs[j] or pegs[j][-1] > pegs[i][-1]):
                    new = list(pegs)
                    new[j] += (pegs[i][-1],)
                    new[i] = pegs[i][:-1]
                    yield (i, j), tuple(new)


# Goetz's Crazy Elephant Dance (Cooper, Math. Gazette 2019). Each elephant faces 0, 1 or 2.
@attrs.frozen
class Elephants(puzzlekit.Puzzle):
    n: int

    @property
    def start(self):
        return "0" * self.n

    @property
    def goal(self):
        return "2" * self.n

    def successors(self, s):
        for i, c in enumerate(s):
            if s[:i] == "2" * i and c in "01":
                yield f"turn {i} to {1 - int(c)}", s[:i] + str(1 - int(c)) + s[i + 1 :]
            if (i == 0 or s[:i] == "2" * (i - 1) + "0") and c in "12":
                yield f"turn {i} to {3 - int(c)}", s[:i] + str(3 - int(c)) + s[i + 1 :]


# Stockmeyer's star: every move starts or ends on the centre, peg 0. From the centre to a leaf, this is OEIS A291877.
class Star(puzzlekit.Puzzle):
    def __init__(self, n, source=0, target=1):
        self.n = n
        tower = tuple(range(n, 0, -1))
        self.start = tuple(tower if p == source else () for p in range(4))
        self.goal = tuple(tower if p == target else () for p in range(4))

    def successors(self, pegs):
        for leaf in (1, 2, 3):
            for a, b in ((0, leaf), (leaf, 0)):
                if pegs[a] and (not pegs[b] or pegs[a][-1] < pegs[b][-1]):
                    new = list(pegs)
                    new[a], new[b] = pegs[a][:-1], pegs[b] + pegs[a][-1:]
                    yield f"{a}->{b}", tuple(new)
