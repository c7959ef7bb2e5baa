"""A solver, as mutually recursive procedures whose only argument is the *level*: how many sizes of piece take part.

A procedure has a *usual* body, and may have *cases*: other bodies for particular low levels, like the base cases of a
recursion. At level 0 and below, every procedure does nothing.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import attrs


class NoProgram(Exception):
    """The shortest paths cannot be written as a program. The message is a clause that says why."""


class CallStep(NamedTuple):
    procedure: int
    drop: int  # the procedure is called this many levels below the body's own level


class MoveStep(NamedTuple):
    move: Any  # a `ChangePattern` at first, which `with_templates` replaces by a `MoveTemplate`
    drop: int  # the move belongs to the level this far below the body's own


Step: TypeAlias = CallStep | MoveStep
Body: TypeAlias = tuple[Step, ...]


@attrs.define
class Procedure:
    usual: Body = ()
    cases: dict[int, Body] = attrs.field(factory=dict)  # by level

    def body_at(self, level: int) -> Body:
        return self.cases.get(level, self.usual) if level > 0 else ()

    @property
    def bodies(self) -> list[tuple[int | None, Body]]:
        """The cases with their levels, and last the usual body with None."""
        return [*sorted(self.cases.items()), (None, self.usual)]


@attrs.define
class SolverProgram:
    """The procedures, and the outermost body that solves the whole puzzle. That body is None at an unsolvable level."""

    procedures: dict[int, Procedure]
    usual: list[Body | None]  # the outermost body, by the level modulo this list's length
    cases: dict[int, Body | None]  # the outermost body at particular low levels
    offset: int  # the puzzle of size n has level n + offset

    def solution(self, level: int) -> Body | None:
        """Return the outermost body for the puzzle of this level."""
        return self.cases.get(level, self.usual[level % len(self.usual)])

    def moves(self, level: int) -> Iterator[tuple[Any, int]]:
        """Run the program, and yield each move with its level. The call stack is a list, so it may be of any depth."""
        stack = [(iter(self.solution(level) or ()), level)]
        while stack:
            steps, level = stack[-1]
            for step in steps:
                if isinstance(step, MoveStep):
                    yield step.move, level - step.drop
                elif body := self.procedures[step.procedure].body_at(level - step.drop):
                    stack.append((iter(body), level - step.drop))
                    break
            else:
                stack.pop()

    def length(self, level: int) -> int:
        """Count the moves of the solution by dynamic programming over the levels, without playing them."""
        bodies = [body for procedure in self.procedures.values() for _, body in procedure.bodies]
        bodies.append(self.solution(level) or ())
        deepest_drop = max((step.drop for body in bodies for step in body), default=1)
        lengths: dict[int, dict[int, int]] = {}  # by level and procedure

        def length_of(body: Body, level: int) -> int:
            total = 0
            for step in body:
                if isinstance(step, MoveStep):
                    total += 1
                elif level > step.drop:
                    total += lengths[level - step.drop][step.procedure]
            return total

        for lower in range(1, level + 1):
            lengths[lower] = {
                number: length_of(procedure.body_at(lower), lower) for number, procedure in self.procedures.items()
            }
            lengths.pop(lower - deepest_drop - 1, None)  # no procedure calls that far down, and lengths may be huge
        return length_of(self.solution(level) or (), level)
