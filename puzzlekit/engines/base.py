"""What every engine offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from math import inf
from typing import TYPE_CHECKING, ClassVar

import attrs

from puzzlekit.engines.budget import Budget
from puzzlekit.model.errors import EngineDeclined, InternalError, Untraceable, UsageError, suggestion
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.rules import RuleSet
from puzzlekit.model.soundness import vetted_successors
from puzzlekit.model.task import Task
from puzzlekit.model.text import brief

if TYPE_CHECKING:
    from puzzlekit.engines.checkpoint import Checkpoint

MOST_LAYERS = 1_000_000  # whose sizes are listed
ALGORITHMS = ("auto", "bfs", "bidirectional", "dijkstra", "astar", "idastar", "bfhs")
WEIGHTS = (10, 5, 3, 2, 1.5, 1.25, 1)  # of the estimate, in the rounds of a quick search


def algorithm_named(name: str) -> str:
    if (algorithm := str(name).lower().replace("*", "star").replace("-", "")) not in ALGORITHMS:
        raise UsageError(f"There is no algorithm {name!r}. {suggestion(str(name), ALGORITHMS)}")
    return algorithm


class Job:
    """A puzzle and a budget, shared by the engines that work on one call."""

    def __init__(self, task: Task, budget: Budget, algorithm: str = "auto") -> None:
        self.algorithm = algorithm_named(algorithm)
        self.task, self.puzzle, self.budget = task, task.puzzle, budget
        self.explanation: dict[str, None] = {}
        self.checkpoint: Checkpoint | None = None  # for `explore`
        self.moves_optional = False  # whether a search that runs out of memory will be asked again without them

    def explain(self, choice: str) -> None:
        self.explanation[choice] = None

    @cached_property
    def _traced(self) -> RuleSet | str:
        try:
            return self.task.rules(self.budget.tick)
        except Untraceable as obstacle:
            return str(obstacle)

    def rules_for(self, engine: str) -> RuleSet:
        """The rules, for an engine that works from them alone."""
        obstacle = "it has move costs" if self.task.has_costs else self._traced
        if isinstance(obstacle, str):
            raise EngineDeclined(f"The {engine} engine cannot take {self.task.name}: {obstacle}.")
        return obstacle


@attrs.define
class Tally:
    """What a search has established so far. It stays true if the search is cut short."""

    states: int = 0
    layers: list[int] | None = attrs.Factory(list)  # the sizes of the finished layers
    radius: int = 0
    bound: float = 0  # no goal is nearer than this
    seconds: float = 0.0
    backward: bool = False  # `states` counts those that lead to a goal, not those that the start leads to
    expanded: int = 0  # states whose successors were made
    algorithm: str | None = None
    rests_on: tuple[str, ...] = ()  # the puzzle's members that were trusted
    argument: str | None = None  # why finding nothing means that there is nothing, if not because every state was met

    def add_layers(self, sizes: list[int], last_depth: int) -> None:
        self.states += sum(sizes)
        self.radius = last_depth
        if self.layers is not None and last_depth < MOST_LAYERS:
            self.layers += sizes
        else:
            self.layers = None


@attrs.frozen
class Route:
    """A shortest way to a goal."""

    distance: float
    length: int
    moves: Callable[[], Iterable[Move]] | None  # None if they were not asked for


class Table(ABC):
    """Distances to the nearest goal."""

    reachable: Collection[State] | None = None  # from the start, where the table lists them

    @abstractmethod
    def distance(self, state: State) -> int | None:
        """None if no goal can be reached. Any valid state may be asked about."""

    @abstractmethod
    def farthest(self) -> list[State]:
        """The states with the greatest finite distance, among those reachable from the start."""

    def layer(self, distance: int) -> Iterable[State]:
        """The states at this distance, among those reachable from the start."""
        raise EngineDeclined("This engine cannot list the states at a distance. Use the compiled or python engine.")


class ListedTable(Table):
    """Keeps what `measure(state)` gives: the distance of every state that is reachable from that one."""

    def __init__(self, start: State, measure: Callable[[State], dict[State, int | None]]) -> None:
        self._measure, self._reachable = measure, measure(start)
        self.reachable = self._reachable
        self._others: dict[State, int | None] = {}

    def distance(self, state: State) -> int | None:
        if state in self._reachable:
            return self._reachable[state]
        if state not in self._others:
            self._others |= self._measure(state)
        return self._others[state]

    def farthest(self) -> list[State]:
        most = max((distance for distance in self._reachable.values() if distance is not None), default=-1)
        return self.layer(most)

    def layer(self, distance: int) -> list[State]:
        return [state for state, found in self._reachable.items() if found == distance]


class Engine(ABC):
    """Each method raises EngineDeclined or LimitReached rather than guess."""

    title: ClassVar[str]
    algorithms: ClassVar[tuple[str, ...]] = ()  # that a user may ask of it
    worth: float = inf  # an engine that can foresee its work declines past this much, in its own units
    trusting = True  # whether it may use `heuristic` and `predecessors` unasked

    def __init__(self, job: Job) -> None:
        self.job, self.task, self.puzzle, self.budget = job, job.task, job.puzzle, job.budget
        self.name, self.tally = self.title, Tally()
        self.notes: list[str] = []
        self.spares_memory_without_moves = False  # whether the last search would have

    @abstractmethod
    def shortest(self, start: State, *, with_moves: bool, known: float = inf) -> Route | None:
        """None if no goal can be reached. If a solution is `known` at some cost, only cheaper ones need be sought."""

    def improving(self, start: State, known: float) -> Iterator[Route]:
        """Ever cheaper routes, found quickly. It ends when `tally.bound` shows that there is none cheaper."""
        raise EngineDeclined(f"The {self.title} engine has no quick search.")

    def none_shorter(self, known: float) -> Route | None:
        if known == inf:
            return None
        self.job.explain("The solution in hand set a limit, so the search had only to rule out a better one.")
        return Route(known, 0, None)

    def asked_algorithm(self) -> str:
        algorithm = self.job.algorithm
        if algorithm != "auto" and algorithm not in self.algorithms:
            offer = f"It has {', '.join(self.algorithms)}." if self.algorithms else "Leave the algorithm out."
            raise EngineDeclined(f"The {self.title} engine does not run {algorithm}. {offer}")
        if algorithm in ("bfs", "bidirectional", "bfhs") and self.task.has_costs:
            raise EngineDeclined(f"{algorithm} counts moves, and these have costs. Use dijkstra, astar or idastar.")
        return algorithm

    @abstractmethod
    def explore(self) -> None:
        """Fill `tally` with all that is reachable from the start."""

    @abstractmethod
    def table(self, horizon: int | None = None) -> Table:
        """With a horizon, the table must list layers, and may take any greater distance for None."""

    @property
    def answering(self) -> "Engine":
        """The engine that gave the last answer."""
        return self

    def _decline_costs_in_table(self) -> None:
        if self.task.has_costs:
            raise EngineDeclined(f"A table of distances counts moves, and {self.task.name} has move costs.")


def moves_along(task: Task, states: Iterable[State]) -> Iterator[Move]:
    """The moves between these states, as the puzzle's own code has them."""
    puzzle, weighted = task.puzzle, task.has_costs
    for state, after in pairwise(states):
        moves = [move for move, outcome in puzzle.successors(state) if outcome == after]
        if not moves:
            vetted_successors(puzzle, state)
            raise InternalError(
                f"The search went from {brief(state)} to {brief(after)}, but {type(puzzle).__name__} has no such move. "
                "If its methods are pure, this is a fault in puzzlekit."
            )
        yield min(moves, key=lambda move: task.cost(state, move)) if weighted else moves[0]
