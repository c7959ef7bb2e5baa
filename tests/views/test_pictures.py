"""Letters that DejaVu lacks, and the labels of state graphs."""

import io
from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.offsetbox import AnnotationBbox
from PIL import Image

import puzzlekit as pk
from puzzlekit.support.text import plain
from puzzlekit.views.pictures import figures, fonts, lettering
from puzzlekit.views.pictures.figure_text import MONO
from puzzlekit.views.pictures.graph_picture import graph_picture
from puzzlekit.views.pictures.missing_letters import collecting_missing_letters, missing_font_note

from helpers import Arcs, made, small
from pictured import Chinese, Grid, Long

BLACK = 0, 0, 0
needs_fonts = pytest.mark.skipif(
    not all(fonts.font_for(letter, mono=False) for letter in "狼🐺🍀"), reason="needs fonts for Chinese and emoji"
)


class Garden(Grid):
    def format_state(self, state):
        return super().format_state(state).replace(".", "🍀").replace("@", "狼")


@pytest.fixture
def no_system_fonts(monkeypatch):
    def forget():
        for cached in fonts.font_for, lettering._block:
            cached.cache_clear()

    monkeypatch.setattr(fonts, "system_fonts", list)
    forget()
    yield
    forget()


def painted(text, mono=False):
    return lettering.lettered(text, 20, BLACK, mono)


def has_green(image):
    red, green, blue = np.asarray(image.convert("RGB"), int).transpose(2, 0, 1)
    return bool(((green > red + 40) & (green > blue + 80)).any())


def drawn_graph(puzzle):
    figure = graph_picture(puzzle, pk.graph(puzzle), (), "")
    return figure, [text for text in figure.axes[0].texts if text.get_gid() == "label"]


def test_letters_that_no_font_has_stay_distinct_and_get_a_note(no_system_fonts):
    with collecting_missing_letters() as missing:
        assert len({painted(letter).tobytes() for letter in "左中右🧱📦"}) == 5
    assert missing == set("左中右🧱📦")
    assert "U+4E2D" in missing_font_note(missing)
    assert "fonts-noto-cjk" in missing_font_note(missing)


@pytest.mark.parametrize(("name", "graph"), [("x.png", False), ("x.gif", False), ("x.svg", True), ("x.pdf", True)])
def test_each_kind_of_picture_reports_missing_letters(no_system_fonts, tmp_path, name, graph):
    puzzle = Arcs((("S", "狼"), ("狼", "G")))
    view = pk.show(puzzle, output=tmp_path / name, graph=graph, milliseconds=40, engine="python")
    assert view.notes[1:] == (missing_font_note({"狼"}),)


def test_letters_that_dejavu_has_need_no_note(no_system_fonts):
    with collecting_missing_letters() as missing:
        painted("█☺□ é→\nλ", mono=True)
    assert missing_font_note(missing) is None


@needs_fonts
def test_one_label_may_mix_latin_chinese_and_emoji():
    with collecting_missing_letters() as missing:
        assert has_green(painted("clover 草 🍀"))
    assert not missing
    assert painted(plain("🧑\u200d🌾")).width == painted("🍀").width


@needs_fonts
@pytest.mark.parametrize("name", ["x.png", "x.gif"])
def test_emoji_keep_their_colours(tmp_path, name):
    with Image.open(pk.show(Garden(), output=tmp_path / name, last=0, engine="python").file) as image:
        assert has_green(image)


@needs_fonts
def test_a_chart_has_emoji_in_its_legend():
    chart = figures.growth_chart({"🍀": {1: 1, 2: 2}, "狼": {1: 2, 2: 3}}, "title", "x", "y")
    assert has_green(Image.open(io.BytesIO(figures.rendered(chart, ".png"))))
    assert len(chart.findobj(AnnotationBbox)) == 2


def test_wide_letters_take_exactly_two_columns():
    assert len({painted(line, mono=True).width for line in ("|....|", "|狼..|", "|🧱🙂|", "|█·☺□|")}) == 1


def test_a_state_of_several_lines_is_a_grid_in_the_graph():
    _, labels = drawn_graph(Grid())
    assert Grid().format_state(Grid.start) in [label.get_text() for label in labels]
    assert {tuple(label.get_fontfamily()) for label in labels} == {(MONO,)}


def star(leaves):
    return made(0, lambda hub: [(leaf, leaf) for leaf in range(1, leaves)] * (hub == 0), format_state="leaf {}".format)


@pytest.mark.parametrize("puzzle", [small("river n=3"), small("london"), Long(), Chinese(), Garden(), star(60)])
def test_every_state_has_a_label_that_overlaps_no_other(puzzle):
    figure, labels = drawn_graph(puzzle)
    figures.paint_other_letters(figure)
    renderer = FigureCanvasAgg(figure).get_renderer()
    boxes = [label.get_window_extent(renderer) for label in labels]
    assert len(boxes) == len(pk.graph(puzzle))
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_a_label_that_is_left_out_gets_a_note_in_the_picture():
    puzzle = made(0, lambda state: [("on", 1)], format_state=lambda state: "#\n" * (2 + 100 * state))
    figure, labels = drawn_graph(puzzle)
    assert len(labels) == 1
    assert any("labels of 1 of the 2 states" in text.get_text() for text in figure.axes[0].texts)
