"""The player in real Chromium. Set PUZZLEKIT_REQUIRE_BROWSER=1 to fail, not skip, where there is none."""

import os
import shutil

import pytest

import puzzlekit as pk
from puzzlekit.puzzles import Hanoi, Lightsout, Rings

from helpers import SMALL, Arcs, Marked, Tolls, small

pytestmark = pytest.mark.browser
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
PIECES = """() => [...document.querySelectorAll("#sprites g")].filter(g => g.textContent).map(g => {
    const place = g.transform.baseVal[0].matrix;
    return [g.textContent, place.e / ZOOM, place.f / ZOOM];
})"""


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not program:
        (pytest.fail if os.environ.get("PUZZLEKIT_REQUIRE_BROWSER") else pytest.skip)("Chromium is not on the PATH.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a puzzle's page. The test fails if the page logs anything, or asks for any other file."""
    complaints, pages = [], []

    def opened(puzzle, device=None, **options):
        pk.show(puzzle, output=(file := tmp_path / "page.html"), **options)
        pages.append(page := browser.new_page(**{"reduced_motion": "reduce"} | (device or {})))
        page.set_default_timeout(20_000)
        for event in "console", "pageerror", "dialog":
            page.on(event, lambda complaint: complaints.append(complaint))
        page.on("request", lambda request: request.url == file.as_uri() or complaints.append(request.url))
        page.goto(file.as_uri())
        return page

    yield opened
    for page in pages:
        page.close()
    assert not complaints


def pieces(page):
    return sorted((label, round(x, 2) + 0, round(y, 2) + 0) for label, x, y in page.evaluate(PIECES))


def drawn(puzzle, state):
    shapes = [shape for shape in puzzle.draw(state) if str(shape.label)]
    return [
        (str(s.label), pytest.approx(s.x, abs=0.011), pytest.approx(s.y, abs=0.011))
        for s in sorted(shapes, key=lambda s: (str(s.label), round(s.x, 2), round(s.y, 2)))
    ]


def pegs(page):
    """Hanoi's stacks, read off the picture alone."""
    found = pieces(page)
    names = {x: label for label, x, _ in found if label.isalpha()}
    disks = sorted((-y, names[x], int(label)) for label, x, y in found if label.isdigit())
    stacks = {name: [(disk, height) for height, peg, disk in disks if peg == name] for name in "ABC"}
    assert all(height == level + 0.5 for stack in stacks.values() for level, (_, height) in enumerate(stack))
    return tuple(tuple(disk for disk, _ in stack) for stack in stacks.values())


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


def enter_game(page):
    page.click("#mode")
    page.wait_for_selector("#options button")


def test_playing_it_yourself(visit):
    enter_game(page := visit(Hanoi(3)))
    assert "7 moves away" in page.inner_text("#caption")
    page.click("text=Move disk 1 from A to B")
    assert (pegs(page), page.inner_text("#caption")) == (((3, 2), (1,), ()), "1 move made. The goal is 7 moves away.")
    page.click("#undo")
    page.locator("#sprites g", has_text="1").click()
    assert page.locator("#ghosts g").count() == 2
    page.locator("#ghosts g").last.click()
    for _ in range(6):
        page.click("#hint")
        page.click("button.hinted")
    assert "Solved in 7 moves" in page.inner_text("#caption")
    page.click("#restart")
    assert pegs(page) == ((3, 2, 1), (), ())


def test_touching_a_light_presses_it(visit):
    enter_game(page := visit(puzzle := Lightsout(3)))
    page.locator("#sprites g").nth(1).click()
    assert pieces(page) == drawn(puzzle, dict(puzzle.successors(puzzle.start))[1, 2])


def test_dead_ends_and_costs_in_the_game(visit):
    enter_game(page := visit(Arcs((("S", "A"), ("S", "G")))))
    page.click("text=S>A")
    assert "cannot be reached" in page.inner_text("#caption")
    assert page.is_disabled("#hint")
    enter_game(page := visit(Tolls((("S", "G", 9), ("S", "A", 1), ("A", "G", 2)))))
    page.click("#hint")
    assert page.inner_text("button.hinted") == "S>A"


@pytest.mark.long
def test_sixteen_disks_fit_in_two_megabytes_and_play_through(visit, tmp_path):
    page = visit(puzzle := Hanoi(16))
    assert (tmp_path / "page.html").stat().st_size < 2_000_000
    assert page.is_hidden("#mode")
    page.fill("#scrubber", "40000")
    assert pegs(page) == puzzle.state_after(40000)
    page.fill("#scrubber", "65000")
    page.select_option("#speed", "1000")
    page.click("#play")
    page.wait_for_selector("text=65,535 / 65,535")
    assert pegs(page) == puzzle.goal


def test_a_range_keeps_its_numbers(visit):
    page = visit(puzzle := Hanoi(40), first=1001, last=1010)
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


def test_a_notebook_shows_the_same_player(browser):
    page = browser.new_page()
    page.set_content(pk.show(Hanoi(2))._repr_html_() + pk.show(Hanoi(3))._repr_html_())
    one, other = (page.frame_locator("iframe").nth(k) for k in range(2))
    other.locator("#last").click()
    assert (one.locator("#count").inner_text(), other.locator("#count").inner_text()) == ("0 / 3", "7 / 7")
    page.close()
