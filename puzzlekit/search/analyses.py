"""The analyses of a puzzle's rules that several methods share. A job works each out once."""

from math import inf
from typing import TYPE_CHECKING

from puzzlekit.model.puzzle import State
from puzzlekit.rules.problem import Problem, route_problem
from puzzlekit.rules.rule_set import RuleSet, count_codes
from puzzlekit.search.job import Job, kept_by_job

if TYPE_CHECKING:
    from puzzlekit.rules.pieces.model import Pieces


_MOST_TABLE_GOALS = 1_000_000


def goal_count(rules: RuleSet) -> float:
    """An upper bound on the number of goals, reachable or not. It is infinite if the rules do not tell."""
    return inf if rules.goals is None else sum(count_codes(guard, rules.sizes) for guard in rules.goals)


def obstacle_to_backward_table(rules: RuleSet) -> str | None:
    """Why no search back from all the goals can make a table of distances; or None."""
    if goal_count(rules) > _MOST_TABLE_GOALS:
        return "it searches back from the goals, and cannot list them"
    return "it searches back from the goals, and cannot reverse the rules" if rules.reversed is None else None


@kept_by_job
def problem_for(job: Job, start: State) -> Problem:
    """The problem of finding a route from this start."""
    return route_problem(job.rules(), start, job.budget.tick)


@kept_by_job
def pieces_for(job: Job, start: State) -> "Pieces | None":
    """The pieces for a search from this start to a goal, or None if no search on pieces can be used."""
    from puzzlekit.rules.pieces.detection import pieces_of  # slow to import

    problem = problem_for(job, start)
    return None if problem.obstacle_to_shortcuts else pieces_of(problem)
