"""pairwise over a list that the loop changes. Python remembers the old item."""

from itertools import pairwise

import puzzlekit

N = 64


class Differences(puzzlekit.Puzzle):
    start = 0, 0, 0

    def is_goal(self, state):
        items = list(state)
        for i, (a, b) in enumerate(pairwise(items), 1):
            items[i] = b - a
        return items == [40, 10, 10]

    def successors(self, s):
        for i in range(3):
            if s[i] < N - 1:
                yield i, s[:i] + (s[i] + 1,) + s[i + 1 :]
