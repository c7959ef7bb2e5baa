"""`successors` counts its own calls. Nothing reads the count."""

import puzzlekit

SIZE = 200_003


class P(puzzlekit.Puzzle):
    start, goal = 1, 77_777
    calls = 0

    def successors(self, n):
        self.calls += 1
        return [("triple", 3 * n % SIZE), ("add 7", (n + 7) % SIZE)]
