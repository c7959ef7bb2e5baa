"""Finds a route by IDA* on pieces."""

from fractions import Fraction
from math import inf

from puzzlekit.model.costs import cheaper, same_cost, units
from puzzlekit.rules.pieces.model import Pieces
from puzzlekit.rules.problem import Problem
from puzzlekit.search.analyses import pieces_for, problem_for
from puzzlekit.search.method import ALL_SEARCHED_OR_DEAD, Attempt
from puzzlekit.search.native.algorithms.piece_idastar.cost_iterations import CostIdaStar
from puzzlekit.search.native.algorithms.piece_idastar.iterations import PieceIdaStar
from puzzlekit.search.native.stores.paths import FoundSolution, route_of
from puzzlekit.search.route import Route
from puzzlekit.support.errors import EngineDeclined


def route(attempt: Attempt) -> Route | None:
    job, start, known = attempt.job, attempt.question.start, attempt.question.known
    problem = problem_for(job, start)
    if (pieces := pieces_for(job, start)) is None:
        raise EngineDeclined(problem.obstacle_to_shortcuts or _why_no_pieces(problem))
    attempt.argument = ALL_SEARCHED_OR_DEAD
    if pieces.is_goal(pieces.start, pieces.start_blank_set):
        moves: list[int] | None = []
    elif pieces.goals:
        search = (CostIdaStar if pieces.has_costs else PieceIdaStar)(attempt, pieces)
        try:
            moves = search.run(_limit(problem, pieces, known))
        finally:
            attempt.explanation += *problem.explanation, *search.explanation()
    else:
        return None
    if moves is None:
        return None
    codes = [problem.start]
    for move in moves:
        codes.append(pieces.moves[move].fire(codes[-1]))
    if not attempt.task.has_costs:
        return route_of(attempt, problem, FoundSolution(len(moves), codes.copy))
    found = Route.through(attempt.task, list(map(problem.rules.decode, codes)))
    return found if cheaper(found.distance, known) and not same_cost(found.distance, known) else None


def _limit(problem: Problem, pieces: Pieces, known: float) -> Fraction:
    """Returns a cost that the search need not reach. A cheapest solution has fewer moves than there are states."""
    limit = problem.size * max([*pieces.costs, pieces.unit])
    return Fraction(limit if known == inf else min(limit, Fraction(units(known), units(1))))


def _why_no_pieces(problem: Problem) -> str:
    reason = "its moves do not simply slide or turn pieces"
    if problem.rules.has_costs:
        reason += ", or its costs depend on tiles other than the one that slides, or on too much of the state"
    return reason
