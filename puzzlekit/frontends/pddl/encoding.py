"""Translates between the states of a planning task and codes."""

from collections.abc import Iterator
from typing import Any

from puzzlekit.model.pddl.formulas import Atom, atom_text
from puzzlekit.rules.rule_set import Code
from puzzlekit.support.errors import OutsideRules


class Encoding:
    """`facts` has the fact for each value of each variable, or None for the value that means "none of those".

    Attributes:
        groups_of: for a fact, the numbers of the `groups` that have it. At most one fact of a group ever holds.
        places: the variable and the value for each fact that has them.
        permanent: the facts of the start that hold in every reachable state, and so have no variable.
    """

    def __init__(self, facts: list[list[Atom | None]], groups: list[list[Atom]], start: frozenset[Atom]) -> None:
        self.facts = facts
        self.sizes = tuple(map(len, facts))
        self.places = {
            fact: (variable, value) for variable, own in enumerate(facts) for value, fact in enumerate(own) if fact
        }
        self.permanent = start.difference(self.places)
        self.groups_of: dict[Atom, set[int]] = {}
        for number, group in enumerate(groups):
            for fact in group:
                self.groups_of.setdefault(fact, set()).add(number)
        self._empty = [own.index(None) if None in own else 0 for own in facts]

    def encode(self, state: frozenset[Atom]) -> Code:
        code = self._empty.copy()
        for fact in state:
            if place := self.places.get(fact):
                code[place[0]] = place[1]
        # The translator drops the actions that need two facts of a group, so the rules would be wrong for such a state.
        groups = [number for fact in state for number in self.groups_of.get(fact, ())]
        if len(set(groups)) < len(groups) or self.decode(tuple(code)) != state:
            raise OutsideRules("its rules cover only the states that its start can reach")
        return tuple(code)

    def decode(self, code: Code) -> frozenset[Atom]:
        return self.permanent.union(filter(None, map(list.__getitem__, self.facts, code)))

    def decode_rows(self, rows: Any) -> Iterator[frozenset[Atom]]:
        return map(self.decode, rows.tolist())

    def value_name(self, variable: int, value: int) -> str:
        fact = self.facts[variable][value]
        return atom_text(fact) if fact else "-"
