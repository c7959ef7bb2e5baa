"""What the commands share: exit statuses, the options that they pass on, and the reporting of a result."""

import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import puzzlekit
from puzzlekit.cli.loading import functions_or_names, load_puzzle
from puzzlekit.cli.output import Terminal, fields_of, print_json
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.notation.encoding import LARGEST_FILE
from puzzlekit.support.limits.budget import Budget

BAD_INPUT = 2
UNSETTLED = 3
INTERNAL_FAULT = 70
INTERRUPTED = 130
# The exit status for each status or verdict of a result.
EXIT = {
    **dict.fromkeys(("solved", "complete", "optimal", "proved", "valid", "rightly_unsolvable"), 0),
    **dict.fromkeys(("unsolvable", "suboptimal", "incomplete", "illegal", "invalid", "violated", "refuted"), 1),
    "malformed": BAD_INPUT,
    **dict.fromkeys(("unknown", "legal", "conjectured", "checked"), UNSETTLED),
}


@contextmanager
def preparing(args: Namespace) -> Iterator[None]:
    """Enforces the limits on work such as making a user's puzzle, and deducts its time from `args.max_seconds`."""
    budget = Budget(args.max_seconds, args.max_memory)
    with budget.enforced():
        yield
    if args.max_seconds is not None:
        args.max_seconds = budget.seconds_left


def puzzle_of(args: Namespace) -> Puzzle:
    with preparing(args):
        puzzle = args.loaded_puzzle = load_puzzle(args.puzzle, args.settings)
    return puzzle


def options_of(args: Namespace, terminal: Terminal) -> Any:
    """The keyword options that every searching function takes."""
    names = ("engine", "threads", "max_seconds", "max_memory", "trust_hints")
    algorithm = functions_or_names(args.algorithm)
    return {"progress": terminal, "algorithm": algorithm} | {name: getattr(args, name) for name in names}


def storage_of(args: Namespace) -> Any:
    return {"disk": args.disk, "cluster": args.cluster}


def wording_of(args: Namespace) -> Any:
    return {name: getattr(args, name) for name in ("reading", "names", "template")}


def finish(args: Namespace, terminal: Terminal, result: Any) -> None:
    """Ends the progress line. With --explain, it then reports whether there are rules, and how the result was found."""
    terminal.clear()
    if not getattr(args, "explain", False):
        return
    from puzzlekit.api.tracing_report import tracing_report

    has_time_left = getattr(result, "limit", None) != "seconds"
    if has_time_left and "loaded_puzzle" in args:
        line = tracing_report(args.loaded_puzzle, result.explanation, args.max_memory)
        if line:
            terminal.say(line)
    terminal.explain(result)


def report(args: Namespace, terminal: Terminal, result: Any, outcome: str) -> int:
    """Prints the result as text or JSON, and returns the exit status for `outcome`."""
    finish(args, terminal, result)
    if args.json:
        print_json(fields_of(result))
    else:
        print(result)
    return EXIT[outcome]


def check_plot(args: Namespace) -> None:
    """Raises UsageError before the search if the chart that --plot asks for could not be written."""
    if args.plot is not None:
        from puzzlekit.views.plot import check_plottable

        check_plottable(args.plot or None)


def plot_if_asked(args: Namespace, terminal: Terminal, result: Any) -> None:
    """Writes the chart that --plot asks for. If the option names no file, the chart opens in the browser."""
    if args.plot is None:
        return
    view = puzzlekit.plot(result, output=args.plot or None)
    for note in view.notes:
        terminal.say(note)
    if not view.file:
        open_view(view.saved(None), terminal)


def open_view(view: "puzzlekit.View", terminal: Terminal) -> None:
    if not view.open():
        terminal.say(f"No browser was found. Open {view.file} yourself.")


@contextmanager
def rereadable(name: str | None) -> Iterator[Path | None]:
    """Yields a path that can be read twice: the file itself, or a temporary copy of standard input or of a pipe."""
    if name is None:
        yield None
        return
    is_stdin = name == "-"
    if not is_stdin and not Path(name).is_fifo():
        yield Path(name)
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "input")
        source = sys.stdin.fileno() if is_stdin else name
        with copy.open("wb") as target, open(source, "rb", closefd=not is_stdin) as stream:
            # Copying stops just past the limit on a file's size, so that an endless stream is refused as too large.
            while target.tell() <= LARGEST_FILE and (chunk := stream.read(1 << 20)):
                target.write(chunk)
        yield copy
