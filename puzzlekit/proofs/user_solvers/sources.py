"""Gives a solver at each size of a family: as it runs, as a graph of calls, and with its thresholds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from importlib import import_module
from itertools import islice, zip_longest
from typing import Any

from puzzlekit.model.puzzle import Puzzle
from puzzlekit.model.solver import Solver
from puzzlekit.model.task import Task
from puzzlekit.proofs.families import FamilySizes
from puzzlekit.proofs.solvers.program import Body, CallStep, SolverProgram
from puzzlekit.proofs.solvers.templates import ITSELF, MoveNaming, NamedMove, fill
from puzzlekit.proofs.thresholds.finding import Scan, Threshold
from puzzlekit.proofs.thresholds.sites import Log, Site
from puzzlekit.proofs.thresholds.watching import Watcher, exclusive
from puzzlekit.proofs.user_solvers.calls import Call, CallTable, Raised, features_of
from puzzlekit.proofs.user_solvers.delegation import HOOKS
from puzzlekit.proofs.user_solvers.reading import Reader, TooManyMoves, Unreadable
from puzzlekit.proofs.user_solvers.shared_data import SharedData
from puzzlekit.support.errors import LimitReached
from puzzlekit.support.text import brief

_SIZES_PER_SECOND = 20  # of CPU time, that reading one size may take beyond its first second
_SLOWER_IF_WATCHED = 10
_DISCOVERING_SIZES = 4  # the first few, at which the solver's source files are looked for
_MOVES_COMPARED = 300  # of a reading, with those that the solver really yields
_FEATURES = Site("a new kind of step in the solver")


class NoSuchSolver(LookupError):
    """The puzzle does not offer the solver at some size."""


class SolverSource(ABC):
    """One solver, by its name.

    Attributes:
        calls: the reading of each size so far.
        obstacles: why other sizes could not be read, each as a clause.
    """

    def __init__(self, sizes: FamilySizes, name: str) -> None:
        self.sizes = sizes
        self.name = name
        self.calls: dict[int, Call] = {}
        self.obstacles: dict[int, str] = {}

    @abstractmethod
    def solver(self, n: int) -> Solver:
        """Return the solver of a size. This may raise whatever the user's code does."""

    @abstractmethod
    def read(self, wanted: Iterable[int]) -> None:
        """Read these sizes in ascending order, until one cannot be read."""

    def _unread(self, wanted: Iterable[int]) -> list[int]:
        return [n for n in sorted(set(wanted) - self.calls.keys()) if not self.sizes.refuses(n)]

    def thresholds(self) -> list[Threshold]:
        """Return the sizes at which the solver first behaves in a new way."""
        return []


class ProgramSource(SolverSource):
    """A solver that `derive` has found. It is a program already, and has no code that could change with the size."""

    def __init__(self, sizes: FamilySizes, name: str, program: SolverProgram, naming: MoveNaming) -> None:
        super().__init__(sizes, name)
        self._program = program
        self._naming = naming

    def solver(self, n: int) -> Solver:
        self.read([n])
        puzzle = self.sizes.job(n).puzzle
        return Solver(lambda: (playable(move, puzzle) for move in self.calls[n].moves()))

    def read(self, wanted: Iterable[int]) -> None:
        for n in self._unread(wanted):
            self.sizes.budget.tick()
            self.calls[n] = self._calls_at(n + self._program.offset)

    def _calls_at(self, height: int) -> Call:
        table = CallTable(lambda move: move)

        def call_of(body: Body, level: int) -> Call:
            steps: list[Any] = []
            for step in body:
                if isinstance(step, CallStep):
                    steps.append(procedure(step.procedure, level - step.drop))
                else:
                    value = fill(step.move.value, level - step.drop, height)
                    steps.append(value if self._naming is ITSELF else NamedMove(self._naming, value))
            return table.call(steps)

        @cache
        def procedure(number: int, level: int) -> Call:
            return call_of(self._program.procedures[number].body_at(level), level)

        return call_of(self._program.solution(height) or (), height)


