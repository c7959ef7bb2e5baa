"""The player plays the move that a gesture means, and no other."""

import pytest
from browsing import (
    PHONE,
    centre,
    choices,
    drag,
    drag_mouse,
    enter_game,
    made,
    pegs,
    pieces,
    press,
    spot,
    tap,
    tip,
    touch,
)

from puzzlekit.puzzles import Hanoi, Lightsout

from helpers import SMALL, small
from pictured import Blocks, Blocky, Grid, Lift, Pegs, Sokoban

pytestmark = pytest.mark.browser


def playing(visit, puzzle):
    enter_game(page := visit(small(puzzle) if isinstance(puzzle, str) else puzzle, PHONE))
    return page


def test_an_illegal_target_names_its_rule_and_keeps_the_disk_in_hand(visit):
    page = playing(visit, Hanoi(5))
    for label in "1", "C", "2", "C":
        tap(page, label)
    assert tip(page) == "Not allowed: disk 2 cannot go on the smaller disk 1 (peg C)."
    tap(page, "B")
    assert made(page) == ["Move disk 1 from A to C", "Move disk 2 from A to B"]
    drag(page, spot(page, "3"), spot(page, "1"))
    assert tip(page) == "Not allowed: disk 3 cannot go on the smaller disk 1 (peg C)."
    drag(page, spot(page, "5"), spot(page, "C"))
    assert tip(page) == "Not allowed: only a top piece can move, and disk 5 is under disk 3."
    drag(page, spot(page, "1"), spot(page, "B"))
    assert pegs(page) == ((5, 4, 3), (2, 1), ())


@pytest.mark.long
@pytest.mark.parametrize(
    ("line", "touches", "reason"),
    [
        ("london start=GR/-/B goal=BGR/-/-", "RB", "peg C is full"),
        ("hanoi n=3 routes=cyclic", "1C", "disk 1 may not move from A to C"),
        ("hanoi n=3", "B", "peg B is empty"),
        ("rings n=4", "4", "ring 4"),
        ("rushhour start=..B.....B.CCAAB..D.....D..EE.D......", "A", "A is blocked by B"),
        ("sliding start=1,2/_,3", "2", "A move swaps the blank with a neighbour"),
    ],
)
def test_a_refused_touch_names_its_rule(visit, line, touches, reason):
    page = playing(visit, line)
    for label in touches:
        places = [place for text, *place in pieces(page) if text == label]
        touch(page, centre(page, *max(places)))
    assert reason in tip(page)
    assert made(page) == []


def test_only_the_chosen_crew_crosses(visit):
    page = playing(visit, "river n=3")
    for label in "a2", "A1", "boat":
        tap(page, label)
    assert (made(page), tip(page).startswith("Not allowed: in the boat, ")) == ([], True)
    page.keyboard.press("Escape")
    drag(page, spot(page, "A1"), centre(page, 3.8, 1))
    assert (made(page), tip(page).startswith("Not allowed: on the left bank, ")) == ([], True)
    for label in "a1", "a2", "a3", "boat":
        tap(page, label)
    assert tip(page) == "Not allowed: the boat takes from 1 to 2 people, not 3."
    for label in "a3", "boat":
        tap(page, label)
    assert made(page) == ["cross a1 a2"]


@pytest.mark.long
@pytest.mark.parametrize(("line", "label"), [("river n=3", "a1"), ("river n=3 kind=missionaries", "C")])
def test_a_drag_to_any_point_of_the_far_bank_crosses(visit, line, label):
    page = playing(visit, line)
    for x in 2.6, 3.8, 5:
        for y in -0.5, 1.2, 2.9:
            drag(page, spot(page, label), centre(page, x, y))
            assert made(page) == [f"cross {label}"]
            page.click("#undo")


@pytest.mark.long
def test_any_free_place_on_the_table_takes_a_block(visit):
    page = playing(visit, "blocks table=true start=ABCD goal=DCBA")
    spacing = page.evaluate("game.table.rods.spacing")
    for place in 1, 2, 3:
        drag(page, spot(page, "D"), centre(page, place * spacing, -0.6))
        assert made(page) == ["Move D from place-A to place-D"]
        page.click("#undo")


@pytest.mark.long
@pytest.mark.parametrize("gesture", [drag, drag_mouse])
def test_a_swipe_plays_a_tile_only_towards_the_blank(visit, gesture):
    page = playing(visit, "sliding start=4,1,3/2,_,5")
    x, y = spot(page, "2")
    for end in (x - 15, y), (x - 35, y), (x, y - 20), (x, y - 100):
        gesture(page, (x, y), end)
        assert (made(page), tip(page).startswith("Not allowed")) == ([], True)
    gesture(page, spot(page, "4"), spot(page, "1"))  # it ends on a tile that could move
    assert made(page) == []
    gesture(page, (x, y), (x + 35, y))
    assert made(page) == ["blank left"]


