"""Edge-valued decision diagrams, which hold functions from states to integers, and the saturation algorithm on them.

A node has one edge for each value of its variable. An edge is a (weight, child) pair, or None for infinity. The
function's value at a state is the sum of the weights along that state's path. The least weight in each node is 0,
which makes the form canonical: functions that differ only by a constant have the same node. A whole function is
therefore an edge, whose weight is the function's minimum.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias, TypeVar

from puzzlekit.rules.decision_diagrams import LEAF, NOTHING, Sets

Edge: TypeAlias = tuple[int, int] | None
Folded = TypeVar("Folded")

MOST_CACHED = 3_000_000  # results in a cache, which is emptied when full
_WORK_PER_TICK = 256


class EdgeValuedDiagrams:
    """A store of nodes, with the operations on them. `work` counts the operations that missed the caches."""

    def __init__(self) -> None:
        self.edges: list[tuple[Edge, ...]] = [(), ()]  # by node; nodes 0 and 1 are NOTHING and LEAF, as in `Sets`
        self.work = 0
        self.tick: Callable[[], None] = lambda: None
        self._maxima: list[int | None] = [0, 0]  # each node's greatest value; None if that is infinite
        self._node_with_edges: dict[tuple[Edge, ...], int] = {}
        self._minimum_cache: dict[tuple[int, int, int], int] = {}

    def count_operation(self) -> None:
        self.work += 1
        if not self.work % _WORK_PER_TICK:
            self.tick()

    def edge(self, edges: Sequence[Edge]) -> Edge:
        """Return the function that has these edges at its top level. Their least weight moves to the returned edge."""
        weights = [edge[0] for edge in edges if edge]
        if not weights:
            return None
        least = min(weights)
        if least:
            edges = [(edge[0] - least, edge[1]) if edge else None for edge in edges]
        key = tuple(edges)
        node = self._node_with_edges.get(key)
        if node is None:
            node = self._node_with_edges[key] = len(self.edges)
            self.edges.append(key)
            self._maxima.append(self._maximum(key))
        return least, node

    def _maximum(self, edges: Sequence[Edge]) -> int | None:
        greatest = 0
        for edge in edges:
            if not edge:
                return None
            below = self._maxima[edge[1]]
            if below is None:
                return None
            greatest = max(greatest, edge[0] + below)
        return greatest

    def minimum(self, low: Edge, high: Edge) -> Edge:
        """Return the pointwise minimum of two functions, which may be given in either order."""
        if not low or not high:
            return low or high
        if low[0] > high[0]:
            low, high = high, low
        offset = high[0] - low[0]
        maximum = self._maxima[low[1]]
        if low[1] == high[1] or (maximum is not None and maximum <= offset):
            return low  # it is nowhere above `high`
        node = self._minimum_cache.get((low[1], high[1], offset))
        if node is None:
            self.count_operation()
            pairs = zip(self.edges[low[1]], self.edges[high[1]], strict=True)
            merged = self.edge(
                [self.minimum(left, (right[0] + offset, right[1]) if right else None) for left, right in pairs]
            )
            assert merged
            if len(self._minimum_cache) > MOST_CACHED:
                self._minimum_cache.clear()
            node = self._minimum_cache[low[1], high[1], offset] = merged[1]
        return low[0], node

    def value(self, root: Edge, word: Sequence[int]) -> int | None:
        """Evaluate a function at a state whose values are listed from the top level down. None is infinity."""
        if not root:
            return None
        total, node = root
        for letter in word:
            edge = self.edges[node][letter]
            if not edge:
                return None
            total += edge[0]
            node = edge[1]
        return total

    def levels(self, root: Edge) -> list[list[int]]:
        """Return a function's nodes, level by level from the bottom, without the leaf."""
        levels = []
        nodes = [root[1]] if root else [LEAF]
        while nodes != [LEAF]:
            self.tick()
            levels.append(nodes)
            nodes = list(dict.fromkeys(edge[1] for node in nodes for edge in self.edges[node] if edge))
        return levels[::-1]

    def fold(self, root: Edge, leaf: Folded, combine: Callable[[list[tuple[int, Folded]]], Folded]) -> Folded:
        """Compute a result for each node from the bottom up, and return that of the root node.

        `combine` gets the weight and the child's result for each finite edge. The root edge's own weight is left out.
        """
        below = {LEAF: leaf}
        for nodes in self.levels(root):
            above = {}
            for node in nodes:
                self.count_operation()
                above[node] = combine([(edge[0], below[edge[1]]) for edge in self.edges[node] if edge])
            below = above
        return below.popitem()[1]


