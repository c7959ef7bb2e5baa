"""Checks a certificate that one puzzle's cheapest solution costs d, or that the puzzle has no solution.

Without costs, d is the number of moves. The lower bound, which also proves that there is no solution, comes from one of
two keys of the evidence:

- "potential": a function of the state that is 0 at the goals and stands for d at the start, and that no move lowers by
  more than its weight. See `Potential`.
- "layers": all states that the start reaches for less than d, none of which is a goal. See `check_layers`.

The upper bound comes from "solution", a list of moves that cost d. A potential may do without that list, if every state
of finite potential that is not a goal has a move that lowers the potential by its weight.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from puzzlekit.checks.documents import PLAIN_VERSION, array, integer, malformed, member, require
from puzzlekit.checks.instance import Instance, check_layers, check_solution
from puzzlekit.checks.potential import Potential
from puzzlekit.support.recursion_limit import deep_recursion


def claimed_minimum(document: dict[str, Any]) -> int | Fraction | None:
    """Returns the claimed cost, or None for the claim that there is no solution."""
    minimum = member(member(document, "claim"), "minimum")
    if type(minimum) is list:
        numerator, denominator = array(minimum, "the claim", 2)
        return Fraction(integer(numerator, "the claim", 0), integer(denominator, "the claim", 1))
    return None if minimum == "unsolvable" else integer(minimum, "the claim", 0)


def _claimed_units(document: dict[str, Any], instance: Instance) -> int | None:
    minimum = claimed_minimum(document)
    if minimum is None:
        return None
    units = minimum * instance.scale
    require(units.denominator == 1, "No sum of the rules' costs is what the claim says.")
    return units.numerator


def check_minimum(document: dict[str, Any], instance: Instance, tick: Callable[[], None]) -> None:
    """Raises Refuted unless the evidence proves both bounds."""
    if instance.has_costs and member(document, "version") <= PLAIN_VERSION:
        malformed("its version has no costs")  # an earlier release would take every cost for 1
    distance = _claimed_units(document, instance)
    evidence = member(document, "evidence")
    if type(evidence) is dict and "potential" in evidence:
        with deep_recursion(len(instance.sizes)):
            potential = Potential(instance, evidence["potential"], tick)
            require(potential.cost_of_start() == distance, "The potential at the start is not what the claim says.")
            potential.check_goals()
            potential.check_lower_bound()
            if distance is not None and "solution" not in evidence:
                potential.check_upper_bound()
                return
    else:
        check_layers(instance, evidence, distance, tick)
    if distance is not None:
        check_solution(instance, member(evidence, "solution"), distance, tick)
