"""The pattern databases that a search uses together, and the policy for how large they are.

A generator offers one set of patterns for each *limit*, which is the most abstract states that one database may have.
The policy chooses the limit:

- A search starts at the limit that it asks for, or at a higher limit whose databases are already stored.
- A search that can forecast its work calls `grow`, which raises the limit if building should cost less than it saves.
- The databases stay within the memory budget. If the search stores its states, as A* does, they take only a quarter.

Work is counted in search nodes, not in seconds, so that the same calls make the same choices.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from puzzlekit.search.native.pattern_databases.database import DamagedDatabase, PatternDatabase, PatternSpec
from puzzlekit.storage import cache, pattern_files
from puzzlekit.support.arrays import Array, zeros
from puzzlekit.support.errors import LimitReached
from puzzlekit.support.limits.budget import Budget
from puzzlekit.support.text import counted

FREE_ENTRIES = 1 << 12  # a database of this size costs next to nothing
LEAST_WORK = 1e6  # nodes; a shorter search does not repay even the planning of larger databases

_GROWTH_LIMITS = [1 << bits for bits in range(1, 41)]
_GAIN = 0.7  # a search's nodes fall with about this power of the databases' size
_COPY_COST = 0.02  # nodes for each byte that is read from a mapped file into memory
_NODES_A_SECOND = 30e6  # used only to keep within a time limit, and to warn of a long wait
_LONG_WAIT_SECONDS = 3
_MOST_LISTED = 12  # databases whose sizes the user is told one by one
_TIME_SHARE = 0.25  # of the time that is left, which building may take
_MEMORY_SHARE = 0.9  # of the memory that is left, which the databases may take


def room_beside_stored_states(budget: Budget) -> int:
    """Returns the bytes that databases may take if the search, like A*, needs most of the memory for its states.

    That is a quarter of the room, rounded down to a power of two so that the same patterns are chosen in most runs.
    """
    quarter = max(budget.room() // 4, 1)
    return 1 << (quarter.bit_length() - 1)


class PatternGenerator(ABC):
    """Chooses the patterns of one puzzle, and fills their databases."""

    puzzle_key: str  # identifies the rules and the goals, but not the start
    member_noun: str  # what the patterns consist of, in the plural
    needs_one_array = False  # whether the search wants the databases end to end in memory, and so never mapped

    @abstractmethod
    def patterns(self, limit: int, tick: Callable[[], None]) -> list[PatternSpec]:
        """Returns the patterns to use at this limit."""

    def rough_patterns(self, limit: int, tick: Callable[[], None]) -> list[PatternSpec]:
        """Returns patterns of the same sizes as `patterns` does. A generator may have a quicker way to those."""
        return self.patterns(limit, tick)

    @abstractmethod
    def likely_limits(self, entry_counts: set[int], above: int) -> Iterable[int]:
        """Returns the limits higher than `above` that databases of these sizes may belong to. This must be quick."""

    @abstractmethod
    def contents_key(self, spec: PatternSpec) -> str:
        """Returns a text that, together with `puzzle_key`, determines the entries of this pattern's database."""

    @abstractmethod
    def fill(self, blanks: Iterable[PatternDatabase], budget: Budget) -> Iterator[PatternDatabase]:
        """Fills the blank databases, and yields each as soon as it is complete."""

    def path_of(self, spec: PatternSpec) -> Path | None:
        """Returns the path of this pattern's file, or None if its database is too small to be stored."""
        if not spec.is_stored:
            return None
        return pattern_files.path_for(self.puzzle_key, self.contents_key(spec), spec.entries)


class DatabaseSet(NamedTuple):
    """The databases of one limit. Kernels hold their addresses, so a set is replaced and never changed."""

    limit: int
    databases: Sequence[PatternDatabase]
    array: Array  # the databases end to end if the generator needs that, and otherwise empty

    @property
    def entries(self) -> int:
        return sum(database.spec.entries for database in self.databases)


class BuildCounts(NamedTuple):
    built: int = 0
    damaged: int = 0


class _DatabaseTotals(NamedTuple):
    entries: int
    cost: float
    peak_bytes: int  # while the databases are built


