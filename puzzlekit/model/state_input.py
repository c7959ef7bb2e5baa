"""Turns the value or text that a user gives as `start` or `goal` into a state of the puzzle.

A `FinitePuzzle` or `Rods` declares its states, so its task can check a value. A plain `Puzzle` does not, so a value is
converted to the types of the start state, and compared with the states near the start.
"""

import re
from ast import literal_eval
from collections import deque
from contextlib import suppress
from itertools import islice
from typing import Any

from puzzlekit.model.adopted.keys import KeyedTask
from puzzlekit.model.adopted.puzzle import is_array
from puzzlekit.model.keyed import Keyed
from puzzlekit.model.puzzle import State
from puzzlekit.model.task import Task
from puzzlekit.support.breadth_first import BreadthFirst
from puzzlekit.support.errors import PuzzleError, UsageError
from puzzlekit.support.text import brief, shorten

_MOST_STATES_SEARCHED = 200_000  # for a state that prints as the user's text
_MOST_STATES_COMPARED = 100  # with a goal that may be mistyped
_NO_STATE = object()  # None may be a state


def state_meant(task: Task, value: Any, role: str) -> State:
    """Return the checked state that a value or a text stands for. `role` is "start" or "goal". Raises UsageError."""
    try:
        state = _from_text(task, value) if isinstance(value, str) else _from_value(task, value)
        if state is not _NO_STATE:
            return task.as_state(state, "goal" if role == "goal" else "state")
        explanation = "Its states look like"
    except (PuzzleError, ValueError) as error:
        explanation = f"{str(error).rstrip('.')}. Its own start is"
    example = shorten(task.puzzle.format_state(task.start))
    raise UsageError(f"The {role} {brief(value)} is no state of {task.name}. {explanation} {example}")


def doubt_about_goal(task: Task) -> str | None:
    """Return a warning if the states near the start all have one length, and the goal has another."""
    if task.declares_states:
        return None
    goal = task.goal
    if not isinstance(goal, tuple | str):
        return None
    states = list(islice(BreadthFirst(task.starts, task.successors), _MOST_STATES_COMPARED))
    if not all(isinstance(state, tuple | str) for state in states):
        return None
    lengths = set(map(len, states))
    if len(lengths) > 1 or len(goal) in lengths:
        return None
    return f"The goal has length {len(goal)}, but the states near the start have {lengths.pop()}. Is it mistyped?"


def _from_value(task: Task, value: Any) -> State:
    """Convert a value to the type of the start state. Return `_NO_STATE` if it is of another kind."""
    if task.declares_states:
        return value
    if isinstance(task, KeyedTask):
        return _keyed_state(task, value)
    start = task.start
    state = _shaped_like(start, value)
    if isinstance(start, tuple) and isinstance(state, tuple):
        fits = type(state) is type(start) or not _is_named_tuple(start)
    else:
        are_numbers = isinstance(start, int | float) and isinstance(state, int | float)
        fits = are_numbers or start is None or isinstance(state, type(start))
    return state if fits else _NO_STATE


def _keyed_state(task: KeyedTask, value: Any) -> State:
    """A state with a key may have any type. Only a list or a tuple, as a text gives them, is converted."""
    start = task.own_state(task.start)
    if type(value) in (list, tuple) and type(value) is not type(start):
        value = _mutable_like(start, value)
    if isinstance(value, Keyed | type(start)):
        with suppress(TypeError, LookupError, AttributeError):  # from the key, if the value has the wrong parts
            return task.as_state(value)
    return _NO_STATE


def _mutable_like(model: Any, value: Any) -> Any:
    if is_array(model):
        import numpy as np

        return np.array(value, model.dtype)
    if _is_named_tuple(model):
        return _shaped_like(model, value)
    return type(model)(value) if type(model) in (list, tuple, set, deque, bytearray) else value


def _is_named_tuple(value: Any) -> bool:
    return hasattr(value, "_make")


def _shaped_like(model: Any, value: Any) -> Any:
    """Replace the lists and sets in a value by the tuples, named tuples and frozensets that `model` has there.

    Items beyond the length of `model` are shaped like its last item.
    """
    if type(value) not in (list, tuple, set, frozenset):
        return value
    if isinstance(model, frozenset) or isinstance(value, set | frozenset):
        member = next(iter(model), None) if isinstance(model, frozenset) else None
        return frozenset(_shaped_like(member, part) for part in value)
    items = model if isinstance(model, tuple) and model else (None,)
    parts = [_shaped_like(items[min(index, len(items) - 1)], part) for index, part in enumerate(value)]
    if _is_named_tuple(model) and len(parts) == len(model):
        return model._make(parts)
    return tuple(parts)


def _from_text(task: Task, text: str) -> State:
    """Read a text with the puzzle's `parse_state`, or else as a literal. Return `_NO_STATE` if there is no reading.

    If it is no literal, or the puzzle has its own `format_state`, prefer a state near the start that prints as it.
    """
    puzzle = task.puzzle
    if type(puzzle).parse_state.__qualname__ != "Puzzle.parse_state":  # `overrides` would miss that of `Rods`
        return puzzle.parse_state(text)
    literal: Any = text
    if not isinstance(task.own_state(task.start), str):
        literal = _NO_STATE
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            # `literal_eval` allows no calls, so read `frozenset({1})` as `({1})`.
            literal = _from_value(task, literal_eval(re.sub(r"\bfrozenset\(", "(", text.strip())))
    if literal is not _NO_STATE and not task.overrides("format_state"):
        return literal
    states = islice(BreadthFirst(task.starts, task.successors), _MOST_STATES_SEARCHED)
    words = text.split()
    return next((state for state in states if puzzle.format_state(state).split() == words), literal)
