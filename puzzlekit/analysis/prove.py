"""`prove`: the minimum for every n."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Unpack

from puzzlekit.analysis.certificates import write_certificate
from puzzlekit.analysis.families import LEARNED_UP_TO, Family, Sizes
from puzzlekit.analysis.formulas import closed_form, pattern_lines, recurrence_text
from puzzlekit.analysis.options import Options, budget_for, lists_options
from puzzlekit.analysis.solve import distance
from puzzlekit.checks.documents import Malformed, Refuted
from puzzlekit.checks.theorem import Claim, check_theorem
from puzzlekit.engines.budget import Budget
from puzzlekit.engines.induction.guess import guesses
from puzzlekit.engines.induction.patterns import infer, matches
from puzzlekit.engines.induction.recurrences import fit_claim
from puzzlekit.engines.symbolic.function import variable_orders
from puzzlekit.engines.symbolic.sets import Sets
from puzzlekit.model.errors import EngineDeclined, LimitReached
from puzzlekit.model.files import check_writable
from puzzlekit.model.recursion import deep_recursion
from puzzlekit.model.results import Theorem

_LISTED = 64  # sizes whose minimum is given
_PROOF_SECONDS, _TERM_SECONDS = 30.0, 5.0  # unless a time limit is given
_SPARE_TERMS = 5  # that must confirm a conjecture


class _NoProof(Exception):
    pass


@lists_options
def prove(
    family: Family, *, certificate: "str | os.PathLike[str] | None" = None, **options: Unpack[Options]
) -> Theorem:
    """The minimum for every size n, proved by induction where that can be done.

    The theorem is about the rule pattern that it prints. That pattern is matched against the puzzle's own rules at the
    sizes in `matched`; at other sizes a class could do anything.

    Args:
        family: a puzzle class that takes `n`; a function from n to a puzzle; or an attrs puzzle whose `n` is to vary.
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
    budget, limit = budget_for(options), None
    sizes, seconds = Sizes(family, budget), options.get("max_seconds")
    check_writable(certificate, family)
    try:
        allowed = _PROOF_SECONDS if seconds is None else 0.75 * seconds
        with deep_recursion(200), budget.at_most(allowed), budget.enforced():
            claim, document, lines = _proof(sizes, budget)
    except (_NoProof, EngineDeclined) as failure:
        reason = str(failure)
    except LimitReached as stop:
        reason, limit = f"The search for a proof hit its limit on {stop.limit}.", stop.limit
    else:
        if certificate is not None:
            write_certificate(certificate, document)
        statement = _statement(claim, budget)
        work: dict[str, Any] = {"engine": "symbolic", "seconds": budget.seconds, "memory": budget.peak}
        return Theorem(status="proved", pattern=lines, matched=sizes.matched, **statement, **work)
    minima: list[int | None] = []
    smallest = 1
    with suppress(LimitReached), budget.at_most(_TERM_SECONDS), budget.enforced():
        smallest = sizes.smallest
        for minimum in _searched_minima(sizes, budget, options):
            minima.append(minimum)
    fields: dict[str, Any] = {"status": "unknown", "values": [None] * (smallest - 1) + minima}
    if guess := fit_claim(minima, smallest, _SPARE_TERMS):
        fields = {"status": "conjectured", **_statement(guess, budget)}
    reason += f" Search gave the minima up to n = {smallest + len(minima) - 1}"
    reason += ", which fit the recurrence." if guess else ", and no recurrence fits them."
    return Theorem(**fields, reason=reason, limit=limit, seconds=budget.seconds, memory=budget.peak)


def _statement(claim: Claim, budget: Budget) -> dict[str, Any]:
    recurrence, closed = recurrence_text(claim), None
    with suppress(LimitReached), budget.enforced():
        budget.tick()
        closed = closed_form(claim)
    formula, holds_from = closed or (recurrence, claim.smallest)
    values = [None] * (claim.smallest - 1) + claim.minima(_LISTED + 1 - claim.smallest)
    return {"formula": formula, "holds_from": holds_from, "recurrence": recurrence, "values": values}


def _proof(sizes: Sizes, budget: Budget) -> tuple[Claim, dict[str, Any], tuple[str, ...]]:
    sets, traced = Sets(budget.tick), {}
    for n in range(sizes.smallest, LEARNED_UP_TO + 1):
        traced[n] = sizes[n]
        if n > sizes.smallest and len(traced[n][0].sizes) != len(traced[n - 1][0].sizes) + 1:
            raise _NoProof("A proof needs each size to add exactly one variable.")
        if n > 8 and max(traced[n][0].sizes) > max(traced[8][0].sizes):
            raise _NoProof("A proof needs domains that do not grow with n.")
    rules, reasons = traced[LEARNED_UP_TO][0], []
    for order in variable_orders(rules):
        last_on_top = order[0] == 0
        if not (pattern := infer(sets, traced, last_on_top=last_on_top)):
            reasons.append(f"The rules up to n = {LEARNED_UP_TO} follow no one pattern.")
            continue
        written = {key: getattr(pattern, key).written() for key in ("start", "goal", "moves")}
        written |= {"values": pattern.values, "offset": pattern.offset, "last_on_top": last_on_top}
        for claim, evidence in guesses(sets, pattern, sizes.smallest):
            document = {"kind": "theorem", "claim": claim._asdict(), "pattern": written, "evidence": evidence}
            with suppress(Refuted, Malformed):
                check_theorem(document, budget.tick)
                for n in sizes.matched:
                    if not matches(sets, pattern, n, sizes[n], last_on_top=last_on_top):
                        raise _NoProof(f"At n = {n} the rules break the pattern of the smaller sizes.")
                widest = rules.sizes.index(max(rules.sizes))
                lines = pattern_lines(pattern, lambda value: rules.label(widest, value), last_on_top=last_on_top)  # noqa: B023
                return claim, document, lines
        reasons.append("The rules follow a pattern, but its distances follow none that could be proved.")
    raise _NoProof(reasons[0])


def _searched_minima(sizes: Sizes, budget: Budget, options: Options) -> Iterator[int | None]:
    for n in range(sizes.smallest, _LISTED + 1):
        budget.tick()
        found = distance(sizes.puzzle(n), **options | {"max_seconds": budget.seconds_left})
        if found.status == "unknown":
            break
        yield found.distance
