"""`show`, which presents a solution as an interactive HTML page, a picture, or an animation in the terminal."""

import os
import sys
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, Unpack

from puzzlekit.api.bounded_graph import graph_within
from puzzlekit.api.options import PuzzleOptions, lists_options
from puzzlekit.api.playback import playback
from puzzlekit.api.session import Session
from puzzlekit.experiments.row_writer import check_suffix
from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.notation.reading_options import ReadingOptions
from puzzlekit.support.errors import UsageError
from puzzlekit.support.extras import require
from puzzlekit.support.files import check_writable
from puzzlekit.support.text import brief, counted
from puzzlekit.views import player
from puzzlekit.views.film import Film
from puzzlekit.views.pictures import sheet
from puzzlekit.views.pictures.missing_letters import collecting_missing_letters, missing_font_note
from puzzlekit.views.plot import FIGURES
from puzzlekit.views.view import View

MOST_GRAPHED = 100_000  # states
MOST_ANIMATED = 600  # moves in a GIF


@lists_options
def show(
    puzzle: Puzzle,
    *,
    output: "str | os.PathLike[str] | None" = None,
    moves: Any = None,
    solver: str | None = None,
    reading: str | Iterable[str] | None = None,
    names: str | Iterable[str] | None = None,
    template: str | None = None,
    encoding: str | None = None,
    graph: bool = False,
    terminal: bool = False,
    first: int = 1,
    last: int | None = None,
    milliseconds: float = 800,
    hints: bool = True,
    distance: bool = True,
    **options: Unpack[PuzzleOptions],
) -> View:
    """Show a shortest solution, or that of the puzzle's named `solver`, or the given `moves`.

    Args:
        output: a file. ".html" is an interactive page, ".gif" an animation, ".svg" and ".png" a sheet of stills.
            Without one, a notebook shows the page inline, and `open()` on the result shows it in the browser.
        graph: draw the state graph with the solution marked, as ".png", ".svg" or ".pdf".
        terminal: animate on standard output.
        first: the first move to show, counted from 1.
        last: the last move to show.
        milliseconds: the duration of each move.
        hints: if false, the page gives no hints, and has no solution to watch.
        distance: if false, the game does not say how far away the goal is, or what the minimum is.
        moves: the moves to show. This means the same as for `verify`, and so do `solver`, `reading`, `names`,
            `template` and `encoding`.

    Returns:
        A `View`.

    Raises:
        LimitReached: the drawing does not fit the limits.
        UsageError: an option is wrong, there are too many moves, or the file cannot be written.
        PuzzleError: the puzzle breaks the contract of its class.

    >>> from puzzlekit.puzzles import Hanoi
    >>> _ = show(Hanoi(1), terminal=True)  # doctest: +ELLIPSIS
    Start
    ...
    1 move, optimal by ... search
    """
    if terminal and (graph or output is not None):
        raise UsageError("The terminal shows moves alone. Leave out --graph and the output file.")
    if not (isinstance(milliseconds, int | float) and 1 <= milliseconds <= 60_000):
        raise UsageError(f"A move takes from 1 to 60000 milliseconds, not {brief(milliseconds)}.")
    suffixes = FIGURES if graph else (".html", ".svg", ".png", ".gif")
    suffix = suffixes[0] if output is None else check_suffix(output, suffixes)
    if not (hints and distance) and (terminal or suffix != ".html"):
        raise UsageError("Only the player has hints and distances to hide. Write an .html file.")
    if not hints and (moves is not None or (first, last) != (1, None)):
        raise UsageError("A page without hints shows no moves. Leave out --no-hints, or --moves, --first and --last.")
    check_writable(output, puzzle, moves)
    session = Session(puzzle, **options)
    reading_options = ReadingOptions.of(reading, names, template, encoding)
    puzzle = session.puzzle
    options |= {"start": None, "goal": None}  # `playback` must not apply these to the puzzle a second time
    if graph or suffix in (".png", ".gif"):
        require("matplotlib", "A picture of the graph" if graph else f"A {suffix} file", "pictures")
    with session.limited():
        state_graph = graph_within(session, MOST_GRAPHED) if graph else None
        if graph and state_graph is None:
            raise UsageError(
                f"A picture takes up to {MOST_GRAPHED:,} states. Make the puzzle smaller, or use explore --plot."
            )
        if state_graph is not None and not session.task.has_goal and moves is None and solver is None:
            return _finished(_bare_graph(session, state_graph, suffix), output)
        most = MOST_ANIMATED if suffix == ".gif" else player.MOST_MOVES
        played = playback(
            session,
            options,
            moves=moves,
            solver=solver,
            wording=reading_options,
            first=first,
            last=last,
            most=most,
            is_optional=not hints,
        )
        view = partial(View, outcome=played.outcome, suffix=suffix)
        if state_graph is not None:
            name = counted(len(played.moves), "move")
            if moves is None and solver is None and (first, last) == (1, None):
                name = f"optimal path, {name}"
            content, note = _graph_file(puzzle, state_graph, played.states, name, suffix)
        elif terminal:
            from puzzlekit.views.terminal import animate

            animate(Film(puzzle, played), milliseconds, sys.stdout)
            return view(content=b"", suffix=".txt", notes=(played.summary,))
        elif suffix == ".html":
            text, note = player.page(session, played, milliseconds, hints=hints, distance=distance)
            content = text.encode()
        else:
            content, note = _picture_file(Film(puzzle, played), suffix, milliseconds)
    notes = (played.summary, note) if note else (played.summary,)
    return _finished(view(content=content, notes=notes, seconds=session.budget.seconds), output)


def _finished(view: View, output: "str | os.PathLike[str] | None") -> View:
    return view if output is None else view.saved(output)


def _bare_graph(session: Session, state_graph: Any, suffix: str) -> View:
    """The picture of a puzzle that has no goal, and so no solution to mark."""
    content, note = _graph_file(session.puzzle, state_graph, (), "", suffix)
    summary = counted(len(state_graph), "state")
    notes = (summary, note) if note else (summary,)
    return View(outcome="complete", suffix=suffix, notes=notes, content=content, seconds=session.budget.seconds)


def _graph_file(
    puzzle: Puzzle, state_graph: Any, path: Sequence[State], path_name: str, suffix: str
) -> tuple[bytes, str | None]:
    """The file's content, and a note if no font has some of its letters."""
    from puzzlekit.views.pictures.figures import rendered
    from puzzlekit.views.pictures.graph_picture import graph_picture

    with collecting_missing_letters() as missing:
        content = rendered(graph_picture(puzzle, state_graph, path, path_name), suffix)
    return content, missing_font_note(missing)


def _picture_file(film: Film, suffix: str, milliseconds: float) -> tuple[bytes, str | None]:
    """As `_graph_file`, for a sheet of stills or a GIF."""
    if suffix == ".svg":
        return sheet.as_svg(sheet.sheet(film), film.title).encode(), None
    from puzzlekit.views.pictures import raster

    with collecting_missing_letters() as missing:
        content = raster.as_png(sheet.sheet(film)) if suffix == ".png" else raster.as_gif(film, milliseconds)
    return content, missing_font_note(missing)
