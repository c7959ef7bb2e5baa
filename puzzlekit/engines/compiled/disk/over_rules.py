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
from puzzlekit.engines.compiled.runtime import kernel_cache
from puzzlekit.engines.compiled.search import Images, Outgrown, views_into
from puzzlekit.engines.compiled.spaces.rule_stores import RuleStores, StoreForm, with_images
from puzzlekit.engines.compiled.spaces.rules import RuleSpace
from puzzlekit.engines.compiled.transitions import RuleTransitions
from puzzlekit.engines.structure.symmetry import Symmetry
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


class RuleModel(_Forms):
    """`stores` chooses the form and the symmetries. If there is a `saved` plan, that decides them instead."""

    def __init__(self, space: RuleSpace, stores: RuleStores, saved: dict[str, Any], *, from_both_ends: bool) -> None:
        self._attempt = space.attempt
        self._problem = problem = space.problem
        self._stores = stores
        self._from_both_ends = from_both_ends
        self.rules: RuleSet | None = problem.rules
        self.is_reversible = problem.rules.reversible
        if from_both_ends:
            self._watched: Sequence[Guard] = []
        elif space.attempt.question.kind == "route":
            self._watched = problem.goals_and_faults
        else:
            self._watched = problem.rules.faults
        kernel_cache.load(space.attempt.budget, "disk")
        if saved:
            groups = [list(map(_symmetry, group)) for group in saved["groups"]]
            self._open(saved["form"] == "dense", groups, _symmetry(saved["mirror"]) if saved["mirror"] else None)
            if any(saved[key] != self._plan[key] for key in ("rules", "weights")):
                raise UsageError("The folder's states are laid out in another way. Name a new or empty folder.")
            return
        if stores.suits_bitmaps_on_disk():
            with suppress(Outgrown):
                self._open_afresh(StoreForm("dense"))
                return
        self._open_afresh(StoreForm("sparse"))

    def _open_afresh(self, form: StoreForm) -> None:
        stores, problem = self._stores, self._problem
        stores.form = form
        groups = [stores.group([problem.start])]
        mirror = stores.mirror() if self._from_both_ends else None
        if self._from_both_ends and not mirror:
            groups.append(stores.group(problem.goals or []))
        self._open(form.name == "dense", groups, mirror)

    def _open(self, is_dense: bool, groups: list[list[Symmetry]], swap: Symmetry | None) -> None:
        problem, rules, attempt = self._problem, self._problem.rules, self._attempt
        needs_python = attempt.question.kind == "route" and rules.goals is None
        test = partial(_is_goal, attempt.task.puzzle, rules.decode) if needs_python else None
        self._setup = _Setup(rules, is_dense, groups, swap, self._watched, test)
        super().__init__(self._setup, attempt.budget)
        self.groups: Sequence[Sequence[Symmetry]] = groups
        self.seeds: Sequence[Sequence[Code]] = [[problem.start]]
        if len(groups) == 2:
            self.seeds = [[problem.start], problem.goals or []]
        self.mirror = swap
        self._plan: dict[str, Any] = {"form": "dense" if is_dense else "sparse", "groups": groups, "mirror": swap}
        self._plan |= {"rules": rules.fingerprint, "weights": Layout(rules).weights if is_dense else None}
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
        bare = RuleSet(rules.sizes, [rule._replace(label=None) for rule in rules.rules], (), (), tuple, tuple)
        return partial(_Forms, attrs.evolve(self._setup, rules=bare))

    def bound(self, cost: Cost) -> float:
        return int(cost)
