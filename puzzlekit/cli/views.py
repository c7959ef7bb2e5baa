"""The commands that make pictures and files. Each returns the exit status."""

from argparse import Namespace

import puzzlekit
from puzzlekit.cli.output import Terminal
from puzzlekit.cli.shared import EXIT, open_view, options_of, puzzle_of, report, rereadable
from puzzlekit.model.errors import UsageError


def show(given: Namespace, terminal: Terminal) -> int:
    """Animate a solution, or draw the state graph."""
    puzzle = puzzle_of(given)
    if given.terminal and given.json:
        raise UsageError("--terminal and --json both need standard output. Give only one.")
    names = "output", "solver", "reading", "names", "template", "graph", "terminal", "first", "last", "milliseconds"
    with rereadable(given.moves) as moves:
        view = puzzlekit.show(
            puzzle,
            moves=moves,
            encoding=given.encoding,
            **{n: getattr(given, n) for n in names},
            **options_of(given, terminal),
        )
    outcome = "malformed" if view.outcome == "malformed" else "solved" if given.moves else str(view.outcome)
    if given.terminal:
        return EXIT[outcome]
    if view.outcome != "solved":
        terminal.say(view.notes[0])
    if not view.file:
        open_view(view := view.saved(None), terminal)
    return report(given, terminal, view, outcome)


def export(given: Namespace, terminal: Terminal) -> int:
    """Write the state graph, or the rules as PDDL, for other tools."""
    result = puzzlekit.export(puzzle_of(given), output=given.output, **options_of(given, terminal))
    return report(given, terminal, result, "complete")
