"""Counts the shortest solutions along a deep and narrow stretch, by a diagram of distances."""

from collections.abc import Mapping, Sequence
from math import gcd

import numpy as np

from puzzlekit.engines.budget import Budget
from puzzlekit.engines.compiled.runtime import kernel_cache
from puzzlekit.engines.compiled.search import aligned, zeros
from puzzlekit.engines.compiled.transitions import RuleTransitions
from puzzlekit.engines.compiled.whole import kernels
from puzzlekit.engines.compiled.whole.kernels import DISTANCE, MOST_WAYS, WIDEST, WIDTH
from puzzlekit.model.rules import Code, RuleSet

_LAYERS = 1 << 12  # between looks at the clock
Edges = Sequence[Sequence[tuple[int, int] | None]]


class Descender:
    """`edges` has each node's weights and children. `order` lists the variables from the bottom level up."""

    def __init__(
        self, rules: RuleSet, edges: Edges, root: tuple[int, int], order: Sequence[int], budget: Budget
    ) -> None:
        kernel_cache.load(budget, "whole")
        self._budget, self._transitions = budget, RuleTransitions(rules, (), budget)
        packing, nodes, places, rows = self._transitions.packing, [root[1]], {root[1]: 0}, list[tuple[int, int]]()
        free = 2 * len(edges[root[1]])
        for node in nodes:
            for edge in edges[node]:
                if edge and edge[1] not in places:
                    places[edge[1]], free = free, free + 2 * len(edges[edge[1]])
                    nodes.append(edge[1])
                rows.append((edge[0], places[edge[1]]) if edge else (0, -1))
        fields = [(*packing.places[variable], (1 << packing.bits[variable]) - 1) for variable in reversed(order)]
        self._diagram = kernels.Diagram(aligned(fields, np.int64), aligned(rows, np.int64), root[0])
        states, ways = zeros(2 * WIDEST * packing.width), zeros(2 * WIDEST, np.int64)
        self._descent = kernels.Descent(states, ways, zeros(2, np.int64), packing.width)
        self._worker = self._transitions.worker()

    def descend(self, ways: Mapping[Code, int], distance: int) -> tuple[Mapping[Code, int], int]:
        """The ways to the states of a later layer, as near the goal as the kernel can get, and its distance."""
        factor, descent, transitions = gcd(*ways.values()), self._descent, self._transitions
        if len(ways) > WIDEST or max(ways.values()) > MOST_WAYS * factor:
            return ways, distance
        descent.states[: len(ways) * transitions.width] = aligned(list(map(transitions.pack, ways)))
        descent.ways[: len(ways)] = [count // factor for count in ways.values()]
        descent.control[[WIDTH, DISTANCE]] = len(ways), distance
        while descent.control[DISTANCE] and kernels.descend(
            transitions.moves, self._diagram, descent, self._worker, _LAYERS
        ):
            self._budget.tick()
        codes = transitions.unpack(descent.states[: descent.control[WIDTH] * transitions.width])
        return {code: factor * descent.ways.item(at) for at, code in enumerate(codes)}, int(descent.control[DISTANCE])
