"""The verb `prove`, which finds a formula for the minimum at every size n.

If no proof is found, it searches the small sizes, and offers a formula that fits them as a conjecture.
"""

import os
from typing import Any, Unpack

from puzzlekit.api.certificates import write_certificate
from puzzlekit.api.options import Options, budget_for, lists_options
from puzzlekit.api.results import Theorem
from puzzlekit.api.terms import MOST_TERMS, searched_terms
from puzzlekit.checks.theorem import Claim
from puzzlekit.model.measures import MEASURES
from puzzlekit.proofs.families import Family, FamilySizes
from puzzlekit.proofs.formulas import formula_fields, pattern_lines
from puzzlekit.proofs.recurrences import guess_formula
from puzzlekit.proofs.theorems import NoProof, Proof, find_proof
from puzzlekit.support.errors import LimitReached, UsageError, suggestion
from puzzlekit.support.files import check_writable
from puzzlekit.support.text import brief

_PROOF_SHARE = 0.75  # of a time limit; the rest is kept for a conjecture
_TERM_SECONDS = 10.0  # of CPU time for searching the small sizes, unless a time limit is given
_COUNTS_COMPARED = 4  # sizes at which a proved number of solutions is compared with search
_SPARE_TERMS = 5  # that must agree with a conjecture, beyond the terms that determine it
_LEAST_ORDER_TRIED = 3  # "no recurrence fits" is said only if there were enough terms to try this order


@lists_options
def prove(
    family: Family,
    *,
    measure: str = "distance",
    certificate: "str | os.PathLike[str] | None" = None,
    **options: Unpack[Options],
) -> Theorem:
    """Find a formula for the minimum, or another measure, at every size n, and prove it by induction if possible.

    The theorem is about the rule pattern that it prints. That pattern is matched against the puzzle's own rules at the
    sizes in `matched`, which include those around each number that the rules compare with a size, an index or a count.
    If such a size is too large to match, the status is not `proved`.

    Args:
        family: a puzzle class that takes `n`; a function from n to a puzzle; or an attrs puzzle whose `n` is to vary.
        measure: "distance", "optimal_solutions", "states" or "radius", as in a sweep.
        certificate: a file for the proof, which `check` accepts. It is written only if the status is `proved`.

    Returns:
        A `Theorem`, whose `status` is "proved", "conjectured" or "unknown".

    Raises:
        UsageError: an option is wrong, or `family` has no size n.
        PuzzleError: the puzzle breaks the contract of its class.

    >>> from puzzlekit.puzzles import Hanoi
    >>> prove(lambda n: Hanoi(n, routes="linear")).formula
    '3**n - 1'
    """
    measure = str(measure).replace("-", "_")
    if measure not in MEASURES:
        raise UsageError(f"There is no measure {brief(measure)}. {suggestion(measure, MEASURES)}")
    budget = budget_for(options)
    sizes = FamilySizes(family, budget, measure)
    check_writable(certificate, family)
    limit = None
    try:
        proof = find_proof(sizes, measure, share=_PROOF_SHARE)
        _compare_with_search(sizes, measure, proof.claim, options)
    except NoProof as failure:
        reason = str(failure)
    except LimitReached as stop:
        reason = f"The search for a proof hit its limit on {stop.limit}."
        limit = stop.limit
    else:
        if certificate is not None:
            write_certificate(certificate, proof.document)
        return _proved_theorem(sizes, measure, proof)
    fields, finding = _conjecture(sizes, measure, options)
    fields["limit"] = limit or fields["limit"]
    return Theorem(**fields, measure=measure, reason=f"{reason} {finding}", seconds=budget.seconds, memory=budget.peak)


def _proved_theorem(sizes: FamilySizes, measure: str, proof: Proof) -> Theorem:
    return Theorem(
        status="proved",
        measure=measure,
        matched=proof.matched,
        values=_values(proof.claim),
        pattern=pattern_lines(proof.document["pattern"], proof.encoding.words(sizes.learned[-1]).label),
        **formula_fields(proof.claim, sizes.budget),
        engine="symbolic",
        seconds=sizes.budget.seconds,
        memory=sizes.budget.peak,
    )


def _values(claim: Claim) -> list[int | None]:
    """List the values from n = 1 on, with None for the sizes below the family's smallest."""
    return [None] * (claim.smallest - 1) + claim.minima(MOST_TERMS + 1 - claim.smallest)


def _compare_with_search(sizes: FamilySizes, measure: str, claim: Claim, options: Options) -> None:
    """Confirm a proved number of solutions by search, as a rule pattern merges moves that have the same effect."""
    if measure == "optimal_solutions":
        terms, limit = searched_terms(sizes, measure, options, largest=sizes.smallest + _COUNTS_COMPARED - 1)
        if limit:
            raise LimitReached(limit)
        if terms != claim.minima(len(terms)):
            raise NoProof("Different moves lead to the same state, and a proof would count them as one move.")


def _conjecture(sizes: FamilySizes, measure: str, options: Options) -> tuple[dict[str, Any], str]:
    """Search the small sizes and fit a formula. Return the fields of a `Theorem`, and a sentence on what was found."""
    budget = sizes.budget
    # Some time is kept for writing the formula.
    with budget.at_most(max(0.8 * budget.seconds_left, budget.seconds_left - 2)):
        terms, limit = searched_terms(sizes, measure, options, cpu_seconds=_TERM_SECONDS)
    smallest = sizes.smallest if terms else 1
    found = f"Search gave the values up to n = {smallest + len(terms) - 1}" if terms else "Search gave no values"
    if limit:
        found += f" within its limit on {limit}"
    fields = {"status": "unknown", "values": [None] * (smallest - 1) + terms, "limit": limit}
    if any(type(term) is float and not term.is_integer() for term in terms):
        return fields, f"{found}, which are not all whole numbers."
    terms = [None if term is None else int(term) for term in terms]
    if guess := guess_formula(terms, smallest, _SPARE_TERMS):
        fields |= {"status": "conjectured", "values": _values(guess.claim), **formula_fields(guess.claim, budget)}
        return fields, f"{found}, which fit the {guess.kind}."
    longest = (len(terms) - _SPARE_TERMS) // 2  # a recurrence is determined by twice as many terms as its order
    if longest < _LEAST_ORDER_TRIED or guess_formula(terms, smallest, spare=1):
        return fields, f"{found}: too few terms to confirm a formula. A higher time limit may give more."
    return fields, f"{found}, and no polynomial or recurrence of up to {longest} terms fits them."
