"""The commands that run many searches. Each returns the exit status."""

from argparse import Namespace
from itertools import count
from tempfile import TemporaryFile
from typing import Any

import attrs

import puzzlekit
from puzzlekit.cli.loading import functions_or_names, load_class, names_a_file, pairs
from puzzlekit.cli.output import Terminal, fields_of, print_json
from puzzlekit.cli.shared import check_plot, options_of, plot_if_asked, puzzle_of, rereadable, wording_of
from puzzlekit.experiments import records
from puzzlekit.model.errors import UsageError
from puzzlekit.model.files import check_writable
from puzzlekit.model.text import plain
from puzzlekit.notation.encoding import open_text


def _check_output(given: Namespace) -> None:
    if given.output:
        records.check_suffix(given.output)
        check_writable(given.output)


def grade(given: Namespace, terminal: Terminal) -> int:
    """Verify many answers, and summarise them."""
    check_plot(given)
    choices = {name: getattr(given, name) for name in ("answer", "by", "output", "encoding", "workers", "cluster")}
    choices |= {"params": pairs(given.settings), "param": pairs(given.param), **wording_of(given)}
    choices["puzzle"] = load_class(given.puzzle) if names_a_file(given.puzzle or "") else given.puzzle
    numbers = count(1)
    with rereadable(given.file) as answers, TemporaryFile("w+") as spool:

        def on_result(row: dict[str, Any]) -> None:
            if given.json:
                spool.write(", " * (next(numbers) > 1) + records.json_text(row))
            elif not given.output:
                terminal.clear()
                print(plain(f"{next(numbers)}  {row['verdict'] or 'error'}: {row['reason'] or row['error']}"))

        result = puzzlekit.grade(answers or "", on_result=on_result, **choices, **options_of(given, terminal))
        terminal.clear()
        if given.json:
            print_json(fields_of(result), spooled=("results", spool))
        else:
            print("\n" * (not given.output) + str(attrs.evolve(result, notes=())))
    for note in result.notes:
        terminal.say(note)
    if any(group["success_rate"] is not None for group in result.summary):
        plot_if_asked(given, terminal, result)
    return 0


def sample(given: Namespace, terminal: Terminal) -> int:
    """Draw instances at an exact distance from the goal."""
    _check_output(given)
    puzzle, draw = puzzle_of(given), {"count": given.count, "seed": given.seed}
    draw |= {"unique": given.unique, "prompt": given.prompt is not None}
    if given.prompt:
        with open_text(given.prompt, given.encoding) as template:
            draw["prompt"] = template.read().rstrip()
        if not draw["prompt"]:
            raise UsageError(f"{given.prompt} is empty. Write the prompt in it, with slots such as {{start}}.")
    result = puzzlekit.sample(puzzle, distance=given.distance, **draw, **options_of(given, terminal))
    for note in result.notes:
        terminal.say(note)
    terminal.finish(result, explain=given.explain)
    if given.output:
        records.write_rows(given.output, result.instances)
    if given.json:
        print_json(fields_of(result))
    elif not given.output:
        print(records.as_jsonl(result.instances), end="")
    return 0 if result.population else 1


def sweep(given: Namespace, terminal: Terminal) -> int:
    """Measure a grid of parameters, such as n=1..12 pegs=3,4, and look for the pattern."""
    from puzzlekit.views.tables import format_named

    form = format_named(given.format, given.output)
    check_writable(given.output)
    check_plot(given)
    choices = {name: getattr(given, name) for name in ("solver", "store", "guess", "workers", "cluster")}
    family = load_class(given.puzzle)
    choices["measure"] = functions_or_names(given.measure)
    if given.instances is not None:
        from puzzlekit.experiments.grids import instances_in  # it loads the reader, which slows start-up

        choices["instances"] = instances_in(given.instances, family, given.encoding)
    result = puzzlekit.sweep(family, pairs(given.settings), **choices, **options_of(given, terminal))
    terminal.clear()
    if given.json:
        print_json(fields_of(result))
    elif given.output or form == "table":
        print(puzzlekit.table(result) + "".join(f"{line}\n" for line in result.findings(given.puzzle)), end="")
    else:
        print(puzzlekit.table(result, format=form), end="")
    if given.output:
        records.write_text(given.output, puzzlekit.table(result, format=form))
    plot_if_asked(given, terminal, result)
    if result.unsaved:
        terminal.say(f"{result.unsaved} of these measurements are not in the store.")
    return 2 if result.unsaved else 0
