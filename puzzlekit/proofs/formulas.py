"""Puts claims and rule patterns into words, for the results of `prove`, `derive` and `check`."""

import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

from puzzlekit.checks.automata import Automaton
from puzzlekit.checks.documents import member
from puzzlekit.checks.families import measure_of
from puzzlekit.checks.move_costs import MoveCosts
from puzzlekit.checks.theorem import Claim, RulePattern
from puzzlekit.model.costs import simplest
from puzzlekit.proofs.recurrences import fit_claim
from puzzlekit.support.errors import LimitReached
from puzzlekit.support.limits.budget import Budget

_SPARE_TERMS = 12
_COSTS_SHOWN = 5  # levels


class Statement(NamedTuple):
    """What a theorem says, in the user's terms: the value of `claim`, divided by that of `divisor` if there is one.

    Unlike the claims of a certificate, these may hold fractions.
    """

    claim: Claim
    divisor: Claim | None = None

    @classmethod
    def of(cls, document: dict[str, Any]) -> "Statement":
        """Read the statement of a certificate, whose claims count units of cost, or give a mean as two numbers."""
        claim = Claim.read(member(document, "claim"))
        if measure_of(document) != "mean_distance":
            return cls.in_units(claim, RulePattern.read(member(document, "pattern")).scale)
        count = Claim.read(member(document, "count"))
        quotient = cls(claim, count)
        if len(count.recurrence) + bool(count.constant) > 1:
            return quotient
        # The count is a geometric sequence. So the mean obeys a recurrence of the total's order, which these terms fix.
        terms = 2 * (len(claim.first) + len(count.first)) + _SPARE_TERMS
        mean = fit_claim(quotient.values(terms), claim.smallest, spare=2)
        return cls(mean) if mean else quotient

    @classmethod
    def in_units(cls, claim: Claim, scale: int) -> "Statement":
        def divided(units: int | None) -> Any:
            return None if units is None else simplest(Fraction(units, scale))

        return cls(claim._replace(first=list(map(divided, claim.first)), constant=divided(claim.constant)))

    def values(self, count: int) -> list[Any]:
        """Return the values of the first `count` sizes. A mean over no states is None."""
        values = self.claim.minima(count)
        if not self.divisor:
            return values
        pairs = zip(values, self.divisor.minima(count), strict=True)
        return [simplest(Fraction(total or 0, states)) if states else None for total, states in pairs]

    def __str__(self) -> str:
        if not self.divisor:
            return recurrence_text(self.claim)
        total = recurrence_text(self.claim).replace("a(", "total(")
        count = recurrence_text(self.divisor).replace("a(", "count(")
        return f"a(n) = total(n)/count(n), where {total}; and {count}"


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


def formula_fields(statement: Statement, budget: Budget) -> dict[str, Any]:
    """Return the fields of a `Theorem` that give a statement.

    The `formula` is a closed form if a short one is found within the budget, and otherwise the recurrence.
    """
    claim, divisor = statement
    recurrence = str(statement)
    latex = None
    if recurrence.startswith("a(n)") and not divisor:  # and not with "unsolvable"
        equation = recurrence.partition(" for ")[0]
        latex = re.sub(r"a\((n-?\d*)\)", r"a_{\1}", equation).replace("*", " ")
    fields = {"formula": recurrence, "holds_from": claim.smallest, "recurrence": recurrence, "latex": latex}
    try:
        with budget.enforced():
            budget.tick()  # sympy is slow to import, so stop first if the budget is spent
            from puzzlekit.proofs.closed_forms import closed_form, closed_quotient, growth_of, latex_of

            if closed := closed_quotient(claim, divisor) if divisor else closed_form(claim):
                formula, holds_from = closed
                fields |= {"formula": formula, "holds_from": holds_from, "latex": f"a_{{n}} = {latex_of(formula)}"}
            if divisor:
                return fields | {"growth": round(growth_of(claim) / growth_of(divisor), 9)}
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
        *(_cost_lines(pattern.costs, label) if pattern.costs else ()),
    )


def _cost_lines(costs: MoveCosts, label: Callable[[int], str]) -> list[str]:
    by_sequence: dict[int, list[str]] = {}
    for (state, letters), number in costs.numbers.items():
        by_sequence.setdefault(number, []).append(f"q{state} {_letter_text(letters, label)}")
    lines = ["costs, by a move's first change, if that is the 1st, 2nd, ... letter from the end:"]
    for number, arcs in by_sequence.items():
        levels = range(1, max(_COSTS_SHOWN, costs.memory + 1) + 1)
        terms = [str(Fraction(costs.cost(number, level), costs.scale)) for level in levels]
        lines.append(f"  {' or '.join(arcs)}: {terms[0] if len(set(terms)) == 1 else ', '.join([*terms, '...'])}")
    return lines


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
    if "extras" in written:
        text += " But counters and flags, which belong to no size, are read last."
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
