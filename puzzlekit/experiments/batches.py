"""Grades rows in worker processes, and yields the outcomes in the order of the rows.

The rows are read a window at a time. Each window is sorted by instance and cut into batches, and each batch is one task
for a worker. A row's outcome is a mapping with some of the `KEYS`, and with the puzzle's name and size.
"""

import json
import pickle
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from functools import lru_cache
from math import ceil
from typing import Any, NamedTuple

import attrs

from puzzlekit.api.options import Options
from puzzlekit.experiments.columns import InstanceKey, RowLayout
from puzzlekit.experiments.grader import Family, Judges
from puzzlekit.notation.reading_options import ReadingOptions
from puzzlekit.puzzles import registry
from puzzlekit.support.errors import PuzzlekitError, UsageError
from puzzlekit.support.text import brief

# The columns that grading adds to a row. All but the last are attributes of a `Verification`.
KEYS = (
    *("verdict", "code", "reason", "length", "cost", "minimum", "excess", "first_error", "first_wasted"),
    *("distance_left", "unsolvable", "metric", "reading", "candidates", "notes", "limit", "error"),
)
_WINDOW_ROWS = 2000
_WINDOW_CHARACTERS = 4 << 20
_BATCH = 250  # the usual weight of a batch, where a row weighs 1
_INSTANCE_WEIGHT = 5  # setting up an instance takes about as long as grading this many rows
_LEAST_WINDOWS_AHEAD = 2  # that may be read before the oldest row is written

Outcome = Mapping[str, Any]


class GradingJob(NamedTuple):
    """What is the same for all rows: where their columns are, how answers are worded, and the options for searches."""

    layout: RowLayout
    wording: ReadingOptions
    options: Options
    seeks_minimum: bool

    @property
    def can_travel(self) -> bool:
        """Whether the job can be pickled, to be sent to other processes."""
        try:
            self.packed()
        except UsageError:
            return False
        return True

    def packed(self) -> bytes:
        from puzzlekit.support.class_pickling import packed

        sent = ("engine", "algorithm", "max_seconds", "trust_hints")
        options = {key: value for key, value in self.options.items() if key in sent}
        return packed((self.layout.puzzle, self.wording, options, self.seeks_minimum))


def outcome_of(judges: Judges, family: Family | None, instance: InstanceKey, answer: Any, answers: int) -> Outcome:
    """Grades one answer. `answers` is the number of rows with this instance; more rows justify a slower table."""
    family = family or str(instance.name)
    about: dict[str, Any] = {}
    try:
        judge = judges.of(family, json.loads(instance.settings), answers)
        size = getattr(judge.puzzle, "size", None) or getattr(judge.puzzle, "n", None)
        about["puzzle"] = family if isinstance(family, str) else judge.task.name
        about["size"] = size if isinstance(size, int | float | str) else None
        result = judge.afresh(answer, "all" if judges.seeks_minimum else "verdict")
    except PuzzlekitError as error:
        return about | {"error": str(error)}
    except Exception as error:
        if isinstance(family, str):
            raise
        return about | {"error": f"{registry.name_in_messages(family)} raised {brief(error)}."}
    return about | {key: getattr(result, key) for key in KEYS[:-1]}


@attrs.define
class _Slot:
    """A row that is waiting to be yielded. Its outcome is None until a worker has graded the row."""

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
    """Yields each row with its outcome. `counts` has the number of rows of each instance."""
    from puzzlekit.experiments.guard import GuardedTask, Lost
    from puzzlekit.experiments.workers import WorkerPool

    pool = WorkerPool(workers, cluster, job.options.get("max_memory"), job.options.get("threads"), warn)
    packed = job.packed()
    windows = _windows(rows, job.layout)
    unwritten: deque[_Slot] = deque()
    running: dict[int, list[_Slot]] = {}  # by task number
    weight = counts.total() + _INSTANCE_WEIGHT * len(counts)
    with pool.opened(max(1, ceil(weight / _BATCH))) as queue:
        # Read far enough ahead to have two batches for each worker, but no further, so that memory stays flat.
        most_unwritten = _WINDOW_ROWS * max(_LEAST_WINDOWS_AHEAD, 2 * queue.width * _BATCH // _WINDOW_ROWS)
        most_running = 4 * queue.width
        while True:
            while len(unwritten) < most_unwritten and len(running) < most_running:
                window = next(windows, None)
                if window is None:
                    break
                unwritten += [slot for slot, _ in window]
                for batch in _batches(window):
                    work = [(instance, answer, counts[instance]) for _, (instance, answer) in batch]
                    number = queue.submit(GuardedTask(_in_worker, (packed, work)))
                    running[number] = [slot for slot, _ in batch]
            if not unwritten:
                return
            finished = queue.finished() if running else []
            for number, result in finished:
                slots = running.pop(number)
                outcomes = [{"error": result.reason}] * len(slots) if isinstance(result, Lost) else result
                for slot, outcome in zip(slots, outcomes, strict=True):
                    slot.outcome = outcome
            while unwritten and (outcome := unwritten[0].outcome):
                yield unwritten.popleft().row, outcome


def _windows(rows: Iterable[Any], layout: RowLayout) -> Iterator[list[tuple[_Slot, Any]]]:
    """Yields lists of slots, each slot with its instance and answer, or with None if its row is faulty."""
    window: list[tuple[_Slot, Any]] = []
    characters = 0
    for row in rows:
        parts = layout.parts_or_error(row)
        if isinstance(parts, str):
            window.append((_Slot(row, {"error": parts}), None))
        else:
            window.append((_Slot(row), parts))
        characters += len(str(row))
        if len(window) == _WINDOW_ROWS or characters > _WINDOW_CHARACTERS:
            yield window
            window, characters = [], 0
    if window:
        yield window


def _batches(window: list[tuple[_Slot, Any]]) -> Iterator[list[tuple[_Slot, Any]]]:
    """Cuts a window into batches.

    Sorting keeps the rows of an instance together, and also similar instances, which may share a table of distances.
    """
    batch: list[tuple[_Slot, Any]] = []
    weight = 0
    last_instance = None
    gradable = [(slot, parts) for slot, parts in window if parts]
    for slot, (instance, answer) in sorted(gradable, key=lambda pair: str(pair[1][0])):
        is_new_instance = instance != last_instance
        if weight >= _BATCH and (is_new_instance or weight >= 2 * _BATCH):
            yield batch
            batch, weight = [], 0
        batch.append((slot, (instance, answer)))
        weight += 1 + _INSTANCE_WEIGHT if is_new_instance else 1
        last_instance = instance
    if batch:
        yield batch


def _in_worker(batch: Any, *, memory: int, threads: int, progress: Any, keep: Any) -> list[Outcome]:
    packed, work = batch
    family, judges = _kept_judges(packed, memory, threads, progress)
    return [outcome_of(judges, family, *row) for row in work]


@lru_cache(1)
def _kept_judges(packed: bytes, memory: int, threads: int, progress: Any) -> tuple[Family | None, Judges]:
    """Cached, so that a worker keeps its tables from one batch to the next."""
    family, wording, options, seeks_minimum = pickle.loads(packed)
    options |= {"max_memory": memory, "threads": threads, "progress": progress}
    return family, Judges(wording, options, seeks_minimum=seeks_minimum)
