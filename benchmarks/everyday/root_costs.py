"""A step costs its length over hilly ground, which is a square root."""

import math

import puzzlekit

SIZE = 350


class P(puzzlekit.Puzzle):
    start, goal = (0, 0), (SIZE - 1, 10)

    def successors(self, at):
        for dx in -1, 0, 1:
            for dy in -1, 0, 1:
                x, y = at[0] + dx, at[1] + dy
                if (dx or dy) and 0 <= x < SIZE and 0 <= y < SIZE and (x != SIZE // 2 or y > SIZE - 50):
                    yield (dx, dy), (x, y)

    def cost(self, at, step):
        return math.hypot(*step, (at[0] * step[0] + at[1] * step[1]) % 7 / 3)
