"""Checks a theorem, by whichever argument its evidence gives."""

from collections.abc import Callable
from typing import Any

from puzzlekit.checks.documents import malformed, member
from puzzlekit.checks.reach import check_radius, check_states, from_the_start
from puzzlekit.checks.recursion.counts import Solutions, States, check_count
from puzzlekit.checks.recursion.minimum import Growing, Recursion
from puzzlekit.checks.theorem import Claim, Induction, Pattern
from puzzlekit.model.measures import MEASURES


def measure_of(document: dict[str, Any]) -> str:
    measure = member(document, "measure") if member(document, "version") > 1 else "distance"
    return measure if isinstance(measure, str) and measure in MEASURES else malformed('"measure" is unknown')


def check_theorem(document: dict[str, Any], tick: Callable[[], None]) -> None:
    """Raises Refuted unless the evidence proves the claim for every size of the pattern."""
    claim, measure = Claim.read(member(document, "claim")), measure_of(document)
    pattern, evidence = Pattern.read(member(document, "pattern")), member(document, "evidence")
    if isinstance(evidence, dict) and "layers" in evidence:
        _check_recursion(Recursion(pattern, evidence, tick), evidence, claim, measure)
        return
    if measure == "optimal_solutions":
        malformed("a potential does not count solutions")
    induction = Induction(pattern if measure == "distance" else from_the_start(pattern), evidence, tick)
    induction.check_goals()
    induction.check_moves()
    {"distance": Induction.check_claim, "states": check_states, "radius": check_radius}[measure](induction, claim)


def _check_recursion(recursion: Recursion, evidence: Any, claim: Claim, measure: str) -> None:
    if measure == "radius":
        malformed("layers do not give a radius")
    if measure == "states":  # which needs to know only what can be reached
        check_count(States(recursion), claim, recursion.pattern.offset, recursion.loop, evidence)
        return
    growing = Growing(recursion, evidence)
    growing.check_slacks()
    if measure == "distance":
        growing.check_claim(claim)
    else:
        check_count(Solutions(growing), claim, recursion.pattern.offset, growing.period, evidence)
