"""`grade`: verdicts on many answers, with one search for each instance."""

import json
import os
import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Unpack

from puzzlekit.analysis.options import Options, budget_for, lists_options
from puzzlekit.experiments.answers import COLUMNS, BadRow, read_rows
from puzzlekit.experiments.grader import Grader
from puzzlekit.model.errors import UsageError
from puzzlekit.model.results import Grading
from puzzlekit.model.text import brief
from puzzlekit.notation.reader import pinned_words

SECONDS_AN_INSTANCE = 60.0
_WORTH_WORKERS, _BATCH = 2000, 250  # rows
VERDICTS = ("optimal", "suboptimal", "legal", "incomplete", "illegal", "malformed", "unknown")
KEYS = (
    *("verdict", "code", "reason", "length", "cost", "minimum", "excess", "first_error", "first_wasted"),
    *("distance_left", "unsolvable", "metric", "reading", "candidates", "notes", "limit", "error"),
)


@lists_options
def grade(
    answers: "str | os.PathLike[str] | Iterable[Mapping[str, Any]]",
    *,
    reading: str | Iterable[str] | None = None,
    workers: int | None = None,
    cluster: Any = None,
    **options: Unpack[Options],
) -> Grading:
    """Verify each row's `answer` against its `puzzle` and `params`. Other columns pass through.

    Rows name catalogue puzzles only. The limits apply to each search, and `max_seconds` is 60 by default.

    Args:
        answers: the rows, or the path of a JSON lines or CSV file.
        reading: as for `verify`.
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
    budget, reading = budget_for(options), pinned_words(reading)
    rows = read_rows(answers) if isinstance(answers, str | os.PathLike) else list(answers)
    outcomes: list[dict[str, Any]] = [{}] * len(rows)
    instances: dict[tuple[str, str], list[tuple[int, Any]]] = {}
    for number, row in enumerate(rows):
        try:
            name, settings, answer = _parts(row)
            instances.setdefault((name, settings), []).append((number, answer))
        except UsageError as error:
            outcomes[number] = {"error": str(error)}
    if options.get("max_seconds") is None:
        options["max_seconds"] = SECONDS_AN_INSTANCE
    batches = list(_batches(instances))
    work = [([(*key, [answer for _, answer in instances[key]]) for key in batch], reading) for batch in batches]
    if workers is None and cluster is None and len(rows) < _WORTH_WORKERS:
        grader = Grader(reading, options)
        graded: Iterable[tuple[int, list[dict[str, Any]]]] = enumerate(grader.all(groups) for groups, _ in work)
    else:
        graded = _by_workers(work, options, workers, cluster, budget.warn)
    for done, (batch, verdicts) in enumerate(graded, 1):
        numbers = [number for key in batches[batch] for number, _ in instances[key]]
        for number, outcome in zip(numbers, verdicts, strict=True):
            outcomes[number] = outcome
        budget.report(done, len(batches))
    results = [_merged(row, outcome) for row, outcome in zip(rows, outcomes, strict=True)]
    return Grading(results=results, summary=_summary(outcomes), seconds=budget.seconds)


def _batches(instances: Mapping[tuple[str, str], list[Any]]) -> Iterator[list[tuple[str, str]]]:
    """Neighbours stay together, as they may share a table of distances."""
    batch: list[tuple[str, str]] = []
    rows = 0
    for key in sorted(instances):
        batch.append(key)
        if (rows := rows + len(instances[key]) + 5) >= _BATCH:
            yield batch
            batch, rows = [], 0
    if batch:
        yield batch


def _by_workers(
    work: list[Any], options: Options, workers: int | None, cluster: Any, warn: Callable[[str], None]
) -> Iterator[tuple[int, list[dict[str, Any]]]]:
    from puzzlekit.experiments.guard import Lost, Task
    from puzzlekit.experiments.workers import Workers

    method = {name: value for name, value in options.items() if name in ("engine", "algorithm", "max_seconds")}
    pool = Workers(workers, cluster, options.get("max_memory"), options.get("threads"), warn)
    for finished in pool.run([Task(_in_worker, (*part, method)) for part in work]):
        for number, result in finished:
            rows = sum(len(answers) for *_, answers in work[number][0])
            yield number, [{"error": result.reason}] * rows if isinstance(result, Lost) else result


def _in_worker(batch: Any, *, memory: int, threads: int, progress: Any, keep: Any) -> list[dict[str, Any]]:
    groups, reading, method = batch
    return Grader(reading, method | {"max_memory": memory, "threads": threads, "progress": progress}).all(groups)


def _parts(row: Any) -> tuple[str, str, Any]:
    if isinstance(row, BadRow):
        raise UsageError(row.error)
    if not isinstance(row, Mapping):
        raise UsageError(f"The row {brief(row)} is not an object with {', '.join(COLUMNS)}.")
    known = {str(key).strip().lower(): value for key, value in row.items()}
    for column in {"puzzle", "answer"} - known.keys():
        raise UsageError(f"The row has no {column!r}.")
    params, answer = known.get("params") or {}, known["answer"]
    try:
        if isinstance(params, str) and params.lstrip().startswith("{"):
            params = json.loads(params)
        elif isinstance(params, str):
            params = dict(word.split("=", 1) for word in shlex.split(re.sub(r"[,;] ?(?=\w+=)", " ", params)))
        whole = {k: int(v) if isinstance(v, float) and v.is_integer() else v for k, v in dict(params).items()}
        settings = json.dumps(whole, sort_keys=True)
    except (ValueError, TypeError, RecursionError):
        raise UsageError(f"The params {brief(params)} are neither a JSON object nor like 'n=3 pegs=4'.") from None
    text = answer if isinstance(answer, str | list) else "" if answer is None else json.dumps(answer, default=str)
    return str(known["puzzle"]).strip().lower(), settings, text


def _merged(row: Any, outcome: dict[str, Any]) -> dict[str, Any]:
    """A column that shares a name with one of ours is kept as `input_NAME`."""
    own = dict(row) if isinstance(row, Mapping) else {}

    def renamed(key: str) -> str:
        return key if key not in KEYS else next(name for n in range(1, 999) if (name := "input_" * n + key) not in own)

    return {renamed(key): value for key, value in own.items()} | {key: outcome.get(key) for key in KEYS}


def _summary(outcomes: list[dict[str, Any]]) -> list[dict[str, Any]]:
    groups: dict[tuple[Any, Any], list[dict[str, Any]]] = {}
    for outcome in outcomes:
        groups.setdefault((outcome.get("puzzle"), outcome.get("size")), []).append(outcome)
    summary = []
    for name, size in sorted(groups, key=lambda key: (not key[0], str(key[0]), len(str(key[1])), str(key[1]))):
        group = groups[name, size]
        judged = [outcome for outcome in group if "verdict" in outcome]
        fair = [outcome for outcome in judged if not outcome["unsolvable"]]
        verdicts = Counter(outcome["verdict"] for outcome in fair)
        excesses = [outcome["excess"] for outcome in fair if outcome["excess"] is not None]
        solved = verdicts["optimal"] + verdicts["suboptimal"] + verdicts["legal"]
        summary.append(
            {"puzzle": name, "size": size, "rows": len(group)}
            | {"errors": len(group) - len(judged), "unsolvable": len(judged) - len(fair)}
            | {verdict: verdicts[verdict] for verdict in VERDICTS}
            | {"success_rate": solved / len(fair) if fair else None}
            | {"optimal_rate": verdicts["optimal"] / len(fair) if fair else None}
            | {"mean_excess": sum(excesses) / len(excesses) if excesses else None}
        )
    return summary
