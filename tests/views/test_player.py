"""The player in a real browser: watching, the game's texts, and legibility."""

import pytest
from browsing import IS_FIREFOX, PHONE, drawn, enter_game, follow_hints, made, pegs, pieces, progress, tap

import puzzlekit as pk
from puzzlekit.puzzles import Hanoi, Rings

from helpers import SMALL, Arcs, Marked, Tolls, small
from pictured import Chinese, Ferry, Free, Long, Twins, Walk

pytestmark = [pytest.mark.browser, pytest.mark.usefixtures("small_table")]
TEXTS = """() => [...document.querySelectorAll(".frame g:has(> text)")].filter(g => g.textContent).map(g => {
    const [body, text] = g.children, [shape, letters] = [body, text].map(part => part.getBoundingClientRect());
    const pixels = parseFloat(text.style.fontSize) * text.getScreenCTM().a;
    const { left, right, width } = letters;
    return { shown: width > 0, pixels, fits: width <= shape.width + 1, left, right };
})"""


def states_of(puzzle, moves):
    states = [puzzle.start]
    for move in moves:
        states.append(dict(puzzle.successors(states[-1]))[move])
    return states


@pytest.mark.long
def test_disks_rest_at_the_right_height_after_each_step_both_ways(visit):
    page, states = visit(puzzle := Hanoi(4)), states_of(puzzle, pk.solve(puzzle).moves)
    for key, expected in ("ArrowRight", [*states[1:], states[-1]]), ("ArrowLeft", [*states[-2::-1], states[0]]):
        for state in expected:
            page.keyboard.press(key)
            assert pegs(page) == state


@pytest.mark.long
@pytest.mark.parametrize("line", SMALL)
def test_every_family_shows_what_it_draws(visit, line):
    puzzle = small(line)
    page, states = visit(puzzle, moves=(moves := list(pk.solve(puzzle).moves))), states_of(puzzle, moves)
    for state in states[:4]:
        assert pieces(page) == drawn(puzzle, state)
        page.keyboard.press("ArrowRight")
    page.keyboard.press("End")
    assert pieces(page) == drawn(puzzle, states[-1])
    assert "solved" in page.inner_text("#caption")


@pytest.mark.long
def test_a_disk_lifts_travels_and_lands_in_800_milliseconds(visit):
    page = visit(Hanoi(3), {"reduced_motion": "no-preference"})
    page.clock.install(time=0)
    page.clock.pause_at(1)
    (_, left, top), path = pieces(page)[0], []
    page.keyboard.press("Space")
    for _ in range(19):
        page.clock.run_for(40)
        path.append(pieces(page)[0][1:])
    right = path[-1][0]
    assert right > left
    assert all(y < -3.8 for x, y in path if left < x < right)  # clear of the pegs
    assert any(x == left and y < top for x, y in path)
    assert any(x == right and y < -0.5 for x, y in path)
    assert (pegs(page), page.inner_text("#count")) == (((3, 2), (), (1,)), "1 / 7")
    page.clock.run_for(80)
    assert page.inner_text("#count") == "2 / 7"


@pytest.mark.long
def test_the_controls(visit):
    page = visit(Hanoi(5))
    for control, count in ("#forward", 1), ("#forward", 2), ("#back", 1), ("#last", 31), ("#first", 0):
        page.click(control)
        assert page.inner_text("#count") == f"{count} / 31"
    page.fill("#scrubber", "16")
    assert (page.inner_text("#caption"), pegs(page)) == ("16. Move disk 5 from A to C", ((), (4, 3, 2, 1), (5,)))
    page.click("#play")
    assert page.inner_text("#play") == "Pause"
    page.keyboard.press("Space")  # once only, though the button has the focus
    paused = page.inner_text("#count")
    page.wait_for_timeout(900)
    assert (page.inner_text("#play"), page.inner_text("#count")) == ("Play", paused)
    page.select_option("#speed", "100")
    page.keyboard.press("Space")
    page.wait_for_selector("text=31 / 31")
    assert (page.inner_text("#play"), pegs(page)) == ("Play", ((), (), (5, 4, 3, 2, 1)))


def test_given_moves_stop_at_the_illegal_one_and_wasted_ones_are_marked(visit):
    page = visit(Hanoi(3), moves="A>B B>C A>B A>C A>C")
    assert page.locator("#marks .wasted").count() == 1
    assert page.is_hidden("#failure")
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#caption").endswith("(wasted)")
    page.keyboard.press("End")
    assert page.inner_text("#failure").startswith("Move 4 is illegal: disk 3 cannot go on the smaller disk 1")
    assert pegs(page) == ((3,), (2,), (1,))


