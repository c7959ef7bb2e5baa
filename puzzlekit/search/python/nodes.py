"""What Dijkstra's algorithm and A* in Python share: their record of a state, and their exact sums.

A *node* is a list that begins with the cost of the cheapest known path to a state, the state, and its parent. The
cost is None once a cheaper node has replaced this one. The searches queue nodes, not states, so they hash a state less
often than a textbook's search does.

Costs are added in *units* (see `model/costs.py`). The searches convert the usual costs within their loops: an int is
multiplied by `ONE`, and so is a float from `LEAST_FLOAT` up to `MOST_FLOAT`, which gives a whole number without
rounding. Any other value goes to `unit_converter`.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeAlias

from puzzlekit.model.costs import units
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.task import Task
from puzzlekit.support.breadth_first import ROOT

Node: TypeAlias = list[Any]

ONE = units(1)
FLOAT_ONE = float(ONE)
LEAST_FLOAT = 2.0**52 / FLOAT_ONE  # the last of its 53 bits is worth one unit
MOST_FLOAT = 2.0**52  # below this, floats and ints can be subtracted from each other without losing a whole number

_MOST_REMEMBERED = 1 << 16


def unit_converter(task: Task) -> Callable[[Any, Move], tuple[Any, Any]]:
    """Return a function that checks a move's cost of any type. It gives the cost as a plain number, and in units."""
    converted: dict[Any, tuple[Any, Any]] = {}

    def convert(cost: Any, move: Move) -> tuple[Any, Any]:
        try:
            return converted[cost]
        except (KeyError, TypeError):
            plain = task.checked_cost(cost, move)
        both = plain, units(plain)
        if len(converted) < _MOST_REMEMBERED:
            with suppress(TypeError):  # an array of one number cannot be hashed
                converted[cost] = both
        return both

    return convert


def path_through(nodes: dict[State, Node], state: State) -> list[State]:
    """Return the states from the start to this one."""
    states = [state]
    while (parent := nodes[states[-1]][2]) is not ROOT:
        states.append(parent)
    return states[::-1]
