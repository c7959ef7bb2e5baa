"""Gets the rules of a `FinitePuzzle`, by tracing `apply` for each move, `cost` for each rule, and then `is_goal`."""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from math import inf
from typing import Any, Protocol, TypeVar

from puzzlekit.frontends import decoding
from puzzlekit.frontends.pricing import CostCase, ExactCosts, Pricer
from puzzlekit.frontends.tracer.path import Diverged, TracePath, Unknown
from puzzlekit.frontends.tracer.tracer import FAULT, SlowCall, Tracer, TracerFactory, truth_in_python
from puzzlekit.model.finite_task import FiniteTask
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.validation import nondeterminism_error
from puzzlekit.rules.rule_set import Code, Cost, Effect, Guard, Rule, RuleSet, constant, holds, mask_of, merged
from puzzlekit.support.errors import Untraceable
from puzzlekit.support.text import brief

Result = TypeVar("Result")

MOST_VALUES = 4096
MOST_VARIABLES = 2000
_MANY_STEPS = 200_000  # for one call, from which the joining tracer is likely to be quicker
# Once the whole puzzle has taken many steps, starting that tracer costs little, so it gets the middling calls too.
_LONG_TRACE, _MANY_STEPS_IN_LONG_TRACE = 600_000, 20_000
_GUARDS_COMPARED = 20  # of those that the joining tracer gives for one call
_RERUNS = 50  # of a move on one state, to tell a move that is not deterministic from a fault of the tracer


class Joined(Protocol):
    """A slower tracer that needs far fewer paths. Its methods raise Untraceable."""

    def move(self, move: Move) -> tuple[list[Rule], list[Guard]]: ...
    def costs(self, guard: Guard, move: Move, exact: ExactCosts) -> list[CostCase]: ...
    def goals(self) -> tuple[list[Guard], list[Guard]]: ...


class _TwoTracers:
    """Takes the paths one by one. Once a call is slow, the joining tracer takes over, until its first failure."""

    def __init__(self, tracer: Tracer, make_joined: Callable[[], Joined] | None) -> None:
        self._tracer = tracer
        self._make_joined = make_joined
        self._joined: Joined | None = None

    def result(self, by_paths: Callable[[], Result], by_joining: Callable[[Joined], Result]) -> Result:
        if self._make_joined and not self._joined:
            is_long = self._tracer.steps > _LONG_TRACE
            self._tracer.most_call_steps = _MANY_STEPS_IN_LONG_TRACE if is_long else _MANY_STEPS
            with suppress(SlowCall):
                return by_paths()
        if self._make_joined:
            with suppress(Untraceable):
                self._joined = self._joined or self._make_joined()
                return by_joining(self._joined)
        self._make_joined = None
        self._tracer.most_call_steps = inf
        return by_paths()


def trace(
    task: FiniteTask,
    tick: Callable[[], None],
    make_tracer: TracerFactory = Tracer,
    make_joined: Callable[[], Joined] | None = None,
) -> RuleSet:
    """The puzzle's rules. Raises Untraceable, with the obstacle."""
    puzzle = task.puzzle
    domains = task.domains
    if len(domains) > MOST_VARIABLES or any(len(domain) > MOST_VALUES for domain in domains):
        raise Untraceable(f"tracing takes up to {MOST_VARIABLES} variables of up to {MOST_VALUES} values each")
    tracer = make_tracer([list(domain) for domain in domains], tick)
    tracers = _TwoTracers(tracer, make_joined)
    rules: list[Rule] = []
    faults: list[Guard] = []
    for move in task.moves:
        try:
            legal, faulty = tracers.result(
                partial(_trace_move, task, tracer, move), partial(_joined_move, task, tracer, move)
            )
        except Diverged:
            raise nondeterminism_error(puzzle, "apply") from None
        rules += [rule._replace(label=move) for rule in legal]
        faults += faulty

    cost_type: type = int
    if task.has_costs:
        pricer = _pricer(task, tracer, tracers, tick)
        rules = [part for rule in rules for part in pricer.priced(rule, [(rule.guard, rule.label)])]
        faults += pricer.faults
        cost_type = pricer.costs.type_of_totals()

    goals: list[Guard] | None = None
    why_no_goals = "is_goal does not trace"
    if not task.overrides("is_goal"):
        goals = [{variable: _equal_to(value, tracer.domains[variable]) for variable, value in enumerate(task.goal)}]
    else:
        try:
            goals, raising = tracers.result(
                partial(tracer.where_true, puzzle.is_goal, lambda path, state: [path.hold(tuple(state))]),
                partial(_joined_goals, task, tracer),
            )
            faults += raising
        except Untraceable as obstacle:
            why_no_goals += f" ({obstacle})"
        except Diverged:
            why_no_goals += " (it ran differently when it was traced)"
    distinct_faults = list({frozenset(guard.items()): guard for guard in faults}.values())
    decode_rows = partial(decoding.tuples, tracer.domains)
    return RuleSet(
        tracer.sizes,
        rules,
        goals,
        distinct_faults,
        task.code_of,
        tracer.decode,
        tracer.label,
        decode_rows,
        why_no_goals,
        cost_type=cost_type,
    )


