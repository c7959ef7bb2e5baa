"""How far a search on disk has come, and which runs it still needs. This is what its folder saves."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, Self

import attrs

from puzzlekit.engines.compiled.disk.outbox import Cost
from puzzlekit.engines.compiled.disk.runs import Run
from puzzlekit.model.rules import Code
from puzzlekit.model.version import VERSION


@attrs.define
class Layer:
    cost: Cost  # from the seeds; without costs, the depth
    stored: int
    states: int  # that the stored ones stand for
    runs: list[Run]  # no two hold the same state. None are listed once the layer is not needed.


@attrs.define
class Side:
    """A search from the start, or from the goals."""

    layers: list[Layer] = attrs.Factory(list)
    arrivals: dict[Cost, list[Run]] = attrs.Factory(dict)  # successors that are yet to be merged, by their total cost
    settled: list[Run] = attrs.Factory(list)  # states that are known to be in the next layer
    seen: list[list[Run]] = attrs.Factory(list)  # all layers, folded into a few sets, where moves may be one-way
    is_expanded: bool = True  # whether the last layer is

    def runs(self) -> Iterator[Run]:
        for runs in [*(layer.runs for layer in self.layers), *self.arrivals.values(), self.settled, *self.seen]:
            yield from runs

    def forget(self) -> None:
        for layer in self.layers:
            layer.runs = []
        self.arrivals, self.settled, self.seen = {}, [], []


@attrs.define
class Ledger:
    plan: dict[str, Any] = attrs.Factory(dict)  # what decides the records' meaning
    sides: list[Side] = attrs.Factory(list)
    # None while it goes on. Else "goal" or "meeting", at `code`; "exhausted"; or "bounded" by a solution in hand.
    ending: str | None = None
    code: Code | None = None
    # Of a meeting, the side that came to it and the other's depth; else the side that is exhausted, or the bound.
    ends: list[int] = attrs.Factory(list)
    path: list[Code] | None = None
    layer_bytes: int = 0  # written in all
    far_bytes: int = 0  # of successors that any task might have to read

    def runs(self) -> Iterator[Run]:
        for side in self.sides:
            yield from side.runs()

    @property
    def is_from_faulty_compiler(self) -> bool:
        """Whether a release before 0.3, which did not record itself, saved it over a puzzle's own code."""
        return self.plan.get("form") == "own code" and "release" not in self.plan

    def clear(self) -> None:
        for name, value in attrs.asdict(Ledger(), recurse=False).items():
            setattr(self, name, value)

    def to_json(self) -> dict[str, Any]:
        sides = [
            {
                "layers": [[str(one.cost), one.stored, one.states, _rows(one.runs)] for one in side.layers],
                "arrivals": {str(cost): _rows(runs) for cost, runs in side.arrivals.items()},
                "settled": _rows(side.settled),
                "seen": list(map(_rows, side.seen)),
                "is_expanded": side.is_expanded,
            }
            for side in self.sides
        ]
        plan = self.plan and self.plan | {"release": VERSION}
        return attrs.asdict(self, recurse=False) | {"plan": plan, "sides": sides}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        sides = [
            Side(
                [Layer(_cost(cost), stored, states, _runs(rows)) for cost, stored, states, rows in side["layers"]],
                {_cost(cost): _runs(rows) for cost, rows in side["arrivals"].items()},
                _runs(side["settled"]),
                list(map(_runs, side["seen"])),
                side["is_expanded"],
            )
            for side in saved["sides"]
        ]
        ledger = cls(**saved)
        ledger.sides, ledger.code = sides, None if saved["code"] is None else tuple(saved["code"])
        ledger.path = saved["path"] and list(map(tuple, saved["path"]))
        return ledger


def _cost(text: str) -> Cost:
    return Fraction(text) if "/" in text else int(text)


def _rows(runs: list[Run]) -> list[list[Any]]:
    return [[*run[:-2], list(map(hex, run.samples)), hex(run.last)] for run in runs]


def _runs(rows: list[list[Any]]) -> list[Run]:
    return [Run._make([*facts, tuple(int(key, 16) for key in keys), int(last, 16)]) for *facts, keys, last in rows]
