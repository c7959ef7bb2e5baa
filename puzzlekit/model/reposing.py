"""The same rules with another start or goal, for a class that need not have such fields."""

import dataclasses
import inspect
from collections.abc import Callable, Collection, Mapping
from contextlib import nullcontext
from copy import copy
from functools import cached_property
from typing import Any, Final

import attrs

from puzzlekit.model.data_flow import GLOBAL, parameters_of
from puzzlekit.model.dependencies import Dependencies, attributes_of, functions_of, is_cached_property
from puzzlekit.model.errors import UsageError, wrong_guess_suppressed
from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.model.remaking import Recipe, is_same
from puzzlekit.model.solver import Solver
from puzzlekit.model.stating import state_meant
from puzzlekit.model.task import Task
from puzzlekit.model.text import brief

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


def moved_end_note(before: Puzzle, after: Puzzle, asked: Collection[str]) -> str | None:
    """If the class has worked out one end anew from the other, which alone was asked for."""
    for end, other in ENDS, ENDS[::-1]:
        old, new = getattr(before, end, None), getattr(after, end, None)
        if end not in asked and old is not None and not is_same(old, new, type(before)):
            return (
                f"{type(before).__name__} works out its {end} from its {other}, so the {end} is now {brief(new)}. "
                f"To keep {brief(old)}, give that as the {end} too."
            )
    return None


