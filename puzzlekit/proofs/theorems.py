"""Searches for a theorem about a family: tries each method of proof on each encoding of its states.

The methods are a potential function and a recursion on the largest piece. Each of their guesses goes to the checker.
The first that it accepts is a theorem about the rule pattern, which is then matched with the family's own rules.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from puzzlekit.checks.documents import PLAIN_VERSION, VERSION, Malformed, Refuted
from puzzlekit.checks.families import check_theorem
from puzzlekit.checks.recursion.layers import GOAL
from puzzlekit.checks.theorem import Claim
from puzzlekit.model.measures import MEASURES
from puzzlekit.proofs import by_potential, by_recursion
from puzzlekit.proofs.encodings import WordEncoding, encodings
from puzzlekit.proofs.families import FamilySizes, NoRulePattern
from puzzlekit.proofs.matching import Unmatched, matched_for_every_size
from puzzlekit.search.symbolic.key_paths import KeyPaths, TooManyKeys
from puzzlekit.support.errors import LimitReached

# CPU time, for when the user gives no time limit. Matching gets more, because a theorem has been found by then.
_GUESSING_SECONDS = 40.0
MATCHING_SECONDS = 240.0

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


class ProofAttempt(NamedTuple):
    """A proof, or why there is none."""

    proof: Proof | None = None
    reason: str = ""
    unmatched: Unmatched | None = None
    limit: str | None = None


def attempt_proof(
    sizes: FamilySizes, measure: str, *, share: float, confirm: Callable[[Claim], None] | None = None
) -> ProofAttempt:
    """As `find_proof`, but a failure is returned. `confirm` may reject a proved claim by raising as that does."""
    try:
        proof = find_proof(sizes, measure, share=share)
        if confirm:
            confirm(proof.claim)
    except NoProof as failure:
        return ProofAttempt(reason=str(failure), unmatched=failure.unmatched)
    except LimitReached as stop:
        return ProofAttempt(reason=f"The search for a proof hit its limit on {stop.limit}.", limit=stop.limit)
    return ProofAttempt(proof)


def find_proof(sizes: FamilySizes, measure: str, *, share: float) -> Proof:
    """Find a theorem, within this share of the time left if there is a limit. Raises NoProof or LimitReached."""
    budget = sizes.budget
    with budget.at_most(share * budget.seconds_left):
        with sizes.attempt(share=1, cpu_seconds=_GUESSING_SECONDS):
            document, encoding = _theorem_of_pattern(sizes, measure)
        try:
            with sizes.attempt(share=1, cpu_seconds=MATCHING_SECONDS):
                matched = matched_for_every_size(encoding, encoding.pattern)
                return Proof(Claim.read(document["claim"]), document, encoding, matched)
        except NoRulePattern as obstacle:
            raise NoProof(str(obstacle), obstacle if isinstance(obstacle, Unmatched) else None) from None


def _theorem_of_pattern(sizes: FamilySizes, measure: str) -> tuple[dict[str, Any], WordEncoding]:
    if sizes.has_costs and measure != "distance":
        raise NoProof(f"Where moves have costs, {MEASURES[measure]} cannot be proved.")
    obstacles: list[str] = []  # why encodings gave no pattern
    failures: list[str] = []  # why patterns gave no theorem, which tells the user more
    for encoding in encodings(sizes, obstacles):
        written = encoding.pattern.written() | encoding.written()
        is_plain = measure != "mean_distance" and written.keys().isdisjoint(["costs", "extras"])
        heading = {"version": PLAIN_VERSION if is_plain else VERSION, "kind": "theorem", "measure": measure}
        for claims, evidence in _guesses(encoding, measure, failures):
            stated = {key: claim._asdict() for key, claim in claims.items()}
            document = heading | stated | {"pattern": written, "evidence": evidence}
            try:
                check_theorem(document, sizes.budget.tick)
            except (Refuted, Malformed):
                continue
            return document, encoding
    reasons = failures + obstacles
    raise NoProof(reasons[0] if reasons else _NO_ENCODING)


def _guesses(
    encoding: WordEncoding, measure: str, failures: list[str]
) -> Iterator[tuple[dict[str, Claim], dict[str, Any]]]:
    """Yield the guesses of both methods: the claims by their keys in a certificate, and the evidence.

    If the caller accepts none, a reason is appended to `failures`.
    """
    sizes = encoding.sizes
    pattern = encoding.pattern
    tries_potential = measure != "optimal_solutions" and not pattern.costs
    if measure == "mean_distance":
        yield from by_potential.guesses_of_mean(sizes.sets, pattern, sizes.smallest)
    elif tries_potential:
        for claim, evidence in by_potential.guesses(sizes.sets, pattern, sizes.smallest, measure):
            yield {"claim": claim}, evidence
    why = f"no recurrence could be proved for {MEASURES[measure]}"
    try:
        if measure not in ("radius", "mean_distance"):
            for claim, evidence in by_recursion.guesses(KeyPaths(pattern, sizes.budget.tick), sizes.smallest, measure):
                yield {"claim": claim}, evidence
    except TooManyKeys as error:
        unbounded = "the goals" if error.kind == GOAL else "the arrangements that a large piece can move past"
        why = f"{unbounded} grow in number with n"
        if tries_potential:
            why += ", and no small automaton gives the distances"
    failures.append(f"The rules follow a pattern, but {why}.")
