"""Moves with costs: four walkers cross a bridge at night, two at a time, at the slower one's pace, with one torch.

It prints:
17 minutes
1 and 2 cross, 1 returns, 5 and 10 cross, 2 returns, 1 and 2 cross
suboptimal: 5 moves costing 19, but the minimum is 17. Move 3 is the first wasted one.
"""

from itertools import combinations

import attrs

import puzzlekit
from puzzlekit.testing import check_heuristic


@attrs.frozen
class Bridge(puzzlekit.Puzzle):
    """Take everyone over the bridge. One or two walk at a time, with the torch, at the slower one's pace.

    A state is who is still on the near side, and whether the torch is.
    """

    paces: frozenset = frozenset({1, 2, 5, 10})
    metric = "minutes"
    goal = (frozenset(), False)

    @property
    def start(self):
        return self.paces, True

    def successors(self, state):
        near, torch_is_near = state
        with_torch = sorted(near if torch_is_near else self.paces - near)
        for party in [*combinations(with_torch, 1), *combinations(with_torch, 2)]:
            yield (party, torch_is_near), (near.symmetric_difference(party), not torch_is_near)

    def cost(self, state, move):
        party, _ = move
        return max(party)

    def heuristic(self, state):
        near, _ = state
        return max(near, default=0)  # the slowest walker on the near side has yet to cross

    def format_state(self, state):
        near, torch_is_near = state
        sides = {"near": sorted(near), "far": sorted(self.paces - near)}
        sides["near" if torch_is_near else "far"].append("torch")
        return "; ".join(f"{name}: {' '.join(map(str, side)) or 'nobody'}" for name, side in sides.items())

    def format_move(self, move):
        party, outward = move
        if len(party) == 1:
            return f"{party[0]} {'crosses' if outward else 'returns'}"
        return f"{party[0]} and {party[1]} {'cross' if outward else 'return'}"


bridge = Bridge()
check_heuristic(bridge)
best = puzzlekit.solve(bridge, algorithm="astar")
print(best.distance, best.metric)
print(", ".join(map(bridge.format_move, best.moves)))
print(puzzlekit.verify(bridge, ["1 and 2 cross", "1 returns", "1 and 5 cross", "1 returns", "1 and 10 cross"]))
