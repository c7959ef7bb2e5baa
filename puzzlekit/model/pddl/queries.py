"""Finds the bindings under which a formula holds, by joining its atoms with the facts as a database would."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from functools import partial
from typing import TypeAlias

from puzzlekit.model.pddl.definition import Definition
from puzzlekit.model.pddl.formulas import (
    Atom,
    Binding,
    Compound,
    Formula,
    Quantified,
    Type,
    Variables,
    bound,
    conjuncts,
    literals,
)
from puzzlekit.support.caching import cached_property


class Facts:
    """A set of facts, with the indexes that queries have asked for."""

    def __init__(self, facts: Set[Atom]) -> None:
        self.all = facts
        self._indexes: dict[tuple[str, tuple[int, ...]], dict[Atom, list[Atom]]] = {}

    @cached_property
    def _by_predicate(self) -> dict[str, list[Atom]]:
        by_predicate = defaultdict(list)
        for fact in self.all:
            by_predicate[fact[0]].append(fact)
        return by_predicate

    def index(self, predicate: str, positions: tuple[int, ...]) -> dict[Atom, list[Atom]]:
        """A predicate's facts, by their arguments at these positions."""
        index = self._indexes.get((predicate, positions))
        if index is None:
            index = {}
            for fact in sorted(self._by_predicate.get(predicate, ())):
                index.setdefault(tuple(map(fact.__getitem__, positions)), []).append(fact)
            self._indexes[predicate, positions] = index
        return index


# The facts that these are given are a state's, with its derived facts. They know the static facts themselves.
Test: TypeAlias = Callable[[Facts, Binding], bool]
Query: TypeAlias = Callable[[Facts, Binding], Iterable[Binding]]
_Stage: TypeAlias = Callable[[Facts, Iterable[Binding]], Iterator[Binding]]


