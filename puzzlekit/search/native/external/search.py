"""Breadth-first search from one end or both, and Dijkstra's algorithm, with the layers on disk.

It uses delayed duplicate detection (Korf, 2008). Expanding a layer writes its successors, the *arrivals*, as sorted
runs. A later round merges those runs and subtracts the states that are already known, which leaves the next layer. If
every move can be undone, only the last two layers need to be subtracted. Otherwise all earlier layers do.

Each round divides the keys afresh into spans of about equal work, with one task for each span. So the files do not
depend on the amount of memory or the number of workers, and a search can be resumed with others.
"""

from collections.abc import Callable, Sequence
from itertools import chain, pairwise
from typing import Any

from puzzlekit.search.method import Attempt
from puzzlekit.search.native.external import tasks
from puzzlekit.search.native.external.folder import Folder
from puzzlekit.search.native.external.models import DiskModel
from puzzlekit.search.native.external.progress import DiskLayer, SavedProgress, SideProgress
from puzzlekit.search.native.external.records import RecordLayout
from puzzlekit.search.native.external.run_writer import Cost
from puzzlekit.search.native.external.runs import RunFiles, SortedRun, Span
from puzzlekit.search.native.external.tasks import DiskTask, TaskResult
from puzzlekit.search.native.external.thread_pool import TaskRunner
from puzzlekit.support.search_statistics import Statistics

# The sizes of tasks, in records.
LEAST_TASK = 1 << 15
_GOOD_TASK = 1 << 19
_LARGEST_TASK = 1 << 28  # keeps a run's index small
_MOST_TASKS_A_WORKER = 6  # several tasks even out the workers' loads
_UNTIDY_BYTES = 1 << 21  # bytes written between deletions of the runs that are not needed
MOST_SETS = 8  # the earlier layers are merged when they form more sets of runs than this


def _records(runs: Sequence[SortedRun]) -> int:
    return sum(run.records for run in runs)


