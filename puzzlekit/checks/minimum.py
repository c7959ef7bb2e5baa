"""Checks a certificate that one puzzle's shortest solution has d moves, or that the puzzle has no solution.

The lower bound, which also proves that there is no solution, comes from one of two keys of the evidence:

- "potential": a function of the state that is 0 at the goals and d at the start, and that no move lowers by more than
  1. See `Potential`.
- "layers": all states within d - 1 moves of the start, none of which is a goal. See `check_layers`.

The upper bound comes from "solution", a list of d moves. A potential may do without that list, if every state of finite
potential that is not a goal has a move that lowers the potential by 1.
"""

from collections.abc import Callable
from typing import Any

from puzzlekit.checks.documents import integer, member, require
from puzzlekit.checks.instance import Instance, check_layers, check_solution
from puzzlekit.checks.potential import Potential
from puzzlekit.support.recursion_limit import deep_recursion


def claimed_minimum(document: dict[str, Any]) -> int | None:
    """Returns the claimed number of moves, or None for the claim that there is no solution."""
    minimum = member(member(document, "claim"), "minimum")
    return None if minimum == "unsolvable" else integer(minimum, "the claim", 0)


def check_minimum(document: dict[str, Any], instance: Instance, tick: Callable[[], None]) -> None:
    """Raises Refuted unless the evidence proves both bounds."""
    distance = claimed_minimum(document)
    evidence = member(document, "evidence")
    if type(evidence) is dict and "potential" in evidence:
        with deep_recursion(len(instance.sizes)):
            potential = Potential(instance, evidence["potential"], tick)
            require(potential.of_start() == distance, "The potential at the start is not what the claim says.")
            potential.check_goals()
            potential.check_lower_bound()
            if distance is not None and "solution" not in evidence:
                potential.check_upper_bound()
                return
    else:
        check_layers(instance, member(evidence, "layers"), distance, tick)
    if distance is not None:
        check_solution(instance, member(evidence, "solution"), distance, tick)
