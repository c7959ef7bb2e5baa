"""`derive`: the optimal recursive solver."""

import os
from typing import Any, Unpack

from puzzlekit.analysis.derivation import NoSolver, derived
from puzzlekit.analysis.families import Family, Sizes
from puzzlekit.analysis.formulas import statement
from puzzlekit.analysis.options import Options, budget_for, lists_options
from puzzlekit.engines.induction.solvers.listing import Listing
from puzzlekit.model.errors import LimitReached, UsageError
from puzzlekit.model.files import check_writable, write_atomically
from puzzlekit.model.results import Derivation, matched_text
from puzzlekit.model.text import plain

_MARK = "Written by puzzlekit derive"


@lists_options
def derive(family: Family, *, output: "str | os.PathLike[str] | None" = None, **options: Unpack[Options]) -> Derivation:
    """The optimal solver, as a few mutually recursive procedures. `solve(puzzle, solver="derived")` plays it.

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
    sizes = Sizes(family, budget := budget_for(options))
    _check_output(output)
    fields: dict[str, Any]
    try:
        found = derived(sizes, options)
        with budget.enforced():
            listing = Listing(found.program, found.naming, budget.tick, rods=sizes.is_rods)
    except NoSolver as obstacle:
        fields = {"status": "unknown", "reason": str(obstacle)}
    except LimitReached as stop:
        reason = f"The search for a solver hit its limit on {stop.limit}. A higher --max-{stop.limit} may find one."
        fields = {"status": "unknown", "reason": reason, "limit": stop.limit}
    else:
        name = plain(sizes.job(sizes.smallest).task.name)
        claim = f"{_MARK}: a solver of {name} that is {found.optimality}."
        source = listing.python(f"{claim}\n\n{matched_text(found.matched)}")
        fields = {"procedures": listing.procedures(), "solutions": listing.solutions(), "source": source}
        fields |= {"status": "proved" if found.proof else "checked", "checked_to": found.checked_to}
        fields |= {"matched": found.matched, "reason": found.reason, "limit": found.limit}
        if found.proof:
            stated = statement(found.proof.claim, budget)
            fields |= {"formula": stated["formula"], "limit": stated.get("limit")}
        if output is not None:
            write_atomically(output, source.encode())
            fields["file"] = os.fspath(output)
    return Derivation(**fields, seconds=budget.seconds, memory=budget.peak)


def _check_output(output: "str | os.PathLike[str] | None") -> None:
    if output is None:
        return
    if not os.fspath(output).endswith(".py"):
        raise UsageError(f"Cannot tell what to write to {os.fspath(output)}. End its name in .py.")
    try:
        with open(output, "rb") as earlier:
            is_ours = earlier.read(100).startswith(f'"""{_MARK}'.encode())
    except OSError:
        is_ours = False
    if not is_ours:
        check_writable(output)
