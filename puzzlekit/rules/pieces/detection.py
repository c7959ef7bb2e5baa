"""Finds the pieces of a problem, if its moves simply slide or turn pieces."""

from puzzlekit.rules.pieces.model import Pieces
from puzzlekit.rules.pieces.sliding import sliding_pieces
from puzzlekit.rules.pieces.turning import turning_pieces
from puzzlekit.rules.problem import Problem

_MOST_GOALS = 1000  # goal guards; the search tries each of them on every node at the bound
_MOST_SLIDING_SLOTS = 40  # so that a pattern database's search has slots, an order and a distance in one word


def pieces_of(problem: Problem, *, most_sliding_slots: int = _MOST_SLIDING_SLOTS) -> Pieces | None:
    if problem.rules.faults or len(problem.rules.goals or ()) > _MOST_GOALS:
        return None
    if pieces := turning_pieces(problem, rejoins=problem.rules.has_costs):
        return pieces
    if problem.tokens and len(problem.start) <= most_sliding_slots:
        return sliding_pieces(problem, problem.tokens)
    return None
