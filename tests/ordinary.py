"""Puzzles as people write them for their own searches: with objects, large tables, caches, floats and `try`.

Each function in `PUZZLES` returns a new puzzle. All of them should run wholly as machine code.
"""

import bisect
import copy
import heapq
import math
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field, replace
from functools import cache, total_ordering
from typing import NamedTuple

import numpy as np

import puzzlekit as pk
from puzzlekit.api.session import Session

from helpers import made

PUZZLES = []
STEPS = (0, 1), (1, 0), (0, -1), (-1, 0)


def listed(function):
    PUZZLES.append(function)
    return function


def puzzle(start, following, **members):
    """`following` gives only states. Each move costs 1, unless `cost` is among the members."""
    members.setdefault("cost", lambda state, move: 1)
    return made(start, lambda state: [(after, after) for after in following(state)], **members)


# Large constants

SIDE = 60
TOLLS = {(row, column): (row * 7 + column * column) % 9 for row in range(SIDE) for column in range(SIDE)}
ROWS = [[TOLLS[row, column] for column in range(SIDE)] for row in range(SIDE)]
LINES = ["".join(".#"[toll == 0] for toll in row) for row in ROWS]
WALLS = [cell for cell, toll in TOLLS.items() if toll == 4]


class Cell(NamedTuple):
    row: int
    column: int


def on_grid(is_open, cost=lambda state, move: 1):
    def following(at):
        cells = [(at[0] + down, at[1] + right) for down, right in STEPS]
        return [
            (row, column) for row, column in cells if 0 <= row < SIDE and 0 <= column < SIDE and is_open(row, column)
        ]

    return puzzle((30, 31), following, cost=cost)


@listed
def dict_of_cells():
    return on_grid(lambda row, column: (row, column + 1) in TOLLS, lambda at, to: TOLLS[to])


@listed
def dict_with_a_default():
    return on_grid(lambda row, column: TOLLS.get(Cell(row + 20, column - 25), 5) > 0)


@listed
def rows_and_lines():
    return on_grid(lambda row, column: LINES[row][column] != "#", lambda at, to: ROWS[-to[0]][to[1]])


@listed
def list_of_walls():
    return on_grid(lambda row, column: (row, column) not in WALLS)


@listed
def scattered_keys():
    far = {(row * 100_003, -column * 999_331, "ab"[row % 2]): toll / 2 for (row, column), toll in TOLLS.items()}
    return on_grid(lambda row, column: far.get((row * 100_003, -column * 999_331, "ab"[row % 2]), 0.0) > 0.25)


@listed
def lists_of_neighbours():
    arcs = {node: [((node * step + 1) % 3001, step) for step in range(1, 2 + node % 4)] for node in range(3001)}
    return made(0, lambda node: [(toll, to) for to, toll in arcs[node]], cost=lambda _, toll: toll)


@listed
def numpy_grid():
    grid = np.array(ROWS, np.uint8)
    heights = grid / 4
    return on_grid(
        lambda row, column: grid[row, column] != 8 or heights[row - 1][column] < 1.2, lambda _, to: int(grid[to])
    )


@listed
def defaultdict_of_cells():
    cells = defaultdict(lambda: "#", {cell: "." for cell, toll in TOLLS.items() if toll})
    return puzzle((1, 2), lambda at: [to for d, r in STEPS if cells[to := (at[0] + d, at[1] + r)] == "."])


@listed
def counter_of_cells():
    counts = Counter(TOLLS)
    return puzzle((1, 2), lambda at: [to for d, r in STEPS if counts[to := (at[0] + d, at[1] + r)]])


# Numbers


@listed
def complex_walk():
    cells = {complex(*cell): toll for cell, toll in TOLLS.items()}

    def following(state):
        at, heading = state
        return [(at + heading * turn, heading * turn) for turn in (1, 1j, -1j) if at + heading * turn in cells]

    return puzzle((0, 1), following, cost=lambda _, to: cells[to[0]] + int(abs(to[0].real - 3)))


@listed
def complex_torus():
    return puzzle(5j, lambda z: [complex((z + d).real % 47, (z + d).imag % 53) for d in (2 - 1j, -3, 1j.conjugate())])


@listed
def numpy_positions():
    steps = np.array(STEPS)
    moves = [tuple(step) for step in steps]

    def following(at):
        cells = [(at[0] + down, at[1] + right) for down, right in moves]
        return [cell for cell in cells if 0 <= cell[0] < 70 and abs(-cell[1]) < 40]

    return puzzle((0, 0), following, cost=lambda at, to: 1 + to[0] % 3)


