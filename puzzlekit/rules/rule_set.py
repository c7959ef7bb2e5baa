"""A finite puzzle as data: what the fast engines work from.

A state is a *code*: one index into its domain for each variable. A set of values is a bit mask over those indices.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import product
from math import prod
from typing import Any, Final, NamedTuple, TypeAlias

import attrs

Code: TypeAlias = tuple[int, ...]
Guard: TypeAlias = dict[int, int]  # variable -> its allowed values; a variable left out may have any

CONSTANT: Final = -1
_MOST_REVERSED_RULES = 100_000


class Effect(NamedTuple):
    """Sets `target` to `table[old value of source]`, or to `table[0]` where the source is CONSTANT."""

    target: int
    source: int
    table: tuple[int, ...]

    def value(self, code: Sequence[int]) -> int:
        return self.table[0 if self.source == CONSTANT else code[self.source]]


class Rule(NamedTuple):
    """Where the guard holds, all the effects may happen at once, as one move.

    Attributes:
        label: which move it is, in the front end's terms: a `FinitePuzzle`'s own move, or the names of two rods.
            One move may have several rules. It is None in a rule that an analysis has made up.
        cost: of the move. A puzzle with a `cost` method gets no rules, so every search on rules takes this to be 1.
    """

    guard: Guard
    effects: tuple[Effect, ...]
    label: Any = None
    cost: int = 1

    def fire(self, code: Code) -> Code:
        after = list(code)
        for effect in self.effects:
            after[effect.target] = effect.value(code)
        return tuple(after)

    def key(self) -> tuple[frozenset[tuple[int, int]], tuple[Effect, ...], int]:
        """A hashable value that is equal for rules that are written alike, whatever their labels."""
        return frozenset(self.guard.items()), self.effects, self.cost

    def rewritten(self, guard: Guard, effects: Iterable[Effect], sizes: Sequence[int]) -> "Rule":
        """A rule in normal form, with this one's label and cost."""
        return simplified(guard, effects, sizes)._replace(label=self.label, cost=self.cost)


def constant(target: int, value: int) -> Effect:
    return Effect(target, CONSTANT, (value,))


