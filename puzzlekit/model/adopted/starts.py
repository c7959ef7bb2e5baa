"""The stand-in for a puzzle with several starts. It begins at a made-up *origin*, which has a move to each start.

Such a move is free if moves have costs, and else counts as one move like any other.
"""

from collections.abc import Callable, Sequence
from enum import Enum
from functools import partial
from typing import Any

from puzzlekit.model.adopted.puzzle import Adopted, Adoption
from puzzlekit.model.puzzle import Move, Puzzle, State
from puzzlekit.model.task import Task


class Origin(Enum):
    """An enum, as its member equals no other state, and is the same after a checkpoint. Those name this module."""

    ORIGIN = 0


ORIGIN = Origin.ORIGIN


def _unless_origin(function: Callable[[State], Any], at_origin: Any, state: State) -> Any:
    if state is ORIGIN:
        return at_origin
    return function(state)


def first_moves(task: Task) -> Sequence[Move]:
    """The move from the origin to each start. Where moves are states, their `__eq__` may expect no other type."""
    moves_are_states = isinstance(task.puzzle, Adopted) and task.puzzle.adoption.moves_are_states
    return task.starts if moves_are_states else range(len(task.starts))


def with_origin(task: Task) -> Adopted:
    """Return a puzzle with the task's states, moves and goals, and with the origin as its start."""
    puzzle = task.puzzle
    entries: tuple[Any, ...] = tuple(zip(first_moves(task), task.starts, strict=True))
    if task.has_costs:
        entries = tuple((move, start, 0) for move, start in entries)
    members = {
        "start": ORIGIN,
        "successors": partial(_unless_origin, puzzle.successors, entries),
        "is_goal": partial(_unless_origin, task.is_goal, False),
        "format_state": partial(_unless_origin, puzzle.format_state, "the starts"),
        "format_move": puzzle.format_move,
    }
    if task.has_heuristic:
        members["heuristic"] = partial(_unless_origin, puzzle.heuristic, 0)
    check = partial(_unless_origin, partial(_check_adapters, puzzle), None)
    return Adopted(Adoption(name=task.name, has_costs=task.has_costs, check=check), members)


def _check_adapters(puzzle: Puzzle, state: State) -> None:
    Task.of(puzzle).check_adapters(state)
