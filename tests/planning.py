"""Planning tasks for tests: a small one with costs, and random ones with a plain evaluator of their own."""

from decimal import Decimal
from itertools import product
from random import Random

from puzzlekit.puzzles import Pddl

FERRY = """; A ferry carries one car at a time.
(define (domain Ferry)
  (:requirements :typing :action-costs)
  (:types car port)
  (:predicates (at ?c - car ?p - port) (aboard ?c - car) (ferry-at ?p - port) (empty) (route ?from ?to - port) (heard))
  (:functions (total-cost) - number (toll ?from ?to - port) - number)
  (:action SAIL :parameters (?from ?to - port)
    :precondition (and (ferry-at ?from) (route ?from ?to))
    :effect (and (not (ferry-at ?from)) (ferry-at ?to) (increase (total-cost) (toll ?from ?to))))
  (:action board :parameters (?c - car ?p - port)
    :precondition (and (at ?c ?p) (ferry-at ?p) (empty))
    :effect (and (not (at ?c ?p)) (not (empty)) (aboard ?c) (increase (total-cost) 1)))
  (:action land :parameters (?c - car ?p - port)
    :precondition (and (aboard ?c) (ferry-at ?p))
    :effect (and (not (aboard ?c)) (empty) (at ?c ?p) (increase (total-cost) 1)))
  (:action hoot :parameters () :precondition (and) :effect (and (heard) (increase (total-cost) 2)))
  (:action wait :parameters () :precondition () :effect ()))
"""
ONE_VAN = """(define (problem one-van) (:domain ferry)
  (:objects van - car  west isle east - port)
  (:init (at van west) (ferry-at west) (empty) (= (total-cost) 0)
         (route west east) (= (toll west east) 9)
         (route west isle) (= (toll west isle) 2)
         (route isle east) (= (toll isle east) 3)
         (route east west) (= (toll east west) 4)
         (route isle west))
  (:goal (and (at van east)))
  (:metric minimize (total-cost)))
"""
METRIC = "(:metric minimize (total-cost))"
BEST = ["(board van west)", "(sail west isle)", "(sail isle east)", "(land van east)"]


def ferry(*replacements):
    """The task, after pairs of an old and a new text have been replaced in its two files."""
    domain, problem = FERRY, ONE_VAN
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in domain + problem, old
        domain, problem = domain.replace(old, new), problem.replace(old, new)
    return Pddl(domain, problem)


MEMBERS = {"small": ["a"], "thing": ["a", "b"], "place": ["x", "y", "z"], "(either small place)": ["a", "x", "y", "z"]}
FLUENTS = {"p": [], "q": [], "on": ["thing"], "lit": ["place"]}
# `at` is changed only by moving or removing it, so that the translator gives it a variable with several values.
READ = FLUENTS | {"at": ["place"], "link": ["place", "place"], "=": ["place", "place"]}


def _text(item):
    return f"({' '.join(map(_text, item))})" if isinstance(item, list | tuple) else str(item)


