"""Klotski (Huarong Dao), in its classic layout."""

import attrs

import puzzlekit

STEPS = [(0, 1), (0, -1), (1, 0), (-1, 0)]
BOARD = {(r, c) for r in range(5) for c in range(4)}
PIECES = [
    (2, 2, 0, 1),
    (2, 1, 0, 0),
    (2, 1, 0, 3),
    (2, 1, 2, 0),
    (2, 1, 2, 3),
    (1, 2, 2, 1),
    (1, 1, 3, 1),
    (1, 1, 3, 2),
    (1, 1, 4, 0),
    (1, 1, 4, 3),
]  # height, width, row, column


def cells(h, w, r, c):
    return {(r + i, c + j) for i in range(h) for j in range(w)}


@attrs.frozen
class Klotski(puzzlekit.Puzzle):
    steps: bool = False
    start = frozenset(PIECES)

    def is_goal(self, state):
        return (2, 2, 3, 1) in state

    def successors(self, state):
        empty = BOARD.difference(*(cells(*p) for p in state))
        for piece in sorted(state):
            free, seen, todo = empty | cells(*piece), {piece}, [piece]
            while todo:
                h, w, r, c = todo.pop()
                for dr, dc in STEPS:
                    new = (h, w, r + dr, c + dc)
                    if new not in seen and cells(*new) <= free:
                        seen.add(new)
                        yield (piece[2:], new[2:]), state - {piece} | {new}
                        if not self.steps:
                            todo.append(new)


class KlotskiCells(puzzlekit.FinitePuzzle):
    """Rewritten to suit the tracer, single steps only: a cell holds the shape that covers it and the offset within it."""

    shapes = [(2, 2), (2, 1), (1, 2), (1, 1)]
    domains = [[None] + [(h, w, i, j) for h, w in shapes for i in range(h) for j in range(w)]] * 20
    start = tuple(
        next(((h, w, y - r, x - c) for h, w, r, c in PIECES if (y, x) in cells(h, w, r, c)), None)
        for y, x in sorted(BOARD)
    )

    def is_goal(self, state):
        return state[13] == (2, 2, 0, 0)

    def moves(self):
        return [
            (h, w, r, c, dr, dc)
            for h, w in self.shapes
            for r, c in sorted(BOARD)
            for dr, dc in STEPS
            if cells(h, w, r, c) | cells(h, w, r + dr, c + dc) <= BOARD
        ]

    def apply(self, state, move):
        h, w, r, c, dr, dc = move
        old, new = cells(h, w, r, c), cells(h, w, r + dr, c + dc)
        if state[4 * r + c] != (h, w, 0, 0) or any(state[4 * y + x] is not None for y, x in new - old):
            return None
        return {4 * y + x: None for y, x in old} | {4 * y + x: (h, w, y - r - dr, x - c - dc) for y, x in new}
