"""Gives an algorithm the space that its attempt is to run on."""

from collections.abc import Callable
from typing import Any

from puzzlekit.rules.abstractions import suits_large_databases
from puzzlekit.search.analyses import problem_for
from puzzlekit.search.method import Attempt
from puzzlekit.search.native.spaces.space import Answer, Needs, Space


def _suits_reduction(attempt: Attempt, needs: Needs) -> bool:
    """Whether the attempt is a search in memory for a cheapest route, and a few large databases would not do better."""
    if attempt.question.kind != "route" or attempt.question.disk or not needs.costs:
        return False
    if needs.starts_small or not needs.estimates:
        return True
    return not suits_large_databases(problem_for(attempt.job, attempt.question.start))


def in_space(attempt: Attempt, needs: Needs, work: Callable[[Space], Answer], saved_layout: Any = None) -> Answer:
    """Call `work` with a space that meets the needs. Raises EngineDeclined if there can be none.

    `work` may be called again with a new space: compiled code starts over when a state outgrows its layout.
    `saved_layout` is for resuming a search over compiled code on disk.
    """
    # Each kind of space is slow to import, and most calls need only one.
    if attempt.source == "rules" and _suits_reduction(attempt, needs):
        from puzzlekit.search.native.spaces.reduced import ReducedSpace

        return work(ReducedSpace(attempt, needs))
    if attempt.source == "rules":
        from puzzlekit.search.native.spaces.rules import RuleSpace

        return work(RuleSpace(attempt, needs))
    from puzzlekit.search.native.spaces.code import in_code_space

    return in_code_space(attempt, needs, work, saved_layout)
