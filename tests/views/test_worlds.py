"""Puzzles with too many states to list: the page applies their rules, or holds the states near a solution."""

import base64
import json
import re
import zlib
from random import Random

import attrs
import pytest
from browsing import PHONE, drawn, enter_game, follow_hints, made, pegs, pieces, progress, tap, tip
from hypothesis import given
from hypothesis import strategies as st

import puzzlekit as pk
from puzzlekit.puzzles import Hanoi, Lightsout, Rings
from puzzlekit.rules.rule_set import holds
from puzzlekit.views.player import distance_tree, game, listing
from puzzlekit.views.player.conditions import Examples
from puzzlekit.views.player.coordinates import coordinates_for
from puzzlekit.views.player.options import MoveLabels
from puzzlekit.views.player.text_cells import TextCells

from helpers import SMALL, finite, reference, rules_of, small
from helpers import made as made_puzzle
from pictured import Pegs, Sokoban, ThreeBoxes, Tiles
from strategies import rod_puzzles, rule_puzzles, with_costs

WITH_RULES = [line for line in SMALL if not line.startswith("river n=4")]  # which is slow to trace
PLAY = "label => game.take(game.options.find(option => option.label === label))"
LABELS = "game.options.map(option => option.label)"


@pytest.fixture
def unlisted(monkeypatch):
    """Every puzzle then counts as too large to list."""
    monkeypatch.setattr(game, "graph_within", lambda *_: None)


def game_in(file):
    data = json.loads(re.search(r'json">(.*?)</script>', file.read_text("utf-8"), re.DOTALL)[1])
    return data["game"] and json.loads(zlib.decompress(base64.b64decode(data["game"])))


def test_the_distance_tree_agrees_with_networkx(monkeypatch):
    compared = []

    @given(st.one_of(rule_puzzles(), rod_puzzles(), with_costs(rule_puzzles())), st.sampled_from([5, 20, 10_000]))
    def compare(puzzle, most):
        monkeypatch.setattr(distance_tree, "_MOST_CODES", most)
        rules = rules_of(puzzle)
        tree = distance_tree.distance_tree(rules, lambda: None)
        codes, distances = list(tree.goals), [0] * len(tree.goals)
        for parent, step in zip(tree.parents, tree.step_numbers, strict=True):
            codes.append(tree.steps[step].fire(codes[parent]))
            distances.append(distances[parent] + tree.steps[step].cost)
        table = dict(zip(codes, distances, strict=True))
        graph, expected = reference(puzzle)
        for state in graph:
            if rules.goals is not None and (tree.is_complete or rules.encode(state) in table):
                assert table.get(rules.encode(state)) == expected.get(state)
                compared.append(tree.is_complete)

    compare()
    assert min(compared.count(True), compared.count(False)) > 5


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 3), min_size=1, max_size=30, unique=True), st.integers(1, 2**30 - 1))
def test_learned_guards_hold_in_exactly_the_wanted_examples(codes, chosen):
    examples = Examples(codes)
    wanted = chosen & examples.all or 1
    guards = examples.guards_for(wanted, examples.all & ~wanted)
    found = [any(holds(guard, code) for guard in guards or ()) for code in codes]
    assert guards is None or found == [bool(wanted >> number & 1) for number in range(len(codes))]
    assert guards is not None or wanted.bit_count() > 1


def test_coordinates_are_those_that_the_moves_use():
    board = {(row, 2 * column): "." for row in range(3) for column in range(3)}
    corner, middle = {(0, 0), (0, 2)}, {(1, 2), (2, 2), (2, 4)}

    def coordinates(first, second):
        return coordinates_for(board.items(), [(first, corner), (second, middle)])

    assert coordinates("a3-b3", "b2-c1")[:2] == ({0: "3", 1: "2", 2: "1"}, {0: "a", 2: "b", 4: "c"})
    assert coordinates("(0, 0) (0, 1)", "(1, 1) (2, 2)").columns == {0: "0", 2: "1", 4: "2"}
    assert coordinates("1 to 2", "5 to 9").captions[2, 2] == "8"
    assert coordinates("70 to 80", "9 to 11") == ({}, {}, {})


def board_of(page):
    """The letters of a text board, without its spaces and coordinates."""
    script = "[...stage.scene].map(number => sprites[number]).sort((a, b) => a.y - b.y || a.x - b.x).map(s => s.label)"
    return "".join(page.evaluate(script))


