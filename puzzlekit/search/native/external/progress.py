"""The *progress* of a search on disk: how far it has come, and which *runs* (sorted files of states) it still needs.

It is saved as JSON in the folder's manifest, so that the search can be resumed.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, Self

import attrs

from puzzlekit.rules.rule_set import Code
from puzzlekit.search.native.external.run_writer import Cost
from puzzlekit.search.native.external.runs import SortedRun


@attrs.define
class DiskLayer:
    """The states at one distance from the end where a search began."""

    cost: Cost  # that distance. Without costs, it is the depth.
    stored: int  # states in the runs
    states: int  # the stored states, and those that are symmetric to them
    runs: list[SortedRun]  # no two hold the same state. The list is emptied once the layer is not needed.


@attrs.define
class SideProgress:
    """A search from the start, or from the goals."""

    layers: list[DiskLayer] = attrs.Factory(list)
    arrivals: dict[Cost, list[SortedRun]] = attrs.Factory(dict)  # successors that may be duplicates, by total cost
    settled: list[SortedRun] = attrs.Factory(list)  # successors that are known to be new, for the next layer
    seen: list[list[SortedRun]] = attrs.Factory(list)  # if moves may be one-way: all layers, merged into a few sets
    is_expanded: bool = True  # whether the successors of the last layer have been made

    def runs(self) -> Iterator[SortedRun]:
        for runs in [*(layer.runs for layer in self.layers), *self.arrivals.values(), self.settled, *self.seen]:
            yield from runs

    def forget(self) -> None:
        """Drop all the runs, and keep only the counts."""
        for layer in self.layers:
            layer.runs = []
        self.arrivals = {}
        self.settled = []
        self.seen = []


@attrs.define
class SavedProgress:
    """The progress of one search. A folder may hold several, for different questions.

    Attributes:
        plan: all that gives the records their meaning, such as their layout and the symmetries.
        ending: None while the search goes on. It ends at a "goal", at a "meeting" of its two sides, when a side is
            "exhausted", or when it is "bounded" by a solution that is already known.
        code: the state of the goal or the meeting.
        ends: the details of the ending: [the side that reached it, its depth on the other side] for "meeting", [side]
            for "exhausted", and [lower bound] for "bounded". A side is an index into `sides`.
        path: the solution, once it has been traced back.
        layer_bytes: all the bytes of layers that have been written.
        far_bytes: all the bytes of successors that were written out to be merged in a later round.
    """

    plan: dict[str, Any] = attrs.Factory(dict)
    sides: list[SideProgress] = attrs.Factory(list)
    ending: str | None = None
    code: Code | None = None
    ends: list[int] = attrs.Factory(list)
    path: list[Code] | None = None
    layer_bytes: int = 0
    far_bytes: int = 0

    def runs(self) -> Iterator[SortedRun]:
        for side in self.sides:
            yield from side.runs()

    def clear(self) -> None:
        for name, value in attrs.asdict(SavedProgress(), recurse=False).items():
            setattr(self, name, value)

    def to_json(self) -> dict[str, Any]:
        sides = [
            {
                "layers": [[str(layer.cost), layer.stored, layer.states, _rows(layer.runs)] for layer in side.layers],
                "arrivals": {str(cost): _rows(runs) for cost, runs in side.arrivals.items()},
                "settled": _rows(side.settled),
                "seen": list(map(_rows, side.seen)),
                "is_expanded": side.is_expanded,
            }
            for side in self.sides
        ]
        return attrs.asdict(self, recurse=False) | {"sides": sides}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        sides = [
            SideProgress(
                [DiskLayer(_cost(cost), stored, states, _runs(rows)) for cost, stored, states, rows in side["layers"]],
                {_cost(cost): _runs(rows) for cost, rows in side["arrivals"].items()},
                _runs(side["settled"]),
                list(map(_runs, side["seen"])),
                side["is_expanded"],
            )
            for side in saved["sides"]
        ]
        progress = cls(**saved)
        progress.sides = sides
        if saved["code"] is not None:
            progress.code = tuple(saved["code"])
        if saved["path"] is not None:
            progress.path = list(map(tuple, saved["path"]))
        return progress


def _cost(text: str) -> Cost:
    return Fraction(text) if "/" in text else int(text)


def _rows(runs: list[SortedRun]) -> list[list[Any]]:
    """The runs as JSON. Their last two fields hold keys, which may have too many digits for decimal."""
    return [[*run[:-2], list(map(hex, run.samples)), hex(run.last)] for run in runs]


def _runs(rows: list[list[Any]]) -> list[SortedRun]:
    return [
        SortedRun._make([*facts, tuple(int(key, 16) for key in keys), int(last, 16)]) for *facts, keys, last in rows
    ]
