"""Permutation puzzles of the heuristic-search and Cayley-graph literature."""

import random

import attrs

import puzzlekit


@attrs.frozen
class Perm(puzzlekit.FinitePuzzle):
    n: int
    seed: int = -1  # -1: start solved

    @property
    def domains(self):
        return [range(self.n)] * self.n

    @property
    def goal(self):
        return tuple(range(self.n))

    @property
    def start(self):
        return self.goal if self.seed < 0 else tuple(random.Random(self.seed).sample(range(self.n), self.n))


@attrs.frozen
class LRX(Perm):
    """Shift left, shift right, or exchange the first two."""

    def moves(self):
        return "LRX"

    def apply(self, state, move):
        if move == "X":
            return {0: state[1], 1: state[0]}
        step = 1 if move == "L" else -1
        return {i: state[(i + step) % self.n] for i in range(self.n)}


@attrs.frozen
class Spin(Perm):
    """(n, 4)-TopSpin as in the search literature: reverse any four neighbours on a ring. One goal."""

    def moves(self):
        return range(self.n)

    def apply(self, state, at):
        return {(at + i) % self.n: state[(at + 3 - i) % self.n] for i in range(4)}


@attrs.frozen
class Flips(Perm):
    """Pancakes."""

    def moves(self):
        return range(2, self.n + 1)

    def apply(self, state, k):
        return {i: state[k - 1 - i] for i in range(k)}


@attrs.frozen
class GapFlips(Flips):
    """Pancakes with Helmert's gap heuristic."""

    def heuristic(self, state):
        return sum(abs(a - b) > 1 for a, b in zip(state, (*state[1:], self.n)))


@attrs.frozen
class Burnt(puzzlekit.FinitePuzzle):
    """Burnt pancakes: a value is twice the size, plus 1 if the burnt side is up."""

    n: int

    @property
    def domains(self):
        return [range(2 * self.n)] * self.n

    @property
    def goal(self):
        return tuple(range(0, 2 * self.n, 2))

    start = goal

    def moves(self):
        return range(1, self.n + 1)

    def apply(self, state, k):
        return {i: state[k - 1 - i] ^ 1 for i in range(k)}


@attrs.frozen
class LE(LRX):
    """OEIS A048200: reverse the order by left shifts and exchanges of the first two."""

    def moves(self):
        return "LX"

    @property
    def start(self):
        return self.goal[::-1]
