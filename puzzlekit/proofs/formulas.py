"""Puts claims and rule patterns into words, for the results of `prove`, `derive` and `check`."""

import re
from collections.abc import Callable
from typing import Any

from puzzlekit.checks.automata import Automaton
from puzzlekit.checks.theorem import Claim, RulePattern
from puzzlekit.support.errors import LimitReached
from puzzlekit.support.limits.budget import Budget


def recurrence_text(claim: Claim) -> str:
    """Print a claim, as in "a(n) = 2*a(n-1) + 1 for n >= 2, with a(1) = 1"."""
    holds_from = claim.smallest + len(claim.first)
    first_values = ", ".join(
        f"a({n}) = {'unsolvable' if value is None else value}" for n, value in enumerate(claim.first, claim.smallest)
    )
    is_unsolvable = [value is None for value in claim.first[-claim.period :]]  # this repeats at all later sizes
    if all(is_unsolvable):
        return f"unsolvable for n >= {holds_from}, with {first_values}"
    text = f"a(n) = {_right_hand_side(claim)} for n >= {holds_from}"
    if any(is_unsolvable):
        text += f", but unsolvable where a(n-{claim.period}) is, which then counts as 0"
    return f"{text}, with {first_values}"


def _right_hand_side(claim: Claim) -> str:
    terms = []
    for back, factor in enumerate(claim.recurrence, 1):
        earlier = f"a(n-{back})"
        terms.append((factor, earlier if abs(factor) == 1 else f"{abs(factor)}*{earlier}"))
    terms.append((claim.constant, str(abs(claim.constant))))
    signed = [f"{'-' if factor < 0 else '+'} {text}" for factor, text in terms if factor]
    return " ".join(signed).removeprefix("+ ") or "0"


def formula_fields(claim: Claim, budget: Budget) -> dict[str, Any]:
    """Return the fields of a `Theorem` that state a claim.

    The `formula` is a closed form if a short one is found within the budget, and otherwise the recurrence.
    """
    recurrence = recurrence_text(claim)
    latex = None
    if recurrence.startswith("a(n)"):  # and not with "unsolvable"
        equation = recurrence.partition(" for ")[0]
        latex = re.sub(r"a\((n-?\d*)\)", r"a_{\1}", equation).replace("*", " ")
    fields = {"formula": recurrence, "holds_from": claim.smallest, "recurrence": recurrence, "latex": latex}
    try:
        with budget.enforced():
            budget.tick()  # sympy is slow to import, so stop first if the budget is spent
            from puzzlekit.proofs.closed_forms import closed_form, growth_of, latex_of

            if closed := closed_form(claim):
                formula, holds_from = closed
                fields |= {"formula": formula, "holds_from": holds_from, "latex": f"a_{{n}} = {latex_of(formula)}"}
            return fields | {"growth": growth_of(claim) if latex else None}
    except LimitReached as stop:
        return fields | {"limit": stop.limit}


def pattern_lines(written: dict[str, Any], label: Callable[[int], str]) -> tuple[str, ...]:
    """Describe the rule pattern that is `written` in a certificate. `label` names a letter."""
    pattern = RulePattern.read(written)
    return (
        _introduction(written, pattern.offset),
        *_automaton_lines("start", pattern.start, label),
        *_automaton_lines("goal", pattern.goal, label),
        *_automaton_lines("moves", pattern.moves, label),
    )


def _introduction(written: dict[str, Any], offset: int) -> str:
    length = f"n{offset:+}" if offset else "n"
    if "letters" in written:
        text = (
            f"A state has a letter for each of {length} sizes: where its items lie, with a ' for each time they have "
            "turned. These automata read them from the largest down, beginning in q0."
        )
    else:
        letters = "variables" if written.get("width", 1) == 1 else "groups of variables"
        direction = "last to the first" if written.get("last_on_top") else "first to the last"
        text = f"A state has {length} {letters}. These automata read them from the {direction}, beginning in q0."
    if "valid" in written:
        text += " They leave out states that the start cannot lead to."
    return text


def _automaton_lines(name: str, automaton: Automaton, label: Callable[[int], str]) -> list[str]:
    lines = [f"{name}:"]
    for state in sorted({0, *automaton.arcs.values()}):
        by_target: dict[int, list[str]] = {}
        for letter, target in automaton.leaving(state):
            by_target.setdefault(target, []).append(_letter_text(letter, label))
        arcs = "; ".join(f"{' or '.join(letters)} -> q{target}" for target, letters in by_target.items())
        remark = " (may end)" if state in automaton.accepting else ""
        lines.append(f"  q{state}{remark}: {arcs or 'nothing more'}")
    return lines


def _letter_text(letter: int | tuple[int, int], label: Callable[[int], str]) -> str:
    if not isinstance(letter, tuple):
        return label(letter)
    before, after = letter
    return f"{label(before)} stays" if before == after else f"{label(before)} becomes {label(after)}"