class CodeSource(SolverSource):
    """One of the puzzle's own `solvers`."""

    def __init__(self, sizes: FamilySizes, name: str) -> None:
        super().__init__(sizes, name)
        self._watcher = Watcher(type(sizes.job(sizes.smallest).puzzle), HOOKS)

    def solver(self, n: int) -> Solver:
        return self._solver_of(self.sizes.puzzle(n))

    def _solver_of(self, puzzle: Puzzle) -> Solver:
        solvers = Task.of(puzzle).member("solvers")
        if self.name not in solvers:
            raise NoSuchSolver(f"the puzzle has no solver {brief(self.name)}")
        solver = solvers[self.name]
        return solver if isinstance(solver, Solver) else Solver(solver)

    def _function_of(self, puzzle: Puzzle) -> Callable[[], Iterable[Any]]:
        """Return the function to read. That is a restatement, if the solver's module names one that has it.

        The catalogue's solvers keep their own stacks, so that they run at any size. Their code cannot change, as its
        digest is in users' saved searches.
        """
        function = self._solver_of(puzzle).function
        if isinstance(function, partial):
            module = getattr(function.func, "__globals__", {}).get("__puzzlekit_restated__")
            if module and (restated := getattr(import_module(module), function.func.__name__, None)):
                self._watcher.modules.add(module)
                return partial(restated, *function.args, **function.keywords)
        return function

    @contextmanager
    def _watched(self) -> Iterator[None]:
        with exclusive(self.sizes.budget.tick), self._watcher:
            yield

    @contextmanager
    def _briefly(self, n: int, factor: float = 1) -> Iterator[None]:
        budget = self.sizes.budget
        try:
            with budget.at_most_cpu(factor * (1 + n / _SIZES_PER_SECOND)), budget.enforced():
                yield
        except LimitReached as stop:
            budget.tick()  # the caller's own limits end everything
            raise Unreadable("it takes too long" if stop.limit == "seconds" else "it needs too much memory") from None

    def read(self, wanted: Iterable[int]) -> None:
        unread = self._unread(wanted)
        if not unread or unread[0] >= min(self.obstacles, default=unread[-1] + 1):
            return
        found = {}
        with self._watched():
            for n in unread:
                try:
                    found[n] = self._read_size(n)
                except Unreadable as obstacle:
                    self.obstacles[n] = str(obstacle)
                    break
        for n, call in found.items():
            try:
                with self._briefly(n, _SLOWER_IF_WATCHED):
                    self._compare_with_real_moves(n, call)
            except Unreadable as obstacle:
                self.obstacles[n] = str(obstacle)
                return
            self.calls[n] = call

    def _read_size(self, n: int) -> Call:
        if n >= self.sizes.smallest + _DISCOVERING_SIZES:
            with suppress(TooManyMoves), self._briefly(n):
                return self._reading_of(self.sizes.puzzle(n), n)
        with self._briefly(n, _SLOWER_IF_WATCHED):
            self._watcher.run_and_discover(self._try_reading, n, by_operand=False)
            try:
                return self._reading_of(self.sizes.puzzle(n), n)
            except TooManyMoves as obstacle:
                if obstacle.code and self._watcher.is_sourceless(obstacle.code):
                    raise Unreadable(
                        f"the source of {obstacle.code.co_qualname} was not found. Put it in a file"
                    ) from None
                raise

    def _try_reading(self, log: Log) -> None:
        with suppress(Unreadable):
            self._reading_of(self.sizes.puzzle(log.n), log.n)

    def _reading_of(self, puzzle: Puzzle, n: int) -> Call:
        try:
            function = self._function_of(puzzle)
        except (LimitReached, MemoryError):
            raise
        except Exception as error:
            return Call((Raised(error),))

        def at_each_call() -> None:
            self.sizes.budget.tick()
            shared.check()

        with SharedData(function, type(puzzle)) as shared:
            return Reader(n, at_each_call).read(function)

    def _compare_with_real_moves(self, n: int, call: Call) -> None:
        """A defence against a wrong reading, and against a restatement that differs from its solver."""
        puzzle = self.sizes.puzzle(n)
        real = guarded_moves(lambda: self._solver_of(puzzle))
        for read, move in islice(zip_longest(call.moves(), real, fillvalue=Raised), _MOVES_COMPARED):
            if type(read) is Raised and type(move) is Raised:
                return
            if type(read) is NamedMove and type(move) is not Raised and move is not Raised:
                read, move = read.name, read.naming.name_of(puzzle, move)
            if type(read) is NamedMove and type(move) is Raised:  # its lookup fails at a move that is illegal
                return
            if read != move:
                raise Unreadable("it yields other moves when it is run again")

    def thresholds(self) -> list[Threshold]:
        hopeless_from = min(self.obstacles, default=None)

        def exercise(puzzle: Puzzle, log: Log, is_full: bool) -> None:
            nonlocal hopeless_from
            log.part = "moves"
            if hopeless_from is not None and log.n >= hopeless_from:
                raise Unreadable
            try:
                with self._briefly(log.n, _SLOWER_IF_WATCHED):
                    call = self._reading_of(puzzle, log.n)
            except Unreadable:
                hopeless_from = log.n
                raise
            for feature in features_of(call):
                log.add_outcome(_FEATURES, feature)

        with self._watched():
            return Scan(self.sizes.puzzle, exercise, self._watcher, self.sizes.budget.tick).thresholds(
                self.sizes.smallest
            )


def guarded_moves(solver: Callable[[], Iterable[Any]]) -> Iterator[Any]:
    """Yield a solver's moves, and then a `Raised` if it raises."""
    try:
        yield from solver()
    except (LimitReached, MemoryError):
        raise
    except Exception as error:
        yield Raised(error)


def playable(step: Any, puzzle: Puzzle) -> Any:
    return step.deferred(puzzle) if type(step) is NamedMove else step
