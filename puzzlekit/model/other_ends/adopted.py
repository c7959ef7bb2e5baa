"""Gives an adopted puzzle another start or goal. Its moves stay those of the functions or the problem that it wraps."""

from collections.abc import Mapping
from typing import Any

from puzzlekit.model.adopted.problems import RULES
from puzzlekit.model.adopted.puzzle import Adopted, changed
from puzzlekit.model.other_ends.dependencies import Dependencies
from puzzlekit.model.other_ends.variants import ENDS_GIVEN, ends_given
from puzzlekit.model.puzzle import State
from puzzlekit.support.errors import UsageError

_ATTRIBUTES = {"start": {"initial", "initial_state"}, "goal": {"goal"}}  # in which a problem keeps its ends


def adopted_with_ends(puzzle: Adopted, ends: Mapping[str, State]) -> Adopted:
    """A new start replaces all the starts. A new goal replaces the goal test, and the heuristic that led to it."""
    if puzzle.adoption.problem is not None:
        _refuse_stale(puzzle.adoption.problem, ends)
    other_starts = () if "start" in ends else puzzle.adoption.other_starts
    without = ("is_goal", "heuristic") if "goal" in ends else ()
    members = {**ends, ENDS_GIVEN: (*ends_given(puzzle), *ends)}
    return changed(puzzle, members, without=without, other_starts=other_starts)


def _refuse_stale(problem: Any, ends: Mapping[str, State]) -> None:
    """The problem itself keeps its old ends, so the methods that stay in use must not depend on them."""
    dependencies = Dependencies(problem)
    read = dependencies.read_by(RULES if "goal" in ends else (*RULES, "goal_test", "is_goal"))
    for end in ends:
        if stale := read & (_ATTRIBUTES[end] | dependencies.computed_from(_ATTRIBUTES[end])):
            name = type(problem).__name__
            raise UsageError(
                f"The rules of {name} read {min(stale)!r}, which would be stale with another {end}. "
                f"Make a new {name} with that {end}."
            )
