"""A row of cells. The first six are dials that only go up; once all show 8, a lamp further along can be lit."""

import attrs

import puzzlekit


@attrs.frozen
class Panel(puzzlekit.Puzzle):
    cells: int = 81
    lamp: int = 27

    @property
    def start(self):
        return (0,) * self.cells

    def is_goal(self, row):
        return row[self.lamp] == 1

    def successors(self, row):
        for i in range(6):
            if row[i] < 8:
                yield i, row[:i] + (row[i] + 1,) + row[i + 1 :]
        if sum(row[:6]) == 48:
            yield "light", row[: self.lamp] + (1,) + row[self.lamp + 1 :]
