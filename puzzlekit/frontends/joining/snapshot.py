"""Finds all that a stretch of traced code could change, so that it can be put back or merged."""

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterable, Iterator
from types import CellType, ModuleType
from typing import Any

from puzzlekit.frontends.joining.cases import Cases
from puzzlekit.frontends.joining.path import JoiningPath
from puzzlekit.frontends.joining.stand_in import Container, Contents, Primitive, StandIn, are_same_entries
from puzzlekit.frontends.joining.texts import LazyText
from puzzlekit.frontends.joining.variables import Unmerged
from puzzlekit.frontends.purity.watch import PurityWatch
from puzzlekit.frontends.tracer.builtin_models import HeldMethod
from puzzlekit.frontends.tracer.frame import NULL, InterpretedFunction, SharedVariable
from puzzlekit.frontends.tracer.path import OpenIterator, Unknown
from puzzlekit.frontends.traits import holds_mutable
from puzzlekit.model.task import Task
from puzzlekit.support.object_graph import SCALARS, are_identical, items_in

_LEAVES = SCALARS | {Unknown, Cases, Unmerged, LazyText, Primitive, range, CellType, ModuleType, object}
_REAL_CONTAINERS = (list, dict, set, deque, defaultdict, Counter, OrderedDict)


def is_iterator(value: Any) -> bool:
    return type(value) not in _LEAVES and isinstance(value, OpenIterator | Iterator)


class Snapshot:
    """The mutable objects that some values lead to. The puzzle's own data is left to the watch.

    Attributes:
        containers: the mutable stand-ins, with their contents.
        cells: the variables that inner functions share, with their values.
        is_complete: False if something else might change unseen, such as an iterator.
    """

    def __init__(self, path: JoiningPath, watch: PurityWatch, roots: Iterable[Any]) -> None:
        self.containers: list[tuple[Container, Contents]] = []
        self.cells: list[tuple[SharedVariable, Any]] = []
        self.is_complete = True
        self._real: list[tuple[Any, list[Any]]] = []
        self._path = path
        self._watch = watch
        self._seen: set[int] = set()
        self._visit_all(list(roots))

    def _visit_all(self, values: Any) -> bool:
        """Returns whether all of them are immutable."""
        self._path.steps += 1 + len(values) // 8
        if _LEAVES.issuperset(map(type, values)):
            return True
        immutable = self._path.immutable
        results = [self._visit(value) for value in values if type(value) not in _LEAVES and id(value) not in immutable]
        return all(results)

    def _visit(self, value: Any) -> bool:
        if id(value) in self._seen:
            return False
        self._seen.add(id(value))
        is_immutable = self._record(value)
        if is_immutable:
            self._path.immutable[id(value)] = value
        return is_immutable

    def _record(self, value: Any) -> bool:
        if isinstance(value, Container) and value.is_mutable:
            if value.escaped is None:
                self.containers.append((value, value.saved()))
            self._visit_all(value.parts() if value.escaped is None else [value.escaped])
        elif isinstance(value, StandIn):
            return self._visit_all(value.parts())
        elif isinstance(value, tuple):
            return self._visit_all(value)
        elif type(value) is SharedVariable:
            self.cells.append((value, getattr(value, "cell_contents", NULL)))
            self._visit_all([self.cells[-1][1]])
        elif type(value) is InterpretedFunction:
            self._visit_all([*value.cells, value.defaults, *value.keyword_defaults.values()])
        elif type(value) is HeldMethod:
            self._visit_all([value.owner])
        elif self._watch.reaches(value) or isinstance(value, Task):
            return True
        elif type(value) in _REAL_CONTAINERS:
            self._real.append((value, items_in(value)))
            self._visit_all(self._real[-1][1])
        elif callable(value) and hasattr(value, "__self__"):
            return self._visit_all([value.__self__])
        elif holds_mutable(value):
            self.is_complete = False
        else:
            return True
        return False

    def is_restorable(self) -> bool:
        """Whether only stand-ins and shared variables have changed."""
        return self.is_complete and all(are_identical(before, items_in(value)) for value, before in self._real)

    def changed_containers(self) -> dict[int, Contents]:
        """The present contents of the containers that have changed, by their place in `containers`."""
        changed = {}
        for place, (container, before) in enumerate(self.containers):
            now = container.saved()
            if not are_same_entries(before.entries, now.entries):
                changed[place] = now
        return changed

    def cell_values(self) -> list[Any]:
        return [getattr(cell, "cell_contents", NULL) for cell, _ in self.cells]

    def restore(self) -> None:
        for container, before in self.containers:
            container.restore(before)
        for cell, value in self.cells:
            set_cell(cell, value)


def set_cell(cell: SharedVariable, value: Any) -> None:
    cell.cell_contents = value
    if value is NULL:
        del cell.cell_contents
