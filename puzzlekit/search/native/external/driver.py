"""Answers a question by a search whose states are stored on disk.

One loop, in `search.py`, does breadth-first search from one end or both, and Dijkstra's algorithm. It is not the loop
that they have in memory, because duplicates are found in batches, and all progress is saved between rounds.
This module opens the folder and the space, chooses the algorithm, and reads the result.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from math import inf
from pathlib import Path
from time import perf_counter
from typing import Any

from puzzlekit.search.analyses import problem_for
from puzzlekit.search.hints.predecessors import InventedStep
from puzzlekit.search.hints.trust import NO_PREDECESSORS, can_trust_predecessors, has_predecessors, trust_predecessors
from puzzlekit.search.method import Attempt
from puzzlekit.search.native.algorithms.bidirectional import NO_GOAL_STATE
from puzzlekit.search.native.external import paths
from puzzlekit.search.native.external.claiming import FolderClaim, name_of_start
from puzzlekit.search.native.external.folder import Folder, as_limit_or_refusal
from puzzlekit.search.native.external.models import DiskModel
from puzzlekit.search.native.external.progress import SavedProgress
from puzzlekit.search.native.external.rule_model import RuleModel
from puzzlekit.search.native.external.search import DiskSearch
from puzzlekit.search.native.external.thread_pool import TaskRunner, TaskThreadPool
from puzzlekit.search.native.spaces.opening import in_space
from puzzlekit.search.native.spaces.rules import RuleSpace
from puzzlekit.search.native.spaces.space import Needs, Space
from puzzlekit.search.native.stores.paths import FoundSolution
from puzzlekit.search.route import Route
from puzzlekit.support.errors import EngineDeclined, LimitReached
from puzzlekit.support.search_statistics import Statistics
from puzzlekit.support.text import printable

_METER_SECONDS = 0.2  # the least time between two measurements of the folder
_METER_PAUSE_FACTOR = 20  # so that measuring the folder takes a twentieth of the time at most


def route(attempt: Attempt, *, algorithm: str) -> Route | None:
    """With the algorithm "auto", it searches from both ends if it can."""
    job, disk = attempt.job, attempt.question.disk
    assert disk
    try:
        with ExitStack() as stack:
            stack.enter_context(as_limit_or_refusal(Path(disk.folder).absolute()))
            claim = FolderClaim(job, attempt.question.kind, disk.folder)
            cluster = None
            if disk.cluster is not None:
                from puzzlekit.support.dask_runner import connected

                cluster = stack.enter_context(connected(disk.cluster))
            folder = stack.enter_context(claim.held())
            attempt.source = "code" if job.obstacle else "rules"  # a saved search goes on in the way that it began
            return _answer(attempt, algorithm, folder, cluster)
    except LimitReached as stop:
        if stop.limit == "disk":
            job.note(
                f"There is no room left in {disk.folder}. Free some, or move the folder; the same command then goes on."
            )
        raise


layers = route  # which finds no route, and leaves the layers in the attempt's statistics


def _answer(attempt: Attempt, algorithm: str, folder: Folder, cluster: Any) -> Route | None:
    """Under "auto", a search from the start alone takes over if the puzzle's `predecessors` fails a check."""
    job = attempt.job
    if algorithm != "auto" or attempt.source == "rules" or attempt.question.kind != "route" or job.task.has_costs:
        return _DiskRun(attempt, algorithm, folder, cluster).answer()
    if can_trust_predecessors(job):
        trust_predecessors(attempt)  # its first checks are much cheaper than the search
    if "predecessors" not in job.failed_hints:
        try:
            found = _DiskRun(attempt, "auto", folder, cluster).answer()
        except InventedStep as error:
            job.reject_hint("predecessors", str(error))
        else:
            if "predecessors" not in job.failed_hints:
                return found
    attempt.statistics = Statistics()  # its bound rested on the hint, and would outlast a limit that comes now
    attempt.rests_on = ()
    return _DiskRun(attempt, "bfs", folder, cluster).answer()


