"""The verb `prove`, which finds a formula for the minimum at every size n.

If no proof is found, it searches the small sizes, and offers a formula that fits them as a conjecture.
"""

import os
from functools import partial
from time import process_time
from typing import Any, Unpack

from puzzlekit.api.certificates import write_certificate
from puzzlekit.api.options import Options, budget_for, lists_options
from puzzlekit.api.terms import searched_terms
from puzzlekit.api.theorem_fields import proved_fields, statement_fields, value_fields
from puzzlekit.api.theorem_results import Theorem
from puzzlekit.checks.theorem import Claim
from puzzlekit.model.measures import MEASURES
from puzzlekit.proofs.families import Family, FamilySizes
from puzzlekit.proofs.formulas import Statement
from puzzlekit.proofs.guessing import LEAST_CONFIRMING, guess_formula, support_text
from puzzlekit.proofs.theorems import NoProof, attempt_proof
from puzzlekit.support.errors import LimitReached, UsageError, suggestion
from puzzlekit.support.files import check_writable
from puzzlekit.support.text import brief

_PROOF_SHARE = 0.75  # of a time limit; the rest is kept for a conjecture
_TERM_SECONDS = 10.0  # of CPU time for searching the small sizes, unless a time limit is given
_COUNTS_COMPARED = 4  # sizes at which a proved number of solutions is compared with search
_LEAST_ORDER_TRIED = 4  # "no recurrence fits" is said only if there were enough terms to try this order
# The search for terms stops once so many confirm a guess. More are wanted while the search has taken little CPU time.
_WELL_CONFIRMED, _WELL_CONFIRMED_IF_CHEAP = 5, 16
_CHEAP_SECONDS = 1.0


@lists_options
def prove(
    family: Family,
    *,
    measure: str = "distance",
    solver: str | None = None,
    certificate: "str | os.PathLike[str] | None" = None,
    **options: Unpack[Options],
) -> Theorem:
    """Find a formula for the minimum, or another measure, at every size n, and prove it by induction if possible.

    The theorem is about the rule pattern that it prints. That pattern is matched against the puzzle's own rules at the
    sizes in `matched`, which include those around each number that the rules compare with a size, an index or a count.
    If such a size is too large to match, the status is not `proved`.

    Args:
        family: a puzzle class that takes `n`; a function from n to a puzzle; or an attrs puzzle whose `n` is to vary.
        measure: "distance", "optimal_solutions", "states" or "radius", as in a sweep; or "mean_distance", which is the
            mean distance to a goal, as from `Distances.mean`.
        solver: the name of one of the puzzle's recursive solvers, to be proved legal and optimal at every size.
        certificate: a file for the proof, which `check` accepts. It is written only if the status is `proved`.

    Returns:
        A `Theorem`, whose `status` is "proved", "conjectured" or "unknown". With a `solver` it is a `SolverTheorem`,
        whose `status` is "proved", "refuted", "checked" or "unknown".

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
    if solver is not None:
        from puzzlekit.api.solver_proof import prove_solver

        if measure != "distance":
            raise UsageError("A solver is compared with the minimum. Leave out either the solver or the measure.")
        return prove_solver(sizes, solver, certificate, options)
    confirm = partial(_compare_with_search, sizes, measure, options)
    proof, reason, unmatched, limit = attempt_proof(sizes, measure, share=_PROOF_SHARE, confirm=confirm)
    if proof:
        if certificate is not None:
            write_certificate(certificate, proof.document)
        fields = proved_fields(sizes, proof)
        return Theorem(status="proved", measure=measure, **fields, seconds=budget.seconds, memory=budget.peak)
    fields, finding = _conjecture(sizes, measure, options, changes_at=unmatched.n if unmatched else 0)
    fields["limit"] = limit or fields["limit"]
    return Theorem(**fields, measure=measure, reason=f"{reason} {finding}", seconds=budget.seconds, memory=budget.peak)


def _compare_with_search(sizes: FamilySizes, measure: str, options: Options, claim: Claim) -> None:
    """Confirm a proved number of solutions by search, as a rule pattern merges moves that have the same effect."""
    if measure == "optimal_solutions":
        terms, limit = searched_terms(sizes, measure, options, largest=sizes.smallest + _COUNTS_COMPARED - 1)
        if limit:
            raise LimitReached(limit)
        if terms != claim.minima(len(terms)):
            raise NoProof("Different moves lead to the same state, and a proof would count them as one move.")


def _conjecture(sizes: FamilySizes, measure: str, options: Options, changes_at: int) -> tuple[dict[str, Any], str]:
    """Search the small sizes and fit a formula. Return the fields of a `Theorem`, and a sentence on what was found.

    If the rules are known to change at some size, no guess ends the search before that size.
    """
    budget = sizes.budget
    began = process_time()

    def is_well_confirmed(terms: list[Any]) -> bool:
        guess = guess_formula(dict(enumerate(terms, sizes.smallest)))
        is_cheap = process_time() - began < _CHEAP_SECONDS
        wanted = _WELL_CONFIRMED_IF_CHEAP if is_cheap else _WELL_CONFIRMED
        return guess is not None and guess.confirmed_by >= wanted and sizes.smallest + len(terms) > changes_at

    # Some time is kept for writing the formula.
    with budget.at_most(max(0.8 * budget.seconds_left, budget.seconds_left - 2)):
        terms, limit = searched_terms(sizes, measure, options, cpu_seconds=_TERM_SECONDS, are_enough=is_well_confirmed)
    smallest = sizes.smallest if terms else 1
    found = f"Search gave the values up to n = {smallest + len(terms) - 1}" if terms else "Search gave no values"
    if limit:
        found += f" within its limit on {limit}"
    fields: dict[str, Any] = {"status": "unknown", "limit": limit, "has_costs": bool(terms) and sizes.has_costs}
    if guess := guess_formula(dict(enumerate(terms, smallest))):
        fields |= statement_fields(Statement(guess.claim), budget)
        fields |= {"status": "conjectured", "fitted_on": guess.fitted_on, "confirmed_by": guess.confirmed_by}
        return fields, f"{found}, which fit the {guess.kind}. {support_text(guess.fitted_on, guess.confirmed_by)}"
    fields |= value_fields(terms, smallest)
    longest = (len(terms) - LEAST_CONFIRMING) // 2  # a recurrence is determined by twice as many terms as its order
    if longest < _LEAST_ORDER_TRIED:
        return fields, f"{found}: too few terms to confirm a formula. A higher time limit may give more."
    return fields, f"{found}, and no polynomial or recurrence of up to {longest} terms fits them."
