"""Costs are sums of numpy integers, carried in the move."""

import numpy

import puzzlekit

SIZE = 20
PLAN = numpy.zeros((SIZE, SIZE), dtype=int)
PLAN[1, 2] = PLAN[3, 1] = 1


class P(puzzlekit.Puzzle):
    start = tuple(tuple(cell) for cell in numpy.argwhere(PLAN))
    goal = (SIZE - 1, SIZE - 1), (SIZE - 2, 0)

    def successors(self, pair):
        for who in 0, 1:
            for dr, dc in (0, 1), (1, 0), (0, -1), (-1, 0):
                cell = pair[who][0] + dr, pair[who][1] + dc
                if 0 <= cell[0] < SIZE and 0 <= cell[1] < SIZE and cell != pair[1 - who]:
                    yield (who, dr, dc, 1 + 4 * PLAN[cell] + who), (cell, pair[1]) if who == 0 else (pair[0], cell)

    def cost(self, pair, move):
        return move[3]
