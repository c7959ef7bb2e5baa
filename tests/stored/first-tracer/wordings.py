"""Puzzles that use each construct which the two editions of the tracer word differently. wordings.json hashes them."""

import puzzlekit


class Counts(puzzlekit.FinitePuzzle):
    domains = (range(3),) * 4
    start = (0,) * 4

    def moves(self):
        return range(4)

    def apply(self, state, k):
        return {k: (state[k] + 1) % 3} if state.count(state[k]) > 1 or state.index(state[k]) == 2 else None

    def is_goal(self, state):
        return state.count(2) >= 2


class Pairs(puzzlekit.FinitePuzzle):
    domains = (tuple((a, b) for a in range(3) for b in range(2)),) * 3
    start, goal = ((0, 0),) * 3, ((2, 1),) * 3

    def moves(self):
        return range(3)

    def apply(self, state, k):
        a, b = state[k]
        c, d = state[k - 1]
        return (
            {k: ((a + b + 1) % 3, 1 - b), (k + 1) % 3: (c, d)}
            if c >= d and state[k] in {(0, 0): 1, (1, 1): 2}
            else None
        )


class Piles(puzzlekit.Rods):
    start = ((3, 1, 2), (), ())

    def can_place(self, item, stack):
        return sum(stack) + item <= 6 and stack.count(1) < 2

    def is_goal(self, state):
        return sum(state[2]) >= 4
