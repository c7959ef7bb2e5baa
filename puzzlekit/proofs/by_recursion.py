"""Guesses a proof by recursion on the largest piece.

A *level* is the number of letters in a state. A *layer* gives a path for each subproblem of one level, in terms of the
level below (see `layers.py`). The layers come to repeat, so the paths' lengths obey a linear recurrence.

A *slack* is an alternative's length minus the chosen path's. The paths are shortest if no slack is negative at any
level. This module fits the recurrence, finds lemmas that show this of the slacks, and fits a formula: the *claim*.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from random import Random
from typing import Any

from puzzlekit.checks.documents import Refuted
from puzzlekit.checks.recursion.counts import SolutionCounts, StateCounts
from puzzlekit.checks.recursion.minimum import LengthRecurrence, Recursion
from puzzlekit.checks.theorem import Claim
from puzzlekit.proofs.layers import LayerBuilder
from puzzlekit.proofs.lemmas import lemmas_for
from puzzlekit.proofs.recurrences import claim_for, shortest_recurrence
from puzzlekit.search.symbolic.key_paths import KeyPaths

# Each of these is tried in turn, the cheapest first.
_HEIGHTS = (27, 54, 108)  # levels that are solved in the search for layers that repeat
# The proof's period is this multiple of the number of layers that repeat. The lemmas need one root of the recurrence
# to be larger than all others, and a longer period merges roots such as 2 and -2.
_STRIDES = (1, 2, 3, 4, 6)
_ORDERS = (12, 32, 96)  # the longest recurrence that is looked for

_MOST_EVIDENCE_TERMS = 299  # the checker accepts no more


def guesses(paths: KeyPaths, smallest: int, measure: str) -> Iterator[tuple[Claim, dict[str, Any]]]:
    """Yield claims about the sizes from `smallest` on, each with its evidence, the simplest first.

    `measure` is "distance", "optimal_solutions" or "states". The claims have yet to pass the checker.
    """
    for recursion, layers in repeating_layers(paths, complete=True, regions=measure == "states"):
        with suppress(Refuted):
            if guess := _guess(recursion, layers, smallest, measure):
                yield guess


def repeating_layers(
    paths: KeyPaths, *, complete: bool, regions: bool = False
) -> Iterator[tuple[Recursion, dict[str, Any]]]:
    """Yield repeating layers, as the checker's `Recursion` and as certificate data. `LayerBuilder` has the options."""
    for height in _HEIGHTS:
        if layers := LayerBuilder(paths, height, complete=complete, regions=regions).repeating():
            with suppress(Refuted):
                yield Recursion(paths.pattern, layers, paths.tick, complete=complete), layers


def _guess(
    recursion: Recursion, layers: dict[str, Any], smallest: int, measure: str
) -> tuple[Claim, dict[str, Any]] | None:
    if measure == "states":
        return _guess_count(StateCounts(recursion), recursion, recursion.loop, smallest, layers)
    for stride in _STRIDES:
        evidence = evidence_of_optimality(recursion, layers, stride, strict=measure != "distance")
        if not evidence:
            continue
        if measure == "distance":
            claim = claim_for(recursion.minimum, smallest, recursion.pattern.offset)
            return (claim, evidence) if claim else None
        growing = LengthRecurrence(recursion, evidence)
        return _guess_count(SolutionCounts(growing), recursion, growing.period, smallest, evidence)
    return None


def _guess_count(
    counts: SolutionCounts | StateCounts, recursion: Recursion, period: int, smallest: int, evidence: dict[str, Any]
) -> tuple[Claim, dict[str, Any]] | None:
    recurrence = common_recurrence(counts.vector, counts.first, period)
    if not recurrence:
        return None
    claim = claim_for(counts.total, smallest, recursion.pattern.offset)
    return (claim, evidence | {"count_recurrence": recurrence}) if claim else None


def evidence_of_optimality(
    recursion: Recursion, layers: dict[str, Any], stride: int, *, strict: bool
) -> dict[str, Any] | None:
    """Add to the layers the recurrence of their lengths and the lemmas for their slacks. None if either is not found.

    With `strict`, the lemmas also show that each slack is either always 0 or always at least 1. Counting the optimal
    solutions needs that.
    """
    period = stride * recursion.loop
    recurrence = common_recurrence(recursion.vector, recursion.first, period)
    if not recurrence:
        return None
    for spare_terms in 16, 64, 200 // stride:  # a slack may take many terms to settle into steady growth
        terms = min(2 * len(recurrence) + spare_terms, _MOST_EVIDENCE_TERMS)
        evidence = layers | {"period": period, "recurrence": recurrence, "lemmas": [], "terms": terms}
        slacks = set().union(*map(recursion.slacks, LengthRecurrence(recursion, evidence).classes()))
        if strict:
            slacks |= {tuple(term - 1 for term in slack) for slack in slacks if any(slack)}
        if any(min(slack) < 0 for slack in slacks):
            return None
        lemmas = lemmas_for(sorted(slacks), len(recurrence), recursion.tick, scaled=True)
        if lemmas is not None:
            return evidence | {"lemmas": [lemma.written() for lemma in lemmas]}
    return None


def common_recurrence(vector_at: Callable[[int], Sequence[int]], first: int, period: int) -> list[int] | None:
    """Find one recurrence for every entry of a vector and for a constant, from level `first` on in steps of `period`.

    A random linear combination of sequences almost surely obeys only the recurrences that all of them obey.
    """
    spare = 3  # terms that confirm a recurrence, beyond those that determine it
    random = Random(0)
    factors = [random.getrandbits(30) for _ in vector_at(first)]
    for order in _ORDERS:
        vectors = (vector_at(first + period * step) for step in range(2 * order + spare))
        combined = [1 + sum(map(int.__mul__, factors, vector)) for vector in vectors]
        if recurrence := shortest_recurrence(combined, spare):
            return _admitting_constants(recurrence)
    return None


def _admitting_constants(recurrence: list[int]) -> list[int]:
    """Multiply the characteristic polynomial by x - 1, unless 1 is one of its roots already."""
    if sum(recurrence) == 1:
        return recurrence
    return [coefficient - previous for coefficient, previous in zip([*recurrence, 0], [-1, *recurrence], strict=True)]
