"""`try` as an everyday test: take a forced move if there is one."""

import puzzlekit

SIZE = 401


def forced(a, b):
    if a % 17 == 0 and b % 3 == 1:
        yield "slip", ((a + 5) % SIZE, b)


class P(puzzlekit.Puzzle):
    start, goal = (1, 1), (SIZE // 2, SIZE - 101)

    def successors(self, state):
        a, b = state
        try:
            yield next(forced(a, b))
        except StopIteration:
            yield "left", ((a + b) % SIZE, b)
            yield "right", (a, (b + 1) % (SIZE - 48))
