"""What the verbs share: their options, and a checked search for the minimum."""

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from math import inf
from typing import Any, Literal, Self, TypedDict, Unpack

from puzzlekit.analysis.options import PuzzleOptions, budget_for
from puzzlekit.checks.replay import Replay
from puzzlekit.engines import race, registry
from puzzlekit.engines.answers import Route, Table
from puzzlekit.engines.caching import cached_property
from puzzlekit.engines.census import Census, Network
from puzzlekit.engines.hints.refutation import check_argument
from puzzlekit.engines.job import Job
from puzzlekit.engines.method import Outcome, Question
from puzzlekit.model.costs import cheaper, same_cost
from puzzlekit.model.errors import InternalError, LimitReached, PuzzleError, UsageError, suggestion
from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.model.reposing import ENDS, ends_given, moved_end_note, with_ends
from puzzlekit.model.solver import Solver
from puzzlekit.model.soundness import task_for, vet
from puzzlekit.model.stating import doubt_about_goal
from puzzlekit.model.text import brief, counted

MOST_REPLAYED = 100_000  # moves; a longer route would take longer to replay than to find


class Work(TypedDict):
    """The fields that every `Result` has, but for `limit`."""

    engine: str | None
    algorithm: str | None
    states: int
    expanded: int
    seconds: float
    memory: int
    notes: tuple[str, ...]
    explanation: tuple[str, ...]


class SearchStopped(LimitReached):
    """A limit ended a search that had proved a lower bound."""

    def __init__(self, limit: str, bound: float = 0) -> None:
        super().__init__(limit)
        self.bound = bound


class Unproved(PuzzleError):
    """A search that was asked for by name has ended, but its hint failed a check. `route` is what it found."""

    def __init__(self, fault: str, route: Route | None) -> None:
        super().__init__(f"{fault} Correct the hint, or omit --algorithm so that puzzlekit searches without it.")
        self.fault = fault
        self.route = route


def bound_at(stop: LimitReached) -> float:
    return stop.bound if isinstance(stop, SearchStopped) else 0


