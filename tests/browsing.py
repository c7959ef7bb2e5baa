"""Reads the player's page, and acts on it as a visitor does."""

import os

import pytest

IS_FIREFOX = os.environ.get("PUZZLEKIT_BROWSER") == "firefox"
PIECES = """() => [...document.querySelectorAll("#sprites g")].filter(g => g.textContent).map(g => {
    const place = g.transform.baseVal[0].matrix;
    return [[...g.querySelectorAll("tspan")].map(line => line.textContent).join(" "), place.e / ZOOM, place.f / ZOOM];
})"""
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}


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


def enter_game(page):
    page.click("#mode")
    page.wait_for_selector("#options button")


def progress(page):
    return f"{page.inner_text('#caption')} {page.inner_text('#score')}"


def centre(page, x, y):
    """Of a point in the drawing, on the screen."""
    script = """([x, y]) => { const at = new DOMPoint(x * ZOOM, y * ZOOM).matrixTransform(stage.root.getScreenCTM());
        return [at.x, at.y]; }"""
    return page.evaluate(script, [x, y])


def spot(page, label):
    return centre(page, *next(place for text, *place in pieces(page) if text == label))


def touch(page, point):
    """Playwright cannot send touches to Firefox, so the mouse stands in there."""
    (page.mouse.click if IS_FIREFOX else page.touchscreen.tap)(*point)


def tap(page, label):
    touch(page, spot(page, label))


def made(page):
    return page.evaluate("game.path.map(option => option.label)")


def drag(page, start, end):
    """With a finger, which unlike a mouse could scroll the page instead."""
    if IS_FIREFOX:
        return drag_mouse(page, start, end)
    device = page.context.new_cdp_session(page)
    for kind, share in ("touchStart", 0), ("touchMove", 0.5), ("touchMove", 1):
        x, y = (a + share * (b - a) for a, b in zip(start, end, strict=True))
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    return device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def drag_mouse(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()


def choices(page):
    page.wait_for_selector("#choices button")
    return page.locator("#choices button:not(#cancel)").all_inner_texts()


def tip(page):
    return page.inner_text("#tip")


def press(page, label):
    page.locator("#options").get_by_text(label, exact=True).click()


def follow_hints(page, most=1000):
    """Plays the hinted moves through their buttons."""
    script = """most => {
        for (let count = 0; count < most && !byId("hint").disabled; count++) {
            byId("hint").click();
            document.querySelector(".hinted").click();
        }
    }"""
    page.evaluate(script, most)
