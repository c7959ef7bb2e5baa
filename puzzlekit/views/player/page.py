"""Puts a film, and the whole game if that is small, into the player's page."""

import html
import json
import re
import zlib
from base64 import b64encode
from contextlib import suppress
from importlib.resources import files
from typing import Any

from puzzlekit.analysis.bounded import graph_within
from puzzlekit.analysis.session import Session
from puzzlekit.engines.graph import distances_in, goals_in
from puzzlekit.model.errors import EngineDeclined, LimitReached
from puzzlekit.model.text import plain, shorten
from puzzlekit.views.film import MOST_DRAWN, Film

MOST_MOVES = 100_000
MOST_STATES = 100_000  # for playing it yourself
_MOST_EDGES = 3_000_000
_GAME_SECONDS = 60


def page(film: Film, session: Session, milliseconds: float) -> str:
    game, played, seconds = None, film.played, min(_GAME_SECONDS, session.budget.seconds_left / 2)
    with suppress(LimitReached, EngineDeclined), session.budget.at_most(seconds), session.limited():
        game = _game(film, session)
    kinds = {kind: number for number, kind in enumerate(dict.fromkeys(zip(film.changes, film.labels, strict=True)))}
    data = {
        "box": film.frames.box(),
        "unit": film.frames.unit,
        "sprites": film.frames.sprites,
        "opening": sorted(film.opening),
        "kinds": [(sorted(gone), sorted(come), label) for (gone, come), label in kinds],
        "steps": [kinds[kind] for kind in zip(film.changes, film.labels, strict=True)],
        "skipped": played.skipped,
        "wasted": played.wasted,
        "failure": played.failure and plain(played.failure),
        "solved": played.solved,
        "milliseconds": milliseconds,
        "metric": plain(session.puzzle.metric),
        "game": game,
    }
    own = files(__package__)
    parts = {
        "title": html.escape(film.title),
        "summary": html.escape(film.summary),
        "style": own.joinpath("player.css").read_text(encoding="utf-8"),
        "script": "\n".join(own.joinpath(f"{name}.js").read_text("utf-8") for name in ("stage", "player", "game")),
        "data": _compact(data).replace("<", "\\u003c"),
    }
    return re.sub(r"\{\{(\w+)\}\}", lambda slot: parts[slot[1]], own.joinpath("player.html").read_text("utf-8"))


def _compact(data: Any) -> str:
    return json.dumps(data, separators=(",", ":"), default=float)


def _game(film: Film, session: Session) -> str | None:
    """Every reachable state's scene, distance and moves, deflated. None if they are too many."""
    puzzle, graph = session.puzzle, graph_within(session, MOST_STATES)
    if graph is None or graph.number_of_edges() > _MOST_EDGES or len(graph) * len(film.opening) > MOST_DRAWN:
        return None
    numbers, distances = {state: number for number, state in enumerate(graph)}, distances_in(graph)
    labels: dict[tuple[str, float], int] = {}
    exits: list[list[int]] = []  # for each state, pairs: a label, and how far on the next state is numbered
    for state, number in numbers.items():
        exits.append([])
        for after, edge in graph[state].items():
            for move in edge["moves"]:
                label = plain(shorten(puzzle.format_move(move), 200)), session.task.cost(state, move)
                exits[-1] += labels.setdefault(label, len(labels)), numbers[after] - number
    game = {
        "scenes": [sorted(film.frames.scene(state) ^ film.opening) for state in graph],
        "distances": [distances.get(state) for state in graph],
        "goals": [numbers[state] for state in goals_in(graph)],
        "labels": list(labels),
        "exits": exits,
    }
    return b64encode(zlib.compress(_compact(game).encode())).decode()
