"""Gives a puzzle another start or goal (another *end*), even if its class has no such field.

The result is another puzzle, so no engine needs to know that the ends have changed. There are three outcomes:

1. If the class takes the end as a parameter, the puzzle is constructed again with the new value (see `Recipe`).
2. Otherwise, the result is a variant: a copy in which the end is overridden (see `variant_of`).
3. If that copy would hold a *stale* attribute, which the class computed from the old end and which the rules read, the
   change is refused (see `Dependencies`).
"""

import dataclasses
import inspect
from collections.abc import Collection, Mapping
from contextlib import nullcontext
from functools import cached_property
from typing import Any

import attrs

from puzzlekit.model.adopted.keys import with_keys
from puzzlekit.model.adopted.puzzle import AdoptedTask
from puzzlekit.model.members import ENDS
from puzzlekit.model.other_ends.adopted import adopted_with_ends
from puzzlekit.model.other_ends.dependencies import Dependencies
from puzzlekit.model.other_ends.introspection import attributes_of, functions_of
from puzzlekit.model.other_ends.reconstruction import Recipe, is_same
from puzzlekit.model.other_ends.variants import HINTS_FOR_OWN_ENDS, ends_given, family_of, variant_of
from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.model.state_input import state_meant
from puzzlekit.model.task import Task
from puzzlekit.support.data_flow import GLOBAL, parameters_of
from puzzlekit.support.errors import UsageError, wrong_guess_suppressed
from puzzlekit.support.text import brief

__all__ = ["ENDS", "EndChanger", "ends_given", "moved_end_note", "with_ends"]

# Every member that the answer of a search depends on.
_SEARCHED = (
    *("successors", "is_goal", "cost", "predecessors"),
    *("domains", "moves", "apply"),
    *("capacities", "can_stack", "can_place", "can_rest", "can_move", "on_move"),
)


def with_ends(puzzle: Puzzle, start: Any = None, goal: Any = None) -> Puzzle:
    """Return a puzzle with the same rules and another start or goal. The options `start` and `goal` use this.

    Args:
        start: a state or its text. None keeps the puzzle's own start.
        goal: a state or its text. None keeps the puzzle's own goal.

    Returns:
        A new puzzle. Unless its class has those fields, it has no `heuristic`, `why_unsolvable` or proved solver.

    Raises:
        UsageError: a value is not a state of this puzzle; or the rules read an attribute that was computed from the old
            start or goal, and the puzzle cannot be constructed again with the new one.
    """
    task = Task.of(with_keys(puzzle))
    values = {"start": start, "goal": goal}
    ends = {end: state_meant(task, value, end) for end, value in values.items() if value is not None}
    if not ends:
        return puzzle
    if isinstance(task, AdoptedTask):
        return adopted_with_ends(task.own_puzzle, {end: task.own_state(state) for end, state in ends.items()})
    return EndChanger(puzzle).with_ends(ends)


def moved_end_note(before: Puzzle, after: Puzzle, requested: Collection[str]) -> str | None:
    """Return a note for the user if changing the `requested` end has made the class compute a new opposite end."""
    for end, opposite in ENDS, ENDS[::-1]:
        old, new = getattr(before, end, None), getattr(after, end, None)
        if end not in requested and old is not None and not is_same(old, new, type(before)):
            return (
                f"{type(before).__name__} computes its {end} from its {opposite}, so the {end} is now {brief(new)}. "
                f"To keep {brief(old)}, give that as the {end} too."
            )
    return None


