"""Compare A*, IDA* and a search of your own on the 8-puzzle, under two heuristics, and draw the chart for a paper.

The chart is expansions.pdf. It prints:
    Median expansions at 18 moves, and how many of all 20 solutions were shortest:
    astar    misplaced  ...  20
    astar    manhattan  ...  20
    idastar  misplaced  ...  20
    idastar  manhattan  ...  20
    greedy   misplaced  ...
    greedy   manhattan  ...
"""

from heapq import heappop, heappush
from itertools import count, groupby
from statistics import median

import attrs

import puzzlekit

STEPS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}


@attrs.frozen
class Eight(puzzlekit.Puzzle):
    """A state has the tiles row by row, with 0 for the blank."""

    start: str = "123456780"
    estimate: str = "manhattan"
    goal = "123456780"

    def successors(self, tiles):
        row, column = divmod(tiles.index("0"), 3)
        for name, (down, right) in STEPS.items():
            if 0 <= row + down < 3 and 0 <= column + right < 3:
                tile = tiles[3 * (row + down) + column + right]
                yield name, tiles.replace(tile, "x").replace("0", tile).replace("x", "0")  # swaps it with the blank

    def heuristic(self, tiles):
        places = [(at, int(tile) - 1) for at, tile in enumerate(tiles) if tile != "0"]
        if self.estimate == "misplaced":
            return sum(at != home for at, home in places)
        return sum(abs(at // 3 - home // 3) + abs(at % 3 - home % 3) for at, home in places)


def greedy(start, successors, is_goal, heuristic):
    """Always expands the state that looks nearest to the goal."""
    order = count()  # breaks ties, first in, first out
    seen = {start}
    frontier = [(0, next(order), start, [])]
    while frontier:
        _, _, state, moves = heappop(frontier)
        if is_goal(state):
            return moves
        for move, after in successors(state):
            if after not in seen:
                seen.add(after)
                heappush(frontier, (heuristic(after), next(order), after, [*moves, move]))
    return None


def comparison():
    samples = [puzzlekit.sample(Eight(), distance=moves, count=5) for moves in (6, 10, 14, 18)]
    return puzzlekit.sweep(
        Eight,
        instances=[instance for sample in samples for instance in sample.instances],
        estimate=["misplaced", "manhattan"],
        algorithm=["astar", "idastar", greedy],
        engine="python",
        measure="expanded",
    )


if __name__ == "__main__":
    swept = comparison()
    puzzlekit.plot(swept, output="expansions.pdf")
    print("Median expansions at 18 moves, and how many of all 20 solutions were shortest:")
    for (algorithm, estimate), group in groupby(swept.records, lambda row: (row["algorithm"], row["estimate"])):
        rows = list(group)
        expansions = median(row["expanded"] for row in rows if row["distance"] == 18)
        print(f"{algorithm:8} {estimate}  {expansions:6}  {sum(row['optimal'] for row in rows)}")
