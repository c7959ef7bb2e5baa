"""The base of all probes, which are short searches in Python that test a hint.

A probe's effort is measured in steps and CPU time, never on the wall clock, so it gets as far on a busy machine.
"""

from collections.abc import Callable, Iterable, Iterator
from heapq import heappop, heappush
from itertools import count
from time import thread_time
from typing import TypeVar

from puzzlekit.model.puzzle import State
from puzzlekit.model.task import Task
from puzzlekit.model.validation import same_state, vetted_predecessors
from puzzlekit.search.job import Job
from puzzlekit.support.breadth_first import BreadthFirst
from puzzlekit.support.errors import LimitReached
from puzzlekit.support.text import shorten

Item = TypeVar("Item")

# A state may have endless successors, so its moves are cut off by their number and by CPU time.
_MOST_MOVES = 20_000
_SECONDS_PER_STATE = 0.1
_MOVES_PER_CLOCK_READING = 8
_SECONDS_PER_STEP = 25e-6
_STATE_WIDTH = 400  # characters, in a message


def state_in_message(task: Task, state: State) -> str:
    """Format a state as one line, for a message."""
    return shorten(" / ".join(task.puzzle.format_state(state).splitlines()), _STATE_WIDTH)


def nearest_first(seed: State, neighbours: Callable[[State], Iterable[State]]) -> Iterator[State]:
    """Yield states in breadth-first order, beginning with the seed."""
    return iter(BreadthFirst([seed], lambda state: enumerate(neighbours(state))))


def greedy_search(
    seed: State, successors: Callable[[State], Iterable[State]], estimate: Callable[[State], float]
) -> Iterator[tuple[State, bool]]:
    """Run a greedy best-first search lazily, so that the caller can stop it at any point.

    Yields `(state, False)` when a state is first generated, and `(state, True)` just before it is expanded.
    """
    tie_breaker = count()
    seen = {seed}
    frontier: list[tuple[float, int, State]] = [(0, next(tie_breaker), seed)]
    while frontier:
        state = heappop(frontier)[-1]
        yield state, True
        for successor in successors(state):
            if successor not in seen:
                seen.add(successor)
                heappush(frontier, (estimate(successor), next(tie_breaker), successor))
                yield successor, False


class HintProbe:
    """Runs a puzzle's own code to test one hint, and keeps count of the effort.

    A *step* is one call of that code, or one state that the code produces. Slow code is charged by its CPU time
    instead, at one step for each `seconds_per_step`.
    """

    def __init__(self, job: Job, hint: str, seconds_per_step: float = _SECONDS_PER_STEP) -> None:
        self.job = job
        self.task = job.task
        self.steps = 0
        self.was_cut_short = False  # whether the last `run` left out some of a state's moves
        self._hint = hint
        self._run_began = 0.0
        self._seconds = 0.0
        self._seconds_per_step = seconds_per_step

    @property
    def has_failed(self) -> bool:
        """Whether the hint has failed a check, in this probe or anywhere else in the job."""
        return self._hint in self.job.failed_hints

    def reject(self, fault: str, advice: str = "") -> None:
        """Record that the hint is wrong. `fault` completes a sentence that begins with the hint's name."""
        self.job.reject_hint(self._hint, f"{self.task.name}.{self._hint} {fault}", advice)

    def was_probed(self, state: State) -> bool:
        """Whether any search of the job has already finished probing this hint from the state."""
        return (self._hint, state) in self.job.probed

    def note_probed(self, state: State) -> None:
        self.job.probed.add((self._hint, state))

    def _steps_spent(self) -> float:
        return max(self.steps, self._seconds / self._seconds_per_step)

    def within(self, steps: float, items: Iterable[Item]) -> Iterator[Item]:
        """Yield the items until the probe has spent `steps` more steps, or the hint has failed."""
        end = self._steps_spent() + steps
        for item in items:
            if self.has_failed or self._steps_spent() >= end:
                return
            yield item

    def run(self, work: Callable[[State], Item], state: State) -> Item | None:
        """Return `work(state)`, or None if the puzzle's code raises.

        The error is not reported, because a real search might never reach this state.
        """
        self.job.budget.tick()
        self.steps += 1
        self.was_cut_short = False
        self._run_began = thread_time()
        try:
            return work(state)
        except (LimitReached, MemoryError):
            raise
        except Exception:
            return None
        finally:
            self._seconds += thread_time() - self._run_began

    def limited(self, neighbours: Iterable[Item]) -> Iterator[Item]:
        """Yield one state's neighbours, and set `was_cut_short` if there are too many or they take too long."""
        for number, neighbour in enumerate(neighbours, 1):
            self.steps += 1
            yield neighbour
            is_late = number % _MOVES_PER_CLOCK_READING == 0 and thread_time() > self._run_began + _SECONDS_PER_STATE
            if number >= _MOST_MOVES or is_late:
                self.was_cut_short = True
                return

    # The next two methods must be called through `run`, which starts their clock and catches their errors.

    def successors(self, state: State) -> list[State]:
        return [self.task.hashable(after) for _, after in self.limited(self.task.successors(state))]

    def predecessors(self, state: State) -> list[State]:
        return list(self.limited(vetted_predecessors(self.task.puzzle, state)))

    def leads_to(self, state: State, target: State) -> bool:
        """Whether a single move is found from the state to the target."""
        return any(same_state(after, target) for after in self.run(self.successors, state) or ())
