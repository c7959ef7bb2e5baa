"""A dict that fills itself on demand with a pure function of the key."""

import puzzlekit

SIZE = 40


class Heights(dict):
    def __missing__(self, spot):
        self[spot] = height = (spot[0] ** 2 + 3 * spot[1]) % 4
        return height


HEIGHTS = Heights()


class P(puzzlekit.Puzzle):
    start, goal = (0, 0, 0), (SIZE - 1, SIZE - 1, 99)

    def successors(self, state):
        x, y, coins = state
        for a, b in (x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1):
            if 0 <= a < SIZE and 0 <= b < SIZE:
                yield (a - x, b - y), (a, b, (coins + HEIGHTS[a, b]) % 100)
