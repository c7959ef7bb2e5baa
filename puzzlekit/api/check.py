"""The verb `check`, which verifies a certificate.

The evidence is judged by `puzzlekit.checks` alone. The tracer and the engines run only if a puzzle is given, to confirm
that the certificate is about that puzzle.
"""

import os
from decimal import Decimal
from math import inf
from typing import Any

from puzzlekit.api.certificates import SYMBOLIC_OPERATIONS, certified_rules
from puzzlekit.api.equivalence import require_same_puzzle
from puzzlekit.api.theorem_results import Check
from puzzlekit.checks.documents import Refuted, load, malformed, member
from puzzlekit.checks.families import check_theorem, measure_of
from puzzlekit.checks.instance import Instance
from puzzlekit.checks.minimum import check_minimum, claimed_minimum
from puzzlekit.checks.theorem import Claim, RulePattern
from puzzlekit.model.measures import MEASURES
from puzzlekit.model.other_ends.changing import with_ends
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.model.validation import task_for, vet
from puzzlekit.proofs.encodings import WordEncoding
from puzzlekit.proofs.families import RECURSION_DEPTH, Family, FamilySizes, NoRulePattern
from puzzlekit.proofs.formulas import Statement, pattern_lines
from puzzlekit.proofs.matching import matched_for_every_size
from puzzlekit.rules.rule_set import Cost
from puzzlekit.rules.tokens import conserved_tokens
from puzzlekit.search.job import Job
from puzzlekit.search.method import Question
from puzzlekit.search.portfolio import race
from puzzlekit.search.symbolic.saturation import rule_out_faults
from puzzlekit.support.errors import EngineDeclined, LimitReached, UsageError
from puzzlekit.support.limits.budget import Budget
from puzzlekit.support.recursion_limit import deep_recursion
from puzzlekit.support.text import brief, printable

_LARGEST_SHOWN_DENOMINATOR = 10**6  # a larger one is likely to come from an irrational cost


def check(
    certificate: "str | os.PathLike[str]",
    puzzle: Family | None = None,
    *,
    max_seconds: float | None = None,
    max_memory: int | str | None = None,
    start: Any = None,
    goal: Any = None,
) -> Check:
    """Re-verify a certificate from `distance` or `prove`, with no code from the file.

    Args:
        puzzle: also confirm that the certificate's rules are this puzzle's; for a theorem, a family as for `prove`.
            If its code raises in some states, a search must show that they do not come before the goal.
        max_seconds: no limit by default.
        max_memory: bytes, or a text such as "2G". Half of what is free by default.
        start: another start for the puzzle, as for `distance`.
        goal: another goal for the puzzle.

    Returns:
        A `Check`. If the evidence fails, `valid` is False and `reason` says where.

    Raises:
        UsageError: the file is not a certificate.
        LimitReached: the check does not fit the limits.
    """
    budget = Budget(max_seconds, max_memory)
    with budget.enforced():
        if start is not None or goal is not None:
            if not isinstance(puzzle, Puzzle):
                raise UsageError("Another start or goal needs one puzzle to check the certificate against.")
            puzzle = with_ends(puzzle, start, goal)
        return _checked(load(certificate), puzzle, budget)


def _checked(document: dict[str, Any], puzzle: Family | None, budget: Budget) -> Check:
    kind = member(document, "kind")
    claim = "(not read)"
    of_family: dict[str, Any] = {}
    try:
        if kind == "minimum":
            claim = _claim_text(claimed_minimum(document))
            _check_instance(document, puzzle, budget)
        elif kind == "theorem":
            claim = str(Statement.of(document))
            measure = measure_of(document)
            if measure != "distance":
                claim = f"{MEASURES[measure]} is {claim}"
            of_family = _check_family(document, puzzle, budget)
        else:
            malformed('"kind" is neither "minimum" nor "theorem"')
    except Refuted as failure:
        return Check(valid=False, claim=claim, reason=str(failure), seconds=budget.seconds, memory=budget.peak)
    confirmed = puzzle is not None
    return Check(valid=True, claim=claim, confirmed=confirmed, **of_family, seconds=budget.seconds, memory=budget.peak)