class Reposer:
    """Makes copies of one puzzle with another start or goal.

    Attributes that `Dependencies` finds to depend on the old value are computed again, or the change is refused.

    Args:
        members: by default the rules.
        keeps_other_end: even if the class works it out from the end that changes.
    """

    def __init__(self, puzzle: Puzzle, members: Collection[str] = _SEARCHED, *, keeps_other_end: bool = False) -> None:
        self._puzzle = puzzle
        self._members = members
        self._family = next(cls for cls in type(puzzle).__mro__ if _GIVEN not in vars(cls))
        self._attributes = attributes_of(puzzle)
        start_is_goal = is_same(getattr(puzzle, "start", None), getattr(puzzle, "goal", None), self._family)
        self._keeps_other_end = keeps_other_end or start_is_goal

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
        keywords = _keywords_of(self._family)
        named = {end: end if end in keywords else self._dependencies.parameter_for(end) for end in ENDS}
        return {end: name for end, name in named.items() if name and name in keywords}

    @cached_property
    def _recipe(self) -> Recipe | None:
        changed = self._dependencies.changed_in_place() | self._dependencies.rebuilt_collections() | self._caches
        return Recipe.of(self._puzzle, self._family, self._parameters, changed)

    @cached_property
    def _altered(self) -> set[str]:
        """The attributes in which what the caller gave cannot be told from what the class has added."""
        return set(self._recipe.altered.values()) if self._recipe else set()

    def reposed(self, ends: Mapping[str, State]) -> Puzzle:
        """Through the class's own fields where it has them, as its hints are then meant for any value."""
        self._refuse_shared(ends)
        taken = {end: state for end, state in ends.items() if end in self._parameters}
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
        not_constructed_with = {end: state for end, state in given.items() if end not in taken}
        return Reposer(puzzle, self._members)._copied(given, not_constructed_with)

    def _is_field(self, end: str) -> bool:
        return self._parameters.get(end) == end and (attrs.has(self._family) or dataclasses.is_dataclass(self._family))

    def _needed(self, ends: Collection[str]) -> set[str]:
        """The attributes that must be right. A new goal replaces `is_goal`."""
        members = [name for name in self._members if not (name == "is_goal" and "goal" in ends)]
        return self._dependencies.read_by(members) - set(ENDS)

    def _refuse_shared(self, ends: Mapping[str, State]) -> None:
        """To work out a global or an attribute of the class again would change the original puzzle too."""
        for end, state in ends.items() if self._dependencies.shared else ():
            stale = self._dependencies.derived(end, state) & self._dependencies.shared & self._needed(ends)
            if stale and not is_same(state, getattr(self._puzzle, end, None), self._family):
                names = sorted(name.removeprefix(GLOBAL) for name in stale)
                raise UsageError(self._refusal(end, names, "Keep it on self, not on the class or in a global."))

    def _needs_remaking(self, end: str, ends: Mapping[str, State]) -> bool:
        return self._is_field(end) or bool(self._dependencies.derived(end, ends[end]) & {*self._needed(ends), *ENDS})

    def _remade(self, ends: Mapping[str, State]) -> Puzzle | None:
        """None if the class cannot make this puzzle again, or if it ignores the new ends, as a subclass may."""
        if self._recipe is None:
            return None
        unexplained = self._recipe.unexplained - ends.keys() - self._caches
        doubtful = unexplained | self._altered
        if doubtful and any(doubtful & self._dependencies.derived(end, state) for end, state in ends.items()):
            return None
        changes = {self._parameters[end]: state for end, state in ends.items()}
        # A parameter of another name may want something other than a state, and **keywords may not take an end.
        is_guess = changes.keys() != ends.keys() & inspect.signature(self._family).parameters.keys()
        is_precaution = not any(self._needs_remaking(end, ends) for end in ends)
        with wrong_guess_suppressed() if is_guess or is_precaution else nullcontext():
            puzzle = self._recipe.make(changes)
            for name in unexplained:
                object.__setattr__(puzzle, name, self._attributes[name])
            if all(_has_end(puzzle, end, state) for end, state in ends.items()):
                return puzzle
        return None

    def _copied(self, ends: Mapping[str, State], not_constructed_with: Mapping[str, State]) -> Puzzle:
        """Copy the puzzle and override these ends.

        `not_constructed_with` are the ends that its constructor was not given, so attributes derived from them may be
        stale.
        """
        renewed: dict[str, Any] = {}
        for end, state in not_constructed_with.items():
            if not is_same(state, getattr(self._puzzle, end, None), self._family):
                renewed |= self._renewed(end, ends)
        members = {**ends, _GIVEN: (*ends_given(self._puzzle), *ends)}
        twin = _without_hints(self._puzzle, members | ({"is_goal": Puzzle.is_goal} if "goal" in ends else {}))
        for name, value in renewed.items():
            object.__setattr__(twin, name, value)
        return twin

    def _renewed(self, end: str, ends: Mapping[str, State]) -> dict[str, Any]:
        """The attributes that were worked out from an end. Raises UsageError unless they come out as before."""
        needed = self._needed(ends) & self._attributes.keys()
        if not needed:
            return {}
        fresh = self._attributes_given(ends)
        changed = (self._equal_in(self._rebuilt) & fresh.keys()) - self._equal_in(fresh)  # also by code such as exec
        derived = (self._dependencies.derived(end, ends[end], fixed=ENDS) | changed) & needed
        unseen = self._dependencies.derived_from_aliases(end, ends[end])
        stale = {name for name in derived if name in unseen or not self._comes_out_alike(name, fresh)}
        stale |= self._dependencies.parts_holding(end, ends[end]) & self._needed(ends)
        if stale:
            raise UsageError(self._refusal(end, sorted(stale), self._advice(end)))
        return {name: fresh[name] for name in derived & self._caches}

    def _attributes_given(self, ends: Mapping[str, State]) -> dict[str, Any]:
        own_ends = {name: getattr(self._puzzle, name) for name in ENDS if hasattr(self._puzzle, name)}
        return (self._recipe and self._recipe.attributes_given({**own_ends, **ends})) or {}

    @cached_property
    def _rebuilt(self) -> dict[str, Any]:
        return self._attributes_given({})

    def _equal_in(self, attributes: Mapping[str, Any]) -> set[str]:
        """The attributes that equal the puzzle's own, and that its constructor gives the same value each time."""
        unexplained = self._recipe.unexplained if self._recipe else set()
        equal = set()
        for name in (attributes.keys() & self._attributes.keys()) - unexplained:
            with wrong_guess_suppressed():  # an array has no truth value
                if attributes[name] == self._attributes[name]:
                    equal.add(name)
        return equal

    def _comes_out_alike(self, name: str, fresh: Mapping[str, Any]) -> bool:
        if self._recipe is None or name not in fresh or name in self._altered:
            return False
        if name in self._caches and name in self._recipe.unexplained:  # it has been filled since, and begins anew
            return True
        return name not in self._recipe.unexplained and is_same(fresh[name], self._attributes[name], self._family)

    def _advice(self, end: str) -> str:
        if end in self._parameters:
            return f"Make a new {self._family.__name__} with that {end} as its parameter {self._parameters[end]!r}."
        return f"Make {end} a field or a parameter of __init__, or read self.{end} where the value is needed."

    def _refusal(self, end: str, stale: list[str], advice: str) -> str:
        family = self._family.__name__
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


def _keywords_of(family: type) -> set[str]:
    """Its parameters, and the ends that a base class takes if it has `**keywords` to pass on."""
    parameters = inspect.signature(family).parameters
    names = set(parameters)
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        constructors = [one for base in family.__mro__ for one in functions_of(vars(base).get("__init__"))]
        names |= {end for end in ENDS if any(end in parameters_of(one.__code__) for one in constructors)}
    return names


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
