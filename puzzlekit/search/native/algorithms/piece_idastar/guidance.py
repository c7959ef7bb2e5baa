"""Everything that guides IDA* on one puzzle's pieces: move pruning, the gap heuristic and pattern databases.

The guidance improves as searches spend more nodes. It does not depend on the start, so it is kept for the next call.
"""

from puzzlekit.rules.pieces.gaps import gap_heuristic_of
from puzzlekit.rules.pieces.model import Pieces
from puzzlekit.rules.pieces.move_pruning import pruning_automaton
from puzzlekit.search.native.algorithms.piece_idastar.layout import piece_space
from puzzlekit.search.native.algorithms.piece_idastar.lookups import Lookups, SlidingLookups, TurningLookups
from puzzlekit.search.native.pattern_databases.collection import PatternCollection
from puzzlekit.search.native.pattern_databases.piece_generator import STARTING_LIMIT, PieceGenerator
from puzzlekit.search.native.runtime import kernel_cache
from puzzlekit.storage import pattern_files
from puzzlekit.support.limits.budget import Budget

_FIRST_SEQUENCES = 4000  # of moves, which are compared to find the redundant ones
_MOST_SEQUENCES = 1_000_000
_MOST_COMPARED_LOCATIONS = 100_000_000  # over all the sequences, whose effects are held in memory
_SEQUENCE_COST = 100  # in search nodes
_PRUNING_SHARE = 0.2  # of the search's work, which the comparing of sequences may take


class PieceGuidance:
    def __init__(self, pieces: Pieces, budget: Budget) -> None:
        self.pieces = pieces
        self.folder = pattern_files.folder()
        self.gaps = gap_heuristic_of(pieces, budget.tick)
        self._build_pruning(_FIRST_SEQUENCES, budget)
        self._generator = PieceGenerator(pieces, starts_empty=self.gaps is not None)
        self.collection = PatternCollection(self._generator)
        self.collection.use(STARTING_LIMIT, budget)
        self._wants_databases = True
        self._lookups: Lookups | None = None

    def _build_pruning(self, most_sequences: float, budget: Budget) -> None:
        self.pruning = pruning_automaton(self.pieces, most_sequences, budget.tick)
        self.space = piece_space(self.pieces, self.pruning)

    def lookups(self, budget: Budget) -> Lookups:
        """Returns the current databases as the kernels take them. The object stays the same until they change."""
        limit, databases, _ = self.collection.current
        lookups = self._lookups
        if lookups is None or lookups.databases is not databases:
            symmetries = self._generator.symmetries(limit, budget.tick)
            if self.pieces.slides:
                lookups = SlidingLookups(self.pieces, databases, symmetries)
            else:
                lookups = TurningLookups(self.pieces, databases, symmetries, self.gaps)
            self._lookups = lookups
        return lookups

    def describe(self, lookups: Lookups) -> str:
        """Returns a phrase for the user about the current databases."""
        text = self.collection.describe(additive=self.pieces.is_additive, symmetries=lookups.symmetry_count)
        return f"{text}, and for the dual state" if lookups.reads_dual else text

    def begin_search(self, budget: Budget) -> None:
        """Switches to the largest databases that are in memory or stored, and that fit in this search's budget."""
        if not self.collection.is_usable(budget):
            self.collection.use(STARTING_LIMIT, budget)
        if self._wants_databases:
            self.collection.use_at_least(STARTING_LIMIT, budget)

    def improve(self, forecast: float, budget: Budget) -> None:
        """Strengthens the pruning and the databases where that should pay, before an iteration of so many nodes."""
        work = forecast + self.collection.work
        most_sequences = min(_MOST_SEQUENCES, _MOST_COMPARED_LOCATIONS / len(self.pieces.slots))
        sequences = min(_PRUNING_SHARE * work / _SEQUENCE_COST, most_sequences)
        if sequences >= self.pruning.next_sequences:
            self._build_pruning(sequences, budget)
        if self._wants_databases:
            self.collection.grow(forecast, budget)

    def build_ahead(self, most_bytes: int, budget: Budget) -> None:
        """Loads or builds the largest databases that fit in this size."""
        self.collection.use(STARTING_LIMIT, budget)
        self._wants_databases = True
        self.collection.use_largest_within(most_bytes, budget)

    def give_up_databases(self, budget: Budget) -> None:
        """Leaves the estimates to the gap heuristic, for this and later searches."""
        self.collection.use(STARTING_LIMIT, budget)
        self._wants_databases = False


_kept: PieceGuidance | None = None  # only for the last puzzle, as it may hold gigabytes


def guidance_for(pieces: Pieces, budget: Budget) -> PieceGuidance:
    """Returns the guidance that was kept for these pieces, or else starts it afresh."""
    global _kept
    families = ("piece-cost", "pattern-cost") if pieces.has_costs else ("pattern-building",)
    kernel_cache.load(budget, "piece", *families)
    guidance = _kept
    if guidance is None or guidance.pieces.key != pieces.key or guidance.folder != pattern_files.folder():
        guidance = _kept = None  # frees the old databases first
        guidance = _kept = PieceGuidance(pieces, budget)
    return guidance


def forget() -> None:
    """Frees the guidance that was kept from the last search."""
    global _kept
    _kept = None
