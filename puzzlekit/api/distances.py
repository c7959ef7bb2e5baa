"""The table that `distances` returns: one search then answers questions about any state."""

import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from math import inf
from typing import TYPE_CHECKING, Any, Final

from puzzlekit.api.session import Session
from puzzlekit.api.state_checker import StateChecker
from puzzlekit.model.costs import plus, same_cost, simplest
from puzzlekit.model.moves import same_move
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.validation import same_state
from puzzlekit.search.method import Question
from puzzlekit.search.table import ListedTable, Table
from puzzlekit.support.caching import cached_property
from puzzlekit.support.errors import OutsideRules, PuzzleError, UsageError
from puzzlekit.support.lazy_list import LazyList
from puzzlekit.support.text import printable

if TYPE_CHECKING:
    from numpy.typing import NDArray

_LEAST_BYTES_PER_STATE = 16  # in a listed table
_START: Final[Any] = object()  # the default for a state, which cannot be None because None may be a state


class Distances:
    """Every state's distance to the nearest goal. A state may be given as its text, and defaults to the start.

    Where moves have costs, distances are total costs, and the shortest solutions are the cheapest.
    A value that is no state of the puzzle raises UsageError.

    `len(table)`, `size`, `items`, `histogram`, `total`, the means, `dead_ends` and `array` are about the states that
    the start can reach. They raise LimitReached if they need a list of those, and it does not fit the limits.

    Attributes:
        engine: the engine that built the table.
    """

    def __init__(self, session: Session, horizon: int | None = None, *, table: Table | None = None) -> None:
        self._session = session
        self._task = session.task
        self._budget = session.budget
        self._table = table or session.table(horizon)
        self._checker = StateChecker(session.task, self._table.reachable)
        self.engine = session.outcome.engine

    @contextmanager
    def _limited(self) -> Iterator[None]:
        """Enforce the limits on one query. Each query gets the whole time limit again."""
        with self._budget.renewed(), self._session.limited():
            yield

    def _look_up(self, value: Any) -> tuple[State, float | None]:
        """Convert a caller's value to a state, and return the state with its distance."""
        task = self._task
        if value is _START:
            return task.start, self._table.distance(task.start)
        try:
            if isinstance(value, str) and not isinstance(task.start, str):
                value = task.puzzle.parse_state(value)
            state = task.as_state(value)
        except PuzzleError as error:
            raise UsageError(str(error)) from None
        self._checker.refuse_other_types(state)
        try:
            distance = self._table.distance(state)
        except OutsideRules as outside:
            self._use_list_instead(outside)
            return self._look_up(state)
        except (LookupError, TypeError, ValueError, AttributeError):
            self._checker.refuse_unfamiliar(state)
            raise
        if distance is None:
            self._checker.refuse_unfamiliar(state)
        return state, distance

    def _use_list_instead(self, outside: OutsideRules) -> None:
        """A plain puzzle's rules cover only states like its start, but a table of its own code has no such limit."""
        if self._reachable_count * _LEAST_BYTES_PER_STATE > self._budget.room():
            raise UsageError(f"{outside}. If it is a state, make it the start of another table.") from None
        with self._session.job.using_rules(None):
            self._table = self._new_list()
        self._checker = StateChecker(self._task, self._table.reachable)

    def _best_steps(self, state: State) -> list[tuple[Move, State]]:
        """Return the distinct moves that begin a shortest solution, with their next states. A goal has none."""
        task = self._task
        distance = self._table.distance(state)
        if distance is None or (not distance and task.is_goal(state)):
            return []
        steps: list[tuple[Move, State]] = []
        for move, after, cost in task.steps(state):
            left = self._table.distance(after)
            if left is None:
                continue
            is_best = same_cost(plus(cost, left), distance) if task.has_costs else left == distance - 1
            if is_best and not any(same_state(after, reached) and same_move(move, kept) for kept, reached in steps):
                steps.append((move, after))
        return steps

    def distance(self, state: State = _START) -> float | None:
        """The minimum number of moves from this state, or None if no goal can be reached. Also `table[state]`."""
        with self._limited():
            return printable(self._look_up(state)[1])  # type: ignore[no-any-return]

    def __getitem__(self, state: State) -> float | None:
        return self.distance(state)

    __iter__ = __reversed__ = None  # or Python would iterate by indexing

    @cached_property
    def _listed(self) -> ListedTable:
        """A table that lists the reachable states. It may take another search."""
        return self._table if isinstance(self._table, ListedTable) else self._new_list()

    def _new_list(self) -> ListedTable:
        with self._limited():
            distance = self._table.distance(self._task.start)
            question = Question("listing", self._task.start, known=inf if distance is None else distance)
            table = self._session.ask_for_list(question).table
        assert isinstance(table, ListedTable)
        return table

    @cached_property
    def _counted(self) -> Table:
        """A table that can count the reachable states."""
        with self._limited():
            return self._table if self._table.can_count else self._listed

    @cached_property
    def _solvable_count(self) -> int:
        with self._limited():
            return self._counted.solvable_count()

    @cached_property
    def _reachable_count(self) -> int:
        with self._limited():
            return self._counted.reachable_count()

    @property
    def size(self) -> int:
        """The number of states, dead ends included. Unlike `len`, it may pass 2**63."""
        return printable(self._reachable_count)  # type: ignore[no-any-return]

    def __len__(self) -> int:
        if self.size > sys.maxsize:
            raise OverflowError("This table has too many states for len(). Use its size.")
        return self.size

    def __bool__(self) -> bool:
        return True

    def items(self) -> Iterator[tuple[State, float | None]]:
        """Each state with its distance, or None for a dead end."""
        listed = self._listed
        with self._limited():
            return listed.items()

    def histogram(self) -> dict[float, int]:
        """The number of states at each distance, nearest first. Dead ends are left out."""
        counted = self._counted
        with self._limited():
            return counted.histogram()

    def total(self) -> int | Fraction:
        """The exact sum of the distances of the states that can reach a goal."""
        if not self._solvable_count:
            return 0
        with self._limited():
            return printable(simplest(self._counted.total_distance()))  # type: ignore[no-any-return]

    def exact_mean(self) -> Fraction | None:
        """The mean distance of those states; None if there are none."""
        return Fraction(self.total(), self._solvable_count) if self._solvable_count else None

    def mean(self) -> float | None:
        """That mean as a float."""
        mean = self.exact_mean()
        return None if mean is None else float(mean)

    def dead_ends(self) -> list[State]:
        """The states from which no goal can be reached."""
        if self._solvable_count == self._reachable_count:
            return []
        with self._limited():
            return self._listed.dead_ends()

    def array(self) -> "NDArray[Any]":
        """The distances in the order of `items`: integers, unless costs or dead ends (`inf`) need floats."""
        listed = self._listed
        with self._limited():
            return listed.array()  # type: ignore[no-any-return]

    def best_moves(self, state: State = _START) -> list[Move]:
        """Every move that begins a shortest solution."""
        with self._limited():
            return [move for move, _ in self._best_steps(self._look_up(state)[0])]

    def count(self, state: State = _START) -> float:
        """The number of shortest solutions. It takes time for each state that lies on one.

        It is `math.inf` if one of them can go round a circle of moves that cost nothing.
        """
        with self._limited():
            state, distance = self._look_up(state)
            if distance is None:
                return 0
            return printable(self._count_with_costs(state) if self._task.has_costs else self._count(state, distance))  # type: ignore[no-any-return]

    def _count(self, state: State, distance: float, enough: float = inf) -> int:
        """Count the shortest solutions layer by layer. `ways` has the number of paths to each state of the layer.

        Every such path extends to a solution, so the count may stop early once it has reached `enough`.
        """
        ways: Mapping[State, int] = {state: 1}
        left = int(distance)
        while left and sum(ways.values()) < enough:
            ways, left = self._table.descend(ways, left)
            if left:
                earlier, ways = ways, Counter[State]()
                left -= 1
                for before, number in earlier.items():
                    self._budget.tick()
                    for _, after in self._best_steps(before):
                        ways[after] += number
        return sum(ways.values())

    def _count_with_costs(self, start: State) -> float:
        """Count the cheapest solutions depth first. They differ in length, so there are no layers."""
        ways: dict[State, int] = {}  # the number of cheapest solutions from each finished state
        open_steps = {start: self._best_steps(start)}  # the stack of unfinished states
        while open_steps:
            self._budget.tick()
            state, steps = next(reversed(open_steps.items()))
            uncounted = [after for _, after in steps if after not in ways]
            if not uncounted:
                ways[state] = sum(ways[after] for _, after in steps) if steps else 1
                open_steps.popitem()
            elif uncounted[0] in open_steps:
                return inf
            else:
                open_steps[uncounted[0]] = self._best_steps(uncounted[0])
        return ways[start]

    def is_unique(self, state: State = _START) -> bool:
        """Whether there is exactly one shortest solution."""
        if self._task.has_costs:
            return self.count(state) == 1
        with self._limited():
            state, distance = self._look_up(state)
            return distance is not None and self._count(state, distance, enough=2) == 1

    def solutions(self, state: State = _START) -> Iterator[tuple[Move, ...]]:
        """Yield every shortest solution that repeats no state, lazily."""
        with self._limited():
            state, distance = self._look_up(state)
        if distance is None:
            return
        moves: list[Move] = []
        untried: dict[State, Iterator[tuple[Move, State]]] = {}  # the steps left at each state of the current path
        while True:
            with self._limited():
                steps = self._best_steps(state)
            if not steps:
                yield tuple(moves)
            untried[state] = iter(steps)
            step = _backtrack(untried)
            if step is None:
                return
            move, state = step
            moves[len(untried) - 1 :] = [move]

    @cached_property
    def _farthest(self) -> LazyList:
        with self._limited():
            return LazyList.of(self._table.farthest())

    def farthest(self) -> LazyList:
        """The states with the greatest distance, among those that the start can reach and that can reach a goal.

        The sequence is lazy. It has a length, takes an index or a slice, and equals a list of the same states.
        """
        return self._farthest

    def __repr__(self) -> str:
        return f"<Distances of {self._task.name} by the {self.engine} engine: {self.distance()} at the start>"


def _backtrack(untried: dict[State, Iterator[tuple[Move, State]]]) -> tuple[Move, State] | None:
    """Take the next step that leaves the current path, from its last state that has one. Drop the states after that."""
    while untried:
        for move, after in next(reversed(untried.values())):
            if after not in untried:
                return move, after
        untried.popitem()
    return None


def finite_or_none(count: float) -> float | None:
    """Replace infinity by None, because JSON has no infinity."""
    return None if count == inf else count
