"""A puzzle's distance function as a decision diagram: how it is found, and the questions that it answers.

The order of the variables can decide whether saturation takes milliseconds or never ends. So `find_distances` runs
several configurations in turns, and keeps the result of the first to finish.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain
from math import exp, inf, log
from typing import NamedTuple, TypeAlias

import attrs

from puzzlekit.rules.decision_diagrams import LEAF, Sets, local_rules
from puzzlekit.rules.rule_set import Code, Guard, Rule, RuleSet, allowed, members
from puzzlekit.search.symbolic.edge_valued import Edge, EdgeValuedDiagrams, Saturation
from puzzlekit.support.errors import EngineDeclined, LimitReached
from puzzlekit.support.lazy_list import LazyList
from puzzlekit.support.limits.budget import Budget
from puzzlekit.support.limits.fibers import LEAST_SHARE, Fiber
from puzzlekit.support.recursion_limit import deep_recursion

_FREE_WORK = 6000  # operations that are allowed before their growth is judged: about a twentieth of a second
_HEAD_START = 0.04  # seconds, which gives each configuration one turn
_POLYNOMIAL_GROWTH = 1.25  # work that grows by at most this factor from level to level is taken to be polynomial
_FORECAST_MARGIN = 1.25
_LARGEST_EXPONENT = 500  # keeps a forecast within the range of a float
# A dict doubles when it fills up, so memory is kept free in proportion to the work done.
_HEADROOM_PER_OPERATION = 60  # bytes
_MOST_HEADROOM = 1 << 28

_NodePair: TypeAlias = tuple[int, int]  # a node from each of two diagrams, at the same level


@attrs.frozen
class DistanceFunction:
    """Maps an encoded state to its distance, or to None where that is infinite."""

    store: EdgeValuedDiagrams
    root: Edge
    order: Sequence[int]  # the variables from level 0 up
    sizes: Sequence[int]  # each variable's number of values

    def __call__(self, code: Code) -> int | None:
        return self.store.value(self.root, [code[variable] for variable in reversed(self.order)])

    def count(self) -> int:
        """Return the number of states that have a finite distance."""
        if not self.root:
            return 0
        return self.store.fold(self.root, 1, lambda edges: sum(count for _, count in edges))

    def greatest(self) -> int:
        """Return the greatest finite distance."""
        return self.store.fold(self.root, 0, lambda edges: max(weight + most for weight, most in edges))

    def total(self) -> int:
        """Return the sum of the finite distances."""

        def count_and_total(edges: Sequence[tuple[int, tuple[int, int]]]) -> tuple[int, int]:
            states = sum(count for _, (count, _) in edges)
            return states, sum(weight * count + total for weight, (count, total) in edges)

        if not self.root:
            return 0
        return self.store.fold(self.root, (1, 0), count_and_total)[1]

    def within(self, domain: "DistanceFunction") -> "DistanceFunction":
        """Restrict this function to the states where `domain` is finite. Both must have the same variable order."""
        restricted: dict[_NodePair, Edge] = {(LEAF, LEAF): (0, LEAF)}

        def restrict(edge: Edge, domain_edge: Edge) -> Edge:
            if not edge or not domain_edge:
                return None
            pair = edge[1], domain_edge[1]
            if pair not in restricted:
                self.store.count_operation()
                children = map(restrict, self.store.edges[edge[1]], domain.store.edges[domain_edge[1]])
                restricted[pair] = self.store.edge(list(children))
            below = restricted[pair]
            return (edge[0] + below[0], below[1]) if below else None

        with deep_recursion(len(self.order)):
            return attrs.evolve(self, root=restrict(self.root, domain.root))

    def histogram(self, states: int, greatest: int) -> list[int]:
        """Return the number of states at each distance, given the results of `count` and `greatest`."""
        # A node's histogram is one long integer, with `width` bytes for each distance. A weight is then a shift.
        width = states.bit_length() // 8 + 1
        packed = self.store.fold(
            self.root, 1, lambda edges: sum(below << 8 * width * weight for weight, below in edges)
        )
        data = packed.to_bytes(width * (greatest + 1), "little")
        return [int.from_bytes(data[at : at + width], "little") for at in range(0, len(data), width)]

    def counts_by_distance(self, most: int) -> Counter[int] | None:
        """As `histogram`, for distances that lie far apart. None if there are more than `most` different ones."""

        def combined(edges: Sequence[tuple[int, Counter[int] | None]]) -> Counter[int] | None:
            counts = Counter[int]()
            for weight, below in edges:
                if below is None:
                    return None
                self.store.tick()
                counts.update({weight + distance: count for distance, count in below.items()})
            return counts if len(counts) <= most else None

        at_leaf: Counter[int] | None = Counter({0: 1})
        return self.store.fold(self.root, at_leaf, combined)

    def nearest(self, guard: Guard) -> tuple[int, Code] | None:
        """Return the least finite distance among the states that satisfy the guard, and a state that has it."""
        if not self.root:
            return None
        # For each node of a level: its least distance, and the values that give it, from level 0 up.
        best: dict[int, tuple[int, tuple[int, ...]]] = {LEAF: (0, ())}
        for variable, nodes in zip(self.order, self.store.levels(self.root), strict=False):
            allowed_values = list(members(allowed(guard, variable, self.sizes)))
            below = best
            best = {}
            for node in nodes:
                candidates = []
                for value in allowed_values:
                    edge = self.store.edges[node][value]
                    if edge and edge[1] in below:
                        distance, values = below[edge[1]]
                        candidates.append((edge[0] + distance, (*values, value)))
                if candidates:
                    best[node] = min(candidates)
        if not best:
            return None
        distance, values = best[self.root[1]]
        return distance, self._code(values)

    def farthest(self, slack: int = 0) -> LazyList:
        """Return the states of greatest finite distance, or up to `slack` less."""
        if not self.root:
            return LazyList.of([])
        edges = self.store.edges
        # For each node, the greatest distance under it, and how many states fall short of that by each amount.
        greatest = {LEAF: 0}
        shortfalls = {LEAF: Counter({0: 1})}
        for node in chain.from_iterable(self.store.levels(self.root)):
            self.store.count_operation()
            greatest[node] = max(weight + greatest[child] for weight, child in filter(None, edges[node]))
            shortfalls[node] = Counter()
            for weight, child in filter(None, edges[node]):
                loss = greatest[node] - weight - greatest[child]
                below = shortfalls[child].items()
                shortfalls[node].update({loss + short: count for short, count in below if loss + short <= slack})
        root = self.root[1]

        def state_at(index: int) -> Code:
            node, slack_left = root, slack
            values = []
            while node != LEAF:
                for value, edge in enumerate(edges[node]):
                    if not edge:
                        continue
                    weight, child = edge
                    left = slack_left - (greatest[node] - weight - greatest[child])
                    states = sum(count for short, count in shortfalls[child].items() if short <= left)
                    if index < states:
                        values.append(value)
                        node, slack_left = child, left
                        break
                    index -= states
            return self._code(values[::-1])

        return LazyList(shortfalls[root].total(), state_at)

    def _code(self, values_by_level: Sequence[int]) -> Code:
        return tuple(value for _, value in sorted(zip(self.order, values_by_level, strict=True)))


def variable_orders(rules: RuleSet) -> list[list[int]]:
    """Return the variables in their own order and in reverse, with the more promising order first.

    That is the order in which the rules' tops are lower in total, since saturation gains from each level above a top.
    """
    upward = list(range(len(rules.sizes)))
    downward = upward[::-1]
    upward_tops = downward_tops = 0
    for rule in rules.rules:
        touched = [*rule.guard, *(effect.target for effect in rule.effects)]
        if touched:
            upward_tops += max(touched)
            downward_tops += upward[-1] - min(touched)
    return [upward, downward] if upward_tops <= downward_tops else [downward, upward]


class _Configuration(NamedTuple):
    order: list[int]
    # Whether all moves are applied at the top level, as one relation. That saves repeated work where each move touches
    # most of the variables.
    is_monolithic: bool


def _weighted_moves(
    sets: Sets, rules: RuleSet, configuration: _Configuration, *, backward: bool
) -> list[dict[int, int]]:
    """Return, for each level, the moves that have their top there, each with its least weight."""
    order = configuration.order
    by_weight: dict[int, list[Rule]] = {}
    for rule in local_rules(rules.rules, rules.sizes):
        sets.tick()
        by_weight.setdefault(int(rule.cost), []).append(rule)
    weighted: list[dict[int, int]] = [{} for _ in order]
    for weight in sorted(by_weight):
        by_top = sets.moves_by_top(by_weight[weight], rules.sizes, order, backward=backward)
        if configuration.is_monolithic:
            lifted: list[int] = []
            for variable, moves in zip(order, by_top, strict=True):
                lifted = [sets.lift(move, rules.sizes[variable]) for move in lifted] + moves
            by_top = [[] for _ in order[1:]]
            by_top.append([sets.union(lifted)])
        for weights, moves in zip(weighted, by_top, strict=False):
            for move in moves:
                weights.setdefault(move, weight)
    return weighted


def _saturate(
    rules: RuleSet,
    seeds: Sequence[Guard],
    budget: Budget,
    configuration: _Configuration,
    *,
    backward: bool,
    max_operations: float,
) -> DistanceFunction:
    order = configuration.order
    store = EdgeValuedDiagrams()
    sets = Sets(budget.tick)
    fiber = budget.fiber
    by_top = _weighted_moves(sets, rules, configuration, backward=backward)
    saturation = Saturation(store, sets, [rules.sizes[variable] for variable in order], by_top)

    def tick() -> None:
        expected = _expected_work(store.work, saturation.work_by_level, len(order))
        if store.work > _FREE_WORK and expected > max_operations:
            raise EngineDeclined("its decision diagrams grow too fast")
        budget.forecast(fiber.seconds_so_far * max(expected / store.work - 1, 0))
        budget.tick(min(_HEADROOM_PER_OPERATION * store.work, _MOST_HEADROOM))

    store.tick = tick
    root = saturation.distances(sets.states(seeds, rules.sizes, order))
    store.tick = budget.tick
    return DistanceFunction(store, root, order, rules.sizes)


def _expected_work(work: int, work_by_level: list[int], levels: int) -> float:
    """Forecast the total number of operations, from how fast the work grew over the last two finished levels."""
    finished = len(work_by_level)
    if finished < 3:
        return inf
    growth = ((work_by_level[-1] + 1) / (work_by_level[-3] + 1)) ** 0.5
    due = (work_by_level[-1] + 1) * growth  # the work that is expected by the end of the current level
    overrun = max(work / due, 1)  # the factor by which that expectation has already been passed
    if growth * overrun <= _POLYNOMIAL_GROWTH:
        return _FORECAST_MARGIN * work * (levels / finished) ** 2
    later_levels = max(levels - finished - 1, 0)
    exponent = log(_FORECAST_MARGIN * due * overrun**2) + later_levels * log(growth * overrun**0.5)
    return exp(min(exponent, _LARGEST_EXPONENT))


def find_distances(
    rules: RuleSet,
    seeds: Sequence[Guard],
    budget: Budget,
    *,
    backward: bool,
    max_operations: float = inf,
    order: list[int] | None = None,
) -> DistanceFunction:
    """Return the distances from the states that satisfy any guard in `seeds`, or with `backward` to those states.

    The rules' costs must be whole numbers: see `weights.py`.

    The configurations take turns, and the one that expects to finish first gets most of the time. A configuration
    gives up as soon as it expects to need more than `max_operations`. If all give up, EngineDeclined is raised.
    """
    orders = [order] if order else variable_orders(rules)
    configurations = [_Configuration(order, is_monolithic=False) for order in orders]
    configurations.append(_Configuration(orders[0], is_monolithic=True))
    saturate = partial(_saturate, rules, seeds, budget, backward=backward, max_operations=max_operations)
    fibers = [Fiber(partial(saturate, configuration), budget) for configuration in configurations]

    with deep_recursion(len(rules.sizes)), ExitStack() as stack:
        for fiber in fibers:
            stack.callback(fiber.close)
        while True:
            fiber = _next_to_run(fibers)
            try:
                fiber.take_turn()
            except (EngineDeclined, LimitReached) as failure:
                fibers.remove(fiber)
                if not fibers or getattr(failure, "limit", None) == "seconds":
                    raise
                continue
            if fiber.finished:
                return fiber.result  # type: ignore[no-any-return]
            budget.forecast(min(map(_seconds_left, fibers)))
            budget.tick()


def _seconds_left(fiber: Fiber) -> float:
    return inf if fiber.forecast is None else fiber.forecast


def _next_to_run(fibers: Sequence[Fiber]) -> Fiber:
    leader = min(fibers, key=_seconds_left)
    return min(fibers, key=lambda fiber: fiber.claim(1 if fiber is leader else LEAST_SHARE / 2, _HEAD_START))
