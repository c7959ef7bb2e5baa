"""Looks for a proof by each method, on each way of writing a family's states."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from puzzlekit.analysis.families import Encoding, NoPattern, Sizes
from puzzlekit.analysis.matching import Unmatched, matched_for_every_size
from puzzlekit.checks.documents import VERSION, Malformed, Refuted
from puzzlekit.checks.families import check_theorem
from puzzlekit.checks.recursion.layers import GOAL
from puzzlekit.checks.theorem import Claim
from puzzlekit.engines.induction import by_potential, by_recursion
from puzzlekit.engines.induction.recursion import Paths, TooManyKeys
from puzzlekit.model.measures import MEASURES

# Of CPU time, unless a time limit is given. Matching gets more, as a theorem is in hand by then.
_GUESSING_SECONDS = 40.0
_MATCHING_SECONDS = 240.0


class Proof(NamedTuple):
    claim: Claim
    document: dict[str, Any]  # the certificate
    encoding: Encoding
    matched: tuple[int, ...]


class NoProof(Exception):
    """Why there is none."""

    def __init__(self, reason: str, unmatched: Unmatched | None = None) -> None:
        super().__init__(reason)
        self.unmatched = unmatched  # if the pattern has a theorem, but the puzzle may leave the pattern


def encodings(sizes: Sizes, obstacles: list[str]) -> Iterator[Encoding]:
    """Those that follow a pattern, the plainest first. The `obstacles` say why others do not."""

    def patterned(encoding: Encoding) -> Iterator[Encoding]:
        try:
            _ = encoding.pattern
        except NoPattern as obstacle:
            obstacles.append(str(obstacle))
        else:
            yield encoding

    found = []
    try:
        for grouping in sizes.groupings():
            for encoding in patterned(Encoding(sizes, grouping)):
                found.append(encoding)
                yield encoding
                if sizes.is_rods:
                    break
    except NoPattern as obstacle:
        obstacles += [str(obstacle)] * (not sizes.is_rods)
    if sizes.is_rods:
        yield from patterned(Encoding(sizes, None))
    for encoding in () if sizes.is_rods else found:
        with suppress(NoPattern):
            yield from patterned(encoding.reachable_only())


def proof_in_time(sizes: Sizes, measure: str, *, share: float) -> Proof:
    """Within this share of a time limit. Raises NoProof or LimitReached."""
    budget = sizes.budget
    with budget.at_most(share * budget.seconds_left):
        with sizes.attempt(share=1, cpu_seconds=_GUESSING_SECONDS):
            claim, document, encoding = _theorem_of_pattern(sizes, measure)
        try:
            with sizes.attempt(share=1, cpu_seconds=_MATCHING_SECONDS):
                return Proof(claim, document, encoding, matched_for_every_size(encoding, encoding.pattern))
        except NoPattern as obstacle:
            raise NoProof(str(obstacle), obstacle if isinstance(obstacle, Unmatched) else None) from None


def _theorem_of_pattern(sizes: Sizes, measure: str) -> tuple[Claim, dict[str, Any], Encoding]:
    obstacles: list[str] = []
    failures: list[str] = []
    for encoding in encodings(sizes, obstacles):
        pattern = encoding.pattern
        written = {key: getattr(pattern, key).written() for key in ("start", "goal", "moves")}
        written |= {"values": pattern.values, "offset": pattern.offset, **encoding.written()}
        for claim, evidence in _guesses(encoding, measure, failures):
            document = {"version": VERSION, "kind": "theorem", "measure": measure}
            document |= {"claim": claim._asdict(), "pattern": written, "evidence": evidence}
            try:
                check_theorem(document, sizes.budget.tick)
            except (Refuted, Malformed):
                continue
            return claim, document, encoding
    raise NoProof([*failures, *obstacles, "The variables make no regular letters."][0])


def _guesses(encoding: Encoding, measure: str, failures: list[str]) -> Iterator[tuple[Claim, dict[str, Any]]]:
    sizes, pattern = encoding.sizes, encoding.pattern
    if measure != "optimal_solutions":
        yield from by_potential.guesses(sizes.sets, pattern, sizes.smallest, measure)
    why = f"{MEASURES[measure]} follows none that could be proved"
    try:
        if measure != "radius":
            yield from by_recursion.guesses(Paths(pattern, sizes.budget.tick), sizes.smallest, measure)
    except TooManyKeys as error:
        unbounded = "its goals" if error.args[0] == GOAL else "the arrangements that a large piece can move past"
        why = f"{unbounded} grow in number with n"
        why += ", and its distances form no small automaton" * (measure != "optimal_solutions")
    failures.append(f"The rules follow a pattern, but {why}.")
