"""Tiles, pancakes and a cube whose moves have costs, with no heuristic. A seed draws a start that can be solved."""

import math
import random

import attrs

import puzzlekit
from puzzlekit.puzzles import Cube, Sliding

TILE_COSTS = {"unit": lambda tile: 1, "heavy": lambda tile: tile, "inverse": lambda tile: 1 / tile, "root": math.sqrt}


@attrs.frozen
class Tiles(puzzlekit.FinitePuzzle):
    """A move's cost depends on the tile that slides. The blank is 0, and comes first at the goal."""

    weight: str = "heavy"
    n: int = 4
    seed: int = 1

    @property
    def domains(self):
        return [range(self.n**2)] * self.n**2

    @property
    def goal(self):
        return tuple(range(self.n**2))

    @property
    def start(self):
        chance = random.Random(self.seed)
        while True:
            board = tuple(chance.sample(self.goal, self.n**2))
            if not Sliding(start=board, goal=self.goal).why_unsolvable():
                return board

    def moves(self):
        cells = [divmod(cell, self.n) for cell in range(self.n**2)]
        return [(a, b) for a, here in enumerate(cells) for b, there in enumerate(cells) if math.dist(here, there) == 1]

    def apply(self, state, move):
        source, target = move
        return {target: state[source], source: 0} if state[target] == 0 else None

    def cost(self, state, move):
        return TILE_COSTS[self.weight](state[move[0]])


FLIP_COSTS = {
    "length": lambda state, k: k,
    "top": lambda state, k: state[0],
    "bottom": lambda state, k: state[k - 1],
    "larger": lambda state, k: max(state[0], state[k - 1]),
    "largest": lambda state, k: max(state[:k]),
}


@attrs.frozen
class Pancakes(puzzlekit.FinitePuzzle):
    """A flip costs its length, or the size of its top pancake, its bottom one, the larger of those, or its largest."""

    weight: str = "length"
    n: int = 15
    seed: int = 1

    @property
    def domains(self):
        return [range(1, self.n + 1)] * self.n

    @property
    def goal(self):
        return tuple(range(1, self.n + 1))

    @property
    def start(self):
        return tuple(random.Random(self.seed).sample(self.goal, self.n))

    def moves(self):
        return range(2, self.n + 1)

    def apply(self, state, k):
        return {i: state[k - 1 - i] for i in range(k)}

    def cost(self, state, k):
        return FLIP_COSTS[self.weight](state, k)


FACE_COSTS = {"R": 1, "U": 1, "L": 1.2, "F": 1.5, "D": 1.5, "B": 2}


class HandCube(Cube):
    """Some faces are more awkward to turn than others, and a half turn takes half as long again."""

    def cost(self, state, turn):
        return FACE_COSTS[turn.face] * (1.5 if turn.quarters == 2 else 1)