class Session:
    """One call of a verb."""

    def __init__(self, puzzle: Puzzle, *, takes_function: bool = False, **options: Unpack[PuzzleOptions]) -> None:
        self.budget = budget_for(options, ENDS)
        self._trusts_hints = bool(options.get("trust_hints"))
        self._take(puzzle)
        algorithm = options.get("algorithm", "auto")
        self.function = algorithm if takes_function and callable(algorithm) else None  # the user's own search
        self.engine = registry.engine_named(options.get("engine", "auto"))
        self.algorithm = "auto" if self.function else registry.algorithm_named(algorithm)
        self.outcome = Outcome(status="stopped")  # of the last search
        self.rests_on: tuple[str, ...] = ()  # the puzzle's members that any search so far has trusted
        self._explanation: tuple[str, ...] = ()
        self._offers_disk = False
        self._disk: str | os.PathLike[str] | None = None
        self._cluster: Any = None
        self._stopped_by: str | None = None  # a limit that the puzzle's start or first moves already passed
        try:
            with self.limited():
                vet(self.task)
                if asked := [end for end in ENDS if options.get(end) is not None]:
                    self._take(with_ends(puzzle, options.get("start"), options.get("goal")))
                    vet(self.task)
                    if moved := moved_end_note(puzzle, self.puzzle, asked):
                        self.job.note(moved)
                if "goal" in ends_given(self.puzzle) and (doubt := doubt_about_goal(self.task)):
                    self.job.note(doubt)
        except LimitReached as stop:
            self._stopped_by = stop.limit

    def _take(self, puzzle: Puzzle) -> None:
        self.puzzle, self.task = puzzle, task_for(puzzle)
        self.job = Job(self.task, self.budget)
        self.job.trusts_hints = self._trusts_hints

    @contextmanager
    def asking_of(self, other: Puzzle) -> Iterator[None]:
        """Within the same limits, and with the same notes."""
        puzzle, task, job = self.puzzle, self.task, self.job
        self._take(other)
        self.job.notes = job.notes
        try:
            yield
        finally:
            self.puzzle, self.task, self.job = puzzle, task, job

    def storing(self, disk: "str | os.PathLike[str] | None", cluster: Any) -> Self:
        """For the verbs that can search on disk."""
        self._offers_disk, self._disk, self._cluster = True, disk, cluster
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
        if self.algorithm not in ("auto", "bfs", "bidirectional", "dijkstra"):
            raise UsageError(f"A search on disk runs bfs, bidirectional or dijkstra, and not {self.algorithm}.")
        self.engine = "compiled"
        return self

    @contextmanager
    def limited(self) -> Iterator[None]:
        """Around all work that runs the puzzle's code. It ends in LimitReached soon after a limit is passed."""
        if self._stopped_by:
            raise LimitReached(self._stopped_by)
        try:
            with self.budget.enforced():
                yield
        except MemoryError:
            raise LimitReached("memory") from None

    @property
    def start(self) -> State:
        """Raises LimitReached, as this may be the puzzle's own code."""
        with self.limited():
            return self.task.start

    def briefly(self, seconds: float) -> AbstractContextManager[None]:
        """A cap of our own on optional work. It counts CPU time, except on disk, where this thread only waits."""
        return self.budget.at_most_cpu(seconds) if self._disk is None else self.budget.at_most(seconds)

    def why_unsolvable(self) -> str | None:
        """The puzzle's own argument, if it survives a short search. Half of the time is left for a full one."""
        if "why_unsolvable" in self.job.failed_hints or not self.task.overrides("why_unsolvable"):
            return None
        began = self.budget.seconds
        try:
            with self.budget.at_most(self.budget.seconds_left / 2), self.limited():
                argument = self.puzzle.why_unsolvable()
                steps = check_argument(self.job, self.task.start, argument) if argument else 0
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
        """Raises SearchStopped, or Unproved. A route is replayed by the puzzle's own code, unless it is very long."""
        if self._stopped_by:
            raise SearchStopped(self._stopped_by)
        self.outcome = outcome = self._answer(question, engine or self.engine, algorithm or self.algorithm)
        fault = next(filter(None, map(self.job.failed_hints.get, outcome.rests_on)), None)
        if not fault:
            self.rests_on = tuple(dict.fromkeys(self.rests_on + outcome.rests_on))
        self._explain(*outcome.explanation)
        if outcome.limit:
            # A bound that reaches a known solution is a verdict. Hints and machine code are checked for one only when
            # a search has finished.
            needs_checks = outcome.rests_on or outcome.engine == "compiled"
            is_premature = needs_checks and not cheaper(outcome.statistics.bound, question.known)
            raise SearchStopped(outcome.limit, 0 if fault or is_premature else outcome.statistics.bound)
        if (route := outcome.route) and route.moves and route.length <= MOST_REPLAYED:
            with self.limited():
                replay = Replay(self.task, route.moves(), question.start).run(self.budget.tick)
            if not replay.solved or not same_cost(replay.cost, route.distance):
                raise InternalError(f"The {outcome.engine} engine's solution does not replay. {replay.failure or ''}")
        if fault:
            raise Unproved(fault, outcome.route)
        return outcome

    def _answer(self, question: Question, engine: str, algorithm: str) -> Outcome:
        if self._disk is not None:
            from puzzlekit.analysis.on_disk import answer_on_disk

            return answer_on_disk(self.job, question, algorithm, self._disk, self._cluster)
        outcome = race.answer(self.job, question, engine, algorithm)
        if outcome.limit == "memory" and self._offers_disk:
            self.job.note("Memory ran out. If the puzzle compiles, --disk DIR keeps its search on a disk instead.")
        return outcome

    def shortest(
        self, start: State, *, moves: Literal["needed", "welcome", "unwanted"] = "needed", known: float = inf
    ) -> Route | None:
        """`known` is the cost of a solution in hand. If none is cheaper, the route may be that cost alone."""
        route = self.ask(Question("route", start, moves, known)).route
        return Route(known, 0, None) if route is None and known < inf else route

    def table(self, horizon: int | None = None) -> Table:
        table = self.ask(Question("table", self.start, horizon=horizon)).table
        assert table is not None
        return table

    def listing(self, question: Question) -> Census | Network | None:
        """Only two engines list states; the others stand aside."""
        engine = {"graph": "python", "symbolic": "auto"}.get(self.engine, self.engine)
        return self.ask(question, engine=engine, algorithm="auto").listing

    @cached_property
    def solvers(self) -> Mapping[str, Any]:
        with self.limited():
            return dict(self.task.member("solvers"))

    def solver(self, name: str) -> Solver:
        if name not in (solvers := self.solvers):
            raise UsageError(f"This {self.task.name} has no solver {name!r}. {suggestion(name, solvers)}")
        if not callable(solver := solvers[name]):
            raise PuzzleError(f"The solver {name!r} is {brief(solver)}. Give the function itself, without calling it.")
        return solver if isinstance(solver, Solver) else Solver(solver)

    def proved_solver(self) -> str | None:
        return next(
            (name for name, solver in self.solvers.items() if isinstance(solver, Solver) and solver.proved), None
        )

    def exhausted(self) -> str:
        """Why the last search shows that there is no solution."""
        states = counted(self.outcome.statistics.states, "state")
        if self.outcome.statistics.backward:
            return self.outcome.reason or f"The start is not among the {states} that can reach a goal."
        return self.outcome.reason or f"No goal is among the {states} that can be reached."

    def work(self, *, searched: bool = True) -> Work:
        outcome = self.outcome if searched else Outcome(status="stopped")
        self.budget.used()
        return Work(
            engine=outcome.engine or (self.engine if searched else None),
            algorithm=outcome.algorithm,
            states=outcome.statistics.states,
            expanded=outcome.statistics.expanded,
            seconds=self.budget.seconds,
            memory=self.budget.peak,
            notes=tuple(self.job.notes),
            explanation=self._explanation,
        )
