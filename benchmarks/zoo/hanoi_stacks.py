"""Classic Hanoi as a newcomer writes it: a tuple of tuples."""

import attrs

import puzzlekit


@attrs.frozen
class Stacks(puzzlekit.Puzzle):
    n: int
    start = property(lambda s: (tuple(range(s.n, 0, -1)), (), ()))
    goal = property(lambda s: s.start[::-1])

    def successors(self, pegs):
        for a in range(3):
            for b in range(3):
                if pegs[a] and (not pegs[b] or pegs[a][-1] < pegs[b][-1]):
                    new = list(pegs)
                    new[a], new[b] = pegs[a][:-1], pegs[b] + pegs[a][-1:]
                    yield (a, b), tuple(new)
