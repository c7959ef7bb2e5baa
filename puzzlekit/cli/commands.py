"""The commands about one puzzle. Each returns the exit status, and its docstring is its text in --help."""

import sys
from argparse import Namespace
from itertools import islice
from typing import Any

import attrs

import puzzlekit
from puzzlekit.api.results import Distance, Interrupted, Solution
from puzzlekit.cli.loading import function_or_name, load_class, load_family, load_puzzle
from puzzlekit.cli.output import Terminal, fields_of, move_texts, print_json
from puzzlekit.cli.shared import (
    EXIT,
    check_plot,
    finish,
    options_of,
    plot_if_asked,
    preparing,
    puzzle_of,
    report,
    rereadable,
    storage_of,
    wording_of,
)
from puzzlekit.model.adopted.puzzle import Adopted
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.puzzles import registry
from puzzlekit.support.errors import LimitReached
from puzzlekit.support.limits.budget import Budget
from puzzlekit.support.text import plain

_MOST_JSON_MOVES = 1_000_000  # by default, since a JSON object is built in memory


def list_puzzles(args: Namespace, terminal: Terminal) -> int:
    """Show the catalogue, with parameters and solvers."""
    if args.puzzle is None:
        entries = puzzlekit.catalogue()
    else:
        entries = [registry.describe(args.puzzle, load_class(args.puzzle))]
        if args.settings:
            entries = [attrs.evolve(entries[0], solvers=tuple(load_puzzle(args.puzzle, args.settings).solvers))]
    if args.json:
        print_json({"puzzles": list(map(_entry_as_json, entries))})
        return 0
    for entry in entries:
        print(plain(f"{entry.name}: {entry.summary}"))
        print(plain("  parameters: " + " ".join(_with_default(*parameter) for parameter in entry.parameters.items())))
        if entry.solvers:
            print(plain("  solvers: " + ", ".join(entry.solvers)))
    return 0


def _entry_as_json(entry: registry.Entry) -> dict[str, Any]:
    return {name: value for name, value in fields_of(entry).items() if name != "puzzle"}  # that field is a class


def _with_default(name: str, default: Any) -> str:
    """A parameter as a user would type it."""
    if default is None:
        return name
    return f"{name}={str(default).lower() if isinstance(default, bool) else default}"


def solve(args: Namespace, terminal: Terminal) -> int:
    """Print a shortest solution, one move a line."""
    puzzle = puzzle_of(args)
    budget = Budget(args.max_seconds, args.max_memory)
    options = storage_of(args) | options_of(args, terminal)
    try:
        solution = puzzlekit.solve(puzzle, solver=args.solver, quick=args.quick, weight=args.weight, **options)
    except Interrupted as interruption:
        _print_solution(args, terminal, puzzle, interruption.solution, Budget())
        raise
    if args.quick:  # the search has used up the time, as it should
        budget = Budget(args.max_seconds, args.max_memory)
    return _print_solution(args, terminal, puzzle, solution, budget)


def _print_solution(args: Namespace, terminal: Terminal, puzzle: Puzzle, solution: Solution, budget: Budget) -> int:
    """The moves are generated as they are printed, so the limits apply here too."""
    finish(args, terminal, solution)
    most = _MOST_JSON_MOVES if args.json and args.max_moves is None else args.max_moves
    batches = move_texts(puzzle, solution.moves if most is None else islice(solution.moves, min(most, sys.maxsize)))
    moves: list[str] = []
    limit = None
    length = None
    start = None
    try:
        with budget.enforced():
            start = _start_used(puzzle, solution)
            if start is not None and not args.json:
                terminal.say(f"From the start {start}:")
            if args.json and solution.moves.states_length:
                length = solution.length  # known in advance, so it is reported even if a limit cuts the moves short
            for texts in batches:
                if args.json:
                    moves += texts
                else:
                    print("\n".join(texts), flush=True)
            if args.json:
                length = solution.length
    except LimitReached as stop:
        limit = stop.limit
        terminal.say(f"The moves are cut short by the limit on {limit}. Raise --max-{limit} to get them all.")
    if args.json:
        listing: dict[str, Any] = {
            "length": length,
            "moves": moves,
            "truncated": bool(limit) or (length or 0) > len(moves),
        }
        if start is not None:
            listing["start"] = start
        print_json(fields_of(solution) | {"limit": limit or solution.limit} | listing)
    elif not limit and (terminal.interactive or args.quick or _needs_summary(solution)):
        terminal.say(str(solution))
    _advise(terminal, solution)
    return EXIT["unknown" if limit else solution.status]


