"""Translates between the states of a planning task and codes."""

from collections.abc import Iterator
from typing import Any

from puzzlekit.model.pddl.formulas import Atom, atom_text
from puzzlekit.rules.rule_set import Code
from puzzlekit.support.errors import OutsideRules


class Encoding:
    """`facts` has the fact for each value of each variable, or None for the value that means "none of those".

    Attributes:
        places: the variable and the value for each fact that has them.
        permanent: the facts of the start that hold in every reachable state, and so have no variable.
    """

    def __init__(self, facts: list[list[Atom | None]], start: frozenset[Atom]) -> None:
        self._facts = facts
        self.sizes = tuple(map(len, facts))
        self.places = {
            fact: (variable, value) for variable, own in enumerate(facts) for value, fact in enumerate(own) if fact
        }
        self.permanent = start.difference(self.places)
        self._empty = [own.index(None) if None in own else 0 for own in facts]

    def encode(self, state: frozenset[Atom]) -> Code:
        code = self._empty.copy()
        for fact in state:
            if place := self.places.get(fact):
                code[place[0]] = place[1]
        if self.decode(tuple(code)) != state:
            raise OutsideRules("its rules cover only the states that its start can reach")
        return tuple(code)

    def decode(self, code: Code) -> frozenset[Atom]:
        return self.permanent.union(filter(None, map(list.__getitem__, self._facts, code)))

    def decode_rows(self, rows: Any) -> Iterator[frozenset[Atom]]:
        return map(self.decode, rows.tolist())

    def value_name(self, variable: int, value: int) -> str:
        fact = self._facts[variable][value]
        return atom_text(fact) if fact else "-"
