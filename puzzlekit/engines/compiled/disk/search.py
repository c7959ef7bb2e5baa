"""Takes a search on disk from layer to layer, by rounds of independent tasks.

Each round divides the keys afresh into spans of about equal work, so no file depends on the memory or the number of
workers. This is delayed duplicate detection (Korf, 2008), with spans of keys as the segments.
"""

from collections.abc import Callable, Sequence
from itertools import chain, pairwise
from typing import Any

from puzzlekit.engines.compiled.disk import tasks
from puzzlekit.engines.compiled.disk.crew import Crew
from puzzlekit.engines.compiled.disk.folder import Folder
from puzzlekit.engines.compiled.disk.ledger import Layer, Ledger, Side
from puzzlekit.engines.compiled.disk.models import Model
from puzzlekit.engines.compiled.disk.outbox import Cost
from puzzlekit.engines.compiled.disk.records import Shape
from puzzlekit.engines.compiled.disk.runs import Files, Run, Span
from puzzlekit.engines.compiled.disk.tasks import Done, Task
from puzzlekit.engines.method import Attempt
from puzzlekit.engines.statistics import Statistics

LEAST_TASK = 1 << 15  # records
_GOOD_TASK, _LARGEST_TASK = 1 << 19, 1 << 28  # the latter keeps a run's index small
_MOST_TURNS = 6  # tasks for each worker, which even out their work
_UNTIDY_BYTES = 1 << 21
MOST_SETS = 8  # that the earlier layers are kept in


def _records(runs: Sequence[Run]) -> int:
    return sum(run.records for run in runs)


