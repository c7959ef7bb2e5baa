"""`prove` with a solver: shows that it is legal and optimal at every size, or finds the least size at which it is not.

The two halves are independent. `proofs/user_solvers/` proves that the solver is legal, and gives its length. The usual
theorem gives the minimum. Where a half cannot be proved, it is checked at as many sizes as time allows.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from math import inf
from typing import Any

from puzzlekit.api.certificates import write_certificate
from puzzlekit.api.derivation import DerivedSolver, NoSolver, derive_solver
from puzzlekit.api.named_solvers import DERIVED
from puzzlekit.api.options import Options
from puzzlekit.api.session import Session
from puzzlekit.api.terms import searched_terms
from puzzlekit.api.theorem_fields import proved_fields, value_fields
from puzzlekit.api.theorem_results import SolverTheorem
from puzzlekit.checks.documents import VERSION, Refuted
from puzzlekit.checks.families import check_theorem
from puzzlekit.model.costs import cheaper, is_total, simplest
from puzzlekit.proofs.encodings import WordEncoding, encodings
from puzzlekit.proofs.families import FamilySizes, NoRulePattern
from puzzlekit.proofs.formulas import Statement, formula_fields
from puzzlekit.proofs.guessing import MOST_TERMS, guess_formula
from puzzlekit.proofs.matching import Unmatched, matched_for_every_size
from puzzlekit.proofs.theorems import MATCHING_SECONDS, Proof, attempt_proof
from puzzlekit.proofs.user_solvers.induction import NoInduction, SolverEvidence, SolverInduction
from puzzlekit.proofs.user_solvers.playing import Fault, Run, replayed
from puzzlekit.proofs.user_solvers.sources import CodeSource, ProgramSource, SolverSource, guarded_moves
from puzzlekit.support.errors import LimitReached, wrong_guess_suppressed
from puzzlekit.support.text import counted, printable

# CPU time, for when the user gives no time limit.
_REPLAY_SECONDS = 5.0
_SEARCH_SECONDS = 10.0
# At first, sizes are played move by move only while they are this short. That finds most mistakes at once.
_SHORT_SOLUTION = 1000
_SMALL_SIZES = 16
_MOST_REPLAYED = 200_000  # moves of one size, or ten times those of the size before if that is more
_WORTH_MATCHING = 33  # the rules' larger sizes are matched only for a solver that can be read up to this size
_MOST_LISTED = 1000  # moves of a shorter solution
_CLAIM_TERMS = 600  # on which the solver's length is compared with the minimum, before the checker does it for all


def source_for(sizes: FamilySizes, name: str, options: Options) -> tuple[SolverSource, DerivedSolver | None]:
    """Find the solver with this name. Raises UsageError, NoSolver or LimitReached."""
    n = max(sizes.smallest, sizes.given_size or 0)
    session = Session(sizes.puzzle(sizes.smallest if name == DERIVED else n), max_seconds=sizes.budget.seconds_left)
    if name != DERIVED or name in session.solvers:
        session.solver(name)
        return CodeSource(sizes, name), None
    derived = derive_solver(sizes, options)
    return ProgramSource(sizes, name, derived.program, derived.naming), derived


def prove_solver(
    sizes: FamilySizes, name: str, certificate: "str | os.PathLike[str] | None", options: Options
) -> SolverTheorem:
    budget = sizes.budget
    fields: dict[str, Any]
    try:
        with budget.enforced():
            prover = _SolverProver(*source_for(sizes, name, options), options)
    except NoSolver as obstacle:
        fields = {"status": "unknown", "reason": f"No solver can be derived. {obstacle}"}
    except LimitReached as stop:
        reason = f"The search for a solver hit its limit on {stop.limit}."
        fields = {"status": "unknown", "reason": reason, "limit": stop.limit}
    else:
        fields = prover.fields()
        if certificate is not None and prover.document:
            write_certificate(certificate, prover.document)
    return SolverTheorem(**fields, solver=name, seconds=budget.seconds, memory=budget.peak)


class _SolverProver:
    """Gathers what is known about both halves.

    Attributes:
        document: the certificate, once the solver is proved.
    """

    def __init__(self, source: SolverSource, derived: DerivedSolver | None, options: Options) -> None:
        self.document: dict[str, Any] | None = None
        self._source = source
        self._derived = derived
        self._sizes = source.sizes
        self._options = options
        self._limit: str | None = None
        # The solver
        self._runs: dict[int, Run] = {}
        self._induction: SolverInduction | None = None
        self._evidence: SolverEvidence | None = None  # set only if it is legal at every size that it solves
        self._rules_matched: tuple[int, ...] = ()
        self._solver_matched: tuple[int, ...] = ()
        self._why_not_legal = ""
        # The minimum
        self._proof: Proof | None = None
        self._statement: Statement | None = None  # of the proof
        self._minima: dict[int, Any] = {}  # from search
        self._unmatched: Unmatched | None = None
        self._why_no_minimum = ""

    def fields(self) -> dict[str, Any]:
        """Do the work, and return the fields of the result."""
        self._replay_sizes(short_only=True)
        if not self._has_certain_fault() and not self._gives_up_wrongly():
            self._prove_minimum()
            self._prove_legal()
            if self._evidence is None and not self._has_certain_fault():
                self._replay_sizes(short_only=False)
        if not self._proof:
            self._search_minima()
        counterexample = self._counterexample()
        fields = self._minimum_fields() | self._solver_fields() | {"solver_matched": self._solver_matched}
        fields["limit"] = self._limit or fields.get("limit")
        if counterexample:
            checked_to = self._optimal_to()
            fields |= {"counterexample": counterexample, "checked_to": checked_to if checked_to > 0 else None}
            return fields | {"status": "refuted", "reason": f"At n = {counterexample['n']}: {counterexample['reason']}"}
        if self._proof and self._evidence and self._certify(self._proof, self._evidence):
            return fields | {"status": "proved"}
        reason = self._why_unproved()
        if self._optimal_to() < self._sizes.smallest:
            return fields | {"status": "unknown", "reason": f"No size could be checked. {reason}", "limit": self._limit}
        return fields | {"status": "checked", "checked_to": self._optimal_to(), "reason": reason, "limit": self._limit}

    def _certify(self, proof: Proof, evidence: SolverEvidence) -> bool:
        """Have the checker confirm both halves together."""
        document = proof.document | {"version": VERSION, "solver": evidence.data}
        try:
            with self._sizes.attempt(share=1, cpu_seconds=MATCHING_SECONDS):
                check_theorem(document, self._sizes.budget.tick)
        except Refuted:
            return False
        except LimitReached as stop:
            self._limit = stop.limit
            return False
        self.document = document
        return True

    @contextmanager
    def _step(self, subject: str, *, share: float, cpu_seconds: float) -> Iterator[None]:
        """Run a block under a limit. If that ends the block, it becomes the reason why the solver is not proved."""
        try:
            with self._sizes.attempt(share=share, cpu_seconds=cpu_seconds):
                yield
        except LimitReached as stop:
            self._limit = stop.limit
            self._why_not_legal = self._why_not_legal or f"{subject} hit its limit on {stop.limit}."

    def _why_unproved(self) -> str:
        reasons = []
        if not self._is_legal_for_every_n():
            why = self._why_not_legal or "It gives no solution at some sizes."
            reasons.append(f"The solver is not proved legal for every n. {why}")
        if not self._proof:
            reasons.append(f"The minimum is not proved for every n. {self._why_no_minimum}")
        return " ".join(reasons) or "The solver's length is not shown to be the minimum for every n."

    # The solver

    def _replay_sizes(self, *, short_only: bool) -> None:
        """Play one size after another, move by move, until one fails or they grow too long."""
        sizes = self._sizes
        previous = 0
        with suppress(LimitReached), sizes.attempt(share=0.2, cpu_seconds=_REPLAY_SECONDS):
            for n in range(sizes.smallest, (_SMALL_SIZES if short_only else MOST_TERMS) + 1):
                if (short_only and previous > _SHORT_SOLUTION) or sizes.refuses(n):
                    return
                if n not in self._runs:
                    moves = guarded_moves(lambda n=n: self._source.solver(n))  # type: ignore[misc]
                    most = max(_MOST_REPLAYED, 10 * previous)
                    self._add_run(n, replayed(sizes.job(n).task, moves, most, sizes.budget.tick))
                if self._has_certain_fault() or self._runs[n].is_cut_short:
                    return
                previous = self._runs[n].length

    def _add_run(self, n: int, run: Run) -> None:
        """Record a run, with a fault if the solver states another length."""
        if not run.fault and not run.is_cut_short:
            with wrong_guess_suppressed():
                solver = self._source.solver(n)
                if solver.states_length and solver.length != run.length:
                    reason = f"The solver claims {counted(solver.length, 'move')} but makes {run.length}."
                    run = run._replace(fault=Fault("malformed", "wrong_length", reason))
        self._runs.setdefault(n, run)

    def _has_certain_fault(self) -> bool:
        return any(run.fails for run in self._runs.values())

    def _gives_up_wrongly(self) -> bool:
        """Whether the first size at which the solver makes no move has a solution."""
        n = next((n for n, run in self._runs.items() if run.gives_up), None)
        if n is None:
            return False
        self._search_minimum(n)
        return self._is_optimal(n) is False

    def _encoding(self) -> WordEncoding:
        if known := self._proof or self._derived:
            return known.encoding
        obstacles: list[str] = []
        for encoding in encodings(self._sizes, obstacles):
            return encoding
        raise NoRulePattern(obstacles[0] if obstacles else "The rules follow no pattern.")

    def _prove_legal(self) -> None:
        try:
            with self._step("The induction", share=0.6, cpu_seconds=MATCHING_SECONDS):
                encoding = self._encoding()
                self._induction = SolverInduction(self._source, encoding, encoding.pattern)
                self._run_induction(self._induction, encoding)
        except (NoInduction, NoRulePattern) as obstacle:
            self._why_not_legal = str(obstacle)
        self._take_runs()

    def _match_rules(self, encoding: WordEncoding) -> None:
        """Match the rules with the pattern, unless the search for the minimum's proof has done that."""
        try:
            if self._proof:
                self._rules_matched = self._proof.matched
            elif not self._unmatched:
                self._rules_matched = matched_for_every_size(encoding, encoding.pattern)
        except Unmatched as obstacle:
            self._unmatched = obstacle

    def _run_induction(self, induction: SolverInduction, encoding: WordEncoding) -> None:
        induction.follow(self._sizes.learned)
        self._source.read(range(self._sizes.smallest, _WORTH_MATCHING + 1))
        is_readable = not self._source.obstacles
        if is_readable:
            self._match_rules(encoding)
            induction.trust_pattern(below=self._unmatched.n if self._unmatched else inf)
        try:
            evidence = induction.evidence()
            if self._unmatched:
                raise self._unmatched
        except (NoInduction, Unmatched) as obstacle:
            # There will be no proof, but a size at which something changes may still give a counterexample.
            self._why_not_legal = str(obstacle)
            if is_readable:
                induction.follow_telling_sizes([self._unmatched.n] if self._unmatched else [])
            return
        self._solver_matched = induction.match(evidence, self._rules_matched)
        self._evidence = evidence
        if self._proof:
            smallest = self._sizes.smallest
            lengths, minima = (claim.minima(_CLAIM_TERMS) for claim in (evidence.claim, self._proof.claim))
            induction.follow([smallest + at for at in range(_CLAIM_TERMS) if lengths[at] != minima[at]][:1])

    def _take_runs(self) -> None:
        if self._induction:
            with self._step("The induction", share=0.5, cpu_seconds=_REPLAY_SECONDS):
                for n in sorted(self._induction.runs.keys() - self._runs.keys()):
                    self._add_run(n, self._induction.runs[n])
            self._runs = self._induction.runs | self._runs

    def _is_legal_for_every_n(self) -> bool:
        """A solver may give up only at the sizes that are proved to have no solution."""
        if self._evidence is None or self._has_certain_fault():
            return False
        lengths = self._evidence.claim.minima(_CLAIM_TERMS)
        if not self._proof:
            return None not in lengths
        minima = self._proof.claim.minima(_CLAIM_TERMS)
        return all(minimum is None for length, minimum in zip(lengths, minima, strict=True) if length is None)

    def _solver_fields(self) -> dict[str, Any]:
        legal = {n: run.cost for n, run in sorted(self._runs.items()) if not run.fault and not run.is_cut_short}
        fields: dict[str, Any] = {"legal_for_every_n": self._is_legal_for_every_n(), "legal_sizes": tuple(legal)}
        statement = None
        if self._evidence and fields["legal_for_every_n"]:
            statement = Statement.in_units(self._evidence.claim, self._encoding().pattern.scale)
        elif len(legal) == len(self._runs) and (guess := guess_formula(legal)):
            statement = Statement(guess.claim)
        if statement:
            stated = formula_fields(statement, self._sizes.budget)
            fields |= {"solver_formula": stated["formula"], "solver_holds_from": stated["holds_from"]}
        return fields

    # The minimum

    def _prove_minimum(self) -> None:
        if self._derived:
            self._proof = self._derived.proof
            self._why_no_minimum = self._derived.why_unproved or ""
        else:
            attempt = attempt_proof(self._sizes, "distance", share=0.4)
            self._proof = attempt.proof
            self._why_no_minimum = attempt.reason
            self._unmatched = attempt.unmatched
            self._limit = attempt.limit or self._limit
        if self._proof:
            self._statement = Statement.of(self._proof.document)

    def _search_minima(self) -> None:
        """Search the sizes that the solver was run at, until it is refuted or time is up."""
        sizes = self._sizes
        budget = sizes.budget
        largest = next(n for n in count(sizes.smallest) if n not in self._runs) - 1
        if largest < sizes.smallest:
            return

        def is_refuted(minima: list[Any]) -> bool:
            self._minima |= dict(enumerate(minima, sizes.smallest))
            return self._least_failing() in range(sizes.smallest + len(minima))

        with budget.at_most(0.7 * budget.seconds_left):
            _, limit = searched_terms(
                sizes, "distance", self._options, cpu_seconds=_SEARCH_SECONDS, largest=largest, are_enough=is_refuted
            )
        self._limit = self._limit or limit
        # Later sizes matter if the solver fails there, or if the rules change there.
        later = self._least_failing(), self._unmatched.n if self._unmatched else None
        for n in sorted(n for n in self._runs if n in later and n not in self._minima):
            self._search_minimum(n)

    def _search_minimum(self, n: int) -> None:
        with suppress(LimitReached), self._session(n) as session:
            route = session.shortest(session.start, moves="unwanted")
            self._minima[n] = route.distance if route else None

    @contextmanager
    def _session(self, n: int) -> Iterator[Session]:
        budget = self._sizes.budget
        with self._sizes.attempt(share=0.5, cpu_seconds=_SEARCH_SECONDS):
            yield Session(self._sizes.puzzle(n), **self._options | {"max_seconds": budget.seconds_left})

    def _knows_minimum(self, n: int) -> bool:
        return self._proof is not None or n in self._minima

    def _minimum(self, n: int) -> Any:
        if not self._statement:
            return self._minima.get(n)
        return self._statement.values(n + 1 - self._sizes.smallest)[-1]

    def _minimum_fields(self) -> dict[str, Any]:
        sizes = self._sizes
        if self._proof:
            return proved_fields(sizes, self._proof)
        searched = next(n for n in count(sizes.smallest) if n not in self._minima)
        values = [self._minima[n] for n in range(sizes.smallest, searched)]
        has_costs = bool(values) and sizes.has_costs
        return value_fields(values, sizes.smallest) | {"has_costs": has_costs, "matched": self._rules_matched}

    # Both together

    def _is_optimal(self, n: int) -> bool | None:
        """Whether the solver is right at a size. None if that is not known."""
        run = self._runs.get(n)
        if run is None:
            return None
        if run.fails:
            return False
        if not self._knows_minimum(n):
            return None
        minimum = self._minimum(n)
        if run.gives_up or minimum is None:
            return (run.gives_up and minimum is None) if not run.is_cut_short else None
        is_minimum = is_total(minimum, run.cost)
        if run.is_cut_short:
            return False if cheaper(minimum, run.cost) and not is_minimum else None
        return is_minimum

    def _least_failing(self) -> int | None:
        return next((n for n in sorted(self._runs) if self._is_optimal(n) is False), None)

    def _optimal_to(self) -> int:
        return next(n for n in count(self._sizes.smallest) if not self._is_optimal(n)) - 1

    def _narrow_down(self) -> None:
        """A fault may have begun at a size that was passed over, so bisect the gap below it."""
        while (n := self._least_failing()) and self._induction:
            below = max((size for size in self._runs if size < n), default=n - 1)
            if below == n - 1:
                return
            middle = (below + n) // 2
            with self._step("The search for the least size", share=0.5, cpu_seconds=MATCHING_SECONDS):
                self._induction.follow([middle])
            self._take_runs()
            if middle not in self._runs:
                return

    def _counterexample(self) -> dict[str, Any] | None:
        self._narrow_down()
        n = self._least_failing()
        if n is None:
            return None
        run = self._runs[n]
        minimum = printable(self._minimum(n))
        fault = run.fault or Fault("suboptimal", "wasted_move", self._too_long(run, minimum))
        return {
            "n": n,
            **fault._asdict(),
            "first_error": printable(run.length + 1) if fault.verdict == "illegal" else None,
            "length": None if run.fault or run.is_cut_short else run.length,
            "cost": printable(simplest(run.cost)),
            "minimum": minimum,
            "shorter": None if run.fault else self._optimal_moves(n),
        }

    def _too_long(self, run: Run, minimum: Any) -> str:
        size = f"{'over ' if run.is_cut_short else ''}{counted(run.length, 'move')}"
        if self._sizes.has_costs:
            size += f" costing {run.cost}"
        return f"It makes {size}, but the minimum is {minimum}."

    def _optimal_moves(self, n: int) -> list[str] | None:
        if not self._sizes.has_costs and self._minimum(n) > _MOST_LISTED:
            return None
        with suppress(LimitReached), self._session(n) as session:
            route = session.shortest(session.start, moves="optional")
            if route and route.moves and route.length <= _MOST_LISTED:
                return [session.puzzle.format_move(move) for move in route.moves()]
        return None
