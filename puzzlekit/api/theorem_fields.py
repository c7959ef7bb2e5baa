"""Fills in the fields of a `Theorem` from a proof, a statement or searched values."""

from fractions import Fraction
from typing import Any

from puzzlekit.model.costs import simplest
from puzzlekit.proofs.families import FamilySizes
from puzzlekit.proofs.formulas import Statement, formula_fields, pattern_lines
from puzzlekit.proofs.guessing import MOST_TERMS
from puzzlekit.proofs.theorems import Proof
from puzzlekit.support.limits.budget import Budget
from puzzlekit.support.text import ExactFraction, printable


def proved_fields(sizes: FamilySizes, proof: Proof) -> dict[str, Any]:
    pattern = pattern_lines(proof.document["pattern"], proof.encoding.words(sizes.learned[-1]).label)
    fields = {"matched": proof.matched, "pattern": pattern, "engine": "symbolic", "has_costs": sizes.has_costs}
    return fields | statement_fields(Statement.of(proof.document), sizes.budget)


def statement_fields(statement: Statement, budget: Budget) -> dict[str, Any]:
    smallest = statement.claim.smallest
    return value_fields(statement.values(MOST_TERMS + 1 - smallest), smallest) | formula_fields(statement, budget)


def value_fields(values: list[Any], smallest: int) -> dict[str, Any]:
    """List the values from n = 1 on, with None for the sizes below the family's smallest."""
    listed = [None] * (smallest - 1)
    listed += [printable(simplest(value) if isinstance(value, Fraction) else value) for value in values]
    if not any(isinstance(value, Fraction) for value in listed):
        return {"values": listed}
    return {"values": listed, "exact_values": [None if value is None else ExactFraction(value) for value in listed]}
