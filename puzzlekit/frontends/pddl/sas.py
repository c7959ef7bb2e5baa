"""Reads the translator's output, whose format is at https://www.fast-downward.org/latest/documentation/.

Its variables are renumbered here: the basic ones come first, and then the derived ones. The variable and the operator
that `writer.py` added are dropped.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from itertools import islice
from typing import NamedTuple

from puzzlekit.frontends.pddl.writer import ADDED_NAME
from puzzlekit.model.pddl.formulas import Atom
from puzzlekit.rules.rule_set import Effect, Guard, constant
from puzzlekit.support.errors import Untraceable

_VERSION = "3"


class Assignment(NamedTuple):
    """The target gets the value if the condition holds."""

    condition: Guard
    target: int
    value: int


class Operator(NamedTuple):
    """One case of a ground action. Either list may be empty, and `effects` are those with no condition."""

    move: Atom
    guard: Guard
    effects: list[Effect]
    conditional: list[Assignment]


class SasTask:
    """The translator's output. It is read in order: `operators` must be used up before `axioms` is called.

    Attributes:
        facts: for each basic variable, the fact that each value stands for; None for "none of those".
        groups: lists of facts of which at most one holds.
        sizes: of all the variables.
        start: the values of all the variables. A derived one keeps its value unless an axiom applies.
    """

    def __init__(self, text: str, names: Mapping[str, str], tick: Callable[[], None]) -> None:
        self._lines = iter(text.split("\n"))
        self._names = names
        self._tick = tick
        self._skip_to("begin_version")
        if next(self._lines) != _VERSION:
            raise Untraceable("this release of the translator writes a format that puzzlekit does not know")
        self._skip_to("end_metric")
        basic = {}
        derived = {}
        for number in range(self._count()):
            _, _, layer = self._take(3)
            values = self._take(self._count())
            self._skip_to("end_variable")
            if layer != "-1":
                derived[number] = values
            elif values[0] != f"Atom {ADDED_NAME}()":
                basic[number] = values
        self.facts = [list(map(self._fact, values)) for values in basic.values()]
        self.sizes = tuple(map(len, (basic | derived).values()))
        self._renumbered = {old: new for new, old in enumerate(basic | derived)}
        self.groups = [group for own in self.facts if len(group := list(filter(None, own))) > 1]
        for _ in range(self._count()):
            self._skip_to("begin_mutex_group")
            places = map(self._condition, self._take(self._count()))
            self.groups.append(list(filter(None, (self.facts[at][mask.bit_length() - 1] for at, mask in places))))
            self._skip_to("end_mutex_group")
        self._skip_to("begin_state")
        values = self._take(len(self.sizes) + 1)
        self.start = [int(values[old]) for old in self._renumbered]
        self._skip_to("end_goal")

    def _skip_to(self, marker: str) -> None:
        for line in self._lines:
            if line == marker:
                return

    def _count(self) -> int:
        return int(next(self._lines))

    def _take(self, count: int) -> list[str]:
        return list(islice(self._lines, count))

    def _fact(self, value: str) -> Atom | None:
        """`value` is like "Atom on(a, b)", "NegatedAtom on(a, b)" or "<none of those>"."""
        kind, *aliases = value.replace("(", " ").replace(",", " ").removesuffix(")").split()
        return tuple(map(self._names.__getitem__, aliases)) if kind == "Atom" else None

    def _condition(self, line: str) -> tuple[int, int]:
        """The variable and the mask for a line with a variable and a value."""
        variable, value = map(int, line.split())
        return self._renumbered[variable], 1 << value

    def _effect(self, line: str) -> tuple[int, int, Effect | Assignment]:
        """The target, the mask that the operator requires of it or else 0, and the change."""
        _, *pairs, target, old, new = map(int, line.split())
        target = self._renumbered[target]
        condition = {self._renumbered[pairs[at]]: 1 << pairs[at + 1] for at in range(0, len(pairs), 2)}
        change = Assignment(condition, target, new) if condition else constant(target, new)
        return target, 1 << old if old >= 0 else 0, change

    def operators(self) -> Iterator[Operator]:
        # There may be millions of lines, but few different ones.
        condition_in, effect_in = cache(self._condition), cache(self._effect)
        lines, name_of = self._lines, self._names.__getitem__
        for number in range(self._count()):
            if number % 256 == 0:
                self._tick()
            next(lines)
            aliases = next(lines).split()
            if aliases != [ADDED_NAME]:
                guard = dict(map(condition_in, islice(lines, int(next(lines)))))
                effects, conditional = [], []
                for target, mask, change in map(effect_in, islice(lines, int(next(lines)))):
                    if mask:
                        guard[target] = mask
                    if isinstance(change, Effect):
                        effects.append(change)
                    else:
                        conditional.append(change)
                yield Operator(tuple(map(name_of, aliases)), guard, effects, conditional)
            self._skip_to("end_operator")

    def axioms(self) -> Iterator[Assignment]:
        for _ in range(self._count()):
            self._tick()
            self._skip_to("begin_rule")
            condition = dict(map(self._condition, self._take(self._count())))
            target, _, value = map(int, next(self._lines).split())
            yield Assignment(condition, self._renumbered[target], value)
