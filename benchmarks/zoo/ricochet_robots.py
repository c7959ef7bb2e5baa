"""Ricochet Robots on a seeded 16x16 board: a robot slides until it is blocked."""

import random

import attrs

import puzzlekit

ROCKS = set(random.Random(1).sample([(r, c) for r in range(16) for c in range(16)], 22))
FLOOR = {(r, c) for r in range(16) for c in range(16)} - ROCKS
STEPS = {"N": (-1, 0), "S": (1, 0), "W": (0, -1), "E": (0, 1)}


def slide(robots, who, way):
    (r, c), (dr, dc) = robots[who], STEPS[way]
    while (r + dr, c + dc) in FLOOR and (r + dr, c + dc) not in robots:
        r, c = r + dr, c + dc
    return r, c


@attrs.frozen
class Ricochet(puzzlekit.Puzzle):
    robots: int = 4
    start = property(lambda s: ((0, 0), (15, 15), (0, 15), (15, 0))[: s.robots])

    def is_goal(self, robots):
        return robots[0] == (7, 5)

    def successors(self, robots):
        for who in range(self.robots):
            for way in STEPS:
                yield (who, way), (*robots[:who], slide(robots, who, way), *robots[who + 1 :])


@attrs.frozen
class RicochetFinite(puzzlekit.FinitePuzzle):
    robots: int = 4
    start, is_goal = Ricochet.start, Ricochet.is_goal
    domains = property(lambda s: [sorted(FLOOR)] * s.robots)

    def moves(self):
        return [(who, way) for who in range(self.robots) for way in STEPS]

    def apply(self, robots, move):
        return {move[0]: slide(robots, *move)}
