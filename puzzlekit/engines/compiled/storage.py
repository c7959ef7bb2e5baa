"""How a breadth-first search stores its states: in bitmaps, in a hash table, or by rank."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from math import inf, prod
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

from puzzlekit.engines.answers import Route
from puzzlekit.engines.caching import cached_property
from puzzlekit.engines.compiled.dense.layout import BLOCK, Layout
from puzzlekit.engines.compiled.dense.search import ALL_PLANES, DenseSearch, fixed_bytes, page_bytes
from puzzlekit.engines.compiled.paths import Found, route_of
from puzzlekit.engines.compiled.runtime import kernel_cache
from puzzlekit.engines.compiled.search import Outgrown, Search
from puzzlekit.engines.compiled.sparse.search import SparseSearch
from puzzlekit.engines.compiled.transitions import RuleTransitions
from puzzlekit.engines.method import Attempt
from puzzlekit.engines.structure.pieces.groups import Group, can_rank, entries, ordered
from puzzlekit.engines.structure.pieces.model import Pieces
from puzzlekit.engines.structure.pieces.turning import turning_pieces
from puzzlekit.engines.structure.problem import Problem, problem_for
from puzzlekit.engines.structure.symmetry import Symmetry, identity, stabiliser
from puzzlekit.model.errors import LimitReached
from puzzlekit.model.rules import Code, Guard, RuleSet

Answer = TypeVar("Answer")
Keeps: TypeAlias = Literal["nothing", "a path", "depths", "states"]  # what a search must be able to give afterwards

PINNED: str | None = None  # a form that tests insist on
_SMALL_BYTES = 1 << 24  # a dense space this small is cheap however empty
_CROWDED = 8  # states a block, from which bitmaps win


class Form(NamedTuple):
    name: Literal["dense", "sparse", "ranked"]
    most_bytes: float = inf  # past which the sparse form gives way to the next


def with_images(guards: Sequence[Guard], group: Sequence[Symmetry]) -> list[Guard]:
    images = (symmetry.guard(guard) for symmetry in group for guard in guards)
    return list({frozenset(image.items()): image for image in images}.values())


class Storage:
    """Opens the searches for one problem."""

    def __init__(
        self, attempt: Attempt, problem: Problem, keeps: Keeps, *, symmetric: bool = False, may_rank: bool = False
    ) -> None:
        self.attempt, self.problem, self._keeps, self._budget = attempt, problem, keeps, attempt.budget
        rules, self._checkpoint = problem.rules, attempt.question.checkpoint
        self.watched = [*(rules.goals or ()), *rules.faults]
        self._tests_in_python = attempt.question.kind == "route" and rules.goals is None
        self._symmetric, self._may_rank = symmetric and not self._tests_in_python, may_rank
        self._groups: dict[Code, list[Symmetry]] = {}
        self.form = Form("sparse")  # the last to be opened

    @cached_property
    def _planes(self) -> int:
        """Where moves can be undone, neighbours are at most a layer apart, so two bits of the depth tell them apart."""
        if self._keeps == "a path":
            return 2 if self.problem.rules.reversible else ALL_PLANES
        return ALL_PLANES if self._keeps == "depths" else 0

    @cached_property
    def _layout(self) -> Layout:
        return Layout(self.problem.rules)

    def in_best_form(self, work: Callable[[Form], Answer]) -> Answer:
        *first, last = self._forms()
        for form in first:
            with suppress(Outgrown):
                return work(form)
        return work(last)

    def _forms(self) -> list[Form]:
        """In order. A form gives way once it has taken a fraction of the memory that the next would take at once."""
        wanted = PINNED or (self._checkpoint and self._checkpoint.form)
        last, rank_bytes = [Form("sparse")], self._rank_bytes()
        if rank_bytes < self._budget.room() and PINNED in (None, "ranked"):
            if wanted == "ranked" or (self._pieces and rank_bytes < _SMALL_BYTES):
                return [Form("ranked")]
            last = [Form("sparse", max(rank_bytes // 8, 1 << 20)), Form("ranked")]
        elif wanted == "ranked" and self._checkpoint and not PINNED:
            self.attempt.statistics = self._checkpoint.statistics
            raise LimitReached("memory")
        if PINNED == "sparse" or not self._fits_bitmaps():
            return last
        dense_bytes = self._layout.chunks * page_bytes(self._layout, min(self._planes, 2))
        saved = self._checkpoint and self._checkpoint.form
        if wanted == "dense" or (not saved and (dense_bytes < _SMALL_BYTES or self._is_crowded())):
            return [Form("dense"), *last]
        if dense_bytes < min(self._budget.room(), last[0].most_bytes):
            return [Form("sparse", max(dense_bytes, _SMALL_BYTES) // 4), Form("dense"), *last]
        return last

    @cached_property
    def _pieces(self) -> tuple[Pieces, Group] | None:
        """Those that turn, if their ranks are far fewer than the codes. Checkpoints have no form for them."""
        rules = self.problem.rules
        if self._checkpoint or not (pieces := turning_pieces(self.problem)) or not pieces.are_distinct:
            return None
        group = ordered(pieces, [piece for piece, orbit in enumerate(pieces.orbits) if len(orbit) > 1])
        is_compact = _CROWDED * entries(pieces, group) < prod(rules.sizes) or PINNED == "ranked"
        return (pieces, group) if group and can_rank(pieces, group) and is_compact else None

    def _rank_bytes(self) -> float:
        if not self._may_rank or self.problem.rules.faults:
            return inf
        if self._pieces:
            return entries(*self._pieces) // 4
        if not self.problem.tokens:
            return inf
        from puzzlekit.engines.compiled.ranked import search

        return self.problem.size // 4 if search.can_rank(self.problem.tokens.counts) else inf

    def _allows_bitmaps(self) -> bool:
        rules = self.problem.rules
        if self._tests_in_python or (self._keeps == "a path" and rules.reversed is None):
            return False
        return self._layout.feasible(rules)

    def _fits_bitmaps(self) -> bool:
        return 2 * fixed_bytes(self._layout, self._budget.threads) < self._budget.room() and self._allows_bitmaps()

    def suits_bitmaps_on_disk(self) -> bool:
        return self._allows_bitmaps() and (PINNED == "dense" if PINNED else self._is_crowded())

    def _is_crowded(self) -> bool:
        """Whether the first states met lie close together in the bitmaps."""
        states = self.problem.probe.states
        return len(states) >= _CROWDED * len({self._layout.number(code) // BLOCK for code in states})

    def takes(self, form: Form, symmetry: Symmetry) -> bool:
        return form.name != "dense" or self._layout.keeps(symmetry)

    def group(self, form: Form, seeds: Sequence[Code]) -> list[Symmetry]:
        rules = self.problem.rules
        if self._checkpoint and self._checkpoint.form == form.name:
            saved = self._checkpoint.header["facts"]["group"]
            return [Symmetry(tuple(places), tuple(map(tuple, values))) for places, values in saved]
        suits = self._symmetric and len(seeds) == 1 and (form.name != "dense" or self._layout.local)
        if not suits or rules.reversed is None:
            return [identity(rules.sizes)]
        if seeds[0] not in self._groups:  # what keeps the rules also keeps the reversed rules
            self._groups[seeds[0]] = stabiliser(rules, seeds[0], self._budget.tick)
        return [symmetry for symmetry in self._groups[seeds[0]] if self.takes(form, symmetry)]

    def from_start(self, form: Form, room: int | None = None) -> Search:
        """A search that stops at a goal, or where the puzzle's code fails."""
        problem = self.problem
        search: Search = self.open(form, problem.rules, [problem.start], self.watched, room or self._budget.room())
        return search

    def open(self, form: Form, rules: RuleSet, seeds: Sequence[Code], watched: Sequence[Guard], room: int) -> Any:
        """A search over the problem's rules, or over the reversed ones."""
        budget, explain, self.form = self._budget, self.attempt.explanation.append, form
        if form.name == "ranked" and self._pieces:
            from puzzlekit.engines.compiled.filling.turning import PieceSearch

            kernel_cache.load(budget, "filling")
            explain("The states are many arrangements of the same pieces, so each gets a rank and two bits.")
            return PieceSearch(*self._pieces, budget)
        kernel_cache.load(budget, form.name)
        room = min(room, budget.room())
        if form.name == "ranked" and self.problem.tokens:
            from puzzlekit.engines.compiled.ranked.search import RankedSearch

            explain("The states are many arrangements of the same tokens, so each gets a rank and two bits.")
            return RankedSearch(rules, self.problem.tokens.counts, seeds[0], budget)
        if len(group := self.group(form, seeds)) > 1:
            explain(f"{len(group)} symmetries keep the rules and the state where a search begins.")
        watched, forgets = with_images(watched, group), self._keeps == "nothing" and rules.reversible
        if form.name == "sparse":
            explain(f"A search began with packed states in a hash table{', keeping three layers' if forgets else ''}.")
            test = (lambda code: self.attempt.task.is_goal(rules.decode(code))) if self._tests_in_python else None
            space, most = RuleTransitions(rules, watched, budget, group), form.most_bytes
            return SparseSearch(space, seeds, budget, room, group=group, test=test, most_bytes=most, forgets=forgets)
        if not self._layout.feasible(rules) or (moves := self._layout.moves(rules, watched, budget.tick)) is None:
            raise Outgrown
        explain("A search began with bitmaps, as the states lie close together.")
        return DenseSearch(self._layout, moves, seeds, watched, group, self._planes, budget, room)


def find_route(attempt: Attempt, search: Callable[[Storage, Form], Found | None], *, symmetric: bool) -> Route | None:
    """Run a search in the best form; and again without moves, if they are only welcome and take too much memory."""
    problem, moves = problem_for(attempt.job, attempt.question.start), attempt.question.moves
    attempt.explanation += problem.explanation
    if moves != "unwanted":
        storage = Storage(attempt, problem, "a path", symmetric=symmetric)
        try:
            return route_of(attempt, problem, storage.in_best_form(lambda form: search(storage, form)))
        except LimitReached as stop:
            would_help = storage.form.name == "dense" or problem.rules.reversible
            if moves == "needed" or stop.limit != "memory" or not would_help:
                raise
    bare = Storage(attempt, problem, "nothing", symmetric=symmetric)
    found = bare.in_best_form(lambda form: search(bare, form))
    return found and Route(found.distance, found.distance, None)
