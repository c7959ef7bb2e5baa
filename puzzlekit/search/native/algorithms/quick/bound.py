"""A lower bound that is ready at once, from each piece's distance to its goal. It finds no solution."""

from math import ceil

from puzzlekit.model.costs import below_float_error, bound_from, units
from puzzlekit.search.method import Attempt
from puzzlekit.search.native.algorithms.quick.common import open_problem
from puzzlekit.search.native.algorithms.quick.fact_flow import FactFlow
from puzzlekit.support.errors import EngineDeclined

_MOST_GOALS = 64


def solution(attempt: Attempt) -> None:
    problem = open_problem(attempt)
    rules = problem.rules
    goals = rules.goals or ()
    if len(goals) > _MOST_GOALS:
        raise EngineDeclined("it has too many goals")
    flow = FactFlow(rules, problem.start, attempt.budget.tick)
    bound = min(flow.lower_bound(problem.start, goal) for goal in goals)
    attempt.statistics.bound = ceil(bound) if rules.cost_type is int else bound_from(units(below_float_error(bound)))
