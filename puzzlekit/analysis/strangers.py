"""Tells a dead end from a value that is no state at all.

A plain `Puzzle` does not say what its states are, so a value is judged by those that the start can reach.
"""

from collections.abc import Collection, Hashable, Iterator
from typing import Any

from puzzlekit.engines.caching import cached_property
from puzzlekit.model.errors import UsageError
from puzzlekit.model.moves import compared_fields
from puzzlekit.model.puzzle import State
from puzzlekit.model.task import Task
from puzzlekit.model.text import brief


class Strangers:
    def __init__(self, task: Task, reachable: Collection[State] | None) -> None:
        self._task, self._reachable = task, None if task.traces else reachable  # domains and rods speak for themselves

    @cached_property
    def _known_parts(self) -> set[Hashable]:
        return {part for state in self._reachable or () for part in _parts(state)}

    @cached_property
    def _known_types(self) -> set[type]:
        return set(map(_type_of, self._reachable or ()))

    def refuse_other_types(self, value: Any) -> None:
        if self._reachable is None or _type_of(value) is _type_of(self._task.start):
            return
        if value not in self._reachable and _type_of(value) not in self._known_types:
            example = brief(self._task.start)
            raise UsageError(f"{brief(value)} is not a state of {self._task.name}, whose states look like {example}.")

    def refuse_unfamiliar(self, value: Any) -> None:
        """For a value from which no goal was found."""
        task = self._task
        if self._reachable is not None:
            if value not in self._reachable and not self._known_parts.issuperset(_parts(value)):
                raise UsageError(
                    f"{brief(value)} seems to be no state of {task.name}: it leads to no goal, and has a size or a "
                    f"part that no reachable state has. States look like {brief(task.start)}."
                )
        elif self._checks_texts and not self._reads_back(value):
            raise UsageError(f"{brief(value)} is not a state of {task.name}: parse_state refuses its text.")

    @cached_property
    def _checks_texts(self) -> bool:
        return all(map(self._task.overrides, ("parse_state", "format_state"))) and self._reads_back(self._task.start)

    def _reads_back(self, state: State) -> bool:
        try:
            self._task.puzzle.parse_state(self._task.puzzle.format_state(state))
        except ValueError:
            return False
        return True


def _type_of(value: Any) -> type:
    return tuple if isinstance(value, tuple) else type(value)


def _parts(value: Any) -> Iterator[Hashable]:
    """The lengths of its sequences, and all that is in it and has no parts."""
    if isinstance(value, str | bytes):
        yield from [("length", len(value)), *value]
    elif isinstance(value, tuple | frozenset):
        if isinstance(value, tuple):
            yield "length", len(value)
        for part in value:
            yield from _parts(part)
    elif fields := compared_fields(type(value)):
        for name in fields:
            yield from _parts(getattr(value, name))
    elif isinstance(value, Hashable):
        yield value
