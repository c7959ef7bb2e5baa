"""What methods find: routes, and tables of distances."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import pairwise, starmap

import attrs

from puzzlekit.engines.census import Census, ListedCensus, Tally
from puzzlekit.model.costs import plus, same_cost
from puzzlekit.model.errors import EngineDeclined, InternalError
from puzzlekit.model.moves import same_move
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.soundness import loose_equality_error, same_state, vetted_successors
from puzzlekit.model.task import Task
from puzzlekit.model.text import brief


@attrs.frozen
class Route:
    """A way to a goal."""

    distance: float
    length: int
    moves: Callable[[], Iterable[Move]] | None  # None if they were not recorded

    @classmethod
    def through(cls, task: Task, states: Sequence[State]) -> "Route":
        steps, length = zip(states, moves_along(task, states), strict=False), len(states) - 1
        cost = reduce(plus, starmap(task.cost, steps), 0) if task.has_costs else length
        return cls(cost, length, lambda: moves_along(task, states))


def moves_along(task: Task, states: Iterable[State]) -> Iterator[Move]:
    """The cheapest moves between these states, as the puzzle's own code has them."""
    for state, after in pairwise(states):
        equals = [(move, outcome) for move, outcome in task.puzzle.successors(state) if outcome == after]
        moves = [move for move, outcome in equals if same_state(outcome, after)]
        impostors = [(move, outcome) for move, outcome in equals if not same_state(outcome, after)]
        if not moves:
            vetted_successors(task.puzzle, state)
            raise InternalError(
                f"The search went from {brief(state)} to {brief(after)}, but {task.name} has no such move. "
                "If its methods are pure, this is a fault in puzzlekit."
            )
        cheapest = min(moves, key=lambda move: task.cost(state, move)) if task.has_costs else moves[0]
        for move, outcome in impostors:
            if same_move(move, cheapest):  # then a replay could not tell the two moves apart
                raise loose_equality_error(task.puzzle, outcome, after)
        yield cheapest


class Table(ABC):
    """Distances to the nearest goal."""

    reachable: Collection[State] | None = None  # from the start, where the table lists them

    @abstractmethod
    def distance(self, state: State) -> float | None:
        """None if no goal can be reached. Any valid state may be asked about."""

    @abstractmethod
    def farthest(self) -> list[State]:
        """The states with the greatest finite distance, among those reachable from the start."""

    def layer(self, distance: int) -> Iterable[State]:
        """The states at this distance, among those reachable from the start."""
        raise EngineDeclined("This engine cannot list the states at a distance. Use the compiled or python engine.")

    def census(self) -> Census | None:
        """None if it does not list the reachable states."""
        return None

    def tally(self) -> Tally | None:
        """None if that takes a census."""
        return None

    def descend(self, ways: Mapping[State, int], distance: int) -> tuple[Mapping[State, int], int]:
        """Given the number of ways to each state at a distance, those at a lesser one, if it has a quick way there."""
        return ways, distance


class ListedTable(Table):
    """Keeps what `measure(state)` gives: the distance of every state that is reachable from that one."""

    reachable: dict[State, float | None]

    def __init__(self, start: State, measure: Callable[[State], dict[State, float | None]]) -> None:
        self._measure, self.reachable = measure, measure(start)
        self._others: dict[State, float | None] = {}

    def distance(self, state: State) -> float | None:
        if state in self.reachable:
            return self.reachable[state]
        if state not in self._others:
            self._others |= self._measure(state)
        return self._others[state]

    def census(self) -> Census:
        return ListedCensus(self.reachable)

    def farthest(self) -> list[State]:
        return self.layer(max((distance for distance in self.reachable.values() if distance is not None), default=-1))

    def layer(self, distance: float) -> list[State]:
        return [state for state, found in self.reachable.items() if found is not None and same_cost(found, distance)]
