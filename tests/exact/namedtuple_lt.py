"""A NamedTuple with __lt__ (added for heapq). Python's `>` and max() still compare it as a tuple."""

from typing import NamedTuple

import puzzlekit

N = 600


class Runner(NamedTuple):
    lane: int
    metres: int

    def __lt__(self, other):
        return self.metres < other.metres


class Race(puzzlekit.Puzzle):
    start = 0, 0

    def is_goal(self, s):
        return s[0] + s[1] == 1100 and max(Runner(1, s[0]), Runner(2, s[1])).metres == 520

    def successors(self, s):
        if s[0] < N:
            yield 1, (s[0] + 1, s[1])
        if s[1] < N:
            yield 2, (s[0], s[1] + 1)
