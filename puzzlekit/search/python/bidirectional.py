"""Breadth-first search from both ends, in Python."""

from collections.abc import Iterator
from random import Random
from typing import Any

from puzzlekit.model.validation import diagnosing_mistakes, vetted_predecessors
from puzzlekit.rules.problem import Problem
from puzzlekit.rules.rule_set import Code, RuleSet
from puzzlekit.search.hints.predecessors import SEARCHED_STEPS, InverseProbe, confirm_steps
from puzzlekit.search.hints.trust import trust_predecessors
from puzzlekit.search.method import Attempt
from puzzlekit.search.route import Route
from puzzlekit.support.breadth_first import RESIZE_BYTES, BreadthFirst, path_to
from puzzlekit.support.errors import EngineDeclined

_LEAST_PROBED = 10_000  # `predecessors` is checked on so many states of each side, and on an eighth of the rest


def route(attempt: Attempt) -> Route | None:
    return _over_rules(attempt) if attempt.source == "rules" else _over_predecessors(attempt)


def _over_rules(attempt: Attempt) -> Route | None:
    """The backward side follows the reversed rules, which need no trust."""
    rules = attempt.job.rules()
    problem = Problem(rules, rules.encode(attempt.question.start), attempt.budget.tick)
    if problem.obstacle_to_reversing:
        raise EngineDeclined(problem.obstacle_to_reversing)
    assert problem.rules.reversed is not None and problem.goals is not None

    def side(seeds: list[Code], moves: RuleSet) -> BreadthFirst:
        return BreadthFirst(seeds, lambda code: enumerate(moves.successors(code)))

    codes = _meet(attempt, side([problem.start], problem.rules), side(problem.goals, problem.rules.reversed))
    return Route.through(attempt.task, list(map(rules.decode, codes))) if codes else None


def _over_predecessors(attempt: Attempt) -> Route | None:
    """The backward side follows the puzzle's `predecessors`, which is a hint and so is checked."""
    task = attempt.task
    probe = trust_predecessors(attempt)

    def successors(state: Any) -> Iterator[tuple[Any, Any]]:
        with diagnosing_mistakes(task.puzzle, state):
            yield from ((move, task.hashable(after)) for move, after in task.successors(state))

    forward = BreadthFirst([attempt.question.start], successors)
    backward = BreadthFirst([task.goal], lambda state: enumerate(vetted_predecessors(task.puzzle, state)))
    states = _meet(attempt, forward, backward)
    confirm_steps(task, states or ())
    route = attempt.job.solution_through(states)
    _check_side(probe, forward, backward=False)
    _check_side(probe, backward, backward=True)
    attempt.explanation += probe.conclude(attempt.question, states)
    return route


def _check_side(probe: InverseProbe, side: BreadthFirst, *, backward: bool) -> None:
    met = list(side.parents)
    sample = Random(0).sample(met, min(len(met), _LEAST_PROBED + len(met) // 8))
    probe.check_all(sample, backward=backward, steps=SEARCHED_STEPS + len(met))
    probe.walk_from(side.layer or met, backward=backward)


def _meet(attempt: Attempt, forward: BreadthFirst, backward: BreadthFirst) -> list[Any] | None:
    """The states of a shortest solution, or None.

    Layers are finished whole, one side at a time, so the first state that both sides know lies on a shortest solution.
    """
    statistics, budget = attempt.statistics, attempt.budget

    def record_counts() -> None:
        statistics.states = budget.states = len(forward.parents) + len(backward.parents)
        statistics.expanded = forward.expanded + backward.expanded
        statistics.generated = forward.generated + backward.generated

    if forward.layer[0] in backward.parents:
        return forward.layer
    statistics.bound = 1
    while statistics.bound < attempt.question.known:
        side, opposite = (backward, forward) if len(backward.layer) < len(forward.layer) else (forward, backward)
        for state in side.deepen():
            record_counts()
            budget.tick(statistics.states * RESIZE_BYTES)
            if state in opposite.parents:
                return path_to(state, forward.parents) + path_to(state, backward.parents)[-2::-1]
        record_counts()
        if not side.layer:
            statistics.states = len(side.parents)
            statistics.backward = side is backward
            break
        statistics.bound = budget.depth = forward.depth + backward.depth + 1
    return None
