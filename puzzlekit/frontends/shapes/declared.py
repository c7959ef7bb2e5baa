"""Runs the joining tracer on a `FinitePuzzle` or `Rods`, over the variables that its class declares."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

from puzzlekit.frontends.joining.conditions import NEVER, Condition
from puzzlekit.frontends.joining.mappings import Pairs
from puzzlekit.frontends.joining.path import JoiningPath
from puzzlekit.frontends.joining.rules import TracedMove, guards_of, rules_from
from puzzlekit.frontends.joining.sequences import Items
from puzzlekit.frontends.joining.stand_in import current
from puzzlekit.frontends.joining.tracer import Allowance, JoiningTracer
from puzzlekit.frontends.pricing import MOST_ADDED_RULES, CostCase, ExactCosts, too_many_rules
from puzzlekit.frontends.purity.watch import PurityWatch
from puzzlekit.frontends.shapes.shape import Writer
from puzzlekit.frontends.shapes.stacks import SlottedStack
from puzzlekit.frontends.tracer.finite import assignments_in
from puzzlekit.frontends.tracer.path import Unknown
from puzzlekit.frontends.tracer.tracer import MOST_STEPS
from puzzlekit.model.finite_task import FiniteTask
from puzzlekit.model.puzzle import Move
from puzzlekit.model.rods.stacks import Stack
from puzzlekit.model.rods.task import RodsTask
from puzzlekit.rules.rule_set import Cost, Effect, Guard, Rule
from puzzlekit.support.errors import Untraceable

_MOST_GOAL_STEPS = 2_000_000  # for a rod puzzle, which can be searched without
_MOST_COST_STEPS = 10_000_000  # for all the rules of a rod puzzle


class JoinedFinite:
    """Traces those of a `FinitePuzzle`'s moves and goals that have too many paths. Its methods raise Untraceable."""

    def __init__(self, task: FiniteTask, tick: Callable[[], None]) -> None:
        self._task = task
        self._tick = tick
        self._indices = [{value: index for value, (index, _) in domain.items()} for domain in task.domains]
        self._unknowns = [Unknown(number, dict(enumerate(domain))) for number, domain in enumerate(task.domains)]
        watch = PurityWatch([task.puzzle.apply, task.puzzle.cost, task.puzzle.is_goal], tick)
        self._tracer = JoiningTracer(list(map(len, task.domains)), watch, Allowance(MOST_STEPS, tick), set[Hashable]())

    def _state(self) -> Any:
        return self._tracer.path.hold(tuple(self._unknowns))

    def move(self, move: Move) -> tuple[list[Rule], list[Guard]]:
        """The move's rules, and the guards under which it raises or breaks the contract of `apply`."""
        conditions = self._tracer.conditions
        outcomes, faults = self._tracer.results(self._task.puzzle.apply, lambda: [self._state(), move], self._effects)
        legal = [TracedMove(where, effects, 0) for where, effects in outcomes if effects is not None]
        return rules_from(conditions, legal, self._tick), guards_of(conditions, faults, "the states in which it raises")

    def _effects(self, changes: Any) -> list[Effect] | None:
        path = self._tracer.path
        changes = current(changes)
        if type(changes) is Pairs:
            changes = dict(pair for presence, pair in changes.view("items").entries if path.holds(presence))
        assignments = assignments_in(path, changes)
        if assignments is None:
            return None
        writer = Writer(path)
        for target, value in assignments:
            if not writer.set_if_known(target, self._indices[target], value):
                raise ValueError
        return writer.effects

    def costs(self, guard: Guard, move: Move, exact: ExactCosts) -> list[CostCase]:
        return _cost_cases(self._tracer, self._task.puzzle.cost, self._state, guard, move, exact)

    def goals(self) -> tuple[list[Guard], list[Guard]]:
        """The guards under which `is_goal` is true, and those under which it raises."""
        true, raising = self._tracer.where_true(self._task.puzzle.is_goal, lambda: [self._state()])
        guards = partial(guards_of, self._tracer.conditions, what="its goals")
        return guards(true), guards(raising)


def _cost_cases(
    tracer: JoiningTracer, cost: Any, state: Callable[[], Any], guard: Guard, move: Move, exact: ExactCosts
) -> list[CostCase]:
    """The cases of a move's cost within a guard."""
    conditions, path = tracer.conditions, tracer.path

    def arguments() -> list[Any]:
        path.choose_state([conditions.of_guard(guard)])
        return [state(), move]

    outcomes, faults = tracer.results(cost, arguments, lambda result: exact.of(path.real(result)))
    by_cost: dict[Cost | None, Condition] = {None: faults}
    for where, outcome in outcomes:
        by_cost[outcome] = conditions.either(by_cost.get(outcome, NEVER), where)
    if sum(map(conditions.guard_count, by_cost.values())) > MOST_ADDED_RULES:
        raise Untraceable(too_many_rules(cost))
    return [CostCase(part, outcome) for outcome, where in by_cost.items() for part in conditions.guards(where)]


def stacks_by_item(items: Sequence[Any], rods: int, path: JoiningPath) -> list[Any]:
    """Stand-ins for stacks, where variable i is the rod of item i, and the last item lies lowest."""
    placed = list(enumerate(items))[::-1]
    return [
        Items(path, Stack, [(path.conditions.test(variable, 1 << rod), item) for variable, item in placed])
        for rod in range(rods)
    ]


def stacks_by_slot(kinds: Sequence[Any], slots: Sequence[range], path: JoiningPath) -> list[Any]:
    """Stand-ins for stacks in these slots, whose values number the kinds from 1."""
    return [SlottedStack(path, Stack, rod, dict(enumerate(kinds, 1)), is_top_first=False) for rod in slots]


class JoinedRodCosts:
    """Traces the `cost` of a rod puzzle. It raises Untraceable."""

    def __init__(
        self, task: RodsTask, sizes: Sequence[int], stacks: Callable[[JoiningPath], list[Any]], tick: Callable[[], None]
    ) -> None:
        self._task = task
        watch = PurityWatch([task.puzzle.cost, *task.kinds], tick)
        self._tracer = JoiningTracer(sizes, watch, Allowance(_MOST_COST_STEPS, tick), set[Hashable]())
        self._stacks = stacks(self._tracer.path)

    def _state(self) -> Any:
        return self._tracer.path.hold(type(self._task.start)(self._stacks))

    def cases(self, guard: Guard, move: Move, exact: ExactCosts) -> list[CostCase]:
        return _cost_cases(self._tracer, self._task.puzzle.cost, self._state, guard, move, exact)


def rod_goals(
    task: RodsTask, sizes: Sequence[int], stacks: Callable[[JoiningPath], list[Any]], tick: Callable[[], None]
) -> list[Guard]:
    """The guards under which a rod puzzle's own `is_goal` is true. Raises Untraceable."""
    watch = PurityWatch([task.puzzle.is_goal], tick)
    tracer = JoiningTracer(sizes, watch, Allowance(_MOST_GOAL_STEPS, tick), set[Hashable]())
    stand_ins = stacks(tracer.path)
    true, raising = tracer.where_true(task.puzzle.is_goal, lambda: [tracer.path.hold(type(task.start)(stand_ins))])
    if raising:
        raise Untraceable("it raises in some states")
    return guards_of(tracer.conditions, true, "its goals")
