"""Recovers the path of a solution from the layers of a finished search over rules, which keeps no parents."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple, Protocol

from puzzlekit.rules.problem import Problem
from puzzlekit.rules.rule_set import Code, RuleSet
from puzzlekit.rules.symmetry import Symmetry
from puzzlekit.search.method import Attempt
from puzzlekit.search.native.stores.layered_search import LayeredSearch
from puzzlekit.search.route import Route, moves_along
from puzzlekit.support.errors import InternalError


class FoundSolution(NamedTuple):
    """A solution as a search in machine code reports it."""

    length: int
    codes: Callable[[], list[Code]] | None  # recovers the states from the start to the goal, if the search kept enough


class SearchLayers(Protocol):
    def lies_at(self, code: Code, depth: int) -> bool: ...


def route_of(attempt: Attempt, problem: Problem, found: FoundSolution | None) -> Route | None:
    """The route for a solution over rules. Without costs, its states are recovered only on demand."""
    if found is None:
        return None
    if problem.rules.has_costs:
        assert found.codes
        return Route.through(attempt.task, list(map(problem.rules.decode, found.codes())))
    distance = problem.rules.total(found.length)  # a cost of 1 may be a float
    if found.codes is None or attempt.question.moves == "unwanted":
        return Route(distance, found.length, None)
    codes, task = cache(found.codes), attempt.task
    return Route(distance, found.length, lambda: moves_along(task, map(problem.rules.decode, codes())))


def descend(search: SearchLayers, rules: RuleSet, code: Code, depth: int, mirror: Symmetry | None = None) -> list[Code]:
    """A path from a state at this depth to a seed of the search. `rules` must undo the search's own moves.

    With a mirror, it is the mirror images of the path's states that lie in the search's layers.
    """
    codes = [code]
    for earlier in reversed(range(depth)):
        candidates = [after for after in rules.successors(codes[-1]) if after not in codes[-2:]]
        nearer = next((code for code in candidates if search.lies_at(mirror(code) if mirror else code, earlier)), None)
        if nearer is None:
            raise InternalError(f"The search lost its way back at depth {earlier}.")
        codes.append(nearer)
    return codes


def walk_back(search: LayeredSearch, rules: RuleSet, code: Code, depth: int) -> list[Code]:
    """A path from a state at this depth back to the seed of a search over these rules."""
    if rules.reversed is not None:
        return descend(search, rules.reversed, code, depth)
    codes = [code]
    for earlier in reversed(range(depth)):
        codes.append(next(parent for parent in search.layer(earlier) if codes[-1] in rules.successors(parent)))
    return codes
