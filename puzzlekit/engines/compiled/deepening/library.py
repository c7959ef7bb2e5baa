"""All that guides IDA* on one puzzle. It grows when that costs less than it saves, and is kept for the next call.

Work is counted in nodes of the search, not in seconds, so that the same calls make the same choices.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from puzzlekit.engines import cache, pattern_files
from puzzlekit.engines.budget import Budget
from puzzlekit.engines.compiled.deepening.layout import board_of
from puzzlekit.engines.compiled.deepening.plans import FIRST_ENTRIES, LIMITS, Plan, Plans
from puzzlekit.engines.compiled.deepening.readings import AddingReadings, GreatestReadings, Readings
from puzzlekit.engines.compiled.deepening.table import Table, blank, path_of
from puzzlekit.engines.compiled.filling import sliding, turning
from puzzlekit.engines.compiled.runtime import kernel_cache
from puzzlekit.engines.structure.pieces.gaps import gaps_of
from puzzlekit.engines.structure.pieces.groups import Group, entries
from puzzlekit.engines.structure.pieces.model import Pieces
from puzzlekit.engines.structure.pieces.pruning import pruning
from puzzlekit.engines.structure.pieces.views import Views, plain_views
from puzzlekit.model.errors import LimitReached

FIRST_SEQUENCES, _MOST_SEQUENCES = 4000, 1_000_000
LEAST_WORK = 1e6  # nodes, below which it does not pay to look for symmetries

_NODES_A_SECOND = 30e6  # only to keep within a time limit, and to tell the user of a long wait
_GAIN = 0.7  # the nodes fall with about this power of the tables' size
_SEQUENCE, _COPIED_BYTE = 100, 0.02  # their costs in nodes
_PRUNING_SHARE = 0.2  # of the search, that a longer look for redundant sequences may take
_ROOM_SHARE = 0.9


class Library:
    def __init__(self, pieces: Pieces, budget: Budget) -> None:
        self.pieces, self.folder, self._plans = pieces, pattern_files.folder(), Plans(pieces)
        self.gaps = gaps_of(pieces, budget.tick)
        self._prune(FIRST_SEQUENCES, budget)
        self.work = self._mapped_at = 0  # nodes that the searches so far would take with the present tables
        self.built = 0  # tables
        self._wants_tables = True
        self.readings = self._first(budget)

    def _prune(self, most_sequences: float, budget: Budget) -> None:
        self.pruning = pruning(self.pieces, most_sequences, budget.tick)
        self.board = board_of(self.pieces, self.pruning)

    def _first(self, budget: Budget) -> Readings:
        return self._readings([] if self.gaps else self._plans.first(), {}, plain_views(self.pieces), budget)

    def open(self, budget: Budget) -> None:
        """With the largest tables that are in hand or on the disk."""
        tables, room = self.readings.tables, _ROOM_SHARE * budget.room()
        if not all(table.is_current for table in tables) or sum(table.unread for table in tables) > room:
            self.readings = self._first(budget)
        for limit in self._plans.stored_limits() if self._wants_tables else ():
            if self.readings.size < self._plans.plan(limit, budget.tick).entries <= room:
                groups = self._plans.groups(limit, budget.tick)
                large = [group for group in groups if entries(self.pieces, group) >= pattern_files.LEAST_STORED]
                if all(path_of(self.pieces.key, group).exists() for group in large):
                    self._use(limit, budget)
                    return

    def _larger(self, most_bytes: float, budget: Budget) -> Iterator[tuple[int, Plan]]:
        largest = max((table.entries for table in self.readings.tables), default=0)
        for limit in LIMITS:
            if largest < limit < 2 * most_bytes:
                plan = self._plans.plan(limit, budget.tick)
                if self.readings.size < plan.entries <= most_bytes:
                    yield limit, plan

    def improve(self, forecast: float, budget: Budget) -> None:
        """Before a round of so many nodes. Searches like those so far are expected to take as much again."""
        work, size = forecast + self.work, max(self.readings.size, FIRST_ENTRIES)
        if self.pruning.next_work <= (sequences := min(_PRUNING_SHARE * work / _SEQUENCE, _MOST_SEQUENCES)):
            self._prune(sequences, budget)
        if work < LEAST_WORK or not self._wants_tables:
            return
        room, best, least = _ROOM_SHARE * budget.room(), None, work
        for limit, plan in self._larger(room, budget):
            if plan.cost > min(work, budget.seconds_left * _NODES_A_SECOND / 4):
                break
            if (total := plan.cost + work * (size / plan.entries) ** _GAIN) < least and plan.peak <= room:
                best, least = limit, total
        try:
            if best:
                self._use(best, budget)
            elif work - self._mapped_at > _COPIED_BYTE * size and size < room:
                self._copy(budget)
        except LimitReached as stop:
            if stop.limit != "memory":
                raise

    def prepare(self, most_bytes: int, budget: Budget) -> None:
        """The largest tables within this size."""
        self.readings, self._wants_tables = self._first(budget), True
        for limit, _ in [*self._larger(most_bytes, budget)][-1:]:
            self._use(limit, budget)

    def replace(self, damaged: Table, budget: Budget) -> None:
        with suppress(OSError):
            damaged.path.unlink()
        readings = self.readings
        held = {g: None if t is damaged else t for g, t in zip(readings.groups, readings.tables, strict=True)}
        self.readings = self._readings(readings.groups, held, readings.views, budget)

    def give_up_tables(self, budget: Budget) -> None:
        self.readings, self._wants_tables = self._first(budget), False

    def _copy(self, budget: Budget) -> None:
        readings = self.readings
        if any(table.sums is not None for table in readings.tables):
            tables = (table if table.sums is None else table.in_memory(budget) for table in readings.tables)
            held: dict[Group, Table | None] = dict(zip(readings.groups, tables, strict=True))
            self.readings = self._readings(readings.groups, held, readings.views, budget)

    def _use(self, limit: int, budget: Budget) -> None:
        before = self.readings
        held: dict[Group, Table | None] = dict(zip(before.groups, before.tables, strict=True))
        self.readings = self._readings(
            self._plans.groups(limit, budget.tick), held, self._plans.views(budget.tick), budget
        )
        self.work = self._mapped_at = int(self.work * min(1, before.size / self.readings.size) ** _GAIN)

    def _readings(self, groups: list[Group], held: dict[Group, Table | None], views: Views, budget: Budget) -> Readings:
        """Tables that are not held are mapped, or else built. Those that are held as None are built."""
        pieces, tables = self.pieces, []
        found = [held[g] if g in held else Table.mapped(path_of(pieces.key, g), entries(pieces, g)) for g in groups]
        missing = [group for group, table in zip(groups, found, strict=True) if table is None]
        if sum(map(self._plans.cost, missing)) > 3 * _NODES_A_SECOND:
            budget.say(f"Building pattern databases. They are kept in {cache.folder()} for the next time.")
        fill = sliding.Filler(pieces, budget) if pieces.slides else partial(turning.fill, pieces, budget)
        for group, table in zip(groups, found, strict=True):
            if table is None:
                size = entries(pieces, group)
                table = Table(path_of(pieces.key, group), size, blank(size, budget))
                fill(table.values, group)
                self.built += 1
                if size >= pattern_files.LEAST_STORED:
                    table.save(budget)
            tables.append(table)
        if pieces.slides:
            return AddingReadings(pieces, groups, tables, views)
        return GreatestReadings(pieces, groups, tables, views, self.gaps)


_kept: list[Library] = []  # that of the last puzzle alone, as it may hold gigabytes


def library_for(pieces: Pieces, budget: Budget) -> Library:
    kernel_cache.load(budget, "deepening", "filling")
    _kept[:] = [one for one in _kept if (one.pieces.key, one.folder) == (pieces.key, pattern_files.folder())]
    _kept[:] = [library := next(iter(_kept), None) or Library(pieces, budget)]
    return library


def forget() -> None:
    _kept.clear()
