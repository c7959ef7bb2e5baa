"""A NamedTuple with its own +. The goal is to stand one step west of the door."""

from typing import NamedTuple

import puzzlekit

N = 600


class Vec(NamedTuple):
    x: int
    y: int

    def __add__(self, other):
        return Vec(self.x + other.x, self.y + other.y)


EAST, DOOR = Vec(1, 0), Vec(590, 580)


class Door(puzzlekit.Puzzle):
    start = Vec(0, 0)

    def is_goal(self, at):
        return EAST + at == DOOR

    def successors(self, at):
        for step in Vec(1, 0), Vec(0, 1), Vec(-1, 0), Vec(0, -1):
            to = at + step
            if 0 <= to.x < N and 0 <= to.y < N:
                yield step, to
