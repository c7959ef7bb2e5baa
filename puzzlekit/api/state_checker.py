"""Checks that a value which is looked up in a table of distances is a state of the puzzle.

Without this check, a mistyped state would be reported as a dead end. A plain `Puzzle` does not declare its states, so a
value is compared with the states that the start can reach.
"""

from collections.abc import Collection, Hashable, Iterator
from typing import Any

from puzzlekit.model.keyed import Keyed
from puzzlekit.model.puzzle import State
from puzzlekit.model.task import Task
from puzzlekit.support.caching import cached_property
from puzzlekit.support.errors import UsageError
from puzzlekit.support.parts import compared_fields, nested_parts
from puzzlekit.support.text import brief


class StateChecker:
    """Raises UsageError for a value that is not a state. `reachable` is None unless the table is a `ListedTable`."""

    def __init__(self, task: Task, reachable: Collection[State] | None) -> None:
        self._task = task
        self._reachable = None if task.declares_states else reachable  # `Task.as_state` checks a declared state

    @cached_property
    def _known_features(self) -> set[Hashable]:
        return {feature for state in self._reachable or () for feature in _features(state)}

    @cached_property
    def _known_types(self) -> set[type]:
        return set(map(_type_of, self._reachable or ()))

    def refuse_other_types(self, value: Any) -> None:
        """Refuse a value if no reachable state has its type."""
        if self._reachable is None or _type_of(value) is _type_of(self._task.start):
            return
        if value not in self._reachable and _type_of(value) not in self._known_types:
            example = brief(self._task.start)
            raise UsageError(f"{brief(value)} is not a state of {self._task.name}, whose states look like {example}.")

    def refuse_unfamiliar(self, value: Any) -> None:
        """Refuse a value that seems malformed. Call this only after its lookup has raised or has found no goal.

        It must have no length or part that the reachable states lack. If those are not listed, `parse_state` must
        accept the text that `format_state` makes of it.
        """
        task = self._task
        if self._reachable is not None:
            if value not in self._reachable and not self._known_features.issuperset(_features(value)):
                raise UsageError(
                    f"{brief(value)} seems to be no state of {task.name}: it leads to no goal, and has a size or a "
                    f"part that no reachable state has. States look like {brief(task.start)}."
                )
        elif self._can_check_texts and not self._is_text_accepted(value):
            raise UsageError(f"{brief(value)} is not a state of {task.name}: parse_state refuses its text.")

    @cached_property
    def _can_check_texts(self) -> bool:
        task = self._task
        return task.overrides("parse_state") and task.overrides("format_state") and self._is_text_accepted(task.start)

    def _is_text_accepted(self, state: State) -> bool:
        try:
            self._task.puzzle.parse_state(self._task.puzzle.format_state(state))
        except ValueError:
            return False
        return True


def _type_of(value: Any) -> type:
    return tuple if isinstance(value, tuple) else type(value)


def _features(value: Any) -> Iterator[Hashable]:
    """Yield the lengths of a value's tuples and strings, the letters of its strings, and its other atomic parts."""
    for part in nested_parts(value.key if type(value) is Keyed else value, into_records=True):
        if isinstance(part, tuple):
            yield "length", len(part)
        elif isinstance(part, str | bytes):
            yield "length", len(part)
            yield from part
        elif isinstance(part, Hashable) and not isinstance(part, frozenset) and not compared_fields(type(part)):
            yield part
