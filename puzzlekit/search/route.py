"""A route: the answer to a search for a shortest solution."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce

import attrs

from puzzlekit.model.costs import plus
from puzzlekit.model.keyed import Keyed
from puzzlekit.model.moves import same_move
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.task import Step, Task
from puzzlekit.model.validation import loose_equality_error, same_state, vetted_successors
from puzzlekit.support.errors import InternalError, PuzzleError
from puzzlekit.support.text import brief


@attrs.frozen
class Route:
    """A way from a state to a goal.

    Attributes:
        distance: its total cost, which is its length where moves have no costs.
        moves: generates the moves anew on each call, as they may be too many to hold. None if they were not recorded.
        start_index: which of the task's `starts` it begins at, if the question was about all of them.
    """

    distance: float
    length: int
    moves: Callable[[], Iterable[Move]] | None
    start_index: int = 0

    @classmethod
    def through(cls, task: Task, states: Sequence[State]) -> "Route":
        length = len(states) - 1
        costs = (cost for _, _, cost in _steps_along(task, states))
        cost = reduce(plus, costs, 0) if task.has_costs else length
        return cls(cost, length, lambda: moves_along(task, states))

    @classmethod
    def without_moves(cls, length: int) -> "Route":
        return cls(length, length, None)


def moves_along(task: Task, states: Iterable[State]) -> Iterator[Move]:
    """The cheapest move from each state to the next, as the puzzle's own `successors` yields it."""
    return (move for move, _, _ in _steps_along(task, states))


def _steps_along(task: Task, states: Iterable[State]) -> Iterator[Step]:
    remaining = iter(states)
    state = next(remaining, None)
    for after in remaining:
        equals = [step for step in task.steps(state) if step[1] == after]
        steps = [step for step in equals if same_state(step[1], after)]
        if not steps:
            vetted_successors(task.puzzle, state)
            if type(after) is Keyed:
                raise PuzzleError(
                    f"{brief(state)} has no move to {brief(after)}, but another state with its key has. "
                    "Put into the key all that the moves and the goal depend on."
                )
            raise InternalError(
                f"The search went from {brief(state)} to {brief(after)}, but {task.name} has no such move. "
                "If its methods are pure, this is a fault in puzzlekit."
            )
        cheapest = min(steps, key=lambda step: step[2])
        for move, outcome, _ in equals:
            # A replay could not tell this move from the right one.
            if not same_state(outcome, after) and same_move(move, cheapest[0]):
                raise loose_equality_error(task.puzzle, outcome, after)
        yield cheapest
        state = cheapest[1]  # a state with a key may differ from the equal one that the search kept
