"""Reaches a goal's conditions one after another, each by a greedy search that must end with the earlier ones met again.

Each search is short, even where the estimate for the whole goal is too weak to lead anywhere. The conditions on the
variables that change least often come first. A condition that is not reached in time is taken earlier, and
the searches begin again with more time.
"""

from puzzlekit.rules.problem import Problem
from puzzlekit.rules.rule_set import Code, Guard
from puzzlekit.search.method import Attempt
from puzzlekit.search.native.algorithms.quick.common import BEST_FIRST_KERNELS, offer, open_problem
from puzzlekit.search.native.algorithms.quick.greedy import GreedySearch
from puzzlekit.search.native.algorithms.quick.relaxation import relaxed_rules_for

_FIRST_EXPANSIONS = 1000  # for one condition
_GROWTH = 1.5


def solution(attempt: Attempt) -> None:
    problem = open_problem(attempt, *BEST_FIRST_KERNELS)
    goals = problem.rules.goals or ()
    nearest = min(range(len(goals)), key=lambda number: len(_unmet(goals[number], problem.start)))
    nodes = relaxed_rules_for(attempt.job, problem).subgoals[nearest]
    order = sorted(nodes, key=lambda variable: (problem.rules.activity[variable], variable))
    search = GreedySearch(attempt, problem)
    most_expanded: float = _FIRST_EXPANSIONS
    while True:
        expanded_before = attempt.statistics.expanded
        path, reached = _reach_in_order(search, problem, [nodes[variable] for variable in order], most_expanded)
        if reached == len(order):
            offer(attempt, problem, path)
            return
        if not reached and attempt.statistics.expanded - expanded_before < most_expanded:  # no state meets it
            return
        order.insert(reached // 2, order.pop(reached))
        most_expanded *= _GROWTH


def _unmet(goal: Guard, code: Code) -> list[int]:
    return [variable for variable, mask in goal.items() if not mask >> code[variable] & 1]


def _reach_in_order(
    search: GreedySearch, problem: Problem, targets: list[int], most_expanded: float
) -> tuple[list[Code], int]:
    """Return a path from the start, and how many of the targets its last state is known to meet."""
    path = [problem.start]
    for reached in range(len(targets)):
        part = search.run(path[-1], targets[: reached + 1], counts_moves=True, most_expanded=most_expanded)
        if part is None:
            return path, reached
        path += part[1:]
    return path, len(targets)
