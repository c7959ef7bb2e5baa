"""What the commands share."""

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
from puzzlekit.engines.budget import Budget
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.notation.encoding import LARGEST_FILE

EXIT = {
    **dict.fromkeys(("solved", "complete", "optimal", "proved", "valid", "rightly_unsolvable"), 0),
    **dict.fromkeys(("unsolvable", "suboptimal", "incomplete", "illegal", "invalid", "violated"), 1),
    "malformed": 2,
    **dict.fromkeys(("unknown", "legal", "conjectured", "checked"), 3),
}


@contextmanager
def preparing(given: Namespace) -> Iterator[None]:
    """Work before the verb, such as making a user's puzzle, which counts against its limits."""
    budget = Budget(given.max_seconds, given.max_memory)
    with budget.enforced():
        yield
    if given.max_seconds is not None:
        given.max_seconds = budget.seconds_left


def puzzle_of(given: Namespace) -> Puzzle:
    with preparing(given):
        return load_puzzle(given.puzzle, given.settings)


def options_of(given: Namespace, terminal: Terminal) -> Any:
    names = ("engine", "threads", "max_seconds", "max_memory", "trust_hints")
    algorithm = functions_or_names(given.algorithm)
    return {"progress": terminal, "algorithm": algorithm} | {name: getattr(given, name) for name in names}


def storage_of(given: Namespace) -> Any:
    return {"disk": given.disk, "cluster": given.cluster}


def wording_of(given: Namespace) -> Any:
    return {name: getattr(given, name) for name in ("reading", "names", "template")}


def report(given: Namespace, terminal: Terminal, result: Any, outcome: str) -> int:
    terminal.finish(result, explain=getattr(given, "explain", False))
    if given.json:
        print_json(fields_of(result))
    else:
        print(result)
    return EXIT[outcome]


def check_plot(given: Namespace) -> None:
    if given.plot is not None:
        from puzzlekit.views.plot import check_plottable

        check_plottable(given.plot or None)


def plot_if_asked(given: Namespace, terminal: Terminal, result: Any) -> None:
    if given.plot is not None and not (view := puzzlekit.plot(result, output=given.plot or None)).file:
        open_view(view.saved(None), terminal)


def open_view(view: "puzzlekit.View", terminal: Terminal) -> None:
    if not view.open():
        terminal.say(f"No browser was found. Open {view.file} yourself.")


@contextmanager
def rereadable(name: str | None) -> Iterator[Path | None]:
    """The file itself, or a copy on disk where it is standard input or a pipe."""
    if name is None or (name != "-" and not Path(name).is_fifo()):
        yield None if name is None else Path(name)
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "input")
        with (
            copy.open("wb") as target,
            open(sys.stdin.fileno() if name == "-" else name, "rb", closefd=name != "-") as f,
        ):
            while target.tell() <= LARGEST_FILE and (chunk := f.read(1 << 20)):
                target.write(chunk)
        yield copy