class Saturation:
    """Computes each state's distance from a set of states: the least total weight of a path from there.

    A move's *top* is the highest level that it tests or changes, where level 0 is the bottom. A node is *saturated*
    when no move whose top is at or below the node's level can lower any of its values. Nodes are saturated from the
    bottom up, each before it is used. The intermediate diagrams then tend to stay far smaller than the layers of a
    breadth-first search.

    `sizes` and `moves_by_top` are indexed by level. A move is a node of `Sets`, with arcs labelled (old, new value).
    `moves_by_top` maps each move to its weight, which may be 0.
    """

    def __init__(
        self, store: EdgeValuedDiagrams, sets: Sets, sizes: Sequence[int], moves_by_top: Sequence[Mapping[int, int]]
    ) -> None:
        self._store = store
        self._arcs = sets.arcs
        self._sizes = sizes
        self._identities = set(sets.identities(sizes))
        self._top_arcs = [
            [(*arc, weight) for move, weight in moves.items() for arc in sets.arcs[move]] for moves in moves_by_top
        ]
        self._image_cache: dict[tuple[int, int], Edge] = {}
        self._distance_cache: dict[int, Edge] = {}
        self.work_by_level: list[int] = []  # the store's `work` when each level's first node was saturated

    def reuse_caches(self, smaller: "Saturation") -> None:
        """Take over the results for a smaller puzzle, if its moves are exactly those of our lowest levels."""
        if self._top_arcs[: len(smaller._top_arcs)] == smaller._top_arcs:
            self._image_cache = smaller._image_cache
            self._distance_cache = smaller._distance_cache

    def distances(self, states: int, level: int | None = None) -> Edge:
        """Return the distances from `states`, a node of `Sets` at `level`, which is the top level by default."""
        if states == NOTHING:
            return None
        if states == LEAF:
            return 0, LEAF
        if level is None:
            level = len(self._sizes) - 1
        if states not in self._distance_cache:
            edges: list[Edge] = [None] * self._sizes[level]
            for value, child in self._arcs[states]:
                edges[value] = self.distances(child, level - 1)
            self._distance_cache[states] = self._saturate(level, edges)
            if level == len(self.work_by_level):
                self.work_by_level.append(self._store.work)
        return self._distance_cache[states]

    def _image(self, level: int, move: int, node: int) -> Edge:
        """Apply the levels of a move from `level` downward to a saturated node, at no cost. Saturate the result."""
        if move in self._identities:
            return 0, node
        if (move, node) in self._image_cache:
            return self._image_cache[move, node]
        self._store.count_operation()
        sources = self._store.edges[node]
        edges: list[Edge] = [None] * self._sizes[level]
        for (old, new), rest in self._arcs[move]:
            source = sources[old]
            if not source:
                continue
            image = self._image(level - 1, rest, source[1])
            if image:
                edges[new] = self._store.minimum(edges[new], (source[0] + image[0], image[1]))
        result = self._saturate(level, edges)
        if len(self._image_cache) > MOST_CACHED:
            self._image_cache.clear()
        self._image_cache[move, node] = result
        return result

    def _saturate(self, level: int, edges: list[Edge]) -> Edge:
        """Apply the moves whose top is `level` until nothing changes. The edges' children are already saturated."""
        store = self._store
        lowered = {value for value, edge in enumerate(edges) if edge}
        while lowered:
            store.count_operation()
            pending = lowered
            lowered = set()
            for (old, new), rest, weight in self._top_arcs[level]:
                if old not in pending:
                    continue
                source = edges[old]
                assert source
                image = self._image(level - 1, rest, source[1])
                if image:
                    best = store.minimum(edges[new], (source[0] + image[0] + weight, image[1]))
                    if best != edges[new]:
                        edges[new] = best
                        lowered.add(new)
        return store.edge(edges)
