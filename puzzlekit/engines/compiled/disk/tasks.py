"""The tasks that a layer is made of. Each reads a span of keys from some runs, and writes new runs."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Semaphore
from typing import Any, NamedTuple

import attrs
import numpy as np

from puzzlekit.engines.compiled.disk.forms import Form
from puzzlekit.engines.compiled.disk.outbox import Cost, Outbox
from puzzlekit.engines.compiled.disk.runs import Files, Run, Span, Writer
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.model.rules import Code

LEAST_BYTES, _FIXED_BYTES = 16 << 20, 10 << 20  # that a task needs; of which for the codec, the writers and huge pages
MOST_RUNS = 256  # that are merged in one pass
_KEPT_BY_MALLOC = 24 << 20
_OUTBOX_SHARE, _READING_SHARE = 2, 24  # what is read is held several times over, as it is merged and subtracted


@attrs.define
class Done:
    """What tasks give."""

    runs: list[Run] = attrs.Factory(list)
    near: list[Run] = attrs.Factory(list)  # successors in neither this layer nor the one before
    far: dict[Cost, list[Run]] = attrs.Factory(dict)  # the other successors, by their move's cost
    stored: int = 0
    states: int = 0  # that the stored ones stand for
    hit: Code | None = None

    def add(self, other: "Done") -> None:
        self.runs += other.runs
        self.near += other.near
        for cost, runs in other.far.items():
            self.far.setdefault(cost, []).extend(runs)
        self.stored, self.states = self.stored + other.stored, self.states + other.states
        self.hit = other.hit if self.hit is None else self.hit


class Task(NamedTuple):
    function: Callable[..., Done]  # takes a desk, the span, each group of runs, and the details
    side: int
    span: Span
    groups: Sequence[Sequence[Run]]
    details: tuple[Any, ...] = ()


class Desk:
    """One thread's memory, of about `size` bytes whatever the number and length of the runs."""

    def __init__(self, forms: Sequence[Form], folder: Path, size: int, tick: Callable[[], None]) -> None:
        self._forms, self._workers, self.tick = forms, [form.worker() for form in forms], tick
        self.form, self.worker, self.shape = forms[0], self._workers[0], forms[0].shape
        size -= _FIXED_BYTES
        # Once it has freed so large a block, glibc keeps smaller ones for reuse, and spares their page faults.
        np.empty(min(size // 4, _KEPT_BY_MALLOC), np.uint8)
        self.files = Files(folder, self.shape)
        self.outbox = Outbox(self.files, size // _OUTBOX_SHARE, self.form.scale)
        self._most_read = max(size // _READING_SHARE // (8 * self.shape.width), 2 * self.files.block)

    def perform(self, task: Task) -> Done:
        self.form, self.worker = self._forms[task.side], self._workers[task.side]
        done = task.function(self, task.span, *task.groups, *task.details)
        done.far = self.outbox.finish()
        return done

    def slices(self, span: Span, *groups: Sequence[Run]) -> Iterator[list[list[Array]]]:
        for parts in self.files.slices(span, groups, self._most_read):
            self.tick()
            yield parts

    def united(self, span: Span, runs: Sequence[Run]) -> Iterator[Array]:
        return (self.shape.union(parts) for (parts,) in self.slices(span, runs))

    def few(self, span: Span, runs: Sequence[Run]) -> list[Run]:
        """The same records, in so few runs that a block of each fits in memory."""
        runs, own = sorted(runs, key=lambda run: run.records), set[Run]()
        while True:
            count = held = 0
            for run in runs[:MOST_RUNS]:
                held += min(run.records, self.files.block)
                count += held <= self._most_read
            if count == len(runs):
                return runs
            merged = self.files.write(self.united(span, runs[:count]))
            for run in own.intersection(runs[:count]):
                (self.files.folder / run.name).unlink()
            runs = runs[count:] + merged
            own.update(merged)


class Bench:
    """A process's desks, of `size` bytes each. Threads that call `perform` wait for one."""

    def __init__(self, forms: Sequence[Form], folder: Path, size: int, desks: int, tick: Callable[[], None]) -> None:
        self._given, self._idle, self._free = (forms, folder, size, tick), SimpleQueue[Desk](), Semaphore(desks)

    def perform(self, task: Task) -> Done:
        with self._free:
            try:
                desk = self._idle.get_nowait()
            except Empty:
                desk = Desk(*self._given)
            done = desk.perform(task)
            self._idle.put(desk)  # but not after an error, which leaves it in the middle of its work
        return done


def merge(
    desk: Desk, span: Span, arrivals: list[Run], settled: list[Run], previous: list[Run], older: list[Run]
) -> Done:
    """Make a layer of the settled states, and of those arrivals that are new. Only the latter are written."""
    form, shape, done = desk.form, desk.shape, Done()
    fresh, near = Writer(desk.files), Writer(desk.files)
    for arrived, known, before, long_before in desk.slices(span, desk.few(span, arrivals), settled, previous, older):
        fresh.add(new := shape.difference(shape.union(arrived), [*before, *known, *long_before]))
        layer = shape.union([*known, new])
        stored, states = form.weigh(desk, layer)
        done.add(Done(stored=stored, states=states, hit=form.first_watched(desk, layer)))
        if done.hit is not None:
            break
        for successors in form.expand(desk, layer, shape.union(before)) if form.keeps_near else ():
            near.add(successors)
    done.runs, done.near = fresh.finish(), near.finish()
    return done


def expand(desk: Desk, span: Span, layer: list[Run]) -> Done:
    """For a form that keeps no successors near."""
    for records in desk.united(span, layer):
        desk.form.expand(desk, records, desk.shape.empty())
    return Done()


def fold(desk: Desk, span: Span, runs: list[Run]) -> Done:
    return Done(runs=desk.files.write(desk.united(span, runs)))


def project(desk: Desk, span: Span, layer: list[Run], other: list[Run]) -> Done:
    for (parts,) in desk.slices(span, layer):
        for records in parts:
            desk.form.project(desk, records, other)
    return Done()


def find_common(desk: Desk, span: Span, runs: list[Run], layer: list[Run]) -> Done:
    for ours, theirs in desk.slices(span, desk.few(span, runs), layer) if runs and layer else ():
        if len(common := desk.shape.intersection(desk.shape.union(ours), theirs)):
            return Done(hit=desk.form.code(common))
    return Done()


def find_parent(desk: Desk, span: Span, layer: list[Run], child: Code, cost: Cost) -> Done:
    for records in desk.united(span, layer):
        if (parent := desk.form.first_parent(desk, records, child, cost)) is not None:
            return Done(hit=parent)
    return Done()