def _claim_text(minimum: Cost | None) -> str:
    if minimum is None:
        return "unsolvable"
    if minimum.denominator == 1:
        return f"the minimum is {printable(minimum.numerator)}"
    decimal = Decimal(minimum.numerator) / minimum.denominator
    if decimal == minimum:
        return f"the minimum is {decimal}"
    if minimum.denominator <= _LARGEST_SHOWN_DENOMINATOR:
        return f"the minimum is {minimum}"
    return f"the minimum is about {decimal:.15g}"


def _check_instance(document: dict[str, Any], puzzle: Any, budget: Budget) -> None:
    """Check a certificate of one puzzle's minimum. Raises Refuted."""
    instance = Instance(member(document, "puzzle"))
    if puzzle is None:
        return check_minimum(document, instance, budget.tick)
    job = Job(task_for(puzzle), budget)
    vet(job.task)
    job.task.require_goal()
    require_same_puzzle(instance, job)
    check_minimum(document, instance, budget.tick)
    return _rule_out_faults(job, claimed_minimum(document))


def _rule_out_faults(job: Job, minimum: Cost | None) -> None:
    """Show that no state in which the puzzle's code raises comes before the goal.

    The traced rules simply have no move in such a state, so they describe the puzzle only if no search reaches one.
    """
    rules, start = certified_rules(job), job.task.start
    if not conserved_tokens(rules, rules.encode(start))[0].faults:
        return
    try:
        rule_out_faults(job, start, minimum, SYMBOLIC_OPERATIONS)
    except EngineDeclined:
        question = Question("route", start, "unwanted", known=inf if minimum is None else rules.total(minimum))
        if limit := race.answer(job, question, algorithm="dijkstra" if rules.has_costs else "bfs").limit:
            raise LimitReached(limit) from None


def _check_family(document: dict[str, Any], family: Family | None, budget: Budget) -> dict[str, Any]:
    """Check a certificate of a theorem, and return the fields of a `Check` that only a theorem has. Raises Refuted."""
    check_theorem(document, budget.tick)
    fields: dict[str, Any] = {"pattern": pattern_lines(document["pattern"], str), "solver": _solver_name(document)}
    if family is None:
        return fields
    pattern = RulePattern.read(document["pattern"])
    try:
        with deep_recursion(RECURSION_DEPTH):
            encoding = WordEncoding.read(FamilySizes(family, budget, measure_of(document)), document["pattern"])
            fields["matched"] = matched_for_every_size(encoding, pattern)
            if "solver" in document:
                fields["solver_matched"] = _match_solver(document, encoding, pattern, fields["matched"])
    except NoRulePattern as obstacle:
        raise Refuted(f"The puzzle is not shown to follow the certificate's pattern. {obstacle}") from None
    return fields


def _solver_name(document: dict[str, Any]) -> str | None:
    if "solver" not in document:
        return None
    name = member(document["solver"], "name")
    if not isinstance(name, str):
        malformed("the solver's name is no text")
    return name


def _match_solver(
    document: dict[str, Any], encoding: WordEncoding, pattern: RulePattern, of_rules: tuple[int, ...]
) -> tuple[int, ...]:
    """Confirm that the family's solver of the certificate's name is the one that the certificate describes."""
    from puzzlekit.api.derivation import NoSolver
    from puzzlekit.api.solver_proof import source_for
    from puzzlekit.proofs.user_solvers.induction import NoInduction, SolverEvidence, SolverInduction

    name = str(_solver_name(document))
    evidence = SolverEvidence(document["solver"], Claim.read(document["claim"]))
    try:
        source, _ = source_for(encoding.sizes, name, {})
        induction = SolverInduction(source, encoding, pattern)
        induction.trust_pattern()
        return induction.match(evidence, of_rules)
    except (NoInduction, NoSolver, UsageError) as obstacle:
        raise Refuted(f"The puzzle's solver {brief(name)} is not shown to be the certificate's. {obstacle}") from None
