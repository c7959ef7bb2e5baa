"""Pattern databases for any rules, made from projections. They guide A*, BFHS, and IDA* where there are no pieces.

`rules.abstractions` chooses the smaller puzzles. The search kernels read all their databases from one array, and
compute the index of each lookup as a sum of one term for each variable's value.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from time import perf_counter
from typing import NamedTuple

import numpy as np

from puzzlekit.model.puzzle import State
from puzzlekit.rules.abstractions import Abstraction, abstractions_for, choose_groups, entries_for
from puzzlekit.rules.problem import Problem
from puzzlekit.rules.rule_set import Code
from puzzlekit.rules.symmetry import Symmetry, identity, stabiliser
from puzzlekit.search.analyses import problem_for
from puzzlekit.search.job import Job, kept_by_job
from puzzlekit.search.native.heuristic import kernels
from puzzlekit.search.native.packed.kernels import Heuristic
from puzzlekit.search.native.packed.packing import Packing
from puzzlekit.search.native.packed.transitions import no_moves
from puzzlekit.search.native.pattern_databases.builders import projection
from puzzlekit.search.native.pattern_databases.collection import (
    BuildCounts,
    PatternCollection,
    PatternGenerator,
    room_beside_stored_states,
)
from puzzlekit.search.native.pattern_databases.database import PatternDatabase, PatternSpec
from puzzlekit.search.native.runtime.threads import thread_pool
from puzzlekit.search.native.stores.ranked.search import can_rank_tokens
from puzzlekit.support.arrays import aligned
from puzzlekit.support.caching import cached_property
from puzzlekit.support.limits.budget import Budget

# The successors that may be generated to build one database. These searches cannot forecast their work.
EFFORTS = {
    "thorough": 400_000_000,
    "hasty": 28_000_000,
}
MOST_STATES = 1 << 26  # of one database
_MOST_ENTRIES = 1 << 25
_MOST_SYMMETRIES = 4
_SUCCESSOR_COST = 2  # in search nodes
_ROUND_SECONDS = 0.2  # for which the threads build between checks of the budget


class ProjectionGenerator(PatternGenerator):
    needs_one_array = True

    def __init__(self, problem: Problem, budget: Budget) -> None:
        self.puzzle_key = problem.rules.fingerprint
        self.member_noun = "tokens" if problem.tokens else "variables"
        self.abstractions: dict[PatternSpec, Abstraction] = {}
        self.is_additive: dict[int, bool] = {}  # by limit
        self._problem = problem
        self._room = room_beside_stored_states(budget)
        self._patterns: dict[int, list[PatternSpec]] = {}

    def limit_for(self, effort: int) -> int:
        """Returns the most abstract states that can be expanded with about this many successors."""
        return max(effort >> int(self._problem.probe.branching).bit_length(), 1)

    def _groups(self, limit: int) -> list[list[int]]:
        # The builder's queue takes 8 bytes for each word of a state. It may use the memory that is left for the search.
        states_that_fit = self._room // (3 * Packing(self._problem.rules.sizes).width)
        most_entries = min(_MOST_ENTRIES, self._room // 4)
        return choose_groups(self._problem, min(limit, MOST_STATES, states_that_fit), most_entries)

    def patterns(self, limit: int, tick: Callable[[], None]) -> list[PatternSpec]:
        if limit in self._patterns:
            return self._patterns[limit]
        abstractions, self.is_additive[limit] = abstractions_for(self._problem, self._groups(limit))
        specs, total_entries = [], 0
        for abstraction in abstractions:
            if abstraction.counts is not None and not can_rank_tokens(abstraction.counts):
                continue
            total_entries += abstraction.entries
            if total_entries > self._room:
                break
            spec = PatternSpec(
                members=tuple(abstraction.kept),
                entries=abstraction.entries,
                states=abstraction.states,
                cost=_SUCCESSOR_COST * self._problem.probe.branching * abstraction.states,
                scratch_bytes=projection.bytes_to_fill(abstraction),
            )
            self.abstractions[spec] = abstraction
            specs.append(spec)
        self._patterns[limit] = specs
        return specs

    def likely_limits(self, entry_counts: set[int], above: int) -> Iterator[int]:
        # The abstract rules may take seconds to work out, but the sizes of their databases are known at once.
        for limit in map(self.limit_for, EFFORTS.values()):
            if limit > above and any(
                entries_for(self._problem, group) in entry_counts for group in self._groups(limit)
            ):
                yield limit

    def contents_key(self, spec: PatternSpec) -> str:
        return self.abstractions[spec].key()

    def fill(self, blanks: Iterable[PatternDatabase], budget: Budget) -> Iterator[PatternDatabase]:
        """Each thread fills one database at a time. The threads stop after each round, for the budget to be checked."""
        databases = list(blanks)
        if not databases:
            return
        most_scratch = max(database.spec.scratch_bytes for database in databases)
        threads = max(1, min(budget.threads, len(databases), budget.room() // most_scratch))
        waiting = iter(databases)
        complete: list[PatternDatabase] = []

        def steps() -> Iterator[int]:
            for database in waiting:
                yield from projection.fill(database.values, self.abstractions[database.spec])
                complete.append(database)

        builders = [steps() for _ in range(threads)]

        def work_for_a_round(thread: int) -> int:
            """Returns the number of abstract states that the thread expanded."""
            round_ends = perf_counter() + _ROUND_SECONDS
            expanded = 0
            for count in builders[thread]:
                expanded += count
                if perf_counter() > round_ends:
                    break
            return expanded

        total_states = sum(database.spec.states for database in databases)
        done_states, seconds, reported = 1, 0.0, 0
        with thread_pool(threads) as together:
            while reported < len(databases):
                began = perf_counter()
                done_states += sum(together(work_for_a_round))
                seconds += perf_counter() - began
                yield from complete[reported:]
                reported = len(complete)
                budget.forecast(seconds * max(total_states - done_states, 0) / done_states)
                budget.tick()


class ProjectionHeuristic(NamedTuple):
    """One set of databases, ready for the search kernels."""

    arrays: Heuristic
    is_additive: bool
    description: str
    packing: Packing

    def estimate(self, code: Code) -> int:
        """Returns a lower bound on the state's distance to a goal, or HOPELESS if the state cannot reach one."""
        worker = self.packing.worker(0, self.arrays.entries.lanes)
        return kernels.estimate_of(self.arrays, worker, aligned(self.packing.pack(code)))


