"""Places a label beside each node of a drawn graph, so that it covers no other label and no node.

All lengths are in points. A box is a row of its centre's x and y, its width and its height.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

# The sides of its node on which a label may lie, the best first.
_SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)], float)
_CLEARANCE = 2  # between a label and anything else
_CORNER = 0.6  # a label on a diagonal may come this much nearer, as markers have no corners there
_BETWEEN_LABELS = 8, 3  # further room across and down, so that two labels do not read as one
_EDGE_SAMPLES = np.linspace(0, 1, 16)
_MARKED_WEIGHT = 10  # hiding a marked edge is as bad as hiding this many others

Edge: TypeAlias = tuple[int, int]


def label_boxes(
    places: Any, radii: Any, sizes: Mapping[int, tuple[float, float]], edges: Sequence[Edge], marked: Collection[Edge]
) -> dict[int, Any]:
    """The box of each label for which there is room. Those that come first in `sizes` get the first choice.

    Args:
        places: a row (x, y) for each node.
        radii: that of each node's marker.
        sizes: the width and the height of the label of each node that has one.
        edges: a label avoids them where it can.
        marked: the edges that matter most.
    """
    taken = np.column_stack([places, 2 * radii, 2 * radii])
    on_edges = _points_on(places, edges)
    on_marked = _points_on(places, marked)
    boxes = {}
    for node, size in sizes.items():
        gaps = (radii[node] + _CLEARANCE + 1) * np.where(_SIDES.all(axis=1), _CORNER, 1)
        centres = places[node] + _SIDES * (gaps[:, None] + np.array(size) / 2)
        choices = np.column_stack([centres, np.tile(size, (len(_SIDES), 1))])
        clashes = _touching(choices, taken)
        clashes[:, node] = False
        is_free = ~clashes.any(axis=1) & _is_nearest(choices, places, radii, node)
        if is_free.any():
            free = choices[is_free]
            hidden = _touching(free, on_edges).sum(axis=1) + _MARKED_WEIGHT * _touching(free, on_marked).sum(axis=1)
            boxes[node] = free[np.argmin(hidden)]
            taken = np.vstack([taken, boxes[node] + 2 * np.array([0, 0, *_BETWEEN_LABELS])])
    return boxes


def _points_on(places: Any, edges: Collection[Edge]) -> Any:
    """Points along the edges, as boxes of no size."""
    points = [places[a] + share * (places[b] - places[a]) for a, b in edges for share in _EDGE_SAMPLES]
    return np.column_stack([np.reshape(points, (-1, 2)), np.zeros((len(points), 2))])


def _touching(boxes: Any, others: Any) -> Any:
    """A matrix that says for each box whether it comes too close to each of the others."""
    apart = np.abs(boxes[:, None, :2] - others[:, :2])
    needed = (boxes[:, None, 2:] + others[:, 2:]) / 2 + _CLEARANCE
    return (apart < needed).all(axis=2)


def _is_nearest(boxes: Any, places: Any, radii: Any, node: int) -> Any:
    """Whether each box is nearer to this node's marker than to any other, so that a reader knows whose label it is."""
    outside = np.maximum(np.abs(boxes[:, None, :2] - places) - boxes[:, None, 2:] / 2, 0)
    distances = np.linalg.norm(outside, axis=2) - radii
    distances[:, node] += _CLEARANCE
    return distances.argmin(axis=1) == node
