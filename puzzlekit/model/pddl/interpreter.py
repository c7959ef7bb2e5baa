"""The meaning of a planning task: which moves are legal, what they do, and why a move or a state falls short."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import TypeAlias

from puzzlekit.model.pddl.definition import Action, Change, Definition
from puzzlekit.model.pddl.formulas import (
    Atom,
    Binding,
    Compound,
    Formula,
    Quantified,
    atom_text,
    bound,
    conjuncts,
    formula_text,
    type_text,
)
from puzzlekit.model.pddl.queries import Facts, Query, QueryCompiler, Test
from puzzlekit.support.caching import cached_property
from puzzlekit.support.errors import suggestion
from puzzlekit.support.text import brief, counted, plain, shorten

State: TypeAlias = frozenset[Atom]

_MOST_NAMED = 5  # conditions in one message


class _CompiledAction:
    """An action's formulas as functions. Each is made when first needed, as a replay uses few of them."""

    def __init__(self, action: Action, compiler: QueryCompiler) -> None:
        self.action = action
        self._compiler = compiler

    @cached_property
    def is_applicable(self) -> Test:
        return self._compiler.test(self.action.precondition)

    @cached_property
    def bindings(self) -> Query:
        return self._compiler.query(self.action.parameters, self.action.precondition)

    @cached_property
    def _changes(self) -> list[tuple[Change, Query]]:
        return [(change, self._compiler.query(change.variables, change.condition)) for change in self.action.changes]

    def apply(self, state: State, facts: Facts, binding: Binding) -> State:
        """All conditions read the old state, and a fact that is both deleted and added holds afterwards."""
        adds = []
        deletes = []
        for change, query in self._changes:
            for extended in query(facts, binding):
                adds += [bound(atom, extended) for atom in change.adds]
                deletes += [bound(atom, extended) for atom in change.deletes]
        return state.difference(deletes).union(adds)


