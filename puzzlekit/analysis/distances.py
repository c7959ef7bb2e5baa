"""`distances`: solve once, ask often."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from math import inf
from typing import Any, Final, Unpack

from puzzlekit.analysis.options import Options, lists_options
from puzzlekit.analysis.session import Session
from puzzlekit.analysis.strangers import Strangers
from puzzlekit.model.costs import plus, same_cost
from puzzlekit.model.errors import PuzzleError, UsageError
from puzzlekit.model.moves import same_move
from puzzlekit.model.puzzle import Move, Puzzle, State
from puzzlekit.model.text import printable

_START: Final[Any] = object()


class Distances:
    """Every state's distance to the nearest goal. A state may be given as its text, and defaults to the start.

    Where moves have costs, distances are total costs, and the shortest solutions are the cheapest.
    A value that is no state of the puzzle raises UsageError.

    Attributes:
        engine: the engine that built the table.
    """

    def __init__(self, session: Session, horizon: int | None = None) -> None:
        self._session, self._task, self._budget = session, session.task, session.budget
        self._table = session.table(horizon)
        self._strangers = Strangers(session.task, self._table.reachable)
        self.engine = session.outcome.engine

    @contextmanager
    def _question(self) -> Iterator[None]:
        """Each has the time that the table had."""
        with self._budget.renewed(), self._session.limited():
            yield

    def _look_up(self, value: Any) -> tuple[State, float | None]:
        """A caller's value as a state, and its distance."""
        task = self._task
        if value is _START:
            return task.start, self._table.distance(task.start)
        try:
            if isinstance(value, str) and not isinstance(task.start, str):
                value = task.puzzle.parse_state(value)
            state = task.as_state(value)
        except PuzzleError as error:
            raise UsageError(str(error)) from None
        self._strangers.refuse_other_types(state)
        try:
            distance = self._table.distance(state)
        except (LookupError, TypeError, ValueError, AttributeError):
            self._strangers.refuse_unfamiliar(state)
            raise
        if distance is None:
            self._strangers.refuse_unfamiliar(state)
        return state, distance

    def _steps(self, state: State) -> list[tuple[Move, State]]:
        """The moves that begin a shortest solution. A solution ends at the first goal."""
        task, steps, distance = self._task, list[tuple[Move, State]](), self._table.distance(state)
        if distance is None or (not distance and task.is_goal(state)):
            return steps
        for move, after in task.puzzle.successors(state):
            if (left := self._table.distance(after)) is None:
                continue
            is_best = (
                same_cost(plus(task.cost(state, move), left), distance) if task.has_costs else left == distance - 1
            )
            if is_best and not any(after == seen and same_move(move, other) for other, seen in steps):
                steps.append((move, after))
        return steps

    def distance(self, state: State = _START) -> float | None:
        """The minimum number of moves from this state, or None if no goal can be reached. Also `table[state]`."""
        with self._question():
            return printable(self._look_up(state)[1])  # type: ignore[no-any-return]

    def __getitem__(self, state: State) -> float | None:
        return self.distance(state)

    __iter__ = None  # or Python would iterate by indexing

    def best_moves(self, state: State = _START) -> list[Move]:
        """Every move that begins a shortest solution."""
        with self._question():
            return [move for move, _ in self._steps(self._look_up(state)[0])]

    def count(self, state: State = _START) -> float:
        """The number of shortest solutions. It takes time for each state that lies on one.

        It is `math.inf` if one of them can go round a circle of moves that cost nothing.
        """
        with self._question():
            state, distance = self._look_up(state)
            if distance is None:
                return 0
            return printable(self._count_with_costs(state) if self._task.has_costs else self._count(state, distance))  # type: ignore[no-any-return]

    def _count(self, state: State, length: float) -> int:
        ways = Counter({state: 1})
        for _ in range(int(length)):
            ways, earlier = Counter[State](), ways
            for before, number in earlier.items():
                self._budget.tick()
                for _, after in self._steps(before):
                    ways[after] += number
        return ways.total()

    def _count_with_costs(self, start: State) -> float:
        """Depth first, as solutions differ in length."""
        ways: dict[State, int] = {}
        open_steps = {start: self._steps(start)}
        while open_steps:
            self._budget.tick()
            state, steps = next(reversed(open_steps.items()))
            if not (uncounted := [after for _, after in steps if after not in ways]):
                ways[state] = sum(ways[after] for _, after in steps) if steps else 1
                open_steps.popitem()
            elif uncounted[0] in open_steps:
                return inf
            else:
                open_steps[uncounted[0]] = self._steps(uncounted[0])
        return ways[start]

    def is_unique(self, state: State = _START) -> bool:
        """Whether there is exactly one shortest solution."""
        if self._task.has_costs:
            return self.count(state) == 1
        solutions = self.solutions(state)
        with self._question():
            return next(solutions, None) is not None and next(solutions, None) is None

    def solutions(self, state: State = _START) -> Iterator[tuple[Move, ...]]:
        """Yield every shortest solution that repeats no state, lazily."""
        with self._question():
            state, distance = self._look_up(state)
        moves: list[Move] = []
        choices: dict[State, Iterator[tuple[Move, State]]] = {}  # for each state on the way
        while distance is not None:
            with self._question():
                steps = self._steps(state)
            if not steps:
                yield tuple(moves)
            choices[state] = iter(steps)
            while not (step := next((one for one in next(reversed(choices.values())) if one[1] not in choices), None)):
                choices.popitem()
                if not choices:
                    return
            moves[len(choices) - 1 :], state = [step[0]], step[1]

    @cached_property
    def _farthest(self) -> list[State]:
        with self._question():
            return self._table.farthest()

    def farthest(self) -> list[State]:
        """Of the states that the start can reach and that can reach a goal, those with the greatest distance."""
        return list(self._farthest)

    def __repr__(self) -> str:
        return f"<Distances of {self._task.name} by the {self.engine} engine: {self.distance()} at the start>"


def finite_or_none(count: float) -> float | None:
    """For JSON, which has no infinity."""
    return None if count == inf else count


@lists_options
def distances(puzzle: Puzzle, **options: Unpack[Options]) -> Distances:
    """A table that answers for any state, and counts and lists the shortest solutions.

    Returns:
        The table, a `Distances`.

    Raises:
        LimitReached: the table does not fit the limits.
        UsageError: an argument or option is wrong.
        PuzzleError: the puzzle breaks the contract of its class.
        EngineDeclined: the named engine or algorithm cannot take the puzzle.

    >>> from puzzlekit.puzzles import Hanoi
    >>> table = distances(Hanoi(4, pegs=4))
    >>> table.distance(), table.count(), table["ADDD"]
    (9, 22, 1)
    """
    return Distances(Session(puzzle, **options))