def spans_for(runs: Sequence[Run], shape: Shape, workers: int) -> list[Span]:
    total = _records(runs)
    turns = min(max(total // (workers * _GOOD_TASK), 1), _MOST_TURNS)
    parts = max(min(workers * turns, total // LEAST_TASK), -(-total // _LARGEST_TASK), 1)
    cuts, passed = [0], 0.0
    for key, weight in sorted((key, run.records / len(run.samples)) for run in runs for key in run.samples):
        if passed + weight / 2 >= total * len(cuts) / parts and (cut := key - key % shape.grain) > cuts[-1]:
            cuts.append(cut)
        passed += weight
    return [Span(*ends) for ends in pairwise([*cuts, shape.end])]


class DiskSearch:
    """One that `keeps_layers` can find its way back."""

    def __init__(
        self, attempt: Attempt, model: Model, folder: Folder, ledger: Ledger, crew: Crew, *, keeps_layers: bool
    ) -> None:
        self.model, self.ledger, self._attempt, self._folder, self._crew = model, ledger, attempt, folder, crew
        self._keeps_layers, self.files = keeps_layers, Files(folder.path, model.forms[0].shape)
        self._meets = len(model.forms) == 2 or model.mirror is not None
        self._tidied_at = 0
        if not ledger.sides:
            for form, seeds in zip(model.forms, model.seeds, strict=True):
                ledger.sides.append(Side(arrivals={0: self.files.write([form.shape.union(map(form.record, seeds))])}))
        self.sides, attempt.statistics = ledger.sides, Statistics()
        for side in self.sides:
            for depth, layer in enumerate(side.layers):
                self._count(side, depth, layer)

    def save(self) -> None:
        self.ledger.plan = self.model.plan()
        self._folder.save()

    def _save_if_due(self) -> None:
        written = self.ledger.layer_bytes + self.ledger.far_bytes
        if self._folder.is_due:
            self.save()
        elif written > self._tidied_at + _UNTIDY_BYTES:
            self._folder.tidy()
            self._tidied_at = written

    def round(
        self, function: Callable[..., Done], side: int, groups: Sequence[Sequence[Run]], *details: Any, by: int = 1
    ) -> Done:
        """The first `by` groups decide the spans."""
        work = [*chain(*groups[:by])]
        workers = self._crew.width if _records(work) >= 2 * LEAST_TASK else 1  # a cluster takes a while to say
        spans = spans_for(work, self.files.shape, workers)
        total = Done()
        for done in self._crew.run([Task(function, side, s, list(map(s.among, groups)), details) for s in spans]):
            total.add(done)
        self.ledger.layer_bytes += sum(run.size for run in total.runs + total.near)
        self.ledger.far_bytes += sum(run.size for run in chain(*total.far.values()))
        return total

    def run(self, horizon: int, known: float) -> None:
        """Until the ledger has an ending, or the layer at the horizon is finished."""
        ledger, sides = self.ledger, self.sides
        while not ledger.ending and len(sides[0].layers) <= horizon:
            if self._attempt.statistics.bound >= known:
                ledger.ending, ledger.ends = "bounded", [int(self._attempt.statistics.bound)]
                break
            number = min(range(len(sides)), key=lambda k: sides[k].layers[-1].stored if sides[k].layers else 0)
            if sides[number].is_expanded:
                self._merge(number)
            else:
                self._post(sides[number], self.round(tasks.expand, number, [sides[number].layers[-1].runs]))
            self._fold(number)
            self._save_if_due()
        if ledger.ending == "exhausted":
            layers, statistics = sides[ledger.ends[0]].layers, self._attempt.statistics
            statistics.states, statistics.backward = sum(layer.states for layer in layers), ledger.ends != [0]
            statistics.expanded = sum(layer.stored for side in sides for layer in side.layers)
        self.save()

    def _post(self, side: Side, done: Done) -> None:
        """Note the last layer's successors."""
        cost, side.is_expanded = side.layers[-1].cost, True
        if self.model.is_reversible:
            side.settled = done.near
        elif done.near:
            side.arrivals.setdefault(cost + 1, []).extend(done.near)
        for step, runs in done.far.items():
            side.arrivals.setdefault(cost + step, []).extend(runs)

    def _merge(self, number: int) -> None:
        side, ledger, is_reversible = self.sides[number], self.ledger, self.model.is_reversible
        if not side.arrivals and not side.settled:
            ledger.ending, ledger.ends = "exhausted", [number]
            return
        cost: Cost = min(side.arrivals, default=len(side.layers))
        if is_reversible:  # then neighbours are at most a layer apart
            previous = side.layers[-1].runs if side.layers else []
            older = side.layers[-2].runs if len(side.layers) > 1 else []
        else:
            previous, older = [], [*chain(*side.seen)]
        done = self.round(tasks.merge, number, [side.arrivals.get(cost, []), side.settled, previous, older], by=2)
        side.arrivals.pop(cost, None)
        layer, side.settled = Layer(cost, done.stored, done.states, side.settled + done.runs), []
        if done.hit is not None:
            ledger.ending, ledger.code = "goal", done.hit
            side.layers.append(Layer(cost, 0, 0, []))
        elif layer.stored:
            self._add(number, layer, done)

    def _add(self, number: int, layer: Layer, done: Done) -> None:
        side = self.sides[number]
        side.layers.append(layer)
        side.is_expanded = False
        if self.model.forms[number].keeps_near:
            self._post(side, done)
        if not self.model.is_reversible:
            side.seen.append(layer.runs)
        if len(side.layers) > 2 and not self._keeps_layers:
            side.layers[-3].runs = []
        if self._meets and all(one.layers for one in self.sides):
            self._meet(number)
        self._count(side, len(side.layers) - 1, layer)

    def _count(self, side: Side, depth: int, layer: Layer) -> None:
        statistics, budget = self._attempt.statistics, self._attempt.budget
        if not layer.stored:  # it was left at a goal
            return
        if self._meets:
            statistics.states += layer.states
            searched = len(self.sides[0].layers) + len(self.sides[-1].layers) - 2
            statistics.bound = statistics.bound if self.ledger.ending == "meeting" else max(searched + 1, 0)
        else:
            statistics.add_layers([layer.states], depth)
            if self.model.forms[0].scale:
                statistics.bound = self.model.bound(layer.cost)
        statistics.expanded += side.layers[depth - 1].stored if depth else 0
        budget.states, budget.depth = statistics.states, int(statistics.bound) if self._meets else depth

    def _fold(self, number: int) -> None:
        """Join the newest sets, back to one that outweighs them all. A state is thus rewritten only a few times."""
        seen = self.sides[number].seen
        if len(seen) <= MOST_SETS or self.ledger.ending:
            return
        first, size = len(seen) - 2, _records(seen[-1]) + _records(seen[-2])
        while first and _records(seen[first - 1]) <= size:
            first -= 1
            size += _records(seen[first])
        seen[first:] = [self.round(tasks.fold, number, [[*chain(*seen[first:])]]).runs]

    def _meet(self, number: int) -> None:
        """No shorter way was found before this layer, so only the other end's last layers can hold its states."""
        runs, other = self.sides[number].layers[-1].runs, self.sides[number - 1].layers
        depths = range(max(len(other) - (2 if self.model.mirror else 1), 0), len(other))
        if self.model.needs_projecting(number):
            wanted = [run for depth in depths for run in other[depth].runs]
            runs = self.round(tasks.project, number, [runs], wanted).far.get(1, [])
        for depth in depths if runs else ():
            if (code := self.round(tasks.find_common, number, [runs, other[depth].runs]).hit) is not None:
                self.ledger.ending, self.ledger.code, self.ledger.ends = "meeting", code, [number, depth]
                return
