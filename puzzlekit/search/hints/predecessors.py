"""Checks that a puzzle's `predecessors` is the inverse of its `successors`.

It can be wrong in two ways. It may *leave out* a step that a move makes, so that a backward search misses a solution.
Or it may *invent* a step that no move makes, so that the search returns a path which is no solution. Only states are
compared, because no search uses the moves that `predecessors` names.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from math import inf
from random import Random

from puzzlekit.model.puzzle import State
from puzzlekit.model.task import Task
from puzzlekit.model.validation import same_state
from puzzlekit.search.hints.probe import HintProbe, nearest_first, state_in_message
from puzzlekit.search.hints.refutation import ShortSearch
from puzzlekit.search.job import Job
from puzzlekit.search.method import Question
from puzzlekit.support.errors import PuzzleError

# Limits on effort, in the steps that `HintProbe` counts: calls of the puzzle's code, and states that they produce.
_END_STEPS = 2000  # around the start, and as many around the goal
SEARCHED_STEPS = 50_000  # for the states that one side of a bidirectional search has reached
_WALKS = 4  # from each side's frontier
_WALK_STEPS = 400


class InventedStep(PuzzleError):
    """A search returned a path that is no solution, because `predecessors` gave a step that no move makes."""


def _invented(task: Task, before: State, state: State) -> str:
    return f"gives a step that successors does not: {_step_in_message(task, before, state)}."


def _step_in_message(task: Task, before: State, after: State) -> str:
    return f"from {state_in_message(task, before)} to {state_in_message(task, after)}"


def confirm_steps(task: Task, states: Sequence[State]) -> None:
    """Raise InventedStep unless a move leads from each of these states to the next."""
    for state, after in pairwise(states):
        if not any(same_state(outcome, after) for _, outcome in task.successors(state)):
            raise InventedStep(f"{task.name}.predecessors {_invented(task, state, after)}")


class InverseProbe(HintProbe):
    """The checks for one search from both ends. Call `begin` before the search and `conclude` after it.

    A failed check does not raise. It marks the hint as wrong for the whole job, which sets `has_failed`.
    In the public methods, `backward` says that the states were reached from the goal, and not from the start.
    """

    def __init__(self, job: Job) -> None:
        super().__init__(job, "predecessors")
        self._random = Random(0)
        self._lists: dict[tuple[State, bool], dict[State, None] | None] = {}  # the results of `_listed`

    def _listed(self, state: State, *, backward: bool) -> Collection[State] | None:
        """Return all the state's predecessors, or all its successors. None if the code raises or gives too many."""
        if (state, backward) not in self._lists:
            states = self.run(self.predecessors if backward else self.successors, state)
            self._lists[state, backward] = None if states is None or self.was_cut_short else dict.fromkeys(states)
        return self._lists[state, backward]

    def _neighbours(self, state: State, *, backward: bool) -> Collection[State]:
        return self._listed(state, backward=backward) or ()

    def _lacks(self, state: State, neighbour: State, *, backward: bool) -> bool:
        """Whether `neighbour` is certainly not among the state's predecessors, or its successors."""
        states = self._listed(state, backward=backward)
        return states is not None and neighbour not in states

    def check_step(self, state: State, after: State) -> None:
        """Given that a move leads from `state` to `after`, check that `predecessors` lists that step."""
        if self._lacks(after, state, backward=True):
            self.reject(f"leaves out the step {_step_in_message(self.task, state, after)}.")

    def check(self, state: State, *, backward: bool) -> None:
        """Check the steps into and out of one state."""
        self.steps += 1
        # Searches call `predecessors` only on states reached from the goal, so invented steps matter only there.
        if backward:
            for before in self._neighbours(state, backward=True):
                if self._lacks(before, state, backward=False):
                    self.reject(_invented(self.task, before, state))
        for after in self._neighbours(state, backward=False):
            self.check_step(state, after)
            # If a move also leads back from `after`, `predecessors` must list that step too.
            if self._lacks(state, after, backward=True) and state in self._neighbours(after, backward=False):
                self.check_step(after, state)

    def check_all(self, states: Iterable[State], *, backward: bool, steps: float = SEARCHED_STEPS) -> None:
        for state in self.within(steps, states):
            self.check(state, backward=backward)

    def check_path(self, states: Iterable[State], steps: float = inf) -> None:
        """Check that `predecessors` lists each step of a legal path."""
        for state, after in self.within(steps, pairwise(states)):
            self.check_step(state, after)

    def begin(self, start: State) -> None:
        """Before a search, check the states nearest to each end."""
        for end, backward in (start, False), (self.task.goal, True):
            if not self.was_probed(end):
                states = nearest_first(end, partial(self._neighbours, backward=backward))
                self.check_all(states, backward=backward, steps=_END_STEPS)
                self.note_probed(end)

    def walk_from(self, frontier: Sequence[State], *, backward: bool, walks: int = _WALKS) -> None:
        """Check the states along random walks from a frontier, which lead into the gap between the two sides."""
        for _ in range(walks):
            self.check_all(self._walk(self._random.choice(frontier), backward), backward=backward, steps=_WALK_STEPS)

    def _walk(self, state: State, backward: bool) -> Iterator[State]:
        yield state
        while states := list(self._neighbours(state, backward=backward)):
            state = self._random.choice(states)
            yield state

    def conclude(self, question: Question, states: Sequence[State] | None) -> list[str]:
        """Check the states along the search's solution, or look for a solution if the search found none.

        Returns the sentences to add to the search's explanation.
        """
        if states:
            self.check_path(states, SEARCHED_STEPS)
        elif question.known == inf:
            self.check_path(ShortSearch(self.job, "predecessors", question.start).solution() or ())
        if self.has_failed:
            return []
        return [f"The predecessors passed their checks, with {self.steps:,} steps of probes."]
