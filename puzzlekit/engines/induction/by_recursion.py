"""Guesses a theorem and its evidence from the layers of a recursion."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from random import Random
from typing import Any

from puzzlekit.checks.documents import Refuted
from puzzlekit.checks.recursion.counts import Solutions, States
from puzzlekit.checks.recursion.minimum import Growing, Recursion
from puzzlekit.checks.theorem import Claim
from puzzlekit.engines.induction.layers import Layers
from puzzlekit.engines.induction.lemmas import lemmas_for
from puzzlekit.engines.induction.recurrences import fit_claim, shortest_recurrence
from puzzlekit.engines.induction.recursion import Paths

_HEIGHTS = (27, 54, 108)  # levels that are solved in the search for a repeat
_STRIDES = (1, 2, 3, 4, 6)  # loops to a period, so that one root is the largest
_ORDERS = (12, 32, 96)
_CLAIM_TERMS = (60, 200)


def repeating_layers(
    paths: Paths, *, complete: bool, regions: bool = False
) -> Iterator[tuple[Recursion, dict[str, Any]]]:
    for height in _HEIGHTS:
        if evidence := Layers(paths, height, complete=complete, regions=regions).repeating():
            with suppress(Refuted):
                yield Recursion(paths.pattern, evidence, paths.tick, complete=complete), evidence


def guesses(paths: Paths, smallest: int, measure: str) -> Iterator[tuple[Claim, dict[str, Any]]]:
    """Claims with their evidence, the simplest first."""
    for recursion, layers in repeating_layers(paths, complete=True, regions=measure == "states"):
        with suppress(Refuted):
            if measure == "states":
                yield from _counted(States(recursion), recursion, recursion.loop, smallest, layers)
                continue
            for stride in _STRIDES:
                if not (evidence := with_growth(recursion, layers, stride, strict=measure != "distance")):
                    continue
                if measure != "distance":
                    growing = Growing(recursion, evidence)
                    yield from _counted(Solutions(growing), recursion, growing.period, smallest, evidence)
                elif claim := claim_for(recursion.minimum, smallest, recursion.pattern.offset):
                    yield claim, evidence
                break


def with_growth(recursion: Recursion, layers: dict[str, Any], stride: int, *, strict: bool) -> dict[str, Any] | None:
    """The layers, with the recurrence of their lengths and the lemmas for their slacks, or for one less if `strict`."""
    period = stride * recursion.loop
    if not (recurrence := _common_recurrence(recursion.lengths, recursion.first, period)):
        return None
    for spare in 16, 64, 200 // stride:
        evidence = layers | {"period": period, "recurrence": recurrence, "lemmas": []}
        evidence["terms"] = min(2 * len(recurrence) + spare, 299)
        slacks = set().union(*map(recursion.slacks, Growing(recursion, evidence).classes()))
        if strict:
            slacks |= {tuple(term - 1 for term in slack) for slack in slacks if any(slack)}
        if any(min(slack) < 0 for slack in slacks):
            return None
        if (lemmas := lemmas_for(sorted(slacks), len(recurrence), recursion.tick, scaled=True)) is not None:
            return evidence | {"lemmas": [lemma.written() for lemma in lemmas]}
    return None


def _common_recurrence(vector: Callable[[int], Sequence[int]], first: int, period: int) -> list[int] | None:
    """A random mixture of sequences and a constant obeys just the recurrences that they all do."""
    random = Random(0)
    factors = [random.getrandbits(30) for _ in vector(first)]
    for order in _ORDERS:
        vectors = (vector(first + period * k) for k in range(2 * order + 3))
        if recurrence := shortest_recurrence([1 + sum(map(int.__mul__, factors, terms)) for terms in vectors], spare=3):
            return recurrence if sum(recurrence) == 1 else _times_x_less_1(recurrence)
    return None


def _times_x_less_1(recurrence: list[int]) -> list[int]:
    return [c - before for c, before in zip([*recurrence, 0], [-1, *recurrence], strict=True)]


def claim_for(term: Callable[[int], int | None], smallest: int, offset: int) -> Claim | None:
    """`term` takes a level."""
    fits = (fit_claim([term(smallest + offset + k) for k in range(count)], smallest, spare=8) for count in _CLAIM_TERMS)
    return next(filter(None, fits), None)


def _counted(
    counts: Solutions | States, recursion: Recursion, period: int, smallest: int, evidence: dict[str, Any]
) -> Iterator[tuple[Claim, dict[str, Any]]]:
    recurrence = _common_recurrence(counts.vector, counts.first, period)
    if recurrence and (claim := claim_for(counts.total, smallest, recursion.pattern.offset)):
        yield claim, evidence | {"count_recurrence": recurrence}
