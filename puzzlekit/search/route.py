"""A route: the answer to a search for a shortest solution."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import pairwise, starmap

import attrs

from puzzlekit.model.costs import plus
from puzzlekit.model.moves import same_move
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.task import Task
from puzzlekit.model.validation import loose_equality_error, same_state, vetted_successors
from puzzlekit.support.errors import InternalError
from puzzlekit.support.text import brief


@attrs.frozen
class Route:
    """A way from a state to a goal.

    Attributes:
        distance: its total cost, which is its length where moves have no costs.
        moves: generates the moves anew on each call, as they may be too many to hold. None if they were not recorded.
    """

    distance: float
    length: int
    moves: Callable[[], Iterable[Move]] | None

    @classmethod
    def through(cls, task: Task, states: Sequence[State]) -> "Route":
        length = len(states) - 1
        steps = zip(states, moves_along(task, states), strict=False)
        cost = reduce(plus, starmap(task.cost, steps), 0) if task.has_costs else length
        return cls(cost, length, lambda: moves_along(task, states))

    @classmethod
    def without_moves(cls, length: int) -> "Route":
        return cls(length, length, None)


def moves_along(task: Task, states: Iterable[State]) -> Iterator[Move]:
    """The cheapest move from each state to the next, as the puzzle's own `successors` yields it."""
    for state, after in pairwise(states):
        equals = [(move, outcome) for move, outcome in task.puzzle.successors(state) if outcome == after]
        moves = [move for move, outcome in equals if same_state(outcome, after)]
        if not moves:
            vetted_successors(task.puzzle, state)
            raise InternalError(
                f"The search went from {brief(state)} to {brief(after)}, but {task.name} has no such move. "
                "If its methods are pure, this is a fault in puzzlekit."
            )
        cheapest = min(moves, key=lambda move: task.cost(state, move)) if task.has_costs else moves[0]
        for move, outcome in equals:
            # A replay could not tell this move from the right one.
            if not same_state(outcome, after) and same_move(move, cheapest):
                raise loose_equality_error(task.puzzle, outcome, after)
        yield cheapest
