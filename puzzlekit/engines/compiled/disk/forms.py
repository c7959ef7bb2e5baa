"""What a search on disk needs of its states and moves."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

from puzzlekit.engines.compiled.disk.outbox import Cost, Outbox
from puzzlekit.engines.compiled.disk.records import Shape
from puzzlekit.engines.compiled.disk.runs import Run
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.model.rules import Code


class Hand(Protocol):
    """One thread's tools."""

    worker: Any
    outbox: Outbox
    tick: Callable[[], None]


class Form(Protocol):
    """One direction of a search. Threads share it."""

    shape: Shape
    scale: int  # units in a cost of 1; or 0, where moves have no costs
    keeps_near: bool  # whether `expand` gives back successors, and so must see the previous layer

    def worker(self) -> Any: ...

    def record(self, code: Code) -> Array:
        """The one that stands for this state, as a row."""

    def code(self, records: Array) -> Code:
        """The first state."""

    def weigh(self, hand: Hand, records: Array) -> tuple[int, int]:
        """How many states these hold, and how many they stand for."""

    def first_watched(self, hand: Hand, records: Array) -> Code | None: ...

    def expand(self, hand: Hand, records: Array, previous: Array) -> Iterator[Array]:
        """Successors go to the outbox; or are given in order, if they lie among these keys and are in neither array."""

    def project(self, hand: Hand, records: Array, other: Sequence[Run]) -> None:
        """Puts into the outbox what the search from the other end would hold for each state that these stand for."""

    def first_parent(self, hand: Hand, records: Array, child: Code, cost: Cost) -> Code | None: ...
