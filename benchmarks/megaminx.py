"""A megaminx as a plain class: 132 coloured stickers, whose turns are worked out from the faces' neighbours."""

from random import Random

from puzzlekit import Puzzle

# Each face's neighbours, clockwise: the top, the upper belt, the lower belt and the bottom.
RINGS = [(1, 2, 3, 4, 5)]
RINGS += [(0, 1 + (at - 1) % 5, 6 + (at - 1) % 5, 6 + at, 1 + (at + 1) % 5) for at in range(5)]
RINGS += [(11, 6 + (at + 1) % 5, 1 + (at + 1) % 5, 1 + at, 6 + (at - 1) % 5) for at in range(5)]
RINGS += [(10, 9, 8, 7, 6)]

# A sticker is its own face, with the set of all the faces of its piece.
STICKERS = [
    (face, frozenset({face, *(ring + ring)[at : at + others]}))
    for face, ring in enumerate(RINGS)
    for others in (0, 1, 2)
    for at in range(5 if others else 1)
]


def sources(face, step):
    """For each place, where its sticker comes from."""
    turned = {neighbour: RINGS[face][(at - step) % 5] for at, neighbour in enumerate(RINGS[face])} | {face: face}
    return [
        STICKERS.index((turned[own], frozenset(map(turned.get, faces))) if face in faces else (own, faces))
        for own, faces in STICKERS
    ]


TURNS = {f"{face}{sign}": sources(face, step) for face in range(12) for sign, step in (("+", 1), ("-", -1))}


class Megaminx(Puzzle):
    def __init__(self, seed: int = 0):
        self.start = self.goal = tuple(face for face, _ in STICKERS)
        for turn in Random(seed).choices(list(TURNS.values()), k=2000):
            self.start = tuple(self.start[source] for source in turn)

    def successors(self, state):
        for name, turn in TURNS.items():
            yield name, tuple(state[source] for source in turn)
