"""Rules: a finite puzzle as data, which the fast engines can analyse and run without the puzzle's own code.

A state consists of *variables*, which are numbered from 0. Variable `v` takes the *values* from 0 to `sizes[v] - 1`.

- A *code* is a state, written as a tuple with the value of each variable.
- A *mask* is a set of values, written as an integer with one bit for each value.
- A *guard* is a condition on codes. It gives some of the variables a mask of allowed values.
- An *effect* computes the new value of one variable from the old value of at most one variable.
- A *rule* is a guard with effects and a cost. A code that satisfies the guard has a move, which applies the effects.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import product
from math import lcm, prod
from typing import Any, Final, NamedTuple, TypeAlias

import attrs

from puzzlekit.model.costs import is_exact_as_float, total_as

Cost: TypeAlias = int | Fraction
Code: TypeAlias = tuple[int, ...]
Guard: TypeAlias = dict[int, int]  # each variable's mask; a variable that is left out may have any value

CONSTANT: Final = -1  # the source of an effect that reads no variable
_MOST_REVERSED_RULES = 100_000
_LIGHT_WORK = 100_000  # variables times rules. The kernels test 64 rules at a time against each variable.


class Effect(NamedTuple):
    """Sets `target` to `table[old value of source]`, or to `table[0]` where the source is CONSTANT."""

    target: int
    source: int
    table: tuple[int, ...]

    def value(self, code: Sequence[int]) -> int:
        return self.table[0 if self.source == CONSTANT else code[self.source]]


class Rule(NamedTuple):
    """A move that is legal wherever the guard holds. The effects are simultaneous: all of them read the old values.

    Attributes:
        label: the move, in the front end's terms: a `FinitePuzzle`'s own move, or the names of two rods. One move may
            have several rules. The label is None in a rule that an analysis has made up, and in a plain
            puzzle's rule if its move depends on the state.
        cost: the move's exact cost, which may be 0. A float is held as its `intended_fraction`.
    """

    guard: Guard
    effects: tuple[Effect, ...]
    label: Any = None
    cost: Cost = 1

    def fire(self, code: Code) -> Code:
        """Return the code after the move. The guard is not tested."""
        after = list(code)
        for effect in self.effects:
            after[effect.target] = effect.value(code)
        return tuple(after)

    def key(self) -> tuple[frozenset[tuple[int, int]], tuple[Effect, ...], Cost]:
        """Return a hashable value that is equal for rules with the same guard, effects and cost."""
        return frozenset(self.guard.items()), self.effects, self.cost

    def rewritten(self, guard: Guard, effects: Iterable[Effect], sizes: Sequence[int]) -> "Rule":
        """Return a rule in normal form that has the given guard and effects, and this rule's label and cost."""
        return simplified(guard, effects, sizes)._replace(label=self.label, cost=self.cost)


def constant(target: int, value: int) -> Effect:
    return Effect(target, CONSTANT, (value,))


def members(mask: int) -> Iterator[int]:
    """Yield the positions of the bits that are set, lowest first."""
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def inverse_of(permutation: Sequence[int]) -> tuple[int, ...]:
    return tuple(sorted(range(len(permutation)), key=permutation.__getitem__))


def mask_of(values: Iterable[int]) -> int:
    return sum(1 << value for value in set(values))


def allowed(guard: Guard, variable: int, sizes: Sequence[int]) -> int:
    """Return the mask of the values that the guard allows for this variable."""
    return guard.get(variable, (1 << sizes[variable]) - 1)


def holds(guard: Guard, code: Code) -> bool:
    return all(mask >> code[variable] & 1 for variable, mask in guard.items())


def guard_of(code: Code) -> Guard:
    """Return the guard that only this code satisfies."""
    return {variable: 1 << value for variable, value in enumerate(code)}


def codes_of(guard: Guard, sizes: Sequence[int]) -> Iterator[Code]:
    """Yield every code that satisfies the guard."""
    return product(*(members(allowed(guard, variable, sizes)) for variable in range(len(sizes))))


def count_codes(guard: Guard, sizes: Sequence[int]) -> int:
    return prod(allowed(guard, variable, sizes).bit_count() for variable in range(len(sizes)))


