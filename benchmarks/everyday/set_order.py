"""A loop over a set changes a scratch list and puts it back, so the order cannot matter."""

import puzzlekit

SIZE = 8


class P(puzzlekit.Puzzle):
    start, goal = (0,) * 6, (SIZE - 2,) * 6

    def successors(self, state):
        wheels, found = list(state), set()
        for i in {j for j in range(6) if state[j] <= state[j - 1] + 3}:
            wheels[i] = (state[i] + 1) % SIZE
            found.add(tuple(wheels))
            wheels[i] = state[i]
        return [(after, after) for after in found]
