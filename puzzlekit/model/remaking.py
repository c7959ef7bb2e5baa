"""Finds the arguments that a puzzle was made from, so that it can be made again with another start or goal."""

import inspect
from collections.abc import Collection, Mapping
from copy import deepcopy
from typing import Any, Self

import attrs

from puzzlekit.model.dependencies import attributes_of
from puzzlekit.model.errors import wrong_guess_suppressed
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.model.source import Opaque, source_digest


def is_same(one: Any, other: Any, family: type) -> bool:
    """Also for values that `==` cannot compare, such as arrays and closures."""
    if one is other or type(one) is not type(other):
        return one is other
    try:
        return source_digest(one, family) == source_digest(other, family)
    except Opaque:
        return False


@attrs.frozen
class Recipe:
    """Arguments from which the class makes the puzzle, except for the attributes that are `unexplained`.

    A default is left to the class wherever that gives the puzzle's value, so it is worked out anew from other ends.
    """

    family: type[Puzzle]
    arguments: dict[str, Any]
    unexplained: set[str]
    altered: dict[str, str]
    """By parameter, the attributes that are passed as arguments, though the class may have changed them since."""

    @classmethod
    def of(
        cls, puzzle: Puzzle, family: type[Puzzle], parameters: Mapping[str, str], changed: Collection[str]
    ) -> Self | None:
        """None if the puzzle does not keep its arguments.

        Args:
            parameters: the name of the parameter that takes each end.
            changed: the attributes that the class changes after it has set them.
        """
        signature, attributes = inspect.signature(family), attributes_of(puzzle)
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
            default = signature.parameters[name].default if name in signature.parameters else None  # in **keywords
            if default is not inspect.Parameter.empty and default is not value:
                fewer = {key: other for key, other in arguments.items() if key != name}
                trial = cls._tried(family, fewer, altered, attributes)
                if trial and (best is None or trial.unexplained <= best.unexplained):
                    best, arguments = trial, fewer
        return best

    @classmethod
    def _tried(
        cls, family: type[Puzzle], arguments: dict[str, Any], altered: dict[str, str], attributes: Mapping[str, Any]
    ) -> Self | None:
        altered = {name: attribute for name, attribute in altered.items() if name in arguments}
        made = cls(family, arguments, set(), altered).attributes_from(family)
        if made is None:
            return None
        differing = {
            name for name in attributes if name not in made or not is_same(made[name], attributes[name], family)
        }
        return cls(family, arguments, differing, altered)

    def make(self, changes: Mapping[str, Any], family: type[Puzzle] | None = None) -> Puzzle:
        signature = inspect.signature(self.family)
        arguments = {**self.arguments, **changes}
        for name in self.altered.keys() - changes.keys():
            with wrong_guess_suppressed():  # a lock, for one, cannot be copied
                arguments[name] = deepcopy(arguments[name])  # or the constructor would change the original puzzle
        in_order = [name for name, one in signature.parameters.items() if one.kind is one.POSITIONAL_ONLY]
        positional = [arguments.pop(name, signature.parameters[name].default) for name in in_order]
        return (family or self.family)(*positional, **arguments)

    def attributes_from(self, family: type[Puzzle]) -> dict[str, Any] | None:
        """None if the class refuses these arguments, which were only a guess."""
        with wrong_guess_suppressed():
            return attributes_of(self.make({}, family))
        return None

    def attributes_given(self, ends: Mapping[str, Any]) -> dict[str, Any] | None:
        """Construct the puzzle with `self.start` and `self.goal` fixed at these values, ignoring assignments to them.

        Returns its attributes, or None if the constructor raises.
        """
        pinned = {end: property(lambda _, state=state: state, lambda *_: None) for end, state in ends.items()}  # type: ignore[misc]
        return self.attributes_from(type(self.family)(self.family.__name__, (self.family,), pinned))  # type: ignore[misc]
