"""Grades rows in other processes, a window at a time, and gives them back in order."""

import json
import pickle
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import attrs

from puzzlekit.analysis.options import Options
from puzzlekit.experiments.columns import InstanceKey, RowLayout
from puzzlekit.experiments.grader import Family, Judges
from puzzlekit.model.errors import PuzzlekitError, UsageError
from puzzlekit.model.text import brief
from puzzlekit.notation.wording import Wording
from puzzlekit.puzzles import registry

KEYS = (
    *("verdict", "code", "reason", "length", "cost", "minimum", "excess", "first_error", "first_wasted"),
    *("distance_left", "unsolvable", "metric", "reading", "candidates", "notes", "limit", "error"),
)
_WINDOW_ROWS, _WINDOW_CHARACTERS = 2000, 4 << 20
_BATCH, _ROWS_AN_INSTANCE = 250, 5  # rows; and what setting up an instance costs, in rows
_WINDOWS_AHEAD = 2  # on this machine

Outcome = Mapping[str, Any]


class GradingJob(NamedTuple):
    layout: RowLayout
    wording: Wording
    options: Options

    @property
    def can_travel(self) -> bool:
        try:
            self.packed()
        except UsageError:
            return False
        return True

    def packed(self) -> bytes:
        from puzzlekit.engines.pickling import packed

        travelling = ("engine", "algorithm", "max_seconds", "trust_hints")
        method = {key: value for key, value in self.options.items() if key in travelling}
        return packed((self.layout.puzzle, self.wording, method))


def outcome_of(judges: Judges, family: Family | None, instance: InstanceKey, answer: Any, answers: int) -> Outcome:
    family = family or str(instance.name)
    about: dict[str, Any] = {}
    try:
        judge = judges.of(family, json.loads(instance.settings), answers)
        size = getattr(judge.puzzle, "size", None) or getattr(judge.puzzle, "n", None)
        about["puzzle"] = family if isinstance(family, str) else judge.task.name
        about["size"] = size if isinstance(size, int | float | str) else None
        result = judge.afresh(answer)
    except PuzzlekitError as error:
        return about | {"error": str(error)}
    except Exception as error:
        if isinstance(family, str):
            raise
        return about | {"error": f"{registry.name_in_messages(family)} raised {brief(error)}."}
    return about | {key: getattr(result, key) for key in KEYS[:-1]}


@attrs.define
class _Slot:
    row: Any
    outcome: Outcome | None = None


def graded_by_workers(
    rows: Iterable[Any],
    job: GradingJob,
    counts: Counter[InstanceKey],
    workers: int | None,
    cluster: Any,
    warn: Callable[[str], None],
) -> Generator[tuple[Any, Outcome], None, None]:
    from puzzlekit.experiments.guard import GuardedTask, Lost
    from puzzlekit.experiments.workers import WorkerPool

    pool = WorkerPool(workers, cluster, job.options.get("max_memory"), job.options.get("threads"), warn)
    packed, windows = job.packed(), _windows(rows, job.layout)
    unwritten: deque[_Slot] = deque()
    running: dict[int, list[_Slot]] = {}
    with pool.opened(max(1, -(-(counts.total() + _ROWS_AN_INSTANCE * len(counts)) // _BATCH))) as queue:
        ahead = _WINDOW_ROWS * max(_WINDOWS_AHEAD, 2 * queue.width * _BATCH // _WINDOW_ROWS)
        while True:
            while len(unwritten) < ahead and len(running) < 4 * queue.width and (window := next(windows, None)):
                unwritten += [slot for slot, _ in window]
                for batch in _batches(window):
                    work = [(instance, answer, counts[instance]) for _, (instance, answer) in batch]
                    running[queue.submit(GuardedTask(_in_worker, (packed, work)))] = [slot for slot, _ in batch]
            if not unwritten:
                return
            for number, result in queue.finished() if running else ():
                slots = running.pop(number)
                outcomes = [{"error": result.reason}] * len(slots) if isinstance(result, Lost) else result
                for slot, outcome in zip(slots, outcomes, strict=True):
                    slot.outcome = outcome
            while unwritten and (outcome := unwritten[0].outcome):
                yield unwritten.popleft().row, outcome


def _windows(rows: Iterable[Any], layout: RowLayout) -> Iterator[list[tuple[_Slot, Any]]]:
    window: list[tuple[_Slot, Any]] = []
    characters = 0
    for row in rows:
        parts = layout.parts_or_error(row)
        window.append((_Slot(row, {"error": parts}), None) if isinstance(parts, str) else (_Slot(row), parts))
        characters += len(str(row))
        if len(window) == _WINDOW_ROWS or characters > _WINDOW_CHARACTERS:
            yield window
            window, characters = [], 0
    if window:
        yield window


def _batches(window: list[tuple[_Slot, Any]]) -> Iterator[list[tuple[_Slot, Any]]]:
    """The rows of an instance stay together, and so do neighbours, which may share a table of distances."""
    batch: list[tuple[_Slot, Any]] = []
    weight, last = 0, None
    for slot, parts in sorted((pair for pair in window if pair[1]), key=lambda pair: str(pair[1][0])):
        if weight >= _BATCH and (parts[0] != last or weight >= 2 * _BATCH):
            yield batch
            batch, weight = [], 0
        batch.append((slot, parts))
        weight, last = weight + 1 + _ROWS_AN_INSTANCE * (parts[0] != last), parts[0]
    if batch:
        yield batch


def _in_worker(batch: Any, *, memory: int, threads: int, progress: Any, keep: Any) -> list[Outcome]:
    packed, work = batch
    family, judges = _kept_judges(packed, memory, threads, progress)
    return [outcome_of(judges, family, *row) for row in work]


@lru_cache(1)
def _kept_judges(packed: bytes, memory: int, threads: int, progress: Any) -> tuple[Family | None, Judges]:
    """A process keeps its tables from one batch to the next."""
    family, wording, method = pickle.loads(packed)
    return family, Judges(wording, method | {"max_memory": memory, "threads": threads, "progress": progress})
