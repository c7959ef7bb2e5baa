"""Answers from the distance function alone, however many states it covers."""

from collections.abc import Iterator
from functools import cached_property
from math import inf

from puzzlekit.engines.answers import Route, Table, moves_along
from puzzlekit.engines.faults import confirm_goal, raise_fault
from puzzlekit.engines.job import Job
from puzzlekit.engines.method import Attempt
from puzzlekit.engines.statistics import MOST_LAYERS, Statistics
from puzzlekit.engines.symbolic.function import DistanceFunction, find_distances
from puzzlekit.model.errors import EngineDeclined, InternalError
from puzzlekit.model.puzzle import State
from puzzlekit.model.rules import Code, guard_of


def to_goal(job: Job, max_operations: float = inf) -> DistanceFunction:
    """Made once for a job. It declines as soon as it expects to take more than so many operations."""
    if (goals := (rules := job.rules()).goals) is None:
        raise EngineDeclined("is_goal does not trace")
    return job.kept(
        "diagram", None, lambda: find_distances(rules, goals, job.budget, backward=True, max_operations=max_operations)
    )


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
    attempt.statistics = Statistics(states=attempt.job.kept("diagram's states", None, function.count), backward=True)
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
