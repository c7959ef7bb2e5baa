"""Answers from the distance function alone, however many states it covers."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from math import inf
from typing import TYPE_CHECKING, Any

from puzzlekit.engines.answers import Route, moves_along
from puzzlekit.engines.caching import cached_property
from puzzlekit.engines.faults import confirm_goal, raise_fault
from puzzlekit.engines.job import Job, kept_by_job
from puzzlekit.engines.method import Attempt
from puzzlekit.engines.statistics import FAR, MOST_LAYERS, Statistics
from puzzlekit.engines.symbolic.function import DistanceFunction, find_distances
from puzzlekit.engines.table import Table
from puzzlekit.model.errors import EngineDeclined, InternalError, UsageError
from puzzlekit.model.finite_task import repeats_moves
from puzzlekit.model.puzzle import State
from puzzlekit.model.rules import Code, guard_of

if TYPE_CHECKING:
    from puzzlekit.engines.compiled.whole.descent import Descender

DEEP = 2000  # moves, for which Python would take about as long as the kernels take to load


@kept_by_job
def to_goal(job: Job, *, max_operations: float = inf) -> DistanceFunction:
    """Every state's distance to a goal. It declines as soon as it expects to take more than so many operations."""
    rules = job.rules()
    if rules.goals is None:
        raise EngineDeclined("is_goal does not trace")
    return find_distances(rules, rules.goals, job.budget, backward=True, max_operations=max_operations)


@kept_by_job
def _solvable_count(job: Job) -> int:
    return to_goal(job).count()


def _from(job: Job, start: State, max_operations: float = inf, order: list[int] | None = None) -> DistanceFunction:
    seeds = [guard_of(job.rules().encode(start))]
    return find_distances(job.rules(), seeds, job.budget, backward=False, max_operations=max_operations, order=order)


def _check_faults(job: Job, reach: DistanceFunction, within: float = inf) -> None:
    for guard in job.rules().faults:
        if (fault := reach.nearest(guard)) and fault[0] < within:
            raise_fault(job.puzzle, job.rules(), fault[1])


def rule_out_faults(job: Job, start: State, distance: int | None, max_operations: float = inf) -> None:
    """Raise the puzzle's own error if its code fails nearer to this state than the goal is."""
    if job.rules().faults:
        _check_faults(job, _from(job, start, max_operations), inf if distance is None else distance)


def descend(job: Job, code: Code) -> Iterator[Code]:
    """The states of a shortest solution."""
    rules, distance = job.rules(), to_goal(job)
    yield code
    for left in reversed(range(distance(code) or 0)):
        nearer = next((after for after in rules.successors(code) if distance(after) == left), None)
        if nearer is None:
            raise InternalError("The symbolic distances lead nowhere.")
        yield (code := nearer)
    confirm_goal(job.puzzle, rules, code)


def _measured(attempt: Attempt) -> DistanceFunction:
    function = to_goal(attempt.job)
    attempt.statistics = Statistics(states=_solvable_count(attempt.job), backward=True)
    return function


def route(attempt: Attempt) -> Route | None:
    job, rules, start = attempt.job, attempt.job.rules(), attempt.question.start
    distance = _measured(attempt)(code := rules.encode(start))
    rule_out_faults(job, start, distance)
    if distance is None:
        return None
    if attempt.question.moves == "unwanted":
        return Route(distance, distance, None)
    return Route(distance, distance, lambda: moves_along(job.task, map(rules.decode, descend(job, code))))


def layers(attempt: Attempt) -> None:
    _check_faults(attempt.job, reach := _from(attempt.job, attempt.question.start))
    states, radius = reach.count(), reach.greatest()
    attempt.statistics = Statistics(states, reach.histogram(states, radius) if radius < MOST_LAYERS else None, radius)


def table(attempt: Attempt) -> Table:
    return _SymbolicTable(attempt.job, _measured(attempt), attempt.question.start)


class _SymbolicTable(Table):
    def __init__(self, job: Job, function: DistanceFunction, start: State) -> None:
        self._job, self._rules, self._function, self._start = job, job.rules(), function, start
        if self._rules.faults:
            _check_faults(job, self._reached)

    @cached_property
    def _reached(self) -> DistanceFunction:
        return _from(self._job, self._start, order=list(self._function.order))

    def distance(self, state: State) -> int | None:
        distance = self._function(code := self._rules.encode(state))
        if self._rules.faults and self._reached(code) is None:
            rule_out_faults(self._job, state, distance)
        return distance

    def farthest(self) -> list[State]:
        return list(map(self._rules.decode, self._function.farthest_within(self._reached)))

    @cached_property
    def _reachable_distances(self) -> DistanceFunction:
        return self._function.within(self._reached)

    def reachable_count(self) -> int:
        return self._reached.count()

    def solvable_count(self) -> int:
        return self._reachable_distances.count()

    def total_distance(self) -> int:
        return self._reachable_distances.total()

    def histogram(self) -> dict[Any, int]:
        function, solvable = self._reachable_distances, self.solvable_count()
        if not solvable:
            return {}
        greatest = function.greatest()
        if greatest >= MOST_LAYERS:
            raise UsageError(f"A histogram takes distances below {MOST_LAYERS:,}. The size and the mean take any.")
        return {distance: count for distance, count in enumerate(function.histogram(solvable, greatest)) if count}

    @cached_property
    def _descender(self) -> "Descender | None":
        from puzzlekit.engines.compiled.whole.descent import Descender

        function = self._function
        if not function.root or self._rules.faults or repeats_moves(self._job.task) or function.greatest() >= FAR:
            return None
        with suppress(EngineDeclined):
            return Descender(self._rules, function.store.edges, function.root, function.order, self._job.budget)
        return None

    def descend(self, ways: Mapping[State, int], distance: int) -> tuple[Mapping[State, int], int]:
        if distance < DEEP or not self._descender:
            return ways, distance
        codes, distance = self._descender.descend({self._rules.encode(s): n for s, n in ways.items()}, distance)
        return {self._rules.decode(code): count for code, count in codes.items()}, distance
