"""Raises the puzzle's own error when a search on rules reaches a fault.

A *fault* is a state in which the puzzle's code raises an exception. Rules cannot raise, so a rule set lists guards that
match such states. Running the puzzle's code on one gives the user the error that a search in Python would have met.
"""

from typing import NoReturn

from puzzlekit.model.puzzle import Puzzle
from puzzlekit.model.task import Task
from puzzlekit.model.validation import vetted_successors
from puzzlekit.rules.rule_set import Code, RuleSet, holds
from puzzlekit.search.job import Job
from puzzlekit.support.breadth_first import BreadthFirst
from puzzlekit.support.errors import InternalError
from puzzlekit.support.text import brief


def raise_fault(puzzle: Puzzle, rules: RuleSet, code: Code) -> NoReturn:
    """Run the puzzle's code on a fault, so that it raises. If it does not, the rules are wrong: an InternalError."""
    state = rules.decode(code)
    puzzle.is_goal(state)
    vetted_successors(puzzle, state)
    list(Task.of(puzzle).steps(state))  # which checks the costs
    raise InternalError(f"The traced rules of {type(puzzle).__name__} disagree with its code in {brief(state)}.")


def confirm_goal(puzzle: Puzzle, rules: RuleSet, code: Code) -> None:
    """Raise an error unless the puzzle's own goal test accepts a state that the rules take for a goal."""
    if not puzzle.is_goal(rules.decode(code)):
        raise_fault(puzzle, rules, code)


def rule_out_faults(job: Job, rules: RuleSet, start: Code, within: float) -> None:
    """Raise the puzzle's own error if a fault is fewer than `within` moves from `start`."""
    search = BreadthFirst([start], lambda code: enumerate(rules.successors(code)))
    for code in search:
        if search.depth >= within:
            return
        job.budget.tick()
        if any(holds(guard, code) for guard in rules.faults):
            raise_fault(job.puzzle, rules, code)
