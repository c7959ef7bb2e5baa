"""The state is an ordinary class with `__init__`, `__eq__` and `__hash__`, over integers."""

import puzzlekit

SIZE = 53


class Dials:
    def __init__(self, left, middle, right):
        self.left, self.middle, self.right = left % SIZE, middle % (SIZE + 6), right % (SIZE + 8)

    def __eq__(self, other):
        return self.left == other.left and self.middle == other.middle and self.right == other.right

    def __hash__(self):
        return hash((self.left, self.middle, self.right))


class P(puzzlekit.Puzzle):
    start, goal = Dials(0, 0, 0), Dials(SIZE - 1, 30, 7)

    def successors(self, d):
        yield "first", Dials(d.left + 1, d.middle + 2, d.right)
        yield "second", Dials(d.left, d.middle + 1, d.right + 3)
        yield "third", Dials(d.left, d.middle, d.right + 1)
