"""A position is a complex number with whole parts."""

import puzzlekit

SIZE = 400


class P(puzzlekit.Puzzle):
    start, goal = 0j, complex(SIZE - 1, SIZE - 2)

    def successors(self, z):
        for leap in 3 + 2j, 2 + 3j:
            for turn in 1, 1j, -1, -1j:
                w = z + leap * turn
                if 0 <= w.real < SIZE and 0 <= w.imag < SIZE:
                    yield leap * turn, w
