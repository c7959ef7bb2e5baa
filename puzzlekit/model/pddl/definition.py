"""A domain and a problem together, as checked data."""

from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple, TypeAlias

import attrs

from puzzlekit.model.pddl.formulas import Atom, Binding, Formula, Type, Variables, bound
from puzzlekit.support.caching import cached_property

Number: TypeAlias = int | Decimal


class Change(NamedTuple):
    """Part of an action's effect: for each binding of the variables that meets the condition, these facts change."""

    variables: Variables
    condition: Formula
    adds: list[Atom]
    deletes: list[Atom]


class Action(NamedTuple):
    """An action of the domain. Its cost is the sum of `costs`, which are numbers and terms of static functions."""

    name: str
    parameters: Variables
    precondition: Formula
    changes: list[Change]
    costs: list[Number | Atom]

    def binding(self, move: Atom) -> Binding:
        return {name: argument for (name, _), argument in zip(self.parameters, move[1:], strict=True)}


class Derivation(NamedTuple):
    """The derived predicate holds for the parameters if the condition does."""

    predicate: str
    parameters: Variables
    condition: Formula


@attrs.frozen(eq=False, slots=False, kw_only=True)
class Definition:
    """A planning task.

    Attributes:
        domain_text: as the user wrote it.
        objects: for each object and constant, its types with all their supertypes.
        predicates: the number of arguments of each.
        strata: the derivations, in groups that negate only the predicates of earlier groups.
        facts: those that hold at the start, static or not.
        values: of the static functions, by their terms.
        has_metric: whether the problem minimises `total-cost`. If not, every action costs 1.
    """

    domain_text: str
    objects: Mapping[str, frozenset[str]]
    predicates: Mapping[str, int]
    actions: Mapping[str, Action]
    strata: list[list[Derivation]]
    facts: frozenset[Atom]
    values: Mapping[Atom, Number]
    goal: Formula
    has_metric: bool

    @cached_property
    def fluents(self) -> frozenset[str]:
        changes = (change for action in self.actions.values() for change in action.changes)
        return frozenset(atom[0] for change in changes for atom in (*change.adds, *change.deletes))

    @cached_property
    def derived(self) -> frozenset[str]:
        return frozenset(derivation.predicate for stratum in self.strata for derivation in stratum)

    @cached_property
    def start(self) -> frozenset[Atom]:
        return frozenset(fact for fact in self.facts if fact[0] in self.fluents)

    @cached_property
    def static_facts(self) -> frozenset[Atom]:
        """These include the facts of equality."""
        return (self.facts - self.start) | {("=", name, name) for name in self.objects}

    @cached_property
    def _objects_by_type(self) -> dict[Type, dict[str, None]]:
        return {}

    def objects_of(self, kind: Type) -> dict[str, None]:
        """The objects of a type, as an ordered set."""
        if kind not in self._objects_by_type:
            members = (name for name, kinds in self.objects.items() if not kinds.isdisjoint(kind))
            self._objects_by_type[kind] = dict.fromkeys(members)
        return self._objects_by_type[kind]

    @cached_property
    def cost_type(self) -> type:
        numbers = [*self.values.values(), *(cost for action in self.actions.values() for cost in action.costs)]
        return Decimal if self.has_metric and Decimal in map(type, numbers) else int

    def cost(self, move: Atom) -> Number | None:
        """The cost of a move. It is None if the problem gives a function no value there, so the move is illegal."""
        if not self.has_metric:
            return 1
        action = self.actions[move[0]]
        total: Number = self.cost_type(0)
        for term in action.costs:
            value = self.values.get(bound(term, action.binding(move))) if isinstance(term, tuple) else term
            if value is None:
                return None
            total += value
        return total