class _DiskRun:
    """One search in the folder, which may go on from where an earlier process left it."""

    def __init__(self, attempt: Attempt, algorithm: str, folder: Folder, cluster: Any) -> None:
        self._attempt = attempt
        self._question = attempt.question
        self._requested = algorithm
        self._folder = folder
        self._cluster = cluster
        self._is_route = attempt.question.kind == "route"
        self._has_costs = self._is_route and not attempt.job.has_unit_costs
        self._from_both_ends = self._choose_algorithm() == "bidirectional"
        # A path is found again from the layers. Costs are added up along the path, too.
        self._keeps_layers = self._has_costs or (self._is_route and attempt.question.moves == "needed")
        self._progress = self._find_progress()

    def _choose_algorithm(self) -> str:
        attempt, requested = self._attempt, self._requested
        if self._has_costs and requested in ("bfs", "bidirectional"):
            raise EngineDeclined(f"{requested} counts moves, and these have costs")
        attempt.algorithm = "dijkstra" if self._has_costs else "bfs"
        if self._is_route and not self._has_costs and requested in ("auto", "bidirectional"):
            obstacle = self._obstacle_to_reversing()
            if not obstacle:
                attempt.algorithm = "bidirectional"
            elif requested == "bidirectional":
                raise EngineDeclined(obstacle)
        return attempt.algorithm

    def _obstacle_to_reversing(self) -> str | None:
        if self._attempt.source == "rules":
            return problem_for(self._attempt.job, self._question.start).obstacle_to_reversing
        return None if has_predecessors(self._attempt.task) else NO_PREDECESSORS

    def _find_progress(self) -> SavedProgress:
        """This question's progress in the folder. Its key is part of the stored format."""
        job, start, searches = self._attempt.job, self._question.start, self._folder.searches
        if self._attempt.source == "code":
            start_name: object = name_of_start(self._folder, start, type(job.puzzle))
        else:
            start_name = problem_for(job, start).start if self._is_route else job.rules().encode(start)
        key = f"{self._requested} from {start_name}"
        # Only a path can show that `predecessors` invented a step. But a search that was begun without one goes on so.
        if self._attempt.source == "code" and self._from_both_ends and key not in searches:
            self._keeps_layers = True
        if self._keeps_layers:
            key = f"{self._requested} with moves from {start_name}"
        progress = searches.setdefault(key, SavedProgress())
        stopped_too_soon = progress.ending == "bounded" and progress.ends[0] < self._question.known
        if stopped_too_soon:
            progress.clear()
        return progress

    def answer(self) -> Route | None:
        needs = Needs(
            goal_test=self._is_route and not self._from_both_ends,
            predecessors=self._from_both_ends,
            costs=self._is_route,
            kernels=("disk",),
        )
        layout = None
        if self._attempt.source == "code" and self._progress.plan:
            from puzzlekit.search.native.external.code_model import saved_layout

            layout = saved_layout(self._progress.plan)
        return in_space(self._attempt, needs, self._search, layout)

    def _search(self, space: Space) -> Route | None:
        if self._from_both_ends and not space.goals:
            self._attempt.argument = NO_GOAL_STATE
            return None
        model = self._model_of(space)
        with self._finished_search(model) as search:
            code = self._progress.code
            if code is not None and self._progress.ending == "goal":
                code = space.confirm_stop(code, model.groups[0], at_goals=self._is_route)
            found = self._result(search, code)
        return space.route(found)

    def _model_of(self, space: Space) -> DiskModel:
        if isinstance(space, RuleSpace):
            stores = space.stores("a path" if self._keeps_layers else "nothing", symmetric=self._requested != "bfs")
            return RuleModel(space, stores, self._progress.plan, from_both_ends=self._from_both_ends)
        # These import the compiler, which a search on rules is spared.
        from puzzlekit.search.native.external.code_model import CodeModel
        from puzzlekit.search.native.spaces.code import CodeSpace

        assert isinstance(space, CodeSpace)
        if not space.has_saved_layout:  # the saved states, if there are any, mean nothing in this layout
            self._progress.clear()
        return CodeModel(space)

    def _result(self, search: DiskSearch, code: Any) -> FoundSolution | None:
        """Record the answer in the progress, and delete the files of states, which are not needed any more."""
        progress = self._progress
        if progress.ending is None:  # the search stopped at the horizon
            return None
        if code is not None and self._keeps_layers and progress.path is None:
            progress.path = paths.path_of(search, code)
        for side in progress.sides:
            side.forget()
        search.save()
        if code is None:
            return None
        return FoundSolution(paths.distance_of(search), progress.path.copy if progress.path else None)

    @contextmanager
    def _finished_search(self, model: DiskModel) -> Iterator[DiskSearch]:
        """Run the search to its end. Its threads or workers stay available while the caller recovers the path."""
        attempt, budget, folder, progress = self._attempt, self._attempt.budget, self._folder, self._progress
        depth = sum(len(side.layers) - 1 for side in progress.sides)
        if depth > 0:
            attempt.job.note(f"It went on from what {folder.path} held, at depth {printable(depth)}.")
        attempt.preparation_seconds = budget.own_seconds
        meter = _Meter(attempt, folder)
        try:
            with self._executor(model, meter) as executor:
                search = DiskSearch(attempt, model, folder, progress, executor, keeps_layers=self._keeps_layers)
                meter.start()
                search.run(self._question.last_depth, inf if self._has_costs else self._question.known)
                yield search
        finally:
            budget.disk = budget.rate = None
            attempt.explanation.append(
                f"It wrote {progress.layer_bytes:,} bytes of layers, and {progress.far_bytes:,} of successors that may "
                f"cross segments. The folder held {folder.peak:,} bytes at most."
            )

    @contextmanager
    def _executor(self, model: DiskModel, meter: "_Meter") -> Iterator[TaskRunner]:
        folder, budget = self._folder, self._attempt.budget
        threads = TaskThreadPool(model.forms, folder.path, budget, meter.tick)
        with threads.working():
            if self._cluster is None:
                yield threads
                return
            from puzzlekit.search.native.external.cluster import on_cluster

            with on_cluster(self._cluster, folder.path, folder.marker(), model, threads, budget, meter.tick) as workers:
                yield workers
            self._attempt.explanation.append(
                f"The cluster did {workers.remote:,} tasks. Of its tasks, {workers.redone:,} were done again here."
            )


class _Meter:
    """Keeps the states a second and the folder's size up to date, for progress reports."""

    def __init__(self, attempt: Attempt, folder: Folder) -> None:
        self._budget = attempt.budget
        self._folder = folder
        self.start()

    def start(self) -> None:
        self._began = perf_counter()
        self._first_states = self._last_states = self._budget.states
        self._next_measurement = 0.0
        self._budget.rate = 0

    def tick(self) -> None:
        budget, now = self._budget, perf_counter()
        if budget.states != self._last_states:
            self._last_states = budget.states
            budget.rate = (budget.states - self._first_states) / (now - self._began)
        if now > self._next_measurement:
            budget.disk = self._folder.used()
            self._next_measurement = now + max(_METER_SECONDS, _METER_PAUSE_FACTOR * (perf_counter() - now))
        budget.tick()
