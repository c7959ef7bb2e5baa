"""Finds the procedures that differ only in their constants, such as the names of pegs.

The first procedure of each such group is its *model*. Only models are printed, and the constants that vary within a
group become the model's parameters.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from puzzlekit.proofs.solvers.program import CallStep, MoveStep, SolverProgram
from puzzlekit.proofs.solvers.templates import TextTemplate

Renaming: TypeAlias = dict[Any, Any]  # from the model's constants to those of another procedure


class RenamedModel(NamedTuple):
    """A procedure, expressed as a model with other constants. A model is its own, with the identity for a renaming."""

    model: int
    renaming: Renaming


def models_of(program: SolverProgram, tick: Callable[[], None]) -> dict[int, RenamedModel]:
    """Express each procedure of a program by a model."""
    renamed: dict[int, RenamedModel] = {}
    models: list[int] = []
    for number in program.procedures:
        tick()
        for model in models:
            renaming = _renaming_between(program, model, number)
            if renaming is not None:
                renamed[number] = RenamedModel(model, renaming)
                break
        else:
            models.append(number)
            renamed[number] = RenamedModel(number, _renaming_between(program, number, number) or {})
    return renamed


def _renaming_between(program: SolverProgram, model: int, copy: int) -> Renaming | None:
    """Return the one-to-one renaming that turns the model and all its callees into the copy and its callees."""
    renaming: Renaming = {}
    pairs = [(model, copy)]  # grows while it is walked
    seen = set(pairs)
    for left, right in pairs:
        left_bodies = program.procedures[left].bodies
        right_bodies = program.procedures[right].bodies
        if [(case, len(body)) for case, body in left_bodies] != [(case, len(body)) for case, body in right_bodies]:
            return None
        # The usual body goes first, as the order of the renaming becomes the order of the parameters.
        for (_, left_body), (_, right_body) in zip(reversed(left_bodies), reversed(right_bodies), strict=True):
            for step, twin in zip(left_body, right_body, strict=True):
                if isinstance(step, MoveStep) and isinstance(twin, MoveStep):
                    if not _unify(step.move.value, twin.move.value, renaming):
                        return None
                elif isinstance(step, CallStep) and isinstance(twin, CallStep) and step.drop == twin.drop:
                    callees = step.procedure, twin.procedure
                    if callees not in seen:
                        seen.add(callees)
                        pairs.append(callees)
                else:
                    return None
    return renaming if len(set(renaming.values())) == len(renaming) else None


def _unify(left: Any, right: Any, renaming: Renaming) -> bool:
    """Extend the renaming so that it turns the left template into the right one. Return whether that is possible."""
    if type(left) is not type(right):
        return False
    if isinstance(left, TextTemplate):
        return _unify(left.tokens, right.tokens, renaming)
    if type(left) is tuple:
        return len(left) == len(right) and all(_unify(*pair, renaming) for pair in zip(left, right, strict=True))
    can_be_renamed = type(left) is int or (type(left) is str and left.strip() != "")
    renamed = renaming.setdefault(left, right) if can_be_renamed else left
    return bool(renamed == right)