def simplified(guard: Guard, effects: Iterable[Effect], sizes: Sequence[int]) -> Rule:
    """Return the rule with this guard and these effects, in normal form.

    In normal form, the guard omits each variable that may have any value. The effects are sorted by target, and those
    that keep their target's value are dropped. An effect with only one possible result is a constant. A table has 0
    for each value that the guard excludes.
    """
    kept = []
    for target, source, table in sorted(effects):
        if source != CONSTANT:
            mask = allowed(guard, source, sizes)
            outcomes = {table[value] for value in members(mask)}
            if source == target and all(table[value] == value for value in members(mask)):
                continue
            if len(outcomes) == 1:
                source, table = CONSTANT, (outcomes.pop(),)
            else:
                table = tuple(new if mask >> old & 1 else 0 for old, new in enumerate(table))
        has_that_value_already = source == CONSTANT and allowed(guard, target, sizes) == 1 << table[0]
        if not has_that_value_already:
            kept.append(Effect(target, source, table))
    restrictions = {variable: mask for variable, mask in guard.items() if mask != (1 << sizes[variable]) - 1}
    return Rule(restrictions, tuple(kept))


def greatest_fall(rule: Rule, tables: Sequence[Sequence[int]], sizes: Sequence[int]) -> int:
    """The most by which the rule can lower the sum of `tables[variable][value]` over a state."""
    falls: dict[int, Counter[int]] = {}  # for each variable that the rule reads or writes, by its old value
    fall = 0
    for target, source, table in rule.effects:
        for value in members(allowed(rule.guard, target, sizes)):
            falls.setdefault(target, Counter())[value] += tables[target][value]
        if source == CONSTANT:
            fall -= tables[target][table[0]]
            continue
        for value in members(allowed(rule.guard, source, sizes)):
            falls.setdefault(source, Counter())[value] -= tables[target][table[value]]
    return fall + sum(max(by_value.values()) for by_value in falls.values())


def split(rule: Rule, variables: Iterable[int], sizes: Sequence[int]) -> Iterator[Rule]:
    """Split a rule into one rule for each combination of values that its guard allows for these variables."""
    chosen = list(variables)
    for values in product(*(members(allowed(rule.guard, variable, sizes)) for variable in chosen)):
        guard = rule.guard | {variable: 1 << value for variable, value in zip(chosen, values, strict=True)}
        yield rule.rewritten(guard, rule.effects, sizes)


def merged(rules: list[Rule], sizes: Sequence[int]) -> list[Rule]:
    """Return fewer rules that make the same moves. No two of the given guards may overlap. Labels are lost.

    Rules of equal cost are joined if their guards differ in only one variable, and their effects differ only in ways
    that can be written as tables over that variable.
    """
    for variable in sorted({variable for rule in rules for variable in rule.guard}, reverse=True):
        if len(rules) < 2:
            break
        groups: dict[object, list[Rule]] = {}
        for rule in rules:
            rest_of_guard = frozenset(item for item in rule.guard.items() if item[0] != variable)
            # An effect that can become a table over this variable needs only the same target. Others must be equal.
            effects = tuple(
                effect.target if effect.source in (CONSTANT, variable) else effect for effect in rule.effects
            )
            groups.setdefault((rest_of_guard, effects, rule.cost), []).append(rule)
        rules = [group[0] if len(group) == 1 else _join(group, variable, sizes) for group in groups.values()]
    return [simplified(rule.guard, rule.effects, sizes)._replace(cost=rule.cost) for rule in rules]


def _join(group: list[Rule], variable: int, sizes: Sequence[int]) -> Rule:
    """Return one rule for a group of rules whose guards allow disjoint values of this variable."""
    masks = [allowed(rule.guard, variable, sizes) for rule in group]
    effects = []
    for versions in zip(*(rule.effects for rule in group), strict=True):
        if len(set(versions)) == 1:
            effects.append(versions[0])
            continue
        table = [0] * sizes[variable]
        for effect, mask in zip(versions, masks, strict=True):
            for value in members(mask):
                table[value] = effect.table[0 if effect.source == CONSTANT else value]
        effects.append(Effect(versions[0].target, variable, tuple(table)))
    guard = group[0].guard | {variable: sum(masks)}
    if guard[variable] == (1 << sizes[variable]) - 1:
        del guard[variable]
    return Rule(guard, tuple(effects), cost=group[0].cost)