@listed
def circles():
    def is_open(row, column):
        size = math.hypot(row - 3, column) + math.sqrt(row) - math.dist((row, column), (9, 9)) + (column + 1) ** 0.7
        return (round(size / 2) + math.floor(-size) + math.ceil(size * 3) + int(size)) % 11

    return on_grid(is_open)


# Exceptions


class Blocked(Exception):
    pass


@listed
def caught_index_and_key():
    def following(at):
        for down, right in STEPS:
            row, column = at[0] + down, at[1] + right
            try:
                if ROWS[row + 25][column] and TOLLS[row, column - 25]:
                    yield row, column
            except IndexError:
                continue
            except (KeyError, ValueError):
                yield row, 31

    return puzzle((30, 31), following)


@listed
def own_exception_from_a_helper():
    def pushed(row, at):
        if row[at] + row[at - 1] > 4:
            raise Blocked(f"{row} at {at}")
        assert at != row[0]
        return (*row[:at], row[at] + 1, *row[at + 1 :])

    def following(row):
        found = []
        for at in range(6):
            try:
                after = pushed(row, at)
            except Blocked as error:  # noqa: F841
                pass
            except Exception:
                found.append(row[::-1])
            else:
                found.append(after)
            finally:
                row = row[1:] + row[:1]
        return found

    return puzzle((0, 1, 0, 2, 0, 0), following)


@listed
def caught_search_and_pop():
    names = {0: "1", 1: "x", 2: "3"}

    def following(row):
        for value in range(4):
            items = list(row)
            try:
                try:
                    at = items.index(value)
                    items[at] = (value + int(names[at % 4])) % 5
                except ValueError:
                    items.append(value)
                    while items.pop() != 2:
                        items[0] = value
            except LookupError:
                items = [value, value]
            yield tuple([*items, 0, 1, 2, 3, 4][:6])

    return puzzle((0, 1, 2, 3, 4, 0), following)


# Counters, logs and memos


@listed
def counters_and_logs():
    class Problem:
        created = 0

        def __init__(self):
            self.expanded, self.deepest, self.visited, self.order, self.stats = 0, 0, {}, [], Counter()

        def following(self, n):
            nonlocal calls
            calls += 1
            self.expanded = self.expanded + 1
            self.deepest = max(self.deepest, n)
            self.stats["generated"] += 2
            Problem.created += 2
            if n not in self.visited:
                self.visited[n] = True
                self.order.append(n)
            return [3 * n % 5003, (n + 7) % 5003]

    calls = 0
    return puzzle(1, Problem().following)


@listed
def memos():
    heights, weights, kinds = {(30, 31): 5}, {}, {}

    def height(row, column):
        if (row, column) not in heights:
            heights[row, column] = (row * row + column) % 7
        return heights[row, column]

    def weight(cell, known={}):  # noqa: B006
        try:
            return known[cell]
        except KeyError:
            known[cell] = value = cell[0] ^ cell[1]
            return value

    def both(at, to):
        found = weights.get((at, to))
        if found is None:
            found = weights[at, to] = weight(at) + weight(to) + kinds.setdefault(to, to[0] % 3)
        return found

    return on_grid(height, both)


# Heaps and sets


@listed
def heap_inside():
    def following(row):
        heap = [(value, at) for at, value in enumerate(row)]
        heapq.heapify(heap)
        heapq.heappush(heap, (row[0] + row[3], 6))
        least, at = heapq.heappop(heap)
        heapq.heappushpop(heap, (3, at))
        yield tuple((value + place) % 7 for value, place in heap)
        ranks = heapq.nsmallest(4, row)
        bisect.insort(ranks, least + 2)
        yield (*ranks[::-1], bisect.bisect_left(ranks, 3))

    return puzzle((3, 1, 4, 1, 5, 2), following)


@listed
def dijkstra_inside():
    arcs = {node: {(node + 1) % 12: 2, (node + 5) % 12: 1 + node % 3} for node in range(12)}

    @cache
    def reachable(source, taken):
        queue, best = [(0, source)], {}
        while queue:
            far, node = heapq.heappop(queue)
            if node not in best:
                best[node] = far
                if taken >> node & 1 or node == source:
                    for other, length in arcs[node].items():
                        heapq.heappush(queue, (far + length, other))
        return [(far, node) for node, far in best.items() if not taken >> node & 1]

    def successors(state):
        return [(far, (node, state[1] | 1 << node)) for far, node in reachable(*state)]

    return made((0, 1), successors, cost=lambda _, far: far)


