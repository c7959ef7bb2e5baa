"""Draws a state graph with matplotlib. Its coordinates are points on the page, so that labels can be fitted exactly."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from math import sqrt
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from wcwidth import wcswidth, wrap

from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.search.graph import goals_in, starts_in
from puzzlekit.support.labels import columns, distinct_labels
from puzzlekit.support.text import counted, plain
from puzzlekit.views.film import title_of
from puzzlekit.views.frames import PALETTE, THEME
from puzzlekit.views.pictures.figure_text import MONO, text_size
from puzzlekit.views.pictures.graph_layout import layout, spread
from puzzlekit.views.pictures.label_layout import Edge, label_boxes

_MOST_LABELLED = 100  # states in a graph that has labels and arrows
_LABEL_COLUMNS = 16  # a longer label is broken at its slashes
_WIDEST_LINE = 24  # columns
_LONGEST_LABEL = 100  # letters, in a label of one line
_LARGEST_GRID = 30, 80  # lines and columns
_GROWTH = 1.12  # of the graph, each time that some label finds no room
# These are in points.
_USUAL_SIZE = 500, 420  # of the graph
_LARGEST_SIDE = 2200
_MARGIN = 24
_TITLE_SIZE, _NOTE_SIZE = 12, 9
_TITLE_BAND, _LEGEND_BAND, _NOTE_BAND = 28, 30, 16
_DOT_RADIUS, _MARKER_RADIUS = 3, 8
_INCH = 72


class _Label(NamedTuple):
    text: str
    mono: bool


def graph_picture(puzzle: Puzzle, graph: "nx.DiGraph[Any]", path: Sequence[State], path_name: str) -> Figure:
    """The state graph, with the start, the goals and `path` marked."""
    # The numbering decides the layout's orientation, so the start is always numbered first and the path's end last.
    in_order = [graph.graph["start"], *(state for state in graph if state not in path[-1:]), *path[-1:]]
    numbers = {state: number for number, state in enumerate(dict.fromkeys(in_order))}
    undirected: nx.Graph[int] = nx.empty_graph(len(numbers))
    undirected.add_edges_from((numbers[a], numbers[b]) for a, b in graph.edges if a != b)
    starts = [numbers[state] for state in starts_in(graph)]
    goals = [numbers[state] for state in goals_in(graph)]
    route = [numbers[state] for state in path]

    places = layout(undirected)
    is_labelled = len(graph) <= _MOST_LABELLED
    labels = _labels(puzzle, list(numbers)) if is_labelled else {}
    font_size = 9 if len(graph) < 40 else 7
    by_importance = dict.fromkeys([*starts, *goals, *route, *labels])
    sizes = {}
    for node in by_importance:
        if node in labels:
            sizes[node] = text_size(labels[node].text, font_size, labels[node].mono)
    radii = np.full(len(graph), _DOT_RADIUS)
    radii[starts + goals] = _MARKER_RADIUS
    if is_labelled:
        places = spread(places)
    places, boxes = _with_room(places, radii, sizes, list(undirected.edges), set(pairwise(route)))

    title = f"{title_of(puzzle)}: {counted(len(graph), 'state')}"
    figure, axes = _page(places, list(boxes.values()), title, _note(len(graph), len(boxes)))
    scale = min(1, 9 / sqrt(len(graph)))  # dots and lines shrink as the graph grows
    edges = [places[[a, b]] for a, b in undirected.edges]
    axes.add_collection(LineCollection(edges, colors=THEME["frame"], linewidths=max(0.25, 1.2 * scale), zorder=1))
    axes.scatter(*places.T, s=30 * scale**2, color=THEME["ink"], linewidths=0, zorder=3)
    if len(route) > 1:
        style = {"color": PALETTE["red"], "linewidth": 2 + 2 * scale, "zorder": 2}
        axes.plot(*places[route].T, label=path_name, gid="path", **style)
    axes.scatter(*places[starts].T, s=150, marker="s", color=PALETTE["blue"], zorder=4, label="start")
    if goals:
        size = 330 if len(goals) < 10 else 30 + 120 * scale
        axes.scatter(*places[goals].T, s=size, marker="*", color=PALETTE["green"], zorder=5, label="goal")
    if is_labelled:
        _draw_arrows(axes, [places[[numbers[a], numbers[b]]] for a, b in graph.edges if not graph.has_edge(b, a)])
    for node, box in boxes.items():
        _draw_label(axes, labels[node], box, places[node], font_size)
    figure.legend(loc="lower center", ncols=3, frameon=False)
    return figure


def _labels(puzzle: Puzzle, states: Sequence[State]) -> dict[int, _Label]:
    """The label of each state, by its number. A text of several lines may be a grid, so it is whole or left out."""
    texts = [puzzle.format_state(state).strip("\n") for state in states]
    if not any("\n" in text for text in texts):
        shortened = distinct_labels(texts, _LONGEST_LABEL)
        return {node: _Label(_wrapped(text), mono=False) for node, text in enumerate(shortened)}
    most_lines, most_columns = _LARGEST_GRID
    labels = {}
    for node, text in enumerate(texts):
        lines = [plain(line.expandtabs()) for line in text.splitlines()]
        if len(lines) <= most_lines and all(columns(line) <= most_columns for line in lines):
            labels[node] = _Label("\n".join(lines), mono=True)
    return labels


def _wrapped(text: str) -> str:
    """Breaks a long label after each `/`, which parts rods, rows or banks in most states, and then between words."""
    lines = [""]
    for part in re.split(r"(?<=/)", text):
        if lines[-1] and wcswidth(lines[-1] + part) > _LABEL_COLUMNS:
            lines.append("")
        lines[-1] += part
    return "\n".join(piece for line in lines for piece in wrap(line, _WIDEST_LINE, break_on_hyphens=False))


def _with_room(
    places: Any, radii: Any, sizes: Mapping[int, tuple[float, float]], edges: Sequence[Edge], marked: Collection[Edge]
) -> tuple[Any, dict[int, Any]]:
    """Scales the places to points, and enlarges the graph until all labels fit. Returns the places and label boxes."""
    places = places / (max(np.ptp(places, axis=0) / _USUAL_SIZE) or 1)
    if not sizes:
        return places, {}
    while True:
        boxes = label_boxes(places, radii, sizes, edges, marked)
        if len(boxes) == len(sizes) or not 0 < _GROWTH * np.ptp(places, axis=0).max() <= _LARGEST_SIDE:
            return places, boxes
        places = _GROWTH * places


def _note(states: int, labelled: int) -> str:
    if states > _MOST_LABELLED:
        return f"States have labels only in a graph of up to {_MOST_LABELLED}."
    if labelled < states:
        return f"There is no room for the labels of {states - labelled} of the {states} states."
    return ""


def _page(places: Any, boxes: Sequence[Any], title: str, note: str) -> tuple[Figure, Any]:
    """A figure that holds the nodes and the boxes, below the title, and above the note and room for the legend."""
    corners = np.vstack([places, *(box[:2] + side * box[2:] / 2 for box in boxes for side in (-1, 1))])
    left, bottom = corners.min(axis=0)
    right, top = corners.max(axis=0)
    width = max(right - left, _USUAL_SIZE[0], text_size(title, _TITLE_SIZE)[0]) + 2 * _MARGIN
    middle = (left + right) / 2
    top += _MARGIN + _TITLE_BAND
    bottom -= _MARGIN + _LEGEND_BAND + (_NOTE_BAND if note else 0)
    figure = Figure((width / _INCH, (top - bottom) / _INCH))
    figure.set_layout_engine("none")  # a user's settings might ask for one, which would move the axes
    axes = figure.add_axes((0, 0, 1, 1), xlim=(middle - width / 2, middle + width / 2), ylim=(bottom, top))
    axes.set_axis_off()
    axes.text(middle, top - _TITLE_BAND, title, size=_TITLE_SIZE, ha="center", parse_math=False)
    if note:
        axes.text(middle, bottom + _LEGEND_BAND + _NOTE_BAND / 2, note, size=_NOTE_SIZE, ha="center", style="italic")
    return figure, axes


def _draw_arrows(axes: Any, one_way_edges: Sequence[Any]) -> None:
    arrow = {"arrowstyle": "-|>", "color": THEME["frame"], "shrinkA": 0, "shrinkB": 0}
    for tail, head in one_way_edges:
        axes.annotate("", 0.35 * tail + 0.65 * head, (tail + head) / 2, arrowprops=arrow)


def _draw_label(axes: Any, label: _Label, box: Any, node: Any, size: float) -> None:
    # Lines are flush with the side that faces the node, which shows whose label it is.
    alignment = "center"
    if label.mono or box[0] > node[0] + 1:
        alignment = "left"
    elif box[0] < node[0] - 1:
        alignment = "right"
    axes.text(
        *box[:2],
        label.text,
        size=size,
        family=MONO if label.mono else "DejaVu Sans",
        ha="center",
        va="center",
        multialignment=alignment,
        bbox={"facecolor": "white", "linewidth": 0, "alpha": 0.85, "pad": 0.5},
        parse_math=False,
        zorder=2.5,  # over the edges, and under the nodes
        gid="label",
    )
