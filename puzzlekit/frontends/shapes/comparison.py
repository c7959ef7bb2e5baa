"""Compares traced rules with the puzzle's own code on some states, as a defence against a fault in the tracer."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from random import Random
from typing import TypeVar

from puzzlekit.frontends.joining.interpreter import MOST_LINES
from puzzlekit.frontends.pricing import exact_cost, moves_from
from puzzlekit.frontends.shapes.layout import Layout
from puzzlekit.frontends.shapes.sampling import steps_of
from puzzlekit.model.puzzle import State
from puzzlekit.model.task import Task
from puzzlekit.rules.rule_set import Guard, RuleSet, holds
from puzzlekit.support.errors import OutsideRules, Untraceable, wrong_guess_suppressed
from puzzlekit.support.line_limit import LineLimitExceeded, within_lines
from puzzlekit.support.text import brief

Result = TypeVar("Result")

_SAMPLED_STATES = 20
_GUARDS = 60  # of the rules, of the goals and of the faults, on each of which one state is compared


def run_on_guess(work: Callable[[], Result]) -> Result | None:
    """Run the puzzle's code on a state that its author may never have expected. Returns None if the code raises."""
    with wrong_guess_suppressed(), suppress(SystemExit):
        try:
            return within_lines(MOST_LINES, work)[0]
        except LineLimitExceeded:
            raise Untraceable("its code does not end on some state") from None
    return None


def compare_with_python(
    task: Task, rules: RuleSet, layout: Layout, reachable: Sequence[State], tick: Callable[[], None]
) -> None:
    """Raises Untraceable if the rules and the code differ in some state."""
    random = Random(0)

    def states_within(guards: Sequence[Guard]) -> Iterator[State]:
        for guard in random.sample(guards, min(len(guards), _GUARDS)):
            yield layout.random_state(random, guard)

    guards = [[rule.guard for rule in rules.rules], rules.goals or (), rules.faults, [{}] * _SAMPLED_STATES]
    guessed = (state for some in guards for state in states_within(some))
    for state in *reachable[:: 1 + len(reachable) // _SAMPLED_STATES], *guessed:
        tick()
        with suppress(OutsideRules):
            if not _agree(task, rules, state):
                raise Untraceable(f"it ran differently in {brief(state)} when it was traced")


def _agree(task: Task, rules: RuleSet, state: State) -> bool:
    code = rules.encode(state)
    steps = run_on_guess(partial(steps_of, task, state))
    is_goal = False if rules.goals is None else run_on_guess(lambda: bool(task.is_goal(state)))
    is_fault = any(holds(guard, code) for guard in rules.faults)
    if steps is None or is_goal is None or is_fault:
        return is_fault and (steps is None or is_goal is None)
    if is_goal != rules.is_goal(code):
        return False
    try:
        return {(rules.encode(after), exact_cost(cost)) for _, after, cost in steps} == moves_from(rules, code)
    except OutsideRules:
        return False