def _pricer(task: FiniteTask, tracer: Tracer, tracers: _TwoTracers, tick: Callable[[], None]) -> Pricer:
    def trace_cost(guard: Guard, move: Move, exact: ExactCosts) -> list[CostCase]:
        return tracers.result(
            partial(_trace_cost, task, tracer, guard, move, exact), lambda joined: joined.costs(guard, move, exact)
        )

    def samples(guard: Guard, move: Move) -> Iterator[State]:
        tick()
        for code in tracer.samples(guard):
            state = tracer.decode(code)
            _run_in_python(task, move, state)  # as a search does first, in case `apply` leaves something for `cost`
            yield state

    return Pricer(task, tracer.sizes, trace_cost, samples)


def _trace_cost(task: FiniteTask, tracer: Tracer, guard: Guard, move: Move, exact: ExactCosts) -> list[CostCase]:
    def arguments(path: TracePath, state: list[Unknown]) -> list[Any]:
        path.guard.update(guard)
        return [path.hold(tuple(state)), move]

    def cost_of(path: TracePath, cost: Any) -> Cost:
        return exact.of(path.real(cost))

    try:
        branches = list(tracer.branches(task.puzzle.cost, arguments, cost_of))
    except Diverged:
        raise nondeterminism_error(task.puzzle, "cost") from None
    return [CostCase(narrowed, None if cost is FAULT else cost) for narrowed, cost in branches]


def _equal_to(goal: Any, domain: Sequence[Any]) -> int:
    """The mask of the domain's values that equal `goal`. There is only one, unless a class has a loose `__eq__`."""
    return mask_of(index for index, value in enumerate(domain) if goal is value or goal == value)


def assignments_in(path: TracePath, changes: Any) -> Iterator[tuple[int, Any]] | None:
    """The variables and traced values in a result of `apply`, or None if the move is illegal.

    It raises, perhaps lazily, where the result breaks the contract of `apply`.
    """
    if id(changes) not in path.held:
        changes = path.real(changes)
    if changes is None:
        return None
    if not isinstance(changes, Mapping):
        raise TypeError
    return ((_variable_named_by(key), value) for key, value in changes.items())


def _variable_named_by(key: Any) -> int:
    variable = operator.index(key)
    if variable < 0:
        raise IndexError
    return variable


def _trace_move(task: FiniteTask, tracer: Tracer, move: Move) -> tuple[list[Rule], list[Guard]]:
    """A move's rules, and the guards under which it raises or breaks the contract of `apply`."""
    puzzle = task.puzzle

    def effects_of(path: TracePath, changes: Any) -> tuple[Effect, ...] | None:
        assignments = assignments_in(path, changes)
        if assignments is None:
            return None
        effects = {}
        for target, value in assignments:
            domain = task.domains[target]
            value = path.joined(value)
            if type(value) is Unknown:
                value = path.map(lambda option, domain=domain: domain[option][0], value)  # type: ignore[misc]
            else:
                value = domain[path.real(value)][0]
            if type(value) is Unknown:
                table = tuple(value.values.get(index, 0) for index in range(tracer.sizes[value.variable]))
                effects[target] = Effect(target, value.variable, table)
            else:
                effects[target] = constant(target, value)
        return tuple(sorted(effects.values()))

    run_in_python = partial(_run_in_python, task, move)
    legal, faulty = [], []
    for guard, effects in tracer.branches(
        puzzle.apply, lambda path, state: [path.hold(tuple(state)), move], effects_of
    ):
        if effects is FAULT:
            faulty.append(Rule(guard, ()))
        elif effects is not None:
            legal.append(Rule(guard, effects))
        for code in tracer.samples(guard):
            state = tracer.decode(code)
            is_legal = effects is not None and effects is not FAULT
            expected = tracer.decode(legal[-1].fire(code)) if is_legal else effects
            actual = run_in_python(state)
            if actual != expected:
                if any(run_in_python(state) != actual for _ in range(_RERUNS)):
                    raise nondeterminism_error(puzzle, "apply", state)
                raise Untraceable(f"the move {brief(move)} ran differently in {brief(state)} when it was traced")
    return merged(legal, tracer.sizes), [rule.guard for rule in merged(faulty, tracer.sizes)]


def _run_in_python(task: FiniteTask, move: Move, state: State) -> Any:
    try:
        changes = task.puzzle.apply(state, move)
        return None if changes is None else task.changed(state, move, changes)
    except Exception:
        return FAULT


def _codes_to_compare(tracer: Tracer, guards: Sequence[Guard]) -> list[Code]:
    chosen = guards[:: 1 + len(guards) // _GUARDS_COMPARED]
    return [code for guard in [*chosen, {}, {}] for code in tracer.samples(guard)]


def _joined_move(task: FiniteTask, tracer: Tracer, move: Move, joined: Joined) -> tuple[list[Rule], list[Guard]]:
    legal, faulty = joined.move(move)
    for code in _codes_to_compare(tracer, [*(rule.guard for rule in legal), *faulty]):
        expected: Any = next((tracer.decode(rule.fire(code)) for rule in legal if holds(rule.guard, code)), None)
        if any(holds(guard, code) for guard in faulty):
            expected = FAULT
        if _run_in_python(task, move, tracer.decode(code)) != expected:
            raise Untraceable("it ran differently when it was traced")
    return legal, faulty


def _joined_goals(task: FiniteTask, tracer: Tracer, joined: Joined) -> tuple[list[Guard], list[Guard]]:
    goals, raising = joined.goals()
    for code in _codes_to_compare(tracer, [*goals, *raising]):
        expected = FAULT if any(holds(guard, code) for guard in raising) else any(holds(goal, code) for goal in goals)
        if truth_in_python(task.puzzle.is_goal, tracer.decode(code)) is not expected:
            raise Untraceable("it ran differently when it was traced")
    return goals, raising
