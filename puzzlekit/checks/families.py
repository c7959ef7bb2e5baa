"""Checks a theorem about every size of a puzzle, by passing it to the checker for its kind of proof.

The certificate's `pattern` gives the puzzle at every size n, and its `claim` gives a number a(n) for each size. The
`measure` says what a(n) counts. The `evidence` is either a *potential*, which gives each state's distance (see
`theorem.py`), or, if it has the key "layers", a *recursion* from each size to the one below (see `recursion/`).

- distance: the length of a shortest solution. Either kind proves it.
- states: the number of states that can be reached from the start. Either kind proves it.
- radius: the greatest distance from the start to a reachable state. It needs a potential.
- optimal_solutions: the number of shortest solutions. It needs a recursion.
- mean_distance: the mean distance to a goal. It needs two potentials: see `mean.py`.

Only the distance can be proved where moves have costs, and only by a recursion. A theorem about the distance may also
have a `solver`, which is then shown to attain that distance at every size.
"""

from collections.abc import Callable
from typing import Any

from puzzlekit.checks.documents import malformed, member, require
from puzzlekit.checks.mean import check_mean
from puzzlekit.checks.reachable import check_radius, check_states, from_the_start
from puzzlekit.checks.recursion.counts import SolutionCounts, StateCounts, check_count
from puzzlekit.checks.recursion.minimum import LengthRecurrence, Recursion
from puzzlekit.checks.recursion.solver import check_solver
from puzzlekit.checks.theorem import Claim, Induction, RulePattern
from puzzlekit.model.measures import MEASURES


def measure_of(document: dict[str, Any]) -> str:
    """Returns what the theorem counts. A certificate of version 1 is always about the distance."""
    measure = member(document, "measure") if member(document, "version") > 1 else "distance"
    if not isinstance(measure, str) or measure not in MEASURES:
        malformed('"measure" is unknown')
    return measure


def check_theorem(document: dict[str, Any], tick: Callable[[], None]) -> None:
    """Raises Refuted unless the evidence proves the claim for every size, or Malformed if it cannot be read."""
    claim = Claim.read(member(document, "claim"))
    measure = measure_of(document)
    pattern = RulePattern.read(member(document, "pattern"))
    evidence = member(document, "evidence")
    is_recursion = isinstance(evidence, dict) and "layers" in evidence
    if pattern.costs and not (is_recursion and measure == "distance"):
        malformed("with costs, only a recursion for the distance can be checked")
    if "solver" in document:
        if measure != "distance":
            malformed("a solver belongs to a theorem about the distance")
        check_solver(pattern, document["solver"], claim, tick)
    if is_recursion:
        _check_recursion(Recursion(pattern, evidence, tick), evidence, claim, measure)
        return
    if measure == "optimal_solutions":
        malformed("a potential cannot prove a number of solutions")
    if measure == "mean_distance":
        count = Claim.read(member(document, "count"))
        require(count.smallest == claim.smallest, "The total and the count begin at different sizes.")
        from_start = checked_potential(from_the_start(pattern), member(evidence, "from_start"), tick)
        check_mean(checked_potential(pattern, evidence, tick), from_start, claim, count)
        return
    induction = checked_potential(pattern if measure == "distance" else from_the_start(pattern), evidence, tick)
    check_claim = {"distance": Induction.check_claim, "states": check_states, "radius": check_radius}[measure]
    check_claim(induction, claim)


def checked_potential(pattern: RulePattern, evidence: Any, tick: Callable[[], None]) -> Induction:
    """Reads a potential, and checks that it is each word's exact distance to the pattern's goals."""
    induction = Induction(pattern, evidence, tick)
    induction.check_goals()
    induction.check_moves()
    return induction


def _check_recursion(recursion: Recursion, evidence: Any, claim: Claim, measure: str) -> None:
    if measure in ("radius", "mean_distance"):
        malformed("a recursion cannot prove a radius or a mean")
    if measure == "states":  # reachability does not depend on which way is shortest
        check_count(StateCounts(recursion), claim, recursion.pattern.offset, recursion.loop, evidence)
        return
    lengths = LengthRecurrence(recursion, evidence)
    lengths.check_slacks()
    if measure == "distance":
        lengths.check_claim(claim)
    else:
        check_count(SolutionCounts(lengths), claim, recursion.pattern.offset, lengths.period, evidence)
