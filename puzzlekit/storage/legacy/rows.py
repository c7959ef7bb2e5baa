"""Decides which rows that the releases up to 0.3.0 wrote in a store may still be used.

The fingerprint of such a row is that of `fingerprints.py`. A `+` and the digest of the user's function may follow, and
then `+trusting`. A measurement that was stopped before its puzzle was known has the digest of the class and its
settings in place of the puzzle's fingerprint.
"""

from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any, Protocol

from puzzlekit.model.code_digest import reached_values
from puzzlekit.model.other_ends.changing import ends_given
from puzzlekit.model.task import Task
from puzzlekit.storage.legacy.code_digests import old_digests
from puzzlekit.storage.legacy.fingerprints import OldFingerprint, OldPuzzle

_FAULTY_RELEASE = "0.1.0"  # which every release before 0.3 wrote in its rows


class StoredRow(Protocol):
    @property
    def measure(self) -> str: ...
    @property
    def fingerprint(self) -> str: ...
    @property
    def status(self) -> str: ...
    @property
    def result(self) -> Mapping[str, Any]: ...
    @property
    def engine(self) -> str | None: ...
    @property
    def version(self) -> str: ...


class OldRows:
    """Tests the old rows of one measurement. `function` is the user's measure or algorithm, if there is one."""

    def __init__(self, family: Any, settings: Mapping[str, Any], function: Any, *, trusts_hints: bool) -> None:
        self._family = family
        self._function = function
        self._suffixes = [f"+{digest}" for digest in old_digests(function, family)] if function else [""]
        if trusts_hints:
            self._suffixes = [f"{suffix}+trusting" for suffix in self._suffixes]
        self._of_settings = [
            digest
            for code in old_digests(family, family)
            for digest in old_digests((code, sorted(settings.items())), family)
        ]

    def is_of_settings(self, row: StoredRow) -> bool:
        """Whether the row is of this measurement, stopped before the puzzle was known."""
        return self._without_suffix(row) in self._of_settings and not _is_unusable(row)

    def test_for(self, task: Task, tick: Callable[[], None], subject: str) -> Callable[[StoredRow], bool]:
        """A test of whether a row is about this puzzle, and no fault of its release could have touched it."""
        puzzle = OldPuzzle(task, tick, subject, edition=2)

        def serves(row: StoredRow) -> bool:
            stored = self._without_suffix(row)
            if stored is None or _is_unusable(row):
                return False
            found = puzzle.recognise(stored)
            return found is not None and not self._may_be_wrong(row, task, found)

        return serves

    def _without_suffix(self, row: StoredRow) -> str | None:
        """None if the row was measured with another function, or with other trust in hints."""
        stored, plus, rest = row.fingerprint.partition("+")
        return stored if plus + rest in self._suffixes else None

    def _may_be_wrong(self, row: StoredRow, task: Task, fingerprint: OldFingerprint) -> bool:
        """Whether a fault of the releases before 0.3 could have touched the row."""
        if row.version != _FAULTY_RELEASE:
            return False
        if ends_given(task.puzzle) or row.measure == "solver:derived":
            return True
        if self._function:
            return _calls_puzzlekit(self._function, type(task.puzzle))
        if row.result.get("rests_on") or (
            row.result.get("optimal_solutions") == 0 and task.overrides("why_unsolvable")
        ):
            return True  # it trusted a hint
        return row.engine == "compiled" and fingerprint.rests_on_code


def _is_unusable(row: StoredRow) -> bool:
    is_rounded = isinstance(row.result.get("distance"), float) and "exact_distance" not in row.result
    # The releases before 0.3 reported some limits that were never met.
    return is_rounded or (row.version == _FAULTY_RELEASE and row.status == "unknown")


def _calls_puzzlekit(function: Any, family: Any) -> bool:
    """A measure that runs a search of its own leaves no record of how that search was done."""
    reached = reached_values(function, family)
    modules = [value.__name__ for value in reached if isinstance(value, ModuleType)]
    modules += [value.__module__ for value in reached if callable(value) and hasattr(value, "__qualname__")]
    return any(str(module).partition(".")[0] == "puzzlekit" for module in modules)
