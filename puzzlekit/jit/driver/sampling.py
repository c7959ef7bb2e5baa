"""Samples a puzzle's states by random walks in Python.

The compiler infers the layout of states from the sample, and the warm-up runs new machine code on it. The walks also
measure how fast the puzzle's Python is, which is the speed that compiled code has to beat.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from random import Random
from time import thread_time
from typing import Any

import attrs

from puzzlekit.frontends.records import has_parts, parts_of
from puzzlekit.model.puzzle import State
from puzzlekit.model.task import Step
from puzzlekit.support.errors import LimitReached
from puzzlekit.support.line_limit import LineLimitExceeded, within_lines

MOST_SUCCESSORS = 1 << 16  # that are read from one state, whose generator might never end
_MOST_STEPS = 1500
_LEAST_STEPS = 30
_MOST_COSTS = 256
# A walk's length depends on lines of Python, so that every process takes the same sample and finds the stored code.
_MOST_LINES = 600_000
_COUNTED_STATES = 4  # on which the lines are counted
_MOST_SECONDS = 0.2  # of CPU time in the puzzle's code, whose lines may call slow libraries
_LEAST_SECONDS_PER_SUCCESSOR = 2e-7  # as a coarse clock may not have moved at all
_STEPS_PER_RESTART = 300  # after which the walk jumps to a state that it met earlier
_KEPT_PER_STEP = 3  # new successors that join the sample. The walk goes on from the first.
# States may grow without end, so the walk avoids those that are much larger than the seeds.
_SIZE_FACTOR = 4
_SIZE_ALLOWANCE = 100
_STEPS_PER_SIZE_CHECK = 8  # measuring a state is slow, unless it is a string


@attrs.define
class StateSample:
    """What the random walks have seen.

    Attributes:
        states: the states that the layout must fit. The first is the first walk's seed.
        expanded: the states whose successors were generated without an error.
        costs: the first distinct costs of those states' moves, if the search counts costs.
        most_successors: the greatest number of successors of one state.
        successors: the number of successors of all expanded states together.
        seconds: the CPU time that the puzzle's code took to generate them.
    """

    states: list[State] = attrs.Factory(list)
    expanded: list[State] = attrs.Factory(list)
    costs: list[Any] = attrs.Factory(list)
    most_successors: int = 0
    successors: int = 0
    seconds: float = 0

    @property
    def seconds_per_state(self) -> float:
        """The mean CPU time that Python takes to expand a state."""
        return max(self.seconds, _LEAST_SECONDS_PER_SUCCESSOR * self.successors) / max(len(self.expanded), 1)


def _size(state: Any) -> int:
    """Return a rough size, which counts characters, members, parts and the bits of integers alike."""
    if isinstance(state, str | frozenset):
        return len(state)
    if has_parts(type(state)):
        return 1 + sum(map(_size, parts_of(state)))
    return 1 + state.bit_length() if type(state) is int else 1


def _within_size(states: list[State], size_limit: int, step: int) -> list[State]:
    """Drop the states that are too large. On most steps, only strings are measured."""
    if step % _STEPS_PER_SIZE_CHECK == 0:
        return [state for state in states if _size(state) <= size_limit]
    return [state for state in states if type(state) is not str or len(state) <= size_limit]


def lines_per_state(states: Sequence[State], expand: Callable[[State], Iterable[Any]], most: int) -> int:
    """Estimate from a few of these states how many lines of Python one expansion takes. It runs at most `most`."""
    counted = states[:: len(states) // _COUNTED_STATES + 1]
    try:
        _, lines = within_lines(most, lambda: [list(islice(expand(state), MOST_SUCCESSORS)) for state in counted])
    except LineLimitExceeded:
        return most
    return lines // max(len(counted), 1)


def _affordable_steps(states: Sequence[State], expand: Callable[[State], Iterable[Any]]) -> int:
    """It is a power of two, so that a few lines more or less seldom change it."""
    lines = lines_per_state(states, expand, _MOST_LINES // _LEAST_STEPS * _COUNTED_STATES)
    return 1 << (_MOST_LINES // (lines + 1)).bit_length() - 1


def walk(
    sample: StateSample,
    seeds: Sequence[State],
    steps_from: Callable[[State], Iterable[Step]],
    tick: Callable[[], None],
) -> None:
    """Add the seeds to the sample, and the states that a random walk from them meets.

    `steps_from` gives each move with its state and its cost, which is None if the search ignores costs.
    Errors in the puzzle's code are ignored, because the search may end before it reaches the state that raises.
    """
    random = Random(len(sample.states))
    visited = set(seeds)
    known_costs = {(type(cost), cost) for cost in sample.costs}
    restart_points = list(seeds)
    seconds_before = sample.seconds
    size_limit = _SIZE_FACTOR * max(map(_size, seeds)) + _SIZE_ALLOWANCE
    state = seeds[0]
    fruitless_steps = 0  # in a row
    sample.states += seeds
    expanded_before = len(sample.expanded)
    most_steps = _MOST_STEPS
    for step in range(_MOST_STEPS):
        tick()
        if step == _LEAST_STEPS:
            most_steps = _affordable_steps(sample.expanded[expanded_before:], steps_from)
        is_out_of_time = step > _LEAST_STEPS and (step > most_steps or sample.seconds - seconds_before > _MOST_SECONDS)
        seems_exhausted = fruitless_steps > _LEAST_STEPS + len(visited) // 8
        if is_out_of_time or seems_exhausted:
            return
        try:
            began = thread_time()
            steps = list(islice(steps_from(state), MOST_SUCCESSORS))
            sample.seconds += thread_time() - began
            unvisited = [after for _, after, _ in steps if after not in visited]
        except (LimitReached, MemoryError):
            raise
        except Exception:
            state = random.choice(restart_points)
            fruitless_steps += 1
            continue
        sample.expanded.append(state)
        sample.successors += len(steps)
        sample.most_successors = max(sample.most_successors, len(steps))
        for _, _, cost in steps:
            if cost is not None and len(known_costs) < _MOST_COSTS and (type(cost), cost) not in known_costs:
                known_costs.add((type(cost), cost))
                sample.costs.append(cost)

        kept = _within_size(random.sample(unvisited, min(len(unvisited), _KEPT_PER_STEP)), size_limit, step)
        if kept:
            sample.states += kept
            restart_points += kept
            visited.add(kept[0])
            fruitless_steps = 0
        else:
            # A successor that equals a visited state may still have other types in it, such as True for 1.
            sample.states += [after for _, after, _ in steps[:1] if after in visited]
            fruitless_steps += 1
        is_restart_due = (step + 1) % _STEPS_PER_RESTART == 0
        state = kept[0] if kept and not is_restart_due else random.choice(restart_points)
