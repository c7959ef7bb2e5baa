"""Charts and state graphs, by matplotlib."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from io import BytesIO
from math import nan, sqrt
from statistics import geometric_mean
from typing import Any

import matplotlib
import networkx as nx
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from puzzlekit.engines.graph import goals_in
from puzzlekit.experiments.summary import natural_order
from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.model.text import cell_text, counted, plain, shorten
from puzzlekit.views.film import title_of
from puzzlekit.views.frames import PALETTE, THEME
from puzzlekit.views.layout import layout

_MOST_LABELLED = 100
_MOST_BARS = 200


def _axes(title: str, size: tuple[float, float] = (8, 4.5)) -> tuple[Figure, Any]:
    axes = (figure := Figure(size, layout="constrained")).subplots()
    axes.set_title(plain(title), parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def rendered(figure: Figure, suffix: str) -> bytes:
    undated = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}.get(suffix)
    with matplotlib.rc_context({"svg.hashsalt": "puzzlekit"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(out := BytesIO(), format=suffix[1:], dpi=140, metadata=undated)
    return out.getvalue()


def layer_chart(layers: Sequence[int], title: str) -> Figure:
    figure, axes = _axes(title)
    sizes = list(map(float, layers))
    if len(sizes) <= _MOST_BARS:
        axes.bar(range(len(sizes)), sizes, width=0.85, color=PALETTE["blue"])
    else:
        axes.plot(sizes, color=PALETTE["blue"], linewidth=1)
    axes.set(xlabel="moves from the start", ylabel="states", ylim=(0, None))
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(MaxNLocator(integer=True))
    return figure


def growth_chart(series: Mapping[str, Mapping[Any, float]], title: str, across: str, up: str) -> Figure:
    """On a log scale. Markers tell the series apart as well as colours do."""
    figure, axes = _axes(title)
    lines = [axes.plot(list(points), list(points.values()), **_look(k))[0] for k, points in enumerate(series.values())]
    axes.set_xlabel(plain(across), parse_math=False)
    axes.set_ylabel(plain(up), parse_math=False)
    axes.set_yscale("log")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(alpha=0.25)
    _add_legend(axes, lines, series)
    return figure


def effort_chart(series: Mapping[str, Sequence[tuple[Any, float | None]]], title: str, up: str) -> Figure:
    """Each point is an instance's minimum and its value, or None where a method did not finish.

    A line joins the geometric means, where all finished. With too few minima for that, it joins the sorted values.
    """
    figure, axes = _axes(title)
    by_minimum, lines = len({minimum for points in series.values() for minimum, _ in points}) > 2, []
    for k, points in enumerate(series.values()):
        finished = [(float(minimum), value) for minimum, value in points if value is not None]
        if by_minimum:
            complete = sorted({minimum for minimum, _ in finished} - {float(m) for m, value in points if value is None})
            means = [geometric_mean(value for m, value in finished if m == minimum) for minimum in complete]
            lines += axes.plot(complete, means, **_look(k))
            dots = [minimum for minimum, _ in finished], [value for _, value in finished]
            axes.plot(*dots, ".", color=lines[-1].get_color(), alpha=0.25, markersize=4)
        else:
            lines += axes.plot(range(1, len(finished) + 1), sorted(value for _, value in finished), **_look(k))
    axes.set(xlabel="length of a shortest solution" if by_minimum else "instances solved, easiest first", yscale="log")
    axes.set_ylabel(plain(f"{up} (geometric mean)" if by_minimum else up), parse_math=False)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(alpha=0.25)
    _add_legend(axes, lines, series)
    return figure


def grading_chart(groups: Mapping[str, Sequence[Mapping[str, Any]]]) -> Figure:
    """Each group has a record of the summary for each size."""
    success, error = (figure := Figure((10, 4.5), layout="constrained")).subplots(1, 2, sharex=True)
    sizes = sorted({record["size"] for records in groups.values() for record in records}, key=natural_order)
    are_numbers = all(isinstance(size, int | float) for size in sizes)
    lines = []
    for k, records in enumerate(groups.values()):
        across = [record["size"] if are_numbers else sizes.index(record["size"]) for record in records]
        rates = [record["success_rate"] for record in records]
        below = [rate - record["success_low"] for rate, record in zip(rates, records, strict=True)]
        above = [record["success_high"] - rate for rate, record in zip(rates, records, strict=True)]
        lines.append(success.errorbar(across, rates, [below, above], capsize=3, elinewidth=0.7, **_look(k)))
        error.plot(across, [record["mean_first_error"] or nan for record in records], **_look(k))
    success.set(title="Solved, with 95% intervals", ylabel="share of the answers", ylim=(-0.03, 1.03))
    error.set(title="First illegal move", ylabel="its mean number, where there is one", ylim=(0, None))
    for axes in success, error:
        axes.set_xlabel("size")
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        if are_numbers:
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        else:
            axes.set_xticks(range(len(sizes)), list(map(cell_text, sizes)), parse_math=False)
    _add_legend(success, lines, groups)
    return figure


def _look(number: int) -> dict[str, str]:
    colours = [colour for name, colour in PALETTE.items() if name != "yellow"]
    return {"color": colours[number % len(colours)], "marker": "osD^vP*"[number % 7]}


def _add_legend(axes: Any, lines: Sequence[Any], names: Collection[str]) -> None:
    for text in axes.legend(lines, map(plain, names), fontsize="small").get_texts() if 1 < len(names) <= 20 else ():
        text.set_parse_math(False)


def graph_picture(puzzle: Puzzle, graph: "nx.DiGraph[Any]", path: Sequence[State], path_name: str) -> Figure:
    ends = [graph.graph["start"], *(state for state in graph if state not in path[-1:]), *path[-1:]]
    numbers = {state: number for number, state in enumerate(dict.fromkeys(ends))}
    joined: nx.Graph[int] = nx.empty_graph(len(numbers))
    joined.add_edges_from((numbers[a], numbers[b]) for a, b in graph.edges if a != b)
    places, scale = layout(joined), min(1, 9 / sqrt(len(graph)))
    figure, axes = _axes(f"{title_of(puzzle)}: {counted(len(graph), 'state')}", (8, 7.4))
    axes.set_axis_off()
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.06)
    edges = [places[[a, b]] for a, b in joined.edges]
    axes.add_collection(LineCollection(edges, colors=THEME["frame"], linewidths=max(0.25, 1.2 * scale), zorder=1))
    axes.scatter(*places.T, s=30 * scale**2, color=THEME["ink"], linewidths=0, zorder=3)
    if len(path) > 1:
        route = places[[numbers[state] for state in path]]
        axes.plot(*route.T, color=PALETTE["red"], linewidth=2 + 2 * scale, zorder=2, label=path_name, gid="path")
    goals = [numbers[state] for state in goals_in(graph)]
    axes.scatter(*places[0], s=150, marker="s", color=PALETTE["blue"], zorder=4, label="start")
    if goals:
        size = 330 if len(goals) < 10 else 30 + 120 * scale
        axes.scatter(*places[goals].T, s=size, marker="*", color=PALETTE["green"], zorder=5, label="goal")
    for state, number in numbers.items() if len(graph) <= _MOST_LABELLED else ():
        text, backing = plain(shorten(puzzle.format_state(state), 24)), {"color": "white", "alpha": 0.7, "pad": 0.3}
        style = {"fontsize": 9 if len(graph) < 40 else 6, "bbox": backing, "parse_math": False, "zorder": 6}
        axes.annotate(text, places[number], (0, 9), textcoords="offset points", ha="center", **style)
    for a, b in graph.edges if len(graph) <= _MOST_LABELLED else ():
        if not graph.has_edge(b, a):
            tail, head = places[numbers[a]], places[numbers[b]]
            arrow = {"arrowstyle": "-|>", "color": THEME["frame"], "shrinkA": 0, "shrinkB": 0}
            axes.annotate("", 0.35 * tail + 0.65 * head, (tail + head) / 2, arrowprops=arrow)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure
