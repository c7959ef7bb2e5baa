"""Water sort: a pour takes the whole top run, or as much as fits."""

import random

import attrs

import puzzlekit


@attrs.frozen
class WaterSort(puzzlekit.Puzzle):
    n: int = 5
    canonical: bool = False  # sort the tubes by hand, since their order is immaterial

    @property
    def start(self):
        units = random.Random(1).sample("ABCDEFGHIJKL"[: self.n] * 4, 4 * self.n)
        return (*("".join(units[i : i + 4]) for i in range(0, 4 * self.n, 4)), "", "")

    def is_goal(self, tubes):
        return all(tube == tube[:1] * 4 for tube in tubes)

    def successors(self, tubes):
        for i, a in enumerate(tubes):
            for j, b in enumerate(tubes):
                if i != j and a and len(b) < 4 and b[-1:] in ("", a[-1]):
                    k = min(len(a) - len(a.rstrip(a[-1])), 4 - len(b))
                    new = list(tubes)
                    new[i], new[j] = a[:-k], b + a[-k:]
                    yield (i, j), tuple(sorted(new) if self.canonical else new)
