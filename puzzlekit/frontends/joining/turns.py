"""Joins the paths through one turn of a loop.

A turn runs code in the loop's own frame. If that is a generator, the turn also runs the loop that consumes its items,
and so on outwards. These frames are the turn's *chain*. Each path begins with the chain as the turn found it.

Python takes the members of a set in an order that a trace cannot know. So the turns of such a loop must commute: they
may only add to containers that the loop does not read, and no turn may read a variable that another turn sets.
"""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from puzzlekit.frontends.joining.conditions import Condition
from puzzlekit.frontends.joining.path import JoiningPath
from puzzlekit.frontends.joining.snapshot import Snapshot, is_iterator, set_cell
from puzzlekit.frontends.joining.stand_in import Container, Contents, Entry, Unmergeable
from puzzlekit.frontends.joining.variables import Unjoinable, Unmerged
from puzzlekit.frontends.purity.watch import PurityWatch
from puzzlekit.frontends.tracer.frame import NULL, SharedVariable
from puzzlekit.frontends.tracer.path import OpenIterator


class LoopIterator(OpenIterator):
    """An iterator that tells a loop under which condition each item is present.

    Attributes:
        container: what it runs over, if that is no iterator.
        generator: the frame that makes the items, if one is interpreted.
        result: what that generator has returned.
        source: the iterator that this one wraps, if the traced code may have that too.
        is_private: whether no other code can have it.
        reads: in a loop over a set, each container with its count of reads when the loop began.
        grown: the ids of those containers that the loop has added to.
    """

    def __init__(self, items: Iterator[Any], entries: Iterator[Entry] | None = None) -> None:
        super().__init__(items)
        self.entries = entries
        self.container: Any = None
        self.generator: Any = None
        self.result: Any = None
        self.source: Any = None
        self.is_private = False
        self.is_unordered = False
        self.reads: dict[int, tuple[Container, int]] = {}
        self.grown: set[int] = set()


class Loop(NamedTuple):
    """A `for` or a `yield from`. `head` is the position of its first step, and `end` of the step after the loop."""

    head: int
    end: int
    assigned: frozenset[str]  # the variables that its body sets


class ChainFrame(Protocol):
    stack: list[Any]
    variables: dict[str, Any]
    position: int
    suspended: bool
    read_once: dict[str, int]


class Link(NamedTuple):
    """One frame of a chain, at the loop that it is running."""

    frame: ChainFrame
    loop: Loop
    iterator: LoopIterator


class _PathEnd(NamedTuple):
    condition: Condition
    variables: list[dict[str, Any]]  # of each frame of the chain
    cells: list[Any]
    containers: dict[int, Contents]


