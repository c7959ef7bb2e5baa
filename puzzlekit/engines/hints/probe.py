"""Short searches in Python that test a hint. Their length is counted in steps, so a busy machine gets as far."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from time import thread_time
from typing import TypeVar

from puzzlekit.engines.job import Job
from puzzlekit.model.breadth_first import BreadthFirst
from puzzlekit.model.errors import LimitReached
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.soundness import same_state, vetted_predecessors
from puzzlekit.model.task import Task
from puzzlekit.model.text import shorten

Item = TypeVar("Item")

MOST_MOVES = 20_000  # of one state, which may have endless successors
_SECONDS_A_STEP = 25e-6
_STATE_WIDTH = 400  # characters, in a message


def shown(task: Task, state: State) -> str:
    """A state as one line of a message."""
    return shorten(" / ".join(task.puzzle.format_state(state).splitlines()), _STATE_WIDTH)


def nearest_first(seed: State, neighbours: Callable[[State], Iterable[State]]) -> Iterator[State]:
    return iter(BreadthFirst([seed], lambda state: enumerate(neighbours(state))))


class Probe:
    """A step is one state that the puzzle's code makes. Slow code is charged a step for so much CPU time instead."""

    def __init__(self, job: Job, hint: str, seconds_a_step: float = _SECONDS_A_STEP) -> None:
        self.job = job
        self.task = job.task
        self.steps = 0
        self._hint = hint
        self._seconds = 0.0
        self._seconds_a_step = seconds_a_step

    @property
    def has_failed(self) -> bool:
        return self._hint in self.job.failed_hints

    def reject(self, fault: str, advice: str = "") -> None:
        self.job.reject_hint(self._hint, f"{self.task.name}.{self._hint} {fault}", advice)

    def is_first_from(self, state: State) -> bool:
        """Whether no probe of this hint has yet been finished from the state, in any search of the job."""
        return (self._hint, state) not in self.job.probed

    def note_probed(self, state: State) -> None:
        self.job.probed.add((self._hint, state))

    def _spent(self) -> float:
        return max(self.steps, self._seconds / self._seconds_a_step)

    def within(self, steps: float, items: Iterable[Item]) -> Iterator[Item]:
        """The items, until so many further steps are spent or the hint has failed."""
        end = self._spent() + steps
        for item in items:
            if self.has_failed or self._spent() >= end:
                return
            yield item

    def run(self, work: Callable[[State], Item], state: State) -> Item | None:
        """None if the puzzle's code raises. A search might never come to this state, so the error is not the user's."""
        self.job.budget.tick()
        self.steps += 1
        began = thread_time()
        try:
            return work(state)
        except (LimitReached, MemoryError):
            raise
        except Exception:
            return None
        finally:
            self._seconds += thread_time() - began

    def successors(self, state: State) -> list[tuple[Move, State]]:
        """To be called inside `run`, like `predecessors`."""
        pairs = islice(self.task.puzzle.successors(state), MOST_MOVES)
        moves = [(move, self.task.hashable(after)) for move, after in pairs]
        self.steps += len(moves)
        return moves

    def predecessors(self, state: State) -> list[State]:
        states = list(islice(vetted_predecessors(self.task.puzzle, state), MOST_MOVES))
        self.steps += len(states)
        return states

    def leads_to(self, state: State, target: State) -> bool:
        return any(same_state(after, target) for _, after in self.run(self.successors, state) or ())
