"""`grade`: verdicts on a stream of answers."""

import json
import os
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import ExitStack
from typing import Any, NamedTuple, Unpack

from puzzlekit.analysis.options import Options, budget_for, lists_options
from puzzlekit.experiments.answers import ADVICE, read_rows
from puzzlekit.experiments.batches import KEYS, GradingJob, graded_by_workers, outcome_of
from puzzlekit.experiments.columns import MISSING, InstanceKey, RowLayout, value_at
from puzzlekit.experiments.grader import Family, Judges
from puzzlekit.experiments.records import RowWriter, check_suffix
from puzzlekit.experiments.summary import Summary
from puzzlekit.model.errors import UsageError, suggestion
from puzzlekit.model.files import check_writable
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.model.results import Grading
from puzzlekit.notation.encoding import settled_encoding
from puzzlekit.notation.wording import Wording
from puzzlekit.puzzles import registry

_WORTH_WORKERS = 2000  # rows
_MOST_COUNTED = 10_000  # instances whose rows are counted beforehand
_REPORT_SECONDS = 0.2
_DERIVED = ("puzzle", "size")

Row = Mapping[str, Any]


@lists_options
def grade(
    answers: "str | os.PathLike[str] | Iterable[Row]",
    *,
    puzzle: Family | None = None,
    params: Mapping[str, Any] | None = None,
    answer: str = "answer",
    param: Mapping[str, str] | None = None,
    by: str | Iterable[str] | None = None,
    output: "str | os.PathLike[str] | None" = None,
    on_result: Callable[[dict[str, Any]], object] | None = None,
    reading: str | Iterable[str] | None = None,
    names: str | Iterable[str] | None = None,
    template: str | None = None,
    encoding: str | None = None,
    workers: int | None = None,
    cluster: Any = None,
    **options: Unpack[Options],
) -> Grading:
    """Verify each row's `answer` against its `puzzle` and `params`. Other columns pass through.

    Rows name catalogue puzzles only. The limits apply to each search, and `max_seconds` is 60 by default. A column may
    be a dotted path, such as "choices.0.text".

    Args:
        answers: the rows, or the path of a JSON or CSV file.
        puzzle: the class or catalogue name of every row's puzzle.
        params: parameters that hold for every row.
        answer: the column of the answer.
        param: the column of each further parameter, such as `{"n": "disks"}`.
        by: the columns that group the summary, in place of "puzzle" and "size".
        output: a ".jsonl", ".json" or ".csv" file that gets each result as it is ready. They are then not kept.
        on_result: called with each result, in order. They are then not kept.
        reading: as for `verify`, like `names` and `template`.
        encoding: of the file, such as "cp1251", where the guess is wrong.
        workers: how many processes. By default one for each core, or none for under 2,000 rows.
        cluster: as for `sweep`.

    Returns:
        A `Grading`. A row that cannot be graded raises nothing: it gets an `error`.

    Raises:
        UsageError: an option is wrong, or the file cannot be read as rows.

    >>> graded = grade([{"puzzle": "hanoi", "params": {"n": 1}, "answer": "A>B B>C", "model": "mine"}])
    >>> [graded.results[0][key] for key in ("model", "verdict", "excess")]
    ['mine', 'suboptimal', 1]
    """
    budget, wording = budget_for(options), Wording.of(reading, names, template, encoding)
    layout = RowLayout(_checked(puzzle, [*(params or ()), *(param or ())]), params or {}, answer, param or {})
    if not callable(puzzle):
        wording.check()
    if output is not None:
        check_suffix(output)
        check_writable(output, answers)
    columns = [part.strip() for word in ([by] if isinstance(by, str) else by or ()) for part in word.split(",")]
    notes: list[str] = []
    if isinstance(answers, str | os.PathLike):
        encoding, notes = settled_encoding(answers, encoding)
    rows = _rereadable(answers, layout, encoding)
    contents = _InputSurvey.of(rows(), layout, columns, looks_at_text=str(output).lower().endswith(".csv"))
    groups, by_size = Summary(columns or _DERIVED), Summary(sized := list(dict.fromkeys([*columns, *_DERIVED])))

    job = GradingJob(layout, wording, options)
    if workers is None and cluster is None and (contents.rows < _WORTH_WORKERS or not job.can_travel):
        graded = _graded_here(rows(), job, contents.counts)
    else:
        graded = graded_by_workers(rows(), job, contents.counts, workers, cluster, budget.warn)
    results: list[dict[str, Any]] = []
    first_error, reported = None, 0.0
    with ExitStack() as stack:
        stack.callback(graded.close)
        takers: list[Callable[[dict[str, Any]], object]] = [on_result] if on_result else []
        if output is not None:
            takers.append(stack.enter_context(RowWriter(output, contents.columns, marked=contents.is_beyond_ascii)))
        for done, (row, outcome) in enumerate(graded, 1):
            result = _merged(row, outcome)
            for take in takers or [results.append]:
                take(result)
            groups.add([_group_of(row, outcome, column) for column in columns or _DERIVED], outcome)
            by_size.add([_group_of(row, outcome, column) for column in sized], outcome)
            first_error = first_error or outcome.get("error")
            if budget.seconds > reported + _REPORT_SECONDS or done == contents.rows:
                budget.report(done, contents.rows)
                reported = budget.seconds
    summary = groups.records()
    is_all_errors = first_error and all(group["errors"] == group["rows"] for group in summary)
    if is_all_errors:
        notes.insert(0, f"No row could be graded. {first_error} {ADVICE}")
    return Grading(
        results=results, summary=summary, by_size=by_size.records(), notes=tuple(notes), seconds=budget.seconds
    )


