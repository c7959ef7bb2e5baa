"""A solver as mutually recursive procedures of one argument, the level. At level 0 they do nothing."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import attrs


class Call(NamedTuple):
    procedure: int
    drop: int  # how many levels lower


class Play(NamedTuple):
    move: Any
    drop: int


Body = tuple[Call | Play, ...]


@attrs.define
class Procedure:
    usual: Body = ()
    cases: dict[int, Body] = attrs.field(factory=dict)  # at the lowest levels

    def at(self, level: int) -> Body:
        return self.cases.get(level, self.usual) if level > 0 else ()

    @property
    def bodies(self) -> list[tuple[int | None, Body]]:
        """Each with its level; None for the usual one, which comes last."""
        return [*sorted(self.cases.items()), (None, self.usual)]


@attrs.define
class Program:
    """A size's solution is a body at its level, or None if it has none."""

    procedures: dict[int, Procedure]
    usual: list[Body | None]  # by the level's remainder
    cases: dict[int, Body | None]
    offset: int  # the level of size 0

    def solution(self, level: int) -> Body | None:
        return self.cases.get(level, self.usual[level % len(self.usual)])

    def plays(self, level: int) -> Iterator[tuple[Any, int]]:
        """Each move with its level. The stack is a list, so there is no limit on its depth."""
        stack = [(iter(self.solution(level) or ()), level)]
        while stack:
            steps, level = stack[-1]
            for step in steps:
                if isinstance(step, Play):
                    yield step.move, level - step.drop
                elif body := self.procedures[step.procedure].at(level - step.drop):
                    stack.append((iter(body), level - step.drop))
                    break
            else:
                stack.pop()

    def length(self, level: int) -> int:
        deepest = max(
            (step.drop for one in self.procedures.values() for _, body in one.bodies for step in body), default=1
        )
        lengths: dict[int, dict[int, int]] = {}

        def total(body: Body, level: int) -> int:
            calls = (step for step in body if isinstance(step, Call) and level > step.drop)
            return sum(isinstance(step, Play) for step in body) + sum(lengths[level - drop][one] for one, drop in calls)

        for at in range(1, level + 1):
            lengths[at] = {number: total(procedure.at(at), at) for number, procedure in self.procedures.items()}
            lengths.pop(at - deepest - 1, None)
        return total(self.solution(level) or (), level)


class NoProgram(Exception):
    """Why the paths make none."""
