"""Finds a row in the store that makes a measurement needless.

A row's fingerprint is the text of its puzzle's `Fingerprint`. If the measurement was stopped before the puzzle was
known, a digest of the class and its settings stands in for that. A *suffix* follows for all else that the result
depends on: the user's measure or algorithm, and whether the puzzle's hints were trusted.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any
from uuid import uuid4

from puzzlekit.api.user_algorithm import name_of
from puzzlekit.experiments.measures import AUTO, SEARCH, Function
from puzzlekit.experiments.store import SETTLED, StoreRecord
from puzzlekit.model.code_digest import Opaque, source_digest
from puzzlekit.storage.fingerprint import Fingerprint, Subject

_OLD_FINGERPRINT = re.compile(r"[0-9a-f]{64}(\+.*)?")


def matching_nothing() -> str:
    """A fingerprint for opaque code, which no other row has."""
    return f"unseen-{uuid4().hex}"


def digest_or_unique(value: Any, family: Any) -> str:
    try:
        return source_digest(value, family)
    except Opaque:
        return matching_nothing()


class EarlierRows:
    """The store's rows for the name, parameters and measure of the row that is `wanted`.

    Attributes:
        suffix: for the wanted row's fingerprint.
        obstacle: a sentence that says what makes the user's function opaque, if it is.
    """

    def __init__(
        self,
        rows: Sequence[StoreRecord],
        wanted: StoreRecord,
        family: Any,
        settings: Mapping[str, Any],
        function: Function | None,
        *,
        trusts_hints: bool,
    ) -> None:
        self._family = family
        self._settings = settings
        self._any_is_settled = any(row.status in SETTLED for row in rows)
        # Settled rows come first, as they are preferred.
        usable = sorted((row for row in rows if _answers(row, wanted)), key=lambda row: row.status not in SETTLED)
        self._rows = [row for row in usable if not _OLD_FINGERPRINT.fullmatch(row.fingerprint)]
        self._old_rows = [row for row in usable if _OLD_FINGERPRINT.fullmatch(row.fingerprint)]
        self._legacy = None
        if self._old_rows:
            from puzzlekit.storage.legacy.rows import OldRows

            self._legacy = OldRows(family, settings, function, trusts_hints=trusts_hints)
        self.suffix = self.obstacle = ""
        if function:
            try:
                self.suffix = f"+{source_digest(function, family)}"
            except Opaque as unseen:
                self.suffix = f"+{matching_nothing()}"
                self.obstacle = f"{name_of(function)} uses {unseen}, so it could change unseen."
        if trusts_hints:
            self.suffix += "+trusting"

    def fingerprint_of_settings(self, family_digest: str) -> str:
        """The fingerprint of a row whose measurement is stopped before the puzzle is known."""
        digest = digest_or_unique((family_digest, sorted(self._settings.items())), self._family)
        return f"settings-{digest}{self.suffix}"

    def stopped_row(self, fingerprint_of_settings: str) -> StoreRecord | None:
        """A row that was stopped before its puzzle was known, under limits that were no tighter."""
        if self._any_is_settled:  # that row may serve, which only making the puzzle can tell
            return None
        found = [row for row in self._rows if row.fingerprint == fingerprint_of_settings]
        if self._legacy:
            found += filter(self._legacy.is_of_settings, self._old_rows)
        return found[0] if found else None

    def reusable_row(self, fingerprint: Fingerprint, subject: Subject, tick: Callable[[], None]) -> StoreRecord | None:
        """A row about this puzzle, and a settled row if there is one."""
        # The test for old rows hashes the puzzle's code, so it is made before any search for rules runs that code.
        old_row_serves = self._legacy.test_for(fingerprint.task, tick, subject) if self._legacy else None

        def serves(row: StoreRecord) -> bool:
            text, plus, rest = row.fingerprint.partition("+")
            return plus + rest == self.suffix and fingerprint.matches(text, subject)

        found = next(filter(serves, self._rows), None)
        if old_row_serves is None or (found and found.status in SETTLED):
            return found
        return next(filter(old_row_serves, self._old_rows), found)


def _answers(row: StoreRecord, wanted: StoreRecord) -> bool:
    """Whether a row about the same puzzle would make the wanted measurement needless."""
    if wanted.measure == SEARCH and (row.method, row.version) != (wanted.method, wanted.version):
        return False
    if row.status in SETTLED:
        return wanted.method in (row.method, AUTO)
    if row.status != "unknown" or row.method != wanted.method:
        return False
    if row.result["limit"] is None:  # a hint failed, and would fail again
        return True
    if row.result["limit"] == "seconds":
        return wanted.max_seconds <= row.max_seconds
    return wanted.max_memory <= row.max_memory
