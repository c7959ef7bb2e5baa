"""Declares the commands and their options, and parses a command line.

The parsed arguments have `run`, the function that carries out the command. Its docstring is the command's help text.
"""

import argparse
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from typing import NoReturn

import puzzlekit
from puzzlekit.cli import commands, experiments, views
from puzzlekit.experiments import measures
from puzzlekit.model.measures import MEASURES
from puzzlekit.search.portfolio.registry import algorithms, engines
from puzzlekit.support.errors import UsageError, suggestion

_EPILOG = """examples:
  puzzlekit solve hanoi n=3
  puzzlekit verify hanoi n=15 pegs=4 --solver frame-stewart
  puzzlekit distance my_puzzle.py:MyPuzzle n=8 --json

exit status: 0 yes, 1 a definite no, 2 bad input, 3 not settled, 70 a fault in puzzlekit, 130 interrupted"""


class _Parser(ArgumentParser):
    """Raises UsageError where argparse would print the usage and exit."""

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[0].upper()}{message[1:]}. See '{self.prog} --help'.")


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    top = _Parser(
        "puzzlekit", description=puzzlekit.__doc__, epilog=_EPILOG, formatter_class=argparse.RawTextHelpFormatter
    )
    top.add_argument("--version", action="version", version=f"puzzlekit {puzzlekit.__version__}")
    subparsers = top.add_subparsers(metavar="COMMAND", title="commands")
    for name, (run, declare) in _COMMANDS.items():
        parser = subparsers.add_parser(name, help=run.__doc__, description=run.__doc__, allow_abbrev=False)
        parser.set_defaults(run=run)
        parser.add_argument("--json", action="store_true", help="print one JSON object")
        declare(parser)

    if not arguments or arguments[0].startswith("-"):
        top.parse_args(arguments or ["--help"])  # prints the help or the version, and exits
        top.error("a command comes first")
    command = arguments[0]
    if command not in subparsers.choices:
        raise UsageError(f"There is no command {command!r}. {suggestion(command, subparsers.choices)}")
    # Options may stand between the key=value settings. argparse allows that only in a parser with no subparsers.
    parser = subparsers.choices[command]
    args, unknown = parser.parse_known_intermixed_args(arguments[1:])
    if unknown:
        advice = suggestion(unknown[0].partition("=")[0], parser._option_string_actions)
        raise UsageError(f"{command} has no option {unknown[0]!r}. {advice}")
    return args


def _whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, 0 or more")
    return int(text)


# Arguments that several commands share


def _add_puzzle(parser: ArgumentParser, *, optional: bool = False) -> None:
    source = "a catalogue name, or path/to/file.py, with :NAME if it has several puzzles"
    parser.add_argument("puzzle", metavar="PUZZLE", nargs="?" if optional else None, help=source)
    parser.add_argument("settings", metavar="key=value", nargs="*", default=[], help="the puzzle's parameters")


def _add_limits(parser: ArgumentParser, default_seconds: str = "no limit") -> None:
    parser.add_argument("--max-seconds", type=float, metavar="S", help=f"the time limit; default: {default_seconds}")
    parser.add_argument(
        "--max-memory", metavar="SIZE", help="the memory limit, such as 2G; default: half of what is free"
    )


def _add_threads(parser: ArgumentParser) -> None:
    parser.add_argument("--threads", type=int, metavar="N", help="the number of threads; default: one for each core")


def _add_search_options(
    parser: ArgumentParser, *, own_algorithm: bool = False, compares: bool = False, default_seconds: str = "no limit"
) -> None:
    """The keyword arguments change only the help text."""
    own = ", or your own as FILE.py:FUNCTION" if own_algorithm else ""
    several = "; give several with commas to compare them" if compares else ""
    parser.add_argument("--engine", default="auto", metavar="NAME", help=", ".join(engines()) + several)
    parser.add_argument("--algorithm", default="auto", metavar="NAME", help=", ".join(algorithms()) + own + several)
    _add_threads(parser)
    parser.add_argument(
        "--trust-hints", action="store_true", help="vouch for a heuristic that is admissible but not consistent"
    )
    _add_limits(parser, default_seconds)


