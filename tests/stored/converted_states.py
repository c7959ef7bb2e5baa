"""The class of the checkpoint `checkpoint-3/converted`, whose states are ordinary objects."""

import puzzlekit


class Stack:
    def __init__(self, cakes, parent=None):
        self.cakes, self.parent = cakes, parent

    def __eq__(self, other):
        return self.cakes == other.cakes

    def __hash__(self):
        return hash(tuple(self.cakes))


class Flips(puzzlekit.Puzzle):
    start = Stack([3, 0, 5, 1, 4, 2])
    goal = Stack([0, 1, 2, 3, 4, 5])

    def successors(self, stack):
        for count in range(2, 7):
            yield count, Stack(stack.cakes[:count][::-1] + stack.cakes[count:], stack)
