"""Gets the rules of a `FinitePuzzle`, by tracing `apply` once for each move, and then `is_goal`."""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from puzzlekit.frontends import decoding
from puzzlekit.frontends.tracer.path import Diverged, TracePath, Unknown
from puzzlekit.frontends.tracer.tracer import FAULT, Tracer, TracerFactory
from puzzlekit.model.finite_task import FiniteTask
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.validation import nondeterminism_error
from puzzlekit.rules.rule_set import Code, Effect, Guard, Rule, RuleSet, constant, mask_of, merged
from puzzlekit.support.errors import Untraceable
from puzzlekit.support.text import brief

MOST_VALUES = 4096
MOST_VARIABLES = 2000
_RERUNS = 50  # of a move on one state, to tell a move that is not deterministic from a fault of the tracer


def trace(task: FiniteTask, tick: Callable[[], None], make_tracer: TracerFactory = Tracer) -> RuleSet:
    """The puzzle's rules. Raises Untraceable, with the obstacle."""
    puzzle = task.puzzle
    domains = task.domains
    if len(domains) > MOST_VARIABLES or any(len(domain) > MOST_VALUES for domain in domains):
        raise Untraceable(f"tracing takes up to {MOST_VARIABLES} variables of up to {MOST_VALUES} values each")
    tracer = make_tracer([list(domain) for domain in domains], tick)

    def encode(state: State) -> Code:
        return tuple([domain[value][0] for domain, value in zip(domains, state, strict=True)])

    rules: list[Rule] = []
    faults: list[Guard] = []
    for move in task.moves:
        try:
            legal, faulty = _trace_move(task, tracer, move)
        except Diverged:
            raise nondeterminism_error(puzzle, "apply") from None
        rules += [rule._replace(label=move) for rule in legal]
        faults += [rule.guard for rule in faulty]

    goals: list[Guard] | None = None
    why_no_goals = "is_goal does not trace"
    if not task.overrides("is_goal"):
        goals = [{variable: _equal_to(value, tracer.domains[variable]) for variable, value in enumerate(task.goal)}]
    else:
        try:
            goals, raising = tracer.where_true(puzzle.is_goal, lambda path, state: [path.hold(tuple(state))])
            faults += raising
        except Untraceable as obstacle:
            why_no_goals += f" ({obstacle})"
        except Diverged:
            why_no_goals += " (it ran differently when it was traced)"
    distinct_faults = list({frozenset(guard.items()): guard for guard in faults}.values())
    decode_rows = partial(decoding.tuples, tracer.domains)
    return RuleSet(
        tracer.sizes, rules, goals, distinct_faults, encode, tracer.decode, tracer.label, decode_rows, why_no_goals
    )


def _equal_to(goal: Any, domain: Sequence[Any]) -> int:
    """The mask of the domain's values that equal `goal`. There is only one, unless a class has a loose `__eq__`."""
    return mask_of(index for index, value in enumerate(domain) if goal is value or goal == value)


def _trace_move(task: FiniteTask, tracer: Tracer, move: Move) -> tuple[list[Rule], list[Rule]]:
    """A move's rules, and the guards under which it raises or breaks the contract of `apply`."""
    puzzle = task.puzzle

    def effects_of(path: TracePath, changes: Any) -> tuple[Effect, ...] | None:
        if id(changes) not in path.held:
            changes = path.real(changes)
        if changes is None:
            return None
        if not isinstance(changes, Mapping):
            raise TypeError
        effects = {}
        for key, value in changes.items():
            target = operator.index(key)
            if target < 0:
                raise IndexError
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

    def run_in_python(state: State) -> Any:
        try:
            changes = puzzle.apply(state, move)
            return None if changes is None else task.changed(state, move, changes)
        except Exception:
            return FAULT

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
    return merged(legal, tracer.sizes), merged(faulty, tracer.sizes)