def _forgotten(rule: Rule, sizes: Sequence[int]) -> list[int]:
    """Return the variables that the effects read or write, except those whose old values can be recovered.

    An overwritten value can be recovered if exactly one effect reads it, through a table that is one-to-one.
    """
    targets = {effect.target for effect in rule.effects}
    sources = [effect.source for effect in rule.effects if effect.source != CONSTANT]
    recoverable = set()
    for _, source, table in rule.effects:
        if source in targets and sources.count(source) == 1:
            mask = allowed(rule.guard, source, sizes)
            if len({table[value] for value in members(mask)}) == mask.bit_count():
                recoverable.add(source)
    return sorted(targets.union(sources) - recoverable)


def reversed_rules(rules: Iterable[Rule], sizes: Sequence[int], tick: Callable[[], None]) -> list[Rule] | None:
    """Return the rules that undo these, or None if they would be too many.

    Each combination of values that a rule forgets needs a reversed rule of its own.
    """
    forgetting, count = [], 0
    for rule in rules:
        tick()
        forgotten = _forgotten(rule, sizes)
        forgetting.append((rule, forgotten))
        count += prod([allowed(rule.guard, variable, sizes).bit_count() for variable in forgotten])
        if count > _MOST_REVERSED_RULES:
            return None
    undoing = []
    for rule, forgotten in forgetting:
        for reverse in _reverse(rule, forgotten, sizes):
            tick()
            undoing.append(reverse)
    return undoing


def _reverse(rule: Rule, forgotten: list[int], sizes: Sequence[int]) -> Iterator[Rule]:
    """Yield the rules that undo this rule. They lead from each of its results to every code that has that result."""
    for case in split(rule, forgotten, sizes):
        guard = dict(case.guard)
        undo: dict[int, Effect] = {}
        for target, source, table in case.effects:
            if source == CONSTANT:
                guard[target] = 1 << table[0]
            else:
                inverse = {table[value]: value for value in members(allowed(case.guard, source, sizes))}
                guard[target] = mask_of(inverse)
                undo[source] = Effect(source, target, tuple(inverse.get(value, 0) for value in range(sizes[target])))
        for target, _, _ in case.effects:
            if target not in undo:
                only_old_value = allowed(case.guard, target, sizes).bit_length() - 1
                undo[target] = constant(target, only_old_value)
        yield rule.rewritten(guard, undo.values(), sizes)


def _in_order(guards: Iterable[Guard]) -> list[list[tuple[int, int]]]:
    return sorted(sorted(guard.items()) for guard in guards)


