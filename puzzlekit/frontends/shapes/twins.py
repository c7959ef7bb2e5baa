"""Refuses a shape in which one value stands for an equal value that the code could tell from it.

States often mix 1 with True and 0 with False, as after `cell = not cell`. That is harmless in code that never asks for
a value's type, identity or text.
"""

from itertools import pairwise
from types import CodeType
from typing import Any

from puzzlekit.frontends import bytecode
from puzzlekit.frontends.purity.watch import PurityWatch
from puzzlekit.frontends.records import has_parts, parts_of
from puzzlekit.frontends.shapes.domains import Misfit
from puzzlekit.frontends.shapes.shape import Shape
from puzzlekit.frontends.traits import exact_key
from puzzlekit.support.text import brief

_TELLING_NAMES = frozenset({"type", "isinstance", "__class__", "str", "repr"})


def require_no_twins(shape: Shape, watch: PurityWatch) -> None:
    """Raises Misfit."""
    for domain in (domain for part in shape.walk() for domain in part.domains_in_use()):
        for twins in domain.twins.values():
            if not _differ_only_in_bools(*twins) or any(map(_may_tell_types, watch.codes)):
                first, second = map(brief, twins)
                raise Misfit(f"its states hold both {first} and {second}, which are equal but of different types")


def _differ_only_in_bools(first: Any, second: Any) -> bool:
    if type(first) is type(second) and has_parts(type(first)):
        return all(map(_differ_only_in_bools, parts_of(first), parts_of(second)))
    return exact_key(first) == exact_key(second) or {type(first), type(second)} == {int, bool}


def _may_tell_types(code: CodeType) -> bool:
    program = bytecode.listing(code)
    if isinstance(program, str) or not _TELLING_NAMES.isdisjoint(code.co_names):
        return True
    return any(name == "is_op" and before != ("constant", None) for before, (name, _) in pairwise(program.steps))
