"""Sites, which are the instrumented operations in a puzzle's code, and the log that they write to."""

from collections.abc import Hashable, Iterator
from contextvars import ContextVar
from itertools import product
from typing import Any, Literal, NamedTuple, TypeAlias

from puzzlekit.proofs.thresholds.gaps import GapFunction, call, division, largest, membership, number

# The part of the puzzle that is running. "setup" is the constructor with `start` and `goal`, "goal" is `is_goal`, and
# "moves" is all the other hooks.
Part: TypeAlias = Literal["setup", "goal", "moves"]

_LARGE_OPERAND = 16  # smaller constants lie within the sizes that a rule pattern is learned from


class LogKey(NamedTuple):
    """Identifies one entry in a log. `name` is a gap's name, a test's outcome or a divisor."""

    part: Part
    site: "Site"
    name: Hashable


class Log:
    """What the puzzle's code did at one size: the range of each gap, the outcomes of tests, and the divisors used.

    With `by_operand`, a gap is also logged under each large operand. One operation may meet several constants, as in
    `any(disk == bad for bad in (3, 500))`, and the extremes of all its gaps together would hide some.
    """

    def __init__(self, n: int, *, by_operand: bool = False) -> None:
        self.n = n
        self.by_operand = by_operand
        self.part: Part = "setup"
        self.extremes: dict[LogKey, list[Any]] = {}  # the lowest and the highest value of each gap
        self.outcomes: set[LogKey] = set()
        self.divisors: set[LogKey] = set()
        self.operands: dict[Site, dict[int, Any]] = {}  # by position, until a site's last operand arrives

    def add_outcome(self, site: "Site", outcome: Hashable) -> None:
        if (self.part, site, outcome) not in self.outcomes:
            self.outcomes.add(LogKey(self.part, site, outcome))

    def add_gap(self, site: "Site", name: Hashable, gap: Any) -> None:
        # A plain tuple finds an equal LogKey, and is much quicker to make.
        extremes = self.extremes.get((self.part, site, name))  # type: ignore[call-overload]
        if extremes is None:
            self.extremes[LogKey(self.part, site, name)] = [gap, gap]
        elif gap < extremes[0]:
            extremes[0] = gap
        elif gap > extremes[1]:
            extremes[1] = gap


ACTIVE_LOG: ContextVar[Log | None] = ContextVar("active_log", default=None)


def _large_operands(operands: list[Any], gap_function: GapFunction) -> set[Any]:
    found = list(map(number, operands))
    if gap_function is membership:
        found += largest(operands[1]).values()
    return {operand for operand in found if operand is not None and abs(operand) >= _LARGE_OPERAND}


class Site:
    """One operation in the puzzle's code, which reports to the active log if there is one.

    The instrumented code passes its values through these methods. Each returns the value that it was given, or a value
    that behaves the same.
    """

    def __init__(self, place: str, gap_function: GapFunction | None = None, *, only_refuses: bool = False) -> None:
        self.place = place
        self._gap_function = gap_function
        self._only_refuses = only_refuses  # as in `if n > 1000: raise ValueError`

    def _log(self) -> Log | None:
        log = ACTIVE_LOG.get()
        # A size that the class refuses to set up is no member of the family, so it changes no rule.
        if log and self._only_refuses and log.part == "setup":
            return None
        return log

    def _readable(self, log: Log, position: int, value: Any) -> Any:
        """Turn an iterator that is passed to `min`, `max` or `sorted` into a list, so that it can be read twice."""
        if self._gap_function is call and position == 1 and isinstance(value, Iterator):
            function = log.operands.get(self, {}).get(0)
            if function is min or function is max or function is sorted:
                operands = dict(log.operands[self])
                value = list(value)
                log.operands[self] = operands  # the iterator may have run this operation again
        return value

    def operand(self, position: int, value: Any) -> Any:
        """Remember an operand until the last one arrives."""
        if log := self._log():
            value = self._readable(log, position, value)
            log.operands.setdefault(self, {})[position] = value
        return value

    def last_operand(self, position: int, value: Any) -> Any:
        """Log the operation's gaps, now that all its operands are known."""
        log = self._log()
        if not log or not self._gap_function:
            return value
        value = self._readable(log, position, value)
        operands = [*map(log.operands.get(self, {}).get, range(position)), value]
        if self._gap_function is division and type(operands[0]) is type(value) is int:
            log.divisors.add(LogKey(log.part, self, abs(value)))
        try:
            gaps = list(self._gap_function(operands, log.n))
            for name, gap in gaps:
                log.add_gap(self, name, gap)
            if gaps and log.by_operand:
                for (name, gap), operand in product(gaps, _large_operands(operands, self._gap_function)):
                    log.add_gap(self, (name, operand), gap)
        except (TypeError, ValueError, IndexError, ArithmeticError):
            pass  # operands of a kind that the gap function does not know; the outcome is still watched
        return value

    def test(self, value: Any) -> Any:
        """Log a value that decides a branch. An integer is compared with zero, so it is logged as a gap."""
        if log := self._log():
            if type(value) is int:
                log.add_gap(self, "zero", value)
            elif value is None or isinstance(value, bool | str | tuple | list | set | frozenset | dict):
                log.add_outcome(self, bool(value))
        return value