class RandomTask:
    """A task with every supported feature, as nested lists. Its methods evaluate those by trying all bindings."""

    def __init__(self, seed):
        self._random = chance = Random(seed)
        self._predicates = dict(READ)
        self.derived = {}
        for name in ("near", "safe")[: chance.randrange(3)]:
            body = self._formula({"?d": "place"}, 2)
            if chance.random() < 0.2:
                body = ["or", body, ["exists", ["?e", "-", "place"], ["and", ["link", "?e", "?d"], [name, "?e"]]]]
            self.derived[name] = body
            self._predicates[name] = ["place"]
        self.actions = {f"act{number}": self._action() for number in range(chance.randint(1, 4))}
        facts = [(name, *args) for name, kinds in READ.items() for args in product(*map(MEMBERS.get, kinds))]
        self.start = frozenset(
            [("at", "x"), *(f for f in facts if f[0] in (*FLUENTS, "link") and chance.random() < 0.5)]
        )
        self.goal = self._formula({}, 2)
        self.tolls = {place: chance.choice([0, 1, 3, Decimal("0.1")]) for place in "xyz" if chance.random() < 0.9}
        self.has_metric = chance.random() < 0.5

    def _atom(self, scope, predicates):
        name = self._random.choice(list(predicates))
        terms = []
        for kind in predicates[name]:
            variables = [variable for variable, own in scope.items() if set(MEMBERS[own]) <= set(MEMBERS[kind])]
            terms.append(self._random.choice(variables * 4 + MEMBERS[kind]))
        return [name, *terms]

    def _quantified(self, scope):
        variable, kind = self._random.choice(["?u", "?v", "?w"]), self._random.choice(list(MEMBERS))
        return [variable, "-", kind], scope | {variable: kind}

    def _formula(self, scope, depth):
        operator = self._random.choice(["and", "and", "or", "not", "imply", "exists", "forall", None, None])
        if not depth or not operator:
            atom = self._atom(scope, self._predicates)
            return atom if self._random.random() < 0.65 else ["not", atom]
        if operator in ("exists", "forall"):
            declaration, inner = self._quantified(scope)
            return [operator, declaration, self._formula(inner, depth - 1)]
        return [operator, *(self._formula(scope, depth - 1) for _ in range(1 if operator == "not" else 2))]

    def _effect(self, scope, depth):
        operator = self._random.choice(["and", "when", "forall", None]) if depth else None
        if operator == "and":
            return ["and", self._effect(scope, depth - 1), self._effect(scope, depth - 1)]
        if operator == "when":
            return ["when", self._formula(scope, 1), self._effect(scope, depth - 1)]
        if operator == "forall":
            declaration, inner = self._quantified(scope)
            return ["forall", declaration, self._effect(inner, depth - 1)]
        atom = self._atom(scope, FLUENTS)
        return atom if self._random.random() < 0.5 else ["not", atom]

    def _action(self):
        scope = {"?u": "place", "?t": self._random.choice(["place", "place", *MEMBERS])}
        condition = ["and", self._formula(scope, 2)]
        effect = ["and", self._effect(scope, 2), self._effect(scope, 2)]
        moving = ["and", ["not", ["at", "?u"]], ["at", "?t"]]
        style = self._random.choice(["always", "always", "maybe", "maybe", "vanish", "never"])
        if style == "vanish":
            effect.append(["when", self._formula(scope, 1), moving[1]])
        elif style == "always" and scope["?t"] == "place":
            condition.append(["at", "?u"])
            effect.append(moving)
        elif style == "maybe" and scope["?t"] == "place":
            effect.append(["when", ["and", ["at", "?u"], self._formula(scope, 1)], moving])
        return scope, condition, effect, self._random.choice([0, 1, 2, ["toll", "?u"]])

    def puzzle(self):
        def typed(pairs):
            return [word for name, kind in pairs for word in (name, "-", kind)]

        predicates = {name: kinds for name, kinds in self._predicates.items() if name != "="}
        domain = [
            *("define", ["domain", "d"], "(:requirements :adl :derived-predicates :action-costs)"),
            "(:types thing place - object small - thing) (:constants a - small b - thing x y z - place)",
            [
                ":predicates",
                *([name, *typed(zip(("?i", "?j"), kinds, strict=False))] for name, kinds in predicates.items()),
            ],
            "(:functions (total-cost) (toll ?i - place))",
            *([":derived", [name, "?d - place"], body] for name, body in self.derived.items()),
        ]
        for name, (scope, condition, effect, cost) in self.actions.items():
            priced = [*effect, ["increase", ["total-cost"], cost]]
            domain.append([":action", name, ":parameters", typed(scope.items()), ":precondition", condition])
            domain[-1] += [":effect", priced]
        values = (["=", ["toll", place], toll] for place, toll in self.tolls.items())
        problem = ["define", "(problem p) (:domain d)", [":init", *sorted(self.start), *values], [":goal", self.goal]]
        return Pddl(_text(domain), _text([*problem, METRIC] if self.has_metric else problem))

    def _holds(self, formula, facts, binding):
        operator, *parts = formula
        if operator in ("exists", "forall"):
            (variable, _, kind), body = parts
            results = (self._holds(body, facts, binding | {variable: name}) for name in MEMBERS[kind])
            return any(results) if operator == "exists" else all(results)
        if operator in ("and", "or", "not", "imply"):
            results = [self._holds(part, facts, binding) for part in parts]
            return {"and": all(results), "or": any(results), "not": not results[0]}.get(
                operator, results != [True, False]
            )
        names = [binding.get(term, term) for term in parts]
        return names[0] == names[1] if operator == "=" else (operator, *names) in facts

    def _closed(self, state):
        facts = set(state)
        for name, body in self.derived.items():
            for place in MEMBERS["place"] * 3:
                if self._holds(body, facts, {"?d": place}):
                    facts.add((name, place))
        return facts

    def _changes(self, effect, facts, binding):
        operator, *parts = effect
        if operator == "and":
            for part in parts:
                yield from self._changes(part, facts, binding)
        elif operator == "when":
            if self._holds(parts[0], facts, binding):
                yield from self._changes(parts[1], facts, binding)
        elif operator == "forall":
            for name in MEMBERS[parts[0][2]]:
                yield from self._changes(parts[1], facts, binding | {parts[0][0]: name})
        else:
            yield (
                tuple(binding.get(term, term) for term in (parts[0] if operator == "not" else effect)),
                operator != "not",
            )

    def is_goal(self, state):
        return self._holds(self.goal, self._closed(state), {})

    def steps(self, state):
        """Each legal move, with the next state and the cost. Here a state has its static facts too."""
        facts = self._closed(state)
        for name, (scope, condition, effect, cost) in self.actions.items():
            for arguments in product(*map(MEMBERS.get, scope.values())):
                binding = dict(zip(scope, arguments, strict=True))
                price = self.tolls.get(binding["?u"]) if isinstance(cost, list) else cost
                if self._holds(condition, facts, binding) and (price is not None or not self.has_metric):
                    changes = list(self._changes(effect, facts, binding))
                    after = state - {fact for fact, _ in changes} | {fact for fact, is_added in changes if is_added}
                    yield (name, *arguments), after, price if self.has_metric else 1
