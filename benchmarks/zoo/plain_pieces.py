"""Pancakes as a tuple and Rubik's cube as a string, with no heuristic."""

import random

import puzzlekit


class Pancakes(puzzlekit.Puzzle):
    def __init__(self, n=30, seed=1):
        self.goal = tuple(range(1, n + 1))
        self.start = tuple(random.Random(seed).sample(self.goal, n))

    def successors(self, stack):
        for k in range(2, len(stack) + 1):
            yield f"flip {k}", stack[:k][::-1] + stack[k:]


# The stickers are numbered face by face, in the order U R F D L B. A quarter turn moves them along these cycles.
CYCLES = {
    "U": [(0, 2, 8, 6), (1, 5, 7, 3), (18, 36, 45, 9), (19, 37, 46, 10), (20, 38, 47, 11)],
    "R": [(9, 11, 17, 15), (10, 14, 16, 12), (20, 2, 51, 29), (23, 5, 48, 32), (26, 8, 45, 35)],
    "F": [(18, 20, 26, 24), (19, 23, 25, 21), (6, 9, 29, 44), (7, 12, 28, 41), (8, 15, 27, 38)],
    "D": [(27, 29, 35, 33), (28, 32, 34, 30), (24, 15, 51, 42), (25, 16, 52, 43), (26, 17, 53, 44)],
    "L": [(36, 38, 44, 42), (37, 41, 43, 39), (0, 18, 27, 53), (3, 21, 30, 50), (6, 24, 33, 47)],
    "B": [(45, 47, 53, 51), (46, 50, 52, 48), (2, 36, 33, 17), (1, 39, 34, 14), (0, 42, 35, 11)],
}


def turn(cube, face):
    stickers = list(cube)
    for cycle in CYCLES[face]:
        for old, new in zip(cycle, cycle[1:] + cycle[:1]):
            stickers[new] = cube[old]
    return "".join(stickers)


class StringCube(puzzlekit.Puzzle):
    goal = "".join(face * 9 for face in "URFDLB")

    def __init__(self, scramble="R U2 F' L D B2 R' U F2 D' L2 B"):
        self.start = self.goal
        for move in scramble.split():
            self.start = dict(self.successors(self.start))[move]

    def successors(self, cube):
        for face in "URFDLB":
            turned = cube
            for suffix in ("", "2", "'"):
                turned = turn(turned, face)
                yield face + suffix, turned
