"""What the quick searches on rules share."""

from collections.abc import Iterable
from math import ceil, inf

from puzzlekit.rules.problem import Problem
from puzzlekit.rules.rule_set import Code
from puzzlekit.search.analyses import problem_for
from puzzlekit.search.job import Job, kept_by_job
from puzzlekit.search.method import Attempt
from puzzlekit.search.native.packed.transitions import RuleTransitions
from puzzlekit.search.native.runtime import kernel_cache
from puzzlekit.support.arrays import Array, aligned
from puzzlekit.support.errors import EngineDeclined

BEST_FIRST_KERNELS = "quick", "sparse", "heuristic"  # the families for the searches that store their states
QUOTA = 1 << 16  # the work of one call of a kernel, which is some milliseconds
_DEAREST = 1 << 16  # the rounded cost of the rule that costs most, unless the costs are smaller whole numbers


def open_problem(attempt: Attempt, *families: str) -> Problem:
    """Return the problem, once these families of kernels are loaded. Raises EngineDeclined if it does not suit."""
    problem = problem_for(attempt.job, attempt.question.start)
    if obstacle := problem.obstacle_to_shortcuts:
        raise EngineDeclined(obstacle)
    if not problem.rules.goals or not problem.rules.rules:
        raise EngineDeclined("it has no moves, or no goal that they could make")
    kernel_cache.load(attempt.budget, *families)
    return problem


@kept_by_job
def transitions_for(job: Job, problem: Problem) -> RuleTransitions:
    return RuleTransitions(problem.rules, problem.rules.goals or (), job.budget)


def rounded_costs(problem: Problem) -> Array:
    """Positive whole numbers that are roughly in proportion to the rules' costs. They only guide a search."""
    rules = problem.rules
    dearest = max(rule.cost for rule in rules.rules)
    scale = min(rules.cost_scale, _DEAREST / dearest if dearest else inf)
    return aligned([max(ceil(rule.cost * scale), 1) for rule in rules.rules], "int64")


def offer(attempt: Attempt, problem: Problem, codes: Iterable[Code]) -> None:
    attempt.offer([problem.rules.decode(code) for code in codes])