@pytest.mark.long
def test_playing_it_yourself(visit):
    enter_game(page := visit(Hanoi(3)))
    assert "7 moves away" in page.inner_text("#caption")
    page.click("text=Move disk 1 from A to B")
    assert (pegs(page), progress(page)) == (((3, 2), (1,), ()), "The goal is 7 moves away. 1 move made. The best is 7.")
    page.click("#undo")
    page.locator("#sprites g", has_text="1").click()
    assert page.locator("#ghosts .landing").count() == 2
    page.locator("#ghosts .landing").last.click()
    for _ in range(6):
        page.click("#hint")
        page.click("button.hinted")
    assert "Solved in 7 moves" in page.inner_text("#caption")
    assert page.inner_text("#score") == "That is the best possible."
    page.click("#restart")
    assert pegs(page) == ((3, 2, 1), (), ())


def test_the_goal_and_the_variant_are_shown(visit):
    enter_game(page := visit(Hanoi(3, routes="cyclic", target="B")))
    assert page.title() == "Hanoi, n = 3, routes = cyclic"
    assert "only from A to B, from B to C and from C to A." in page.inner_text("#rules")
    assert page.inner_text("#goal-texts") == "peg B: disk 3, disk 2, disk 1 (bottom first)"
    boxes = {label: page.locator("#goal-stage g g", has_text=label).bounding_box() for label in "B123"}
    assert len({round(box["x"] + box["width"] / 2) for box in boxes.values()}) == 1


@pytest.mark.long
def test_a_goal_that_is_out_of_reach_is_still_shown(visit):
    enter_game(page := visit(small("sliding start=2,1/3,_")))
    assert (page.inner_text("#goal-texts"), page.locator("#goal-stage tspan").all_text_contents()[1:]) == (
        "1 2/3 _",
        ["2", "1", "3"],
    )


@pytest.mark.long
def test_on_a_desktop_a_tall_goal_leaves_the_controls_in_view(visit):
    enter_game(page := visit(Long()))
    goal, board, hint = (page.locator(part).bounding_box() for part in ("#goal", "#stage", "#hint"))
    assert goal["x"] >= board["x"] + board["width"]
    assert hint["y"] + hint["height"] <= page.viewport_size["height"]


@pytest.mark.long
def test_a_goal_that_must_scroll_opens_on_its_pieces(visit):
    enter_game(page := visit(Hanoi(3, pegs=9), PHONE))
    disk = page.locator("#goal-stage g g", has_text="3").bounding_box()
    assert page.locator("#goal-stage").bounding_box()["width"] > 360
    assert 0 <= disk["x"] <= 360 - disk["width"]


@pytest.mark.long
def test_buttons_name_the_reading_that_they_mean(visit):
    enter_game(page := visit(small("sliding start=1,2/_,3"), PHONE))
    assert page.locator("#options button[aria-disabled=false]").all_inner_texts() == ["blank up", "blank right"]
    tap(page, "3")
    assert made(page) == ["blank right"]


def test_the_cost_spent_stands_beside_the_best(visit):
    enter_game(page := visit(Walk(), moves=["walk"] * 3))
    assert "costing 0.3," in page.inner_text("#summary")
    page.click("text=fly")
    assert progress(page) == "\u2713 Solved in 1 move, costing 5 km. The best is 0.3 km."
    page.click("#undo")
    assert progress(page) == "Reaching the goal costs another 0.3 km. 0 moves made, costing 0 km. The best is 0.3 km."
    for _ in range(3):
        page.click("#options >> text=walk")
    assert progress(page) == "\u2713 Solved in 3 moves, costing 0.3 km. That is the best possible."


@pytest.mark.long
def test_a_cost_that_rounds_to_the_best_is_not_called_the_best(visit):
    enter_game(page := visit(Tolls((("S", "A", 1), ("A", "G", 1e17), ("S", "G", 1e17)))))
    page.click("text=S>A")
    page.click("text=A>G")
    assert page.inner_text("#score").endswith("The best is a little less.")


@pytest.mark.long
def test_hints_do_not_circle_among_free_moves(visit):
    enter_game(page := visit(Free()))
    page.click("text=to b")
    for _ in range(2):
        page.click("#hint")
        page.click("button.hinted")
    assert made(page) == ["to b", "to a", "finish"]


def assert_legible(page, scrolls=False):
    texts = page.evaluate(TEXTS)
    assert all(text["shown"] and text["pixels"] >= 11 and text["fits"] for text in texts), texts
    assert page.is_visible("#zoom") == scrolls
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]


