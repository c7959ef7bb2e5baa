"""Each expansion begins with an `assert`."""

import puzzlekit

SIZE = 7


class P(puzzlekit.Puzzle):
    start, goal = tuple(range(SIZE)), tuple(range(SIZE))[::-1]

    def successors(self, s):
        assert len(s) == SIZE and s[0] != s[1], s
        yield "turn", s[1:] + s[:1]
        yield "swap", (s[1], s[0]) + s[2:]