@pytest.mark.long
def test_moves_that_share_a_spot_are_offered_and_the_menu_has_a_way_out(visit):
    page = playing(visit, "rings n=3 double=true")
    tap(page, "1")
    assert choices(page) == ["down 1", "down 1 2"]
    picture, menu = (page.locator(part).bounding_box() for part in ("#stage", "#choices"))
    assert picture["y"] + picture["height"] - 1 <= menu["y"] <= PHONE["viewport"]["height"] - menu["height"]
    page.click("#cancel")
    assert (page.is_hidden("#choices"), made(page)) == (True, [])
    tap(page, "2")
    assert (choices(page), made(page)) == (["down 2", "down 1 2"], [])
    page.locator("#choices button").nth(1).click()
    assert made(page) == ["down 1 2"]


@pytest.mark.long
@pytest.mark.parametrize("line", SMALL)
def test_every_family_can_be_played_on_the_picture(visit, line):
    """A crew is touched, and then its vehicle. Any other piece is dragged to its place, or else touched."""
    gesture = """() => {
        const option = game.nextHint()?.option;
        if (!option) return null;
        const pieces = inOrder(changed(option)).reverse();
        const carried = pieces.find(number => sprites[number].label && landing(option, number) !== null);
        let ends = [switches()?.[option.index] ?? pieces[0]];
        if (carried !== undefined) ends = [carried, landing(option, carried)];
        if (hand.reader === crewReader) ends = [...crewReader.crewOf(option), crewReader.vehicle];
        const isDrag = carried !== undefined && hand.reader !== crewReader;
        return [option.label, isDrag, ends.map(number => [sprites[number].x, sprites[number].y])];
    }"""
    page = playing(visit, line)
    meant = []
    while len(meant) < 4 and (step := page.evaluate(gesture)):
        label, is_drag, places = step
        points = [centre(page, *place) for place in places]
        if is_drag:
            drag(page, *points)
        else:
            for point in points:
                touch(page, point)
        page.wait_for_function("count => game.path.length > count || !byId('choices').hidden", arg=len(meant))
        if page.is_visible("#choices"):
            page.locator("#choices").get_by_text(label, exact=True).click()
        meant.append(label)
        assert made(page) == meant
    assert meant


@pytest.mark.long
def test_a_mouse_drags_too_and_the_next_click_still_counts(visit):
    enter_game(page := visit(Hanoi(3)))
    drag_mouse(page, spot(page, "1"), spot(page, "B"))
    for label in "2", "C":
        page.mouse.click(*spot(page, label))
    assert pegs(page) == ((3,), (1,), (2,))


@pytest.mark.long
def test_touching_a_light_presses_it_even_after_a_hint(visit):
    enter_game(page := visit(Lightsout(3), PHONE))
    for row, column in (1, 2), (2, 2), (3, 3):
        page.click("#hint")
        touch(page, centre(page, column - 1, row - 1))
        assert made(page)[-1] == f"press row {row} column {column}"


@pytest.mark.long
def test_a_jug_answers_to_touch_and_its_goals_are_listed(visit):
    enter_game(page := visit(small("jugs"), PHONE))
    assert sorted(page.locator("#goal-texts p").all_inner_texts()) == ["0 4", "3 4"]
    assert "amount = 4: what some jug must hold" in page.inner_text("#rules")
    touch(page, (first := centre(page, 0, -2)))
    assert made(page) == ["fill A"]
    touch(page, first)
    assert sorted(choices(page)) == ["empty A", "pour A into B"]
    page.keyboard.press("Escape")
    drag(page, first, centre(page, 3.6, -2))
    assert choices(page) == ["pour A into B"]


@pytest.mark.long
@pytest.mark.parametrize("line", ["pancake n=4", "topspin n=6", "jugs"])
def test_a_hint_covers_no_piece(visit, line):
    enter_game(page := visit(small(line)))
    page.click("#hint")
    assert page.inner_text("#tip") == f"Hint: {page.inner_text('button.hinted')}"
    assert page.locator("#ghosts .chosen").count() > 0
    assert page.locator("#ghosts .landing, #ghosts text").count() == 0


def cell(page, row, column):
    """Of the cell that the rulers call so."""
    numbers = [(label, x, y) for label, x, y in pieces(page) if label.isdigit()]
    x = next(x for label, x, y in numbers if label == str(column) and y < 0)
    return centre(page, x, next(y for label, x, y in numbers if label == str(row) and x < 0))


@pytest.mark.long
def test_the_cells_of_a_text_can_be_touched_and_the_arrow_keys_play(visit):
    page = playing(visit, Sokoban())
    touch(page, cell(page, 5, 3))
    touch(page, cell(page, 2, 2))
    assert (made(page), "cannot pull" in tip(page)) == (["left"], True)
    for key in "ArrowDown", "ArrowUp", "ArrowUp":
        page.keyboard.press(key)
    assert made(page) == ["left", "up", "up"]
    page.click("#restart")
    page.click("#hint")
    assert page.locator("#ghosts .chosen").count() == 1
    assert page.locator("#ghosts .landing").count() > 0


