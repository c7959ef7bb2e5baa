"""Finds the procedures that differ only in their constants, such as the names of pegs."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from puzzlekit.engines.induction.solvers.program import Call, Play, Program
from puzzlekit.engines.induction.solvers.templates import Number, Text

Renaming = dict[Any, Any]


class Instance(NamedTuple):
    """A procedure as another, its model, with other constants."""

    model: int
    renaming: Renaming


def instances_of(program: Program, tick: Callable[[], None]) -> dict[int, Instance]:
    instances: dict[int, Instance] = {}
    models: list[int] = []
    for number in program.procedures:
        tick()
        found = (
            Instance(model, renaming) for model in models if (renaming := _between(program, model, number)) is not None
        )
        instances[number] = next(found, None) or Instance(number, _between(program, number, number) or {})
        models += [number] * (instances[number].model == number)
    return instances


def _between(program: Program, model: int, other: int) -> Renaming | None:
    """The one renaming that turns the model, and all that it calls, into the other."""
    renaming: Renaming = {}
    pairs, seen = [(model, other)], {(model, other)}
    for one, two in pairs:
        ours, theirs = program.procedures[one].bodies, program.procedures[two].bodies
        if [(case, len(body)) for case, body in ours] != [(case, len(body)) for case, body in theirs]:
            return None
        for (_, body), (_, twin) in reversed(list(zip(ours, theirs, strict=True))):
            for step, match in zip(body, twin, strict=True):
                if isinstance(step, Play) and isinstance(match, Play):
                    if not _unify(step.move.value, match.move.value, renaming):
                        return None
                elif not (isinstance(step, Call) and isinstance(match, Call) and step.drop == match.drop):
                    return None
                elif (pair := (step.procedure, match.procedure)) not in seen:
                    seen.add(pair)
                    pairs.append(pair)
    return renaming if len(set(renaming.values())) == len(renaming) else None


def _unify(one: Any, other: Any, renaming: Renaming) -> bool:
    if type(one) is not type(other):
        return False
    if isinstance(one, Text):
        return _unify(one.pieces, other.pieces, renaming)
    if type(one) is tuple:
        return len(one) == len(other) and all(_unify(*pair, renaming) for pair in zip(one, other, strict=True))
    is_name = type(one) is int or (type(one) is str and one.strip() != "")
    return bool((renaming.setdefault(one, other) if is_name else one) == other)


def numbers_in(template: Any) -> Iterator[Number]:
    if isinstance(template, Number):
        yield template
    for part in template.pieces if isinstance(template, Text) else template if isinstance(template, tuple) else ():
        yield from numbers_in(part)
