"""Logic on *conditions*. A condition is a list of guards, and holds if any of them does."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from math import inf
from typing import TypeAlias

from puzzlekit.rules.rule_set import Guard, allowed
from puzzlekit.support.errors import Untraceable

Condition: TypeAlias = list[Guard]

_MOST_GUARDS = 5000  # in one condition


def both(first: Guard, second: Guard) -> Guard | None:
    """The guard that holds where both do, or None if they contradict each other."""
    joined = dict(first)
    return joined if _narrow(joined, second) else None


def _narrow(guard: Guard, by: Guard) -> bool:
    """Change a guard so that it implies another. Return False if that leaves it impossible."""
    for variable, mask in by.items():
        guard[variable] = guard.get(variable, mask) & mask
        if not guard[variable]:
            return False
    return True


class Logic:
    """Combines conditions on variables of these sizes. Raises Untraceable if a result would be too large.

    `most_work` bounds all its work together, in variables of guards.
    """

    def __init__(self, sizes: Sequence[int], tick: Callable[[], None], most_work: float = inf) -> None:
        self.sizes = sizes
        self._tick = tick
        self._work_left = most_work

    def spend(self, work: int) -> None:
        self._tick()
        self._work_left -= work
        if self._work_left < 0:
            raise Untraceable("its conditions have too many cases")

    def _listed(self, guards: Iterable[Guard | None]) -> Condition:
        distinct = {}
        for guard in guards:
            self.spend(1 + len(guard or ()))
            if guard == {}:
                return [{}]
            if guard is not None:
                distinct[frozenset(guard.items())] = guard
                if len(distinct) > _MOST_GUARDS:
                    raise Untraceable(f"one of its conditions has over {_MOST_GUARDS:,} cases")
        return list(distinct.values())

    def any_of(self, conditions: Iterable[Condition]) -> Condition:
        return self._listed(guard for condition in conditions for guard in condition)

    def all_of(self, conditions: Iterable[Condition]) -> Condition:
        """It stops reading the conditions once they contradict each other."""
        certain: Guard = {}
        choices = []
        for condition in conditions:
            if len(condition) > 1:
                choices.append(condition)
            elif not condition or not _narrow(certain, condition[0]):
                return []
        result = [certain]
        for condition in sorted(choices, key=len):  # the short ones rule out cases of the long ones
            result = self._listed(both(first, second) for first in result for second in condition)
        return result

    def outside(self, guard: Guard, condition: Condition) -> Condition:
        """Where the guard holds and the condition does not. No two of the resulting guards overlap."""
        result = [guard]
        for excluded in sorted(condition, key=len):
            result = self._listed(piece for whole in result for piece in self._difference(whole, excluded))
        return result

    def _difference(self, whole: Guard, excluded: Guard) -> Iterator[Guard]:
        if both(whole, excluded) is None:
            yield whole
            return
        rest = dict(whole)
        for variable, mask in excluded.items():
            values = allowed(rest, variable, self.sizes)
            if values & ~mask:
                yield rest | {variable: values & ~mask}
                rest[variable] = values & mask
