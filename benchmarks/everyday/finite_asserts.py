"""A `FinitePuzzle` whose `apply` begins with an `assert`."""

import puzzlekit

SIZE = 4


class P(puzzlekit.FinitePuzzle):
    domains, start, goal = [range(3)] * SIZE, (0,) * SIZE, (2,) * SIZE

    def moves(self):
        return range(SIZE)

    def apply(self, s, k):
        assert s[k] < 3
        return {k: (s[k] + 1) % 3}
