"""Classes that cannot gain from machine code, as each move calls a library on a value that it has never seen."""

import hashlib
import math
import re
from fractions import Fraction

import puzzlekit

SIZE = 100
STEPS = (0, 1), (1, 0), (0, -1), (-1, 0)
UNSORTED = re.compile("(?=ba|ca|cb)")


class Rewriting(puzzlekit.Puzzle):
    """Sort a word by swapping the neighbours that a regular expression finds."""

    goal = "".join(sorted(("abc" * SIZE)[:SIZE]))
    start = goal[::-1]

    def successors(self, word):
        for match in UNSORTED.finditer(word):
            at = match.start()
            yield at, word[:at] + word[at + 1] + word[at] + word[at + 2 :]


class Mediants(puzzlekit.Puzzle):
    """Reach a fraction by two operations that give every positive fraction once. SIZE is the number of moves."""

    start = Fraction(1)
    goal = Fraction(1, SIZE + 1)

    def successors(self, ratio):
        yield "up", ratio + 1
        yield "down", ratio / (ratio + 1)


class Maze(puzzlekit.Puzzle):
    """The doors of each room are open or shut according to its hash."""

    start, goal = (0, 0), (SIZE - 1, SIZE - 1)

    def successors(self, at):
        x, y = at
        doors = hashlib.md5(b"%d,%d" % at).digest()
        for (dx, dy), door in zip(STEPS, doors):
            is_open = door > 60 or x + y < 9 or x + y > 2 * SIZE - 9
            if is_open and 0 <= x + dx < SIZE and 0 <= y + dy < SIZE:
                yield (dx, dy, door), (x + dx, y + dy)


class GuidedMaze(Maze):
    def heuristic(self, at):
        return (2 * SIZE - 2 - at[0] - at[1]) // 2


class Tolls(Maze):
    def cost(self, at, move):
        return 1 + move[2] % 9


class GuidedTolls(Tolls):
    def heuristic(self, at):
        return 2 * SIZE - 2 - at[0] - at[1]


class Hills(Maze):
    def cost(self, at, move):
        return math.hypot(1, move[2] / 97)


class GuidedHills(Hills):
    def heuristic(self, at):
        return math.dist(at, self.goal)


class Tiles(puzzlekit.Puzzle):
    """The 15-puzzle as text, with a strong heuristic, so that A* leaves a large frontier. SIZE scrambles it."""

    goal = "_abcdefghijklmno"

    def __init__(self):
        self.start, before = self.goal, None
        for turn in range(SIZE):
            options = [after for _, after in self.successors(self.start) if after != before]
            self.start, before = options[hashlib.md5(b"%d" % turn).digest()[0] % len(options)], self.start

    def successors(self, board):
        gap = re.search("_", board).start()
        for at in gap - 4, gap + 4, gap - 1, gap + 1:
            if 0 <= at < 16 and (at // 4 == gap // 4 or at % 4 == gap % 4):
                yield board[at], board.translate({ord("_"): board[at], ord(board[at]): "_"})

    def heuristic(self, board):
        return sum(AWAY[tile][at] for at, tile in enumerate(board) if tile != "_")


AWAY = {
    tile: [abs(at // 4 - home // 4) + abs(at % 4 - home % 4) for at in range(16)]
    for home, tile in enumerate(Tiles.goal)
}
