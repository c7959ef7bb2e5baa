"""A question about a puzzle, a method that answers it, one attempt to do so, and its outcome."""

import os
from collections.abc import Mapping, Sequence
from fractions import Fraction
from importlib import import_module
from math import inf
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import attrs

from puzzlekit.model.costs import cheaper
from puzzlekit.model.puzzle import State
from puzzlekit.search.job import Job
from puzzlekit.search.route import Route
from puzzlekit.search.state_graph import StateGraph
from puzzlekit.search.table import Table
from puzzlekit.support.compiler_imports import load_compiler
from puzzlekit.support.errors import EngineDeclined, LimitReached
from puzzlekit.support.search_statistics import FAR, Statistics

if TYPE_CHECKING:  # it is slow to import
    from puzzlekit.storage.checkpoint import Checkpoint

Kind: TypeAlias = Literal["route", "solution", "layers", "table", "listing", "graph"]
Source: TypeAlias = Literal["code", "rules"]  # where a search gets its moves: the puzzle's methods, or its rule set
Status: TypeAlias = Literal["answered", "stopped", "declined"]

COUNTS_MOVES = "it counts moves, and these have costs"  # a reason to decline
# Why a search with estimates has proved that there is no solution.
ALL_SEARCHED_OR_DEAD = "Every state that can be reached was either searched or shown to lead to no goal."


class DiskOptions(NamedTuple):
    """Where a search keeps its states, if not in memory."""

    folder: "str | os.PathLike[str]"
    cluster: Any = None  # a Dask client, or a scheduler's address, whose workers share the folder


@attrs.frozen
class Question:
    """What a verb wants to know.

    Attributes:
        kind: "route" asks for a shortest route from `start`, and "layers" for the number of states at each depth.
            "table" asks for a `Table` of distances, "listing" for a `ListedTable`, and "graph" for a `StateGraph`.
            "solution" asks for any solutions, which a method passes to `Attempt.offer` as it finds them.
        moves: whether the route must have its moves. Optional moves are dropped if memory runs short.
        known: the cost of a solution that the caller already has. Only cheaper routes are sought.
        weight: for weighted A*, whose route may cost this many times the minimum.
        horizon: the last depth of interest. Layers may end there. A table must then be able to list its layers, and
            may give None for any greater distance.
        checkpoint: where a search for layers is saved as it goes.
        most_states: the search for a graph gives None if there are more states than this.
    """

    kind: Kind
    start: State
    moves: Literal["needed", "optional", "unwanted"] = "needed"
    known: float = inf
    weight: Fraction = Fraction(1)
    horizon: int | None = None
    checkpoint: "Checkpoint | None" = None
    disk: DiskOptions | None = None
    most_states: float = inf

    @property
    def last_depth(self) -> int:
        """The horizon as an integer that kernels can hold."""
        return FAR if self.horizon is None else min(self.horizon, FAR)


@attrs.frozen(kw_only=True)
class Outcome:
    """How an attempt ended.

    Attributes:
        route: if an answered question has none, there is no route that is cheaper than `Question.known`.
        limit: the limit that stopped the attempt.
        reason: why the method declined. In an answer with no route, why that proves that there is none, where the
            proof is not simply that every reachable state was visited.
        statistics: also holds the answer to a question about layers.
        rests_on: the names of the puzzle's hints that the answer trusts.
        seconds: the time of the search, without tracing and compiling.
    """

    status: Status
    engine: str | None = None
    algorithm: str | None = None
    route: Route | None = None
    table: Table | None = None
    graph: StateGraph | None = None
    limit: str | None = None
    reason: str | None = None
    statistics: Statistics = attrs.Factory(Statistics)
    rests_on: tuple[str, ...] = ()
    explanation: tuple[str, ...] = ()
    seconds: float = 0.0


class Attempt:
    """One run of a method: its inputs, and its progress, which counts even if the run never finishes."""

    def __init__(self, job: Job, question: Question, source: Source = "code") -> None:
        self.job = job
        self.task = job.task
        self.budget = job.budget
        self.question = question
        self.source = source
        self.algorithm: str | None = None  # set by a method that chooses among several
        self.statistics = Statistics()
        self.rests_on: tuple[str, ...] = ()
        self.argument: str | None = None  # becomes the `reason` of an answer
        self.explanation: list[str] = []
        self.preparation_seconds = 0.0  # spent on compiling, or on finding out whether the method applies
        self.never_freed: list[Any] | None = None  # in a process that is about to end, a search adds its states to this
        self.runs_compiled_code = False  # true while the puzzle's own code runs as machine code
        self.best: Route | None = None  # the cheapest solution that it has offered

    def offer(self, states: Sequence[State]) -> None:
        """Give the job the solution through these states."""
        route = self.job.solution_through(states)
        if route and (self.best is None or cheaper(route.distance, self.best.distance)):
            self.best = route


