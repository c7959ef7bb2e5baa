"""Pictures, the terminal, plots and exports."""

import io
import json
import re
import subprocess
import sys
from math import dist
from xml.etree import ElementTree

import networkx as nx
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from PIL import Image
from pyperplan import planner, search

import puzzlekit as pk
from puzzlekit.model.task import Task
from puzzlekit.puzzles import Hanoi, Pddl, Rings
from puzzlekit.support.labels import distinct_labels
from puzzlekit.views.description.rules import rules_in_words
from puzzlekit.views.film import title_of
from puzzlekit.views.frames import Frames
from puzzlekit.views.pictures.graph_layout import layout

from helpers import SMALL, Arcs, Endless, Marked, Tolls, at_least, reference, rules_of, small
from pictured import Chinese, Ferry, Grid, Long, Twins
from strategies import WHOLE_COSTS, hanois, puzzles, rule_puzzles, with_costs


def texts_in(file):
    return [element.text for element in ElementTree.parse(file).iter("{http://www.w3.org/2000/svg}text")]


def test_a_sheet_has_every_step_and_keeps_text_as_text(tmp_path):
    pk.show(Hanoi(2), output=(file := tmp_path / "x.svg"))
    assert [text for text in texts_in(file) if len(text) > 1] == [
        "Start",
        *(f"{k}. {move}" for k, move in enumerate(pk.solve(Hanoi(2)).moves, 1)),
    ]
    pk.show(Marked(), output=file)
    assert all(item in " ".join(texts_in(file)) for item in Marked.ITEMS)
    pk.show(Hanoi(8), output=file)
    captions = [text for text in texts_in(file) if "Move" in text]
    assert (len(captions), captions[-1][:4]) == (35, "255.")


def test_png_and_gif_files_are_valid_images(tmp_path):
    with Image.open(pk.show(Hanoi(2), output=tmp_path / "x.png").file) as image:
        assert {(230, 159, 0), (86, 180, 233)} <= {colour for _, colour in image.getcolors(1 << 20)}
    with Image.open(pk.show(Hanoi(2), output=tmp_path / "x.gif").file) as image:
        durations = [image.seek(frame) or image.info["duration"] for frame in range(image.n_frames)]
    assert len(durations) > 30
    assert sum(durations) == 4 * 800 + 2000


@pytest.mark.parametrize("line", SMALL)
def test_each_family_draws_different_states_differently(line):
    puzzle = small(line)
    states = list(reference(puzzle)[0])[:300]
    assert len({frozenset(puzzle.draw(state)) for state in states}) == len(states)
    assert pk.show(puzzle, terminal=True, last=1).outcome == "solved"


