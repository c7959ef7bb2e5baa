"""A problem's pieces, if it has any."""

from puzzlekit.engines.job import Job
from puzzlekit.engines.structure.pieces.model import Pieces
from puzzlekit.engines.structure.pieces.sliding import sliding_pieces
from puzzlekit.engines.structure.pieces.turning import turning_pieces
from puzzlekit.engines.structure.problem import Problem, problem_for
from puzzlekit.model.puzzle import State

_MOST_GOALS = 1000  # guards, each of which is tried on every state that might be a goal


def pieces_of(problem: Problem) -> Pieces | None:
    if problem.rules.faults or len(problem.rules.goals or ()) > _MOST_GOALS:
        return None
    return turning_pieces(problem) or (problem.tokens and sliding_pieces(problem, problem.tokens))


def pieces_for(job: Job, start: State) -> Pieces | None:
    """For a search for a goal."""
    problem = problem_for(job, start)
    return None if problem.obstacle_to_shortcuts else job.kept("pieces", start, lambda: pieces_of(problem))
