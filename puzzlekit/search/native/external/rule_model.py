"""The model for a search on disk over a puzzle's rules. It stores either blocks of states or packed states."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import attrs

from puzzlekit.model.puzzle import Puzzle
from puzzlekit.rules.rule_set import Code, Guard, RuleSet
from puzzlekit.rules.symmetry import Symmetry
from puzzlekit.search.native.external.block_form import BlockForm
from puzzlekit.search.native.external.forms import DiskForm
from puzzlekit.search.native.external.models import Replica
from puzzlekit.search.native.external.run_writer import Cost
from puzzlekit.search.native.external.state_form import StateForm
from puzzlekit.search.native.packed.transitions import RuleTransitions
from puzzlekit.search.native.runtime import kernel_cache
from puzzlekit.search.native.spaces.rule_stores import RuleStores, StoreForm, with_images
from puzzlekit.search.native.spaces.rules import RuleSpace
from puzzlekit.search.native.stores.dense.layout import BitmapLayout
from puzzlekit.search.native.stores.layered_search import Canonicaliser, Outgrown, views_into
from puzzlekit.support.errors import UsageError
from puzzlekit.support.limits.budget import Budget


@attrs.frozen
class _FormSettings:
    """All that decides the forms of a search. It is pickled for a cluster's workers."""

    rules: RuleSet
    is_dense: bool
    groups: list[list[Symmetry]]  # for each side
    mirror: Symmetry | None
    stop_guards: Sequence[Guard]
    test: Callable[[Code], bool] | None  # a goal test in Python, if the goal has no guards


class _RuleReplica:
    """The forms of a search over rules. Raises Outgrown if the rules make too many moves for the dense form."""

    def __init__(self, settings: _FormSettings, budget: Budget, codes: bytes = b"") -> None:
        self.forms = [self._form(settings, side, budget) for side in range(len(settings.groups))]

    @staticmethod
    def _form(settings: _FormSettings, side: int, budget: Budget) -> DiskForm:
        rules = settings.rules.reversed if side else settings.rules
        assert rules
        group = settings.groups[side]
        views = []
        if settings.mirror or len(settings.groups) == 2:
            opposite_group = settings.groups[side - 1]
            views = [maps for _, maps in views_into(group, opposite_group, settings.mirror, budget.tick)]
        stop_guards = with_images(settings.stop_guards, group)
        if settings.is_dense:
            return BlockForm(BitmapLayout(settings.rules), rules, stop_guards, group, views, budget.tick)
        transitions = RuleTransitions(rules, stop_guards, budget, group)
        canonical = Canonicaliser(group, transitions.packing.term).least if len(group) > 1 else transitions.pack
        return StateForm(transitions, canonical, list(map(transitions.packing.images, views)), settings.test)

    def codes(self) -> bytes:
        return b""

    def adopt(self, codes: bytes) -> bool:
        return True


def _is_goal(puzzle: Puzzle, decode: Callable[[Code], Any], code: Code) -> bool:
    return bool(puzzle.is_goal(decode(code)))


class RuleModel(_RuleReplica):
    """A search over rules. `stores` chooses its form and symmetries, unless a `saved` plan has fixed them."""

    def __init__(self, space: RuleSpace, stores: RuleStores, saved: dict[str, Any], *, from_both_ends: bool) -> None:
        self._attempt = space.attempt
        self._problem = problem = space.problem
        self._stores = stores
        self._from_both_ends = from_both_ends
        self.rules: RuleSet | None = problem.rules
        self.is_reversible = problem.rules.reversible
        if from_both_ends:
            self._stop_guards: Sequence[Guard] = []
        elif space.attempt.question.kind == "route":
            self._stop_guards = problem.goals_and_faults
        else:
            self._stop_guards = problem.rules.faults
        kernel_cache.load(space.attempt.budget, "disk")
        if saved:
            groups = [list(map(Symmetry.from_json, group)) for group in saved["groups"]]
            mirror = Symmetry.from_json(saved["mirror"]) if saved["mirror"] else None
            self._open(saved["form"] == "dense", groups, mirror)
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

    def _open(self, is_dense: bool, groups: list[list[Symmetry]], mirror: Symmetry | None) -> None:
        problem, rules, attempt = self._problem, self._problem.rules, self._attempt
        needs_python = attempt.question.kind == "route" and rules.goals is None
        test = partial(_is_goal, attempt.task.puzzle, rules.decode) if needs_python else None
        self._settings = _FormSettings(rules, is_dense, groups, mirror, self._stop_guards, test)
        super().__init__(self._settings, attempt.budget)
        self.groups: Sequence[Sequence[Symmetry]] = groups
        self.seeds: Sequence[Sequence[Code]] = [[problem.start]]
        if len(groups) == 2:
            self.seeds = [[problem.start], problem.goals or []]
        self.mirror = mirror
        self._plan: dict[str, Any] = {
            "form": "dense" if is_dense else "sparse",
            "groups": groups,
            "mirror": mirror,
            "rules": rules.fingerprint,
            "weights": BitmapLayout(rules).weights if is_dense else None,
        }
        attempt.explanation.append(f"Its layers on disk hold {'bitmaps' if is_dense else 'packed states'}.")
        if len(groups[0]) > 1:
            attempt.explanation.append(f"{len(groups[0])} symmetries keep the rules and the start.")
        if mirror:
            attempt.explanation.append(
                "A symmetry swaps start and goal, so one search to half the depth serves as both."
            )

    def needs_projecting(self, side: int) -> bool:
        return self.mirror is not None or set(self.groups[0]) != set(self.groups[-1])

    def plan(self) -> dict[str, Any]:
        return self._plan

    def recipe(self) -> Callable[[Budget, bytes], Replica]:
        rules = self._settings.rules
        # Workers need only guards and effects. The labels and the translation of states are the user's objects.
        bare = RuleSet(rules.sizes, [rule._replace(label=None) for rule in rules.rules], (), (), tuple, tuple)
        return partial(_RuleReplica, attrs.evolve(self._settings, rules=bare))

    def bound(self, cost: Cost) -> float:
        return int(cost)
