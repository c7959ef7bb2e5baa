"""Verdicts on all the answers to one instance, from one search."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import attrs

from puzzlekit.analysis.options import Options
from puzzlekit.analysis.session import Session
from puzzlekit.analysis.verify import SECONDS_FOR_CONTEXT, Judge
from puzzlekit.engines.answers import Table
from puzzlekit.model.errors import EngineDeclined, InternalError, LimitReached, PuzzlekitError
from puzzlekit.model.puzzle import State
from puzzlekit.model.rules import RuleSet
from puzzlekit.puzzles import registry


class Grader:
    """Grades instance after instance. Those that differ only in their start share one table of distances."""

    def __init__(self, reading: str | Iterable[str] | None, options: Options) -> None:
        self._reading, self._options = reading, options
        self._shared: tuple[RuleSet, Table | None] | None = None

    def all(self, groups: list[tuple[str, str, list[Any]]]) -> list[dict[str, Any]]:
        return [outcome for group in groups for outcome in self._instance(*group)]

    def _instance(self, name: str, settings: str, answers: list[Any]) -> list[dict[str, Any]]:
        try:
            puzzle = registry.build(registry.find(name), json.loads(settings))
            judge = _TabledJudge(Session(puzzle, **self._options), self._reading)
        except (PuzzlekitError, TypeError, ValueError, AttributeError, RecursionError) as error:
            problem = str(error) if isinstance(error, PuzzlekitError) else f"{name} cannot take these params: {error}."
            return [{"error": problem}] * len(answers)
        if not judge.session.why_unsolvable():
            self._equip(judge, len(answers))
        about = {"puzzle": name, "size": getattr(puzzle, "size", None) or getattr(puzzle, "n", None)}
        return [about | self._outcome(judge, answer) for answer in answers]

    def _equip(self, judge: "_TabledJudge", rows: int) -> None:
        session = judge.session
        with suppress(LimitReached, EngineDeclined), session.limited():
            rules = session.job.rules() if self._shared and self._shared[0].goals else None
            if self._shared and rules and rules.fingerprint == self._shared[0].fingerprint:
                theirs, table = self._shared
                judge.look_up = table and (lambda state: table.distance(theirs.decode(rules.encode(state))))
                return
        table = None
        with suppress(LimitReached, EngineDeclined):
            with session.budget.at_most(SECONDS_FOR_CONTEXT + rows / 10), session.limited():
                table = session.table()
            judge.look_up = table.distance
        self._shared = None
        if table is None or table.reachable is None:  # a listed table has only its own start's states
            with suppress(LimitReached, EngineDeclined), session.limited():
                self._shared = session.job.rules(), table

    @staticmethod
    def _outcome(judge: Judge, answer: Any) -> dict[str, Any]:
        try:
            with judge.budget.renewed():
                return attrs.asdict(judge.judge(answer), recurse=False)
        except PuzzlekitError as error:
            return {"error": str(error)}


class _TabledJudge(Judge):
    """Reads distances from a table where there is one, and otherwise searches once for each state."""

    look_up: Any = None

    def __init__(self, session: Session, reading: str | Iterable[str] | None) -> None:
        super().__init__(session, reading)
        self._known: dict[State, float | None] = {}
        self._given_up: dict[State, tuple[float, LimitReached]] = {}
        self._confirmed = False

    def distance(self, state: State, at_most: float | None = None) -> float | None:
        if self.look_up:
            return self.look_up(state)  # type: ignore[no-any-return]
        if state not in self._known:
            allowed = self.budget.seconds_left
            if state in self._given_up and allowed < 2 * self._given_up[state][0]:
                raise self._given_up[state][1]
            try:
                self._known[state] = super().distance(state, at_most)
            except LimitReached as stop:
                self._given_up[state] = allowed, stop
                raise
        return self._known[state]

    def confirm(self, minimum: float) -> None:
        if not self._confirmed and (not self.look_up or self.task.has_costs):
            super().confirm(minimum)
        elif not self._confirmed:  # the table is led down to a goal by the puzzle's own moves
            state = self.task.start
            for left in reversed(range(int(minimum))):
                state = next((s for _, s in self.puzzle.successors(state) if self.look_up(s) == left), state)
            if not self.task.is_goal(state):
                raise InternalError("The table of distances leads to no goal.")
        self._confirmed = True
