"""The 2x2x2 cube, written three ways."""

import attrs

import puzzlekit

TURNS = {  # Kociemba's corners; DBL (6) stays fixed
    "U": ((3, 0, 1, 2, 4, 5, 6, 7), (0,) * 8),
    "R": ((4, 1, 2, 0, 7, 5, 6, 3), (2, 0, 0, 1, 1, 0, 0, 2)),
    "F": ((1, 5, 2, 3, 0, 4, 6, 7), (1, 2, 0, 0, 2, 1, 0, 0)),
}


def turn(cube, face, times):
    places, twists = TURNS[face]
    for _ in range(times):
        cube = tuple((cube[p][0], (cube[p][1] + t) % 3) for p, t in zip(places, twists))
    return cube


@attrs.frozen
class Cube(puzzlekit.Puzzle):
    quarter: bool = False
    start = goal = tuple((i, 0) for i in range(8))

    def successors(self, cube):
        for face in TURNS:
            for times in (1, 3) if self.quarter else (1, 2, 3):
                yield (face, times), turn(cube, face, times)


@attrs.frozen
class CubeFinite(puzzlekit.FinitePuzzle):
    """The least change: the same state and the same helper."""

    quarter: bool = False
    start = goal = tuple((i, 0) for i in range(8))
    domains = [[(i, t) for i in range(8) for t in range(3)]] * 8

    def moves(self):
        return [(face, times) for face in TURNS for times in ((1, 3) if self.quarter else (1, 2, 3))]

    def apply(self, cube, move):
        return dict(enumerate(turn(cube, *move)))


@attrs.frozen
class CubeFlat(CubeFinite):
    """Rewritten to suit the tracer: eight cubies, then eight twists."""

    start = goal = (*range(8), *[0] * 8)
    domains = [range(8)] * 8 + [range(3)] * 8

    def apply(self, cube, move):
        made = turn(tuple((i, 0) for i in range(8)), *move)
        return {i: cube[p] for i, (p, t) in enumerate(made)} | {
            8 + i: (cube[8 + p] + t) % 3 for i, (p, t) in enumerate(made)
        }
