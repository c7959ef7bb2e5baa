"""Breadth-first search from both ends."""

from collections.abc import Iterator
from contextlib import suppress
from random import Random
from typing import Any

from puzzlekit.engines.answers import Route
from puzzlekit.engines.hints.predecessors import SEARCHED_STEPS, InverseProbe, confirm_steps
from puzzlekit.engines.method import Attempt
from puzzlekit.engines.structure.problem import Problem
from puzzlekit.model.breadth_first import RESIZE_BYTES, BreadthFirst, path_to
from puzzlekit.model.errors import EngineDeclined
from puzzlekit.model.soundness import explained, vetted_predecessors

_LEAST_PROBED = 10_000  # states of each side, if it has so many and the steps suffice


def route(attempt: Attempt, *, trusting: bool = False) -> Route | None:
    """Over the reversed rules, which need no trust, unless it is `trusting`; or else by the puzzle's `predecessors`."""
    task, start = attempt.task, attempt.question.start
    obstacle: str | None = "it needs a goal and predecessors(state), or rules that trace"
    if not trusting:
        with suppress(EngineDeclined):
            rules = attempt.job.rules()
            obstacle = (problem := Problem(rules, rules.encode(start), attempt.budget.tick)).obstacle_to_reversing
    if not obstacle and (backward := problem.rules.reversed):
        forward = BreadthFirst([problem.start], lambda code: enumerate(problem.rules.successors(code)))
        codes = _meet(attempt, forward, BreadthFirst(problem.goals or (), lambda c: enumerate(backward.successors(c))))
        return Route.through(task, list(map(rules.decode, codes))) if codes else None
    if not task.overrides("predecessors") or task.overrides("is_goal"):
        raise EngineDeclined(obstacle)

    def onward(state: Any) -> Iterator[tuple[Any, Any]]:
        with explained(task.puzzle, state):
            yield from ((move, task.hashable(after)) for move, after in task.puzzle.successors(state))

    attempt.rests_on = ("predecessors",)
    probe = InverseProbe(attempt.job)
    probe.begin(start)
    from_start = BreadthFirst([start], onward)
    from_goal = BreadthFirst([task.goal], lambda state: enumerate(vetted_predecessors(task.puzzle, state)))
    states = _meet(attempt, from_start, from_goal)
    confirm_steps(task, states or ())
    route = attempt.job.solution_through(states)
    for side, is_backward in (from_start, False), (from_goal, True):
        met = list(side.parents)
        sample = Random(0).sample(met, min(len(met), _LEAST_PROBED + len(met) // 8))
        probe.check_all(sample, backward=is_backward, steps=SEARCHED_STEPS + len(met))
        probe.walk_from(side.layer or met, backward=is_backward)
    attempt.explanation += probe.conclude(attempt.question, states)
    return route


def _meet(attempt: Attempt, forward: BreadthFirst, backward: BreadthFirst) -> list[Any] | None:
    """Layers are finished whole, one side at a time, so the first state that both know lies on a shortest solution."""
    statistics, budget = attempt.statistics, attempt.budget
    if forward.layer[0] in backward.parents:
        return forward.layer
    statistics.bound = 1
    while statistics.bound < attempt.question.known:
        side, other = (backward, forward) if len(backward.layer) < len(forward.layer) else (forward, backward)
        statistics.expanded += len(side.layer)
        for state in side.deepen():
            statistics.states = budget.states = len(side.parents) + len(other.parents)
            budget.tick(statistics.states * RESIZE_BYTES)
            if state in other.parents:
                return path_to(state, forward.parents) + path_to(state, backward.parents)[-2::-1]
        if not side.layer:
            statistics.states, statistics.backward = len(side.parents), side is backward
            break
        statistics.bound = budget.depth = forward.depth + backward.depth + 1
    return None