@listed
def set_of_states_with_undo():
    def following(row):
        cells, found = list(row), set()
        for at in {at for at in range(6) if row[at] <= row[at - 1]}:
            cells[at], cells[at - 1] = cells[at - 1], (cells[at] + 1) % 5
            found.add(tuple(cells))
            cells[at], cells[at - 1] = row[at], row[at - 1]
        return found - {row}

    return puzzle((0, 1, 2, 3, 4, 0), following)


# Ordinary classes


class Tiles:
    """A node with its parent, its path and a cached hash, all of which equality ignores."""

    goal = [[1, 2, 3], [4, 5, 0]]  # noqa: RUF012

    def __init__(self, rows, parent=None, move=None):
        self.rows, self.parent, self.width = rows, parent, len(rows[0])
        self.depth = parent.depth + 1 if parent else 0
        self.path = [*parent.path, move] if parent else []
        self._hash = None

    def __eq__(self, other):
        return isinstance(other, Tiles) and self.rows == other.rows

    def __hash__(self):
        if self._hash is None:
            self._hash = hash(str(self.rows))
        return self._hash

    @property
    def blank(self):
        return next((row, tiles.index(0)) for row, tiles in enumerate(self.rows) if 0 in tiles)

    def children(self):
        row, column = self.blank
        found = []
        for down, right in STEPS:
            if 0 <= row + down < len(self.rows) and 0 <= column + right < self.width:
                rows = copy.deepcopy(self.rows)
                rows[row][column], rows[row + down][column + right] = rows[row + down][column + right], 0
                found.append(Tiles(rows, self, (down, right)))
        return found


@listed
def nodes_with_parents():
    return puzzle(Tiles([[1, 2, 3], [4, 5, 0]]), Tiles.children)


@dataclass(unsafe_hash=True)
class Car:
    lane: int
    at: int
    length: int = 2


class Garage:
    def __init__(self, cars, walls):
        self.cars, self.walls, self.log = cars, walls, []

    def __eq__(self, other):
        return self.cars == other.cars

    def __hash__(self):
        return hash(tuple(self.cars))

    def moved(self, number, by):
        garage = copy.deepcopy(self)
        garage.cars[number].at += by
        garage.log.append((number, by))
        return garage

    def __iter__(self):
        for number in range(len(self.cars)):
            car = self.cars[(number + self.cars[0].at) % len(self.cars)]
            for by in -1, 1:
                if 0 <= car.at + by <= 6 - car.length and (car.lane, car.at + by) not in self.walls:
                    yield self.moved(car.lane, by)


@listed
def deep_copies_of_objects():
    return puzzle(Garage([Car(lane, lane % 3, 2 + lane % 2) for lane in range(5)], {(1, 3), (4, 0)}), iter)


@total_ordering
class Point:
    __slots__ = ("x", "y")

    def __init__(self, x, y):
        self.x, self.y = x, y

    def __add__(self, other):
        return Point(self.x + other.x, self.y + other.y)

    def __eq__(self, other):
        return (self.x, self.y) == (other.x, other.y)

    def __lt__(self, other):
        return (self.x, self.y) < (other.x, other.y)

    def __hash__(self):
        return hash((self.x, self.y))


class Pushing:
    def __init__(self, man, boxes):
        self.man, self.boxes = man, boxes

    def __eq__(self, other):
        return self.__dict__ == other.__dict__

    def __hash__(self):
        return hash((self.man, frozenset(self.boxes)))


@listed
def points_in_sets():
    floor = {Point(x, y) for x in range(5) for y in range(5) if (x, y) != (2, 0)}
    steps = [Point(*step) for step in STEPS]

    def following(state):
        for step in steps:
            after = copy.copy(state)
            after.man += step
            if after.man in state.boxes:
                if after.man + step in state.boxes or after.man + step not in floor:
                    continue
                after.boxes = set(state.boxes)
                after.boxes.remove(after.man)
                after.boxes.add(after.man + step)
            if after.man in floor and after.man >= Point(0, 1):
                yield after

    return puzzle(Pushing(Point(0, 1), {Point(1, 1), Point(2, 2)}), following)


class Named:
    def __init__(self, name):
        super().__init__()
        self.name = name


class Tubes(Named):
    def __init__(self, tubes, poured):
        super().__init__("tubes")
        self.tubes, self.poured = tubes, poured

    def __eq__(self, other):
        return self.tubes == other.tubes and self.poured == other.poured

    def __hash__(self):
        return hash((repr(self.tubes), *self.poured.values()))

    def pour(self, source, target):
        tubes = [deque(tube) for tube in self.tubes]
        tubes[target].append(tubes[source].pop())
        poured = dict(self.poured)
        poured[tubes[target][-1]] ^= 1
        return type(self)(tubes, poured)


