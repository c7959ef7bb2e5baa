"""Answers a question by a search on disk."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from math import inf
from pathlib import Path
from time import perf_counter
from typing import Any

import attrs

from puzzlekit.engines.answers import Route
from puzzlekit.engines.compiled.disk import paths
from puzzlekit.engines.compiled.disk.claiming import FolderClaim, name_of_start
from puzzlekit.engines.compiled.disk.crew import Crew, Threads
from puzzlekit.engines.compiled.disk.folder import Folder, as_limit_or_refusal
from puzzlekit.engines.compiled.disk.ledger import Ledger
from puzzlekit.engines.compiled.disk.models import Model
from puzzlekit.engines.compiled.disk.over_rules import RuleModel, problem_of
from puzzlekit.engines.compiled.disk.search import DiskSearch
from puzzlekit.engines.compiled.paths import Found, route_of
from puzzlekit.engines.compiled.runtime import kernel_cache
from puzzlekit.engines.faults import confirm_goal, raise_fault
from puzzlekit.engines.job import Job
from puzzlekit.engines.method import Attempt, Method, Outcome, Question
from puzzlekit.model.errors import EngineDeclined, LimitReached
from puzzlekit.model.rules import holds
from puzzlekit.model.text import printable

_LOOKS_TO_WAITS = 20  # so that adding up the folder's files takes a twentieth of the time at most
_METHOD = Method("compiled", "bfs", "route", "compiled.disk.answer:search", takes_costs=True)


def answer(job: Job, question: Question, algorithm: str, folder: Any, cluster: Any) -> Outcome:
    """Raises EngineDeclined."""
    attempt, began = Attempt(job, question), perf_counter()
    call = _Call(attempt, algorithm, cluster)
    method = attrs.evolve(_METHOD, kind=question.kind).using(call=call, name=folder)
    try:
        with job.budget.enforced():
            outcome = method.run(attempt)
    except LimitReached as stop:
        outcome = method.outcome(attempt, "stopped", stop.limit)
    if outcome.limit == "disk":
        job.note(f"There is no room left in {folder}. Free some, or move the folder; the same command then goes on.")
    if outcome.status == "declined":
        raise EngineDeclined(f"A search on disk cannot take {job.task.name}: {outcome.reason}.")
    return attrs.evolve(outcome, algorithm=call.algorithm, seconds=perf_counter() - (call.began or began))


def search(attempt: Attempt, call: "_Call", name: Any) -> Route | None:
    with ExitStack() as stack:
        stack.enter_context(as_limit_or_refusal(Path(name).absolute()))
        claim = FolderClaim(attempt.job, attempt.question.kind, name)
        if call.cluster is not None:
            from puzzlekit.engines.clusters import connected

            call.cluster = stack.enter_context(connected(call.cluster))
        folder = stack.enter_context(claim.held())
        return call.over_own_code(folder) if attempt.job.obstacle else call.over_rules(folder)


def _without_moves(found: Found) -> Route:
    return Route(found.distance, found.distance, None)


class _Call:
    def __init__(self, attempt: Attempt, algorithm: str, cluster: Any) -> None:
        self._attempt, self._task, self._question, self._budget = (
            attempt,
            attempt.task,
            attempt.question,
            attempt.budget,
        )
        self._asked, self.cluster, self.algorithm, self.began = algorithm, cluster, "bfs", 0.0
        self._is_route = attempt.question.kind == "route"
        self._has_costs = self._is_route and attempt.task.has_costs
        self._keeps_layers = self._has_costs or (self._is_route and attempt.question.moves == "needed")

    def _meets(self, obstacle: str | None) -> bool:
        """Whether to search from both ends."""
        if self._has_costs and self._asked in ("bfs", "bidirectional"):
            raise EngineDeclined(f"{self._asked} counts moves, and these have costs")
        if obstacle and self._asked == "bidirectional":
            raise EngineDeclined(obstacle)
        meets = self._is_route and not obstacle and self._asked in ("auto", "bidirectional")
        self.algorithm = "bidirectional" if meets else "dijkstra" if self._has_costs else "bfs"
        return meets

    def _key(self, start: object) -> str:
        return f"{self._asked}{' with moves' if self._keeps_layers else ''} from {start}"

    def _ledger(self, folder: Folder, start: object) -> Ledger:
        ledger = folder.ledgers.setdefault(self._key(start), Ledger())
        if ledger.ending == "bounded" and ledger.ends[0] < self._question.known:
            ledger.clear()
        return ledger

    def over_rules(self, folder: Folder) -> Route | None:
        attempt, problem = self._attempt, problem_of(self._attempt)
        meets = self._meets(problem.obstacle_to_reversing if self._is_route else None)
        if meets and not problem.goals:
            attempt.argument = "No state that moves can make is a goal."
            return None
        kernel_cache.load(self._budget, "disk")
        ledger = self._ledger(folder, problem.start)
        ways = {"meets": meets, "plain": self._asked == "bfs", "keeps_layers": self._keeps_layers}
        model = RuleModel(attempt, problem, ledger.plan, **ways)
        with self._searched(model, folder, ledger) as search:
            if (code := ledger.code) is not None and ledger.ending == "goal":
                images = (symmetry(code) for symmetry in model.groups[0])
                code = next((one for one in images if any(holds(guard, one) for guard in model.watched)), code)
                (confirm_goal if self._is_route else raise_fault)(self._task.puzzle, problem.rules, code)
            found = self._found(search, code)
        return route_of(attempt, problem, found) if self._keeps_layers else found and _without_moves(found)

    def over_own_code(self, folder: Folder) -> Route | None:
        from puzzlekit.engines.compiled.disk.over_code import CodeModel, saved_layout
        from puzzlekit.engines.compiled.own_code.space import CodeTransitions, with_code
        from puzzlekit.engines.hints.predecessors import confirm_steps

        attempt, task, start = self._attempt, self._task, self._question.start
        steps_back = task.overrides("predecessors") and not task.overrides("is_goal") and not self._has_costs
        meets = self._meets(None if steps_back else "it needs a goal and predecessors(state), or rules that trace")
        attempt.rests_on = ("predecessors",) if meets else ()
        name = name_of_start(folder, start, type(task.puzzle))
        if meets and self._key(name) not in folder.ledgers:  # a search that was saved without its layers goes on so
            self._keeps_layers = True  # only the path can show that `predecessors` invented one of its steps
        ledger = self._ledger(folder, name)
        saved = saved_layout(ledger.plan) if ledger.plan else None

        def work(space: CodeTransitions) -> Route | None:
            if not saved or saved.layout is not space.program.plan.layout:
                ledger.clear()
            with self._searched(CodeModel(space, start), folder, ledger) as search:
                found = self._found(search, ledger.code)
            if found is None or not self._keeps_layers:
                return found and _without_moves(found)
            states = list(map(space.program.unpack, found.codes()))
            confirm_steps(task, states if meets else ())
            return Route.through(task, states)

        names = ["successors", "predecessors" if meets else "is_goal"] if self._is_route else ["successors"]
        return with_code(attempt, names, work, with_costs=self._has_costs, saved=saved, families=("disk",))

    def _found(self, search: DiskSearch, code: Any) -> Found | None:
        """Once the ledger has the answer, no run is needed."""
        ledger = search.ledger
        if ledger.ending is None:
            return None
        if code is not None and self._keeps_layers and ledger.path is None:
            ledger.path = paths.path_of(search, code)
        for side in ledger.sides:
            side.forget()
        search.save()
        return None if code is None else Found(paths.distance_of(search), partial(list, ledger.path or ()))

    @contextmanager
    def _searched(self, model: Model, folder: Folder, ledger: Ledger) -> Iterator[DiskSearch]:
        attempt, question, budget = self._attempt, self._question, self._budget
        depth = sum(len(side.layers) - 1 for side in ledger.sides)
        if depth > 0:
            attempt.job.note(f"It went on from what {folder.path} held, at depth {printable(depth)}.")
        self.began, meter = perf_counter(), _Meter(attempt, folder)
        try:
            with self._crew(model, folder, meter) as crew:
                search = DiskSearch(attempt, model, folder, ledger, crew, keeps_layers=self._keeps_layers)
                meter.start()
                search.run(question.last_depth, inf if self._has_costs else question.known)
                yield search
        finally:
            budget.disk = budget.rate = None
            attempt.explanation.append(
                f"It wrote {ledger.layer_bytes:,} bytes of layers, and {ledger.far_bytes:,} of successors that may "
                f"cross segments. The folder held {folder.peak:,} bytes at most."
            )

    @contextmanager
    def _crew(self, model: Model, folder: Folder, meter: "_Meter") -> Iterator[Crew]:
        home = Threads(model.forms, folder.path, self._budget, meter.tick)
        with home.working():
            if self.cluster is None:
                yield home
                return
            from puzzlekit.engines.compiled.disk.cluster import on_cluster

            with on_cluster(
                self.cluster, folder.path, folder.marker(), model, home, self._budget, meter.tick
            ) as workers:
                yield workers
            self._attempt.explanation.append(
                f"The cluster did {workers.remote:,} tasks. Of its tasks, {workers.redone:,} were done again here."
            )


class _Meter:
    """Keeps the rate and the folder's size up to date, for progress reports."""

    def __init__(self, attempt: Attempt, folder: Folder) -> None:
        self._budget, self._folder = attempt.budget, folder
        self.start()

    def start(self) -> None:
        self._first, self._began, self._due = self._budget.states, perf_counter(), 0.0
        self._last, self._budget.rate = self._first, 0

    def tick(self) -> None:
        budget, now = self._budget, perf_counter()
        if budget.states != self._last:
            self._last, budget.rate = budget.states, (budget.states - self._first) / (now - self._began)
        if now > self._due:
            budget.disk = self._folder.used()
            self._due = now + max(0.2, _LOOKS_TO_WAITS * (perf_counter() - now))
        budget.tick()
