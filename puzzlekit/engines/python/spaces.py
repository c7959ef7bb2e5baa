"""The graphs that a search in Python can walk: the puzzle's own states, or the codes of its rules."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from puzzlekit.engines.method import Attempt
from puzzlekit.model.breadth_first import RESIZE_BYTES
from puzzlekit.model.errors import EngineDeclined
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.rules import holds
from puzzlekit.model.soundness import GLANCE_SECONDS, mutation_error, vetted_successors


class Space:
    """The puzzle's own objects. Expanding one counts it, looks at the budget, and watches for mistakes in the class."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt, self._puzzle, self._budget = attempt, attempt.task.puzzle, attempt.budget
        self.start = self._expanding = attempt.question.start
        self.is_goal: Callable[[Any], bool] = attempt.task.is_goal
        self.decode: Callable[[Any], State] = lambda state: state
        self._vet_at = 64

    def _count(self) -> int:
        statistics = self._attempt.statistics
        statistics.expanded += 1
        self._budget.tick(self._budget.states * RESIZE_BYTES)
        return statistics.expanded

    def successors(self, state: Any) -> Iterator[tuple[Move, Any]]:
        self._expanding, before = state, hash(state)
        if (expanded := self._count()) > self._vet_at:  # a spot check, ever more rarely
            self._vet_at = expanded + expanded // 8
            vetted_successors(self._puzzle, state, GLANCE_SECONDS)
        yield from self._puzzle.successors(state)
        if hash(state) != before:
            raise mutation_error(self._puzzle)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Around a search: names the mistake behind an error, such as a state that cannot be hashed."""
        try:
            yield
        except (TypeError, ValueError):
            vetted_successors(self._puzzle, self._expanding)
            raise


class CodeSpace(Space):
    """Rules try only the moves that are legal, where `apply` is called for all."""

    def __init__(self, attempt: Attempt) -> None:
        super().__init__(attempt)
        self._rules = rules = attempt.job.rules()
        if rules.faults or (goals := rules.goals) is None:
            raise EngineDeclined("its code raises in some states, or is_goal does not trace")
        self.start, self.decode = rules.encode(self.start), rules.decode
        self.is_goal = lambda code: any(holds(goal, code) for goal in goals)

    def successors(self, state: Any) -> Iterator[tuple[Move, Any]]:
        self._count()
        return enumerate(self._rules.successors(state))
