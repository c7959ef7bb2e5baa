"""The puzzles of the files beside this one, which the last release before 0.3 wrote. They hold a hash of this code."""

import puzzlekit


class Grid(puzzlekit.Puzzle):
    start, goal = (0, 0), (7, 7)

    def successors(self, at):
        if at[0] < 7:
            yield "right", (at[0] + 1, at[1])
        if at[1] < 7:
            yield "down", (at[0], at[1] + 1)


class Guided(Grid):
    def heuristic(self, at):
        return 14 - at[0] - at[1]


class LongRow(puzzlekit.Puzzle):
    start = (0,) * 81
    goal = (7, 7) + (0,) * 79

    def successors(self, row):
        for at in range(2):
            if row[at] < 7:
                yield at, (*row[:at], row[at] + 1, *row[at + 1 :])


def do_nothing(bag):
    pass


def take_key(bag):
    bag[0] = 1


EFFECTS = {"floor": do_nothing, "key": take_key}


class Cave(puzzlekit.Puzzle):
    start, goal = (0, 0, 1), (7, 7, 1)

    def successors(self, state):
        x, y, key = state
        for to in (x + 1, y), (x, y + 1):
            if max(to) < 8:
                bag = [key]
                EFFECTS["key" if to == (2, 5) else "floor"](bag)
                yield to, (*to, bag[0])


def width(puzzle):
    return puzzle.goal[0]


def searched(puzzle):
    return puzzlekit.distance(puzzle).distance
