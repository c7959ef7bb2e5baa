"""The conditions of a planning task. A formula is an atom, or one of the classes here."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeAlias

Atom: TypeAlias = tuple[str, ...]  # equality is the predicate "="
Binding: TypeAlias = dict[str, str]
Type: TypeAlias = tuple[str, ...]  # the name of one type, or the names in `(either ...)`
Variables: TypeAlias = tuple[tuple[str, Type], ...]


class Compound(NamedTuple):
    """`(operator parts...)`, where the operator is "and", "or", "not" or "imply"."""

    operator: str
    parts: "tuple[Formula, ...]"


class Quantified(NamedTuple):
    """`(operator (variables) body)`, where the operator is "exists" or "forall"."""

    operator: str
    variables: Variables
    body: "Formula"


Formula: TypeAlias = Atom | Compound | Quantified
TRUE = Compound("and", ())


def bound(atom: Atom, binding: Mapping[str, str]) -> Atom:
    """The atom with objects in place of the variables that have one."""
    return tuple(map(binding.get, atom, atom))


def conjuncts(formula: Formula, *, negated: bool = False) -> Iterator[tuple[Formula, bool]]:
    """Yield the parts that must all hold for a formula, or for its negation. Each comes with whether it is negated."""
    if not isinstance(formula, Compound):
        yield formula, negated
    elif formula.operator == "not":
        yield from conjuncts(formula.parts[0], negated=not negated)
    elif formula.operator == ("or" if negated else "and"):
        for part in formula.parts:
            yield from conjuncts(part, negated=negated)
    elif formula.operator == "imply" and negated:
        yield from conjuncts(formula.parts[0])
        yield from conjuncts(formula.parts[1], negated=True)
    else:
        yield formula, negated


def literals(formula: Formula, *, negated: bool = False) -> Iterator[tuple[Atom, bool]]:
    """Yield each atom in a formula, with whether it stands under an odd number of negations."""
    if isinstance(formula, Quantified):
        yield from literals(formula.body, negated=negated)
    elif isinstance(formula, Compound):
        for position, part in enumerate(formula.parts):
            flips = formula.operator == "not" or (formula.operator == "imply" and position == 0)
            yield from literals(part, negated=negated != flips)
    else:
        yield formula, negated


def atom_text(atom: Atom) -> str:
    return f"({' '.join(atom)})"


def type_text(kind: Type) -> str:
    return kind[0] if len(kind) == 1 else atom_text(("either", *kind))


def formula_text(formula: Formula, binding: Binding) -> str:
    if isinstance(formula, Quantified):
        variables = " ".join(f"{name} - {type_text(kind)}" for name, kind in formula.variables)
        return f"({formula.operator} ({variables}) {formula_text(formula.body, binding)})"
    if isinstance(formula, Compound):
        return atom_text((formula.operator, *(formula_text(part, binding) for part in formula.parts)))
    return atom_text(bound(formula, binding))