class PatternCollection:
    """Holds a generator's `current` databases, and replaces them as the policy decides."""

    def __init__(self, generator: PatternGenerator) -> None:
        self.generator = generator
        self.current = DatabaseSet(0, [], zeros(0, np.uint8))
        self.counts = BuildCounts()
        self.work = 0  # the nodes that the searches so far would take with the current databases; searches add to it
        self._work_at_loading = 0
        self._totals_by_limit: dict[int, _DatabaseTotals] = {}

    def use(self, limit: int, budget: Budget) -> None:
        """Switches to the databases of this limit. Those that are neither in memory nor stored are built."""
        entries_before = self.current.entries
        self.current = self._assemble(limit, budget)
        if self.current.entries > entries_before:
            self.work = int(self.work * (entries_before / self.current.entries) ** _GAIN)
        self._work_at_loading = self.work

    def use_at_least(self, limit: int, budget: Budget) -> None:
        """Switches to this limit, or to the highest one whose databases are stored. The limit never falls."""
        if entry_counts := pattern_files.stored_entry_counts(self.generator.puzzle_key):
            candidates = self.generator.likely_limits(entry_counts, above=max(limit, self.current.limit))
            for candidate in sorted(candidates, reverse=True):
                if self._is_ready(candidate, budget):
                    limit = candidate
                    break
        if limit > self.current.limit:
            self.use(limit, budget)

    def use_largest_within(self, most_bytes: int, budget: Budget) -> None:
        """Switches to the largest databases that fit in this size, whatever they cost to build."""
        if limits := [limit for limit, _ in self._higher_limits(most_bytes, budget)]:
            self.use(limits[-1], budget)

    def grow(self, forecast: float, budget: Budget) -> None:
        """Switches to larger databases if that should pay, before a search of about `forecast` more nodes.

        Later searches are expected to take as many nodes again as the earlier ones did. If larger databases do not
        pay, mapped ones may be read into memory. That raises DamagedDatabase if a file turns out to be damaged.
        """
        work = forecast + self.work
        if work < LEAST_WORK:
            return
        size = max(self.current.entries, FREE_ENTRIES)
        room = _MEMORY_SHARE * budget.room()
        best_limit, least_work = None, work
        for limit, totals in self._higher_limits(room, budget):
            if totals.cost > min(work, _TIME_SHARE * budget.seconds_left * _NODES_A_SECOND):
                break
            expected_work = totals.cost + work * (size / totals.entries) ** _GAIN
            if expected_work < least_work and totals.peak_bytes <= room:
                best_limit, least_work = limit, expected_work
        try:
            if best_limit:
                self.use(best_limit, budget)
            elif work - self._work_at_loading > _COPY_COST * size and size < room:
                self._read_into_memory(budget)  # lookups are quicker there, and the work since loading repays the copy
        except LimitReached as stop:
            if stop.limit != "memory":  # without the memory, the search goes on with the databases that it has
                raise

    def is_usable(self, budget: Budget) -> bool:
        """Returns whether the current databases, kept from an earlier call, are unchanged and fit in this budget."""
        databases = self.current.databases
        if any(database.is_stale for database in databases):
            return False
        return sum(database.unread_bytes for database in databases) <= _MEMORY_SHARE * budget.room()

    def rebuild(self, damaged: PatternSpec, budget: Budget) -> None:
        """Replaces a database in whose file a search has found damage."""
        self._discard(damaged)
        self.current = self._assemble(self.current.limit, budget, damaged)

    def describe(self, *, additive: bool, symmetries: int) -> str:
        """Returns a phrase for the user about the current databases, and how the search combines them."""
        databases = self.current.databases
        counts = [len(database.spec.members) for database in databases]
        sizes = " + ".join(map(str, counts)) or "no"
        if len(counts) > _MOST_LISTED:
            sizes = f"up to {max(counts)}"
        parts = [
            f"{counted(len(databases), 'pattern database')} over {sizes} {self.generator.member_noun}",
            "added up" if additive else "of which the greatest counts",
        ]
        if symmetries > 1:
            parts.append(f"read under {symmetries} symmetries")
        return ", ".join(parts)

    def describe_building(self, before: BuildCounts) -> str:
        """Returns a phrase for the user about the size of the databases, and what was built since `before`."""
        text = f"{self.current.entries:,} bytes; {self.counts.built - before.built} built now"
        if damaged := self.counts.damaged - before.damaged:
            text += f", {damaged} as their files were damaged"
        return text

    def _totals(self, limit: int, budget: Budget) -> _DatabaseTotals:
        if limit not in self._totals_by_limit:
            budget.tick()
            specs = self.generator.rough_patterns(limit, budget.tick)
            entries = sum(spec.entries for spec in specs)
            scratch_bytes = max((spec.scratch_bytes for spec in specs), default=0)
            self._totals_by_limit[limit] = _DatabaseTotals(
                entries, sum(spec.cost for spec in specs), entries + scratch_bytes
            )
        return self._totals_by_limit[limit]

    def _higher_limits(self, most_bytes: float, budget: Budget) -> Iterator[tuple[int, _DatabaseTotals]]:
        """Yields, in ascending order, the limits that give more entries than there are now and fit in this size."""
        largest = max((database.spec.states for database in self.current.databases), default=0)
        for limit in _GROWTH_LIMITS:
            if largest < limit < 2 * most_bytes:  # an entry is a byte, and databases may fall short of their limit
                totals = self._totals(limit, budget)
                if self.current.entries < totals.entries <= most_bytes:
                    yield limit, totals

    def _is_ready(self, limit: int, budget: Budget) -> bool:
        """Returns whether this limit gives more entries than there are now, with nothing large left to build."""
        if not self.current.entries < self._totals(limit, budget).entries <= _MEMORY_SHARE * budget.room():
            return False
        paths = map(self.generator.path_of, self.generator.patterns(limit, budget.tick))
        return all(path.exists() for path in paths if path)

    def _assemble(self, limit: int, budget: Budget, damaged: PatternSpec | None = None) -> DatabaseSet:
        specs = self.generator.patterns(limit, budget.tick)
        array, buffers = zeros(0, np.uint8), {}
        if self.generator.needs_one_array:
            offsets = list(accumulate((spec.padded_size for spec in specs), initial=0))
            array = zeros(offsets[-1], np.uint8)
            buffers = {spec: array[first:end] for spec, (first, end) in zip(specs, pairwise(offsets), strict=True)}

        databases = {}
        for spec in specs:
            if spec != damaged and (database := self._find(spec, buffers.get(spec), budget)):
                databases[spec] = database

        missing = [spec for spec in specs if spec not in databases]
        if sum(spec.cost for spec in missing) > _LONG_WAIT_SECONDS * _NODES_A_SECOND:
            budget.say(f"Building pattern databases. They are kept in {cache.folder()} for the next time.")
        # Lazily, so that a generator which fills one database at a time has the others' memory for its scratch space.
        blanks = (
            PatternDatabase.blank(spec, self.generator.path_of(spec), budget, buffers.get(spec)) for spec in missing
        )
        for database in self.generator.fill(blanks, budget):
            self.counts = self.counts._replace(built=self.counts.built + 1)
            database.save(budget)
            databases[database.spec] = database
        return DatabaseSet(limit, [databases[spec] for spec in specs], array)

    def _find(self, spec: PatternSpec, buffer: Array | None, budget: Budget) -> PatternDatabase | None:
        """Returns the database from memory or a mapped file, or None. Given a buffer, reads the file into that."""
        path = self.generator.path_of(spec)
        if buffer is None:
            for database in self.current.databases:
                if database.spec == spec and not database.is_stale:
                    return database
            return PatternDatabase.map(spec, path) if path else None
        try:
            return PatternDatabase.read(spec, path, budget, buffer) if path else None
        except DamagedDatabase:
            self._discard(spec)
            return None

    def _discard(self, damaged: PatternSpec) -> None:
        self.counts = self.counts._replace(damaged=self.counts.damaged + 1)
        if path := self.generator.path_of(damaged):
            with suppress(OSError):
                path.unlink()

    def _read_into_memory(self, budget: Budget) -> None:
        databases = list(self.current.databases)
        if not any(database.is_mapped for database in databases):
            return
        for number, database in enumerate(databases):
            if database.path and database.is_mapped:
                databases[number] = PatternDatabase.read(database.spec, database.path, budget, None) or database
        self.current = self.current._replace(databases=databases)