def assert_walk_agrees(page, puzzle, distances, steps):
    """On a random walk the page has the puzzle's own moves and picture. Returns how often it gave the distance."""
    random, labels, state, known = Random(1), MoveLabels(puzzle), puzzle.start, 0
    for _ in range(steps):
        successors = {labels.of(move): after for move, after in puzzle.successors(state)}
        assert sorted(page.evaluate(LABELS)) == sorted(successors)
        if type(puzzle).draw is pk.Puzzle.draw:
            assert board_of(page) == "".join(puzzle.format_state(state).split())
        else:
            assert pieces(page) == drawn(puzzle, state)
        caption = page.inner_text("#caption")
        assert ("Solved" in caption) == puzzle.is_goal(state)
        if found := re.fullmatch(r"The goal (?:is (\d+) moves? away|cannot be reached from here).", caption):
            assert (found[1] and int(found[1])) == distances(state)
        known += bool(found) or "Solved" in caption
        if not successors:
            return steps
        page.evaluate(PLAY, label := random.choice(sorted(successors)))
        state = successors[label]
    return known


@pytest.mark.browser
@pytest.mark.parametrize(
    "puzzle",
    ["hanoi n=4", *(pytest.param(p, marks=pytest.mark.long) for p in [*WITH_RULES, Sokoban(), Pegs(), Tiles()])],
    ids=lambda puzzle: puzzle if isinstance(puzzle, str) else type(puzzle).__name__,
)
def test_the_page_applies_the_rules_as_the_class_does(visit, unlisted, puzzle):
    puzzle = small(puzzle) if isinstance(puzzle, str) else puzzle
    enter_game(page := visit(puzzle))
    assert (page.evaluate("game.world instanceof RuleSetWorld"), page.notes) == (True, ())
    assert assert_walk_agrees(page, puzzle, reference(puzzle)[1].get, 8) > 0


@pytest.mark.long
@pytest.mark.browser
@pytest.mark.parametrize("puzzle", [small("sliding start=8,6,7/2,5,4/3,_,1"), ThreeBoxes()], ids=["tiles", "boxes"])
def test_the_standard_sizes_have_every_distance_in_a_small_page(visit, tmp_path, puzzle):
    enter_game(page := visit(puzzle))
    assert (tmp_path / "page.html").stat().st_size < 2_000_000
    assert assert_walk_agrees(page, puzzle, pk.distances(puzzle).distance, 25) == 25
    page.click("#restart")
    follow_hints(page)
    assert page.inner_text("#score") == "That is the best possible."


@pytest.mark.long
@pytest.mark.browser
@pytest.mark.parametrize("puzzle", [small("cube scramble=RUF'D"), Lightsout(5)], ids=["cube", "lights"])
def test_beyond_the_table_a_hint_leads_back_to_a_known_solution(visit, small_table, puzzle):
    enter_game(page := visit(puzzle))
    assert_walk_agrees(page, puzzle, lambda state: pk.distance(puzzle, start=state).distance, 6)
    assert page.inner_text("#caption") == "The distance to the goal is not known."
    page.click("#hint")
    assert tip(page).startswith("Hint, back to a known solution: ")
    follow_hints(page)
    assert re.fullmatch(r"\u2713 Solved in \d+ moves. The best is (4|15).", progress(page))


@pytest.mark.long
@pytest.mark.browser
def test_a_solution_that_is_not_proved_shortest_gives_only_a_bound(visit, small_table):
    enter_game(page := visit(Hanoi(9, pegs=4), PHONE, solver="frame-stewart"))
    assert (
        progress(page) == "The distance is not known, but it is at most 41 moves. 0 moves made. The best known is 41."
    )
    for label in "1", "B", "2", "B":
        tap(page, label)
    assert tip(page) == "Not allowed: disk 2 cannot go on the smaller disk 1 (peg B)."


@pytest.mark.long
@pytest.mark.browser
def test_a_picture_that_cannot_be_learned_gets_the_states_near_the_solution(visit, unlisted, monkeypatch):
    monkeypatch.setattr(listing, "_MOST_NEAR", 20)
    puzzle = finite([(0, 1)] * 14, range(14), lambda state, k: {k: 1 - state[k]}, goal=(1, 1) + (0,) * 12)
    type(puzzle).draw = lambda _, state: [pk.Shape("parity", 0, 0, label=sum(state) % 2)]
    enter_game(page := visit(puzzle))
    (note,) = page.notes
    assert note == page.inner_text("#note")
    assert "only in the 23 states nearest to a solution" in note
    assert "its picture could not be learned" in note
    page.evaluate(PLAY, "13")
    assert page.inner_text("#caption") == "The distance is not known, but it is at most 3 moves."
    page.evaluate(PLAY, "12")
    assert (made(page), "beyond the states" in tip(page)) == (["13"], True)
    follow_hints(page)
    assert progress(page) == "\u2713 Solved in 4 moves. The best is 2."


