"""A search on disk over a puzzle's rules."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import attrs

from puzzlekit.engines.budget import Budget
from puzzlekit.engines.compiled.dense.layout import Layout
from puzzlekit.engines.compiled.disk.blocks import BlockForm
from puzzlekit.engines.compiled.disk.forms import Form
from puzzlekit.engines.compiled.disk.models import Replica
from puzzlekit.engines.compiled.disk.outbox import Cost
from puzzlekit.engines.compiled.disk.states import StateForm
from puzzlekit.engines.compiled.search import Images, Outgrown, views_into
from puzzlekit.engines.compiled.storage import Form as Kind
from puzzlekit.engines.compiled.storage import Storage, with_images
from puzzlekit.engines.compiled.transitions import RuleTransitions
from puzzlekit.engines.method import Attempt
from puzzlekit.engines.structure.problem import Problem, problem_for
from puzzlekit.engines.structure.symmetry import Symmetry, mirror
from puzzlekit.model.errors import UsageError
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.model.rules import Code, Guard, RuleSet


@attrs.frozen
class _Setup:
    """All that decides the forms, and nothing that cannot be sent to a worker."""

    rules: RuleSet
    is_dense: bool
    groups: list[list[Symmetry]]  # for each side
    mirror: Symmetry | None
    watched: Sequence[Guard]
    test: Callable[[Code], bool] | None


class _Forms:
    """Raises Outgrown if the dense form cannot take the moves."""

    def __init__(self, setup: _Setup, budget: Budget, codes: bytes = b"") -> None:
        self.forms = [self._form(setup, side, budget) for side in range(len(setup.groups))]

    @staticmethod
    def _form(setup: _Setup, side: int, budget: Budget) -> Form:
        rules, group = setup.rules.reversed if side else setup.rules, setup.groups[side]
        assert rules
        meets = setup.mirror or len(setup.groups) == 2
        views = (
            [maps for _, maps in views_into(group, setup.groups[side - 1], setup.mirror, budget.tick)] if meets else []
        )
        watched = with_images(setup.watched, group)
        if setup.is_dense:
            return BlockForm(Layout(setup.rules), rules, watched, group, views, budget.tick)
        space = RuleTransitions(rules, watched, budget, group)
        least = Images(group, space.packing.term).least if group[1:] else space.pack
        return StateForm(space, least, list(map(space.packing.images, views)), setup.test)

    def codes(self) -> bytes:
        return b""

    def adopt(self, codes: bytes) -> bool:
        return True


def _is_goal(puzzle: Puzzle, decode: Callable[[Code], Any], code: Code) -> bool:
    return bool(puzzle.is_goal(decode(code)))


def _symmetry(saved: Any) -> Symmetry:
    return Symmetry(tuple(saved[0]), tuple(map(tuple, saved[1])))


def problem_of(attempt: Attempt) -> Problem:
    if attempt.question.kind == "route":
        return problem_for(attempt.job, attempt.question.start)
    rules = attempt.job.rules()
    return Problem(rules, rules.encode(attempt.question.start), attempt.budget.tick)


class RuleModel(_Forms):
    """A search that is `plain` uses no symmetry. A `saved` plan is followed, so that the runs keep their meaning."""

    def __init__(
        self, attempt: Attempt, problem: Problem, saved: dict[str, Any], *, meets: bool, plain: bool, keeps_layers: bool
    ) -> None:
        self._attempt, self._problem, self._meets = attempt, problem, meets
        self.rules: RuleSet | None = problem.rules
        self.is_reversible, is_route = problem.rules.reversible, attempt.question.kind == "route"
        self._storage = Storage(attempt, problem, "a path" if keeps_layers else "nothing", symmetric=not plain)
        self.watched = [] if meets else self._storage.watched if is_route else problem.rules.faults
        if saved:
            groups = [list(map(_symmetry, group)) for group in saved["groups"]]
            self._open(saved["form"] == "dense", groups, saved["mirror"] and _symmetry(saved["mirror"]))
            if any(saved[key] != self._plan[key] for key in ("rules", "weights")):
                raise UsageError("The folder's states are laid out in another way. Name a new or empty folder.")
            return
        if self._storage.suits_bitmaps_on_disk():
            with suppress(Outgrown):
                self._open_afresh(Kind("dense"))
                return
        self._open_afresh(Kind("sparse"))

    def _open_afresh(self, kind: Kind) -> None:
        problem, storage, swap = self._problem, self._storage, None
        groups = [storage.group(kind, [problem.start])]
        if self._meets and problem.goals:
            if len(problem.goals) == 1:
                swap = mirror(problem.rules, problem.start, problem.goals[0], self._attempt.budget.tick)
            if not swap or not storage.takes(kind, swap):
                swap, groups = None, [*groups, storage.group(kind, problem.goals)]
        self._open(kind.name == "dense", groups, swap)

    def _open(self, is_dense: bool, groups: list[list[Symmetry]], swap: Symmetry | None) -> None:
        problem, rules, attempt = self._problem, self._problem.rules, self._attempt
        needs_python = attempt.question.kind == "route" and rules.goals is None
        test = partial(_is_goal, attempt.task.puzzle, rules.decode) if needs_python else None
        self._setup = _Setup(rules, is_dense, groups, swap, self.watched, test)
        super().__init__(self._setup, attempt.budget)
        self.groups: Sequence[Sequence[Symmetry]] = groups
        self.seeds: Sequence[Sequence[Code]] = [[problem.start]]
        if len(groups) == 2:
            self.seeds = [[problem.start], problem.goals or []]
        self.mirror = swap
        self._plan: dict[str, Any] = {"form": "dense" if is_dense else "sparse", "groups": groups, "mirror": swap}
        self._plan |= {"rules": rules.fingerprint, "weights": Layout(rules).weights if is_dense else None}
        attempt.explanation += problem.explanation
        attempt.explanation.append(f"Its layers on disk hold {'bitmaps' if is_dense else 'packed states'}.")
        if len(groups[0]) > 1:
            attempt.explanation.append(f"{len(groups[0])} symmetries keep the rules and the start.")
        if swap:
            attempt.explanation.append(
                "A symmetry swaps start and goal, so one search to half the depth serves as both."
            )

    def needs_projecting(self, side: int) -> bool:
        return self.mirror is not None or set(self.groups[0]) != set(self.groups[-1])

    def plan(self) -> dict[str, Any]:
        return self._plan

    def recipe(self) -> Callable[[Budget, bytes], Replica]:
        rules = self._setup.rules
        bare = RuleSet(rules.sizes, rules.rules, (), (), tuple, tuple)
        return partial(_Forms, attrs.evolve(self._setup, rules=bare))

    def bound(self, cost: Cost) -> float:
        return int(cost)
