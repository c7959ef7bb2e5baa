"""Turns the translator's operators into rules, so that each legal move of a state is one enabled rule.

An operator with no conditional effects and no derived variables is a rule as it stands. For the others:

- A derived variable is replaced by the condition under which its axioms apply.
- If a target's new value depends on one variable only, that dependence becomes an effect's table.
- Otherwise the operator is split into cases, by the variables that its conditional effects test.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction

from puzzlekit.frontends.pddl.conditions import Condition, Logic
from puzzlekit.frontends.pddl.sas import Assignment, Operator, SasTask
from puzzlekit.model.pddl.definition import Definition
from puzzlekit.model.pddl.formulas import Atom, atom_text
from puzzlekit.rules.rule_set import Effect, Guard, Rule, allowed, constant, members, merged, simplified
from puzzlekit.support.errors import Untraceable
from puzzlekit.support.text import plain, shorten

_MOST_CASES = 5000  # of one operator
_MOST_ADDED_RULES = 200_000  # by all splitting together
_WORK_ON_CONDITIONS, _WORK_PER_MOVE = 5_000_000, 1000  # as `Logic` counts it: the first is about a second


def rules_from(task: SasTask, definition: Definition, tick: Callable[[], None]) -> list[Rule]:
    """Raises Untraceable if the rules would be too many."""
    by_move: dict[Atom, list[Operator]] = defaultdict(list)
    for operator in task.operators():
        by_move[operator.move].append(operator)
    builder = _Builder(task, tick, _WORK_ON_CONDITIONS + _WORK_PER_MOVE * len(by_move))
    has_derived_variables = len(task.sizes) > len(task.facts)
    rules = []
    for move, operators in by_move.items():
        tick()
        written = definition.cost(move)
        if written is None:
            continue
        cost = Fraction(written) if isinstance(written, Decimal) else written
        first = operators[0]
        if len(operators) == 1 and not first.conditional and not has_derived_variables:
            rules.append(Rule(first.guard, tuple(sorted(first.effects)), move, cost))
        else:
            rules += [Rule(rule.guard, rule.effects, move, cost) for rule in builder.rules(operators)]
    return rules


class _Builder:
    def __init__(self, task: SasTask, tick: Callable[[], None], most_work: int) -> None:
        self._sizes = task.sizes
        self._basic_count = len(task.facts)
        self._defaults = task.start
        self._tick = tick
        self._logic = Logic(task.sizes, tick, most_work)
        self._axioms: dict[int, Condition] = defaultdict(list)  # under which each derived variable leaves its default
        for condition, target, value in task.axioms():
            if value != task.start[target]:
                self._axioms[target].append(condition)
        self._expansions: dict[int, Condition | None] = {}  # the same on basic variables; None while it is being made
        self._added_rules = 0

    def rules(self, operators: list[Operator]) -> list[Rule]:
        """The rules for the operators of one move. Operators come from disjunctions and negations, and may overlap."""
        rules: list[Rule] = []
        covered: Condition = []
        may_overlap = len({frozenset(operator.guard) for operator in operators}) > 1 or bool(self._axioms)
        for operator in {frozenset(operator.guard.items()): operator for operator in operators}.values():
            assignments = [
                assignment._replace(condition=condition)
                for assignment in operator.conditional
                for condition in self._expanded(assignment.condition)
            ]
            for guard in self._expanded(operator.guard):
                for piece in self._logic.outside(guard, covered):
                    for rule in self._cases(piece, operator.effects, assignments):
                        rules.append(rule)
                        self._check_count(len(rules) - len(operators), operator.move)
                if may_overlap:
                    covered.append(guard)
        self._added_rules += max(0, len(rules) - len(operators))
        return self._merged(rules) if len(operators) > 1 and len(rules) > 1 else rules

    def _merged(self, rules: list[Rule]) -> list[Rule]:
        """The part that all the guards share is set aside, as merging takes time for each variable."""
        shared = dict(set(rules[0].guard.items()).intersection(*(rule.guard.items() for rule in rules)))
        own = [Rule(dict(rule.guard.items() - shared.items()), rule.effects) for rule in rules]
        return [Rule(shared | rule.guard, rule.effects) for rule in merged(own, self._sizes)]

    def _check_count(self, added: int, move: Atom) -> None:
        if added > _MOST_CASES:
            raise Untraceable(f"the action {plain(shorten(atom_text(move)))} would need over {_MOST_CASES:,} rules")
        if self._added_rules + added > _MOST_ADDED_RULES:
            raise Untraceable(f"its conditions would need over {_MOST_ADDED_RULES:,} rules")

    # Derived variables

    def _expanded(self, guard: Guard) -> Condition:
        """The same condition on the basic variables alone."""
        basic = {variable: mask for variable, mask in guard.items() if variable < self._basic_count}
        if len(basic) == len(guard):
            return [guard]
        required = [[basic]]
        excluded = []
        for variable in sorted(guard.keys() - basic.keys()):
            if guard[variable] == 1 << self._defaults[variable]:
                excluded += self._expansion(variable)
            else:
                required.append(self._expansion(variable))
        return self._logic.any_of(self._logic.outside(case, excluded) for case in self._logic.all_of(required))

    def _expansion(self, variable: int) -> Condition:
        if variable not in self._expansions:
            self._expansions[variable] = None
            self._expansions[variable] = self._logic.any_of(map(self._expanded, self._axioms.get(variable, ())))
        expansion = self._expansions[variable]
        if expansion is None:
            raise Untraceable("its derived predicates are recursive")
        return expansion

    # Conditional effects

    def _cases(self, guard: Guard, effects: list[Effect], assignments: list[Assignment]) -> Iterator[Rule]:
        by_target: dict[int, list[Assignment]] = defaultdict(list)
        for assignment in _given(assignments, guard):
            by_target[assignment.target].append(assignment)
        for effect in effects:  # the translator's effects never conflict, so the others on this target add nothing
            by_target.pop(effect.target, None)
        effects = list(effects)
        unsettled = []
        for target, own in by_target.items():
            if settled := self._as_effect(target, own, guard):
                effects.append(settled)
            else:
                unsettled += own
        if not unsettled:
            yield simplified(guard, effects, self._sizes)
            return
        tested = {(assignment.target, variable) for assignment in unsettled for variable in assignment.condition}
        votes = Counter(variable for target, variable in sorted(tested) if variable != target)
        variable = votes.most_common(1)[0][0]
        for mask in self._value_classes(variable, unsettled, guard):
            yield from self._cases(guard | {variable: mask}, effects, unsettled)

    def _value_classes(self, variable: int, assignments: list[Assignment], guard: Guard) -> list[int]:
        """Divide the allowed values of a variable into the masks that no condition tells apart."""
        classes = [allowed(guard, variable, self._sizes)]
        for mask in sorted({assignment.condition.get(variable, 0) for assignment in assignments}):
            classes = [part for whole in classes for part in (whole & mask, whole & ~mask) if part]
        return classes

    def _as_effect(self, target: int, assignments: list[Assignment], guard: Guard) -> Effect | None:
        """One effect that does all that the assignments do to their target, or None if it would need two sources."""
        sources = dict.fromkeys([target, *(variable for each in assignments for variable in each.condition)])
        for source in sources:
            table = [0] * self._sizes[source]
            for value in members(allowed(guard, source, self._sizes)):
                outcomes = self._outcomes(target, assignments, guard | {source: 1 << value})
                if outcomes.bit_count() > 1:
                    break
                table[value] = outcomes.bit_length() - 1
            else:
                results = {table[value] for value in members(allowed(guard, source, self._sizes))}
                # `simplified` would find the constants too, but again for each case of the operator.
                return constant(target, results.pop()) if len(results) == 1 else Effect(target, source, tuple(table))
        return None

    def _outcomes(self, target: int, assignments: list[Assignment], guard: Guard) -> int:
        """The mask of the values that the target can have afterwards. It is incomplete if it has several."""
        outcomes = 0
        cases = [(guard, assignments)]
        while cases and outcomes.bit_count() < 2:
            self._tick()
            guard, assignments = cases.pop()
            assignments = _given(assignments, guard)
            if not assignments:
                outcomes |= allowed(guard, target, self._sizes)
                continue
            condition, _, value = min(assignments, key=lambda assignment: len(assignment.condition))
            if not condition:
                outcomes |= 1 << value
                continue
            variable, mask = next(iter(condition.items()))
            values = allowed(guard, variable, self._sizes)
            cases += [(guard | {variable: part}, assignments) for part in (values & mask, values & ~mask) if part]
        return outcomes


def _given(assignments: Sequence[Assignment], guard: Guard) -> list[Assignment]:
    """The assignments that can apply under a guard, without the parts of their conditions that it implies."""
    possible = []
    for condition, target, value in assignments:
        rest = {}
        for variable, mask in condition.items():
            values = guard.get(variable, -1)
            if not values & mask:
                break
            if values & ~mask:
                rest[variable] = mask
        else:
            possible.append(Assignment(rest, target, value))
    return possible
