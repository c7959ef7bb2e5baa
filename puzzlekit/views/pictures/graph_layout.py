"""Places a graph's nodes in the plane, using only the distances between them.

A path is laid out in rows. A graph like that of three-peg Hanoi is laid out in a triangle. Any other graph gets a first
layout by multidimensional scaling, which stress majorisation then improves if the graph is small enough.
"""

from math import ceil, sqrt
from typing import Any

import networkx as nx
import numpy as np

_PIVOTS = 40
_MOST_MAJORISED = 1200  # nodes; majorisation needs the distances between all pairs
_ITERATIONS = 120  # of majorisation
_LONGEST_SINGLE_ROW = 12  # nodes
_LEAST_GAP = 0.6  # between two nodes that are to have labels, where an edge has a length of about 1


def layout(graph: "nx.Graph[int]") -> Any:
    """An array with a row (x, y) for each node. The graph must be connected, and its nodes must be 0, 1, 2..."""
    count = len(graph)

    def distances(source: int) -> Any:
        found = nx.single_source_shortest_path_length(graph, source)
        return np.array([found[node] for node in range(count)], float)

    least_degree = min(degree for _, degree in graph.degree)
    corners = [node for node, degree in graph.degree if degree == least_degree]
    is_path = least_degree < 2 and max(degree for _, degree in graph.degree) <= 2
    if is_path:
        return _path_in_rows(distances(corners[0]))
    if len(corners) == 3:
        # Where the distances to three corners have a constant sum, they are coordinates in a triangle.
        to_corners = np.array([distances(corner) for corner in corners]).T
        if np.ptp(to_corners.sum(axis=1)) == 0 and len(np.unique(to_corners, axis=0)) == count:
            return -to_corners @ np.array([[0, 0], [0.5, sqrt(3) / 2], [1, 0]])
    # Each further pivot is the node farthest from those chosen so far.
    from_pivots = [distances(0)]
    while len(from_pivots) < min(_PIVOTS, count):
        from_pivots.append(distances(int(np.argmax(np.min(from_pivots, axis=0)))))
    places = _pivot_mds(np.array(from_pivots).T)
    if count > _MOST_MAJORISED:
        return places
    return _majorised(places, np.array(list(map(distances, range(count)))))


def spread(places: Any) -> Any:
    """Pushes apart the nodes of a layout that lie too close for each to have a label. The others stay."""
    places = places.astype(float)
    for _ in range(_ITERATIONS):
        offsets = places[:, None] - places
        apart = np.maximum(np.linalg.norm(offsets, axis=2), 1e-9)
        pushes = np.maximum(_LEAST_GAP - apart, 0) / apart
        places += (pushes[:, :, None] * offsets).sum(axis=1) / 4
    return places


def _path_in_rows(along: Any) -> Any:
    """Lays out a path in rows that run left and right in turn. `along` has each node's distance from one end."""
    # A long path fills a rectangle that is 1.6 times as wide as it is high.
    length = len(along) if len(along) <= _LONGEST_SINGLE_ROW else ceil(sqrt(1.6 * len(along)))
    row, place = np.divmod(along, length)
    return np.column_stack([np.where(row % 2, length - 1 - place, place), -row])


def _pivot_mds(to_pivots: Any) -> Any:
    """Pivot MDS (Brandes and Pich, 2006). `to_pivots` has a row for each node: its distance to each pivot."""
    squares = to_pivots**2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    axes = np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]  # the eigenvectors of the two largest eigenvalues
    places = centred @ axes
    return places / np.ptp(places, axis=0).max() * to_pivots.max()


def _majorised(places: Any, wanted: Any) -> Any:
    """Stress majorisation (Gansner, Koren and North, 2004). `wanted` is the matrix of the graph's distances."""
    # The jitter separates nodes that a symmetry puts in one place.
    places = places + np.random.default_rng(0).normal(0, 0.2, places.shape)
    weights = np.divide(1, wanted**2, out=np.zeros_like(wanted), where=wanted > 0)
    # The weighted Laplacian is singular. Adding 1 to every entry makes it invertible, and centres the layout on 0.
    inverse = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1)
    for _ in range(_ITERATIONS):
        apart = np.hypot(*(axis[:, None] - axis for axis in places.T))
        pulls = weights * wanted / np.maximum(apart, 1e-9)
        places = inverse @ (pulls.sum(axis=1)[:, None] * places - pulls @ places)
    return places