@pytest.mark.parametrize("family", [Long, *(pytest.param(f, marks=pytest.mark.long) for f in (Chinese, Twins))])
def test_long_labels_are_legible_and_distinct_on_a_phone(visit, family):
    enter_game(page := visit(family(), PHONE))
    assert_legible(page)
    labels = [label for label, *_ in pieces(page)]
    assert len(set(labels)) == len(labels) == 6


@pytest.mark.long
@pytest.mark.parametrize("line", SMALL)
def test_every_family_is_legible_on_a_phone_and_its_hints_solve_it(visit, line):
    enter_game(page := visit(small(line), PHONE))
    assert_legible(page)
    follow_hints(page)
    assert page.inner_text("#score") == "That is the best possible."


@pytest.mark.long
def test_cells_are_legible_under_their_index_and_every_move_is_in_the_open(visit):
    enter_game(page := visit(Ferry(), PHONE))
    assert_legible(page)
    assert [label for label, *_ in pieces(page)] == [*"01234567", *["on the left bank"] * 8]
    assert page.evaluate("byId('options').scrollHeight == byId('options').clientHeight")


@pytest.mark.long
def test_a_picture_too_wide_to_read_scrolls_or_drops_its_labels(visit):
    page = visit(Hanoi(10, pegs=6), PHONE, solver="frame-stewart")
    assert_legible(page, scrolls=True)
    page.click("#zoom")
    assert page.locator("#stage").bounding_box()["width"] <= 360
    assert all(text["pixels"] >= 11 for text in page.evaluate(TEXTS) if text["shown"])


@pytest.mark.long
def test_space_works_the_focused_control_and_back_leaves_the_scrubber_true(visit):
    page = visit(Hanoi(3))
    page.focus("#forward")
    page.keyboard.press("Space")
    assert (page.inner_text("#count"), page.inner_text("#play")) == ("1 / 7", "Play")
    page.fill("#scrubber", "5")
    if IS_FIREFOX:  # Playwright waits in vain for a page that Firefox restores from its cache
        page.reload()
    else:
        page.goto("about:blank")
        page.go_back()
    assert (page.inner_text("#count"), page.input_value("#scrubber")) == ("5 / 7", "5")


@pytest.mark.long
def test_dead_ends_and_costs_in_the_game(visit):
    enter_game(page := visit(Arcs((("S", "A"), ("S", "G")))))
    page.click("text=S>A")
    assert "cannot be reached" in page.inner_text("#caption")
    page.click("#hint")
    assert (page.inner_text("#tip"), page.inner_text(".hinted")) == ("Hint: undo your last move.", "Undo")
    enter_game(page := visit(Tolls((("S", "G", 9), ("S", "A", 1), ("A", "G", 2)))))
    page.click("#hint")
    assert page.inner_text("button.hinted") == "S>A costs 1"


@pytest.mark.long
def test_sixteen_disks_fit_in_two_megabytes_and_play_through(visit, tmp_path):
    page = visit(puzzle := Hanoi(16))
    assert (tmp_path / "page.html").stat().st_size < 2_000_000
    page.fill("#scrubber", "40000")
    assert pegs(page) == puzzle.state_after(40000)
    page.fill("#scrubber", "65000")
    page.select_option("#speed", "1000")
    page.click("#play")
    page.wait_for_selector("text=65,535 / 65,535")
    assert pegs(page) == puzzle.goal


@pytest.mark.long
def test_a_range_keeps_its_numbers(visit):
    page = visit(puzzle := Hanoi(18), first=1001, last=1010)
    assert (page.inner_text("#caption"), pegs(page)) == ("After move 1,000", puzzle.state_after(1000))


def test_labels_stay_text(visit):
    page = visit(Marked())
    assert set(Marked.ITEMS) <= {label for label, *_ in pieces(page)}
    page.keyboard.press("ArrowRight")
    enter_game(page)
    assert page.locator("img, b").count() == 0
    assert Marked.ITEMS[-1] in page.inner_text("#options")


def test_a_dark_phone(visit):
    page = visit(Rings(9), {"viewport": {"width": 320, "height": 568}, "color_scheme": "dark"})
    for _ in "watching", "playing":
        assert page.evaluate("document.documentElement.scrollWidth") <= 320
        assert all(box["height"] >= 44 for b in page.locator("button").all() if (box := b.bounding_box()))
        page.click("#mode")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 23, 29)"


@pytest.mark.long
def test_a_notebook_shows_the_same_player(browser):
    page = browser.new_page()
    page.set_content(pk.show(Hanoi(2))._repr_html_() + pk.show(Hanoi(3))._repr_html_())
    one, other = (page.frame_locator("iframe").nth(k) for k in range(2))
    other.locator("#last").click()
    assert (one.locator("#count").inner_text(), other.locator("#count").inner_text()) == ("0 / 3", "7 / 7")
    page.close()
