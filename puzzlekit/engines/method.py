"""A question, a method of answering it, and the outcome."""

from collections.abc import Mapping
from importlib import import_module
from math import inf
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import attrs

from puzzlekit.engines.answers import Route, Table
from puzzlekit.engines.census import Census, Network
from puzzlekit.engines.job import Job
from puzzlekit.engines.statistics import Statistics
from puzzlekit.model.errors import EngineDeclined, LimitReached
from puzzlekit.model.puzzle import State

if TYPE_CHECKING:  # it is slow to import
    from puzzlekit.engines.checkpoint import Checkpoint

FAR = 1 << 62  # a depth that no search reaches, and that kernels can hold

Kind: TypeAlias = Literal["route", "layers", "table", "census", "network"]
Status: TypeAlias = Literal["answered", "stopped", "declined"]


@attrs.frozen
class Question:
    """Asks for a shortest route from `start`, the sizes of its layers, a table of distances, or a listing.

    A census lists the reachable states with their distances, and a network lists them with their moves.
    """

    kind: Kind
    start: State
    moves: Literal["needed", "welcome", "unwanted"] = "needed"  # welcome ones are given up to save memory
    known: float = inf  # the cost of a solution in hand: only cheaper routes are sought
    weight: float | None = None  # of the estimate, in a quick search: the route may be that many times too costly
    # Layers may end at the horizon. With one, a table must list layers, and may take any greater distance for None.
    horizon: int | None = None
    checkpoint: "Checkpoint | None" = None
    most_states: float = inf  # past which a network is None

    @property
    def last_depth(self) -> int:
        return FAR if self.horizon is None else min(self.horizon, FAR)


@attrs.frozen(kw_only=True)
class Outcome:
    """The answer for layers is in `statistics`. A route of None means that there is none below `Question.known`."""

    status: Status
    engine: str | None = None
    algorithm: str | None = None
    route: Route | None = None
    table: Table | None = None
    listing: Census | Network | None = None
    limit: str | None = None  # that stopped it
    reason: str | None = None  # why it declined; or why finding nothing proves it, if not as every state was met
    statistics: Statistics = attrs.Factory(Statistics)
    rests_on: tuple[str, ...] = ()
    explanation: tuple[str, ...] = ()
    seconds: float = 0.0  # of the search alone


class Attempt:
    """What a method works with, and where it records its progress, which counts even if it never finishes."""

    def __init__(self, job: Job, question: Question) -> None:
        self.job, self.task, self.budget, self.question = job, job.task, job.budget, question
        self.statistics = Statistics()
        self.rests_on: tuple[str, ...] = ()  # the puzzle's members that it trusts
        self.argument: str | None = None  # becomes the `reason` of an answer
        self.explanation: list[str] = []
        self.preparing = 0.0  # seconds that went into compiling the puzzle's code
        self.is_compiled = False  # whether that is now running


@attrs.frozen
class Method:
    """One algorithm of one engine, for one kind of question. Its function is imported when it is first run.

    The function takes an `Attempt`, and any `options`. It returns what the question asks for, or None. It calls
    `budget.tick` often, which may pause or end it. It raises EngineDeclined with a clause that says why it cannot take
    the puzzle.
    """

    engine: str
    algorithm: str
    kind: Kind
    function: str  # as "module:name", within this package
    summary: str = ""
    takes_costs: bool = False
    needs_rules: bool = False
    compiles: bool = False  # the puzzle's own code
    needs_kernels: bool = False  # whose first use starts a compiler
    uses_heuristic: bool = False  # the puzzle's own
    saves: bool = False  # checkpoints
    options: Mapping[str, Any] = attrs.Factory(dict)

    def using(self, **options: Any) -> "Method":
        return attrs.evolve(self, options=options)

    @property
    def hint(self) -> str | None:
        """The puzzle's member that it may rest on."""
        if self.uses_heuristic:
            return "heuristic"
        return "predecessors" if self.algorithm == "bidirectional" and not self.needs_rules else None

    def declines(self, job: Job, question: Question) -> str | None:
        """Why it cannot answer, as far as that is known before it starts."""
        if job.task.has_costs and not self.takes_costs:
            return "it counts moves, and these have costs"
        return job.obstacle if self.needs_rules else None

    def run(self, attempt: Attempt) -> Outcome:
        try:
            if reason := self.declines(attempt.job, attempt.question):
                raise EngineDeclined(reason)
            module, name = self.function.split(":")
            answer = getattr(import_module(f"{__package__}.{module}"), name)(attempt, **self.options)
        except EngineDeclined as refusal:
            return attrs.evolve(self.outcome(attempt, "declined"), reason=str(refusal))
        except LimitReached as stop:
            return self.outcome(attempt, "stopped", stop.limit)
        except MemoryError:
            return self.outcome(attempt, "stopped", "memory")
        field = "route" if isinstance(answer, Route) else "table" if isinstance(answer, Table) else "listing"
        return attrs.evolve(self.outcome(attempt, "answered"), **{field: answer})

    def outcome(self, attempt: Attempt, status: Status, limit: str | None = None) -> Outcome:
        return Outcome(
            status=status,
            engine=self.engine,
            algorithm=self.algorithm,
            limit=limit,
            reason=attempt.argument,
            statistics=attrs.evolve(attempt.statistics),
            rests_on=attempt.rests_on,
            explanation=tuple(dict.fromkeys(attempt.explanation)),
        )
