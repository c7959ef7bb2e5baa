"""An exploration in Python that can be saved between layers."""

import pickle
import sys
from enum import Enum
from io import BytesIO
from typing import Any

from puzzlekit.engines.base import Job, Tally
from puzzlekit.engines.checkpoint import Fill
from puzzlekit.engines.python.meeting import RESIZE_BYTES
from puzzlekit.model.errors import UsageError
from puzzlekit.model.puzzle import State
from puzzlekit.model.rods.stacks import stacks
from puzzlekit.model.soundness import explained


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


class Layers:
    def __init__(self, job: Job) -> None:
        self._job, self.tally = job, Tally(algorithm="bfs")
        self._layer = [job.task.start]
        self._seen: set[State] = set(self._layer)
        self.tally.add_layers([1], 0)

    @property
    def exhausted(self) -> bool:
        return not self._layer

    def run(self, horizon: int) -> None:
        puzzle, budget, seen, tally = self._job.puzzle, self._job.budget, self._seen, self.tally
        while self._layer and tally.radius < horizon:
            previous, self._layer = self._layer, []
            for state in previous:
                with explained(puzzle, state):
                    for _, after in puzzle.successors(state):
                        budget.tick(len(seen) * RESIZE_BYTES)
                        if after not in seen:
                            seen.add(after)
                            self._layer.append(after)
            tally.expanded = tally.states
            if self._layer:
                tally.add_layers([len(self._layer)], tally.radius + 1)
            budget.states, budget.depth = tally.states, tally.radius

    def snapshot(self) -> tuple[dict[str, Any], list[bytes]]:
        try:
            _StateReader(BytesIO(pickle.dumps(self._layer[:100], 5))).load()
            data = pickle.dumps((self._layer, list(self._seen)), 5)
        except (pickle.PickleError, TypeError, AttributeError) as error:
            raise UsageError(
                f"These states cannot be saved: {error}. Build them from tuples and top-level classes."
            ) from None
        return {"bytes": len(data)}, [data]

    def restore(self, facts: dict[str, Any], fill: Fill) -> None:
        fill(memoryview(data := bytearray(facts["bytes"])))
        try:
            self._layer, seen = _StateReader(BytesIO(data)).load()
        except pickle.UnpicklingError as error:
            raise UsageError(f"The checkpoint cannot be read: {error}.") from None
        self._seen = set(seen)
