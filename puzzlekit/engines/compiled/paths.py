"""Reads solutions off finished searches."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple, Protocol

from puzzlekit.engines.answers import Route, moves_along
from puzzlekit.engines.compiled.search import Search
from puzzlekit.engines.method import Attempt
from puzzlekit.engines.structure.problem import Problem
from puzzlekit.engines.structure.symmetry import Symmetry
from puzzlekit.model.errors import InternalError
from puzzlekit.model.rules import Code, RuleSet


class Found(NamedTuple):
    distance: int
    codes: Callable[[], list[Code]]  # from the start to a goal; only for a search that was asked to keep them


class Layers(Protocol):
    def lies_at(self, code: Code, depth: int) -> bool: ...


def route_of(attempt: Attempt, problem: Problem, found: Found | None) -> Route | None:
    if found is None or attempt.question.moves == "unwanted":
        return found and Route(found.distance, found.distance, None)
    codes, task = cache(found.codes), attempt.task
    return Route(found.distance, found.distance, lambda: moves_along(task, map(problem.rules.decode, codes())))


def descend(search: Layers, steps: RuleSet, code: Code, depth: int, mirror: Symmetry | None = None) -> list[Code]:
    """Take steps, each to a state (or one whose mirror image is) a layer nearer the search's seeds."""
    codes = [code]
    for earlier in reversed(range(depth)):
        options = [after for after in steps.successors(codes[-1]) if after not in codes[-2:]]
        found = next((code for code in options if search.lies_at(mirror(code) if mirror else code, earlier)), None)
        if found is None:
            raise InternalError(f"The search lost its way back at depth {earlier}.")
        codes.append(found)
    return codes


def walk_back(search: Search, rules: RuleSet, code: Code, depth: int) -> list[Code]:
    """From a state to the seed of a search over these rules."""
    if rules.reversed is not None:
        return descend(search, rules.reversed, code, depth)
    codes = [code]
    for earlier in reversed(range(depth)):
        codes.append(next(code for code in search.layer(earlier) if codes[-1] in rules.successors(code)))
    return codes
