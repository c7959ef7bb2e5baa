"""Recovers the arguments that a puzzle was constructed from, so that it can be constructed again with other ends.

The arguments are guessed from the attributes that have the names of the parameters. The guess is tested by calling the
class and comparing the attributes of the result with the puzzle's.
"""

import inspect
from collections.abc import Collection, Mapping
from copy import deepcopy
from typing import Any, Self

import attrs

from puzzlekit.model.code_digest import Opaque, source_digest
from puzzlekit.model.other_ends.introspection import attributes_of
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.support.errors import wrong_guess_suppressed


def is_same(first: Any, second: Any, family: type) -> bool:
    """Whether two values are known to be the same. Unlike `==`, this also compares arrays and closures."""
    if first is second:
        return True
    if type(first) is not type(second):
        return False
    try:
        return source_digest(first, family) == source_digest(second, family)
    except Opaque:
        return False


@attrs.frozen
class Recipe:
    """A call of the puzzle's class that reproduces the puzzle.

    An argument is left out wherever its default gives the puzzle's value, so that the class computes it from new ends.
    """

    family: type[Puzzle]
    arguments: dict[str, Any]
    unexplained: set[str]
    """The attributes that the call does not reproduce, such as those that were set after the construction."""
    altered: dict[str, str]
    """Maps a parameter to the attribute that its argument was taken from, if the class may have changed that value."""

    @classmethod
    def of(
        cls, puzzle: Puzzle, family: type[Puzzle], parameters: Mapping[str, str], changed: Collection[str]
    ) -> Self | None:
        """Return the recipe with the fewest unexplained attributes, or None if the class refuses every guess.

        Args:
            parameters: the name of the parameter that takes each end.
            changed: the attributes that the class changes after it has set them.
        """
        signature = inspect.signature(family)
        attributes = attributes_of(puzzle)
        fields = {field.alias: field.name for field in getattr(family, "__attrs_attrs__", ())}
        arguments = {name: getattr(puzzle, end) for end, name in parameters.items() if hasattr(puzzle, end)}
        altered = {}
        for name, parameter in signature.parameters.items():
            kept = [key for key in (fields.get(name), name, f"_{name}") if key in attributes]
            if kept and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                arguments[name] = attributes[kept[0]]
                if kept[0] in changed and arguments[name] is not parameter.default:
                    altered[name] = kept[0]
        best = cls._tried(family, arguments, altered, attributes)
        for name, value in list(arguments.items()):
            # A name that is not in the signature goes to **keywords, so it is optional.
            default = signature.parameters[name].default if name in signature.parameters else None
            if default is not inspect.Parameter.empty and default is not value:
                fewer = {key: argument for key, argument in arguments.items() if key != name}
                trial = cls._tried(family, fewer, altered, attributes)
                if trial and (best is None or trial.unexplained <= best.unexplained):
                    best, arguments = trial, fewer
        return best

    @classmethod
    def _tried(
        cls, family: type[Puzzle], arguments: dict[str, Any], altered: dict[str, str], attributes: Mapping[str, Any]
    ) -> Self | None:
        """Call the class with these arguments, and record which of the puzzle's `attributes` come out differently."""
        altered = {name: attribute for name, attribute in altered.items() if name in arguments}
        made = cls(family, arguments, set(), altered).attributes_from(family)
        if made is None:
            return None
        differing = {
            name for name in attributes if name not in made or not is_same(made[name], attributes[name], family)
        }
        return cls(family, arguments, differing, altered)

    def make(self, changes: Mapping[str, Any], family: type[Puzzle] | None = None) -> Puzzle:
        """Call the class, or the subclass `family`, with these `changes` to the arguments."""
        arguments = {**self.arguments, **changes}
        for name in self.altered.keys() - changes.keys():
            with wrong_guess_suppressed():  # some values, such as locks, cannot be copied
                arguments[name] = deepcopy(arguments[name])  # or the constructor would change the original puzzle
        positional = [
            arguments.pop(name, parameter.default)
            for name, parameter in inspect.signature(self.family).parameters.items()
            if parameter.kind is parameter.POSITIONAL_ONLY
        ]
        return (family or self.family)(*positional, **arguments)

    def attributes_from(self, family: type[Puzzle]) -> dict[str, Any] | None:
        """Construct an instance of this class and return its attributes, or None if the constructor raises."""
        with wrong_guess_suppressed():
            return attributes_of(self.make({}, family))
        return None

    def attributes_given(self, ends: Mapping[str, Any]) -> dict[str, Any] | None:
        """Construct the puzzle with `self.start` and `self.goal` fixed at these values, ignoring assignments to them.

        Returns its attributes, or None if the constructor raises.
        """
        members = {end: _fixed_property(state) for end, state in ends.items()}
        metaclass: Any = type(self.family)
        return self.attributes_from(metaclass(self.family.__name__, (self.family,), members))


def _fixed_property(value: Any) -> property:
    """Return a property that always gives this value, and ignores assignments."""
    return property(lambda _: value, lambda *_: None)
