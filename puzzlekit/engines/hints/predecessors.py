"""Checks that a puzzle's `predecessors` and `successors` are each other's inverse.

Only states are compared, as no search uses the moves that `predecessors` names.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from math import inf
from random import Random

from puzzlekit.engines.hints.probe import Probe, nearest_first, shown
from puzzlekit.engines.hints.refutation import ShortSearch
from puzzlekit.engines.job import Job
from puzzlekit.engines.method import Question
from puzzlekit.model.errors import PuzzleError
from puzzlekit.model.puzzle import State
from puzzlekit.model.soundness import same_state
from puzzlekit.model.task import Task

_END_STEPS = 2000  # around the start, and as many around the goal
SEARCHED_STEPS = 50_000  # among the states that each side of a search has met
_WALKS = 4  # from each side's frontier
_WALK_STEPS = 400


class InventedStep(PuzzleError):
    """A search came back with a path that is no solution, as `predecessors` gave a step that no move makes."""


def _invented(task: Task, before: State, state: State) -> str:
    return f"gives a step that successors does not: from {shown(task, before)} to {shown(task, state)}."


def confirm_steps(task: Task, states: Sequence[State]) -> None:
    for state, after in pairwise(states):
        if not any(same_state(outcome, after) for _, outcome in task.puzzle.successors(state)):
            raise InventedStep(f"{task.name}.predecessors {_invented(task, state, after)}")


class InverseProbe(Probe):
    def __init__(self, job: Job) -> None:
        super().__init__(job, "predecessors")
        self._chance = Random(0)
        self._lists: dict[tuple[State, bool], dict[State, None] | None] = {}

    def _listed(self, state: State, *, backward: bool) -> Collection[State] | None:
        """Its predecessors or its successors. None if the code raises, or gives too many to tell that one is absent."""
        if (state, backward) not in self._lists:
            states = self.run(self.predecessors if backward else self.successors, state)
            self._lists[state, backward] = None if states is None or self.was_cut_short else dict.fromkeys(states)
        return self._lists[state, backward]

    def _neighbours(self, *, backward: bool) -> Callable[[State], Collection[State]]:
        return lambda state: self._listed(state, backward=backward) or ()

    def _lacks(self, state: State, neighbour: State, *, backward: bool) -> bool:
        states = self._listed(state, backward=backward)
        return states is not None and neighbour not in states

    def check_step(self, state: State, after: State) -> None:
        """For a step that a move makes."""
        if self._lacks(after, state, backward=True):
            self.reject(f"leaves out the step from {shown(self.task, state)} to {shown(self.task, after)}.")

    def check(self, state: State, *, backward: bool) -> None:
        """Invented steps are sought only in states that lead to the goal, as no search asks about any others."""
        self.steps += 1
        for before in self._neighbours(backward=True)(state) if backward else ():
            if self._lacks(before, state, backward=False):
                self.reject(_invented(self.task, before, state))
        for after in self._neighbours(backward=False)(state):
            self.check_step(state, after)
            # A step into this state can be found only where it undoes a move out of it.
            if self._lacks(state, after, backward=True) and state in self._neighbours(backward=False)(after):
                self.check_step(after, state)

    def check_all(self, states: Iterable[State], *, backward: bool, steps: float = SEARCHED_STEPS) -> None:
        """`backward` says that they were met by the search from the goal."""
        for state in self.within(steps, states):
            self.check(state, backward=backward)

    def check_path(self, states: Iterable[State], steps: float = inf) -> None:
        for state, after in self.within(steps, pairwise(states)):
            self.check_step(state, after)

    def begin(self, start: State) -> None:
        """Before a search, check the states nearest to each end."""
        for end, backward in (start, False), (self.task.goal, True):
            if self.is_first_from(end):
                states = nearest_first(end, self._neighbours(backward=backward))
                self.check_all(states, backward=backward, steps=_END_STEPS)
                self.note_probed(end)

    def walk_from(self, frontier: Sequence[State], *, backward: bool, walks: int = _WALKS) -> None:
        """Random walks, into the states between the two sides."""
        for _ in range(walks):
            self.check_all(self._walk(self._chance.choice(frontier), backward), backward=backward, steps=_WALK_STEPS)

    def _walk(self, state: State, backward: bool) -> Iterator[State]:
        yield state
        while states := list(self._neighbours(backward=backward)(state)):
            yield (state := self._chance.choice(states))

    def conclude(self, question: Question, states: Sequence[State] | None) -> list[str]:
        """After a search, whose solution has these states. Returns what to add to its explanation."""
        if states:
            self.check_path(states, SEARCHED_STEPS)
        elif question.known == inf:
            self.check_path(ShortSearch(self.job, "predecessors", question.start).solution() or ())
        return (
            [] if self.has_failed else [f"The predecessors passed their checks, with {self.steps:,} steps of probes."]
        )
