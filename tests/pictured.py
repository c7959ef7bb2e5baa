"""Puzzles that are hard to draw legibly, or to play."""

from typing import NamedTuple

from puzzlekit import FinitePuzzle, Puzzle, Rods, Shape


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


STEPS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}


class Sokoban(Puzzle):
    """Push every box onto a target. You cannot pull a box, or push two at once."""

    LEVEL = ("#######", "#     #", "# $ $ #", "# .#. #", "#  @  #", "#######")
    LETTERS = "#@*$. "

    def cells(self, letter):
        return frozenset((r, c) for r, row in enumerate(self.LEVEL) for c, found in enumerate(row) if found == letter)

    def __init__(self):
        self.walls, self.targets = self.cells("#"), self.cells(".")
        self.start = min(self.cells("@")), self.cells("$")

    def is_goal(self, state):
        return state[1] == self.targets

    def successors(self, state):
        (row, column), boxes = state
        for name, (down, right) in STEPS.items():
            to, beyond = (row + down, column + right), (row + 2 * down, column + 2 * right)
            if to in self.walls:
                continue
            if to not in boxes:
                yield name, (to, boxes)
            elif beyond not in self.walls and beyond not in boxes:
                yield name, (to, boxes - {to} | {beyond})

    def format_state(self, state):
        man, boxes = state
        groups = self.walls, {man}, boxes & self.targets, boxes, self.targets
        letters = {cell: letter for letter, group in [*zip(self.LETTERS, groups, strict=False)][::-1] for cell in group}
        rows = ((letters.get((r, c), " ") for c in range(len(row))) for r, row in enumerate(self.LEVEL))
        return "\n".join(map("".join, rows))


class Blocky(Sokoban):
    LETTERS = "█☺■□· "


class ThreeBoxes(Sokoban):
    LEVEL = ("########", "#      #", "# .$ $.#", "#  @   #", "# .$   #", "#      #", "########")


HOLES = frozenset((row, column) for row in range(5) for column in range(row + 1))


class Pegs(Puzzle):
    """Jump a peg over a neighbour into a hole, and remove the neighbour. Leave one peg."""

    start = HOLES - {(0, 0)}

    def is_goal(self, pegs):
        return len(pegs) == 1

    def successors(self, pegs):
        for row, column in pegs:
            for down, right in (0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, -1):
                over, to = (row + down, column + right), (row + 2 * down, column + 2 * right)
                if over in pegs and to in HOLES - pegs:
                    yield ((row, column), to), pegs - {(row, column), over} | {to}

    def format_state(self, pegs):
        rows = (" ".join("●" if (row, column) in pegs else "○" for column in range(row + 1)) for row in range(5))
        return "\n".join(row.center(9).rstrip() for row in rows)


class Tiles(Puzzle):
    """A move is the tile that slides, so its name depends on the state. The picture is the tuple's own text."""

    start, goal = (4, 1, 3, 2, 0, 5), (1, 2, 3, 4, 5, 0)

    def successors(self, state):
        blank = state.index(0)
        for cell in range(6):
            if abs(cell // 3 - blank // 3) + abs(cell % 3 - blank % 3) == 1:
                after = list(state)
                after[blank], after[cell] = state[cell], 0
                yield state[cell], tuple(after)


class Blocks(Puzzle):
    """Slide the blocks."""

    start = ("AA.", "...", "..b")
    goal = ("b..", "...", ".AA")

    def successors(self, rows):
        for block in "Ab":
            cells = [(r, c) for r in range(3) for c in range(3) if rows[r][c] == block]
            for name, (down, right) in STEPS.items():
                moved = [(r + down, c + right) for r, c in cells]
                if all(0 <= r < 3 and 0 <= c < 3 and rows[r][c] in (".", block) for r, c in moved):
                    board = [list(row.replace(block, ".")) for row in rows]
                    for r, c in moved:
                        board[r][c] = block
                    yield f"{block} {name}", tuple(map("".join, board))

    def format_state(self, rows):
        return "\n".join([*rows, f"Dots on top: {'I' * rows[0].count('.')}"])


class Lift(Puzzle):
    """A state has the floors of the lift, of A and of B."""

    start, goal = (0, 0, 0), (1, 1, 0)

    def successors(self, floors):
        for name, step in ("up", 1), ("down", -1):
            for person in 1, 2:
                if floors[person] == floors[0] and abs(floors[0] + step) <= 1:
                    after = tuple(floor + step * (at in (0, person)) for at, floor in enumerate(floors))
                    yield f"{name} with {' AB'[person]}", after

    def draw(self, floors):
        return [Shape(name, 2 * at, -2 * floors[at], label=name) for at, name in enumerate(["lift", "A", "B"])]
