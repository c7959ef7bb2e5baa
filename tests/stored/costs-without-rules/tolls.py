"""The puzzle of the files beside this one, which a release wrote that gave no rules to a puzzle with costs."""

from puzzlekit import FinitePuzzle


class Dials(FinitePuzzle):
    domains = (range(6),) * 3
    start, goal = (0, 0, 0), (5, 3, 4)

    def moves(self):
        return range(3)

    def apply(self, state, dial):
        return {dial: (state[dial] + 1) % 6}

    def cost(self, state, dial):
        return 1 + dial * state[0]
