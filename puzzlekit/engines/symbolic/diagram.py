"""Functions from states to whole numbers, as edge-valued decision diagrams.

A node has one edge for each value of its variable: None for infinity, or a weight and a child. A state's number is the
sum of the weights on its path. Each node's least weight is 0, so equal functions are the same node.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar

from puzzlekit.engines.symbolic.sets import LEAF, Sets

Edge: TypeAlias = tuple[int, int] | None
Value = TypeVar("Value")

MOST_CACHED = 3_000_000  # results in a cache, which is emptied when full


class Diagrams:
    """A store of nodes. `work` counts the operations that were not found in a cache."""

    def __init__(self) -> None:
        self.edges: list[tuple[Edge, ...]] = [(), ()]
        self.work = 0
        self.tick: Callable[[], None] = lambda: None
        self._ceilings: list[int | None] = [0, 0]  # each node's greatest value; None if infinite
        self._ids: dict[tuple[Edge, ...], int] = {}
        self._minima: dict[tuple[int, int, int], int] = {}

    def spend(self) -> None:
        self.work += 1
        if not self.work & 255:
            self.tick()

    def edge(self, edges: Sequence[Edge]) -> Edge:
        """An edge to the node that has these edges, less their common weight."""
        weights = [edge[0] for edge in edges if edge]
        if not weights:
            return None
        least = min(weights)
        key = tuple([edge and (edge[0] - least, edge[1]) for edge in edges] if least else edges)
        node = self._ids.get(key)
        if node is None:
            node = self._ids[key] = len(self.edges)
            self.edges.append(key)
            tops = [edge[0] + top for edge in key if edge and (top := self._ceilings[edge[1]]) is not None]
            self._ceilings.append(max(tops) if len(tops) == len(key) else None)
        return least, node

    def minimum(self, a: Edge, b: Edge) -> Edge:
        if not a or not b:
            return a or b
        if a[0] > b[0]:
            a, b = b, a
        gap, ceiling = b[0] - a[0], self._ceilings[a[1]]
        if a[1] == b[1] or (ceiling is not None and ceiling <= gap):
            return a
        node = self._minima.get((a[1], b[1], gap))
        if node is None:
            self.spend()
            pairs = zip(self.edges[a[1]], self.edges[b[1]], strict=True)
            merged = self.edge([self.minimum(x, y and (y[0] + gap, y[1])) for x, y in pairs])
            assert merged
            if len(self._minima) > MOST_CACHED:
                self._minima.clear()
            node = self._minima[a[1], b[1], gap] = merged[1]
        return a[0], node

    def value(self, root: Edge, word: Sequence[int]) -> int | None:
        """The function's value, for a word given from the top down."""
        if not root:
            return None
        total, node = root
        for letter in word:
            if not (edge := self.edges[node][letter]):
                return None
            total, node = total + edge[0], edge[1]
        return total

    def levels(self, root: Edge) -> list[list[int]]:
        """The nodes under a root, level by level from the bottom, without the leaf."""
        levels, nodes = [], [root[1]] if root else [LEAF]
        while nodes != [LEAF]:
            self.tick()
            levels.append(nodes)
            nodes = list(dict.fromkeys(edge[1] for node in nodes for edge in self.edges[node] if edge))
        return levels[::-1]

    def fold(self, root: Edge, leaf: Value, combine: Callable[[list[tuple[int, Value]]], Value]) -> Value:
        """Compute a value for each node from its edges' weights and its children's values."""
        below = {LEAF: leaf}
        for nodes in self.levels(root):
            above = {}
            for node in nodes:
                self.spend()
                above[node] = combine([(edge[0], below[edge[1]]) for edge in self.edges[node] if edge])
            below = above
        return below.popitem()[1]


class Saturation:
    """Least distances from a set of states. A node is saturated when no move at or below its level can lower it."""

    def __init__(self, store: Diagrams, sets: Sets, sizes: Sequence[int], by_top: Sequence[Sequence[int]]) -> None:
        self._store, self._arcs, self._sizes = store, sets.arcs, sizes
        self._identities = set(sets.identities(sizes))
        self._local = [[arc for move in moves for arc in sets.arcs[move]] for moves in by_top]
        self._images: dict[tuple[int, int], Edge] = {}
        self._seeded: dict[int, Edge] = {}
        self.milestones: list[int] = []  # the work done when each level was first finished

    def adopt(self, smaller: "Saturation") -> None:
        """Take over another's results, if its levels and moves are the lowest of ours."""
        if self._local[: len(smaller._local)] == smaller._local:
            self._images, self._seeded = smaller._images, smaller._seeded

    def distances(self, states: int, level: int | None = None) -> Edge:
        level = len(self._sizes) - 1 if level is None else level
        if states <= LEAF:
            return (0, LEAF) if states else None
        if states not in self._seeded:
            edges: list[Edge] = [None] * self._sizes[level]
            for value, child in self._arcs[states]:
                edges[value] = self.distances(child, level - 1)
            self._seeded[states] = self._saturate(level, edges)
            if level == len(self.milestones):
                self.milestones.append(self._store.work)
        return self._seeded[states]

    def _image(self, level: int, move: int, node: int) -> Edge:
        """The saturated result of the lower part of a move."""
        if move in self._identities:
            return 0, node
        if (move, node) in self._images:
            return self._images[move, node]
        self._store.spend()
        sources, edges = self._store.edges[node], list[Edge]([None] * self._sizes[level])
        for (old, new), rest in self._arcs[move]:
            if (source := sources[old]) and (image := self._image(level - 1, rest, source[1])):
                edges[new] = self._store.minimum(edges[new], (source[0] + image[0], image[1]))
        result = self._saturate(level, edges)
        if len(self._images) > MOST_CACHED:
            self._images.clear()
        self._images[move, node] = result
        return result

    def _saturate(self, level: int, edges: list[Edge]) -> Edge:
        store, changed = self._store, {value for value, edge in enumerate(edges) if edge}
        while changed:
            store.spend()
            fresh, changed = changed, set()
            for (old, new), rest in self._local[level]:
                if old in fresh and (source := edges[old]) and (image := self._image(level - 1, rest, source[1])):
                    best = store.minimum(edges[new], (source[0] + image[0] + 1, image[1]))
                    if best != edges[new]:
                        edges[new] = best
                        changed.add(new)
        return store.edge(edges)
