"""Short searches in Python that test a hint. They count steps and CPU time, so a busy machine gets as far."""

from collections.abc import Callable, Iterable, Iterator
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

_MOST_MOVES = 20_000  # of one state, which may have endless successors
_SECONDS_A_STATE = 0.1  # of CPU time, after which the rest of its moves are left out
_SECONDS_A_STEP = 25e-6
_STATE_WIDTH = 400  # characters, in a message


def shown(task: Task, state: State) -> str:
    """A state as one line of a message."""
    return shorten(" / ".join(task.puzzle.format_state(state).splitlines()), _STATE_WIDTH)


def nearest_first(seed: State, neighbours: Callable[[State], Iterable[State]]) -> Iterator[State]:
    return iter(BreadthFirst([seed], lambda state: enumerate(neighbours(state))))


class Probe:
    """A step is one state that the puzzle's code makes. For slow code, each `seconds_a_step` of CPU time is one."""

    def __init__(self, job: Job, hint: str, seconds_a_step: float = _SECONDS_A_STEP) -> None:
        self.job = job
        self.task = job.task
        self.steps = 0
        self.was_cut_short = False  # whether the last `run` left out some moves
        self._hint = hint
        self._began = 0.0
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
        self.was_cut_short = False
        self._began = thread_time()
        try:
            return work(state)
        except (LimitReached, MemoryError):
            raise
        except Exception:
            return None
        finally:
            self._seconds += thread_time() - self._began

    def _first(self, items: Iterable[Item]) -> Iterator[Item]:
        """As many as one state's share of the steps allows."""
        for number, item in enumerate(items, 1):
            self.steps += 1
            yield item
            if number >= _MOST_MOVES or (not number % 8 and thread_time() > self._began + _SECONDS_A_STATE):
                self.was_cut_short = True
                return

    def moves(self, state: State) -> Iterator[tuple[Move, State]]:
        """To be used inside `run`, like `successors` and `predecessors`."""
        return ((move, self.task.hashable(after)) for move, after in self._first(self.task.puzzle.successors(state)))

    def successors(self, state: State) -> list[State]:
        return [after for _, after in self.moves(state)]

    def predecessors(self, state: State) -> list[State]:
        return list(self._first(vetted_predecessors(self.task.puzzle, state)))

    def leads_to(self, state: State, target: State) -> bool:
        return any(same_state(after, target) for after in self.run(self.successors, state) or ())