class Projections:
    """The databases of one problem, which all searches on that problem share."""

    def __init__(self, problem: Problem, budget: Budget) -> None:
        self._problem = problem
        self._budget = budget
        self._generator = ProjectionGenerator(problem, budget)
        self._collection = PatternCollection(self._generator)
        self._heuristics: dict[str, ProjectionHeuristic] = {}

    def heuristic(self, effort: str = "thorough") -> ProjectionHeuristic:
        """Loads or builds the databases for one of the EFFORTS, unless larger ones are in memory or stored."""
        if effort not in self._heuristics:
            symmetries = self._symmetries
            self._collection.use_at_least(self._generator.limit_for(EFFORTS[effort]), self._budget)
            self._heuristics[effort] = self._lay_out(symmetries)
        return self._heuristics[effort]

    def _lay_out(self, symmetries: Sequence[Symmetry]) -> ProjectionHeuristic:
        limit, databases, array = self._collection.current
        offsets = list(accumulate((len(database.values) for database in databases), initial=0))
        lookups = []
        for symmetry in symmetries:
            for offset, database in zip(offsets, databases, strict=False):
                terms = self._generator.abstractions[database.spec].terms
                lookup = [[terms[variable][x] for x in values] for variable, values in zip(*symmetry, strict=True)]
                lookup[0] = [offset + term for term in lookup[0]]  # each index has one term of the first variable
                lookups.append(lookup)

        # The kernel adds up each run of lookups, and takes the greatest of those totals.
        is_additive = self._generator.is_additive[limit]
        run = max(len(databases), 1) if is_additive else 1
        run_ends = aligned(range(run, len(lookups) + 1, run), np.int64)
        packing = Packing(self._problem.rules.sizes)
        summary = self._collection.describe(additive=is_additive, symmetries=len(symmetries))
        description = f"{summary} ({self._collection.describe_building(BuildCounts())})"
        arrays = no_moves().heuristic._replace(entries=packing.sums(lookups), ends=run_ends, table=array)
        return ProjectionHeuristic(arrays, is_additive, description, packing)

    @cached_property
    def _symmetries(self) -> Sequence[Symmetry]:
        """The symmetries to look a state up under. They keep the goal, so each image is as far from it as the state."""
        problem = self._problem
        if not problem.goals or len(problem.goals) > 1:
            return [identity(problem.rules.sizes)]
        unchanged, *others = stabiliser(problem.rules, problem.goals[0], problem.tick)
        if problem.tokens:  # renaming values differently in different places could change which tokens there are
            useful = [symmetry for symmetry in others if len(set(symmetry.values)) == 1]
        else:  # renaming only values changes no projection's distances
            useful = [symmetry for symmetry in others if symmetry.variables != unchanged.variables]
        return [unchanged, *useful][:_MOST_SYMMETRIES]


@kept_by_job
def projections_for(job: Job, start: State) -> Projections:
    return Projections(problem_for(job, start), job.budget)
