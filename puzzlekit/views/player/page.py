"""Puts a film, and the whole game if that is small, into the player's page."""

import html
import json
import re
import zlib
from base64 import b64encode
from contextlib import suppress
from importlib.resources import files
from typing import Any

from puzzlekit.analysis.session import Session
from puzzlekit.model.errors import EngineDeclined, LimitReached
from puzzlekit.model.text import plain
from puzzlekit.views.film import Film
from puzzlekit.views.player.game import game_table, with_reading
from puzzlekit.views.variant import rules_of

MOST_MOVES = 100_000
_GAME_SECONDS = 60
_SCRIPTS = ("sprites", "stage", "player", "game", "touch")


def page(film: Film, session: Session, milliseconds: float) -> str:
    game, played, seconds = None, film.played, min(_GAME_SECONDS, session.budget.seconds_left / 2)
    rules, explicit = rules_of(session.task), with_reading(session.puzzle)
    with suppress(LimitReached, EngineDeclined), session.budget.at_most(seconds), session.limited():
        table = game_table(film, session)
        game = table and b64encode(zlib.compress(_compact(table).encode())).decode()
    kinds = {kind: number for number, kind in enumerate(dict.fromkeys(zip(film.changes, film.labels, strict=True)))}
    data = {
        "box": film.frames.box(),
        "unit": film.frames.unit,
        "sprites": film.frames.sprites,
        "opening": sorted(film.opening),
        "kinds": [(sorted(gone), sorted(come), explicit(label)) for (gone, come), label in kinds],
        "steps": [kinds[kind] for kind in zip(film.changes, film.labels, strict=True)],
        "skipped": played.skipped,
        "wasted": played.wasted,
        "failure": played.failure and plain(played.failure),
        "solved": played.solved,
        "milliseconds": milliseconds,
        "metric": plain(session.puzzle.metric),
        "costs": session.task.has_costs,
        "rules": rules,
        "game": game,
    }
    own = files(__package__)
    parts = {
        "title": html.escape(film.title),
        "summary": html.escape(film.summary),
        "style": own.joinpath("player.css").read_text(encoding="utf-8"),
        "script": "\n".join(own.joinpath(f"{name}.js").read_text("utf-8") for name in _SCRIPTS),
        "data": _compact(data).replace("<", "\\u003c"),
    }
    return re.sub(r"\{\{(\w+)\}\}", lambda slot: parts[slot[1]], own.joinpath("player.html").read_text("utf-8"))


def _compact(data: Any) -> str:
    return json.dumps(data, separators=(",", ":"), default=float)
