"""The rules that a saved search runs over, in the form in which its file holds them.

A rule set has two halves. Its guards and effects are data, and are saved. Its *encoding*, the functions between states
and codes, is code, and is not. A digest of some decoded states is saved instead, by which to recognise the encoding.
There are no costs to save, as a saved search on rules counts moves (see `Job.rules_to_save`).
"""

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence
from random import Random
from typing import Any, Self

import attrs

from puzzlekit.model.code_digest import Opaque, data_digest
from puzzlekit.rules.rule_set import Code, Effect, Guard, Rule, RuleSet

_PROBES = 64  # codes that are decoded for the digest of an encoding


@attrs.frozen
class SavedRules:
    """The fields are those of a `RuleSet`, with the code of the start and the digest of the encoding."""

    sizes: tuple[int, ...]
    rules: Sequence[Rule]
    goals: Sequence[Guard] | None
    faults: Sequence[Guard]
    start: Code
    encoding: str | None

    @classmethod
    def of(cls, rules: RuleSet, start: Any) -> Self:
        """`start` is a state."""
        return cls(rules.sizes, rules.rules, rules.goals, rules.faults, rules.encode(start), _encoding_digest(rules))

    def with_encoding_of(self, other: RuleSet) -> RuleSet:
        """These rules as a rule set that translates states as the other does. It is the other, if that is the same."""
        has_same_moves = list(map(Rule.key, self.rules)) == list(map(Rule.key, other.rules))
        if has_same_moves and (self.goals, list(self.faults)) == (other.goals, list(other.faults)):
            return other
        return attrs.evolve(other, rules=self.rules, goals=self.goals, faults=self.faults)

    def to_text(self) -> str:
        """JSON that is compressed and written in Base64, as rules may have millions of conditions."""
        document = {
            "sizes": self.sizes,
            "rules": [[list(rule.guard.items()), rule.effects] for rule in self.rules],
            "goals": None if self.goals is None else [list(guard.items()) for guard in self.goals],
            "faults": [list(guard.items()) for guard in self.faults],
            "start": self.start,
            "encoding": self.encoding,
        }
        return b64encode(zlib.compress(json.dumps(document, separators=(",", ":")).encode())).decode()

    @classmethod
    def from_text(cls, text: str) -> Self:
        document = json.loads(zlib.decompress(b64decode(text)))
        return cls(
            sizes=tuple(document["sizes"]),
            rules=[Rule(dict(guard), _effects(effects)) for guard, effects in document["rules"]],
            goals=None if document["goals"] is None else list(map(dict, document["goals"])),
            faults=list(map(dict, document["faults"])),
            start=tuple(document["start"]),
            encoding=document["encoding"],
        )


def _effects(rows: Iterable[Any]) -> tuple[Effect, ...]:
    return tuple(Effect(target, source, tuple(table)) for target, source, table in rows)


def _encoding_digest(rules: RuleSet) -> str | None:
    """The digest of the states that some fixed codes stand for. None if those states are opaque."""
    chance = Random(0)  # of its methods, only `random` gives the same numbers in every version of Python
    columns = []
    for size in rules.sizes:
        # The variable takes each of its values, if they are few enough, in an order of its own.
        values = [number * size // _PROBES for number in range(_PROBES)]
        columns.append(sorted(values, key=lambda _: chance.random()))
    try:
        return data_digest([_decoded(rules, code) for code in zip(*columns, strict=True)])
    except Opaque:
        return None


def _decoded(rules: RuleSet, code: Code) -> Any:
    try:
        return rules.decode(code)
    except Exception:  # the code stands for no state, and the constructor of the user's states has refused it
        return None
