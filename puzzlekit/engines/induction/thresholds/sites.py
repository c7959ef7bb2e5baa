"""The places where watched code reports its operands, and the log that they write to."""

from collections.abc import Hashable, Iterator
from contextvars import ContextVar
from itertools import product
from typing import Any, Literal, NamedTuple, TypeAlias

from puzzlekit.engines.induction.thresholds.gaps import Measure, call, division, largest, membership, number

Part: TypeAlias = Literal["setup", "goal", "moves"]  # the constructor, start and goal; `is_goal`; the other hooks

_LARGE_OPERAND = 16  # and above; smaller ones are passed by the sizes that a pattern is learned from


class Key(NamedTuple):
    """One gap or test of one operation."""

    part: Part
    site: "Site"
    name: Hashable


class Log:
    """What the rules did at one size.

    With `by_operand`, a gap is also logged under each large operand. One operation may meet several constants, as in
    `any(disk == bad for bad in (3, 500))`, and the extremes of all its gaps together would hide some.
    """

    def __init__(self, n: int, *, by_operand: bool = False) -> None:
        self.n = n
        self.by_operand = by_operand
        self.part: Part = "setup"
        self.extremes: dict[Key, list[Any]] = {}  # the lowest and the highest value of each gap
        self.outcomes: set[Key] = set()
        self.divisors: set[Key] = set()
        self.operands: dict[Site, dict[int, Any]] = {}  # of the operations that are under way

    def add_outcome(self, site: "Site", outcome: Hashable) -> None:
        if (self.part, site, outcome) not in self.outcomes:
            self.outcomes.add(Key(self.part, site, outcome))

    def add_gap(self, site: "Site", name: Hashable, gap: Any) -> None:
        # A plain tuple finds an equal Key, and is much quicker to make.
        extremes = self.extremes.get((self.part, site, name))  # type: ignore[call-overload]
        if extremes is None:
            self.extremes[Key(self.part, site, name)] = [gap, gap]
        elif gap < extremes[0]:
            extremes[0] = gap
        elif gap > extremes[1]:
            extremes[1] = gap


ACTIVE_LOG: ContextVar[Log | None] = ContextVar("active_log", default=None)


def _large(operands: list[Any], measure: Measure) -> set[Any]:
    found = list(map(number, operands))
    if measure is membership:
        found += largest(operands[1]).values()
    return {operand for operand in found if operand is not None and abs(operand) >= _LARGE_OPERAND}


class Site:
    """One operation in the puzzle's code. Each method returns the value that it is given, or one that acts alike."""

    def __init__(self, place: str, measure: Measure | None = None, *, only_refuses: bool = False) -> None:
        self.place = place
        self._measure = measure
        self._only_refuses = only_refuses  # as in `if n > 1000: raise ValueError`

    def _log(self) -> Log | None:
        log = ACTIVE_LOG.get()
        # A size that the class refuses to set up is no member of the family, so it changes no rule.
        return None if log and self._only_refuses and log.part == "setup" else log

    def _readable(self, log: Log, position: int, value: Any) -> Any:
        """A measure must not use up an iterator. `min`, `max` and `sorted` read all of it, so a list does as well."""
        if self._measure is call and position == 1 and isinstance(value, Iterator):
            function = log.operands.get(self, {}).get(0)
            if function is min or function is max or function is sorted:
                operands = dict(log.operands[self])
                value = list(value)
                log.operands[self] = operands  # the iterator may have run this operation again
        return value

    def operand(self, position: int, value: Any) -> Any:
        if log := self._log():
            value = self._readable(log, position, value)
            log.operands.setdefault(self, {})[position] = value
        return value

    def last_operand(self, position: int, value: Any) -> Any:
        if not (log := self._log()) or not self._measure:
            return value
        value = self._readable(log, position, value)
        operands = [*map(log.operands.get(self, {}).get, range(position)), value]
        if self._measure is division and type(operands[0]) is type(value) is int:
            log.divisors.add(Key(log.part, self, abs(value)))
        try:
            gaps = list(self._measure(operands, log.n))
            for name, gap in gaps:
                log.add_gap(self, name, gap)
            if gaps and log.by_operand:
                for (name, gap), operand in product(gaps, _large(operands, self._measure)):
                    log.add_gap(self, (name, operand), gap)
        except (TypeError, ValueError, IndexError, ArithmeticError):
            pass  # operands of a kind that the measure does not know; the operation's own outcome is still watched
        return value

    def test(self, value: Any) -> Any:
        """For a value that decides a branch."""
        if log := self._log():
            if type(value) is int:
                log.add_gap(self, "zero", value)
            elif value is None or isinstance(value, bool | str | tuple | list | set | frozenset | dict):
                log.add_outcome(self, bool(value))
        return value
