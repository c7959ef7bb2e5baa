"""The verb `derive`, which finds a family's optimal recursive solver and prints it."""

import os
from typing import Any, Unpack

from puzzlekit.api.derivation import DerivedSolver, NoSolver, derive_solver
from puzzlekit.api.options import Options, budget_for, lists_options
from puzzlekit.api.theorem_results import Derivation, matched_text
from puzzlekit.proofs.families import Family, FamilySizes
from puzzlekit.proofs.formulas import Statement, formula_fields
from puzzlekit.proofs.solvers.printing import SolverPrinter
from puzzlekit.support.errors import LimitReached, UsageError
from puzzlekit.support.files import check_writable, write_atomically
from puzzlekit.support.text import plain

_MARK = "Written by puzzlekit derive"  # begins each file that `derive` writes, and so may replace


@lists_options
def derive(family: Family, *, output: "str | os.PathLike[str] | None" = None, **options: Unpack[Options]) -> Derivation:
    """Find the optimal solver for every size, as a few mutually recursive procedures.

    `solve(puzzle, solver="derived")` plays this solver.

    Args:
        family: as for `prove`.
        output: a ".py" file for the solver as plain generators. It may replace only a file that `derive` wrote.

    Returns:
        A `Derivation`, whose `status` is "proved", "checked" or "unknown".

    Raises:
        UsageError: an option is wrong, `family` has no size n, or the file cannot be written.
        PuzzleError: the puzzle breaks the contract of its class.

    >>> from puzzlekit.puzzles import Hanoi
    >>> print(*derive(Hanoi).procedures[0]["steps"], sep="\\n")
    transfer(n - 1, source, spare, target)
    Move disk n from source to target
    transfer(n - 1, spare, target, source)
    """
    budget = budget_for(options)
    sizes = FamilySizes(family, budget)
    _check_output(output)
    fields: dict[str, Any]
    try:
        solver = derive_solver(sizes, options)
        with budget.enforced():
            printer = SolverPrinter(solver.program, solver.naming, budget.tick, rods=sizes.is_rods)
    except NoSolver as obstacle:
        fields = {"status": "unknown", "reason": str(obstacle)}
    except LimitReached as stop:
        reason = f"The search for a solver hit its limit on {stop.limit}. A higher --max-{stop.limit} may find one."
        fields = {"status": "unknown", "reason": reason, "limit": stop.limit}
    else:
        fields = _solver_fields(sizes, solver, printer)
        if output is not None:
            write_atomically(output, fields["source"].encode())
            fields["file"] = os.fspath(output)
    return Derivation(**fields, seconds=budget.seconds, memory=budget.peak)


def _solver_fields(sizes: FamilySizes, solver: DerivedSolver, printer: SolverPrinter) -> dict[str, Any]:
    name = plain(sizes.job(sizes.smallest).task.name)
    header = f"{_MARK}: a solver of {name} that is {solver.optimality}.\n\n{matched_text(solver.matched)}"
    fields: dict[str, Any] = {
        "status": "proved" if solver.proof else "checked",
        "procedures": printer.procedures(),
        "solutions": printer.solutions(),
        "source": printer.python(header, yields_costs=sizes.job(sizes.learned[-1]).task.yields_costs),
        "matched": solver.matched,
        "checked_to": solver.checked_to,
        "reason": solver.reason,
        "limit": solver.limit,
    }
    if solver.proof:
        stated = formula_fields(Statement.of(solver.proof.document), sizes.budget)
        fields |= {"formula": stated["formula"], "limit": stated.get("limit")}
    return fields


def _check_output(output: "str | os.PathLike[str] | None") -> None:
    """Refuse a bad path before the work begins."""
    if output is None:
        return
    if not os.fspath(output).endswith(".py"):
        raise UsageError(f"Cannot write a solver to {os.fspath(output)}: the file's name must end in .py.")
    try:
        with open(output, "rb") as earlier:
            was_derived = earlier.read(100).startswith(f'"""{_MARK}'.encode())
    except OSError:
        was_derived = False
    if not was_derived:
        check_writable(output)
