"""Grounds a formula, such as the goal, and writes it as guards on the translator's variables."""

from collections.abc import Callable
from itertools import product
from math import inf

from puzzlekit.frontends.pddl.conditions import Condition, Logic
from puzzlekit.frontends.pddl.encoding import Encoding
from puzzlekit.model.pddl.definition import Definition
from puzzlekit.model.pddl.formulas import Atom, Binding, Compound, Formula, Quantified, bound, conjuncts
from puzzlekit.support.errors import Untraceable

_WORK_FOR_LITERAL = 20  # grounding one takes about as long as copying a guard of this size


class Grounder:
    def __init__(
        self, definition: Definition, encoding: Encoding, tick: Callable[[], None], most_work: float = inf
    ) -> None:
        self._definition = definition
        self._encoding = encoding
        self._logic = Logic(encoding.sizes, tick, most_work)
        self._derived: dict[tuple[Atom, bool], Condition | None] = {}  # None while it is being made

    def condition(self, formula: Formula, binding: Binding, *, negated: bool = False) -> Condition:
        """Raises Untraceable if the guards would be too many."""
        if isinstance(formula, Quantified):
            names = [name for name, _ in formula.variables]
            choices = product(*(self._definition.objects_of(kind) for _, kind in formula.variables))
            bindings = (binding | dict(zip(names, choice, strict=True)) for choice in choices)
            parts = (self.condition(formula.body, extended, negated=negated) for extended in bindings)
            return self._logic.all_of(parts) if (formula.operator == "forall") != negated else self._logic.any_of(parts)
        if not isinstance(formula, Compound):
            return self._literal(bound(formula, binding), negated=negated)
        if formula.operator == "not":
            return self.condition(formula.parts[0], binding, negated=not negated)
        is_conjunction = (formula.operator == "and") != negated
        signed = conjuncts(formula, negated=formula.operator != "and")
        # A disjunction is the negation of the conjunction of these parts.
        parts = (self.condition(part, binding, negated=sign == is_conjunction) for part, sign in signed)
        return self._logic.all_of(parts) if is_conjunction else self._logic.any_of(parts)

    def _literal(self, fact: Atom, *, negated: bool) -> Condition:
        self._logic.spend(_WORK_FOR_LITERAL)
        if fact[0] in self._definition.derived:
            return self._derived_literal(fact, negated=negated)
        if place := self._encoding.places.get(fact):
            variable, value = place
            every_value = (1 << self._encoding.sizes[variable]) - 1
            return [{variable: every_value - (1 << value) if negated else 1 << value}]
        holds = fact in self._encoding.permanent or fact in self._definition.static_facts
        return [{}] if holds != negated else []

    def _derived_literal(self, fact: Atom, *, negated: bool) -> Condition:
        if (fact, negated) not in self._derived:
            self._derived[fact, negated] = None
            parts = []
            for stratum in self._definition.strata:
                for predicate, parameters, formula in stratum:
                    if predicate != fact[0]:
                        continue
                    binding = dict(zip((name for name, _ in parameters), fact[1:], strict=True))
                    if all(binding[name] in self._definition.objects_of(kind) for name, kind in parameters):
                        parts.append(self.condition(formula, binding, negated=negated))
            self._derived[fact, negated] = self._logic.all_of(parts) if negated else self._logic.any_of(parts)
        condition = self._derived[fact, negated]
        if condition is None:
            raise Untraceable("its derived predicates are recursive")
        return condition
