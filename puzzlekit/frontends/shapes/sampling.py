"""Samples a puzzle's states by random walks, which are the same in every process."""

from collections.abc import Callable, Iterable
from itertools import islice
from random import Random
from typing import NamedTuple, TypeVar

from puzzlekit.frontends.shapes.domains import order_key
from puzzlekit.frontends.traits import holds_set
from puzzlekit.model.puzzle import State
from puzzlekit.model.task import Step, Task
from puzzlekit.support.errors import Untraceable, wrong_guess_suppressed

Item = TypeVar("Item")

MOST_SUCCESSORS = 2000  # of one state
_STEPS = 120
_SUCCESSORS_IN_ALL = 1500


class Sample(NamedTuple):
    """`states` begins with the start. `moves` has pairs of a state and a successor."""

    states: list[State]
    moves: list[tuple[State, State]]


def successors_of(task: Task, state: State) -> list[State]:
    return [after for _, after in _within_limit(task.successors(state))]


def steps_of(task: Task, state: State) -> list[Step]:
    return _within_limit(task.steps(state))


def _within_limit(items: Iterable[Item]) -> list[Item]:
    found = list(islice(items, MOST_SUCCESSORS + 1))
    if len(found) > MOST_SUCCESSORS:
        raise Untraceable(f"a state has over {MOST_SUCCESSORS:,} successors")
    return found


def sample(task: Task, tick: Callable[[], None]) -> Sample:
    random = Random(0)  # of its methods, only `random` gives the same numbers in every version of Python
    key = order_key if holds_set(task.start) else repr
    state = task.start
    states = {state: None}
    moves = []
    seen = 0
    for _ in range(_STEPS):
        tick()
        successors = []
        with wrong_guess_suppressed():  # a search reports the error, if it gets this far
            successors = sorted(successors_of(task, state), key=key)
        seen += len(successors)
        choices = [after for after in successors if after not in states] or successors
        if not choices:
            state = task.start
            continue
        after = choices[int(random.random() * len(choices))]
        states[after] = None
        moves.append((state, after))
        state = after
        if seen > _SUCCESSORS_IN_ALL:
            break
    return Sample(list(states), moves)
