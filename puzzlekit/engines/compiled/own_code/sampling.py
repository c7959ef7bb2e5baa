"""Walks at random from the start, in Python, to see what states are like."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from random import Random
from time import thread_time
from typing import Any

import attrs

from puzzlekit.compiler.native.records import has_parts, parts_of
from puzzlekit.model.errors import LimitReached
from puzzlekit.model.puzzle import Move, State

MOST_SUCCESSORS = 1 << 16
_STEPS, _SECONDS, _LEAST_STEPS = 1500, 0.06, 30
_LEAST_SECONDS = 2e-7  # that a successor takes, as a coarse clock may not have moved at all
_WALK = 300  # steps, before it goes on from a state met earlier
_KEPT = 2  # successors of each state, besides the one that is walked to
_GROWTH = 4  # times the size of the start, past which a walk turns back


@attrs.define
class Sample:
    states: list[State] = attrs.Factory(list)
    expanded: list[State] = attrs.Factory(list)
    costs: list[Any] = attrs.Factory(list)
    most_successors: int = 0
    successors: int = 0
    seconds: float = 0  # of CPU time, in the puzzle's code

    @property
    def seconds_a_state(self) -> float:
        return max(self.seconds, _LEAST_SECONDS * self.successors) / max(len(self.expanded), 1)


def _size(state: Any) -> int:
    if isinstance(state, str | frozenset):
        return len(state)
    if has_parts(type(state)):
        return 1 + sum(map(_size, parts_of(state)))
    return 1 + state.bit_length() if type(state) is int else 1


def walk(
    sample: Sample,
    seeds: Sequence[State],
    steps: Callable[[State], Iterable[tuple[Move, State]]],
    cost: Callable[[State, Move], Any] | None,
    tick: Callable[[], None],
) -> None:
    """A search may stop short of a state where the puzzle's code raises, so errors are left for it to meet."""
    chance, seen, met, began = Random(len(sample.states)), set(seeds), list(seeds), sample.seconds
    state, largest, idle = seeds[0], _GROWTH * max(map(_size, seeds)) + 100, 0
    sample.states += seeds
    for step in range(_STEPS):
        tick()
        if (sample.seconds - began > _SECONDS and step > _LEAST_STEPS) or idle > _LEAST_STEPS + len(seen) // 8:
            return
        try:
            before = thread_time()
            pairs = list(islice(steps(state), MOST_SUCCESSORS))
            sample.seconds += thread_time() - before
            if cost and pairs:
                sample.costs.append(cost(state, chance.choice(pairs)[0]))
            fresh = [after for _, after in pairs if after not in seen]
        except (LimitReached, MemoryError):
            raise
        except Exception:
            state, idle = chance.choice(met), idle + 1
            continue
        sample.expanded.append(state)
        sample.successors, sample.most_successors = (
            sample.successors + len(pairs),
            max(sample.most_successors, len(pairs)),
        )
        chosen = [
            after for after in chance.sample(fresh, min(len(fresh), _KEPT + 1)) if step % 8 or _size(after) <= largest
        ]
        chosen = [after for after in chosen if type(after) is not str or len(after) <= largest]
        sample.states += chosen or [
            after for _, after in pairs[:1] if after in seen
        ]  # equal, but perhaps of another type
        met += chosen
        seen.update(chosen[:1])
        idle = 0 if chosen else idle + 1
        state = chosen[0] if chosen and (step + 1) % _WALK else chance.choice(met)
