"""The same rules with another start or goal, for a class that need not have such fields."""

import dataclasses
import inspect
from collections.abc import Callable, Collection, Mapping
from contextlib import nullcontext
from copy import copy
from functools import cached_property
from typing import Any, Final

import attrs

from puzzlekit.model.dependencies import Dependencies, attributes_of, is_cached_property
from puzzlekit.model.errors import UsageError
from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.model.remaking import Recipe, is_same, wrong_guess_suppressed
from puzzlekit.model.solver import Solver
from puzzlekit.model.stating import state_meant
from puzzlekit.model.task import Task

ENDS: Final = ("start", "goal")
_GIVEN = "__puzzlekit_given__"  # the ends that are not the class's own
_HINTS = "heuristic", "why_unsolvable"  # which were written for the class's own instance
_RULES = "successors", "moves", "apply", "can_stack", "can_place", "can_rest", "can_move", "on_move"
_SEARCHED = (*_RULES, "is_goal", "cost", "predecessors", "domains", "capacities")  # all that a verdict depends on


def with_ends(puzzle: Puzzle, start: Any = None, goal: Any = None) -> Puzzle:
    """The same rules with another start or goal, as the verbs make it for their options of those names.

    Args:
        start: a state or its text; None keeps the puzzle's own. Likewise `goal`.

    Returns:
        A new puzzle. Unless its class has those fields, it has no `heuristic`, `why_unsolvable` or proved solver.

    Raises:
        UsageError: one is no state of this puzzle; or the rules read an attribute that was worked out from the old
            ends, and the class cannot be made again with the new ones.
    """
    task, given = Task.of(puzzle), {"start": start, "goal": goal}
    ends = {end: state_meant(task, value, end) for end, value in given.items() if value is not None}
    return Reposer(puzzle).reposed(ends) if ends else puzzle


def ends_given(puzzle: Puzzle) -> tuple[str, ...]:
    """Those that its class has no field for."""
    return getattr(puzzle, _GIVEN, ())


