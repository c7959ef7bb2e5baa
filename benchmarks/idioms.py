"""Puzzles in the idioms that the zoo lacks, each written with no thought for the compiler."""

import dataclasses
import enum
import itertools
import math
import random
from collections import Counter, defaultdict, deque
from functools import lru_cache
from typing import NamedTuple

import attrs

import puzzlekit

STEPS = ((0, 1), (1, 0), (0, -1), (-1, 0))


@attrs.frozen
class Tiles(puzzlekit.Puzzle):
    """Sliding tiles in a flat tuple, with Manhattan distance."""

    rows: int = 3
    columns: int = 3
    seed: int = 1

    @property
    def goal(self):
        return tuple(range(self.rows * self.columns))

    @property
    def start(self):
        chance, state = random.Random(self.seed), self.goal
        for _ in range(200):
            state = chance.choice(list(self.successors(state)))[1]
        return state

    def successors(self, state):
        blank = state.index(0)
        r, c = divmod(blank, self.columns)
        for dr, dc in STEPS:
            if 0 <= r + dr < self.rows and 0 <= c + dc < self.columns:
                other = (r + dr) * self.columns + c + dc
                tiles = list(state)
                tiles[blank], tiles[other] = tiles[other], tiles[blank]
                yield state[other], tuple(tiles)

    predecessors = successors

    def heuristic(self, state):
        width = self.columns
        return sum(abs(i // width - t // width) + abs(i % width - t % width) for i, t in enumerate(state) if t)


@attrs.frozen
class Grid(puzzlekit.Puzzle):
    """The same on a tuple of rows, returning a list."""

    rows: int = 3
    columns: int = 3

    @property
    def start(self):
        return tuple(tuple(range(r * self.columns, (r + 1) * self.columns)) for r in range(self.rows))

    @property
    def goal(self):
        return tuple(row[::-1] for row in self.start[::-1])

    def successors(self, grid):
        for r in range(self.rows):
            for c in range(self.columns):
                if grid[r][c] == 0:
                    br, bc = r, c
        result = []
        for name, (dr, dc) in zip("RDLU", STEPS, strict=True):
            nr, nc = br + dr, bc + dc
            if nr in range(self.rows) and nc in range(self.columns):
                new = [list(row) for row in grid]
                new[br][bc], new[nr][nc] = new[nr][nc], 0
                result.append((f"{name} {grid[nr][nc]}", tuple(map(tuple, new))))
        return result


@attrs.frozen
class Letters(puzzlekit.Puzzle):
    """The same in a string."""

    width: int = 3
    start: str = "_ABCDEFGH"
    goal: str = "HGFEDCBA_"

    def successors(self, text):
        i = text.index("_")
        for j in (i - self.width, i + self.width, i - 1, i + 1):
            if 0 <= j < len(text) and (abs(i - j) > 1 or i // self.width == j // self.width):
                letters = list(text)
                letters[i], letters[j] = letters[j], letters[i]
                yield text[j], "".join(letters)


@attrs.frozen
class Bitboard(puzzlekit.Puzzle):
    """Knights on a board of 64 bits, which go from one corner to the other."""

    knights: int = 4
    start = property(lambda self: (1 << self.knights) - 1)
    goal = property(lambda self: self.start << 64 - self.knights)

    def successors(self, board):
        rest = board
        while rest:
            bit = rest & -rest
            rest ^= bit
            for target in leaps(bit.bit_length() - 1):
                if not board >> target & 1:
                    yield (bit, target), board ^ bit | 1 << target


@lru_cache
def leaps(square):
    r, c = divmod(square, 8)
    jumps = [(a, b) for a, b in itertools.product((-2, -1, 1, 2), repeat=2) if abs(a) != abs(b)]
    return [8 * (r + a) + c + b for a, b in jumps if 0 <= r + a < 8 and 0 <= c + b < 8]


class Car(NamedTuple):
    row: int
    column: int
    length: int
    across: bool

    def cells(self):
        for i in range(self.length):
            yield (self.row, self.column + i) if self.across else (self.row + i, self.column)


@attrs.frozen
class Traffic(puzzlekit.Puzzle):
    """Rush Hour, with named tuples and a dict of the cells that are taken."""

    size: int = 6
    cars: int = 8

    @property
    def start(self):
        chance, cars = random.Random(3), [Car(2, 0, 2, True)]
        while len(cars) < self.cars:
            car = Car(chance.randrange(self.size), chance.randrange(self.size), 2, chance.random() < 0.5)
            taken = {cell for other in cars for cell in other.cells()}
            if all(max(cell) < self.size and cell not in taken for cell in car.cells()):
                cars.append(car)
        return tuple(cars)

    def is_goal(self, cars):
        return cars[0].column == self.size - 2

    def successors(self, cars):
        taken = {cell: i for i, car in enumerate(cars) for cell in car.cells()}
        for i, car in enumerate(cars):
            for step in (-1, 1):
                moved = car._replace(column=car.column + step) if car.across else car._replace(row=car.row + step)
                if all(
                    0 <= r < self.size and 0 <= c < self.size and taken.get((r, c), i) == i for r, c in moved.cells()
                ):
                    yield (i, step), (*cars[:i], moved, *cars[i + 1 :])


class Facing(enum.Enum):
    NORTH, EAST, SOUTH, WEST = (-1, 0), (0, 1), (1, 0), (0, -1)

    def right(self):
        return list(Facing)[(list(Facing).index(self) + 1) % 4]


@dataclasses.dataclass(frozen=True)
class Robot:
    row: int
    column: int
    facing: Facing
    dirt: frozenset
    charge: int = 9

    @property
    def place(self):
        return self.row, self.column


@dataclasses.dataclass(frozen=True)
class Vacuum(puzzlekit.Puzzle):
    """A frozen dataclass with an enum, and costs that are floats."""

    size: int = 4
    patches: int = 4

    @property
    def start(self):
        cells = list(itertools.product(range(self.size), repeat=2))
        return Robot(0, 0, Facing.EAST, frozenset(random.Random(2).sample(cells, self.patches)))

    def is_goal(self, robot):
        return not robot.dirt

    def successors(self, robot):
        yield "turn", dataclasses.replace(robot, facing=robot.facing.right())
        if robot.place in robot.dirt:
            yield "suck", dataclasses.replace(robot, dirt=robot.dirt - {robot.place}, charge=9)
        dr, dc = robot.facing.value
        if (
            robot.charge
            and max(robot.row + dr, robot.column + dc) < self.size
            and min(robot.row + dr, robot.column + dc) >= 0
        ):
            yield (
                "go",
                dataclasses.replace(robot, row=robot.row + dr, column=robot.column + dc, charge=robot.charge - 1),
            )

    def cost(self, robot, move):
        return {"turn": 0.1, "suck": 2.5}.get(move, 1)


@attrs.frozen
class Maze:
    at: tuple
    keys: frozenset = frozenset()
    held: str | None = None


@attrs.frozen
class Keys(puzzlekit.Puzzle):
    """Keys and doors, with a frozen attrs class, `match`, and a part that may be None."""

    rows: tuple = ("@..#c.#..", ".#.A..B.d", "a#.#.b#..", "...#..C.!")

    @property
    def start(self):
        return Maze((0, 0))

    def is_goal(self, state):
        return self.rows[state.at[0]][state.at[1]] == "!"

    def successors(self, state):
        for dr, dc in STEPS:
            r, c = state.at[0] + dr, state.at[1] + dc
            if r < 0 or c < 0 or r >= len(self.rows) or c >= len(self.rows[0]):
                continue
            match self.rows[r][c]:
                case "#":
                    pass
                case door if door.isupper() and door.lower() not in state.keys:
                    pass
                case key if key.islower() and state.held is None:
                    yield (dr, dc), attrs.evolve(state, at=(r, c), held=key)
                case _:
                    yield (dr, dc), attrs.evolve(state, at=(r, c))
        if state.held is not None:
            yield "pocket", Maze(state.at, keys=state.keys | {state.held})


@attrs.frozen
class Pusher(puzzlekit.Puzzle):
    """Sokoban by pushes: a flood fill with a deque, and the least cell of the region stands for the man."""

    size: int = 5
    boxes: int = 2

    @property
    def start(self):
        return (0, 0), frozenset((1 + i // 2 * 2, 1 + i % 2 * 2) for i in range(self.boxes))

    def is_goal(self, state):
        return all(r == self.size - 1 for r, _ in state[1])

    def region(self, man, boxes):
        seen, queue = {man}, deque([man])
        while queue:
            r, c = queue.popleft()
            for cell in ((r + 1, c), (r - 1, c), (r, c + 1), (r, c - 1)):
                if self.inside(cell) and cell not in boxes and cell not in seen:
                    seen.add(cell)
                    queue.append(cell)
        return seen

    def inside(self, cell):
        return 0 <= cell[0] < self.size and 0 <= cell[1] < self.size

    def successors(self, state):
        man, boxes = state
        region = self.region(man, boxes)
        for box in boxes:
            for dr, dc in STEPS:
                behind, ahead = (box[0] - dr, box[1] - dc), (box[0] + dr, box[1] + dc)
                if behind in region and self.inside(ahead) and ahead not in boxes:
                    moved = set(boxes)
                    moved.remove(box)
                    moved.add(ahead)
                    yield (box, ahead), (min(self.region(box, moved)), frozenset(moved))


@attrs.frozen
class Towers(puzzlekit.Puzzle):
    """Blocks world, as a sorted tuple of as many towers as there are."""

    n: int = 5
    start = property(lambda self: (tuple(range(self.n)),))
    goal = property(lambda self: ((1, 0, *range(2, self.n)),))

    def successors(self, towers):
        for i, (*below, top) in enumerate(towers):
            for j in range(len(towers) + 1):
                if i != j:
                    new = [list(tower) for tower in towers] + [[]]
                    new[j].append(new[i].pop())
                    yield (top, j, len(below)), tuple(sorted(tuple(tower) for tower in new if tower))


@attrs.frozen
class Pancakes(puzzlekit.Puzzle):
    """Burnt pancakes as signed numbers. A flip costs its size."""

    n: int = 5
    goal = property(lambda self: tuple(range(1, self.n + 1)))
    start = property(lambda self: tuple(-size for size in self.goal))

    def successors(self, stack):
        return [(k, tuple(-size for size in reversed(stack[:k])) + stack[k:]) for k in range(1, len(stack) + 1)]

    def cost(self, stack, k):
        return k


@attrs.frozen
class Lamps(puzzlekit.Puzzle):
    """Lights Out, where `not` turns the start's integers into booleans."""

    n: int = 3
    start = property(lambda self: (1,) * self.n**2)

    def is_goal(self, lamps):
        return not any(lamps)

    def successors(self, lamps):
        for r, c in itertools.product(range(self.n), repeat=2):
            near = {(r + dr) * self.n + c + dc for dr, dc in ((0, 0), *STEPS) if 0 <= r + dr < self.n > c + dc >= 0}
            yield (r, c), tuple(not lamp if i in near else lamp for i, lamp in enumerate(lamps))


@attrs.frozen
class Jugs(puzzlekit.Puzzle):
    """Pouring, with `yield from`, `permutations` and a helper that may return None."""

    sizes: tuple = (3, 5, 8)
    start = property(lambda self: (0,) * len(self.sizes))

    def is_goal(self, levels):
        return levels.count(4) == len(levels) - 1

    def poured(self, levels, i, j):
        amount = min(levels[i], self.sizes[j] - levels[j])
        if amount == 0:
            return None
        return tuple(x - amount if k == i else x + amount if k == j else x for k, x in enumerate(levels))

    def taps(self, levels):
        for i, size in enumerate(self.sizes):
            yield f"fill {i}", (*levels[:i], size, *levels[i + 1 :])
            yield f"empty {i}", (*levels[:i], 0, *levels[i + 1 :])

    def successors(self, levels):
        yield from self.taps(levels)
        for i, j in itertools.permutations(range(len(levels)), 2):
            if (after := self.poured(levels, i, j)) is not None:
                yield f"pour {i} into {j}", after


@attrs.frozen
class Elevator(puzzlekit.Puzzle):
    """Chips and generators on four floors (Advent of Code 2016, day 11): a tuple of frozensets, and `combinations`."""

    pairs: int = 2

    @property
    def start(self):
        items = frozenset((element, kind) for element in range(self.pairs) for kind in "CG")
        return 0, (items, frozenset(), frozenset(), frozenset())

    def is_goal(self, state):
        return not any(state[1][:3])

    @staticmethod
    def is_safe(floor):
        generators = {element for element, kind in floor if kind == "G"}
        return not generators or all(element in generators for element, kind in floor if kind == "C")

    def successors(self, state):
        here, floors = state
        for load in itertools.chain(*(itertools.combinations(floors[here], count) for count in (1, 2))):
            for there in (here - 1, here + 1):
                if 0 <= there < 4:
                    new = list(floors)
                    new[here], new[there] = floors[here].difference(load), floors[there].union(load)
                    if self.is_safe(new[here]) and self.is_safe(new[there]):
                        yield (frozenset(load), there), (there, tuple(new))


@attrs.frozen
class Merging(puzzlekit.Puzzle):
    """A multiset of numbers as a sorted tuple, with `Counter`, `defaultdict` and negative division."""

    n: int = 4
    start = property(lambda self: tuple(range(1, self.n + 1)))
    goal = (7,)

    def successors(self, numbers):
        by_parity = defaultdict(list)
        for number in Counter(numbers):
            by_parity[number % 2].append(number)
        for a, b in itertools.combinations(numbers, 2):
            for result in {a + b, a - b, (a - b) // 2 + len(by_parity[0]), math.gcd(a, b)}:
                rest = Counter(numbers) - Counter([a, b])
                yield (a, b, result), tuple(sorted([*rest.elements(), result]))


@attrs.frozen
class Ring(puzzlekit.Puzzle):
    """Top Spin, by a deque's `rotate` and by assigning to a slice."""

    n: int = 6
    goal = property(lambda self: tuple(range(self.n)))
    start = property(lambda self: (1, 0, *range(2, self.n)))

    def successors(self, state):
        for way in (1, -1):
            ring = deque(state)
            ring.rotate(way)
            yield way, tuple(ring)
        ring = list(state)
        ring[:4] = ring[3::-1]
        yield 0, tuple(ring)
