"""A breadth-first search in Python, as a checkpoint holds it."""

import pickle
import sys
from collections.abc import Callable
from enum import Enum
from io import BytesIO
from typing import Any

from puzzlekit.engines.checkpoint import Fill
from puzzlekit.engines.statistics import Statistics
from puzzlekit.model.breadth_first import BreadthFirst
from puzzlekit.model.errors import UsageError
from puzzlekit.model.rods.stacks import stacks


class _StateReader(pickle.Unpickler):
    """Makes only loaded classes that compare by value, so that a checkpoint cannot name a function to call."""

    def find_class(self, module: str, name: str) -> Any:
        found: Any = sys.modules.get(module)
        for part in name.split("."):
            found = getattr(found, part, None)
        by_value = isinstance(found, type) and (issubclass(found, Enum) or found.__eq__ is not object.__eq__)
        if found is stacks or (by_value and found.__hash__):
            return found
        raise pickle.UnpicklingError(f"{module}.{name} is not a class of states")


def dump_states(states: Any, sample: Any = None) -> bytes:
    """Reads the sample back first; or, without one, all."""
    try:
        _StateReader(BytesIO(pickle.dumps(states if sample is None else sample, 5))).load()
        return pickle.dumps(states, 5)
    except (pickle.PickleError, TypeError, AttributeError) as error:
        raise UsageError(
            f"These states cannot be saved: {error}. Build them from tuples and top-level classes."
        ) from None


def load_states(data: bytes | bytearray) -> Any:
    try:
        return _StateReader(BytesIO(data)).load()
    except pickle.UnpicklingError as error:
        raise UsageError(f"The checkpoint cannot be read: {error}.") from None


class SavedSearch:
    def __init__(self, search: BreadthFirst, statistics: Statistics, run: Callable[[int], None]) -> None:
        self._search, self.statistics, self.run = search, statistics, run

    @property
    def exhausted(self) -> bool:
        return not self._search.layer

    def snapshot(self) -> tuple[dict[str, Any], list[bytes]]:
        data = dump_states((self._search.layer, list(self._search.parents)), self._search.layer[:100])
        return {"bytes": len(data)}, [data]

    def restore(self, facts: dict[str, Any], fill: Fill) -> None:
        fill(memoryview(data := bytearray(facts["bytes"])))
        self._search.layer, seen = load_states(data)
        self._search.parents, self._search.depth = dict.fromkeys(seen), self.statistics.radius
