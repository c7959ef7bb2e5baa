"""How far each fact is from a goal, if all other facts are ignored. For tiles, that is the Manhattan distance.

A rule's effects lead from fact to fact: a value that is copied goes to another variable, and a value that is
overwritten stays in its variable. The facts that are connected in this way make one *token*, such as one tile in all
its places, or one disk on all its pegs. A token that changes in every move, as the gap in a tile puzzle does, is a
*blank*. Its distance says nothing about the work that is left, so it is not counted.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import accumulate
from random import Random

from puzzlekit.rules.rule_set import CONSTANT, Code, Guard, RuleSet, allowed, greatest_fall, members
from puzzlekit.support.breadth_first import BreadthFirst
from puzzlekit.support.errors import EngineDeclined

_MOST_STEPS = 2_000_000  # between facts
_WALK_MOVES = 64  # of the random walk that shows which tokens are blanks


class FactFlow:
    """The graph of facts of a rule set.

    Attributes:
        first_facts: for each variable, and then the number of facts.
        sources: for each fact, the facts that lead to it.
        tokens: the facts of each token that the start has, without the blanks.
        moves_one_token: whether each move seemed to change at most one of those.
    """

    def __init__(self, rules: RuleSet, start: Code, tick: Callable[[], None]) -> None:
        self._rules = rules
        self._tick = tick
        self.first_facts = [0, *accumulate(rules.sizes)]
        self.sources: list[set[int]] = [set() for _ in range(self.first_facts[-1])]
        self._add_steps()
        self._start_facts = set(self.facts_of(start))
        tokens = self._start_tokens()
        changes = list(self._changes_along_a_walk(start, tokens))
        blanks = set.intersection(*changes) if changes else set()
        if len(blanks) > len(tokens) // 2:  # every move changes most tokens, so none of them is special
            blanks = set()
        self.tokens = [token for number, token in enumerate(tokens) if number not in blanks]
        self.moves_one_token = all(len(changed - blanks) <= 1 for changed in changes)

    def facts_of(self, code: Code) -> list[int]:
        return [first + value for first, value in zip(self.first_facts, code, strict=False)]

    def _add_steps(self) -> None:
        sizes, first_facts = self._rules.sizes, self.first_facts
        added = set()
        steps = 0
        for rule in self._rules.rules:
            self._tick()
            copied = {effect.source for effect in rule.effects}
            for effect in rule.effects:
                source = effect.source
                if source == CONSTANT and effect.target in copied:  # its old value has gone elsewhere
                    continue
                if source == CONSTANT:
                    source = effect.target
                mask = allowed(rule.guard, source, sizes)
                if (effect, mask) in added:
                    continue
                added.add((effect, mask))
                steps += mask.bit_count()
                for value in members(mask):
                    new_value = effect.table[0 if effect.source == CONSTANT else value]
                    self.sources[first_facts[effect.target] + new_value].add(first_facts[source] + value)
            if steps > _MOST_STEPS:
                raise EngineDeclined("its values change in too many ways")

    def _start_tokens(self) -> list[frozenset[int]]:
        neighbours = [set(sources) for sources in self.sources]
        for fact, sources in enumerate(self.sources):
            for source in sources:
                neighbours[source].add(fact)
        tokens: list[frozenset[int]] = []
        for fact in sorted(self._start_facts):
            self._tick()
            if neighbours[fact] - {fact} and not any(fact in token for token in tokens):
                tokens.append(frozenset(BreadthFirst([fact], lambda fact: enumerate(neighbours[fact]))))
        return tokens

    def _changes_along_a_walk(self, start: Code, tokens: list[frozenset[int]]) -> Iterator[set[int]]:
        """Yield the numbers of the tokens that each move changes."""
        numbers = {fact: number for number, token in enumerate(tokens) for fact in token}
        random, code = Random(0), start
        for _ in range(_WALK_MOVES):
            self._tick()
            enabled = list(self._rules.enabled(code))
            if not enabled:
                return
            before, code = code, self._rules.rules[random.choice(enabled)].fire(code)
            changed = set(self.facts_of(before)).symmetric_difference(self.facts_of(code))
            if changed:
                yield {numbers[fact] for fact in changed if fact in numbers}

    def is_single(self, token: frozenset[int]) -> bool:
        """Whether the token has no copies."""
        return len(token & self._start_facts) == 1

    def distances(self, goal: Guard) -> list[int]:
        """Return each fact's number of moves from the goal. It is 0 for the facts that do not count."""
        sizes = self._rules.sizes
        permitted: set[int] = set()
        required: set[int] = set()
        for variable, first in enumerate(self.first_facts[:-1]):
            facts = [first + value for value in members(allowed(goal, variable, sizes))]
            permitted.update(facts)
            required.update(facts if len(facts) == 1 else ())
        distances = [0] * len(self.sources)
        for token in self.tokens:
            self._tick()
            has_fixed_homes = len(token & required) == len(token & self._start_facts)
            layer = token & (required if has_fixed_homes else permitted)
            remaining, depth = set(token - layer), 1
            while layer and remaining:
                for fact in remaining:  # a fact that leads to no goal ends up one move beyond all others
                    distances[fact] = depth
                layer = frozenset(source for fact in layer for source in self.sources[fact] if source in remaining)
                remaining -= layer
                depth += 1
        return distances

    def lower_bound(self, start: Code, goal: Guard) -> Fraction:
        """A bound on the cost of a way to this goal: the sum of the distances, over the most that a move lowers it by.

        That argument holds for any table of numbers, so it does not depend on any guess that this class has made.
        """
        distances, sizes = self.distances(goal), self._rules.sizes
        tables = [distances[first : first + size] for first, size in zip(self.first_facts, sizes, strict=False)]
        at_start = sum(table[value] for table, value in zip(tables, start, strict=True))
        at_goal = sum(
            max((table[value] for value in members(allowed(goal, variable, sizes))), default=0)
            for variable, table in enumerate(tables)
        )
        steepest = Fraction(0)
        for rule in self._rules.rules:
            self._tick()
            fall = greatest_fall(rule, tables, sizes)
            if fall > 0 and not rule.cost:
                return Fraction(0)
            if fall > 0:
                steepest = max(steepest, Fraction(fall) / rule.cost)
        return max(at_start - at_goal, 0) / steepest if steepest else Fraction(0)