def _advise(terminal: Terminal, result: Distance) -> None:
    from puzzlekit.api.solve import TRY_QUICK

    if TRY_QUICK in result.notes:
        terminal.say(TRY_QUICK)


def _start_used(puzzle: Puzzle, solution: Solution) -> str | None:
    """The text of the solution's start, if the puzzle has several."""
    if solution.status != "solved" or not (isinstance(puzzle, Adopted) and puzzle.adoption.other_starts):
        return None
    return puzzle.format_state(next(iter(solution.path)))


def _needs_summary(solution: Solution) -> bool:
    """Whether the moves alone would mislead a script that reads them. The summary then goes to standard error."""
    has_caveat = solution.rests_on or solution.optimality or not (solution.optimal or solution.solver)
    return solution.status != "solved" or bool(has_caveat)


def distance(args: Namespace, terminal: Terminal) -> int:
    """Find the minimum number of moves."""
    puzzle = puzzle_of(args)
    options = storage_of(args) | options_of(args, terminal)
    result = puzzlekit.distance(puzzle, certificate=args.certificate, weight=args.weight, **options)
    status = report(args, terminal, result, "unknown" if result.certified is False else result.status)
    _advise(terminal, result)
    return status


def prove(args: Namespace, terminal: Terminal) -> int:
    """Prove the minimum for every n, or that a recursive solver attains it."""
    with preparing(args):
        family = load_family(args.puzzle, args.settings)
    result = puzzlekit.prove(
        family, measure=args.measure, solver=args.solver, certificate=args.certificate, **options_of(args, terminal)
    )
    if args.certificate and result.status != "proved":
        terminal.say("No certificate was written: there is no proof.")
    return report(args, terminal, result, result.status)


def derive(args: Namespace, terminal: Terminal) -> int:
    """Find the optimal recursive solver for every n."""
    with preparing(args):
        family = load_family(args.puzzle, args.settings)
    result = puzzlekit.derive(family, output=args.output, **options_of(args, terminal))
    if args.output and not result.file:
        terminal.say("No file was written: there is no solver.")
    return report(args, terminal, result, result.status)


def check(args: Namespace, terminal: Terminal) -> int:
    """Verify a certificate. With a puzzle, also check that the certificate is about it."""
    from puzzlekit.checks import documents

    subject = None
    if args.puzzle:
        with preparing(args):
            is_theorem = documents.load(args.file).get("kind") == "theorem"
            load = load_family if is_theorem else load_puzzle
            subject = load(args.puzzle, args.settings)
    result = puzzlekit.check(args.file, subject, max_seconds=args.max_seconds, max_memory=args.max_memory)
    return report(args, terminal, result, "valid" if result.valid else "invalid")


def explore(args: Namespace, terminal: Terminal) -> int:
    """Count the states that are reachable from the start, layer by layer."""
    puzzle = puzzle_of(args)
    check_plot(args)
    result = puzzlekit.explore(
        puzzle,
        all_pairs=args.all_pairs,
        invariant=None if args.invariant is None else function_or_name(args.invariant),
        checkpoint=args.checkpoint,
        max_depth=args.max_depth,
        **storage_of(args),
        **options_of(args, terminal),
    )
    if result.status != "violated":
        plot_if_asked(args, terminal, result)
    return report(args, terminal, result, result.status)


def verify(args: Namespace, terminal: Terminal) -> int:
    """Replay a solution, and compare it with the minimum."""
    puzzle = puzzle_of(args)
    with rereadable(args.moves) as moves:
        result = puzzlekit.verify(
            puzzle,
            moves,
            solver=args.solver,
            every_start=args.every_start,
            minimum=not args.no_minimum,
            encoding=args.encoding,
            **wording_of(args),
            **storage_of(args),
            **options_of(args, terminal),
        )
    return report(args, terminal, result, "valid" if args.no_minimum and result.verdict == "legal" else result.verdict)


def cache(args: Namespace, terminal: Terminal) -> int:
    """List or prune the stored pattern databases, or build them for a puzzle."""
    puzzle = puzzle_of(args) if args.puzzle else None
    limits = {name: getattr(args, name) for name in ("threads", "max_seconds", "max_memory")}
    result = puzzlekit.cache(puzzle, build=args.build, prune=args.prune, progress=terminal, **limits)
    return report(args, terminal, result, "complete")
