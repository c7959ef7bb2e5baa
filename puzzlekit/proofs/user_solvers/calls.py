"""A solver's solution of one size, as a graph of calls. It is small even if the solution is exponentially long."""

import re
from collections.abc import Callable, Container, Hashable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import attrs

_SMALL_NUMBERS = range(5)  # in a move, these may name pegs. Larger numbers vary with the size.
_NUMBER = re.compile(r"\d+")


class Raised(NamedTuple):
    """In place of a move: the solver raises an exception here."""

    error: BaseException


@attrs.frozen(eq=False)
class Call:
    """One call of a generator. Each step is a move, a `Raised`, or another call that is not empty."""

    steps: tuple[Any, ...]
    length: int = attrs.field(init=False)
    raises: bool = attrs.field(init=False)

    @raises.default
    def _has_exception(self) -> bool:
        return any(step.raises if type(step) is Call else type(step) is Raised for step in self.steps)

    @length.default
    def _count_moves(self) -> int:
        return sum(step.length if type(step) is Call else 1 for step in self.steps)

    def moves(self) -> Iterator[Any]:
        pending = [iter(self.steps)]
        while pending:
            for step in pending[-1]:
                if type(step) is Call:
                    pending.append(iter(step.steps))
                    break
                yield step
            else:
                pending.pop()

    def calls(self, skipped: Container["Call"] = ()) -> list["Call"]:
        """List this call and all that it leads to, each once, without going into the skipped calls."""
        found = [self]  # grows while it is walked
        seen = {self}
        for call in found:
            for step in call.steps:
                if type(step) is Call and step not in seen and step not in skipped:
                    seen.add(step)
                    found.append(step)
        return found

    def end_move(self, position: int) -> Any:
        """Return the first move, for position 0, or the last, for -1. The call must not be empty."""
        step = self.steps[position]
        while type(step) is Call:
            step = step.steps[position]
        return step


class CallTable:
    """Makes calls, so that two with the same steps are one object. `key_of` gives a hashable key for a move."""

    def __init__(self, key_of: Callable[[Any], Hashable]) -> None:
        self.key_of = key_of
        self._calls: dict[tuple[Hashable, ...], Call] = {}

    def call(self, steps: Sequence[Any]) -> Call:
        steps = [step for step in steps if type(step) is not Call or step.steps]
        if len(steps) == 1 and type(steps[0]) is Call:
            return steps[0]
        key = tuple(step if type(step) in (Call, Raised) else self.key_of(step) for step in steps)
        if key not in self._calls:
            self._calls[key] = Call(tuple(steps))
        return self._calls[key]


class Translation:
    """Replaces each move of a call by a list of moves, which it learns once for each different move."""

    def __init__(self, table: CallTable) -> None:
        self._table = table
        self._moves: dict[Hashable, list[Any]] = {}
        self._calls: dict[Call, Call] = {}

    def new_moves(self, root: Call) -> list[Any]:
        """List the moves whose translations must be learned before `of` can take this call."""
        steps = (step for call in root.calls(self._calls) for step in call.steps)
        moves = {self._table.key_of(step): step for step in steps if type(step) not in (Call, Raised)}
        return [move for key, move in moves.items() if key not in self._moves]

    def learn(self, move: Any, translated: list[Any]) -> None:
        self._moves[self._table.key_of(move)] = translated

    def of(self, call: Call, *, backwards: bool = False) -> Call:
        """Return the translated call. One translation must always be used in the same direction."""
        if call not in self._calls:
            steps: list[Any] = []
            for step in reversed(call.steps) if backwards else call.steps:
                if type(step) is Call:
                    steps.append(self.of(step, backwards=backwards))
                else:
                    steps += [step] if type(step) is Raised else self._moves[self._table.key_of(step)]
            self._calls[call] = self._table.call(steps)
        return self._calls[call]


def features_of(root: Call) -> set[Hashable]:
    """Return the pairs of adjacent steps in the calls, with all that varies with the size left out.

    A regular solver has only so many of these. A size that has a new one is worth a closer look, whatever its cause.
    """

    def outline(move: Any) -> str:
        if type(move) is Raised:
            return type(move.error).__name__
        return _NUMBER.sub(lambda found: found[0] if int(found[0]) in _SMALL_NUMBERS else "n", str(move))

    calls = root.calls()
    outlines = {call: [step if type(step) is Call else outline(step) for step in call.steps] for call in calls}
    labels = {call: frozenset(step for step in outlines[call] if type(step) is str) for call in calls}
    features: set[Hashable] = set()
    for call in calls:
        steps = [labels[step] if type(step) is Call else step for step in outlines[call]]
        features.update((labels[call], *pair) for pair in pairwise([None, *steps, None]))
    return features
