"""A small puzzle for each planted fault. Each uses the faulty construct on few of its states."""

from collections import Counter

from puzzlekit import Puzzle


def steps_on_grid(x, y, side):
    for dx, dy in (1, 0), (0, 1), (-1, 0), (0, -1):
        if 0 <= x + dx < side and 0 <= y + dy < side:
            yield (dx, dy), (x + dx, y + dy)


# Numbers


class Ferries(Puzzle):
    """A road from -10,000 to 10,000. A ferry leaves at each multiple of 251."""

    start = 300
    goal = -9000

    def successors(self, place):
        for step in (-1, 1, -240, 240) if place % 251 == 0 else (-1, 1):
            if abs(place + step) <= 10_000:
                yield step, place + step


class Scrambler(Puzzle):
    """A counter that can be stepped or scrambled. The product passes 64 bits near both ends of its range."""

    start = 1000
    goal = 2065

    def successors(self, number):
        yield "step", (number + 1) % 50_021
        yield "scramble", (number - 25_000) * 369_674_229_934_059 % 50_021


class Checksum(Puzzle):
    start = (0, 0)
    goal = (149, 149)

    def successors(self, cell):
        return steps_on_grid(*cell, 150)

    def is_never_full(self, cell):
        x, y = cell
        return (x * x + 3 * y) % 256 < 255


class Valley(Puzzle):
    """High ground is slow. The bottom of the valley is below sea level."""

    start = (0, 0)
    goal = (119, 119)

    def successors(self, cell):
        return steps_on_grid(*cell, 120)

    def cost(self, cell, move):
        height = abs(cell[0] - 60) + abs(cell[1] - 60) - 5
        return 1 if height < 1 else 3


class Tank(Puzzle):
    start = 10_000
    goal = 0

    def successors(self, level):
        for change in 37, -11:
            if 0 <= level + change <= 20_000:
                yield change, level + change

    def has_room(self, level):
        return level in range(20_000)


class Ladders(Puzzle):
    """Floors of 100 squares, with one below ground. A ladder leaves from the first square of some floors."""

    start = 450
    goal = 19_000

    def __init__(self):
        self.ladders = {-1: 180, 7: 13, 30: 30, 100: 20}

    def successors(self, square):
        for step in -2, -1, 1, 2, 3:
            if -100 <= square + step < 20_000:
                yield step, square + step
        if square % 100 == 0:
            yield "climb", square + 100 * self.ladders.get(square // 100, 0)


class Slope(Puzzle):
    """A slide goes twice as far on ice."""

    start = 20_000
    goal = 0

    def successors(self, height):
        if height < 20_000:
            yield "up", height + 1
        if height > 0:
            yield "down", height - 1
        slide = -1 if height % 401 else -2
        if height + slide >= 0:
            yield "slide", height + slide


class Lifts(Puzzle):
    """A square with a lift also offers the square where the lift ends."""

    start = 0
    goal = 20_000

    def successors(self, square):
        targets = [square + 1, square + 2]
        for target in targets:
            if target % 701 == 0:
                targets.append(target + 300)
            if target <= 20_000:
                yield target, target


class Jars(Puzzle):
    """Two jars overflow at 150. The fuller one can be emptied, or the first if they are level."""

    start = (70, 70)
    goal = (0, 70)

    def successors(self, jars):
        first, second = jars
        yield "first", ((first + 7) % 150, second)
        yield "second", (first, (second + 11) % 150)
        fuller = max((0, 1), key=lambda jar: jars[jar])
        yield "empty", (0, second) if fuller == 0 else (first, 0)


class Bridges(Puzzle):
    """A river has two bridges. One has a toll of 1, and the other a toll of 0.75 at each end."""

    start = (0, 0)
    goal = (119, 119)

    def successors(self, cell):
        for move, (x, y) in steps_on_grid(*cell, 120):
            if x not in (100, 101) or y in (90, 110):
                yield move, (x, y)

    def cost(self, cell, move):
        x, y = cell
        if x == 100 and y == 90:
            return 2
        return 1.75 if x in (100, 101) and y == 110 else 1


# Words


class Words(Puzzle):
    """Letters are added to the end of a word."""

    start = "b"
    longest = 9

    def successors(self, word):
        if len(word) < self.longest:
            for letter in "abc":
                yield letter, word + letter


class Taboo(Words):
    def successors(self, word):
        for letter, after in Words.successors(self, word):
            if after != "bacabcca":
                yield letter, after

    def is_goal(self, word):
        return len(word) == 7 and word.endswith("acabcc")


class Censor(Words):
    goal = "bbb"

    def is_polite(self, word):
        return "abcab" not in word


class Dictionary(Words):
    def is_goal(self, word):
        return len(word) >= 7 and word > "bccccc"


class Stutter(Words):
    """Each "abab" in the word makes the next letter dearer, and so does the word "bb"."""

    def is_goal(self, word):
        return word == "bbccccccc" or word == "bcabababc"

    def cost(self, word, move):
        return 1 + 2 * word.count("abab") + 7 * (word == "bb")


class Recipe(Words):
    def is_goal(self, word):
        return len(word) == 9 and not Counter(word) - Counter("aaaaaaaab")


class Shorthand(Words):
    """The first "bacab" of a word may be shortened to "c", once the word is full."""

    longest = 10
    goal = "cccccc"

    def successors(self, word):
        yield from Words.successors(self, word)
        at = word.find("bacab")
        if at >= 0 and len(word) == self.longest:
            shorter = word[:at] + "c" + word[at + 5 :]
            if len(shorter) < len(word):
                yield "shorten", shorter


# Boards and sets


class Piles(Puzzle):
    """Four coins slide along 22 squares, and may share one. Only square 10 has room for all four."""

    start = tuple(int(square in (0, 1, 2, 21)) for square in range(22))

    def successors(self, piles):
        for square in range(21):
            for source, target in (square, square + 1), (square + 1, square):
                if piles[source] and (piles[target] < 3 or target == 10):
                    after = list(piles)
                    after[source] -= 1
                    after[target] += 1
                    yield (source, target), tuple(after)

    def is_goal(self, piles):
        return 4 in piles


class Corner(Puzzle):
    """Two pieces step on a board of 11 by 11. The second must reach the far corner."""

    start = (1, 2) + (0,) * 119

    def successors(self, board):
        for piece in 1, 2:
            if piece in board:
                cell = board.index(piece)
                for move, (x, y) in steps_on_grid(cell // 11, cell % 11, 11):
                    if not board[11 * x + y]:
                        after = list(board)
                        after[cell], after[11 * x + y] = 0, piece
                        yield (piece, move), tuple(after)

    def is_goal(self, board):
        return board[120] == 2


class Lamps(Puzzle):
    start = frozenset()
    goal = frozenset({0})
    lamps = frozenset(range(14))

    def successors(self, lit):
        for lamp in range(14):
            yield lamp, lit ^ {lamp, lamp // 2}

    def one_is_dark(self, lit):
        return lit < self.lamps


class Vault(Puzzle):
    """The vault's door is near the start, and its key is at the far end of the corridor."""

    start = (0, frozenset({"map"}))

    def __init__(self):
        self.items = {0: "map", 50: "key"}
        self.doors = {1: "key"}

    def successors(self, state):
        place, held = state
        if place < 0:
            return
        for step in -1, 1:
            if 0 <= place + step <= 5000:
                yield step, (place + step, held)
        if place % 100 == 0:
            if place // 100 in self.items:
                yield "take", (place, held | {self.items[place // 100]})
            if self.doors.get(place // 100) in held:
                yield "enter", (-1, held)

    def is_goal(self, state):
        return state[0] < 0
