"""Puzzles that are hard to draw legibly, or to play."""

from typing import NamedTuple

from puzzlekit import FinitePuzzle, Puzzle, Rods


class Long(Rods):
    DISKS = tuple(f"the quick brown fox jumps over number {number}" for number in (3, 2, 1))
    start, goal = (DISKS, (), ()), ((), (), DISKS)

    def can_stack(self, upper, lower):
        return self.DISKS.index(upper) > self.DISKS.index(lower)


class Chinese(Long):
    DISKS = ("最大的红色圆盘子", "中等的蓝色圆盘子", "最小的绿色圆盘子")
    start, goal = (DISKS, (), ()), ((), (), DISKS)


class Crate(NamedTuple):
    colour: str
    serial: int

    def __str__(self):
        return f"{'a very ' * 10}{self.colour} crate{' of some kind' * 10}"


class Twins(Long):
    """Its items differ only in the middle of their texts, or not at all."""

    DISKS = (Crate("red", 1), Crate("blue", 2), Crate("blue", 3))
    start, goal = (DISKS, (), ()), ((), (), DISKS)


class Grid(Puzzle):
    start, goal = (0, 0), (2, 4)

    def successors(self, state):
        for name, (down, right) in {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}.items():
            if 0 <= (row := state[0] + down) < 3 and 0 <= (column := state[1] + right) < 5:
                yield name, (row, column)

    def format_state(self, state):
        return "\n".join(f"|{''.join('.@'[(row, column) == state] for column in range(5))}|" for row in range(3))


class Ferry(FinitePuzzle):
    domains = (("on the left bank", "on the right bank"),) * 8
    start, goal = ("on the left bank",) * 8, ("on the right bank",) * 8

    def moves(self):
        return range(8)

    def apply(self, state, k):
        return None if state[k] == "on the right bank" else {k: "on the right bank"}

    def format_move(self, k):
        return f"ferry passenger {k} to the right bank"


class Walk(Puzzle):
    start, goal, metric = 0, 3, "km"

    def successors(self, state):
        return [("walk", state + 1)] * (state < 3) + [("fly", 3)] * (state == 0)

    def cost(self, state, move):
        return 0.1 if move == "walk" else 5


class Free(Puzzle):
    start, goal = "a", "z"

    def successors(self, state):
        return {"a": [("to b", "b"), ("finish", "z")], "b": [("to a", "a")], "z": []}[state]

    def cost(self, state, move):
        return int(move == "finish")