@attrs.frozen
class Method:
    """One algorithm of one engine.

    Its module has a function for each kind of question that it answers, named after the kind. The function takes an
    `Attempt` and the `options`, and returns what the question asks for, or None. It calls `attempt.budget.tick()`
    often, which may pause or end it. If it cannot take the puzzle, it raises EngineDeclined with the reason.

    Attributes:
        module: its name within this package. It is imported when the method first runs.
        summary: for the manual's table.
        sources: where it can get the moves from. `on` picks one, and the first is the default.
        takes_costs: whether its routes give the least total cost where moves have costs, and so do its tables on
            rules. A table on the puzzle's own code always does.
        hint: the puzzle's hint that it uses when it runs on the puzzle's code.
        saves: whether it keeps checkpoints.
        on_disk: whether it answers the questions that name a folder, and only those.
    """

    engine: str
    algorithm: str
    module: str
    summary: str = ""
    kinds: tuple[Kind, ...] = ("route",)
    sources: tuple[Source, ...] = ("code",)
    takes_costs: bool = False
    hint: Literal["heuristic", "predecessors"] | None = None
    saves: bool = False
    on_disk: bool = False
    options: Mapping[str, Any] = attrs.Factory(dict)

    def on(self, source: Source) -> "Method":
        """The same method, held to one source of moves. A search on rules uses no hints."""
        assert source in self.sources
        return attrs.evolve(self, sources=(source,), hint=self.hint if source == "code" else None)

    def using(self, **options: Any) -> "Method":
        return attrs.evolve(self, options={**self.options, **options})

    def is_form_of(self, registered: "Method") -> bool:
        """Whether this method was made from that one by `on` and `using`."""
        return (self.engine, self.algorithm, self.module) == (
            registered.engine,
            registered.algorithm,
            registered.module,
        )

    @property
    def source(self) -> Source:
        return self.sources[0]

    @property
    def needs_rules(self) -> bool:
        return self.source == "rules"

    @property
    def needs_kernels(self) -> bool:
        """Whether it runs the shared machine code, whose first use on a machine starts a compiler."""
        return self.engine == "compiled"

    @property
    def compiles(self) -> bool:
        """Whether it compiles the puzzle's own code."""
        return self.needs_kernels and self.source == "code"

    @property
    def _kinds_that_count_moves(self) -> tuple[Kind, ...]:
        """The questions that it can answer only if every move costs 1."""
        if self.takes_costs:
            return ()
        return ("route", "table") if self.needs_rules else ("route",)

    def reason_to_decline(self, job: Job, question: Question) -> str | None:
        """Why it cannot answer, as far as that is known before it starts."""
        if self.needs_rules and (obstacle := job.obstacle_to_rules(question.kind, question.start)):
            return obstacle
        if self.compiles and job.task.is_interpreted and not self.on_disk:  # a search on disk chooses its source later
            obstacle = job.obstacle_to_rules(question.kind, question.start) or job.missing_goal_test
            return obstacle or "it runs as machine code only by its rules"
        has_costs = not job.has_unit_costs if self.needs_rules else job.task.has_costs
        if has_costs and question.kind in self._kinds_that_count_moves:
            return COUNTS_MOVES
        return None

    def run(self, attempt: Attempt) -> Outcome:
        try:
            if reason := self.reason_to_decline(attempt.job, attempt.question):
                raise EngineDeclined(reason)
            if self.compiles:
                load_compiler(attempt.budget)
            function = getattr(import_module(f"{__package__}.{self.module}"), attempt.question.kind)
            answer = function(attempt, **self.options)
        except EngineDeclined as refusal:
            return attrs.evolve(self.outcome(attempt, "declined"), reason=str(refusal))
        except LimitReached as stop:
            return self.outcome(attempt, "stopped", stop.limit)
        except MemoryError:
            return self.outcome(attempt, "stopped", "memory")
        outcome = self.outcome(attempt, "answered")
        if isinstance(answer, Table):
            return attrs.evolve(outcome, table=answer)
        if isinstance(answer, StateGraph):
            return attrs.evolve(outcome, graph=answer)
        if answer and attempt.task.has_costs and not self.takes_costs:  # each move costs 1, perhaps as a float
            answer = attrs.evolve(answer, distance=attempt.job.rules().total(answer.length))
        return attrs.evolve(outcome, route=answer)

    def outcome(self, attempt: Attempt, status: Status, limit: str | None = None) -> Outcome:
        """The attempt's progress so far, without an answer."""
        statistics = attrs.evolve(attempt.statistics)
        if attempt.question.checkpoint:  # which does not keep this count
            statistics.generated = None
        return Outcome(
            status=status,
            engine=self.engine,
            algorithm=attempt.algorithm or self.algorithm,
            limit=limit,
            reason=attempt.argument,
            statistics=statistics,
            rests_on=attempt.rests_on,
            explanation=tuple(dict.fromkeys(attempt.explanation)),
        )
