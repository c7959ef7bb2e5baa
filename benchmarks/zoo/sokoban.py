"""Sokoban. The levels are from David W. Skinner's Microban and from Rosetta Code."""

import attrs

import puzzlekit

LEVELS = {
    "microban1": "####|# .#|#  ###|#*@  #|#  $ #|#  ###|####",
    "microban2": "######|#    #|# #@ #|# $* #|# .* #|#    #|######",
    "microban3": "  ####|###  ####|#     $ #|# #  #$ #|# . .#@ #|#########",
    "microban5": " #######| #     #| # .$. #|## $@$ #|#  .$. #|#      #|########",
    "rosetta": "#######|#     #|#     #|#. #  #|#. $$ #|#.$$  #|#.#  @#|#######",
}
STEPS = {"u": (-1, 0), "d": (1, 0), "l": (0, -1), "r": (0, 1)}


def find(level, marks):
    return frozenset((r, c) for r, row in enumerate(LEVELS[level].split("|")) for c, x in enumerate(row) if x in marks)


@attrs.define
class Sokoban(puzzlekit.Puzzle):
    level: str = "microban1"
    walls: frozenset = attrs.field(init=False, default=attrs.Factory(lambda s: find(s.level, "#"), takes_self=True))
    targets: frozenset = attrs.field(init=False, default=attrs.Factory(lambda s: find(s.level, ".*+"), takes_self=True))

    @property
    def start(self):
        return min(find(self.level, "@+")), find(self.level, "$*")

    def is_goal(self, state):
        return state[1] == self.targets

    def successors(self, state):
        (r, c), boxes = state
        for name, (dr, dc) in STEPS.items():
            there, beyond = (r + dr, c + dc), (r + 2 * dr, c + 2 * dc)
            if there in boxes:
                if beyond not in boxes and beyond not in self.walls:
                    yield name.upper(), (there, boxes - {there} | {beyond})
            elif there not in self.walls:
                yield name, (there, boxes)


class Pushes(Sokoban):
    metric = "pushes"

    def cost(self, state, move):
        return int(move.isupper())


@attrs.frozen
class SokobanCells(puzzlekit.FinitePuzzle):
    """Rewritten to suit the tracer: a variable for each cell; 0 empty, 1 box, 2 man."""

    level: str = "microban1"
    cells = property(lambda s: sorted(find(s.level, " .$*@+")))
    domains = property(lambda s: [range(3)] * len(s.cells))
    start = property(
        lambda s: tuple(1 if p in find(s.level, "$*") else 2 if p in find(s.level, "@+") else 0 for p in s.cells)
    )

    def is_goal(self, state):
        return all(state[self.cells.index(p)] == 1 for p in find(self.level, ".*+"))

    def moves(self):
        at = {p: i for i, p in enumerate(self.cells)}
        return [
            (i, at[r + dr, c + dc], at.get((r + 2 * dr, c + 2 * dc)))
            for (r, c), i in at.items()
            for dr, dc in STEPS.values()
            if (r + dr, c + dc) in at
        ]

    def apply(self, state, move):
        a, b, c = move
        if state[a] == 2 and state[b] == 0:
            return {a: 0, b: 2}
        if state[a] == 2 and state[b] == 1 and c is not None and state[c] == 0:
            return {a: 0, b: 2, c: 1}
