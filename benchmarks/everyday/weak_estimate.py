"""A grid with costs, a weak heuristic and a counter."""

import puzzlekit

SIZE = 350


class P(puzzlekit.Puzzle):
    start, goal = (0, 0), (SIZE - 1, SIZE - 1)
    calls = 0

    def successors(self, at):
        self.calls += 1
        return [
            (d, (at[0] + d[0], at[1] + d[1]))
            for d in ((0, 1), (1, 0), (0, -1), (-1, 0))
            if 0 <= at[0] + d[0] < SIZE and 0 <= at[1] + d[1] < SIZE
        ]

    def cost(self, at, d):
        return 1 + (at[0] * at[0] + 3 * at[1] * at[1] + d[0]) % 17

    def heuristic(self, at):
        return 2 * SIZE - 2 - at[0] - at[1]
