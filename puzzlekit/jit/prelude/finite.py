"""What is compiled in place of `FinitePuzzle.successors`, for a finite puzzle that cannot be traced into rules."""

from collections.abc import Iterator
from typing import Any

from puzzlekit.jit.lowering import primitives as p
from puzzlekit.jit.prelude.models import stands_for
from puzzlekit.model.finite import FinitePuzzle
from puzzlekit.model.finite_task import FiniteTask


@stands_for(FinitePuzzle.successors)
def successors(self: FinitePuzzle, state: Any) -> Iterator[Any]:
    task = FiniteTask.of(self)
    for move in task.moves:
        changes = self.apply(state, move)
        if changes is not None:
            p.require(isinstance(changes, dict), "returns something other than a dict or None from `apply`")
            after = p.changed_at_once(state, changes, task.domains)  # None unless the keys are compile-time constants
            yield move, _changed(state, changes, task.domains) if after is None else after


def _changed(state: Any, changes: Any, domains: Any) -> Any:
    after = list(state)
    for position, value in changes.items():
        # A negative index would wrap around. One that is too large fails on the next line.
        p.require(position >= 0, "changes a variable that does not exist")
        after[position] = p.in_domain(domains, position, value)
    return tuple(after)