def test_the_terminal_and_the_page_say_why_it_cannot_be_played(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(game, "_STAGE_SECONDS", -1)
    outcome = cli("show hanoi n=5 -o", tmp_path / "x.html")
    assert "This page cannot be played, as preparing it takes longer than" in outcome.err
    assert "This page cannot be played" in (tmp_path / "x.html").read_text("utf-8")
    assert (outcome.status, game_in(tmp_path / "x.html")) == (0, None)


@pytest.mark.long
def test_rods_whose_goals_do_not_trace_get_the_goals_with_exchanged_piles(unlisted, tmp_path, monkeypatch):
    rules = attrs.evolve(rules_of(puzzle := small("ballsort n=2 height=3")), goals=None)
    monkeypatch.setattr(game, "rules_for_page", lambda _: rules)
    view = pk.show(puzzle, output=tmp_path / "x.html")
    assert view.notes[1].startswith("This page recognises 12 of the goal states")
    guide = game_in(tmp_path / "x.html")["world"]["guide"]
    assert not guide["isComplete"]
    assert not guide["hasAllGoals"]


@pytest.mark.browser
def test_a_teacher_can_hide_the_distance_and_the_hints(visit, tmp_path):
    page = visit(Hanoi(3), PHONE, hints=False, distance=False)
    page.wait_for_selector("#options button")
    for label in "1", "C":
        tap(page, label)
    assert (pegs(page), progress(page)) == (((3, 2), (), (1,)), "1. Move disk 1 from A to C 1 move made.")
    assert [page.is_visible(part) for part in ("#hint", "#mode", "#watching")] == [False] * 3
    assert "7" not in page.inner_text("body")
    assert (game_in(tmp_path / "page.html")["world"]["guide"], page.evaluate("data.steps")) == (None, [])


@pytest.mark.long
@pytest.mark.browser
@pytest.mark.parametrize("hidden", ["hints", "distance"])
def test_either_can_be_hidden_alone(visit, hidden):
    page = visit(small("cube n=2 faces=R scramble=R"), **{hidden: False})
    page.wait_for_selector("#options button")
    assert page.is_visible("#hint") == (hidden == "distance")
    assert page.inner_text("#caption") == ("The goal is 1 move away." if hidden == "hints" else "Start")


def test_only_the_player_can_hide_them(cli, tmp_path):
    assert "Write an .html file" in cli("show hanoi n=2 --no-hints -o", tmp_path / "x.svg").err
    assert "shows no moves" in cli("show hanoi n=2 --no-hints --last 1 -o", tmp_path / "x.html").err


def test_a_number_of_two_digits_is_one_cell():
    cells = TextCells([[" 1 12", "10  _"], ["12  1", " _ 10"]])
    assert cells.in_line(0, " 1 12") == [(0, 2, "1"), (3, 2, "12")]
    assert TextCells([["a曹曹", "abb"]]).in_line(1, "abb") == [(0, 2, "a"), (2, 2, "b"), (4, 2, "b")]


@pytest.mark.long
@pytest.mark.browser
def test_a_page_that_applies_rules_has_learned_the_reasons(visit, unlisted):
    enter_game(page := visit(puzzle := Rings(5), PHONE))
    tap(page, "4")
    (move,) = [move for move in puzzle.moves() if str(move) == "down 4"]
    assert tip(page) == f"Not allowed: {puzzle.why_illegal(puzzle.start, move)}."


@pytest.mark.long
def test_a_picture_that_is_special_when_all_are_lit_is_not_learned_wrongly(unlisted, tmp_path, monkeypatch):
    monkeypatch.setattr(listing, "_MOST_NEAR", 20)
    puzzle = finite([(0, 1)] * 24, range(24), lambda state, k: {k: 1 - state[k]}, goal=(1,) + (0,) * 23)
    type(puzzle).draw = lambda _, state: [pk.Shape(k, k, 0, colour=on + all(state)) for k, on in enumerate(state)]
    assert "its picture could not be learned" in pk.show(puzzle, output=tmp_path / "x.html").notes[1]


def test_states_far_from_the_solutions_picture_are_left_out(unlisted, without_lifting, tmp_path):
    def draw(n):
        return [pk.Shape("frog", n, 0)] if n < 4 else None

    puzzle = made_puzzle(0, lambda n: [("hop", n + 1), ("leap back", n - 1000)], goal=2, draw=draw)
    view = pk.show(puzzle, output=tmp_path / "x.html")
    assert "only in the 4 states nearest to a solution" in view.notes[1]
    assert "this test says so" in view.notes[1]
    assert "this test says so" not in (tmp_path / "x.html").read_text("utf-8")


@pytest.mark.long
def test_a_page_without_hints_needs_no_room_for_the_solution(cli, tmp_path, small_table):
    assert cli("show hanoi n=17 --no-hints -o", tmp_path / "x.html").status == 0
    assert game_in(tmp_path / "x.html")["world"]["rules"]
