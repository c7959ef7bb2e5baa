"""Peg solitaire on the triangle and on the English board."""

import attrs

import puzzlekit

BOARDS = {
    "triangle": (
        {(r, c) for r in range(5) for c in range(r + 1)},
        (0, 0),
        [(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, -1)],
    ),
    "english": (
        {(r, c) for r in range(7) for c in range(7) if 2 <= r <= 4 or 2 <= c <= 4},
        (3, 3),
        [(0, 1), (0, -1), (1, 0), (-1, 0)],
    ),
}


@attrs.frozen
class Pegs(puzzlekit.Puzzle):
    board: str = "triangle"

    @property
    def start(self):
        holes, vacancy, _ = BOARDS[self.board]
        return frozenset(holes - {vacancy})

    def is_goal(self, pegs):
        return len(pegs) == 1

    def successors(self, pegs):
        holes, _, steps = BOARDS[self.board]
        for r, c in pegs:
            for dr, dc in steps:
                over, to = (r + dr, c + dc), (r + 2 * dr, c + 2 * dc)
                if over in pegs and to in holes and to not in pegs:
                    yield ((r, c), to), pegs - {(r, c), over} | {to}


@attrs.frozen
class PegBits(puzzlekit.FinitePuzzle):
    board: str = "english"
    holes = property(lambda s: sorted(BOARDS[s.board][0]))
    domains = property(lambda s: [(0, 1)] * len(s.holes))
    start = property(lambda s: tuple(int(h != BOARDS[s.board][1]) for h in s.holes))
    goal = property(lambda s: tuple(1 - x for x in s.start))

    def moves(self):
        at = {h: i for i, h in enumerate(self.holes)}
        return [
            (i, at[r + a, c + b], at[r + 2 * a, c + 2 * b])
            for (r, c), i in at.items()
            for a, b in BOARDS[self.board][2]
            if (r + a, c + b) in at and (r + 2 * a, c + 2 * b) in at
        ]

    def apply(self, state, move):
        a, b, c = move
        if state[a] and state[b] and not state[c]:
            return {a: 0, b: 0, c: 1}


@attrs.frozen
class PegBitsAnyHole(puzzlekit.FinitePuzzle):
    """The same, with the natural goal: one peg left."""

    board: str = "english"
    holes, domains, start, moves, apply = PegBits.holes, PegBits.domains, PegBits.start, PegBits.moves, PegBits.apply

    def is_goal(self, state):
        return sum(state) == 1
