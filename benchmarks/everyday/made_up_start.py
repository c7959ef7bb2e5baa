"""Several starts, joined by a made-up first state of another shape."""

import puzzlekit

SIZE = 360


class P(puzzlekit.Puzzle):
    start, goal = None, (SIZE - 1, SIZE - 1)

    def successors(self, state):
        if state is None:
            return [(pair, pair) for pair in ((0, 2), (5, 0), (3, 1))]
        a, b = state
        return [((i, j), ((a + i) % SIZE, (b + j) % SIZE)) for i, j in ((1, 0), (0, 1), (2, 3), (3, 1))]
