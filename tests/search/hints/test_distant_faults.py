"""A hint is wrong only far from where a search that trusts it would go."""

import pytest

import puzzlekit as pk

from helpers import made

SIDE = 150
STEPS = {"east": (1, 0), "south": (0, 1), "west": (-1, 0), "north": (0, -1)}


def test_an_estimate_that_forgets_the_edges_of_a_torus_supports_no_verdict():
    def successors(cell):
        return [(name, ((cell[0] + dx) % SIDE, (cell[1] + dy) % SIDE)) for name, (dx, dy) in STEPS.items()]

    puzzle = made((30, 30), successors, goal=(125, 125), heuristic=lambda cell: sum(abs(125 - at) for at in cell))
    assert pk.distance(puzzle, engine="python", algorithm="astar").status == "unknown"
    assert pk.distance(puzzle, engine="python").distance == 110


@pytest.mark.long
def test_a_distance_on_disk_uses_no_step_that_predecessors_invented(tmp_path):
    def successors(cell):
        x, y = cell
        return [(at, after) for at, after in enumerate([(x + 1, y), (x, y + 1)]) if max(after) <= SIDE]

    def predecessors(cell):
        x, y = cell
        real = [(at, before) for at, before in enumerate([(x - 1, y), (x, y - 1)]) if min(before) >= 0]
        return [*real, (2, (50, 50))] if cell == (SIDE, 60) else real

    puzzle = made((0, 0), successors, goal=(SIDE, SIDE), predecessors=predecessors)
    found = pk.distance(puzzle, disk=tmp_path)
    assert (found.distance, found.rests_on) == (2 * SIDE, ())
