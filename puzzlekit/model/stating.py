"""Finds the state that a user means by a value or a text."""

import re
from ast import literal_eval
from contextlib import suppress
from itertools import islice
from typing import Any

from puzzlekit.model.breadth_first import BreadthFirst
from puzzlekit.model.errors import PuzzleError, UsageError
from puzzlekit.model.puzzle import State
from puzzlekit.model.task import Task
from puzzlekit.model.text import brief, shorten

_MOST_SEARCHED = 200_000  # states, for one that prints as a text
_MOST_COMPARED = 100
_NOTHING = object()


def state_meant(task: Task, value: Any, role: str) -> State:
    """`role` is "start" or "goal". Raises UsageError."""
    try:
        state = _read(task, value) if isinstance(value, str) else _checked(task, value)
        if state is not _NOTHING:
            return task.as_state(state, "goal" if role == "goal" else "state")
        cause = "Its states look like"
    except (PuzzleError, ValueError) as error:
        cause = f"{str(error).rstrip('.')}. Its own start is"
    example = shorten(task.puzzle.format_state(task.start))
    raise UsageError(f"The {role} {brief(value)} is no state of {task.name}. {cause} {example}")


def doubt_about_goal(task: Task) -> str | None:
    """A plain `Puzzle` does not say what its states are, so a mistyped goal can only be suspected."""
    if task.traces or not isinstance(goal := task.goal, tuple | str):
        return None
    states = list(islice(BreadthFirst([task.start], task.puzzle.successors), _MOST_COMPARED))
    lengths = {len(state) if isinstance(state, tuple | str) else len(goal) for state in states}
    if len(lengths) > 1 or len(goal) in lengths:
        return None
    return f"The goal has length {len(goal)}, but the states near the start have {lengths.pop()}. Is it mistyped?"


def _checked(task: Task, value: Any) -> State:
    """Domains and rods check a state themselves. Any other must be of the start's kind."""
    if task.traces:
        return value
    state, start = _shaped(value, task.start), task.start
    if isinstance(start, tuple) and isinstance(state, tuple):
        return state if type(state) is type(start) or not hasattr(start, "_make") else _NOTHING
    numbers = all(isinstance(one, int | float) for one in (start, state))
    return state if numbers or start is None or isinstance(state, type(start)) else _NOTHING


def _shaped(value: Any, like: Any) -> Any:
    """With tuples and frozensets where the start has them, in place of lists and sets."""
    if type(value) not in (list, tuple, set, frozenset):
        return value
    if isinstance(like, frozenset) or isinstance(value, set | frozenset):
        example = next(iter(like), None) if isinstance(like, frozenset) else None
        return frozenset(_shaped(part, example) for part in value)
    examples = like if isinstance(like, tuple) and like else (None,)
    parts = [_shaped(part, examples[min(at, len(examples) - 1)]) for at, part in enumerate(value)]
    is_record = hasattr(like, "_make") and len(parts) == len(like)
    return like._make(parts) if is_record else tuple(parts)


def _read(task: Task, text: str) -> State:
    puzzle = task.puzzle
    if type(puzzle).parse_state.__qualname__ != "Puzzle.parse_state":
        return puzzle.parse_state(text)
    value: Any = text
    if not isinstance(task.start, str):
        value = _NOTHING
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            value = _checked(task, literal_eval(re.sub(r"\bfrozenset\(", "(", text.strip())))
    if value is not _NOTHING and not task.overrides("format_state"):
        return value
    states = islice(BreadthFirst([task.start], puzzle.successors), _MOST_SEARCHED)
    wanted = text.split()
    return next((state for state in states if puzzle.format_state(state).split() == wanted), value)
