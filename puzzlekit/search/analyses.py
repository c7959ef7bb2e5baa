"""The analyses of a puzzle's rules that several methods share. A job works each out once."""

from typing import TYPE_CHECKING

from puzzlekit.model.puzzle import State
from puzzlekit.rules.problem import Problem, route_problem
from puzzlekit.search.job import Job, kept_by_job

if TYPE_CHECKING:
    from puzzlekit.rules.pieces.model import Pieces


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
