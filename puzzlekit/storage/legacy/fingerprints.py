"""Recognises a puzzle by the fingerprint that a release up to 0.3.0 stored for it.

That fingerprint was one hash. It covered the wording of the rules, if the puzzle had any. It also covered the digest of
the code, if there were no rules or if the result depended on more than the rules.
"""

from collections.abc import Callable
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from puzzlekit.model.finite_task import repeats_moves
from puzzlekit.model.task import Task
from puzzlekit.rules.rule_set import RuleSet
from puzzlekit.storage.legacy.code_digests import old_digests
from puzzlekit.storage.legacy.first_digest import FirstDigest, first_digest
from puzzlekit.storage.legacy.tracers import old_rules, wording_hash


class OldFingerprint(NamedTuple):
    """What old releases computed for one puzzle, given that it had these rules or none."""

    rules: RuleSet | None
    of_rules: list[object]  # what was hashed of the rules
    has_other_code: bool  # whether code that is not in the rules decides where a search ends
    rests_on_code: bool
    accepted: set[str]  # the fingerprints that the releases after 0.1 stored


class OldPuzzle:
    """A puzzle as old releases saw it, for results on one subject, with one edition of the tracer."""

    def __init__(self, task: Task, tick: Callable[[], None], subject: str, edition: int) -> None:
        self._task = task
        self._tick = tick
        self._subject = subject
        self._edition = edition
        self._without_rules = self._fingerprint(None)
        self._as_traced: OldFingerprint | None = None

    def recognise(self, stored: str) -> OldFingerprint | None:
        """The view of the puzzle that gives the stored fingerprint, or None if that is another puzzle's."""
        # This view comes first, as a puzzle that had no rules then may have some now, and tracing may take long.
        if stored in self._without_rules.accepted:
            return self._without_rules
        if stored in self.as_traced.accepted:
            return self.as_traced
        if self._subject not in ("layers", "distance"):
            return None
        for view in self._without_rules, self.as_traced:
            if self._is_first(stored, view) and (not view.rests_on_code or (view.accepted and self._first.complete)):
                return view
        return None

    def may_be_first(self, stored: str) -> bool:
        """Whether release 0.1 could have stored this for the very same puzzle, although nothing can confirm that."""
        view = self.as_traced
        return view.has_other_code and (self._first.covers_our_code or self._is_first(stored, view))

    @property
    def as_traced(self) -> OldFingerprint:
        if self._as_traced is None:
            self._as_traced = self._fingerprint(old_rules(self._task, self._tick, self._edition))
        return self._as_traced

    @cached_property
    def _first(self) -> FirstDigest:
        return first_digest(self._task.puzzle)

    def _is_first(self, stored: str, view: OldFingerprint) -> bool:
        return view.has_other_code and any(stored == _hash([*view.of_rules, digest]) for digest in self._first.digests)

    def _fingerprint(self, rules: RuleSet | None) -> OldFingerprint:
        task = self._task
        of_rules: list[object] = []
        has_other_code = True
        if rules is not None:
            of_rules = [wording_hash(rules), rules.encode(task.start), bool(task.puzzle.why_unsolvable())]
            has_other_code = rules.goals is None or task.has_heuristic or task.overrides("predecessors")
        if self._subject == "layers":
            rests_on_code = rules is None
        elif self._subject == "solutions":
            rests_on_code = has_other_code or repeats_moves(task)
        else:
            rests_on_code = has_other_code or self._subject == "solver"
        accepted = {_hash(of_rules)}
        if rests_on_code:  # each view takes the digests anew, as tracing may fill caches that they cover
            digests = old_digests((task.puzzle, task.start), type(task.puzzle))
            accepted = {_hash([*of_rules, digest]) for digest in digests}
        return OldFingerprint(rules, of_rules, has_other_code, rests_on_code, accepted)


def _hash(parts: list[object]) -> str:
    return sha256(repr(parts).encode()).hexdigest()
