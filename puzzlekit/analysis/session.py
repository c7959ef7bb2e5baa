"""What the verbs share: their options, and a checked search for the minimum."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from math import inf
from typing import Any, TypedDict, Unpack

from puzzlekit.checks.replay import Replay
from puzzlekit.engines import open_engine
from puzzlekit.engines.base import Job, Route
from puzzlekit.engines.budget import Budget, OnProgress
from puzzlekit.model.costs import same_cost
from puzzlekit.model.errors import InternalError, LimitReached, PuzzleError, UsageError, suggestion
from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.model.solver import Solver
from puzzlekit.model.soundness import task_for, vet
from puzzlekit.model.text import brief, counted

MOST_REPLAYED = 100_000  # moves; a longer route would take longer to replay than to find


class Options(TypedDict, total=False):
    """The keyword options of every verb that searches."""

    engine: str
    """"auto" (the default), or the name of an engine."""
    algorithm: str
    """"auto" (the default), "bfs", "bidirectional", "dijkstra", "astar", "idastar" or "bfhs"."""
    threads: int | None
    """All cores by default."""
    max_seconds: float | None
    """No limit by default."""
    max_memory: int | str | None
    """Bytes that the call may add to the process, or a text such as "2G". Half of what is free by default."""
    progress: OnProgress | None
    """Called with a `Progress` a few times a second."""


def budget_for(options: Options) -> Budget:
    for name in options.keys() - Options.__annotations__.keys():
        raise UsageError(f"There is no option {name!r}. {suggestion(name, Options.__annotations__)}")
    limits: dict[str, Any] = {name: value for name, value in options.items() if name not in ("engine", "algorithm")}
    return Budget(**limits)


class Session:
    """One call of a verb."""

    def __init__(self, puzzle: Puzzle, **options: Unpack[Options]) -> None:
        self.puzzle, self.budget = puzzle, budget_for(options)
        self.task = task_for(puzzle)
        self.job = Job(self.task, self.budget, options.get("algorithm", "auto"))
        self.engine = open_engine(options.get("engine", "auto"), self.job)
        self._trusted: dict[str, None] = {}
        self._stopped_by: str | None = None  # a limit that the puzzle's start or first moves already passed
        try:
            with self.limited():
                vet(self.task)
        except LimitReached as stop:
            self._stopped_by = stop.limit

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

    def why_unsolvable(self) -> str | None:
        """The puzzle's own argument. Half of the time is left for a search, should it give none."""
        with suppress(LimitReached), self.budget.at_most(self.budget.seconds_left / 2), self.limited():
            return self.puzzle.why_unsolvable()
        return None

    def shortest(self, start: State, *, with_moves: bool = True, known: float = inf) -> Route | None:
        """A shortest route, replayed through the puzzle's own code unless it is very long."""
        try:
            with self.limited():
                route = self.engine.shortest(start, with_moves=with_moves, known=known)
                return route and self.replayed(route, start)
        finally:
            self._trusted |= dict.fromkeys(self.engine.tally.rests_on)

    @property
    def rests_on(self) -> tuple[str, ...]:
        """The puzzle's members that any search so far has trusted."""
        return tuple(self._trusted | dict.fromkeys(self.engine.tally.rests_on))

    def replayed(self, route: Route, start: State) -> Route:
        if route.moves and route.length <= MOST_REPLAYED:
            replay = Replay(self.task, route.moves(), start).run(self.budget.tick)
            if not replay.solved or not same_cost(replay.cost, route.distance):
                raise InternalError(f"The {self.engine.name} engine's solution does not replay. {replay.failure or ''}")
        return route

    def minimum(self, start: State) -> Route | None:
        """Like `shortest`, but gives up the moves rather than the answer if there is no room to record them."""
        try:
            self.job.moves_optional = True
            return self.shortest(start)
        except LimitReached as stop:
            if stop.limit != "memory" or not self.engine.spares_memory_without_moves:
                raise
        finally:
            self.job.moves_optional = False
        return self.shortest(start, with_moves=False)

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
        if self.engine.tally.argument:
            return self.engine.tally.argument
        states = counted(self.engine.tally.states, "state")
        if self.engine.tally.backward:
            return f"The start is not among the {states} that can reach a goal."
        return f"No goal is among the {states} that can be reached."

    def statistics(self, *, searched: bool = True) -> dict[str, Any]:
        self.budget.used()
        work: dict[str, Any] = {
            "seconds": self.budget.seconds,
            "memory": self.budget.peak,
            "notes": tuple(self.engine.notes),
        }
        tally, work["explanation"] = self.engine.tally, tuple(self.job.explanation)
        found = {"engine": self.engine.name, "algorithm": tally.algorithm, "states": tally.states}
        return work | (found | {"expanded": tally.expanded} if searched else {})
