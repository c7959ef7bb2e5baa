"""The Switching Tower of Scorer, Grundy and Smith: the smallest disk moves freely, and disks k and k+1 swap if both are on top."""

import attrs

import puzzlekit


@attrs.frozen
class Switching(puzzlekit.FinitePuzzle):
    n: int
    domains = property(lambda s: ["ABC"] * s.n)
    start = property(lambda s: ("A",) * s.n)
    goal = property(lambda s: ("C",) * s.n)

    def moves(self):
        return [*"ABC", *range(self.n - 1)]

    def apply(self, pegs, move):
        if isinstance(move, str):
            return {0: move} if move != pegs[0] else None
        a, b = pegs[move], pegs[move + 1]
        if a != b and a not in pegs[:move] and b not in pegs[:move]:
            return {move: b, move + 1: a}


@attrs.frozen
class SwitchingLoops(Switching):
    """Rewritten to suit the tracer: no `in`, and the move names its pegs."""

    def moves(self):
        return [(k, a, b) for k in range(-1, self.n - 1) for a in "ABC" for b in "ABC" if a != b]

    def apply(self, pegs, move):
        k, a, b = move
        if k < 0:
            return {0: b} if pegs[0] == a else None
        (other,) = set("ABC") - {a, b}
        if pegs[k] == a and pegs[k + 1] == b and all(p == other for p in pegs[:k]):
            return {k: b, k + 1: a}