def _add_weight(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--weight", type=float, metavar="W", help="run weighted A*, whose solution costs at most W times the minimum"
    )


def _add_explain(parser: ArgumentParser) -> None:
    parser.add_argument("--explain", action="store_true", help="report which method was chosen, why, and its cost")


def _add_disk(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--disk", metavar="DIR", help="keep states in this folder, not in memory; resumes a search there"
    )
    parser.add_argument("--cluster", metavar="ADDRESS", help="with --disk: use this Dask scheduler's workers")


def _add_certificate(parser: ArgumentParser) -> None:
    parser.add_argument("--certificate", metavar="FILE", help="write a certificate, which 'check' verifies")


def _add_encoding(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--encoding", metavar="NAME", help="the encoding of the text file, such as cp1251; default: detected"
    )


def _add_notation(parser: ArgumentParser) -> None:
    """The options that say how the moves in a text are written."""
    parser.add_argument(
        "--reading",
        metavar="WORDS",
        help="how to read ambiguous moves, joined by +: from-0 or from-1 (how places are numbered), "
        "items or steps (what the 2 in '2: A -> B' is), blank or tile (which of them moves), "
        "strict (a move that changes nothing is illegal)",
    )
    parser.add_argument(
        "--names", metavar="NAMES", help="the text's names for the pegs or other places, such as left,middle,right"
    )
    parser.add_argument(
        "--template", metavar="TEXT", help="how a move is written, such as '{item}: {source} nach {target}'"
    )
    _add_encoding(parser)


def _add_plot(parser: ArgumentParser, subject: str) -> None:
    """A bare `--plot` gives the empty string, which means that the chart opens in the browser."""
    parser.add_argument("--plot", nargs="?", const="", metavar="FILE", help=f"chart {subject}: .png, .svg or .pdf")


def _add_output(parser: ArgumentParser, help: str, *, metavar: str = "FILE", required: bool = False) -> None:
    parser.add_argument("-o", "--output", metavar=metavar, required=required, help=help)


def _add_workers(parser: ArgumentParser) -> None:
    parser.add_argument("--workers", type=int, metavar="N", help="the number of processes; default: one for each core")
    parser.add_argument("--cluster", metavar="ADDRESS", help="run on this Dask scheduler's workers instead")


# The arguments of each command


def _list(parser: ArgumentParser) -> None:
    _add_puzzle(parser, optional=True)


def _solve(parser: ArgumentParser) -> None:
    _add_puzzle(parser)
    parser.add_argument(
        "--solver", metavar="NAME", help="a closed-form solver, or 'derived' for the one that 'derive' finds"
    )
    parser.add_argument("--quick", action="store_true", help="settle for a good solution, with bounds on the minimum")
    _add_weight(parser)
    parser.add_argument(
        "--max-moves",
        type=_whole_number,
        metavar="N",
        help="the most moves to print; default: all, or a million with --json",
    )
    _add_search_options(parser, own_algorithm=True, default_seconds="no limit, or 10 with --quick")
    _add_explain(parser)
    _add_disk(parser)


def _distance(parser: ArgumentParser) -> None:
    _add_puzzle(parser)
    _add_certificate(parser)
    _add_weight(parser)
    _add_search_options(parser, own_algorithm=True)
    _add_explain(parser)
    _add_disk(parser)


def _prove(parser: ArgumentParser) -> None:
    _add_puzzle(parser)
    _add_certificate(parser)
    parser.add_argument("--measure", default="distance", metavar="NAME", help=", ".join(MEASURES))
    parser.add_argument("--solver", metavar="NAME", help="prove this solver legal and optimal, or refute it")
    _add_search_options(parser)


