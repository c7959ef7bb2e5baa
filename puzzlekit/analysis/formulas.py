"""Puts claims and patterns into words."""

import re
from collections.abc import Callable
from typing import Any

from puzzlekit.checks.automata import Automaton
from puzzlekit.checks.theorem import Claim, Pattern
from puzzlekit.engines.budget import Budget
from puzzlekit.model.errors import LimitReached


def recurrence_text(claim: Claim) -> str:
    """Such as "a(n) = 2*a(n-1) + 1 for n >= 2, with a(1) = 1"."""
    terms = [(c, f"{f'{abs(c)}*' * (abs(c) != 1)}a(n-{back})") for back, c in enumerate(claim.recurrence, 1)]
    signed = [f"{'-' if c < 0 else '+'} {text}" for c, text in [*terms, (claim.constant, abs(claim.constant))] if c]
    rule, later = " ".join(signed).removeprefix("+ ") or "0", claim.smallest + len(claim.first)
    first = ", ".join(f"a({n}) = {'unsolvable' if v is None else v}" for n, v in enumerate(claim.first, claim.smallest))
    gaps = [minimum is None for minimum in claim.first[-claim.period :]]
    if all(gaps):
        return f"unsolvable for n >= {later}, with {first}"
    unless = f", but unsolvable where a(n-{claim.period}) is, which then counts as 0" * any(gaps)
    return f"a(n) = {rule} for n >= {later}{unless}, with {first}"


def statement(claim: Claim, budget: Budget) -> dict[str, Any]:
    """The fields of a theorem. Its formula is the recurrence where no closed form is short, or no time is left."""
    recurrence = recurrence_text(claim)
    rule = recurrence.partition(" for ")[0]
    latex = re.sub(r"a\((n-?\d*)\)", r"a_{\1}", rule).replace("*", " ") if rule.startswith("a(n)") else None
    fields = {"formula": recurrence, "holds_from": claim.smallest, "recurrence": recurrence, "latex": latex}
    try:
        with budget.enforced():
            budget.tick()
            from puzzlekit.analysis.closed_forms import closed_form, growth_of, latex_of

            if closed := closed_form(claim):
                fields |= {"formula": closed[0], "holds_from": closed[1], "latex": f"a_{{n}} = {latex_of(closed[0])}"}
            return fields | {"growth": growth_of(claim) if latex else None}
    except LimitReached as stop:
        return fields | {"limit": stop.limit}


def pattern_lines(written: dict[str, Any], label: Callable[[int], str]) -> tuple[str, ...]:
    """For a certificate's pattern."""
    pattern = Pattern.read(written)

    def letter(x: Any) -> str:
        if not isinstance(x, tuple):
            return label(x)
        return f"{label(x[0])} stays" if x[0] == x[1] else f"{label(x[0])} becomes {label(x[1])}"

    def lines(name: str, automaton: Automaton) -> list[str]:
        described = [f"{name}:"]
        for state in sorted({0, *automaton.arcs.values()}):
            by_target: dict[int, list[str]] = {}
            for x, target in automaton.leaving(state):
                by_target.setdefault(target, []).append(letter(x))
            arcs = "; ".join(f"{' or '.join(letters)} -> q{target}" for target, letters in by_target.items())
            described.append(f"  q{state}{' (may end)' * (state in automaton.accepting)}: {arcs or 'nothing more'}")
        return described

    count = f"n{pattern.offset:+}" if pattern.offset else "n"
    if "letters" in written:
        intro = (
            f"A state has a letter for each of {count} sizes: where its items lie, with a ' for each time they have "
        )
        intro += "turned. These automata read them from the largest down, beginning in q0."
    else:
        parts = "variables" if written.get("width", 1) == 1 else "groups of variables"
        ends = "last to the first" if written.get("last_on_top") else "first to the last"
        intro = f"A state has {count} {parts}. These automata read them from the {ends}, beginning in q0."
    intro += " They leave out states that the start cannot lead to." * ("valid" in written)
    return (intro, *lines("start", pattern.start), *lines("goal", pattern.goal), *lines("moves", pattern.moves))