class Interpreter:
    """Runs one definition. Get it with `interpreter_of`."""

    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        self._compiler = QueryCompiler(definition)
        self._actions = {name: _CompiledAction(action, self._compiler) for name, action in definition.actions.items()}
        self._is_goal = self._compiler.test(definition.goal)
        self._facts_in = lru_cache(4)(self._with_derived_facts)

    # Derived predicates

    @cached_property
    def _strata(self) -> list[list[tuple[Atom, Query]]]:
        return [
            [
                ((predicate, *(name for name, _ in parameters)), self._compiler.query(parameters, condition))
                for predicate, parameters, condition in stratum
            ]
            for stratum in self._definition.strata
        ]

    def _with_derived_facts(self, state: State) -> Facts:
        facts = Facts(state)
        for stratum in self._strata:
            while new := {bound(head, found) for head, query in stratum for found in query(facts, {})} - facts.all:
                facts = Facts(facts.all | new)
        return facts

    # Moves

    @cached_property
    def _actions_by_trigger(self) -> dict[Atom | None, list[_CompiledAction]]:
        """Each action under one fluent fact that it requires, or else under None.

        A domain that a program has grounded has thousands of actions, and few of them then need to be tried.
        """
        by_trigger: dict[Atom | None, list[_CompiledAction]] = {None: []}
        for compiled in self._actions.values():
            required = [
                part
                for part, negated in conjuncts(compiled.action.precondition)
                if not negated and not isinstance(part, Compound | Quantified) and self._is_fluent_fact(part)
            ]
            trigger = min(required, key=lambda fact: len(by_trigger.get(fact, ())), default=None)
            by_trigger.setdefault(trigger, []).append(compiled)
        return by_trigger

    def _is_fluent_fact(self, atom: Atom) -> bool:
        return atom[0] in self._definition.fluents and not any(term.startswith("?") for term in atom)

    def successors(self, state: State) -> Iterator[tuple[Atom, State]]:
        """Yield the legal moves and their results, in an order that does not depend on the hashes of strings."""
        facts = self._facts_in(state)
        by_trigger = self._actions_by_trigger
        for trigger in (None, *sorted(fact for fact in state if fact in by_trigger)):
            for compiled in by_trigger[trigger]:
                action = compiled.action
                for binding in compiled.bindings(facts, {}):
                    move = (action.name, *[binding[name] for name, _ in action.parameters])
                    if self._definition.cost(move) is not None:
                        yield move, compiled.apply(state, facts, binding)

    def result(self, state: State, move: Atom) -> State | None:
        """The state after a move, or None if the move is illegal."""
        if self._flaw_in(move):
            return None
        compiled = self._actions[move[0]]
        facts, binding = self._facts_in(state), compiled.action.binding(move)
        if not compiled.is_applicable(facts, binding) or self._definition.cost(move) is None:
            return None
        return compiled.apply(state, facts, binding)

    def is_goal(self, state: State) -> bool:
        return self._is_goal(self._facts_in(state), {})

    # Explanations

    def why_illegal(self, state: State, move: Atom) -> str | None:
        """A clause that says what is wrong with a move, or None if it is legal."""
        text = plain(shorten(atom_text(move), 200))
        if flaw := self._flaw_in(move):
            return f"in {text}, {flaw}"
        action = self._definition.actions[move[0]]
        binding = action.binding(move)
        if unmet := self._unmet_text("precondition", action.precondition, state, binding):
            return f"in {text}, {unmet}"
        if self._definition.cost(move) is None:
            terms = (bound(term, binding) for term in action.costs if isinstance(term, tuple))
            missing = next(term for term in terms if term not in self._definition.values)
            return f"{text} has no cost, as the problem gives {plain(atom_text(missing))} no value"
        return None

    def unmet_goals(self, state: State) -> str | None:
        """A clause that names the parts of the goal that do not hold, or None in a goal state."""
        return self._unmet_text("goal", self._definition.goal, state, {})

    def _flaw_in(self, move: Atom) -> str | None:
        """Why the move is no instance of an action, whatever the state; or None."""
        definition = self._definition
        name, *arguments = move
        if name not in definition.actions:
            return f"the domain has no action {brief(name)}. {_suggested(name, definition.actions)}"
        parameters = definition.actions[name].parameters
        if len(arguments) != len(parameters):
            return f"the action takes {counted(len(parameters), 'argument')}, not {len(arguments)}"
        for argument, (parameter, kind) in zip(arguments, parameters, strict=True):
            if argument not in definition.objects:
                return f"the problem has no object {brief(argument)}. {_suggested(argument, definition.objects)}"
            if argument not in definition.objects_of(kind):
                return plain(f"{parameter} must be of the type {type_text(kind)}, and {argument} is not")
        return None

    def _unmet_text(self, noun: str, formula: Formula, state: State, binding: Binding) -> str | None:
        unmet = list(islice(self._unmet(formula, self._facts_in(state), binding), _MOST_NAMED + 1))
        if not unmet:
            return None
        texts = [plain(shorten(text, 200)) for text in unmet[:_MOST_NAMED]]
        if len(unmet) == 1:
            return f"the {noun} {texts[0]} does not hold"
        last = "others" if len(unmet) > _MOST_NAMED else texts.pop()
        return f"the {noun}s {', '.join(texts)} and {last} do not hold"

    def _unmet(self, formula: Formula, facts: Facts, binding: Binding) -> Iterator[str]:
        """Yield each conjunct that fails. For a `forall`, these are the instances that fail."""
        for part, negated in conjuncts(formula):
            if isinstance(part, Quantified) and part.operator == "forall" and not negated:
                counterexamples = self._compiler.query(part.variables, part.body, negated=True)(facts, binding)
                for extended in sorted(counterexamples, key=lambda found: sorted(found.items())):
                    yield from self._unmet(part.body, facts, extended)
            elif not self._compiler.test(part, negated=negated)(facts, binding):
                yield formula_text(Compound("not", (part,)) if negated else part, binding)


def _suggested(name: str, known: Iterable[str]) -> str:
    return plain(shorten(suggestion(name[:100], known), 200))


@lru_cache(8)
def interpreter_of(definition: Definition) -> Interpreter:
    return Interpreter(definition)
