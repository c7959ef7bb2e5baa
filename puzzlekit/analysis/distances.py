"""`distances`: solve once, ask often."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Final, Unpack

from puzzlekit.analysis.options import Options, lists_options
from puzzlekit.analysis.session import Session
from puzzlekit.analysis.strangers import Strangers
from puzzlekit.model.errors import PuzzleError, UsageError
from puzzlekit.model.moves import same_move
from puzzlekit.model.puzzle import Move, Puzzle, State
from puzzlekit.model.text import printable

_START: Final[Any] = object()


class Distances:
    """Every state's distance to the nearest goal. A state may be given as its text, and defaults to the start.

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

    def _look_up(self, value: Any) -> tuple[State, int | None]:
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

    def _steps(self, state: State, distance: int) -> list[tuple[Move, State]]:
        """The moves that bring a state one nearer."""
        steps: list[tuple[Move, State]] = []
        for move, after in self._task.puzzle.successors(state) if distance else ():
            is_nearer = self._table.distance(after) == distance - 1
            if is_nearer and not any(after == seen and same_move(move, other) for other, seen in steps):
                steps.append((move, after))
        return steps

    def distance(self, state: State = _START) -> int | None:
        """The minimum number of moves from this state, or None if no goal can be reached. Also `table[state]`."""
        with self._question():
            return printable(self._look_up(state)[1])  # type: ignore[no-any-return]

    def __getitem__(self, state: State) -> int | None:
        return self.distance(state)

    __iter__ = None  # or Python would iterate by indexing

    def best_moves(self, state: State = _START) -> list[Move]:
        """Every move that begins a shortest solution."""
        with self._question():
            state, distance = self._look_up(state)
            return [move for move, _ in self._steps(state, distance or 0)]

    def count(self, state: State = _START) -> int:
        """The number of shortest solutions. It takes time for each state that lies on one."""
        with self._question():
            state, distance = self._look_up(state)
            if distance is None:
                return 0
            ways = Counter({state: 1})
            for left in range(distance, 0, -1):
                ways, earlier = Counter[State](), ways
                for before, number in earlier.items():
                    self._budget.tick()
                    for _, after in self._steps(before, left):
                        ways[after] += number
        return printable(ways.total())  # type: ignore[no-any-return]

    def is_unique(self, state: State = _START) -> bool:
        """Whether there is exactly one shortest solution."""
        solutions = self.solutions(state)
        with self._question():
            return next(solutions, None) is not None and next(solutions, None) is None

    def solutions(self, state: State = _START) -> Iterator[tuple[Move, ...]]:
        """Yield every shortest solution, lazily."""
        with self._question():
            state, distance = self._look_up(state)
            choices = [iter(self._steps(state, distance))] if distance else []
        if distance == 0:
            yield ()
        moves: list[Move] = []
        while choices and distance:
            del moves[len(choices) - 1 :]
            if (step := next(choices[-1], None)) is None:
                choices.pop()
                continue
            moves.append(step[0])
            if len(moves) == distance:
                yield tuple(moves)
            else:
                with self._question():
                    choices.append(iter(self._steps(step[1], distance - len(moves))))

    @cached_property
    def _farthest(self) -> list[State]:
        with self._question():
            return self._table.farthest()

    def farthest(self) -> list[State]:
        """Of the states that the start can reach and that can reach a goal, those with the greatest distance."""
        return list(self._farthest)

    def __repr__(self) -> str:
        return f"<Distances of {self._task.name} by the {self.engine} engine: {self.distance()} at the start>"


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