@attrs.frozen(eq=False, slots=False)
class RuleSet:
    """A puzzle's moves and goals over codes, with the translation between codes and the puzzle's own states.

    Attributes:
        sizes: the number of values of each variable.
        goals: a code is a goal if it satisfies any of these guards. If None, only the puzzle's `is_goal` can tell.
        faults: the guards under which the puzzle's code raises. A fault is harmless unless a search reaches it.
        value_name: gives the text for a variable's value, from the variable and the value.
        decode_rows: decodes a numpy array with a code in each row. The rules that a front end makes have it.
        why_no_goals: the reason why `goals` is None, for messages. If tracing reached a limit, it names the limit.
        shape: for a plain puzzle, how its states were divided into variables. `encode` may then raise OutsideRules.
        cost_type: the type of a sum of the puzzle's own costs: int, float, Fraction or Decimal.
        moves_of: where a rule's label is not its move, gives the moves, each with the guard under which it is the move.
    """

    sizes: tuple[int, ...]
    rules: Sequence[Rule]
    goals: Sequence[Guard] | None
    faults: Sequence[Guard]
    encode: Callable[[Any], Code]
    decode: Callable[[Code], Any]
    value_name: Callable[[int, int], str] = lambda variable, value: str(value)
    decode_rows: Callable[[Any], Iterable[Any]] | None = None
    why_no_goals: str = "is_goal does not trace"
    shape: Any = None
    cost_type: type = int
    moves_of: Callable[[Rule], Iterable[tuple[Guard, Any]]] | None = None

    @cached_property
    def has_costs(self) -> bool:
        """Whether any rule costs other than 1. If none does, a search that counts moves finds the cheapest route."""
        return any(rule.cost != 1 for rule in self.rules)

    @cached_property
    def without_costs(self) -> "RuleSet":
        """The same moves at a cost of 1 each, for the questions that count moves."""
        if not self.has_costs:
            return self
        return attrs.evolve(self, rules=[rule._replace(cost=1) for rule in self.rules], cost_type=int)

    @cached_property
    def cost_scale(self) -> int:
        """The least number that makes every cost whole when it is multiplied by it. For square roots, it is huge."""
        return lcm(*{rule.cost.denominator for rule in self.rules})

    def total(self, exact: Cost) -> Any:
        """A sum of the rules' costs, as the number that the puzzle's own costs would add up to."""
        return total_as(self.cost_type, exact, are_exact=self._has_exact_costs)

    @cached_property
    def _has_exact_costs(self) -> bool:
        return self.cost_type is not float or all(map(is_exact_as_float, {rule.cost for rule in self.rules}))

    @cached_property
    def reversed(self) -> "RuleSet | None":
        """A rule set with every move reversed, and no goals or faults. It is None if that takes too many rules."""
        return self.find_reversed(lambda: None)

    def find_reversed(self, tick: Callable[[], None]) -> "RuleSet | None":
        """As `reversed`, for a caller that may be the first to ask, and must keep to its limits meanwhile."""
        if "reversed" not in vars(self):
            rules = reversed_rules(self.rules, self.sizes, tick)
            vars(self)["reversed"] = None if rules is None else attrs.evolve(self, rules=rules, goals=(), faults=())
        return self.reversed

    @cached_property
    def reversible(self) -> bool:
        """Whether each reversed rule is also one of the rules, which proves that every move can be undone.

        Rules are compared as they are written, so False does not prove that some move cannot be undone.
        """
        if self.reversed is None:
            return False
        return {rule.key() for rule in self.reversed.rules} <= {rule.key() for rule in self.rules}

    @property
    def is_light(self) -> bool:
        """Whether finding a state's enabled rules takes no longer than compiled code usually does for its moves."""
        return len(self.sizes) * len(self.rules) <= _LIGHT_WORK

    @cached_property
    def activity(self) -> list[float]:
        """For each variable, the expected number of rules that are enabled and write to it, in a random code."""
        activity = [0.0] * len(self.sizes)
        for rule in self.rules:
            chance = prod(mask.bit_count() / self.sizes[variable] for variable, mask in rule.guard.items())
            for effect in rule.effects:
                activity[effect.target] += chance
        return activity

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the sizes, the rules, the goals and the faults. Stored files hold it, so it must never change."""
        from hashlib import sha256

        rules: list[Any] = [(sorted(rule.guard.items()), list(map(tuple, rule.effects))) for rule in self.rules]
        if self.has_costs:
            rules = [(*moves, str(rule.cost)) for moves, rule in zip(rules, self.rules, strict=True)]
        goals = None if self.goals is None else _in_order(self.goals)
        return sha256(repr((self.sizes, sorted(rules), [goals, _in_order(self.faults)])).encode()).hexdigest()

    @cached_property
    def _rules_allowing(self) -> list[list[int]]:
        """For each variable and value, the rules whose guards allow that value, as an integer with a bit a rule."""
        by_mask: list[dict[int, int]] = [{} for _ in self.sizes]  # for each variable, the rules that test each mask
        for number, rule in enumerate(self.rules):
            bit = 1 << number
            for variable, mask in rule.guard.items():
                by_mask[variable][mask] = by_mask[variable].get(mask, 0) | bit
        all_rules = (1 << len(self.rules)) - 1
        allowing = []
        for size, masks in zip(self.sizes, by_mask, strict=True):
            by_value = []
            for value in range(size):
                excluding = sum(rules for mask, rules in masks.items() if not mask >> value & 1)
                by_value.append(all_rules - excluding)
            allowing.append(by_value)
        return allowing

    def enabled(self, code: Code) -> Iterator[int]:
        """Yield the indices of the rules whose guards hold."""
        enabled = (1 << len(self.rules)) - 1
        for by_value, value in zip(self._rules_allowing, code, strict=True):
            enabled &= by_value[value]
        return members(enabled)

    def cheapest_rule(self, code: Code, after: Code) -> int:
        """The index of a cheapest rule that makes this step. Raises ValueError if no rule does."""
        fitting = (number for number in self.enabled(code) if self.rules[number].fire(code) == after)
        return min(fitting, key=lambda number: self.rules[number].cost)

    def is_goal(self, code: Code) -> bool:
        return any(holds(goal, code) for goal in self.goals or ())

    def successors(self, code: Code) -> list[Code]:
        return [self.rules[number].fire(code) for number in self.enabled(code)]
