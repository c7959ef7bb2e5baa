"""The commands that make pictures and files. Each returns the exit status, and its docstring is its text in --help."""

from argparse import Namespace

import puzzlekit
from puzzlekit.cli.output import Terminal
from puzzlekit.cli.shared import EXIT, open_view, options_of, puzzle_of, report, rereadable
from puzzlekit.support.errors import UsageError


def show(args: Namespace, terminal: Terminal) -> int:
    """Animate a solution, or draw the state graph."""
    puzzle = puzzle_of(args)
    if args.terminal and args.json:
        raise UsageError("--terminal and --json both need standard output. Give only one.")
    passed = "output", "solver", "reading", "names", "template", "graph", "terminal", "first", "last", "milliseconds"
    with rereadable(args.moves) as moves:
        view = puzzlekit.show(
            puzzle,
            moves=moves,
            encoding=args.encoding,
            hints=not args.no_hints,
            distance=not args.no_distance,
            **{name: getattr(args, name) for name in passed},
            **options_of(args, terminal),
        )
    outcome = str(view.outcome)
    if args.moves and outcome != "malformed":
        outcome = "solved"  # showing someone's moves succeeds even if they are wrong
    if args.terminal:
        return EXIT[outcome]
    if view.outcome not in ("solved", "complete"):
        terminal.say(view.notes[0])  # the summary of what was played
    for note in view.notes[1:]:
        terminal.say(note)
    if not view.file:
        view = view.saved(None)  # to a temporary file
        open_view(view, terminal)
    return report(args, terminal, view, outcome)


def export(args: Namespace, terminal: Terminal) -> int:
    """Write the state graph, or the rules as PDDL, for other tools."""
    result = puzzlekit.export(puzzle_of(args), output=args.output, **options_of(args, terminal))
    return report(args, terminal, result, "complete")
