"""The symbolic method: it answers questions from distance functions, and does not list the states.

A *distance function* is a decision diagram that maps each state to a number of moves, and is computed from the rules by
saturation (see `find_distances`). One function gives the distances to the goals. Another gives the distances from a
start, and so tells which states are reachable, and whether one is a *fault*: a state in which the puzzle's code raises.
"""

from collections.abc import Callable, Iterator, Mapping
from math import inf
from typing import Any, TypeAlias

from puzzlekit.model.finite_task import repeats_moves
from puzzlekit.model.puzzle import State
from puzzlekit.rules.rule_set import Code, guard_of
from puzzlekit.search.faults import confirm_goal, raise_fault
from puzzlekit.search.job import Job, kept_by_job
from puzzlekit.search.method import Attempt
from puzzlekit.search.route import Route, moves_along
from puzzlekit.search.symbolic.distance_function import DistanceFunction, find_distances
from puzzlekit.search.table import Table
from puzzlekit.support.caching import cached_property
from puzzlekit.support.errors import EngineDeclined, InternalError, UsageError
from puzzlekit.support.search_statistics import FAR, MOST_LAYERS, Statistics

DEEP = 2000  # from this distance on, counting solutions in Python takes longer than loading a kernel to count them

_Descend: TypeAlias = Callable[[Mapping[Code, int], int], tuple[Mapping[Code, int], int]]  # `Table.descend` on codes


@kept_by_job
def to_goal(job: Job, *, max_operations: float = inf) -> DistanceFunction:
    """Return every state's distance to a goal. Raises EngineDeclined once it expects to exceed `max_operations`."""
    rules = job.rules()
    if rules.goals is None:
        raise EngineDeclined("is_goal does not trace")
    return find_distances(rules, rules.goals, job.budget, backward=True, max_operations=max_operations)


@kept_by_job
def _solvable_count(job: Job) -> int:
    """Count the states that can reach a goal, whether or not the start can reach them."""
    return to_goal(job).count()


def _from_start(
    job: Job, start: State, max_operations: float = inf, order: list[int] | None = None
) -> DistanceFunction:
    """Return every state's distance from `start`. `order` fixes the diagram's order of variables."""
    seeds = [guard_of(job.rules().encode(start))]
    return find_distances(job.rules(), seeds, job.budget, backward=False, max_operations=max_operations, order=order)


def _check_faults(job: Job, from_start: DistanceFunction, within: float = inf) -> None:
    """Raise the puzzle's own error if a fault is fewer than `within` moves from the start."""
    for guard in job.rules().faults:
        if nearest := from_start.nearest(guard):
            depth, code = nearest
            if depth < within:
                raise_fault(job.puzzle, job.rules(), code)


def rule_out_faults(job: Job, start: State, distance: int | None, max_operations: float = inf) -> None:
    """Raise the puzzle's own error if a fault is nearer to `start` than `distance`. None means any distance."""
    if job.rules().faults:
        _check_faults(job, _from_start(job, start, max_operations), inf if distance is None else distance)


def descend(job: Job, code: Code) -> Iterator[Code]:
    """Yield the states of a shortest solution from this state, which must have one."""
    rules = job.rules()
    distance = to_goal(job)
    yield code
    for moves_left in reversed(range(distance(code) or 0)):
        nearer = next((after for after in rules.successors(code) if distance(after) == moves_left), None)
        if nearer is None:
            raise InternalError("The symbolic distances are inconsistent: a state has no successor nearer to a goal.")
        code = nearer
        yield code
    confirm_goal(job.puzzle, rules, code)


def _to_goal_with_statistics(attempt: Attempt) -> DistanceFunction:
    """Return the distances to the goals, and record in the attempt how many states they cover."""
    function = to_goal(attempt.job)
    attempt.statistics = Statistics(states=_solvable_count(attempt.job), backward=True)
    return function


def route(attempt: Attempt) -> Route | None:
    job = attempt.job
    rules = job.rules()
    start = attempt.question.start
    distances = _to_goal_with_statistics(attempt)
    code = rules.encode(start)
    distance = distances(code)
    rule_out_faults(job, start, distance)
    if distance is None:
        return None
    if attempt.question.moves == "unwanted":
        return Route(distance, length=distance, moves=None)
    return Route(distance, length=distance, moves=lambda: moves_along(job.task, map(rules.decode, descend(job, code))))


def layers(attempt: Attempt) -> None:
    from_start = _from_start(attempt.job, attempt.question.start)
    _check_faults(attempt.job, from_start)
    states = from_start.count()
    radius = from_start.greatest()
    layer_sizes = from_start.histogram(states, radius) if radius < MOST_LAYERS else None
    attempt.statistics = Statistics(states, layer_sizes, radius)


def table(attempt: Attempt) -> Table:
    return _SymbolicTable(attempt.job, _to_goal_with_statistics(attempt), attempt.question.start)


class _SymbolicTable(Table):
    """A table that reads `function`, the distances to the goals. The reachable states are found only when needed."""

    def __init__(self, job: Job, function: DistanceFunction, start: State) -> None:
        self._job = job
        self._rules = job.rules()
        self._function = function
        self._start = start
        if self._rules.faults:
            _check_faults(job, self._reached)

    @cached_property
    def _reached(self) -> DistanceFunction:
        """The distances from the start. Both diagrams have one order of variables, so that they can be combined."""
        return _from_start(self._job, self._start, order=list(self._function.order))

    def distance(self, state: State) -> int | None:
        code = self._rules.encode(state)
        distance = self._function(code)
        if self._rules.faults and self._reached(code) is None:  # the reachable states have been checked already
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
        function = self._reachable_distances
        solvable = self.solvable_count()
        if not solvable:
            return {}
        greatest = function.greatest()
        if greatest >= MOST_LAYERS:
            raise UsageError(
                f"A histogram needs all distances below {MOST_LAYERS:,}. The size and the mean have no such limit."
            )
        return {distance: count for distance, count in enumerate(function.histogram(solvable, greatest)) if count}

    @cached_property
    def _descend_in_kernel(self) -> _Descend | None:
        """The compiled form of `Table.descend`, or None if the kernel cannot take this puzzle."""
        from puzzlekit.search.native.algorithms.enumeration.solution_counts import Descender

        function = self._function
        if not function.root or self._rules.faults or repeats_moves(self._job.task) or function.greatest() >= FAR:
            return None
        try:
            descender = Descender(self._rules, function.store.edges, function.root, function.order, self._job.budget)
        except EngineDeclined:
            return None
        return descender.descend

    def descend(self, ways: Mapping[State, int], distance: int) -> tuple[Mapping[State, int], int]:
        if distance < DEEP or not self._descend_in_kernel:
            return ways, distance
        encoded = {self._rules.encode(state): count for state, count in ways.items()}
        nearer, distance = self._descend_in_kernel(encoded, distance)
        return {self._rules.decode(code): count for code, count in nearer.items()}, distance
