"""A puzzle's distance function: found in whichever variable order works, then read."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from math import exp, inf, log

import attrs

from puzzlekit.engines.budget import Budget
from puzzlekit.engines.fibers import LEAST_SHARE, Fiber
from puzzlekit.engines.symbolic.diagram import Diagrams, Edge, Saturation
from puzzlekit.engines.symbolic.sets import LEAF, Sets
from puzzlekit.model.errors import EngineDeclined, LimitReached
from puzzlekit.model.recursion import deep_recursion
from puzzlekit.model.rules import Code, Guard, RuleSet, allowed, members

_FREE_WORK = 6000  # operations before growth is judged: a twentieth of a second
_FIRST_LOOK = 0.04  # seconds, which is one turn for each order
_STEADY = 1.25  # growth from level to level that is taken for polynomial


@attrs.frozen
class DistanceFunction:
    store: Diagrams
    root: Edge
    order: Sequence[int]  # the variables from level 0 up
    sizes: Sequence[int]  # by variable

    def __call__(self, code: Code) -> int | None:
        return self.store.value(self.root, [code[variable] for variable in reversed(self.order)])

    def count(self) -> int:
        """How many states have a finite distance."""
        return self.store.fold(self.root, 1, lambda edges: sum(count for _, count in edges)) if self.root else 0

    def greatest(self) -> int:
        return self.store.fold(self.root, 0, lambda edges: max(weight + most for weight, most in edges))

    def total(self) -> int:
        """The sum of the finite distances."""

        def joined(edges: Sequence[tuple[int, tuple[int, int]]]) -> tuple[int, int]:
            return sum(count for _, (count, _) in edges), sum(w * count + total for w, (count, total) in edges)

        return self.store.fold(self.root, (1, 0), joined)[1] if self.root else 0

    def within(self, other: "DistanceFunction") -> "DistanceFunction":
        """The same where the other function, in the same order, is finite; and infinite elsewhere."""
        made: dict[tuple[int, int], Edge] = {(LEAF, LEAF): (0, LEAF)}

        def kept(ours: Edge, theirs: Edge) -> Edge:
            if not ours or not theirs:
                return None
            if (pair := (ours[1], theirs[1])) not in made:
                self.store.spend()
                made[pair] = self.store.edge(list(map(kept, self.store.edges[pair[0]], other.store.edges[pair[1]])))
            return (edge := made[pair]) and (ours[0] + edge[0], edge[1])

        with deep_recursion(len(self.order)):
            return attrs.evolve(self, root=kept(self.root, other.root))

    def histogram(self, states: int, greatest: int) -> list[int]:
        """The number of states at each distance. A node's counts are the digits of one long integer."""
        width = states.bit_length() // 8 + 1
        digits = self.store.fold(self.root, 1, lambda edges: sum(below << 8 * width * w for w, below in edges))
        data = digits.to_bytes(width * (greatest + 1), "little")
        return [int.from_bytes(data[at : at + width], "little") for at in range(0, len(data), width)]

    def nearest(self, guard: Guard) -> tuple[int, Code] | None:
        """The state of least distance among those that meet the guard."""
        best: dict[int, tuple[int, tuple[int, ...]]] = {LEAF: (0, ())}
        for variable, nodes in zip(self.order, self.store.levels(self.root), strict=False):
            values = list(members(allowed(guard, variable, self.sizes)))
            options = {n: [(v, e) for v in values if (e := self.store.edges[n][v]) and e[1] in best] for n in nodes}
            best = {
                node: min((weight + best[child][0], (*best[child][1], value)) for value, (weight, child) in edges)
                for node, edges in options.items()
                if edges
            }
        if not self.root or not best:
            return None
        distance, word = best[self.root[1]]
        return distance, self._code(word)

    def farthest_within(self, other: "DistanceFunction") -> Iterator[Code]:
        """The states of greatest finite distance among those where the other function, in the same order, is finite."""
        most: dict[tuple[int, int], int | None] = {(LEAF, LEAF): 0}

        def steps(pair: tuple[int, int]) -> list[tuple[int, int, tuple[int, int]]]:
            edges = enumerate(zip(self.store.edges[pair[0]], other.store.edges[pair[1]], strict=True))
            onward = [(value, a[0], (a[1], b[1])) for value, (a, b) in edges if a and b]
            return [(w + rest, value, below) for value, w, below in onward if (rest := measure(below)) is not None]

        def measure(pair: tuple[int, int]) -> int | None:
            if pair not in most:
                self.store.spend()
                most[pair] = max(steps(pair), default=[None])[0]
            return most[pair]

        pending = [((self.root[1], other.root[1]), tuple[int, ...]())] if self.root and other.root else []
        with deep_recursion(len(self.order)):
            pending = [entry for entry in pending if measure(entry[0]) is not None]
        while pending:
            self.store.spend()
            pair, word = pending.pop()
            if len(word) == len(self.order):
                yield self._code(word)
            pending += [(below, (value, *word)) for total, value, below in steps(pair) if total == most[pair]]

    def _code(self, word: Sequence[int]) -> Code:
        return tuple(value for _, value in sorted(zip(self.order, word, strict=True)))


