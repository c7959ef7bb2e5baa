"""Builds the player's page from a film. A puzzle that is small enough also gets the table for playing it by hand."""

import html
import json
import re
import zlib
from base64 import b64encode
from contextlib import suppress
from importlib.resources import files
from typing import Any

from puzzlekit.api.session import Session
from puzzlekit.support.errors import EngineDeclined, LimitReached
from puzzlekit.support.text import plain
from puzzlekit.views.description import rules_in_words
from puzzlekit.views.film import Film
from puzzlekit.views.player.game import disambiguator, game_table

MOST_MOVES = 100_000
_GAME_SECONDS = 60
_SCRIPTS = ("sprites", "stage", "player", "game", "touch")


def page(film: Film, session: Session, milliseconds: float) -> str:
    played = film.played
    rules = rules_in_words(session.task)
    disambiguate = disambiguator(session.puzzle)
    game = _packed_game(film, session)  # this adds sprites, so it comes before they are listed
    # A long solution repeats few moves. The page lists each kind of step once, and the steps as indices into that list.
    steps = list(zip(film.changes, film.labels, strict=True))
    kinds = {kind: number for number, kind in enumerate(dict.fromkeys(steps))}
    data = {
        "box": film.frames.box(),
        "unit": film.frames.unit,
        "sprites": film.frames.sprites,
        "opening": sorted(film.opening),
        "kinds": [(sorted(removed), sorted(added), disambiguate(label)) for (removed, added), label in kinds],
        "steps": [kinds[step] for step in steps],
        "skipped": played.skipped,
        "wasted": played.wasted,
        "failure": plain(played.failure) if played.failure else None,
        "solved": played.solved,
        "milliseconds": milliseconds,
        "metric": plain(session.puzzle.metric),
        "costs": session.task.has_costs,
        "rules": rules,
        "game": game,
    }
    folder = files(__package__)
    parts = {
        "title": html.escape(film.title),
        "summary": html.escape(film.summary),
        "style": folder.joinpath("player.css").read_text(encoding="utf-8"),
        "script": "\n".join(folder.joinpath(f"{name}.js").read_text("utf-8") for name in _SCRIPTS),
        "data": _compact(data).replace("<", "\\u003c"),  # so that no label can close the script element
    }
    return re.sub(r"\{\{(\w+)\}\}", lambda slot: parts[slot[1]], folder.joinpath("player.html").read_text("utf-8"))


def _packed_game(film: Film, session: Session) -> str | None:
    """The game's table as compressed JSON in base64, or None if it is too large or takes too long."""
    seconds = min(_GAME_SECONDS, session.budget.seconds_left / 2)
    packed = None
    with suppress(LimitReached, EngineDeclined), session.budget.at_most(seconds), session.limited():
        if table := game_table(film, session):
            packed = b64encode(zlib.compress(_compact(table).encode())).decode()
    return packed


def _compact(data: Any) -> str:
    return json.dumps(data, separators=(",", ":"), default=float)
