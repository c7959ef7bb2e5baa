"""A variant is a copy of a puzzle in which `start` or `goal` is overridden.

A wrapper that delegates to the original puzzle would not do: the user's own methods read `self.start` and `self.goal`,
and must see the new values. Those may be class constants, frozen fields or read-only properties, and only a subclass
can override all of these. So each variant is an instance of a subclass that is generated for it. It therefore equals no
other puzzle, and shares no entry of a `functools.cache` with the original.

The subclass also switches off whatever was written for the class's own ends: `heuristic`, `why_unsolvable`, and the
claim that a solver is proved.
"""

from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from functools import partial
from types import BuiltinFunctionType, MemberDescriptorType
from typing import Any

from puzzlekit.model.other_ends.introspection import is_cached_property
from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.model.solver import Solver

HINTS_FOR_OWN_ENDS = "heuristic", "why_unsolvable"
ENDS_GIVEN = "__puzzlekit_given__"  # only generated subclasses and adopted puzzles have this member


def ends_given(puzzle: Puzzle) -> tuple[str, ...]:
    """Return the names of the ends that a variant overrides. Any other puzzle has none."""
    return getattr(puzzle, ENDS_GIVEN, ())


def is_generated(cls: type) -> bool:
    """Whether this class was generated for a variant."""
    return ENDS_GIVEN in vars(cls)


def family_of(puzzle: Puzzle) -> type[Puzzle]:
    """Return the class that the user wrote, which a variant's class derives from."""
    return next(cls for cls in type(puzzle).__mro__ if not is_generated(cls))


def variant_of(puzzle: Puzzle, ends: Mapping[str, State]) -> Puzzle:
    """Return a variant with these ends. The caller must make sure that no attribute goes stale."""
    family = family_of(puzzle)
    has_solvers_attribute = "solvers" in vars(puzzle) and not is_cached_property(family, "solvers")
    overrides: dict[str, Any] = {**ends, ENDS_GIVEN: (*ends_given(puzzle), *ends)}
    overrides |= {name: getattr(Puzzle, name) for name in HINTS_FOR_OWN_ENDS}
    if "goal" in ends:
        overrides["is_goal"] = Puzzle.is_goal
    subclass = namesake_class(type(puzzle), type(puzzle), overrides)
    if not has_solvers_attribute:
        subclass.solvers = property(partial(unproved_solvers, subclass))  # type: ignore[assignment, method-assign]

    variant = _copy_as(subclass, puzzle)
    for name in list(vars(variant)):
        if name in overrides or is_cached_property(family, name):
            del vars(variant)[name]
    if has_solvers_attribute:
        vars(variant)["solvers"] = {name: Solver(moves) for name, moves in vars(puzzle)["solvers"].items()}
    return variant


def never_solved(puzzle: Puzzle) -> Puzzle:
    """Return a stand-in for a puzzle that has no goal. Its `is_goal` accepts no state, as the engines expect a test."""

    def is_goal(self: Puzzle, state: State) -> bool:
        return False

    return _copy_as(namesake_class(type(puzzle), type(puzzle), {"is_goal": is_goal}), puzzle)


def namesake_class(family: type, base: type, members: Mapping[str, Any]) -> type[Puzzle]:
    """Create a subclass of `base` with these members. It takes the name of `family`, which messages then show."""
    names = {"__module__": family.__module__, "__qualname__": family.__qualname__, "__doc__": family.__doc__}
    metaclass: Any = type(base)
    return metaclass(family.__name__, (base,), {**members, **names, "__slots__": ()})  # type: ignore[no-any-return]


def unproved_solvers(subclass: type[Any], variant: Puzzle) -> dict[str, Any]:
    """Return the solvers that a generated subclass inherits, none of them marked as proved."""
    offered = dict(super(subclass, variant).solvers)
    return {name: solver.unproved() if isinstance(solver, Solver) else solver for name, solver in offered.items()}


def _copy_as(subclass: type[Puzzle], puzzle: Puzzle) -> Puzzle:
    """Return a shallow copy of the puzzle that is an instance of the subclass."""
    source = copy(puzzle)  # so that the class's own `__copy__` or `__getstate__` decides what a copy holds
    instance = _allocate(subclass, source)
    vars(instance).update(vars(source))
    for cls in type(source).__mro__:
        for slot in vars(cls).values():
            if type(slot) is MemberDescriptorType:
                with suppress(AttributeError):  # the slot is empty, or read-only in a built-in base
                    slot.__set__(instance, slot.__get__(source))
    return instance


def _allocate(subclass: type[Puzzle], source: Puzzle) -> Puzzle:
    """Create an instance with no attributes, and run none of the user's code.

    If the puzzle also derives from a built-in container, as a named tuple does, the instance gets its items.
    """
    built_in: Any = next(cls for cls in subclass.__mro__ if isinstance(vars(cls).get("__new__"), BuiltinFunctionType))
    if built_in is object:
        return object.__new__(subclass)
    instance: Puzzle = built_in.__new__(subclass, source)
    if built_in.__init__ is not object.__init__:  # a mutable container is filled by `__init__`
        built_in.__init__(instance, source)
    return instance
