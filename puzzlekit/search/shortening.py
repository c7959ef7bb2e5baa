"""Shortens the job's solution again and again, by exact searches in ever larger neighbourhoods of its states."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from puzzlekit.model.puzzle import State
from puzzlekit.search.method import Attempt

# Takes a solution's states, and how many more states it may visit. Returns the states of a solution that is no worse,
# and whether it has visited every state that there is.
Shorten: TypeAlias = Callable[[Sequence[State], int], tuple[list[State], bool]]

_GROWTH = 4


def keep_shortening(attempt: Attempt, shorten: Shorten, least_size: int) -> None:
    """The job must have a solution, which `Anytime` waits for.

    The neighbourhood grows when it has given nothing shorter, and is small again for another search's solution.
    """
    job = attempt.job
    size = least_size
    while True:
        states = job.states_of_solution
        shorter, is_whole_space = shorten(states, size)
        was_overtaken = job.states_of_solution is not states
        attempt.offer(shorter)
        if is_whole_space:
            return
        if was_overtaken:
            size = least_size
        elif job.states_of_solution is states:
            size *= _GROWTH
