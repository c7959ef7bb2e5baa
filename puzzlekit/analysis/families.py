"""A puzzle at every size n, and its rules at the sizes where a theorem is matched against it."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeAlias

import attrs

from puzzlekit.engines.budget import Budget
from puzzlekit.engines.induction.patterns import Size
from puzzlekit.engines.job import Job
from puzzlekit.model.errors import EngineDeclined, UsageError
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.model.soundness import task_for, vet

Family: TypeAlias = Callable[..., Puzzle] | Puzzle

LEARNED_UP_TO = 16
LARGER = (33, 64)


class Sizes:
    def __init__(self, family: Any, budget: Budget) -> None:
        if isinstance(family, Puzzle):
            if "n" not in [field.name for field in getattr(family, "__attrs_attrs__", ())]:
                raise UsageError(f"{type(family).__name__} has no field n. Give a function from n to a puzzle.")
            self.puzzle: Callable[[int], Puzzle] = lambda n: attrs.evolve(family, n=n)  # type: ignore[misc]
        elif callable(family):
            self.puzzle = (lambda n: family(n=n)) if isinstance(family, type) else family
        else:
            raise UsageError("Give a puzzle's class, or a function from n to a puzzle.")
        self._budget, self._traced = budget, dict[int, Size]()

    @cached_property
    def smallest(self) -> int:
        """1, unless the family refuses its first few sizes."""
        for n in 1, 2, 3:
            try:
                self.puzzle(n)
            except ValueError:
                continue
            self.puzzle(n + 1)
            return n
        self.puzzle(4)
        return 4

    @property
    def matched(self) -> tuple[int, ...]:
        return (*range(self.smallest, LEARNED_UP_TO + 1), *LARGER)

    def __getitem__(self, n: int) -> Size:
        if n not in self._traced:
            job = Job(task_for(self.puzzle(n)), self._budget)
            vet(job.task)
            try:
                rules = job.rules()
                if rules.goals is None or rules.faults:
                    raise EngineDeclined(
                        "its code raises in some states" if rules.faults else "its is_goal does not trace"
                    )
            except EngineDeclined as obstacle:
                raise EngineDeclined(f"No pattern can be read from {job.task.name}: {obstacle}.") from None
            self._traced[n] = rules, rules.encode(job.task.start)
        return self._traced[n]
