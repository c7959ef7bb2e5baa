"""A real browser: Chromium, or Firefox with PUZZLEKIT_BROWSER=firefox.

Set PUZZLEKIT_REQUIRE_BROWSER=1 to fail, not skip, where there is none.
"""

import os
import shutil

import pytest
from browsing import IS_FIREFOX

import puzzlekit as pk

QUIET_CHROMIUM = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
# Firefox cannot emulate a media feature for one page, so all its pages have reduced motion.
FIREFOX_PREFERENCES = {"ui.prefersReducedMotion": 1}


@pytest.fixture(scope="module")
def browser():
    names = ["firefox-esr", "firefox"] if IS_FIREFOX else ["chromium", "chromium-browser", "google-chrome"]
    program = next(filter(None, map(shutil.which, names)), None)
    if not program:
        (pytest.fail if os.environ.get("PUZZLEKIT_REQUIRE_BROWSER") else pytest.skip)(f"{names[0]} is not on the PATH.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        if IS_FIREFOX:
            launched = playwright.firefox.launch(
                channel="moz-firefox", executable_path=program, firefox_user_prefs=FIREFOX_PREFERENCES
            )
        else:
            launched = playwright.chromium.launch(executable_path=program, args=QUIET_CHROMIUM)
        yield launched
        launched.close()


@pytest.fixture
def small_table(monkeypatch):
    """A page that applies rules then knows few distances, and is quick to make."""
    monkeypatch.setattr("puzzlekit.views.player.distance_tree._MOST_CODES", 500)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a puzzle's page. The test fails if the page logs anything, or asks for any other file."""
    complaints, pages = [], []

    def opened(puzzle, device=None, **options):
        if IS_FIREFOX and {"color_scheme", "reduced_motion"} & set(device or ()):
            pytest.skip("Firefox cannot emulate media features.")
        view = pk.show(puzzle, output=(file := tmp_path / "page.html"), **options)
        pages.append(page := browser.new_page(**{"reduced_motion": "reduce"} | (device or {})))
        page.notes = view.notes[1:]
        page.set_default_timeout(20_000)
        for event in "console", "pageerror", "dialog":
            page.on(event, lambda complaint: complaints.append(complaint))
        page.on("request", lambda request: request.url in (file.as_uri(), "data:,") or complaints.append(request.url))
        page.goto(file.as_uri())
        return page

    yield opened
    for page in pages:
        page.close()
    assert not complaints
