"""The tables that a puzzle could have at each size, and what they would cost. Costs are in nodes of the search."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from puzzlekit.engines import pattern_files
from puzzlekit.engines.compiled.deepening.table import prefix_of
from puzzlekit.engines.compiled.filling import sliding
from puzzlekit.engines.structure.pieces.groups import Group, adding_groups, covering_groups, entries
from puzzlekit.engines.structure.pieces.model import Pieces
from puzzlekit.engines.structure.pieces.views import Views, plain_views, views_of

Tick = Callable[[], None]

FIRST_ENTRIES = 1 << 12
LIMITS = [1 << bits for bits in range(1, 41)]  # on the entries of one table
# Measured on tiles, cubes and TopSpin. A node of pieces that turn takes about three times as long as one that slides.
_TABLE, _SHAPE, _SLID_ENTRY, _TURNED_ENTRY, _TURNED_MOVE = 1e5, 3, 0.7, 0.15, 0.025


class Plan(NamedTuple):
    entries: int
    cost: float
    peak: int  # bytes, while they are built


class Plans:
    def __init__(self, pieces: Pieces) -> None:
        self._pieces = pieces
        self._views: Views | None = None
        self._plans: dict[int, Plan] = {}
        self._groups: dict[int, list[Group]] = {}

    def views(self, tick: Tick) -> Views:
        self._views = self._views or views_of(self._pieces, tick)
        return self._views

    def first(self) -> list[Group]:
        """Tiny tables, chosen with no thought."""
        if self._pieces.slides:
            return adding_groups(self._pieces, FIRST_ENTRIES, None)
        return covering_groups(self._pieces, FIRST_ENTRIES, plain_views(self._pieces))

    def groups(self, limit: int, tick: Tick) -> list[Group]:
        if limit not in self._groups and self._pieces.slides:
            self._groups[limit] = adding_groups(self._pieces, limit, tick)
        elif limit not in self._groups:
            self._groups[limit] = covering_groups(self._pieces, limit, self.views(tick))
        return self._groups[limit]

    def cost(self, group: Group) -> float:
        pieces, size = self._pieces, entries(self._pieces, group)
        if pieces.slides:
            return _TABLE + _SLID_ENTRY * size + _SHAPE * sliding.graph_size(pieces, len(group))
        return _TABLE + size * (_TURNED_ENTRY + _TURNED_MOVE * len(pieces.moves))

    def plan(self, limit: int, tick: Tick) -> Plan:
        if limit not in self._plans:
            tick()
            pieces = self._pieces
            groups = adding_groups(pieces, limit, None) if pieces.slides else self.groups(limit, tick)
            sizes = [entries(pieces, group) for group in groups]
            spare = (
                [sliding.bytes_to_fill(pieces, len(g)) for g in groups] if pieces.slides else [s // 4 for s in sizes]
            )
            self._plans[limit] = Plan(sum(sizes), sum(map(self.cost, groups)), sum(sizes) + max(spare, default=0))
        return self._plans[limit]

    def stored_limits(self) -> list[int]:
        """Those that some file on the disk may belong to, the largest first."""
        prefix, limits = prefix_of(self._pieces.key), set[int]()
        for path in pattern_files.named(prefix):
            with suppress(ValueError, IndexError):
                group = tuple(map(int, path.name.removeprefix(prefix).split(".")))
                limits.add(1 << (entries(self._pieces, group) - 1).bit_length())
        return sorted(limits, reverse=True)
