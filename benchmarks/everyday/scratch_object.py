"""States are tuples, but each move builds a short-lived object and sets its attributes."""

import puzzlekit

SIZE = 69
CHARGE, LOAD = SIZE - 20, SIZE - 30


class Rover:
    def __init__(self, place, charge, load):
        self.place, self.charge, self.load = place, charge, load


class P(puzzlekit.Puzzle):
    start, goal = (0, 0, 0), (SIZE, CHARGE, LOAD)

    def successors(self, state):
        for order in "drive", "bask", "dig":
            rover = Rover(*state)
            if order == "bask":
                rover.charge = min(rover.charge + 3, CHARGE)
            elif order == "drive" and rover.charge and rover.place < SIZE:
                rover.place += 1
                rover.charge -= 1
            elif order == "dig" and rover.charge >= 2 and rover.load < LOAD:
                rover.load += 1
                rover.charge -= 2
            yield order, (rover.place, rover.charge, rover.load)
