"""Chooses where a breadth-first search over rules stores its states.

There are three forms. "dense" has a bit for every combination of values, "ranked" has two bits for every arrangement
of the start's tokens or pieces, and "sparse" is a hash table of packed states. A search may begin in one form and
start again in the next, once it has grown enough for that to pay.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from math import inf, prod
from typing import Any, Literal, NamedTuple

from puzzlekit.rules.generators import fixing
from puzzlekit.rules.pieces.groups import Group, can_rank_group, entries, in_ranking_order
from puzzlekit.rules.pieces.model import Pieces
from puzzlekit.rules.pieces.turning import turning_pieces
from puzzlekit.rules.problem import Problem
from puzzlekit.rules.rule_set import Code, Guard, RuleSet
from puzzlekit.rules.symmetry import MOST_SYMMETRIES, Symmetry, identity, mirror, stabiliser
from puzzlekit.search.method import Attempt
from puzzlekit.search.native.packed.packing import Packing
from puzzlekit.search.native.packed.transitions import RuleTransitions
from puzzlekit.search.native.runtime import kernel_cache
from puzzlekit.search.native.spaces.space import Answer, Keeps, Stores
from puzzlekit.search.native.stores.dense.layout import BLOCK, BitmapLayout
from puzzlekit.search.native.stores.dense.search import ALL_PLANES, DenseSearch, fixed_bytes, page_bytes
from puzzlekit.search.native.stores.layered_search import Hit, LayeredSearch, Outgrown
from puzzlekit.search.native.stores.paths import descend, walk_back
from puzzlekit.search.native.stores.sparse.renamer import Renamer
from puzzlekit.search.native.stores.sparse.search import SparseSearch
from puzzlekit.support.caching import cached_property
from puzzlekit.support.errors import LimitReached

PINNED: str | None = None  # tests set this to insist on one form
_SMALL_BYTES = 1 << 24  # bitmaps this small are cheap, however empty they stay
_CROWDED = 8  # states in a block of the bitmaps, from which they beat a hash table
_RANKS_PER_BYTE = 4
_LARGE_GROUP = 20  # with fewer listed symmetries, the list was not cut short, so no generators are sought


class StoreForm(NamedTuple):
    name: Literal["dense", "sparse", "ranked"]
    most_bytes: float = inf  # the size at which the sparse form gives way to the next


def with_images(guards: Sequence[Guard], group: Sequence[Symmetry]) -> list[Guard]:
    """The guards, and their images under the symmetries."""
    images = (symmetry.guard(guard) for symmetry in group for guard in guards)
    return list({frozenset(image.items()): image for image in images}.values())


class RuleStores(Stores):
    """Its searches all have the same `form`."""

    def __init__(self, attempt: Attempt, problem: Problem, keeps: Keeps, *, symmetric: bool = False) -> None:
        super().__init__(keeps)
        self._attempt = attempt
        self._budget = attempt.budget
        self._checkpoint = attempt.question.checkpoint
        self._problem = problem
        self._tests_goals_in_python = attempt.question.kind == "route" and problem.rules.goals is None
        self._symmetric = symmetric and not self._tests_goals_in_python
        self._stabilisers: dict[Code, list[Symmetry]] = {}
        self.form = StoreForm("sparse")

    # Choosing the form

    def in_best_store(self, work: Callable[[], Answer]) -> Answer:
        *provisional, final = self._forms()
        for form in provisional:
            self.form = form
            with suppress(Outgrown):
                return work()
        self.form = final
        return work()

    def _forms(self) -> list[StoreForm]:
        """The forms to try in turn. A hash table gives way when it has a fraction of the next form's fixed size."""
        if self._renamer:
            return [StoreForm("sparse")]
        saved = self._checkpoint.form if self._checkpoint else None
        wanted = PINNED or saved
        rank_bytes = self._rank_bytes()
        fallbacks = [StoreForm("sparse")]
        if rank_bytes < self._budget.room() and PINNED in (None, "ranked"):
            if wanted == "ranked" or (self._pieces and rank_bytes < _SMALL_BYTES):
                return [StoreForm("ranked")]
            fallbacks = [StoreForm("sparse", max(rank_bytes // 8, 1 << 20)), StoreForm("ranked")]
        elif saved == "ranked" and self._checkpoint and not PINNED:
            self._attempt.statistics = self._checkpoint.statistics
            raise LimitReached("memory")
        if PINNED == "sparse" or not self._fits_bitmaps():
            return fallbacks
        dense_bytes = self._layout.chunks * page_bytes(self._layout, min(self._planes, 2))
        if wanted == "dense" or (not saved and (dense_bytes < _SMALL_BYTES or self._is_crowded())):
            return [StoreForm("dense"), *fallbacks]
        if dense_bytes < min(self._budget.room(), fallbacks[0].most_bytes):
            return [StoreForm("sparse", max(dense_bytes, _SMALL_BYTES) // 4), StoreForm("dense"), *fallbacks]
        return fallbacks

    @cached_property
    def _layout(self) -> BitmapLayout:
        return BitmapLayout(self._problem.rules)

    @cached_property
    def _planes(self) -> int:
        """How many bits of each state's depth the bitmaps keep."""
        if self.keeps_path:
            # Where moves can be undone, neighbours are at most a layer apart, so two bits tell their depths apart.
            return 2 if self._problem.rules.reversible else ALL_PLANES
        return ALL_PLANES if self._keeps == "depths" else 0

    @cached_property
    def _pieces(self) -> tuple[Pieces, Group] | None:
        """The pieces that turn, if they have far fewer arrangements than there are codes."""
        if self._checkpoint:  # which has no form for them
            return None
        pieces = turning_pieces(self._problem)
        if not pieces or not pieces.are_distinct:
            return None
        group = in_ranking_order(pieces, [piece for piece, orbit in enumerate(pieces.orbits) if len(orbit) > 1])
        is_compact = _CROWDED * entries(pieces, group) < prod(self._problem.rules.sizes) or PINNED == "ranked"
        return (pieces, group) if group and can_rank_group(pieces, group) and is_compact else None

    def _rank_bytes(self) -> float:
        """The size of the ranked form, or infinity if it cannot be used. It can only count layers."""
        if self._attempt.question.kind != "layers" or self._problem.rules.faults:
            return inf
        if self._pieces:
            return entries(*self._pieces) // _RANKS_PER_BYTE
        if not self._problem.tokens:
            return inf
        from puzzlekit.search.native.stores.ranked import search

        return self._problem.size // _RANKS_PER_BYTE if search.can_rank_tokens(self._problem.tokens.counts) else inf

    def _allows_bitmaps(self) -> bool:
        rules = self._problem.rules
        if self._tests_goals_in_python or (self.keeps_path and rules.find_reversed(self._budget.tick) is None):
            return False
        return self._layout.feasible(rules)

    def _fits_bitmaps(self) -> bool:
        return 2 * fixed_bytes(self._layout, self._budget.threads) < self._budget.room() and self._allows_bitmaps()

    def suits_bitmaps_on_disk(self) -> bool:
        return self._allows_bitmaps() and (PINNED == "dense" if PINNED else self._is_crowded())

    def _is_crowded(self) -> bool:
        """Whether the states nearest the start lie close together in the bitmaps."""
        states = self._problem.probe.states
        return len(states) >= _CROWDED * len({self._layout.number(code) // BLOCK for code in states})

    @property
    def path_takes_memory(self) -> bool:
        return self.form.name == "dense" or self._problem.rules.reversible

    # Symmetry

    def _can_apply(self, symmetry: Symmetry) -> bool:
        return self.form.name != "dense" or self._layout.keeps(symmetry)

    def _stabiliser(self, seed: Code) -> list[Symmetry]:
        if seed not in self._stabilisers:  # a symmetry of the rules is one of the reversed rules too
            self._stabilisers[seed] = stabiliser(self._problem.rules, seed, self._budget.tick)
        return self._stabilisers[seed]

    @cached_property
    def _renamer(self) -> Renamer | None:
        """For interchangeable objects, if they give far more symmetries than can be listed."""
        problem, rules = self._problem, self._problem.rules
        if not self._symmetric or self._checkpoint or PINNED not in (None, "sparse") or rules.faults:
            return None
        if rules.find_reversed(self._budget.tick) is None or len(self._stabiliser(problem.start)) < _LARGE_GROUP:
            return None
        goals = rules.goals if self._attempt.question.kind == "route" else None
        generators = fixing(rules, problem.start, goals or (), self._budget.tick)
        renamer = Renamer.of_objects(Packing(rules.sizes), generators)
        return renamer if renamer and renamer.order and renamer.order > 2 * MOST_SYMMETRIES else None

    def group(self, seeds: Sequence[Code]) -> list[Symmetry]:
        """The symmetries that a search from these states uses. The identity is always among them."""
        rules, form = self._problem.rules, self.form.name
        if self._checkpoint and self._checkpoint.form == form:
            return list(map(Symmetry.from_json, self._checkpoint.header["facts"]["group"]))
        can_use_symmetry = self._symmetric and len(seeds) == 1 and (form != "dense" or self._layout.local)
        if not can_use_symmetry or rules.reversed is None:
            return [identity(rules.sizes)]
        return list(filter(self._can_apply, self._stabiliser(seeds[0])))

    def mirror(self) -> Symmetry | None:
        problem = self._problem
        if not problem.goals or len(problem.goals) > 1 or self._renamer:
            return None
        symmetry = mirror(problem.rules, problem.start, problem.goals[0], self._budget.tick)
        return symmetry if symmetry and self._can_apply(symmetry) else None

    # Opening searches

    def forward(self, *, stops_at_goals: bool, room: int | None = None) -> LayeredSearch:
        problem = self._problem
        watched = problem.goals_and_faults if stops_at_goals else problem.rules.faults
        search: LayeredSearch = self._open(problem.rules, [problem.start], watched, room)
        return search

    def backward(self, goals: Sequence[Code], room: int | None = None) -> LayeredSearch:
        assert self._problem.rules.reversed is not None
        search: LayeredSearch = self._open(self._problem.rules.reversed, goals, (), room)
        return search

    def _open(self, rules: RuleSet, seeds: Sequence[Code], watched: Sequence[Guard], room: int | None) -> Any:
        """A search from the seeds, which stops at a state that meets a watched guard."""
        if self.form.name == "ranked":
            return self._open_ranked(rules, seeds[0])
        budget, explain = self._budget, self._attempt.explanation.append
        kernel_cache.load(budget, self.form.name)
        room = budget.room() if room is None else min(room, budget.room())
        renamer = self._renamer
        group = [identity(rules.sizes)] if renamer else self.group(seeds)
        if len(group) > 1:
            explain(f"{len(group)} symmetries keep the rules and the state where a search begins.")
        watched = with_images(watched, group)
        if self.form.name == "sparse":
            forgets = self._keeps == "nothing" and rules.reversible
            explain(f"A search began with packed states in a hash table{', keeping three layers' if forgets else ''}.")
            transitions = RuleTransitions(rules, watched, budget, group)
            if renamer:
                explain(f"{renamer}.")
                transitions.use(renamings=renamer.raw)
            return SparseSearch(
                transitions,
                seeds,
                budget,
                room,
                group=group,
                renamer=renamer,
                test=self._is_goal if self._tests_goals_in_python else None,
                most_bytes=self.form.most_bytes,
                forgets=forgets,
            )
        moves = self._layout.moves(rules, watched, budget.tick) if self._layout.feasible(rules) else None
        if moves is None:
            raise Outgrown
        explain("A search began with bitmaps, as the states lie close together.")
        return DenseSearch(self._layout, moves, seeds, watched, group, self._planes, budget, room)

    def _is_goal(self, code: Code) -> bool:
        return self._attempt.task.is_goal(self._problem.rules.decode(code))

    def _open_ranked(self, rules: RuleSet, seed: Code) -> Any:
        explanation = "The states are many arrangements of the same {}, so each gets a rank and two bits."
        if self._pieces:
            from puzzlekit.search.native.pattern_databases.builders.turning import PieceExploration

            kernel_cache.load(self._budget, "pattern-building")
            self._attempt.explanation.append(explanation.format("pieces"))
            return PieceExploration(*self._pieces, self._budget)
        from puzzlekit.search.native.stores.ranked.search import RankedSearch

        assert self._problem.tokens
        kernel_cache.load(self._budget, "ranked")
        self._attempt.explanation.append(explanation.format("tokens"))
        return RankedSearch(rules, self._problem.tokens.counts, seed, self._budget)

    # Using them

    def path_from_start(self, search: LayeredSearch, code: Code, depth: int) -> list[Code]:
        return walk_back(search, self._problem.rules, code, depth)[::-1]

    def path_to_goal(self, search: LayeredSearch, code: Code, depth: int, mirror: Symmetry | None) -> list[Code]:
        return descend(search, self._problem.rules, code, depth, mirror)

    def run_with_checkpoint(self, search: LayeredSearch, horizon: int) -> Hit | None:
        assert self._checkpoint
        hit: Hit | None = self._checkpoint.drive(search, self.form.name, "compiled", horizon)
        return hit
