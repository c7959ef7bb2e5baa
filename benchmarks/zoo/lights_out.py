"""Lights Out, from all lit to all dark."""

import attrs

import puzzlekit


@attrs.frozen
class Lights(puzzlekit.FinitePuzzle):
    n: int
    domains = property(lambda s: [(0, 1)] * s.n**2)
    start = property(lambda s: (1,) * s.n**2)
    goal = property(lambda s: (0,) * s.n**2)

    def moves(self):
        return [(r, c) for r in range(self.n) for c in range(self.n)]

    def apply(self, state, move):
        return {i: 1 - state[i] for i, (r, c) in enumerate(self.moves()) if abs(r - move[0]) + abs(c - move[1]) <= 1}


@attrs.frozen
class LightsQuick(Lights):
    """Rewritten to suit the tracer: name the five cells without a loop over the board."""

    def apply(self, state, move):
        r, c = move
        near = [
            y * self.n + x
            for y, x in ((r, c), (r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1))
            if 0 <= y < self.n and 0 <= x < self.n
        ]
        return {i: 1 - state[i] for i in near}
