"""The puzzle of the files beside this one, whose rules the first edition of the tracer wrote differently."""

import puzzlekit


class Dials(puzzlekit.FinitePuzzle):
    domains = (range(3),) * 6
    start = (0,) * 6

    def moves(self):
        return range(6)

    def apply(self, state, k):
        return {k: (state[k] + 1) % 3} if state[k] not in state[k - 2 : k] or sum(state) == 4 else None

    def is_goal(self, state):
        return sum(state) >= 9
