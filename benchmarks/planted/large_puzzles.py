"""A puzzle of 300,000 to 600,000 states for each large fault. Few of its states show the fault."""

from collections.abc import Iterator
from typing import Any, TypeAlias

from puzzlekit import Puzzle

Cell: TypeAlias = tuple[int, int]
Steps: TypeAlias = Iterator[tuple[Any, Any]]

SIDE = 600


def steps_on_grid(x: int, y: int, side: int = SIDE) -> Steps:
    for dx, dy in (1, 0), (0, 1), (-1, 0), (0, -1):
        if 0 <= x + dx < side and 0 <= y + dy < side:
            yield (dx, dy), (x + dx, y + dy)


# Grids


class Field(Puzzle):
    """A walk on an open grid."""

    start = (0, 0)

    def successors(self, cell: Cell) -> Steps:
        return steps_on_grid(*cell)


class Globe(Puzzle):
    """A map whose east and west edges meet. The short way to the goal crosses them."""

    start = (150, 20)
    goal = (520, 400)

    def successors(self, cell: Cell) -> Steps:
        x, y = cell
        for step in -1, 1:
            yield ("east", step), ((x + step) % SIDE, y)
            if 0 <= y + step < SIDE:
                yield ("north", step), (x, y + step)


class Terraces(Field):
    """Terraces of 100 columns ring a hill. None should be more than 2 above the next."""

    goal = (599, 599)
    heights = (0, 1, 3, 5, 1, 0)

    def height(self, x: int) -> int:
        return self.heights[x // 100]

    def is_safe(self, cell: Cell) -> bool:
        west, east = (cell[0] - 1) % SIDE, (cell[0] + 1) % SIDE
        return self.height(west) - self.height(east) <= 2


class Hedge(Puzzle):
    """A runner may dash 3 squares west if no hedge is in the way. The hedge has one gap."""

    start = (597, 0)
    goal = (201, 300)

    def is_hedge(self, x: int, y: int) -> bool:
        return x == 200 and y != 50

    def successors(self, cell: Cell) -> Steps:
        x, y = cell
        for move, after in steps_on_grid(x, y):
            if not self.is_hedge(*after):
                yield move, after
        if x >= 3 and y == 300:
            for column in range(x - 1, x - 4, -1):
                if self.is_hedge(column, y):
                    return
            yield (-3, 0), (x - 3, y)


class Treasure(Field):
    """Coins lie at some corners of plots that are 50 squares wide. Any number of them will do."""

    def __init__(self) -> None:
        self.coins = {(6, 5): 3, (3, 11): 1, (11, 9): 2}

    def is_goal(self, cell: Cell) -> Any:
        x, y = cell
        return 0 if x % 50 or y % 50 else self.coins.get((x // 50, y // 50), 0)


class Springboards(Puzzle):
    """A leap of 250 squares north is slower than walking, except from a springboard."""

    start = (0, 0)
    goal = (500, 500)

    def successors(self, cell: Cell) -> Steps:
        x, y = cell
        yield from steps_on_grid(x, y)
        if y + 250 < SIDE:
            yield "leap", (x, y + 250)

    def cost(self, cell: Cell, move: Any) -> int:
        if move != "leap":
            return 1
        return 5 if cell[0] % 100 == 70 and cell[1] == 180 else 300


class Orchard(Field):
    """Every 50th row has a tree on each 30th square of a stretch that shifts with the row. Reach a far one."""

    start = (599, 0)

    def is_goal(self, cell: Cell) -> bool:
        x, y = cell
        return y >= 400 and y % 50 == 0 and x in range(y // 2, y // 2 + 100, 30)


# Sequences


class Seal(Puzzle):
    """Letters are added to a word. A full word can be cut after its last "dcbad", and sealed with a dot."""

    start = ""
    goal = "dcbad."

    def successors(self, word: str) -> Steps:
        if word.endswith("."):
            return
        if len(word) < 9:
            for letter in "abcd":
                yield letter, word + letter
        elif (at := word.rfind("dcbad")) >= 0:
            yield "cut", word[: at + 5] + "."


class Dials(Puzzle):
    """Six dials turn one way. A turn that lines up the first four may also reset the last."""

    start = (0, 1, 2, 3, 4, 5)
    goal = (4, 4, 4, 4, 4, 5)

    def successors(self, dials: tuple[int, ...]) -> Steps:
        for at in range(len(dials)):
            after = list(dials)
            after[at] = (after[at] + 1) % 9
            turned = tuple(after)
            if after[0] == after[1] == after[2] == after[3]:
                after[-1] = 0
                yield (at, "reset"), tuple(after)
            yield (at, "turn"), turned


# Sets


class Customs(Puzzle):
    """Two goods lie on a map. The border is crossed eastward at one post, which takes any wine."""

    start = (0, 0, frozenset[str]())
    goal = (299, 299, frozenset({"silk"}))

    def successors(self, state: tuple[int, int, frozenset[str]]) -> Steps:
        x, y, held = state
        for move, (column, row) in steps_on_grid(x, y, 300):
            if column != 250 and (x, column) != (250, 249):
                yield move, (column, row, held)
            elif (x, column, row) == (249, 250, 100):
                yield move, (column, row, held - {"wine"})
        if (x, y) == (3, 2):
            yield "silk", (x, y, held | {"silk"})
        if (x, y) in ((20, 280), (270, 20)):
            yield "wine", (x, y, held | {"wine"})


class Colony(Puzzle):
    """Three cells drift round a ring of 130 places. Side by side at the food, they divide."""

    start = frozenset({0, 43, 86})
    food = frozenset({100, 101, 102})

    def successors(self, cells: frozenset[int]) -> Steps:
        if len(cells) > 3:
            return
        for cell in cells:
            for step in 1, 17:
                if (target := (cell + step) % 130) not in cells:
                    yield (cell, step), cells - {cell} | {target}
        if cells == self.food:
            yield "divide", cells | {103, 104, 105}

    def is_goal(self, cells: frozenset[int]) -> bool:
        return len(cells) == 6
