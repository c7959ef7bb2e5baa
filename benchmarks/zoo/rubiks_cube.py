"""Rubik's cubes as a user would write them: by stickers, or by pieces with an orientation. Half-turn metric."""

import functools
import itertools

import attrs

import puzzlekit

AXES = {"U": (0, 1, 0), "D": (0, -1, 0), "R": (1, 0, 0), "L": (-1, 0, 0), "F": (0, 0, 1), "B": (0, 0, -1)}


def dot(a, b):
    return sum(x * y for x, y in zip(a, b))


def cross(a, b):
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


def turn(v, axis):
    """A quarter turn of v, clockwise as seen from the axis's end."""
    return tuple(a * dot(axis, v) - c for a, c in zip(axis, cross(axis, v)))


def normals(place):
    """The outward directions of a piece: the reference one first, and the rest in a fixed sense."""
    out = [tuple(place[k] if j == k else 0 for j in range(3)) for k in (1, 2, 0) if place[k]]
    if len(out) == 3 and dot(cross(out[0], out[1]), out[2]) < 0:
        out[1], out[2] = out[2], out[1]
    return out


@functools.cache
def geometry(n):
    """The places, and for each move a list of (place, the place its piece comes from, added twist)."""
    cells = list(itertools.product((-1, 0, 1), repeat=3))
    places = [p for p in cells if p.count(0) == 0]
    if n == 2:
        places.remove((-1, -1, -1))  # DBL stays still
    else:
        places += [p for p in cells if p.count(0) == 1]
    table = {}
    for face in "URF" if n == 2 else "URFDLB":
        for times, suffix in enumerate(("", "2", "'"), 1):
            rows = []
            for source, place in enumerate(places):
                if dot(place, AXES[face]) == 1:
                    to, mark = place, normals(place)[0]
                    for _ in range(times):
                        to, mark = turn(to, AXES[face]), turn(mark, AXES[face])
                    rows.append((places.index(to), source, normals(to).index(mark)))
            table[face + suffix] = rows
    return places, table


@functools.cache
def stickers(n):
    places, table = geometry(n)
    sizes = [len(normals(p)) for p in places]
    first = [sum(sizes[:i]) for i in range(len(places))]
    colours = tuple(list(AXES.values()).index(d) for p in places for d in normals(p))
    moves = {
        name: [
            (first[to] + (k + twist) % sizes[to], first[source] + k)
            for to, source, twist in rows
            for k in range(sizes[to])
        ]
        for name, rows in table.items()
    }
    return colours, moves


@attrs.frozen
class Cube(puzzlekit.FinitePuzzle):
    n: int = 2
    scramble: str = ""

    def moves(self):
        return list(geometry(self.n)[1])

    @property
    def start(self):
        state = list(self.goal)
        for move in self.scramble.split():
            for index, value in self.apply(tuple(state), move).items():
                state[index] = value
        return tuple(state)


@attrs.frozen
class Stickers(Cube):
    """A variable is a sticker's colour."""

    @property
    def goal(self):
        return stickers(self.n)[0]

    @property
    def domains(self):
        return [range(6)] * len(self.goal)

    def apply(self, state, move):
        return {to: state[source] for to, source in stickers(self.n)[1][move]}


@attrs.frozen
class Pieces(Cube):
    """A variable for the piece in each place, then one for each place's twist."""

    @property
    def goal(self):
        count = len(geometry(self.n)[0])
        return tuple(range(count)) + (0,) * count

    @property
    def domains(self):
        if self.n == 2:
            return [range(7)] * 7 + [range(3)] * 7
        return [range(8)] * 8 + [range(8, 20)] * 12 + [range(3)] * 8 + [range(2)] * 12

    def apply(self, state, move):
        places, table = geometry(self.n)
        count, changes = len(places), {}
        for to, source, twist in table[move]:
            changes[to] = state[source]
            changes[count + to] = (state[count + source] + twist) % (3 if to < 8 else 2)
        return changes


@functools.cache
def whereabouts(n):
    """For each move, where each sticker position goes."""
    colours, moves = stickers(n)
    out = {}
    for name, rows in moves.items():
        image = list(range(len(colours)))
        for to, source in rows:
            image[source] = to
        out[name] = tuple(image)
    return out


@attrs.frozen
class Located(Cube):
    """A variable for each piece: where its reference sticker is. This is the model that suits pattern databases."""

    @property
    def goal(self):
        return tuple(range(0, 21, 3)) if self.n == 2 else tuple(range(0, 24, 3)) + tuple(range(24, 48, 2))

    @property
    def domains(self):
        return [range(21)] * 7 if self.n == 2 else [range(24)] * 8 + [range(24, 48)] * 12

    def apply(self, state, move):
        image = whereabouts(self.n)[move]
        return {piece: image[state[piece]] for piece in range(len(state))}
