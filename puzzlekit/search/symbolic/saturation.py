"""The symbolic method: it answers questions from distance functions, and does not list the states.

A *distance function* is a decision diagram that maps each state to a total weight, and is computed from the rules by
saturation (see `find_distances`). One function gives the distances to the goals. Another gives the distances from a
start, and so tells which states are reachable, and whether one is a *fault*: a state in which the puzzle's code raises.
Without costs, every move weighs 1. `weights.py` has the weights of moves with costs.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from math import inf
from typing import Any, TypeAlias

from puzzlekit.model.finite_task import repeats_moves
from puzzlekit.model.puzzle import State
from puzzlekit.rules.rule_set import Code, Cost, RuleSet, guard_of
from puzzlekit.search.faults import confirm_goal, raise_fault
from puzzlekit.search.job import Job, kept_by_job
from puzzlekit.search.method import Attempt
from puzzlekit.search.route import Route, moves_along
from puzzlekit.search.symbolic.distance_function import DistanceFunction, find_distances
from puzzlekit.search.symbolic.weights import Weights, WeightsWithLength
from puzzlekit.search.table import Table, merged_counts
from puzzlekit.support.caching import cached_property
from puzzlekit.support.errors import EngineDeclined, InternalError, UsageError, wrong_guess_suppressed
from puzzlekit.support.lazy_list import LazyList
from puzzlekit.support.search_statistics import FAR, MOST_LAYERS, Statistics

DEEP = 2000  # from this distance on, counting solutions in Python takes longer than loading a kernel to count them

_Descend: TypeAlias = Callable[[Mapping[Code, int], int], tuple[Mapping[Code, int], int]]  # `Table.descend` on codes


@kept_by_job
def route_weights(job: Job) -> WeightsWithLength:
    return WeightsWithLength(job.rules())


@kept_by_job
def _cost_weights(job: Job) -> Weights:
    """Costs alone make a smaller diagram than costs with lengths, and give it a meaningful greatest value and sum."""
    return Weights(job.rules())


def _distances_to_goal(job: Job, weights: Weights, max_operations: float = inf) -> DistanceFunction:
    rules = weights.rules
    if rules.goals is None:
        raise EngineDeclined("is_goal does not trace")
    return find_distances(rules, rules.goals, job.budget, backward=True, max_operations=max_operations)


@kept_by_job
def to_goal(job: Job, *, max_operations: float = inf) -> DistanceFunction:
    """Return every state's distance to a goal, in the `route_weights`.

    Raises EngineDeclined once it expects to exceed `max_operations`.
    """
    return _distances_to_goal(job, route_weights(job), max_operations)


@kept_by_job
def _cost_to_goal(job: Job) -> DistanceFunction:
    """Return every state's distance to a goal, in the `_cost_weights`."""
    return _distances_to_goal(job, _cost_weights(job)) if job.rules().has_costs else to_goal(job)


@kept_by_job
def _solvable_count(job: Job, function: DistanceFunction) -> int:
    """Count the states that can reach a goal, whether or not the start can reach them."""
    return function.count()


def _from_start(
    job: Job, rules: RuleSet, start: State, max_operations: float = inf, order: list[int] | None = None
) -> DistanceFunction:
    """Return every state's distance from `start`, by rules whose costs are weights. `order` is that of the diagram."""
    seeds = [guard_of(rules.encode(start))]
    return find_distances(rules, seeds, job.budget, backward=False, max_operations=max_operations, order=order)


def _check_faults(job: Job, from_start: DistanceFunction, within: float = inf) -> None:
    """Raise the puzzle's own error if a fault is nearer to the start than `within`."""
    for guard in job.rules().faults:
        if nearest := from_start.nearest(guard):
            depth, code = nearest
            if depth < within:
                raise_fault(job.puzzle, job.rules(), code)


def rule_out_faults(job: Job, start: State, distance: Cost | None, max_operations: float = inf) -> None:
    """Raise the puzzle's own error if a fault is nearer to `start` than this exact cost. None means any cost."""
    if not job.rules().faults:
        return
    if distance is None:
        _check_faults(job, _from_start(job, job.rules().without_costs, start, max_operations))
    else:
        weights = _cost_weights(job)
        _check_faults(job, _from_start(job, weights.rules, start, max_operations), weights.weight(distance))


def descend(job: Job, code: Code) -> Iterator[Code]:
    """Yield the states of a shortest solution from this state, which must have one."""
    rules = route_weights(job).rules
    distance = to_goal(job)
    yield code
    left = distance(code)
    while left:
        for number in rules.enabled(code):
            rule = rules.rules[number]
            after = rule.fire(code)
            if distance(after) == left - rule.cost:
                break
        else:
            raise InternalError("The symbolic distances are inconsistent: a state has no successor nearer to a goal.")
        code, left = after, left - int(rule.cost)
        yield code
    confirm_goal(job.puzzle, rules, code)


