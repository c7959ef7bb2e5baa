"""Checker jumping (toads and frogs), on a string."""

import attrs

import puzzlekit


@attrs.frozen
class Frogs(puzzlekit.Puzzle):
    n: int
    start = property(lambda s: "R" * s.n + "_" + "B" * s.n)
    goal = property(lambda s: s.start[::-1])

    def successors(self, row):
        for old, new in ("R_", "_R"), ("_B", "B_"), ("RB_", "_BR"), ("_RB", "BR_"):
            if old in row:
                yield old, row.replace(old, new)
