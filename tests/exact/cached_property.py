"""Three jugs. Any state with 200 litres in all, 5 of them in the first jug, is a goal."""

from dataclasses import dataclass
from functools import cached_property

import puzzlekit

SIZES = 97, 128, 171


@dataclass(frozen=True)
class Jugs:
    a: int
    b: int
    c: int

    @cached_property
    def total(self):
        return self.a + self.b + self.c


class Measure(puzzlekit.Puzzle):
    start = Jugs(0, 0, 0)

    def is_goal(self, s):
        return s.total == 200 and s.a == 5

    def successors(self, s):
        old = s.a, s.b, s.c
        for i in range(3):
            for level in 0, SIZES[i]:
                new = list(old)
                new[i] = level
                yield (i, "to", level), Jugs(*new)
            for j in range(3):
                if i != j:
                    new, amount = list(old), min(old[i], SIZES[j] - old[j])
                    new[i] -= amount
                    new[j] += amount
                    yield (i, "into", j), Jugs(*new)
