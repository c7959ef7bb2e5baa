"""Reads a domain and a problem. Every mistake and every unsupported feature is reported with its file and line.

What the files use decides, and not what their `:requirements` declare, as real files declare too much and too little.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any

from puzzlekit.model.pddl.definition import Action, Change, Definition, Derivation, Number
from puzzlekit.model.pddl.formulas import TRUE, Atom, Compound, Formula, Quantified, Type, Variables, literals
from puzzlekit.model.pddl.syntax import Group, Source, groups_in, shown
from puzzlekit.support.errors import UsageError, suggestion
from puzzlekit.support.text import counted, plain, shorten

_SECTIONS = {
    "domain": (":requirements", ":types", ":constants", ":predicates", ":functions", ":derived", ":action"),
    "problem": (":domain", ":requirements", ":objects", ":init", ":goal", ":metric", ":length"),
}
_TEMPORAL = "temporal PDDL (durative actions)"
_NUMERIC = "numeric PDDL (numbers other than action costs)"
_UNSUPPORTED_SECTIONS = {
    ":durative-action": _TEMPORAL,
    ":constraints": "trajectory constraints",
    ":axiom": "the axioms of PDDL 1.2",
    **dict.fromkeys((":process", ":event"), "PDDL+ (processes and events)"),
    **dict.fromkeys((":task", ":method", ":htn"), "hierarchical tasks (HDDL)"),
    **dict.fromkeys((":goal-reward", ":horizon"), "probabilistic PDDL"),
}
_UNSUPPORTED_OPERATORS = {
    "preference": "preferences",
    "probabilistic": "probabilistic PDDL",
    **dict.fromkeys(("oneof", "unknown"), "nondeterministic PDDL"),
    **dict.fromkeys(("<", "<=", ">", ">=", "increase", "decrease", "assign", "scale-up", "scale-down"), _NUMERIC),
}
_NUMBER = re.compile(r"-?(?:\d{1,15}(?:\.\d{0,9})?|\.\d{1,9})")  # sums of these are exact as Decimals
_TOTAL_COST = ["total-cost"]

Scope = dict[str, str]  # maps each variable that may be used to a name that no enclosing variable has


@lru_cache(8)
def read_definition(domain: Source, problem: Source) -> Definition:
    """Raises UsageError."""
    return _Reader(_Sections(domain, "domain"), _Sections(problem, "problem")).definition()


class _Sections:
    """The parts of one `(define ...)`."""

    def __init__(self, source: Source, kind: str) -> None:
        whole = groups_in(source)
        definitions = [item for item in whole if isinstance(item, Group) and item.head == "define" and len(item) > 1]
        wanted = [item for item in definitions if isinstance(item[1], Group) and item[1].head == kind]
        if not wanted:
            advice = " Are the domain and the problem swapped?" if definitions else ""
            raise UsageError(plain(f"{source.name} has no (define ({kind} NAME) ...).{advice}"))
        if len(wanted) > 1:
            raise wanted[1].error(f"This is a second {kind}. Keep one in each file.")
        self.text = source.text
        self.whole: Group = wanted[0]
        for item in whole:
            if isinstance(item, Group) and (item.head or "").startswith(":"):
                raise item.error(f"{shown(item)} is outside (define ...). There is a ')' too many before it.")
        self._by_head: dict[str, list[Group]] = defaultdict(list)
        for section in _groups(self.whole, self.whole[2:]):
            head = section.head or shown(section)
            if head in _UNSUPPORTED_SECTIONS:
                raise section.unsupported(_UNSUPPORTED_SECTIONS[head])
            if head not in _SECTIONS[kind]:
                raise section.error(f"A {kind} has no section {shown(head)}. {suggestion(head, _SECTIONS[kind])}")
            if self._by_head[head] and head not in (":derived", ":action"):
                raise section.error(f"This is a second {head}. Join the two.")
            self._by_head[head].append(section)

    def __getitem__(self, head: str) -> list[Group]:
        return self._by_head[head]


def _groups(owner: Group, items: Sequence[Any]) -> Sequence[Group]:
    """The items, checked to be in brackets."""
    for item in items:
        if not isinstance(item, Group):
            raise owner.error(f"{shown(item)} must be in brackets, in {shown(owner)}.")
    return items


def _operands(group: Group, count: int) -> Sequence[Group]:
    if len(group) != count + 1:
        raise group.error(f"'{group[0]}' takes {counted(count, 'part')}, but {shown(group)} has {len(group) - 1}.")
    return _groups(group, group[1:])


def _typed_list(owner: Group, items: Sequence[Any]) -> Iterator[tuple[str, Type]]:
    """Yield each name in a list like `a b - block c`, with its type."""
    names: list[str] = []
    remaining = iter(items)
    for item in remaining:
        if isinstance(item, Group):
            raise item.error(f"A name is expected in place of {shown(item)}.")
        if not item.startswith("-"):
            if not (item[0].isalnum() or item[0] in "?_"):  # such as a dash that a word processor has made of a '-'
                raise owner.error(f"{shown(item)} is not a name, in {shown(owner)}.")
            names.append(item)
            continue
        kind = item[1:] or next(remaining, None)
        if isinstance(kind, str):
            kind = ["either", kind]
        if kind is None or len(kind) < 2 or kind[0] != "either" or Group in map(type, kind):
            raise owner.error(f"A type must follow each '-' in {shown(owner)}.")
        yield from ((name, tuple(kind[1:])) for name in names)
        names = []
    yield from ((name, ("object",)) for name in names)


def _number(owner: Group, word: Any) -> Number:
    if not isinstance(word, str) or not _NUMBER.fullmatch(word):
        raise owner.error(f"{shown(word)} must be a number, with at most 15 digits before the point and 9 after it.")
    number = Decimal(word)
    return int(number) if number == int(number) else number


def _unknown(owner: Group, what: str, name: str, known: Any) -> UsageError:
    return owner.error(f"The {what} {shown(name)} is not declared. {shorten(suggestion(name[:100], known), 200)}")


class _Reader:
    def __init__(self, domain: _Sections, problem: _Sections) -> None:
        self._domain = domain
        self._problem = problem
        self._parents: dict[str, set[str]] = {"object": set()}  # of each type
        self._objects: dict[str, frozenset[str]] = {}
        self._predicates: dict[str, int] = {}
        self._functions: dict[str, int] = {}
        self._derived = {section[1].head for section in domain[":derived"] if Group in map(type, section[1:2])}
        self._cost_functions: set[str] = set()

    def definition(self) -> Definition:
        self._read_types()
        self._read_objects()
        self._read_signatures()
        actions: dict[str, Action] = {}
        for section in self._domain[":action"]:
            action = self._action(section)
            if actions.setdefault(action.name, action) is not action:
                raise section.error(f"This is a second action named {shown(action.name)}.")
        facts, values = self._initial_state()
        if not self._problem[":goal"]:
            raise self._problem.whole.error("The problem has no (:goal ...).")
        return Definition(
            domain_text=self._domain.text,
            objects=self._objects,
            predicates=self._predicates,
            actions=actions,
            strata=self._strata(),
            facts=frozenset(facts),
            values=values,
            goal=self._formula(_operands(self._problem[":goal"][0], 1)[0], {}),
            has_metric=self._has_metric(),
        )

    # Declarations

    def _read_types(self) -> None:
        for section in self._domain[":types"]:
            for name, parents in _typed_list(section, section[1:]):
                self._parents.setdefault(name, set()).update(parents)
                for parent in parents:
                    self._parents.setdefault(parent, set())

    def _checked_type(self, owner: Group, kind: Type) -> Type:
        for name in kind:
            if name not in self._parents:
                raise _unknown(owner, "type", name, self._parents)
        return kind

    def _read_objects(self) -> None:
        for section in (*self._domain[":constants"], *self._problem[":objects"]):
            for name, kind in _typed_list(section, section[1:]):
                if name.startswith("?"):
                    raise section.error(f"An object's name cannot begin with '?', as {shown(name)} does.")
                kinds = ["object", *self._checked_type(section, kind), *self._objects.get(name, ())]
                for known in kinds:  # the list grows
                    kinds += self._parents[known].difference(kinds)
                self._objects[name] = frozenset(kinds)

    def _read_signatures(self) -> None:
        for section in self._domain[":predicates"]:
            for group in _groups(section, section[1:]):
                self._declare(group, self._predicates)
        for section in self._domain[":functions"]:
            for item in section[1:]:
                if isinstance(item, Group) and item.head != "either":
                    self._declare(item, self._functions)
                elif item not in ("-", "number", "-number"):
                    raise section.unsupported("functions whose values are objects")

    def _declare(self, group: Group, arities: dict[str, int]) -> None:
        if group.head is None or group.head.startswith("?"):
            raise group.error(f"{shown(group)} must begin with a name.")
        arity = len(list(_typed_list(group, group[1:])))
        if arities.setdefault(group.head, arity) != arity:
            raise group.error(f"{shown(group.head)} is declared twice, with different numbers of arguments.")

    def _variables(self, owner: Group, items: Sequence[Any], scope: Scope, suffix: str = "") -> tuple[Variables, Scope]:
        """Return the variables that a typed list declares, and the scope in which they are known."""
        variables = []
        declared: Scope = {}
        for name, kind in _typed_list(owner, items):
            if not name.startswith("?"):
                raise owner.error(f"A variable begins with '?', but {shown(name)} in {shown(owner)} does not.")
            if name in declared:
                raise owner.error(f"{shown(owner)} declares {shown(name)} twice.")
            declared[name] = (f"{scope[name]}?" if name in scope else name) + suffix  # no word has a second '?'
            variables.append((declared[name], self._checked_type(owner, kind)))
        return tuple(variables), scope | declared

    # Conditions

    def _formula(self, group: Group, scope: Scope) -> Formula:
        head = group.head
        if not group:
            return TRUE
        if head in ("and", "or"):
            return Compound(head, tuple(self._formula(part, scope) for part in _groups(group, group[1:])))
        if head in ("not", "imply"):
            parts = _operands(group, 1 if head == "not" else 2)
            return Compound(head, tuple(self._formula(part, scope) for part in parts))
        if head in ("exists", "forall"):
            declaration, body = _operands(group, 2)
            variables, inner = self._variables(declaration, declaration, scope)
            return Quantified(head, variables, self._formula(body, inner))
        if head == "=":
            if Group in map(type, group):
                raise group.unsupported(_NUMERIC)
            return self._atom(group, scope, {"=": 2})
        return self._atom(group, scope, self._predicates)

    def _atom(self, group: Group, scope: Scope, arities: dict[str, int]) -> Atom:
        head = group.head
        if head is None:
            raise group.error(f"{shown(group)} must begin with a name. To join several parts, write (and ...).")
        if head not in arities:
            if head in _UNSUPPORTED_OPERATORS:
                raise group.unsupported(_UNSUPPORTED_OPERATORS[head])
            if head in ("and", "or", "not", "imply", "exists", "forall", "when", "="):
                raise group.error(f"'{head}' cannot be used here, in {shown(group)}.")
            raise _unknown(group, "function" if arities is self._functions else "predicate", head, arities)
        if len(group) != arities[head] + 1:
            wanted = counted(arities[head], "argument")
            raise group.error(f"{shown(head)} takes {wanted}, but {shown(group)} has {len(group) - 1}.")
        atom = [head]
        for term in group[1:]:
            if isinstance(term, Group):
                raise group.error(f"The arguments in {shown(group)} must be variables or objects.")
            if term in self._objects:
                atom.append(term)
            elif term in scope:
                atom.append(scope[term])
            elif term.startswith("?"):
                raise _unknown(group, "variable", term, scope)
            else:
                raise _unknown(group, "object", term, self._objects)
        return tuple(atom)

    def _basic_atom(self, group: Group, scope: Scope) -> Atom:
        if group.head in self._derived:
            raise group.error(f"{shown(group.head)} is derived, so neither an effect nor :init may set it.")
        return self._atom(group, scope, self._predicates)

    # Actions

    def _action(self, section: Group) -> Action:
        if len(section) % 2 or not isinstance(section[1], str):
            raise section.error("Write (:action NAME :parameters (...) :precondition (...) :effect (...)).")
        keys = (":parameters", ":precondition", ":effect")
        parts: dict[str, Group] = {}
        for key, part in zip(section[2::2], _groups(section, section[3::2]), strict=True):
            if key in (":duration", ":condition"):
                raise section.unsupported(_TEMPORAL)
            if key == ":vars":
                raise section.unsupported("the :vars of PDDL 1.2")
            if key not in keys:
                raise part.error(f"An action has no part {shown(key)}. {suggestion(shown(key), keys)}")
            if parts.setdefault(key, part) is not part:
                raise part.error(f"This is the action's second {key}.")
        declaration, precondition, effect = (parts.get(key, Group()) for key in keys)
        parameters, scope = self._variables(declaration, declaration, {})
        action = Action(section[1], parameters, self._formula(precondition, scope), [Change((), TRUE, [], [])], [])
        self._read_effect(effect, scope, action, action.changes[0])
        return action._replace(changes=[change for change in action.changes if change.adds or change.deletes])

    def _read_effect(self, group: Group, scope: Scope, action: Action, change: Change) -> None:
        """Add an effect to the action. `change` is that of the enclosing `forall` or `when`."""
        head = group.head
        if head == "and" or not group:
            for part in _groups(group, group[1:]):
                self._read_effect(part, scope, action, change)
        elif head == "not":
            change.deletes.append(self._basic_atom(_operands(group, 1)[0], scope))
        elif head == "forall":
            declaration, body = _operands(group, 2)
            # These variables come to enclose the conditions so far, so they must differ from those conditions' own.
            suffix = f"?{len(change.variables)}" if change.condition is not TRUE else ""
            variables, inner = self._variables(declaration, declaration, scope, suffix)
            action.changes.append(Change(change.variables + variables, change.condition, [], []))
            self._read_effect(body, inner, action, action.changes[-1])
        elif head == "when":
            written, body = _operands(group, 2)
            condition = Compound("and", (change.condition, self._formula(written, scope)))
            action.changes.append(Change(change.variables, condition, [], []))
            self._read_effect(body, scope, action, action.changes[-1])
        elif group[:2] == ["increase", _TOTAL_COST] and len(group) == 3:
            if change is not action.changes[0]:
                raise group.unsupported("action costs inside 'when' or 'forall'")
            action.costs.append(self._cost(group, scope))
        else:
            change.adds.append(self._basic_atom(group, scope))

    def _cost(self, increase: Group, scope: Scope) -> Number | Atom:
        amount = increase[2]
        if not isinstance(amount, Group):
            number = _number(increase, amount)
            if number < 0:
                raise increase.unsupported("negative costs")
            return number
        if amount.head in ("+", "-", "*", "/", "total-cost"):
            raise increase.unsupported("arithmetic in action costs")
        term = self._atom(amount, scope, self._functions)
        self._cost_functions.add(term[0])
        return term

    def _strata(self) -> list[list[Derivation]]:
        sections = self._domain[":derived"]
        derivations = list(map(self._derivation, sections))
        levels = {derivation.predicate: 0 for derivation in derivations}
        has_risen = True
        while has_risen:
            has_risen = False
            for section, derivation in zip(sections, derivations, strict=True):
                for atom, negated in literals(derivation.condition):
                    if atom[0] in levels and levels[atom[0]] + negated > levels[derivation.predicate]:
                        levels[derivation.predicate] = levels[atom[0]] + negated
                        has_risen = True
                if levels[derivation.predicate] > len(levels):
                    raise section.error(f"{shown(derivation.predicate)} depends on a predicate that negates itself.")
        return [
            [derivation for derivation in derivations if levels[derivation.predicate] == level]
            for level in sorted(set(levels.values()))
        ]

    def _derivation(self, section: Group) -> Derivation:
        signature, body = _operands(section, 2)
        if signature.head not in self._predicates:
            raise _unknown(signature, "predicate", signature.head or shown(signature), self._predicates)
        self._declare(signature, self._predicates)
        parameters, scope = self._variables(signature, signature[1:], {})
        return Derivation(signature[0], parameters, self._formula(body, scope))

    # The problem

    def _initial_state(self) -> tuple[set[Atom], dict[Atom, Number]]:
        facts: set[Atom] = set()
        values: dict[Atom, Number] = {}
        denied: dict[Atom, Group] = {}
        for section in self._problem[":init"]:
            for group in _groups(section, section[1:]):
                if group.head == "=":
                    self._read_value(group, values)
                elif group.head == "not":
                    denied[self._basic_atom(_operands(group, 1)[0], {})] = group
                elif group.head == "at" and len(group) == 3 and isinstance(group[2], Group):
                    raise group.unsupported("temporal PDDL (timed initial literals)")
                else:
                    facts.add(self._basic_atom(group, {}))
        for fact, group in denied.items():
            if fact in facts:
                raise group.error(f"{shown(group)} contradicts another part of :init.")
        return facts, values

    def _read_value(self, group: Group, values: dict[Atom, Number]) -> None:
        if len(group) != 3 or not isinstance(group[1], Group):
            raise group.error(f"Write {shown(group)} like (= (FUNCTION ARGUMENTS) NUMBER).")
        number = _number(group, group[2])
        if group[1] == _TOTAL_COST:
            return
        term = self._atom(group[1], {}, self._functions)
        if number < 0 and term[0] in self._cost_functions:
            raise group.unsupported("negative costs")
        if values.setdefault(term, number) != number:
            raise group.error(f"{shown(group[1])} already has another value.")

    def _has_metric(self) -> bool:
        for section in self._problem[":metric"]:
            if section[1:] == ["minimize", _TOTAL_COST]:
                return True
            # Without durations, the time of a plan is its length.
            if section[1:] not in (["minimize", ["total-time"]], ["minimize", "total-time"]):
                raise section.unsupported("any metric but (minimize (total-cost))")
        return False
