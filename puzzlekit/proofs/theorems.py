"""Searches for a theorem about a family: tries each method of proof on each encoding of its states.

The methods are a potential function and a recursion on the largest piece. Each of their guesses goes to the checker.
The first that it accepts is a theorem about the rule pattern, which is then matched with the family's own rules.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from puzzlekit.checks.documents import VERSION_WITHOUT_COSTS, Malformed, Refuted
from puzzlekit.checks.families import check_theorem
from puzzlekit.checks.recursion.layers import GOAL
from puzzlekit.checks.theorem import Claim
from puzzlekit.model.measures import MEASURES
from puzzlekit.proofs import by_potential, by_recursion
from puzzlekit.proofs.families import FamilySizes, NoRulePattern, WordEncoding
from puzzlekit.proofs.key_paths import KeyPaths, TooManyKeys
from puzzlekit.proofs.matching import Unmatched, matched_for_every_size

# CPU time, for when the user gives no time limit. Matching gets more, because a theorem has been found by then.
_GUESSING_SECONDS = 40.0
_MATCHING_SECONDS = 240.0

_NO_ENCODING = "No proof: the variables cannot be split into one equal group for each size."


class Proof(NamedTuple):
    claim: Claim
    document: dict[str, Any]  # the certificate
    encoding: WordEncoding
    matched: tuple[int, ...]  # the sizes at which the rules were matched with the pattern


class NoProof(Exception):
    """No theorem was found. The message says why."""

    def __init__(self, reason: str, unmatched: Unmatched | None = None) -> None:
        super().__init__(reason)
        self.unmatched = unmatched  # set if the pattern has a theorem, but the puzzle may not follow the pattern


def encodings(sizes: FamilySizes, obstacles: list[str]) -> Iterator[WordEncoding]:
    """Yield the encodings under which the family has a rule pattern, the plainest first.

    The reasons why other encodings have none are appended to `obstacles`.
    """

    def has_pattern(encoding: WordEncoding) -> bool:
        try:
            _ = encoding.pattern
        except NoRulePattern as obstacle:
            obstacles.append(str(obstacle))
            return False
        return True

    by_variables = []
    try:
        for grouping in sizes.groupings():
            encoding = WordEncoding(sizes, grouping)
            if has_pattern(encoding):
                by_variables.append(encoding)
                yield encoding
    except NoRulePattern as obstacle:
        if not sizes.is_rods:  # a rod puzzle needs no variables, as it has an encoding of its own
            obstacles.append(str(obstacle))
    if sizes.is_rods:
        by_rods = WordEncoding(sizes, None)
        if has_pattern(by_rods):
            yield by_rods
        return
    for encoding in by_variables:
        with suppress(NoRulePattern):
            restricted = encoding.reachable_only()
            if has_pattern(restricted):
                yield restricted


def find_proof(sizes: FamilySizes, measure: str, *, share: float) -> Proof:
    """Find a theorem, within this share of the time left if there is a limit. Raises NoProof or LimitReached."""
    budget = sizes.budget
    with budget.at_most(share * budget.seconds_left):
        with sizes.attempt(share=1, cpu_seconds=_GUESSING_SECONDS):
            claim, document, encoding = _theorem_of_pattern(sizes, measure)
        try:
            with sizes.attempt(share=1, cpu_seconds=_MATCHING_SECONDS):
                return Proof(claim, document, encoding, matched_for_every_size(encoding, encoding.pattern))
        except NoRulePattern as obstacle:
            raise NoProof(str(obstacle), obstacle if isinstance(obstacle, Unmatched) else None) from None


def _theorem_of_pattern(sizes: FamilySizes, measure: str) -> tuple[Claim, dict[str, Any], WordEncoding]:
    obstacles: list[str] = []  # why encodings gave no pattern
    failures: list[str] = []  # why patterns gave no theorem, which tells the user more
    for encoding in encodings(sizes, obstacles):
        pattern = encoding.pattern
        written = {key: getattr(pattern, key).written() for key in ("start", "goal", "moves")}
        written |= {"values": pattern.values, "offset": pattern.offset, **encoding.written()}
        for claim, evidence in _guesses(encoding, measure, failures):
            document = _certificate(measure, claim, written, evidence)
            try:
                check_theorem(document, sizes.budget.tick)
            except (Refuted, Malformed):
                continue
            return claim, document, encoding
    reasons = failures + obstacles
    raise NoProof(reasons[0] if reasons else _NO_ENCODING)


def _certificate(measure: str, claim: Claim, pattern: dict[str, Any], evidence: dict[str, Any]) -> dict[str, Any]:
    contents = {"claim": claim._asdict(), "pattern": pattern, "evidence": evidence}
    return {"version": VERSION_WITHOUT_COSTS, "kind": "theorem", "measure": measure, **contents}


def _guesses(encoding: WordEncoding, measure: str, failures: list[str]) -> Iterator[tuple[Claim, dict[str, Any]]]:
    """Yield the guesses of both methods. If the caller accepts none, a reason is appended to `failures`."""
    sizes = encoding.sizes
    tries_potential = measure != "optimal_solutions"
    if tries_potential:
        yield from by_potential.guesses(sizes.sets, encoding.pattern, sizes.smallest, measure)
    why = f"no recurrence could be proved for {MEASURES[measure]}"
    try:
        if measure != "radius":
            yield from by_recursion.guesses(KeyPaths(encoding.pattern, sizes.budget.tick), sizes.smallest, measure)
    except TooManyKeys as error:
        unbounded = "the goals" if error.kind == GOAL else "the arrangements that a large piece can move past"
        why = f"{unbounded} grow in number with n"
        if tries_potential:
            why += ", and no small automaton gives the distances"
    failures.append(f"The rules follow a pattern, but {why}.")