class QueryCompiler:
    """Turns the formulas of one task into functions."""

    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        self._changing = definition.fluents | definition.derived
        self._static = Facts(definition.static_facts)
        self._start = Facts(definition.start)

    def test(self, formula: Formula, *, negated: bool = False) -> Test:
        """A function that tells whether the formula, or its negation, holds under a binding of its free variables."""
        if isinstance(formula, Quantified):
            # "For all" holds if there is no counterexample.
            is_universal = formula.operator == "forall"
            query = self.query(formula.variables, formula.body, negated=is_universal)
            return lambda facts, binding: any(True for _ in query(facts, binding)) == (is_universal == negated)
        if isinstance(formula, Compound):
            if formula.operator == "not":
                return self.test(formula.parts[0], negated=not negated)
            # "Or" and "imply" hold unless all the conjuncts of their negations do.
            is_disjunction = formula.operator != "and"
            tests = [self.test(part, negated=sign) for part, sign in conjuncts(formula, negated=is_disjunction)]
            return lambda facts, binding: all(test(facts, binding) for test in tests) == (is_disjunction == negated)
        atom = formula
        if atom[0] in self._changing:
            return lambda facts, binding: (bound(atom, binding) in facts.all) != negated
        static = self._static.all
        return lambda facts, binding: (bound(atom, binding) in static) != negated

    def query(self, variables: Variables, formula: Formula, *, negated: bool = False) -> Query:
        """A function that extends a binding to these variables, in each way that makes the formula hold, or fail."""
        stages = list(self._stages(variables, list(conjuncts(formula, negated=negated))))

        def run(facts: Facts, binding: Binding) -> Iterable[Binding]:
            bindings: Iterable[Binding] = (binding,)
            for stage in stages:
                bindings = stage(facts, bindings)
            return bindings

        return run

    def _stages(self, variables: Variables, parts: list[tuple[Formula, bool]]) -> Iterator[_Stage]:
        """Test each part as soon as its variables are bound. Bind more by the atom that should match fewest facts."""
        unbound = dict(variables)
        while True:
            tests = []
            waiting = []
            for part, negated in parts:
                if unbound and _mentioned(part, unbound):
                    waiting.append((part, negated))
                else:
                    tests.append(self.test(part, negated=negated))
            if tests:
                yield partial(_filter, tests)
            if not unbound:
                return
            parts = waiting
            atoms = [part for part, negated in parts if not negated and not isinstance(part, Compound | Quantified)]
            if atoms:
                atom = min(atoms, key=lambda atom: self._matches_expected(atom, unbound.keys()))
                parts.remove((atom, False))
                yield self._join(atom, {term: unbound.pop(term) for term in atom if term in unbound})
            elif choices := [(part, negated) for part, negated in parts if _alternatives(part, negated)]:
                part, negated = choices[0]
                parts.remove(choices[0])
                new = tuple((name, unbound.pop(name)) for name in _mentioned(part, unbound))
                queries = [
                    self.query(new + own, body, negated=sign) for own, body, sign in _alternatives(part, negated)
                ]
                yield partial(_union, [name for name, _ in new], queries)
            else:
                name = next(iter(unbound))
                yield partial(_enumerate, name, self._definition.objects_of(unbound.pop(name)))

    def _matches_expected(self, atom: Atom, unbound: Set[str]) -> float:
        facts = self._start if atom[0] in self._changing else self._static
        index = facts.index(atom[0], _known_positions(atom, unbound))
        return sum(map(len, index.values())) / len(index) if index else 1

    def _join(self, atom: Atom, new: dict[str, Type]) -> _Stage:
        """`new` has the variables that the atom binds."""
        positions = _known_positions(atom, new.keys())
        known = tuple(atom[position] for position in positions)
        places = [(name, atom.index(name), self._definition.objects_of(kind)) for name, kind in new.items()]
        repeats_variable = len(positions) + len(new) < len(atom) - 1
        static = None if atom[0] in self._changing else self._static

        def join(facts: Facts, bindings: Iterable[Binding]) -> Iterator[Binding]:
            index = None
            for binding in bindings:
                index = index or (static or facts).index(atom[0], positions)
                for fact in index.get(bound(known, binding), ()):
                    extended = binding.copy()
                    for name, position, objects in places:
                        if fact[position] not in objects:
                            break
                        extended[name] = fact[position]
                    else:
                        if not repeats_variable or bound(atom, extended) == fact:
                            yield extended

        return join


def _mentioned(formula: Formula, variables: Iterable[str]) -> list[str]:
    terms = {term for atom, _ in literals(formula) for term in atom}
    return [name for name in variables if name in terms]


def _alternatives(formula: Formula, negated: bool) -> list[tuple[Variables, Formula, bool]]:
    """The ways to meet a disjunction or an existential formula, each with its own variables and its sign."""
    if isinstance(formula, Quantified):
        return [(formula.variables, formula.body, negated)] if (formula.operator == "exists") != negated else []
    if isinstance(formula, Compound):  # `conjuncts` leaves only disjunctions
        return [((), part, not sign) for part, sign in conjuncts(formula, negated=not negated)]
    return []


def _known_positions(atom: Atom, unbound: Set[str]) -> tuple[int, ...]:
    return tuple(position for position in range(1, len(atom)) if atom[position] not in unbound)


def _filter(tests: list[Test], facts: Facts, bindings: Iterable[Binding]) -> Iterator[Binding]:
    for binding in bindings:
        for test in tests:
            if not test(facts, binding):
                break
        else:
            yield binding


def _union(names: list[str], queries: list[Query], facts: Facts, bindings: Iterable[Binding]) -> Iterator[Binding]:
    for binding in bindings:
        choices = {tuple(map(found.__getitem__, names)) for query in queries for found in query(facts, binding)}
        for choice in sorted(choices):
            yield binding | dict(zip(names, choice, strict=True))


def _enumerate(name: str, objects: Iterable[str], facts: Facts, bindings: Iterable[Binding]) -> Iterator[Binding]:
    for binding in bindings:
        for chosen in objects:
            yield {**binding, name: chosen}
