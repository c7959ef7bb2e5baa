"""Ziggu puzzles (Goertz and Williams, arXiv:2411.19291). Digit 0 is the rightmost; a 3 has only 3s to its right."""

import attrs

import puzzlekit


@attrs.frozen
class Ziggu(puzzlekit.FinitePuzzle):
    n: int
    domains = property(lambda s: [range(4)] * s.n)
    start = property(lambda s: (0,) * s.n)
    goal = property(lambda s: (3,) * s.n)

    def moves(self):
        return [(i, step) for i in range(self.n) for step in (1, -1)]

    def apply(self, q, move):
        i, step = move
        new = q[i] + step
        if not 0 <= new <= 3 or (i + 1 < self.n and q[i + 1] == 3):
            return None
        if i == 0 or q[i - 1] == (0 if min(q[i], new) == 1 else 3):
            return {i: new}
