"""The grammar of the command line."""

import argparse
from collections.abc import Callable, Sequence
from typing import Any, Literal, NoReturn

import puzzlekit
from puzzlekit.cli import commands, experiments, views
from puzzlekit.engines.registry import algorithms, engines
from puzzlekit.experiments import measures
from puzzlekit.model.errors import UsageError, suggestion
from puzzlekit.model.measures import MEASURES

_EXAMPLES = """examples:
  puzzlekit solve hanoi n=3
  puzzlekit verify hanoi n=15 pegs=4 --solver frame-stewart
  puzzlekit distance my_puzzle.py:MyPuzzle n=8 --json

exit status: 0 yes, 1 a definite no, 2 bad input, 3 not settled, 70 our fault, 130 interrupted"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[0].upper()}{message[1:]}. See '{self.prog} --help'.")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, 0 or more")
    return int(text)


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    top = _Parser(
        "puzzlekit", description=puzzlekit.__doc__, epilog=_EXAMPLES, formatter_class=argparse.RawTextHelpFormatter
    )
    top.add_argument("--version", action="version", version=f"puzzlekit {puzzlekit.__version__}")
    verbs = top.add_subparsers(metavar="COMMAND", title="commands")

    def command(
        name: str,
        run: Callable[..., int],
        *,
        file: str = "",
        searches: bool = True,
        limited: bool = False,
        seconds: str = "no limit",
        puzzle: Literal["needed", "optional", "none"] = "needed",
    ) -> Any:
        parser = verbs.add_parser(name, help=run.__doc__, description=run.__doc__, allow_abbrev=False)
        parser.set_defaults(run=run)
        if file:
            parser.add_argument("file", metavar="FILE", help=file)
        source = "a catalogue name, or path/to/file.py:ClassName"
        if puzzle != "none":
            parser.add_argument("puzzle", metavar="PUZZLE", nargs=None if puzzle == "needed" else "?", help=source)
            parser.add_argument("settings", metavar="key=value", nargs="*", default=[], help="the puzzle's parameters")
        parser.add_argument("--json", action="store_true", help="print one JSON object")
        if searches:
            several = "; several with commas, to compare them" if name == "sweep" else ""
            own = ", or your own as FILE.py:FUNCTION" if name in ("solve", "distance", "verify", "sweep") else ""
            parser.add_argument("--engine", default="auto", metavar="NAME", help=", ".join(engines()) + several)
            parser.add_argument(
                "--algorithm", default="auto", metavar="NAME", help=", ".join(algorithms()) + own + several
            )
            parser.add_argument("--threads", type=int, metavar="N", help="default: all cores")
            parser.add_argument(
                "--trust-hints", action="store_true", help="vouch for a heuristic that is admissible but not consistent"
            )
        if name in ("solve", "distance", "explore", "verify", "sample"):
            parser.add_argument("--explain", action="store_true", help="tell what was chosen, why, and what it took")
        if searches or limited:
            parser.add_argument("--max-seconds", type=float, metavar="S", help=f"default: {seconds}")
            parser.add_argument("--max-memory", metavar="SIZE", help="such as 2G; default: half of what is free")
        return parser

    command("list", commands.list_puzzles, searches=False, puzzle="optional")
    solve = command("solve", commands.solve)
    solve.add_argument("--solver", metavar="NAME", help="use this closed form, or 'derived'")
    solve.add_argument("--quick", action="store_true", help="settle for a good solution, with bounds on the minimum")
    solve.add_argument("--max-moves", type=_count, metavar="N", help="default: all, or a million with --json")
    distance, prove = command("distance", commands.distance), command("prove", commands.prove)
    for certifier in distance, prove:
        certifier.add_argument("--certificate", metavar="FILE", help="write evidence that 'check' accepts")
    prove.add_argument("--measure", default="distance", metavar="NAME", help=", ".join(MEASURES))
    command("derive", commands.derive).add_argument("-o", "--output", metavar="FILE.py", help="write it as Python")
    command("check", commands.check, file="a certificate", searches=False, limited=True, puzzle="optional")
    explore = command("explore", commands.explore)
    explore.add_argument("--all-pairs", action="store_true", help="also solve every start-goal problem")
    explore.add_argument("--invariant", metavar="NAME", help="a method, or FILE.py:FUNCTION, that must always hold")
    explore.add_argument("--plot", nargs="?", const="", metavar="FILE", help="chart the layers: .png, .svg or .pdf")
    explore.add_argument("--checkpoint", metavar="DIR", help="save there as it goes, and go on from what is there")
    explore.add_argument("--max-depth", type=_count, metavar="D", help="stop after this layer")
    show = command("show", views.show)
    show.add_argument("-o", "--output", metavar="FILE", help=".html, .gif, .svg or .png; by default the browser opens")
    show.add_argument("--moves", metavar="FILE", help="show this solution; - is standard input")
    show.add_argument("--solver", metavar="NAME", help="show this closed form")
    show.add_argument("--graph", action="store_true", help="draw the state graph instead: .png, .svg or .pdf")
    show.add_argument("--terminal", action="store_true", help="animate in the terminal")
    show.add_argument("--first", type=_count, default=1, metavar="K", help="the first move to show, from 1")
    show.add_argument("--last", type=_count, metavar="K", help="the last move to show")
    show.add_argument("--milliseconds", type=float, default=800, metavar="MS", help="for each move; default: 800")
    formats = ".graphml, .gexf, .dot, .json or .pddl"
    command("export", views.export).add_argument("-o", "--output", required=True, metavar="FILE", help=formats)
    verify = command("verify", commands.verify)
    verify.add_argument("--moves", metavar="FILE", help="the solution; - is standard input")
    verify.add_argument("--solver", metavar="NAME", help="verify this closed form instead")
    verify.add_argument("--every-start", action="store_true", help="test the solver from every reachable state")
    for searcher in solve, distance, explore, verify:
        searcher.add_argument("--disk", metavar="DIR", help="keep the search there, and go on from what is there")
        searcher.add_argument("--cluster", metavar="ADDRESS", help="with --disk: use this Dask scheduler's workers")
    grade = command(
        "grade",
        experiments.grade,
        file="JSON or CSV rows; by default with puzzle, params and answer",
        puzzle="none",
        seconds="60 a search",
    )
    grade.add_argument("settings", metavar="key=value", nargs="*", default=[], help="parameters of every row")
    grade.add_argument("--puzzle", metavar="PUZZLE", help="of every row: a catalogue name, or file.py:ClassName")
    grade.add_argument("--answer", default="answer", metavar="COLUMN", help="such as response, or choices.0.text")
    grade.add_argument("--param", action="append", default=[], metavar="KEY=COLUMN", help="such as n=disks; repeat it")
    grade.add_argument("--by", action="append", metavar="COLUMN", help="group the summary by these, such as model,size")
    grade.add_argument("--plot", nargs="?", const="", metavar="FILE", help="chart it against size: .png, .svg or .pdf")
    for reader in verify, grade, show:
        reader.add_argument("--reading", metavar="WORDS", help="from-0 or from-1; items or steps; blank or tile")
        reader.add_argument("--names", metavar="NAMES", help="of the pegs or other places, such as left,middle,right")
        reader.add_argument("--template", metavar="TEXT", help="of a move, such as '{item}: {source} nach {target}'")
    sample = command("sample", experiments.sample)
    sample.add_argument("--distance", type=_count, required=True, metavar="D", help="the exact minimum")
    sample.add_argument("--count", type=_count, default=1, metavar="K", help="default: 1")
    sample.add_argument("--seed", type=int, default=0, metavar="S", help="default: 0")
    sample.add_argument("--unique", action="store_true", help="draw only starts with one shortest solution")
    sample.add_argument("--prompt", nargs="?", const="", metavar="FILE", help="add a prompt, perhaps from a template")
    for writer in grade, sample:
        writer.add_argument("-o", "--output", metavar="FILE", help="write the rows to a .jsonl, .json or .csv file")
    sweep = command("sweep", experiments.sweep, seconds="600 a measurement")
    names = f"{', '.join(measures.MEASURES)}, or FILE.py:FUNCTION; several with commas; default: distance"
    sweep.add_argument("--measure", default="distance", metavar="NAMES", help=names)
    sweep.add_argument("--instances", metavar="FILE", help="rows of parameters, such as those that sample writes")
    sweep.add_argument("--solver", metavar="NAME", help="compare this closed form with the minimum")
    sweep.add_argument("--store", metavar="FILE", help="keep rows in this SQLite file, and do only what it lacks")
    sweep.add_argument("--guess", action=argparse.BooleanOptionalAction, default=True, help="look for a formula")
    sweep.add_argument("--format", metavar="NAME", help="table, csv, json, jsonl, markdown, latex or bfile")
    sweep.add_argument("-o", "--output", metavar="FILE", help=".csv, .json, .jsonl, .md, .tex, or .txt for a b-file")
    sweep.add_argument(
        "--plot", nargs="?", const="", metavar="FILE", help="chart it on a log scale: .png, .svg or .pdf"
    )
    for runner in sweep, grade:
        runner.add_argument("--workers", type=int, metavar="N", help="processes; default: one for each core")
        runner.add_argument("--cluster", metavar="ADDRESS", help="run on this Dask scheduler instead")
    for reader in verify, grade, show, sample, sweep:
        reader.add_argument("--encoding", metavar="NAME", help="of the text file, such as cp1251; default: detected")
    cache = command("cache", commands.cache, searches=False, limited=True, puzzle="optional")
    cache.add_argument("--prune", metavar="SIZE", help="delete the longest unused, down to this size, such as 1G or 0")
    cache.add_argument("--build", metavar="SIZE", help="build the puzzle's largest tables within this size")
    cache.add_argument("--threads", type=int, metavar="N", help="default: all cores")

    if not arguments or arguments[0].startswith("-"):
        top.parse_args(arguments or ["--help"])
        top.error("a command comes first")
    if arguments[0] not in verbs.choices:
        raise UsageError(f"There is no command {arguments[0]!r}. {suggestion(arguments[0], verbs.choices)}")
    parser = verbs.choices[arguments[0]]
    given, strays = parser.parse_known_intermixed_args(arguments[1:])
    for stray in strays:
        flags = parser._option_string_actions
        raise UsageError(f"{arguments[0]} has no option {stray!r}. {suggestion(stray.partition('=')[0], flags)}")
    return given
