"""The puzzles of plain.v1.db and of two checkpoints. Those files hold a hash of this code, so it must stay as it is."""

import puzzlekit

STEPS = {"short": lambda place: place + 1, "long": lambda place: place + 3}


class Hops(puzzlekit.Puzzle):
    start, goal = 0, 30

    def successors(self, place):
        return [(length, place + length) for length in (1, 3) if place + length <= 30]


class Swappable(Hops):
    def successors(self, place):
        return [(name, step(place)) for name, step in STEPS.items() if step(place) <= 30]