def _checked(puzzle: Family | None, keys: list[str]) -> Family | None:
    """Fail before the work rather than in every row."""
    if isinstance(puzzle, Puzzle):
        raise UsageError("Give the puzzle's class or name, with params. A Grader takes a puzzle that is already made.")
    if puzzle is not None:
        family: Any = registry.find(puzzle) if isinstance(puzzle, str) else puzzle
        registry.arguments_for(family, dict.fromkeys(keys))
    return puzzle.lower() if isinstance(puzzle, str) else puzzle


def _rereadable(answers: Any, layout: RowLayout, encoding: str | None) -> Callable[[], Iterable[Any]]:
    if isinstance(answers, str | os.PathLike):
        return lambda: read_rows(answers, layout.needed, encoding=encoding)
    rows = list(answers)
    return lambda: rows


class _InputSurvey(NamedTuple):
    """What a first pass finds, which also meets any fault of the file before anything is written."""

    rows: int
    columns: list[str]  # of the results
    counts: Counter[InstanceKey]
    is_beyond_ascii: bool

    @classmethod
    def of(cls, rows: Iterable[Any], layout: RowLayout, wanted: list[str], *, looks_at_text: bool) -> "_InputSurvey":
        total, columns, counts, is_beyond_ascii = 0, dict[str, Any](), Counter[InstanceKey](), False
        absent = [column for column in wanted if column not in _DERIVED]
        for row in rows:
            total += 1
            if not isinstance(row, Mapping) or not columns or row.keys() - columns.keys() or row.keys() & KEYS:
                columns |= _merged(row, {})
            absent = [column for column in absent if column not in KEYS and value_at(row, column) is MISSING]
            is_beyond_ascii = is_beyond_ascii or (looks_at_text and not str(row).isascii())
            if len(counts) < _MOST_COUNTED and not isinstance(parts := layout.parts_or_error(row), str):
                counts[parts[0]] += 1
        if absent and (own := [column for column in columns if column not in KEYS]):
            raise UsageError(f"No row has the column {absent[0]!r} to group by. {suggestion(absent[0], own)}")
        return cls(total, list(columns), counts, is_beyond_ascii)


def _graded_here(
    rows: Iterable[Any], job: GradingJob, counts: Counter[InstanceKey]
) -> Generator[tuple[Any, Row], None, None]:
    judges = Judges(job.wording, job.options)
    for row in rows:
        if isinstance(parts := job.layout.parts_or_error(row), str):
            yield row, {"error": parts}
        else:
            instance, answer = parts
            yield row, outcome_of(judges, job.layout.puzzle, instance, answer, counts[instance])


def _group_of(row: Any, outcome: Row, column: str) -> Any:
    """The row's own value comes before ours, but for the puzzle and its size."""
    value = outcome.get(column) if column in _DERIVED else value_at(row, column)
    value = outcome.get(column) if value is MISSING else value
    return json.dumps(value, default=str) if isinstance(value, list | tuple | dict) else value


def _merged(row: Any, outcome: Row) -> dict[str, Any]:
    """A column that shares a name with one of ours is kept as `input_NAME`."""
    own = dict(row) if isinstance(row, Mapping) else {}

    def renamed(key: str) -> str:
        return key if key not in KEYS else next(name for n in range(1, 999) if (name := "input_" * n + key) not in own)

    return {renamed(key): value for key, value in own.items()} | {key: outcome.get(key) for key in KEYS}
