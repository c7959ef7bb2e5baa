"""Lets a checkpoint save and restore a breadth-first search in Python: its last layer, and all the states seen.

Parents are not saved, as only a search that counts layers uses this.
"""

from collections.abc import Callable
from typing import Any

from puzzlekit.storage.checkpoint import Fill
from puzzlekit.storage.states import dump_states, load_states
from puzzlekit.support.breadth_first import BreadthFirst
from puzzlekit.support.search_statistics import Statistics

_STATES_READ_BACK = 100  # at each save, to find out early that the checkpoint could not be read


class ResumablePythonSearch:
    """The search as a `checkpoint.Resumable`. `run(depth)` advances it to that depth."""

    def __init__(self, search: BreadthFirst, statistics: Statistics, run: Callable[[int], None]) -> None:
        self._search = search
        self.statistics = statistics
        self.run = run

    @property
    def exhausted(self) -> bool:
        return not self._search.layer

    def snapshot(self) -> tuple[dict[str, Any], list[bytes]]:
        layer = self._search.layer
        data = dump_states((layer, list(self._search.parents)), sample=layer[:_STATES_READ_BACK])
        return {"bytes": len(data)}, [data]

    def restore(self, facts: dict[str, Any], fill: Fill) -> None:
        data = bytearray(facts["bytes"])
        fill(memoryview(data))
        self._search.layer, seen = load_states(data)
        self._search.parents = dict.fromkeys(seen)
        self._search.depth = self.statistics.radius  # the checkpoint has already restored the statistics
