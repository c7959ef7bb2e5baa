"""A session is one call of a verb, such as `solve` or `verify`.

It reads the options, validates the puzzle, applies another start or goal, and passes the verb's questions to the
engines. It replays the routes that they find, and records which of the puzzle's hints the answers rely on.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from math import inf
from typing import Any, Literal, Self, TypedDict, Unpack

import attrs

from puzzlekit.api.options import PuzzleOptions, budget_for
from puzzlekit.api.several_starts import route_from_a_start, through_origin, without_origin
from puzzlekit.checks.replay import Replay
from puzzlekit.model.adopted.starts import ORIGIN, with_origin
from puzzlekit.model.costs import cheaper, same_cost
from puzzlekit.model.other_ends.changing import ENDS, ends_given, moved_end_note, with_ends
from puzzlekit.model.other_ends.variants import never_solved
from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.model.solver import Solver
from puzzlekit.model.state_input import doubt_about_goal
from puzzlekit.model.task import Task
from puzzlekit.model.validation import task_for, vet
from puzzlekit.search.hints.refutation import check_why_unsolvable
from puzzlekit.search.job import Job
from puzzlekit.search.method import Attempt, DiskOptions, Outcome, Question
from puzzlekit.search.portfolio import race, registry
from puzzlekit.search.route import Route
from puzzlekit.search.table import Table
from puzzlekit.support.caching import cached_property
from puzzlekit.support.errors import EngineDeclined, InternalError, LimitReached, PuzzleError, UsageError, suggestion
from puzzlekit.support.text import brief, counted

MOST_REPLAYED = 100_000  # moves; a longer route would take longer to replay than to find


class Work(TypedDict):
    """The fields that every `Result` has, except `limit`."""

    engine: str | None
    algorithm: str | None
    states: int
    expanded: int
    generated: int | None
    reopened: int
    seconds: float
    memory: int
    notes: tuple[str, ...]
    explanation: tuple[str, ...]


class SearchStopped(LimitReached):
    """A limit ended a search. `bound` is the lower bound that the search had proved by then."""

    def __init__(self, limit: str, bound: float = 0) -> None:
        super().__init__(limit)
        self.bound = bound


class Unproved(PuzzleError):
    """An algorithm that the user named has finished, but a hint that it used failed a check.

    `fault` describes the failure. `route` is the solution that the search found, if any. It may not be a shortest one.
    """

    def __init__(self, fault: str, route: Route | None) -> None:
        super().__init__(f"{fault} Correct the hint, or omit --algorithm so that puzzlekit searches without it.")
        self.fault = fault
        self.route = route


def bound_at(stop: LimitReached) -> float:
    """Return the lower bound that was proved before a limit was hit."""
    return stop.bound if isinstance(stop, SearchStopped) else 0


class Session:
    """The puzzle, the limits and the choice of engine for one call of a verb.

    Args:
        takes_function: whether the verb accepts the user's own search function as its `algorithm`.
    """

    def __init__(self, puzzle: Puzzle, *, takes_function: bool = False, **options: Unpack[PuzzleOptions]) -> None:
        self.budget = budget_for(options, ENDS)
        self._trusts_hints = bool(options.get("trust_hints"))
        self._set_puzzle(puzzle)
        algorithm = options.get("algorithm", "auto")
        self.function = algorithm if takes_function and callable(algorithm) else None  # the user's own search
        self.engine = registry.engine_named(options.get("engine", "auto"))
        self.algorithm = "auto" if self.function else registry.algorithm_named(algorithm)
        self.outcome = Outcome(status="stopped")  # of the last search
        self.rests_on: tuple[str, ...] = ()  # the hints that the searches so far have relied on
        self._explanation: tuple[str, ...] = ()
        self._offers_disk = False
        self._disk: DiskOptions | None = None
        self._stopped_by: str | None = None  # a limit that was already hit while the puzzle was validated
        try:
            with self.limited():
                self._prepare(options)
        except LimitReached as stop:
            self._stopped_by = stop.limit
            self.task.stop_probing()
            self.job = Job(self.task, self.budget)  # it only holds the notes, as no search will run

    def _prepare(self, options: PuzzleOptions) -> None:
        """Validate the puzzle, and give it the start and the goal from the options."""
        vet(self.task)
        requested = [end for end in ENDS if options.get(end) is not None]
        if requested:
            original = self.puzzle
            self._set_puzzle(with_ends(original, options.get("start"), options.get("goal")))
            vet(self.task)
            if note := moved_end_note(original, self.puzzle, requested):
                self.job.note(note)
        if "goal" in ends_given(self.puzzle):
            warning = doubt_about_goal(self.task)
            if warning:
                self.job.note(warning)

    def _set_puzzle(self, puzzle: Puzzle) -> None:
        self.task = task_for(puzzle)
        self.puzzle = self.task.puzzle
        vars(self).pop("job", None)

    @cached_property
    def job(self) -> Job:
        """The engines expect one start and a goal test, so the job's task may be that of a stand-in.

        The job is made when first needed, because that runs the puzzle's code, which must happen under the limits.
        """
        task = self.task if self.task.has_goal else Task.of(never_solved(self.puzzle))
        job = Job(Task.of(with_origin(task)) if len(task.starts) > 1 else task, self.budget)
        job.own_task = task
        job.trusts_hints = self._trusts_hints
        return job

    @contextmanager
    def asking_of(self, substitute: Puzzle) -> Iterator[None]:
        """Put the questions in this block to another puzzle, under the same limits and with the same list of notes."""
        puzzle, task, job = self.puzzle, self.task, self.job
        self._set_puzzle(substitute)
        self.job.notes = job.notes
        try:
            yield
        finally:
            self.puzzle, self.task, self.job = puzzle, task, job

    def storing(self, disk: "str | os.PathLike[str] | None", cluster: Any) -> Self:
        """Check and apply the options `disk` and `cluster`. The verbs that have these options call this."""
        self._offers_disk = True
        if disk is None:
            if cluster is not None:
                raise UsageError("One search on a cluster needs --disk DIR, a folder that its workers share.")
            return self
        if not isinstance(disk, str | os.PathLike) or not os.fspath(disk):
            raise UsageError(f"The disk must be the name of a folder, not {brief(disk)}.")
        if self.engine not in ("auto", "compiled"):
            raise UsageError(f"The {self.engine} engine cannot search on disk. Leave the engine out.")
        if self.function:
            raise UsageError("A search on disk cannot run your own function. Leave the algorithm or --disk out.")
        if not registry.matching("route", algorithm=self.algorithm, on_disk=True):
            raise UsageError(f"A search on disk runs bfs, bidirectional or dijkstra, and not {self.algorithm}.")
        self.engine = "compiled"
        self._disk = DiskOptions(disk, cluster)
        return self

    @property
    def is_on_disk(self) -> bool:
        return self._disk is not None

    @contextmanager
    def limited(self) -> Iterator[None]:
        """Raise LimitReached in this block soon after a limit is passed. Use it around all of the puzzle's code."""
        if self._stopped_by:
            raise LimitReached(self._stopped_by)
        try:
            with self.budget.enforced():
                yield
        except MemoryError:
            raise LimitReached("memory") from None

    @property
    def start(self) -> State:
        """The start of a question about the whole puzzle. For several starts, it is their made-up origin.

        Reading it may run the puzzle's code, and so may raise LimitReached.
        """
        with self.limited():
            return self.job.task.start

    @property
    def best_solution(self) -> Route | None:
        """The cheapest solution that the searches have met, which need not be a shortest one."""
        route = self.job.solution
        return route_from_a_start(self.task, route) if route and self.job.task.start is ORIGIN else route

    def briefly(self, seconds: float) -> AbstractContextManager[None]:
        """Limit the CPU time of optional work. Wall time counts where this thread may only wait for other processes."""
        may_wait = self.is_on_disk or self.task.is_interpreted
        return self.budget.at_most(seconds) if may_wait else self.budget.at_most_cpu(seconds)

    def why_unsolvable(self) -> str | None:
        """Return the puzzle's argument that it has no solution, unless a short search refutes the argument.

        This takes at most half of the remaining time, so that a full search can follow.
        """
        if "why_unsolvable" in self.job.failed_hints or not self.task.overrides("why_unsolvable"):
            return None
        began = self.budget.seconds
        try:
            with self.budget.at_most(self.budget.seconds_left / 2), self.limited():
                argument = self.puzzle.why_unsolvable()
                steps = check_why_unsolvable(self.job, self.task.start, argument) if argument else 0
        except LimitReached as stop:
            self._explain(f"why_unsolvable, with its check, hit its share of the limit on {stop.limit}.")
            return None
        if steps:
            seconds = self.budget.seconds - began
            self._explain(f"why_unsolvable, and a search of {steps:,} steps for a solution: {seconds:.2f} s.")
        return None if "why_unsolvable" in self.job.failed_hints else argument

    def _explain(self, *lines: str) -> None:
        self._explanation = tuple(dict.fromkeys(self._explanation + lines))

    def drop_failed_hints(self) -> bool:
        """Remove the failed hints from `rests_on`. Returns True if there were any: earlier answers are then void."""
        trusted = self.rests_on
        self.rests_on = tuple(hint for hint in trusted if hint not in self.job.failed_hints)
        return self.rests_on != trusted

    def ask(self, question: Question, *, engine: str | None = None, algorithm: str | None = None) -> Outcome:
        """Have the engines answer a question. A route is replayed with the puzzle's own code, unless it is very long.

        Raises:
            SearchStopped: a limit was hit.
            Unproved: the answer relies on a hint that has failed a check.
        """
        if self._stopped_by:
            raise SearchStopped(self._stopped_by)
        if question.kind not in ("layers", "graph"):
            self.task.require_goal()
        if question.kind not in ("layers", "route") and self.task.missing_moves:
            raise EngineDeclined(self.task.missing_moves)
        self.outcome = outcome = self._answer(question, engine or self.engine, algorithm or self.algorithm)
        fault = next(filter(None, map(self.job.failed_hints.get, outcome.rests_on)), None)
        if not fault:
            self.rests_on = tuple(dict.fromkeys(self.rests_on + outcome.rests_on))
        self._explain(*outcome.explanation)
        if outcome.limit:
            # A bound that reaches the cost of a known solution would prove that solution optimal. But hints and machine
            # code get the checks for such a proof only when a search finishes, so this bound cannot be used.
            needs_checks = outcome.rests_on or outcome.engine == "compiled"
            is_premature = needs_checks and not cheaper(outcome.statistics.bound, question.known)
            raise SearchStopped(outcome.limit, 0 if fault or is_premature else outcome.statistics.bound)
        if outcome.route:
            self.confirm(outcome.route, question.start)
        if fault:
            raise Unproved(fault, outcome.route)
        return outcome

    def seek(self, *, keeps_improving: bool) -> None:
        """Have the seekers look for solutions, of which the job keeps the best. See `search/portfolio/anytime.py`."""
        from puzzlekit.search.portfolio.anytime import Anytime  # few calls need it

        question = Question("solution", self.start)
        search = Anytime(self.job, question, self.engine, self.algorithm, keeps_improving=keeps_improving)
        try:
            search.run()
        except KeyboardInterrupt:
            self._record_seeking(search.outcome(), question)
            raise
        self._record_seeking(search.outcome(), question)

    def _record_seeking(self, outcome: Outcome, question: Question) -> None:
        self.outcome = without_origin(self.task, outcome) if question.start is ORIGIN else outcome
        self.rests_on = outcome.rests_on
        self._explain(*outcome.explanation)

    def confirm(self, route: Route, start: State) -> None:
        """Replay a route with the puzzle's own code, unless it is very long. Raises InternalError if it is wrong."""
        if not route.moves or route.length > MOST_REPLAYED:
            return
        with self.limited():
            start = self.task.starts[route.start_index] if start is ORIGIN else start
            replay = Replay(self.task, route.moves(), start).run(self.budget.tick)
        if not replay.solved or not same_cost(replay.cost, route.distance):
            engine = self.outcome.engine
            raise InternalError(f"The {engine} engine's solution does not replay. {replay.failure or ''}")

    def _answer(self, question: Question, engine: str, algorithm: str) -> Outcome:
        question = attrs.evolve(question, disk=self._disk)
        if question.start is ORIGIN:
            outcome = race.answer(self.job, through_origin(self.task, question), engine, algorithm)
            outcome = without_origin(self.task, outcome)
        else:
            outcome = race.answer(self.job, question, engine, algorithm)
        if outcome.limit == "memory" and self._offers_disk and self._disk is None:
            self.job.note("Memory ran out. If the puzzle compiles, --disk DIR keeps its search on a disk instead.")
        return outcome

    def shortest(
        self, start: State, *, moves: Literal["needed", "optional", "unwanted"] = "needed", known: float = inf
    ) -> Route | None:
        """Return a cheapest route from this state to a goal, or None if there is none.

        Args:
            moves: whether the route must have its moves, may drop them to save memory, or needs only its cost.
            known: the cost of a solution that the caller has. If none is cheaper, the route may have only that cost.
        """
        route = self.ask(Question("route", start, moves, known)).route
        return Route(known, 0, None) if route is None and known < inf else route

    def table(self, horizon: int | None = None) -> Table:
        table = self.ask(Question("table", self.start, horizon=horizon)).table
        assert table is not None
        return table

    def layout_table(self) -> Table:
        """A table whose layers have all states of the puzzle's layout. Raises EngineDeclined, with the bare reason."""
        self.task.require_goal()
        with self.limited():
            self.job.rules()
            outcome = registry.LAYOUT_TABLE.run(Attempt(self.job, Question("table", self.start), "rules"))
        if outcome.limit:
            raise LimitReached(outcome.limit)
        if outcome.table is None:
            raise EngineDeclined(outcome.reason)
        self.outcome = outcome
        self._explain(*outcome.explanation)
        return outcome.table

    def ask_for_list(self, question: Question) -> Outcome:
        """Ask for a listing or a graph. The python and compiled engines stand in for those that give neither."""
        engine = {"graph": "python", "symbolic": "auto"}.get(self.engine, self.engine)
        return self.ask(question, engine=engine, algorithm="auto")

    @cached_property
    def solvers(self) -> Mapping[str, Any]:
        with self.limited():
            return dict(self.task.member("solvers"))

    def solver(self, name: str) -> Solver:
        """Return the puzzle's solver with this name, as a `Solver` even if the puzzle gives a plain function."""
        if name not in self.solvers:
            raise UsageError(f"This {self.task.name} has no solver {name!r}. {suggestion(name, self.solvers)}")
        solver = self.solvers[name]
        if not callable(solver):
            raise PuzzleError(f"The solver {name!r} is {brief(solver)}. Give the function itself, without calling it.")
        return solver if isinstance(solver, Solver) else Solver(solver)

    def proved_solver(self) -> str | None:
        """Return the name of the first solver that is marked as proved, or None."""
        for name, solver in self.solvers.items():
            if isinstance(solver, Solver) and solver.proved:
                return name
        return None

    def exhausted(self) -> str:
        """Return a sentence that says how the last search showed that there is no solution."""
        states = counted(self.outcome.statistics.states, "state")
        if self.outcome.statistics.backward:
            return self.outcome.reason or f"The start is not among the {states} that can reach a goal."
        return self.outcome.reason or f"No goal is among the {states} that can be reached."

    def work(self, *, searched: bool = True) -> Work:
        """Return the statistics for a result. Pass `searched=False` if the answer did not come from the last search."""
        outcome = self.outcome if searched else Outcome(status="stopped")
        self.budget.used()
        return Work(
            engine=outcome.engine or (self.engine if searched else None),
            algorithm=outcome.algorithm,
            states=outcome.statistics.states,
            expanded=outcome.statistics.expanded,
            generated=outcome.statistics.generated if outcome.statistics.expanded else 0,
            reopened=outcome.statistics.reopened,
            seconds=self.budget.seconds,
            memory=self.budget.peak,
            notes=tuple(self.job.notes),
            explanation=self._explanation,
        )