@pytest.mark.long
def test_a_peg_jumps_between_the_cells_that_its_move_names(visit):
    page = playing(visit, Pegs())

    def touch_cell(caption):
        x, y = next(place for label, *place in pieces(page) if label == caption)
        touch(page, centre(page, x, y - 0.5))

    touch_cell("1,0")
    touch_cell("0,0")  # a step, which is no move
    assert (choices(page), made(page)) == (["((2, 0), (0, 0))"], [])
    page.click("#cancel")
    touch_cell("0,0")
    touch_cell("2,0")  # the wrong way round
    assert (choices(page), made(page)) == (["((2, 0), (0, 0))"], [])
    page.click("#cancel")
    touch_cell("2,2")
    touch_cell("4,4")
    assert (made(page), tip(page).startswith("Not allowed")) == ([], True)
    touch_cell("0,0")
    assert made(page) == ["((2, 2), (0, 0))"]


@pytest.mark.long
@pytest.mark.parametrize("family", [Grid, Blocky])
def test_the_columns_of_a_text_are_straight(visit, family):
    page = playing(visit, family())
    script = """() => [...document.querySelectorAll("#sprites text")].filter(text => !/\\d/.test(text.textContent))
        .map(text => text.getBoundingClientRect()).map(box => Math.round((box.left + box.right) / 2 / 3))"""
    rows = family().format_state(family().start).splitlines()
    assert len(set(page.evaluate(script))) == len(rows[0])


@pytest.mark.long
def test_a_block_of_letters_is_dragged_straight_and_a_status_line_is_no_cell(visit):
    page = playing(visit, Blocks())
    drag(page, cell(page, 1, 1), cell(page, 2, 2))
    assert (choices(page), made(page)) == (["A down"], [])
    page.click("#cancel")
    page.keyboard.press("ArrowDown")  # which does not say which block
    assert (choices(page), made(page)) == (["A down"], [])
    page.click("#cancel")
    drag(page, cell(page, 1, 2), cell(page, 1, 3))  # by its front
    drag(page, cell(page, 1, 3), cell(page, 2, 3))
    assert made(page) == ["A right", "A down"]


@pytest.mark.long
def test_a_vehicle_with_a_choice_of_places_goes_where_it_is_dragged(visit):
    page = playing(visit, Lift())
    drag(page, spot(page, "lift"), centre(page, 0, -2))
    assert (choices(page), made(page)) == (["up with A", "up with B"], [])


def places_of_controls(page):
    script = """() => [...document.querySelectorAll("button, input, select")].filter(control => control.offsetParent)
        .map(control => control.getBoundingClientRect()).map(({ x, y, width }) => [x, y + scrollY, width])"""
    return page.evaluate(script)


@pytest.mark.long
@pytest.mark.parametrize("device", [PHONE, None])
def test_the_controls_keep_their_places_while_watching(visit, device):
    page = visit(Hanoi(4), device, moves="A>B B>A " * 5 + "A>C A>C")
    places = places_of_controls(page)
    for _ in range(12):
        page.click("#forward")
        assert places_of_controls(page) == places
    assert page.is_visible("#failure")


@pytest.mark.long
@pytest.mark.parametrize(
    ("puzzle", "first", "label"), [(Sokoban(), "left", "up"), (Hanoi(4), None, "Move disk 1 from A to B")]
)
def test_more_taps_on_a_button_play_no_other_move(visit, puzzle, first, label):
    page = playing(visit, puzzle)
    if first:
        press(page, first)
    button = page.locator("#options").get_by_text(label, exact=True)
    button.scroll_into_view_if_needed()
    places, box = places_of_controls(page), button.bounding_box()
    for _ in range(4):
        touch(page, (box["x"] + 20, box["y"] + 20))
        assert places_of_controls(page)[: len(places)] == places
    assert set(made(page)) - {first} == {label}
    assert tip(page).startswith("Not allowed")


@pytest.mark.long
def test_a_reload_keeps_the_game_and_a_drag_is_not_the_browsers(visit):
    page = playing(visit, Hanoi(3))
    press(page, "Move disk 1 from A to C")
    page.evaluate("addEventListener('touchmove', event => { window.wasLeft ||= !event.defaultPrevented; })")
    drag(page, spot(page, "3"), spot(page, "C"))
    assert not page.evaluate("window.wasLeft")
    page.reload()
    page.wait_for_selector("#options button")
    assert (made(page), pegs(page)) == (["Move disk 1 from A to C"], ((3, 2), (), (1,)))
    page.click("#undo")
    assert pegs(page) == ((3, 2, 1), (), ())