def test_the_terminal_animates_only_on_a_terminal(cli, monkeypatch):
    printed = cli("show hanoi n=2 --terminal").out
    assert "\x1b" not in printed
    last = printed.split("3. Move disk 1 from B to C\n")[1].splitlines()
    assert re.findall(r"\[=*(\d)=*\]", "\n".join(last)) == ["1", "2"]
    assert all(line.index("[") > len(last[-3]) / 2 for line in last if "[" in line)

    class Screen(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr(sys, "stdout", screen := Screen())
    pk.show(Arcs((("S", "\x1b]0;x\a"), ("\x1b]0;x\a", "G"))), terminal=True, milliseconds=1)
    pk.show(Hanoi(2), terminal=True, milliseconds=80)
    assert "\x1b]" not in screen.getvalue()
    assert "\x1b[38;5;" in screen.getvalue()
    assert screen.getvalue().rpartition("\x1b[?25h")[2].startswith("3 moves, optimal by ")


def start_in_the_terminal(puzzle, capsys):
    pk.show(puzzle, terminal=True, last=0)
    return capsys.readouterr().out


def test_the_terminal_keeps_grids_and_whole_labels(capsys):
    assert "\n".join(start_in_the_terminal(Grid(), capsys).split()[1:4]) == Grid().format_state(Grid.start)
    assert re.findall(r"number (\d)", start_in_the_terminal(Long(), capsys)) == ["1", "2", "3"]
    assert re.findall(r"\d", start_in_the_terminal(Ferry(), capsys))[:8] == list("01234567")
    assert set("".join(Chinese.DISKS)) <= set(start_in_the_terminal(Chinese(), capsys))


@given(st.lists(st.tuples(st.sampled_from(["", "x" * 60]), st.text("a #1\n", max_size=4), st.integers(0, 60))))
def test_labels_are_never_alike(parts):
    labels = distinct_labels(head + middle + "y" * tail for head, middle, tail in parts)
    assert len({" ".join(label.split()) for label in labels}) == len(parts)


def test_indexes_are_left_out_where_only_the_cells_fit():
    class Crowd(Ferry):
        domains, start, goal = (Ferry.domains[0],) * 3000, Ferry.start * 375, Ferry.start * 375

    assert len(Frames(Crowd()).scene(Crowd.start)) == 3000


def test_a_cut_label_keeps_the_part_that_differs():
    labels = [shape.label for shape in Twins().draw(Twins().start) if shape.over]
    assert [re.search("red|blue", label)[0] for label in labels] == ["red", "blue", "blue"]


@pytest.mark.parametrize(
    ("line", "title", "rule"),
    [
        ("london", "London, n = 3", "At most, A holds 3, B holds 2, C holds 1."),
        ("jugs capacities=3+7 tap=false", "Jugs, capacities = 3+7, tap = false", "tap = false: they are only poured"),
        ("river n=3 kind=missionaries", "River, n = 3, kind = missionaries", "kind = missionaries: cannibals C may"),
    ],
)
def test_the_title_and_the_rules_name_the_variant(line, title, rule):
    assert title_of(puzzle := small(line)) == title
    assert any(sentence.startswith(rule) for sentence in rules_in_words(Task.of(puzzle)))


@pytest.mark.parametrize(
    ("off", "on", "words"),
    [
        ("rings n=3", "rings n=3 double=true", "together"),
        ("blocks n=3", "blocks n=3 table=true", "room for every block"),
        ("blocks n=3 table=true", "blocks n=3", "the only places"),
        ("hanoi n=3", "hanoi n=3 routes=cyclic", "from C to A"),
    ],
)
def test_a_rule_is_given_only_where_it_holds(off, on, words):
    assert [words in " ".join(rules_in_words(Task.of(small(line)))) for line in (off, on)] == [False, True]


def test_a_class_with_no_docstring_has_only_the_rules_that_it_inherits():
    assert rules_in_words(Task.of(Grid())) == []
    assert rules_in_words(Task.of(type("Plain", (Hanoi,), {})(2))) == rules_in_words(Task.of(Hanoi(2)))


def placed(puzzle):
    graph = nx.convert_node_labels_to_integers(pk.graph(puzzle).to_undirected(), label_attribute="state")
    return graph, layout(graph)


@pytest.mark.parametrize("puzzle", [Hanoi(1), Hanoi(5), Hanoi(4, start="BCAB"), Hanoi(3, routes="cyclic")])
def test_three_pegs_make_the_sierpinski_triangle(puzzle):
    graph, places = placed(puzzle)
    assert {round(dist(places[a], places[b]), 6) for a, b in graph.edges} == {1}
    corners = [places[node] for node in graph if graph.degree[node] == 2]
    assert {round(dist(corners[k], corners[k - 1]), 6) for k in range(3)} == {2**puzzle.n - 1}
    assert len({tuple(place.round(3)) for place in places}) == 3**puzzle.n


def test_rings_make_a_path_and_other_graphs_keep_their_states_apart():
    graph, places = placed(Rings(6))
    assert {dist(places[a], places[b]) for a, b in graph.edges} == {1}
    for _, places in placed(Rings(6)), placed(Hanoi(3, 4)), placed(small("london")):
        assert len({tuple(place.round(2)) for place in places}) == len(places)


def test_graph_pictures_and_plots_are_written(cli, tmp_path):
    file = tmp_path / "x.svg"
    assert cli("show hanoi n=3 --graph --json -o", file).json["file"] == str(file)
    marked = next(group for group in ElementTree.parse(file).iter() if group.get("id") == "path")
    assert marked[0].get("d").count("L") == 7
    for odd in Marked(), Arcs((), goal="S"), Arcs((("S", "A"),)):
        assert pk.show(odd, graph=True)._repr_html_().startswith("<img")
    assert cli("explore hanoi n=4 --plot", file).status == 0
    assert "81 states, radius 15" in file.read_text()


def test_without_matplotlib_the_message_says_what_to_install(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    for line in "show hanoi n=2 --graph -o", "show hanoi n=2 -o", "explore hanoi n=2 --plot":
        outcome = cli(line, tmp_path / "x.png")
        assert outcome.status == 2
        assert "pip install matplotlib" in outcome.err
    assert cli("show hanoi n=2 -o", tmp_path / "x.svg").status == 0


def test_without_an_output_the_browser_opens(cli, monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("webbrowser.open", (opened := []).append)
    outcome = cli("show hanoi n=2")
    assert opened == [next(tmp_path.glob("*/view.html")).as_uri()]
    assert "No browser was found" in outcome.err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("show hanoi n=64 -o x.html", "--first 1 --last 1000"),
        ("show hanoi n=12 -o x.gif", "up to 600 moves"),
        ("show hanoi n=3 --first 9 -o x.html", "no move 9"),
        ("show hanoi n=3 --first 4 --last 1 -o x.html", "must not come before"),
        ("show hanoi n=3 -o x.txt", "End its name in"),
        ("show hanoi n=3 -o nowhere/x.html", "Cannot write"),
        ("show hanoi n=30 --graph -o x.png", "up to 100,000 states"),
        ("export hanoi n=30 -o x.dot", "up to 500,000 states"),
    ],
)
def test_a_bad_request_for_a_view_is_refused(cli, tmp_path, monkeypatch, line, message):
    monkeypatch.chdir(tmp_path)
    outcome = cli(line)
    assert (outcome.status, message in outcome.err, list(tmp_path.iterdir())) == (2, True, [])


@pytest.mark.parametrize(
    "drawing",
    [None, "text", [(1, 2, 3)], [pk.Shape([], 0, 0)], [pk.Shape(1, "a", 0)], [pk.Shape(1, 0, 0, colour='"><b')]],
)
def test_a_faulty_drawing_is_named(drawing):
    with pytest.raises(pk.PuzzleError, match=r"Odd\.draw gave"):
        pk.show(type("Odd", (Arcs,), {"draw": lambda self, state: drawing})((("S", "G"),)))


def test_no_solution_still_gives_a_page(cli, tmp_path):
    assert cli("show sliding start=2,1,3/4,5,_ -o", tmp_path / "x.html").status == 1
    assert "The parity is wrong" in (tmp_path / "x.html").read_text()
    assert pk.show(Endless(), max_seconds=0.2).outcome == "unknown"


READERS = {
    "graphml": nx.read_graphml,
    "gexf": nx.read_gexf,
    "json": lambda file: nx.node_link_graph(json.loads(file.read_text()), edges="edges"),
}


@pytest.mark.parametrize("suffix", READERS)
@pytest.mark.parametrize("puzzle", [Hanoi(2, routes="cyclic"), Marked(), Tolls((("S", "G", 1.5), ("S", "A", 1)))])
def test_exported_graphs_read_back(suffix, puzzle, tmp_path):
    pk.export(puzzle, output=(file := tmp_path / f"x.{suffix}"))
    read, (graph, _) = READERS[suffix](file), reference(puzzle)
    names = dict(read.nodes(data="label"))
    expected = {(*map(puzzle.format_state, ends), puzzle.format_move(move)) for *ends, move in graph.edges(data="move")}
    assert {(names[a], names[b], move) for a, b, move in read.edges(data="move")} == expected
    assert next(iter(read.nodes.values()))["distance"] == pk.distance(puzzle).distance


def test_dot_keeps_text_as_text(tmp_path):
    pk.export(Marked(), output=(file := tmp_path / "x.dot"))
    labels = re.findall(r'^  \d+ \[label="((?:[^"\\]|\\.)*)", depth', file.read_text(), re.MULTILINE)
    assert len(labels) == 60
    assert re.sub(r"\\(.)", r"\1", labels[0]).replace("&amp;", "&") == Marked().format_state(Marked().start)


def second_opinion(puzzle, folder):
    """The verdict on pyperplan's shortest plan; None if it finds none."""
    task = pk.export(puzzle, output=folder / "x.pddl")
    plan = planner.search_plan(task.file, task.problem, search.breadth_first_search, None)
    return None if plan is None else pk.verify(puzzle, "\n".join(step.name for step in plan) if plan else []).verdict


@pytest.mark.long
@pytest.mark.parametrize("line", [line for line in SMALL if "table" not in line])
def test_a_planner_agrees_on_each_family(line, tmp_path):
    assert second_opinion(small(line), tmp_path) == "optimal"


@settings(max_examples=15)
@given(puzzle=puzzles)
def test_a_planner_agrees_on_generated_puzzles(puzzle, tmp_path_factory):
    graph, to_goal = reference(puzzle)
    if len(graph) < 200:
        assert second_opinion(puzzle, tmp_path_factory.mktemp("plan")) == ("optimal" if to_goal else None)


@at_least(8)
@settings(max_examples=12)
@given(puzzle=with_costs(rule_puzzles(most_variables=4) | hanois(), WHOLE_COSTS))
def test_an_exported_task_has_the_costs_of_the_rules(puzzle, tmp_path_factory):
    task = pk.export(puzzle, output=tmp_path_factory.mktemp("plan") / "x.pddl")
    assert not any("lists every state" in note for note in task.notes)
    assume(rules_of(puzzle).has_costs and puzzle.start in (to_goal := reference(puzzle)[1]))
    assume(not puzzle.is_goal(puzzle.start))
    exported = Pddl(task.file, task.problem)
    plan = pk.solve(exported, engine="python")
    assert plan.distance == to_goal[puzzle.start]
    assert pk.verify(puzzle, "\n".join(map(exported.format_move, plan.moves))).verdict == "optimal"


def test_a_plan_file_comes_back_and_is_checked_step_by_step(cli, tmp_path):
    task = cli("export hanoi n=3 --json -o", tmp_path / "x.pddl").json
    subprocess.run([sys.executable, "-m", "pyperplan", task["file"], task["problem"]], check=True, capture_output=True)
    steps = (plan := tmp_path / "x-problem.pddl.soln").read_text().splitlines()
    for lines, verdict, error in [
        ([*map(str.upper, steps), "; cost = 7 (unit cost)"], "optimal", None),
        ([steps[0], *steps[2:]], "illegal", 3),
        ([*steps[:2], "(fly away)", *steps[2:]], "malformed", 3),
        (["(pk-set-v99-x-1-n0)"], "illegal", 1),
    ]:
        plan.write_text("\n".join(lines))
        found = cli("verify hanoi n=3 --json --moves", plan).json
        assert (found["verdict"], found["first_error"]) == (verdict, error)
