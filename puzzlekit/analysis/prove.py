"""`prove`: the minimum for every n."""

import os
from typing import Any, Unpack

from puzzlekit.analysis.certificates import write_certificate
from puzzlekit.analysis.families import Family, Sizes
from puzzlekit.analysis.formulas import pattern_lines, statement
from puzzlekit.analysis.options import Options, budget_for, lists_options
from puzzlekit.analysis.proofs import NoProof, proof_in_time
from puzzlekit.analysis.terms import MOST_TERMS, searched_terms
from puzzlekit.checks.theorem import Claim
from puzzlekit.engines.induction.recurrences import guessed
from puzzlekit.model.errors import LimitReached, UsageError, suggestion
from puzzlekit.model.files import check_writable
from puzzlekit.model.measures import MEASURES
from puzzlekit.model.results import Theorem
from puzzlekit.model.text import brief

_TERM_SECONDS = 10.0  # of CPU time, unless a time limit is given
_COUNTS_COMPARED = 4  # sizes
_SPARE_TERMS = 5  # that must confirm a conjecture
_LOWEST_ORDERS = 3  # with too few terms to try recurrences this long, it says little that none fits


@lists_options
def prove(
    family: Family,
    *,
    measure: str = "distance",
    certificate: "str | os.PathLike[str] | None" = None,
    **options: Unpack[Options],
) -> Theorem:
    """The minimum for every size n, or another measure, proved by induction where that can be done.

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
    if (measure := str(measure).replace("-", "_")) not in MEASURES:
        raise UsageError(f"There is no measure {brief(measure)}. {suggestion(measure, MEASURES)}")
    sizes, limit = Sizes(family, budget := budget_for(options)), None
    check_writable(certificate, family)
    try:
        proof = proof_in_time(sizes, measure, share=0.75)
        _compare_with_search(sizes, measure, proof.claim, options)
    except NoProof as failure:
        reason = str(failure)
    except LimitReached as stop:
        reason, limit = f"The search for a proof hit its limit on {stop.limit}.", stop.limit
    else:
        if certificate is not None:
            write_certificate(certificate, proof.document)
        lines = pattern_lines(proof.document["pattern"], proof.encoding.words(sizes.learned[-1]).label)
        fields: dict[str, Any] = statement(proof.claim, budget) | {"values": _values(proof.claim), "pattern": lines}
        fields |= {"engine": "symbolic", "seconds": budget.seconds, "memory": budget.peak}
        return Theorem(status="proved", measure=measure, matched=proof.matched, **fields)
    fields, finding = _conjecture(sizes, measure, options)
    fields["limit"] = limit or fields["limit"]
    work: dict[str, Any] = {"seconds": budget.seconds, "memory": budget.peak}
    return Theorem(**fields, measure=measure, reason=f"{reason} {finding}", **work)


def _values(claim: Claim) -> list[int | None]:
    return [None] * (claim.smallest - 1) + claim.minima(MOST_TERMS + 1 - claim.smallest)


def _compare_with_search(sizes: Sizes, measure: str, claim: Claim, options: Options) -> None:
    """A pattern has one move between two states, where the puzzle may count several."""
    if measure == "optimal_solutions":
        terms, limit = searched_terms(sizes, measure, options, largest=sizes.smallest + _COUNTS_COMPARED - 1)
        if limit:
            raise LimitReached(limit)
        if terms != claim.minima(len(terms)):
            raise NoProof("Different moves lead to the same state, which the rules' pattern does not count.")


def _conjecture(sizes: Sizes, measure: str, options: Options) -> tuple[dict[str, Any], str]:
    """The fields of a theorem, and a sentence."""
    budget = sizes.budget
    # Some time is kept for writing the formula.
    with budget.at_most(max(0.8 * budget.seconds_left, budget.seconds_left - 2)):
        terms, limit = searched_terms(sizes, measure, options, cpu_seconds=_TERM_SECONDS)
    smallest = sizes.smallest if terms else 1
    found = f"Search gave the values up to n = {smallest + len(terms) - 1}" if terms else "Search gave no values"
    if limit:
        found += f" within its limit on {limit}"
    fields = {"status": "unknown", "values": [None] * (smallest - 1) + terms, "limit": limit}
    if not all(term is None or type(term) is not float or term.is_integer() for term in terms):
        return fields, f"{found}, which are not all whole numbers."
    terms = [term and int(term) for term in terms]
    if guess := guessed(terms, smallest, _SPARE_TERMS):
        fields |= {"status": "conjectured", "values": _values(guess.claim), **statement(guess.claim, budget)}
        return fields, f"{found}, which fit the {guess.kind}."
    if (longest := (len(terms) - _SPARE_TERMS) // 2) < _LOWEST_ORDERS or guessed(terms, smallest, 1):
        return fields, f"{found}: too few terms to confirm a pattern. A higher time limit may give more."
    return fields, f"{found}, and no polynomial or recurrence of up to {longest} terms fits them."