def _derive(parser: ArgumentParser) -> None:
    _add_puzzle(parser)
    _add_output(parser, "write the solver as a Python module", metavar="FILE.py")
    _add_search_options(parser)


def _check(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a certificate")
    _add_puzzle(parser, optional=True)
    _add_limits(parser)


def _explore(parser: ArgumentParser) -> None:
    _add_puzzle(parser)
    parser.add_argument("--all-pairs", action="store_true", help="also solve every start-goal problem")
    parser.add_argument(
        "--invariant", metavar="NAME", help="a method, or FILE.py:FUNCTION, that must hold in every state"
    )
    _add_plot(parser, "the number of states at each depth")
    parser.add_argument(
        "--checkpoint", metavar="DIR", help="save the search in this folder as it runs, and resume one that is there"
    )
    parser.add_argument("--max-depth", type=_whole_number, metavar="D", help="stop after the layer at this depth")
    _add_search_options(parser)
    _add_explain(parser)
    _add_disk(parser)


def _show(parser: ArgumentParser) -> None:
    _add_puzzle(parser)
    _add_output(parser, "write a .html, .gif, .svg or .png file; by default the player opens in the browser")
    parser.add_argument("--moves", metavar="FILE", help="show the solution in this file; - is standard input")
    parser.add_argument("--solver", metavar="NAME", help="show the solution of this closed-form solver")
    parser.add_argument("--graph", action="store_true", help="draw the state graph instead: .png, .svg or .pdf")
    parser.add_argument("--terminal", action="store_true", help="animate in the terminal")
    parser.add_argument("--first", type=_whole_number, default=1, metavar="K", help="the first move to show, from 1")
    parser.add_argument("--last", type=_whole_number, metavar="K", help="the last move to show")
    parser.add_argument(
        "--milliseconds", type=float, default=800, metavar="MS", help="the duration of a move; default: 800"
    )
    parser.add_argument("--no-hints", action="store_true", help="give the player no hints, and no solution to watch")
    parser.add_argument("--no-distance", action="store_true", help="hide the distance and the minimum in the game")
    _add_notation(parser)
    _add_search_options(parser)


def _export(parser: ArgumentParser) -> None:
    _add_puzzle(parser)
    _add_output(parser, "a .graphml, .gexf, .dot, .json or .pddl file", required=True)
    _add_search_options(parser)


def _add_no_minimum(parser: ArgumentParser) -> None:
    parser.add_argument("--no-minimum", action="store_true", help="only replay the moves, and skip the search")


def _verify(parser: ArgumentParser) -> None:
    _add_puzzle(parser)
    parser.add_argument("--moves", metavar="FILE", help="the file with the solution; - is standard input")
    parser.add_argument("--solver", metavar="NAME", help="verify this closed-form solver instead")
    parser.add_argument("--every-start", action="store_true", help="test the solver from every reachable state")
    _add_no_minimum(parser)
    _add_notation(parser)
    _add_search_options(parser, own_algorithm=True, default_seconds="no limit, or 60 for a PDDL plan's minimum")
    _add_explain(parser)
    _add_disk(parser)


def _grade(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file",
        metavar="FILE",
        help="rows in JSON, CSV, .gz, .parquet or .eval; by default with puzzle, params and answer",
    )
    parser.add_argument("settings", metavar="key=value", nargs="*", default=[], help="parameters for every row")
    parser.add_argument(
        "--puzzle", metavar="PUZZLE", help="the puzzle for every row: a catalogue name, or file.py[:NAME]"
    )
    parser.add_argument(
        "--answer", default="answer", metavar="COLUMN", help="where the answer is, such as response or choices.0.text"
    )
    parser.add_argument(
        "--param",
        action="append",
        default=[],
        metavar="KEY=COLUMN",
        help="take a parameter from a column, such as n=disks; may be repeated",
    )
    parser.add_argument(
        "--group",
        action="append",
        metavar="COLUMN",
        help="each row is one move, and the rows that agree in these columns make one answer, such as person,trial",
    )
    parser.add_argument(
        "--by", action="append", metavar="COLUMN", help="group the summary by these columns, such as model,size"
    )
    _add_plot(parser, "the success rate against size")
    _add_output(parser, "write the results to a .jsonl, .json or .csv file")
    _add_no_minimum(parser)
    _add_notation(parser)
    _add_search_options(parser, default_seconds="60 for each search")
    _add_workers(parser)


def _sample(parser: ArgumentParser) -> None:
    _add_puzzle(parser)
    parser.add_argument(
        "--distance", metavar="D", help="each start's distance from the goal, or a range such as 2..24; default: any"
    )
    parser.add_argument("--hardest", action="store_true", help="draw the layout's starts that are farthest from a goal")
    parser.add_argument(
        "--count", type=_whole_number, default=1, metavar="K", help="how many, for each distance; default: 1"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="the random seed; default: 0")
    parser.add_argument("--unique", action="store_true", help="draw only starts with one shortest solution")
    parser.add_argument(
        "--prompt", nargs="?", const="", metavar="FILE", help="add a prompt to each row; FILE has your own template"
    )
    _add_output(parser, "write the rows to a .jsonl, .json or .csv file")
    _add_encoding(parser)
    _add_search_options(parser)
    _add_explain(parser)


def _sweep(parser: ArgumentParser) -> None:
    _add_puzzle(parser)
    names = f"{', '.join(measures.MEASURES)}, or FILE.py:FUNCTION; give several with commas; default: distance"
    parser.add_argument("--measure", default="distance", metavar="NAMES", help=names)
    parser.add_argument("--instances", metavar="FILE", help="rows of parameters, such as those that 'sample' writes")
    parser.add_argument(
        "--by", action="append", metavar="COLUMN", help="give each measure's mean and median by these columns"
    )
    parser.add_argument("--weight", metavar="W", help="run weighted A*; give several with commas to compare them")
    parser.add_argument("--solver", metavar="NAME", help="compare this closed-form solver with the minimum")
    parser.add_argument("--store", metavar="FILE", help="keep rows in this SQLite file, and measure only what it lacks")
    parser.add_argument("--guess", action=argparse.BooleanOptionalAction, default=True, help="look for a formula")
    parser.add_argument("--format", metavar="NAME", help="table, csv, json, jsonl, markdown, latex or bfile")
    _add_output(parser, "write a .csv, .json, .jsonl, .md or .tex file, or an OEIS b-file as .txt")
    _add_plot(parser, "the measures on a log scale")
    _add_encoding(parser)
    _add_search_options(parser, own_algorithm=True, compares=True, default_seconds="600 for each measurement")
    _add_workers(parser)


def _cache(parser: ArgumentParser) -> None:
    _add_puzzle(parser, optional=True)
    parser.add_argument(
        "--prune", metavar="SIZE", help="delete the least recently used tables, down to this size, such as 1G or 0"
    )
    parser.add_argument("--build", metavar="SIZE", help="build the puzzle's largest tables that fit in this size")
    _add_threads(parser)
    _add_limits(parser)


# For each command, the function that runs it and the function that declares its arguments.
_COMMANDS: dict[str, tuple[Callable[..., int], Callable[[ArgumentParser], None]]] = {
    "list": (commands.list_puzzles, _list),
    "solve": (commands.solve, _solve),
    "distance": (commands.distance, _distance),
    "prove": (commands.prove, _prove),
    "derive": (commands.derive, _derive),
    "check": (commands.check, _check),
    "explore": (commands.explore, _explore),
    "show": (views.show, _show),
    "export": (views.export, _export),
    "verify": (commands.verify, _verify),
    "grade": (experiments.grade, _grade),
    "sample": (experiments.sample, _sample),
    "sweep": (experiments.sweep, _sweep),
    "cache": (commands.cache, _cache),
}
