"""A large table that is only read: a dict from cells to tolls."""

import puzzlekit

SIZE = 400
TOLL = {(r, c): 1 + (r * r * 7 + c * c * 3 + r * c) % 11 for r in range(SIZE) for c in range(SIZE)}


class P(puzzlekit.Puzzle):
    start, goal = (0, 0), (SIZE - 1, SIZE - 1)

    def successors(self, at):
        r, c = at
        for there in (r + 1, c), (r - 1, c), (r, c + 1), (r, c - 1):
            if there in TOLL:
                yield there, there

    def cost(self, at, there):
        return TOLL[there]