def members(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def mask_of(values: Iterable[int]) -> int:
    return sum(1 << value for value in set(values))


def allowed(guard: Guard, variable: int, sizes: Sequence[int]) -> int:
    return guard.get(variable, (1 << sizes[variable]) - 1)


def holds(guard: Guard, code: Code) -> bool:
    return all(mask >> code[variable] & 1 for variable, mask in guard.items())


def guard_of(code: Code) -> Guard:
    return {variable: 1 << value for variable, value in enumerate(code)}


def codes_of(guard: Guard, sizes: Sequence[int]) -> Iterator[Code]:
    return product(*(members(allowed(guard, variable, sizes)) for variable in range(len(sizes))))


def count_codes(guard: Guard, sizes: Sequence[int]) -> int:
    return prod(allowed(guard, variable, sizes).bit_count() for variable in range(len(sizes)))


def simplified(guard: Guard, effects: Iterable[Effect], sizes: Sequence[int]) -> Rule:
    """The rule in its normal form: no idle guard or effect, no table that could be a constant."""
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
        if source != CONSTANT or allowed(guard, target, sizes) != 1 << table[0]:
            kept.append(Effect(target, source, table))
    return Rule({v: mask for v, mask in guard.items() if mask != (1 << sizes[v]) - 1}, tuple(kept))


def split(rule: Rule, variables: Iterable[int], sizes: Sequence[int]) -> Iterator[Rule]:
    """The rule as one rule for each combination of values of these variables."""
    chosen = list(variables)
    for values in product(*(members(allowed(rule.guard, variable, sizes)) for variable in chosen)):
        guard = rule.guard | {variable: 1 << value for variable, value in zip(chosen, values, strict=True)}
        yield rule.rewritten(guard, rule.effects, sizes)


def merged(rules: list[Rule], sizes: Sequence[int]) -> list[Rule]:
    """Join rules with disjoint guards that differ in one variable's values, and in effects that follow from it."""
    for variable in sorted({variable for rule in rules for variable in rule.guard}, reverse=True):
        if len(rules) < 2:
            break
        groups: dict[object, list[Rule]] = {}
        for rule in rules:
            rest = frozenset(item for item in rule.guard.items() if item[0] != variable)
            shape = tuple(e.target if e.source in (CONSTANT, variable) else e for e in rule.effects)
            groups.setdefault((rest, shape), []).append(rule)
        rules = [group[0] if len(group) == 1 else _join(group, variable, sizes) for group in groups.values()]
    return [simplified(rule.guard, rule.effects, sizes) for rule in rules]


def _join(group: list[Rule], variable: int, sizes: Sequence[int]) -> Rule:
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
    return Rule(guard, tuple(effects))


def _reverse(rule: Rule, sizes: Sequence[int]) -> Iterator[Rule]:
    """Rules that lead from each result of this rule to all the states that it can come from."""
    targets = {effect.target for effect in rule.effects}
    sources = [effect.source for effect in rule.effects if effect.source != CONSTANT]
    # An old value can be read back where exactly one effect carries it away, and loses nothing on the way.
    recoverable = set()
    for _, source, table in rule.effects:
        if source in targets and sources.count(source) == 1:
            mask = allowed(rule.guard, source, sizes)
            if len({table[value] for value in members(mask)}) == mask.bit_count():
                recoverable.add(source)
    for case in split(rule, sorted(targets.union(sources) - recoverable), sizes):
        guard, undo = dict(case.guard), {}
        for target, source, table in case.effects:
            if source == CONSTANT:
                guard[target] = 1 << table[0]
            else:
                back = {table[value]: value for value in members(allowed(case.guard, source, sizes))}
                guard[target] = mask_of(back)
                undo[source] = Effect(source, target, tuple(back.get(value, 0) for value in range(sizes[target])))
        for target, _, _ in case.effects:
            if target not in undo:
                undo[target] = constant(target, allowed(case.guard, target, sizes).bit_length() - 1)
        yield rule.rewritten(guard, undo.values(), sizes)


@attrs.frozen(eq=False, slots=False)
class RuleSet:
    """A puzzle's moves and goals over codes, with the translation to and from its own states."""

    sizes: tuple[int, ...]
    rules: Sequence[Rule]
    goals: Sequence[Guard] | None  # None: only the puzzle's own `is_goal` can tell
    faults: Sequence[Guard]  # where the puzzle's code raises: harmless unless a search gets there
    encode: Callable[[Any], Code]
    decode: Callable[[Code], Any]
    value_name: Callable[[int, int], str] = lambda variable, value: str(value)
    decode_rows: Callable[[Any], Iterable[Any]] | None = None  # for an array of codes; the traced rules have it
    why_no_goals: str = "is_goal does not trace"  # if `goals` is None; names the limit, if one was reached

    @cached_property
    def reversed(self) -> "RuleSet | None":
        """The same states with every move reversed, or None if that takes too many rules."""
        rules: list[Rule] = []
        for rule in self.rules:
            for reverse in _reverse(rule, self.sizes):
                rules.append(reverse)
                if len(rules) > _MOST_REVERSED_RULES:
                    return None
        return attrs.evolve(self, rules=rules, goals=(), faults=())

    @cached_property
    def reversible(self) -> bool:
        """True only where every move can be undone. False may also mean that the rules do not show it plainly."""
        if self.reversed is None:
            return False
        return {rule.key() for rule in self.reversed.rules} <= {rule.key() for rule in self.rules}

    @cached_property
    def activity(self) -> list[float]:
        """For each variable, how many moves change it in a random state."""
        activity = [0.0] * len(self.sizes)
        for rule in self.rules:
            chance = prod(mask.bit_count() / self.sizes[variable] for variable, mask in rule.guard.items())
            for effect in rule.effects:
                activity[effect.target] += chance
        return activity

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the domains' sizes, the moves, the goals and the faults."""
        from hashlib import sha256

        rules = sorted((sorted(rule.guard.items()), list(map(tuple, rule.effects))) for rule in self.rules)
        tests = [guards and sorted(sorted(guard.items()) for guard in guards) for guards in (self.goals, self.faults)]
        return sha256(
            repr((self.sizes, rules, [test if test is None else [*test] for test in tests])).encode()
        ).hexdigest()

    @cached_property
    def _permitted(self) -> list[list[int]]:
        """For each variable and value, the set of rules that do not rule it out."""
        by_mask: list[dict[int, int]] = [{} for _ in self.sizes]
        for number, rule in enumerate(self.rules):
            bit = 1 << number
            for variable, mask in rule.guard.items():
                by_mask[variable][mask] = by_mask[variable].get(mask, 0) | bit
        everything = (1 << len(self.rules)) - 1
        return [
            [everything - sum(rules for mask, rules in masks.items() if not mask >> value & 1) for value in range(size)]
            for size, masks in zip(self.sizes, by_mask, strict=True)
        ]

    def enabled(self, code: Code) -> Iterator[int]:
        """The numbers of the rules whose guards hold."""
        enabled = (1 << len(self.rules)) - 1
        for by_value, value in zip(self._permitted, code, strict=True):
            enabled &= by_value[value]
        return members(enabled)

    def successors(self, code: Code) -> list[Code]:
        return [self.rules[number].fire(code) for number in self.enabled(code)]
