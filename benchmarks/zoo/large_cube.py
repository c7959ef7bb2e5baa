"""A cube of any size, as the colours of its stickers. A move turns one layer, other than a middle one."""

import functools
import itertools
import random

import attrs

import puzzlekit


@functools.cache
def geometry(n):
    """The stickers' colours, and for each move the sticker that each sticker is replaced by."""
    layers = range(1 - n, n, 2)
    faces = list(itertools.product(range(3), (-n, n)))
    stickers = [(*on[:axis], side, *on[axis:]) for axis, side in faces for on in itertools.product(layers, repeat=2)]
    numbers = {sticker: number for number, sticker in enumerate(stickers)}
    moves = {}
    for axis, layer, quarters in itertools.product(range(3), filter(None, layers), (1, 2, 3)):
        a, b = (axis + 1) % 3, (axis + 2) % 3
        sources = moves[axis, layer, quarters] = {}
        for sticker in stickers:
            if abs(sticker[axis] - layer) <= 1:
                turned = list(sticker)
                for _ in range(quarters):
                    turned[a], turned[b] = turned[b], -turned[a]
                sources[numbers[tuple(turned)]] = numbers[sticker]
    return tuple(number // n**2 for number in range(len(stickers))), moves


@attrs.frozen
class LargeCube(puzzlekit.FinitePuzzle):
    n: int = 8
    turns: int = 6  # of the random scramble
    seed: int = 1

    @property
    def goal(self):
        return geometry(self.n)[0]

    @property
    def domains(self):
        return [range(6)] * len(self.goal)

    @property
    def start(self):
        state = self.goal
        for move in random.Random(self.seed).choices(self.moves(), k=self.turns):
            changes = self.apply(state, move)
            state = tuple(changes.get(sticker, colour) for sticker, colour in enumerate(state))
        return state

    def moves(self):
        return list(geometry(self.n)[1])

    def apply(self, state, move):
        return {to: state[source] for to, source in geometry(self.n)[1][move].items()}
