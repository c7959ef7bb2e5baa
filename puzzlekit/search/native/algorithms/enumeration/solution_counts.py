"""Counts shortest solutions through a long stretch of narrow layers, in machine code.

A state's distance to the goal is the sum of the weights on its path through a decision diagram. A *layer* is the states
at one distance that lie on shortest solutions, each with its number of *ways*: the shortest paths that lead to it.
"""

from collections.abc import Mapping, Sequence
from math import gcd

import numpy as np

from puzzlekit.rules.rule_set import Code, RuleSet
from puzzlekit.search.native.algorithms.enumeration import kernels
from puzzlekit.search.native.algorithms.enumeration.kernels import DISTANCE, MOST_WAYS, WIDEST, WIDTH
from puzzlekit.search.native.packed.transitions import RuleTransitions
from puzzlekit.search.native.runtime import kernel_cache
from puzzlekit.support.arrays import aligned, zeros
from puzzlekit.support.limits.budget import Budget

_LAYERS_A_CALL = 1 << 12  # between checks of the limits
# For each node of a diagram and each value of its variable: the edge's weight and child, or None if there is no edge.
Edges = Sequence[Sequence[tuple[int, int] | None]]


def _flat_edges(edges: Edges, root: int) -> list[tuple[int, int]]:
    """Return `Diagram.edges`, in breadth-first order: each edge's weight, and the offset of its child's edges or -1."""
    nodes = [root]
    offsets = {root: 0}
    next_offset = 2 * len(edges[root])
    rows = []
    for node in nodes:  # the list grows meanwhile
        for edge in edges[node]:
            if edge is None:
                rows.append((0, -1))
                continue
            weight, child = edge
            if child not in offsets:
                offsets[child] = next_offset
                next_offset += 2 * len(edges[child])
                nodes.append(child)
            rows.append((weight, offsets[child]))
    return rows


class Descender:
    """Moves a layer towards the goal.

    `root` is the weight and the node of the diagram's top edge. `order` lists the variables from the bottom level up.
    """

    def __init__(
        self, rules: RuleSet, edges: Edges, root: tuple[int, int], order: Sequence[int], budget: Budget
    ) -> None:
        kernel_cache.load(budget, "enumeration")
        self._budget = budget
        self._transitions = RuleTransitions(rules, (), budget)
        self._workspace = self._transitions.worker()
        packing = self._transitions.packing
        root_weight, root_node = root
        fields = [(*packing.places[variable], (1 << packing.bits[variable]) - 1) for variable in reversed(order)]
        self._diagram = kernels.Diagram(
            aligned(fields, np.int64), aligned(_flat_edges(edges, root_node), np.int64), root_weight
        )
        self._descent = kernels.Descent(
            states=zeros(2 * WIDEST * packing.width),
            ways=zeros(2 * WIDEST, np.int64),
            control=zeros(2, np.int64),
            width=packing.width,
        )

    def descend(self, ways: Mapping[Code, int], distance: int) -> tuple[Mapping[Code, int], int]:
        """Return the layer nearest to the goal that the kernel can reach from this layer, and its distance.

        The kernel stops before a layer that has more than WIDEST states, or a count that is too large.
        """
        descent, transitions = self._descent, self._transitions
        factor = gcd(*ways.values())  # dividing it out keeps huge counts within a word
        if len(ways) > WIDEST or max(ways.values()) > MOST_WAYS * factor:
            return ways, distance
        descent.states[: len(ways) * transitions.width] = aligned(list(map(transitions.pack, ways)))
        descent.ways[: len(ways)] = [count // factor for count in ways.values()]
        descent.control[[WIDTH, DISTANCE]] = len(ways), distance
        while descent.control[DISTANCE]:
            if not kernels.descend(transitions.moves, self._diagram, descent, self._workspace, _LAYERS_A_CALL):
                break
            self._budget.tick()
        codes = transitions.unpack(descent.states[: descent.control[WIDTH] * transitions.width])
        new_ways = {code: factor * descent.ways.item(index) for index, code in enumerate(codes)}
        return new_ways, int(descent.control[DISTANCE])
