"""Runs a function under the joining interpreter until every path through it has been taken."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from puzzlekit.frontends.joining import prelude
from puzzlekit.frontends.joining.cases import truth_of
from puzzlekit.frontends.joining.conditions import Condition, Conditions
from puzzlekit.frontends.joining.interpreter import JoiningInterpreter
from puzzlekit.frontends.joining.path import JoiningPath
from puzzlekit.frontends.joining.stand_in import Primitive
from puzzlekit.frontends.joining.variables import Unjoinable
from puzzlekit.frontends.purity.watch import PurityWatch
from puzzlekit.frontends.tracer.path import Diverged
from puzzlekit.support.errors import LimitReached, Untraceable
from puzzlekit.support.recursion_limit import deep_recursion

Outcome = TypeVar("Outcome")
Arguments = Callable[[], list[Any]]


class Allowance:
    """The steps that tracing one puzzle may take. They are counted so that a busy machine gives the same answer.

    Attributes:
        note_setback: called at each sign that the trace will be long, or in vain.
    """

    def __init__(self, steps: int, tick: Callable[[], None], note_setback: Callable[[], None] = lambda: None) -> None:
        self.note_setback = note_setback
        self.most = steps
        self.used = 0
        self.tick = tick

    def charge(self, steps: int) -> None:
        self.used += steps
        self.tick()
        if self.used > self.most:
            raise Untraceable(f"tracing reached its limit of {self.most:,} steps")


class Trace(NamedTuple, Generic[Outcome]):
    """Each outcome with the condition under which it occurs, and the condition under which the code raises."""

    outcomes: list[tuple[Condition, Outcome]]
    faults: Condition


class JoiningTracer:
    """Traces functions of a state whose variables have these numbers of values.

    Args:
        watch: on the data that those functions can reach.
        unjoinable: the loops that are known not to join. The tracer adds those that it finds.
    """

    def __init__(
        self, sizes: Sequence[int], watch: PurityWatch, allowance: Allowance, unjoinable: set[Hashable]
    ) -> None:
        if watch.obstacle:
            raise Untraceable(watch.obstacle)
        self.conditions = Conditions(sizes, allowance.charge)
        self.path = JoiningPath(self.conditions, allowance.charge, allowance.note_setback)
        self._watch = watch
        self._unjoinable = unjoinable

    def results(self, function: Any, arguments: Arguments, read: Callable[[Any], Outcome]) -> Trace[Outcome]:
        """Trace a function. `read` turns its result into an outcome, and may fork or raise as the function may."""
        return self._trace(function, arguments, read, reads_items=False)

    def items(self, function: Any, arguments: Arguments, read: Callable[[Any], Outcome]) -> Trace[Outcome]:
        """Trace a function that yields items or returns some, in whatever order. Each item gives an outcome."""
        return self._trace(function, arguments, read, reads_items=True)

    def where_true(self, function: Any, arguments: Arguments) -> tuple[Condition, Condition]:
        """The condition under which a test is true, and the condition under which it raises."""
        outcomes, faults = self.results(function, arguments, lambda result: truth_of(self.path, result))
        return self.conditions.any_of([self.conditions.both(*outcome) for outcome in outcomes]), faults

    def _trace(
        self, function: Any, arguments: Arguments, read: Callable[[Any], Outcome], *, reads_items: bool
    ) -> Trace[Outcome]:
        while True:
            run = _Run(JoiningInterpreter(self.path, self._watch, self._unjoinable), read)
            try:
                with deep_recursion(len(self.conditions.sizes)):
                    run.every_path(function, arguments, reads_items=reads_items)
            except Unjoinable as loop:
                if loop.site in self._unjoinable:
                    raise Untraceable(f"a loop cannot be followed{run.place}") from None
                self._unjoinable.add(loop.site)
            except Diverged:
                raise Untraceable(f"it ran differently when it was run again{run.place}") from None
            except Untraceable as obstacle:
                raise type(obstacle)(f"{obstacle}{run.place}") from None
            else:
                return Trace(run.outcomes, run.interpreter.faults)


class _Run(Generic[Outcome]):
    """One attempt at a trace, which ends early if a loop turns out not to join."""

    def __init__(self, interpreter: JoiningInterpreter, read: Callable[[Any], Outcome]) -> None:
        self.interpreter = interpreter
        self.outcomes: list[tuple[Condition, Outcome]] = []
        self._path = interpreter.path
        self._read = read

    @property
    def place(self) -> str:
        frame = self.interpreter.last_user_frame
        return f", in {frame.place}" if frame else ""

    def every_path(self, function: Any, arguments: Arguments, *, reads_items: bool) -> None:
        path, interpreter = self._path, self.interpreter

        def call() -> None:
            result = interpreter.call(function, arguments(), {})
            if reads_items:
                interpreter.call(prelude.for_each, [result, Primitive(self._take)], {})
            else:
                self._take(result)

        path.begin_call()
        while True:
            self._attempt(call)
            while interpreter.turns:
                interpreter.turns.pop().leave()
            interpreter.check_outer_data()
            if path.changed_an_operand:
                raise Untraceable("a comparison or an operator changes its operand")
            if not path.take_next_path():
                return
            path.forget_objects()

    def _attempt(self, work: Callable[[], None]) -> None:
        try:
            work()
        except (MemoryError, LimitReached):
            raise
        except (Exception, SystemExit) as error:
            self.interpreter.note_failure(error)

    def _take(self, value: Any) -> None:
        """Read a result in a scope of its own, so that the forks which that takes do not split the code after it."""
        path = self._path
        path.result_count += 1
        if path.is_replaying:  # an earlier path has recorded this result
            return

        def record() -> None:
            outcome = self._read(value)
            self.outcomes.append((path.condition, outcome))

        path.open_scope().has_forked = True  # so that its assumptions end with it
        while True:
            self._attempt(record)
            if not path.take_next_path():
                break
        path.close_scope()
