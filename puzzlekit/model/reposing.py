"""The same rules with another start or goal, for a class that need not have such fields."""

import dataclasses
from collections.abc import Callable, Mapping
from copy import copy
from functools import cached_property
from typing import Any, Final

import attrs

from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.model.solver import Solver
from puzzlekit.model.stating import state_meant
from puzzlekit.model.task import Task

ENDS: Final = ("start", "goal")
_GIVEN = "__puzzlekit_given__"  # the ends that are not the class's own
_HINTS = "heuristic", "why_unsolvable"  # which were written for the class's own instance
_RULES = "successors", "moves", "apply", "can_stack", "can_place", "can_rest", "can_move", "on_move"


def with_ends(puzzle: Puzzle, start: Any = None, goal: Any = None) -> Puzzle:
    """The same rules with another start or goal, as the verbs make it for their options of those names.

    Args:
        start: a state or its text; None keeps the puzzle's own. Likewise `goal`.

    Returns:
        A new puzzle. Unless its class has those fields, it has no `heuristic`, `why_unsolvable` or proved solver.

    Raises:
        UsageError: one is no state of this puzzle.
    """
    task, given = Task.of(puzzle), {"start": start, "goal": goal}
    return reposed(puzzle, {end: state_meant(task, value, end) for end, value in given.items() if value is not None})


def ends_given(puzzle: Puzzle) -> tuple[str, ...]:
    """Those that its class has no field for."""
    return getattr(puzzle, _GIVEN, ())


def reposed(puzzle: Puzzle, ends: Mapping[str, State]) -> Puzzle:
    """Through the class's own fields where it has them, as its hints are then meant for any value."""
    others = {}
    for end, state in ends.items():
        if (changed := _through_field(puzzle, end, state)) is None:
            others[end] = state
        else:
            puzzle = changed
    if not others:
        return puzzle
    members = others | {_GIVEN: (*ends_given(puzzle), *others)}
    return _without_hints(puzzle, members | ({"is_goal": Puzzle.is_goal} if "goal" in others else {}))


def seeking_violation(puzzle: Puzzle, invariant: Callable[[State], object]) -> Puzzle:
    """Its goals break the invariant, and each move counts 1. The rules still see the puzzle's own goal and costs."""
    task = Task.of(puzzle)
    own = [name for name in _RULES if hasattr(task.base, name) and task.overrides(name)]
    rules = {name: staticmethod(getattr(puzzle, name)) for name in own}

    def is_goal(self: Puzzle, state: State) -> bool:
        return not invariant(state)

    return _without_hints(puzzle, rules | {"is_goal": is_goal, "cost": Puzzle.cost})


def _through_field(puzzle: Any, end: str, state: State) -> Puzzle | None:
    family = type(puzzle)
    if attrs.has(family) and any(field.alias == end and field.init for field in attrs.fields(family)):
        changed = attrs.evolve(puzzle, **{end: state})
    elif dataclasses.is_dataclass(family) and any(f.name == end and f.init for f in dataclasses.fields(family)):
        changed = dataclasses.replace(puzzle, **{end: state})
    else:
        return None
    task = Task.of(changed)
    has_effect = task.start == state if end == "start" else task.goal == state and task.is_goal(state)
    return changed if has_effect else None  # a subclass may ignore the field


def _without_hints(puzzle: Puzzle, members: Mapping[str, Any]) -> Puzzle:
    """A copy, of a subclass that has these members. No other puzzle equals it, so none shares a cache with it."""
    family = type(puzzle)

    def solvers(self: Puzzle) -> dict[str, Any]:
        offered = super(subclass, self).solvers
        return {name: one.unproved() if isinstance(one, Solver) else one for name, one in dict(offered).items()}

    members = {**members, **{name: getattr(Puzzle, name) for name in _HINTS}}
    if "solvers" not in vars(puzzle):
        members["solvers"] = property(solvers)
    names = {"__slots__": (), "__module__": family.__module__, "__qualname__": family.__qualname__}
    subclass = type(family)(family.__name__, (family,), {**members, **names, "__doc__": family.__doc__})  # type: ignore[misc]
    twin = copy(puzzle)
    for name in list(vars(twin)):
        if name in members or isinstance(getattr(family, name, None), cached_property):
            del vars(twin)[name]
    if "solvers" in vars(twin):
        vars(twin)["solvers"] = {name: Solver(one) for name, one in vars(twin)["solvers"].items()}
    object.__setattr__(twin, "__class__", subclass)
    return twin