class EndChanger:
    """Gives one puzzle other ends. It analyses the class once, however many puzzles it makes.

    Args:
        members: the members that must not read a stale attribute. By default, all that a search depends on.
        keeps_other_end: keep the end that was not given, even if the class computes it from the end that changes.
    """

    def __init__(self, puzzle: Puzzle, members: Collection[str] = _SEARCHED, *, keeps_other_end: bool = False) -> None:
        self._puzzle = puzzle
        self._members = members
        self._family = family_of(puzzle)
        self._attributes = attributes_of(puzzle)
        start_is_goal = self._is_current("goal", getattr(puzzle, "start", None))
        self._keeps_other_end = keeps_other_end or start_is_goal

    def with_ends(self, ends: Mapping[str, State]) -> Puzzle:
        """Return the puzzle with these ends, which are checked states. Raises UsageError.

        If every end is a field of the class, the result is an ordinary instance. It keeps its hints, because a class
        with such a field wrote them for any value.
        """
        self._refuse_shared(ends)
        arguments = {end: state for end, state in ends.items() if end in self._parameters}
        puzzle = self._reconstructed(arguments) if arguments else None
        if puzzle is None:
            return self._variant(ends, ends)

        overrides = {end: getattr(self._puzzle, end) for end in ends_given(self._puzzle)}
        overrides |= {end: state for end, state in ends.items() if not (end in arguments and self._is_field(end))}
        if self._keeps_other_end:
            for end in ENDS:
                if end not in ends and not self._is_current(end, getattr(puzzle, end, None)):
                    overrides[end] = getattr(self._puzzle, end, None)
        if not overrides:
            return puzzle
        not_constructed_with = {end: state for end, state in overrides.items() if end not in arguments}
        return EndChanger(puzzle, self._members)._variant(overrides, not_constructed_with)

    # What is known about the class

    @cached_property
    def _dependencies(self) -> Dependencies:
        return Dependencies(self._puzzle)

    @cached_property
    def _caches(self) -> set[str]:
        """The attributes that are filled while the puzzle is searched."""
        return self._dependencies.written_by([*self._members, *_SEARCHED, *HINTS_FOR_OWN_ENDS])

    @cached_property
    def _parameters(self) -> dict[str, str]:
        """For each end that the constructor takes, the name of the parameter."""
        keywords = _keywords_of(self._family)
        names = {end: end if end in keywords else self._dependencies.parameter_for(end) for end in ENDS}
        return {end: name for end, name in names.items() if name and name in keywords}

    @cached_property
    def _recipe(self) -> Recipe | None:
        changed = self._dependencies.changed_in_place() | self._dependencies.rebuilt_collections() | self._caches
        return Recipe.of(self._puzzle, self._family, self._parameters, changed)

    @cached_property
    def _altered(self) -> set[str]:
        """The attributes in which the caller's argument cannot be told apart from what the class has added to it."""
        return set(self._recipe.altered.values()) if self._recipe else set()

    def _is_current(self, end: str, state: State) -> bool:
        """Whether the puzzle already has this value for the end."""
        return is_same(state, getattr(self._puzzle, end, None), self._family)

    def _is_field(self, end: str) -> bool:
        return self._parameters.get(end) == end and (attrs.has(self._family) or dataclasses.is_dataclass(self._family))

    def _needed(self, ends: Collection[str]) -> set[str]:
        """Return the attributes that must not be stale. `is_goal` needs none if a new goal replaces it."""
        members = [name for name in self._members if not (name == "is_goal" and "goal" in ends)]
        return self._dependencies.read_by(members) - set(ENDS)

    # Constructing the puzzle again

    def _reconstructed(self, ends: Mapping[str, State]) -> Puzzle | None:
        """Call the class with the new ends. Return None if that is unsafe, or if the class ignores them."""
        if self._recipe is None:
            return None
        unexplained = self._recipe.unexplained - ends.keys() - self._caches
        doubtful = unexplained | self._altered
        if doubtful and any(doubtful & self._dependencies.derived(end, state) for end, state in ends.items()):
            return None
        changes = {self._parameters[end]: state for end, state in ends.items()}
        # A parameter of another name may want something other than a state, and **keywords may not take an end.
        is_guess = changes.keys() != ends.keys() & inspect.signature(self._family).parameters.keys()
        variant_would_do = not any(self._needs_reconstruction(end, ends) for end in ends)
        # In any other case, an error from the constructor is the class's verdict on the new ends, for the user to see.
        with wrong_guess_suppressed() if is_guess or variant_would_do else nullcontext():
            puzzle = self._recipe.make(changes)
            for name in unexplained:
                object.__setattr__(puzzle, name, self._attributes[name])
            if all(_has_end(puzzle, end, state) for end, state in ends.items()):
                return puzzle
        return None

    def _needs_reconstruction(self, end: str, ends: Mapping[str, State]) -> bool:
        return self._is_field(end) or bool(self._dependencies.derived(end, ends[end]) & {*self._needed(ends), *ENDS})

    # Making a variant

    def _variant(self, ends: Mapping[str, State], not_constructed_with: Mapping[str, State]) -> Puzzle:
        """Return a variant with these ends. Raises UsageError if an attribute would be stale.

        `not_constructed_with` are the ends that the constructor was not given. Only they can make an attribute stale.
        """
        fresh_caches: dict[str, Any] = {}
        for end, state in not_constructed_with.items():
            if not self._is_current(end, state):
                fresh_caches |= self._fresh_caches(end, ends)
        variant = variant_of(self._puzzle, ends)
        for name, value in fresh_caches.items():
            object.__setattr__(variant, name, value)
        return variant

    def _fresh_caches(self, end: str, ends: Mapping[str, State]) -> dict[str, Any]:
        """Return the initial values of the caches that depend on this end.

        Every other needed attribute that depends on the end must have the same value in a trial construction with the
        new ends. Raises UsageError if one does not.
        """
        needed = self._needed(ends) & self._attributes.keys()
        if not needed:
            return {}
        trial = self._trial_attributes(ends)
        # Comparing two trials also finds a dependence that the bytecode does not show, as through `exec`.
        changed = (self._equal_in(self._trial_with_own_ends) & trial.keys()) - self._equal_in(trial)
        derived = (self._dependencies.derived(end, ends[end], fixed=ENDS) | changed) & needed
        # A trial overrides only `self.start` and `self.goal`, so it says nothing of values computed from an alias.
        untested = self._dependencies.derived_from_aliases(end, ends[end])
        stale = {name for name in derived if name in untested or not self._is_valid_after(trial, name)}
        stale |= self._dependencies.parts_holding(end, ends[end]) & self._needed(ends)
        if stale:
            raise self._refusal(end, sorted(stale), self._advice(end))
        return {name: trial[name] for name in derived & self._caches}

    def _trial_attributes(self, ends: Mapping[str, State]) -> dict[str, Any]:
        """Return the attributes that the constructor sets if it sees these ends; none if it cannot be run."""
        if self._recipe is None:
            return {}
        own_ends = {name: getattr(self._puzzle, name) for name in ENDS if hasattr(self._puzzle, name)}
        return self._recipe.attributes_given({**own_ends, **ends}) or {}

    @cached_property
    def _trial_with_own_ends(self) -> dict[str, Any]:
        return self._trial_attributes({})

    def _equal_in(self, trial: Mapping[str, Any]) -> set[str]:
        """Return the attributes that equal the puzzle's own in this trial, except those that no trial reproduces."""
        unexplained = self._recipe.unexplained if self._recipe else set()
        equal = set()
        for name in (trial.keys() & self._attributes.keys()) - unexplained:
            with wrong_guess_suppressed():  # comparing arrays gives no truth value
                if trial[name] == self._attributes[name]:
                    equal.add(name)
        return equal

    def _is_valid_after(self, trial: Mapping[str, Any], name: str) -> bool:
        """Whether a trial with the new ends shows that this attribute can be kept, or, if it is a cache, reset."""
        if self._recipe is None or name not in trial or name in self._altered:
            return False
        if name in self._recipe.unexplained:
            return name in self._caches  # a cache differs because it has been filled since the construction
        return is_same(trial[name], self._attributes[name], self._family)

    # Refusing

    def _refuse_shared(self, ends: Mapping[str, State]) -> None:
        """Refuse if a global or a class attribute would be stale. Computing it again would change the original too."""
        shared = self._dependencies.shared
        if not shared:
            return
        for end, state in ends.items():
            stale = self._dependencies.derived(end, state) & shared & self._needed(ends)
            if stale and not self._is_current(end, state):
                names = sorted(name.removeprefix(GLOBAL) for name in stale)
                raise self._refusal(end, names, "Keep it on self, not on the class or in a global.")

    def _advice(self, end: str) -> str:
        if end in self._parameters:
            return f"Make a new {self._family.__name__} with that {end} as its parameter {self._parameters[end]!r}."
        return f"Make {end} a field or a parameter of __init__, or read self.{end} where the value is needed."

    def _refusal(self, end: str, stale: list[str], advice: str) -> UsageError:
        family = self._family.__name__
        names = " and ".join(map(repr, stale))
        return UsageError(
            f"{family} computed {names} from its own {end}, which would be stale with another {end}. {advice}"
        )


def _keywords_of(family: type) -> set[str]:
    """Return the names of a class's parameters. If it takes `**keywords`, add the ends that a base class takes."""
    parameters = inspect.signature(family).parameters
    names = set(parameters)
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        for base in family.__mro__:
            for constructor in functions_of(vars(base).get("__init__")):
                names |= set(ENDS).intersection(parameters_of(constructor.__code__))
    return names


def _has_end(puzzle: Puzzle, end: str, state: State) -> bool:
    task = Task.of(puzzle)
    if end == "start":
        return bool(task.start == state)
    return task.is_goal(state) and (not hasattr(puzzle, "goal") or task.goal == state)
