"""The generator of pattern databases for pieces that slide or turn. Each pattern is a group of pieces."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from puzzlekit.rules.pieces.groups import Group, additive_groups, covering_groups, entries
from puzzlekit.rules.pieces.model import Pieces
from puzzlekit.rules.pieces.symmetries import PieceSymmetries, no_symmetries, symmetries_of
from puzzlekit.search.native.pattern_databases.builders import sliding, turning
from puzzlekit.search.native.pattern_databases.builders.costs.relaxation import STEP_BYTES
from puzzlekit.search.native.pattern_databases.collection import FREE_ENTRIES, PatternGenerator
from puzzlekit.search.native.pattern_databases.database import PatternDatabase, PatternSpec
from puzzlekit.support.arrays import Array
from puzzlekit.support.limits.budget import Budget

STARTING_LIMIT = 0  # stands for the databases that a search starts with: tiny ones, chosen with no analysis

# The costs of building, in search nodes, as measured on tiles, cubes and TopSpin. A node of pieces that turn takes
# about three times as long as a node of pieces that slide.
_DATABASE_COST = 1e5
_SHAPE_GRAPH_COST = 3  # for each number in the graph
_SLIDING_ENTRY_COST = 0.7
_TURNING_ENTRY_COST = 0.15
_TURNING_MOVE_COST = 0.025  # for each entry and move
_COSTS_FACTOR = 4  # how many times as long an entry takes to fill where moves have costs


class PieceGenerator(PatternGenerator):
    """With `starts_empty`, there are no databases at the STARTING_LIMIT. That suits a puzzle with another heuristic."""

    member_noun = "pieces"

    def __init__(self, pieces: Pieces, *, starts_empty: bool) -> None:
        self.puzzle_key = pieces.key
        self._pieces = pieces
        self._starts_empty = starts_empty
        self._extra_entries = STEP_BYTES if pieces.has_costs else 0
        self._symmetries: PieceSymmetries | None = None
        self._patterns: dict[int, list[PatternSpec]] = {}

    def symmetries(self, limit: int, tick: Callable[[], None]) -> PieceSymmetries:
        """Returns the symmetries for the databases of this limit. A short search does not repay looking for any."""
        if limit == STARTING_LIMIT:
            return no_symmetries(self._pieces)
        if self._symmetries is None:
            self._symmetries = symmetries_of(self._pieces, tick)
        return self._symmetries

    def patterns(self, limit: int, tick: Callable[[], None]) -> list[PatternSpec]:
        if limit not in self._patterns:
            self._patterns[limit] = list(map(self._spec, self._groups(limit, tick)))
        return self._patterns[limit]

    def rough_patterns(self, limit: int, tick: Callable[[], None]) -> list[PatternSpec]:
        if self._pieces.is_additive:
            return list(map(self._spec, additive_groups(self._pieces, limit, None)))
        return self.patterns(limit, tick)

    def _groups(self, limit: int, tick: Callable[[], None]) -> list[Group]:
        is_starting = limit == STARTING_LIMIT
        if is_starting and self._starts_empty:
            return []
        most_entries = FREE_ENTRIES if is_starting else limit
        if self._pieces.is_additive:
            return additive_groups(self._pieces, most_entries, None if is_starting else tick)
        return covering_groups(self._pieces, most_entries, self.symmetries(limit, tick))

    def _spec(self, group: Group) -> PatternSpec:
        pieces = self._pieces
        size = entries(pieces, group)
        if pieces.slides:
            cost = _SLIDING_ENTRY_COST * size + _SHAPE_GRAPH_COST * sliding.graph_size(pieces, len(group))
            scratch_bytes = sliding.bytes_to_fill(pieces, len(group))
        else:
            moves = len(pieces.moves if pieces.has_costs else pieces.moves_on(group))
            cost = size * (_TURNING_ENTRY_COST + _TURNING_MOVE_COST * moves)
            scratch_bytes = size * (17 if pieces.has_costs else 2) // 8
        if pieces.has_costs:
            cost *= _COSTS_FACTOR
        return PatternSpec(group, size + self._extra_entries, size, _DATABASE_COST + cost, scratch_bytes)

    def likely_limits(self, entry_counts: set[int], above: int) -> list[int]:
        limits = {
            1 << (count - self._extra_entries - 1).bit_length() for count in entry_counts
        }  # the next powers of two
        return [limit for limit in limits if limit > above]

    def contents_key(self, spec: PatternSpec) -> str:
        return f"pieces {spec.members}"

    def fill(self, blanks: Iterable[PatternDatabase], budget: Budget) -> Iterator[PatternDatabase]:
        """All threads work on one database at a time."""
        pieces = self._pieces
        fill_table: Callable[[Array, Group], None]
        if pieces.has_costs:
            fill_table = partial(sliding.fill_with_costs if pieces.slides else turning.fill_with_costs, pieces, budget)
        else:
            fill_table = (
                sliding.SlidingFiller(pieces, budget) if pieces.slides else partial(turning.fill, pieces, budget)
            )
        for database in blanks:
            fill_table(database.values, database.spec.members)
            yield database
