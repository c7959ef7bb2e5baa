"""Finds the pieces of a problem, if its moves simply slide or turn pieces."""

from puzzlekit.rules.pieces.model import Pieces
from puzzlekit.rules.pieces.sliding import sliding_pieces
from puzzlekit.rules.pieces.turning import turning_pieces
from puzzlekit.rules.problem import Problem

_MOST_GOALS = 1000  # goal guards; the search tries each of them on every node at the bound


def pieces_of(problem: Problem) -> Pieces | None:
    if problem.rules.faults or len(problem.rules.goals or ()) > _MOST_GOALS:
        return None
    if pieces := turning_pieces(problem, rejoins=problem.rules.has_costs):
        return pieces
    return sliding_pieces(problem, problem.tokens) if problem.tokens else None
