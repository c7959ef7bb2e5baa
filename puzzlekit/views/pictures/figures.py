"""Draws charts with matplotlib, and renders any figure as a file.

Text that comes from a puzzle is set with `parse_math=False`, or matplotlib would read a `$` in it as a formula.
"""

import warnings
from collections.abc import Collection, Mapping, Sequence
from io import BytesIO
from math import nan
from statistics import geometric_mean
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from puzzlekit.experiments.summary import natural_order
from puzzlekit.support.text import cell_text, plain
from puzzlekit.views.frames import PALETTE
from puzzlekit.views.pictures.figure_text import paint_other_letters

_MOST_BARS = 200  # more layers are drawn as a line
_MOST_IN_LEGEND = 20
_MARKERS = "osD^vP*"
_PNG_DPI = 140
_PRINT_DPI = 432  # of the images within an SVG or a PDF


def _axes(title: str) -> tuple[Figure, Any]:
    figure = Figure((8, 4.5), layout="constrained")
    axes = figure.subplots()
    axes.set_title(plain(title), parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def rendered(figure: Figure, suffix: str) -> bytes:
    """The figure as the content of a file. With no date and a fixed salt, equal figures give equal files."""
    out = BytesIO()
    undated = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}.get(suffix)
    with matplotlib.rc_context({"svg.hashsalt": "puzzlekit"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # from ticks that are hidden under their images
        paint_other_letters(figure)
        dpi = _PNG_DPI if suffix == ".png" else _PRINT_DPI
        figure.savefig(out, format=suffix[1:], dpi=dpi, metadata=undated)
    return out.getvalue()


def layer_chart(layers: Sequence[int], title: str) -> Figure:
    """The number of states at each depth."""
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


def growth_chart(series: Mapping[str, Mapping[Any, float]], title: str, x_label: str, y_label: str) -> Figure:
    """A line for each series, on a log scale. `series` maps a line's name to its points, as {x: y}."""
    figure, axes = _axes(title)
    lines = []
    for number, points in enumerate(series.values()):
        lines += axes.plot(list(points), list(points.values()), **_line_style(number))
    axes.set_xlabel(plain(x_label), parse_math=False)
    axes.set_ylabel(plain(y_label), parse_math=False)
    axes.set_yscale("log")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(alpha=0.25)
    _add_legend(axes, lines, series)
    return figure


def effort_chart(series: Mapping[str, Sequence[tuple[Any, float | None]]], title: str, y_label: str) -> Figure:
    """Compares the effort of several methods. Each has a pair (minimum, effort) for each instance.

    The minimum is the length of a shortest solution. The effort is None if the method did not finish.

    Each method's line joins the geometric means at the minima where it finished every instance. With fewer than three
    different minima, the line joins the method's efforts in increasing order instead, as in a cactus plot.
    """
    figure, axes = _axes(title)
    by_minimum = len({minimum for points in series.values() for minimum, _ in points}) >= 3
    lines = []
    for number, points in enumerate(series.values()):
        finished = [(float(minimum), effort) for minimum, effort in points if effort is not None]
        minima = [minimum for minimum, _ in finished]
        efforts = [effort for _, effort in finished]
        if by_minimum:
            complete = sorted(set(minima) - {float(minimum) for minimum, effort in points if effort is None})
            means = [geometric_mean(effort for minimum, effort in finished if minimum == x) for x in complete]
            lines += axes.plot(complete, means, **_line_style(number))
            axes.plot(minima, efforts, ".", color=lines[-1].get_color(), alpha=0.25, markersize=4)
        else:
            lines += axes.plot(range(1, len(efforts) + 1), sorted(efforts), **_line_style(number))
    axes.set(xlabel="length of a shortest solution" if by_minimum else "instances solved, easiest first", yscale="log")
    axes.set_ylabel(plain(f"{y_label} (geometric mean)" if by_minimum else y_label), parse_math=False)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(alpha=0.25)
    _add_legend(axes, lines, series)
    return figure


def grading_chart(groups: Mapping[str, Sequence[Mapping[str, Any]]]) -> Figure:
    """The success rate and the first illegal move against size. Each group has a summary record for each size."""
    figure = Figure((10, 4.5), layout="constrained")
    success, error = figure.subplots(1, 2, sharex=True)
    sizes = sorted({record["size"] for records in groups.values() for record in records}, key=natural_order)
    are_numbers = all(isinstance(size, int | float) for size in sizes)
    lines = []
    for number, records in enumerate(groups.values()):
        xs = [record["size"] if are_numbers else sizes.index(record["size"]) for record in records]
        rates = [record["success_rate"] for record in records]
        below = [rate - record["success_low"] for rate, record in zip(rates, records, strict=True)]
        above = [record["success_high"] - rate for rate, record in zip(rates, records, strict=True)]
        lines.append(success.errorbar(xs, rates, [below, above], capsize=3, elinewidth=0.7, **_line_style(number)))
        error.plot(xs, [record["mean_first_error"] or nan for record in records], **_line_style(number))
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


def _line_style(number: int) -> dict[str, str]:
    """Lines differ in marker as well as colour, so that they can be told apart in print."""
    colours = [colour for name, colour in PALETTE.items() if name != "yellow"]  # yellow is too faint on white
    return {"color": colours[number % len(colours)], "marker": _MARKERS[number % len(_MARKERS)]}


def _add_legend(axes: Any, lines: Sequence[Any], names: Collection[str]) -> None:
    if 1 < len(names) <= _MOST_IN_LEGEND:
        for text in axes.legend(lines, map(plain, names), fontsize="small").get_texts():
            text.set_parse_math(False)
