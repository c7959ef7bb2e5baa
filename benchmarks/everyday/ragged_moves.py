"""Moves are tuples of two lengths, and the code reads the third item only of the longer."""

import puzzlekit

SIZE = 49
ROOM = SIZE, SIZE + 3, SIZE + 6


def orders(state):
    return [("add", i) for i in range(3) if state[i] < ROOM[i]] + [
        ("shift", i, (i + 1) % 3) for i in range(3) if state[i] > 4
    ]


def obey(state, order):
    level = list(state)
    if order[0] == "add":
        level[order[1]] += 1
    else:
        level[order[1]] -= 5
        level[order[2]] = min(ROOM[order[2]], state[order[2]] + 7)
    return tuple(level)


class P(puzzlekit.Puzzle):
    start, goal = (0, 0, 0), ROOM

    def successors(self, state):
        return [(order, obey(state, order)) for order in orders(state)]
