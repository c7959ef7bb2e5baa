"""A frozen dataclass that keeps itself in normal form, as the Python manual shows: two halves make a key."""

from dataclasses import dataclass

import puzzlekit

N = 500


@dataclass(frozen=True)
class Bag:
    halves: int
    keys: int

    def __post_init__(self):
        if self.halves == 2:
            object.__setattr__(self, "halves", 0)
            object.__setattr__(self, "keys", 1)


class Halves(puzzlekit.Puzzle):
    start = 0, 0, 1, 0

    def is_goal(self, state):
        return state[3] == 1

    def successors(self, state):
        x, y, halves, keys = state
        for dx, dy in (0, 1), (1, 0):
            if 0 <= x + dx < N and 0 <= y + dy < N:
                found = (x + dx, y + dy) == (499, 300) and halves == 1
                bag = Bag(halves + found, keys)
                yield (dx, dy), (x + dx, y + dy, bag.halves, bag.keys)
