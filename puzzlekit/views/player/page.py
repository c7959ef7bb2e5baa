"""Builds the player's page, with the film of a solution and the game."""

import html
import json
import re
import zlib
from base64 import b64encode
from importlib.resources import files
from typing import Any, NamedTuple

from puzzlekit.api.playback import Playback
from puzzlekit.api.session import Session
from puzzlekit.support.text import plain
from puzzlekit.views.description.rules import main_rule, rules_in_words
from puzzlekit.views.film import Film
from puzzlekit.views.frames import MOST_DRAWN, Frames
from puzzlekit.views.player.game import GameMaker
from puzzlekit.views.player.options import MoveLabels
from puzzlekit.views.player.text_board import TextBoard, is_board

_SCRIPTS = (
    *("sprites", "stage", "memory", "player", "worlds", "goal", "buttons", "refusals", "game"),
    *("hand", "pieces", "rods", "crews", "cells", "input", "start"),
)


class Page(NamedTuple):
    text: str
    note: str | None  # why it cannot be played, or how far it can


def page(session: Session, played: Playback, milliseconds: float, *, hints: bool, distance: bool) -> Page:
    """Without `hints`, the page has no solution to watch."""
    puzzle = session.puzzle
    labels = MoveLabels(puzzle)
    maker = GameMaker(session, played, labels, has_guide=hints or distance)
    if not hints:
        played = played._replace(states=[played.start], moves=[], skipped=0, failure=None, wasted=[], solved=False)
    board = _text_board(session, played, maker)
    frames = Frames(puzzle, board.draw if board else None)
    film = Film(puzzle, played, frames)
    unit = frames.unit
    scenery = frames.numbered(board.scenery if board else ())
    status_ys = board.status_ys if board else []
    film_box = frames.box()
    game = maker.game(frames, status_ys)  # this adds sprites, so it comes before they are listed
    # A long solution repeats few moves. The page lists each kind of step once, and the steps as indices into that list.
    steps = list(zip(film.changes, map(labels.of, played.moves), strict=True))
    kinds = {kind: number for number, kind in enumerate(dict.fromkeys(steps))}
    box = frames.box()
    data = {
        "box": box,
        "filmBox": film_box if game.note else box,  # the states near a solution may need far more room
        "unit": unit,
        "sprites": frames.sprites,
        "scenery": sorted(scenery),
        "isTextBoard": board is not None,
        "statusYs": status_ys,
        "opening": sorted(film.opening),
        "kinds": [(sorted(removed), sorted(added), label) for (removed, added), label in kinds],
        "steps": [kinds[step] for step in steps],
        "skipped": played.skipped,
        "wasted": played.wasted,
        "failure": plain(played.failure) if played.failure else None,
        "solved": played.solved,
        "milliseconds": milliseconds,
        "metric": plain(puzzle.metric),
        "costs": session.task.has_costs,
        "rules": rules_in_words(session.task),
        "mainRule": main_rule(session.task),
        "showsHints": hints,
        "showsDistance": distance,
        "note": game.note,
        "game": game.data and b64encode(zlib.compress(_compact(game.data).encode())).decode(),
    }
    text = _compact(data).replace("<", "\\u003c")  # so that no label can close the script element
    folder = files(__package__)
    parts = {
        "title": html.escape(film.title),
        "summary": html.escape(film.summary) if hints and distance else "",
        "style": folder.joinpath("player.css").read_text(encoding="utf-8"),
        "script": "\n".join(folder.joinpath("scripts", f"{name}.js").read_text("utf-8") for name in _SCRIPTS),
        "data": text,
        "checksum": str(zlib.crc32(text.encode())),
    }
    template = folder.joinpath("player.html").read_text("utf-8")
    note = f"{game.note} The obstacle: {game.detail.rstrip('.')}." if game.detail else game.note
    return Page(re.sub(r"\{\{(\w+)\}\}", lambda slot: parts[slot[1]], template), note)


def _text_board(session: Session, played: Playback, maker: GameMaker) -> TextBoard | None:
    """A text of one line is split into cells only if the page may have to apply rules, and so to draw new texts."""
    if not maker.sample or not is_board(session.puzzle, list(maker.sample), allows_one_line=maker.graph is None):
        return None
    board = TextBoard(session.puzzle, maker.sample)
    cell_count = len(list(board.draw(played.start)))
    return board if cell_count * max(len(played.moves), len(maker.graph or ())) <= MOST_DRAWN else None


def _compact(data: Any) -> str:
    return json.dumps(data, separators=(",", ":"), default=float)
