"""Hands a state at which a rule-based search stopped back to the puzzle's own code."""

from itertools import takewhile
from typing import NoReturn

from puzzlekit.engines.job import Job
from puzzlekit.model.breadth_first import BreadthFirst
from puzzlekit.model.errors import InternalError
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.model.rules import Code, RuleSet, holds
from puzzlekit.model.soundness import vetted_successors
from puzzlekit.model.text import brief


def raise_fault(puzzle: Puzzle, rules: RuleSet, code: Code) -> NoReturn:
    """Run the code on a state where tracing saw it fail, so that the user gets the real error."""
    state = rules.decode(code)
    puzzle.is_goal(state)
    vetted_successors(puzzle, state)
    raise InternalError(f"The traced rules of {type(puzzle).__name__} disagree with its code in {brief(state)}.")


def confirm_goal(puzzle: Puzzle, rules: RuleSet, code: Code) -> None:
    if not puzzle.is_goal(rules.decode(code)):
        raise_fault(puzzle, rules, code)


def rule_out_faults(job: Job, rules: RuleSet, start: Code, within: float) -> None:
    """Raise the puzzle's own error if its code fails fewer than so many moves from this state."""
    search = BreadthFirst([start], lambda code: enumerate(rules.successors(code)))
    for code in takewhile(lambda _: search.depth < within, search):
        job.budget.tick()
        if any(holds(guard, code) for guard in rules.faults):
            raise_fault(job.puzzle, rules, code)