@listed
def deques_and_dicts_in_a_state():
    def following(state):
        pairs = [(source, target) for source in range(3) for target in range(3) if source != target]
        return [state.pour(*pair) for pair in pairs if state.tubes[pair[0]] and len(state.tubes[pair[1]]) < 3]

    return puzzle(Tubes([deque("ab"), deque("bca"), deque()], {"a": 0, "b": 0, "c": 0}), following)


@dataclass(frozen=True)
class Jugs:
    levels: tuple
    turns: int = field(default=0, compare=False)
    total: int = field(init=False, compare=False)

    def __post_init__(self):
        object.__setattr__(self, "total", sum(self.levels))


@listed
def derived_and_ignored_fields():
    def following(jugs):
        first, second = jugs.levels
        yield replace(jugs, levels=(jugs.total % 31, first), turns=jugs.turns + 1)
        yield Jugs((first, (second + 3) % 29), jugs.turns + 1)

    return puzzle(Jugs((0, 1)), following)


@listed
def scratch_objects():
    class Rover:
        speed = 1

        def __init__(self, place, charge):
            self.place, self.charge, self.trail = place, charge, []

        def drive(self):
            self.trail.append(self.place)
            self.place = (self.place + self.speed) % 40

    def following(state):
        first, second = Rover(*state), Rover(*state[::-1])
        chosen = first if state[0] % 3 else second
        chosen.speed = 3
        for rover in first, second, chosen:
            rover.drive()
            yield first.place, (sum(second.trail) + (rover is first) + hasattr(rover, "wheels")) % 40

    return puzzle((0, 0), following)


# States with keys


def with_key(start, following, key):
    """The stand-in that a search gets for such a puzzle."""
    adopted = pk.from_functions(start, following, lambda state: False, key=key, cost=lambda state, after: 2)
    return Session(adopted).puzzle


def slid(rows, row, column, copy_of):
    for down, right in STEPS:
        if 0 <= row + down < 2 and 0 <= column + right < 3:
            after = copy_of(rows)
            after[row][column], after[row + down][column + right] = rows[row + down][column + right], 0
            yield after


@listed
def lists_by_their_text():
    def following(rows):
        row = int(0 in rows[1])
        return slid(rows, row, rows[row].index(0), lambda rows: [row[:] for row in rows])

    return with_key([[1, 2, 3], [4, 5, 0]], following, str)


@listed
def arrays_by_their_bytes():
    def following(array):
        return list(slid(array, *np.argwhere(array == 0)[0], np.copy))

    return with_key(np.array([[1, 2, 3], [4, 5, 0]], np.int16), following, lambda array: array.tobytes())


@listed
def arrays_by_their_cells():
    solved = np.arange(6).reshape(2, 3)

    def following(array):
        rows, columns = np.where(array == 0)
        return [] if np.array_equal(array, solved) else slid(array, rows[0], columns[0], copy.deepcopy)

    return with_key(np.array([[1, 2, 3], [4, 5, 0]]), following, lambda array: tuple(array.flatten()))


@listed
def dicts_up_to_a_symmetry():
    def following(floors):
        return [{**floors, name: (floor + 1) % 9} for name, floor in floors.items()]

    return with_key({"red": 0, "green": 1, "blue": 1}, following, lambda floors: tuple(sorted(floors.values())))


@listed
def bytes_as_states():
    def following(row):
        blank = row.index(0)
        for other in (blank + 1) % 6, blank - 2:
            cells = bytearray(row)
            cells[blank], cells[other] = cells[other], 0
            yield bytes(cells)
        yield row[1:] + row[:1]

    return puzzle(bytes([3, 1, 0, 200, 5, 2]), following)


# More on sets


@listed
def set_painted_on_a_grid():
    def following(pawns):
        grid = [["."] * 5 for _ in range(5)]
        for row, column, name in pawns:
            grid[row][column] = name
        for row, column, name in pawns:
            for to in (row - 1, column), (row, (column + 1) % 5):
                if grid[to[0]][to[1]] == ".":
                    yield pawns - {(row, column, name)} | {(to[0] % 5, to[1], name)}

    return puzzle(frozenset({(0, 0, "a"), (1, 0, "b"), (2, 2, "c")}), following)