class Turn:
    """One turn, from its beginning until its last path has ended.

    Attributes:
        entry: the loop's item, with the condition under which it is present.
        has_failed: whether the current path has ended in an exception.
    """

    def __init__(self, path: JoiningPath, watch: PurityWatch, site: Hashable, chain: Sequence[Link], entry: Entry):
        self.site = site
        self.chain = chain
        self.entry = entry
        self.has_failed = False
        self._path = path
        self._iterator = chain[0].iterator
        self._ends: list[_PathEnd] = []
        if self._iterator.is_unordered:
            self._forget_assigned()
        self._stacks = [link.frame.stack.copy() for link in chain]
        self._variables = [link.frame.variables.copy() for link in chain]
        self._snapshot = Snapshot(path, watch, self._roots())
        if self._iterator.is_unordered:
            for container, _ in self._snapshot.containers:
                self._iterator.reads.setdefault(id(container), (container, container.reads))
        self._scope = path.open_scope()

    def _roots(self) -> list[Any]:
        """The values that the turn can get at. It cannot get at the iterators of the loops that are running."""
        roots = [self.entry[1]]
        for frame, loop, _ in self.chain:
            roots += [value for value in frame.stack if not isinstance(value, OpenIterator)]
            for name, value in frame.variables.items():
                # The only step that reads the variable lies before the loop, so the turn cannot use it.
                is_spent = frame.read_once.get(name, loop.head) < loop.head and is_iterator(value)
                if not (is_spent and _is_running(value, frame.stack)):
                    roots.append(value)
        return roots

    def _forget_assigned(self) -> None:
        unknowable = Unmerged(self.site)
        for frame, loop, _ in self.chain:
            for name in loop.assigned:
                if type(frame.variables.get(name)) is SharedVariable:
                    frame.variables[name].cell_contents = unknowable
                else:
                    frame.variables[name] = unknowable

    @property
    def needs_joining(self) -> bool:
        return self._scope.has_forked or self.has_failed or self._iterator.is_unordered

    def leave(self) -> None:
        """The code leaves the loop in the middle of this turn, as by `break`."""
        if self.needs_joining:
            raise Unjoinable(self.site)
        self._path.close_scope()

    def return_to_heads(self) -> None:
        """After an exception, make each frame of the chain go on at the head of its loop."""
        self.has_failed = True
        for (frame, loop, _), stack in zip(self.chain, self._stacks, strict=True):
            frame.stack[:] = stack
            frame.position = loop.head
            frame.suspended = False

    def end_path(self) -> bool:
        """End the current path. Returns whether another begins. If none does, the turn is over."""
        path, snapshot = self._path, self._snapshot
        if not self.needs_joining:
            path.close_scope()
            return False
        try:
            if not snapshot.is_restorable():
                raise Unmergeable
            if not self.has_failed:
                variables = [link.frame.variables.copy() for link in self.chain]
                changed = snapshot.changed_containers()
                self._ends.append(_PathEnd(self._scope.assumed, variables, snapshot.cell_values(), changed))
            self._scope.has_forked = True
            self.has_failed = False
            snapshot.restore()
            for link, variables_before in zip(self.chain, self._variables, strict=True):
                link.frame.variables.clear()
                link.frame.variables.update(variables_before)
            if path.take_next_path():
                return True
            path.close_scope()
            if self._ends:
                self._join()
        except Unmergeable:
            raise Unjoinable(self.site) from None
        return False

    @property
    def has_survivor(self) -> bool:
        """Whether some path of a finished turn came to its end."""
        return bool(self._ends) or not self._scope.has_forked

    def _join(self) -> None:
        if self._iterator.is_unordered:
            self._require_only_assigned_changed()
            self._forget_assigned()
        else:
            self._join_variables()
        ends = self._ends
        for place in sorted({place for end in ends for place in end.containers}):
            container, before = self._snapshot.containers[place]
            versions = [(end.condition, end.containers.get(place, before)) for end in ends]
            container.merge(before, versions, in_any_order=self._iterator.is_unordered)
            self._iterator.grown.add(id(container))
        for key, (container, reads) in self._iterator.reads.items():
            if key in self._iterator.grown and container.reads != reads:
                raise Unmergeable

    def _joined(self, before: Any, values: list[Any]) -> Any:
        if all(value is before for value in values):
            return before
        versions = [(end.condition, value) for end, value in zip(self._ends, values, strict=True)]
        first = values[0]
        if type(first) in (int, str, bool) and all(value is first for value in values):
            return first
        return Unmerged(self.site, versions)

    def _join_variables(self) -> None:
        for number, link in enumerate(self.chain):
            variables = link.frame.variables
            for name in set[str]().union(*(end.variables[number] for end in self._ends), variables):
                values = [end.variables[number].get(name, NULL) for end in self._ends]
                variables[name] = self._joined(variables.get(name, NULL), values)
        for number, (cell, before) in enumerate(self._snapshot.cells):
            set_cell(cell, self._joined(before, [end.cells[number] for end in self._ends]))

    def _require_only_assigned_changed(self) -> None:
        own_cells = {id(frame.variables.get(name)) for frame, loop, _ in self.chain for name in loop.assigned}
        for end in self._ends:
            for (frame, loop, _), variables in zip(self.chain, end.variables, strict=True):
                for name in (variables.keys() | frame.variables.keys()) - loop.assigned:
                    if variables.get(name, NULL) is not frame.variables.get(name, NULL):
                        raise Unmergeable
            for (cell, before), value in zip(self._snapshot.cells, end.cells, strict=True):
                if value is not before and id(cell) not in own_cells:
                    raise Unmergeable


def _is_running(iterator: Any, stack: list[Any]) -> bool:
    return any(value is iterator or (type(value) is LoopIterator and value.source is iterator) for value in stack)