def _record_statistics(attempt: Attempt, function: DistanceFunction) -> None:
    """Record how many states the distances to the goals cover."""
    attempt.statistics = Statistics(states=_solvable_count(attempt.job, function), backward=True)


def route(attempt: Attempt) -> Route | None:
    job = attempt.job
    rules, weights = job.rules(), route_weights(job)
    start = attempt.question.start
    distances = to_goal(job)
    _record_statistics(attempt, distances)
    code = rules.encode(start)
    weight = distances(code)
    rule_out_faults(job, start, None if weight is None else weights.cost(weight))
    if weight is None:
        return None
    distance, length = rules.total(weights.cost(weight)), weights.length(weight)
    if attempt.question.moves == "unwanted":
        return Route(distance, length, moves=None)
    return Route(distance, length, moves=lambda: moves_along(job.task, map(rules.decode, descend(job, code))))


def layers(attempt: Attempt) -> None:
    job = attempt.job
    from_start = _from_start(job, job.rules().without_costs, attempt.question.start)
    _check_faults(job, from_start)
    states = from_start.count()
    radius = from_start.greatest()
    layer_sizes = from_start.histogram(states, radius) if radius < MOST_LAYERS else None
    attempt.statistics = Statistics(states, layer_sizes, radius)


def table(attempt: Attempt) -> Table:
    function = _cost_to_goal(attempt.job)
    _record_statistics(attempt, function)
    return _SymbolicTable(attempt.job, function, attempt.question.start)


class _SymbolicTable(Table):
    """A table that reads `function`, the distances to the goals. The reachable states are found only when needed."""

    def __init__(self, job: Job, function: DistanceFunction, start: State) -> None:
        self._job = job
        self._rules = job.rules()
        self._weights = _cost_weights(job)
        self._function = function
        self._start = start
        if self._rules.faults:
            _check_faults(job, self._reached)

    @cached_property
    def _reached(self) -> DistanceFunction:
        """The moves from the start. Both diagrams have one order of variables, so that they can be combined."""
        return _from_start(self._job, self._rules.without_costs, self._start, order=list(self._function.order))

    def _total(self, weight: int) -> Any:
        return self._rules.total(self._weights.cost(weight))

    def distance(self, state: State) -> float | None:
        code = self._rules.encode(state)
        weight = self._function(code)
        if self._rules.faults and self._reached(code) is None:  # the reachable states have been checked already
            rule_out_faults(self._job, state, None if weight is None else self._weights.cost(weight))
        return None if weight is None else self._total(weight)

    def farthest(self) -> LazyList:
        function = self._reachable_distances
        if not function.root:
            return LazyList.of([])
        greatest = function.greatest()
        slack = 0
        if self._rules.cost_type is float:  # totals are the same if rounding explains the gap
            slack = self._weights.weight(2 * Fraction(self._total(greatest).doubt))
        codes = function.farthest(slack)

        def is_farthest(value: Any) -> bool:
            with wrong_guess_suppressed():  # the value may be no state at all
                code = self._rules.encode(value)
                distance = function(code)
                return distance is not None and distance >= greatest - slack and self._rules.decode(code) == value
            return False

        return LazyList(codes.size, lambda index: self._rules.decode(codes[index]), is_farthest)

    @cached_property
    def _reachable_distances(self) -> DistanceFunction:
        return self._function.within(self._reached)

    def reachable_count(self) -> int:
        return self._reached.count()

    def solvable_count(self) -> int:
        return self._reachable_distances.count()

    def total_distance(self) -> Cost:
        return self._weights.cost(self._reachable_distances.total())

    def histogram(self) -> dict[Any, int]:
        function = self._reachable_distances
        solvable = self.solvable_count()
        if not solvable:
            return {}
        greatest = function.greatest()
        counts: Mapping[int, int] | None = None
        if greatest < MOST_LAYERS:
            counts = dict(enumerate(function.histogram(solvable, greatest)))
        elif self._rules.has_costs:
            counts = function.counts_by_distance(MOST_LAYERS)
        if counts is None:
            raise UsageError(
                f"A histogram holds up to {MOST_LAYERS:,} distances. The size and the mean have no such limit."
            )
        if self._rules.cost_type is not float:
            return {self._total(weight): counts[weight] for weight in sorted(counts) if counts[weight]}
        totals = Counter[Any]()  # different weights may round to one float
        for weight, count in counts.items():
            totals[self._total(weight)] += count
        return merged_counts(+totals)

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