def variable_orders(rules: RuleSet) -> list[list[int]]:
    """Both orders, first the one in which rules end lower: saturation gains from every level that they leave alone."""
    touched = [[*rule.guard, *(effect.target for effect in rule.effects)] for rule in rules.rules]
    upward = list(range(len(rules.sizes)))
    height = sum(max(variables) + min(variables) - upward[-1] for variables in touched if variables)
    return [upward, upward[::-1]] if height <= 0 else [upward[::-1], upward]


def _saturate(
    rules: RuleSet, seeds: Sequence[Guard], budget: Budget, backward: bool, most: float, order: list[int], flat: bool
) -> DistanceFunction:
    """`flat` fires every move from the top, which saves repeated work where moves touch most variables."""
    store, sets, fiber = Diagrams(), Sets(budget.tick), budget.fiber
    by_top = sets.moves_by_top(rules.rules, rules.sizes, order, backward=backward)
    if flat:
        lifted: list[int] = []
        for variable, moves in zip(order, by_top, strict=True):
            lifted = [sets.keeping(rules.sizes[variable], move) for move in lifted] + moves
        by_top = [*[[]] * (len(order) - 1), [sets.union(lifted)]]
    saturation = Saturation(store, sets, [rules.sizes[variable] for variable in order], by_top)

    def tick() -> None:
        expected = _expected_work(store.work, saturation.milestones, len(order))
        if store.work > _FREE_WORK and expected > most:
            raise EngineDeclined("its diagrams grow too fast")
        budget.forecast(fiber.seconds_so_far * max(expected / store.work - 1, 0))
        budget.tick(min(60 * store.work, 1 << 28))  # dicts double

    store.tick = tick
    root = saturation.distances(sets.states(seeds, rules.sizes, order))
    store.tick = budget.tick
    return DistanceFunction(store, root, order, rules.sizes)


def _expected_work(work: int, milestones: list[int], levels: int) -> float:
    """The operations in all, if they go on growing from level to level as they have."""
    if len(milestones) < 3:
        return inf
    growth = ((milestones[-1] + 1) / (milestones[-3] + 1)) ** 0.5
    due = (milestones[-1] + 1) * growth  # by the end of the level in hand
    overrun = max(work / due, 1)  # by which that has already been passed
    if growth * overrun <= _STEADY:
        return 1.25 * work * (levels / len(milestones)) ** 2
    later_levels = max(levels - len(milestones) - 1, 0)
    return exp(min(log(1.25 * due * overrun**2) + later_levels * log(growth * overrun**0.5), 500))


def find_distances(
    rules: RuleSet,
    seeds: Sequence[Guard],
    budget: Budget,
    *,
    backward: bool,
    max_operations: float = inf,
    order: list[int] | None = None,
) -> DistanceFunction:
    """Distances from the seeds or, `backward`, to them. Declines once it expects more than `max_operations`.

    The variable orders take turns, and the one that expects to finish first has most of them.
    """
    orders = [order] if order else variable_orders(rules)
    ways = [*((order, False) for order in orders), (orders[0], True)]
    fibers = [Fiber(partial(_saturate, rules, seeds, budget, backward, max_operations, *way), budget) for way in ways]

    def forecast(fiber: Fiber) -> float:
        return inf if fiber.forecast is None else fiber.forecast

    with deep_recursion(len(rules.sizes)), ExitStack() as stack:
        for fiber in fibers:
            stack.callback(fiber.close)
        while True:
            best = min(fibers, key=forecast)
            fiber = min(fibers, key=lambda one: one.claim(1 if one is best else LEAST_SHARE / 2, _FIRST_LOOK))
            try:
                fiber.take_turn()
            except (EngineDeclined, LimitReached) as failure:
                fibers.remove(fiber)
                if not fibers or getattr(failure, "limit", None) == "seconds":
                    raise
                continue
            if fiber.finished:
                return fiber.result  # type: ignore[no-any-return]
            budget.forecast(min(map(forecast, fibers)))
            budget.tick()