def spans_for(runs: Sequence[SortedRun], shape: RecordLayout, workers: int) -> list[Span]:
    """Divide all keys into spans that hold about equally many of the runs' records, judging by their sampled keys."""
    total = _records(runs)
    tasks_a_worker = min(max(total // (workers * _GOOD_TASK), 1), _MOST_TASKS_A_WORKER)
    fewest_spans = max(-(-total // _LARGEST_TASK), 1)
    spans = max(min(workers * tasks_a_worker, total // LEAST_TASK), fewest_spans)
    samples = sorted((key, run.records / len(run.samples)) for run in runs for key in run.samples)
    cuts = [0]
    records_before = 0.0
    for key, records in samples:
        cut = key - key % shape.grain
        if records_before + records / 2 >= total * len(cuts) / spans and cut > cuts[-1]:
            cuts.append(cut)
        records_before += records
    return [Span(low, high) for low, high in pairwise([*cuts, shape.end])]


class DiskSearch:
    """A search that continues from its saved `progress`, or begins at the seeds if that is empty.

    With `keeps_layers`, every layer stays on disk, so that a path can be recovered.
    """

    def __init__(
        self,
        attempt: Attempt,
        model: DiskModel,
        folder: Folder,
        progress: SavedProgress,
        runner: TaskRunner,
        *,
        keeps_layers: bool,
    ) -> None:
        self.model = model
        self.progress = progress
        self.sides = progress.sides
        self.files = RunFiles(folder.path, model.forms[0].shape)
        self._attempt = attempt
        self._folder = folder
        self._runner = runner
        self._keeps_layers = keeps_layers
        self._is_bidirectional = len(model.forms) == 2 or model.mirror is not None
        self._tidied_at = 0  # the bytes that had been written by then
        if not self.sides:
            for form, seeds in zip(model.forms, model.seeds, strict=True):
                seed_runs = self.files.write([form.shape.union(map(form.record, seeds))])
                self.sides.append(SideProgress(arrivals={0: seed_runs}))
        attempt.statistics = Statistics()
        for side in self.sides:
            for depth, layer in enumerate(side.layers):
                self._count_layer(side, depth, layer)

    def save(self) -> None:
        self.progress.plan = self.model.plan()
        self._folder.save()

    def _save_if_due(self) -> None:
        written = self.progress.layer_bytes + self.progress.far_bytes
        if self._folder.is_due:
            self.save()
        elif written > self._tidied_at + _UNTIDY_BYTES:
            self._folder.tidy()
            self._tidied_at = written

    def round(
        self,
        function: Callable[..., TaskResult],
        side: int,
        groups: Sequence[Sequence[SortedRun]],
        *details: Any,
        input_groups: int = 1,
    ) -> TaskResult:
        """Perform a task for each span of keys, and return the sum of the results.

        Each task is passed those runs of each group that overlap its span, and then the `details`. The spans are chosen
        to divide the records of the first `input_groups` groups evenly.
        """
        input_runs = [*chain(*groups[:input_groups])]
        # A cluster is slow to report its width, so it is not asked when there is work for only one task.
        workers = self._runner.width if _records(input_runs) >= 2 * LEAST_TASK else 1
        round_tasks = [
            DiskTask(function, side, span, [span.among(runs) for runs in groups], details)
            for span in spans_for(input_runs, self.files.shape, workers)
        ]
        total = TaskResult()
        for result in self._runner.run(round_tasks):
            total.add(result)
        self.progress.layer_bytes += sum(run.size for run in total.runs + total.local)
        self.progress.far_bytes += sum(run.size for run in chain(*total.far.values()))
        return total

    def run(self, horizon: int, known: float) -> None:
        """Search to an ending, or until the layer at the horizon is done. `known` is a known solution's length."""
        progress, sides, statistics = self.progress, self.sides, self._attempt.statistics
        while not progress.ending and len(sides[0].layers) <= horizon:
            if statistics.bound >= known:
                progress.ending = "bounded"
                progress.ends = [int(statistics.bound)]
                break
            frontier_sizes = [side.layers[-1].stored if side.layers else 0 for side in sides]
            number = frontier_sizes.index(min(frontier_sizes))
            side = sides[number]
            if side.is_expanded:
                self._merge_next_layer(number)
            else:
                self._note_successors(side, self.round(tasks.expand, number, [side.layers[-1].runs]))
            self._compact_seen(number)
            self._save_if_due()
        if progress.ending == "exhausted":
            statistics.states = sum(layer.states for layer in sides[progress.ends[0]].layers)
            statistics.backward = progress.ends != [0]
            statistics.expanded = sum(layer.stored for side in sides for layer in side.layers)
        self.save()

    def _note_successors(self, side: SideProgress, result: TaskResult) -> None:
        """Add the runs of the last layer's successors to the side's progress."""
        side.is_expanded = True
        cost = side.layers[-1].cost
        if self.model.is_reversible:  # then local successors are known to be new
            side.settled = result.local
        elif result.local:
            side.arrivals.setdefault(cost + 1, []).extend(result.local)
        for move_cost, runs in result.far.items():
            side.arrivals.setdefault(cost + move_cost, []).extend(runs)

    def _merge_next_layer(self, number: int) -> None:
        """Turn a side's cheapest arrivals into a layer, unless they are all duplicates or include a stop state."""
        side, progress = self.sides[number], self.progress
        if not side.arrivals and not side.settled:
            progress.ending = "exhausted"
            progress.ends = [number]
            return
        cost: Cost = min(side.arrivals, default=len(side.layers))
        if self.model.is_reversible:  # then neighbours are at most a layer apart
            previous = side.layers[-1].runs if side.layers else []
            older = side.layers[-2].runs if len(side.layers) > 1 else []
        else:
            previous = []
            older = [*chain(*side.seen)]
        groups = [side.arrivals.get(cost, []), side.settled, previous, older]
        result = self.round(tasks.merge, number, groups, input_groups=2)
        layer = DiskLayer(cost, result.stored, result.states, side.settled + result.runs)
        side.arrivals.pop(cost, None)
        side.settled = []
        if result.hit is not None:
            progress.ending = "goal"
            progress.code = result.hit
            side.layers.append(DiskLayer(cost, stored=0, states=0, runs=[]))
        elif layer.stored:
            self._add_layer(number, layer, result)

    def _add_layer(self, number: int, layer: DiskLayer, result: TaskResult) -> None:
        side = self.sides[number]
        side.layers.append(layer)
        side.is_expanded = False
        if self.model.forms[number].has_local_successors:
            self._note_successors(side, result)
        if not self.model.is_reversible:
            side.seen.append(layer.runs)
        if len(side.layers) > 2 and not self._keeps_layers:
            side.layers[-3].runs = []
        if self._is_bidirectional and all(end.layers for end in self.sides):
            self._look_for_meeting(number)
        self._count_layer(side, len(side.layers) - 1, layer)

    def _count_layer(self, side: SideProgress, depth: int, layer: DiskLayer) -> None:
        """Add a layer to the attempt's statistics."""
        statistics, budget = self._attempt.statistics, self._attempt.budget
        if not layer.stored:  # the layer was abandoned at a goal
            return
        if self._is_bidirectional:
            statistics.states += layer.states
            if self.progress.ending != "meeting":
                searched_depth = len(self.sides[0].layers) + len(self.sides[-1].layers) - 2
                statistics.bound = max(searched_depth + 1, 0)
            budget.depth = int(statistics.bound)
        else:
            statistics.add_layers([layer.states], depth)
            if self.model.forms[0].scale:
                statistics.bound = self.model.bound(layer.cost)
            budget.depth = depth
        if depth:
            statistics.expanded += side.layers[depth - 1].stored
        budget.states = statistics.states

    def _compact_seen(self, number: int) -> None:
        """Merge the newest sets of earlier states, if there are too many sets.

        It merges back to the first set that is larger than all newer sets together, so a state is rewritten only a few
        times.
        """
        seen = self.sides[number].seen
        if len(seen) <= MOST_SETS or self.progress.ending:
            return
        first = len(seen) - 2
        size = _records(seen[-1]) + _records(seen[-2])
        while first and _records(seen[first - 1]) <= size:
            first -= 1
            size += _records(seen[first])
        seen[first:] = [self.round(tasks.merge_runs, number, [[*chain(*seen[first:])]]).runs]

    def _look_for_meeting(self, number: int) -> None:
        """End the search if a side's new layer shares a state with the opposite side.

        The sides did not meet before this layer, so only the opposite side's last layer can have such a state. With a
        mirror, the one side has grown in both of its roles, so its last two layers can.
        """
        runs = self.sides[number].layers[-1].runs
        opposite_layers = self.sides[number - 1].layers
        last_layers = 2 if self.model.mirror else 1
        depths = range(max(len(opposite_layers) - last_layers, 0), len(opposite_layers))
        if self.model.needs_projecting(number):
            opposite_runs = [run for depth in depths for run in opposite_layers[depth].runs]
            runs = self.round(tasks.project, number, [runs], opposite_runs).far.get(1, [])
        if not runs:
            return
        for depth in depths:
            code = self.round(tasks.find_common, number, [runs, opposite_layers[depth].runs]).hit
            if code is not None:
                self.progress.ending = "meeting"
                self.progress.code = code
                self.progress.ends = [number, depth]
                return
