"""A cave with one key. A table gives each kind of cell its effect on the bag, a local list."""

import puzzlekit

N = 60


def nothing(bag):
    pass


def take_key(bag):
    bag[0] = 1


EFFECTS = {"floor": nothing, "key": take_key}


class Cave(puzzlekit.Puzzle):
    start, goal = (0, 0, 0, 0), (N - 1, N - 1, N - 1, 1)

    def successors(self, state):
        x, y, z, key = state
        for dx, dy, dz in (0, 0, 1), (0, 1, 0), (1, 0, 0):
            to = x + dx, y + dy, z + dz
            if max(to) < N:
                bag = [key]
                EFFECTS["key" if to == (55, 3, 40) else "floor"](bag)
                yield (dx, dy, dz), (*to, bag[0])
