"""The commands about one puzzle. Each returns the exit status."""

import sys
from argparse import Namespace
from itertools import islice

import attrs

import puzzlekit
from puzzlekit.cli.loading import function_or_name, load_class, load_family, load_puzzle
from puzzlekit.cli.output import Terminal, fields_of, move_texts, print_json
from puzzlekit.cli.shared import (
    EXIT,
    check_plot,
    options_of,
    plot_if_asked,
    preparing,
    puzzle_of,
    report,
    rereadable,
    storage_of,
    wording_of,
)
from puzzlekit.engines.budget import Budget
from puzzlekit.model.errors import LimitReached
from puzzlekit.model.text import plain
from puzzlekit.puzzles import registry

_JSON_MOVES = 1_000_000


def list_puzzles(given: Namespace, terminal: Terminal) -> int:
    """Show the catalogue, with parameters and solvers."""
    if given.puzzle is None:
        entries = puzzlekit.catalogue()
    else:
        entries = [registry.describe(given.puzzle, load_class(given.puzzle))]
        if given.settings:
            entries = [attrs.evolve(entries[0], solvers=tuple(load_puzzle(given.puzzle, given.settings).solvers))]
    if given.json:
        print_json({"puzzles": [{k: v for k, v in fields_of(entry).items() if k != "puzzle"} for entry in entries]})
        return 0
    for entry in entries:
        defaults = {k: str(v).lower() if isinstance(v, bool) else v for k, v in entry.parameters.items()}
        print(plain(f"{entry.name}: {entry.summary}"))
        print(plain("  parameters: " + " ".join(k if v is None else f"{k}={v}" for k, v in defaults.items())))
        if entry.solvers:
            print(plain("  solvers: " + ", ".join(entry.solvers)))
    return 0


def solve(given: Namespace, terminal: Terminal) -> int:
    """Print a shortest solution, one move a line."""
    puzzle = puzzle_of(given)
    budget = Budget(given.max_seconds, given.max_memory)
    solution = puzzlekit.solve(
        puzzle, solver=given.solver, quick=given.quick, **storage_of(given), **options_of(given, terminal)
    )
    terminal.finish(solution, explain=given.explain)
    most = _JSON_MOVES if given.json and given.max_moves is None else given.max_moves
    batches = move_texts(puzzle, solution.moves if most is None else islice(solution.moves, min(most, sys.maxsize)))
    moves: list[str] = []
    limit = length = None
    try:
        with budget.enforced():
            if given.json and solution.moves.states_length:
                length = solution.length
            for texts in batches:
                if given.json:
                    moves += texts
                else:
                    print("\n".join(texts), flush=True)
            length = solution.length if given.json else None
    except LimitReached as stop:
        limit = stop.limit
        terminal.say(f"The moves are cut short by the limit on {limit}. Raise --max-{limit} to get them all.")
    if given.json:
        listing = {"length": length, "moves": moves, "truncated": bool(limit) or (length or 0) > len(moves)}
        print_json(fields_of(solution) | {"limit": limit or solution.limit} | listing)
    elif not limit and (
        terminal.interactive
        or solution.status != "solved"
        or given.quick
        or solution.rests_on
        or solution.optimality
        or not (solution.optimal or solution.solver)
    ):
        terminal.say(str(solution))
    return EXIT["unknown" if limit else solution.status]


def distance(given: Namespace, terminal: Terminal) -> int:
    """Find the minimum number of moves."""
    puzzle = puzzle_of(given)
    result = puzzlekit.distance(
        puzzle, certificate=given.certificate, **storage_of(given), **options_of(given, terminal)
    )
    return report(given, terminal, result, "unknown" if result.certified is False else result.status)


def prove(given: Namespace, terminal: Terminal) -> int:
    """Prove the minimum for every n."""
    with preparing(given):
        family = load_family(given.puzzle, given.settings)
    result = puzzlekit.prove(
        family, measure=given.measure, certificate=given.certificate, **options_of(given, terminal)
    )
    if given.certificate and result.status != "proved":
        terminal.say("No certificate was written: there is no proof.")
    return report(given, terminal, result, result.status)


def derive(given: Namespace, terminal: Terminal) -> int:
    """Find the optimal recursive solver for every n."""
    with preparing(given):
        family = load_family(given.puzzle, given.settings)
    result = puzzlekit.derive(family, output=given.output, **options_of(given, terminal))
    if given.output and not result.file:
        terminal.say("No file was written: there is no solver.")
    return report(given, terminal, result, result.status)


def check(given: Namespace, terminal: Terminal) -> int:
    """Re-verify a certificate, and that it is about the puzzle if one is given."""
    from puzzlekit.checks import documents

    subject = None
    if given.puzzle:
        with preparing(given):
            is_theorem = documents.load(given.file).get("kind") == "theorem"
            subject = (load_family if is_theorem else load_puzzle)(given.puzzle, given.settings)
    result = puzzlekit.check(given.file, subject, max_seconds=given.max_seconds, max_memory=given.max_memory)
    return report(given, terminal, result, "valid" if result.valid else "invalid")


def explore(given: Namespace, terminal: Terminal) -> int:
    """Count all that is reachable from the start."""
    puzzle = puzzle_of(given)
    check_plot(given)
    result = puzzlekit.explore(
        puzzle,
        all_pairs=given.all_pairs,
        invariant=None if given.invariant is None else function_or_name(given.invariant),
        checkpoint=given.checkpoint,
        max_depth=given.max_depth,
        **storage_of(given),
        **options_of(given, terminal),
    )
    if result.status != "violated":
        plot_if_asked(given, terminal, result)
    return report(given, terminal, result, result.status)


def verify(given: Namespace, terminal: Terminal) -> int:
    """Replay a solution, and compare it with the minimum."""
    puzzle = puzzle_of(given)
    with rereadable(given.moves) as moves:
        result = puzzlekit.verify(
            puzzle,
            moves,
            solver=given.solver,
            every_start=given.every_start,
            encoding=given.encoding,
            **wording_of(given),
            **storage_of(given),
            **options_of(given, terminal),
        )
    return report(given, terminal, result, result.verdict)


def cache(given: Namespace, terminal: Terminal) -> int:
    """List or prune the stored pattern databases, or build a puzzle's."""
    puzzle = puzzle_of(given) if given.puzzle else None
    limits = {name: getattr(given, name) for name in ("threads", "max_seconds", "max_memory")}
    result = puzzlekit.cache(puzzle, build=given.build, prune=given.prune, progress=terminal, **limits)
    return report(given, terminal, result, "complete")