@listed
def set_minus_a_large_one():
    blocked = {cell for cell, toll in TOLLS.items() if toll % 3 == 1}
    blocked |= {(row, column) for row in range(-2, 63) for column in range(-2, 63)} - TOLLS.keys()
    return puzzle((20, 20), lambda at: {(at[0] + down, at[1] + right) for down, right in (*STEPS, (2, 2))} - blocked)


@listed
def dict_of_dicts():
    arcs = {node: {(node * step + 1) % 3001: step for step in range(1, 2 + node % 4)} for node in range(3001)}
    return puzzle(0, lambda node: list(arcs.setdefault(node, {})), cost=lambda node, to: arcs[node].get(to) or math.inf)


# Values that may be None, hashes and transposition


@listed
def moves_that_return_none():
    def slid(board, step):
        blank = board.index(0)
        if not 0 <= blank + step < 9 or (abs(step) == 1 and blank // 3 != (blank + step) // 3):
            return None
        cells = list(board)
        cells[blank], cells[blank + step] = cells[blank + step], 0
        return tuple(cells) if cells[0] < 3 else None

    def following(board):
        children = [slid(board, 1), slid(board, -1), slid(board, 3), slid(board, -3)]
        return [child for child in children if child is not None]

    return puzzle((1, 2, 3, 4, 0, 5, 6, 7, 8), following)


class Child:
    def __init__(self, parent, cells):
        self.parent, self.cells = parent, cells
        self.depth = 0 if self.parent is None else self.parent.depth + 1

    def __hash__(self):
        return hash(tuple(self.cells))

    def __eq__(self, other):
        return self.cells == other.cells


@listed
def parent_read_back_in_the_constructor():
    def following(node):
        return [Child(node, node.cells[:count][::-1] + node.cells[count:]) for count in (2, 5, 6)]

    return puzzle(Child(None, list(range(6))), following)


@listed
def hash_as_key():
    def following(rows):
        return [[list(column) for column in zip(*rows[::-1], strict=False)], [rows[0][1:] + rows[0][:1], *rows[1:]]]

    return with_key([[0, -1, 2], [2, 2, 0], [0, 0, 0]], following, lambda rows: hash(tuple(map(tuple, rows))))


@listed
def rows_of_a_tall_grid():
    lines = ["".join(".#"[(row * row + column) % 7 == 0] for column in range(70)) for row in range(1100)]

    class Grid:
        def __getitem__(self, at):
            return lines[at[0]][at[1]]

    grid = Grid()
    return on_grid(lambda row, column: grid[row * 18, column] == ".")


# Packed digits, copies and tables of functions


@listed
def digits_of_a_number():
    def following(number):
        digits = [int(letter) for letter in str(abs(number))]
        turned = digits[1:] + digits[:1]
        yield -sum(digit * 10 ** (6 - place) for place, digit in enumerate(turned))
        yield int(str(number)[:-2] + str(number)[:-3:-1])

    return puzzle(1234567, following)


class Spot:
    def __init__(self, at):
        self.at = at

    def __hash__(self):
        return self.at

    def __eq__(self, other):
        return self.at == other.at


class Shelves:
    def __init__(self, spots):
        self.spots = spots

    def __hash__(self):
        return hash(tuple(map(frozenset, self.spots.values())))

    def __eq__(self, other):
        return self.spots == other.spots

    def copy(self):
        other = Shelves.__new__(Shelves)
        other.spots = copy.deepcopy(self.spots)
        return other


@listed
def deep_copy_of_a_dict_of_sets_of_objects():
    def following(shelves):
        for shelf in range(3):
            for spot in shelves.spots[shelf]:
                after = shelves.copy()
                after.spots[shelf].remove(spot)
                after.spots[(shelf + 1) % 3].add(spot)
                yield after

    return puzzle(Shelves({0: set(map(Spot, range(5))), 1: set(), 2: set()}), following)


@listed
def functions_from_a_table():
    def turn(first):
        def turned(cells):
            for place in range(first, first + 30):
                cells[place % 7], cells[(place + 2) % 7] = cells[(place + 2) % 7], cells[place % 7]
            cells.sort(key=lambda cell: cell % 2 and cell < first)

        return turned

    moves = [(f"turn {first}", turn(first)) for first in range(12)]

    def following(row):
        for _, function in moves:
            cells = list(row)
            function(cells)
            yield tuple(cells)

    return puzzle(tuple(range(7)), following)


@listed
def bound_method_of_a_large_dict():
    arcs = {cell: [((cell[0] + 1) % SIDE, toll), (cell[1], cell[0])] for cell, toll in TOLLS.items()}
    return puzzle((0, 1), arcs.get)
