"""Looks for the one known way in which the translator's groups of facts are wrong.

The translator takes it that an action which adds one fact of a group, and deletes another, keeps at most one of them
true. But the action may also add the deleted fact again, and the addition wins.
"""

from collections.abc import Callable, Iterable, Iterator

from puzzlekit.frontends.pddl.conditions import both
from puzzlekit.frontends.pddl.encoding import Encoding
from puzzlekit.frontends.pddl.formulas import Grounder
from puzzlekit.model.pddl.definition import Action, Definition
from puzzlekit.model.pddl.formulas import TRUE, Atom, Quantified, bound
from puzzlekit.rules.rule_set import CONSTANT, Guard, Rule, allowed, members


class GroupAudit:
    def __init__(self, definition: Definition, encoding: Encoding, tick: Callable[[], None]) -> None:
        self._definition = definition
        self._encoding = encoding
        self._grounder = Grounder(definition, encoding, tick)
        self._tick = tick

    def has_invalid_group(self, rules: Iterable[Rule]) -> bool:
        """Whether some rule makes a fact true, while its action may add again a rival fact that the rule requires."""
        facts, groups_of = self._encoding.facts, self._encoding.groups_of
        plain_additions = {name: _plain_additions(action) for name, action in self._definition.actions.items()}
        for rule in rules:
            made = [facts[target][table[0]] for target, source, table in rule.effects if source == CONSTANT]
            if plain_additions[rule.label[0]] == len(made) - made.count(None):
                continue  # each addition is an effect of the rule, so none of them holds already
            self._tick()
            for guard, new in self._new_facts(rule):
                for variable, mask in guard.items():
                    old = facts[variable][mask.bit_length() - 1]
                    if old is None or old == new or mask.bit_count() > 1:
                        continue
                    if groups_of[new].intersection(groups_of.get(old, ())) and self._may_add(rule.label, guard, old):
                        return True
        return False

    def _new_facts(self, rule: Rule) -> Iterator[tuple[Guard, Atom]]:
        """Yield each fact of a group that the rule may make true, with the guard under which it does."""
        for target, source, table in rule.effects:
            values = [0] if source == CONSTANT else members(allowed(rule.guard, source, self._encoding.sizes))
            for value in values:
                fact = self._encoding.facts[target][table[value]]
                if fact in self._encoding.groups_of and (source, value) != (target, table[value]):
                    yield rule.guard if source == CONSTANT else rule.guard | {source: 1 << value}, fact

    def _may_add(self, move: Atom, guard: Guard, fact: Atom) -> bool:
        action = self._definition.actions[move[0]]
        for change in action.changes:
            for atom in change.adds:
                if atom[0] != fact[0]:
                    continue
                binding = action.binding(move)
                kinds = dict(change.variables)
                for term, name in zip(atom, fact, strict=True):
                    if term in kinds and name in self._definition.objects_of(kinds[term]):
                        binding[term] = name
                if bound(atom, binding) == fact:
                    others = tuple((name, kind) for name, kind in change.variables if name not in binding)
                    condition = self._grounder.condition(Quantified("exists", others, change.condition), binding)
                    if any(both(guard, case) is not None for case in condition):
                        return True
        return False


def _plain_additions(action: Action) -> int | None:
    """The number of atoms that an action adds, or None if that depends on the state."""
    adding = [change for change in action.changes if change.adds]
    is_plain = all(change.condition is TRUE and not change.variables for change in adding)
    return sum(len(change.adds) for change in adding) if is_plain else None