class Reposer:
    """Gives one puzzle other ends. Nothing that the `members` read is left as it was worked out from the old ends.

    Args:
        members: by default the rules.
        keeps_other_end: even if the class works it out from the end that changes.
    """

    def __init__(self, puzzle: Puzzle, members: Collection[str] = _SEARCHED, *, keeps_other_end: bool = False) -> None:
        self._puzzle = puzzle
        self._members = members
        self._family = next(cls for cls in type(puzzle).__mro__ if _GIVEN not in vars(cls))
        self._attributes = attributes_of(puzzle)
        is_round_trip = is_same(getattr(puzzle, "start", None), getattr(puzzle, "goal", None), self._family)
        self._keeps_other_end = keeps_other_end or is_round_trip

    @cached_property
    def _dependencies(self) -> Dependencies:
        return Dependencies(self._puzzle)

    @cached_property
    def _caches(self) -> set[str]:
        """The attributes that are filled as the puzzle is searched."""
        return self._dependencies.written_by([*self._members, *_SEARCHED, *_HINTS])

    @cached_property
    def _parameters(self) -> dict[str, str]:
        """For each end that the class takes, the name under which it does."""
        signature = inspect.signature(self._family).parameters
        named = {end: end if end in signature else self._dependencies.parameter_for(end) for end in ENDS}
        return {end: name for end, name in named.items() if name and name in signature}

    @cached_property
    def _recipe(self) -> Recipe | None:
        return Recipe.of(self._puzzle, self._family, self._parameters)

    def reposed(self, ends: Mapping[str, State]) -> Puzzle:
        """Through the class's own fields where it has them, as its hints are then meant for any value."""
        taken = {end: state for end, state in ends.items() if self._needs_remaking(end, ends)}
        puzzle = self._remade(taken) if taken else None
        if puzzle is None:
            return self._copied(ends, ends)
        earlier = {end: getattr(self._puzzle, end) for end in ends_given(self._puzzle)}
        given = earlier | {end: state for end, state in ends.items() if not (end in taken and self._is_field(end))}
        for end in set(ENDS) - ends.keys() if self._keeps_other_end else ():
            if not is_same(own := getattr(self._puzzle, end, None), getattr(puzzle, end, None), self._family):
                given[end] = own
        if not given:
            return puzzle
        untaken = {end: state for end, state in given.items() if end not in taken}
        return Reposer(puzzle, self._members)._copied(given, untaken)

    def _is_field(self, end: str) -> bool:
        return self._parameters.get(end) == end and (attrs.has(self._family) or dataclasses.is_dataclass(self._family))

    def _needed(self, ends: Collection[str]) -> set[str]:
        """The attributes that must be right. A new goal replaces `is_goal`."""
        members = [name for name in self._members if not (name == "is_goal" and "goal" in ends)]
        return self._dependencies.read_by(members) - set(ENDS)

    def _needs_remaking(self, end: str, ends: Mapping[str, State]) -> bool:
        if end not in self._parameters:
            return False
        return self._is_field(end) or bool(self._dependencies.derived(end, ends[end]) & {*self._needed(ends), *ENDS})

    def _remade(self, ends: Mapping[str, State]) -> Puzzle | None:
        """None if the class cannot make this puzzle again, or if it ignores the new ends, as a subclass may."""
        if self._recipe is None:
            return None
        if unexplained := self._recipe.unexplained - ends.keys():
            unexplained -= self._caches
            if any(unexplained & self._dependencies.derived(end, state) for end, state in ends.items()):
                return None
        changes = {self._parameters[end]: state for end, state in ends.items()}
        is_guess = changes.keys() != ends.keys()  # a parameter of another name may want something other than a state
        with wrong_guess_suppressed() if is_guess else nullcontext():
            puzzle = self._recipe.make(changes)
            for name in unexplained:
                object.__setattr__(puzzle, name, self._attributes[name])
            if all(_has_end(puzzle, end, state) for end, state in ends.items()):
                return puzzle
        return None

    def _copied(self, ends: Mapping[str, State], unheeded: Mapping[str, State]) -> Puzzle:
        """`unheeded` are those of the ends that the puzzle was not made with."""
        renewed: dict[str, Any] = {}
        for end, state in unheeded.items():
            if not is_same(state, getattr(self._puzzle, end, None), self._family):
                renewed |= self._renewed(end, ends)
        members = {**ends, _GIVEN: (*ends_given(self._puzzle), *ends)}
        twin = _without_hints(self._puzzle, members | ({"is_goal": Puzzle.is_goal} if "goal" in ends else {}))
        for name, value in renewed.items():
            object.__setattr__(twin, name, value)
        return twin

    def _renewed(self, end: str, ends: Mapping[str, State]) -> dict[str, Any]:
        """The attributes that were worked out from an end. Raises UsageError unless they come out as before."""
        derived = self._dependencies.derived(end, ends[end], fixed=ENDS) & self._needed(ends)
        if not derived:
            return {}
        own_ends = {name: getattr(self._puzzle, name) for name in ENDS if hasattr(self._puzzle, name)}
        fresh = (self._recipe and self._recipe.attributes_given({**own_ends, **ends})) or {}
        unseen = self._dependencies.derived_from_aliases(end, ends[end])
        stale = sorted(name for name in derived if name in unseen or not self._comes_out_alike(name, fresh))
        if stale:
            raise UsageError(self._refusal(end, stale))
        return {name: fresh[name] for name in derived & self._caches}

    def _comes_out_alike(self, name: str, fresh: Mapping[str, Any]) -> bool:
        if self._recipe is None or name not in fresh:
            return False
        if name in self._caches and name in self._recipe.unexplained:  # it has been filled since, and begins anew
            return True
        return name not in self._recipe.unexplained and is_same(fresh[name], self._attributes[name], self._family)

    def _refusal(self, end: str, stale: list[str]) -> str:
        family = self._family.__name__
        if end in self._parameters:
            advice = f"Make a new {family} with that {end} as its parameter {self._parameters[end]!r}."
        else:
            advice = f"Make {end} a field or a parameter of __init__, or read self.{end} where the value is needed."
        names = " and ".join(map(repr, stale))
        return f"{family} worked out {names} from its own {end}, which would be stale with another {end}. {advice}"


def seeking_violation(puzzle: Puzzle, invariant: Callable[[State], object]) -> Puzzle:
    """Its goals break the invariant, and each move counts 1. The rules still see the puzzle's own goal and costs."""
    task = Task.of(puzzle)
    own = [name for name in _RULES if hasattr(task.base, name) and task.overrides(name)]
    rules = {name: staticmethod(getattr(puzzle, name)) for name in own}

    def is_goal(self: Puzzle, state: State) -> bool:
        return not invariant(state)

    return _without_hints(puzzle, rules | {"is_goal": is_goal, "cost": Puzzle.cost})


def _has_end(puzzle: Puzzle, end: str, state: State) -> bool:
    task = Task.of(puzzle)
    if end == "start":
        return bool(task.start == state)
    return task.is_goal(state) and (not hasattr(puzzle, "goal") or task.goal == state)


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
        if name in members or is_cached_property(family, name):
            del vars(twin)[name]
    if "solvers" in vars(twin):
        vars(twin)["solvers"] = {name: Solver(one) for name, one in vars(twin)["solvers"].items()}
    object.__setattr__(twin, "__class__", subclass)
    return twin
