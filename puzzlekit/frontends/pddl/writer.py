"""Writes a planning task for the translator, which thus never sees the user's own files.

The goal is replaced by one that an added action reaches. The translator would otherwise give a dummy task if the goal
is trivial or out of reach. Costs are left out, since it takes only whole ones. Every name is replaced by an *alias*, so
no name can clash with the added ones or with the syntax of the translator's output.
"""

from collections.abc import Iterable, Iterator

from puzzlekit.model.pddl.definition import Action, Change, Definition
from puzzlekit.model.pddl.formulas import Atom, Compound, Formula, Quantified, Type, Variables

ADDED_NAME = "added"  # of the added action and of the goal's predicate


class Writer:
    """Attributes: `names` maps the alias of each predicate, object and action to its name."""

    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        names = sorted({*definition.predicates, *definition.objects, *definition.actions})
        digits = len(str(len(names)))  # the aliases sort as the names do
        self._aliases = {name: f"n{number:0{digits}}" for number, name in enumerate(names)}
        self.names = {alias: name for name, alias in self._aliases.items()}
        self._aliases["="] = "="
        self._types: dict[Type, str] = {("object",): "object"}

    def domain(self) -> str:
        definition = self._definition
        body = [
            f"(:derived ({self._aliases[predicate]} {self._variables(parameters)}) {self._formula(condition)})"
            for stratum in definition.strata
            for predicate, parameters, condition in stratum
        ]
        body += map(self._action, definition.actions.values())
        predicates = (
            f"({self._aliases[name]} {' '.join(f'?a{number}' for number in range(arity))})"
            for name, arity in definition.predicates.items()
        )
        return "\n".join(
            [
                "(define (domain d) (:requirements :adl :derived-predicates)",
                *self._types_and_constants(),
                f"(:predicates ({ADDED_NAME}) {' '.join(predicates)})",
                *body,
                f"(:action {ADDED_NAME} :parameters () :precondition (and) :effect ({ADDED_NAME})))",
            ]
        )

    def problem(self, start: Iterable[Atom]) -> str:
        definition = self._definition
        facts = " ".join(map(self._atom, sorted((definition.facts - definition.start).union(start))))
        return f"(define (problem p) (:domain d) (:init {facts}) (:goal ({ADDED_NAME})))"

    def _types_and_constants(self) -> Iterator[str]:
        """The translator gives an object one type. So each combination of types becomes a subtype."""
        subtypes: dict[frozenset[str], str] = {}
        constants = [
            f"{self._aliases[name]} - {subtypes.setdefault(kinds, f's{len(subtypes)}')}"
            for name, kinds in self._definition.objects.items()
        ]
        declarations = [f"{alias} - object" for alias in self._types.values() if alias != "object"]
        for kinds, subtype in subtypes.items():
            parents = [alias for kind, alias in self._types.items() if not kinds.isdisjoint(kind)]
            declarations += [f"{subtype} - {parent}" for parent in parents[1:] or ["object"]]
        yield f"(:types {' '.join(declarations)})"
        yield f"(:constants {' '.join(constants)})"

    def _action(self, action: Action) -> str:
        return (
            f"(:action {self._aliases[action.name]} :parameters ({self._variables(action.parameters)}) "
            f":precondition {self._formula(action.precondition)} "
            f":effect (and {' '.join(map(self._change, action.changes))}))"
        )

    def _change(self, change: Change) -> str:
        variables = self._variables(change.variables)
        parts = [*map(self._atom, change.adds), *(f"(not {self._atom(atom)})" for atom in change.deletes)]
        text = f"(when {self._formula(change.condition)} (and {' '.join(parts)}))"
        return f"(forall ({variables}) {text})" if variables else text

    def _formula(self, formula: Formula) -> str:
        if isinstance(formula, Compound):
            return f"({formula.operator} {' '.join(map(self._formula, formula.parts))})"
        if not isinstance(formula, Quantified):
            return self._atom(formula)
        if not formula.variables:
            return self._formula(formula.body)
        return f"({formula.operator} ({self._variables(formula.variables)}) {self._formula(formula.body)})"

    def _variables(self, variables: Variables) -> str:
        declarations = []
        for name, kind in variables:
            alias = self._aliases.setdefault(name, f"?v{len(self._aliases)}")
            declarations.append(f"{alias} - {self._types.setdefault(kind, f't{len(self._types)}')}")
        return " ".join(declarations)

    def _atom(self, atom: Atom) -> str:
        return f"({' '.join(map(self._aliases.__getitem__, atom))})"
