"""A loop over a reversed slice of a range."""

import puzzlekit

SIZE = 7


class P(puzzlekit.Puzzle):
    start, goal = ((0,), (0, 0), (0, 0, 0)), ((SIZE - 1,), (SIZE - 1,) * 2, (SIZE - 1,) * 3)

    def successors(self, racks):
        for r in range(3):
            rack = racks[r][: 1 + sum(racks[r - 1]) % 3]
            for i in range(len(rack))[::-1]:
                new = racks[r][:i] + ((rack[i] + 1) % SIZE,) + racks[r][i + 1 :]
                yield (r, i), racks[:r] + (new,) + racks[r + 1 :]
